// Work that waits in one home to be approved and landed. The card says so in two lines, which every
// clone can read and every release carries along.
import { type Card, isOpen } from './card.js';
import { valueOf, withValue } from './fields.js';

export interface Offer {
  readonly machine: string;
  /** Names one version of the work, so that an approval is good for no other. */
  readonly token: string;
  /** Null until the worker has exited, and for work that is not in git. */
  readonly commit: string | null;
}

const OFFER = /^(.+) \(([0-9a-f]{6})\)(?: at ([0-9a-f]{7,64}))?$/;
const COMMIT_LENGTH = 12;

export function offerOf(card: Card): Offer | null {
  const text = valueOf(card, 'landsFrom');
  if (text === null) return null;
  const [, machine, token, commit = null] = OFFER.exec(text) ?? [];
  return machine && token ? { machine, token, commit } : null;
}

export function withOffer(card: Card, offer: Offer | null): Card {
  if (!offer) return withValue(withoutApproval(card), 'landsFrom', null);
  const { machine, token, commit } = offer;
  const text = `${machine} (${token})${commit ? ` at ${commit.slice(0, COMMIT_LENGTH)}` : ''}`;
  return withValue(
    offerOf(card)?.token === token ? card : withoutApproval(card),
    'landsFrom',
    text,
  );
}

export function withApproval(card: Card): Card {
  return withValue(card, 'approvedToLand', offerOf(card)?.token ?? null);
}

export function withoutApproval(card: Card): Card {
  return withValue(card, 'approvedToLand', null);
}

/**
 * Whether its work is approved and has yet to land. `done` typed over `review` is an approval too.
 * A card in an Archive lane reads as done, but putting it there is how work is discarded.
 */
export function isLanding(card: Card): boolean {
  const offer = card.archived ? null : offerOf(card);
  if (!offer || card.status === 'done') return offer !== null;
  const isWaitingForIt = card.status === 'review' && card.paused === null;
  return isWaitingForIt && valueOf(card, 'approvedToLand') === offer.token;
}

/** A card that one side closed goes back to review, if the other has offered work that it had not seen. */
export function withApprovalAsGiven(merged: Card, base: Card, sides: readonly Card[]): Card {
  const offer = merged.status === 'done' && !merged.archived ? offerOf(merged) : null;
  const known = offer ? sides.filter(({ status }) => status === 'done').map(offerOf) : [];
  if (!offer || known.some((each) => each?.token === offer.token)) return merged;
  const isForced = offerOf(base) !== null && known.every((each) => !each);
  return isForced ? withOffer(merged, null) : { ...merged, status: 'review' };
}

/** Whether the card is open, or is approved and has yet to land. */
export function isLive(card: Card): boolean {
  return isOpen(card) || isLanding(card);
}
