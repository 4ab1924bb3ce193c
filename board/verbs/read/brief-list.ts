// `list --brief`. A list can be the whole board, so each entry is kept until its card reads otherwise.
import type { BriefCardJson } from '../../contract/results.js';
import type { Parsed } from '../../contract/verbs.js';
import type { CardSet } from '../../model/card-set.js';
import type { Card } from '../../model/card.js';
import { isGrouped } from '../../model/graph.js';
import type { View } from '../context.js';
import { presentBriefly } from '../present.js';
import { listed } from './list.js';

const briefs = new WeakMap<Card, BriefCardJson>();

/** Whether a card reads the same whatever the time and the other cards are. */
function standsAlone(card: Card, cards: CardSet): boolean {
  return card.blockedBy.length === 0 && card.notBefore === null && !isGrouped(card, cards);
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
