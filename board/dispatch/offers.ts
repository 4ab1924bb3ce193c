// The work that this home has offered for approval.
import { randomBytes } from 'node:crypto';
import type { Draft } from '../held/draft.js';
import type { Card } from '../model/card.js';
import { change } from '../model/change.js';
import type { Offer } from '../model/offer-line.js';
import { offerOf, withOffer } from '../model/offer.js';
import type { Effect } from '../state/local-state.js';
import type { OfferRecord, Records } from './records.js';
import { type Settings, machineOf } from './settings.js';

const TOKENS_KEPT = 20;

export function newOffer(settings: Settings, commit: string | null): Offer {
  return { machine: machineOf(settings), token: randomBytes(3).toString('hex'), commit };
}

/** `token` is null once the work has landed. */
export function superseded(record: OfferRecord | undefined, token: string | null): OfferRecord {
  const earlier = [record?.token ?? [], record?.earlier ?? []].flat();
  return { token, earlier: earlier.filter((each) => each !== token).slice(0, TOKENS_KEPT) };
}

export interface OfferContext {
  readonly draft: Draft;
  readonly records: Records;
  readonly settings: Settings;
}

/** Puts on a card in review the commit that its worktree is at. Another commit is another offer. */
export function offerWork(
  { draft, records, settings }: OfferContext,
  card: Card,
  commit: string | null,
): void {
  const was = offerOf(card);
  const isOwn =
    was !== null && records.offers(draft.context.board).get(card.id)?.token === was.token;
  const isSame = isOwn && (was.commit === null || commit === null || commit.startsWith(was.commit));
  const offer = isSame ? { ...was, commit: commit ?? was.commit } : newOffer(settings, commit);
  draft.edit(change('edited', card, withOffer(card, offer), { offer }));
}

export function noticeOn(
  { draft, records }: OfferContext,
  kind: 'needs_human' | 'gave_up',
  { id, title }: Card,
  message: string,
): Effect {
  const { board, now: at } = draft.context;
  return records.notice({ kind, board, task_id: id, title, message, at });
}
