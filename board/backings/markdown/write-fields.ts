import { BLANK_CARD, type Card } from '../../model/card.js';
import { isSameValue } from '../../model/card-parts.js';
import { fieldNamed } from '../../model/field-keys.js';
import {
  FIELDS,
  FIELD_NAMES,
  type PropertyField,
  asIs,
  isProperty,
  typeOf,
  valueOf,
} from '../../model/fields.js';
import { isMessageId } from '../../model/ids.js';
import type { ListItem } from '../../model/notation.js';
import { remembering } from '../../model/remembering.js';
import type { FamilyChange } from '../backing.js';
import type { CardText } from './card-text.js';
import { encodeInline } from './escape.js';
import {
  readLabels,
  readReferences,
  writeLink,
  writeReference,
  writeTextOrUrl,
} from './field-values.js';
import { type Field, type Outline, fieldsNamed } from './outline.js';
import { readKnownField } from './read-card.js';
import { leadsFields, readFieldLine, replaceRange } from './syntax.js';

const PROPERTIES = FIELD_NAMES.filter(isProperty);
const labelsOnLine = remembering(readLabels);
const labelItem = remembering((value): ListItem => ({
  value,
  written: typeOf('labels').format([value], encodeInline),
}));

/** One card or subtask within the text being edited. */
export interface Target {
  readonly text: CardText;
  /** Its outline as the text stands now. */
  outline: () => Outline;
  /** How a reference is written here: a subtask names its siblings by their keys. */
  spell(reference: string): string;
}

/** A card as its lines describe it before and after the edit. */
export interface FieldEdit {
  before: Card;
  readonly after: Card;
}

/** Null when the card needs no line for this field. */
function writeFieldValue(name: PropertyField, card: Card): string | null {
  const value = valueOf(card, name);
  if (name === 'pr' && card.pr !== null) return writeLink(card.pr);
  return value === null || value === BLANK_CARD[name]
    ? null
    : typeOf(name).format(value, encodeInline);
}

function withValue(line: string, field: Field, value: string): string {
  const touchesKey = /\S$/.test(line.slice(0, field.valueRange.start)) && field.value === '';
  return replaceRange(line, field.valueRange, touchesKey ? ` ${value}` : value);
}

/** A new line in the style of an existing one. */
function lineLike(line: string, model: Field, key: string, value: string): string {
  const capital = /^\p{Lu}/u.test(model.key) ? key.charAt(0).toUpperCase() + key.slice(1) : key;
  const spelled = isProperty(fieldNamed(key)) ? capital : key;
  const before = replaceRange(line.slice(0, model.valueRange.start), model.keyRange, spelled);
  return `${before}${/\s$/.test(before) ? '' : ' '}${value}${line.slice(model.valueRange.end)}`;
}

/** Status and assignee have the first paragraph, where other tools look for them. */
function staysFirst(key: string): boolean {
  return fieldNamed(key) === 'status' || fieldNamed(key) === 'assignee';
}

function addField({ text, outline }: Target, key: string, value: string): void {
  const { region, fields, content, level, body } = outline();
  const name = fieldNamed(key);
  const leads = staysFirst(key);
  const second = fields.findIndex((field, index) => index > 0 && field.leadsParagraph);
  const model = name === 'status' ? fields[0] : fields.at(leads && second > 0 ? second - 1 : -1);
  if (model) {
    const line = lineLike(region.lines[model.at] ?? '', model, key, value);
    if (name === 'status') return text.insertLike(region, model.at, model.at, [line]);
    const isFirstOther = !leads && second < 0 && fields.every((field) => staysFirst(field.key));
    const isParagraph = isFirstOther && isProperty(name) && level > 0 && !model.bulleted;
    return text.insertLike(region, model.at, model.at + 1, isParagraph ? ['', line] : [line]);
  }
  // An item has its labels as tags, so a line that says it has none could be untrue.
  const filler = level > 0 ? FIELDS.labels.key : FIELDS.priority.key;
  const lines = leadsFields(key) ? [] : [`${filler}: none`];
  lines.push(`${key}: ${value}`);
  if (region.hanging > 0 && !readFieldLine(region.lines[0] ?? '')) {
    return text.insertLike(region, 0, 0, lines);
  }
  const next = region.marks[content.start];
  const needsGap = level > 0 ? next !== undefined && next !== 'blank' : body[0]?.start === 0;
  // With a bullet, a key such as `Result` would be a sub-section.
  const isPlain = level > 0 || text.strict;
  const written = isPlain ? lines : lines.map((line) => `${text.habits.bullet} ${line}`);
  text.insert(region, content.start, needsGap ? [...written, ''] : written);
}

function removeField({ text, outline }: Target, field: Field): void {
  const { region, fields } = outline();
  const { at, leadsParagraph } = field;
  const follower = fields.find((other) => other.at === at + 1);
  if (leadsParagraph && follower && !leadsFields(follower.key)) {
    // The user's own keys count only in a paragraph that a known key leads.
    const line = region.lines[at] ?? '';
    const empty = field.name
      ? withValue(line, field, 'none')
      : lineLike(line, field, FIELDS.labels.key, 'none');
    return text.rewrite(region, at, empty);
  }
  const standsAlone =
    region.marks[at - 1] === 'blank' && (region.marks[at + 1] ?? 'blank') === 'blank';
  text.splice(region, { start: standsAlone ? at - 1 : at, end: at + 1 }, []);
}

function setValue(target: Target, field: Field, value: string | null): void {
  if (value === null) return removeField(target, field);
  const { region } = target.outline();
  target.text.rewrite(region, field.at, withValue(region.lines[field.at] ?? '', field, value));
}

