// Undoes a write whose files have not changed since, by giving them their earlier text.
import { placeNameOf } from '../../backings/backing.js';
import { textsBefore } from '../../held/saves/earlier-texts.js';
import { type CardChange, reordering } from '../../model/change.js';
import { type Fact, type FormerPlace, PINNED } from '../../model/facts.js';
import { hasSameRevision } from '../../model/revision.js';
import { type Work, map } from '../../model/work.js';
import type { Edit } from '../context.js';

/** A change that only returns a card to its place, as the event that it is. */
function asReordering(
  { cards, board }: Edit,
  change: CardChange,
  place: FormerPlace | undefined,
): CardChange {
  const { before: card, after, lane } = change;
  if (!card || !after || !place || !hasSameRevision(card, after)) return change;
  if (lane !== undefined && lane !== placeNameOf(board.backing, card)) return change;
  const anchor = cards.get(place.above[0] ?? place.below[0] ?? '');
  const side = place.above.length > 0 ? 'after' : 'before';
  return anchor ? reordering({ card, side, anchor }) : { ...change, kind: 'reordered' };
}

/** Says whether it could. */
export function* revertExactly(
  edit: Edit,
  facts: readonly Fact[],
  changes: readonly CardChange[],
  places: readonly FormerPlace[],
): Work<boolean> {
  const { board, draft } = edit;
  const { text } = board.backing;
  const files = text && board.isUpToDate && textsBefore(facts, { text, versions: board.versions });
  if (!files) return false;
  const placeOf = new Map(places.map((place) => [place.id, place]));
  yield* draft.revertingKnown(
    files,
    yield* map(changes, (each) => asReordering(edit, each, placeOf.get(each.before?.id ?? ''))),
  );
  // The ids that it wrote are gone again, and no save is to be blamed for that.
  const parts = facts.flatMap(({ card, part }) => (part === PINNED ? [[card, part] as const] : []));
  if (parts.length > 0) draft.add({ board: board.slug, type: 'overruled', parts });
  return true;
}
