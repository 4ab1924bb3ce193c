// The difference between two versions of a file, in a form that can be stored and applied both ways.
import { type Content, byteLength, joined, sliced } from '../content.js';
import { type Work, STRIDE, atOnce } from '../work.js';
import { type Span, changedSpans, unsharedSpans } from './changed-spans.js';

/** Whole lines that were replaced. Text is Latin-1, so that a character is a byte of any encoding. */
export interface Hunk {
  /** Its offset in the old version. */
  readonly at: number;
  readonly removed: string;
  readonly added: string;
  /** The end of the last line above that is not blank, and the start of the first below. */
  readonly above: string;
  readonly below: string;
}

/** In order, with text that is not blank between any two. */
export type Delta = readonly Hunk[];

export const MAX_DELTA_BYTES: number = 8 * 1024 * 1024;
export const CONTEXT_LENGTH = 80;
const CONTEXT_BYTES = 1024;
const LF = 10;
/** Past this many slices, a copy costs less than walking them. */
const MOST_SLICES = 256;

/** The lines that are not blank, with single spaces and without the zero bytes of UTF-16. */
export function filledLines(text: string): string[] {
  return text
    .replaceAll('\0', '')
    .split(/[\r\n]/)
    .map((line) => line.replaceAll(/[ \t]{2,}|\t/g, ' ').replaceAll(/^ | $/g, ''))
    .filter((line) => line !== '');
}

/** Joins the spans that only blank lines keep apart, so that each has unchanged text around it. */
function* coalesced(old: Buffer, spans: Iterable<Span>): Iterable<Span> {
  let last: Span | undefined;
  for (const span of spans) {
    if (last && old.subarray(last.to, span.from).every((byte) => byte <= 32)) {
      last = { ...last, to: span.to, newTo: span.newTo };
      continue;
    }
    if (last) yield last;
    last = span;
  }
  if (last) yield last;
}

function* spansIn(old: Buffer, next: Buffer, places?: readonly Span[]): Iterable<Span> {
  for (const place of places ?? [undefined]) yield* changedSpans(old, next, place);
}

/** The nearest line above an offset that is not blank. */
function lineAbove(bytes: Buffer, at: number): string {
  const limit = Math.max(0, at - CONTEXT_BYTES);
  for (let start = at - 1, end = at; start >= limit; start -= 1) {
    if (start > limit && bytes[start - 1] !== LF) continue;
    const line = filledLines(bytes.toString('latin1', start, end)).at(-1);
    if (line !== undefined) return line;
    end = start;
  }
  return '';
}

function lineBelow(bytes: Buffer, at: number): string {
  const limit = Math.min(bytes.length, at + CONTEXT_BYTES);
  for (let start = at, end = at + 1; end <= limit; end += 1) {
    if (end < limit && bytes[end - 1] !== LF) continue;
    const [line] = filledLines(bytes.toString('latin1', start, end));
    if (line !== undefined) return line;
    start = end;
  }
  return '';
}

function hunkOf(old: Buffer, next: Buffer, span: Span, offset: number): Hunk {
  const { from, to, newFrom, newTo } = span;
  return {
    at: offset + from,
    removed: old.toString('latin1', from, to),
    added: next.toString('latin1', newFrom, newTo),
    above: lineAbove(old, from).slice(-CONTEXT_LENGTH),
    below: lineBelow(old, to).slice(0, CONTEXT_LENGTH),
  };
}

/** Null if more than `MAX_DELTA_BYTES` differ. With `places`, it looks for changes only there. */
export function deltaBetween(
  before: Content,
  after: Content,
  places?: readonly Span[],
): Delta | null {
  return atOnce(findingDelta(before, after, places));
}

export function* findingDelta(
  before: Content,
  after: Content,
  places?: readonly Span[],
): Work<Delta | null> {
  const delta: Hunk[] = [];
  const whole = { from: 0, to: byteLength(before), newFrom: 0, newTo: byteLength(after) };
  let size = 0;
  for (const { from, to, newFrom, newTo } of places ? [whole] : unsharedSpans(before, after)) {
    const [old, next] = [joined(sliced(before, from, to)), joined(sliced(after, newFrom, newTo))];
    for (const span of coalesced(old, spansIn(old, next, places))) {
      size += span.to - span.from + span.newTo - span.newFrom;
      if (size > MAX_DELTA_BYTES) return null;
      if (delta.push(hunkOf(old, next, span, from)) % STRIDE === 0) yield;
    }
  }
  return delta;
}

export function inverted(delta: Delta): Delta {
  let shift = 0;
  return delta.map(({ at, removed, added, above, below }) => {
    const hunk = { at: at + shift, removed: added, added: removed, above, below };
    shift += added.length - removed.length;
    return hunk;
  });
}

/** The delta was made from another text than the one that it is applied to. */
export class Misfit extends Error {}

function requireFit({ at, removed }: Hunk, found: string): void {
  if (found !== removed) throw new Misfit(`a kept version does not fit the text at byte ${at}`);
}

function appliedToCopy(old: Buffer, delta: Delta): Buffer {
  const growth = delta.reduce((sum, { removed, added }) => sum + added.length - removed.length, 0);
  for (const hunk of delta)
    requireFit(hunk, old.toString('latin1', hunk.at, hunk.at + hunk.removed.length));
  const copy = Buffer.alloc(old.length + growth);
  let [kept, filled] = [0, 0];
  for (const { at, removed, added } of delta) {
    filled += old.copy(copy, filled, Math.min(kept, old.length), at);
    filled += copy.write(added, filled, 'latin1');
    kept = at + removed.length;
  }
  old.copy(copy, filled, Math.min(kept, old.length));
  return copy;
}

export function applied(content: Content, delta: Delta): Content {
  if (delta.length > MOST_SLICES) return [appliedToCopy(joined(content), delta)];
  const old = content.length > MOST_SLICES ? [joined(content)] : content;
  const pieces: Buffer[][] = [];
  let kept = 0;
  for (const hunk of delta) {
    const { at, removed, added } = hunk;
    requireFit(hunk, joined(sliced(old, at, at + removed.length)).toString('latin1'));
    pieces.push(sliced(old, kept, at), [Buffer.from(added, 'latin1')]);
    kept = at + removed.length;
  }
  return [...pieces, sliced(old, kept, byteLength(old))].flat();
}
