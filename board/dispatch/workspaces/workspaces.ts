// Makes, reuses and removes the folders and git worktrees that workers run in.
import { existsSync, lstatSync, readFileSync, statSync } from 'node:fs';
import { cp, mkdir, rename } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { realPathOf } from '../../backings/durable.js';
import { Git } from '../../git/git.js';
import { checkoutAround } from '../../home/repository.js';
import { Branches, type DefaultBranch, type Tip, mergeStart, refuseDefault } from './branches.js';
import {
  BRANCH_PREFIX,
  type PreparedWorkspace,
  type WorkspaceConfig,
  WorkspaceRefused,
  type WorkspaceRequest,
  branchOfCard,
  digestOf,
  folderNameOf,
  isWithin,
  quoted,
  validate,
  workspacesFolder,
  workspacesFolderAround,
} from './locations.js';
import {
  MARKS,
  WorkspaceFolder,
  hasChanges,
  listFolder,
  removeTree,
  unsavedWorkUnder,
} from './workspace-folder.js';
import { workOf } from './work-state.js';

/** Git's record of a worktree is a folder under `.git/worktrees/`, with a link file each way. */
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
function registeredPath(registration: string): string | null {
  const link = linkIn(join(registration, 'gitdir'));
  return link === null ? null : dirname(link);
}

/**
 * Deletes git's records of a worktree that is gone. `git worktree prune` would also delete those of
 * the user's worktrees on an unmounted disk, and would miss a record that is half written.
 */
export async function unregister(gitFolder: string, folder: WorkspaceFolder): Promise<void> {
  const records = join(gitFolder, 'worktrees');
  for (const name of await listFolder(records)) {
    const path = registeredPath(join(records, name));
    const isUnfinished = path === null || isWithin(path, folder.staging);
    if (path === folder.path || (name.startsWith(folder.tag) && isUnfinished)) {
      await removeTree(join(records, name));
    }
  }
}

/** Undefined if there is nothing at `path`. */
function isFolder(path: string): boolean | undefined {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory();
}

/** One card's worktree. `git` runs in the repository, and `gitFolder` is the repository's `.git`. */
class Worktree {
  readonly gitFolder: string;
  private readonly git: Git;

  constructor(
    private readonly repository: string,
    private readonly folder: WorkspaceFolder,
  ) {
    this.gitFolder = realPathOf(checkoutAround(repository)?.gitFolder ?? join(repository, '.git'));
    this.git = new Git(repository, GIT_LIMITS);
  }

  /** Creates or reuses the worktree. Returns its branch, which an earlier run may have switched. */
  async prepare(branch: string, request: WorkspaceRequest): Promise<string> {
    const registration = registrationOf(this.folder.path);
    if (registration !== null) {
      const current = await this.reuse(registration, branch);
      if (request.isNewTurn) await this.mergeDefaultBranch(registration, current, request);
      return current;
    }
    if (isFolder(join(this.folder.path, '.git'))) {
      const message = `${quoted(this.folder.path)} has become a repository of its own. Move it away.`;
      throw new WorkspaceRefused(message);
    }
    await this.clearLeftovers();
    try {
      await this.make(branch, request);
    } catch (error) {
      if (registrationOf(this.folder.path) === null) await this.clearLeftovers();
      throw error;
    }
    return branch;
  }

  /** Returns null once the worktree is gone, or else the reason to keep it. */
  async remove(branch: string | null): Promise<string | null> {
    const { path } = this.folder;
    const branches = await Branches.read(this.git);
    const base = await branches.defaultBranch();
    const own = branch === null ? undefined : branches.local(branch);
    const reason = existsSync(path) ? await this.reasonToKeep(branches, base) : null;
    if (reason !== null) return reason;
    if (own && !(await branches.hasLanded(base, own.commit))) {
      return `${quoted(own.name)} has commits that are not on ${quoted(base.name)}`;
    }
    await this.folder.remove();
    await unregister(this.gitFolder, this.folder);
    if (own?.name.startsWith(BRANCH_PREFIX) && ['', path].includes(own.checkedOutAt)) {
      await this.git.run(['update-ref', '-d', `refs/heads/${own.name}`, own.commit]);
    }
    return null;
  }

  private async reasonToKeep(branches: Branches, base: DefaultBranch): Promise<string | null> {
    const { path } = this.folder;
    const registration = registrationOf(path);
    if (registration === null) return 'git no longer knows it, so its files could not be checked';
    if (existsSync(join(registration, 'locked'))) return 'it is locked by `git worktree lock`';
    if (await hasChanges(this.git, path)) return 'it has uncommitted changes';
    const head = await this.git.in(path).use((it) => it.revparse('HEAD'));
    if (!(await branches.hasLanded(base, head))) {
      return `it has commits that are not on ${quoted(base.name)}`;
    }
    return unsavedWorkUnder(this.git, path, path);
  }

  private async reuse(registration: string, branch: string): Promise<string> {
    const { path } = this.folder;
    // `git worktree move` renames and then updates its record, and may have been killed in between.
    if (registeredPath(registration) !== path) await this.git.run(['worktree', 'repair', path]);
    const { current } = await this.git.in(path).use((it) => it.branch(['--show-current']));
    if (current === '') return branch;
    const base = await (await Branches.read(this.git)).defaultBranch();
    refuseDefault(current, base, `Switch ${quoted(path)} to another branch.`);
    return current;
  }

