// Locates the fields, body and sub-sections of one card, for both reading and writing.
import type { PropertyField } from '../../model/fields.js';
import { isBlank } from '../../model/text.js';
import { answerOnLine } from '../../model/typed-answers.js';
import { type Mark, headingLevel, scanLines } from './scan.js';
import {
  type FieldLine,
  type GroupName,
  type ItemLine,
  type Range,
  columnAt,
  dedent,
  groupNamed,
  headingText,
  indentOf,
  leadsFields,
  readFieldLine,
  readGroupItem,
  readItemLine,
  skipSpaces,
  textIn,
} from './syntax.js';

/** Lines of a card as seen from one level of nesting: dedented, and marked as if at the top. */
export interface Region {
  readonly lines: readonly string[];
  readonly marks: readonly Mark[];
  /** The index, among the card's lines, of the first of these. */
  readonly offset: number;
  /** The indentation that a new line here gets. */
  readonly prefix: string;
  /** How many of the first lines are indented further, to stand under a checkbox's text. */
  readonly hanging: number;
}

/** A list item with the lines under it. */
export interface Item extends Range {
  readonly region: Region;
  readonly head: ItemLine;
}

export interface Field extends FieldLine {
  readonly at: number;
  readonly leadsParagraph: boolean;
}

/** A sub-section, from its heading or item to its last line that is not blank. */
export interface Group extends Range {
  readonly name: GroupName;
  readonly contentStart: number;
  /** Set when the group is a list item. */
  readonly item?: Item;
}

export interface Outline {
  readonly region: Region;
  /** The level of the card's heading; 0 for a card that is a list item. */
  readonly level: number;
  readonly content: Range;
  readonly fields: readonly Field[];
  readonly body: readonly Range[];
  readonly groups: readonly Group[];
  /** For a list item, the checkboxes right under it. */
  readonly checkboxes: readonly Item[];
  /** Which list those are: a card's subtasks, or a subtask's acceptance items. */
  readonly checkboxesAre: 'tasks' | 'acceptance' | null;
}

export function regionOf(lines: readonly string[], offset = 0, prefix = '', hanging = 0): Region {
  return { lines, marks: scanLines(lines), offset, prefix, hanging };
}

export function trimBlankLines(region: Region, start: number, end: number): Range {
  let first = start;
  let last = end;
  while (last > first && region.marks[last - 1] === 'blank') last -= 1;
  while (first < last && region.marks[first] === 'blank') first += 1;
  return { start: first, end: last };
}

export function itemsIn(region: Region, { start, end }: Range = wholeOf(region)): Item[] {
  const items: Item[] = [];
  for (let at = start; at < end; at += 1) {
    const head = region.marks[at] === 'item' ? readItemLine(region.lines[at] ?? '') : null;
    if (!head) continue;
    let next = at + 1;
    while (next < end && (region.marks[next] === 'nested' || region.marks[next] === 'blank')) {
      next += 1;
    }
    items.push({ region, head, start: at, end: trimBlankLines(region, at, next).end });
  }
  return items;
}

export function wholeOf(region: Region): Range {
  return { start: 0, end: region.lines.length };
}

/** An edit has made a list item read as something else. Stricter writing may avoid that. */
export class MissingItem extends Error {
  constructor() {
    super('a list item went missing while its card was read or edited');
  }
}

export function requireItem(item: Item | undefined): Item {
  if (!item) throw new MissingItem();
  return item;
}

/** Parses these lines as one list item. */
export function itemOf(lines: readonly string[]): Item {
  const region = regionOf(lines);
  return requireItem(itemsIn(region)[0]);
}

export function firstLineOf(item: Item): string {
  return item.region.lines[item.start] ?? '';
}

/** How many lines continue a checkbox's first paragraph, indented to this column or further. */
export function hangingLines({ head }: Item, under: readonly string[], column: number): number {
  if (head.box === null || readItemLine(under[0] ?? '')) return 0;
  const end = under.findIndex((line) => indentOf(line) < column || isBlank(line));
  return end < 0 ? under.length : end;
}

