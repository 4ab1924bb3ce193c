// Verbs that only name where a card is to go. The rules are in `transition`.
import type { CardResult } from '../../contract/results.js';
import { WorkflowError } from '../../model/errors.js';
import { isFinished } from '../../model/milestones.js';
import { type Work, attempting, map } from '../../model/work.js';
import type { Transition } from '../../workflow/workflow.js';
import type { Edit, Handlers } from '../context.js';
import { findCard, readPlace } from '../find.js';
import { topLevel } from '../read/stats.js';
import { placeAskedFor, placeCard } from './reorder.js';
import { moveCard, moveCards, onCard, presentNow } from './targets.js';

function* archivingAll(edit: Edit, ids: readonly string[]): Work {
  const { draft } = edit;
  const plan = (id: string): Transition => draft.plan(findCard(edit, id), { to: 'archived' });
  yield* draft.applying(yield* map(ids, plan, 'Checking'));
}

function* archiveDone(edit: Edit): Work<CardResult[]> {
  const { cards } = edit;
  const done = topLevel(cards).filter((card) => isFinished(card, cards) && !card.archived);
  const ids = done.map(({ id }) => id);
  // Moving them one by one costs a pass over the board each, so that is only for finding a refusal.
  const together = yield* attempting(archivingAll(edit, ids));
  if ('error' in together) return moveCards(edit, ids, { to: 'archived' });
  return yield* map(ids, (id) => ({ id, card: presentNow(edit, id) }));
}

export const MOVING = {
  goto: (edit, { id, status, force, ...flags }) =>
    onCard(edit, id, (card) => {
      const place = placeAskedFor(flags);
      edit.draft.move(card, { ...readPlace(edit, status), force });
      if (place) placeCard(edit, card.id, place);
    }),
  complete: (edit, { ids, result: summary, metadata, reviewed_sha: reviewedSha, force }) =>
    moveCards(edit, ids, { to: 'done', from: 'open', summary, metadata, reviewedSha, force }),
  'request-review': (edit, { id, reviewer, summary, pr, pr_head: head, force }) =>
    onCard(edit, id, (card) => {
      const edited = { ...card, pr: pr ?? card.pr, prHead: head ?? card.prHead };
      const payload = { reviewer: reviewer ?? null };
      // A second request is an event too, and ends the first reviewer's run.
      const record = { kind: 'review_requested', payload, endsRun: true } as const;
      const report = { reviewer, summary, edited, record };
      edit.draft.move(card, { to: 'review', from: 'open', ...report, passesLimit: force });
    }),
  'request-changes': (edit, { id, text }) =>
    moveCard(edit, id, { to: 'todo', from: 'review', reason: text }),
  reclaim: (edit, { id, reason }) => moveCard(edit, id, { to: 'released', reason }),
  pause: (edit, { id, reason }) => moveCard(edit, id, { to: 'paused', reason }),
  resume: (edit, { id }) => moveCard(edit, id, { to: 'resumed' }),
  cancel: (edit, { ids }) => moveCards(edit, ids, { to: 'cancelled' }),
  reopen: (edit, { ids }) => moveCards(edit, ids, { to: 'todo', from: 'closed' }),
  unarchive: (edit, { id }) => moveCard(edit, id, { to: 'unarchived' }),
  *archive(edit, { ids = [], done = false }) {
    if (done === ids.length > 0 || (done && edit.revision !== undefined)) {
      const message = '`archive` takes ids, or --done alone';
      throw new WorkflowError('usage', message, 'Give one of the two.');
    }
    return done ? yield* archiveDone(edit) : moveCards(edit, ids, { to: 'archived' });
  },
} satisfies Handlers;
