// The facts that a write logs of each card, from the card as it was and as the backing has stored it.
import { type Backing, placeNameOf } from '../backings/backing.js';
import type { Card } from '../model/card.js';
import { type Fact, LANE, PINNED, factsToLog } from '../model/facts.js';

/** A changed card, as it was before the write. */
export interface Original {
  readonly card: Card | undefined;
  readonly lane: string | null;
  readonly isPinned: boolean;
}

const ABSENT: Original = { card: undefined, lane: null, isPinned: true };

export function originalOf(backing: Backing, card: Card | undefined): Original {
  if (!card) return ABSENT;
  const isPinned = backing.text?.isIdWritten(card) ?? true;
  return { card, lane: placeNameOf(backing, card), isPinned };
}

export function factsSince(backing: Backing, card: string, original: Original): Fact[] {
  const { card: before, lane, isPinned } = original;
  const after = backing.cards.get(card);
  const facts = factsToLog(before, after);
  const laneNow = lane !== null && after?.subtaskOf === null ? placeNameOf(backing, after) : lane;
  if (laneNow !== lane)
    facts.push({ card, family: card, part: LANE, before: lane, after: laneNow });
  if (!isPinned && after && backing.text?.isIdWritten(after)) {
    const family = after.subtaskOf ?? card;
    facts.push({ card, family, part: PINNED, before: false, after: true });
  }
  return facts;
}
