// Finds which card of one version is which card of another.
import type { Card } from '../../model/card.js';
import { grouped } from '../../model/facts.js';
import { Pairing } from './pairing.js';
import { type Trio, type Versions, wordsIn } from './versions.js';

/** What a card is recognised by. */
export interface Likeness {
  readonly card: Card;
  /** Whether its id is written down, rather than derived from its title. */
  readonly isNamed: boolean;
  /** Equal for cards that say the same. */
  readonly text: string;
  /** Its file and lane. */
  readonly place: string;
  /** Shared by versions that are known to be the same card. */
  readonly origin?: object | undefined;
  readonly subtasks?: readonly Card[];
}

/** True also once a verb has written the id down. */
export function isDerived(id: string): boolean {
  return /^t_[0-9a-f]{12}$/.test(id);
}

function overlap(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  const shared = [...one].filter((word) => other.has(word)).length;
  return shared === 0 ? 0 : (2 * shared) / (one.size + other.size);
}

/** A card that has no pair yet, between two that have. */
interface Stray {
  readonly item: Likeness;
  readonly title: ReadonlySet<string>;
  readonly content: ReadonlySet<string>;
  readonly above: Likeness | undefined;
  below: Likeness | undefined;
  /** The strays between the same two cards. */
  readonly run: readonly Likeness[];
}

function byLane(list: readonly Likeness[]): Likeness[][] {
  return [...grouped(list, ({ place }) => place).values()];
}

function straysIn(
  list: readonly Likeness[],
  candidates: ReadonlySet<Likeness>,
  landmarkOf: (item: Likeness) => Likeness | undefined,
): Stray[] {
  const strays: Stray[] = [];
  let above: Likeness | undefined;
  let run: Likeness[] = [];
  for (const item of list) {
    const landmark = landmarkOf(item);
    if (landmark) {
      for (const stray of strays.slice(strays.length - run.length)) stray.below = landmark;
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
      const words = { title: wordsIn(title), content: wordsIn(texts.join('\n')) };
      strays.push({ item, ...words, above, below: undefined, run });
    }
  }
  return strays;
}

/** Reached by the very same place, by a title or a text that is much alike, or by some of each. */
const SAME_CARD = 0.75;
const MOST_COMPARISONS = 250_000;

function resemblance(old: Stray, now: Stray): number {
  const isInLane = old.item.place === now.item.place;
  const neighbours = Number(old.above === now.above) + Number(old.below === now.below);
  const isInPlace =
    neighbours === 2 &&
    old.run.length === now.run.length &&
    old.run.indexOf(old.item) === now.run.indexOf(now.item);
  const place = !isInLane || neighbours === 0 ? 0 : isInPlace ? 1 : 0.4;
  const content = overlap(old.content, now.content);
  const isUnlike = content === 0 && old.content.size > 0 && now.content.size > 0;
  return place + overlap(old.title, now.title) + (isUnlike ? -0.5 : 2 * content);
}

/** One side's cards, and their pairs in the base so far. */
interface Matched {
  readonly list: readonly Likeness[];
  readonly pairing: Pairing<Likeness>;
}

/** A card with no id gets another when its title changes, so it is known by all the rest. */
function pairRetitled(base: readonly Likeness[], { list, pairing }: Matched, other: Matched): void {
  const [gone, come] = pairing.left;
  const lost = new Set(gone.filter(({ isNamed }) => !isNamed));
  const found = new Set(come.filter(({ card }) => isDerived(card.id)));
  if (lost.size * found.size === 0 || lost.size * found.size > MOST_COMPARISONS) return;
  // A card that has gone to another lane or file says nothing about its old neighbours.
  const landmarks = new Map([...pairing.pairs].filter(([now, old]) => now.place === old.place));
  const paired = new Set(landmarks.values());
  const olds = byLane(base).flatMap((lane) =>
    straysIn(lane, lost, (item) => (paired.has(item) ? item : undefined)),
  );
  const nows = byLane(list).flatMap((lane) => straysIn(lane, found, (item) => landmarks.get(item)));
  const likely = olds
    .flatMap((old) => nows.map((now) => ({ old, now, score: resemblance(old, now) })))
    .filter(({ score }) => score >= SAME_CARD)
    .toSorted((a, b) => b.score - a.score);
  const twins = new Map(other.pairing.left[1].map((item) => [item.card.id, item]));
  for (const { old, now } of likely) {
    // A card that both sides have is the old one on both, or on neither.
    const twin = twins.get(now.item.card.id);
    if (!pairing.isFree(old.item, now.item)) continue;
    if (twin && !other.pairing.isFree(old.item, twin)) continue;
    pairing.join(old.item, now.item);
    if (twin) other.pairing.join(old.item, twin);
  }
}

function idAndTitle({ card }: Likeness): string {
  return `${card.id} ${card.title}`;
}

function derivedTitle({ card }: Likeness): string | false {
  return isDerived(card.id) && card.title;
}

function pairWithBase<T extends Likeness>(base: readonly T[], side: readonly T[]): Pairing<T> {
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

/** Pairs the cards that no written id and no equal text gave away. */
function pairEdited(base: readonly Likeness[], side: Matched, other: Matched): void {
  const { pairing } = side;
  const texts = new Map([...other.pairing.pairs].map(([now, old]) => [old, now.text]));
  pairing.by(
    (old) => texts.get(old),
    ({ text }) => text,
  );
  const titles = grouped(pairing.left[0], derivedTitle);
  const titleOf = ({ card }: Likeness): string => card.title;
  pairing.by((old) => titles.get(old.card.title)?.length === 1 && derivedTitle(old), titleOf);
  pairRetitled(base, side, other);
  pairing.by(derivedTitle, titleOf);
}

/** Two authors can give one number to different cards, so an id of theirs is not enough. */
function pairAdded<T extends Likeness>(ours: readonly T[], theirs: readonly T[]): Map<T, T> {
  return new Pairing(ours, theirs)
    .by(({ text }) => text)
    .by((item) => (item.card.id.startsWith('t_') ? item.card.id : idAndTitle(item)))
    .by(derivedTitle).pairs;
}

/** Every card of the three lists, once. */
export function triosOf<T extends Likeness>({
  base,
  ours,
  theirs,
}: Versions<readonly T[]>): Trio<T>[] {
  const inverse = (pairs: Map<T, T>): Map<T, T> => new Map([...pairs].map(([a, b]) => [b, a]));
  const own = { list: ours, pairing: pairWithBase(base, ours) };
  const published = { list: theirs, pairing: pairWithBase(base, theirs) };
  pairEdited(base, published, own);
  pairEdited(base, own, published);
  const [ourBases, theirBases] = [own.pairing.pairs, published.pairing.pairs];
  const [ourCopies, theirCopies] = [inverse(ourBases), inverse(theirBases)];
  const ourNew = ours.filter((item) => !ourBases.has(item));
  const theirNew = theirs.filter((item) => !theirBases.has(item));
  const twins = pairAdded(ourNew, theirNew);
  const twinned = new Set(twins.values());
  return [
    ...base.map((item) => ({
      base: item,
      ours: ourCopies.get(item),
      theirs: theirCopies.get(item),
    })),
    ...theirNew.map((item) => ({ base: undefined, ours: twins.get(item), theirs: item })),
    ...ourNew
      .filter((item) => !twinned.has(item))
      .map((item) => ({ base: undefined, ours: item, theirs: undefined })),
  ];
}
