import { createHash } from 'node:crypto';
import { realPathOf } from '../backings/durable.js';
import { type Git, fieldsOf, inputOf } from '../git/git.js';
import type { Repository } from './repository.js';
import type { BoardPlace, PublishMode } from './types.js';

/** Begins each of our entries in a reflog, which is how our commits are told from the user's. */
export const REFLOG_MARK: string = 'supercode: ';

/**
 * - `fetched`: the remote's branch, as last seen.
 * - `from`, `to`: the move of the branch whose files are being taken in.
 * - `held`: the commit of an own branch that the working files descend from.
 * - `displaced`: a tree of what git put in the place of an own branch's files; empty for nothing.
 */
const PRIVATE = ['fetched', 'from', 'to', 'held', 'displaced'] as const;

type RefName = 'branch' | (typeof PRIVATE)[number];

export type RefValues = Readonly<Record<RefName, string | null>> & {
  /** The working tree in which the branch is checked out. */
  readonly worktree: string | null;
};

interface RefUpdate {
  readonly ref: string;
  /** Null deletes the ref. */
  readonly to: string | null;
  /** The update fails unless the ref has this value, or with null does not exist. */
  readonly from?: string | null;
}

/** One transaction, applied in the order given. */
export async function updateRefs(
  git: Git,
  reason: string,
  updates: readonly RefUpdate[],
): Promise<void> {
  const commands = updates.map(({ ref, to, from }) => {
    if (to === null) return `delete ${ref}`;
    return from === null ? `create ${ref} ${to}` : `update ${ref} ${to} ${from ?? ''}`.trimEnd();
  });
  const input = inputOf(['start', ...commands, 'commit'], '\n');
  await git.run(['update-ref', '-m', REFLOG_MARK + reason, '--stdin'], { input });
}

/** A board's branch, and the refs in which its publisher keeps what must outlive a crash. */
export class BoardRefs {
  private readonly prefix: string;

  constructor(
    private readonly repository: Repository,
    board: BoardPlace,
    kind: PublishMode['kind'],
    private readonly branch: string,
  ) {
    // No absolute path is part of this, so the project can be moved.
    const identity = [repository.folder.worktreeId, repository.nameOf(realPathOf(board.path))];
    const hash = createHash('sha256').update(JSON.stringify([...identity, kind, branch]));
    this.prefix = `refs/supercode/${hash.digest('hex').slice(0, 16)}/`;
  }

  fullName(name: RefName): string {
    return name === 'branch' ? `refs/heads/${this.branch}` : this.prefix + name;
  }

  async read(): Promise<RefValues> {
    const format = '--format=%(refname) %(objectname) %(worktreepath)';
    const args = ['for-each-ref', format, this.fullName('branch'), this.prefix];
    const rows = fieldsOf(await this.repository.git.run(args), '\n').map((row) => row.split(' '));
    const rowOf = (name: RefName): string[] =>
      rows.find(([ref]) => ref === this.fullName(name)) ?? [];
    const values = ['branch' as const, ...PRIVATE].map((name) => [name, rowOf(name)[1] ?? null]);
    const worktree = rowOf('branch').slice(2).join(' ') || null;
    return { ...(Object.fromEntries(values) as Record<RefName, string | null>), worktree };
  }

  /** Sets refs in the order given. The branch moves only if it is still at `branchWas`. */
  set(
    reason: string,
    values: Partial<Record<RefName, string | null>>,
    branchWas: string | null = null,
  ): Promise<void> {
    const updates = Object.entries(values).map(([name, to]) => ({
      ref: this.fullName(name as RefName),
      to,
      ...(name === 'branch' ? { from: branchWas } : {}),
    }));
    return updateRefs(this.repository.git, reason, updates);
  }
}
