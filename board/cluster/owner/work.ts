// The owner's side of a remote run's workspace. The owner makes the card's worktree as for a local
// run, sends its commit to the runner, and moves it to what the attempt hands back. So `diff`,
// reviews, landings and pull requests find the work where a local run leaves it.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { realPathOf } from '../../backings/durable.js';
import type { Job } from '../../dispatch/engine.js';
import type { DispatchHost } from '../../dispatch/host.js';
import type { LocalEngine } from '../../dispatch/local-engine.js';
import { workspaceConfigOf, workspaceNamed } from '../../dispatch/placement.js';
import type { RemoteWorkRecord, WorkspaceRecord } from '../../dispatch/records.js';
import { type Settings, opensPulls } from '../../dispatch/settings.js';
import { SharedWork } from '../../dispatch/shared-work.js';
import type { AttemptEnd } from '../../dispatch/verdict.js';
import { Branches } from '../../dispatch/workspaces/branches.js';
import { WorkspaceRefused, quoted } from '../../dispatch/workspaces/locations.js';
import { NO_REMOTE, type WorkRemote } from '../../dispatch/workspaces/work-remote.js';
import { workIn } from '../../dispatch/workspaces/work-state.js';
import { serialized } from '../../dispatch/workspaces/workspaces.js';
import type { Git } from '../../git/git.js';
import { messageOf } from '../../model/errors.js';
import { type HandedWork, type WorkOrder, attemptRef, startingRefs } from '../work-order.js';
import { moveWorktree } from '../work-tree.js';

const FETCH_RETRIES_MS = [1000, 2000, 4000];

export interface PreparedWork {
  /** For `JobContext.begin`. */
  readonly workspace: WorkspaceRecord;
  /** For the runner. */
  readonly order: WorkOrder;
}

export class RemoteWork {
  constructor(
    private readonly host: DispatchHost,
    private readonly local: Pick<LocalEngine, 'workspaceFor'>,
  ) {}

  /** Decides what the job starts from, and pushes that. Rejects as `Engine.start` does. */
  async prepare(job: Job, settings: Settings): Promise<PreparedWork> {
    const { key, board, card } = job;
    if (workspaceNamed(job.workspace).kind === 'dir') {
      throw new WorkspaceRefused(
        `${quoted(job.workspace)} is a folder on the owner's machine, and ${job.worker} runs in a pool. Use scratch or worktree, or a local worker.`,
      );
    }
    const known = await this.catchUp(job);
    const workspace = await this.local.workspaceFor(job, settings);
    const { repository, path, branch } = workspace;
    const place = { key, home: this.host.workers.records.homeId(), board, card };
    if (!repository || !branch) return { workspace, order: { ...place, worktree: null } };

    const remote = await this.remoteOf({ board, repository });
    const [start, branches] = await Promise.all([
      workIn(remote.git.in(path)),
      Branches.read(remote.git),
    ]);
    const base = await branches.defaultBranch(opensPulls(settings));
    const worktree = {
      repository: this.nameOf(repository, job, settings),
      branch,
      start,
      defaultBranch: base.name,
      bases: base.tips.map(({ commit }) => commit),
      known,
      isReview: job.role === 'review',
    };
    const refs = startingRefs(key, worktree);
    const record = { board, card, repository, path, refs: [...refs.keys()], commit: start };
    this.save(key, { ...record, state: 'open' });
    await remote.setRefs(refs).catch((error: unknown) => {
      throw new Error(`its starting commit could not be pushed: ${messageOf(error)}`);
    });
    return { workspace, order: { ...place, worktree } };
  }

  /** Whether the attempt has commits to hand in, as opposed to a scratch folder. */
  hasWorktree(key: string): boolean {
    return this.recordOf(key) !== undefined;
  }

