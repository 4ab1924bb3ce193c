// One aligned line for each card. It is written for speed, since a list can be the whole board.
import { stripVTControlCharacters } from 'node:util';
import { inertLine } from '../contract/printing.js';
import type { BriefCardJson } from '../contract/results.js';
import { statusCell, statusWord } from './render-cards.js';
import { type Cell, type Style, WIDEST_COLUMN, localTime } from './style.js';
import { clipped, widthOf } from './widths.js';

const NARROWEST_TITLE = 20;

/** What many cards have in common, and so is laid out once for them all. */
interface Standing {
  readonly cells: Cell[];
  text: string;
}

function remarks(card: BriefCardJson): string {
  let text = '';
  if (card.progress.total > 0) text += ` [${card.progress.done}/${card.progress.total}]`;
  if (card.members) text += ` [milestone ${card.members.closed}/${card.members.total}]`;
  if (card.status === 'scheduled') text += ` (from ${localTime(card.not_before ?? 0)})`;
  for (const label of card.labels) text += ` #${label}`;
  if (card.status === 'todo' && card.parents.length > 0)
    text += ` (after ${card.parents.join(', ')})`;
  return text;
}

function entry<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

function standingsOf(cards: readonly BriefCardJson[], style: Style): Standing[] {
  const distinct: Standing[] = [];
  const known = new Map<string | null, Map<number, Map<string, Standing>>>();
  const standings = cards.map((card) => {
    const { assignee, priority } = card;
    const byPriority = entry(known, assignee, () => new Map<number, Map<string, Standing>>());
    const byStatus = entry(byPriority, priority, () => new Map<string, Standing>());
    return entry(byStatus, statusWord(card), () => {
      const rank: Cell = priority === 0 ? '' : [`p${priority}`, priority > 0 ? 'bold' : 'dim'];
      const standing = {
        cells: [statusCell(card), rank, [assignee ?? '', 'blue'], '.'] as Cell[],
        text: '',
      };
      distinct.push(standing);
      return standing;
    });
  });
  // The last cell holds the place of the title.
  const lines = style.table(distinct.map(({ cells }) => cells));
  distinct.forEach((standing, at) => (standing.text = lines[at]?.slice(0, -1) ?? ''));
  return standings;
}

export function renderList(cards: readonly BriefCardJson[], style: Style): string[] {
  const { rows, columns } = style.terminal;
  const ids = cards.map(({ id }) => inertLine(id));
  const widths = ids.map(widthOf);
  const idWidth = Math.min(
    widths.reduce((most, width) => Math.max(most, width), 0),
    WIDEST_COLUMN,
  );
  const standings = standingsOf(cards, style);
  const used = idWidth + 2 + widthOf(stripVTControlCharacters(standings[0]?.text ?? ''));
  const room =
    rows === undefined || columns === null ? null : Math.max(columns - used, NARROWEST_TITLE);
  return cards.map((card, at) => {
    const padding = ' '.repeat(Math.max(0, idWidth - (widths[at] ?? 0)));
    const title = inertLine(card.title) + inertLine(remarks(card));
    return `${style.paint('dim', ids[at] ?? '')}${padding}  ${standings[at]?.text}${room ? clipped(title, room) : title}`;
  });
}
