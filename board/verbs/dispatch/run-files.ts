// Verbs for what runs leave on disk: their logs and workspaces.
import type { Results } from '../../contract/verbs.js';
import { workspaceConfigOf } from '../../dispatch/placement.js';
import { removeWorkspace } from '../../dispatch/workspaces/workspaces.js';
import type { HeldBoard } from '../../held/held-board.js';
import { isOpen } from '../../model/card.js';
import { WorkflowError, messageOf } from '../../model/errors.js';
import type { Run } from '../../model/run.js';
import { excerpt } from '../../model/text.js';
import { type Handler, type Services, awaitSignal, boardOf, viewOf } from '../context.js';
import { findCard } from '../find.js';
import { sweepBranches } from './sweep-branches.js';

const FOLLOW_POLL_MS = 100;
const LONGEST_WAIT_MS = 5000;
const KEEP_LOGS_S = 7 * 86_400;

function readLogPosition(after: string): [run: number, offset: number] {
  const [, run, offset] = /^(\d{1,15}):(\d{1,15})$/.exec(after) ?? [];
  if (offset !== undefined) return [Number(run), Number(offset)];
  throw new WorkflowError(
    'usage',
    `"${excerpt(after)}" is no place in a log`,
    'Leave --after out.',
  );
}

/** Logs do not travel. If another machine has the one that is meant, this says which. */
function pointToOtherLog(
  board: HeldBoard,
  card: string,
  wanted: number | undefined,
  own: Run | undefined,
  warn: (line: string) => void,
): void {
  const other = board.history
    .runsOf(card)
    .findLast(({ id, hasLogThere }) => hasLogThere && id === (wanted ?? id));
  if (!other) return;
  const place = `the log of run ${other.id} of ${card} is on ${other.machine}`;
  if (!own) throw new WorkflowError('not_found', place, `Run \`log ${card}\` there.`);
  if (wanted === undefined && other.startedAt > own.startedAt)
    warn(`this is an earlier run; ${place}`);
}

/** A job that no runner began has a record, but no log. */
function hasLog({ pool, runner }: { pool?: string; runner?: string }): boolean {
  return pool === undefined || runner !== undefined;
}

export const log: Handler<'log'> = async (services, caller, input) => {
  const { records, host } = services.dispatcher;
  const board = boardOf(services, caller);
  await board.readyToRead();
  const { id } = findCard(viewOf(services, board), input.id);
  const [wanted, from] = input.after === undefined ? [input.run, 0] : readLogPosition(input.after);
  // A run that is only just starting has no log yet, and is the one that a follower wants.
  const keyOf = (run: number): string | undefined => {
    const launch = records.logs(board.slug).get(String(run));
    if (launch && !hasLog(launch)) return undefined;
    return launch?.key ?? records.attemptOf(run)?.key;
  };
  const run = board.runs
    .of(id)
    .findLast((each) => each.id === (wanted ?? each.id) && keyOf(each.id));
  const key = run && keyOf(run.id);
  if (input.after === undefined) pointToOtherLog(board, id, wanted, run, caller.warn);
  if (!run || key === undefined) {
    const message = `there is no log of ${wanted === undefined ? 'a run' : `run ${wanted}`} of ${id}`;
    throw new WorkflowError('not_found', message, 'Only a worker of this home leaves one.');
  }
  const deadline = performance.now() + LONGEST_WAIT_MS;
  for (let [text, at] = ['', from]; ;) {
    const isLive = records.attemptOf(run.id) !== undefined;
    const page = host.launcher.readLog(key, at);
    if (page.dropped > 0) text += `\n[${page.dropped} bytes left out]\n`;
    text += page.text;
    const isAtEnd = page.next === at;
    at = page.next;
    const answer = {
      id,
      run_id: run.id,
      log: text,
      next: input.follow && isLive ? `${run.id}:${at}` : null,
    };
    // A worker can print faster than this reads, so the end may never come.
    if (text.length > 16 * 1024 * 1024) return answer;
    if (!isAtEnd) continue;
    if (run.outcome === 'spawn_failed') caller.warn(`run ${run.id} failed: ${run.summary}`);
    if (answer.next === null || text !== '' || performance.now() > deadline) return answer;
    // The supervisor writes the log, and nothing tells the owner when it has.
    await awaitSignal(services, caller, services.dispatcher.changed, FOLLOW_POLL_MS);
  }
};

async function sweepWorkspaces(
  { dispatcher, home }: Services,
  board: HeldBoard,
  swept: Results['gc'],
): Promise<void> {
  const { records } = dispatcher;
  const workspaces = records.workspaces(board.slug);
  const config = workspaceConfigOf(home, board, dispatcher.settings);
  for (const [id, workspace] of workspaces.all()) {
    await board.readyToRead();
    const card = board.cards.get(id);
    const isBusy = records.hasAttemptOn(board.slug, id);
    const isInDoubt = !board.isUpToDate || board.isGitBusy();
    if ((card && isOpen(card)) || isBusy || isInDoubt || workspace.kind === 'dir') continue;
    const reason = await removeWorkspace(workspace, config).catch(messageOf);
    if (reason === null) {
      records.save(workspaces.put(id, null));
      swept.removed.push({ task_id: id, path: workspace.path });
    } else {
      swept.kept.push({ task_id: id, path: workspace.path, reason });
    }
  }
}

export const gc: Handler<'gc'> = async (services, caller, input) => {
  const { records, host } = services.dispatcher;
  const board = boardOf(services, caller);
  const logs = records.logs(board.slug);
  const limit = Date.now() - (input.older_than ?? KEEP_LOGS_S) * 1000;
  const live = new Set(records.attempts.all().keys());
  const old = [...logs.all()].filter(
    ([, { key, startedAt }]) => startedAt < limit && !live.has(key),
  );
  for (const [, { key }] of old) host.launcher.removeLog(key);
  records.save(...old.map(([run]) => logs.put(run, null)));
  const branches = await sweepBranches(services, board);
  const removedLogs = old.filter(([, launch]) => hasLog(launch)).length;
  const swept: Results['gc'] = { logs: removedLogs, removed: [], kept: [], branches };
  await sweepWorkspaces(services, board, swept);
  return swept;
};
