// Reads one card from its lines, in either layout.
import { BLANK_CARD, type Card } from '../../model/card.js';
import { misspelledKey } from '../../model/field-keys.js';
import { isNothing } from '../../model/field-types.js';
import { FIELDS, type PropertyField, typeOf } from '../../model/fields.js';
import { isMessageId } from '../../model/ids.js';
import type { Stage } from '../../model/status.js';
import { type BodyHold, readBodyHolds, withHolds } from './body-holds.js';
import { decodeBlock, decodeInline } from './escape.js';
import { type Criterion, readCriteria, textOfItem } from './item-text.js';
import type { DocumentLane, LaneContext } from './lanes.js';
import { inNamedLane } from './lane-words.js';
import { commentsOf } from './loose-answers.js';
import { readLabels, readLink, readReferences, readTextOrUrl } from './field-values.js';
import { type Note, fault, looseCheckboxes } from './notes.js';
import {
  type Field,
  type Item,
  type Outline,
  fieldsNamed,
  firstLineOf,
  groupItems,
  itemOf,
  outlineItem,
  outlineSection,
  trimBlankLines,
} from './outline.js';
import {
  DRAFT,
  stageOfWord,
  writtenStage,
  laneInStatusLine,
  withStatusOf,
  markedStage,
  statusSignsOf,
  stageInLane,
  noteOverruledStatus,
  noteOverruledLane,
} from './read-status.js';
import type { Layout } from './settings.js';
import { type FirstLine, plainLine, readFirstLine } from './shapes/first-line.js';
import { notesOnDateWords, notesOnTokens, withTokenValues } from './shapes/inline-fields.js';
import { type Range, readGroupItem, readItemLine, textIn } from './syntax.js';
import { type TitleLine, readCardTitle, readSubtaskTitle, readTaggedTitle } from './titles.js';

export type CardDraft = { -readonly [K in keyof Card]: Card[K] };

export function applyStage(card: CardDraft, stage: Stage): void {
  if (stage === 'paused') card.paused ??= { by: null, reason: null };
  if (stage === 'archived') card.archived = true;
  card.status = stage === 'paused' ? 'todo' : stage === 'archived' ? 'done' : stage;
}

function unite(list: readonly string[], more: readonly string[]): readonly string[] {
  if (more.length === 0) return list;
  return list.length + more.length === 1 ? more : [...new Set([...list, ...more])];
}

/** Sets one known field on the card, and gives what is wrong with its value, if anything. */
export function readKnownField(
  card: CardDraft,
  name: PropertyField,
  text: string,
): string | undefined {
  if (name === 'status') {
    const reading =
      isNothing(text) || stageOfWord(text) ? null : FIELDS.status.type.parse(text, decodeInline);
    return reading && 'problem' in reading ? reading.problem : undefined;
  }
  if (name === 'labels') {
    const labels = readLabels(text).map((entry) => entry.value);
    card.labels = unite(card.labels, labels);
  } else if (name === 'blockedBy') {
    const references = readReferences(text).map((entry) => entry.value);
    const cards = references.filter((reference) => !isMessageId(reference));
    card.blockedBy = unite(card.blockedBy, cards);
    card.waitingOn = unite(card.waitingOn, references.filter(isMessageId));
  } else if (name === 'pr') {
    card.pr = readLink(text);
  } else {
    const blank = { value: BLANK_CARD[name] };
    const reading = isNothing(text) ? blank : typeOf(name).parse(text, decodeInline);
    if ('problem' in reading) return reading.problem;
    (card as Record<typeof name, unknown>)[name] = reading.value;
  }
  return undefined;
}

/** A card with the outline's fields set, all but its status, which depends on the layout. */
export function readFields(outline: Outline, notes: Note[]): CardDraft {
  const card: CardDraft = { ...BLANK_CARD };
  let own: Map<string, string> | undefined;
  for (const field of outline.fields) {
    const { key, name, value, at } = field;
    const report = (code: string, message: string): number =>
      notes.push(fault(code, message, outline.region.offset + at));
    const first = name && outline.fields.find((other) => other.name === name);
    if (name === undefined) {
      const meant = misspelledKey(key);
      if (meant) report('misspelled_field', `"${key}" is not a field; did you mean "${meant}"?`);
      own ??= new Map();
      own.set(key, (own.has(key) ? `${own.get(key)}, ` : '') + readTextOrUrl(value));
    } else if (first !== field && name !== 'labels' && name !== 'blockedBy') {
      if (first?.value === value) continue;
      report('repeated_field', `${FIELDS[name].key} is given twice and the first counts; keep one`);
    } else {
      const problem = readKnownField(card, name, value);
      if (problem === undefined) continue;
      if (name === 'status') report('unknown_status', problem);
      else report('bad_field', `${FIELDS[name].key}: ${problem}; correct or remove the line`);
    }
  }
  if (own) card.fields = Object.fromEntries(own);
  return card;
}

