// The repository that holds a board: what its `.git` folder shows, and what git says when asked.
import { readFileSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { realPathOf } from '../backings/durable.js';
import { fullStamp, identityOf, statOf } from '../backings/tracked-file.js';
import { Git, type GitCall, type GitLimits, fieldsOf, inputOf } from '../git/git.js';
import { checkoutAround } from '../home/repository.js';
import { WorkflowError, messageOf } from '../model/errors.js';
import { Plumbing } from './entries.js';
import { type GitConfig, configOf } from './git-config.js';
import type { Reason } from './job-runner.js';
import { rememberedAnswer } from './object-answers.js';
import { DiskSpellings, isPrecomposing, precomposed } from './precomposed.js';
import { RefFiles, isObjectId } from './ref-files.js';
import { DEFAULT_TIMING } from './types.js';

/** The files that git keeps in its folder while an operation waits for the user. */
const OPERATIONS = [
  ['rebase-merge', 'rebase'],
  ['rebase-apply/applying', 'git am'],
  ['rebase-apply', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
  ['sequencer', 'cherry-pick or revert'],
  ['BISECT_LOG', 'bisect'],
] as const;

export function duringOperation(operation: string): Reason {
  return { cause: `a ${operation} is under way`, hint: 'Finish it or abort it.' };
}

/** The path itself if it is a folder, else the closest one above it that exists. */
function nearestFolder(path: string): string {
  let folder = realPathOf(path);
  while (!statOf(folder)?.isDirectory()) folder = dirname(folder);
  return folder;
}

/** Reads a checkout's state from the files in its `.git` folder, without running git. */
export class GitFolder {
  /** Where branches and configuration are; a linked worktree shares them. */
  private readonly common: string;

  constructor(readonly path: string) {
    const pointer = join(path, 'commondir');
    this.common = statOf(pointer) ? resolve(path, readFileSync(pointer, 'utf8').trimEnd()) : path;
  }

  static holding(path: string): GitFolder | null {
    const checkout = checkoutAround(nearestFolder(path));
    return checkout && new GitFolder(checkout.ownGitFolder);
  }

  /** Empty for the main working tree. */
  get worktreeId(): string {
    return relative(this.common, this.path);
  }

  get excludeFile(): string {
    return join(this.common, 'info', 'exclude');
  }

  get objects(): string {
    return join(this.common, 'objects');
  }

  get isShallow(): boolean {
    return statOf(join(this.common, 'shallow')) !== undefined;
  }

  /** Whether refs are kept in tables, which only git can read. */
  get hasReftable(): boolean {
    return statOf(join(this.common, 'reftable')) !== undefined;
  }

  /** Null with reftable. */
  get refFiles(): RefFiles | null {
    return this.hasReftable ? null : new RefFiles(this.path, this.common);
  }

  get configFiles(): string[] {
    return [join(this.common, 'config'), join(this.path, 'config.worktree')];
  }

  /** Whether git may see other parents or content than an object has. */
  get mayAlterObjects(): boolean {
    const hasGrafts = statOf(join(this.common, 'info', 'grafts')) !== undefined;
    return this.isShallow || hasGrafts || this.refFiles?.list(['refs/replace/'])?.size !== 0;
  }

  get indexLock(): string {
    return join(this.path, 'index.lock');
  }

  /** Identifies the current `index.lock`; null if there is none. */
  lockStamp(): string | null {
    return identityOf(this.indexLock);
  }

  /** The stamp of the lock on the index, if this file has changed while it was held. */
  lockTakenBefore(path: string): string | null {
    const lock = statOf(this.indexLock);
    return lock && lock.mtimeNs <= (statOf(path)?.ctimeNs ?? 0n) ? this.lockStamp() : null;
  }

  /** Changes whenever git may have written working files, or is about to. */
  checkoutStamp(): string {
    return `${stampsOf(this.path, ['index', 'HEAD', 'logs/HEAD'])} ${this.lockStamp()}`;
  }

  operation(): string | null {
    const found = OPERATIONS.find(([name]) => statOf(join(this.path, name)))?.[1];
    if (found) return found;
    // With reftable, CHERRY_PICK_HEAD and REVERT_HEAD are not files. The message that waits is.
    const isPicking = statOf(join(this.path, 'MERGE_MSG')) && this.hasReftable;
    return isPicking ? 'cherry-pick or revert' : null;
  }

  /** Whether an operation is under way or HEAD is not on `branch`. Null accepts any branch. */
  isAwayFrom(branch: string | null): boolean {
    if (this.operation() !== null) return true;
    const head = /^ref: refs\/heads\/(.*)/.exec(readFileSync(join(this.path, 'HEAD'), 'utf8'))?.[1];
    // With reftable the file holds this placeholder, and only git can tell.
    if (head === '.invalid') return false;
    return head === undefined || (branch !== null && head !== branch);
  }

  /** A stamp that a checkout, reset, merge or rebase changes, even if undone. A commit does not. */
  position(): string {
    return `${stampsOf(this.path, ['HEAD', 'ORIG_HEAD'])} ${this.operation()}`;
  }

  /** Like `position`, but a commit changes it too. With no branch, the refs' folder is stamped. */
  history(branch: string | null): string {
    const refs = [`refs/heads/${branch ?? ''}`, 'packed-refs', 'reftable/tables.list'];
    // A linked worktree has tables of its own, for its HEAD.
    const own = stampsOf(this.path, ['reftable/tables.list']);
    return `${this.position()} ${stampsOf(this.common, refs)} ${own}`;
  }

  /** Returns a check of whether the branch, these refs or the configuration have changed since. */
  watchRefs(branch: string | null, otherRefs: readonly string[]): () => boolean {
    return watching(() => this.history(branch) + stampsOf(this.common, ['config', ...otherRefs]));
  }

  /** Returns a check of whether the user has done something in git that could end a wait. */
  watch(branch: string | null, otherRefs: readonly string[] = []): () => boolean {
    const refsMoved = this.watchRefs(branch, otherRefs);
    const worked = watching(() => stampsOf(this.path, ['index', 'logs/HEAD', 'FETCH_HEAD']));
    return () => refsMoved() || worked();
  }
}

function watching(stamp: () => string): () => boolean {
  const before = stamp();
  return () => stamp() !== before;
}

function stampsOf(folder: string, names: readonly string[]): string {
  return names.map((name) => fullStamp(statOf(join(folder, name)))).join(' ');
}

/** What `locate` last found for each folder. */
const locations = new Map<string, { readonly stamp: string; readonly found: string[] }>();

/**
 * The top of the working tree, git's folder and the name of the hash. Every commit, fetch and push
 * needs them, so git is asked again only once the repository or its settings have changed.
 */
async function locate(folder: string, git: Git): Promise<string[]> {
  const checkout = checkoutAround(folder);
  const stamp =
    checkout &&
    [
      checkout.top,
      checkout.ownGitFolder,
      stampsOf(checkout.gitFolder, ['config']),
      stampsOf(checkout.ownGitFolder, ['HEAD', 'config.worktree']),
    ].join();
  const known = locations.get(folder);
  if (known?.stamp === stamp) return known.found;
  const args = ['--show-toplevel', '--absolute-git-dir', '--show-object-format'];
  const found = fieldsOf(await git.use((it) => it.revparse(args)), '\n');
  // Git passes over a `.git` that is no repository, whose stamps then say nothing.
  if (stamp && found[1] === checkout.ownGitFolder) locations.set(folder, { stamp, found });
  return found;
}

/** The working tree that holds a board. A file's "name" is its path from the root, as in git. */
export class Repository extends Plumbing {
  readonly root: string;
  readonly folder: GitFolder;
  /** Null where git spells names as the disk does. */
  private spellings: DiskSpellings | null = null;

  private constructor([top = '', gitDir = '', hash = '']: string[], git: Git, scratch?: string) {
    const root = realPathOf(top);
    super(git.in(root), hash, scratch);
    this.root = root;
    this.folder = new GitFolder(gitDir);
  }

  /** `scratch` is a private folder for temporary files. */
  static async holding(
    path: string,
    limits: GitLimits = { timeoutMs: DEFAULT_TIMING.localTimeoutMs },
    scratch?: string,
  ): Promise<Repository> {
    const start = nearestFolder(path);
    try {
      const git = new Git(start, limits);
      const repository = new Repository(await locate(start, git), git, scratch);
      // Elsewhere git ignores the setting.
      if (process.platform === 'darwin' && isPrecomposing(await repository.config()))
        repository.spellings = new DiskSpellings();
      return repository;
    } catch (error) {
      const [cause, hint] = messageOf(error).includes('not a git repository')
        ? [`${path} is not in a git repository`, 'Run `git init` there, or do without commits.']
        : [messageOf(error), `Check that \`git status\` works in ${start}.`];
      throw new WorkflowError('cannot_publish', cause, hint, { cause: error });
    }
  }

  /** Null for a file outside the working tree. */
  nameOf(realPath: string): string | null {
    const name = relative(this.root, realPath);
    if (name === '..' || name.startsWith('../') || isAbsolute(name)) return null;
    return this.spellings ? precomposed(name) : name;
  }

  pathOf(name: string): string {
    return this.spellings?.pathOf(this.root, name) ?? join(this.root, name);
  }

  askAbout(
    objects: readonly string[],
    args: readonly string[],
    call: GitCall = {},
  ): Promise<string> {
    const { git, folder } = this;
    const isLasting = objects.every(isObjectId) && !folder.mayAlterObjects;
    return isLasting ? rememberedAnswer(git, folder.path, args, call) : git.run(args, call);
  }

  /** Null when HEAD is detached. */
  async checkedOutBranch(): Promise<string | null> {
    const ref =
      this.folder.refFiles?.head() ??
      (await this.git.run(['symbolic-ref', '--quiet', 'HEAD'], { mayFindNothing: true }));
    return ref.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : null;
  }

  /** `ref` is HEAD or a branch's full name. Null for a branch with no commit yet. */
  async commitAt(ref: string): Promise<string | null> {
    const { refFiles } = this.folder;
    const name = ref === 'HEAD' ? refFiles?.head() : ref;
    const ids = name?.startsWith('refs/') && refFiles?.list([name]);
    if (name && ids) return ids.get(name) ?? null;
    const args = ['--quiet', '--verify', `${ref}^{commit}`];
    return (await this.git.use((git) => git.revparse(args), { mayFindNothing: true })) || null;
  }

  /** Null for unrelated histories. */
  async mergeBase(first: string, second: string): Promise<string | null> {
    if (first === second) return first;
    const args = ['merge-base', first, second];
    return (await this.askAbout([first, second], args, { mayFindNothing: true })) || null;
  }

  async contains(tip: string, commit: string): Promise<boolean> {
    return (await this.mergeBase(tip, commit)) === commit;
  }

  config(): Promise<GitConfig> {
    return configOf(this.git, this.root, this.folder.configFiles);
  }

  /** The names that git ignores. A tracked file is never ignored. */
  async ignoredAmong(names: readonly string[]): Promise<Set<string>> {
    if (names.length === 0) return new Set();
    // A leading `./` keeps a name that starts with a colon from being read as pathspec magic.
    const call = { input: inputOf(names.map((name) => `./${name}`)), mayFindNothing: true };
    const ignored = fieldsOf(await this.git.run(['check-ignore', '-z', '--stdin'], call));
    return new Set(ignored.map((name) => name.slice('./'.length)));
  }
}

export function ignoredError(path: string): WorkflowError {
  const hint = 'Take it out of .gitignore, or track it with `git add --force`.';
  return new WorkflowError('cannot_publish', `git ignores ${path}`, hint);
}

/** The branch on which a board at this path would be committed. The path need not exist yet. */
export async function branchToPublish(path: string): Promise<string> {
  const repository = await Repository.holding(path);
  const name = repository.nameOf(realPathOf(path)) ?? '';
  if (name !== '' && (await repository.ignoredAmong([name])).size > 0) throw ignoredError(path);
  const branch = await repository.checkedOutBranch();
  if (branch !== null) return branch;
  const hint = 'Check out the branch that the board should be committed on.';
  throw new WorkflowError('cannot_publish', `HEAD is detached in ${repository.root}`, hint);
}