function setLines(target: Target, lines: Field[], key: string, value: string | null): void {
  const [first, ...repeats] = lines;
  for (const repeat of repeats.toReversed()) removeField(target, repeat);
  if (first) setValue(target, first, value);
  else if (value !== null) addField(target, key, value);
}

/** Sets a known field's line, or removes it for null. */
export function setField(target: Target, name: PropertyField, value: string | null): void {
  setLines(target, fieldsNamed(target.outline(), name), FIELDS[name].key, value);
}

/** Replaces the unreadable or repeated lines of the fields that a verb set. */
export function mendFields(target: Target, card: Card, asked: FamilyChange['rewrite']): void {
  if (asked?.cardId !== card.id) return;
  for (const name of PROPERTIES) {
    if (name === 'labels' || name === 'blockedBy' || !asked.fields.includes(name)) continue;
    const lines = fieldsNamed(target.outline(), name);
    const isBad = lines.some(({ value }) => readKnownField({ ...BLANK_CARD }, name, value));
    if (!isBad && lines.length < 2) continue;
    setField(target, name, name === 'status' ? card.status : writeFieldValue(name, card));
  }
}

function messagesLast(a: string, b: string): number {
  return Number(isMessageId(a)) - Number(isMessageId(b));
}

/** Entries that stay keep their spelling, and their line unless the order changes. */
function setList(
  target: Target,
  name: 'labels' | 'blockedBy',
  wanted: readonly ListItem[],
  read: (text: string) => readonly ListItem[],
): void {
  const lines = fieldsNamed(target.outline(), name);
  const meaning = (entry: ListItem): string =>
    name === 'labels' ? entry.value : target.spell(entry.value);
  const values = new Set(wanted.map(meaning));
  const spellings = new Map(lines.flatMap((line) => read(line.value)).map((e) => [meaning(e), e]));
  let added = wanted.filter((entry) => !spellings.has(meaning(entry)));
  const order = [...spellings.keys(), ...added.map(meaning)].filter((value) => values.has(value));
  const inOrder = (list: string[]): string[] =>
    // Awaited messages are read into a list of their own, so they may stand anywhere.
    name === 'labels' ? list : list.toSorted(messagesLast);
  if (!isSameValue(inOrder(order), inOrder([...values]))) {
    const written = wanted.map((entry) => (spellings.get(meaning(entry)) ?? entry).written);
    return setField(target, name, written.join(', '));
  }
  for (const line of lines.toReversed()) {
    const entries = read(line.value);
    const kept = entries.filter((entry) => values.has(meaning(entry)));
    if (kept.length === entries.length && added.length === 0) continue;
    setValue(target, line, [...kept, ...added].map((entry) => entry.written).join(', ') || null);
    added = [];
  }
  if (added.length > 0) {
    addField(target, FIELDS[name].key, added.map((entry) => entry.written).join(', '));
  }
}

function referencesOf(card: Card): string[] {
  return [...card.blockedBy, ...card.waitingOn];
}

function itemsOf(card: Card, name: 'labels' | 'blockedBy', spell: Target['spell']): ListItem[] {
  return name === 'labels'
    ? card.labels.map(labelItem)
    : referencesOf(card).map((value) => ({ value, written: writeReference(spell(value)) }));
}

/** The lines that `writeFields` gives a new card with no subtasks. */
export function fieldLinesOf(card: Card): [key: string, value: string][] {
  const lines: [string, string][] = [];
  for (const name of PROPERTIES) {
    const isList = name === 'labels' || name === 'blockedBy';
    if (name === 'status' || (!isList && card[name] === BLANK_CARD[name])) continue;
    const value = isList
      ? itemsOf(card, name, asIs)
          .map(({ written }) => written)
          .join(', ')
      : writeFieldValue(name, card);
    if (value) lines.push([FIELDS[name].key, value]);
  }
  for (const [key, value] of Object.entries(card.fields)) lines.push([key, writeTextOrUrl(value)]);
  return lines;
}

/**
 * The labels of a new card that go on a line, and not in its title. The user's own keys count only
 * under a known key, which would otherwise have to be a line that says `none`.
 */
export function leadingLabels(card: Card): readonly string[] {
  if (Object.keys(card.fields).length === 0) return [];
  const [first] = fieldLinesOf({ ...card, assignee: null, labels: [] });
  return first && !leadsFields(first[0]) ? card.labels : [];
}

/** Writes the fields that differ, all but the status. */
export function writeFields(target: Target, before: Card, after: Card): void {
  const spell = (reference: string): string => target.spell(reference);
  for (const name of PROPERTIES) {
    if (name === 'status') continue;
    if (name === 'labels') {
      if (isSameValue(before.labels, after.labels)) continue;
      setList(target, name, itemsOf(after, name, spell), labelsOnLine);
    } else if (name === 'blockedBy') {
      if (isSameValue(referencesOf(before), referencesOf(after))) continue;
      setList(target, name, itemsOf(after, name, spell), readReferences);
    } else if (
      before[name] !== after[name] &&
      writeFieldValue(name, before) !== writeFieldValue(name, after)
    ) {
      setField(target, name, writeFieldValue(name, after));
    }
  }
  if (before.fields === after.fields) return;
  const [old, own] = [before.fields, after.fields].map((fields) => new Map(Object.entries(fields)));
  for (const key of new Set([...Object.keys(before.fields), ...Object.keys(after.fields)])) {
    const value = own?.get(key);
    if (old?.get(key) === value) continue;
    const lines = target.outline().fields.filter((field) => field.key === key);
    setLines(target, lines, key, value === undefined ? null : writeTextOrUrl(value));
  }
}
