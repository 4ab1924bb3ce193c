// Finds where two versions of a file differ, in whole lines. Each step narrows the search for the
// next, slower one: memory that both share, long runs of equal bytes, and then single lines.
import { commonEnds } from '../common-ends.js';
import { type Content, byteLength } from '../content.js';
import { grouped } from '../grouped.js';
import { unmoved } from '../merge-order.js';

/** `from` up to `to` in the old version stands where `newFrom` up to `newTo` does in the new one. */
export interface Span {
  readonly from: number;
  readonly to: number;
  readonly newFrom: number;
  readonly newTo: number;
}

const LF = 10;
/** Left on each side of a change, so that the lines around it can be read. */
const MARGIN = 4096;
const ANCHOR_BYTES = 512;
const ANCHOR_PLACES = [1 / 2, 1 / 4, 3 / 4, 3 / 8, 5 / 8];
/** Less than this is quick to compare by line, and more than the other takes too much memory. */
const [FEW_BYTES, MOST_BYTES_BY_LINE] = [4096, 16 * 1024 * 1024];

/**
 * The stretches outside the memory that both versions share, with a margin on each side. A write
 * leaves most of it shared. With no margin, the slices must hold whole lines.
 */
export function unsharedSpans(old: Content, next: Content, margin: number = MARGIN): Span[] {
  let length = 0;
  const placed = old.map((slice) => ({ slice, at: (length += slice.length) - slice.length }));
  const large = placed.filter(({ slice }) => slice.length > 4 * margin);
  const byMemory = grouped(large, ({ slice }) => slice.buffer);
  const spans: Span[] = [];
  let [from, newFrom, newAt] = [0, 0, 0];
  for (const piece of next) {
    for (const { slice, at } of (piece.length > 4 * margin && byMemory.get(piece.buffer)) || []) {
      const start = Math.max(slice.byteOffset, piece.byteOffset) + margin;
      const end =
        Math.min(slice.byteOffset + slice.length, piece.byteOffset + piece.length) - margin;
      const to = at + start - slice.byteOffset;
      const newTo = newAt + start - piece.byteOffset;
      if (end <= start || to < from || newTo < newFrom) continue;
      spans.push({ from, to, newFrom, newTo });
      from = to + end - start;
      newFrom = newTo + end - start;
    }
    newAt += piece.length;
  }
  return [...spans, { from, to: length, newFrom, newTo: byteLength(next) }];
}

/** The lines that occur once in a range, each with its index. */
function uniqueIn(lines: readonly string[], from: number, to: number): Map<string, number> {
  const places = new Map<string, number>();
  const repeated = new Set<string>();
  for (let at = from; at < to; at += 1) {
    const line = lines[at] ?? '';
    if (places.has(line)) repeated.add(line);
    places.set(line, at);
  }
  for (const line of repeated) places.delete(line);
  return places;
}

/**
 * A patience diff, in line numbers. The `diff` package takes time in the square of the number of
 * changes, and one verb or one formatter can change every card.
 */
function* changedLines(old: string[], next: string[], whole: Span): Iterable<Span> {
  let { from, to, newFrom, newTo } = whole;
  const hasBoth = (): boolean => from < to && newFrom < newTo;
  while (hasBoth() && old[from] === next[newFrom]) [from, newFrom] = [from + 1, newFrom + 1];
  while (hasBoth() && old[to - 1] === next[newTo - 1]) [to, newTo] = [to - 1, newTo - 1];
  if (from === to && newFrom === newTo) return;
  if (!hasBoth()) return yield { from, to, newFrom, newTo };
  const [was, is] = [uniqueIn(old, from, to), uniqueIn(next, newFrom, newTo)];
  const anchors = [...unmoved([...was.keys()], [...is.keys()])].toReversed();
  if (anchors.length === 0) return yield { from, to, newFrom, newTo };
  for (const line of anchors) {
    const [at = 0, newAt = 0] = [was.get(line), is.get(line)];
    yield* changedLines(old, next, { from, to: at, newFrom, newTo: newAt });
    [from, newFrom] = [at + 1, newAt + 1];
  }
  yield* changedLines(old, next, { from, to, newFrom, newTo });
}

function linesIn(bytes: Buffer, from: number, to: number): { lines: string[]; starts: number[] } {
  const lines = bytes.toString('latin1', from, to).match(/[^\n]*\n|[^\n]+/g) ?? [];
  let end = from;
  return { lines, starts: [from].concat(lines.map((line) => (end += line.length))) };
}

function* byLine(old: Buffer, next: Buffer, span: Span): Iterable<Span> {
  const [was, is] = [linesIn(old, span.from, span.to), linesIn(next, span.newFrom, span.newTo)];
  const whole = { from: 0, to: was.lines.length, newFrom: 0, newTo: is.lines.length };
  for (const { from, to, newFrom, newTo } of changedLines(was.lines, is.lines, whole)) {
    const [start = 0, end = 0] = [was.starts[from], was.starts[to]];
    yield { from: start, to: end, newFrom: is.starts[newFrom] ?? 0, newTo: is.starts[newTo] ?? 0 };
  }
}

/** The span without the whole lines that both versions start and end it with. */
function trimmed(old: Buffer, next: Buffer, { from, to, newFrom, newTo }: Span): Span {
  const was = old.subarray(from, to);
  const { prefix, suffix } = commonEnds(was, next.subarray(newFrom, newTo));
  const head = was.subarray(0, prefix).lastIndexOf(LF) + 1;
  const tail = was.length - (was.indexOf(LF, was.length - suffix) + 1 || was.length);
  return { from: from + head, to: to - tail, newFrom: newFrom + head, newTo: newTo - tail };
}

/** The two halves of a span, cut at a run of bytes that the new version has once. */
function halves(old: Buffer, next: Buffer, span: Span): [Span, Span] | null {
  const [was, is] = [old.subarray(span.from, span.to), next.subarray(span.newFrom, span.newTo)];
  for (const place of ANCHOR_PLACES) {
    const at = was.indexOf(LF, Math.floor(was.length * place)) + 1;
    const anchor = was.subarray(at, at + ANCHOR_BYTES);
    const found = at > 0 && anchor.length === ANCHOR_BYTES ? is.indexOf(anchor) : -1;
    if (found < 0 || (found > 0 && is[found - 1] !== LF) || is.includes(anchor, found + 1))
      continue;
    const [middle, newMiddle] = [span.from + at, span.newFrom + found];
    return [
      { ...span, to: middle, newTo: newMiddle },
      { ...span, from: middle, newFrom: newMiddle },
    ];
  }
  return null;
}

/** In order. A stretch that is too large to compare by line is one span. */
export function* changedSpans(
  old: Buffer,
  next: Buffer,
  within: Span = { from: 0, to: old.length, newFrom: 0, newTo: next.length },
): Iterable<Span> {
  const span = trimmed(old, next, within);
  const size = span.to - span.from + span.newTo - span.newFrom;
  const isOneSided = (span.from === span.to) !== (span.newFrom === span.newTo);
  const parts = size > FEW_BYTES ? halves(old, next, span) : null;
  if (parts) for (const part of parts) yield* changedSpans(old, next, part);
  else if (size > MOST_BYTES_BY_LINE || isOneSided) yield span;
  else yield* byLine(old, next, span);
}
