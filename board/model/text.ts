import { MAX_LINE_CHARACTERS } from './limits.js';

export function isBlank(line: string): boolean {
  return /^[ \t\u00a0]*$/.test(line);
}

export function splitLines(text: string): string[] {
  return text.includes('\r') ? text.split(/\r\n|\n|\r/) : text.split('\n');
}

/** Each line with its line end. */
export function splitAfterLineEnds(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+/g) ?? [];
}

export function withoutOuterBlanks(lines: readonly string[]): string[] {
  const first = lines.findIndex((line) => !isBlank(line));
  return first < 0 ? [] : lines.slice(first, lines.findLastIndex((line) => !isBlank(line)) + 1);
}

/** Text as every backing stores it: LF line ends, and no blank lines around it. */
export function normalizeText(text: string): string {
  if (!/[\r\n]/.test(text)) return isBlank(text) ? '' : text;
  return withoutOuterBlanks(splitLines(text)).join('\n');
}

/** Drops case, accents and spacing, for comparing words as people type them. */
export function fold(text: string): string {
  if (/^[!-~]*$/.test(text)) return text.toLowerCase();
  return text
    .normalize('NFKD')
    .replaceAll(/\p{M}/gu, '')
    .toLowerCase()
    .replaceAll(/\s+/g, ' ')
    .trim();
}

/** Whether the text fits a title or a field's value. */
export function isOneLine(text: string): boolean {
  return !/[\r\n]/.test(text) && !isOverLineLimit(text);
}

export function isOverLineLimit(text: string): boolean {
  if (text.length <= MAX_LINE_CHARACTERS) return false;
  return text.length > 2 * MAX_LINE_CHARACTERS || Array.from(text).length > MAX_LINE_CHARACTERS;
}

export function sortedLetters(word: string): string {
  return word.split('').toSorted().join('');
}

/** One short line of a text, for quoting in a message. */
export function excerpt(text: string, length: number = 60): string {
  // A single space is left alone: V8 would keep the result as a tree of pieces, ten times the size.
  const line = text.slice(0, length * 4).replaceAll(/\s{2,}|[^\S ]/g, ' ');
  return line.length > length ? `${line.slice(0, length - 1).toWellFormed()}…` : line;
}

/** Not by `toLocaleString`, whose first call loads a locale. */
export function counted(count: number, noun: string): string {
  return `${String(count).replaceAll(/\B(?=(?:\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`;
}

export function shellQuoted(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** For a command that is shown to be typed. An id such as `#190` would be a comment in a shell. */
export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : shellQuoted(text);
}
