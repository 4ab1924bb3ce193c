// The `import` verb. It reads the source while the owner goes on answering, and then writes once.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type ImportJson, badRecordsError } from '../../contract/interchange-verbs.js';
import { type Parsed, helpHint, specOf } from '../../contract/verbs.js';
import { type Arrival, Fitter, exactArrival } from '../../interchange/arrival.js';
import { Notes } from '../../interchange/notes.js';
import { type Recognized, formatNamed, openPath, recognize } from '../../interchange/recognize.js';
import type { BadRecord } from '../../interchange/record.js';
import { STANDARD_INPUT, tooManyRecords } from '../../interchange/source.js';
import { WorkflowError } from '../../model/errors.js';
import { idPrefix } from '../../model/ids.js';
import { MAX_CARDS } from '../../model/limits.js';
import { describeLocation } from '../../model/problems.js';
import { counted, excerpt } from '../../model/text.js';
import { type Work, flatMap, forEach } from '../../model/work.js';
import { overfullLanes } from '../../workflow/breaches.js';
import { nameOfPosition, positionAfter } from '../../workflow/position.js';
import { barTo, placeOfRule } from '../../workflow/rules.js';
import {
  type Caller,
  type Edit,
  type Handler,
  OwnerLeaving,
  type Services,
  boardOf,
  earlierAnswer,
} from '../context.js';
import { presentBriefly } from '../present.js';
import { runWrite } from '../run-write.js';
import { type Admission, admit } from './admit.js';

const LONGEST_TURN_MS = 4;
const MOST_NAMED = 20;
/** Each card that the backing refuses costs another try at the whole import. */
const MOST_REFUSED = 20;

interface Read {
  readonly format: string;
  /** Null once the write has let them go. */
  arrivals: readonly Arrival[] | null;
  /** A write is seldom tried twice, so the first reading's arrivals need not add to its peak memory. */
  readonly keepsArrivals: boolean;
  readonly bad: readonly BadRecord[];
  readonly notes: Notes;
}

type Staged = Omit<Admission, 'changes'> & Pick<Read, 'bad' | 'notes'>;

/** Thrown by another try at a write that has let its arrivals go. */
class MustReadAgain extends Error {}

/** Thrown to take a staged write back. */
class Previewed extends Error {
  constructor(readonly result: ImportJson) {
    super('a dry run');
  }
}

function open({ cwd }: Caller, { path, text, from }: Parsed<'import'>): Recognized {
  const named = from === undefined ? undefined : formatNamed(from);
  if (path !== undefined && text === undefined) return recognize(openPath(path, cwd), named);
  if (path === undefined && text !== undefined)
    return recognize({ path: STANDARD_INPUT, text: text.replace(/^\ufeff/, '') }, named);
  const message = '`import` needs one path, or - for standard input';
  throw new WorkflowError('usage', message, helpHint('import'));
}

async function read(
  { leaving }: Services,
  caller: Caller,
  input: Parsed<'import'>,
  keepsArrivals: boolean,
): Promise<Read> {
  caller.progress(`Reading ${input.path ?? 'standard input'}`);
  const source = open(caller, input);
  const [arrivals, bad, notes] = [[] as Arrival[], [] as BadRecord[], new Notes()];
  const fitter = new Fitter(notes, caller.zone);
  let turnBegan = performance.now();
  for await (const entry of source.read({ dateOrder: input.date_order })) {
    if ('leftOut' in entry) notes.add(entry.place, entry.leftOut);
    else if ('problem' in entry) bad.push(entry);
    else if ('card' in entry) arrivals.push(exactArrival(entry, notes));
    else {
      for (const each of fitter.fit(entry)) {
        if ('problem' in each) bad.push(each);
        else arrivals.push(each);
      }
    }
    if (arrivals.length + bad.length > MAX_CARDS) throw tooManyRecords(source.path);
    if (performance.now() - turnBegan < LONGEST_TURN_MS) continue;
    caller.progress(`Reading ${source.path}: ${counted(arrivals.length, 'card')}`);
    await nextTurn();
    if (leaving.aborted || caller.hungUp.aborted) throw new OwnerLeaving();
    turnBegan = performance.now();
  }
  return { format: source.format.name, arrivals, keepsArrivals, bad, notes };
}

function describeBad(bad: readonly BadRecord[]): ImportJson['bad'] {
  return bad.map(({ place, problem }) => ({ problem, ...place }));
}

function refusal(caller: Caller, bad: readonly BadRecord[]): WorkflowError {
  for (const { place, problem } of bad.slice(1, MOST_NAMED))
    caller.warn(`${describeLocation(place)}: ${problem}`);
  return WorkflowError.fromJSON(badRecordsError(describeBad(bad)));
}

