import { WorkflowError, messageOf } from '../model/errors.js';
import { counted } from '../model/text.js';
import { BoardBranches, keptElsewhere } from './board-branch.js';
import { BoardFiles } from './board-files.js';
import type { FetchedCommit } from './combine.js';
import type { Committer } from './committer.js';
import type { Fetches } from './fetches.js';
import { type RemoteLag, type UnpushedCommit, commitsBeyond } from './history.js';
import { DONE, type JobResult, type Reason, type Wait, failure } from './job-runner.js';
import { PushPacing } from './push-pacing.js';
import { type BranchTips, Remote, destinationOf, pullCommand, reasonNotToPush } from './remote.js';
import { Repository, duringOperation } from './repository.js';
import { BoardRefs, type RefValues } from './strategy.js';
import type { PublishedBoard, Timing } from './types.js';

/** How many pushes in a row may lose the race to another clone before that counts as a failure. */
const MOST_PUSHES = 12;

const REFUSED = /rejected\]|cannot lock ref/;

interface SyncContext {
  readonly repository: Repository;
  readonly refs: BoardRefs;
  readonly remote: Remote;
  readonly files: BoardFiles;
  readonly tracked: BranchTips;
}

/** Fetches, pulls what it may, and pushes the board's commits unless the user's would go along. */
export class RemoteSync {
  /** The number of `sync` calls that are waiting. */
  syncs: number = 0;
  /** Whether the last run fetched during a rest, and left its push for later. */
  isPushPutOff: boolean = false;
  private readonly pacing: PushPacing;
  /** Kept after a run that had nothing to do. Until a ref moves, later runs only need to fetch. */
  private idle: { context: SyncContext | null; hadBranch: boolean; hasMoved(): boolean } | null =
    null;
  private readonly stopping = new AbortController();

  constructor(
    private readonly board: PublishedBoard,
    private readonly committer: Committer,
    private readonly timing: Timing,
    private readonly lag: RemoteLag,
    private readonly fetches: Fetches,
    /** Commits what is queued, and then pulls the given commit. */
    private readonly catchUp: (incoming?: FetchedCommit) => Promise<JobResult>,
  ) {
    this.pacing = new PushPacing(timing);
  }

  get restMs(): number {
    return this.pacing.restLeft(Date.now());
  }

  abort(): void {
    this.stopping.abort(new Error('the owner is leaving'));
  }

  async run(): Promise<JobResult> {
    this.isPushPutOff = false;
    this.fetches.begin();
    const result = await this.exchange().catch(failure);
    this.fetches.end(result);
    return result;
  }

  private async exchange(): Promise<JobResult> {
    if (await this.isStillIdle()) return DONE;
    const limits = { timeoutMs: this.timing.localTimeoutMs, signal: this.stopping.signal };
    const repository = await Repository.holding(this.board.path, limits);
    const branch = this.committer.strategy.branch;
    if (branch === null) return DONE;
    const refs = new BoardRefs(repository, this.board, this.board.mode.kind, branch);
    const hasMoved = repository.folder.watchRefs(branch, [refs.fullName('fetched')]);
    const config = await repository.config();
    const plan = destinationOf(config, branch);
    this.fetches.noteRemote(plan.kind !== 'none');
    if (plan.kind === 'unclear') {
      this.lag.unpushed = null;
      return { kind: 'waiting', cause: plan.cause, hint: plan.hint, isOver: hasMoved };
    }
    let values = await this.read(refs);
    if (this.board.mode.kind === 'own-branch' && values.branch !== values.held) {
      // The user or another board has moved the branch. The commit runner reports any failure.
      await this.catchUp();
      values = await this.read(refs);
    }
    if (plan.kind === 'none') {
      this.lag.count([]);
      this.lag.behindSince = null;
      this.idle = { context: null, hadBranch: false, hasMoved };
      return DONE;
    }

    const remote = new Remote(repository, plan, config, this.timing.remoteTimeoutMs);
    const files = new BoardFiles(repository, this.board);
    const tracked = await remote.trackedTips();
    const context = { repository, refs, remote, files, tracked };
    const known = [tracked.get(plan.branch) ?? [], values.fetched ?? []].flat();
    await this.count(context, known.length > 0 ? known : [...tracked.values()], values.branch);
    return this.fetchAndPush(context, hasMoved);
  }

