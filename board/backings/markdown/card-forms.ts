// A card's text in each of its shapes. All are read and written as a heading or a plain list item,
// so this takes a shape's own form off first, and puts it on again.
import type { Family } from '../../model/card.js';
import { splitAfterLineEnds } from '../../model/text.js';
import { type Block, firstLineIn, linesOf, textOf, wholeLines } from './blocks.js';
import { CardText } from './card-text.js';
import type { LaneContext } from './lanes.js';
import { type Part, type Seat, newPart } from './part.js';
import { readPlainItem, readPlainSection } from './plain-card.js';
import { type WrittenFamily, readCard, seedOf } from './read-card.js';
import { folded, isFolded, unfolded } from './shapes/folded.js';
import { frameOf, framed, unframed } from './shapes/nested.js';
import { forObsidian } from './shapes/obsidian.js';
import { readRow, writeRow } from './shapes/rows.js';
import { nearMissesIn } from './survey/unread.js';
import { type FamilyEdit, writeCard } from './write-card.js';

/** What starts each line of the card that begins with this block. */
export function frameAt(block: Block | undefined): string {
  return block?.isInner && block.kind === 'item' ? frameOf(firstLineIn(block)) : '';
}

function readFolded(
  [first = '', ...others]: readonly string[],
  seat: Seat,
  context: LaneContext,
): WrittenFamily {
  const lines = unfolded(first);
  const { members, notes } = readCard([...lines, ...others], seat.lane, true, context);
  const lineOf = (at: number): number => Math.max(0, at - lines.length + 1);
  const [head = members[0], ...subtasks] = members.map((each) => ({
    ...each,
    at: lineOf(each.at),
    blockersAt: lineOf(each.blockersAt),
  }));
  return {
    members: [{ ...head, seed: seedOf(first, true, context) }, ...subtasks],
    notes: notes.map((note) => ({ ...note, at: lineOf(note.at) })),
  };
}

function readInLane(blocks: readonly Block[], seat: Seat, context: LaneContext): WrittenFamily {
  const [first] = blocks;
  const { lane, table } = seat;
  if (first && table) return readRow(firstLineIn(first), table, lane, context);
  const text = unframed(textOf(blocks), frameAt(first));
  const isItem = first?.kind === 'item';
  if (context.isObsidian && isItem && isFolded(firstLineIn(first)))
    return readFolded(wholeLines(text), seat, context);
  const plain = readPlainItem(text, lane, context);
  if (plain) return plain;
  const { members, notes } = readCard(wholeLines(text), lane, isItem, context);
  return { members, notes: isItem ? notes.concat(nearMissesIn(text)) : notes };
}

/** `seat` is null in the sections layout. */
export function cardPart(blocks: readonly Block[], seat: Seat | null, context: LaneContext): Part {
  const written = seat
    ? readInLane(blocks, seat, context)
    : (readPlainSection(blocks, context.defined) ??
      readCard(linesOf(blocks), null, false, context));
  return newPart(blocks, written, written.notes, seat);
}

/** How a card's text stands in its document. */
export interface Form {
  readonly seat: Seat | null;
  readonly frame: string;
}

/** Edits `text`, which has no frame. Gives the text to store, and the family that it should read as. */
export function writeInForm(
  text: CardText,
  { seat, frame }: Form,
  edit: FamilyEdit,
): { text: string; wanted: Family } {
  const { habits, strict } = text;
  const gap = (): string => splitAfterLineEnds(text.toString()).slice(1).join('');
  if (seat?.table) {
    const { line, wanted } = writeRow(text, seat.table, { ...edit, lane: seat.lane });
    return { text: line + habits.eol + gap(), wanted };
  }
  const isInObsidian = edit.context.isObsidian && edit.isItem;
  const [first = '', ...others] = text.lines;
  if (isInObsidian && isFolded(first)) {
    const staysFolded = others.every((line) => line.trim() === '');
    const lines = [...unfolded(first), ...(staysFolded ? [] : others)];
    const open = new CardText(
      lines.join(habits.eol) + habits.eol,
      { ...habits, indent: '  ' },
      strict,
    );
    const wanted = writeCard(open, edit);
    // The plugin would flatten what is nested deeper in a fold.
    const written =
      staysFolded && !open.lines.some((line) => /^ {6}\s*\S/.test(line))
        ? folded(open.lines, false) + habits.eol + gap()
        : forObsidian(open.lines).join(habits.eol) + habits.eol + (staysFolded ? gap() : '');
    return { text: written, wanted };
  }
  const wanted = writeCard(text, edit);
  if (isInObsidian) text.replaceLines(0, forObsidian(text.lines));
  // The blank lines after the card are outside its frame.
  const whole = text.toString();
  const end =
    /(?<=\S[^\r\n]*(?:\r\n|\n|\r(?!\n)))\s*$/.exec(frame === '' ? '' : whole)?.index ??
    whole.length;
  return { text: framed(whole.slice(0, end), frame) + whole.slice(end), wanted };
}
