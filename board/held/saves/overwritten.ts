// Finds the recent writes that a save has taken back, so that they can be reported and restored.
import type { Backing } from '../../backings/backing.js';
import type { Card } from '../../model/card.js';
import type { CardChange } from '../../model/change.js';
import { Comparison } from '../../model/comparison.js';
import type { LoggedFact, Loss } from '../../model/facts.js';
import { STRIDE, type Work } from '../../model/work.js';
import type { Writes } from '../../state/writes.js';

export interface Overwritten {
  /** The parts that no longer have the value that was last written. */
  readonly overruled: readonly (readonly [card: string, part: string])[];
  /** For each, the write that was taken back, or replaced by an editor that may not have seen it. */
  readonly lost: readonly LoggedFact[];
  readonly losses: readonly Loss[];
}

export interface Saved {
  /** Null for a save that was made while no owner was up. */
  readonly changes: readonly CardChange[] | null;
  /** The cards that a merge changed, as they were saved. */
  readonly beforeMerge: ReadonlyMap<string, Card | undefined>;
  readonly hasTyping: boolean;
}

/** A card with no written id goes and comes when it is retitled, so only a net loss counts. */
function losesCards(changes: readonly CardChange[]): boolean {
  return (
    changes.filter(({ after }) => !after).length > changes.filter(({ before }) => !before).length
  );
}

function isIdWritten({ cards, text }: Backing, card: Card): boolean {
  return cards.get(card.id) === card && (text?.isIdWritten(card) ?? true);
}

/** Whether the board shows every write. After a large one, `overwrittenBy` would take long to say so. */
export function* showsAllWrites(board: string, backing: Backing, writes: Writes): Work<boolean> {
  for (const facts of writes.currentFactPages(board)) {
    const now = new Comparison(
      (id) => backing.cards.get(id),
      () => undefined,
      (card) => isIdWritten(backing, card),
    );
    if (now.broken(facts).length > 0) return false;
    if (facts.length >= STRIDE) yield;
  }
  return true;
}

export function overwrittenBy(
  { changes, beforeMerge, hasTyping }: Saved,
  board: string,
  backing: Backing,
  writes: Writes,
): Overwritten {
  const { cards, text } = backing;
  const earlier = new Map(
    changes?.map(({ before, after }) => [(before ?? after)?.id ?? '', before]),
  );
  const comparing = (lookUp: (id: string) => Card | undefined): Comparison =>
    new Comparison(
      lookUp,
      (id) => earlier.get(id),
      (card) => isIdWritten(backing, card),
    );
  const now = comparing((id) => cards.get(id));
  const facts = writes.currentFacts(board, changes ? [...earlier.keys()] : undefined);
  const broken = now.broken(facts);
  const replaced = broken.flatMap((chain) => now.replaced(chain, facts) ?? []);
  const oldest = replaced.reduce((least, { write }) => Math.min(least, write), Infinity);
  const asSaved = comparing((id) => (beforeMerge.has(id) ? beforeMerge.get(id) : cards.get(id)));
  const seen = oldest < Infinity ? asSaved.lastSeen(writes.currentFactsSince(board, oldest)) : 0;
  const unseen = new Set(replaced.filter(({ write, author }) => author && write > seen));
  const lost = broken.map((chain) => [
    ...now.takenBack(chain, facts),
    ...chain.filter((fact) => unseen.has(fact)),
  ]);
  const chains = broken.filter((_, at) => lost[at]?.length);
  const losses = now.losses(chains);
  // A card that was a file has no versions left to go back to, and a save with typing is not reversed.
  const keepsRemoved = text?.hasFilePerCard || (hasTyping && losesCards(changes ?? []));
  const known = new Set(losses.map(({ id }) => id));
  const removed = (keepsRemoved ? (changes ?? []) : []).flatMap(({ before, after }) =>
    before && !after && !known.has(before.id) ? [{ id: before.id, base: null, wrote: before }] : [],
  );
  return {
    overruled: broken.flatMap(([fact]) => (fact ? [[fact.card, fact.part] as const] : [])),
    lost: lost.flatMap((undone) => undone.find(({ author }) => author) ?? undone[0] ?? []),
    losses: losses.concat(removed),
  };
}
