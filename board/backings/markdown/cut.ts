// Splits a file into blocks. For a new version, it reuses the blocks that an edit left alone.
import { isUtf8 } from 'node:buffer';
import { commonEnds } from '../../model/common-ends.js';
import { STRIDE, type Work } from '../../model/work.js';
import { encodeLossless } from '../text-encoding.js';
import {
  type Block,
  type BlockKind,
  CR,
  LF,
  isPlainHeading,
  lengthOf,
  moveBlocks,
  wholeLines,
} from './blocks.js';
import { LaneCutter } from './cut-lanes.js';
import { fault, warning } from './notes.js';
import { type Mark, headingLevel, scanText } from './scan.js';
import {
  type Layout,
  OBSIDIAN_SETTINGS,
  SETTINGS_COMMENT,
  overridden,
  readSettingsComment,
} from './settings.js';
import { type Range, readOpener } from './syntax.js';

const NOT_UTF8 = 'these bytes are not valid UTF-8 and are kept as they are; save the file as UTF-8';

/** Notes what is wrong with the block's next line, regardless of which card it is in. */
function noteFlaw({ flaws, lineCount: at }: Block, line: string, mark: Mark | undefined): void {
  if (mark === 'conflict') {
    const message = 'git conflict marker; keep the text you want and remove the markers';
    flaws.push({ ...fault('conflict_marker', message, at), opensConflict: !line.startsWith('>') });
  } else if (mark === 'unclosed') {
    const message = `this ${readOpener(line)?.name ?? 'front matter'} is never closed, so it is read as text; close it`;
    flaws.push(fault('unclosed_block', message, at));
  }
}

function readSettings(block: Block, rawLines: readonly string[], { start, end }: Range): void {
  const comment = Buffer.from(rawLines.slice(start, end).join('\n'), 'latin1').toString();
  const { settings, problems } = readSettingsComment(comment);
  block.settings = overridden(block.settings ?? {}, settings);
  for (const message of problems)
    block.flaws.push(warning('bad_setting', message, block.lineCount));
}

/** Splits bytes, which must end with a line end, into blocks. */
export function cutBlocks(
  buffer: Buffer,
  { start, end }: Range,
  layout: Layout,
  atFileStart: boolean = start === 0,
): Block[] {
  // Structure is ASCII, and one character per byte is quick to decode and gives byte offsets.
  const rawLines = wholeLines(buffer.toString('latin1', start, end));
  const bytes = buffer.subarray(start, end);
  const lines = bytes.includes(0xa0)
    ? rawLines.map((line) => line.replaceAll('\xc2\xa0', '\xa0'))
    : rawLines;
  const { marks, hidden } = scanText(lines, atFileStart);
  const isValid = isUtf8(bytes);
  const blocks: Block[] = [];
  let open: Block | undefined;
  const cutter = layout === 'lanes' ? new LaneCutter(lines, marks) : null;
  let offset = start;
  let nextHidden = 0;
  for (let at = 0; at < lines.length; at += 1) {
    const mark = marks[at];
    const line = lines[at] ?? '';
    const hides = mark === 'hidden' && hidden[nextHidden]?.start === at && hidden[nextHidden++];
    let kind: BlockKind | null = mark === 'heading' ? mark : null;
    if (cutter) kind = cutter.kindAt(at, open?.kind ?? 'prose');
    if (cutter && hides && OBSIDIAN_SETTINGS.test(line)) kind = 'obsidian settings';
    if (kind || !open) {
      open = {
        buffer,
        start: offset,
        length: 0,
        lineCount: 0,
        kind: kind ?? 'prose',
        isInner: cutter?.isInner ?? false,
        level: kind === 'heading' ? headingLevel(lines, at) : 0,
        isPlainCard: kind === 'heading' && isPlainHeading(line),
        flaws: [],
        settings: null,
        heading: undefined,
        ledPart: false,
      };
      blocks.push(open);
    }
    if (hides && SETTINGS_COMMENT.test(line)) readSettings(open, rawLines, hides);
    noteFlaw(open, line, mark);
    const lineEnd = offset + (rawLines[at]?.length ?? 0);
    if (!isValid && !isUtf8(buffer.subarray(offset, lineEnd))) {
      open.flaws.push(warning('invalid_utf8', NOT_UTF8, open.lineCount));
    }
    offset = lineEnd + (buffer[lineEnd] === CR && buffer[lineEnd + 1] === LF ? 2 : 1);
    open.length = offset - open.start;
    open.lineCount += 1;
  }
  return blocks;
}

/** The blocks of a piece from the middle of a document. */
export function blocksOfText(text: string, layout: Layout): Block[] {
  const bytes = encodeLossless(text);
  return cutBlocks(bytes, { start: 0, end: bytes.length }, layout, false);
}

/** With fewer blocks between two edits, scanning them is as quick as looking for them. */
const FEW_BLOCKS = 4;
/** A scan cannot pause, so with more blocks than this, a pivot that has changed is passed over. */
const MANY_BLOCKS = 2048;

/** An unclosed fence or a conflict marker changes how the blocks after it are read. */
function affectsLaterBlocks(block: Block): boolean {
  return block.flaws.some(({ code }) => code === 'unclosed_block' || code === 'conflict_marker');
}

/** Whether a scan of this block by itself gives the same block. */
function standsAlone(blocks: readonly Block[], at: number): boolean {
  return !blocks[at]?.isInner && !blocks[at + 1]?.isInner;
}

/** How many blocks from the start of the list fit in so many bytes. */
function countWithin(blocks: readonly Block[], bytes: number): number {
  let left = bytes;
  const first = blocks.findIndex((block) => (left -= block.length) < 0);
  return first < 0 ? blocks.length : first;
}

