// Fills a new store with a board's cards, and checks that it holds them.
import { differingParts, labelOf, partsOf, textOf } from '../model/card-parts.js';
import type { Card, Family } from '../model/card.js';
import { WorkflowError } from '../model/errors.js';
import { derivedId } from '../model/ids.js';
import { LANE_KEY, laneField } from '../model/lanes.js';
import { withOwnField } from '../model/own-fields.js';
import { hasSameRevision } from '../model/revision.js';
import { counted } from '../model/text.js';
import { type Work, atOnce, chunksOf, flatMap, map } from '../model/work.js';
import {
  type Backing,
  type History,
  stepsToCommit,
  stepsToPrepare,
  stepsToRefresh,
} from './backing.js';
import type { BackingDescriptor, BoardConfig } from './descriptor.js';
import { BACKINGS, openBacking } from './index.js';

function* loading(backing: Backing): Work {
  for (const source of backing.sources()) yield* stepsToRefresh(source, true);
  yield* backing.absorbing();
}

function* usingStore<T>(
  config: BoardConfig,
  tag: string,
  work: (backing: Backing) => Work<T>,
): Work<T> {
  const backing = openBacking(config, tag);
  try {
    yield* loading(backing);
    return yield* work(backing);
  } finally {
    backing.close();
  }
}

export function withStore<T>(config: BoardConfig, tag: string, work: (backing: Backing) => T): T {
  const backing = openBacking(config, tag);
  try {
    atOnce(loading(backing));
    return work(backing);
  } finally {
    backing.close();
  }
}

/** Gives a family an id that every backing accepts. The old id becomes its name, so links work. */
function withPlainId([head, ...subtasks]: Family): Family {
  const id = derivedId(null, head.id, 0);
  const name = head.name ?? (/^[\w.#/-]+$/.test(head.id) ? head.id : null);
  return [{ ...head, id, name }, ...subtasks.map((card) => ({ ...card, subtaskOf: id }))];
}

/** Stages the families, bisecting to find those that the backing refuses, and describes those. */
function* stageWhatFits(backing: Backing, families: readonly Family[]): Work<string[]> {
  function* fits(some: readonly Family[]): Work<boolean> {
    try {
      yield* backing.staging(some.map((after) => ({ before: null, after })));
      return true;
    } catch (error) {
      if (error instanceof WorkflowError && error.code === 'unwritable') return false;
      throw error;
    }
  }
  const [first, second] = families;
  if (!first || (yield* fits(families))) return [];
  if (second) {
    const half = families.length >> 1;
    const early = yield* stageWhatFits(backing, families.slice(0, half));
    return early.concat(yield* stageWhatFits(backing, families.slice(half)));
  }
  const renamed = withPlainId(first);
  const fate = (yield* fits([renamed])) ? `would get the id ${renamed[0].id}` : 'would be left out';
  return [`the card ${first[0].id} ${fate}`];
}

function wordsOf(card: Card, part: string): string {
  return textOf(partsOf(card).get(part) ?? '')
    .replaceAll(/\s+/g, ' ')
    .trim();
}

/** A heading says the lane that a field said. */
function asMeant(wanted: Card, { cards, lanes }: Backing): Card {
  const stored = cards.get(wanted.id);
  const isSaid = stored && lanes?.laneOf(stored) === laneField(wanted);
  return isSaid ? withOwnField(wanted, LANE_KEY, null) : wanted;
}

function differenceIn(wanted: Card, stored: Card | undefined): string | null {
  if (!stored) return `the card ${wanted.id} would be left out`;
  if (hasSameRevision(wanted, stored)) return null;
  const comments = (card: Card): string =>
    JSON.stringify(card.comments.map(({ author, body }) => [author, body.match(/\S+/g)]));
  const part = differingParts(partsOf(wanted), partsOf(stored)).find((each) => {
    if (labelOf(each) === 'comment') return comments(wanted) !== comments(stored);
    // A subtask gets its key when it is first written.
    return (
      !(each === 'key' && wanted.key === null) && wordsOf(wanted, each) !== wordsOf(stored, each)
    );
  });
  return part === undefined ? null : `the ${labelOf(part)} of ${wanted.id} would change`;
}

function* saving(backing: Backing, history?: History): Work {
  const pending = yield* stepsToPrepare(backing, history);
  if (pending) yield* stepsToCommit(pending);
}

/** Stores the families, and describes those that the backing refuses. */
function* filling(
  backing: Backing,
  { normalize: fit = (card): Card => card, familiesPerCommit = Infinity }: BackingDescriptor,
  families: readonly Family[],
  history: History,
): Work<string[]> {
  const total = families.length;
  let [fates, done, unsaved] = [[] as string[], 0, history.runs];
  for (const some of chunksOf(families, familiesPerCommit)) {
    const fitted = yield* map(some, ([head, ...rest]): Family => [fit(head), ...rest.map(fit)]);
    fates = fates.concat(yield* stageWhatFits(backing, fitted));
    done += some.length;
    if (done === total) break;
    yield { doing: 'Writing', done, total };
    // A run is stored with its card, which would otherwise be running for nobody.
    const runs = unsaved.filter(({ card }) => backing.cards.get(card));
    unsaved = unsaved.filter(({ card }) => !backing.cards.get(card));
    yield* saving(backing, { events: [], runs });
  }
  yield { doing: `Writing ${counted(total, 'card')}` };
  yield* saving(backing, { ...history, runs: unsaved });
  return fates;
}

/** Writes the families to a new store, loads it again, and lists what did not survive. */
export function* copyInto(
  config: BoardConfig,
  tag: string,
  families: readonly Family[],
  { history, views }: { history: History; views: ReadonlyMap<string, string> },
): Work<{ count: number; differences: string[]; keepsTimes: boolean }> {
  const descriptor = BACKINGS[config.backing];
  descriptor.create(config);
  const amount = counted(families.length, 'card');
  const { refused, staged } = yield* usingStore(config, tag, function* (backing) {
    yield { doing: `Converting ${amount}` };
    const fates = yield* filling(backing, descriptor, families, history);
    for (const [name, query] of views) backing.views.stage(name, query);
    yield* saving(backing);
    return { refused: fates, staged: families.filter(([{ id }]) => backing.cards.get(id)) };
  });
  yield { doing: `Reading back ${amount}` };
  return yield* usingStore(config, tag, function* (backing) {
    const differing = (card: Card): string[] => {
      const difference = differenceIn(asMeant(card, backing), backing.cards.get(card.id));
      return difference === null ? [] : [difference];
    };
    return {
      keepsTimes: backing.keepsTimes,
      count: backing.cards.all().filter(({ subtaskOf }) => subtaskOf === null).length,
      differences: refused.concat(yield* flatMap(staged.flat(), differing, 'Comparing')),
    };
  });
}
