import type { CardSet } from '../model/card-set.js';
import type { Card, Family } from '../model/card.js';
import type { Content } from '../model/content.js';
import type { Span } from '../model/delta/changed-spans.js';
import type { Delta } from '../model/delta/delta.js';
import { WorkflowError } from '../model/errors.js';
import type { CardEvent } from '../model/events.js';
import type { Lane } from '../model/lanes.js';
import type { Beside } from '../model/placement.js';
import { type Locate, type Problem, describeLocation } from '../model/problems.js';
import type { Run } from '../model/run.js';
import { type Work, atOnce } from '../model/work.js';
import type { FileSet, Versions } from './merge/versions.js';
import type { TrackedFile } from './tracked-file.js';
import type { StoredViews } from './views.js';

/** How long to wait before trusting a file that looks half saved or has just disappeared. */
export const QUIET_MS = 500;

/** The file that makes a folder a board, and gives the version of its format. */
export const BOARD_FILE = '_board.json';

/** A file or folder that a board is read from. */
export interface Source {
  readonly path: string;
  /** Set when `path` is a folder whose entries are the source; the folder itself is watched then. */
  readonly isFolder?: true;
  /** Whether a watch event for this name, in the source's folder, may concern it. */
  concerns(name: string): boolean;
  /** Rereads the source and says if it changed. With `suspect`, an equal stamp is not trusted. */
  refresh(suspect: boolean): boolean;
  /** The same in steps, for a source that can take long to read. */
  refreshing?(suspect: boolean): Work<boolean>;
  /** Whether a save seems to be whole, by a look that costs far less than reading it. */
  looksSaved?(): boolean;
  /** Called every two seconds, so that the next refresh finds changes that raised no event. */
  patrol?(): void;
}

export interface FamilyChange {
  /** The name of the lane to put the card in, where its status alone does not decide that. */
  readonly lane?: string | undefined;
  /** The name of the group to put the card in. It is added only for a new card. */
  readonly group?: string | undefined;
  /**
   * The new place of a card that does not change otherwise. Either all changes of one `stage` have
   * one or none has. They are made in order, and no anchor moves later.
   */
  readonly beside?: Beside;
  readonly before: Family | null;
  /** Null removes the card. A subtask that is left out is removed, and the others take this order. */
  readonly after: Family | null;
  /** Fields that a verb set. An unreadable line of one is rewritten even if the value is equal. */
  readonly rewrite?: { readonly cardId: string; readonly fields: readonly (keyof Card)[] };
  /** The new prose under the top-level card's Acceptance heading. */
  readonly acceptanceNotes?: string | undefined;
}

/** One of a board's files, by its name, which is unique in the board. Null means that it is missing. */
export interface FileChange {
  readonly name: string;
  readonly before: Content | null;
  readonly after: Content | null;
  /** Where the two can differ, if the writer knows. */
  readonly places?: readonly Span[] | undefined;
  /** How they differ, if that has been worked out. Null if too much does. */
  readonly delta?: Delta | null;
}

/** The families that an outside edit removed and added. An unchanged card may be in both. */
export interface Reload {
  readonly removed: readonly Family[];
  readonly added: readonly Family[];
  /** By id, the lane that a removed top-level card was written in. */
  readonly headings?: ReadonlyMap<string, string>;
  /** The files of editable text that were read again. */
  readonly files?: readonly FileChange[];
}

/** A write that is prepared on disk but not yet visible. */
export interface PendingWrite {
  /** JSON that lets the next owner find out, after a crash, whether `commit` happened. */
  readonly proof: unknown;
  /** What it does to files of editable text. */
  readonly files?: readonly FileChange[];
  /** Throws `EditedMeanwhile`, having changed nothing, if a source is no longer what was read. */
  commit(): void;
  /** The same in steps, for a write that can take long to commit. */
  committing?(): Work;
}

export function commitInSteps(committing: () => Work): Pick<PendingWrite, 'commit' | 'committing'> {
  return { commit: (): void => atOnce(committing()), committing };
}

export function* stepsToCommit(pending: PendingWrite): Work {
  if (pending.committing) yield* pending.committing();
  else pending.commit();
}

export function* stepsToPrepare(store: Store, history?: History): Work<PendingWrite | null> {
  return store.preparing ? yield* store.preparing(history) : store.prepare(history);
}

