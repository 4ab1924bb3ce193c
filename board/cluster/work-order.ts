// What an owner and a runner tell each other about a workspace. It holds no path and no address.
import * as z from 'zod';
import { isBranchName } from '../dispatch/workspaces/locations.js';

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
const branch = z.string().refine(isBranchName);

const worktreeOrderSchema = z.object({
  /** The short name, which `repos` in the runner's file gives an address. */
  repository: z.string(),
  branch,
  start: commit,
  defaultBranch: branch,
  /** The default branch as the owner has it, then as its remote does if that differs. */
  bases: z.array(commit).min(1),
  /** The commits that earlier attempts have handed in. */
  known: z.array(commit),
  /** A reviewer sees exactly `start`, whatever an earlier run left on its runner. */
  isReview: z.boolean(),
});

export const workOrderSchema = z.object({
  /** The attempt's key. */
  key: z.string().regex(/^[a-z0-9]{1,32}$/),
  /** The owner's home id, since two owners may share a pool. */
  home: z.string(),
  board: z.string(),
  card: z.string(),
  /** Null for scratch. */
  worktree: worktreeOrderSchema.nullable(),
});

/** The worktree's commit, which is on the remote, or else why it is not there. */
export type HandedWork = { readonly commit: string } | { readonly failure: string };

export type WorkOrder = z.output<typeof workOrderSchema>;
export type WorktreeOrder = z.output<typeof worktreeOrderSchema>;

/** The owner starts this ref at the starting commit, and from then on only the attempt moves it. */
export function attemptRef(key: string): string {
  return `refs/supercode/attempts/${key}`;
}

/** The refs by which a worktree's first commits reach its runner. */
export function startingRefs(key: string, { start, bases }: WorktreeOrder): Map<string, string> {
  const others = bases.filter((base) => base !== start);
  return new Map([
    [attemptRef(key), start],
    ...others.map((base, at) => [`refs/supercode/bases/${key}-${at}`, base] as const),
  ]);
}
