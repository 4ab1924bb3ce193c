import { inert, inertLine } from '../contract/printing.js';
import type { Terminal } from '../contract/protocol.js';
import type { Parsed, Results, VerbName, VerbsWith } from '../contract/verbs.js';
import type { Status } from '../model/status.js';
import { widthOf } from './widths.js';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36 };
export type Color = keyof typeof CODES;

export const STATUS_COLORS: Readonly<Record<Status, Color | null>> = {
  triage: 'dim',
  todo: null,
  scheduled: 'blue',
  ready: 'cyan',
  running: 'yellow',
  blocked: 'red',
  review: 'magenta',
  done: 'green',
  archived: 'dim',
};

/** A table cell: raw text from the board, with or without a colour. */
export type Cell = string | readonly [text: string, color: Color | null];

/** A cell that is wider pushes the rest of its own row along, not the whole column. */
const WIDEST_COLUMN = 32;

function textOf(cell: Cell): string {
  return typeof cell === 'string' ? cell : cell[0];
}

function columnWidth(text: string, widest: number): number {
  return Math.min(widthOf(inertLine(text)), widest);
}

export function columnWidths(
  rows: readonly (readonly Cell[])[],
  widest: number = WIDEST_COLUMN,
): number[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach(
      (cell, at) => (widths[at] = Math.max(widths[at] ?? 0, columnWidth(textOf(cell), widest))),
    );
  }
  return widths;
}

type CardVerb = VerbsWith<{ answer: { kind: 'card' } }>;

/** The lines that verbs print for a person. Those that answer with cards share `renderWritten`. */
export type Renderers<Names extends VerbName> = {
  readonly [Name in Exclude<Names, CardVerb>]: (
    value: Results[Name],
    style: Style,
    input: Parsed<Name>,
  ) => string[];
};

export class Style {
  constructor(readonly terminal: Terminal) {}

  /** `text` must already have its control characters escaped by `inert`. */
  paint(color: Color | null, text: string): string {
    return color && text && this.terminal.color ? `\x1b[${CODES[color]}m${text}\x1b[0m` : text;
  }

  /** Aligned columns. One that is empty in every row takes no room, and the last is not padded. */
  table(rows: readonly (readonly Cell[])[], indent: string = '', widest?: number): string[] {
    const widths = columnWidths(
      rows.map((row) => row.slice(0, -1)),
      widest,
    );
    return rows.map((row) => (indent + this.row(row, widths)).trimEnd());
  }

  row(cells: readonly Cell[], widths: readonly number[]): string {
    const colorOf = (cell: Cell): Color | null => (typeof cell === 'string' ? null : cell[1]);
    return cells.map((cell, at) => this.cell(textOf(cell), colorOf(cell), widths[at])).join('');
  }

  /** Escapes raw text, colours it and pads it to its column. */
  cell(text: string, color: Color | null, width: number | undefined): string {
    const safe = inertLine(text);
    const padding = width ? ' '.repeat(Math.max(0, width - widthOf(safe)) + 2) : '';
    return this.paint(color, safe) + padding;
  }
}

/** Local time, to the minute. */
export function localTime(instant: number): string {
  const date = new Date(instant * 1000);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 16).replace('T', ' ');
}

export function indented(text: string, indent: string): string {
  return inert(text).replaceAll(/^(?=.)/gm, indent);
}
