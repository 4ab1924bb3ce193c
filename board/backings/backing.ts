import type { CardSet } from '../model/card-set.js';
import type { Card, Family } from '../model/card.js';
import { WorkflowError } from '../model/errors.js';
import type { CardEvent } from '../model/events.js';
import type { Run } from '../model/run.js';
import type { Stage } from '../model/vocabulary.js';
import { type Locate, type Problem, describeLocation } from '../model/problems.js';

/** How long a file that looks half saved, or has just gone, must stay so to be believed. */
export const QUIET_MS = 500;

/** One thing on disk that a board is read from. */
export interface Source {
  readonly path: string;
  /** Set when `path` is a folder whose entries are the source; the folder itself is watched then. */
  readonly isFolder?: true;
  /** Whether a watch event for this name, in the source's folder, may concern it. */
  concerns(name: string): boolean;
  /** Reads what is new and says if anything was. `suspect` asks for more than a look at the stamp. */
  refresh(suspect: boolean): boolean;
  /** Called every two seconds. Has the next refresh look for changes that raise no event. */
  patrol?(): void;
}

export interface Lane {
  readonly name: string;
  readonly stage: Stage;
}

export interface FamilyChange {
  /** The name of the lane to put the card in, where its status alone does not decide that. */
  readonly lane?: string;
  readonly before: Family | null;
  /** Null removes the card. A subtask that is left out is removed. */
  readonly after: Family | null;
  /** Fields that a verb set, so that a line which cannot be read is replaced even by its fallback. */
  readonly rewrite?: { readonly cardId: string; readonly fields: readonly (keyof Card)[] };
}

/** What an edit from outside replaced. A card may be on both sides, unchanged. */
export interface Reload {
  readonly removed: readonly Family[];
  readonly added: readonly Family[];
  /** Whether text that belongs to no card changed too. */
  readonly inProse?: boolean;
}

/** A write that is ready on disk and that nobody can see yet. */
export interface PendingWrite {
  /** JSON by which a later owner can tell whether `commit` happened. */
  readonly proof: unknown;
  /** Throws `EditedMeanwhile`, having changed nothing, if a source is no longer what was read. */
  commit(): void;
}

export class EditedMeanwhile extends Error {}

/** What a write throws while the files cannot be taken as the board. */
export function outageError(outage: Problem): WorkflowError {
  const message = `${describeLocation(outage)}: ${outage.message}`;
  return new WorkflowError('board_unreadable', message, 'Nothing was written.');
}

/** Contents by real path. The buffers are shared with the backing and never changed. */
export type FileContents = Map<string, readonly Buffer[]>;

/** What a write adds to the history of its cards. */
export interface History {
  readonly events: readonly CardEvent[];
  /** Runs that were opened, extended or ended, each as it now stands. */
  readonly runs: readonly Run[];
}

/** Another program's kinds may be unknown to us. */
export type LedgerEvent = Omit<CardEvent, 'kind'> & { kind: string };

/** The runs and events of a backing that another program works on too, ours and theirs. */
export interface Ledger {
  runsOf(cardId: string): Run[];
  /** The newest `limit`, oldest first. */
  eventsOf(cardId: string, limit: number): LedgerEvent[];
  /** The run that holds a running card, whoever opened it. */
  claimOn(cardId: string): Run | undefined;
  /** Whether another program has written cards or events, and so maybe more than a card holds. */
  isShared(): boolean;
  /** An id that no run in the backing has. */
  nextRunId(): number;
}

/** How one board is stored. Everything is synchronous, so no read sees half a write. */
export interface Backing {
  readonly cards: CardSet;
  /** False where creation and completion times would conflict in git, so local state has them. */
  readonly keepsTimes: boolean;
  readonly locate: Locate;
  readonly ledger?: Ledger;
  /** The board's lanes in order; none in the sections layout. */
  lanes?(): readonly Lane[];
  /** Headings with no status and no cards. `undo` can put a card back under one. */
  vacantLanes?(): readonly Lane[];
  laneOf?(card: Card): string | null;
  /** What the files say beside the cards, less what a new board starts with. */
  prose?(): string;
  /** Keys in the files that no card holds exactly, each with its card. */
  leftovers?(): string[];
  /** False for a card whose id is derived and stands nowhere in the files. */
  isIdWritten?(card: Card): boolean;
  sources(): readonly Source[];
  /** Brings `cards` up to date with the sources that were read again. */
  absorb(): Reload;
  /** Milliseconds to wait because a file looks half saved; 0 when none does. */
  unsteadyFor(): number;
  /** Why the files cannot be taken as the board at all, such as a missing document. */
  outage(): Problem | null;
  problems(): readonly Problem[];
  /** What the author may have meant as a card in the last save. */
  hints(): readonly Problem[];
  /** Applies changes to `cards` in memory: all of them, or none and throws. */
  stage(changes: readonly FamilyChange[]): void;
  /** Gets what is staged ready on disk; null when nothing is. Only a ledger stores `history`. */
  prepare(history?: History): PendingWrite | null;
  /** Forgets what is staged. */
  discard(): void;
  /** Whether git should carry this file as part of the board. */
  owns(realPath: string): boolean;
  /** The files that changed since the last call, staged changes included. */
  takeChangedFiles(): FileContents;
  close(): void;
}
