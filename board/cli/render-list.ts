// One aligned line for each card. A list can be the whole board, so lines are kept for the next one.
import { inertLine } from '../contract/printing.js';
import type { BriefCardJson } from '../contract/results.js';
import { dueMark, statusCell } from './render-cards.js';
import { type Cell, type Style, columnWidths, localTime } from './style.js';
import { clipped } from './widths.js';

const NARROWEST_TITLE = 20;

function remarks(card: BriefCardJson): string {
  const { progress, members, status, parents } = card;
  // Not a column, since scripts count those.
  let text = card.readable_id ? ` (${card.readable_id})` : '';
  if (progress.total > 0) text += ` [${progress.done}/${progress.total}]`;
  if (members) text += ` [milestone ${members.closed}/${members.total}]`;
  if (status === 'scheduled') text += ` (from ${localTime(card.not_before ?? 0)})`;
  for (const label of card.labels) text += ` #${label}`;
  return status === 'todo' && parents.length > 0 ? `${text} (after ${parents.join(', ')})` : text;
}

interface Line {
  readonly card: BriefCardJson;
  readonly widths: readonly number[];
  /** What `text` was laid out for. */
  layout: string;
  text: string;
}

/** The verb gives the same object for as long as a card reads the same. */
const knownLines = new WeakMap<BriefCardJson, Line>();

function leadingCells(card: BriefCardJson): Cell[] {
  const { priority } = card;
  const rank: Cell = priority === 0 ? '' : [`p${priority}`, priority > 0 ? 'bold' : 'dim'];
  return [[card.id, 'dim'], statusCell(card), rank, [card.assignee ?? '', 'blue']];
}

function lineOf(card: BriefCardJson): Line {
  const known = knownLines.get(card);
  if (known) return known;
  const line = { card, widths: columnWidths([leadingCells(card)]), layout: '', text: '' };
  knownLines.set(card, line);
  return line;
}

/** A narrow terminal cuts the title short, and keeps the mark of a card that is due. */
function textOf(
  card: BriefCardJson,
  style: Style,
  widths: readonly number[],
  room: number | null,
): string {
  const title = inertLine(card.title + remarks(card));
  const due = dueMark(card);
  const mark = due ? ` (${due[0]})` : '';
  const fitted =
    room === null ? title : clipped(title, Math.max(room - mark.length, NARROWEST_TITLE));
  return style.row([...leadingCells(card), fitted], widths) + style.paint(due?.[1] ?? null, mark);
}

export function renderList(cards: readonly BriefCardJson[], style: Style): string[] {
  const lines = cards.map(lineOf);
  const widths = [0, 0, 0, 0];
  for (const line of lines) {
    for (let at = 0; at < widths.length; at += 1)
      widths[at] = Math.max(widths[at] ?? 0, line.widths[at] ?? 0);
  }
  const { color, rows, columns } = style.terminal;
  const used = widths.reduce((sum, width) => sum + (width && width + 2), 0);
  const room =
    rows === undefined || columns === null ? null : Math.max(columns - used, NARROWEST_TITLE);
  const layout = JSON.stringify([widths, color, room]);
  return lines.map((line) => {
    if (line.layout !== layout) {
      const text = textOf(line.card, style, widths, room);
      // The round trip leaves a flat string of one byte a character, which joins much faster.
      line.text = Buffer.from(text).toString();
    }
    line.layout = layout;
    return line.text;
  });
}
