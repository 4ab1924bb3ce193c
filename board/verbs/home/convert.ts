// Builds the new board under a temporary name, and switches to it only when it is complete.
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { EditedMeanwhile, firstOf, stepsToRefresh } from '../../backings/backing.js';
import { ConfigSource } from '../../backings/config.js';
import { copyInto } from '../../backings/copy.js';
import type { BoardConfig } from '../../backings/descriptor.js';
import { datedSuffix, realPathOf, saveFile } from '../../backings/durable.js';
import { BACKINGS, DEFAULT_BACKING, workflowFileOf } from '../../backings/index.js';
import { type Rename, labelled } from '../../backings/renames.js';
import { statOf } from '../../backings/tracked-file.js';
import { freeOldBoard } from '../../client/tuning.js';
import type { ConversionJson } from '../../contract/home-verbs.js';
import type { Parsed } from '../../contract/verbs.js';
import type { HeldBoard } from '../../held/held-board.js';
import { isSameValue } from '../../model/card-parts.js';
import type { Card, Family } from '../../model/card.js';
import { joined } from '../../model/content.js';
import { WorkflowError } from '../../model/errors.js';
import { describeLocation } from '../../model/problems.js';
import type { Run } from '../../model/run.js';
import { type Work, chunksOf, flatMap, map } from '../../model/work.js';
import type { Effect } from '../../state/local-state.js';
import { withLaneSpelledOut } from '../../workflow/lanes.js';
import {
  type Caller,
  type Handler,
  type Services,
  type View,
  audienceOf,
  boardOf,
  earlierAnswer,
  viewOf,
} from '../context.js';
import { topLevel } from '../read/stats.js';
import { answerEffect, asideRenames, storeRenames, suffixesOf } from './boards.js';
import {
  type StorePlan,
  backingAskedFor,
  isInHome,
  isInside,
  planStore,
  settingsText,
} from './init.js';

/** Problems with links. Every backing can store them, so they do not stop a conversion. */
const PORTABLE: ReadonlySet<string> = new Set([
  'dangling_blocker',
  'ambiguous_blocker',
  'unknown_milestone',
  'cycle',
]);

const TIMES_PER_TRANSACTION = 256;

function refusal(message: string, hint: string): WorkflowError {
  return new WorkflowError('cannot_convert', `${message}, so nothing was converted`, hint);
}

function temporaryPathOf(path: string): string {
  return join(dirname(path), `.converting-${basename(path)}`);
}

function clearAway(config: BoardConfig): void {
  for (const suffix of suffixesOf(config)) rmSync(config.path + suffix, { recursive: true });
}

function requireConvertible(board: HeldBoard, target: BoardConfig): void {
  const error = board.problems().find((p) => p.severity === 'error' && !PORTABLE.has(p.code));
  if (error) {
    const message = `there is an error at ${describeLocation(error)} (${error.message})`;
    throw refusal(message, 'Correct what `check` reports first.');
  }
  const old = board.identity.config.path;
  if (isInside(realPathOf(target.path), realPathOf(old))) {
    throw refusal(
      `${target.path} is inside ${old}, which would be set aside`,
      'Name a place outside it.',
    );
  }
  const isEmptyFolder = statOf(target.path)?.isDirectory() && readdirSync(target.path).length === 0;
  const [taken] = suffixesOf(target);
  if (taken === undefined || (isEmptyFolder && BACKINGS[target.backing].isFolder)) return;
  const hint = 'Move it away, or name another place with --document or --folder.';
  throw refusal(`${target.path}${taken} is there already`, hint);
}

function familiesOf(view: View): Work<Family[]> {
  const timed = (card: Card): Card => {
    const { createdBy, createdAt, startedAt, completedAt } = view.board.timesOf(card);
    const times = {
      createdBy,
      createdAt,
      startedAt,
      completedAt: card.status === 'done' ? completedAt : null,
    };
    return isSameValue(times, card.times) ? card : { ...card, times };
  };
  return map(topLevel(view.cards), (head): Family => [
    timed(withLaneSpelledOut(view, head)),
    ...view.cards.subtasksOf(head).map(timed),
  ]);
}

/** Makes the new store and its settings under hidden names, and gives the renames into place. */
function* build(
  view: View,
  plan: StorePlan,
  families: Family[],
  force: boolean,
): Work<{ count: number; keepsTimes: boolean; store: Rename[]; settings: Rename[] }> {
  const { board } = view;
  const { config, settingsPath } = plan;
  const { definition, content: workflow } = board.workflowFile;
  const hidden = { ...config, path: temporaryPathOf(config.path), defined: definition.lanes };
  clearAway(hidden);
  try {
    const history = { events: [], runs: board.runs.open() };
    const { differences, ...copied } = yield* copyInto(hidden, board.identity.tag, families, {
      history,
      views: view.views(),
    });
    if (differences.length > 0 && !force) {
      const message = `on a ${config.backing} board, ${firstOf(differences)}`;
      throw refusal(message, 'Change that, or pass --force.');
    }
    for (const each of differences) view.warn(`forced: ${each}; the data that is set aside has it`);
    if (workflow) saveFile(workflowFileOf(hidden), joined(workflow));
    const store = storeRenames(hidden, config.path);
    if (settingsPath === null) return { ...copied, store, settings: [] };
    mkdirSync(dirname(settingsPath), { recursive: true, mode: 0o700 });
    saveFile(temporaryPathOf(settingsPath), settingsText(plan.after));
    return { ...copied, store, settings: [[temporaryPathOf(settingsPath), settingsPath]] };
  } catch (error) {
    clearAway(hidden);
    throw error;
  }
}

