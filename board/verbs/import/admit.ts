// Fits the records to one board: their ids, names, links, lanes and times, and who may start them.
import { BACKINGS } from '../../backings/index.js';
import type { Arrival } from '../../interchange/arrival.js';
import { withKept } from '../../interchange/fit-fields.js';
import type { Notes } from '../../interchange/notes.js';
import { type Card, type CardTimes, isOpen } from '../../model/card.js';
import { type CardChange, created } from '../../model/change.js';
import { valueOf } from '../../model/fields.js';
import { grouped } from '../../model/grouped.js';
import { GROUP_KEY, groupField } from '../../model/groups.js';
import type { HomeProfile } from '../../model/home-profile.js';
import { nextSubtaskKey } from '../../model/ids.js';
import { withImportedTimes } from '../../model/imported-times.js';
import { type Lane, laneIn } from '../../model/lanes.js';
import { isSameName, referenceKey } from '../../model/notation.js';
import { withOwnField } from '../../model/own-fields.js';
import { stageOf } from '../../model/vocabulary.js';
import { type Work, forEach, map } from '../../model/work.js';
import { closed } from '../../workflow/card-states.js';
import { withLane } from '../../workflow/lanes.js';
import { stepOf } from '../../workflow/steps.js';
import type { Edit } from '../context.js';
import { usedKeys } from '../write/create.js';
import { isReadableId, otherNamed } from '../write/field-rules.js';
import { Identity, type Origin } from './identity.js';
import { Linker, type Newcomer } from './links.js';

export interface Terms {
  readonly origin: Origin;
  /** Whether workers may take the cards at once. */
  readonly starts: boolean;
  /** False where the backing cannot hold an id such as `APP-1`, which then becomes a name. */
  readonly keepsAuthorsIds: boolean;
}

export interface Admission {
  readonly changes: CardChange[];
  /** For each new card's id, the index of its record. It is -1 for a milestone that had to be made. */
  readonly indexes: ReadonlyMap<string, number>;
  readonly known: number;
  readonly paused: number;
}

/** Gives each card its old id as its name, with `prefix` before it where that is not to be had. */
function* giveNames(edit: Edit, all: readonly Newcomer[], prefix: string, notes: Notes): Work {
  const taken = new Set(yield* map(all, ({ card }) => referenceKey(card.id)));
  const take = (card: Card, name: string): boolean => {
    const key = referenceKey(name);
    if (taken.has(key) || otherNamed(edit, { ...card, name })) return false;
    taken.add(key);
    return true;
  };
  yield* forEach(all, (newcomer) => {
    const { arrival } = newcomer;
    let { card } = newcomer;
    if (card.alias !== null && !take(card, card.alias))
      card = withKept({ ...card, alias: null }, 'Old id', card.alias);
    const lostId = arrival.card.id === '' || arrival.card.id === card.id ? null : arrival.card.id;
    if (lostId !== null && card.name !== null) card = withKept(card, 'Old id', lostId);
    if (lostId !== null)
      notes.add(arrival.place, 'an id that is taken here, or that this board cannot hold', lostId);
    const wanted = card.name ?? lostId;
    const isUsable = wanted !== null && (isReadableId(wanted) || (arrival.isExact && !lostId));
    if (wanted === null || (isUsable && take(card, wanted))) {
      newcomer.card = { ...card, name: wanted };
      return;
    }
    const longer = (`${prefix} ${wanted}`.match(/[\p{L}\p{M}\p{N}.]+/gu) ?? []).join('-');
    const name = isReadableId(longer) && take(card, longer) ? longer : null;
    newcomer.card = withKept({ ...card, name }, 'Old id', wanted);
    const why = isUsable
      ? 'names another card'
      : 'is not one word, or reads like our own ids (t_1a2b, m-1a2b, c2)';
    notes.add(
      arrival.place,
      `an old id that ${why}, kept as "Old id"`,
      `${wanted} is now ${name ?? card.id}`,
    );
  });
}

function* giveKeys(edit: Edit, all: readonly Newcomer[]): Work {
  for (const [head, members] of grouped(all, ({ card }) => card.subtaskOf)) {
    const stored = head === null ? undefined : edit.cards.get(head);
    const wanted = new Set(members.map(({ card }) => card.key));
    const keepsKeys =
      head !== null && !stored && wanted.size === members.length && !wanted.has(null);
    if (keepsKeys) continue;
    const first = Number(nextSubtaskKey(stored ? usedKeys(edit, stored) : []).slice(1));
    yield* forEach(members, (member, at) => {
      const key = head === null ? null : `c${first + at}`;
      if (member.card.key !== key) member.card = { ...member.card, key };
    });
  }
}

/** The lane of the source's name, if the card can be in it. Else a name that says more is kept. */
function placeInLane({ workflow }: Edit, newcomer: Newcomer, notes: Notes): string | undefined {
  const { card, arrival } = newcomer;
  if (arrival.lane === undefined) return undefined;
  const canHaveLane = workflow.storesLanes && card.subtaskOf === null;
  const lane = canHaveLane ? laneIn(workflow.lanes, arrival.lane) : undefined;
  const stage = lane?.stage;
  if (stage && !arrival.hasStatus && isOpen(card) && stage !== 'archived') {
    newcomer.card =
      stage === 'paused'
        ? { ...card, paused: card.paused ?? { by: null, reason: null } }
        : stage === 'done' || stage === 'cancelled'
          ? closed(card, stage)
          : { ...card, status: stage };
    return lane.name;
  }
  const own = card.archived
    ? 'archived'
    : card.paused && card.status === 'todo'
      ? 'paused'
      : card.status;
  if (stage === own || stage === card.status) return lane?.name;
  if (stageOf(arrival.lane) !== undefined) return undefined;
  newcomer.card = withKept(card, 'Old status', arrival.lane);
  if (!arrival.hasStatus)
    notes.add(arrival.place, 'a status that is not known, kept as "Old status"', arrival.lane);
  return undefined;
}

