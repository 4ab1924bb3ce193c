// The three-way merge of a files board. Cards are merged as cards, and the keys that no card field
// holds as JSON: objects by key, and lists as sets.
import { basename } from 'node:path';
import type { Card, Family } from '../../model/card.js';
import { joined } from '../../model/content.js';
import { WorkflowError } from '../../model/errors.js';
import { CLAIMED_BY } from '../../model/fields.js';
import { LANE_KEY } from '../../model/lanes.js';
import { changedTwice, withConflict } from '../../model/merge-card.js';
import { mergeText } from '../../model/merge-lines.js';
import { mergeOrder, mergeSet } from '../../model/merge-order.js';
import { foldKey } from '../../model/own-fields.js';
import { type Work, forEach, map } from '../../model/work.js';
import { BOARD_FILE } from '../backing.js';
import { isSameCard, isSameFamily } from '../identity.js';
import {
  type Json,
  type JsonObject,
  type JsonText,
  isList,
  isObject,
  patchJson,
  printJson,
  readJson,
} from '../json-text.js';
import { encoded, linesIn, textIn } from '../merge/file-text.js';
import { isDerived } from '../merge/match-cards.js';
import {
  type FamilyVersion,
  type Slot,
  type Slots,
  familyIn,
  mergeFamily,
  mergeLinks,
} from '../merge/merge-family.js';
import {
  type FileSet,
  Pairing,
  type Trio,
  type Versions,
  each,
  isSameFile,
  pick,
  sidesOf,
  triosFrom,
} from '../merge/versions.js';
import { type FileVersion, nextVersion, readVersion } from './card-file.js';
import { CARD } from './card-record.js';
import { textOf } from './codecs.js';
import { asRecord, subtasksKey } from './family-record.js';
import { Notes, isSame } from './shape.js';

/** Chooses between two values that cannot both be kept. */
type TieBreaker = (path: readonly string[], ours: Json, theirs: Json) => Json;

function mergeValue(values: Trio<Json>, breakTie: TieBreaker, path: string[]): Json | undefined {
  const { base, ours, theirs } = values;
  if (isSame(ours, base) || isSame(ours, theirs)) return theirs;
  // An edit beats a deletion.
  if (isSame(theirs, base) || theirs === undefined) return ours;
  if (ours === undefined) return theirs;
  if (isObject(ours) && isObject(theirs)) {
    return mergeObjects({ base: isObject(base) ? base : {}, ours, theirs }, breakTie, path);
  }
  if (isList(ours) && isList(theirs)) {
    const lists = { base: isList(base) ? base : [], ours, theirs };
    return mergeSet(sidesOf(lists), (item) => JSON.stringify(item));
  }
  return breakTie(path, ours, theirs);
}

/** Values that `ours` did not change are the same objects as in `theirs`, as `patchJson` needs. */
function mergeObjects(
  objects: Versions<JsonObject>,
  breakTie: TieBreaker,
  path: readonly string[] = [],
): JsonObject {
  const maps = each(objects, (object) => new Map(Object.entries(object)));
  const keys = each(maps, (own) => [...own.keys()]);
  const entries = mergeOrder(sidesOf(keys), () => true).flatMap((key): [string, Json][] => {
    const values = each(maps, (own) => own.get(key));
    const value = mergeValue(values, breakTie, [...path, key]);
    return value === undefined ? [] : [[key, value]];
  });
  return Object.fromEntries(entries);
}

interface CardFile {
  readonly path: string;
  readonly bytes: Buffer;
  readonly version: FileVersion;
}

function jsonIn(bytes: Buffer | undefined): JsonText | undefined {
  const json = bytes && readJson(bytes);
  return json && !('code' in json) ? json : undefined;
}

function mergedByLine(
  files: Trio<Buffer>,
  meeting: 'apart' | 'both',
): { bytes: Buffer; clean: boolean } {
  const { base, ours, theirs } = linesIn(files);
  const { lines, clean } = mergeText(base, theirs, ours, meeting);
  return { bytes: encoded(lines.join(''), files), clean };
}

/** Null when the file cannot be made to hold the family. */
function rewritten(path: string, old: FileVersion, family: Family): Buffer | null {
  try {
    return joined(nextVersion(path, old, family).content ?? []);
  } catch (error) {
    if (error instanceof WorkflowError) return null;
    throw error;
  }
}