  private async mergeDefaultBranch(
    registration: string,
    branch: string,
    { startsFromRemote }: WorkspaceRequest,
  ): Promise<void> {
    const git = this.git.in(this.folder.path);
    const { tips } = await (await Branches.read(this.git)).defaultBranch(startsFromRemote);
    const isMerging = (): boolean => existsSync(join(registration, 'MERGE_HEAD'));
    const place = quoted(this.folder.path);
    if (isMerging())
      throw new WorkspaceRefused(`${place} is in the middle of a merge. Finish that.`);
    try {
      await mergeStart(git, [{ ...tips[0], name: branch }, ...tips], branch);
    } finally {
      if (isMerging()) await git.use((it) => it.merge(['--abort']));
    }
  }

  private async clearLeftovers(): Promise<void> {
    await unregister(this.gitFolder, this.folder);
    await this.folder.clearStaged();
  }

  /** By blocker, what its worktree holds. Its worker may have renamed or switched the branch. */
  private async workOfBlockers({ blockers }: WorkspaceRequest): Promise<Map<string, Tip>> {
    const held = new Map<string, Tip>();
    for (const { cardId, workspace } of blockers) {
      const isHere = workspace?.repository === this.repository && registrationOf(workspace.path);
      const commit = isHere ? await workOf(workspace) : null;
      if (commit) held.set(cardId, { name: workspace?.branch ?? cardId, commit });
    }
    return held;
  }

  private async make(branch: string, request: WorkspaceRequest): Promise<void> {
    const branches = await Branches.read(this.git);
    const base = await branches.defaultBranch(request.startsFromRemote);
    refuseDefault(branch, base, "Change the card's Branch.");
    branches.requireAvailable(branch);
    const plan = await branches.planStart(
      base,
      branch,
      request,
      await this.workOfBlockers(request),
    );

    const staged = await this.folder.newStagedPath();
    await this.git.run(['worktree', 'add', '--quiet', '--detach', staged, plan[0].commit]);
    const git = this.git.in(staged);
    await mergeStart(git, plan, branch);
    // Unlike `checkout -B`, this refuses a branch that is being rebased elsewhere.
    await git.use((it) => it.branch(['--force', '--no-track', branch, 'HEAD']));
    await git.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
    await this.folder.clearMark();
    await this.moveIn(staged);
  }

  private async moveIn(staged: string): Promise<void> {
    const { path } = this.folder;
    if ((await listFolder(path)).length === 0) {
      await removeTree(path);
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await this.git.run(['worktree', 'move', staged, path]);
      return;
    }
    // The folder has files that git has lost track of. They may be work, so add only what is missing.
    const filter = (from: string, to: string): boolean =>
      from !== join(staged, '.git') &&
      (isFolder(to) === undefined || (isFolder(to) === true && isFolder(from) === true));
    await cp(staged, path, { recursive: true, verbatimSymlinks: true, filter });
    await rename(join(staged, '.git'), join(path, '.git'));
    await this.folder.clearStaged();
    await this.git.run(['worktree', 'repair', path]);
  }
}

/** Long enough to check out a large repository. */
export const GIT_LIMITS = { timeoutMs: 10 * 60_000 };

/** The end of the queue for each repository or folder. Git's worktree commands take no lock. */
const lastCalls: Map<string, Promise<unknown>> = new Map();

export function serialized<T>(key: string, work: () => Promise<T>): Promise<T> {
  const call = (lastCalls.get(key) ?? Promise.resolve()).then(work, work);
  lastCalls.set(key, call);
  return call.finally(() => {
    if (lastCalls.get(key) === call) lastCalls.delete(key);
  });
}

export async function prepareWorkspace(
  request: WorkspaceRequest,
  config: WorkspaceConfig,
): Promise<PreparedWorkspace> {
  const named = validate(request, config);
  const root = workspacesFolder(config);
  const ownPath = join(root, folderNameOf(request.board), folderNameOf(request.cardId));
  const { kind } = request.workspace;
  await mkdir(join(root, MARKS), { recursive: true, mode: 0o700 });
  if (named === null || kind === 'dir') {
    const folder = new WorkspaceFolder(root, named ?? ownPath);
    const { path, doneMark } = folder;
    await serialized(path, async () => {
      if (existsSync(path)) return;
      await folder.clearMark();
      // A folder that the card names is the user's own, and follows their umask.
      await mkdir(path, { recursive: true, mode: named === null ? 0o700 : 0o777 });
    });
    return { kind, path, repository: null, branch: null, doneMark };
  }
  // A card that moves to another repository gets another folder.
  const label = basename(named).replaceAll(/\W+/g, '-').slice(0, 30);
  const folder = new WorkspaceFolder(root, `${ownPath}@${label}-${digestOf(named).slice(0, 8)}`);
  const wanted = request.branch ?? branchOfCard(request.cardId);
  const worktree = new Worktree(named, folder);
  const branch = await serialized(worktree.gitFolder, () => worktree.prepare(wanted, request));
  return { kind, path: folder.path, repository: named, branch, doneMark: folder.doneMark };
}

/** Returns null once the workspace is gone, or else the reason to keep it. */
export async function removeWorkspace(
  { kind, path, repository, branch }: PreparedWorkspace,
  config: WorkspaceConfig,
): Promise<string | null> {
  if (kind === 'dir') return 'a dir: workspace is never removed';
  const root = workspacesFolderAround(path, config);
  if (root === undefined) return existsSync(path) ? "it is outside this home's workspaces" : null;
  const folder = new WorkspaceFolder(root, path);
  if (repository !== null && existsSync(join(repository, '.git'))) {
    const worktree = new Worktree(repository, folder);
    return serialized(worktree.gitFolder, () => worktree.remove(branch));
  }
  return serialized(path, async () => {
    const git = new Git(root, GIT_LIMITS);
    const reason = existsSync(path) ? await unsavedWorkUnder(git, path, null) : null;
    if (reason === null) await folder.remove();
    return reason;
  });
}
