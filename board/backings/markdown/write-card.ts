import { BLANK_CARD, type Card, type Family, revisionOf } from '../../model/card.js';
import { isBlank } from '../../model/text.js';
import type { Stage } from '../../model/vocabulary.js';
import type { FamilyChange } from '../backing.js';
import { CardText } from './card-text.js';
import {
  type Item,
  type Outline,
  firstLineOf,
  groupItems,
  itemsIn,
  outlineItem,
  outlineSection,
  regionOf,
  regionUnder,
  wholeOf,
} from './outline.js';
import { boxStage, readContent } from './read-card.js';
import { fieldsNamed, writtenStage } from './read-fields.js';
import { indentOf, withBox } from './syntax.js';
import {
  readHeadingTitle,
  readSubtaskTitle,
  writeHeadingTitle,
  writeSubtaskTitle,
} from './titles.js';
import { appendItems, removeItems, writeContent } from './write-content.js';
import { type Target, mendFields, setField, writeFields } from './write-fields.js';

export interface FamilyEdit {
  readonly before: Family | null;
  readonly after: Family;
  readonly rewrite?: FamilyChange['rewrite'];
  /** Cards that are referred to, so their ids are written down even if they did not change. */
  readonly pinned: ReadonlySet<string>;
  /** Whether the text goes in an archive, where being archived needs no word of its own. */
  readonly inArchive: boolean;
}

/** Whether a status word, or the lack of one, gives the card's state. */
function says(stage: Stage | undefined, card: Card, inArchive: boolean): boolean {
  if (stage === 'paused') return card.status === 'todo' && card.paused !== null;
  if (stage === 'archived') return card.status === 'done' && (card.archived || inArchive);
  return (stage ?? 'todo') === card.status;
}

function writeStatusLine(target: Target, status: string | null): void {
  const [line] = fieldsNamed(target.outline(), 'status');
  const capitalize = /^\p{Lu}/u.test(line?.value ?? '');
  const word = capitalize && status ? status.charAt(0).toUpperCase() + status.slice(1) : status;
  setField(target, 'status', word);
}

/** A pause that only the status word held needs a line of its own once that word is replaced. */
function withoutStatusWord(target: Target, card: Card): Card {
  return fieldsNamed(target.outline(), 'paused').length > 0 ? card : { ...card, paused: null };
}

const BOXES: Partial<Record<Stage, string>> = { done: 'x', cancelled: '-' };

/**
 * Makes plain where an item ends. Unindented, a line of its paragraph would fall out of it below
 * a new field, and the text right after it would join a new last line.
 */
function settleEnd(text: CardText, item: Item): void {
  if (item.region.marks[item.end] === 'text') text.insert(item.region, item.end, ['']);
  const under = regionUnder(item, text.habits.indent);
  for (const [at, line] of under.lines.entries()) {
    const whole = text.lines[under.offset + at] ?? '';
    if (isBlank(line) || indentOf(whole) >= indentOf(under.prefix)) continue;
    text.splice(under, { start: at, end: at + 1 }, [line]);
  }
}

function writeSubtask(target: Target, find: () => Item, was: Card, after: Card): void {
  const { text } = target;
  let before = was;
  let item = find();
  const line = firstLineOf(item);
  const title = writeSubtaskTitle(line, readSubtaskTitle(line, item.head), after, text.strict);
  text.rewrite(item.region, item.start, title);
  if (text.strict) settleEnd(text, find());
  item = find();
  if (!says(boxStage(item) ?? writtenStage(target.outline()), after, false)) {
    before = withoutStatusWord(target, before);
    const box = BOXES[after.status];
    text.rewrite(item.region, item.start, withBox(title, item.head, box ?? ' '));
    writeStatusLine(target, box || after.status === 'todo' ? null : after.status);
  }
  writeFields(target, before, after);
  writeContent(target, before, after);
}

function found(item: Item | undefined): Item {
  if (!item) throw new Error('a subtask went missing while its card was edited');
  return item;
}

function spelledWithin(family: Family): Target['spell'] {
  return (reference) => family.find((card) => card.id === reference)?.key ?? reference;
}

function subtaskTarget(text: CardText, find: () => Item, family: Family): Target {
  const outline = (): Outline => outlineItem(find(), text.habits.indent);
  return { text, outline, spell: spelledWithin(family) };
}

/** Written apart from the rest of the card, so that adding many costs no more than each alone. */
function newSubtask(parent: CardText, bullet: string, card: Card, family: Family): string[] {
  const text = new CardText(`${bullet} [ ] \n`, parent.habits, parent.strict);
  const find = (): Item => {
    const region = regionOf(text.lines);
    return found(itemsIn(region, wholeOf(region))[0]);
  };
  writeSubtask(subtaskTarget(text, find, family), find, BLANK_CARD, card);
  return [...text.lines];
}

function writeSubtasks(parent: Target, { before, after, rewrite, pinned }: FamilyEdit): void {
  const { text } = parent;
  const items = (): Item[] => groupItems(parent.outline(), 'tasks');
  const old = before?.slice(1) ?? [];
  const wanted = new Map(after.slice(1).map((card) => [card.id, card]));
  // Derived ids and keys go by position, so those that a removal may shift are written down.
  const removesAny = old.some((was) => !wanted.has(was.id));
  let hasMoved = false;
  for (const [index, was] of old.entries()) {
    const now = wanted.get(was.id);
    hasMoved ||= !now || (removesAny && was.key !== `c${index + 1}`);
    if (!now) continue;
    const isSame = revisionOf(was) === revisionOf({ ...now, archived: was.archived });
    if (isSame && !hasMoved && !pinned.has(was.id) && rewrite?.cardId !== was.id) continue;
    const find = (): Item => found(items()[index]);
    const target = subtaskTarget(text, find, after);
    mendFields(target, now, rewrite);
    writeSubtask(target, find, was, now);
  }
  const dropped = items().filter((_, index) => !wanted.has(old[index]?.id ?? ''));
  removeItems(parent, 'tasks', dropped);
  for (const was of old) wanted.delete(was.id);
  const writers = [...wanted.values()].map(
    (card) => (bullet: string) => newSubtask(text, bullet, card, after),
  );
  appendItems(parent, 'tasks', items().at(-1), writers);
}

/** Changes the lines of a section that the edit needs changed, and no others. */
export function writeSection(text: CardText, edit: FamilyEdit, shapes: ReadonlySet<string>): void {
  const [after] = edit.after;
  let before = edit.before?.[0] ?? BLANK_CARD;
  let outlined: { lines: readonly string[]; outline: Outline } | undefined;
  const outline = (): Outline => {
    if (outlined?.lines !== text.lines) {
      outlined = { lines: text.lines, outline: outlineSection(text.lines) };
    }
    return outlined.outline;
  };
  const target: Target = { text, outline, spell: spelledWithin(edit.after) };
  const [line = ''] = text.lines;
  const title = writeHeadingTitle(line, readHeadingTitle(line, shapes), after, text.strict);
  if (title !== line) text.rewrite(outline().region, 0, title);
  mendFields(target, after, edit.rewrite);
  if (!edit.before || !says(writtenStage(outline()), after, edit.inArchive)) {
    before = withoutStatusWord(target, before);
    writeStatusLine(target, after.status);
  }
  writeFields(target, before, after);
  writeContent(target, before, after);
  writeSubtasks(target, edit);
  if (!text.strict) return;
  // A rule that ended the body becomes a separator when the last sub-section below it goes.
  writeContent(target, { ...after, body: readContent(outline(), []).body }, after);
}
