// Checks git itself, and the repositories that hold the boards.
import { setTimeout as sleep } from 'node:timers/promises';
import { Git } from '../../git/git.js';
import { WorkflowError, messageOf } from '../../model/errors.js';
import { shellWord } from '../../model/text.js';
import { GitFolder, Repository, duringOperation } from '../../publish/repository.js';
import {
  type Check,
  RESTART,
  type Setup,
  about,
  failure,
  notSetUp,
  ok,
  warning,
} from './checks.js';

const LEAST = { major: 2, minor: 29 };
export const GIT_LIMITS = { timeoutMs: 5000 };
const LOCK_PATIENCE_MS = 300;

async function checkVersion(isNeeded: boolean): Promise<Check> {
  const trouble = isNeeded ? failure : warning;
  const fix = `Install git ${LEAST.major}.${LEAST.minor} or later. ${RESTART}`;
  try {
    const said = await new Git('/', GIT_LIMITS).run(['version']);
    const [, major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(said)?.map(Number) ?? [];
    const isRecent = (major - LEAST.major || minor - LEAST.minor) >= 0;
    return isRecent ? ok('version', said) : trouble('version', `${said} is too old`, fix);
  } catch (error) {
    return trouble('version', messageOf(error), fix);
  }
}

async function checkIdentity(repository: Repository): Promise<Check> {
  const config = await repository.config();
  const [name, email] = [config.get('user.name'), config.get('user.email') || process.env['EMAIL']];
  if (name && email) return ok('identity', `commits are by ${name} <${email}>`);
  const keys = [...(name ? [] : ['name']), ...(email ? [] : ['email'])];
  const message = `git has no ${keys.map((key) => `user.${key}`).join(' or ')}, so commits get a stand-in`;
  const commands = keys.map((key) => `\`git config --global user.${key} ${key.toUpperCase()}\``);
  return warning('identity', message, `Run ${commands.join(' and ')}.`);
}

/** `wanted` is the branch that must be checked out for a board to be committed. */
async function checkState(repository: Repository, wanted: string | null): Promise<Check> {
  const { root, folder } = repository;
  const operation = folder.operation();
  if (operation !== null) {
    const { cause, hint } = duringOperation(operation);
    return warning('repository', `${cause} in ${root}`, hint);
  }
  const branch = await repository.checkedOutBranch();
  const position = `${root} is on ${branch === null ? 'a detached HEAD' : `branch ${branch}`}`;
  if (wanted !== null && wanted !== branch) {
    const message = `${position}, and the board is committed only on ${wanted}`;
    return warning('repository', message, `Run \`git switch ${shellWord(wanted)}\`.`);
  }
  const stamp = folder.lockStamp();
  if (stamp !== null) {
    // The owner's own commits take the lock too, for a moment.
    await sleep(LOCK_PATIENCE_MS);
    const fix = `If no git command is running, run \`rm ${shellWord(folder.indexLock)}\`.`;
    if (folder.lockStamp() === stamp)
      return warning('repository', `the index of ${root} is locked`, fix);
  }
  return ok('repository', position);
}

async function checkRepository(path: string, wanted: string | null): Promise<Check[]> {
  try {
    const repository = await Repository.holding(path, GIT_LIMITS);
    const checks = await Promise.all([checkIdentity(repository), checkState(repository, wanted)]);
    return about(repository.root, checks);
  } catch (error) {
    if (!(error instanceof WorkflowError)) throw error;
    return [failure('repository', error.message, error.hint)];
  }
}

export async function checkGit({ boards, cwd, settings }: Setup): Promise<Check[]> {
  const committed = boards.map(({ config }) => config).filter(({ commit }) => commit);
  const workers = settings ? Object.values(settings.workers) : [];
  const hasWorktrees = workers.some(({ workspace }) => workspace.startsWith('worktree'));
  const version = await checkVersion(committed.length > 0 || hasWorktrees);
  if (version.state !== 'ok') return [version];
  if (committed.length === 0) {
    const own = GitFolder.holding(cwd)
      ? await checkRepository(cwd, null)
      : [notSetUp('repository', `${cwd} is not in a git repository`)];
    return [version, ...own];
  }
  const checked = await Promise.all(
    committed.map(({ path, branch, checkout }) => checkRepository(path, branch ? null : checkout)),
  );
  // Boards in one repository give the same lines.
  return [version, ...new Map(checked.flat().map((each) => [each.message, each])).values()];
}
