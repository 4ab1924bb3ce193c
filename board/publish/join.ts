// What `init` does in git for a board that is kept on a branch of its own: finds that branch,
// checks it, and writes its files.
import { appendFileSync, mkdirSync, readFileSync, readdirSync } from 'node:fs';
import { basename, dirname, extname, join, relative } from 'node:path';
import { BOARD_FILE } from '../backings/backing.js';
import { realPathOf } from '../backings/durable.js';
import { statOf } from '../backings/tracked-file.js';
import { realPlaceOf, workflowPathOf } from '../backings/workflow-file/place.js';
import { WorkflowError, messageOf } from '../model/errors.js';
import { shellWord, splitLines } from '../model/text.js';
import { BoardBranches, boardBranchCandidates, keptElsewhere } from './board-branch.js';
import { BoardTree, type OwnedPlace, mainFileOf } from './board-files.js';
import { escapeGlob } from './entries.js';
import type { GitConfig } from './git-config.js';
import type { Reason } from './job-runner.js';
import { oneLine } from './prepare-commits.js';
import { Remote, destinationOf } from './remote.js';
import { GitFolder, Repository } from './repository.js';
import { BoardRefs } from './strategy.js';
import type { BoardPlace, OwnBranchRequest } from './types.js';

/** Short, since someone waits for `init`, and the publisher can fetch later. */
const FETCH_TIMEOUT_MS = 10_000;
const ADVICE_MS = 1000;

const NOT_A_BOARD = /^readme\.|\.archive.*\.md$/i;
/** A branch with more documents than this holds something else, such as a site. */
const MOST_BOARDS = 5;

interface JoinResult {
  /** The real paths of the files that came from the branch. */
  readonly written: readonly string[];
  /** Why the remote could not be reached, as a line for the user. */
  readonly warning: string | null;
}

function placeOf({ path, isFolder, companions }: OwnBranchRequest): OwnedPlace {
  const real = realPathOf(path);
  const folder = isFolder ? real : realPathOf(dirname(path));
  const fits = (name: string): boolean =>
    isFolder
      ? /^[^.].*\.json$/is.test(name)
      : companions.some(({ prefix, suffix }) => name.startsWith(prefix) && name.endsWith(suffix));
  const workflow = realPlaceOf(workflowPathOf({ path, isFolder }));
  const owns = (file: string): boolean =>
    file === real || file === workflow || (dirname(file) === folder && fits(basename(file)));
  return { path, isFolder, owns };
}

/** A path as the user would type it in the folder `cwd`. */
function typed(path: string, cwd: string): string {
  return shellWord(oneLine(relative(realPathOf(cwd), path)));
}

function storeFlag({ path, isFolder }: BoardPlace, cwd: string): string {
  return `--${isFolder ? 'folder' : 'document'} ${typed(path, cwd)}`;
}

function initCommand(branch: string): string {
  return `supercode workflow init --commit --branch ${shellWord(branch)}`;
}

async function isBranchName({ git }: Repository, branch: string): Promise<boolean> {
  // These are valid ref names, but git refuses them for a branch.
  if (/^(-|HEAD$|@$)|\0/.test(branch)) return false;
  const ref = `refs/heads/${branch}`;
  const args = ['check-ref-format', '--normalize', ref];
  return (await git.run(args, { mayFindNothing: true })) === ref;
}

/** The board's place and the files beside it that are named after it: its workflow file and archives. */
function filesToMove(request: OwnBranchRequest): string[] {
  const { path, isFolder } = request;
  if (isFolder || !statOf(path)) return [path];
  const { owns } = placeOf(request);
  const folder = dirname(path);
  const beside = readdirSync(folder).filter(
    (name) => name.startsWith(`${basename(path)}.`) && owns(join(realPathOf(folder), name)),
  );
  return [path, ...beside.toSorted().map((name) => join(folder, name))];
}

function trackedError(name: string, request: OwnBranchRequest, cwd: string): WorkflowError {
  const { path, isFolder, branch } = request;
  const extension = isFolder ? '' : extname(path);
  const moved = `${path.slice(0, path.length - extension.length)}-shared${extension}`;
  const moves = filesToMove(request).map(
    (file) => `mv ${typed(file, cwd)} ${typed(moved + file.slice(path.length), cwd)}`,
  );
  const hint =
    `Older branches would overwrite it, so move it to a path that git never tracked: ` +
    `\`${moves.join(' && ')}\`, commit the removal, ` +
    `then run \`${initCommand(branch)} ${storeFlag({ path: moved, isFolder }, cwd)}\`.`;
  return new WorkflowError('cannot_publish', `git tracks ${name} on this branch`, hint);
}

