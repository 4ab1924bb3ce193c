// What git says of the work in a worktree: which commit it is, and where it conflicts.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Git, fieldsOf } from '../../git/git.js';
import { Branches } from './branches.js';
import type { PreparedWorkspace } from './locations.js';

const LIMITS = { timeoutMs: 60_000 };

function gitIn(workspace: PreparedWorkspace | undefined): Git | null {
  const isThere = workspace?.kind === 'worktree' && existsSync(workspace.path);
  return isThere ? new Git(workspace.path, LIMITS) : null;
}

/** Null for a workspace that is no worktree, or is gone. */
export async function headOf(workspace: PreparedWorkspace | undefined): Promise<string | null> {
  return (await gitIn(workspace)?.run(['rev-parse', '--verify', 'HEAD'])) ?? null;
}

/** The worktree's commit. In the middle of a rebase, HEAD has only part of the work. */
export async function workIn(git: Git): Promise<string> {
  const output = await git.run(['rev-parse', '--absolute-git-dir', 'HEAD']);
  const [folder, head] = [output.replace(/\n.*$/, ''), output.replace(/^.*\n/s, '')];
  const before = ['rebase-merge', 'rebase-apply']
    .map((name) => join(folder, name, 'orig-head'))
    .find(existsSync);
  return (before && /^[0-9a-f]{40,64}/.exec(readFileSync(before, 'utf8'))?.[0]) ?? head;
}

/** A card's work, whichever branch its worktree is on. Null as for `headOf`. */
export async function workOf(workspace: PreparedWorkspace | undefined): Promise<string | null> {
  const git = gitIn(workspace);
  return git && workIn(git);
}

export async function isMerging(git: Git): Promise<boolean> {
  const args = ['rev-parse', '--quiet', '--verify', 'MERGE_HEAD'];
  return (await git.run(args, { mayFindNothing: true })) !== '';
}

/** The files of a merge or a rebase that stopped, or else those that a merge would stop at. */
export async function conflictsOf(workspace: PreparedWorkspace | undefined): Promise<string[]> {
  const git = gitIn(workspace);
  if (!git) return [];
  const unmerged = fieldsOf(await git.run(['diff', '--name-only', '--diff-filter=U', '-z']));
  if (unmerged.length > 0) return unmerged;
  const { tips } = await (await Branches.read(git)).defaultBranch();
  const files = new Set<string>();
  for (const { commit } of tips)
    for (const file of await conflictsBetween(git, commit, 'HEAD')) files.add(file);
  return [...files];
}

export async function conflictsBetween(git: Git, base: string, head: string): Promise<string[]> {
  const merge = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z'];
  return fieldsOf(await git.run([...merge, base, head], { mayFindNothing: true })).slice(1);
}