/** A card as its own lines give it. Its `id` is empty and its `key` null unless they are written. */
export interface WrittenCard {
  readonly card: Card;
  /** Lines from the start of the top-level card. */
  readonly at: number;
  readonly blockersAt: number;
  /** What its id is derived from, where that is not its title. */
  readonly seed?: string | undefined;
}

export interface WrittenFamily {
  readonly members: readonly [WrittenCard, ...WrittenCard[]];
  readonly notes: readonly Note[];
  /** Its status line's word, if that is `draft` or `ready`. */
  readonly readiness?: string | undefined;
}

export function criteriaOf(outline: Outline): Criterion[] {
  return readCriteria(groupItems(outline, 'acceptance'));
}

function textOf({ region }: Outline, { start, end }: Range): string {
  return decodeBlock(region.lines.slice(start, end));
}

function resultOf(outline: Outline): string | null {
  if (!outline.groups.some(({ name }) => name === 'result')) return null;
  const texts = outline.groups.flatMap(({ name, item, contentStart, end }) => {
    if (name !== 'result') return [];
    if (!item) return textOf(outline, trimBlankLines(outline.region, contentStart, end));
    const label = readGroupItem(firstLineOf(item).slice(item.head.textAt));
    return textOfItem(item, item.head.textAt + (label?.textAt ?? 0));
  });
  return texts.filter((text) => text !== '').join('\n\n') || null;
}

/** Everything under a card's first line. */
export function readContent(outline: Outline, notes: Note[]): CardDraft {
  const card = readFields(outline, notes);
  card.body = outline.body.map((range) => textOf(outline, range)).join('\n\n');
  const comments = commentsOf(outline);
  if (comments.length > 0) card.comments = comments;
  if (outline.groups.length === 0 && outline.checkboxes.length === 0) return card;
  card.acceptance = criteriaOf(outline).map(({ text, done }) => ({ text, done }));
  card.result = resultOf(outline);
  return card;
}

/** In the sections layout a status line says all, and marks beside it are part of the title. */
export function firstLineAs(
  line: string,
  item: Item | null,
  outline: Outline,
  layout: Layout,
): FirstLine {
  const isTitle =
    layout === 'sections' && (item !== null || fieldsNamed(outline, 'status').length > 0);
  return isTitle ? plainLine(line) : readFirstLine(line, item?.head);
}

/** The title with its marks and inline fields in it, so that reading those changes no derived id. */
export function seedOf(line: string, isItem: boolean, { shapes }: LaneContext): string {
  const { titleRange } = readCardTitle(line, (isItem && readItemLine(line)) || undefined, shapes);
  return readTaggedTitle(textIn(line, titleRange), BLANK_CARD).title;
}

/** Sets a card's id, key and title from its first line. Only the lanes layout has tags. */
export function readTitle(card: CardDraft, line: string, title: TitleLine, layout: Layout): void {
  const text = textIn(line, title.titleRange);
  card.id = title.id ?? '';
  card.alias = title.alias;
  card.key = title.key;
  const tagged = layout === 'lanes' ? readTaggedTitle(text, card) : null;
  card.title = tagged?.title ?? decodeInline(text);
  if (!tagged) return;
  card.assignee = tagged.assignee;
  card.labels = tagged.labels;
}

function applyHolds(card: CardDraft, holds: readonly BodyHold[]): void {
  if (holds.length > 0) Object.assign(card, withHolds(card, holds));
}

function placed(card: Card, outline: Outline, at: number, holds: readonly BodyHold[]): WrittenCard {
  const isBlockers = ({ name }: Field | BodyHold): boolean => name === 'blockedBy';
  const blockers = outline.fields.find(isBlockers) ?? holds.find(isBlockers);
  return { card, at, blockersAt: blockers ? outline.region.offset + blockers.at : at };
}

