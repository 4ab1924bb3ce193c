// Moves a card among others. The blank lines and rules between cards belong to the list, and so stay.
import type { Side } from '../../model/placement.js';
import { splitAfterLineEnds } from '../../model/text.js';
import { headingOf, linesOf, textOf } from './blocks.js';
import type { Document } from './document.js';
import { isSeparator } from './grouping.js';
import { type Gap, type Part, closedGap, gapOf, levelOf, newPart, seatOf, setGap } from './part.js';
import { scanLines } from './scan.js';

const RULE_AT_END = /\n((?:[ \t]*\r?\n)+(?:-{3,}|\*{3,}|_{3,})[ \t]*\r?\n\s*)$/;
/** Enough for a rule and the blank lines around it. */
const END_LENGTH = 200;

export function areInOneList(part: Part, other: Part): boolean {
  const isTogether = part.lane === other.lane && part.group === other.group;
  const isAlike = part.table?.key === other.table?.key && levelOf(part) > 0 === levelOf(other) > 0;
  return isTogether && isAlike;
}

/** The lines that end a card and are none of its own. In the sections layout a rule is among them. */
function endOf(part: Part): Gap {
  const text = part.lane ? '' : textOf(part.blocks.slice(-1)).slice(-END_LENGTH);
  const end = RULE_AT_END.exec(text)?.[1];
  return end === undefined ? gapOf(part) : splitAfterLineEnds(end);
}

function setEnd(part: Part, end: Gap): void {
  setGap(part, end, endOf(part));
}

/** What stands between a card and the next one of its list, on one side. */
interface Seam {
  readonly neighbour: Part;
  readonly end: Gap;
  /** In the lanes layout a rule is a part of its own. */
  readonly rule: Part | undefined;
}

function seamOf({ parts }: Document, at: number, step: 1 | -1): Seam | undefined {
  const [part, next] = [parts[at], parts[at + step]];
  const rule = levelOf(part) > 0 && isSeparator(next?.blocks[0]) ? next : undefined;
  const neighbour = rule ? parts[at + 2 * step] : next;
  if (!part || !neighbour?.written || !areInOneList(part, neighbour)) return undefined;
  return { neighbour, rule, end: endOf(step > 0 ? part : neighbour) };
}

/** Whether a card can come or go here without changing what the headings around it belong to. */
function isPlainPlace({ parts }: Document, at: number): boolean {
  const level = levelOf(parts[at]);
  return [parts[at - 1], parts[at + 1]].every(
    (each) => !each || levelOf(each) === level || (!each.written && levelOf(each) < level),
  );
}

/** Only a list that starts at 1 can follow a paragraph with no blank line between. */
function keepListApart(document: Document, at: number): void {
  const [above, first] = [document.parts[at - 1], document.parts[at]?.blocks[0]];
  if (!above || !first || first.isInner || (headingOf(first).number ?? 1) === 1) return;
  const isParagraph = scanLines(linesOf(above.blocks.slice(-1))).at(-1) === 'text';
  if (isParagraph && !above.written) document.leaveGapBefore(at);
}

function takeOut(document: Document, part: Part): void {
  const { parts } = document;
  const at = parts.indexOf(part);
  const [above, below] = [seamOf(document, at, -1), seamOf(document, at, 1)];
  document.needsRegrouping ||= document.survey ? !above && !below : !isPlainPlace(document, at);
  const previous = parts[at - 1];
  if (above && (!below || (!above.rule && below.end.length > above.end.length)))
    setEnd(above.neighbour, endOf(part));
  else if (previous && !above && !below)
    setGap(previous, closedGap(gapOf(previous), gapOf(part), part === parts.at(-1)));
  const rule = (below ?? above)?.rule;
  // Only `remove` looks after the top of the file, and it costs a pass over the document.
  if (at === 0) document.remove(new Set([part, rule ?? part]), () => false);
  else document.splice(rule && !below ? at - 1 : at, rule ? 2 : 1, []);
  keepListApart(document, at);
}

/** Takes `old` out, and puts its new version on one side of `anchor`. */
export function moveInList(
  document: Document,
  old: Part,
  part: Part,
  side: Side,
  anchor: Part,
): void {
  const there = document.parts.indexOf(anchor);
  // A wider gap on one side sets a few cards apart, and is not how the list goes on.
  const [seam] = [seamOf(document, there, -1), seamOf(document, there, 1)]
    .filter((each) => each !== undefined)
    .toSorted((a, b) => a.end.length - b.end.length);
  const between = seam?.end ?? (levelOf(anchor) > 0 ? [document.habits.eol] : []);
  const rules = (seam?.rule?.blocks ?? []).map((block) =>
    newPart([{ ...block }], null, [], seatOf(anchor)),
  );
  takeOut(document, old);
  const at = document.parts.indexOf(anchor);
  if (side === 'after') {
    setEnd(part, endOf(anchor));
    setEnd(anchor, between);
    document.splice(at + 1, 0, [...rules, part]);
  } else {
    setEnd(part, between);
    document.splice(at, 0, [part, ...rules]);
    keepListApart(document, at);
  }
  if (!document.survey)
    document.needsRegrouping ||= !isPlainPlace(document, document.parts.indexOf(part));
}

/** A move looks at and changes only parts that are nearer than this to its two places. */
const REACH = 4;

/**
 * Runs moves among these parts with the rest of the document left out. Each move costs a few passes
 * over the parts, so without this the time for many grows with the square of the board's size.
 */
export function amongOnly(document: Document, involved: ReadonlySet<Part>, move: () => void): void {
  const { parts } = document;
  const isNear = new Uint8Array(parts.length).fill(1, 0, 1);
  parts.forEach((part, at) => {
    // A note can bear on any later part, as that of an unclosed comment does.
    if (part.notes.length > 0) isNear[at] = 1;
    if (involved.has(part)) isNear.fill(1, Math.max(0, at - REACH), at + REACH + 1);
  });
  const leftOutAfter = new Map<Part | undefined, Part[]>();
  const near: Part[] = [];
  let gap: Part[] | null = null;
  for (const [at, part] of parts.entries()) {
    if (isNear[at]) {
      near.push(part);
      gap = null;
    } else if (gap) gap.push(part);
    else leftOutAfter.set(near.at(-1), (gap = [part]));
  }
  document.setParts(near);
  try {
    move();
  } finally {
    const all: Part[] = [];
    for (const part of document.parts) {
      all.push(part);
      for (const other of leftOutAfter.get(part) ?? []) all.push(other);
    }
    document.setParts(all);
  }
}
