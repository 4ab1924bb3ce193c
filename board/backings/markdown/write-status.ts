// Writes a card's status: in its box, its marks or a status line, whichever the file would use.
import type { Card } from '../../model/card.js';
import { LANE_KEY, laneField } from '../../model/lanes.js';
import { withOwnField } from '../../model/own-fields.js';
import { type Stage, isClosed } from '../../model/status.js';
import { bodyHoldsOf, withHolds } from './body-holds.js';
import { statusWordOf } from './lane-words.js';
import type { DocumentLane, LaneContext } from './lanes.js';
import type { Manner } from './manner.js';
import { type Item, fieldsNamed, firstLineOf } from './outline.js';
import { readContent, readFields } from './read-card.js';
import {
  laneInStatusLine,
  statusSignsOf,
  stageInLane,
  stageOfWord,
  writtenStage,
} from './read-status.js';
import { plainLine } from './shapes/first-line.js';
import { type Marks, NO_MARKS, STRUCK } from './shapes/marks.js';
import { statusInBody } from './shapes/records.js';
import { replaceRange, withBox } from './syntax.js';
import { type FieldEdit, type Target, setField } from './write-fields.js';

/** Whether this stage expresses the card's state. No stage means todo. */
export function stageMatches(stage: Stage | undefined, card: Card, inArchive: boolean): boolean {
  if (stage === 'paused') return card.status === 'todo' && card.paused !== null;
  if (stage === 'archived') return card.status === 'done' && (card.archived || inArchive);
  return (stage ?? 'todo') === card.status;
}

/** A strict text has our own word, which means the same in every file. */
function wordFor({ text }: Target, status: Stage, old: string): string {
  const own = text.strict ? undefined : text.habits.manner().statusWords.get(status);
  return own ?? (/^\p{Lu}/u.test(old) ? status.charAt(0).toUpperCase() + status.slice(1) : status);
}

export function writeStatusLine(target: Target, status: Stage | null): void {
  const [line] = fieldsNamed(target.outline(), 'status');
  setField(target, 'status', status && wordFor(target, status, line?.value ?? ''));
}

/** Keeps a status line in the body true, and gives the edit that is left to make. */
export function settleStatusInBody(target: Target, edit: FieldEdit): FieldEdit {
  const { before, after } = edit;
  const outline = target.outline();
  const [line, stage] = [statusInBody(outline), writtenStage(outline)];
  if (!line || !stage) return edit;
  if (target.text.strict || before.body !== after.body) {
    writeStatusLine(target, after.status);
    return edit;
  }
  if (stageMatches(stage, after, false)) return edit;
  const old = outline.region.lines[line.at] ?? '';
  const start = old.lastIndexOf(line.value);
  const word = wordFor(target, after.status, line.value);
  target.text.rewrite(
    outline.region,
    line.at,
    replaceRange(old, { start, end: start + line.value.length }, word),
  );
  const { body } = readContent(target.outline(), []);
  return { before: { ...before, body }, after: { ...after, body } };
}

/**
 * Spells out a lane's name in the status line as a status and a `Lane` field, unless it is a status
 * word that stays true. Gives the edit that is left to make.
 */
export function settleLaneWord(
  target: Target,
  { before, after }: FieldEdit,
  { lane, context }: { lane: DocumentLane | null; context: LaneContext },
): FieldEdit {
  if (context.defined.length === 0) return { before, after };
  const outline = target.outline();
  const named = laneInStatusLine(outline, lane, context);
  if (!named) return { before, after };
  const isStatusWord = stageOfWord(fieldsNamed(outline, 'status')[0]?.value ?? '') !== undefined;
  const field = laneField(readFields(outline, [])) ?? null;
  const staysTrue = field === null && laneField(after) === named.name;
  if (isStatusWord && staysTrue && before.status === after.status) return { before, after };
  setField(target, 'status', statusWordOf(named));
  return { before: withOwnField(before, LANE_KEY, field), after };
}

/** The card without a pause that came from its status word, so that the pause gets its own line. */
export function withoutStatusWord(target: Target, card: Card): Card {
  const outline = target.outline();
  return { ...card, paused: withHolds(readFields(outline, []), bodyHoldsOf(outline)).paused };
}

function boxFor({ status }: Card, { dash }: DocumentLane, { boxes }: Manner): string {
  if (status === (dash ?? 'cancelled')) return '-';
  const own = status === 'cancelled' ? undefined : boxes.get(status);
  return own ?? (status === 'done' ? 'x' : (boxes.get('todo') ?? ' '));
}

/** The marks to try, in order. A lane says the status by itself, and a plain list strikes what is done. */
function marksFor({ status }: Card, lane: DocumentLane, isItem: boolean, manner: Manner): Marks[] {
  const own = manner.marks[isItem ? 'item' : 'heading'].get(status);
  const struck = status === 'done' && isItem && manner.boxes.size === 0 ? [STRUCK] : [];
  return own && !lane.isPlaced ? [own, NO_MARKS] : [NO_MARKS, ...(own ? [own] : struck)];
}

export interface Standing {
  readonly lane: DocumentLane;
  readonly context: LaneContext;
  /** The card's item, as the text stands now. Null for a heading. */
  readonly find: () => Item | null;
  readonly marks: Marks;
}

export function stageOf(target: Target, { lane, context, find, marks }: Standing): Stage {
  return stageInLane(
    lane,
    statusSignsOf(find(), { ...plainLine(''), marks }, target.outline(), context),
  );
}

/** Sets the box, and adds a status line for what neither that nor the lane can say. Gives the marks. */
export function writeStatus(
  target: Target,
  standing: Standing,
  was: Card | undefined,
  card: Card,
): Marks {
  const { text } = target;
  const { lane, context, find } = standing;
  const fits = (marks: Marks): boolean =>
    stageMatches(stageOf(target, { ...standing, marks }), card, false);
  if (was?.status === card.status && fits(standing.marks)) return standing.marks;
  const manner = text.habits.manner();
  const written = writtenStage(target.outline(), context.mapping);
  const isUnread = written === 'triage' && !lane.readsStatusLine;
  if (written && !isUnread && !stageMatches(written, card, false)) writeStatusLine(target, null);
  const tick = (item: Item): void =>
    text.rewrite(
      item.region,
      item.start,
      withBox(firstLineOf(item), item.head, boxFor(card, lane, manner)),
    );
  const item = find();
  let marks: Marks | undefined;
  if (item && item.head.box !== null) {
    tick(item);
    marks = [isClosed(card.status) ? standing.marks : NO_MARKS].find(fits);
  } else {
    marks = marksFor(card, lane, item !== null, manner).find(fits);
    if (!marks && item && isClosed(card.status) && manner.boxes.size > 0) tick(item);
  }
  if (!marks && !fits(NO_MARKS)) writeStatusLine(target, card.status);
  return marks ?? NO_MARKS;
}
