// Merges the text between cards line by line, and puts it in order with the merged cards and the
// blank lines that their authors left.
import { diffArrays } from 'diff';
import { mergeText } from '../../../model/merge-lines.js';
import { keyed, mergeOrder } from '../../../model/merge-order.js';
import { wordsIn } from '../../../model/retitled.js';
import { splitAfterLineEnds } from '../../../model/text.js';
import { type Work, flatMap, forEach, grouping } from '../../../model/work.js';
import {
  Pairing,
  SIDES,
  type Trio,
  type Versions,
  each,
  eachInTurn,
  pick,
  sidesOf,
} from '../../merge/versions.js';
import { encodeLossless } from '../../text-encoding.js';
import { type DocumentEntry, type EntryKind, isCard, startsRegion } from './read-markdown.js';

/** Past this many changed lines a diff costs too much, and equal lines are paired in order. */
const MAX_EDIT_LENGTH = 2000;

function pairUnchanged(pairing: Pairing<DocumentEntry>): void {
  const [base, side] = pairing.left;
  const texts = (entries: readonly DocumentEntry[]): string[] => entries.map(({ text }) => text);
  const changes = diffArrays(texts(base), texts(side), { maxEditLength: MAX_EDIT_LENGTH }) ?? [];
  let [from, to] = [0, 0];
  for (const { added, removed, count } of changes) {
    for (let step = 0; step < count && !added && !removed; step += 1) {
      const [old, now] = [base[from + step], side[to + step]];
      if (old && now) pairing.join(old, now);
    }
    if (!added) from += count;
    if (!removed) to += count;
  }
}

/** A heading with the position, level and status of a removed one counts as a rename of it. */
function pairRenamed(
  pairing: Pairing<DocumentEntry>,
  base: readonly DocumentEntry[],
  side: readonly DocumentEntry[],
): void {
  const paired = new Set(pairing.pairs.values());
  const places = new Map<DocumentEntry, string>();
  const note = (
    list: readonly DocumentEntry[],
    known: (entry: DocumentEntry) => DocumentEntry | undefined,
  ): void => {
    let above = '';
    for (const entry of list.filter(({ kind }) => kind === 'heading')) {
      places.set(entry, `${above} ${entry.part?.blocks[0]?.level} ${entry.lane?.stage}`);
      above = known(entry)?.key ?? above;
    }
  };
  note(base, (entry) => (paired.has(entry) ? entry : undefined));
  note(side, (entry) => pairing.pairs.get(entry));
  // Match from the end: if a merge kept two names for one heading, the last has the cards.
  const [gone, come] = pairing.left;
  const renamed = new Pairing(gone.toReversed(), come.toReversed()).by((one) => places.get(one));
  for (const [now, old] of renamed.pairs) pairing.join(old, now);
}

function keyNewProse(file: string, added: readonly DocumentEntry[]): void {
  const regionKey = ({ kind, text }: DocumentEntry): string =>
    kind === 'heading' ? text.trim() : kind;
  for (const [key, entry] of keyed(added.filter(startsRegion), regionKey)) {
    entry.key = `${file} new ${key}`;
  }
  let words = '';
  const lineKey = ({ under, text }: DocumentEntry): string => {
    // Two new tables have the same line of dashes, and each needs its own.
    if (wordsIn(text).size > 0) words = text;
    return `${under?.key} ${words} ${text}`;
  };
  const lines = added.filter((entry) => !startsRegion(entry));
  for (const [key, entry] of keyed(lines, lineKey)) entry.key = `${file} new ${key}`;
}

/** Gives the prose of one file its keys. What both sides added alike gets the same one. */
export function matchProse(file: string, entries: Versions<readonly DocumentEntry[]>): void {
  const prose = each(entries, (list) => list.filter((entry) => !isCard(entry)));
  for (const [at, entry] of prose.base.entries()) entry.key = `${file} old ${at}`;
  for (const side of SIDES) {
    const pairing = new Pairing(prose.base, prose[side]);
    pairUnchanged(pairing);
    pairing
      .by(({ text }) => text)
      .by(({ kind }) => kind === 'settings')
      .by(({ kind, text }) => kind === 'hidden' && splitAfterLineEnds(text)[0]);
    pairRenamed(pairing, prose.base, prose[side]);
    for (const [entry, { key }] of pairing.pairs) entry.key = key;
    keyNewProse(file, pairing.left[1]);
  }
}

/** The text that an entry of prose has after the merge; undefined if it is gone. */
function mergeProse(entries: Trio<DocumentEntry>): string | undefined {
  const texts = each(entries, (entry) => entry?.text);
  const { base, ours, theirs } = texts;
  if (ours === undefined || theirs === undefined) {
    const text = ours ?? theirs;
    return text === base ? undefined : text;
  }
  const kind = entries.theirs?.kind;
  const isChangedTwice = base !== undefined && new Set([base, ours, theirs]).size === 3;
  // Obsidian's settings are generated and must stay on one line, so take one side whole.
  if (!isChangedTwice || kind === 'settings') return pick(texts);
  if (kind === 'heading') return ours + theirs;
  const lines = each({ base, ours, theirs }, splitAfterLineEnds);
  return mergeText(lines.base, lines.theirs, lines.ours, 'both').lines.join('');
}

