// `init` plans where a board goes and with which settings, and refuses before anything is written.
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { ConfigSource, FORMAT_VERSION, configOf } from '../../backings/config.js';
import type { BackingDescriptor, BoardConfig, Settings } from '../../backings/descriptor.js';
import { realPathOf, saveFile } from '../../backings/durable.js';
import { ALL_BACKINGS, BACKINGS, DEFAULT_BACKING, workflowFileOf } from '../../backings/index.js';
import { BACKING_WORDS } from '../../contract/backing-names.js';
import type { InitJson } from '../../contract/home-verbs.js';
import type { Parsed } from '../../contract/verbs.js';
import type { HeldBoard } from '../../held/held-board.js';
import { forgetStore } from '../../held/history.js';
import { DEFAULT_BOARD, type Home } from '../../home/paths.js';
import { requireTrusted } from '../../home/trust.js';
import { WorkflowError, attempt, messageOf } from '../../model/errors.js';
import { counted, shellWord } from '../../model/text.js';
import type { Reason } from '../../publish/job-runner.js';
import { boardToJoin, checkOwnBranch, joinOwnBranch, sharedElsewhere } from '../../publish/join.js';
import { branchToPublish } from '../../publish/repository.js';
import type { OwnBranchRequest } from '../../publish/types.js';
import type { Caller, Handler } from '../context.js';
import { topLevel } from '../read/stats.js';
import { previewOf, readingOf } from './reading.js';

const HISTORY_WAIT_MS = 5000;

export interface StorePlan {
  readonly config: BoardConfig;
  /** Null for a backing that has no settings. */
  readonly settingsPath: string | null;
  readonly before: Settings;
  readonly after: Settings;
}

/** Which board is meant, and what its paths are resolved against. */
interface BoardPlace extends Pick<Caller, 'cwd' | 'namedHome'> {
  readonly home: Home;
  readonly slug: string;
}

type Input = Parsed<'init'>;

interface StoreChoice {
  readonly backing: BackingDescriptor;
  /** The settings to start from. */
  readonly before: Settings;
  readonly input: Input;
}

export function isInside(path: string, folder: string): boolean {
  return path.startsWith(folder + sep);
}

export function isInHome(path: string, home: Home): boolean {
  return isInside(realPathOf(path), home.path);
}

function usage(message: string, hint: string): WorkflowError {
  return new WorkflowError('usage', message, hint);
}

function whoseFlags({ name, flags }: BackingDescriptor): string[] {
  const listed = flags.map((flag) => `--${flag}`).join(' and ');
  return listed ? [`${listed} ${flags.length > 1 ? 'are' : 'is'} for ${name}`] : [];
}

/** The backing that the input asks for, by name or by a flag that only one backing takes. */
export function backingAskedFor(input: Input): BackingDescriptor | undefined {
  const asked = new Map<BackingDescriptor, string>();
  const word = input.backing;
  if (word) asked.set(BACKINGS[BACKING_WORDS[word]], `the ${word} backing`);
  for (const backing of ALL_BACKINGS) {
    const flag = backing.flags.find((each) => input[each]);
    if (flag) asked.set(backing, `--${flag}`);
  }
  if (asked.size < 2) return [...asked.keys()][0];
  const message = `${[...asked.values()].join(' and ')} do not go together`;
  throw usage(message, `${ALL_BACKINGS.flatMap(whoseFlags).join(', and ')}.`);
}

/** A path inside the project is stored as a relative one, so that the project can be moved. */
function stored(path: string, { home, slug }: BoardPlace): string {
  return isInside(path, dirname(home.path)) ? relative(home.folderOf(slug), path) : path;
}

function storeSettings(place: BoardPlace, { backing, before, input }: StoreChoice): Settings {
  const { home, slug, cwd, namedHome } = place;
  const given = input.document ?? input.folder;
  const project = namedHome ? cwd : dirname(home.path);
  const request = {
    slug,
    folder: home.folderOf(slug),
    before,
    path: given === undefined ? undefined : stored(resolve(realPathOf(cwd), given), place),
    layout: input.layout,
    cards: input.cards,
    inProject: (name: string): string => stored(resolve(realPathOf(project), name), place),
  };
  return backing.settings?.plan(request) ?? {};
}

function requirePublishable({ backing, path }: BoardConfig, home: Home): void {
  const { git, title, store, isFolder } = BACKINGS[backing];
  if (!git) {
    const message = `a ${title} board cannot be committed: git can neither diff nor merge a ${store}`;
    const others = ALL_BACKINGS.filter((each) => each.git).map(({ name }) => name);
    const hint = `Use a ${others.join(' or ')} board; \`convert\` makes one of this.`;
    throw new WorkflowError('cannot_publish', message, hint);
  }
  if (isFolder && isInHome(path, home)) {
    const message = `${path} is inside the home, which git must not track`;
    const hint = `Give a --${store} outside the home; \`convert --to ${backing} --${store}\` moves the cards there.`;
    throw new WorkflowError('cannot_publish', message, hint);
  }
}