/** Records say what has happened elsewhere, so only a rule's `by` holds them back. */
function requireAllowed(edit: Edit, { changes }: Admission): Work {
  const { workflow, draft, actor } = edit;
  return forEach(workflow.rules.length > 0 ? changes : [], (change) => {
    const { after } = change;
    if (after?.subtaskOf !== null) return;
    const to = positionAfter(edit, { ...change, after });
    const bar = barTo(workflow, { from: null, to }, draft.context.judgedAs ?? actor);
    if (!bar) return;
    const message = `"${excerpt(after.title)}" cannot be imported into ${nameOfPosition(to)} (${placeOfRule(workflow, bar.rule)}): ${bar.say}`;
    const hint = 'Leave such records out, or have someone who may make that move import them.';
    throw new WorkflowError('against_rule', message, hint, { say: bar.say });
  });
}

function hasAuthorsIds({ indexes }: Admission): boolean {
  return [...indexes.keys()].some((id) => idPrefix(id) !== id);
}

function arrivalsOf({ arrivals }: Read): readonly Arrival[] {
  if (!arrivals) throw new MustReadAgain();
  return arrivals;
}

/** Stages the cards. One that the backing cannot hold is a bad record, and the rest are tried again. */
function* stage(edit: Edit, given: Read, input: Parsed<'import'>): Work<Staged> {
  const origin = { format: given.format, name: input.source };
  let { bad } = given;
  const leftOut = new Set<Arrival>();
  for (let keepsAuthorsIds = true; ;) {
    const notes = given.notes.copy();
    const terms = { origin, starts: input.start ?? false, keepsAuthorsIds };
    const admission = yield* admit(edit, arrivalsOf(given), leftOut, terms, notes);
    yield* requireAllowed(edit, admission);
    const mayLoseIds = keepsAuthorsIds && hasAuthorsIds(admission);
    if (!given.keepsArrivals && !mayLoseIds) given.arrivals = null;
    try {
      yield* edit.draft.adding(admission.changes);
      const { indexes, known, paused } = admission;
      return { indexes, known, paused, bad, notes };
    } catch (error) {
      if (!(error instanceof WorkflowError) || error.code !== 'unwritable') throw error;
      if (mayLoseIds) {
        keepsAuthorsIds = false;
        continue;
      }
      const id = /^t_\w+/.exec(error.message)?.[0] ?? '';
      const refused = arrivalsOf(given)[admission.indexes.get(id) ?? -1];
      if (!refused || leftOut.size >= MOST_REFUSED) throw error;
      const problem = 'this board cannot hold it as it is written';
      bad = [...bad, { place: refused.place, problem }];
      leftOut.add(refused);
    }
  }
}

function* write(
  edit: Edit,
  caller: Caller,
  given: Read,
  input: Parsed<'import'>,
): Work<ImportJson> {
  const { dry_run: isDry = false, skip_bad: skipsBad = false } = input;
  const { cards } = edit;
  edit.draft.showsEffects = false;
  yield { doing: `Adding ${counted(arrivalsOf(given).length, 'card')}` };
  const { format } = given;
  const { indexes, known, paused, notes, bad } = yield* stage(edit, given, input);
  const refused = bad.length > 0 && !skipsBad;
  if (refused && !isDry) throw refusal(caller, bad);
  if (indexes.size > 0) for (const line of overfullLanes(edit)) caller.warn(line);
  const added = yield* flatMap(indexes.keys(), (id) => {
    const card = cards.get(id);
    return card ? [presentBriefly(edit, card)] : [];
  });
  const result: ImportJson = {
    format,
    dry_run: isDry,
    cards: added,
    known,
    paused,
    notes: notes.all(),
    bad: describeBad(bad),
    refused,
  };
  if (isDry) throw new Previewed(result);
  edit.draft.summary = `Import ${counted(added.length, 'card')} from ${format}`;
  return result;
}

async function readAndWrite(
  services: Services,
  caller: Caller,
  input: Parsed<'import'>,
  keepsArrivals: boolean,
): Promise<ImportJson> {
  const given = await read(services, caller, input, keepsArrivals);
  if (given.bad.length > 0 && !input.skip_bad && !input.dry_run) throw refusal(caller, given.bad);
  try {
    const handle = (edit: Edit): Work<ImportJson> => write(edit, caller, given, input);
    return (await runWrite(services, caller, specOf('import'), handle, {
      isLong: true,
    })) as ImportJson;
  } catch (error) {
    if (error instanceof Previewed) return error.result;
    if (error instanceof MustReadAgain) return readAndWrite(services, caller, input, true);
    throw error;
  }
}

export const importCards: Handler<'import'> = async (services, caller, input) => {
  const earlier = earlierAnswer<ImportJson>(services, caller);
  if (earlier) return earlier;
  // A board that is not there is said before a long read.
  boardOf(services, caller);
  return readAndWrite(services, caller, input, false);
};
