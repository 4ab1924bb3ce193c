import type { Reload } from '../backings/backing.js';
import type { CardSet } from '../model/card-set.js';
import type { Card } from '../model/card.js';
import { kindOfChange } from '../model/events.js';
import type { Happening } from './history.js';

/** Adds up reloads until the files are steady, so that half a save is not taken for deletions. */
export class OutsideEdits {
  /** Each touched card as it was before the first of these reloads. */
  private readonly before = new Map<string, Card | undefined>();

  note({ removed, added }: Reload): void {
    for (const card of removed.flat())
      if (!this.before.has(card.id)) this.before.set(card.id, card);
    for (const { id } of added.flat()) if (!this.before.has(id)) this.before.set(id, undefined);
  }

  happenings(cards: CardSet): Happening[] {
    return [...this.before].flatMap(([id, before]) => {
      const after = cards.get(id);
      const kind = kindOfChange(before, after);
      return kind ? [{ before, after, kind }] : [];
    });
  }

  clear(): void {
    this.before.clear();
  }
}
