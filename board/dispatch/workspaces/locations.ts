// Where workspaces go, what their folders and branches are called, and which paths and branch names
// a card may give.
import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve, sep } from 'node:path';
import { realPathOf } from '../../backings/durable.js';
import { shortHash } from '../../home/paths.js';
import { checkoutAround, foldersUpFrom } from '../../home/repository.js';
import { systemCode } from '../../model/errors.js';
import type { Workspace } from '../../model/field-types.js';
import { excerpt } from '../../model/text.js';

/** The paths that decide where a board's workspaces may be. */
export interface WorkspaceConfig {
  /** The home's real path. No workspace that a card names may lead into it. */
  readonly home: string;
  /** The top of the board's repository, if it has one. Relative paths start here. */
  readonly repository: string | null;
  /** `workspace_roots`, absolute. */
  readonly roots: readonly string[];
}

export interface WorkspaceRequest {
  readonly board: string;
  /** Any text: a hand-written id such as `#190`, or whatever a database holds. */
  readonly cardId: string;
  /** This and the branch names come from the board, so they are untrusted. */
  readonly workspace: Workspace;
  /** Null for `wt/<id>`. */
  readonly branch: string | null;
  /** A recurring card is starting again, so a reused worktree must merge the default branch. */
  readonly isNewTurn?: boolean;
  /** Its work goes to a pull request, so it starts from the remote's default branch alone. */
  readonly startsFromRemote?: boolean;
  /** The cards it is blocked by, each with its `Branch`. */
  readonly blockers: readonly {
    readonly cardId: string;
    readonly branch: string | null;
    /** Its workspace in this home. */
    readonly workspace?: PreparedWorkspace;
  }[];
  /** By card, the work that others have pushed for this card and its blockers. */
  readonly pushed?: ReadonlyMap<string, { readonly name: string; readonly commit: string }>;
}

/** Stored in local state as JSON, so its keys must not change. */
export interface PreparedWorkspace {
  readonly kind: Workspace['kind'];
  readonly path: string;
  /** This and `branch` are null unless it is a worktree. */
  readonly repository: string | null;
  readonly branch: string | null;
  /** A path outside the workspace, in a folder that exists, for `Launch.setup`. */
  readonly doneMark: string;
}

/** A failure that a retry cannot fix: a path outside the roots, a bad branch name, a merge conflict. */
export class WorkspaceRefused extends Error {}

export const BRANCH_PREFIX = 'wt/';

const PLAIN = /^(?!.*\.lock$)(?=.{1,64}$)[a-z0-9][\w-]*(\.[\w-]+)*$/i;

export function quoted(text: string): string {
  return JSON.stringify(excerpt(text, 120));
}

export function digestOf(text: string): string {
  // UTF-8 would give all lone surrogates the same bytes.
  return createHash('sha256').update(text, 'utf16le').digest('hex').slice(0, 12);
}

/** A name for an id that is unsafe as it is. The `+` keeps it apart from every plain name. */
function withDigest(id: string): string {
  const words = id.slice(0, 40).match(/[a-z0-9]+/gi) ?? ['card'];
  return `${words.join('-')}+${digestOf(id)}`;
}

/** Ids that differ only in case get different folders on any file system. */
export function folderNameOf(id: string): string {
  return PLAIN.test(id) && id === id.toLowerCase() ? id : withDigest(id);
}

export function branchOfCard(cardId: string): string {
  return BRANCH_PREFIX + (PLAIN.test(cardId) ? cardId : withDigest(cardId));
}

