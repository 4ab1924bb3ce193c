import { basename, dirname, join, resolve } from 'node:path';
import { CardSet } from '../../model/card-set.js';
import type { Card, Family } from '../../model/card.js';
import { joined } from '../../model/content.js';
import { WorkflowError } from '../../model/errors.js';
import { type Locate, type Problem, describeLocation } from '../../model/problems.js';
import { type Work, atOnce, forEach, map } from '../../model/work.js';
import {
  BOARD_FILE,
  type Backing,
  type EditableText,
  type FamilyChange,
  type FileChange,
  type FileContents,
  type GitFiles,
  type PendingWrite,
  QUIET_MS,
  type Reload,
  type Source,
  commitInSteps,
  firstOf,
  stepsToCommit,
  unreadableError,
} from '../backing.js';
import { changedCards } from '../identity.js';
import { readJson } from '../json-text.js';
import { LateSaves } from '../late-saves.js';
import { BoardFileViews } from './board-file-views.js';
import {
  type FileVersion,
  NO_FILE,
  brokenVersion,
  isCardName,
  lineIn,
  readVersion,
} from './card-file.js';
import { CardFolder, type FolderEntry, loadErrorOf } from './card-folder.js';
import { reordered, sortedEntries } from './entry-order.js';
import { leftoverKeys } from './family-record.js';
import { planVersions, prepareFolderWrite } from './folder-write.js';
import { mergingFolder } from './merge-folder.js';

const RESCUED_SAVE: Omit<Problem, 'path'> = {
  code: 'rescued_save',
  severity: 'error',
  message: 'a save crossed with a write; copy what you want from here, then delete this file',
  line: null,
};

const isBoardName = (name: string): boolean => name === BOARD_FILE || isCardName(name);

function isBroken(version: FileVersion): boolean {
  return !version.family && version !== NO_FILE;
}

function versionOnDisk({ file: { path, content }, fault }: FolderEntry): FileVersion {
  if (content) return readVersion(path, content);
  if (fault === null) return NO_FILE;
  return brokenVersion(path, { code: 'unreadable_file', message: fault, line: null });
}

/** A board in a folder, with one JSON file for each top-level card. */
export class FilesBacking implements Backing {
  readonly keepsTimes: boolean = true;
  readonly cards: CardSet = new CardSet(() => this.familiesInOrder());
  readonly locate: Locate = (card, part) => {
    const family = this.cards.familyOf(card);
    const { file, shown } = this.entryHolding(family);
    return { path: file.path, line: lineIn(shown, family.indexOf(card), part) };
  };
  readonly git: GitFiles = {
    isFolder: true,
    owns: (realPath) =>
      dirname(realPath) === this.folder.realPath && isBoardName(basename(realPath)),
    takeChanged: () => this.takeChangedFiles(),
  };
  readonly text: EditableText;
  readonly views: BoardFileViews;
  private readonly folder: CardFolder;
  private readonly lateSaves: LateSaves;
  private readonly entryOf = new Map<Card, FolderEntry>();
  private readonly staged = new Set<FolderEntry>();
  /** Files that have just disappeared or broken, each with the time from which to trust that. */
  private readonly unsteady = new Map<string, number>();
  private readonly withProblems = new Set<FolderEntry>();
  private readonly unpublished = new Set<string>();
  private published: { realPath: string; boardFile: FileVersion['content'] } | null = null;
  private sorted: FolderEntry[] | null = null;
  private lastOrder = 0;
  private lastLoadError: Problem | null | undefined;

  constructor(folder: string, homeTag: string) {
    this.lateSaves = new LateSaves(homeTag);
    this.folder = new CardFolder(resolve(folder), this.lateSaves);
    this.text = this.newText();
    this.views = new BoardFileViews(this.folder.boardFile, this.lateSaves);
  }

  sources(): Source[] {
    return [this.folder];
  }

  absorb(): Reload {
    return atOnce(this.absorbing());
  }