/** The lines under an item, dedented. `unit` is one level of the file's indentation. */
export function regionUnder(item: Item, unit: string = '  '): Region {
  const { region, head } = item;
  const lines = region.lines.slice(item.start + 1, item.end);
  const own = indentOf(firstLineOf(item));
  let shallowest: string | undefined;
  let columns = Infinity;
  // Formatters line up the rest of the first paragraph with the text after the checkbox.
  const textColumn = head.contentColumn + '[ ] '.length;
  const hanging = hangingLines(item, lines, textColumn);
  for (let at = hanging; at < lines.length; at += 1) {
    const line = lines[at] ?? '';
    const textAt = skipSpaces(line);
    const indent = textAt === line.length ? 0 : columnAt(line, textAt);
    if (indent >= own + 2 && indent < columns) [shallowest, columns] = [line, indent];
  }
  const isDeepEnough = own + indentOf(unit) >= head.contentColumn;
  const indent =
    shallowest?.slice(0, shallowest.length - dedent(shallowest, columns).length) ??
    (isDeepEnough ? ' '.repeat(own) + unit : ' '.repeat(head.contentColumn));
  const inner = lines.map((line, at) => dedent(line, at < hanging ? textColumn : columns));
  return regionOf(inner, region.offset + item.start + 1, region.prefix + indent, hanging);
}

function fieldAt(region: Region, at: number, inItem: boolean): FieldLine | null {
  const line = region.lines[at] ?? '';
  const mark = region.marks[at];
  if (mark !== 'text' && mark !== 'item' && mark !== 'nested') return null;
  const field = readFieldLine(line);
  const isGroup = inItem && field?.bulleted && groupNamed(field.key) !== undefined;
  return isGroup ? null : field;
}

/** An answer that is typed right under a field, unless it is one line that reads as a field itself. */
export function answerAmongFields(region: Region, start: number, end: number): Range | null {
  const { lines, marks } = region;
  const isText = (at: number): boolean =>
    at < end && (marks[at] === 'text' || marks[at] === 'nested');
  const mayStart = isText(start) || (start < end && marks[start] === 'item');
  if (!mayStart || answerOnLine(lines[start] ?? '') === null) return null;
  const isField = (at: number): boolean => readFieldLine(lines[at] ?? '') !== null;
  let next = start + 1;
  while (isText(next) && !isField(next)) next += 1;
  return next === start + 1 && isField(start) ? null : { start, end: next };
}

export function leadingFields(region: Region, { start, end }: Range, inItem = false): Field[] {
  const fields: Field[] = [];
  let leadsParagraph = true;
  for (let at = start; at < end; at += 1) {
    if (region.marks[at] === 'blank') {
      leadsParagraph = true;
      continue;
    }
    const answer = fields.at(-1)?.at === at - 1 && answerAmongFields(region, at, end);
    if (answer) {
      at = answer.end - 1;
      continue;
    }
    const field = fieldAt(region, at, inItem);
    if (!field || (leadsParagraph && !field.name && !leadsFields(field.key))) break;
    // Spelled out, since a spread here took a sixth of the time to load a board.
    const { key, name, value, keyRange, valueRange, bulleted } = field;
    fields.push({ key, name, value, keyRange, valueRange, bulleted, at, leadsParagraph });
    leadsParagraph = false;
  }
  return fields;
}

/** The parts of a range that `taken` does not cover, without leading or trailing blank lines. */
function gapsBetween(region: Region, { start, end }: Range, taken: readonly Range[]): Range[] {
  const gaps: Range[] = [];
  let from = start;
  for (let at = 0; at <= taken.length; at += 1) {
    const gap = trimBlankLines(region, from, taken[at]?.start ?? end);
    if (gap.start < gap.end) gaps.push(gap);
    from = taken[at]?.end ?? end;
  }
  return gaps;
}

