import type { CardJson } from '../../contract/results.js';
import type { Parsed } from '../../contract/verbs.js';
import type { CardChange } from '../../held/draft.js';
import { type Card, isOpen } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import { kindOfChange } from '../../model/events.js';
import { isDone, isMilestone } from '../../model/milestones.js';
import { heldUpBy } from '../../model/readiness.js';
import { excerpt } from '../../model/text.js';
import { handedBack } from '../../model/transitions.js';
import type { Stage } from '../../model/vocabulary.js';
import type { Edit } from '../context.js';
import { readPlace } from '../places.js';
import { change, changeOne } from './change.js';
import { planRelease, requireStartInTime } from './claims.js';
import { planArchiving, planCancellation, planCompletion, planReturn } from './closing.js';
import { planPause } from './waits.js';

function requireStartable(edit: Edit, card: Card): Card {
  if (card.status === 'running') return card;
  const blockers = excerpt(heldUpBy(card, edit.cards).join(', '), 120);
  if (blockers !== '') {
    const message = `${card.id} is not ready: it is blocked by ${blockers}`;
    throw new WorkflowError('not_ready', message, 'Finish those first, or pass --force.');
  }
  if (!isMilestone(card, edit.cards)) return requireStartInTime(edit, card);
  const message = `${card.id} is a milestone, which is reviewed rather than worked on`;
  throw new WorkflowError('not_ready', message, 'Start one of its members, or pass --force.');
}

function planStage(edit: Edit, card: Card, status: Stage, force: boolean): CardChange[] {
  if (status === 'archived') return planArchiving(edit, card);
  if (status === 'cancelled') return planCancellation(card);
  if (status === 'paused') return card.paused ? [] : planPause(edit, card, undefined);
  if (status === 'done') {
    return isDone(card, edit.cards)
      ? planReturn(edit, card, card)
      : planCompletion(edit, card, { force });
  }
  const from = status === 'running' && !force ? requireStartable(edit, card) : card;
  const moved: Card = { ...(status === 'review' ? from : handedBack(from)), status, paused: null };
  if (!isOpen(card)) return planReturn(edit, card, moved);
  if (card.status === 'running' && status === 'todo' && !card.paused) {
    return planRelease(card, edit.board.runs.holding(card), null);
  }
  return change(kindOfChange(card, moved) ?? 'edited', card, moved, { sets: ['status'] });
}

export function planGoto(edit: Edit, card: Card, word: string, force: boolean): CardChange[] {
  const { stage, lane } = readPlace(edit, word);
  const changes = planStage(edit, card, stage, force);
  if (lane === undefined || card.subtaskOf !== null) return changes;
  const [own = { kind: 'edited', before: card, after: card } as const, ...others] = changes;
  return [{ ...own, lane }, ...others];
}

export function goto(edit: Edit, { id, status, force = false }: Parsed<'goto'>): CardJson {
  return changeOne(edit, id, (card) => planGoto(edit, card, status, force));
}