/** For files that cannot be merged as cards: no text is lost, even if the result is broken. */
function mergeAsText(path: string, files: Trio<CardFile>): Buffer {
  const bytes = each(files, (file) => file?.bytes);
  const byLine = mergedByLine(bytes, 'apart');
  if (byLine.clean) return byLine.bytes;
  const { ours, theirs } = files;
  const [good, other] = theirs?.version.family ? [theirs, ours] : [ours, theirs];
  const [head, ...subtasks] = good?.version.family ?? [];
  if (good && head) {
    const text = textIn(other?.bytes).toWellFormed();
    const noted = withConflict(head, changedTwice('file'), text);
    const written = rewritten(path, good.version, [noted, ...subtasks]);
    if (written) return written;
  }
  return mergedByLine(bytes, 'both').bytes;
}

/** Whether a card field holds this value. If so, the card merge keeps it when it loses. */
function isHeld(key: string, value: Json): boolean {
  const [record, notes] = [{ [key]: value }, new Notes()];
  CARD.read(record, notes);
  return CARD.knows(key) && CARD.keysFor(record, 'fields').length === 0 && notes.all.length === 0;
}

/** The records of a family's members. That of the top-level card has an empty list of subtasks. */
function recordsIn(json: JsonText | undefined): JsonObject[] {
  if (!json) return [];
  const { value } = json;
  const subtasks = CARD.read(value).subtasks.map(asRecord);
  return [subtasks.length > 0 ? { ...value, [subtasksKey(value)]: [] } : value, ...subtasks];
}

/** A rank is two keys that mean something only together, so where both sides moved a card, theirs stands whole. */
function withoutLostMove({ base, ours, theirs }: Versions<JsonObject>): JsonObject {
  const keysIn = (record: JsonObject): string[] =>
    (['suborder', 'order'] as const).flatMap((name) => CARD.keysFor(record, name));
  const rankIn = (record: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(record).filter(([key]) => keysIn(record).includes(key)));
  if (isSame(rankIn(base), rankIn(theirs))) return ours;
  const rest = Object.entries(ours).filter(([key]) => !keysIn(ours).includes(key));
  return { ...Object.fromEntries(rest), ...rankIn(theirs) };
}

/** The claim and the lane go with the status, so the merge of the card decides them. */
function followsStatus(key: string): boolean {
  return key === CLAIMED_BY || foldKey(key) === foldKey(LANE_KEY);
}

function fieldsWhere({ fields }: Card, isWanted: (key: string) => boolean): Card['fields'] {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => isWanted(key)));
}

function mergeRecord(slot: Slot, all: Versions<JsonObject[]>): { record: JsonObject; card: Card } {
  const { base = {}, ours, theirs } = each(slot.members, (one, name) => one && all[name][one.at]);
  let { card } = slot;
  const breakTie: TieBreaker = (path, own, published) => {
    const [key = ''] = path;
    if (followsStatus(path.at(-1) ?? '')) return published;
    const isOursHeld = isHeld(key, ours?.[key] ?? null);
    if (isOursHeld && isHeld(key, theirs?.[key] ?? null)) return published;
    const [stands, yields] = isOursHeld ? [own, published] : [published, own];
    card = withConflict(card, changedTwice(`key "${path.join('.')}"`), textOf(yields));
    return stands;
  };
  if (!ours || !theirs) return { record: theirs ?? ours ?? {}, card };
  const own = withoutLostMove({ base, ours, theirs });
  const record = mergeObjects({ base, ours: own, theirs }, breakTie);
  return { record, card };
}

/** Own fields and times are merged as JSON, so they are taken from `read`. */
function completed(card: Card, read: Card | undefined): Card {
  if (!read) return card;
  const completedAt = card.status === 'done' ? read.times.completedAt : null;
  const times = { ...read.times, completedAt };
  const own = fieldsWhere(read, (key) => !followsStatus(key));
  const whole = { ...card, fields: { ...own, ...card.fields }, times };
  return isSameCard(whole, read) ? read : whole;
}

/** At least one side has the file, and no side's is broken. */
function mergeCardFile(path: string, files: Trio<CardFile>, slots: Slots): Buffer {
  const bytes = each(files, (file) => file?.bytes);
  const texts = each(bytes, jsonIn);
  const start = texts.theirs ?? texts.ours;
  const records = each(texts, recordsIn);
  const [head, ...subtasks] = slots
    .filter(({ isKept }) => isKept)
    .map((slot) => mergeRecord(slot, records));
  if (!start || !head) return mergeAsText(path, files);
  const list = subtasks.map(({ record }) => record);
  const value =
    list.length > 0 ? { ...head.record, [subtasksKey(head.record)]: list } : head.record;
  const draft = readVersion(path, [encoded(patchJson(start.text, start.value, value), bytes)]);
  if (!draft.family) return mergeAsText(path, files);
  const [readHead, ...readSubtasks] = draft.family;
  const wanted: Family = [
    completed(head.card, readHead),
    ...subtasks.map(({ card }, at) => completed(card, readSubtasks[at])),
  ];
  // The draft has the subtasks in the order wanted, though a derived id may have changed in it.
  const withWantedId = (card: Card, at: number): Card => {
    const id = wanted[at + 1]?.id ?? card.id;
    return id === card.id ? card : { ...card, id };
  };
  const before: Family = [readHead, ...readSubtasks.map(withWantedId)];
  const written = rewritten(path, { ...draft, family: before }, wanted);
  if (!written) return mergeAsText(path, files);
  // Prefer an equivalent original text, which keeps our side's layout and long numbers.
  const result = jsonIn(written)?.value;
  const better = [mergedByLine(bytes, 'apart').bytes, bytes.ours];
  return better.find((text) => text && isSame(jsonIn(text)?.value, result)) ?? written;
}

