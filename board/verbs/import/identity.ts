// Which card each record is. A card's id is a hash of what identifies its record, so any clone can
// tell what has been imported from the board alone, and two clones that import one file agree.
import { hash } from 'node:crypto';
import type { Arrival } from '../../interchange/arrival.js';
import type { Notes } from '../../interchange/notes.js';
import type { Card } from '../../model/card.js';
import { DAY_S } from '../../model/dates.js';
import { grouped } from '../../model/grouped.js';
import { idPrefix } from '../../model/ids.js';
import { referenceKey } from '../../model/notation.js';
import { fold } from '../../model/text.js';
import { lettersOf } from '../../model/vocabulary.js';
import { type Work, forEach } from '../../model/work.js';
import type { View } from '../context.js';

/** An id made from an old id has this much from that, and the rest from the title that it had then. */
const STEM_LENGTH = 't_'.length + 8;
const ID_LENGTH = 't_'.length + 12;

/** Stored boards go by these hashes, so what goes into them must never change. */
function idFrom(...parts: readonly (string | number | null)[]): string {
  return `t_${hash('sha256', JSON.stringify(parts))}`.slice(0, ID_LENGTH);
}

export interface Origin {
  readonly format: string;
  /** What the caller calls the source, if anything. */
  readonly name: string | undefined;
}

export class Identity {
  /** Counts the earlier sources of this format that had the same ids for other tasks. */
  series: number = 0;
  private readonly byStem: Map<string, Card[]>;
  /** Whether the records that bring an id of ours are about the cards that have those ids here. */
  private isSameBoard = false;
  private readonly copies = new Map<string, number>();
  private readonly numberedIds = new Map<Arrival, string>();
  private readonly exactIds = new Set<string>();

  constructor(
    private readonly view: View,
    private readonly origin: Origin,
  ) {
    const { cards } = view;
    const derived = cards.all().filter(({ id }) => id.length === ID_LENGTH);
    this.byStem = grouped(derived, ({ id }) => id.slice(0, STEM_LENGTH));
  }

  /** Compares all the records with the board. Call it first. */
  *survey(arrivals: readonly Arrival[]): Work {
    const { cards } = this.view;
    const ours = arrivals.filter(({ card }) => card.id !== '');
    this.isSameBoard =
      (yield* this.agreement(ours, ({ card }) => cards.withName(card.id))) !== 'other';
    const numbered = arrivals.filter((each) => each.oldId && !each.uid && each.card.id === '');
    this.series = yield* this.findSeries(numbered);
    yield* forEach(numbered, (arrival) => {
      const id = this.idIn(this.series, arrival);
      this.numberedIds.set(arrival, id);
      this.exactIds.add(id);
    });
  }

  /**
   * The id of the record's card, which is on the board if it has been imported. Call it once for each
   * record. `parent` is the id of the record that holds it.
   */
  idOf(arrival: Arrival, parent: string | null, keepsAuthorsIds: boolean, notes: Notes): string {
    const { cards } = this.view;
    const { format, name = null } = this.origin;
    const { card, oldId, uid, place } = arrival;
    if (card.id !== '') return this.ownIdOf(arrival, keepsAuthorsIds);
    if (uid !== undefined) return idFrom(format, uid);
    const id = this.numberedIds.get(arrival);
    if (id === undefined || oldId === undefined) {
      const seed = idFrom(format, name, parent, fold(card.title));
      const earlier = this.copies.get(seed) ?? 0;
      this.copies.set(seed, earlier + 1);
      return idFrom(seed, earlier);
    }
    if (cards.get(id)) return id;
    // A source whose titles have mostly changed passes for another, but what it has not changed is known.
    for (let series = 0; series < this.series; series += 1) {
      const same = cards.get(this.idIn(series, arrival));
      if (same?.body === card.body && !this.isOfAnotherDate(arrival, same)) return same.id;
    }
    // A table that was exported from this board knows a card by its author's id.
    const named = cards.get(oldId);
    if (named && this.isAlike(arrival, named)) return named.id;
    const retitled = this.earlier(oldId).find(
      (each) => !this.exactIds.has(each.id) && !this.isOfAnotherDate(arrival, each),
    );
    if (!retitled) return id;
    if (!this.isAlike(arrival, retitled)) {
      const note =
        'an id that was imported under another title (if it is another task, give --source)';
      notes.add(place, note, oldId);
    }
    return retitled.id;
  }

