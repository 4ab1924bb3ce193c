// Single lines of markdown. No pattern here may backtrack over a long line.
import { fieldNamed, isKnownKey, misspelledKey } from '../../model/field-keys.js';
import { type PropertyField, isProperty } from '../../model/fields.js';
import { onFirstUse, remembering } from '../../model/remembering.js';
import { KEY_PATTERN } from '../../model/own-fields.js';

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** A no-break space counts as a space: editors and keyboards slip them in unseen. */
export function isSpace(character: string | undefined): boolean {
  return character === ' ' || character === '\t' || character === '\u00a0';
}

function nextColumn(column: number, character: string | undefined): number {
  return character === '\t' ? column + 4 - (column % 4) : column + 1;
}

export function skipSpaces(line: string, from: number = 0): number {
  let at = from;
  while (at < line.length && isSpace(line[at])) at += 1;
  return at;
}

/** The column that the first `length` characters reach, with tab stops of four. */
export function columnAt(line: string, length: number): number {
  if (length === 0 || line.lastIndexOf('\t', length - 1) < 0) return length;
  let column = 0;
  for (let at = 0; at < length; at += 1) column = nextColumn(column, line[at]);
  return column;
}

/** Most lines start with a letter, and none that does is a heading, an item, a rule or a fence. */
export function isLetterAt(line: string, at: number): boolean {
  const lower = line.charCodeAt(at) | 0x20;
  return lower >= 0x61 && lower <= 0x7a;
}

export function indentOf(line: string): number {
  return columnAt(line, skipSpaces(line));
}

/** Drops up to `columns` of indentation. The result is always a suffix of the line. */
export function dedent(line: string, columns: number): string {
  let at = 0;
  for (let column = 0; column < columns && isSpace(line[at]); at += 1) {
    column = nextColumn(column, line[at]);
  }
  return line.slice(at);
}

export function trimmedRange(line: string, start: number, end: number = line.length): Range {
  let last = end;
  while (last > start && isSpace(line[last - 1])) last -= 1;
  return { start: Math.min(skipSpaces(line, start), last), end: last };
}

export function textIn(line: string, { start, end }: Range): string {
  return line.slice(start, end);
}

export function replaceRange(line: string, { start, end }: Range, text: string): string {
  return line.slice(0, start) + text + line.slice(end);
}

const HASHES = /^ {0,3}(#{1,6})(?=[ \t\u00a0]|$)/;

/** The level of a `#` heading; 0 for any other line. */
export function hashLevel(line: string): number {
  return HASHES.exec(line)?.[1]?.length ?? 0;
}

/** Where the words of a heading are, whether it has hashes or is underlined. */
export function headingText(line: string): Range {
  const opening = HASHES.exec(line)?.[0].length ?? 0;
  const text = trimmedRange(line, opening);
  let closing = text.end;
  while (closing > text.start && line[closing - 1] === '#') closing -= 1;
  const isClosed = opening > 0 && closing < text.end && isSpace(line[closing - 1]);
  return isClosed ? trimmedRange(line, opening, closing) : text;
}

export function underlineLevel(line: string): number {
  const rule = /^ {0,3}(=+|-+)[ \t]*$/.exec(line)?.[1];
  return rule === undefined ? 0 : rule.startsWith('=') ? 1 : 2;
}

export function isRule(line: string): boolean {
  if (!/^ {0,3}(?:-[- \t]*|\*[* \t]*|_[_ \t]*)$/.test(line)) return false;
  return line.replaceAll(/[ \t]/g, '').length >= 3;
}

/** Whether the line may make the one above it the head of a table. */
export function isTableRule(line: string): boolean {
  return /^[ \t|:-]+$/.test(line) && line.includes('-') && /[|:]/.test(line);
}

export function isConflictMarker(line: string): boolean {
  return /^(?:<{7}|>{7}|\|{7})(?: |$)/.test(line);
}

/** The first line of a list item. Positions count characters. */
export interface ItemLine {
  readonly bullet: string;
  readonly bulletAt: number;
  /** The column where the item's content starts, and so where lines under it belong. */
  readonly contentColumn: number;
  /** Where the checkbox is, or would go. */
  readonly contentAt: number;
  /** The character in the checkbox; null without one. */
  readonly box: string | null;
  readonly textAt: number;
}

const BULLET = /(?:[-*+]|\d{1,9}[.)])(?=[ \t\u00a0]|$)/y;
/** Kiro puts a star after the box of a task that is optional. */
const BOX = /\[([^\]\d]?\ufe0f?)\]\*?(?=[ \t\u00a0]|$)/uy;

export function readItemLine(line: string): ItemLine | null {
  const bulletAt = skipSpaces(line);
  BULLET.lastIndex = bulletAt;
  const bullet = BULLET.exec(line)?.[0];
  if (bullet === undefined) return null;
  const contentAt = skipSpaces(line, bulletAt + bullet.length);
  const afterBullet = columnAt(line, bulletAt + bullet.length);
  const gap = columnAt(line, contentAt) - afterBullet;
  const contentColumn = afterBullet + (gap > 4 || contentAt === line.length ? 1 : gap);
  BOX.lastIndex = contentAt;
  const box = BOX.exec(line);
  const textAt = box ? skipSpaces(line, BOX.lastIndex) : contentAt;
  return { bullet, bulletAt, contentColumn, contentAt, box: box?.[1] ?? null, textAt };
}

