// What to do next about one card's pull request, as a pure function. It goes by how things stand,
// not by what has changed, and the record says what has been acted on.
import { type Card, isWaiting } from '../../model/card.js';
import type { PullSettings } from '../../model/forge-settings.js';
import { isLanding, isLive, offerOf } from '../../model/offer.js';
import { type PullState, pullStateOf, pullStateText } from '../../model/pull-state.js';
import type { Check, MergeMethod, Pull, Review } from '../forge.js';

/** Stored in local state as JSON, in the same write as the card. Times are Unix milliseconds. */
export interface PullRecord {
  /** Null while the card's work has nothing for a pull request. */
  readonly number: number | null;
  /** The token of the offer that was last pushed. Each visit to review has a new one. */
  readonly offer: string | null;
  /** The heads that the branch has had, newest first. */
  readonly heads: readonly string[];
  /** The keys of what has been acted on. */
  readonly handled: readonly string[];
  /** A hash of the description as it was last written. */
  readonly description?: string;
  readonly refusal?: Refusal;
}

export interface Refusal {
  readonly head: string;
  readonly message: string;
  readonly count: number;
  readonly retryAt: number;
}

export interface Situation {
  readonly card: Card;
  readonly record: PullRecord | undefined;
  /** Null if the record names none. */
  readonly pull: Pull | null;
  /** These two are as in `Work`. */
  readonly isReady: boolean;
  readonly hold: PullState | null;
  readonly settings: PullSettings;
  readonly now: number;
}

export interface Faults {
  readonly checks: readonly Check[];
  readonly reviews: readonly Review[];
  readonly hasConflict: boolean;
}

export type Order =
  /** Push the work, and open a pull request unless it has one. */
  | { readonly kind: 'submit' }
  /** Someone has closed the card, so its pull request is left as it is. */
  | { readonly kind: 'let_go' }
  /** Only the card's `PR state` changes. */
  | { readonly kind: 'note'; readonly state: PullState }
  | { readonly kind: 'complete' | 'pause' | 'resume' | 'follow_head'; readonly pull: Pull }
  | SendBack
  | { readonly kind: 'merge'; readonly pull: Pull; readonly method: MergeMethod };

export interface SendBack {
  readonly kind: 'send_back';
  readonly pull: Pull;
  readonly faults: Faults;
  readonly state: PullState;
}

export const CLOSED_KEY = 'closed';
export const NO_PULL: PullRecord = { number: null, offer: null, heads: [], handled: [] };
const HEADS_KEPT = 20;
const KEYS_KEPT = 1000;

export function withHead({ heads }: PullRecord, head: string): string[] {
  return [...new Set([head, ...heads])].slice(0, HEADS_KEPT);
}

export function withKeys(record: PullRecord, keys: readonly string[]): PullRecord {
  return { ...record, handled: [...record.handled, ...keys].slice(-KEYS_KEPT) };
}

const checkKey = ({ head }: Pull, { id }: Check): string => `check ${head} ${id}`;
/** With no head, since a request for changes stands until its author looks again. */
const reviewKey = ({ id }: Review): string => `review ${id}`;
export const conflictKey = ({ head }: Pull): string => `conflict ${head}`;

export function keysOf(pull: Pull, { checks, reviews, hasConflict }: Faults): string[] {
  return [
    ...checks.map((check) => checkKey(pull, check)),
    ...reviews.map(reviewKey),
    ...(hasConflict ? [conflictKey(pull)] : []),
  ];
}

function faultsOf(pull: Pull, handled: readonly string[] = []): Faults {
  const isNew = (key: string): boolean => !handled.includes(key);
  return {
    checks: pull.checks.filter((each) => each.state === 'failed' && isNew(checkKey(pull, each))),
    reviews: pull.reviews.filter(
      (each) => each.verdict === 'changes_requested' && isNew(reviewKey(each)),
    ),
    hasConflict: pull.mergeability === 'conflict' && isNew(conflictKey(pull)),
  };
}

const namesOf = (checks: readonly Check[]): string => checks.map(({ name }) => name).join(', ');
const authorsOf = (all: readonly Review[]): string => all.map(({ author }) => author).join(', ');