  *absorbing(): Work<Reload> {
    const { reread, loadError } = this.folder;
    // On the first load, a broken file is not a save in progress, so do not wait for it.
    const quietAt = this.lastLoadError === undefined ? 0 : performance.now() + QUIET_MS;
    if (!loadError) this.unsteady.delete(BOARD_FILE);
    else if (loadError !== this.lastLoadError) this.unsteady.set(BOARD_FILE, quietAt);
    this.lastLoadError = loadError;
    const versions = new Map<FolderEntry, FileVersion>();
    const files: FileChange[] = [];
    yield* forEach(reread, (entry) => {
      // The pending write will find this file changed. It is loaded once that write is discarded.
      if (this.staged.has(entry)) return;
      reread.delete(entry);
      const before = entry.saved.content;
      const saved = (entry.saved = versionOnDisk(entry));
      files.push({ name: entry.name, before, after: saved.content });
      const hadCard = entry.shown.family !== null;
      if (isBroken(saved) || (hadCard && !saved.family)) this.unsteady.set(entry.name, quietAt);
      else this.unsteady.delete(entry.name);
      // A broken file keeps its last good card, so that a typo ends no run and unblocks no card.
      versions.set(entry, isBroken(saved) && hadCard ? entry.shown : saved);
    });
    const { removed, added } = yield* this.showing(versions);
    return { removed, added, files };
  }

  unsteadyFor(): number {
    const now = performance.now();
    let latest = now;
    for (const [name, quietAt] of this.unsteady) {
      if (quietAt <= now) this.unsteady.delete(name);
      latest = Math.max(latest, quietAt);
    }
    return latest - now;
  }

  loadError(): Problem | null {
    return this.folder.loadError;
  }

