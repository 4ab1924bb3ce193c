// Finds the cards that are tied to issues.
import type { CardSet } from '../../model/card-set.js';
import { BLANK_CARD, type Card, isOpen } from '../../model/card.js';
import type { ForgeSettings } from '../../model/forge-settings.js';
import { issueLine, issueNumberOf } from '../../model/issue-link.js';

export function follows(card: Card): boolean {
  return issueLine(card, 'revision') !== null;
}

export class LinkedCards {
  private readonly found = new WeakMap<CardSet, { version: number; cards: Map<number, Card> }>();
  private readonly numbers = new WeakMap<Card, number | null>();

  constructor(private readonly settings: ForgeSettings) {}

  /** By issue. An open card whose `Issue:` line a person typed counts if the issue has no other. */
  in(all: CardSet): ReadonlyMap<number, Card> {
    const earlier = this.found.get(all);
    if (earlier?.version === all.version) return earlier.cards;
    const cards = new Map<number, Card>();
    for (const card of all.all()) {
      const number = card.subtaskOf === null ? this.numberOf(card) : null;
      if (number === null) continue;
      const rival = cards.get(number);
      if (follows(card) ? !rival || !follows(rival) : !rival && isOpen(card))
        cards.set(number, card);
    }
    this.found.set(all, { version: all.version, cards });
    return cards;
  }

  private numberOf(card: Card): number | null {
    if (card.fields === BLANK_CARD.fields) return null;
    if (!this.numbers.has(card)) this.numbers.set(card, issueNumberOf(card, this.settings));
    return this.numbers.get(card) ?? null;
  }
}
