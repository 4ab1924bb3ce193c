// Completes a card that went to review for a pull request, on the word of whoever sent it there.
import { type Card, isWaiting } from '../model/card.js';
import { change } from '../model/change.js';
import { isLanding, withOffer } from '../model/offer.js';
import { transition } from '../workflow/transition.js';
import type { BoardState, Transition } from '../workflow/workflow.js';
import { DISPATCHER } from '../model/dispatcher-name.js';
import { type OfferContext, noticeOn } from './offers.js';

/** The move to done on the word of the card's last worker, or of the person who has approved it. */
export function completionOf(board: BoardState, card: Card): Transition {
  const name = board.runsOf(card).at(-1)?.actor ?? DISPATCHER;
  // The rules have judged whoever approved it.
  const judgedAs = isLanding(card) ? null : name;
  return transition(board, card, { to: 'done' }, { name, judgedAs, role: 'land' });
}

/** Work with nothing for a pull request is done, or waits in review, as it would with no forge. */
export function finishWithoutPull(context: OfferContext, card: Card): void {
  const { draft, records } = context;
  const { board } = draft.context;
  const isFinished = isLanding(card) || records.cards(board).get(card.id)?.isFinished;
  const move = isFinished && !isWaiting(card) ? completionOf(draft.board, card) : null;
  if (move && !('refusal' in move)) return draft.apply([move]);
  if (draft.board.holdsOffer(card)) draft.edit(change('edited', card, withOffer(card, null)));
  if (move) draft.add(noticeOn(context, 'needs_human', card, move.refusal.message));
}
