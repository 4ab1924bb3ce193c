// The three-way merge of cards, their subtasks and their links, whatever they are stored in.
import { CardSet } from '../../model/card-set.js';
import type { Card, Family } from '../../model/card.js';
import { waitingPath } from '../../model/graph.js';
import { nextSubtaskKey } from '../../model/ids.js';
import { changedTwice, mergeCard, withConflict } from '../../model/merge-card.js';
import { mergeOrder } from '../../model/merge-order.js';
import { revisionOf } from '../../model/revision.js';
import { atOnce } from '../../model/work.js';
import { type Matchable, isDerived, findingTrios } from './match-cards.js';
import { SIDES, type Side, type Trio, each, pick, sidesOf } from './versions.js';

/** One version of a family. */
export interface FamilyVersion {
  readonly family: Family;
  /** For each member, whether its id is written down. */
  readonly named: readonly boolean[];
}

/** One version of a card. For a subtask, `card` omits what its parent and position decide. */
export interface Member extends Matchable {
  readonly original: Card;
  /** Its index in its family. */
  readonly at: number;
}

/** One card's three versions, and its merged result. */
export interface Slot {
  readonly members: Trio<Member>;
  card: Card;
  isKept: boolean;
  /** Whether a side has written its id down. */
  readonly isNamed: boolean;
}

/** The top-level card, then the subtasks in their order; deleted ones too. */
export type Slots = readonly [Slot, ...Slot[]];

/** A subtask's `archived` says whether it differs from its card, so archiving does not edit it. */
function membersOf(copy: FamilyVersion | undefined): Member[] {
  return (copy?.family ?? []).map((original, at) => {
    const archived = original.archived !== copy?.family[0].archived;
    const card = at === 0 ? original : { ...original, subtaskOf: null, key: null, archived };
    const text = at === 0 ? '' : revisionOf({ ...card, id: '' });
    return { original, at, card, isNamed: copy?.named[at] ?? false, text, place: '' };
  });
}

function mergeSlot(members: Trio<Member>, isKept: boolean): Slot[] {
  const { base, ours, theirs } = each(members, (member) => member?.card);
  const either = theirs ?? ours;
  if (!either) return [];
  let card = ours && theirs ? mergeCard(base, theirs, ours) : either;
  const written = each(members, (member) => (member?.isNamed ? member.card.id : undefined));
  if (ours && theirs) {
    const id = pick(written) ?? pick({ base: base?.id, ours: ours.id, theirs: theirs.id });
    card = { ...card, id: id ?? card.id };
    const lost = written.ours === written.base ? undefined : written.ours;
    if (lost && lost !== id && !isDerived(lost))
      card = withConflict(card, changedTwice('id'), lost);
  }
  const isNamed = SIDES.some((side) => written[side] === card.id);
  return [{ members, card, isKept, isNamed }];
}

/** An edit beats a deletion. */
function isSubtaskKept({ base, ours, theirs }: Trio<Member>): boolean {
  return !base || (!!ours && !!theirs) || (ours ?? theirs)?.text !== base.text;
}

/** Published keys are kept. A subtask of ours with the same key gets the next free one. */
function giveKeys(subtasks: readonly Slot[]): void {
  const keysOf = ({ members }: Slot): Trio<string | null> =>
    each(members, (member) => member?.original.key);
  const wanted = new Map(
    subtasks.map((slot) => {
      const keys = keysOf(slot);
      const key = keys.ours && keys.theirs ? pick(keys) : (keys.theirs ?? keys.ours);
      return [slot, key ?? null];
    }),
  );
  const rank = (slot: Slot): number =>
    slot.isKept ? Number(keysOf(slot).theirs !== wanted.get(slot)) : 2;
  const holders = new Map<string | null, Slot>();
  for (const slot of subtasks.toSorted((a, b) => rank(a) - rank(b))) {
    let key = wanted.get(slot) ?? null;
    const holder = key === null ? undefined : holders.get(key);
    // A key that an author wrote twice is left for the author to fix.
    const isShared = SIDES.some(
      (side) => holder && keysOf(holder)[side] === key && keysOf(slot)[side] === key,
    );
    if (holder && !isShared) {
      const taken = [...wanted].flatMap(([{ isKept }, one]) => (isKept ? [one] : []));
      key = nextSubtaskKey([...taken, ...holders.keys()].map((one) => ({ key: one })));
    }
    holders.set(key, slot);
    slot.card = { ...slot.card, key };
  }
}

/** If one side deleted the family, it is kept only when `isEdited`. Null if both deleted it. */
export function mergeFamily(copies: Trio<FamilyVersion>, isEdited: boolean): Slots | null {
  const members = each(copies, membersOf);
  const isOnBoth = copies.ours !== undefined && copies.theirs !== undefined;
  const heads = each(members, ([head]) => head);
  const [head] = mergeSlot(heads, isOnBoth || isEdited);
  if (!head) return null;
  const lists = each(members, (list) => list.slice(1));
  const slots = atOnce(findingTrios(lists)).flatMap((trio) =>
    mergeSlot(trio, !isOnBoth || isSubtaskKept(trio)),
  );
  const orders = each(lists, (list, name) => {
    const slotOf = new Map(slots.map((slot) => [slot.members[name], slot]));
    return list.flatMap((member) => slotOf.get(member) ?? []);
  });
  const subtasks = mergeOrder(sidesOf(orders), () => true);
  giveKeys(subtasks);
  const { id: subtaskOf, archived } = head.card;
  for (const slot of subtasks) {
    slot.card = { ...slot.card, subtaskOf, archived: slot.card.archived !== archived };
  }
  return [head, ...subtasks];
}

