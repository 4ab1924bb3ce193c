import type { SORT_ORDERS } from '../contract/card-verbs.js';
import type { BriefCardJson, CardJson, StatsJson } from '../contract/results.js';
import type { Parsed } from '../contract/verbs.js';
import type { CardSet } from '../model/card-set.js';
import type { Card, Instant } from '../model/card.js';
import { instantOf } from '../model/dates.js';
import { MILESTONE, ownField } from '../model/fields.js';
import { describeLocation } from '../model/problems.js';
import { STATUSES, type Status, inWorkOrder, isPutAway, statusOf } from '../model/readiness.js';
import { fold } from '../model/text.js';
import type { View } from './context.js';
import { isSameName } from './names.js';
import { presentBriefly, presentCards, timesReader } from './present.js';

const LAST = Number.MAX_SAFE_INTEGER;

const briefs = new WeakMap<Card, BriefCardJson>();

function sortedBy(cards: readonly Card[], keyOf: (card: Card) => number | string): Card[] {
  return cards
    .map((card) => ({ card, key: keyOf(card) }))
    .toSorted((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    .map(({ card }) => card);
}

function sorted(view: View, cards: Card[], order: (typeof SORT_ORDERS)[number]): Card[] {
  switch (order) {
    case 'priority':
      return inWorkOrder(cards);
    case 'board':
      return cards;
    case 'created':
    case 'created-desc': {
      const timesOf = timesReader(view, cards.length);
      const oldestFirst = sortedBy(cards, (card) => timesOf(card).createdAt ?? 0);
      return order === 'created' ? oldestFirst : oldestFirst.toReversed();
    }
    case 'due':
      return sortedBy(inWorkOrder(cards), ({ due }) => (due === null ? LAST : instantOf(due)));
    case 'status':
      return sortedBy(inWorkOrder(cards), (c) =>
        STATUSES.indexOf(statusOf(c, view.cards, view.now)),
      );
    case 'assignee':
      return sortedBy(inWorkOrder(cards), ({ assignee }) => fold(assignee ?? '\uffff'));
    case 'title':
      return sortedBy(cards, ({ title }) => fold(title));
  }
}

export function isAssignedTo(card: Card, name: string): boolean {
  return isSameName(card.assignee, name);
}

export function passesFilters(
  view: View,
  input: Pick<Parsed<'list'>, 'assignee' | 'mine' | 'label'>,
  card: Card,
): boolean {
  if (input.mine && !isAssignedTo(card, view.actor)) return false;
  const { assignee } = input;
  if (assignee === 'none' ? card.assignee !== null : assignee && !isAssignedTo(card, assignee)) {
    return false;
  }
  return !input.label?.some((label) => !card.labels.some((own) => fold(own) === fold(label)));
}

function isWanted(view: View, input: Parsed<'list'>, card: Card): boolean {
  if ((input.top_level && card.subtaskOf !== null) || !passesFilters(view, input, card))
    return false;
  const wanted = input.status;
  if (
    wanted !== undefined &&
    wanted !== card.status &&
    wanted !== statusOf(card, view.cards, view.now)
  )
    return false;
  if (input.archived || wanted === 'archived' || wanted === 'cancelled') return true;
  const isDropped = card.subtaskOf !== null && view.cards.familyOf(card)[0].status === 'cancelled';
  return !isPutAway(card) && !isDropped;
}

function listed(view: View, input: Parsed<'list'>): Card[] {
  const [hint] = view.board.backing.hints();
  if (hint) view.warn(`${describeLocation(hint)}: ${hint.message}`);
  const wanted = view.cards.all().filter((card) => isWanted(view, input, card));
  return sorted(view, wanted, input.sort ?? 'priority').slice(0, input.limit);
}

export function list(view: View, input: Parsed<'list'>): CardJson[] {
  return presentCards(view, listed(view, input));
}

/** Whether a card reads the same whatever the time and the other cards are. */
function standsAlone(card: Card, cards: CardSet): boolean {
  const hasNoLinks =
    card.blockedBy.length === 0 &&
    card.notBefore === null &&
    ownField(card, MILESTONE) === undefined;
  return hasNoLinks && cards.subtasksOf(card).length + cards.membersOf(card).all.length === 0;
}

function isSame(a: BriefCardJson, b: BriefCardJson): boolean {
  return (
    a.status === b.status &&
    a.progress.done === b.progress.done &&
    a.progress.total === b.progress.total &&
    a.members?.closed === b.members?.closed &&
    a.members?.total === b.members?.total &&
    a.parents.every((id, at) => id === b.parents[at])
  );
}

/** A card that reads as it did gives the object that it gave, so that its line can be used again. */
function briefOf(view: View, card: Card): BriefCardJson {
  const earlier = briefs.get(card);
  const wasAlone = earlier?.progress.total === 0 && earlier.members === null;
  if (wasAlone && standsAlone(card, view.cards)) return earlier;
  const brief = presentBriefly(view, card);
  if (earlier && isSame(earlier, brief)) return earlier;
  briefs.set(card, brief);
  return brief;
}

export function briefList(view: View, input: Parsed<'list'>): BriefCardJson[] {
  return listed(view, input).map((card) => briefOf(view, card));
}

export function topLevel(cards: CardSet): Card[] {
  return cards.all().filter((card) => card.subtaskOf === null);
}

export function countByStatus(
  some: readonly Card[],
  cards: CardSet,
  now: Instant,
): Partial<Record<Status, number>> {
  const counts = new Map<Status, number>(STATUSES.map((status) => [status, 0]));
  for (const card of some) {
    const status = statusOf(card, cards, now);
    counts.set(status, (counts.get(status) ?? 0) + 1);
  }
  return Object.fromEntries([...counts].filter(([, count]) => count > 0));
}

export function stats(view: View): StatsJson {
  const { cards, now } = view;
  const live = topLevel(cards).filter((card) => !isPutAway(card));
  const byAssignee = new Map<string, Card[]>();
  for (const card of live) {
    if (card.assignee === null) continue;
    const theirs = byAssignee.get(card.assignee) ?? [];
    theirs.push(card);
    byAssignee.set(card.assignee, theirs);
  }
  const ready = live.filter((card) => statusOf(card, cards, now) === 'ready');
  const timesOf = timesReader(view, ready.length);
  const oldest = ready.reduce((min, card) => Math.min(min, timesOf(card).createdAt ?? LAST), LAST);
  return {
    by_status: countByStatus(live, cards, now),
    by_assignee: Object.fromEntries(
      [...byAssignee].map(([name, theirs]) => [name, countByStatus(theirs, cards, now)]),
    ),
    oldest_ready_age_seconds: oldest === LAST ? null : Math.max(0, now - oldest),
    now,
  };
}
