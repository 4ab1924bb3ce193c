import { WorkflowError, messageOf } from '../model/errors.js';
import { BoardFiles } from './board-files.js';
import type { Incoming } from './combine.js';
import { differenceBetween } from './entries.js';
import { duringOperation } from './git-folder.js';
import { commitsBeyond } from './history.js';
import { Lag } from './lag.js';
import { DONE, type Job, type Outcome, type Reason, type Wait } from './job-runner.js';
import { type Unpushed, destinationOf, objectionToPush, pullCommand } from './push-plan.js';
import { BoardRefs, type RefValues } from './refs.js';
import { Remote, type Tips } from './remote.js';
import { Repository } from './repository.js';
import type { PublishedBoard, Timing } from './types.js';

/** How often in one round another clone may win the race to push, before the backoff. */
const MOST_PUSHES = 5;

const REFUSED = /rejected\]|cannot lock ref/;

/** What an exchange needs of the side that moves the local branch. */
interface LocalSide {
  branch(): string | null;
  /** Runs `work` while no commit is being made. */
  exclusively<T>(work: () => Promise<T>): Promise<T>;
  /** Commits what is held; with `incoming`, also makes the branch contain that. */
  catchUp(incoming?: Incoming): Promise<Outcome>;
}

interface Round {
  readonly repository: Repository;
  readonly branch: string;
  readonly refs: BoardRefs;
  readonly remote: Remote;
  readonly files: BoardFiles;
}

/** After a round with nothing to do: as long as nothing has moved, a fetch is all there is to run. */
interface Rest {
  readonly round: Round | null;
  readonly hadBranch: boolean;
  hasMoved(): boolean;
}

/** A branch may have moved on to a commit that is not here; its last known one then stands in. */
function anyBranchOf(tips: Tips, remembered: Tips): string[] {
  return [...tips].flatMap(([name, commit]) => [commit, remembered.get(name) ?? commit]);
}

/** Fetches, takes in what may be taken, and pushes the board's commits if nothing else would go. */
export class Exchange implements Job {
  readonly name: string = 'push';
  readonly hint: string = 'Fix that, then run `supercode workflow sync`.';
  readonly lag: Lag = new Lag();
  /** The number of `sync` calls that are waiting. */
  syncs: number = 0;
  private rest: Rest | null = null;
  private readonly stopping = new AbortController();

  constructor(
    private readonly board: PublishedBoard,
    private readonly local: LocalSide,
    private readonly timing: Timing,
  ) {}

  abort(): void {
    this.stopping.abort(new Error('the owner is leaving'));
  }

  async run(): Promise<Outcome> {
    if (await this.isAtRest()) return DONE;
    const limits = { timeoutMs: this.timing.localTimeoutMs, signal: this.stopping.signal };
    const repository = await Repository.holding(this.board.path, limits);
    const branch = this.local.branch();
    if (branch === null) return DONE;
    const refs = new BoardRefs(repository, this.board, this.board.mode.kind, branch);
    const hasMoved = repository.folder.watchRefs(branch, [refs.fullName('fetched')]);
    const config = await repository.config();
    const plan = destinationOf(config, branch);
    if (plan.kind === 'unclear') {
      this.lag.unpushed = null;
      return { kind: 'waiting', cause: plan.cause, hint: plan.hint, isOver: hasMoved };
    }
    let values = await this.read(refs);
    if (this.board.mode.kind === 'own-branch' && values.branch !== values.held) {
      // The user or another board has moved the branch. The commit runner reports how this goes.
      await this.local.catchUp();
      values = await this.read(refs);
    }
    if (plan.kind === 'none') {
      this.lag.count([]);
      this.lag.behindSince = null;
      this.rest = { round: null, hadBranch: false, hasMoved };
      return DONE;
    }

    const remote = new Remote(repository, plan, config, this.timing.remoteTimeoutMs);
    const files = new BoardFiles(repository, this.board);
    const round = { repository, branch, refs, remote, files };
    const remembered = await remote.rememberedTips();
    const known = [remembered.get(plan.branch) ?? [], values.fetched ?? []].flat();
    await this.count(round, known.length > 0 ? known : [...remembered.values()], values.branch);
    return this.exchange(round, remembered, hasMoved);
  }

  private async isAtRest(): Promise<boolean> {
    const { rest } = this;
    this.rest = null;
    if (rest === null || this.syncs > 0 || this.lag.unpushed !== 0 || rest.hasMoved()) return false;
    const hasBranch = rest.round !== null && (await this.fetch(rest.round));
    if (hasBranch !== rest.hadBranch || rest.hasMoved()) return false;
    this.rest = rest;
    return true;
  }