  private async isStillIdle(): Promise<boolean> {
    const { idle } = this;
    this.idle = null;
    if (idle === null || this.syncs > 0 || this.lag.unpushed !== 0 || idle.hasMoved()) return false;
    const hasBranch = idle.context !== null && (await this.fetch(idle.context));
    if (hasBranch !== idle.hadBranch || idle.hasMoved()) return false;
    this.idle = idle;
    return true;
  }

  private async fetchAndPush(context: SyncContext, hasMoved: () => boolean): Promise<JobResult> {
    const { refs, remote } = context;
    let refusal: { readonly theirs: string | null; readonly error: unknown } | null = null;
    for (let pushes = 1; ; pushes++) {
      const startedAt = Date.now();
      // Without a fresh fetch, a push could bring back commits that were removed from the remote.
      const hadBranch = await this.fetch(context);
      const values = await this.read(refs);
      const theirs = hadBranch ? values.fetched : null;
      if (refusal && refusal.theirs === theirs) throw refusal.error;
      const next = await this.nextStep(context, values.branch, theirs);
      if (typeof next !== 'string') {
        if (next.kind === 'done') this.idle = { context, hadBranch, hasMoved };
        this.pacing.notePublished();
        return next;
      }
      this.isPushPutOff = this.syncs === 0 && this.restMs > 0;
      if (this.isPushPutOff) return DONE;
      try {
        await this.explainFailure(remote, remote.push(next));
      } catch (error) {
        if (pushes === MOST_PUSHES || !REFUSED.test(messageOf(error))) throw error;
        refusal = { theirs, error };
        this.pacing.noteLoss();
        continue;
      }
      const now = Date.now();
      if (this.syncs > 0) this.pacing.notePublished();
      else this.pacing.notePush(now, this.lag.unpushedSince ?? now, now - startedAt);
      await refs.set('push', { fetched: next });
      this.lag.count([]);
      return DONE;
    }
  }

  /** The commit to push, or the job's result if there is nothing to push. */
  private async nextStep(
    context: SyncContext,
    tip: string | null,
    theirs: string | null,
  ): Promise<string | JobResult> {
    const { repository, refs, remote, files, tracked } = context;
    if (theirs !== null && (tip === null || !(await repository.contains(tip, theirs)))) {
      const result = await this.pull(context, tip, theirs);
      if (result) return result;
      tip = (await this.read(refs)).branch;
    }
    this.fetches.end(DONE);
    if (theirs !== null) await remote.updateTrackingRef(theirs);
    this.lag.behindSince = null;
    const tips = theirs === null ? await this.explainFailure(remote, remote.actualTips()) : [];
    // A remote branch may be at a commit that was never fetched, so its tracked commit counts too.
    const others = [...tips].flatMap(([name, commit]) => [commit, tracked.get(name) ?? commit]);
    const commits = await this.count(context, theirs === null ? others : [theirs], tip);
    if (tip === null || !commits.some((each) => files.hasOwn(each.files))) return DONE;
    // A rebase is about to replace these commits.
    const operation = this.board.mode.kind === 'checked-out' && repository.folder.operation();
    if (operation) return waitForUser(context, duringOperation(operation));
    const changed = [...(await repository.diffBetween(theirs ?? tip, tip)).keys()];
    const isBoardFile = (name: string): boolean => files.boardOf(name) !== null;
    const reason =
      (await forcedOff(context, tip, commits)) ??
      reasonNotToPush(remote.destination, commits, changed, isBoardFile) ??
      (await this.secondBoard(context, theirs));
    return reason ? waitForUser(context, reason) : tip;
  }

  /** `init` looks for this too, but may have been offline, or earlier than the other board. */
  private async secondBoard(
    { repository, remote }: SyncContext,
    theirs: string | null,
  ): Promise<Reason | null> {
    const { board } = this;
    if (board.mode.kind === 'own-branch' || theirs === null) return null;
    const search = await BoardBranches.unlessIn(
      repository,
      board,
      theirs,
      remote.destination.branch,
    );
    const branch =
      search && ((await search.here()) ?? (await this.explainFailure(remote, search.on(remote))));
    if (!branch) return null;
    const { cause, hint } = keptElsewhere(board, branch);
    return {
      cause: `${cause}, and a push would replace it`,
      hint: `Undo the board's commits here, and push none of them. ${hint}`,
    };
  }

