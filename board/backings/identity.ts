// What every backing must agree on: the ids and keys of cards that have none written, and when two
// cards are the same.
import type { Card, Family } from '../model/card.js';
import { kindOfChange } from '../model/events.js';
import { derivedId } from '../model/ids.js';
import { hasSameRevision } from '../model/revision.js';
import type { Difference } from './backing.js';

const derivations = new WeakMap<Card, { parentId: string | null; place: number; id: string }>();

/**
 * Derives ids in board order. Cards with one title are numbered, and each takes the first number
 * whose id is free. So writing an id, retitling or archiving never changes another card's id.
 */
export class IdDeriver {
  private readonly nextPlace = new Map<string, number>();
  private readonly given = new Set<string>();

  constructor(private readonly isStored: (id: string) => boolean) {}

  idOf(card: Card, parentId: string | null, title: string = card.title): string {
    if (card.id !== '') return card.id;
    const seed = `${parentId} ${title}`;
    for (let place = this.nextPlace.get(seed) ?? 0; ; place += 1) {
      const known = derivations.get(card);
      const isKnown = known?.place === place && known.parentId === parentId;
      const id = isKnown ? known.id : derivedId(parentId, title, place);
      if (this.isStored(id) || this.given.has(id)) continue;
      if (!isKnown) derivations.set(card, { parentId, place, id });
      this.nextPlace.set(seed, place + 1);
      this.given.add(id);
      return id;
    }
  }
}

/** A subtask with no key gets the number of its position, or the next that is free. */
export function subtaskKeys<Key>(subtasks: readonly { key: Key | null }[]): (Key | string)[] {
  const taken = new Set<unknown>(subtasks.map((subtask) => subtask.key));
  let number = 0;
  return subtasks.map(({ key }, index) => {
    if (key !== null) return key;
    number = Math.max(number, index) + 1;
    while (taken.has(`c${number}`)) number += 1;
    return `c${number}`;
  });
}

const TIMES = ['createdBy', 'createdAt', 'startedAt', 'completedAt'] as const;

/** Whether two cards are equal, times included. */
export function isSameCard(a: Card, b: Card | undefined): boolean {
  if (a === b) return true;
  return !!b && hasSameRevision(a, b) && TIMES.every((key) => a.times[key] === b.times[key]);
}

/** Whether two families are equal, ignoring their times. */
export function isSameFamily(one: Family, other: Family): boolean {
  return (
    one.length === other.length && one.every((card, at) => hasSameRevision(card, other[at] ?? card))
  );
}

/** The cards that differ between two lists, paired by id. */
export function changedCards(before: readonly Card[], after: readonly Card[]): Difference['cards'] {
  const [was, is] = [before, after].map((cards) => new Map(cards.map((card) => [card.id, card])));
  return [...new Set([...before, ...after].map(({ id }) => id))]
    .map((id) => ({ before: was?.get(id), after: is?.get(id) }))
    .filter((pair) => kindOfChange(pair.before, pair.after) !== null);
}
