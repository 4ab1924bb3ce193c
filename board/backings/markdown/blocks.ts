import type { StatusName } from '../../model/status-names.js';
import type { Stage } from '../../model/status.js';
import { splitLines } from '../../model/text.js';
import { decodeLossless } from '../text-encoding.js';
import { type LeadingId, readLeadingId } from './leading-id.js';
import type { Note } from './notes.js';
import { afterHeading, leadingFields, regionOf } from './outline.js';
import { type LayoutOptions, overridden } from './settings.js';
import { stageOfBox } from './shapes/boxes.js';
import { readFirstLine } from './shapes/first-line.js';
import {
  type Range,
  groupNamed,
  headingText,
  readItemLine,
  textIn,
  trimmedRange,
} from './syntax.js';
import { isOwnId, splitBlockId } from './titles.js';

/** What a block starts with. In the sections layout, only headings start one. */
export type BlockKind =
  'heading' | 'item' | 'row' | 'callout' | 'rule' | 'obsidian settings' | 'prose';

/**
 * A heading, a list item or a table's row, and the lines up to the next block. What a block is never
 * depends on the blocks before it, so after an edit only those around the change are scanned again.
 */
export interface Block {
  /** Each load points this at the newest copy of the file, so that old copies can be freed. */
  buffer: Buffer;
  start: number;
  length: number;
  lineCount: number;
  readonly kind: BlockKind;
  /** The exception: it is inside the bullet, callout or table that an earlier block starts. */
  readonly isInner: boolean;
  /** The heading's level; 0 for any other block. */
  readonly level: number;
  /** Whether it is known, without `headingOf`, to be a heading that starts with one of our ids. */
  readonly isPlainCard: boolean;
  readonly flaws: Note[];
  /** What its `supercode` comments say, if it has any. */
  settings: LayoutOptions | null;
  /** The parsed first line, cached by `headingOf`. */
  heading: Heading | undefined;
  /** Whether it has been the first block of a part. */
  ledPart: boolean;
}

export interface Heading {
  readonly text: string;
  /** The text without its marks and inline fields. */
  readonly bare: string;
  /** What its box or its marks say. */
  readonly marked: Stage | undefined;
  /** That of an item in a numbered list. */
  readonly number: number | null;
  readonly lead: LeadingId | null;
  readonly hasBlockId: boolean;
  readonly hasBox: boolean;
  /** Whether the fields under it include a status. */
  readonly hasStatus: boolean;
  /** The heading read as a lane's name, cached by `asLane`. */
  asLane: { readonly key: string; readonly name: StatusName | null } | undefined;
}

export const LF = 10;
export const CR = 13;
/** The dash between an id and a title, decoded as Latin-1. */
export const DASH_BYTES = '\xe2\x80\x94';

export function bytesOf({ buffer, start, length }: Block): Buffer {
  return buffer.subarray(start, start + length);
}

/** The parts' bytes, with blocks that are adjacent in memory joined into one slice. */
export function slicesIn(parts: readonly { readonly blocks: readonly Block[] }[]): Buffer[] {
  const slices: Buffer[] = [];
  let run: { buffer: Buffer; start: number; end: number } | undefined;
  for (const { blocks } of parts) {
    for (const { buffer, start, length } of blocks) {
      if (run?.buffer === buffer && run.end === start) {
        run.end += length;
        continue;
      }
      if (run) slices.push(run.buffer.subarray(run.start, run.end));
      run = { buffer, start, end: start + length };
    }
  }
  if (run) slices.push(run.buffer.subarray(run.start, run.end));
  return slices;
}

export function slicesOf(blocks: readonly Block[]): Buffer[] {
  return slicesIn([{ blocks }]);
}

/** `skipped` bytes of the first block are left out. */
export function textOf(blocks: readonly Block[], skipped: number = 0): string {
  let text = '';
  let from = skipped;
  for (const block of blocks) {
    const { buffer, start, length, flaws } = block;
    text +=
      flaws.length === 0
        ? buffer.toString('utf8', start + from, start + length)
        : decodeLossless(bytesOf(block).subarray(from));
    from = 0;
  }
  return text;
}

export function firstLineIn({ buffer, start }: Block): string {
  let end = start;
  for (let byte = buffer[end]; byte !== undefined && byte !== LF && byte !== CR;)
    byte = buffer[(end += 1)];
  return buffer.toString('utf8', start, end);
}

