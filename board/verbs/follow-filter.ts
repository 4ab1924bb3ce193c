// `watch --where`: keeps the events whose card matched just after the change, or just before its removal.
import type { FeedCard, Frame } from '../contract/history-verbs.js';
import type { CardSet } from '../model/card-set.js';
import { BLANK_CARD, type Card } from '../model/card.js';
import { instantOf } from '../model/dates.js';
import { revisionOf } from '../model/revision.js';
import { laneHeadingOf } from '../workflow/lanes.js';
import type { View } from './context.js';
import { whereFilter } from './where.js';

/** A frame has a day as an instant, so the card's own text is kept where it means the same. */
function dateAsOf(framed: string | null, current: string | null): string | null {
  return framed && current && instantOf(framed) === instantOf(current) ? current : framed;
}

/** A follower can be behind the board. What a frame leaves out is taken from the card as it is now. */
function cardAsOf(framed: FeedCard, cards: CardSet): Card {
  const current = cards.get(framed.id) ?? BLANK_CARD;
  if (revisionOf(current) === framed.revision) return current;
  const { id, title, body, archived, paused, assignee, priority, labels } = framed;
  const { acceptance, result, machine, pr, fields } = framed;
  const same = { id, title, body, archived, paused, assignee, priority, labels };
  return {
    ...current,
    ...same,
    acceptance,
    result,
    machine,
    pr,
    fields,
    status: framed.workflow_status,
    subtaskOf: framed.subtask_of,
    blockedBy: framed.parents,
    waitingOn: framed.waiting_on_all,
    branch: framed.branch_name,
    due: dateAsOf(framed.due, current.due),
    notBefore: dateAsOf(framed.not_before, current.notBefore),
  };
}

/** By id, the cards that these frames remove, as the feed had last shown them. */
function shownBefore({ state, board }: View, frames: readonly Frame[]): Map<string, FeedCard> {
  const events = frames.filter((frame) => frame.type === 'event');
  const ids = events.flatMap(({ data: { card } }) => ('removed' in card ? card.id : []));
  const [first] = events;
  if (!first || ids.length === 0) return new Map();
  const entries = state.feed.lastShowing(board.slug, ids, first.sequence);
  const cards = entries.map((entry) => (JSON.parse(entry) as { card: FeedCard }).card);
  return new Map(cards.map((card) => [card.id, card]));
}

export function framesWhere(view: View, query: string, frames: readonly Frame[]): Frame[] {
  const lanes = new Map<Card, string | null>();
  const storedLaneOf = (card: Card): string | null => lanes.get(card) ?? view.storedLaneOf(card);
  const matches = whereFilter({ ...view, storedLaneOf }, query, 'warn', 'all');
  const shown = shownBefore(view, frames);
  return frames.filter((frame) => {
    if (frame.type !== 'event') return true;
    const { card: given } = frame.data;
    const framed = 'removed' in given ? shown.get(given.id) : given;
    // Nothing says what the card was, and a follower is better off told than left with it.
    if (!framed) return true;
    shown.set(framed.id, framed);
    const card = cardAsOf(framed, view.cards);
    // A heading does not tell two lanes of one name apart, so the board's own answer goes first.
    if (framed.lane !== laneHeadingOf(view, card)) lanes.set(card, framed.lane);
    return matches(card);
  });
}
