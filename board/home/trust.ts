// A home's settings choose files to write and commands to run, so a home must be the user's own:
// not another user's, and not one that came with a git clone.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { WorkflowError, systemCode } from '../model/errors.js';
import { ownerEnvironment } from './environment.js';
import type { Home } from './paths.js';
import { checkoutAround } from './repository.js';

function untrusted(home: Home, reason: string, hint: string): WorkflowError {
  return new WorkflowError('untrusted_home', `${home.path} is not trusted: ${reason}`, hint);
}

function firstTrackedFile(home: Home): string | undefined {
  const ours = [home.kanban, home.state, home.lock, home.log, home.scratch];
  const patterns = ours.map((path) => `:(icase)${basename(path)}*`);
  // With fsmonitor off, `ls-files` runs no configured command, so it is safe in any repository.
  const settings = ['-c', 'core.fsmonitor=false', '-c', 'safe.directory=*'];
  const git = spawnSync('git', [...settings, 'ls-files', '-z', '--', ...patterns], {
    cwd: home.path,
    env: { ...ownerEnvironment(process.env), LC_ALL: 'C' },
    encoding: 'utf8',
    timeout: 10_000,
  });
  if (git.stdout) return git.stdout.split('\0')[0];
  const hasNoGit = systemCode(git.error) === 'ENOENT' || /not a git repository/.test(git.stderr);
  if (git.status === 0 || hasNoGit) return undefined;
  const reason = `git could not say whether it tracks it (${git.error?.message ?? git.stderr.trim()})`;
  throw untrusted(home, reason, 'Repair the repository, or use another home with --root.');
}

/** For each home, git's index as it was when it was found to track nothing there. */
const trustedIndexes = new Map<string, string>();

/** Asks git only if its index has changed, since every caller of the owner waits for the answer. */
function trackedFileIn(home: Home): string | undefined {
  const checkout = checkoutAround(home.path);
  if (!checkout) return undefined;
  const index = statSync(join(checkout.ownGitFolder, 'index'), { throwIfNoEntry: false });
  const stamp = [checkout.ownGitFolder, index?.ino, index?.size, index?.ctimeMs].join();
  if (trustedIndexes.get(home.path) === stamp) return undefined;
  const tracked = firstTrackedFile(home);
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
