// What the two ways to publish, on the checked-out branch or on the board's own, have in common: the
// refs that they keep, and the steps of moving a branch.
import { createHash } from 'node:crypto';
import { realPathOf } from '../backings/durable.js';
import { fieldsOf, inputOf } from '../git/git.js';
import type { PendingCommit } from './commit-queue.js';
import type { TreeChanges } from './entries.js';
import type { Wait } from './job-runner.js';
import type { RefIds } from './ref-files.js';
import type { GitFolder, Repository } from './repository.js';
import type { BoardPlace, PublishMode, PublishedBoard } from './types.js';

/** Starts each reflog entry that a publisher writes, to tell its commits from the user's. */
export const REFLOG_MARK: string = 'supercode: ';

/**
 * - `fetched`: the remote's branch, as last seen.
 * - `from`, `to`: the start and the end of a pull that is under way.
 * - `held`: the commit of an own branch that the working files descend from.
 * - `displaced`: a tree of the files that git put in the board's place; empty if it deleted them.
 */
const PRIVATE = ['fetched', 'from', 'to', 'held', 'displaced'] as const;

type RefName = 'branch' | (typeof PRIVATE)[number];

export type RefValues = Readonly<Record<RefName, string | null>> & {
  /** The working tree in which the branch is checked out. */
  readonly worktree: string | null;
};

type RefListing = Pick<RefValues, 'worktree'> & { readonly ids: RefIds };

/** A board's branch, and the private refs that hold the publisher's state across a crash. */
export class BoardRefs {
  private readonly prefix: string;

  constructor(
    readonly repository: Repository,
    board: BoardPlace,
    kind: PublishMode['kind'],
    readonly branch: string,
  ) {
    // No absolute path is part of this, so the project can be moved.
    const identity = [repository.folder.worktreeId, repository.nameOf(realPathOf(board.path))];
    const hash = createHash('sha256').update(JSON.stringify([...identity, kind, branch]));
    this.prefix = `refs/supercode/${hash.digest('hex').slice(0, 16)}/`;
  }

  /** The part of a `ReadyBranch` that both strategies share. */
  ready(board: PublishedBoard, tip: string | null): BranchState {
    const { repository, branch } = this;
    return { kind: 'ready', repository, board, branch, refs: this, tip };
  }

  fullName(name: RefName): string {
    return name === 'branch' ? `refs/heads/${this.branch}` : this.prefix + name;
  }

  async read(): Promise<RefValues> {
    const { ids, worktree } = this.readFiles() ?? (await this.askGit());
    const names = ['branch' as const, ...PRIVATE];
    const values = names.map((name) => [name, ids.get(this.fullName(name)) ?? null]);
    return { ...(Object.fromEntries(values) as Record<RefName, string | null>), worktree };
  }

  /** Sets refs in one transaction, in the order given. The branch must still be at `branchWas`. */
  async set(
    reason: string,
    values: Partial<Record<RefName, string | null>>,
    branchWas: string | null = null,
  ): Promise<void> {
    const commands = Object.entries(values).map(([name, to]) => {
      const ref = this.fullName(name as RefName);
      if (to === null) return `delete ${ref}`;
      if (name !== 'branch') return `update ${ref} ${to}`;
      return branchWas === null ? `create ${ref} ${to}` : `update ${ref} ${to} ${branchWas}`;
    });
    const input = inputOf(['start', ...commands, 'commit'], '\n');
    await this.repository.git.run(['update-ref', '-m', REFLOG_MARK + reason, '--stdin'], { input });
  }

  private readFiles(): RefListing | undefined {
    const { folder, root } = this.repository;
    const { refFiles } = folder;
    const branch = this.fullName('branch');
    const [ids, head] = [refFiles?.list([branch, this.prefix]), refFiles?.head()];
    if (!ids || !head || refFiles?.mayBeCheckedOutElsewhere(branch)) return undefined;
    return { ids, worktree: head === branch && ids.has(branch) ? root : null };
  }

  private async askGit(): Promise<RefListing> {
    const branch = this.fullName('branch');
    const format = '--format=%(refname) %(objectname) %(worktreepath)';
    const args = ['for-each-ref', format, branch, this.prefix];
    const rows = fieldsOf(await this.repository.git.run(args), '\n').map((row) => row.split(' '));
    const [, , ...path] = rows.find(([ref]) => ref === branch) ?? [];
    const ids = new Map(rows.map(([ref = '', id = '']) => [ref, id]));
    return { ids, worktree: path.join(' ') || null };
  }
}

/** A request to apply the changes from commit `base` to commit `to` to the working files. */
export interface Pull {
  readonly base: string | null;
  readonly to: string;
}

export interface BranchState {
  readonly kind: 'ready';
  readonly repository: Repository;
  readonly board: PublishedBoard;
  readonly branch: string;
  readonly refs: BoardRefs;
  /** The commit that the working files descend from. */
  readonly tip: string | null;
}

/** The board's branch at a moment when it is safe to move. It is valid for one move. */
export interface ReadyBranch extends BranchState {
  /** A pull that must be completed before anything is committed. */
  readonly unfinished: Pull | null;
  /** Whether git may have changed the files between these commits, so only the newest is safe. */
  isStale(pending: readonly PendingCommit[]): boolean;
  /** A wait, if the user has since done something in git that forbids the move. Never runs git. */
  interruption(): Wait | null;
  /** Moves the branch, sets the index entries if it is checked out, and ends a pull. */
  move(to: string | null, entries: TreeChanges, reason: string): Promise<Wait | null>;
}

export interface BranchStrategy {
  readonly branch: string | null;
  readonly isCheckoutBusy: boolean;
  /** Whether the committer must run although nothing was recorded. Never runs git. */
  readonly needsRun: boolean;
  /** Called with each snapshot. Returns a stamp that changes when git may have written files. */
  notePosition(): string | null;
  prepare(repository: Repository): Promise<ReadyBranch | Wait>;
}

/** Runs a read of git's folder. Git must not fail a verb, so an error is logged and gives null. */
export type TryRead = <T>(read: () => T | undefined) => T | null;

export const GIT_IS_BUSY: Wait = {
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
    isOver: () => folder.lockStamp() === null,
  };
}

/** Reads any new save, and returns a wait if the board's files are not fit to commit or merge. */
export function waitForBoard(board: PublishedBoard): Wait | null {
  const cause = board.obstacle();
  if (cause === null) return null;
  const isOver = (): boolean => board.obstacle() !== cause;
  const hint = board.isMidChange()
    ? 'Publishing goes on by itself when that has ended.'
    : 'Fix the file and save it.';
  return { kind: 'waiting', cause, hint, isBrief: true, isOver };
}

/**
 * The pull that a crash or a wait interrupted. It is dropped if the branch has moved since. What it
 * wrote is then committed as an edit, and later merges cleanly with the commit that it came from.
 */
export function interruptedPull({ from, to }: RefValues, tip: string | null): Pull | null {
  return to !== null && from === tip ? { base: tip, to } : null;
}

export const NO_PULL: { readonly to: null; readonly from: null } = { to: null, from: null };
