// Edits a card's text, changing only the lines that must change.
import { isDeepStrictEqual } from 'node:util';
import { BLANK_CARD, type Card, type Family } from '../../model/card.js';
import { revisionOf } from '../../model/revision.js';
import { isBlank } from '../../model/text.js';
import type { FamilyChange } from '../backing.js';
import { CardText } from './card-text.js';
import { type DocumentLane, type LaneContext, OUTSIDE } from './lanes.js';
import { commentsOf, looseAnswersToMove } from './loose-answers.js';
import {
  type Item,
  type Outline,
  firstLineOf,
  groupItems,
  itemOf,
  outlineItem,
  outlineSection,
  regionUnder,
  requireItem,
} from './outline.js';
import { firstLineAs, readContent, readFields } from './read-card.js';
import { statusSignsOf, stageInLane } from './read-status.js';
import type { Layout } from './settings.js';
import { type FirstLine, writeFirstLine } from './shapes/first-line.js';
import { planTokens } from './shapes/inline-fields.js';
import { NO_MARKS } from './shapes/marks.js';
import { indentOf, textIn } from './syntax.js';
import {
  isOwnId,
  readCardTitle,
  readSubtaskTitle,
  titleText,
  writeTaggedTitle,
  writeTitle,
} from './titles.js';
import {
  appendItems,
  arrangeItems,
  removeItems,
  writeAcceptanceNotes,
  writeContent,
} from './write-content.js';
import {
  type FieldEdit,
  type Target,
  leadingLabels,
  mendFields,
  writeFields,
} from './write-fields.js';
import { settleBodyHolds } from './write-holds.js';
import {
  settleLaneWord,
  settleStatusInBody,
  stageMatches,
  stageOf,
  withoutStatusWord,
  writeStatus,
  writeStatusLine,
} from './write-status.js';

export interface FamilyEdit {
  readonly before: Family | null;
  readonly after: Family;
  readonly rewrite?: FamilyChange['rewrite'];
  readonly acceptanceNotes?: string | undefined;
  /** Cards that are referred to, so their ids are written down even if they did not change. */
  readonly pinned: ReadonlySet<string>;
  readonly context: LaneContext;
  /** The lane that the card is in, or is going to. Null in the sections layout. */
  readonly lane: DocumentLane | null;
  readonly isItem: boolean;
  /** Set for a row with a column for its id. */
  readonly hasIdElsewhere?: boolean;
  /** The day of a verb's write. A merge has none, since every clone must make the same text. */
  readonly today?: string;
}

/**
 * Indents an item's continuation lines and adds a blank line after it. Otherwise a new field would
 * change how they are read, and the following text would join a new last line.
 */
function clarifyItemEnd(text: CardText, item: Item): void {
  const under = regionUnder(item, text.habits.indent);
  const least = item.region.prefix + ' '.repeat(item.head.contentColumn);
  const isShallow = indentOf(under.prefix) < indentOf(least);
  const prefix = isShallow ? least : under.prefix;
  const lines = under.lines.map((line, at) => {
    const whole = text.lines[under.offset + at] ?? '';
    const isDeep = !isShallow && at >= under.hanging && indentOf(whole) >= indentOf(prefix);
    const isInside =
      indentOf(item.region.lines[item.start + 1 + at] ?? '') >= item.head.contentColumn;
    return (isDeep && isInside) || isBlank(line) ? whole : prefix + line;
  });
  text.replaceLines(under.offset, lines);
  if (item.region.marks[item.end] === 'text') text.insert(item.region, item.end, ['']);
}

/** The text for a card's title, and the values that its field lines must still hold. */
function planTitle(
  target: Target,
  old: string,
  { before, after }: FieldEdit,
  { context, item, isNew }: { context: LaneContext; item: Item | null; isNew?: boolean },
): FieldEdit & { words: string } {
  const plain = { strict: target.text.strict, isHeading: item === null };
  if (context.layout === 'sections') {
    // Marks count only in a section with no status line, which the first attempt finds out.
    const words = titleText(old, after.title, {
      ...plain,
      reads: plain.strict ? 'marks' : undefined,
    });
    return { before, after, words };
  }
  const besideBox = context.isObsidian ? 'folds' : 'inline fields';
  const style = { ...plain, reads: item && item.head.box !== null ? besideBox : 'marks' } as const;
  const { assignee, labels } = readFields(target.outline(), []);
  const onLines = {
    assignee,
    labels: isNew && labels.length === 0 ? leadingLabels(after) : labels,
  };
  const { text, fields } = writeTaggedTitle(old, after, onLines, style);
  return {
    before: { ...before, assignee, labels },
    after: { ...after, assignee: fields.assignee, labels: fields.labels },
    words: text,
  };
}

function settleLooseAnswers({ text, outline }: Target, { before, after }: FieldEdit): FieldEdit {
  const loose = looseAnswersToMove(outline(), before, after);
  if (loose.length === 0) return { before, after };
  text.remove(loose);
  return { before: { ...before, comments: commentsOf(outline()) }, after };
}

