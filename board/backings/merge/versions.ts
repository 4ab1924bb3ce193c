// The three versions of anything that is merged, and how their items are paired up.
import { grouped } from '../../model/grouped.js';
import type { Sides } from '../../model/merge-order.js';
import type { Work } from '../../model/work.js';

export interface Versions<T> {
  readonly base: T;
  readonly ours: T;
  /** The published side, which wins ties. */
  readonly theirs: T;
}

/** The versions of one thing, which some of them may lack. */
export type Trio<T> = Versions<T | undefined>;

export type Side = 'ours' | 'theirs';
export const SIDES: readonly Side[] = ['theirs', 'ours'];

/** One version of some of a board's files, by path. A file that it lacks has no entry. */
export type FileSet = ReadonlyMap<string, Buffer>;

/** Works through the versions in the order base, ours, theirs. */
export function each<T, U>(
  versions: Versions<T>,
  convert: (value: T, name: keyof Versions<T>) => U,
): Versions<U> {
  return {
    base: convert(versions.base, 'base'),
    ours: convert(versions.ours, 'ours'),
    theirs: convert(versions.theirs, 'theirs'),
  };
}

/** As `each`, for work that can pause. */
export function* eachInTurn<T, U>(
  { base, ours, theirs }: Versions<T>,
  convert: (value: T) => Work<U>,
): Work<Versions<U>> {
  return { base: yield* convert(base), ours: yield* convert(ours), theirs: yield* convert(theirs) };
}

/** The value of the side that changed it; the published one if both did. */
export function pick<T>({ base, ours, theirs }: Versions<T>): T {
  return theirs === base ? ours : theirs;
}

export function sidesOf<T>({ base, ours, theirs }: Versions<T>): Sides<T> {
  return { base, kept: theirs, other: ours };
}

export function isSameFile(one: Buffer | undefined, other: Buffer | undefined): boolean {
  return one && other ? one.equals(other) : one === other;
}

export function pathsIn({ base, ours, theirs }: Versions<FileSet>): string[] {
  return [...new Set([...theirs.keys(), ...ours.keys(), ...base.keys()])].toSorted();
}

/** Pairs the items of two lists in passes; each pass takes those that earlier ones left. */
export class Pairing<T> {
  /** The item of the first list for each of the second that has one. */
  readonly pairs: Map<T, T> = new Map();
  private readonly taken = new Set<T>();

  constructor(
    private readonly first: readonly T[],
    private readonly second: readonly T[],
  ) {}

  get left(): [T[], T[]] {
    return [
      this.first.filter((item) => !this.taken.has(item)),
      this.second.filter((item) => !this.pairs.has(item)),
    ];
  }

  isFree(one: T, other: T): boolean {
    return !this.taken.has(one) && !this.pairs.has(other);
  }

  join(one: T, other: T): void {
    if (!this.isFree(one, other)) return;
    this.taken.add(one);
    this.pairs.set(other, one);
  }

  /** Items with equal keys are paired in order. An item with a falsy key is skipped. */
  by(keyOf: (item: T) => unknown, secondKeyOf: (item: T) => unknown = keyOf): this {
    const [first, second] = this.left;
    const waiting = grouped(first.toReversed(), keyOf);
    for (const item of second) {
      const key = secondKeyOf(item);
      const match = key ? waiting.get(key)?.pop() : undefined;
      if (match !== undefined) this.join(match, item);
    }
    return this;
  }
}

/**
 * Groups the items of all three versions. Each side is paired with the base, which comes first, and
 * `pairAdded` pairs up the items that both sides added.
 */
export function triosFrom<T>(
  base: readonly T[],
  own: Pairing<T>,
  published: Pairing<T>,
  pairAdded: (ours: readonly T[], theirs: readonly T[]) => Pairing<T>,
): Trio<T>[] {
  const [ours, theirs] = [own, published].map(
    ({ pairs }) => new Map([...pairs].map(([now, old]) => [old, now])),
  );
  const theirNew = published.left[1];
  const added = pairAdded(own.left[1], theirNew);
  return [
    ...base.map((item) => ({ base: item, ours: ours?.get(item), theirs: theirs?.get(item) })),
    ...theirNew.map((item) => ({ base: undefined, ours: added.pairs.get(item), theirs: item })),
    ...added.left[0].map((item) => ({ base: undefined, ours: item, theirs: undefined })),
  ];
}
