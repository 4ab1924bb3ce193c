// Notes where the cards of one write stood, so that `undo` can put them back there.
import type { Backing } from '../backings/backing.js';
import type { Card } from '../model/card.js';
import type { CardChange } from '../model/change.js';
import { type Fact, type FormerPlace, PLACES, aboutWrite } from '../model/facts.js';
import { type Work, filter, flatMap, forEach } from '../model/work.js';
import { keepsStage } from './family-changes.js';

/** On each side. More than one, since a neighbour may itself move or go. */
const NEIGHBOURS = 3;
/** For more cards than this, one pass over the board is quicker than a search for each. */
const FEW_CARDS = 16;

function listOf({ lanes, groups }: Backing, card: Card): Pick<FormerPlace, 'lane' | 'groups'> {
  return { lane: lanes?.laneOf(card) ?? null, groups: groups?.groupsOf(card) ?? [] };
}

/** Whether the card is written in the lane and the group of this place. */
export function isInListOf(backing: Backing, card: Card, place: FormerPlace): boolean {
  const { lane, groups } = listOf(backing, card);
  return !card.archived && lane === place.lane && groups.join('\n') === place.groups.join('\n');
}

/** The places of these cards, top first. */
function* placesOf(backing: Backing, wanted: ReadonlySet<Card>): Work<FormerPlace[]> {
  const all = backing.cards.all();
  const neighboursOf = (card: Card, from: number, step: number): string[] => {
    const ids: string[] = [];
    for (let at = from + step, other = all[at]; other; other = all[(at += step)]) {
      if (card.subtaskOf === null && other.subtaskOf !== null) continue;
      if (other.subtaskOf !== card.subtaskOf || other.archived) break;
      if (backing.groups?.areInOneList(card, other) === false) break;
      if (ids.push(other.id) === NEIGHBOURS) break;
    }
    return ids;
  };
  const indexes =
    wanted.size > FEW_CARDS
      ? all.flatMap((card, at) => (wanted.has(card) ? at : []))
      : [...wanted].map((card) => all.indexOf(card)).toSorted((a, b) => a - b);
  return yield* flatMap(indexes, (at) => {
    const card = all[at];
    if (!card) return [];
    const [above, below] = [neighboursOf(card, at, -1), neighboursOf(card, at, 1)];
    return [{ id: card.id, ...listOf(backing, card), above, below }];
  });
}

export class FormerPlaces {
  /** In the order in which to put them back: the last step first. */
  private places: FormerPlace[] = [];
  private readonly noted = new Set<string>();
  private readonly reordered = new Set<string>();

  constructor(private readonly backing: Backing) {}

  /** Notes the places of the cards that `stage` may move, unless it throws. */
  *around(changes: readonly CardChange[], stage: Work): Work {
    const { backing, noted } = this;
    const hasLanes = (backing.lanes?.all().length ?? 0) > 0;
    const moving = new Set<Card>();
    yield* forEach(changes, (change) => {
      const { kind, before, after, lane } = change;
      if (!before || !after || before.archived || noted.has(before.id)) return;
      const mayLeave = lane !== undefined || after.archived || (hasLanes && !keepsStage(change));
      const movesLines = backing.lanes && before.subtaskOf === null && mayLeave;
      const card = kind === 'reordered' || movesLines ? backing.cards.get(before.id) : undefined;
      if (card) moving.add(card);
    });
    const places = moving.size > 0 ? yield* placesOf(backing, moving) : [];
    yield* stage;
    for (const { id } of places) noted.add(id);
    if (places.length > 0) this.places = places.concat(this.places);
    for (const { kind, before } of changes)
      if (kind === 'reordered' && before) this.reordered.add(before.id);
  }

  /** One fact with all the places that a card has left, if there are any. */
  *facts(): Work<Fact[]> {
    const { backing, reordered } = this;
    const left = yield* filter(this.places, (place) => {
      const card = backing.cards.get(place.id);
      return card && (reordered.has(card.id) || !isInListOf(backing, card, place));
    });
    return left.length > 0 ? [aboutWrite(PLACES, left)] : [];
  }
}