export function* stepsToRefresh(source: Source, suspect: boolean): Work<boolean> {
  return source.refreshing ? yield* source.refreshing(suspect) : source.refresh(suspect);
}

/** Finishes or undoes a write that a crash may have interrupted, given only its proof. */
export interface Recovery {
  landed(proof: unknown): boolean;
  /** Completes a write that landed in part, without writing over an edit made since. */
  finish(proof: unknown): void;
  /** Call only after the intent is dropped: until then the files prove that nothing landed. */
  abandon(proof: unknown): void;
}

export class EditedMeanwhile extends Error {}

/** The error for a write to a board that cannot be read. */
export function unreadableError(loadError: Problem): WorkflowError {
  const message = `${describeLocation(loadError)}: ${loadError.message}`;
  return new WorkflowError('board_unreadable', message, 'Nothing was written.');
}

/** The name by which a card can be sent back to where it is: its lane's, or else its topic's. */
export function placeNameOf({ lanes, groups }: Backing, card: Card): string | null {
  const isAmongTopics = (): boolean => (lanes?.topics().length ?? 0) > 0;
  return lanes?.laneOf(card) ?? (isAmongTopics() ? groups?.groupsOf(card)[0] : null) ?? null;
}

/** The first of several findings, and how many more there are. */
export function firstOf([first, ...others]: readonly string[]): string {
  return others.length > 0 ? `${first} (and ${others.length} more)` : `${first}`;
}

/** Contents by real path. The buffers are shared with the backing and never changed. */
export type FileContents = Map<string, readonly Buffer[]>;

/** What a write adds to the history of its cards. */
export interface History {
  readonly events: readonly CardEvent[];
  /** Runs that were opened, extended or ended, each as it now stands. */
  readonly runs: readonly Run[];
}

/** An event whose kind may be one that only another program knows. */
export type LedgerEvent = Omit<CardEvent, 'kind'> & { kind: string };

/** The runs and events in a store that another program works on too: both ours and theirs. */
export interface Ledger {
  runsOf(cardId: string): Run[];
  /** The newest `limit` events, oldest first. */
  eventsOf(cardId: string, limit: number): LedgerEvent[];
  /** The run that holds a running card, whichever program opened it. */
  claimOn(cardId: string): Run | undefined;
  /** An id that no run in the store has. */
  nextRunId(): number;
}

/** Lanes that are written in the file, as headings with cards under them. */
export interface WrittenLanes {
  /** Whether the cards are a list under no lane, so that only their boxes say what is done. */
  isChecklist(): boolean;
  /** The lanes in order. Empty for a document in the sections layout. */
  all(): readonly Lane[];
  /** The groups that are in no lane. A card can be sent to one as it is to a lane. */
  topics(): readonly Lane[];
  /** The name of the lane that the card is written in. */
  laneOf(card: Card): string | null;
  /** From the next `absorb`, headings mean what a workflow file says, or last said, of their names. */
  define(lanes: readonly Lane[], former: readonly Lane[]): void;
}

/** Groups that are written in the file, as headings or bullets with cards under them. */
export interface WrittenGroups {
  /** Whether a new card can be put in a group of this name, which may have to be added. */
  takes(name: string): boolean;
  /** The groups that the card is in, innermost first. */
  groupsOf(card: Card): string[];
  /** Whether one top-level card can go beside the other, and keep its lane, its group and its shape. */
  areInOneList(card: Card, other: Card): boolean;
}

/** How a board reads now, to how the first release read it. */
export interface Rereading {
  /** How many cards are new, are gone, or have another status. */
  readonly changed: number;
  /** The ids of the cards that only today's rules let start. */
  readonly newlyReady: readonly string[];
}

/** The board's files that git can carry. */
export interface GitFiles {
  /** Whether the board's path names a folder of files, and not one file. */
  readonly isFolder: boolean;
  /** Whether this file is part of the board. */
  owns(realPath: string): boolean;
  /** The files that changed since the last call, staged changes included. */
  takeChanged(): FileContents;
}

/** How two versions of a file differ. */
export interface Difference {
  /** A card that is absent on one side is undefined. */
  readonly cards: readonly { before: Card | undefined; after: Card | undefined }[];
  /** Whether they differ in anything else: prose, spelling, or the order of the other cards. */
  readonly inMore: boolean;
}