function ownBranchOf(config: BoardConfig): OwnBranchRequest | null {
  const { path, commit, branch } = config;
  const { git, isFolder } = BACKINGS[config.backing];
  if (!git || !commit || branch === null) return null;
  return { path, isFolder, branch, companions: git.companions(path) };
}

/**
 * Finds a branch that already holds this board. Without `--branch`, `init` would start a second
 * board and push it over the first.
 */
async function earlierBoard({ backing, path, commit }: BoardConfig): Promise<Reason | null> {
  const { git, isFolder } = BACKINGS[backing];
  return git ? sharedElsewhere({ path, isFolder }, commit) : null;
}

/** The plan for a board of this backing, whatever the board's folder holds now. */
export async function planStore(
  place: BoardPlace,
  source: ConfigSource,
  { backing, before, input }: StoreChoice,
): Promise<StorePlan> {
  const turnsOn = input.commit === true || input.branch !== undefined;
  const turnsOff = input.commit === false || input.no_commit === true;
  if (turnsOn && turnsOff)
    throw usage('--no-commit contradicts --commit and --branch', 'Give one.');
  const settingsPath = source.settingsPathOf(backing);
  const store = storeSettings(place, { backing, before, input });
  const commit = turnsOn || (!turnsOff && before['commit'] === true);
  let after: Settings = { format: FORMAT_VERSION, ...before, ...store, commit };
  for (const key of ['branch', 'pull'] as const)
    if (input[key]) after = { ...after, [key]: input[key] };
  const config = source.configFrom(backing, after);
  if (turnsOn || (commit && (input.document ?? input.folder) !== undefined)) {
    requirePublishable(config, place.home);
    const request = ownBranchOf(config);
    if (request) {
      await checkOwnBranch(request, place.cwd);
    } else {
      const checkedOut = await branchToPublish(config.path);
      after = { ...after, checkout: turnsOn ? checkedOut : (config.checkout ?? checkedOut) };
    }
  }
  const hasMoved = store[backing.store] !== before[backing.store];
  const isTracked = commit && config.branch === null;
  const shared = isTracked && (turnsOn || hasMoved) && (await earlierBoard(config));
  if (shared) {
    const message = `${shared.cause}, and a commit here would replace it`;
    throw new WorkflowError('cannot_publish', message, shared.hint);
  }
  return { config: source.configFrom(backing, after), settingsPath, before, after };
}

