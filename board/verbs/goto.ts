import type { CardJson } from '../contract/results.js';
import type { Parsed } from '../contract/verbs.js';
import type { CardChange } from '../held/draft.js';
import { type Card, isOpen } from '../model/card.js';
import { WorkflowError } from '../model/errors.js';
import { kindOfChange } from '../model/events.js';
import { openBlockers } from '../model/readiness.js';
import { excerpt } from '../model/text.js';
import { type Stage, nearestStatusWord, stageOf } from '../model/vocabulary.js';
import { change, changeOne } from './change.js';
import { planRelease, runOn } from './claims.js';
import { planArchiving, planCancellation, planCompletion, planReturn } from './closing.js';
import type { Edit } from './context.js';
import { handedBack } from './review.js';
import { planPause } from './waits.js';

function readStage(word: string): Stage {
  const stage = stageOf(word);
  if (stage) return stage;
  const hint = `Did you mean "${nearestStatusWord(word)}"?`;
  throw new WorkflowError('usage', `"${excerpt(word)}" is not a status`, hint);
}

function requireUnblocked(edit: Edit, card: Card): void {
  const blockers = openBlockers(card, edit.cards).join(', ');
  if (blockers === '' || card.status === 'running') return;
  const message = `${card.id} is not ready: it is blocked by ${excerpt(blockers, 120)}`;
  throw new WorkflowError('not_ready', message, 'Finish those first, or pass --force.');
}

export function planGoto(edit: Edit, card: Card, word: string, force: boolean): CardChange[] {
  const status = readStage(word);
  if (status === 'archived') return planArchiving(edit, card);
  if (status === 'cancelled') return planCancellation(card);
  if (status === 'paused') return card.paused ? [] : planPause(edit, card, undefined);
  if (status === 'done') {
    return card.status === 'done'
      ? planReturn(edit, card, card)
      : planCompletion(edit, card, { force });
  }
  if (status === 'running' && !force) requireUnblocked(edit, card);
  const moved: Card = { ...(status === 'review' ? card : handedBack(card)), status, paused: null };
  if (!isOpen(card)) return planReturn(edit, card, moved);
  if (card.status === 'running' && status === 'todo' && !card.paused) {
    return planRelease(card, runOn(edit, card), null);
  }
  return change(kindOfChange(card, moved) ?? 'edited', card, moved);
}

export function goto(edit: Edit, { id, status, force = false }: Parsed<'goto'>): CardJson {
  return changeOne(edit, id, (card) => planGoto(edit, card, status, force));
}
