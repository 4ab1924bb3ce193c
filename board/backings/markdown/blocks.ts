import { isUtf8 } from 'node:buffer';
import { splitLines } from '../../model/text.js';
import { decodeLossless } from '../text-encoding.js';
import type { LeadingId } from './leading-id.js';
import { type Note, flawOf, invalidBytes } from './notes.js';
import { headingLevel, scanLines } from './scan.js';

/**
 * A heading and the lines up to the next. What a block is never depends on the blocks before it,
 * so after an edit only those around the change are scanned again.
 */
export interface Block {
  /** Moved to the newest copy of the file on each load, so that old copies can be freed. */
  buffer: Buffer;
  start: number;
  readonly length: number;
  readonly lineCount: number;
  /** The heading's level; 0 for what comes before the first. */
  readonly level: number;
  readonly flaws: readonly Note[];
  /** What the heading says, once somebody has asked. */
  heading: Heading | undefined;
  /** Whether it has been the first block of a part. */
  ledPart: boolean;
}

export interface Heading {
  readonly text: string;
  readonly lead: LeadingId | null;
  /** Whether the fields under it include a status. */
  readonly hasStatus: boolean;
}

const LF = 10;
const CR = 13;
const NO_FLAWS: readonly Note[] = [];

export function bytesOf({ buffer, start, length }: Block): Buffer {
  return buffer.subarray(start, start + length);
}

/** The blocks' bytes in as few slices as their places in memory allow. */
export function slicesOf(blocks: Iterable<Block>): Buffer[] {
  const slices: Buffer[] = [];
  let run: { buffer: Buffer; start: number; end: number } | undefined;
  for (const { buffer, start, length } of blocks) {
    if (run?.buffer === buffer && run.end === start) {
      run.end += length;
      continue;
    }
    if (run) slices.push(run.buffer.subarray(run.start, run.end));
    run = { buffer, start, end: start + length };
  }
  if (run) slices.push(run.buffer.subarray(run.start, run.end));
  return slices;
}

export function textOf(blocks: readonly Block[]): string {
  let text = '';
  for (const block of blocks) {
    const decoded = block.buffer.toString('utf8', block.start, block.start + block.length);
    text += block.flaws.length === 0 ? decoded : decodeLossless(bytesOf(block));
  }
  return text;
}

/** Empty for what comes before the first heading. */
export function headingLine({ buffer, start, level }: Block): string {
  let end = start;
  while (level > 0 && end < buffer.length && buffer[end] !== LF && buffer[end] !== CR) end += 1;
  return buffer.toString('utf8', start, end);
}

function wholeLines(text: string): string[] {
  const lines = splitLines(text);
  lines.pop();
  return lines;
}

export function linesOf(blocks: readonly Block[]): string[] {
  return wholeLines(textOf(blocks));
}

/** Cuts bytes that end with a line end into blocks. */
export function cutBlocks(
  buffer: Buffer,
  start: number,
  end: number,
  atFileStart: boolean,
): Block[] {
  // Structure is ASCII, and one character per byte is quick to decode and gives byte offsets.
  const rawLines = wholeLines(buffer.toString('latin1', start, end));
  const bytes = buffer.subarray(start, end);
  const lines = bytes.includes(0xa0)
    ? rawLines.map((line) => line.replaceAll('\xc2\xa0', '\xa0'))
    : rawLines;
  const marks = scanLines(lines, atFileStart);
  const isValid = isUtf8(bytes);
  const blocks: Block[] = [];
  let open = { start, at: 0, level: 0, flaws: [] as Note[] };
  let offset = start;
  const closeBlock = (at: number): void => {
    if (at === open.at) return;
    const flaws = open.flaws.length > 0 ? open.flaws : NO_FLAWS;
    blocks.push({
      buffer,
      start: open.start,
      length: offset - open.start,
      lineCount: at - open.at,
      level: open.level,
      flaws,
      heading: undefined,
      ledPart: false,
    });
  };
  for (let at = 0; at < lines.length; at += 1) {
    if (marks[at] === 'heading') {
      closeBlock(at);
      open = { start: offset, at, level: headingLevel(lines, at), flaws: [] };
    }
    const flaw = flawOf(lines[at] ?? '', marks[at], at - open.at);
    if (flaw) open.flaws.push(flaw);
    const lineEnd = offset + (rawLines[at]?.length ?? 0);
    if (!isValid && !isUtf8(buffer.subarray(offset, lineEnd))) {
      open.flaws.push(invalidBytes(at - open.at));
    }
    offset = lineEnd + (buffer[lineEnd] === CR && buffer[lineEnd + 1] === LF ? 2 : 1);
  }
  closeBlock(lines.length);
  return blocks;
}

/** Blocks whose reading reaches past their own end. */
function isEntangled(block: Block): boolean {
  return block.flaws.some(({ code }) => code === 'unclosed_block' || code === 'conflict_marker');
}

/** The length of the run that `equal` holds for, by bisection so that memcmp does the work. */
function longestRun(limit: number, equal: (from: number, to: number) => boolean): number {
  let [low, high] = [0, limit];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (equal(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

function commonEnds(old: Buffer, next: Buffer): { prefix: number; suffix: number } {
  const limit = Math.min(old.length, next.length);
  const prefix = longestRun(limit, (from, to) => old.compare(next, from, to, from, to) === 0);
  const suffix = longestRun(limit - prefix, (from, to) => {
    const tail = (bytes: Buffer): Buffer => bytes.subarray(bytes.length - to, bytes.length - from);
    return tail(old).equals(tail(next));
  });
  return { prefix, suffix };
}

/** How many blocks from the start of the list fit in so many bytes. */
function countWithin(blocks: readonly Block[], bytes: number): number {
  let left = bytes;
  const first = blocks.findIndex((block) => (left -= block.length) < 0);
  return first < 0 ? blocks.length : first;
}

function totalLength(blocks: readonly Block[]): number {
  return blocks.reduce((total, block) => total + block.length, 0);
}

export function moveBlocks(blocks: Iterable<Block>, buffer: Buffer): void {
  let start = 0;
  for (const block of blocks) {
    block.buffer = buffer;
    block.start = start;
    start += block.length;
  }
}

/** The blocks of a new version of a file. Those in its unchanged start and end are the old objects. */
export function recutBlocks(old: readonly Block[], oldBytes: Buffer, next: Buffer): Block[] {
  const { prefix, suffix } = commonEnds(oldBytes, next);
  const entangled = old.findIndex(isEntangled);
  // An edit to a heading joins its lines to the block before, so start one block early.
  const untouched = Math.max(0, countWithin(old, prefix) - 1);
  const head = old.slice(0, entangled < 0 ? untouched : Math.min(untouched, entangled));
  const start = totalLength(head);
  const anchorAt = old.length - (entangled < 0 ? countWithin(old.toReversed(), suffix) : 0);
  const [anchor, tail] = [old[anchorAt], old.slice(anchorAt + 1)];
  let middle = cutBlocks(next, start, next.length - totalLength(tail), start === 0);
  const last = middle.at(-1);
  // The tail stands only if the scan came to the unchanged block before it with nothing left open.
  const inStep = last?.length === anchor?.length && last?.level === anchor?.level;
  let blocks: Block[];
  if (anchor && inStep && !middle.some(isEntangled)) {
    blocks = head.concat(middle.slice(0, -1), anchor, tail);
  } else {
    if (tail.length > 0) middle = cutBlocks(next, start, next.length, start === 0);
    blocks = head.concat(middle);
  }
  moveBlocks(blocks, next);
  return blocks;
}
