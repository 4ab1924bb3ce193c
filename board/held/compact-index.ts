// MiniSearch keeps a Map of documents for each word, which is most of its memory. These take a third.
import MiniSearch, { type Options } from 'minisearch';

/** An entry is `document * SCALE + count`. No text has a word this many times. */
const SCALE = 2 ** 24;

/** How often each document has a word, with the methods of a Map that MiniSearch calls. */
class Counts {
  size = 1;
  /** In the order of the documents, whose numbers only rise. A deleted one counts 0. */
  private entries: number[];

  constructor(document: number) {
    this.entries = [document * SCALE + 1];
  }

  get(document: number): number | undefined {
    const count = (this.entries[this.placeOf(document)] ?? Infinity) - document * SCALE;
    return count > 0 && count < SCALE ? count : undefined;
  }

  set(document: number, count: number): void {
    const at = this.placeOf(document);
    if (at === this.entries.length) this.size += 1;
    this.entries[at] = document * SCALE + count;
  }

  delete(document: number): void {
    this.set(document, 0);
    this.size -= 1;
    if (this.entries.length > 2 * this.size) this.entries = this.live();
  }

  keys(): number[] {
    return this.live().map((entry) => Math.floor(entry / SCALE));
  }

  private live(): number[] {
    return this.entries.filter((entry) => entry % SCALE > 0);
  }

  private placeOf(document: number): number {
    let [low, high] = [0, this.entries.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.entries[middle] as number) < document * SCALE) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export class CompactIndex<T> extends MiniSearch<T> {
  constructor(options: Options<T>) {
    super(options);
    // It replaces the private method that makes those Maps, so the version is pinned.
    const addTerm = (field: number, document: number, term: string): void => {
      const fields = this._index.fetch(term, () => new Map()) as Map<number, unknown>;
      const counts = fields.get(field) as Counts | undefined;
      if (counts) counts.set(document, (counts.get(document) ?? 0) + 1);
      else fields.set(field, new Counts(document));
    };
    Object.assign(this, { addTerm });
  }
}