  problems(): readonly Problem[] {
    const { loadError, rescued, path } = this.folder;
    if (loadError) return [loadError];
    return [...this.withProblems]
      .flatMap((entry) => {
        const version = this.current(entry);
        const cardId = entry.shown.family?.[0].id;
        return version.problems.map((each) => (isBroken(version) ? { ...each, cardId } : each));
      })
      .concat([...rescued].map((name) => ({ ...RESCUED_SAVE, path: join(path, name) })))
      .toSorted((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)));
  }

  stage(changes: readonly FamilyChange[]): void {
    atOnce(this.staging(changes));
  }

  hasStaged(): boolean {
    return this.staged.size > 0;
  }

  *staging(changes: readonly FamilyChange[]): Work {
    const { folder } = this;
    const loadError = folder.isKnownFormat ? folder.loadError : loadErrorOf(folder.boardFile);
    if (loadError) throw unreadableError(loadError);
    const order = Math.max(Date.now(), Math.floor(this.lastOrder) + 1);
    const moved = changes[0]?.beside && reordered(this.entriesInOrder(), changes, this.entryOf);
    const entryOf = (family: Family): FolderEntry => this.writableEntry(family);
    const plan = yield* planVersions(changes, folder, entryOf, order, moved?.ranks);
    const versions = new Map([...plan].map(([name, version]) => [folder.entryFor(name), version]));
    for (const entry of versions.keys()) this.staged.add(entry);
    yield* this.showing(versions);
    if (moved) this.sorted = moved.entries;
  }

  prepare(): PendingWrite | null {
    return atOnce(this.preparing());
  }

  *preparing(): Work<PendingWrite | null> {
    const entries = [...this.staged].filter(({ saved, shown }) => saved.content !== shown.content);
    const confirm = (): void => {
      for (const entry of this.staged) entry.saved = entry.shown;
      this.unstage();
    };
    if (entries.length === 0) {
      confirm();
      return this.views.prepare();
    }
    const pending = yield* prepareFolderWrite(
      entries,
      this.folder.boardFile,
      this.lateSaves.replacer,
    );
    function* committing(): Work {
      yield* stepsToCommit(pending);
      confirm();
    }
    const files = entries.map(({ name, saved, shown }) => {
      return { name, before: saved.content, after: shown.content };
    });
    return { proof: pending.proof, files, ...commitInSteps(committing) };
  }

  discard(): void {
    atOnce(this.discarding());
  }

  *discarding(): Work {
    this.views.discard();
    // The watch may not have reported the edit that stopped the write yet.
    for (const { name } of this.staged) this.folder.concerns(name);
    yield* this.showing(new Map([...this.staged].map((entry) => [entry, entry.saved])));
    this.unstage();
  }

  leftBehind(place: string): string | null {
    const keys = [...this.familiesInOrder()].flatMap((family) => {
      const json = readJson(joined(this.entryOf.get(family[0])?.shown.content ?? []));
      const own = 'value' in json ? leftoverKeys(json.value, family) : [];
      return [...new Set(own)].map((key) => `"${key}" of ${family[0].id}`);
    });
    if (keys.length === 0) return null;
    return `no card holds ${firstOf(keys)} exactly, which stays in ${place}`;
  }

  close(): void {
    this.lateSaves.close();
  }

  private newText(): EditableText {
    const { folder } = this;
    const savedAs = (name: string): FileVersion => folder.entries.get(name)?.saved ?? NO_FILE;
    return {
      hasFilePerCard: true,
      replacing: this.lateSaves,
      pathOf: (name) => join(folder.path, name),
      nameOf: (realPath) => basename(realPath),
      contentOf: (name) => savedAs(name).content,
      isBroken: (name) => isBroken(savedAs(name)),
      // A file with conflict markers is not JSON, and so is broken.
      hasConflict: () => false,
      companionsOf: () => [],
      compare: (name, before, after) => {
        const [was, is] = [before, after].map((bytes) => readVersion(name, [bytes]));
        const cards = changedCards(was?.family ?? [], is?.family ?? []);
        return { cards, inMore: was?.order !== is?.order || was?.suborder !== is?.suborder };
      },
      merging: mergingFolder,
      stage: (files) => atOnce(this.stagingText(files)),
      staging: (files) => this.stagingText(files),
      isIdWritten: () => true,
      acceptanceAsWritten: () => null,
      prose: () => '',
      hints: () => [],
    };
  }

  private *stagingText(files: ReadonlyMap<string, Buffer>): Work<Reload> {
    const versions = yield* map(files, ([name, bytes]) => {
      const entry = this.folder.entryFor(name);
      this.staged.add(entry);
      return [entry, readVersion(entry.file.path, [bytes])] as const;
    });
    return yield* this.showing(new Map(versions));
  }

  private takeChangedFiles(): FileContents {
    const { realPath, entries } = this.folder;
    const boardFile = this.views.content;
    const files: FileContents = new Map();
    const isElsewhere = realPath !== this.published?.realPath;
    if (boardFile && (isElsewhere || boardFile !== this.published?.boardFile)) {
      files.set(join(realPath, BOARD_FILE), boardFile);
    }
    for (const name of isElsewhere ? entries.keys() : []) this.unpublished.add(name);
    for (const name of this.unpublished) {
      const entry = entries.get(name);
      // A file that cannot be read has not been deleted.
      if (entry?.fault) continue;
      files.set(join(realPath, name), (entry && this.current(entry).content) ?? []);
    }
    this.unpublished.clear();
    this.published = { realPath, boardFile };
    return files;
  }

  /** The file as it is, or as it is about to be. */
  private current(entry: FolderEntry): FileVersion {
    return this.staged.has(entry) ? entry.shown : entry.saved;
  }

  private *showing(versions: ReadonlyMap<FolderEntry, FileVersion>): Work<Reload> {
    const removed: Family[] = [];
    const added: Family[] = [];
    yield* forEach(versions, ([entry, version]) => {
      const { family: before, order, suborder } = entry.shown;
      const { family: after } = version;
      entry.shown = version;
      this.unpublished.add(entry.name);
      if (this.current(entry).problems.length > 0) this.withProblems.add(entry);
      else this.withProblems.delete(entry);
      if (!this.staged.has(entry) && entry.saved === NO_FILE) this.folder.forget(entry);
      if (before === after) return;
      const keepsRank = order === version.order && suborder === version.suborder;
      if (!before || !after || !keepsRank) this.sorted = null;
      if (before) removed.push(before);
      if (before) this.entryOf.delete(before[0]);
      if (after) added.push(after);
      if (after) this.entryOf.set(after[0], entry);
      this.lastOrder = Math.max(this.lastOrder, version.order);
    });
    if (removed.length + added.length > 0) yield* this.cards.replacing(removed, added);
    return { removed, added };
  }

  private unstage(): void {
    for (const entry of this.staged) {
      // An edit that raced with the write is still in the file, and must be read.
      if (entry.file.content !== entry.saved.content) this.folder.concerns(entry.name);
      else if (entry.saved === NO_FILE && !this.folder.reread.has(entry)) this.folder.forget(entry);
    }
    this.staged.clear();
  }

  private entryHolding(family: Family): FolderEntry {
    const entry = this.entryOf.get(family[0]);
    if (!entry) throw new Error(`${family[0].id} is not the board's current version of that card`);
    return entry;
  }

  private writableEntry(family: Family): FolderEntry {
    const entry = this.entryHolding(family);
    const [problem] = isBroken(entry.saved) ? entry.saved.problems : [];
    if (!problem) return entry;
    const message = `${describeLocation(problem)} is broken, so nothing was written: ${problem.message}`;
    throw new WorkflowError('unwritable', message, 'Correct that file and try again.');
  }

  private entriesInOrder(): readonly FolderEntry[] {
    return (this.sorted ??= sortedEntries(this.entryOf.values()));
  }

  private *familiesInOrder(): Iterable<Family> {
    for (const { shown } of this.entriesInOrder()) if (shown.family) yield shown.family;
  }
}
