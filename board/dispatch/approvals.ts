// What a round does about the answers to this home's offers, from whichever clone they came.
import { type Card, isOpen } from '../model/card.js';
import { change } from '../model/change.js';
import { isLanding, offerOf, withApproval, withOffer } from '../model/offer.js';
import { type OfferContext, offerWork } from './offers.js';
import type { OfferRecord } from './records.js';
import { type Settings, makesOffers, opensPulls } from './settings.js';
import type { BoardView, DispatchView, OfferOrder, Order } from './view.js';

/** What has to be written to the card. An offer of another home is left to that home. */
function stepFor(settings: Settings, card: Card, record?: OfferRecord): OfferOrder['step'] | null {
  const offer = offerOf(card);
  const isInReview = card.status === 'review' && isOpen(card);
  // Work for a pull request is offered as it is pushed.
  if (!offer) return isInReview && makesOffers(settings) && !opensPulls(settings) ? 'offer' : null;
  const isCurrent = offer.token === record?.token;
  if (!isCurrent && !record?.earlier.includes(offer.token)) return null;
  if (!makesOffers(settings) || (!isInReview && !isLanding(card))) return 'withdraw';
  if (isCurrent && opensPulls(settings)) return isInReview ? null : 'approve';
  if (isCurrent) return isLanding(card) ? 'land' : null;
  // An old text has come back. What it approves has either landed or been replaced.
  return record?.token === null && !isInReview ? 'withdraw' : 'offer';
}

export function offerOrders({ settings, attempts }: DispatchView, board: BoardView): Order[] {
  const { slug, cards, offers, troubles } = board;
  const busy = attempts.flatMap(({ attempt }) => (attempt.board === slug ? attempt.card : []));
  return [...offers].flatMap(([id, record]): Order[] => {
    const card = cards.get(id);
    const step = card && !troubles.has(id) && !busy.includes(id) && stepFor(settings, card, record);
    return step ? [{ kind: 'offer', board: slug, card, step }] : [];
  });
}

export function carryOutOffer(
  context: OfferContext,
  { card: { id }, step }: OfferOrder,
  commit: string | null,
): void {
  const { draft } = context;
  const current = (): Card => {
    const card = draft.cards.get(id);
    if (!card) throw new Error(`${id} left the board during a write`);
    return card;
  };
  if (step === 'withdraw')
    return draft.edit(change('edited', current(), withOffer(current(), null)));
  if (!isOpen(current())) draft.move(current(), { to: 'review' });
  if (step === 'land') draft.move(current(), { to: 'landing' });
  else if (step === 'approve') draft.edit(change('edited', current(), withApproval(current())));
  else offerWork(context, current(), commit);
}
