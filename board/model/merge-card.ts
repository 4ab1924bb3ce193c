// The three-way merge of one card: by part, then by line in a text.
import { differingParts, isSameValue, labelOf, partsOf, textOf, withParts } from './card-parts.js';
import { type AcceptanceItem, BLANK_CARD, type Card, type Comment } from './card.js';
import { mergeLines } from './merge-lines.js';

const SETS: ReadonlySet<string> = new Set(['labels', 'blockedBy', 'waitingOn']);
const TEXTS: ReadonlySet<string> = new Set(['body', 'result']);

interface Sides<T> {
  readonly base: T;
  readonly kept: T;
  readonly other: T;
}

function mergeSets({ base, kept, other }: Sides<readonly string[]>): string[] {
  const staying = kept.filter((each) => other.includes(each) || !base.includes(each));
  return [...new Set([...staying, ...other.filter((each) => !base.includes(each))])];
}

function mergeAcceptance({
  base,
  kept,
  other,
}: Sides<readonly AcceptanceItem[]>): AcceptanceItem[] {
  const texts = (items: readonly AcceptanceItem[]): string[] => items.map(({ text }) => text);
  const isKnown = new Set([...texts(base), ...texts(kept)]);
  const tick = (items: readonly AcceptanceItem[], text: string, nth: number): boolean | undefined =>
    items.filter((item) => item.text === text)[nth]?.done;
  const merged = kept.flatMap(({ text, done }, at) => {
    const nth = texts(kept.slice(0, at)).filter((earlier) => earlier === text).length;
    const [was, theirs] = [tick(base, text, nth), tick(other, text, nth)];
    if (done !== was) return [{ text, done }];
    return theirs === undefined ? [] : [{ text, done: theirs }];
  });
  return [...merged, ...other.filter(({ text }) => !isKnown.has(text))];
}

/** The value of a part that both sides changed, and whether it holds both changes. */
function mergePart(part: string, sides: Sides<unknown>): { value: unknown; isWhole: boolean } {
  const { base, kept, other } = sides;
  if (SETS.has(part)) return { value: mergeSets(sides as Sides<string[]>), isWhole: true };
  if (part === 'acceptance') {
    return { value: mergeAcceptance(sides as Sides<AcceptanceItem[]>), isWhole: true };
  }
  // An edit beats a deletion.
  if (kept === undefined || other === undefined) return { value: kept ?? other, isWhole: true };
  if (!TEXTS.has(part) || base === undefined) return { value: kept, isWhole: false };
  const linesOf = (text: unknown): string[] => (text === '' ? [] : String(text).split('\n'));
  const { lines, clean } = mergeLines(linesOf(base), linesOf(kept), linesOf(other));
  return { value: lines.join('\n'), isWhole: clean };
}

/** It has no time, so that every clone which makes this merge writes the same comment. */
function conflictComment(part: string, value: unknown): Comment {
  const body = `Conflict: the ${labelOf(part)} was changed in two places. The version that gave way:\n\n${textOf(value)}`;
  return { author: 'supercode', createdAt: null, body };
}

/** Where both changed the same thing, `kept` stands and the value of `other` becomes a comment. */
export function mergeCard(base: Card | undefined, kept: Card, other: Card): Card {
  const [was, ours, theirs] = [partsOf(base ?? BLANK_CARD), partsOf(kept), partsOf(other)];
  const values: [string, unknown][] = [];
  const conflicts: Comment[] = [];
  for (const part of differingParts(was, theirs)) {
    const sides = { base: was.get(part), kept: ours.get(part), other: theirs.get(part) };
    if (isSameValue(sides.kept, sides.other)) continue;
    const { value, isWhole } = isSameValue(sides.kept, sides.base)
      ? { value: sides.other, isWhole: true }
      : mergePart(part, sides);
    values.push([part, value]);
    if (!isWhole) conflicts.push(conflictComment(part, sides.other));
  }
  if (values.length === 0) return kept;
  const merged = withParts(kept, values);
  const isNew = ({ body }: Comment): boolean => merged.comments.every((each) => each.body !== body);
  return { ...merged, comments: [...merged.comments, ...conflicts.filter(isNew)] };
}
