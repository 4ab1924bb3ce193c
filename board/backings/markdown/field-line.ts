import { KEY_PATTERN, isKnownKey, misspelledKey } from '../../model/fields.js';
import { type Range, trimmedRange } from './syntax.js';

/** A `Key: value` line, plain, bulleted or bold. */
export interface FieldLine {
  readonly key: string;
  readonly keyRange: Range;
  readonly colonAt: number;
  readonly valueRange: Range;
  readonly bulleted: boolean;
}

const FIELD_START = new RegExp(
  String.raw`^([ \t\u00a0]{0,3}([-*+][ \t\u00a0]{1,4})?(\*\*|__)?)(${KEY_PATTERN})(\*\*|__)?[ \u00a0]?:(\*\*|__)?`,
  'u',
);

export function readFieldLine(line: string): FieldLine | null {
  const match = FIELD_START.exec(line);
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
  return {
    key,
    keyRange: { start: lead.length, end: lead.length + key.length },
    colonAt: line.indexOf(':', lead.length),
    valueRange,
    bulleted: bullet !== undefined,
  };
}

/** Whether a paragraph that starts with this key is one of fields. */
export function leadsFields(key: string): boolean {
  return isKnownKey(key) || misspelledKey(key) !== undefined;
}
