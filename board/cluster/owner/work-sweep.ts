// The part of `gc` that removes the refs by which closed cards' commits went to and from runners.
import { existsSync } from 'node:fs';
import type { SweepJson } from '../../contract/dispatch-verbs.js';
import type { RemoteWorkRecord } from '../../dispatch/records.js';
import { SharedWork, type WorkHost } from '../../dispatch/shared-work.js';
import { Branches, hasLanded } from '../../dispatch/workspaces/branches.js';
import { NO_REMOTE } from '../../dispatch/workspaces/work-remote.js';
import { messageOf } from '../../model/errors.js';
import { attemptRef } from '../work-order.js';

const MOST_PER_PUSH = 500;

type Attempts = readonly (readonly [key: string, record: RemoteWorkRecord])[];

/** Returns the keys of the attempts whose refs hold the only copy of some commits, and so stay. */
async function removeRefs(
  work: SharedWork,
  repository: string,
  attempts: Attempts,
): Promise<Set<string>> {
  const kept = new Set<string>();
  if (!existsSync(repository)) return kept;
  const remote = await work.remoteOf(repository);
  if (!remote) throw new Error(NO_REMOTE);
  const there = await remote.refs(['refs/supercode/*']);
  const base = await (await Branches.read(remote.git)).defaultBranch();
  for (const [key, { commit }] of attempts) {
    const tip = there.get(attemptRef(key));
    if (tip === undefined || tip === commit) continue;
    await remote.fetch([tip]);
    if (!(await hasLanded(remote.git, base, tip))) kept.add(key);
  }
  const gone = attempts
    .flatMap(([key, { refs }]) => (kept.has(key) ? [] : refs))
    .filter((ref) => there.has(ref));
  for (let at = 0; at < gone.length; at += MOST_PER_PUSH) {
    await remote.setRefs(new Map(gone.slice(at, at + MOST_PER_PUSH).map((ref) => [ref, null])));
  }
  return kept;
}

export async function sweepAttemptRefs(
  host: WorkHost,
  board: string,
  closed: Attempts,
  swept: SweepJson['branches'],
): Promise<void> {
  const { records } = host.workers;
  for (const repository of new Set(closed.map(([, record]) => record.repository))) {
    const attempts = closed.filter(([, record]) => record.repository === repository);
    const kept = await removeRefs(new SharedWork(host, board), repository, attempts).catch(
      messageOf,
    );
    const removed = attempts.filter(([key]) => typeof kept !== 'string' && !kept.has(key));
    records.save(...removed.map(([key]) => records.remoteWork.put(key, null)));
    const reason = typeof kept === 'string' ? kept : 'it has commits that this home never took';
    for (const [key, { card }] of attempts) {
      const about = { task_id: card, branch: attemptRef(key) };
      if (records.remoteWork.get(key)) swept.kept.push({ ...about, reason });
      else swept.removed.push(about);
    }
  }
}