/** Throws if the board cannot be kept on this branch. It writes nothing. */
export async function checkOwnBranch(request: OwnBranchRequest, cwd: string): Promise<void> {
  const { path, branch } = request;
  const repository = await Repository.holding(path);
  if (!(await isBranchName(repository, branch))) {
    const cause = `${JSON.stringify(branch)} is not a valid branch name`;
    throw new WorkflowError('usage', cause, 'Try `--branch board`.');
  }
  const { worktree } = await new BoardRefs(repository, request, 'own-branch', branch).read();
  if (worktree !== null || (await repository.checkedOutBranch()) === branch) {
    const cause = `${branch} is checked out in ${worktree ?? repository.root}`;
    const hint = 'Name a branch for the board alone, or leave out --branch to commit on this one.';
    throw new WorkflowError('cannot_publish', cause, hint);
  }
  const name = repository.nameOf(realPathOf(path));
  if (!name) {
    const hint = 'Give the board a folder of its own, or leave out --branch.';
    throw new WorkflowError('cannot_publish', `${path} is the top of the repository`, hint);
  }
  const [tracked] = (await new BoardTree(repository, placeOf(request)).tracked()).keys();
  if (tracked !== undefined) throw trackedError(request.isFolder ? name : tracked, request, cwd);
}

function patternsFor(repository: Repository, request: OwnBranchRequest): string[] {
  const patternOf = (path: string, rest: string = ''): string[] => {
    const name = repository.nameOf(path);
    return name === null ? [] : [`/${escapeGlob(name)}${rest}`];
  };
  const { path, isFolder, companions } = request;
  if (isFolder) return patternOf(realPathOf(path), '/');
  const archives = companions.flatMap(({ prefix, suffix }) =>
    patternOf(join(realPathOf(dirname(path)), prefix), `*${escapeGlob(suffix)}`),
  );
  const workflow = patternOf(realPlaceOf(workflowPathOf(request)));
  return [...patternOf(realPathOf(path)), ...archives, ...workflow];
}

export function exclude(repository: Repository, patterns: readonly string[]): void {
  const path = repository.folder.excludeFile;
  const text = statOf(path) ? readFileSync(path, 'utf8') : '';
  const listed = new Set(splitLines(text));
  const lines = patterns.filter((pattern) => !listed.has(pattern)).map((line) => `${line}\n`);
  if (lines.length === 0) return;
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, (text === '' || text.endsWith('\n') ? '' : '\n') + lines.join(''));
}

/** The branch as the remote has it, or as last seen if the remote cannot be reached. */
async function fetchBranch(refs: BoardRefs): Promise<Record<'commit' | 'warning', string | null>> {
  const { repository, branch } = refs;
  const config = await repository.config();
  const plan = destinationOf(config, branch);
  if (plan.kind === 'none') return { commit: null, warning: null };
  if (plan.kind === 'unclear') return { commit: null, warning: `${plan.cause}. ${plan.hint}` };
  const remote = new Remote(repository, plan, config, FETCH_TIMEOUT_MS);
  try {
    const hasBranch = await remote.fetch(refs.fullName('fetched'));
    return { commit: hasBranch ? (await refs.read()).fetched : null, warning: null };
  } catch (error) {
    const warning = `cannot fetch from ${plan.remote}: ${messageOf(error)}. What it has on ${branch} is merged later.`;
    return { commit: await repository.commitAt(remote.trackingRef), warning };
  }
}

/** The `init` flag for each board on a branch. A branch of the code has none, whatever its files. */
async function boardsOn(repository: Repository, commit: string, cwd: string): Promise<string[]> {
  const head = await repository.commitAt('HEAD');
  if (head !== null && (await repository.mergeBase(head, commit)) !== null) return [];
  const names = [...(await repository.diffBetween(null, commit)).keys()];
  const flag = (name: string, isFolder: boolean): string =>
    storeFlag({ path: repository.pathOf(name), isFolder }, cwd);
  return names.flatMap((name) => {
    if (basename(name) === BOARD_FILE) return flag(dirname(name), true);
    const isDocument = /\.(md|markdown)$/i.test(name) && !NOT_A_BOARD.test(basename(name));
    return isDocument ? flag(name, false) : [];
  });
}

/**
 * Says how to join a board that has a branch of its own, for a clone that has not done so. It asks
 * no remote, and gives null if git fails or is slow, since this is only advice.
 */
export async function boardToJoin(cwd: string): Promise<Reason | null> {
  const search = async (): Promise<Reason | null> => {
    // Without its history, a branch of the code cannot be told from a board's.
    if (GitFolder.holding(cwd)?.isShallow ?? true) return null;
    const limits = { timeoutMs: ADVICE_MS, signal: AbortSignal.timeout(ADVICE_MS) };
    const repository = await Repository.holding(cwd, limits);
    for await (const [branch, ref] of boardBranchCandidates(repository)) {
      const boards = await boardsOn(repository, ref, cwd);
      if (boards.length === 0 || boards.length > MOST_BOARDS) continue;
      return {
        cause: `the branch ${oneLine(branch)} has a board`,
        hint: howToJoin(branch, boards),
      };
    }
    return null;
  };
  const [found] = await Promise.allSettled([search()]);
  return found.status === 'fulfilled' ? found.value : null;
}

