// The edits that a person makes on purpose, although they leave the text nearer to an older version.
import type { Difference } from '../../backings/backing.js';
import { differingParts, labelOf, partsOf } from '../../model/card-parts.js';
import type { Card } from '../../model/card.js';
import { commonEnds } from '../../model/common-ends.js';
import { type Delta, filledLines } from '../../model/delta/delta.js';
import { LANE_KEY } from '../../model/lanes.js';
import { sortedLetters } from '../../model/text.js';

/** What a status word or a lane can set. */
const STATUS_PARTS: ReadonlySet<string> = new Set(['status', 'paused', 'archived', LANE_KEY]);

/** How many letters a correction may take out. */
const LONGEST_SLIP = 2;

function isOnePart(before: Card, after: Card): boolean {
  const parts = differingParts(partsOf(before), partsOf(after));
  if (parts.every((part) => STATUS_PARTS.has(labelOf(part)))) return true;
  if (parts.length > 1) return false;
  if (parts[0] !== 'acceptance') return before.comments.length !== after.comments.length;
  const [was, is] = [before.acceptance, after.acceptance];
  const isSameList = was.length === is.length && was.every(({ text }, at) => text === is[at]?.text);
  return isSameList && was.filter(({ done }, at) => done !== is[at]?.done).length === 1;
}

/** Whether all that differs is a status, a box or a comment of one card, or its presence. */
export function isOneThing({ cards, inMore }: Difference): boolean {
  const [first, ...others] = cards;
  const card = first?.before ?? first?.after;
  if (inMore || !first || !card) return false;
  if (first.before && first.after)
    return others.length === 0 && isOnePart(first.before, first.after);
  // A card comes and goes with its subtasks.
  return others.every(({ before, after }) => (before ?? after)?.subtaskOf === card.id);
}

export function onlyDeletes(edit: Delta): boolean {
  const hasText = (text: string): boolean => filledLines(text).length > 0;
  return edit.some(({ removed }) => hasText(removed)) && !edit.some(({ added }) => hasText(added));
}

/** Whether an edit deletes lines and no more, all of which `other` deletes too. */
export function deletesPartOf(edit: Delta, other: Delta): boolean {
  const others = new Set(other.flatMap(({ removed }) => filledLines(removed)));
  const lines = edit.flatMap(({ removed }) => filledLines(removed));
  return onlyDeletes(edit) && lines.every((line) => others.has(line));
}

/** A number that differs makes another word, and a letter that differs makes a typo. */
function isRespelling(old: string, now: string): boolean {
  const { prefix, suffix } = commonEnds(Buffer.from(old, 'latin1'), Buffer.from(now, 'latin1'));
  const [gone = '', come = ''] = [old, now].map((line) => line.slice(prefix, line.length - suffix));
  if (/\d/.test(gone) && come !== '') return false;
  const isSlip = gone.length <= LONGEST_SLIP && prefix + suffix >= gone.length;
  return isSlip || sortedLetters(gone) === sortedLetters(come.slice(0, gone.length));
}

/** Whether each line that an edit removes was only finished or corrected, as after an autosave. */
export function onlyRespells(edit: Delta): boolean {
  return edit.every(({ removed, added }) =>
    filledLines(removed).every((old) => filledLines(added).some((now) => isRespelling(old, now))),
  );
}

/** Whether two edits give the same lines, each in place of as many. */
export function coversSameLines(edit: Delta, other: Delta | null): boolean {
  const shapeOf = (delta: Delta): string =>
    JSON.stringify(delta.map(({ removed, added }) => [filledLines(removed).length, added]));
  return other !== null && shapeOf(edit) === shapeOf(other);
}

/** Taking one side of a git conflict gives an older text, which must not get its markers back. */
export function resolvesConflict(edit: Delta): boolean {
  return edit.some(({ removed }) => /^<{7} /m.test(removed));
}

/** Whether an edit puts other lines in place of all that a write added, and does not only correct them. */
export function overwritesAll(edit: Delta, write: Delta): boolean {
  const replaced = new Set(
    edit.flatMap((hunk) =>
      onlyDeletes([hunk]) || onlyRespells([hunk]) ? [] : filledLines(hunk.removed),
    ),
  );
  const lines = write.flatMap(({ added }) => filledLines(added));
  return lines.length > 0 && lines.every((line) => replaced.has(line));
}