  /** Moves the card's branch to a live attempt's work. With no commit, to what its ref holds. */
  async take(key: string, commit?: string): Promise<void> {
    const path = this.recordOf(key)?.path;
    if (path === undefined) return;
    await serialized(path, async () => {
      const record = this.recordOf(key);
      if (!record || record.state === 'closed' || commit === record.commit) return;
      const remote = await this.remoteOf(record);
      const ref = attemptRef(key);
      const wanted = commit ?? (await remote.refs([ref])).get(ref) ?? record.commit;
      if (wanted === record.commit) return;
      await remote.fetch([wanted]);
      await moveWorktree(remote.git.in(path), wanted);
      this.save(key, { ...record, commit: wanted });
    });
  }

  /**
   * Takes the work of an attempt whose worker is gone, before the dispatcher hears of that. `handed`
   * is missing if the runner was lost. Never rejects, and is safe to repeat.
   */
  async settle(key: string, ending: AttemptEnd, handed?: HandedWork | null): Promise<AttemptEnd> {
    if (!this.hasWorktree(key)) return ending;
    const commit = handed && 'commit' in handed ? handed.commit : undefined;
    const unfetched = ending.kind === 'never_started' ? null : await this.takeLast(key, commit);
    const record = this.recordOf(key);
    if (record) this.save(key, { ...record, state: unfetched === null ? 'closed' : 'unfetched' });
    const unpushed = handed && 'failure' in handed ? handed.failure : null;
    const missingWork = unpushed ?? unfetched;
    if (missingWork === null) return ending;
    this.host.log.line(`the work of ${record?.card}: ${missingWork}`);
    return ending.kind === 'exited' ? { ...ending, missingWork } : ending;
  }

  /** Returns null, or why the work is not here. */
  private async takeLast(key: string, commit: string | undefined): Promise<string | null> {
    for (let tries = 0; ; tries += 1) {
      try {
        await this.take(key, commit);
        return null;
      } catch (error) {
        const waitMs = FETCH_RETRIES_MS[tries];
        if (waitMs === undefined) return unfetchedWork(key, error);
        await sleep(waitMs, null, { ref: false });
      }
    }
  }

  /** Takes the work that could not be fetched as its run ended. Returns all that was handed in. */
  private async catchUp({ board, card }: Job): Promise<string[]> {
    const known = new Set<string>();
    for (const [key, record] of this.host.workers.records.remoteWork.all()) {
      if (record.board !== board || record.card !== card) continue;
      const isOwed = record.state === 'unfetched' && existsSync(record.path);
      // A local run or a person may have gone on without it. Its ref then keeps it.
      if (isOwed && (await workIn(this.gitIn(record, record.path))) === record.commit) {
        await this.take(key).catch((error: unknown) => {
          throw new Error(unfetchedWork(key, error));
        });
      }
      const latest = this.recordOf(key) ?? record;
      if (latest.state !== 'closed') this.save(key, { ...latest, state: 'closed' });
      known.add(latest.commit);
    }
    return [...known];
  }

  private nameOf(repository: string, { board }: Job, settings: Settings): string {
    const { home, boards } = this.host;
    const from = workspaceConfigOf(home, boards.board(board), settings).repository ?? home.path;
    const named = Object.entries(settings.repos.names).find(
      ([, path]) => realPathOf(resolve(from, path.replace(/^~(?=\/|$)/, homedir()))) === repository,
    );
    return named?.[0] ?? basename(repository);
  }

  private gitIn({ board }: { board: string }, folder: string): Git {
    return new SharedWork(this.host, board).gitIn(folder);
  }

  private async remoteOf(place: { board: string; repository: string }): Promise<WorkRemote> {
    const remote = await new SharedWork(this.host, place.board).remoteOf(place.repository);
    if (remote) return remote;
    throw new WorkspaceRefused(`commits reach a runner by the git remote, but ${NO_REMOTE}`);
  }

  private recordOf(key: string): RemoteWorkRecord | undefined {
    return this.host.workers.records.remoteWork.get(key);
  }

  private save(key: string, record: RemoteWorkRecord): void {
    const { records } = this.host.workers;
    records.save(records.remoteWork.put(key, record));
  }
}

export function unfetchedWork(key: string, error: unknown): string {
  return `the owner could not take its commits from ${attemptRef(key)}: ${messageOf(error)}`;
}
