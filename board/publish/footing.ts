// What a board on the checked-out branch and one on its own branch have in common.
import type { Draft } from './backlog.js';
import type { Changes } from './entries.js';
import type { GitFolder } from './git-folder.js';
import type { Wait } from './job-runner.js';
import type { BoardRefs, RefValues } from './refs.js';
import type { Bench } from './scratch.js';
import type { PublishedBoard } from './types.js';

export interface Site extends Bench {
  readonly board: PublishedBoard;
}

/** The working files are to gain what changed from `base` to `to`. */
export interface Advance {
  readonly base: string | null;
  readonly to: string;
}

/** A branch that may be moved now. It is good for one move. */
export interface Footing extends Site {
  readonly kind: 'ready';
  readonly branch: string;
  readonly refs: BoardRefs;
  /** The commit that the working files descend from. */
  readonly tip: string | null;
  /** What must be taken in before anything is committed. */
  readonly unfinished: Advance | null;
  /** Whether git may have changed the files between these drafts, so only the newest is safe. */
  isStale(drafts: readonly Draft[]): boolean;
  /** What the user has done in git since that forbids a move. It never runs git. */
  interruption(): Wait | null;
  /** Moves the branch, with the index entries if it is checked out, and ends an advance. */
  move(to: string | null, entries: Changes, reason: string): Promise<Wait | null>;
}

export interface Mode {
  readonly branch: string | null;
  readonly isUnsettled: boolean;
  /** Whether a round is due although nothing was recorded. It never runs git. */
  readonly needsRound: boolean;
  /** Where the checkout stands as a snapshot is taken. */
  notePosition(): string | null;
  prepare(site: Site): Promise<Footing | Wait>;
}

/** Git must not fail a verb, so a look at its folder that fails is logged and gives null. */
export type Glance = <T>(look: () => T | undefined) => T | null;

export const OVERTAKEN: Wait = {
  kind: 'waiting',
  cause: 'git is in use in this checkout',
  hint: 'The board is committed as soon as git is done.',
  isBrief: true,
  isOver: () => true,
};

export function waitForLock(folder: GitFolder): Wait {
  return {
    kind: 'waiting',
    cause: `git's index is locked by ${folder.indexLock}`,
    hint: 'If no git command is running, remove that file.',
    isBrief: true,
    isOver: () => !folder.isIndexLocked(),
  };
}

/** Takes in any save not yet seen, and says whether the board's files must be left alone. */
export function waitForBoard(board: PublishedBoard): Wait | null {
  const cause = board.obstacle();
  if (cause === null) return null;
  const isOver = (): boolean => board.obstacle() !== cause;
  return { kind: 'waiting', cause, hint: 'Fix the file and save it.', isBrief: true, isOver };
}

/**
 * An advance that was cut short. If the branch has moved since, it is given up: whatever the files
 * gained is then committed as an edit, and merges with its own source.
 */
export function interruptedAdvance({ from, to }: RefValues, tip: string | null): Advance | null {
  return to !== null && from === tip ? { base: tip, to } : null;
}

export const NO_ADVANCE: { readonly to: null; readonly from: null } = { to: null, from: null };
