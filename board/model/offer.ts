// Work that waits in one home to be approved and landed. The card says so in two lines, which every
// clone can read and every release carries along.
import { type Card, isOpen } from './card.js';
import { valueOf, withValue } from './fields.js';
import { type Offer, offerText, readOffer } from './offer-line.js';

export function offerOf(card: Card): Offer | null {
  const text = valueOf(card, 'landsFrom');
  return text === null ? null : readOffer(text);
}

export function withOffer(card: Card, offer: Offer | null): Card {
  if (!offer) return withValue(withoutApproval(card), 'landsFrom', null);
  return withValue(
    offerOf(card)?.token === offer.token ? card : withoutApproval(card),
    'landsFrom',
    offerText(offer),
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
