// Removes a runner's workspaces that no run has used for long, unless that would lose work.
import { existsSync } from 'node:fs';
import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { saveFile } from '../../backings/durable.js';
import { workIn } from '../../dispatch/workspaces/work-state.js';
import {
  MARKS,
  WorkspaceFolder,
  hasChanges,
  listFolder,
  unsavedWorkUnder,
} from '../../dispatch/workspaces/workspace-folder.js';
import { GIT_LIMITS, serialized, unregister } from '../../dispatch/workspaces/workspaces.js';
import { Git } from '../../git/git.js';
import { formatTooNew } from '../../model/errors.js';

const UNUSED_MS = 7 * 86_400_000;
const SUFFIX = '.idle';
const FORMAT = 1;

/** Written beside a workspace's setup mark when its run ends, and removed when the next starts. */
interface Idle {
  readonly format: number;
  readonly path: string;
  /** Null for scratch. */
  readonly worktree: {
    readonly repository: string;
    readonly branch: string;
    /** The commit that is on the remote. */
    readonly commit: string;
  } | null;
}

export function markIdle({ path, doneMark }: WorkspaceFolder, worktree: Idle['worktree']): void {
  saveFile(doneMark + SUFFIX, JSON.stringify({ format: FORMAT, path, worktree } satisfies Idle));
}

export function markInUse({ doneMark }: WorkspaceFolder): Promise<void> {
  return rm(doneMark + SUFFIX, { force: true });
}

async function holdsWork({ path, worktree }: Idle): Promise<boolean> {
  if (!existsSync(path)) return false;
  const git = new Git(path, GIT_LIMITS);
  if (worktree && ((await workIn(git)) !== worktree.commit || (await hasChanges(git, path))))
    return true;
  return (await unsavedWorkUnder(git, path, worktree && path)) !== null;
}

async function remove(folder: WorkspaceFolder, { worktree }: Idle): Promise<void> {
  await folder.remove();
  await markInUse(folder);
  if (!worktree) return;
  const { repository, branch } = worktree;
  await serialized(repository, async () => {
    await unregister(repository, folder);
    const git = new Git(repository, GIT_LIMITS);
    // This refuses a branch that another card's worktree is on by now.
    await git.run(['branch', '--quiet', '-D', '--', branch], { mayFindNothing: true });
    const config = ['gc.auto=6700', 'gc.packRefs=false', 'gc.autoDetach=false'];
    await git.run(['gc', '--auto', '--quiet'], { config });
  });
}

/** `root` is the folder of the workspaces. A failure with one of them stops no other. */
export async function sweepWorkspaces(
  root: string,
  now: number,
  onFailure: (error: unknown) => void,
): Promise<void> {
  const sweep = async (mark: string): Promise<void> => {
    const isDue = async (): Promise<boolean> =>
      existsSync(mark) && now - (await stat(mark)).mtimeMs > UNUSED_MS;
    if (!(await isDue())) return;
    const idle = JSON.parse(await readFile(mark, 'utf8')) as Idle;
    if (idle.format > FORMAT) throw formatTooNew(mark, idle.format, FORMAT);
    await serialized(idle.path, async () => {
      if ((await isDue()) && !(await holdsWork(idle)))
        await remove(new WorkspaceFolder(root, idle.path), idle);
    });
  };
  for (const name of await listFolder(join(root, MARKS))) {
    if (name.endsWith(SUFFIX)) await sweep(join(root, MARKS, name)).catch(onFailure);
  }
}