/** With `isGiven`, the item is from a verb's text, where a line of the body is never a hold. */
export function readSubtask(
  item: Item,
  notes: Note[],
  {
    layout = 'sections',
    isGiven = false,
    dash,
  }: { layout?: Layout; isGiven?: boolean; dash?: Stage | undefined },
): WrittenCard {
  const outline = outlineItem(item, 'acceptance');
  const card = readContent(outline, notes);
  const holds = isGiven ? [] : readBodyHolds(outline, notes);
  applyHolds(card, holds);
  const line = firstLineOf(item);
  const first = firstLineAs(line, item, outline, layout);
  const boxed = markedStage(item, first);
  applyStage(
    card,
    (boxed === 'cancelled' && item.head.box === '-' && dash) ||
      (boxed ?? writtenStage(outline) ?? 'todo'),
  );
  readTitle(card, first.bare, readSubtaskTitle(first.bare, item.head), layout);
  const seed =
    first.bare === line
      ? undefined
      : readTaggedTitle(textIn(line, readSubtaskTitle(line, item.head).titleRange), BLANK_CARD)
          .title;
  const written = placed(
    withTokenValues(card, first.tokens),
    outline,
    item.region.offset + item.start,
    holds,
  );
  return seed === undefined ? written : { ...written, seed };
}

function noteRepeatedKeys(subtasks: readonly WrittenCard[], notes: Note[]): void {
  const keys = new Set<string>();
  for (const { card, at } of subtasks) {
    if (card.key === null) continue;
    const message = `another subtask of this card has the key ${card.key}; change one of them`;
    if (keys.has(card.key)) notes.push(fault('duplicate_key', message, at));
    keys.add(card.key);
  }
}

/** Points out lines that look as if they were meant to be read, and are not. */
function noteNearMisses(outline: Outline, notes: Note[]): void {
  const { region } = outline;
  const comments = outline.groups.filter((group) => group.name === 'comments');
  for (const range of outline.body.concat(comments)) {
    for (const note of looseCheckboxes(region, range)) notes.push({ ...note, severity: 'hint' });
  }
}

/** A top-level card with its subtasks. `lane` is null in the sections layout. */
export function readCard(
  lines: readonly string[],
  lane: DocumentLane | null,
  isItem: boolean,
  context: LaneContext,
): WrittenFamily {
  const notes: Note[] = [];
  const [line = ''] = lines;
  const layout = lane ? 'lanes' : 'sections';
  const item = isItem ? itemOf(lines) : null;
  const written = item ? outlineItem(item, 'tasks') : outlineSection(lines);
  const named = laneInStatusLine(written, lane, context);
  const outline = named ? withStatusOf(written, named) : written;
  const card = readContent(outline, notes);
  const holds = readBodyHolds(outline, notes);
  applyHolds(card, holds);
  const first = firstLineAs(line, item, outline, layout);
  const stage = stageInLane(lane, statusSignsOf(item, first, outline, context));
  applyStage(card, stage);
  card.archived ||= lane?.stage === 'archived';
  if (first.tokens.length > 0 && stage !== 'done') notes.push(...notesOnTokens(first.tokens, 0));
  if (item && stage !== 'done') notes.push(...notesOnDateWords(line));
  if (lane && !lane.readsStatusLine) noteOverruledStatus(outline, stage, notes);
  readTitle(card, first.bare, readCardTitle(first.bare, item?.head, context.shapes), layout);
  const subtasks = groupItems(outline, 'tasks').map((each) =>
    readSubtask(each, notes, { layout, dash: lane?.dash }),
  );
  if (subtasks.length > 1) noteRepeatedKeys(subtasks, notes);
  if (!lane) noteNearMisses(outline, notes);
  const inLane = named?.stage === stage ? inNamedLane(card, context.defined, named) : card;
  if (named && inLane !== card) noteOverruledLane(outline, card, named, notes);
  const head = placed(withTokenValues(inLane, first.tokens), outline, 0, holds);
  const seeded = first.bare === line ? head : { ...head, seed: seedOf(line, isItem, context) };
  const word = fieldsNamed(outline, 'status')[0]?.value.toLowerCase();
  const members = [seeded, ...subtasks] as const;
  return word === DRAFT || word === 'ready'
    ? { members, notes, readiness: word }
    : { members, notes };
}