export function withBox(line: string, item: ItemLine, box: string): string {
  if (item.box === null) {
    return replaceRange(line, { start: item.contentAt, end: item.contentAt }, `[${box}] `);
  }
  const start = item.contentAt + 1;
  return replaceRange(line, { start, end: start + item.box.length }, box);
}

/** The start of a fence or comment, which hides the following lines until it is closed. */
export interface Opener {
  readonly name: string;
  /** The text that closes it. A closing fence may be longer. */
  readonly closer: string;
  readonly closedOnItsLine: boolean;
}

export function readOpener(line: string): Opener | null {
  const [start, mark] = /^ {0,3}(`{3,}|~{3,}|<!--|%%)/.exec(line) ?? [];
  if (start === undefined || mark === undefined) return null;
  if (mark === '<!--') {
    return { name: 'HTML comment', closer: '-->', closedOnItsLine: line.includes('-->') };
  }
  if (mark === '%%') {
    return { name: '%% comment', closer: mark, closedOnItsLine: line.includes(mark, start.length) };
  }
  if (mark.startsWith('`') && line.includes('`', start.length)) return null;
  return { name: 'code fence', closer: mark, closedOnItsLine: false };
}

export function closes({ name, closer }: Opener, line: string): boolean {
  if (name !== 'code fence') return line.includes(closer);
  return /^ {0,3}(`{3,}|~{3,})[ \t\u00a0]*$/.exec(line)?.[1]?.startsWith(closer) ?? false;
}

/** A `Key: value` line, plain, bulleted or bold. */
export interface FieldLine {
  readonly key: string;
  /** Undefined for a key that goes into the card's `fields`. */
  readonly name: PropertyField | undefined;
  readonly value: string;
  readonly keyRange: Range;
  readonly valueRange: Range;
  readonly bulleted: boolean;
}

const fieldStart = onFirstUse(
  () =>
    new RegExp(
      String.raw`^([ \t\u00a0]{0,3}([-*+][ \t\u00a0]{1,4})?(\*\*|__)?)(${KEY_PATTERN})(\*\*|__)?[ \u00a0]?:(\*\*|__)?`,
      'u',
    ),
);

/** Past the longest key with its indentation, bullet and emphasis. */
const LAST_COLON_AT = 100;

const parseShortLine = remembering(parseFieldLine);

export function readFieldLine(line: string): FieldLine | null {
  const colon = line.indexOf(':');
  if (colon < 0 || colon > LAST_COLON_AT) return null;
  return line.length > 40 ? parseFieldLine(line) : parseShortLine(line);
}

function parseFieldLine(line: string): FieldLine | null {
  const match = fieldStart().exec(line);
  if (!match) return null;
  const [start, lead = '', bullet, bold, key = '', closedBefore, closedAfter] = match;
  // Without bold before the key, `**` after the colon starts the value.
  const valueAt = start.length - (bold && !closedBefore ? 0 : (closedAfter?.length ?? 0));
  let valueRange = trimmedRange(line, valueAt);
  const touchesColon = valueRange.start === valueAt && valueRange.end > valueAt;
  // `https://…` and `std::vector` are prose.
  if (touchesColon && (!isKnownKey(key) || '/:'.includes(line[valueAt] ?? ''))) return null;
  if (bold && !closedBefore && !closedAfter) {
    if (!line.endsWith(bold, valueRange.end)) return null;
    valueRange = trimmedRange(line, valueAt, valueRange.end - bold.length);
  }
  const name = fieldNamed(key);
  return {
    key,
    name: isProperty(name) ? name : undefined,
    value: textIn(line, valueRange),
    keyRange: { start: lead.length, end: lead.length + key.length },
    valueRange,
    bulleted: bullet !== undefined,
  };
}

/** Whether a paragraph that starts with this key is one of fields. */
export function leadsFields(key: string): boolean {
  return isKnownKey(key) || misspelledKey(key) !== undefined;
}

/** The parts of a card that are read, in the order in which we write them. */
export const GROUP_TITLES = {
  acceptance: 'Acceptance',
  tasks: 'Tasks',
  result: 'Result',
  comments: 'Comments',
} as const;
export type GroupName = keyof typeof GROUP_TITLES;

export const GROUP_NAMES = Object.keys(GROUP_TITLES) as readonly GroupName[];

export function groupNamed(heading: string): GroupName | undefined {
  const usual = GROUP_NAMES.find((group) => GROUP_TITLES[group] === heading);
  if (usual || heading.length > 40) return usual;
  const name = heading.toLowerCase().replaceAll(/[\s*_:]/g, '');
  return name === 'acceptancecriteria' ? 'acceptance' : GROUP_NAMES.find((group) => group === name);
}

/** Under a list item the same parts are items: `- Acceptance`, `- Comments`, `- Result: text`. */
export function readGroupItem(text: string): { name: GroupName; textAt: number } | null {
  const result = /^(?:\*\*)?result(?:\*\*)?:(?:\*\*)?(?:[ \t\u00a0]|$)/i.exec(text);
  if (result) return { name: 'result', textAt: result[0].length };
  const name = groupNamed(text);
  return name === 'acceptance' || name === 'comments' ? { name, textAt: text.length } : null;
}