  /** Returns null once the branch contains `theirs`, and otherwise the job's result. */
  private async pull(
    context: SyncContext,
    tip: string | null,
    theirs: string,
  ): Promise<JobResult | null> {
    const { repository, files, remote } = context;
    const { mode, pull } = this.board;
    const source = remote.destination;
    const base = tip === null ? null : await repository.mergeBase(tip, theirs);
    const names = [...(await repository.diffBetween(base, theirs)).keys()];
    const isBehind = files.hasOwn(names);
    if (!isBehind) this.fetches.end(DONE);
    const unpushed = await this.count(context, [theirs], tip);
    const affectsBoard = isBehind || unpushed.some((each) => files.hasOwn(each.files));
    const pullsCode = mode.kind === 'own-branch' || pull === 'always' || this.syncs > 0;

    this.lag.behindSince = isBehind ? (this.lag.behindSince ?? Date.now()) : null;
    if (!pullsCode && names.some((name) => files.boardOf(name) === null)) {
      if (!affectsBoard) return DONE;
      const cause = `${source.remote}/${source.branch} has commits that change more than the board, so the board waits for a pull`;
      const hint = `Run \`supercode workflow sync\` or \`${pullCommand(source)}\`.`;
      return waitForUser(context, { cause, hint });
    }
    // After a merge, `git pull --rebase` could no longer tell such commits from the user's own.
    const removal = tip !== null && (await forcedOff(context, tip, unpushed));
    if (removal) return { ...waitForUser(context, removal), isHarmless: !affectsBoard };
    const result = await this.catchUp({
      source,
      commit: theirs,
      isHurried: this.pacing.isHurried(this.lag.unpushedSince ?? Date.now()),
    });
    if (result.kind === 'done') return null;
    if (result.kind === 'failing') return result;
    // While the user is on another branch, the board is expected to fall behind.
    if (result.isHarmless) this.lag.behindSince = null;
    return { ...result, isHarmless: !affectsBoard };
  }

  private read(refs: BoardRefs): Promise<RefValues> {
    return this.committer.exclusively(() => {
      this.lag.noteBranchRead();
      return refs.read();
    });
  }

  /** Returns all unpushed commits, and updates the count of the board's. */
  private async count(
    { repository, files }: SyncContext,
    published: readonly string[],
    tip: string | null,
  ): Promise<UnpushedCommit[]> {
    const commits = await commitsBeyond(repository, published, tip);
    this.lag.count(commits.filter((each) => files.hasOwn(each.files)));
    return commits;
  }

  private async fetch({ remote, refs }: SyncContext): Promise<boolean> {
    this.fetches.begin();
    const fetching = remote.fetch(refs.fullName('fetched')).catch((error: unknown) => {
      // A read waits for the fetch alone, even if there are commits to push.
      this.fetches.end(failure(remoteFailure(remote, 'fetch', error)));
      throw error;
    });
    const hasBranch = await this.explainFailure(remote, fetching);
    this.fetches.noteFetched();
    return hasBranch;
  }

  private async explainFailure<T>(remote: Remote, call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      throw remoteFailure(remote, this.lag.unpushed === 0 ? 'fetch' : 'push', error);
    }
  }
}

function remoteFailure(
  { destination: { remote, branch } }: Remote,
  verb: 'fetch' | 'push',
  error: unknown,
): WorkflowError {
  const cause = `cannot ${verb} ${verb === 'fetch' ? 'from' : 'to'} ${remote}: ${messageOf(error)}`;
  const hint = `It is tried again by itself; check that \`git ${verb} ${remote} ${branch}\` works with no prompt.`;
  return new WorkflowError('not_published', cause, hint, { cause: error });
}

/** Finds code among the unpushed commits that the remote once had, and so was removed on purpose. */
async function forcedOff(
  { remote, files, refs }: SyncContext,
  tip: string,
  unpushed: readonly UnpushedCommit[],
): Promise<Reason | null> {
  const code = unpushed.filter((each) => each.files.some((name) => !files.boardOf(name)));
  const count =
    code.length === 0
      ? 0
      : await remote.oncePublished(
          code.map(({ id }) => id),
          tip,
        );
  if (count === 0) return null;
  const { destination } = remote;
  const place = `${destination.remote}/${destination.branch}`;
  return {
    cause: `pushing the board would bring back ${counted(count, 'commit')} that a forced push took off ${place}`,
    hint: `Run \`${pullCommand(destination)}\` with ${refs.branch} checked out, to drop what was removed.`,
  };
}

function waitForUser({ repository, refs, remote }: SyncContext, reason: Reason): Wait {
  const isOver = repository.folder.watch(refs.branch, [remote.trackingRef]);
  return { kind: 'waiting', ...reason, isOver };
}