/** The rules of `git check-ref-format --branch`. */
const MALFORMED = /^$|^[-/]|[/.]$|\/\/|\.\.|@\{|(^|\/)\.|\.lock(\/|$)|[\p{Cc}\s~^:?*[\\]/u;
/** Names that git would misread, and `wt`, which would rule out every `wt/<id>` branch. */
const MISLEADING =
  /^(@|head|(fetch|orig|merge)_head|[0-9a-f]{40}|wt|(refs|heads|tags|remotes)\/.*)$/i;

export function isBranchName(name: string): boolean {
  return Buffer.byteLength(name) <= 200 && !MALFORMED.test(name) && !MISLEADING.test(name);
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Where this user's files go that belong in no home. */
export function stateFolder(): string {
  const given = process.env['XDG_STATE_HOME'];
  return join(given && isAbsolute(given) ? given : join(homedir(), '.local', 'state'), 'supercode');
}

/** Never inside a checkout, where a worker's git commands in a scratch folder would affect it. */
export function workspacesFolder({ home }: WorkspaceConfig): string {
  if (!checkoutAround(home)) return realPathOf(join(home, 'workspaces'));
  return realPathOf(join(stateFolder(), shortHash(home)));
}

/** The workspaces folder that holds `path`, even if XDG_STATE_HOME has changed since it was made. */
export function workspacesFolderAround(path: string, config: WorkspaceConfig): string | undefined {
  const known = [workspacesFolder(config), realPathOf(join(config.home, 'workspaces'))];
  const ending = join(sep, 'supercode', shortHash(config.home));
  return [...foldersUpFrom(path)]
    .slice(1)
    .find((folder) => known.includes(folder) || folder.endsWith(ending));
}

/** A workspace's absolute path, with no symlink followed. Null if it needs a missing repository. */
function namedPath({ path }: Workspace, { repository }: WorkspaceConfig): string | null {
  if (path === null) return repository;
  if (path === '~' || path.startsWith('~/')) return resolve(homedir(), `.${path.slice(1)}`);
  if (isAbsolute(path)) return resolve(path);
  return repository === null ? null : resolve(repository, path);
}

export function isGitFolder(folder: string): boolean {
  return ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(folder, name)));
}

function followLinks(path: string): string {
  try {
    return realPathOf(path);
  } catch (error) {
    const code = systemCode(error);
    if (code === undefined) throw error;
    const message = `${quoted(path)} cannot be a folder (${code}). Correct the card's Workspace.`;
    throw new WorkspaceRefused(message, { cause: error });
  }
}

function requireAllowed(path: string, config: WorkspaceConfig): void {
  const refuse = (why: string): never => {
    throw new WorkspaceRefused(`the workspace ${quoted(path)} ${why}`);
  };
  const allowed = [config.repository ?? [], config.roots].flat().filter(existsSync);
  const missingRoots = config.roots.filter((root) => !allowed.includes(root));
  if (![...allowed.map(realPathOf), ...missingRoots].some((root) => isWithin(path, root))) {
    refuse(
      "is outside the board's repository and workspace_roots. Name a folder inside them, or add it to workspace_roots in dispatch.yaml.",
    );
  }
  if (isWithin(path, config.home) || isWithin(path, workspacesFolder(config))) {
    refuse('is inside the home or its workspaces. Name another folder, or use scratch.');
  }
  if (/\/\.git(\/|$)/i.test(path) || [...foldersUpFrom(path)].some(isGitFolder)) {
    refuse("is inside git's own folder. Name a folder of working files.");
  }
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() === false) {
    refuse('is a file. Name a folder.');
  }
}

/** The real path of a `dir:`, or of a worktree's repository. Throws if a card may not use it. */
export function allowedPath(workspace: Workspace, config: WorkspaceConfig): string {
  const named = namedPath(workspace, config);
  if (named === null) {
    throw new WorkspaceRefused(
      `the board is not in a git repository. Use scratch, or ${workspace.kind}: with an absolute path under workspace_roots in dispatch.yaml.`,
    );
  }
  const path = followLinks(named);
  if (workspace.path !== null) requireAllowed(path, config);
  // Require `.git`: a clone cannot contain one, but can contain a bare repository with harmful hooks.
  if (workspace.kind === 'worktree' && !existsSync(join(path, '.git'))) {
    throw new WorkspaceRefused(
      `${quoted(path)} is not the top of a git checkout. Name one after worktree:, or use dir:.`,
    );
  }
  return path;
}

/** The repository that a workspace counts against for per-repository caps. Follows no symlink. */
export function repositoryKeyOf(workspace: Workspace, config: WorkspaceConfig): string | null {
  const path = workspace.kind === 'scratch' ? null : namedPath(workspace, config);
  const { repository } = config;
  if (path === null || repository === null || workspace.kind === 'worktree') return path;
  return isWithin(path, repository) ? repository : path;
}

function requireBranchName(branch: string | null, whose: string): void {
  if (branch === null || isBranchName(branch)) return;
  throw new WorkspaceRefused(
    `${quoted(branch)} cannot be the name of a branch. Change the Branch of ${whose} to a name such as fix/login, or remove it.`,
  );
}

/** The folder or repository that the request names; null for scratch. Throws if it is refused. */
export function validate(request: WorkspaceRequest, config: WorkspaceConfig): string | null {
  const { workspace, branch, blockers } = request;
  requireBranchName(branch, 'the card');
  for (const blocker of workspace.kind === 'worktree' ? blockers : []) {
    requireBranchName(blocker.branch, `its blocker ${quoted(blocker.cardId)}`);
  }
  return workspace.kind === 'scratch' ? null : allowedPath(workspace, config);
}

/** Why the request would be refused, or null. Runs no git, so `prepareWorkspace` may still refuse. */
export function checkWorkspace(request: WorkspaceRequest, config: WorkspaceConfig): string | null {
  try {
    validate(request, config);
    return null;
  } catch (error) {
    if (error instanceof WorkspaceRefused) return error.message;
    throw error;
  }
}
