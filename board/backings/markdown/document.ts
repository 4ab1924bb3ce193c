import { isBlank } from '../../model/text.js';
import { type Encoding, encodeLossless, fromUtf8, isForeign, toUtf8 } from '../text-encoding.js';
import { TrackedFile, byteLength, joined } from '../tracked-file.js';
import {
  type Block,
  bytesOf,
  cutBlocks,
  linesOf,
  moveBlocks,
  recutBlocks,
  slicesOf,
  textOf,
} from './blocks.js';
import { type Habits, habitsOf } from './card-text.js';
import type { Part } from './part.js';

const SPACE = 32;
const HASH = 35;
const HABITS_SAMPLE_BYTES = 64 * 1024;
/** Past this many slices, one copy of the whole text is cheaper than writing them one by one. */
const MAX_SLICES = 512;

export function blocksOfText(text: string): Block[] {
  const bytes = encodeLossless(text);
  return cutBlocks(bytes, 0, bytes.length, false);
}

/** One markdown file, held as parts that keep their bytes. */
export class Document {
  readonly file: TrackedFile;
  parts: Part[] = [];
  habits: Habits = habitsOf('');
  /** Whether the parts hold changes that the file does not. */
  isStaged = false;
  /** The file's content as the parts last had it. The file may have been read again since. */
  base: readonly Buffer[] | null = null;
  private encoding: Encoding = 'utf-8';
  /** A file with no last line end gets one here, and loses it again when written. */
  private addedLineEnd = false;
  private isNumbered = false;

  constructor(
    readonly path: string,
    readonly isArchive: boolean,
  ) {
    this.file = new TrackedFile(path);
  }

  /** Why the file's content cannot be a board, if it cannot. */
  defect(): 'missing' | 'empty' | 'foreign' | null {
    if (!this.file.content) return 'missing';
    const { utf8 } = toUtf8(joined(this.file.content));
    return utf8.length === 0 ? 'empty' : isForeign(utf8) ? 'foreign' : null;
  }

  blocks(): Block[] {
    const blocks: Block[] = [];
    for (const part of this.parts) for (const block of part.blocks) blocks.push(block);
    return blocks;
  }

  /** Cuts a file's content into blocks, and says if it is the old text with its end cut off. */
  recut(content: readonly Buffer[] | null): { blocks: Block[]; isTruncated: boolean } {
    this.base = content;
    const { utf8, encoding } = toUtf8(joined(content ?? []));
    this.encoding = encoding;
    this.habits = habitsOf(utf8.toString('latin1', 0, HABITS_SAMPLE_BYTES));
    this.addedLineEnd = utf8.length > 0 && utf8.at(-1) !== 10 && utf8.at(-1) !== 13;
    const next = this.addedLineEnd ? Buffer.concat([utf8, Buffer.from(this.habits.eol)]) : utf8;
    const old = this.blocks();
    const oldBytes = joined(slicesOf(old));
    const isTruncated =
      next.length < oldBytes.length && utf8.compare(oldBytes, 0, utf8.length) === 0;
    this.isStaged = false;
    return { blocks: recutBlocks(old, oldBytes, next), isTruncated };
  }

  setParts(parts: Part[]): void {
    this.parts = parts;
    this.isNumbered = false;
  }

  splice(at: number, count: number, ...parts: Part[]): void {
    this.parts.splice(at, count, ...parts);
    this.mendSeam(at);
    this.mendSeam(at + parts.length);
    this.isStaged = true;
    this.isNumbered = false;
  }

  remove(leaving: ReadonlySet<Part>): void {
    const old = this.parts;
    const followers = new Set(old.flatMap((part, at) => (leaving.has(part) && old[at + 1]) || []));
    this.setParts(old.filter((part) => !leaving.has(part)));
    for (const [at, part] of this.parts.entries()) if (followers.has(part)) this.mendSeam(at);
    this.isStaged = true;
  }

  /** Makes sure that a blank line comes before the part that will be put at this index. */
  leaveGapBefore(at: number): void {
    const part = this.parts[at - 1];
    const last = part?.blocks.at(-1);
    if (!part || !last || isBlank(linesOf([last]).at(-1) ?? '')) return;
    const buffer = Buffer.concat([bytesOf(last), Buffer.from(this.habits.eol)]);
    const longer = {
      ...last,
      buffer,
      start: 0,
      length: buffer.length,
      lineCount: last.lineCount + 1,
    };
    part.blocks = part.blocks.with(-1, longer);
  }

  /**
   * Keeps the heading at this index a heading now that other text is above it. A paragraph would
   * take in an underlined one, and a list an indented one.
   */
  mendSeam(at: number): void {
    const part = this.parts[at];
    const heading = part?.blocks[0];
    if (!part || !heading || at === 0 || heading.buffer[heading.start] === HASH) return;
    const isApart = (): boolean => {
      const above = this.parts[at - 1]?.blocks.slice(-1) ?? [];
      return blocksOfText(textOf([...above, heading])).at(-1)?.length === heading.length;
    };
    if (isApart()) return;
    this.leaveGapBefore(at);
    if (isApart()) return;
    const indent = bytesOf(heading).findIndex((byte) => byte !== SPACE);
    const flush = { ...heading, start: heading.start + indent, length: heading.length - indent };
    part.blocks = part.blocks.with(0, flush);
  }

  lineOf(part: Part): number {
    if (!this.isNumbered) {
      let line = 1;
      for (const each of this.parts) {
        each.line = line;
        for (const block of each.blocks) line += block.lineCount;
      }
      this.isNumbered = true;
    }
    return part.line;
  }

  /** The bytes that the file should hold. */
  content(): readonly Buffer[] {
    const blocks = this.blocks();
    let slices = slicesOf(blocks);
    if (slices.length > MAX_SLICES) {
      slices = [Buffer.concat(slices)];
      moveBlocks(blocks, joined(slices));
    }
    const last = slices.at(-1);
    if (last && this.addedLineEnd) {
      const lineEnd = last.at(-1) === 10 && last.at(-2) === 13 ? 2 : 1;
      slices[slices.length - 1] = last.subarray(0, -lineEnd);
    }
    // An empty file would look like a save in progress.
    if (byteLength(slices) === 0) slices = [Buffer.from(this.habits.eol)];
    return fromUtf8(slices, this.encoding);
  }
}
