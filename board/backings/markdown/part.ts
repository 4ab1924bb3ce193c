import type { Family } from '../../model/card.js';
import { splitAfterLineEnds } from '../../model/text.js';
import { type Block, CR, LF, bytesOf, moveBlocks, slicesOf } from './blocks.js';
import type { DocumentGroup, DocumentLane } from './lanes.js';
import type { Note } from './notes.js';
import type { WrittenFamily } from './read-card.js';
import type { Table } from './shapes/tables.js';

/** Where a card stands in a document of the lanes layout. */
export interface Seat {
  readonly lane: DocumentLane;
  readonly group: DocumentGroup | null;
  readonly table: Table | null;
}

/** A stretch of a document: one card with its subtasks, or the author's prose. */
export interface Part {
  blocks: readonly Block[];
  /** Null for prose. */
  readonly written: WrittenFamily | null;
  readonly notes: readonly Note[];
  /** The cards with all ids filled in. Null for prose, and for an outdated archived copy. */
  family: Family | null;
  /** Its first line in the document. Only `LineNumbers` may use this. */
  line: number;
  /** Its entry in the catalog, if all its ids are written and so no other part affects them. */
  entry: { readonly document: object; round: number } | null;
  /** Null in the sections layout. */
  lane: DocumentLane | null;
  group: DocumentGroup | null;
  table: Table | null;
  /** What is to be said of it in the light of the whole document. */
  surveyNote: Note | null;
}

export function newPart(
  blocks: readonly Block[],
  written: WrittenFamily | null,
  own: readonly Note[],
  seat: Seat | null = null,
): Part {
  let notes = own;
  let offset = 0;
  if (blocks[0]) blocks[0].ledPart = true;
  for (const { flaws, lineCount } of blocks) {
    if (flaws.length > 0) notes = notes.concat(flaws.map((f) => ({ ...f, at: f.at + offset })));
    offset += lineCount;
  }
  if (notes.length > 1) notes = notes.toSorted((a, b) => a.at - b.at);
  const { lane = null, group = null, table = null } = seat ?? {};
  return {
    blocks,
    written,
    notes,
    family: null,
    entry: null,
    line: 0,
    lane,
    group,
    table,
    surveyNote: null,
  };
}

export function seatOf({ lane, group, table }: Part): Seat | null {
  return lane && { lane, group, table };
}

export function levelOf(part: Part | undefined): number {
  return part?.blocks[0]?.level ?? 0;
}

/** Finds the old part whose blocks all stand at an index. Ask in the order of the document. */
export function partFinder(
  old: readonly Part[],
  blocks: readonly Block[],
): (start: number) => Part | undefined {
  let next = 0;
  return (start) => {
    const first = blocks[start];
    // Without this, each new block would cost a search to the end.
    if (!first?.ledPart) return undefined;
    for (let at = next; at < old.length; at += 1) {
      const own = old[at]?.blocks ?? [];
      if (own[0] !== first) continue;
      next = at + 1;
      for (let step = 1; step < own.length; step += 1) {
        if (own[step] !== blocks[start + step]) return undefined;
      }
      return old[at];
    }
    return undefined;
  };
}

/** The blank lines that end a part, with their line ends. They do not move with the part. */
export type Gap = readonly string[];

function gapAt({ buffer, start, length }: Block): number {
  let at = start + length;
  let gap = at;
  while (at > start) {
    const byte = buffer[at - 1];
    if (byte === LF || (byte === CR && buffer[at] !== LF)) gap = at;
    if (byte === 0xa0 && buffer[at - 2] === 0xc2) at -= 2;
    else if (byte === LF || byte === CR || byte === 32 || byte === 9) at -= 1;
    else break;
  }
  return gap - start;
}

export function gapOf(part: Part | undefined): Gap {
  const block = part?.blocks.at(-1);
  if (!block) return [];
  // A block of nothing but blank lines keeps its first.
  return splitAfterLineEnds(bytesOf(block).toString('utf8', gapAt(block)));
}

/** `old` are the last lines of the part, which make way for the gap. */
export function setGap(part: Part, gap: Gap, old: Gap = gapOf(part)): void {
  const block = part.blocks.at(-1);
  if (!block || old.join('') === gap.join('')) return;
  const text = bytesOf(block).subarray(0, block.length - Buffer.byteLength(old.join('')));
  const end = Buffer.from(gap.join(''));
  const lineCount = block.lineCount - old.length + gap.length;
  // All the blocks move. Small buffers share pools, so a few that stayed would keep them all alive.
  const buffer = Buffer.concat([...slicesOf(part.blocks.slice(0, -1)), text, end]);
  part.blocks = part.blocks.with(-1, { ...block, length: text.length + end.length, lineCount });
  moveBlocks(part.blocks, buffer);
}

/** The gap left after removing a part, such that adding and removing a card restores the text. */
export function closedGap(above: Gap, own: Gap, isLast: boolean): Gap {
  if (above.length === 0) return own;
  return own.length > 0 || isLast ? [...above.slice(0, -1), ...own] : above;
}
