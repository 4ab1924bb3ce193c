// Finds the git checkout around a folder without running git, which the thin client cannot afford.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

export interface Checkout {
  readonly top: string;
  /** The top of the main checkout, which differs from `top` in a linked worktree. */
  readonly mainTop: string;
  /** The folder with the repository's `config`. */
  readonly gitFolder: string;
  /** The folder with this checkout's `index`. */
  readonly ownGitFolder: string;
}

/** The folder itself, then each one above it. */
export function* foldersUpFrom(folder: string): Iterable<string> {
  for (let current = folder; ; current = dirname(current)) {
    yield current;
    if (current === dirname(current)) return;
  }
}

export function checkoutAround(folder: string): Checkout | null {
  for (const top of foldersUpFrom(folder)) {
    const marker = join(top, '.git');
    if (!existsSync(marker)) continue;
    if (statSync(marker).isDirectory())
      return { top, mainTop: top, gitFolder: marker, ownGitFolder: marker };
    const own = resolve(top, readFileSync(marker, 'utf8').replace('gitdir:', '').trim());
    const pointer = join(own, 'commondir');
    if (!existsSync(pointer)) return { top, mainTop: top, gitFolder: own, ownGitFolder: own };
    const gitFolder = resolve(own, readFileSync(pointer, 'utf8').trim());
    // The worktrees of a bare repository have no main checkout.
    const mainTop = basename(gitFolder) === '.git' ? dirname(gitFolder) : top;
    return { top, mainTop, gitFolder, ownGitFolder: own };
  }
  return null;
}
