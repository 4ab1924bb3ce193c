// Reads the three versions of a board's documents as lists of what can be added, removed or moved:
// cards and prose. The work for what they have in common is done once.
import type { Family } from '../../../model/card.js';
import { splitAfterLineEnds } from '../../../model/text.js';
import { type Work, forEach } from '../../../model/work.js';
import { IdDeriver } from '../../identity.js';
import { type Matchable, findingTrios } from '../../merge/match-cards.js';
import type { FamilyVersion } from '../../merge/merge-family.js';
import { type Trio, type Versions, each, eachInTurn } from '../../merge/versions.js';
import { type Block, headingOf, slicesOf, textOf } from '../blocks.js';
import { type Form, frameAt } from '../card-forms.js';
import { identify } from '../catalog.js';
import { authorsIds, contextFor } from '../context.js';
import { groupInLanes, groupSections } from '../grouping.js';
import type { DocumentLane, LaneContext } from '../lanes.js';
import { sharedShapes } from '../leading-id.js';
import { type Part, gapOf, seatOf } from '../part.js';
import { scanText } from '../scan.js';
import type { FixedLayout } from '../settings.js';
import { surveyOf } from '../survey/survey.js';
import type { CutFile } from './cut-versions.js';
import { type Folds, folded, foldsIn } from './folds.js';

/** `item` and `section` are cards; `hidden` is a whole fence, comment or front matter. */
export type EntryKind =
  'start' | 'heading' | 'settings' | 'rule' | 'hidden' | 'line' | 'item' | 'section';

export interface DocumentEntry {
  /** The same in each version that has this entry. Given when the versions are matched. */
  key: string;
  readonly kind: EntryKind;
  readonly text: string;
  /** The blank lines after it, which belong to the place and do not move with it. */
  gap: string;
  /** The bytes of the unchanged cards after it, which the merge skipped. */
  readonly fold: readonly Buffer[];
  readonly part: Part | null;
  readonly lane: DocumentLane | null;
  /** The heading that it is under. A heading is under itself. */
  under: DocumentEntry | null;
}

export function isCard({ kind }: DocumentEntry): boolean {
  return kind === 'item' || kind === 'section';
}

export function startsRegion({ kind }: DocumentEntry): boolean {
  return kind === 'start' || kind === 'heading' || kind === 'settings';
}

function newEntry(kind: EntryKind, text: string, part: Part | null): DocumentEntry {
  return { key: '', kind, text, gap: '', fold: [], part, lane: part?.lane ?? null, under: null };
}

function cardEntry(part: Part, folds: Folds): DocumentEntry {
  const [whole, gap] = [textOf(part.blocks), gapOf(part).join('')];
  const kind = part.blocks[0]?.level ? 'section' : 'item';
  const fold = part.blocks.slice(-1).flatMap((last) => slicesOf(folds.get(last) ?? []));
  return { ...newEntry(kind, whole.slice(0, whole.length - gap.length), part), gap, fold };
}

function addProse(entries: DocumentEntry[], part: Part, block: Block, isFirst: boolean): void {
  const lines = splitAfterLineEnds(textOf([block]));
  const bare = lines.map((line) => line.replace(/[\r\n]+$/, ''));
  const { marks, hidden } = scanText(bare, isFirst);
  const ends = new Map(hidden.map(({ start, end }) => [start, end]));
  // The scan does not list front matter. It ends at the first visible line or fence.
  const matter = marks.findIndex((mark, at) => mark !== 'hidden' || ends.has(at));
  if (matter !== 0) ends.set(0, matter < 0 ? marks.length : matter);
  for (let at = 0; at < lines.length;) {
    const mark = marks[at];
    const end = ends.get(at) ?? at + (marks[at + 1] === 'underline' ? 2 : 1);
    const text = lines.slice(at, end).join('');
    const previous = entries.at(-1);
    const marked = mark === 'heading' || mark === 'rule' || mark === 'hidden' ? mark : 'line';
    const kind = at === 0 && block.kind === 'obsidian settings' ? 'settings' : marked;
    if (mark === 'blank' && previous) previous.gap += text;
    else entries.push(newEntry(kind, text, part));
    at = end;
  }
}

function* entriesOf(parts: readonly Part[], folds: Folds): Work<DocumentEntry[]> {
  const entries = [newEntry('start', '', null)];
  yield* forEach(parts, (part) => {
    if (part.written) entries.push(cardEntry(part, folds));
    else for (const block of part.blocks) addProse(entries, part, block, part === parts[0]);
  });
  let heading: DocumentEntry | null = null;
  for (const [at, entry] of entries.entries()) {
    if (startsRegion(entry)) heading = entry;
    // Obsidian's `***` has to stay right above its archive.
    const next = entries[at + 1];
    entry.under = entry.kind === 'rule' && next?.kind === 'heading' ? next : heading;
  }
  return entries;
}

