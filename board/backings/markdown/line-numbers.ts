import type { Part } from './part.js';

/** With more look-ups than this between two changes, numbering every part is quicker. */
const FEW_LOOKUPS = 16;

function linesIn({ blocks }: Part): number {
  let count = 0;
  for (const block of blocks) count += block.lineCount;
  return count;
}

/** The line at which each part of a document starts, without a walk over all of them per write. */
export class LineNumbers {
  /** Beside the parts, where adding them up touches no other memory. */
  private counts: number[] | null = null;
  private lookups = 0;

  forget(): void {
    this.counts = null;
    this.lookups = 0;
  }

  /** `removed` parts at this index have become `added` others, and their neighbours may have changed. */
  spliced(parts: readonly Part[], at: number, removed: number, added: number): void {
    const { counts } = this;
    if (!counts || added > FEW_LOOKUPS) return this.forget();
    counts.splice(at, removed, ...Array<number>(added).fill(0));
    const from = Math.max(0, at - 1);
    parts
      .slice(from, at + added + 1)
      .forEach((part, step) => (counts[from + step] = linesIn(part)));
    this.lookups = 0;
  }

  of(parts: readonly Part[], part: Part): number {
    if (this.lookups > FEW_LOOKUPS) return part.line;
    const counts = (this.counts ??= parts.map(linesIn));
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