/** Whether a scan ended on this unchanged block with nothing open, so later blocks are valid. */
function endsWith(scanned: readonly Block[], block: Block): boolean {
  const last = scanned.at(-1);
  // A rule on the first line may be the start of front matter.
  if (last?.start === 0 && last.kind === 'rule') return false;
  const isSame = last?.length === block.length && last.kind === block.kind && !last.isInner;
  return isSame && last.level === block.level && !scanned.some(affectsLaterBlocks);
}

function isSameBlock(old: Block | undefined, block: Block): old is Block {
  const { buffer, start, length, kind, level, isInner } = block;
  return (
    old?.length === length &&
    old.kind === kind &&
    old.level === level &&
    old.isInner === isInner &&
    old.flaws.length + block.flaws.length === 0 &&
    (old.settings ?? block.settings) === null &&
    old.buffer.compare(buffer, start, start + length, old.start, old.start + length) === 0
  );
}

/** Edits all over a range leave no stretch to skip, but the cards between them need not be read again. */
function withOldBlocks(scanned: readonly Block[], old: readonly Block[]): readonly Block[] {
  if (old.length === 0) return scanned;
  let [next, changed] = [0, 0];
  return scanned.map((block) => {
    // Since the last match, blocks were replaced, or added, or replaced and a few removed.
    for (const skipped of [changed, 0, changed + 1, changed + 2]) {
      const same = old[next + skipped];
      if (!isSameBlock(same, block)) continue;
      next += skipped + 1;
      changed = 0;
      return same;
    }
    changed += 1;
    return block;
  });
}

/**
 * The index of a block near the middle, or -1. One whose text also stands further up, as the same
 * comment on many cards does, would be found there, and all cards in between would be read again.
 */
function* pivotIn(blocks: readonly Block[], bytes: Buffer, next: Buffer): Work<number> {
  const middle = blocks.length >> 1;
  const isLong = blocks.length > MANY_BLOCKS;
  let end = lengthOf(blocks.slice(0, middle + 1));
  for (let at = middle; at > 0 && at > middle - (isLong ? 2 : 1) * FEW_BLOCKS; at -= 1) {
    const start = end - (blocks[at]?.length ?? 0);
    const text = bytes.subarray(start, end);
    if (bytes.indexOf(text) === start && (!isLong || next.includes(text))) return at;
    if (isLong) yield;
    end = start;
  }
  return -1;
}

/** The blocks of a new version of a file. Those that an edit left alone are the old objects. */
export function* recuttingBlocks(
  oldBlocks: readonly Block[],
  oldFile: Buffer,
  next: Buffer,
  layout: Layout,
): Work<Block[]> {
  /** The blocks for a range of the new text, which replaces the `old` blocks and their bytes. */
  function* recut(old: readonly Block[], oldBytes: Buffer, { start, end }: Range): Work<Block[]> {
    const { prefix, suffix } = commonEnds(oldBytes, next.subarray(start, end));
    const entangled = old.findIndex(affectsLaterBlocks);
    // An edit to a heading joins its lines to the block before, so start one block early.
    const untouched = Math.max(0, countWithin(old, prefix) - 1);
    let first = entangled < 0 ? untouched : Math.min(untouched, entangled);
    while (first > 0 && old[first]?.isInner) first -= 1;
    const head = old.slice(0, first);
    let anchorAt = old.length - (entangled < 0 ? countWithin(old.toReversed(), suffix) : 0);
    while (anchorAt < old.length && !standsAlone(old, anchorAt)) anchorAt += 1;
    const [anchor, tail] = [old[anchorAt], old.slice(anchorAt + 1)];
    const [skipped, kept] = [lengthOf(head), lengthOf(tail)];
    const range = { start: start + skipped, end: end - kept };
    const bytes = oldBytes.subarray(skipped, oldBytes.length - kept);
    const halves =
      entangled < 0 && (yield* recutHalves(old.slice(head.length, anchorAt + 1), bytes, range));
    const middle = halves || cutBlocks(next, range, layout);
    // The last block may be a pivot, which the half below uses too.
    const spare = halves ? [] : old.slice(head.length, Math.min(anchorAt, old.length - 1));
    if (anchor && endsWith(middle, anchor))
      return head.concat(withOldBlocks(middle.slice(0, -1), spare), anchor, tail);
    const rest = tail.length > 0 ? cutBlocks(next, { ...range, end }, layout) : middle;
    return head.concat(withOldBlocks(rest, spare));
  }

  /** A card that is moved changes two places, so look for an unchanged block between them. */
  function* recutHalves(
    old: readonly Block[],
    oldBytes: Buffer,
    range: Range,
  ): Work<Block[] | null> {
    const bytes = next.subarray(range.start, range.end);
    const at = old.length > FEW_BLOCKS ? yield* pivotIn(old, oldBytes, bytes) : -1;
    const pivot = old[at];
    if (!pivot || !standsAlone(old, at)) return null;
    const from = lengthOf(old.slice(0, at));
    const to = from + pivot.length;
    const found = bytes.indexOf(oldBytes.subarray(from, to));
    const start = range.start + found;
    if (found <= 0 || (next[start - 1] !== LF && next[start - 1] !== CR)) return null;
    const end = start + pivot.length;
    const above = yield* recut(old.slice(0, at + 1), oldBytes.subarray(0, to), { ...range, end });
    if (!endsWith(above, pivot)) return null;
    if (old.length > STRIDE) yield;
    const below = yield* recut(old.slice(at), oldBytes.subarray(from), { ...range, start });
    return above.slice(0, -1).concat(below);
  }

  const blocks = yield* recut(oldBlocks, oldFile, { start: 0, end: next.length });
  moveBlocks(blocks, next);
  return blocks;
}