function placeInGroup({ board }: Edit, newcomer: Newcomer): string | undefined {
  const { card, arrival } = newcomer;
  const { group } = arrival;
  if (group === undefined || card.subtaskOf !== null || groupField(card) === group)
    return undefined;
  if (!card.archived && board.backing.groups?.takes(group)) return group;
  newcomer.card = groupField(card)
    ? withKept(card, GROUP_KEY, group)
    : withOwnField(card, GROUP_KEY, group);
  return undefined;
}

/** A card with no dates is made now. For one that has some, the others stay unknown. */
function timesOf({ now, actor }: Edit, { card: { times }, arrival }: Newcomer): CardTimes {
  const isDated = (times.createdAt ?? times.startedAt ?? times.completedAt) !== null;
  if (isDated || arrival.isExact) return times;
  return { ...times, createdAt: now, createdBy: times.createdBy ?? actor };
}

/** Also once its blockers are done, or its time has come. */
function wouldBeTaken(card: Card, isMilestone: boolean, home: HomeProfile, step?: Lane): boolean {
  const has = (name: string | null | undefined): boolean =>
    home.workers.some((worker) => isSameName(name, worker));
  const isReviewed = card.status === 'review' || (isMilestone && card.status === 'todo');
  if (has(step?.worker)) return true;
  if (!isReviewed && card.status !== 'todo') return false;
  const reviewer = card.implementer === null ? home.reviewer : card.assignee;
  return has(isReviewed ? reviewer : (card.assignee ?? home.defaultWorker));
}

/** Pauses the cards that a worker of any home would take, and counts them. */
function holdBack(
  edit: Edit,
  all: readonly Newcomer[],
  lanes: readonly (string | undefined)[],
): number {
  const { board, now, actor } = edit;
  const stepAt = (card: Card, at: number): Lane | undefined =>
    stepOf({ ...edit, storedLaneOf: () => lanes[at] ?? null }, card);
  const homes = board.history.dispatchers(now).filter(({ isOn }) => isOn);
  const milestones = new Set(all.map(({ card }) => valueOf(card, 'milestone')));
  const held = all.filter(
    ({ card }, at) =>
      card.subtaskOf === null &&
      isOpen(card) &&
      card.paused === null &&
      homes.some((home) => wouldBeTaken(card, milestones.has(card.id), home, stepAt(card, at))),
  );
  for (const each of held) each.card = { ...each.card, paused: { by: actor, reason: 'imported' } };
  return held.length;
}

export function* admit(
  edit: Edit,
  records: readonly Arrival[],
  leftOut: ReadonlySet<Arrival>,
  terms: Terms,
  notes: Notes,
): Work<Admission> {
  const { cards, board } = edit;
  const arrivals = records.filter((each) => !leftOut.has(each));
  const identity = new Identity(edit, terms.origin);
  yield* identity.survey(arrivals);
  const ids = new Map<Arrival, string>();
  const newcomers = new Map<string, Newcomer>();
  let known = 0;
  yield* forEach(arrivals, (arrival) => {
    const { parent } = arrival;
    const holder = (typeof parent === 'object' ? ids.get(parent) : parent) ?? null;
    const id = identity.idOf(arrival, holder, terms.keepsAuthorsIds, notes);
    ids.set(arrival, id);
    if (cards.get(id)) known += 1;
    else if (newcomers.has(id))
      notes.add(arrival.place, 'a second record of the same task', arrival.oldId);
    else newcomers.set(id, { arrival, card: { ...arrival.card, id } });
  });
  const { format, name } = terms.origin;
  const prefix = name ?? (identity.series > 0 ? `${format}${identity.series + 1}` : format);
  yield* giveNames(edit, [...newcomers.values()], prefix, notes);
  yield* new Linker(cards, identity, ids, newcomers, notes).link();
  const all = [...newcomers.values()];
  yield* giveKeys(edit, all);
  const lanes = yield* map(all, (each) => placeInLane(edit, each, notes));
  const paused = terms.starts ? 0 : holdBack(edit, all, lanes);
  const fit = BACKINGS[board.identity.config.backing].normalize;
  const changes = yield* map(all, (each, at): CardChange => {
    const group = placeInGroup(edit, each);
    // A card of ours keeps its times as its last board did.
    const needsLine = !board.backing.keepsTimes && each.arrival.card.id === '';
    const card = needsLine ? withImportedTimes(each.card) : each.card;
    const change = { ...created(fit?.(card) ?? card), lane: lanes[at], group };
    return withLane(edit, { ...change, times: timesOf(edit, each) });
  });
  const [heads, subtasks] = [true, false].map((isHead) =>
    changes.filter(({ after }) => (after?.subtaskOf === null) === isHead),
  );
  const indexes = new Map<string, number>();
  yield* forEach(newcomers.keys(), (id) => indexes.set(id, -1));
  yield* forEach(records, (arrival, at) => {
    const id = ids.get(arrival) ?? '';
    if (newcomers.get(id)?.arrival === arrival) indexes.set(id, at);
  });
  return { changes: [...(heads ?? []), ...(subtasks ?? [])], indexes, known, paused };
}
