// The three-way merge of a markdown board: its document and its archives as one.
import { basename } from 'node:path';
import type { Family } from '../../../model/card.js';
import { joined } from '../../../model/content.js';
import { grouped } from '../../../model/grouped.js';
import { changedTwice, withConflict } from '../../../model/merge-card.js';
import { type Work, atOnce, flatMap } from '../../../model/work.js';
import { familyIn, mergeFamily, mergeLinks } from '../../merge/merge-family.js';
import {
  type FileSet,
  SIDES,
  type Trio,
  type Versions,
  each,
  isSameFile,
  pathsIn,
  pick,
} from '../../merge/versions.js';
import type { Block } from '../blocks.js';
import { inForm } from '../file-form.js';
import { detectLayout } from '../layout.js';
import type { Layout, LayoutOptions } from '../settings.js';
import { assembling, byPlace, matchProse } from './assemble.js';
import { type CutFile, cuttingFile } from './cut-versions.js';
import { type MergedCard, isSameVersion, mergeCardText } from './merge-card-text.js';
import { type CardVersion, type ParsedVersions, readFiles } from './read-markdown.js';
import { withPlainEdits } from './plain-edits.js';
import { renumbered } from './renumber.js';

export const ARCHIVE_SUFFIX: RegExp = /\.archive(?:-[\d-]+)?\.md$/;

interface MergeOptions extends LayoutOptions {
  readonly path: string;
  /** False takes the slow way, which a test compares with the usual one. */
  readonly settlesPlainEdits?: boolean;
}

interface BoardFile {
  readonly path: string;
  readonly isArchive: boolean;
  readonly bytes: Trio<Buffer>;
}

function isContested({ bytes: { base, ours, theirs } }: BoardFile): boolean {
  return !isSameFile(base, ours) && !isSameFile(base, theirs);
}

/** Our lane, if each side took the card to another lane of one status. The card's fields cannot tell. */
function lostLane({ base, ours, theirs }: Trio<CardVersion>): string | undefined {
  if (!base || !ours || ours.place !== theirs?.place || ours.file.isArchive) return undefined;
  const versions = [base, ours, theirs];
  const areApart = (of: (version: CardVersion) => unknown): boolean =>
    new Set(versions.map(of)).size === versions.length;
  // A heading that was only renamed keeps its key.
  const isMovedTwice =
    areApart(({ entry }) => entry.lane?.name) && areApart(({ entry }) => entry.under?.key);
  return isMovedTwice ? ours.entry.lane?.name : undefined;
}

function isUnchanged(trio: Trio<CardVersion>): boolean {
  const { base, ours, theirs } = trio;
  const isSame = base !== undefined && isSameVersion(base, ours) && isSameVersion(base, theirs);
  return isSame && lostLane(trio) === undefined;
}

/** Whether a side may have moved this card to a file that has not been read. */
function mayHaveLeft(trio: Trio<CardVersion>): boolean {
  const { base } = trio;
  return !!base && SIDES.some((side) => !trio[side]?.isNamed && trio[side]?.text !== base.text);
}

/** A text with no cards is detected as sections, so either side having lanes decides. */
function layoutOf(files: readonly BoardFile[]): Layout {
  const [{ bytes } = { bytes: undefined }] = files;
  const texts = [bytes?.theirs, bytes?.ours].filter((text) => text !== undefined);
  return texts.some((text) => detectLayout(text) === 'lanes') ? 'lanes' : 'sections';
}

