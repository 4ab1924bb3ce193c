// Finds the line at which a part starts, without walking all parts after each write.
import type { Part } from './part.js';

/** With more look-ups than this between two changes, numbering every part is quicker. */
const FEW_LOOKUPS = 16;

function lineCountOf({ blocks }: Part): number {
  let count = 0;
  for (const block of blocks) count += block.lineCount;
  return count;
}

export class LineNumbers {
  /** The parts' line counts, in one array so that summing them is fast. */
  private counts: number[] | null = null;
  private lookups = 0;

  forget(): void {
    this.counts = null;
    this.lookups = 0;
  }

  /** Call after `removed` parts at this index were replaced by `added` new ones. */
  spliced(parts: readonly Part[], at: number, removed: number, added: number): void {
    const { counts } = this;
    if (!counts || added > FEW_LOOKUPS) return this.forget();
    counts.splice(at, removed, ...Array<number>(added).fill(0));
    const from = Math.max(0, at - 1);
    parts
      .slice(from, at + added + 1)
      .forEach((part, step) => (counts[from + step] = lineCountOf(part)));
    this.lookups = 0;
  }

  of(parts: readonly Part[], part: Part): number {
    if (this.lookups > FEW_LOOKUPS) return part.line;
    const counts = (this.counts ??= parts.map(lineCountOf));
    let line = 1;
    if ((this.lookups += 1) <= FEW_LOOKUPS) {
      for (let at = parts.indexOf(part) - 1; at >= 0; at -= 1) line += counts[at] ?? 0;
      return line;
    }
    parts.forEach((each, at) => {
      each.line = line;
      line += counts[at] ?? 0;
    });
    return part.line;
  }
}
