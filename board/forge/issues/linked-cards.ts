// Finds the cards that are tied to issues.
import type { CardSet } from '../../model/card-set.js';
import { type Card, isOpen } from '../../model/card.js';
import type { ForgeSettings } from '../../model/forge-settings.js';
import { issueLine, issueNumberOf } from '../../model/issue-link.js';
import { isLanding } from '../../model/offer.js';

/** A card that is approved stays open until its work has landed. */
export function isLive(card: Card): boolean {
  return isOpen(card) || isLanding(card);
}

export function follows(card: Card): boolean {
  return issueLine(card, 'revision') !== null;
}

export class LinkedCards {
  private readonly found = new WeakMap<CardSet, { version: number; cards: Map<number, Card> }>();

  constructor(private readonly settings: ForgeSettings) {}

  /** By issue. An open card whose `Issue:` line a person typed counts if the issue has no other. */
  in(all: CardSet): ReadonlyMap<number, Card> {
    const earlier = this.found.get(all);
    if (earlier?.version === all.version) return earlier.cards;
    const cards = new Map<number, Card>();
    for (const card of all.all()) {
      const number = card.subtaskOf === null ? issueNumberOf(card, this.settings) : null;
      if (number === null) continue;
      const rival = cards.get(number);
      if (follows(card) ? !rival || !follows(rival) : !rival && isOpen(card))
        cards.set(number, card);
    }
    this.found.set(all, { version: all.version, cards });
    return cards;
  }
}
