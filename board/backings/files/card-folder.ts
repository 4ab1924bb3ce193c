// A board's folder: `_board.json`, which marks it and gives its format, and its card files. Finds
// which files have changed without reading the others.
import { type Dirent, type Stats, lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { joined } from '../../model/content.js';
import { WorkflowError, formatTooNew, systemCode, tooManyCards } from '../../model/errors.js';
import { MAX_CARDS } from '../../model/limits.js';
import type { Problem } from '../../model/problems.js';
import { type Work, atOnce, forEach } from '../../model/work.js';
import { BOARD_FILE, type Source, unreadableError } from '../backing.js';
import { realPathOf, saveFile, syncFolder } from '../durable.js';
import { printJson, readJson } from '../json-text.js';
import type { LateSaves } from '../late-saves.js';
import { TrackedFile, identityOf, statOf } from '../tracked-file.js';
import { type FileVersion, NO_FILE, isCardName, isRescuedName } from './card-file.js';

const FOLDER_FORMAT = 1;

function absence(path: string): Problem {
  const folder = dirname(path);
  const problem = { severity: 'error', line: null } as const;
  if (statOf(folder)?.isDirectory()) {
    const message = 'the file that marks the board is missing; put it back, or run `init`';
    return { ...problem, code: 'board_file_missing', message, path };
  }
  const message = "the board's folder is missing; put it back, or run `init` to start a new one";
  return { ...problem, code: 'folder_missing', message, path: folder };
}

/** Why the folder cannot be read as a board, or null. Throws if its format is too new. */
export function loadErrorOf({ path, content }: TrackedFile): Problem | null {
  if (!content) return absence(path);
  const json = readJson(joined(content));
  if ('code' in json) return { ...json, severity: 'error', path };
  const { format = FOLDER_FORMAT } = json.value;
  const version = typeof format === 'object' ? NaN : Number(format);
  if (version === FOLDER_FORMAT) return null;
  if (version > FOLDER_FORMAT) throw formatTooNew(path, version, FOLDER_FORMAT);
  const message = `"format" is not a version; write "format": ${FOLDER_FORMAT}`;
  return { code: 'bad_field', severity: 'error', message, path, line: 1 };
}

/** Makes a folder a board, durably, and says whether it did. An existing board is left alone. */
export function createFolderBoard(folder: string): boolean {
  const file = new TrackedFile(join(folder, BOARD_FILE));
  file.refresh();
  if (file.content) {
    const loadError = loadErrorOf(file);
    if (loadError) throw unreadableError(loadError);
    return false;
  }
  const path = resolve(folder);
  const topmost = mkdirSync(path, { recursive: true });
  saveFile(file.path, printJson({ format: FOLDER_FORMAT }));
  if (topmost === undefined) return true;
  for (let made = path; made.length >= topmost.length; made = dirname(made)) {
    syncFolder(dirname(made));
  }
  return true;
}

/** A name as a disk that ignores case and composition compares it. */
function foldedName(name: string): string {
  return name.normalize().toLowerCase();
}

/** Each file is checked once a minute. Checking all at once would keep calls waiting. */
const PATROLS_PER_ROUND = 30;

/** A file in the folder whose name is that of a card file. */
export interface FolderEntry {
  readonly name: string;
  readonly file: TrackedFile;
  /** Which patrol of each round checks it. */
  readonly turn: number;
  /** Why the file could not be read the last time. */
  fault: string | null;
  /** The version that was last loaded or written. */
  saved: FileVersion;
  /** What the board shows: a staged version, or the last good one of a file that is broken. */
  shown: FileVersion;
}

export class CardFolder implements Source {
  readonly isFolder = true;
  readonly boardFile: TrackedFile;
  readonly entries: Map<string, FolderEntry> = new Map();
  /** Files that were read again, and that `absorb` has not parsed yet. */
  readonly reread: Set<FolderEntry> = new Set();
  /** Names of the copies that were kept when a save raced with a write. */
  readonly rescued: Set<string> = new Set();
  loadError: Problem | null = null;
  /** False until `_board.json` has been read, and while it gives a format that is too new. */
  isKnownFormat: boolean = false;
  realPath: string;
  /** Names to check: from a watch event, a write that found the file changed, or a patrol. */
  private readonly suspects = new Set<string>();
  /** How many entries have each name, once folded. */
  private readonly foldedNames = new Map<string, number>();
  private identity: string | null | undefined;
  private needsSweep = true;
  private entriesMade = 0;
  private turn = 0;

  constructor(
    readonly path: string,
    private readonly lateSaves: LateSaves,
  ) {
    this.boardFile = new TrackedFile(join(path, BOARD_FILE));
    this.realPath = realPathOf(path);
  }

  concerns(name: string): boolean {
    if (!isCardName(name) && !isRescuedName(name)) return name === BOARD_FILE;
    this.suspects.add(name);
    return true;
  }

  /** Reads the files that events have named. `suspect` asks for a sweep of all their stamps. */
  refresh(suspect: boolean): boolean {
    return atOnce(this.refreshing(suspect));
  }

  *refreshing(suspect: boolean): Work<boolean> {
    this.needsSweep ||= suspect;
    let changed = this.refreshBoardFile();
    // If `_board.json` is gone too, the board is unreadable; its cards were not deleted.
    if (this.loadError) return changed;
    if (this.needsSweep) changed = (yield* this.sweep()) || changed;
    yield* forEach(this.suspects, (name) => {
      const kind = lstatSync(join(this.path, name), { throwIfNoEntry: false });
      changed = this.check(name, kind) || changed;
    });
    if (changed && this.entries.size > this.foldedNames.size) this.dropOldSpellings();
    return changed;
  }

  /** Finds changes that raise no event, such as a save through a hard link or over NFS. */
  patrol(): void {
    if (this.loadError) return;
    this.turn = (this.turn + 1) % PATROLS_PER_ROUND;
    for (const { name, turn } of this.entries.values()) {
      if (turn === this.turn) this.suspects.add(name);
    }
    if (this.turn !== 0) return;
    for (const name of this.rescued) this.suspects.add(name);
    for (const { name } of this.list() ?? []) if (!this.entries.has(name)) this.concerns(name);
  }

  /** Whether a file with this name would clash with another on a disk that ignores case. */
  isTaken(name: string): boolean {
    return this.foldedNames.has(foldedName(name));
  }

  entryFor(name: string): FolderEntry {
    let entry = this.entries.get(name);
    if (!entry) {
      const file = new TrackedFile(`${this.path}/${name}`);
      const turn = (this.entriesMade += 1) % PATROLS_PER_ROUND;
      entry = { name, file, turn, fault: null, saved: NO_FILE, shown: NO_FILE };
      this.entries.set(name, entry);
      this.countName(name, 1);
    }
    return entry;
  }

  forget({ name }: FolderEntry): void {
    if (this.entries.delete(name)) this.countName(name, -1);
  }

  private countName(name: string, change: number): void {
    const folded = foldedName(name);
    const count = (this.foldedNames.get(folded) ?? 0) + change;
    if (count > 0) this.foldedNames.set(folded, count);
    else this.foldedNames.delete(folded);
  }

  /** On a disk that ignores case, a file still opens by the name that it had before a rename. */
  private dropOldSpellings(): void {
    const listed = new Set(this.list()?.map(({ name }) => name));
    const twins = [...this.entries.values()].filter(
      ({ name }) => this.foldedNames.get(foldedName(name)) !== 1,
    );
    const present = twins.filter(({ name }) => listed.has(name));
    const identities = new Set(present.map(({ file }) => identityOf(file.path)));
    for (const entry of twins) {
      if (listed.has(entry.name) || !identities.has(identityOf(entry.file.path))) continue;
      entry.file.content = null;
      this.reread.add(entry);
    }
  }

  private refreshBoardFile(): boolean {
    const identity = identityOf(this.path);
    const isReplaced = identity !== this.identity;
    if (isReplaced) this.realPath = realPathOf(this.path);
    const changed = this.boardFile.refresh();
    if (!changed && !isReplaced && this.isKnownFormat) return false;
    const before = this.loadError;
    this.needsSweep = true;
    this.isKnownFormat = false;
    this.loadError = loadErrorOf(this.boardFile);
    this.isKnownFormat = true;
    this.identity = identity;
    return changed || before?.code !== this.loadError?.code;
  }

  private *sweep(): Work<boolean> {
    this.lateSaves.recover(this.realPath);
    const listed = this.list();
    if (!listed) return this.refreshBoardFile();
    const cards = listed.length > MAX_CARDS ? listed.filter(({ name }) => isCardName(name)) : [];
    if (cards.length > MAX_CARDS) throw tooManyCards(this.path);
    const unseen = new Set([...this.entries.keys(), ...this.rescued]);
    let changed = false;
    yield* forEach(listed, (found) => {
      if (!isCardName(found.name) && !isRescuedName(found.name)) return;
      unseen.delete(found.name);
      changed = this.check(found.name, found) || changed;
    });
    // A listing can miss a file that is being renamed over, so check each missing one by name.
    for (const name of unseen) this.suspects.add(name);
    this.needsSweep = false;
    return changed;
  }

  /** Null if the folder has just gone. */
  private list(): Dirent[] | null {
    try {
      return readdirSync(this.path, { withFileTypes: true });
    } catch (error) {
      if (systemCode(error) === 'ENOENT') return null;
      throw error;
    }
  }

  private check(name: string, kind: Dirent | Stats | undefined): boolean {
    this.suspects.delete(name);
    if (!isCardName(name)) {
      const wasThere = this.rescued.delete(name);
      if (kind) this.rescued.add(name);
      return wasThere !== (kind !== undefined);
    }
    if (!kind && !this.entries.has(name)) return false;
    const entry = this.entryFor(name);
    const { file, fault, saved } = entry;
    const before = file.content;
    entry.fault = faultInReading(file, kind);
    if (entry.fault !== null) file.content = null;
    if (file.content === saved.content && entry.fault === fault && saved !== NO_FILE) return false;
    const isNews = file.content !== before || entry.fault !== fault || !this.reread.has(entry);
    this.reread.add(entry);
    return isNews;
  }
}

/** Brings our copy up to date, or gives the reason why one file cannot be read. */
function faultInReading(file: TrackedFile, kind: Dirent | Stats | undefined): string | null {
  // A watch does not follow links, and a link from git could send a write anywhere.
  if (kind?.isSymbolicLink()) return 'this is a link, which is not followed; put the file here';
  if (kind && !kind.isFile()) return 'this is not a file; rename it or move it away';
  try {
    // With no cached content, read the file even if its stamp is unchanged.
    file.refresh(file.content === null);
    return null;
  } catch (error) {
    if (!(error instanceof WorkflowError)) throw error;
    return `${error.message}. ${error.hint}`;
  }
}