function* mergeCards({ cards }: ParsedVersions, unchanged: () => Family[]): Work<MergedCard[]> {
  for (const [at, { base, ours, theirs }] of cards.entries()) {
    for (const version of [base, ours, theirs]) if (version) version.entry.key = `card ${at}`;
  }
  const merges = yield* flatMap(cards, (trio) => {
    const isEdited = !isSameVersion(trio.base, trio.ours ?? trio.theirs);
    const slots = isUnchanged(trio) ? null : mergeFamily(trio, isEdited);
    const lane = lostLane(trio);
    if (slots && lane) slots[0].card = withConflict(slots[0].card, changedTwice('lane'), lane);
    return slots ? [{ trio, slots }] : [];
  });
  mergeLinks(
    merges.map(({ slots }) => slots),
    unchanged,
  );
  const asTheyAre = yield* flatMap(cards, (trio) =>
    (isUnchanged(trio) ? byPlace(trio).slice(0, 1) : []).map((host) => ({ host, text: host.text })),
  );
  const changed = yield* flatMap(merges, ({ trio, slots }) => {
    const wanted = familyIn(slots);
    return [(wanted && mergeCardText(trio, slots, wanted)) ?? []].flat();
  });
  return asTheyAre.concat(changed);
}

/**
 * `board.path` is the document's; the other paths are told from it by their names. `loaded` gives
 * the blocks of any recent version of a file, which saves scanning what has not changed since.
 */
export function* mergingMarkdown(
  board: MergeOptions,
  versions: Versions<FileSet>,
  loaded?: (path: string) => readonly Block[] | undefined,
): Work<FileSet> {
  const files = pathsIn(versions)
    .map((path): BoardFile => {
      const isArchive = ARCHIVE_SUFFIX.test(path) && basename(path) !== basename(board.path);
      return { path, isArchive, bytes: each(versions, (set) => set.get(path)) };
    })
    .toSorted((a, b) => Number(a.isArchive) - Number(b.isArchive));
  const merged = new Map<string, Buffer>();
  for (const { path, bytes } of files) {
    const content = isSameFile(bytes.base, bytes.theirs) ? bytes.ours : bytes.theirs;
    if (content) merged.set(path, content);
  }
  if (!files.some(isContested)) return merged;

  const options = {
    layout: board.layout ?? layoutOf(files),
    lanes: board.lanes,
    defined: board.defined,
    cards: board.cards,
  };
  const cuts = new Map<BoardFile, CutFile>();
  function* read(chosen: readonly BoardFile[], mayFold: boolean): Work<ParsedVersions> {
    for (const file of chosen.filter((one) => !cuts.has(one))) {
      const { path, isArchive, bytes } = file;
      const toCut = { path, isArchive, loaded: loaded?.(path) };
      const cut = yield* cuttingFile(toCut, bytes, options.layout);
      cuts.set(file, board.settlesPlainEdits === false ? cut : yield* withPlainEdits(cut, options));
    }
    return yield* readFiles(
      chosen.flatMap((file) => cuts.get(file) ?? []),
      options,
      mayFold,
    );
  }
  let chosen = files.filter(isContested);
  let reading = yield* read(chosen, true);
  if (chosen.length < files.length && reading.cards.some(mayHaveLeft)) {
    reading = yield* read((chosen = files), true);
  }
  const ours = renumbered(reading.cards, versions);
  if (ours) return yield* mergingMarkdown(board, { ...versions, ours }, loaded);
  for (const [{ path }, entries] of reading.entries) matchProse(path, entries);
  const unchanged = (): Family[] =>
    atOnce(read(chosen, false)).cards.flatMap((trio) =>
      isUnchanged(trio) && trio.base ? [trio.base.family] : [],
    );
  const cardsOf = grouped(yield* mergeCards(reading, unchanged), ({ host }) => host.file);
  for (const [file, entries] of reading.entries) {
    const { path, form } = file;
    const cards = cardsOf.get(file)?.map(({ host, text }) => ({ entry: host.entry, text }));
    const slices = yield* assembling(entries, cards ?? [], form.habits.eol);
    const isWanted = pick(each(versions, (set) => set.has(path)));
    if (slices.length === 0 && !isWanted) merged.delete(path);
    else merged.set(path, joined(inForm([Buffer.concat(slices)], form)));
  }
  return merged;
}
