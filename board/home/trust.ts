// A home's settings choose files to write and commands to run, so a home must be the user's own:
// not another user's, and not one that came with a git clone.
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { WorkflowError, messageOf } from '../model/errors.js';
import { trackedNames } from './git-index.js';
import type { Home } from './paths.js';
import { type Checkout, checkoutAround } from './repository.js';

function untrusted(home: Home, reason: string, hint: string): WorkflowError {
  return new WorkflowError('untrusted_home', `${home.path} is not trusted: ${reason}`, hint);
}

/** A disk may ignore both case and composition. */
function folded(name: string): string {
  return name.normalize().toUpperCase();
}

function firstTrackedFile(home: Home, checkout: Checkout): string | undefined {
  const ours = [home.kanban, home.state, home.lock, home.log, home.scratch];
  const starts = ours.map((path) => folded(relative(checkout.top, path)));
  const depth = relative(checkout.top, home.kanban).split('/').length - 1;
  try {
    for (const name of trackedNames(checkout)) {
      const spelling = folded(name);
      if (starts.some((start) => spelling.startsWith(start)))
        return name.split('/').slice(depth).join('/');
    }
    return undefined;
  } catch (error) {
    const reason = `git's index cannot say whether it tracks it (${messageOf(error)})`;
    throw untrusted(home, reason, 'Repair the repository, or use another home with --root.');
  }
}

/** As git does, it passes over a `.git` that is no repository. */
function repositoryAround(folder: string): Checkout | null {
  const checkout = checkoutAround(folder);
  if (!checkout || existsSync(join(checkout.ownGitFolder, 'HEAD'))) return checkout;
  return checkout.top === dirname(checkout.top) ? null : repositoryAround(dirname(checkout.top));
}

/** For each home, git's index as it was when it was found to track nothing there. */
const trustedIndexes = new Map<string, string>();

/** Reads the index only if it has changed, since every caller of the owner waits for the answer. */
function trackedFileIn(home: Home): string | undefined {
  const checkout = repositoryAround(home.path);
  if (!checkout) return undefined;
  const index = statSync(join(checkout.ownGitFolder, 'index'), { throwIfNoEntry: false });
  const stamp = [checkout.ownGitFolder, index?.ino, index?.size, index?.ctimeMs].join();
  if (trustedIndexes.get(home.path) === stamp) return undefined;
  const tracked = firstTrackedFile(home, checkout);
  if (tracked === undefined) trustedIndexes.set(home.path, stamp);
  return tracked;
}

export function requireTrusted(home: Home): void {
  if (!existsSync(home.path)) return;
  if (home.isRelayed()) {
    const message =
      'a worker on a runner cannot start an owner, since its board is on another machine';
    throw new WorkflowError('usage', message, 'Run its verbs, and the runner passes them on.');
  }
  if (statSync(home.path).uid !== process.getuid?.()) {
    throw untrusted(home, 'it belongs to another user', 'Run as that user, or use --root.');
  }
  const tracked = trackedFileIn(home);
  if (tracked === undefined) return;
  const reason = `git tracks ${tracked} in it, so its settings came with a clone`;
  const hint = 'Read its files, untrack them with `git rm -r --cached`, or use --root.';
  throw untrusted(home, reason, hint);
}

/** Creates a private home. It gets a `.gitignore`, unless the folder also has other uses. */
export function createHome(home: Home): void {
  mkdirSync(home.path, { recursive: true, mode: 0o700 });
  const ignore = join(home.path, '.gitignore');
  const isOursAlone = basename(home.path) === '.supercode' || readdirSync(home.path).length === 0;
  if (isOursAlone && !existsSync(ignore)) writeFileSync(ignore, '*\n');
  mkdirSync(home.kanban, { recursive: true, mode: 0o700 });
}