function stateOfFaults({ checks, reviews, hasConflict }: Faults): PullState | null {
  if (checks.length > 0) return { name: 'checks failed', detail: namesOf(checks) };
  if (hasConflict) return { name: 'conflict' };
  return reviews.length > 0 ? { name: 'changes requested', detail: authorsOf(reviews) } : null;
}

/** What keeps the head from being merged; null if nothing does. */
function obstacleTo(pull: Pull, { settings, hold }: Situation): PullState | null {
  const { checks, approvals, requiredApprovals } = pull;
  const faults = faultsOf(pull);
  const unmended = faults.reviews.filter(({ commit }) => commit === pull.head);
  const fault = stateOfFaults({ ...faults, reviews: unmended });
  if (fault) return fault;
  if (checks.some(({ state }) => state === 'pending')) return { name: 'checks running' };
  if (checks.length === 0 && settings.checks !== 'none') return { name: 'no checks' };
  if (pull.draft) return { name: 'draft' };
  if (faults.reviews.length > 0)
    return { name: 'awaiting review', detail: `${authorsOf(faults.reviews)} asked for changes` };
  if (approvals < requiredApprovals)
    return { name: 'awaiting review', detail: `${approvals} of ${requiredApprovals} approvals` };
  if (pull.isBlocked)
    return { name: 'awaiting review', detail: "the forge's rules forbid a merge" };
  return settings.merge === null ? null : hold;
}

/** Null if the card says so already. */
function note(card: Card, state: PullState): Order | null {
  const was = pullStateOf(card);
  return was && pullStateText(was) === pullStateText(state) ? null : { kind: 'note', state };
}

export function showsFault(card: Card): boolean {
  return ['checks failed', 'changes requested', 'conflict'].includes(pullStateOf(card)?.name ?? '');
}

/** What sent it back stays on the card. */
function whileReworked(card: Card): Order | null {
  return showsFault(card) || isLanding(card) ? null : note(card, { name: 'open' });
}

function atItsHead(pull: Pull, record: PullRecord, situation: Situation): Order | null {
  const { card, settings, now } = situation;
  const mayAct = !isWaiting(card);
  const faults = faultsOf(pull, record.handled);
  const state = stateOfFaults(faults);
  if (mayAct && state) return { kind: 'send_back', pull, faults, state };
  const obstacle = obstacleTo(pull, situation);
  if (obstacle) return note(card, obstacle);
  // A forge works this out again whenever the base moves, which is no news for the card.
  if (pull.mergeability === 'unknown') {
    const isSettled = ['ready to merge', 'merge refused'].includes(pullStateOf(card)?.name ?? '');
    return isSettled || showsFault(card) ? null : note(card, { name: 'open' });
  }
  if (!mayAct || settings.merge === null) return note(card, { name: 'ready to merge' });
  const { refusal } = record;
  if (refusal?.head === pull.head && refusal.retryAt > now)
    return note(card, { name: 'merge refused', detail: refusal.message });
  return { kind: 'merge', pull, method: settings.merge };
}

/** The next order, or null if all is as it should be. */
export function decide(situation: Situation): Order | null {
  const { card, record, pull, isReady } = situation;
  if (pull?.state === 'merged') return { kind: 'complete', pull };
  // A card that someone has closed takes no more orders, and its pull request is never merged.
  if (!isLive(card)) return record ? { kind: 'let_go' } : null;
  const wasClosed = record?.handled.includes(CLOSED_KEY);
  if (pull?.state === 'closed' && !wasClosed) return { kind: 'pause', pull };
  if (pull?.state === 'open' && wasClosed) return { kind: 'resume', pull };
  const isPushed = record?.offer === (offerOf(card)?.token ?? null);
  if (isReady && !isPushed && !isWaiting(card)) return { kind: 'submit' };
  if (!record || pull?.state !== 'open') return null;
  if (!isReady || !isPushed) return whileReworked(card);
  const [head, ...earlier] = record.heads;
  if (pull.head === head) return atItsHead(pull, record, situation);
  // A forge shows a push a moment late, and with it the checks of the head before.
  if (earlier.includes(pull.head))
    return note(card, {
      name: 'open',
      detail: `the forge does not show ${head?.slice(0, 12)} yet`,
    });
  return { kind: 'follow_head', pull };
}
