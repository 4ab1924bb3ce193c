// The first line of a card: its id, key and title.
import type { Card } from '../../model/card.js';
import { canonicalId } from '../../model/ids.js';
import { decodeInline, encodeInline } from './escape.js';
import { isAccepted, readLeadingId } from './leading-id.js';
import { type ItemLine, type Range, headingText, textIn, trimmedRange } from './syntax.js';

export interface TitleLine {
  /** Null until a verb writes the derived id down. */
  readonly id: string | null;
  readonly alias: string | null;
  readonly key: string | null;
  readonly title: string;
  readonly titleRange: Range;
}

export function readHeadingTitle(line: string, shapes: ReadonlySet<string>): TitleLine {
  const text = headingText(line);
  const found = readLeadingId(textIn(line, text));
  const lead = isAccepted(found, shapes) ? found : null;
  const titleRange = { start: text.start + (lead?.titleAt ?? 0), end: text.end };
  const title = decodeInline(textIn(line, titleRange));
  return { id: lead?.id ?? null, alias: lead?.alias ?? null, key: null, title, titleRange };
}

/** A trailing Obsidian block id, and the text before it. */
function splitBlockId(line: string, text: Range): { id: string | null; rest: Range } {
  const caret = line.lastIndexOf('^', text.end);
  const id = line.slice(caret + 1, text.end);
  const standsAlone = caret === text.start || /\s/.test(line[caret - 1] ?? '');
  if (caret < text.start || !standsAlone || !/^[a-z0-9-]{1,80}$/i.test(id)) {
    return { id: null, rest: text };
  }
  return { id: canonicalId(id), rest: trimmedRange(line, text.start, caret) };
}

export function readSubtaskTitle(line: string, item: ItemLine): TitleLine {
  const { id, rest } = splitBlockId(line, trimmedRange(line, item.textAt));
  const [lead = '', key] = /^(c\d{1,9})(?::?[ \t\u00a0]+|$)/.exec(textIn(line, rest)) ?? [];
  const titleRange = { start: rest.start + lead.length, end: rest.end };
  const title = decodeInline(textIn(line, titleRange));
  return { id, alias: null, key: key ?? null, title, titleRange };
}

function titleText(line: string, written: TitleLine, card: Card, strict: boolean): string {
  if (written.title === card.title) return textIn(line, written.titleRange);
  return encodeInline(card.title, strict ? /^.|[#^]/ : /(?<=(?:^|\s)#*)#$/);
}

export function writeHeadingTitle(
  line: string,
  written: TitleLine,
  card: Card,
  strict: boolean,
): string {
  const before = line.slice(0, written.titleRange.start);
  const lead = written.id === null ? `${card.id} — ` : '';
  const title = titleText(line, written, card, strict);
  const isBare = /\S$/.test(before) && written.title === '' && lead + title !== '';
  const gap = !isBare ? '' : written.id !== null && /\w$/.test(before) ? ' — ' : ' ';
  return before + gap + lead + title + line.slice(written.titleRange.end);
}

export function blockIdOf(id: string): string {
  return `^${id.replace(/^t_/, 't-')}`;
}

export function writeSubtaskTitle(
  line: string,
  written: TitleLine,
  card: Card,
  strict: boolean,
): string {
  const before = line.slice(0, written.titleRange.start);
  const after = line.slice(written.titleRange.end);
  const words = [
    written.key === null ? card.key : null,
    titleText(line, written, card, strict),
    written.id === null ? blockIdOf(card.id) : null,
  ].filter((word) => word !== null && word !== '');
  const [left, right] = [/\S$/.test(before) ? ' ' : '', /^\S/.test(after) ? ' ' : ''];
  return before + left + words.join(' ') + right + after;
}