function howToJoin(branch: string, boards: readonly string[]): string {
  return `To join it, run \`${initCommand(branch)} ${boards.join('`, or the same with `')}\`.`;
}

/** Throws if the branch has a board, but not this one: a teammate most likely meant to join it. */
async function refuseSecondBoard(
  repository: Repository,
  request: OwnBranchRequest,
  commit: string,
  cwd: string,
): Promise<void> {
  const { path, branch } = request;
  const name = repository.nameOf(mainFileOf(request)) ?? '';
  if ((await repository.entriesIn(commit, [name])).size > 0) return;
  const boards = await boardsOn(repository, commit, cwd);
  if (boards.length === 0 || boards.length > MOST_BOARDS) return;
  const hint = `${howToJoin(branch, boards)} To start a second board, give \`${storeFlag(request, cwd)}\`.`;
  const cause = `the branch ${branch} has a board already, which is not ${basename(path)}`;
  throw new WorkflowError('cannot_publish', cause, hint);
}

/**
 * Makes git ignore the board's files, and writes them if only the branch has them. Call it before
 * creating a new board. An existing board is left as it is, and the publisher merges it later.
 * `unnamed` is given if the user did not say which board they mean.
 */
export async function joinOwnBranch(
  request: OwnBranchRequest,
  unnamed?: { cwd: string },
): Promise<JoinResult> {
  const repository = await Repository.holding(request.path);
  const refs = new BoardRefs(repository, request, 'own-branch', request.branch);
  const { commit: published, warning } = await fetchBranch(refs);
  if (unnamed && published !== null)
    await refuseSecondBoard(repository, request, published, unnamed.cwd);
  exclude(repository, patternsFor(repository, request));

  const { held, branch } = await refs.read();
  // Local refs come first, as they may have unpushed commits. The publisher merges the remote's.
  const commit = held ?? branch ?? published;
  const place = placeOf(request);
  const mainFile = mainFileOf(place);
  const isAbsent = (path: string): boolean => !statOf(path)?.size;
  const tree = new BoardTree(repository, place);
  const entries = await tree.entriesIn(commit);
  if (commit === null || !entries.has(repository.nameOf(mainFile) ?? '') || !isAbsent(mainFile)) {
    return { written: [], warning };
  }
  // If some of the files already exist, the board may not descend from that commit.
  const isAlone = [...entries.keys()].every((name) => isAbsent(repository.pathOf(name)));
  const written = await tree.restore(commit, isAbsent);
  if (held === null && isAlone) {
    await refs.set('join the board', { branch: branch ?? commit, held: commit }, branch);
  }
  return { written, warning };
}

/** A shallow or single-branch clone never learns of the remote's other branches. */
function isNarrow(repository: Repository, config: GitConfig, remote: string): boolean {
  return repository.folder.isShallow || !config.get(`remote.${remote}.fetch`)?.includes('*');
}

/** If HEAD lacks this board, says which branch of its own keeps it, here or on the remote. */
export async function sharedElsewhere(
  place: BoardPlace,
  willCommit: boolean,
): Promise<Reason | null> {
  if (!GitFolder.holding(place.path)) return null;
  const repository = await Repository.holding(place.path);
  const [head, current] = [await repository.commitAt('HEAD'), await repository.checkedOutBranch()];
  const search = await BoardBranches.unlessIn(repository, place, head, current);
  if (!search) return null;
  const known = await search.here();
  if (known !== null) return keptElsewhere(place, known);

  const config = await repository.config();
  const plan = destinationOf(config, current ?? 'HEAD');
  if (plan.kind !== 'found') return null;
  const mustAsk = isNarrow(repository, config, plan.remote);
  if (!mustAsk && !willCommit) return null;
  try {
    const branch = await search.on(new Remote(repository, plan, config, FETCH_TIMEOUT_MS));
    return branch === null ? null : keptElsewhere(place, branch);
  } catch (error) {
    // A whole clone may start offline. The publisher asks again before its first push, and reports.
    if (!mustAsk) return null;
    const cause = `this clone lacks some branches of ${plan.remote}, which cannot be asked whether one has the board: ${messageOf(error)}`;
    const hint = `Run it again when the remote answers, or name the board's branch with --branch.`;
    throw new WorkflowError('cannot_publish', cause, hint, { cause: error });
  }
}