  private async exchange(round: Round, known: Tips, hasMoved: () => boolean): Promise<Outcome> {
    const { refs, remote } = round;
    let refusal: { readonly theirs: string | null; readonly error: unknown } | null = null;
    for (let pushes = 1; ; pushes++) {
      // Going by memory, a push would bring back commits that were removed from the remote.
      const hadBranch = await this.fetch(round);
      const values = await this.read(refs);
      const theirs = hadBranch ? values.fetched : null;
      if (refusal && refusal.theirs === theirs) throw refusal.error;
      const next = await this.nextStep(round, known, values.branch, theirs);
      if (typeof next !== 'string') {
        if (next.kind === 'done') this.rest = { round, hadBranch, hasMoved };
        return next;
      }
      try {
        await this.reaching(remote, remote.push(next));
      } catch (error) {
        if (pushes === MOST_PUSHES || !REFUSED.test(messageOf(error))) throw error;
        refusal = { theirs, error };
        continue;
      }
      await refs.set('push', { fetched: next });
      this.lag.count([]);
      return DONE;
    }
  }

  /** The commit to push, or how the round ends without a push. */
  private async nextStep(
    round: Round,
    remembered: Tips,
    branchTip: string | null,
    theirs: string | null,
  ): Promise<string | Outcome> {
    const { repository, refs, remote, files } = round;
    let tip = branchTip;
    if (theirs !== null && (tip === null || !(await repository.contains(tip, theirs)))) {
      const ending = await this.takeIn(round, tip, theirs);
      if (ending) return ending;
      tip = (await this.read(refs)).branch;
    }
    if (theirs !== null) await remote.noteTakenIn(theirs);
    this.lag.behindSince = null;
    const published =
      theirs === null
        ? anyBranchOf(await this.reaching(remote, remote.actualTips()), remembered)
        : [theirs];
    const commits = await this.count(round, published, tip);
    if (tip === null || !commits.some((each) => isOwn(files, each))) return DONE;
    // A rebase is about to replace these commits.
    const operation = this.board.mode.kind === 'checked-out' && repository.folder.operation();
    if (operation) return waitIn(round, duringOperation(operation));
    const changed =
      theirs === null ? [] : (await differenceBetween(repository, theirs, tip)).keys();
    const objection = objectionToPush({
      destination: remote.destination,
      commits,
      changed: [...changed],
      isBoardFile: (name) => files.boardOf(name) !== null,
    });
    return objection ? waitIn(round, objection) : tip;
  }

  /** Null once the branch contains `theirs`. */
  private async takeIn(round: Round, tip: string | null, theirs: string): Promise<Outcome | null> {
    const { repository, files, remote } = round;
    const { mode, pull } = this.board;
    const source = remote.destination;
    const base = tip === null ? null : await repository.mergeBase(tip, theirs);
    const names = [...(await differenceBetween(repository, base, theirs)).keys()];
    const isBehind = names.some((name) => files.isOwn(name));
    const unpushed = await this.count(round, [theirs], tip);
    const isAtStake = isBehind || unpushed.some((each) => isOwn(files, each));
    const takesAll = mode.kind === 'own-branch' || pull === 'always' || this.syncs > 0;

    const since = this.lag.behindSince ?? Date.now();
    this.lag.behindSince = isBehind ? since : null;
    if (!takesAll && names.some((name) => files.boardOf(name) === null)) {
      if (!isAtStake) return DONE;
      const cause = `${source.remote}/${source.branch} has commits that change more than the board, so the board waits for a pull`;
      const hint = `Run \`supercode workflow sync\` or \`${pullCommand(source)}\`.`;
      return waitIn(round, { cause, hint });
    }
    const outcome = await this.local.catchUp({ source, commit: theirs });
    if (outcome.kind === 'done') return null;
    if (outcome.kind === 'failing') return outcome;
    // A board that is left for another branch is expected to fall behind.
    if (outcome.isHarmless) this.lag.behindSince = null;
    return { ...outcome, isHarmless: !isAtStake };
  }

  private read(refs: BoardRefs): Promise<RefValues> {
    return this.local.exclusively(() => {
      this.lag.noteBranchRead();
      return refs.read();
    });
  }

  /** Gives all unpushed commits, and counts the board's. */
  private async count(
    { repository, files }: Round,
    published: readonly string[],
    tip: string | null,
  ): Promise<Unpushed[]> {
    const commits = await commitsBeyond(repository.git, published, tip);
    this.lag.count(commits.filter((each) => isOwn(files, each)));
    return commits;
  }

  private fetch({ remote, refs }: Round): Promise<boolean> {
    return this.reaching(remote, remote.fetch(refs.fullName('fetched')));
  }

  private async reaching<T>({ destination }: Remote, call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      const { remote, branch } = destination;
      const [verb, towards] = this.lag.unpushed === 0 ? ['fetch', 'from'] : ['push', 'to'];
      const cause = `cannot ${verb} ${towards} ${remote}: ${messageOf(error)}`;
      const hint = `It is tried again by itself; check that \`git ${verb} ${remote} ${branch}\` works with no prompt.`;
      throw new WorkflowError('not_published', cause, hint, { cause: error });
    }
  }
}

function isOwn(files: BoardFiles, commit: Unpushed): boolean {
  return commit.files.some((name) => files.isOwn(name));
}

function waitIn({ repository, branch, remote }: Round, reason: Reason): Wait {
  const isOver = repository.folder.watch(branch, [remote.trackingRef]);
  return { kind: 'waiting', ...reason, isOver };
}