  /** The card that an earlier import from this source made for a record that is not here now. */
  importedAs(reference: string): Card | undefined {
    return this.view.cards.get(idFrom(this.origin.format, reference)) ?? this.earlier(reference)[0];
  }

  milestoneId(title: string): string {
    return idFrom('milestone', fold(title));
  }

  private ownIdOf(arrival: Arrival, keepsAuthorsIds: boolean): string {
    const { cards } = this.view;
    const { id, title } = arrival.card;
    const substitute = idFrom(id, fold(title));
    if (cards.get(substitute)) return substitute;
    const [there] = cards.withName(id);
    if (there) return this.isSameBoard || this.isAlike(arrival, there) ? there.id : substitute;
    return keepsAuthorsIds || idPrefix(id) === id ? id : substitute;
  }

  private stemIn(series: number, oldId: string): string {
    const { format, name = null } = this.origin;
    return idFrom(format, name, series, referenceKey(oldId)).slice(0, STEM_LENGTH);
  }

  private idIn(series: number, { oldId = '', card }: Arrival): string {
    return this.stemIn(series, oldId) + idFrom(fold(card.title)).slice(STEM_LENGTH);
  }

  /** The name tells such a card from one whose id only happens to start alike. */
  private earlier(oldId: string, series: number = this.series): Card[] {
    if (this.byStem.size === 0) return [];
    return (this.byStem.get(this.stemIn(series, oldId)) ?? []).filter(
      ({ name }) => name === null || lettersOf(name).includes(lettersOf(oldId)),
    );
  }

  private isOfAnotherDate({ card: { times } }: Arrival, card: Card): boolean {
    const [given, known] = [times.createdAt, this.view.timesOf(card).createdAt];
    // Two clones in different zones read a time that has none up to a day apart.
    return given !== null && known !== null && Math.abs(given - known) > 2 * DAY_S;
  }

  private isAlike({ card: given }: Arrival, card: Card): boolean {
    if (fold(given.title) === fold(card.title)) return true;
    if (given.body !== '' && given.body === card.body) return true;
    // Many tasks are made on one day, and few at one second.
    const { createdAt } = given.times;
    const isPrecise = createdAt !== null && (createdAt % 900 !== 0 || given.id !== '');
    return isPrecise && createdAt === this.view.timesOf(card).createdAt;
  }

  /** Whether most of the records whose ids the board has are about the same tasks as its cards. */
  private *agreement(
    arrivals: readonly Arrival[],
    cardsFor: (arrival: Arrival) => readonly Card[],
    isSame: (arrival: Arrival, card: Card) => boolean = () => false,
  ): Work<'same' | 'other' | 'unknown'> {
    let [met, agreed] = [0, 0];
    yield* forEach(arrivals, (arrival) => {
      const cards = cardsFor(arrival);
      if (cards.length > 0) met += 1;
      if (cards.some((card) => isSame(arrival, card) || this.isAlike(arrival, card))) agreed += 1;
    });
    return met === 0 ? 'unknown' : 2 * agreed >= met ? 'same' : 'other';
  }

  private *findSeries(numbered: readonly Arrival[]): Work<number> {
    // A source that has a name is the same whatever has become of its titles.
    if (this.origin.name !== undefined) return 0;
    for (let series = 0; ; series += 1) {
      const agreement = yield* this.agreement(
        numbered,
        ({ oldId = '' }) => this.earlier(oldId, series),
        (arrival, card) => card.id === this.idIn(series, arrival),
      );
      if (agreement !== 'other') return series;
    }
  }
}