function requireOwnStore({ home, slug }: BoardPlace, { path }: BoardConfig): void {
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

export async function planInit(
  place: BoardPlace,
  input: Input,
): Promise<StorePlan & { isNew: boolean }> {
  const asked = backingAskedFor(input);
  requireTrusted(place.home);
  const source = new ConfigSource(place.home, place.slug);
  source.refresh();
  const present = source.backing();
  if (asked && present && asked !== present) {
    const message = `board ${place.slug} is a ${present.name} board already`;
    const hint = `Run \`convert --to ${asked.name}\` to change that, or make another with \`boards create\`.`;
    throw new WorkflowError('board_exists', message, hint);
  }
  const backing = present ?? asked ?? DEFAULT_BACKING;
  const before = source.settingsOf(backing);
  const plan = await planStore(place, source, { backing, before, input });
  requireOwnStore(place, plan.config);
  return { ...plan, isNew: !present };
}

export function settingsText(settings: Settings): string {
  return `${JSON.stringify(settings, null, 2)}\n`;
}

/** Only a warning: a board that is not committed, or has another name, cannot overwrite the shared one. */
async function warnOfSharedBoard(
  config: BoardConfig,
  isUnnamed: boolean,
  { warn, cwd }: Caller,
): Promise<void> {
  try {
    // With commits on, the plan has asked that already, and would have refused.
    const shared = !config.commit && (await earlierBoard(config));
    if (shared) return warn(`${shared.cause}. ${shared.hint}`);
    const other = isUnnamed && (await boardToJoin(cwd));
    if (other) warn(`${other.cause}, and this is a second one. ${other.hint}`);
  } catch (error) {
    warn(`git could not be asked whether it has this board: ${messageOf(error)}`);
  }
}

/** Whether `init` starts to share a home's only board, at a place that the call did not name. */
function sharesByDefault({ home, slug }: BoardPlace, input: Input, { before }: StorePlan): boolean {
  const isOnlyBoard = [slug, ...home.slugs()].every((each) => each === DEFAULT_BOARD);
  return isOnlyBoard && before['commit'] !== true && (input.document ?? input.folder) === undefined;
}

/** Where a board is and how many cards it has, if it can be read. */
async function cardsHeldBy(
  board: HeldBoard | null,
): Promise<{ config: BoardConfig; count: number } | null> {
  const [read] = await Promise.allSettled([board?.readyToRead()]);
  if (!board || read.status === 'rejected') return null;
  return { config: board.identity.config, count: topLevel(board.cards).length };
}

function warnOfLeftCards(
  { backing, path, layout }: BoardConfig,
  count: number,
  { warn }: Caller,
): void {
  const store = `--${BACKINGS[backing].store} ${shellWord(path)}`;
  const flags = layout ? `${store} --layout ${layout}` : store;
  warn(
    `the ${counted(count, 'card')} in ${path} did not come along. ` +
      `\`init ${flags}\` goes back to them`,
  );
}

/** The workflow file is found by the board's name, so renaming only the board turns its rules off. */
function warnOfLeftWorkflow(before: BoardConfig, after: BoardConfig, { warn }: Caller): void {
  const [left, wanted] = [workflowFileOf(before), workflowFileOf(after)];
  if (!existsSync(left) || existsSync(wanted)) return;
  warn(
    `the lanes and rules in ${left} no longer apply. ` +
      `\`mv ${shellWord(left)} ${shellWord(wanted)}\` keeps them`,
  );
}

function describePlan(
  { home, slug }: BoardPlace,
  plan: StorePlan & { isNew: boolean },
): Omit<InitJson, keyof ReturnType<typeof previewOf> | 'started' | 'dry_run'> {
  const { config, settingsPath, before, after, isNew } = plan;
  const differs = (key: string): boolean =>
    settingsPath !== null && !isDeepStrictEqual(after[key], before[key]);
  return {
    slug,
    home: home.path,
    backing: config.backing,
    path: config.path,
    layout: config.layout ?? null,
    commit: config.commit,
    branch: config.commit ? (config.branch ?? config.checkout) : null,
    created: isNew,
    changed: isNew ? [] : Object.keys(after).filter(differs),
  };
}

/** `init --dry-run`, which needs no home and no owner. */
export async function previewInit(place: BoardPlace, input: Input): Promise<InitJson> {
  const plan = await planInit(place, input);
  return { ...describePlan(place, plan), started: false, dry_run: true, ...previewOf(plan.config) };
}

export const init: Handler<'init'> = async (services, caller, input) => {
  const { home, boards, state, sharedHistory } = services;
  const slug = boards.slugFor(caller.board);
  const place = { ...caller, home, slug };
  if (input.dry_run) return previewInit(place, input);
  let plan = await planInit(place, input);
  const ownBranch = ownBranchOf(plan.config);
  const former = plan.isNew ? null : attempt(() => configOf(home, slug));
  const earlier = await cardsHeldBy(boards.slot(slug).board);
  if (ownBranch) {
    const isEmpty = earlier ? earlier.count === 0 : !existsSync(plan.config.path);
    const unnamed = isEmpty && sharesByDefault(place, input, plan) ? caller : undefined;
    const { written, warning } = await joinOwnBranch(ownBranch, unnamed);
    if (warning !== null) caller.warn(warning);
    // Plan again, to detect the layout of the document that has just arrived.
    if (written.length > 0) plan = await planInit(place, input);
  } else if (plan.isNew || (plan.config.commit && sharesByDefault(place, input, plan))) {
    await warnOfSharedBoard(plan.config, sharesByDefault(place, input, plan), caller);
  }
  const { config, settingsPath, after, isNew } = plan;
  const planned = describePlan(place, plan);
  const hasChanged = isNew || planned.changed.length > 0;
  mkdirSync(home.folderOf(slug), { recursive: true, mode: 0o700 });
  const started = BACKINGS[config.backing].create(config);
  if (settingsPath !== null && hasChanged) saveFile(settingsPath, settingsText(after));
  if (isInHome(config.path, home) && !caller.namedHome) {
    caller.warn(
      `${config.path} is inside the home, which git ignores and \`git clean -x\` deletes`,
    );
  }
  const board = boards.board(slug);
  if (started) forgetStore(state, board.identity);
  await board.readyToRead();
  // A failure shows in `sync` and as a finding, and a slow fetch goes on in the background.
  if (hasChanged)
    await Promise.race([sharedHistory.exchange(board, 'fetch'), sleep(HISTORY_WAIT_MS)]);
  const reading = readingOf(board.backing, board.problems());
  if (reading.cards === 0 && earlier?.count && hasChanged)
    warnOfLeftCards(earlier.config, earlier.count, caller);
  if (former && 'done' in former && former.done) warnOfLeftWorkflow(former.done, config, caller);
  return { ...planned, started, dry_run: false, ...reading };
};