/** An entry of the merged document. `entry` is the version that decides its position. */
interface Placed {
  readonly entry: DocumentEntry;
  readonly text: string;
}

interface Position {
  readonly entry: DocumentEntry;
  readonly previous: DocumentEntry | undefined;
  readonly next: DocumentEntry | undefined;
}

type Positions = Versions<ReadonlyMap<string, Position>>;

function* positionsIn(list: readonly DocumentEntry[]): Work<Map<string, Position>> {
  const positions = new Map<string, Position>();
  yield* forEach(list, (entry, at) =>
    positions.set(entry.key, { entry, previous: list[at - 1], next: list[at + 1] }),
  );
  return positions;
}

function headingKey({ under }: DocumentEntry): string {
  return under?.key ?? '';
}

/** The sides that could decide an entry's position. A side that moved it comes first. */
export function byPlace<T extends { readonly entry: DocumentEntry }>(trio: Trio<T>): T[] {
  const places = each(trio, (version) => version && headingKey(version.entry));
  const sides = places.theirs === places.base ? [trio.ours, trio.theirs] : [trio.theirs, trio.ours];
  return sides.filter((version) => version !== undefined);
}

function* placedProse(positions: Positions, cards: readonly Placed[]): Work<Placed[]> {
  const place = (key: string, isNeeded: boolean): Placed[] => {
    const versions = each(positions, (all) => all.get(key));
    const entry = byPlace(versions)[0]?.entry;
    if (!entry || entry.part?.written) return [];
    const trio = each(versions, (version) => version?.entry);
    const text = mergeProse(trio) ?? (isNeeded ? entry.text : undefined);
    return text === undefined ? [] : [{ entry, text }];
  };
  const keys = new Set([...positions.theirs.keys(), ...positions.ours.keys()]);
  const prose = yield* flatMap(keys, (key) => place(key, false));
  // A heading that one side deleted stays for what the other put under it.
  const needed = new Set([...prose, ...cards].map(({ entry }) => headingKey(entry)));
  for (const { entry } of prose) needed.delete(entry.key);
  return prose.concat([...needed].flatMap((key) => place(key, true)));
}

/** Heading cards go last, since they would absorb the items and lines below them. */
function sectionsLast(region: readonly Placed[]): Placed[] {
  const first = region.findIndex(({ entry }) => entry.kind === 'section');
  const rank = ({ entry: { kind } }: Placed, at: number): number =>
    Number(first >= 0 && at >= first && (kind === 'section' || kind === 'rule'));
  return [0, 1].flatMap((wanted) => region.filter((one, at) => rank(one, at) === wanted));
}

function* inOrder(
  entries: Versions<readonly DocumentEntry[]>,
  placed: readonly Placed[],
): Work<Placed[]> {
  const byKey = new Map(placed.map((one) => [one.entry.key, one]));
  const keysOf = (list: readonly DocumentEntry[]): string[] => list.map(({ key }) => key);
  const headings = each(entries, (list) => keysOf(list.filter(startsRegion)));
  const regions = yield* eachInTurn(entries, (list) => grouping(list, headingKey));
  const kept = mergeOrder(sidesOf(headings), (key) => byKey.has(key));
  return yield* flatMap(kept, (heading) => {
    const lists = each(regions, (all) => keysOf(all.get(heading) ?? []));
    const isHere = (key: string): boolean => byKey.get(key)?.entry.under?.key === heading;
    return sectionsLast(mergeOrder(sidesOf(lists), isHere).flatMap((key) => byKey.get(key) ?? []));
  });
}

function gapBetween(
  positions: Positions,
  above: DocumentEntry,
  below: DocumentEntry,
  eol: string,
): string {
  const uppers = each(positions, (all) => all.get(above.key));
  const known = each(uppers, (position) =>
    position?.next?.key === below.key ? position.entry.gap : undefined,
  );
  const gap = pick(known) ?? known.theirs ?? known.ours;
  if (gap !== undefined) return gap;
  if (above.kind === 'start') return '';
  // They were never neighbours, so copy the gap that either had next to the other's kind.
  const lowers = each(positions, (all) => all.get(below.key));
  const like = (entry: DocumentEntry | undefined, kind: EntryKind): boolean => entry?.kind === kind;
  const model =
    [lowers.theirs, lowers.ours].find((position) => like(position?.previous, above.kind))
      ?.previous ??
    [uppers.theirs, uppers.ours].find((position) => like(position?.next, below.kind))?.entry;
  return model?.gap ?? (above.kind === 'item' && below.kind === 'item' ? '' : eol);
}

/** The text of one merged file, which holds these cards. It is empty if nothing is left of it. */
export function* assembling(
  entries: Versions<readonly DocumentEntry[]>,
  cards: readonly Placed[],
  eol: string,
): Work<Buffer[]> {
  const positions = yield* eachInTurn(entries, positionsIn);
  const prose = yield* placedProse(positions, cards);
  const order = yield* inOrder(entries, [...prose, ...cards]);
  if (order.length <= 1) return [];
  const lastGap = pick(each(entries, (list) => (list.length > 1 ? list.at(-1)?.gap : ''))) ?? '';
  return yield* flatMap(order, ({ entry, text }, at) => {
    const below = order[at + 1]?.entry;
    const gap = below ? gapBetween(positions, entry, below, eol) : lastGap;
    return [encodeLossless(text + gap), ...entry.fold];
  });
}
