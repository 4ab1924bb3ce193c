// Tells a change that git made to a file from an editor's save.
import { spawnSync } from 'node:child_process';
import { basename, dirname, join } from 'node:path';
import { realPathOf } from '../backings/durable.js';
import { statOf } from '../backings/stamp.js';
import { checkoutAround } from '../home/repository.js';

const UNDER_WAY = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];
/** How soon after writing a file git gives up its lock on the index. */
const UNLOCK_MS = 100n;

/** Null when git says no, or cannot be asked: the change then counts as an editor's. */
function ask(folder: string, ...args: string[]): string | null {
  const settings = ['-c', 'core.fsmonitor=false', '--no-optional-locks', '--literal-pathspecs'];
  const git = spawnSync('git', [...settings, ...args], {
    cwd: folder,
    encoding: 'utf8',
    timeout: 2000,
  });
  return git.status === 0 ? git.stdout.trim() : null;
}

/** Runs git and waits for it, so ask only when much depends on the answer. */
export function isMadeByGit(path: string): boolean {
  const real = realPathOf(path);
  const [folder, name] = [dirname(real), basename(real)];
  const gitFolder = checkoutAround(folder) && ask(folder, 'rev-parse', '--absolute-git-dir');
  if (!gitFolder) return false;
  if (UNDER_WAY.some((marker) => statOf(join(gitFolder, marker)))) return true;
  const isLocked = statOf(join(gitFolder, 'index.lock')) !== undefined;
  const isTracked = Boolean(ask(folder, 'ls-files', '--', name));
  const file = statOf(real);
  if (!file) return !isTracked || isLocked;
  // Git notes the stamp of each file that it writes, and an editor's save has another.
  if (isTracked && ask(folder, 'diff-files', '--name-only', '--', name) === '') return true;
  // `git restore --source` notes nothing, but it locks the index and writes a text that git has.
  const sinceWritten = (statOf(gitFolder)?.mtimeMs ?? 0n) - file.mtimeMs;
  if (!isLocked && (sinceWritten < 0n || sinceWritten > UNLOCK_MS)) return false;
  const blob = ask(folder, 'hash-object', '--', name);
  return blob !== null && ask(folder, 'cat-file', '-e', blob) !== null;
}