/** By name, and then by id for a file that was renamed. */
function pairFiles(first: readonly CardFile[], second: readonly CardFile[]): Pairing<CardFile> {
  return new Pairing(first, second)
    .by(({ path }) => path)
    .by(({ version }) => version.family?.[0].id);
}

/** Own fields are merged as JSON and left out here, except those that follow the status. */
function copyOf(file: CardFile | undefined): FamilyVersion | undefined {
  if (!file?.version.family) return undefined;
  const bare = (card: Card): Card => ({ ...card, fields: fieldsWhere(card, followsStatus) });
  const [head, ...subtasks] = file.version.family;
  const family: Family = [bare(head), ...subtasks.map(bare)];
  const text = subtasks.some(({ id }) => isDerived(id)) ? jsonIn(file.bytes)?.text : '';
  const named = family.map(({ id }, at) => at === 0 || !isDerived(id) || !!text?.includes(id));
  return { family, named };
}

/** The file to take whole, if only one side changed it or both made the same change. */
function soleChange({ base, ours, theirs }: Trio<CardFile>): CardFile | undefined {
  if (!ours || !theirs) return ours ?? theirs;
  if (isSameFile(base?.bytes, ours.bytes) || ours.bytes.equals(theirs.bytes)) return theirs;
  return isSameFile(base?.bytes, theirs.bytes) ? ours : undefined;
}

/** `_board.json` has no comments, so the losing value is kept under a new key. */
function mergeBoardFile(files: Trio<CardFile>): Buffer {
  const bytes = each(files, (file) => file?.bytes);
  const { base = {}, ours, theirs } = each(bytes, (text) => jsonIn(text)?.value);
  if (!ours || !theirs) return mergedByLine(bytes, 'both').bytes;
  const yielded: Record<string, Json> = {};
  const merged = mergeObjects({ base, ours, theirs }, (path, own, published) => {
    yielded[`${path.join('.')} (gave way)`] = own;
    return published;
  });
  return Buffer.from(printJson({ ...merged, ...yielded }));
}

export function* mergingFolder(versions: Versions<FileSet>): Work<FileSet> {
  const read = (set: FileSet): Work<CardFile[]> =>
    map(set, ([path, bytes]) => ({ path, bytes, version: readVersion(path, [bytes]) }));
  const all = {
    base: yield* read(versions.base),
    ours: yield* read(versions.ours),
    theirs: yield* read(versions.theirs),
  };
  const [own, published] = [pairFiles(all.base, all.ours), pairFiles(all.base, all.theirs)];
  const merges = yield* map(triosFrom(all.base, own, published, pairFiles), (files) => {
    const { base, ours, theirs } = files;
    const isKept = (!!ours && !!theirs) || !isSameFile(base?.bytes, (ours ?? theirs)?.bytes);
    const isBroken = [ours, theirs].some((file) => file && !file.version.family);
    const copies = each(files, copyOf);
    return { files, isKept, copies, slots: isBroken ? null : mergeFamily(copies, isKept) };
  });
  const readable = merges.map(({ slots }) => slots).filter((slots) => slots !== null);
  mergeLinks(readable, () => []);
  const merged = new Map<string, Buffer>();
  yield* forEach(merges, ({ files, isKept, copies, slots }) => {
    const paths = each(files, (file) => file?.path);
    const path = pick(paths) ?? paths.theirs ?? paths.ours;
    const wanted = slots && familyIn(slots);
    if (path === undefined || (slots ? !wanted : !isKept)) return;
    const sole = soleChange(files);
    const said = copies[sole === files.ours ? 'ours' : 'theirs']?.family;
    if (sole && (!wanted || (said && isSameFamily(said, wanted)))) merged.set(path, sole.bytes);
    else if (basename(path) === BOARD_FILE) merged.set(path, mergeBoardFile(files));
    else merged.set(path, slots ? mergeCardFile(path, files, slots) : mergeAsText(path, files));
  });
  return merged;
}
