// The value of each known field, from text and to text.
import type { Card, Pause } from '../../model/card.js';
import { type Reading, readDate } from '../../model/dates.js';
import { readMetadata, readPriority, readWorkspace } from '../../model/field-values.js';
import type { FieldName } from '../../model/fields.js';
import { canonicalId } from '../../model/ids.js';
import { decodeInline, encodeInline } from './escape.js';

/** The fields that hold one value and need no more than their own line to be understood. */
export type PlainField = Exclude<FieldName, 'status' | 'blockedBy' | 'labels'>;

const NOTHING = /^(?:none|n\/a|[-–—]|)$/i;
const PAUSE_SEPARATOR = /\s[—–](?:\s|$)|\s--?\s/;

export function isNothing(text: string): boolean {
  return NOTHING.test(text);
}

/** Text that would be read as "no value" gets its first character escaped. */
function encodeValue(text: string, special?: RegExp): string {
  return encodeInline(text, isNothing(text) ? /^./ : special);
}

function readPause(text: string): Pause | null {
  if (/^(?:no|false)$/i.test(text)) return null;
  if (/^(?:yes|true)$/i.test(text)) return { by: null, reason: null };
  const separator = PAUSE_SEPARATOR.exec(text);
  if (!separator) return { by: null, reason: decodeInline(text) };
  const reason = text.slice(separator.index + separator[0].length).trim();
  return {
    by: decodeInline(text.slice(0, separator.index).trim()),
    reason: reason === '' ? null : decodeInline(reason),
  };
}

function writePause({ by, reason }: Pause): string {
  const dashes = /[—–]|(?<=\s)-/;
  if (by !== null) return `${encodeInline(by, dashes)} — ${encodeInline(reason ?? '')}`.trimEnd();
  if (reason === null) return 'yes';
  return encodeValue(reason, /^(?:yes|no|true|false)$/i.test(reason) ? /^./ : dashes);
}

export function readFieldValue(name: PlainField, text: string): Reading<Card[PlainField]> {
  if (isNothing(text)) return { value: name === 'priority' ? 0 : null };
  if (name === 'paused') return { value: readPause(text) };
  const value = decodeInline(text);
  switch (name) {
    case 'priority':
      return readPriority(value);
    case 'due':
    case 'notBefore':
      return readDate(value);
    case 'metadata':
      return readMetadata(value);
    case 'assignee':
      return { value: decodeInline(text.replace(/^@(?=.)/, '')) };
    case 'workspace': {
      const workspace = readWorkspace(value);
      return 'problem' in workspace ? workspace : { value };
    }
    default:
      return { value };
  }
}

/** Null when the card needs no line for this field. */
export function writeFieldValue(name: PlainField, card: Card): string | null {
  if (name === 'priority') return card.priority === 0 ? null : String(card.priority);
  if (name === 'paused') return card.paused && writePause(card.paused);
  const text = card[name];
  return text === null ? null : encodeValue(text, name === 'assignee' ? /^@/ : undefined);
}

/** One entry of a field that holds a list: as written, and what it means. */
export interface Entry {
  readonly written: string;
  readonly value: string;
}

export function readReferences(text: string): Entry[] {
  if (isNothing(text)) return [];
  const words = text.match(/["“][^"”]{0,4000}["”]|[^\s,;]+/g) ?? [];
  return words.map((written) => ({
    written,
    value: /^["“].*["”]$/s.test(written)
      ? `"${written.slice(1, -1)}"`
      : canonicalId(written.replace(/^[`^]/, '').replace(/[`.]$/, '')),
  }));
}

export function readLabels(text: string): Entry[] {
  if (isNothing(text)) return [];
  const list = text.startsWith('[') && text.endsWith(']') ? text.slice(1, -1) : text;
  return list
    .split(/,|\s(?=#\S)/)
    .map((word) => word.trim())
    .filter((written) => written !== '')
    .map((written) => ({ written, value: decodeInline(written.replace(/^#(?=\S)/, '')) }));
}

export function writeLabel(label: string): string {
  return encodeValue(label, /[,#[\]]/);
}