/** One version of a card, and where it is. */
export interface CardVersion extends FamilyVersion, Matchable {
  readonly file: CutFile;
  readonly entry: DocumentEntry;
  readonly context: LaneContext;
  readonly form: Form;
}

export interface ParsedVersions {
  readonly entries: ReadonlyMap<CutFile, Versions<readonly DocumentEntry[]>>;
  readonly cards: readonly Trio<CardVersion>[];
}

interface ReadFile {
  readonly file: CutFile;
  readonly entries: readonly DocumentEntry[];
  readonly context: LaneContext;
}

function* versionsIn(files: readonly ReadFile[]): Work<CardVersion[]> {
  const written = files.flatMap(({ entries }) =>
    entries.flatMap(({ part }) => part?.written?.members ?? []),
  );
  const stored = new Set(written.map(({ card }) => card.id));
  const deriver = new IdDeriver((id) => stored.has(id));
  const versions: CardVersion[] = [];
  for (const { file, entries, context } of files) {
    yield* forEach(entries, (entry) => {
      const { part, lane, text } = entry;
      if (!part?.written) return;
      const family: Family = identify(part.written, file.isArchive, deriver, null);
      const named = part.written.members.map(({ card }) => card.id !== '');
      const [card, ...subtasks] = family;
      const form = { seat: seatOf(part), frame: frameAt(part.blocks[0]) };
      const place = `${file.isArchive} ${lane?.stage} ${lane?.isPlaced}${form.frame}${part.table?.key ?? ''}`;
      const [isNamed = false] = named;
      const [origin] = part.blocks;
      // A spread would make each of these several times larger.
      versions.push({
        card,
        subtasks,
        isNamed,
        text,
        place,
        origin,
        family,
        named,
        file,
        entry,
        context,
        form,
      });
    });
  }
  return versions;
}

/** Whether each fold starts after a whole card. A checklist inside a heading card would not. */
function foldsBetweenCards(parts: readonly Part[], folds: Folds): boolean {
  const ends = parts.flatMap(({ written, blocks }) => (written ? blocks.slice(-1) : []));
  return ends.filter((block) => folds.has(block)).length === folds.size;
}

/** With `mayFold`, cards that lie far from any change are not read, and are not among `cards`. */
export function* readFiles(
  files: readonly CutFile[],
  options: FixedLayout,
  mayFold: boolean,
): Work<ParsedVersions> {
  const { layout } = options;
  const views = files.map((file) => {
    const folds: Folds = mayFold ? foldsIn(file, layout) : new Map();
    return { file, folds, blocks: folded(file.blocks, folds), parts: [] as Part[] };
  });
  const listsIn = (all: readonly { blocks: Versions<readonly Block[]> }[]): (readonly Block[])[] =>
    all.flatMap(({ blocks }) => [blocks.base, blocks.ours, blocks.theirs]);
  // The steps below cannot pause, and are quick once the headings are cached.
  for (const { blocks } of files)
    yield* forEach(blocks.base, (block) => block.isPlainCard || headingOf(block));
  for (const blocks of listsIn(views)) yield* forEach(blocks, headingOf);
  const leads = authorsIds(listsIn(views));
  const needsPeer = leads.some((lead) => lead.needsPeer);
  const shapes = sharedShapes(needsPeer ? authorsIds(listsIn(files)) : leads);
  const document = files.find(({ isArchive }) => !isArchive);
  let isSound = true;
  function* readVersion(name: keyof Versions<unknown>): Work<ReadFile[]> {
    const read: ReadFile[] = [];
    const { context: main, settings } = contextFor([document?.blocks[name] ?? []], options);
    const known = { ...main, shapes: new Set([...shapes, ...main.shapes]) };
    for (const view of views) {
      const { file, folds, blocks } = view;
      const context = {
        ...known,
        isArchive: file.isArchive,
        isObsidian: known.isObsidian && !file.isArchive,
      };
      // Grouping reuses and changes the previous version's parts, so make the entries first.
      view.parts = yield* layout === 'lanes'
        ? groupInLanes(
            blocks[name],
            surveyOf(file.blocks[name], context, settings),
            context,
            view.parts,
          )
        : groupSections(blocks[name], context, view.parts);
      isSound &&= foldsBetweenCards(view.parts, folds);
      read.push({ file, context, entries: yield* entriesOf(view.parts, folds) });
    }
    return read;
  }
  const versions = {
    base: yield* readVersion('base'),
    ours: yield* readVersion('ours'),
    theirs: yield* readVersion('theirs'),
  };
  if (!isSound) return yield* readFiles(files, options, false);
  const entries = files.map(
    (file, at) => [file, each(versions, (list) => list[at]?.entries ?? [])] as const,
  );
  return {
    entries: new Map(entries),
    cards: yield* findingTrios(yield* eachInTurn(versions, versionsIn)),
  };
}