/** Writes what is under a card's first line, and gives the body that the card then has. */
function writeRest(target: Target, edit: FieldEdit): string {
  const { before, after } = settleBodyHolds(target, settleLooseAnswers(target, edit));
  writeFields(target, before, after);
  writeContent(target, before, after);
  return after.body;
}

/** Takes the marks and inline fields off a first line. `putBack` is given what they have become. */
function openFirstLine(
  { text, outline }: Target,
  find: () => Item | null,
  layout: Layout,
): FirstLine & { putBack: (now: Omit<FirstLine, 'bare'>) => void } {
  const lineNow = (item = find()): string => (item ? firstLineOf(item) : (text.lines[0] ?? ''));
  const set = (line: string, item = find()): void =>
    line === lineNow()
      ? undefined
      : item
        ? text.rewrite(item.region, item.start, line)
        : text.replaceLines(0, [line]);
  const line = lineNow();
  const first = firstLineAs(line, find(), outline(), layout);
  set(first.bare);
  const putBack = ({ marks, tokens }: Omit<FirstLine, 'bare'>): void => {
    const isSame =
      lineNow() === first.bare && marks === first.marks && isDeepStrictEqual(tokens, first.tokens);
    set(isSame ? line : writeFirstLine({ bare: lineNow(), marks, tokens }, find() !== null));
  };
  return { ...first, putBack };
}

/** Only a checkbox of the lanes layout has inline fields. */
function planInline(
  target: Target,
  item: Item | null,
  first: FirstLine,
  cards: FieldEdit,
  edit: FamilyEdit,
): FieldEdit & Pick<FirstLine, 'tokens'> {
  if (!edit.lane || !item || item.head.box === null) return { ...cards, tokens: first.tokens };
  const { hasTasksFields, hasKanbanDates, hasDoneDates } = target.text.habits.manner();
  const isPlain = target.text.strict;
  const style = {
    hasTasksFields: hasTasksFields && !isPlain,
    hasKanbanDates,
    doneOn: (hasDoneDates && edit.today) || null,
  };
  return planTokens(first.tokens, { ...cards, inLines: readFields(target.outline(), []) }, style);
}

function writeSubtask(target: Target, find: () => Item, cards: FieldEdit, edit: FamilyEdit): Card {
  const { text } = target;
  const { context } = edit;
  const { layout } = context;
  const first = openFirstLine(target, find, layout);
  const item = find();
  const written = readSubtaskTitle(first.bare, item.head);
  const plan = planTitle(target, textIn(first.bare, written.titleRange), cards, { context, item });
  const { after } = plan;
  text.rewrite(
    item.region,
    item.start,
    writeTitle(first.bare, written, { card: after, text: plan.words, kind: 'subtask' }),
  );
  if (text.strict) clarifyItemEnd(text, find());
  const standing = {
    lane: edit.lane?.dash ? OUTSIDE.kiro : OUTSIDE.todo,
    context,
    find,
    marks: first.marks,
  };
  let { marks } = first;
  if (!stageMatches(stageOf(target, standing), after, false)) {
    plan.before = withoutStatusWord(target, plan.before);
    marks = writeStatus(target, standing, undefined, after);
  }
  const inline = planInline(target, find(), first, plan, edit);
  const body = writeRest(target, inline);
  first.putBack({ marks, tokens: inline.tokens });
  return { ...cards.after, body };
}

/** `outline` is cached until the text changes. */
function targetOf(text: CardText, outline: () => Outline, family: Family): Target {
  const spell = (reference: string): string =>
    family.find((card) => card.id === reference)?.key ?? reference;
  return { text, outline: text.cached(outline), spell };
}

function subtaskTarget(text: CardText, find: () => Item, family: Family): Target {
  return targetOf(text, () => outlineItem(find(), 'acceptance', text.habits.indent), family);
}

/** Written apart from the rest of the card, so that adding many costs no more than each alone. */
function newSubtask(parent: CardText, bullet: string, card: Card, edit: FamilyEdit): string[] {
  const text = new CardText(`${bullet} [ ] \n`, parent.habits, parent.strict);
  const find = text.cached(() => itemOf(text.lines));
  const target = subtaskTarget(text, find, edit.after);
  writeSubtask(target, find, { before: BLANK_CARD, after: card }, edit);
  return [...text.lines];
}

/** For each subtask in turn, its place once the new ones are added at the end. Null if all are in order. */
function orderOf(old: readonly Card[], [, ...subtasks]: Family): number[] | null {
  const places = new Map(old.map(({ id }, at) => [id, at]));
  const ranks = subtasks.map(({ id }, at) => places.get(id) ?? old.length + at);
  if (ranks.every((rank, at) => rank >= (ranks[at - 1] ?? 0))) return null;
  const indexes = new Map(ranks.toSorted((a, b) => a - b).map((rank, at) => [rank, at]));
  return ranks.map((rank) => indexes.get(rank) ?? 0);
}

