// Git's record of a linked worktree: a folder under `.git/worktrees/`, and a link each way.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isWithin } from './places.js';
import { type Site, namesIn, removeTree } from './site.js';

function linkIn(file: string): string | null {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return null;
  const text = readFileSync(file, 'utf8').replace(/^gitdir: |\n$/g, '');
  return text === '' ? null : resolve(dirname(file), text);
}

/** Null if the folder is not a worktree that git still knows. */
export function registrationOf(worktree: string): string | null {
  const folder = linkIn(join(worktree, '.git'));
  return folder !== null && existsSync(join(folder, 'HEAD')) ? folder : null;
}

/** Where git believes the worktree to be. */
export function registeredPath(registration: string): string | null {
  const link = linkIn(join(registration, 'gitdir'));
  return link === null ? null : dirname(link);
}

/**
 * Drops git's records of a site that has no worktree. `git worktree prune` would also drop the
 * user's own on a disk that is not mounted, and would leave one that was half made.
 */
export async function unregister(gitFolder: string, site: Site): Promise<void> {
  const folder = join(gitFolder, 'worktrees');
  for (const name of await namesIn(folder)) {
    const path = registeredPath(join(folder, name));
    const isUnfinished = path === null || isWithin(path, site.staging);
    if (path === site.path || (name.startsWith(site.tag) && isUnfinished)) {
      await removeTree(join(folder, name));
    }
  }
}
