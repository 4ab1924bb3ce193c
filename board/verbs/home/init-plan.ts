// Decides where a board goes and with which settings, and refuses before anything is written.
import { basename, dirname, relative, resolve } from 'node:path';
import {
  type BackingName,
  type BoardConfig,
  ConfigSource,
  DEFAULT_FOLDER,
  FORMAT_VERSION,
  type Settings,
} from '../../backings/config.js';
import { realPathOf } from '../../backings/durable.js';
import { isCrowded } from '../../backings/markdown/headcount.js';
import { detectLayout } from '../../backings/markdown/layout.js';
import { readDocument } from '../../backings/open.js';
import type { Parsed } from '../../contract/verbs.js';
import { DEFAULT_BOARD, type Home } from '../../home/paths.js';
import { requireTrusted } from '../../home/trust.js';
import { WorkflowError, tooManyCards } from '../../model/errors.js';
import { shellWord } from '../../model/text.js';
import type { Reason } from '../../publish/job-runner.js';
import { checkOwnBranch } from '../../publish/join.js';
import { branchKeeping } from '../../publish/other-branches.js';
import { branchToPublish } from '../../publish/repository.js';
import type { OwnBranchRequest } from '../../publish/types.js';
import { attempt } from '../attempt.js';
import type { Caller } from '../context.js';
import { isInside } from './set-aside.js';
import { configOf } from './stored-config.js';

export interface StorePlan {
  readonly config: BoardConfig;
  /** Null for a database, which has no settings. */
  readonly settingsPath: string | null;
  readonly before: Settings;
  readonly after: Settings;
}

interface InitPlan extends StorePlan {
  readonly isNew: boolean;
}

export interface Site extends Pick<Caller, 'cwd' | 'namedHome'> {
  readonly home: Home;
  readonly slug: string;
}

type Input = Parsed<'init'>;

export function isInHome(path: string, home: Home): boolean {
  return isInside(realPathOf(path), home.path);
}

function usage(message: string, hint: string): WorkflowError {
  return new WorkflowError('usage', message, hint);
}

/** The backing that the flags ask for, by name or by what only one backing takes. */
export function backingAskedFor({
  backing,
  document,
  layout,
  folder,
}: Input): BackingName | undefined {
  const asked = new Map<BackingName, string>();
  if (backing) asked.set(backing === 'ztrack' ? 'markdown' : backing, `the ${backing} backing`);
  if (document ?? layout) asked.set('markdown', document ? '--document' : '--layout');
  if (folder) asked.set('files', '--folder');
  if (asked.size < 2) return [...asked.keys()][0];
  const message = `${[...asked.values()].join(' and ')} do not go together`;
  throw usage(message, '--document and --layout are for markdown, and --folder is for files.');
}

/** Relative inside the project, so that the project can be moved. */
function stored(path: string, { home, slug }: Site): string {
  return isInside(path, dirname(home.path)) ? relative(home.folderOf(slug), path) : path;
}

function storeSettings(site: Site, backing: BackingName, before: Settings, input: Input): Settings {
  const given = input.document ?? input.folder;
  const path = given === undefined ? undefined : stored(resolve(realPathOf(site.cwd), given), site);
  if (backing !== 'markdown') return { folder: path ?? before['folder'] ?? DEFAULT_FOLDER };
  const name = site.slug === DEFAULT_BOARD ? 'BOARD.md' : `BOARD-${site.slug}.md`;
  const beside = realPathOf(site.namedHome ? site.cwd : dirname(site.home.path));
  const kept = typeof before['document'] === 'string' ? before['document'] : undefined;
  const document = path ?? kept ?? stored(resolve(beside, name), site);
  const file = resolve(site.home.folderOf(site.slug), document);
  const text = readDocument(file);
  if (isCrowded(text)) throw tooManyCards(file);
  const layout = input.layout ?? (document === kept ? before['layout'] : undefined);
  return { document, layout: layout ?? detectLayout(text) };
}

function requirePublishable({ backing, path }: BoardConfig, home: Home): void {
  if (backing === 'sqlite') {
    const message = 'a SQLite board cannot be committed: git can neither diff nor merge a database';
    const hint = 'Use a markdown or files board; `convert` makes one of this.';
    throw new WorkflowError('cannot_publish', message, hint);
  }
  if (backing === 'files' && isInHome(path, home)) {
    const message = `${path} is inside the home, which git must not track`;
    const hint =
      'Give a --folder outside the home; `convert --to files --folder` moves the cards there.';
    throw new WorkflowError('cannot_publish', message, hint);
  }
}

