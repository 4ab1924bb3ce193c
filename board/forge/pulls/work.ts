// What pull requests need of whoever has the cards' work. `owner/parts.ts` gives the dispatcher's.
import type { Draft } from '../../held/draft.js';
import type { HeldBoard } from '../../held/held-board.js';
import type { Card } from '../../model/card.js';
import type { PullState } from '../../model/pull-state.js';

/** A card's work, held against the remote. */
export interface Proposal {
  readonly branch: string;
  readonly base: string;
  readonly head: string;
  /** Whether the base has all of it. */
  readonly hasLanded: boolean;
  push(): Promise<void>;
}

export interface Work {
  /** False while the board's files may show a passing state. */
  isSteady(board: HeldBoard): boolean;
  /** Whether a card in review has work that is this home's to push. */
  has(board: HeldBoard, card: Card): boolean;
  /** Whether the card is in review, and no worker or reviewer has anything left to do. */
  isReady(board: HeldBoard, card: Card): boolean;
  /** What the board's own rules hold against a merge. */
  holdOnMerge(board: HeldBoard, card: Card): PullState | null;
  /** The branch that is named after the card, and so can be no one else's. */
  ownBranch(card: Card): string;
  /** Takes in what others have pushed. Null if there is no work; text if a person has to step in. */
  propose(board: string, card: Card, signal: AbortSignal): Promise<Proposal | string | null>;
  /** The files in which the head conflicts with the remote's base; null if git here cannot tell. */
  conflicts(
    board: string,
    card: Card,
    pull: Pick<Proposal, 'head' | 'base'>,
    signal: AbortSignal,
  ): Promise<string[] | null>;

  /** Makes `commit` the one that a person's approval is for. With `isUnseen` a reviewer goes again. */
  offer(draft: Draft, card: Card, commit: string, isUnseen?: boolean): void;
  finishWithoutPull(draft: Draft, card: Card): void;
  /** `text` goes into the next brief. At `review_limit` the card is paused. */
  sendBack(draft: Draft, card: Card, reason: string, text: string): void;
  /** Pauses the card, so that `unblock` has it worked on again. */
  setAside(draft: Draft, card: Card, reason: string): void;
  askForPerson(draft: Draft, card: Card, message: string): void;
}
