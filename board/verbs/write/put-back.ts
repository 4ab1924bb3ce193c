// Returns cards to the places that a write took them from, on a board that has changed since.
import { isInListOf } from '../../held/former-places.js';
import type { Card } from '../../model/card.js';
import type { CardChange } from '../../model/change.js';
import type { FormerPlace } from '../../model/facts.js';
import { unmoved } from '../../model/merge-order.js';
import type { Beside, Placement } from '../../model/placement.js';
import { type Work, attempting, flatMap } from '../../model/work.js';
import type { Edit } from '../context.js';

/** The lane and the group to send a card back to. One that another write has moved on stays there. */
export function destinationOf(
  { board: { backing } }: Edit,
  card: Card | undefined,
  formerLane: unknown,
  place: FormerPlace | undefined,
): Pick<CardChange, 'lane' | 'group'> {
  const lanes = [...(backing.lanes?.all() ?? []), ...(backing.lanes?.topics() ?? [])];
  const lane = lanes.find(({ name }) => name === formerLane)?.name;
  if (!card || !place || isInListOf(backing, card, place)) return { lane };
  const isInLane = card.archived || backing.lanes?.laneOf(card) === place.lane;
  if (lane === undefined && !isInLane) return {};
  // No group has the empty name, so that stands for none.
  return { lane: lane ?? place.lane ?? undefined, group: place.groups[0] ?? '' };
}

class Returns {
  private readonly indexes: ReadonlyMap<Card, number>;
  private readonly returning: ReadonlySet<string>;
  /** The returning cards that have been given their places, and so can mark another's. */
  private readonly settled = new Set<string>();

  constructor(
    private readonly edit: Edit,
    places: readonly FormerPlace[],
  ) {
    this.indexes = new Map(edit.cards.all().map((card, at) => [card, at]));
    this.returning = new Set(places.map(({ id }) => id));
  }

  placementOf(card: Card, place: FormerPlace): Placement | undefined {
    const beside = this.besideNeighbour(card, place) ?? this.atTop(card, place);
    this.settled.add(card.id);
    return beside && { card, ...beside };
  }

  /** The nearest neighbour that is still in the list, and has not itself been moved within it. */
  private besideNeighbour(card: Card, place: FormerPlace): Beside | undefined {
    const { cards, board } = this.edit;
    const { above, below } = place;
    const stayed = [...above.toReversed(), ...below].flatMap((id) => {
      const other = this.returning.has(id) ? undefined : cards.get(id);
      const isThere =
        other?.subtaskOf === card.subtaskOf && isInListOf(board.backing, other, place);
      return isThere ? other : [];
    });
    const indexOf = (other: Card): number => this.indexes.get(other) ?? 0;
    const inPlace = unmoved(
      stayed,
      stayed.toSorted((a, b) => indexOf(a) - indexOf(b)),
    );
    for (let distance = 0; distance < Math.max(above.length, below.length); distance += 1) {
      for (const [side, ids] of [
        ['after', above],
        ['before', below],
      ] as const) {
        const anchor = cards.get(ids[distance] ?? '');
        if (anchor && (inPlace.has(anchor) || this.settled.has(anchor.id))) return { side, anchor };
      }
    }
    return undefined;
  }

  /** For a card that was the first of its list, when those that were below it have all left. */
  private atTop(card: Card, place: FormerPlace): Beside | undefined {
    const { cards, board } = this.edit;
    if (place.above.length > 0) return undefined;
    const isPeer = (other: Card): boolean =>
      other.subtaskOf === card.subtaskOf &&
      !this.returning.has(other.id) &&
      isInListOf(board.backing, other, place);
    const anchor = cards.all().find(isPeer);
    return anchor && { side: 'before', anchor };
  }
}

/** Call once the cards are back in their lanes. One that is not, or cannot move, stays where it is. */
export function* putBack(edit: Edit, places: readonly FormerPlace[]): Work {
  const { cards, board, draft, warn } = edit;
  if (places.length === 0) return;
  const returns = new Returns(edit, places);
  const placements = yield* flatMap(places, (place) => {
    const card = cards.get(place.id);
    const isBack =
      card && !card.archived && (board.backing.lanes?.laneOf(card) ?? null) === place.lane;
    const placement = isBack && returns.placementOf(card, place);
    return placement ? [placement] : [];
  });
  const outcome = yield* attempting(draft.placing(placements));
  if ('error' in outcome) warn(`the old order could not be put back: ${outcome.error.message}`);
}