export function afterHeading(region: Region, at: number): number {
  return at + (region.marks[at + 1] === 'underline' ? 2 : 1);
}

export function headingGroups(region: Region, { start, end }: Range): Group[] {
  const groups: Group[] = [];
  let open: { name: GroupName; start: number; level: number } | null = null;
  const close = (at: number): void => {
    if (!open) return;
    const range = trimBlankLines(region, open.start, at);
    groups.push({ name: open.name, ...range, contentStart: afterHeading(region, open.start) });
    open = null;
  };
  for (let at = start; at < end; at += 1) {
    if (region.marks[at] !== 'heading') continue;
    const line = region.lines[at] ?? '';
    const name = groupNamed(textIn(line, headingText(line)));
    const level = headingLevel(region.lines, at);
    if (name || level <= (open?.level ?? 0)) close(at);
    if (name) open = { name, start: at, level };
  }
  close(end);
  return groups;
}

function afterFields(region: Region, { start, end }: Range, fields: readonly Field[]): Range {
  const last = fields.at(-1);
  if (!last) return { start, end };
  return { start: answerAmongFields(region, last.at + 1, end)?.end ?? last.at + 1, end };
}

export function outlineSection(lines: readonly string[]): Outline {
  const region = regionOf(lines);
  const start = afterHeading(region, 0);
  // A rule at the margin and at the end separates cards; it is no part of this one.
  const last = region.marks.findLastIndex(
    (mark, at) => mark !== 'blank' && (mark !== 'rule' || indentOf(lines[at] ?? '') > 0),
  );
  const content = { start, end: Math.max(start, last + 1) };
  const fields = leadingFields(region, content);
  const rest = afterFields(region, content, fields);
  const groups = headingGroups(region, rest);
  const body = gapsBetween(region, rest, groups);
  const level = headingLevel(lines, 0);
  return { region, level, content, fields, body, groups, checkboxes: [], checkboxesAre: null };
}

export function outlineItem(
  item: Item,
  checkboxesAre: 'tasks' | 'acceptance',
  unit?: string,
): Outline {
  const region = regionUnder(item, unit);
  const content = wholeOf(region);
  const fields = leadingFields(region, content, true);
  const rest = afterFields(region, content, fields);
  const checkboxes: Item[] = [];
  const groups: Group[] = [];
  for (const child of itemsIn(region, rest)) {
    const name = readGroupItem(firstLineOf(child).slice(child.head.textAt))?.name;
    const { start, end } = child;
    if (child.head.box !== null) checkboxes.push(child);
    else if (name) groups.push({ name, start, end, contentStart: start + 1, item: child });
  }
  const taken = [...checkboxes, ...groups].toSorted((a, b) => a.start - b.start);
  const body = gapsBetween(region, rest, taken);
  return { region, level: 0, content, fields, body, groups, checkboxes, checkboxesAre };
}

export function itemsOfGroup(region: Region, group: Group): Item[] {
  if (!group.item) return itemsIn(region, { start: group.contentStart, end: group.end });
  return itemsIn(regionUnder(group.item));
}

/** What stands under Acceptance headings and is no item, such as a closing sentence. */
export function acceptanceNotesIn(region: Region, groups: readonly Group[]): Range[] {
  return groups
    .filter(({ name, item }) => name === 'acceptance' && !item)
    .flatMap((group) => {
      const content = { start: group.contentStart, end: group.end };
      return gapsBetween(region, content, itemsOfGroup(region, group));
    });
}

export function groupItems(outline: Outline, name: GroupName): Item[] {
  let items: Item[] = outline.checkboxesAre === name ? [...outline.checkboxes] : [];
  for (const group of outline.groups) {
    if (group.name === name) items = items.concat(itemsOfGroup(outline.region, group));
  }
  return items;
}

export function fieldsNamed(outline: Outline, name: PropertyField): Field[] {
  return outline.fields.filter((field) => field.name === name);
}
