// Finds the home, and names its files.
import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { WorkflowError, messageOf, systemCode } from '../model/errors.js';
import { checkoutAround, foldersUpFrom } from './repository.js';

export const DEFAULT_BOARD = 'default';
const SLUG = /^[a-z0-9][a-z0-9_-]{0,63}$/;

export function readSlug(given: string): string {
  const slug = given.trim().toLowerCase();
  if (SLUG.test(slug)) return slug;
  const hint = 'Use 1 to 64 of a-z, 0-9, - and _, led by a letter or a digit.';
  throw new WorkflowError('usage', `"${given.slice(0, 80)}" is not a board name`, hint);
}

/** FNV-1a, since loading `crypto` would cost the thin client a tenth of its time. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  return hash.toString(16).padStart(16, '0');
}

function socketFolder(): string {
  return `/tmp/supercode-${process.getuid?.()}`;
}

/** The sandboxes of coding agents refuse a Unix socket, or the making of its folder. */
export function keptFromSockets(cause: unknown): WorkflowError {
  const message = `a sandbox seems to keep this command from the owner's socket (${messageOf(cause)})`;
  const hint = `Allow Unix sockets in ${socketFolder()} in the sandbox's settings, or use the MCP server, \`supercode workflow mcp\`, which the agent's host starts outside the sandbox. docs/reference/agents.md has each host's setting.`;
  return new WorkflowError('owner_failed', message, hint);
}

/**
 * The folder for sockets, checked to be private to this user. Not under TMPDIR or XDG_RUNTIME_DIR: cron, ssh
 * and a desktop shell set those differently.
 */
export function privateFolder(): string {
  const folder = socketFolder();
  try {
    if (!existsSync(folder)) mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw /^E(PERM|ACCES|ROFS)$/.test(systemCode(error) ?? '') ? keptFromSockets(error) : error;
  }
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || (stats.mode & 0o077) !== 0) {
    const message = `${folder} is not a folder that only you can enter, so it cannot hold the owner's socket`;
    throw new WorkflowError('owner_failed', message, 'Remove it; the next call makes it anew.');
  }
  return folder;
}

/** The files of one home. */
export class Home {
  /** The real path, if the folder exists. */
  readonly path: string;
  readonly kanban: string;
  readonly current: string;
  readonly dispatchSettings: string;
  /** The default board's database, if that is a SQLite board. */
  readonly database: string;
  readonly state: string;
  readonly lock: string;
  readonly log: string;
  readonly scratch: string;
  readonly issueLedger: string;
  readonly workerBin: string;
  /** Exists in the home that a runner gives a worker. Only that runner may listen on its socket. */
  readonly relayMark: string;

  constructor(path: string) {
    this.path = existsSync(path) ? realpathSync.native(path) : path;
    // Not `join`, which would normalize each path again on every call.
    this.kanban = `${this.path}/kanban`;
    this.current = `${this.kanban}/current`;
    this.dispatchSettings = `${this.kanban}/dispatch.yaml`;
    this.database = `${this.path}/kanban.db`;
    // Not `state.db`: the home may be shared with Hermes, which uses that name.
    this.state = `${this.path}/local-state.db`;
    this.lock = `${this.path}/owner.lock`;
    this.log = `${this.path}/owner.log`;
    this.scratch = `${this.path}/scratch`;
    this.issueLedger = `${this.kanban}/issue-cards.json`;
    this.workerBin = `${this.path}/worker-bin`;
    this.relayMark = `${this.path}/relayed`;
  }

  /** Whether there may be a board here, and so a reason to start an owner. */
  isInUse(): boolean {
    return existsSync(this.kanban) || existsSync(this.database);
  }

  isRelayed(): boolean {
    return existsSync(this.relayMark);
  }

  folderOf(slug: string): string {
    return slug === DEFAULT_BOARD ? this.kanban : join(this.kanban, 'boards', slug);
  }

  /** The board names that have a folder, even one with no board in it. */
  slugs(): string[] {
    const boards = join(this.kanban, 'boards');
    const named = existsSync(boards) ? readdirSync(boards, { withFileTypes: true }) : [];
    const slugs = named.filter((entry) => !entry.isFile()).map(({ name }) => name);
    return [DEFAULT_BOARD, ...slugs.filter((slug) => SLUG.test(slug) && slug !== DEFAULT_BOARD)];
  }

  socket(): string {
    return join(privateFolder(), `${shortHash(this.path)}.sock`);
  }

  noBoard(slug: string = DEFAULT_BOARD): WorkflowError {
    const [named, flag] =
      slug === DEFAULT_BOARD
        ? [this.slugs().length > 1 ? ' "default"' : '', '']
        : [` "${slug}"`, ` --board ${slug}`];
    const where = existsSync(this.path) ? `in ${this.path}` : 'here';
    const others = this.slugs().filter((each) => each !== slug && each !== DEFAULT_BOARD);
    const choice =
      others.length > 0
        ? `Choose one of ${others.join(', ')} with --board or \`boards switch\`, or run`
        : 'Run';
    const hint = `${choice} \`supercode workflow init${flag}\` to make one.`;
    return new WorkflowError('no_board', `there is no board${named} ${where}`, hint);
  }
}

const HOME_NAME = '.supercode';

interface HomeSearch {
  readonly root: string | undefined;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

export interface FoundHome {
  /** The folder may not exist yet. */
  readonly path: string;
  /** Whether `--root` or SUPERCODE_HOME gave it. */
  readonly isNamed: boolean;
}

function nearestHome(cwd: string, stopAt?: string): string | undefined {
  for (const folder of foldersUpFrom(cwd)) {
    if (existsSync(join(folder, HOME_NAME))) return join(folder, HOME_NAME);
    if (folder === stopAt) break;
  }
  return undefined;
}

export function findHome({ root, cwd, env }: HomeSearch, purpose: 'init' | 'use'): FoundHome {
  if (root === '') throw new WorkflowError('usage', '--root is empty', 'Give it a folder.');
  const named = root ?? env['SUPERCODE_HOME'];
  if (named) return { path: resolve(cwd, named), isNamed: true };
  const checkout = checkoutAround(cwd);
  const shared = join(checkout?.mainTop ?? cwd, HOME_NAME);
  const isLinked = checkout !== null && checkout.top !== checkout.mainTop;
  if (isLinked && existsSync(shared)) return { path: shared, isNamed: false };
  if (purpose === 'init') {
    return { path: nearestHome(cwd, checkout?.top ?? cwd) ?? shared, isNamed: false };
  }
  const settings = env['XDG_CONFIG_HOME'] || join(env['HOME'] ?? '/', '.config');
  return { path: nearestHome(cwd) ?? resolve(settings, 'supercode'), isNamed: false };
}