/** A save that one of our writes pushed out of its file. */
export interface LateSave {
  readonly realPath: string;
  readonly bytes: Buffer;
  /** Until this is called, the next owner would find the save too. */
  discard(): void;
}

/** Replaces files so that no save is lost, however it meets the write. */
export interface Replacing {
  /** Replaces files that were read apart from the backing. */
  prepare(writes: readonly FileWrite[]): PendingWrite;
  /** The late saves that have come since the last call, oldest first. */
  collect(): LateSave[];
  /** Why a save by rename can be lost in this folder; null if it cannot. */
  riskIn(folder: string): string | null;
}

export interface FileWrite {
  readonly file: TrackedFile;
  /** The copy of the file that `content` was made from. */
  readonly base: Content | null;
  readonly content: Content;
  /** The file whose mode this one gets if it is new. */
  readonly model?: string;
}

/** Text that a person edits in an editor, whose buffer can be older than the file. */
export interface EditableText {
  /** Whether each top-level card has a file of its own. Otherwise one file holds them all. */
  readonly hasFilePerCard: boolean;
  readonly replacing: Replacing;
  pathOf(name: string): string;
  nameOf(realPath: string): string;
  /** The file as it was last read or written; null if it is missing. */
  contentOf(name: string): Content | null;
  /** Whether the file cannot be read as cards just now, as in the middle of an edit. */
  isBroken(name: string): boolean;
  /** Whether git has left conflict markers in it. */
  hasConflict(name: string): boolean;
  /** The other files that this one's cards can move to. */
  companionsOf(name: string): string[];
  compare(name: string, before: Buffer, after: Buffer): Difference;
  /** The three-way merge that git sharing uses. */
  merging(versions: Versions<FileSet>): Work<FileSet>;
  /** As `Store.stage`, for the whole text of these files. */
  stage(files: ReadonlyMap<string, Buffer>): Reload;
  staging(files: ReadonlyMap<string, Buffer>): Work<Reload>;
  /** False for a card whose id is derived from its title and is not written in the file. */
  isIdWritten(card: Card): boolean;
  /** The card's Acceptance section, where a person can have written more in it than its items. */
  acceptanceAsWritten(card: Card): string | null;
  /** The author's text outside the cards, without the text that a new board starts with. */
  prose(): string;
  /** Text in the last save that was not read as a card, but may have been meant as one. */
  hints(): readonly Problem[];
}

/** Reads and writes one board's cards. The methods that give `Work` are the same as their namesakes, in steps. */
export interface Store {
  readonly cards: CardSet;
  /** False where creation and completion times would conflict in git. Local state keeps them. */
  readonly keepsTimes: boolean;
  readonly locate: Locate;
  readonly views: StoredViews;
  sources(): readonly Source[];
  /** Brings `cards` up to date with the sources that were read again. */
  absorb(): Reload;
  absorbing(): Work<Reload>;
  /** Milliseconds to wait because a file looks half saved; 0 when none does. */
  unsteadyFor(): number;
  /** Why the board cannot be read at all, such as a missing document. */
  loadError(): Problem | null;
  problems(): readonly Problem[];
  /** Applies changes to `cards` in memory: all of them, or none and throws. */
  stage(changes: readonly FamilyChange[]): void;
  staging(changes: readonly FamilyChange[]): Work;
  /** True from the first step that changes anything. */
  hasStaged(): boolean;
  /** Gets what is staged ready on disk; null when nothing is. Only a ledger stores `history`. */
  prepare(history?: History): PendingWrite | null;
  preparing?(history?: History): Work<PendingWrite | null>;
  /** Forgets what is staged. */
  discard(): void;
  discarding(): Work;
  /** A warning about stored data that no card holds, which `convert` leaves behind in `place`. */
  leftBehind(place: string): string | null;
  close(): void;
}

/** An open board: its store, and the capabilities that its kind of backing has. */
export interface Backing extends Store {
  readonly lanes?: WrittenLanes;
  readonly groups?: WrittenGroups;
  /** The unused ids of the series that the board's own ids follow, in order. Empty if they follow none. */
  freeIds?(): Iterable<string>;
  /** The lists that are taken for prose, and not reported as problems. */
  proseLists?(): readonly Problem[];
  rereading?(): Rereading;
  readonly git?: GitFiles;
  readonly text?: EditableText;
  readonly ledger?: Ledger;
}