/** Gives the subtasks that were there and were edited, as they now read. */
function writeSubtasks(parent: Target, edit: FamilyEdit): Map<string, Card> {
  const { before, after, rewrite, pinned } = edit;
  const edited = new Map<string, Card>();
  if ((before?.length ?? 1) === 1 && after.length === 1) return edited;
  const { text } = parent;
  const items = text.cached(() => groupItems(parent.outline(), 'tasks'));
  const old = before?.slice(1) ?? [];
  const wanted = new Map(after.slice(1).map((card) => [card.id, card]));
  // Derived ids and keys go by position, so those that a removal or a move may shift are written down.
  const removesAny = old.some((was) => !wanted.has(was.id));
  const order = orderOf(old, after);
  let hasMoved = false;
  for (const [index, was] of old.entries()) {
    const now = wanted.get(was.id);
    hasMoved ||= !now || (removesAny && was.key !== `c${index + 1}`);
    if (!now) continue;
    const isSame = revisionOf(was) === revisionOf({ ...now, archived: was.archived });
    const isShifted = order && (after[index + 1]?.id !== was.id || was.key !== `c${index + 1}`);
    if (isSame && !hasMoved && !isShifted && !pinned.has(was.id) && rewrite?.cardId !== was.id)
      continue;
    const find = (): Item => requireItem(items()[index]);
    const target = subtaskTarget(text, find, after);
    mendFields(target, now, rewrite);
    edited.set(now.id, writeSubtask(target, find, { before: was, after: now }, edit));
  }
  const dropped = items().filter((_, index) => !wanted.has(old[index]?.id ?? ''));
  removeItems(parent, 'tasks', dropped);
  for (const was of old) wanted.delete(was.id);
  const writers = [...wanted.values()].map(
    (card) => (bullet: string) => newSubtask(text, bullet, card, edit),
  );
  appendItems(parent, 'tasks', items().at(-1), writers);
  if (order) arrangeItems(text, items(), order);
  return edited;
}

/** Gives the family that the text should now read as: `edit.after`, less the lines of lifted holds. */
export function writeCard(text: CardText, edit: FamilyEdit): Family {
  const { lane, context, isItem } = edit;
  const [card, ...subtasks] = edit.after;
  const find = text.cached(() => (isItem ? itemOf(text.lines) : null));
  const outline = (): Outline => {
    const item = find();
    return item ? outlineItem(item, 'tasks', text.habits.indent) : outlineSection(text.lines);
  };
  const target = targetOf(text, outline, edit.after);
  const item = find();
  if (item && text.strict) clarifyItemEnd(text, item);
  const first = openFirstLine(target, find, context.layout);
  const written = readCardTitle(first.bare, item?.head, context.shapes);
  const given = { before: edit.before?.[0] ?? BLANK_CARD, after: card };
  const cards = settleStatusInBody(target, settleLaneWord(target, given, edit));
  const plan = planTitle(target, textIn(first.bare, written.titleRange), cards, {
    context,
    item,
    isNew: !edit.before,
  });
  // Outside lanes a heading's id goes last, as an item's does, so that its number still leads.
  const kind = isItem || (lane?.level === 0 && !context.isArchive) ? 'item' : 'heading';
  const known = edit.hasIdElsewhere ? { ...written, id: card.id } : written;
  const afterId =
    written.id === null && !isOwnId(card.id) && !text.strict
      ? text.habits.manner().afterId
      : undefined;
  text.replaceLines(0, [writeTitle(first.bare, known, { card, text: plan.words, kind, afterId })]);
  mendFields(target, card, edit.rewrite);
  let { before } = plan;
  let { marks } = first;
  if (lane) {
    marks = writeStatus(target, { lane, context, find, marks }, edit.before?.[0], card);
    before = withoutStatusWord(target, before);
    const isBarePause = card.paused?.by === null && card.paused.reason === null;
    // The lane already says that the card is paused, so a bare pause needs no line.
    if (isBarePause && stageOf(target, { lane, context, find, marks }) === 'paused')
      before = { ...before, paused: before.paused ?? card.paused };
  } else if (
    !edit.before ||
    !stageMatches(
      stageInLane(null, statusSignsOf(null, first, target.outline(), context)),
      card,
      context.isArchive,
    )
  ) {
    before = withoutStatusWord(target, before);
    marks = NO_MARKS;
    writeStatusLine(target, card.status);
  }
  const inline = planInline(target, find(), first, { before, after: plan.after }, edit);
  if (edit.acceptanceNotes !== undefined) writeAcceptanceNotes(target, edit.acceptanceNotes);
  const head = { ...card, body: writeRest(target, inline) };
  // The file's own word for the new status may be a lane's name, which would outrank the field.
  settleLaneWord(target, { before: card, after: card }, edit);
  const edited = writeSubtasks(target, edit);
  // A rule that ended the body becomes a separator when the last sub-section below it goes.
  if (text.strict) {
    writeContent(target, { ...head, body: readContent(target.outline(), []).body }, head);
  }
  first.putBack({ marks, tokens: inline.tokens });
  return [head, ...subtasks.map((subtask) => edited.get(subtask.id) ?? subtask)];
}
