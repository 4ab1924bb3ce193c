import type { Card } from '../model/card.js';
import type { CardChange } from '../model/change.js';
import type { Budget } from '../model/cost.js';
import type { HomeProfile } from '../model/home-profile.js';
import type { Offer } from '../model/offer-line.js';
import type { Role, Run } from '../model/run.js';
import type { Effect, LocalState } from '../state/local-state.js';
import type { Policy } from '../workflow/workflow.js';
import type { FolderWatches } from './folder-watches.js';

export interface Log {
  line(text: string): void;
  /** Runs a step, and logs it by name if it is slow. */
  step<T>(name: string, work: () => T): T;
  /** A failure in the background, where no caller is waiting to be told. */
  failure(name: string, error: unknown): void;
}

/** What a board's rules need to know of the dispatcher, and to tell it. */
export interface Workers {
  /** From the settings as they were last read. */
  policy(): Policy;
  machine(): string;
  budget(): Budget;
  profile(board: string): HomeProfile;
  /** Undefined for a run that has no process of the dispatcher's. */
  roleOf(run: Run): Role | undefined;
  wasDispatched(board: string, run: Run): boolean;
  /** A run that waits for a runner has a pool alone. One on this machine has neither. */
  placeOf(board: string, run: Run): { pool: string | null; runner: string | null };
  hasWorkspace(board: string, card: Card): boolean;
  /** These two are as in `BoardState`. */
  newOffer(board: string, card: Card): Offer | null;
  holdsOffer(board: string, card: Card): boolean;
  /** What the dispatcher has to store in the same write as this change. */
  effectsOf(board: string, change: CardChange): Effect[];
}

/** What the boards of one owner share. */
export interface Resources {
  readonly state: LocalState;
  readonly watches: FolderWatches;
  readonly log: Log;
  readonly workers: Workers;
  /** Whether git has the board's checkout on another branch, or is in the middle of something. */
  isCheckoutBusy(board: string): boolean;
}
