// Finds which card of one version is which card of another.
import type { Card } from '../../model/card.js';
import { grouped } from '../../model/grouped.js';
import { type CardWords, PLACE_SCORES, cardWords, likelyPairs } from '../../model/retitled.js';
import type { Work } from '../../model/work.js';
import { Pairing, type Trio, type Versions, triosFrom } from './versions.js';

/** One version of a card, with what it can be matched by. */
export interface Matchable {
  readonly card: Card;
  /** Whether its id is written down, rather than derived from its title. */
  readonly isNamed: boolean;
  /** Equal for cards with the same content. */
  readonly text: string;
  /** A key for the status that its file and lane imply. */
  readonly place: string;
  /** Shared by versions that are known to be the same card. */
  readonly origin?: object | undefined;
  readonly subtasks?: readonly Card[];
}

/** Whether an id has the form of a derived one, even if it has been written down since. */
export function isDerived(id: string): boolean {
  return /^t_[0-9a-f]{12}$/.test(id);
}

/** A card that has no pair yet, between two that have. */
interface Unpaired extends CardWords {
  readonly item: Matchable;
  readonly above: Matchable | undefined;
  below: Matchable | undefined;
  /** All unpaired cards between the same two paired ones. */
  readonly run: readonly Matchable[];
}

function byLane(list: readonly Matchable[]): Matchable[][] {
  return [...grouped(list, ({ place }) => place).values()];
}

function unpairedIn(
  list: readonly Matchable[],
  candidates: ReadonlySet<Matchable>,
  landmarkOf: (item: Matchable) => Matchable | undefined,
): Unpaired[] {
  const unpaired: Unpaired[] = [];
  let above: Matchable | undefined;
  let run: Matchable[] = [];
  for (const item of list) {
    const landmark = landmarkOf(item);
    if (landmark) {
      for (const card of unpaired.slice(unpaired.length - run.length)) card.below = landmark;
      [above, run] = [landmark, []];
    } else if (candidates.has(item)) {
      const { title, body, acceptance, comments } = item.card;
      const texts = [
        body,
        ...acceptance.map(({ text }) => text),
        ...comments.map((comment) => comment.body),
        ...(item.subtasks ?? []).map((subtask) => subtask.title),
      ];
      run.push(item);
      const words = cardWords(title, texts.join('\n'));
      unpaired.push({ item, ...words, above, below: undefined, run });
    }
  }
  return unpaired;
}

function placeScore(old: Unpaired, now: Unpaired): number {
  const isInLane = old.item.place === now.item.place;
  const neighbours = Number(old.above === now.above) + Number(old.below === now.below);
  const isInPlace =
    neighbours === 2 &&
    old.run.length === now.run.length &&
    old.run.indexOf(old.item) === now.run.indexOf(now.item);
  if (!isInLane || neighbours === 0) return PLACE_SCORES.elsewhere;
  return isInPlace ? PLACE_SCORES.same : PLACE_SCORES.near;
}

/** One side's cards, and their pairs in the base so far. */
interface Matched {
  readonly list: readonly Matchable[];
  readonly pairing: Pairing<Matchable>;
}

/** A card with no written id gets a new one when retitled, so match it by its words and place. */
function pairByScore(base: readonly Matchable[], { list, pairing }: Matched, other: Matched): void {
  const [gone, come] = pairing.left;
  const lost = new Set(gone.filter(({ isNamed }) => !isNamed));
  const found = new Set(come.filter(({ card }) => isDerived(card.id)));
  if (lost.size * found.size === 0) return;
  // A card that has gone to another lane or file says nothing about its old neighbours.
  const landmarks = new Map([...pairing.pairs].filter(([now, old]) => now.place === old.place));
  const paired = new Set(landmarks.values());
  const olds = byLane(base).flatMap((lane) =>
    unpairedIn(lane, lost, (item) => (paired.has(item) ? item : undefined)),
  );
  const nows = byLane(list).flatMap((lane) =>
    unpairedIn(lane, found, (item) => landmarks.get(item)),
  );
  const twins = new Map(other.pairing.left[1].map((item) => [item.card.id, item]));
  for (const { old, now } of likelyPairs(olds, nows, placeScore)) {
    // If both sides have the new card, it must match the old one on both sides or on neither.
    const twin = twins.get(now.item.card.id);
    if (!pairing.isFree(old.item, now.item)) continue;
    if (twin && !other.pairing.isFree(old.item, twin)) continue;
    pairing.join(old.item, now.item);
    if (twin) other.pairing.join(old.item, twin);
  }
}

function idAndTitle({ card }: Matchable): string {
  return `${card.id} ${card.title}`;
}

function derivedTitle({ card }: Matchable): string | false {
  return isDerived(card.id) && card.title;
}

function pairWithBase<T extends Matchable>(base: readonly T[], side: readonly T[]): Pairing<T> {
  return new Pairing(base, side)
    .by(({ origin }) => origin)
    .by((item) => item.isNamed && idAndTitle(item))
    .by(({ isNamed, card }) => isNamed && card.id)
    .by(({ isNamed, place, text }) => !isNamed && `${place}\n${text}`)
    .by(({ isNamed, text }) => !isNamed && text)
    .by(
      ({ card }) => card.id,
      ({ isNamed, card }) => isNamed && card.id,
    );
}

/** Pairs the cards that neither a written id nor equal text has matched. */
function pairEdited(base: readonly Matchable[], side: Matched, other: Matched): void {
  const { pairing } = side;
  const texts = new Map([...other.pairing.pairs].map(([now, old]) => [old, now.text]));
  pairing.by(
    (old) => texts.get(old),
    ({ text }) => text,
  );
  const titles = grouped(pairing.left[0], derivedTitle);
  const titleOf = ({ card }: Matchable): string => card.title;
  pairing.by((old) => titles.get(old.card.title)?.length === 1 && derivedTitle(old), titleOf);
  pairByScore(base, side, other);
  pairing.by(derivedTitle, titleOf);
}

/** Two authors can give one number to different cards, so an id of theirs is not enough. */
function pairAdded<T extends Matchable>(ours: readonly T[], theirs: readonly T[]): Pairing<T> {
  return new Pairing(ours, theirs)
    .by(({ text }) => text)
    .by((item) => (item.card.id.startsWith('t_') ? item.card.id : idAndTitle(item)))
    .by(derivedTitle);
}

/** Groups the cards of the three lists, so that each trio holds the versions of one card. */
export function* findingTrios<T extends Matchable>(lists: Versions<readonly T[]>): Work<Trio<T>[]> {
  const { base, ours, theirs } = lists;
  const own = { list: ours, pairing: pairWithBase(base, ours) };
  yield;
  const published = { list: theirs, pairing: pairWithBase(base, theirs) };
  yield;
  pairEdited(base, published, own);
  yield;
  pairEdited(base, own, published);
  yield;
  return triosFrom(base, own.pairing, published.pairing, pairAdded);
}