export function ownBranchOf({
  backing,
  path,
  commit,
  branch,
}: BoardConfig): OwnBranchRequest | null {
  if (!commit || branch === null) return null;
  const isFolder = backing === 'files';
  const companions = isFolder ? [] : [{ prefix: `${basename(path)}.archive`, suffix: '.md' }];
  return { path, isFolder, branch, companions };
}

/** A teammate who leaves out `--branch` would start a second board, and push it over the first. */
export async function sharedElsewhere({ backing, path }: BoardConfig): Promise<Reason | null> {
  if (backing === 'sqlite') return null;
  const branch = await branchKeeping({ path, isFolder: backing === 'files' });
  if (branch === null) return null;
  return {
    cause: `this repository keeps ${basename(path)} on a branch of its own, ${branch}`,
    hint: `To join that board, give \`init\` \`--branch ${shellWord(branch)}\`.`,
  };
}

/** The plan for a board of this backing, whatever the board's folder holds now. */
export async function planStore(
  site: Site,
  source: ConfigSource,
  { backing, before, input }: { backing: BackingName; before: Settings; input: Input },
): Promise<StorePlan> {
  const turnsOn = input.commit === true || input.branch !== undefined;
  const turnsOff = input.commit === false || input.no_commit === true;
  if (turnsOn && turnsOff)
    throw usage('--no-commit contradicts --commit and --branch', 'Give one.');
  const settingsPath = backing === 'sqlite' ? null : source.files[backing].path;
  const marker = { backing, path: settingsPath ?? source.databaseInUse() };
  const store = storeSettings(site, backing, before, input);
  const commit = turnsOn || (!turnsOff && before['commit'] === true);
  let after: Settings = { format: FORMAT_VERSION, ...before, ...store, commit };
  for (const key of ['branch', 'pull'] as const)
    if (input[key]) after = { ...after, [key]: input[key] };
  const config = source.configFrom(marker, after);
  if (turnsOn || (commit && (input.document ?? input.folder) !== undefined)) {
    requirePublishable(config, site.home);
    const request = ownBranchOf(config);
    if (request) {
      await checkOwnBranch(request);
    } else {
      const checkedOut = await branchToPublish(config.path);
      after = { ...after, checkout: turnsOn ? checkedOut : (config.checkout ?? checkedOut) };
    }
  }
  const hasMoved = ['document', 'folder'].some((key) => store[key] !== before[key]);
  const isTracked = commit && config.branch === null;
  const shared = isTracked && (turnsOn || hasMoved) && (await sharedElsewhere(config));
  if (shared) {
    const message = `${shared.cause}, and a commit here would replace it`;
    throw new WorkflowError('cannot_publish', message, shared.hint);
  }
  return { config: source.configFrom(marker, after), settingsPath, before, after };
}

function requireOwnStore({ home, slug }: Site, { path }: BoardConfig): void {
  for (const other of home.slugs().filter((each) => each !== slug)) {
    const read = attempt(() => configOf(home, other));
    if ('error' in read || !read.done || realPathOf(read.done.path) !== realPathOf(path)) continue;
    throw new WorkflowError(
      'board_exists',
      `${path} is board ${other} already`,
      'Name another place.',
    );
  }
}

export async function planInit(site: Site, input: Input): Promise<InitPlan> {
  const asked = backingAskedFor(input);
  requireTrusted(site.home);
  const source = new ConfigSource(site.home, site.slug);
  source.refresh();
  const present = source.marker()?.backing;
  if (asked && present && asked !== present) {
    const message = `board ${site.slug} is a ${present} board already`;
    const hint = `Run \`convert --to ${asked}\` to change that, or make another with \`boards create\`.`;
    throw new WorkflowError('board_exists', message, hint);
  }
  const backing = present ?? asked ?? 'markdown';
  const before = source.settingsOf(backing) ?? {};
  const plan = await planStore(site, source, { backing, before, input });
  requireOwnStore(site, plan.config);
  return { ...plan, isNew: !present };
}

export function settingsText(settings: Settings): string {
  return `${JSON.stringify(settings, null, 2)}\n`;
}
