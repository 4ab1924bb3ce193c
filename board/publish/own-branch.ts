import { dirname } from 'node:path';
import { statOf } from '../backings/stamp.js';
import { counted, shellWord } from '../model/text.js';
import { type Backlog, type Draft, isSound } from './backlog.js';
import { readFiles } from './blobs.js';
import { anchorOf, boardEntriesIn, trackedEntries } from './board-files.js';
import { type Entries, entriesIn } from './entries.js';
import {
  type Advance,
  type Footing,
  type Glance,
  type Mode,
  NO_ADVANCE,
  OVERTAKEN,
  type Site,
  interruptedAdvance,
  waitForBoard,
  waitForLock,
} from './footing.js';
import { GitFolder } from './git-folder.js';
import { movesOf } from './history.js';
import type { Wait } from './job-runner.js';
import { writeTree } from './plumbing.js';
import { BoardRefs, type RefValues } from './refs.js';
import { restoreFiles } from './restore.js';
import type { PublishedBoard } from './types.js';

interface OwnBranchOptions {
  readonly backlog: Backlog;
  readonly glance: Glance;
  log(line: string): void;
  /** Commits the oldest drafts, as far as they are trusted, whatever is on disk now. */
  salvage(footing: Footing, isTrusted: (draft: Draft) => boolean): Promise<void>;
}

/** How long a folder must be left alone before git is believed to have finished removing it. */
const QUIET_MS = 300;

/** What someone else's move of the branch has added, be it the user's or another board's. */
async function outsideMove(
  { repository }: Site,
  branch: string,
  held: string | null,
  to: string,
): Promise<Advance> {
  if (held === null) return { base: null, to };
  // A publisher's move carries our commits along, even rewritten. The user's may have dropped some.
  const [last] = await movesOf(repository.git, branch);
  return { base: last?.isOurs ? held : await repository.mergeBase(held, to), to };
}

/** A board whose files are untracked in the checkout, where git feels free to destroy them. */
export class OwnBranch implements Mode {
  private folder: GitFolder | null;
  /** The state of the checkout when it was last found to track none of the board's files. */
  private vetted: string | null = null;
  private isDisplaced = false;
  /** The index lock under which the files last changed: a checkout writes them before the index. */
  private suspectLock: string | null = null;

  constructor(
    private readonly board: PublishedBoard,
    readonly branch: string,
    private readonly options: OwnBranchOptions,
  ) {
    this.folder = options.glance(() => GitFolder.holding(board.path));
  }

  get isUnsettled(): boolean {
    return this.isDisplaced || (this.options.glance(() => this.isInDoubt()) ?? false);
  }

  get needsRound(): boolean {
    return this.options.glance(() => this.isGone()) ?? false;
  }

  notePosition(): string | null {
    return this.options.glance(() => {
      this.suspectLock = this.folder?.lockTakenBefore(this.board.path) ?? this.suspectLock;
      return this.folder?.checkoutStamp();
    });
  }

  async prepare(site: Site): Promise<Footing | Wait> {
    const { repository, board } = site;
    const { folder } = repository;
    this.folder = folder;
    if (this.hasSuspectSave(folder)) return waitForLock(folder);
    const hasMoved = folder.watch(this.branch, ['worktrees']);
    const stamp = folder.checkoutStamp();
    const refs = new BoardRefs(repository, board, 'own-branch', this.branch);
    let values = await refs.read();
    const tracked: Entries =
      stamp === this.vetted ? new Map() : await trackedEntries(repository, board);
    const [trackedName] = tracked.keys();

    if (trackedName !== undefined || this.isGone()) {
      this.isDisplaced = true;
      const trusted = [this.vetted, ...(trackedName === undefined ? [stamp] : [])];
      await this.noteDisplacement(site, refs, values, tracked, trusted);
      values = await refs.read();
    }
    if (trackedName !== undefined) {
      const cause = `${trackedName} is tracked in this checkout, so it is not the board on ${this.branch}`;
      const names = board.isFolder ? [dirname(trackedName)] : [...tracked.keys()];
      const removal = `git rm -r --cached ${names.map((name) => `:/${shellWord(name)}`).join(' ')}`;
      const hint = `Switch to a branch that does not track it, or run \`${removal}\` and commit, which leaves the tracked cards in git's history only.`;
      const isHarmless = !this.options.backlog.hasVerbs;
      return { kind: 'waiting', cause, hint, isHarmless, isUrgent: true, isOver: hasMoved };
    }
    if (values.displaced !== null) {
      const wait = await this.bringBack(site, refs, values.displaced, values.held ?? values.branch);
      if (wait) return wait;
    }
    this.vetted = stamp;
    this.isDisplaced = false;
    if (values.worktree === null) return this.footing(site, refs, values);
    // Moving the branch would leave that checkout's index behind its HEAD.
    const cause = `${this.branch} is checked out in ${values.worktree}`;
    return { kind: 'waiting', cause, hint: 'Switch to another branch there.', isOver: hasMoved };
  }