export function lengthOf(blocks: readonly Block[]): number {
  return blocks.reduce((total, block) => total + block.length, 0);
}

export function settingsIn(blocks: readonly Block[]): LayoutOptions {
  return blocks.reduce((all, { settings }) => (settings ? overridden(all, settings) : all), {});
}

export function wholeLines(text: string): string[] {
  const lines = splitLines(text);
  lines.pop();
  return lines;
}

export function linesOf(blocks: readonly Block[]): string[] {
  return wholeLines(textOf(blocks));
}

export function moveBlocks(blocks: Iterable<Block>, buffer: Buffer): void {
  let start = 0;
  for (const block of blocks) {
    block.buffer = buffer;
    block.start = start;
    start += block.length;
  }
}

/** Whether the fields under the heading that starts these blocks include a status. */
export function hasStatusField(blocks: readonly Block[]): boolean {
  const region = regionOf(linesOf(blocks));
  const content = { start: afterHeading(region, 0), end: region.lines.length };
  return leadingFields(region, content).some(({ name }) => name === 'status');
}

/** A heading as verbs write it, with nothing to trim, no mark and no block id. */
function plainHeadingWith(dash: string): RegExp {
  return new RegExp(
    String.raw`^#{1,6} ((t_[0-9a-f]{6,12}) ${dash} \w[ -'*-Z\\_-}]*)(?<![\s#]|DONE|COMPLETED)$`,
  );
}
const PLAIN_HEADING = plainHeadingWith('—');
const PLAIN_HEADING_BYTES = plainHeadingWith(DASH_BYTES);
const MAY_BE_MARKED = / - |:[a-z_]+:|\*\*/;

/** For a line that was decoded as Latin-1. */
export function isPlainHeading(bytes: string): boolean {
  return PLAIN_HEADING_BYTES.test(bytes) && !MAY_BE_MARKED.test(bytes);
}

/** Null for any other line. It saves a tenth of a load, and a test holds it to `readHeading`. */
export function readPlainHeading(line: string): Heading | null {
  const match = PLAIN_HEADING.exec(line);
  if (!match || MAY_BE_MARKED.test(line)) return null;
  const { 1: text = '', 2: id = '' } = match;
  const lead = { id, alias: null, needsPeer: false, shape: null, titleAt: `${id} — `.length };
  return {
    text,
    bare: text,
    marked: undefined,
    number: null,
    lead,
    hasBlockId: false,
    hasBox: false,
    hasStatus: false,
    asLane: undefined,
  };
}

export function readHeading(block: Block, line: string): Heading {
  const item = block.kind === 'item' ? readItemLine(line) : null;
  const rangeIn = (each: string): Range =>
    item ? trimmedRange(each, item.textAt) : headingText(each);
  const text = textIn(line, rangeIn(line));
  const { bare: bareLine, marks } = readFirstLine(line, item);
  const bare = bareLine === line ? text : textIn(bareLine, rangeIn(bareLine));
  const blockId = splitBlockId(line, rangeIn(line)).id;
  const lead = item && isOwnId(blockId) ? null : readLeadingId(bare);
  const hasCertainId = lead !== null && !lead.needsPeer;
  const mayHaveStatus = block.level > 0 && !hasCertainId && /status/i.test(textOf([block]));
  return {
    text,
    bare,
    marked: stageOfBox(item?.box ?? null) ?? marks.stage,
    number: item && item.bullet.length > 1 ? Number.parseInt(item.bullet, 10) : null,
    lead,
    hasBlockId: blockId !== null,
    // Spec Kit's notes start with its sign for tasks that can run in parallel.
    hasBox: item !== null && item.box !== null && item.box !== 'P',
    hasStatus: mayHaveStatus && hasStatusField([block]),
    asLane: undefined,
  };
}

/** Parses the block's first line, and caches the result on the block. */
export function headingOf(block: Block): Heading {
  if (block.heading) return block.heading;
  const line = block.kind === 'heading' || block.kind === 'item' ? firstLineIn(block) : '';
  const unframed = block.isInner ? line.replace(/^[ \t>]+/, '') : line;
  return (block.heading = readPlainHeading(unframed) ?? readHeading(block, unframed));
}

/** Nothing is deeper than level six, so there a sub-section has the level of its card. */
export function isWithin(block: Block, heading: Block): boolean {
  if (block.level === 0 || block.level > heading.level) return true;
  return block.level === 6 && groupNamed(headingOf(block).text) !== undefined;
}
