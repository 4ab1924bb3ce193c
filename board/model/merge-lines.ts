import { diffArrays } from 'diff';

/** Lines `start` up to `end` of the base became `lines`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/** Past this many changed lines a diff costs too much, and the whole text counts as changed. */
const MAX_EDIT_LENGTH = 4000;

function hunksBetween(base: readonly string[], changed: readonly string[]): Hunk[] {
  const parts = diffArrays([...base], [...changed], { maxEditLength: MAX_EDIT_LENGTH });
  if (!parts) return [{ start: 0, end: base.length, lines: [...changed] }];
  const hunks: Hunk[] = [];
  let position = 0;
  for (const part of parts) {
    if (!part.added && !part.removed) {
      position += part.count;
      continue;
    }
    let hunk = hunks.at(-1);
    if (hunk?.end !== position) hunks.push((hunk = { start: position, end: position, lines: [] }));
    if (part.added) hunk.lines = hunk.lines.concat(part.value);
    else hunk.end = position += part.count;
  }
  return hunks;
}

function sameHunk(a: Hunk, b: Hunk): boolean {
  return a.start === b.start && a.end === b.end && a.lines.join('\n') === b.lines.join('\n');
}

/**
 * Merges two edits of one text by line. Insertions at one place are both kept, `kept`'s first.
 * Where both changed the same lines, `kept` stands and `clean` is false.
 */
export function mergeLines(
  base: readonly string[],
  kept: readonly string[],
  other: readonly string[],
): { lines: string[]; clean: boolean } {
  const standing = hunksBetween(base, kept);
  const wanted = hunksBetween(base, other).filter((b) => !standing.some((a) => sameHunk(a, b)));
  const fitting = wanted.filter((b) => !standing.some((a) => a.start < b.end && b.start < a.end));
  const hunks = [...standing, ...fitting].toSorted((a, b) => a.start - b.start || a.end - b.end);
  const pieces: (readonly string[])[] = [];
  let position = 0;
  for (const hunk of hunks) {
    pieces.push(base.slice(position, hunk.start), hunk.lines);
    position = hunk.end;
  }
  pieces.push(base.slice(position));
  return { lines: pieces.flat(), clean: fitting.length === wanted.length };
}