  private isGone(): boolean {
    return statOf(anchorOf(this.board)) === undefined;
  }

  /** Whether the files are gone, or have changed by what may have been a checkout. */
  private isInDoubt(): boolean {
    if (this.isGone()) return true;
    return this.options.backlog.hasSaves && this.folder?.checkoutStamp() !== this.vetted;
  }

  private hasSuspectSave(folder: GitFolder): boolean {
    const isHeld = this.suspectLock !== null && this.suspectLock === folder.lockStamp();
    return isHeld && this.options.backlog.hasSaves;
  }

  private async footing(site: Site, refs: BoardRefs, values: RefValues): Promise<Footing> {
    const { held, branch: branchTip } = values;
    // A branch that was deleted comes back with all its commits.
    if (branchTip === null && held !== null) await refs.set('keep the board', { branch: held });
    const at = branchTip ?? held;
    return {
      ...site,
      kind: 'ready',
      branch: this.branch,
      refs,
      tip: held,
      unfinished:
        at === held || at === null
          ? interruptedAdvance(values, held)
          : await outsideMove(site, this.branch, held, at),
      isStale: () => false,
      interruption: () => (this.isInDoubt() ? OVERTAKEN : null),
      async move(to, _entries, reason): Promise<Wait | null> {
        if (to === held) return null;
        try {
          await refs.set(reason, { branch: to, held: to, ...NO_ADVANCE }, at);
          return null;
        } catch (error) {
          if ((await refs.read()).branch !== at) return OVERTAKEN;
          throw error;
        }
      },
    };
  }

  /** Commits what was written before git replaced the files, and notes what git put there. */
  private async noteDisplacement(
    site: Site,
    refs: BoardRefs,
    values: RefValues,
    tracked: Entries,
    trustedStamps: readonly (string | null)[],
  ): Promise<void> {
    const isNew = values.displaced === null;
    if (isNew && values.worktree === null) {
      const footing = await this.footing(site, refs, values);
      const isTrusted = (draft: Draft): boolean =>
        draft.shrank === null || (trustedStamps.includes(draft.position) && isSound(draft));
      if (!footing.unfinished) {
        await this.options.salvage({ ...footing, interruption: () => null }, isTrusted);
      }
    }
    if (!isNew && tracked.size === 0) return;
    await refs.set('note a displaced board', { displaced: await writeTree(site, null, tracked) });
  }

  /** Where git's version is still there, only the edits made to it are carried over. */
  private async bringBack(
    site: Site,
    refs: BoardRefs,
    displaced: string,
    commit: string | null,
  ): Promise<Wait | null> {
    const { repository, board } = site;
    // Cards that git removed after the anchor was back would look deleted on purpose.
    const sinceChange = Date.now() - Number(statOf(board.path)?.ctimeMs ?? 0);
    if (board.isFolder && this.isGone() && Math.abs(sinceChange) < QUIET_MS) return OVERTAKEN;
    if (commit !== null) {
      const written = new Set(await restoreFiles(site, board, commit, (path) => !statOf(path)));
      if (written.size > 0) {
        this.options.log(`brought back ${counted(written.size, 'file')} from ${this.branch}`);
      }
      const left = [...(await boardEntriesIn(repository, board, displaced))].filter(([name]) => {
        const path = repository.pathOf(name);
        return statOf(path) && !written.has(path);
      });
      if (left.length > 0) {
        const names = left.map(([name]) => name);
        const base = await readFiles(site, new Map(left));
        const ours = await readFiles(site, await entriesIn(repository.git, commit, names));
        const wait = waitForBoard(board);
        if (wait) return wait;
        await board.takeIn(base, ours);
      }
    }
    // The newest snapshot has to be of these files before the older ones are joined to it.
    const wait = waitForBoard(board);
    if (wait) return wait;
    this.options.backlog.collapse();
    await refs.set('bring the board back', { displaced: null });
    return null;
  }
}
