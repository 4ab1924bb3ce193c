import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import { realPathOf } from '../backings/durable.js';
import { messageOf } from '../model/errors.js';
import { Backlog, type Draft, planCommits } from './backlog.js';
import { GitFolder, duringOperation } from './git-folder.js';
import { DONE, type LaneJob, type Outcome, type Reason, type Wait } from './lane.js';
import { type Entries, isSameEntry, moveBranch, stageEntries, writeCommits } from './plumbing.js';
import { Repository } from './repository.js';
import { type Survey, isAllCommitted, prepareCommits, surveyFiles } from './survey.js';
import type { PublishedBoard, Snapshot } from './types.js';

export interface CommitterOptions {
  readonly scratch: string;
  readonly timeoutMs: number;
  log(line: string): void;
  /** After a round that left nothing of these drafts to commit. */
  onCommitted(drafts: readonly Draft[], commitsMade: number): void;
}

/** What the held snapshots were taken on top of. */
type Base =
  | { readonly kind: 'unread'; readonly history: string | null }
  | { readonly kind: 'read'; readonly entries: Entries };

const OVERTAKEN: Wait = {
  kind: 'waiting',
  cause: 'git is in use in this checkout',
  hint: 'The board is committed as soon as git is done.',
  isBrief: true,
  isOver: () => true,
};

const DETACHED: Reason = { cause: 'HEAD is detached', hint: 'Check out a branch.' };

function unsettledBy(
  operation: string | null,
  checkedOut: string | null,
  branch: string | null,
): Reason | null {
  if (operation !== null) return duringOperation(operation);
  if (branch === null) return DETACHED;
  if (checkedOut === branch) return null;
  const state = checkedOut === null ? DETACHED.cause : `${checkedOut} is checked out`;
  return {
    cause: `the board is committed on ${branch}, and ${state}`,
    hint: `Run \`git switch ${branch}\`.`,
  };
}

function waitForLock(folder: GitFolder): Wait {
  return {
    kind: 'waiting',
    cause: `git's index is locked by ${folder.indexLock}`,
    hint: 'If no git command is running, remove that file.',
    isBrief: true,
    isOver: () => !folder.isIndexLocked(),
  };
}

/** Turns snapshots into commits on the checked-out branch. */
export class Committer implements LaneJob {
  readonly name: string = 'commit';
  readonly hint: string = 'Fix that, then run `supercode workflow sync`.';
  readonly backlog: Backlog = new Backlog();
  branch: string | null;
  private folder: GitFolder | null = null;
  private base: Base;

  constructor(
    private readonly board: PublishedBoard,
    private readonly options: CommitterOptions,
  ) {
    this.branch = board.mode.branch;
    const history = this.glance(() => {
      this.folder = GitFolder.above(dirname(realPathOf(board.path)));
      return this.folder?.history(board.mode.branch);
    });
    this.base = { kind: 'unread', history };
  }

  get isUnsettled(): boolean {
    return this.folder?.isAwayFrom(this.branch) ?? false;
  }

  record(snapshot: Snapshot): void {
    const position = this.glance(() => this.folder?.position());
    this.backlog.add(snapshot, position, Date.now());
  }

  async run(): Promise<Outcome> {
    const repository = await Repository.holding(this.board.path, this.options);
    const { folder } = repository;
    this.folder = folder;
    const hasMoved = folder.watch(this.branch);
    const named = this.branch;
    const history = folder.history(named);
    const checkedOut = await repository.checkedOutBranch();
    const tip = await repository.commitAt('HEAD');
    const isUndisturbed = (): boolean => folder.history(named) === history;
    if (!isUndisturbed()) return OVERTAKEN;
    const branch = (this.branch ??= checkedOut);

    const obstacle = this.board.obstacle();
    const unsettled = unsettledBy(folder.operation(), checkedOut, branch);
    if (obstacle !== null) {
      const reason = unsettled ?? { cause: obstacle, hint: 'Fix the file and save it.' };
      const isOver = (): boolean => this.board.obstacle() !== obstacle || hasMoved();
      // Another branch may simply not have the document.
      const isHarmless = unsettled !== null && !this.backlog.hasEdits;
      return { kind: 'waiting', ...reason, isBrief: !unsettled, isHarmless, isOver };
    }
    const surveying = surveyFiles(repository, this.board, tip, new Map(this.backlog.latest));
    if (unsettled || branch === null) {
      const isHarmless = await isAllCommitted(await surveying);
      return { kind: 'waiting', ...(unsettled ?? DETACHED), isHarmless, isOver: hasMoved };
    }

    if (this.base.kind === 'unread' && this.base.history !== history) {
      this.base = { kind: 'read', entries: new Map() };
    }
    // No await since `obstacle`, so the newest draft is the text that it vetted.
    const drafts = this.backlog.take();
    let made: number | Wait | undefined;
    try {
      made = await this.commit(await surveying, drafts, branch, isUndisturbed);
    } finally {
      this.backlog.settle(typeof made === 'number');
    }
    if (typeof made !== 'number') return made;
    this.options.onCommitted(drafts, made);
    return DONE;
  }

  /** Gives the number of commits made, or what they wait for. */
  private async commit(
    survey: Survey,
    drafts: readonly Draft[],
    branch: string,
    isUndisturbed: () => boolean,
  ): Promise<number | Wait> {
    const { repository, tip, latest, names, committed, staged } = survey;
    const { git, folder } = repository;
    const unmerged = [...staged].find(([, entry]) => entry.isUnmerged)?.[0];
    if (unmerged !== undefined) {
      const cause = `${unmerged} is unmerged in git`;
      const hint = 'Resolve the conflict and `git add` the file.';
      return { kind: 'waiting', cause, hint, isOver: folder.watch(branch) };
    }
    const { base } = this;
    const isOvertaken =
      base.kind === 'read' &&
      [...names.values()].some((name) => !isSameEntry(base.entries.get(name), committed.get(name)));
    const plan = planCommits({ drafts, latest, position: folder.position(), isOvertaken });
    const { commits, entries } = await prepareCommits(survey, plan);
    const newTip = await writeCommits(git, tip, commits, this.privateFolder());

    const stale = new Map([...entries].filter(([name, to]) => !isSameEntry(staged.get(name), to)));
    const interruption = (): Wait | null => {
      if (folder.isIndexLocked()) return waitForLock(folder);
      return isUndisturbed() ? null : OVERTAKEN;
    };
    if (commits.length > 0 || stale.size > 0) {
      const wait = interruption();
      if (wait) return wait;
      try {
        // The index goes first: left behind HEAD, it would make the user's next commit a revert.
        await stageEntries(git, stale);
        if (!isUndisturbed()) return OVERTAKEN;
        if (newTip !== null && newTip !== tip) await moveBranch(git, branch, tip, newTip);
      } catch (error) {
        const lostRace = messageOf(error).includes("index.lock': File exists");
        const later = lostRace ? waitForLock(folder) : interruption();
        if (later) return later;
        throw error;
      }
    }
    this.base = { kind: 'read', entries };
    return commits.length;
  }

  private privateFolder(): string {
    const key = createHash('sha256').update(this.board.path).digest('hex').slice(0, 16);
    return join(this.options.scratch, `commit-${key}`);
  }

  /** Git must not fail a verb. An unknown stamp matches none, which only joins commits. */
  private glance(look: () => string | undefined): string | null {
    try {
      return look() ?? null;
    } catch (error) {
      this.options.log(`cannot look at the repository: ${messageOf(error)}`);
      return null;
    }
  }
}
