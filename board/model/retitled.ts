// A card with no written id goes by its title, so a save that retitles it seems to swap it for another.
import { distance } from 'fastest-levenshtein';
import { fold } from './text.js';

export interface Titled {
  readonly id: string;
  readonly title: string;
  readonly subtaskOf: string | null;
}

const MOST_COMPARED = 10_000;

/** From 0 to 1. A title that only grew or shrank is much like the old one, however long it is. */
function likeness(one: Titled, other: Titled): number {
  const [a, b] = [fold(one.title), fold(other.title)];
  const shared = 1 - distance(a, b) / Math.max(a.length, b.length, 1);
  return a.includes(b) || b.includes(a) ? Math.max(shared, 0.5) : shared;
}

/** For the ids of cards that went, the id of the card that came and is most like it. */
export function pairRetitled(
  gone: readonly Titled[],
  come: readonly Titled[],
): Map<string, string> {
  const pairs = new Map<string, string>();
  if (gone.length * come.length > MOST_COMPARED) return pairs;
  const free = new Set(come);
  const isHead = (card: Titled): boolean => card.subtaskOf === null;
  for (const card of [...gone.filter(isHead), ...gone.filter((each) => !isHead(each))]) {
    const parent = card.subtaskOf && (pairs.get(card.subtaskOf) ?? card.subtaskOf);
    const [best] = [...free]
      .filter((other) => other.subtaskOf === parent && likeness(card, other) >= 0.5)
      .toSorted((a, b) => likeness(card, b) - likeness(card, a));
    if (!best) continue;
    free.delete(best);
    pairs.set(card.id, best.id);
  }
  return pairs;
}