/** Null for a family that stays deleted. */
export function familyIn([head, ...subtasks]: Slots): Family | null {
  if (!head.isKept) return null;
  return [head.card, ...subtasks.filter(({ isKept }) => isKept).map(({ card }) => card)];
}

/** A blocker that only one side has. */
interface Link {
  readonly side: Side;
  readonly from: Slot;
  reference: string;
}

function setOf(families: readonly Family[]): CardSet {
  const cards = new CardSet(() => families);
  cards.replace([], families);
  return cards;
}

function linksFrom(from: Slot): Link[] {
  return from.card.blockedBy.flatMap((reference) => {
    const [side, another] = SIDES.filter((name) =>
      from.members[name]?.card.blockedBy.includes(reference),
    );
    return side && !another ? [{ side, from, reference }] : [];
  });
}

/** Gives the card that a reference named on one side, if the merge touches that card. */
function resolverFor(merges: readonly Slots[], side: Side): (text: string) => Slot | undefined {
  const slotOf = new Map<Card | undefined, Slot>();
  const families = merges.flatMap((slots): Family[] => {
    const [head, ...subtasks] = slots.flatMap((slot) => {
      const card = slot.members[side]?.original;
      if (card) slotOf.set(card, slot);
      return card ?? [];
    });
    return head ? [[head, ...subtasks]] : [];
  });
  const cards = setOf(families);
  return (reference) => slotOf.get(cards.resolve(reference));
}

/** A merge writes no derived id, so a reference by title to a card with no id stays one. */
function respelled(reference: string, { card, isNamed }: Slot, head: Slot): string {
  if (reference.startsWith('"') && !isNamed) return `"${card.title}"`;
  const parent = /^([^:]+):c\d+$/i.exec(reference)?.[1];
  if (parent === undefined || card.key === null) return card.id;
  return `${head.isNamed && parent.startsWith('t') ? head.card.id : parent}:${card.key}`;
}

function replace(link: Link, reference: string | null): void {
  const { card } = link.from;
  const all = card.blockedBy.flatMap((one) => (one === link.reference ? (reference ?? []) : one));
  link.from.card = { ...card, blockedBy: [...new Set(all)] };
  link.reference = reference ?? link.reference;
}

/** Takes out each link of ours that closes a cycle with a published one. */
function breakCycles(links: readonly Link[], cards: CardSet): void {
  const published = new Set(
    links.flatMap(({ side, from }) => (side === 'theirs' ? from.card.id : [])),
  );
  for (const link of links.filter(({ side }) => side === 'ours')) {
    const { from, reference } = link;
    const [waiter, blocker] = [cards.get(from.card.id), cards.resolve(reference)];
    const path = waiter && blocker && waitingPath(blocker, waiter, cards);
    if (!path?.some(({ id }) => published.has(id)) || !waiter) continue;
    replace(link, null);
    const cause = 'links made in two places would have these cards wait for each other';
    from.card = withConflict(from.card, cause, `blocked by ${reference}`);
    const family = cards.familyOf(waiter);
    const [head, ...subtasks] = family.map((card) => (card === waiter ? from.card : card));
    cards.replace([family], head ? [[head, ...subtasks]] : []);
  }
}

/**
 * Keeps each blocker pointing at the card that its author meant. `unchanged` gives the rest of the
 * board, and is asked only if both sides made links.
 */
export function mergeLinks(merges: readonly Slots[], unchanged: () => readonly Family[]): void {
  const headOf = new Map(merges.flatMap((slots) => slots.map((slot) => [slot, slots[0]] as const)));
  const all = [...headOf.keys()].flatMap(linksFrom);
  if (all.length === 0) return;
  const resolvers = { ours: resolverFor(merges, 'ours'), theirs: resolverFor(merges, 'theirs') };
  const targets = new Map(all.map((link) => [link, resolvers[link.side](link.reference)]));
  const isLive = (slot: Slot): boolean => slot.isKept && (headOf.get(slot)?.isKept ?? false);
  // A new link to a card keeps that card from being deleted, just as an edit does.
  for (let hasGrown = true; hasGrown;) {
    hasGrown = false;
    for (const [{ from }, target] of targets) {
      if (!target || !isLive(from) || isLive(target)) continue;
      target.isKept = (headOf.get(target) ?? target).isKept = hasGrown = true;
    }
  }
  const families = (): Family[] => merges.map(familyIn).filter((family) => family !== null);
  const links = all.filter(({ from }) => isLive(from));
  const merged = setOf(families());
  for (const link of links) {
    const target = targets.get(link);
    if (!target || merged.resolve(link.reference)?.id === target.card.id) continue;
    replace(link, respelled(link.reference, target, headOf.get(target) ?? target));
  }
  const isNew = ({ from, reference }: Link): boolean =>
    !from.members.base?.card.blockedBy.includes(reference);
  const added = links.filter(isNew);
  if (SIDES.every((side) => added.some((link) => link.side === side))) {
    breakCycles(added, setOf([...families(), ...unchanged()]));
  }
}
