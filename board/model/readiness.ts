import type { CardSet } from './card-set.js';
import type { Card, Instant } from './card.js';
import { instantOf } from './dates.js';

export const STATUSES = [
  'triage',
  'todo',
  'scheduled',
  'ready',
  'running',
  'blocked',
  'review',
  'done',
  'archived',
] as const;
export type Status = (typeof STATUSES)[number];

/** The ids of a card's blockers; a reference that names no single card stays as written. */
export function blockerIds(card: Card, cards: CardSet): string[] {
  return card.blockedBy.map((reference) => cards.resolve(reference)?.id ?? reference);
}

/** The blockers that are not done, cancelled and unknown ones included. */
export function openBlockers(card: Card, cards: CardSet): string[] {
  return blockerIds(card, cards).filter((id) => cards.resolve(id)?.status !== 'done');
}

/** Readiness is derived, so finishing one card never rewrites another. */
export function statusOf(card: Card, cards: CardSet, now: Instant): Status {
  if (card.archived || card.status === 'cancelled') return 'archived';
  if (card.status === 'done') return 'done';
  if (card.paused || card.waitingOn.length > 0) return 'blocked';
  if (card.status !== 'todo') return card.status;
  if (card.notBefore !== null && instantOf(card.notBefore) > now) return 'scheduled';
  const held = card.blockedBy.some((reference) => cards.resolve(reference)?.status !== 'done');
  return held || card.subtaskOf !== null ? 'todo' : 'ready';
}

/** Higher priority first; the sort is stable, so board order breaks ties. */
export function inWorkOrder(cards: readonly Card[]): Card[] {
  return cards.toSorted((a, b) => b.priority - a.priority);
}
