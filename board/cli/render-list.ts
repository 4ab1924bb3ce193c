// One aligned line for each card. A list can be the whole board, so lines are kept for the next one.
import { inertLine } from '../contract/printing.js';
import type { BriefCardJson } from '../contract/results.js';
import { statusCell } from './render-cards.js';
import { type Cell, type Style, localTime, widen, widthsOf } from './style.js';
import { clipped } from './widths.js';

const NARROWEST_TITLE = 20;

interface Line {
  readonly widths: readonly number[];
  /** What `text` was laid out for. */
  layout: string;
  text: string;
}

/** The verb gives the same object for as long as a card reads the same. */
const lines = new WeakMap<BriefCardJson, Line>();

function remarks(card: BriefCardJson): string {
  const { progress, members, status, parents } = card;
  return [
    progress.total > 0 ? ` [${progress.done}/${progress.total}]` : '',
    members ? ` [milestone ${members.closed}/${members.total}]` : '',
    status === 'scheduled' ? ` (from ${localTime(card.not_before ?? 0)})` : '',
    ...card.labels.map((label) => ` #${label}`),
    status === 'todo' && parents.length > 0 ? ` (after ${parents.join(', ')})` : '',
  ].join('');
}

function leadingCells(card: BriefCardJson): Cell[] {
  const { priority } = card;
  const rank: Cell = priority === 0 ? '' : [`p${priority}`, priority > 0 ? 'bold' : 'dim'];
  return [[card.id, 'dim'], statusCell(card), rank, [card.assignee ?? '', 'blue']];
}

function lineOf(card: BriefCardJson): Line {
  let line = lines.get(card);
  if (!line)
    lines.set(card, (line = { widths: widthsOf(leadingCells(card)), layout: '', text: '' }));
  return line;
}

export function renderList(cards: readonly BriefCardJson[], style: Style): string[] {
  const known = cards.map(lineOf);
  const widths: number[] = [];
  for (const line of known) widen(widths, line.widths);
  const { color, rows, columns } = style.terminal;
  const used = widths.reduce((sum, width) => sum + (width && width + 2), 0);
  const room =
    rows === undefined || columns === null ? null : Math.max(columns - used, NARROWEST_TITLE);
  const layout = JSON.stringify([widths, color, room]);
  return cards.map((card, at) => {
    const line = known[at] as Line;
    if (line.layout !== layout) {
      const title = inertLine(card.title + remarks(card));
      const text = style.row(
        [...leadingCells(card), room === null ? title : clipped(title, room)],
        widths,
      );
      // The round trip leaves one flat string, in one byte a character where it can, which joins quickly.
      line.text = Buffer.from(text).toString();
    }
    line.layout = layout;
    return line.text;
  });
}