/** Local state's times are not read while the old store has its own, so they can be set ahead. */
function* keepTimes({ board, state }: View, cards: readonly Card[]): Work {
  for (const some of chunksOf(cards, TIMES_PER_TRANSACTION)) {
    state.write(() => some.forEach(({ id, times }) => state.times.save(board.slug, id, times)));
    yield;
  }
}

/** The runs that only the old store has, for local state to keep. */
function runsToKeep({ board, state }: View, cards: readonly Card[]): Work<Run[]> {
  const { ledger } = board.backing;
  return flatMap(ledger ? cards : [], ({ id: card }) => {
    const ours = new Set(state.runs.of(board.slug, card).map(({ id }) => id));
    const ended = ledger?.runsOf(card).filter(({ endedAt }) => endedAt !== null) ?? [];
    return ended.concat(ledger?.claimOn(card) ?? []).filter(({ id }) => !ours.has(id));
  });
}

async function planTarget(
  { home }: Services,
  caller: Caller,
  board: HeldBoard,
  { to, force: _force, ...given }: Parsed<'convert'>,
): Promise<StorePlan> {
  const backing = backingAskedFor({ backing: to, ...given }) ?? DEFAULT_BACKING;
  const { slug, config } = board.identity;
  const store = { ...given, layout: given.layout ?? config.layout };
  const place = { ...caller, home, slug };
  const source = new ConfigSource(home, slug);
  const uncommitted = await planStore(place, source, { backing, before: {}, input: store });
  if (!config.commit || !backing.git || isInHome(uncommitted.config.path, home)) return uncommitted;
  // On a branch of its own, other clones would go on writing to the old files, so do not commit.
  if (config.branch !== null) return uncommitted;
  const before = { commit: true, checkout: config.checkout, pull: config.pull };
  return planStore(place, source, { backing, before, input: store });
}

function warnOfWhatStays(view: View, target: BoardConfig, aside: string): void {
  const { backing, identity } = view.board;
  const leftBehind = backing.leftBehind(aside);
  if (leftBehind) view.warn(leftBehind);
  if (!identity.config.commit) return;
  const ending = target.commit ? '' : ', and the new board is not committed';
  const { path, branch } = identity.config;
  const step =
    branch === null ? 'Commit and push its removal' : `Remove it from the branch ${branch}`;
  view.warn(
    `git still has ${path}, which is gone from here${ending}. ` +
      `${step}, or other clones go on writing to it`,
  );
}

function* requireUnchanged(board: HeldBoard): Work {
  for (const { source } of board.sources()) {
    // A folder takes long to look through, so a second look finds what was saved meanwhile.
    const hasChanged = source.isFolder && (yield* stepsToRefresh(source, true));
    if (hasChanged || source.refresh(!source.isFolder)) throw new EditedMeanwhile(source.path);
  }
}

/** Reads of the board go on meanwhile, and its writes wait. */
function* converting(
  services: Services,
  caller: Caller,
  board: HeldBoard,
  plan: StorePlan,
  force: boolean,
): Work<ConversionJson> {
  const { slug, config: old } = board.identity;
  const { backing, path } = plan.config;
  requireConvertible(board, plan.config);
  const view = { ...viewOf(services, board), warn: caller.warn };
  const slot = services.boards.slot(slug);
  const { loads } = slot;
  const families = yield* familiesOf(view);
  const runs = yield* runsToKeep(view, families.flat());
  const { count, keepsTimes, store, settings } = yield* build(view, plan, families, force);
  try {
    if (!keepsTimes) yield* keepTimes(view, families.flat());
    yield { doing: 'Switching to the new board' };
    yield* requireUnchanged(board);
    if (slot.loads !== loads) throw new EditedMeanwhile(old.path);
    requireConvertible(board, plan.config);
  } catch (error) {
    clearAway({ ...plan.config, path: temporaryPathOf(path) });
    throw error;
  }
  const date = datedSuffix();
  warnOfWhatStays(view, plan.config, labelled(old.path, date));
  // The ledger's run ids may be taken in local state by another board, so each gets a new one.
  const firstId = board.runs.nextId();
  const effects = runs.map((run, at): Effect => ({
    board: slug,
    type: 'run',
    run: { ...run, id: firstId + at },
  }));
  return slot.rearrange(() => {
    const aside = asideRenames(new ConfigSource(services.home, slug), old, date);
    const about = { slug, from: old.backing, backing, path, cards: count };
    const value = { ...about, set_aside: aside.map(([, to]) => to) };
    effects.push(answerEffect(caller, slug, value));
    // The settings come last: within one backing, the new file takes the old one's name.
    return { renames: [...store, ...aside, ...settings], effects, value };
  });
}

export const convert: Handler<'convert'> = async (services, caller, input) => {
  const earlier = earlierAnswer<ConversionJson>(services, caller);
  if (earlier) return earlier;
  const board = boardOf(services, caller);
  const { slug, config: old } = board.identity;
  const plan = await planTarget(services, caller, board, input);
  const { backing } = plan.config;
  if (backing === old.backing && (input.document ?? input.folder) === undefined) {
    const hint = 'Give --to another backing, or a new place with --document or --folder.';
    throw refusal(`board ${slug} is a ${backing} board already`, hint);
  }
  const work = converting(services, caller, board, plan, input.force ?? false);
  const conversion = await board
    .longBetweenWrites(work, audienceOf(services, caller))
    .catch((error: unknown) => {
      throw error instanceof EditedMeanwhile
        ? refusal(`${old.path} was changed meanwhile`, 'Run it again.')
        : error;
    });
  // Later, since this call still refers to the old board.
  setImmediate(freeOldBoard);
  services.boards.lastSeen(slug).board?.loadInBackground();
  return conversion;
};
