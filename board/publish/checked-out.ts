import { messageOf } from '../model/errors.js';
import type { Backlog } from './backlog.js';
import type { Changes } from './entries.js';
import {
  type Footing,
  type Glance,
  type Mode,
  NO_ADVANCE,
  OVERTAKEN,
  type Site,
  interruptedAdvance,
  waitForLock,
} from './footing.js';
import { GitFolder, duringOperation } from './git-folder.js';
import type { Reason, Wait } from './job-runner.js';
import { setEntries } from './plumbing.js';
import { BoardRefs } from './refs.js';
import { isAllCommitted } from './survey.js';
import type { PublishedBoard } from './types.js';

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

/** A board that is tracked on the branch that the user has checked out. */
export class CheckedOut implements Mode {
  readonly needsRound: boolean = false;
  branch: string | null;
  private folder: GitFolder | null;
  /** What the first snapshot was taken on top of, until a round has seen the branch. */
  private opening: { readonly history: string | null } | null;

  constructor(
    board: PublishedBoard,
    private readonly backlog: Backlog,
    private readonly glance: Glance,
  ) {
    this.branch = board.mode.branch;
    this.folder = glance(() => GitFolder.holding(board.path));
    this.opening = { history: glance(() => this.folder?.history(this.branch)) };
  }

  get isUnsettled(): boolean {
    return this.glance(() => this.folder?.isAwayFrom(this.branch)) ?? false;
  }

  notePosition(): string | null {
    return this.glance(() => this.folder?.position());
  }

  async prepare(site: Site): Promise<Footing | Wait> {
    const { repository, board } = site;
    const { folder } = repository;
    this.folder = folder;
    const hasMoved = folder.watch(this.branch);
    const named = this.branch;
    const history = folder.history(named);
    const checkedOut = await repository.checkedOutBranch();
    const isUndisturbed = (): boolean => folder.history(named) === history;
    if (!isUndisturbed()) return OVERTAKEN;
    const branch = (this.branch ??= checkedOut);
    const unsettled = unsettledBy(folder.operation(), checkedOut, branch);
    if (unsettled || branch === null) return this.waitOut(site, unsettled ?? DETACHED, hasMoved);

    const refs = new BoardRefs(repository, board, 'checked-out', branch);
    const values = await refs.read();
    if (!isUndisturbed()) return OVERTAKEN;
    if (this.opening && this.opening.history !== history) this.backlog.collapse();
    this.opening = null;
    const tip = values.branch;
    const interruption = (): Wait | null => {
      if (folder.isIndexLocked()) return waitForLock(folder);
      return isUndisturbed() ? null : OVERTAKEN;
    };
    const move = async (to: string | null, entries: Changes, why: string): Promise<Wait | null> => {
      try {
        // The index goes first: left behind HEAD, it would make the user's next commit a revert.
        await setEntries(repository, entries);
        if (!isUndisturbed()) return OVERTAKEN;
        if (to !== tip) await refs.set(why, { branch: to, ...NO_ADVANCE }, tip);
        return null;
      } catch (error) {
        const lostRace = messageOf(error).includes("index.lock': File exists");
        const later = lostRace ? waitForLock(folder) : interruption();
        if (later) return later;
        throw error;
      }
    };
    return {
      ...site,
      kind: 'ready',
      branch,
      refs,
      tip,
      unfinished: interruptedAdvance(values, tip),
      isStale(drafts): boolean {
        const position = folder.position();
        return drafts.some((draft) => draft.position !== position);
      },
      interruption,
      move,
    };
  }

  private async waitOut(site: Site, reason: Reason, hasMoved: () => boolean): Promise<Wait> {
    const { board, repository } = site;
    const obstacle = board.obstacle();
    // Another branch may simply not have the document.
    const isHarmless =
      obstacle === null
        ? await isAllCommitted(site, await repository.commitAt('HEAD'), this.backlog.changedFiles())
        : !this.backlog.hasEdits;
    const isOver = (): boolean =>
      hasMoved() || (obstacle !== null && board.obstacle() !== obstacle);
    return { kind: 'waiting', ...reason, isHarmless, isOver };
  }
}
