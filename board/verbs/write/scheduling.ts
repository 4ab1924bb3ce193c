// The fields that say when a card starts, as `create` and `set` write them.
import type { Card } from '../../model/card.js';
import { instantOf } from '../../model/dates.js';
import { WorkflowError } from '../../model/errors.js';
import { MILESTONE, QUEUE, START_BY, withOwnField } from '../../model/fields.js';
import { blockersOf, describeCycle, waitingPath } from '../../model/graph.js';
import { type Moment, placed } from '../../model/local-time.js';
import { gatesOfMembers } from '../../model/milestones.js';
import {
  type StartBy,
  lateFrom,
  pendingStartBy,
  periodOf,
  startByOf,
  writeStartBy,
} from '../../model/schedule.js';
import { likelyMeant } from '../../model/vocabulary.js';
import type { Edit } from '../context.js';
import { findUnique } from '../find.js';

export function timeOf({ now, zone }: Edit, moment: Moment | null | undefined): string | null {
  return moment === null || moment === undefined ? null : placed(moment, now, zone);
}

export function withStartBy(edit: Edit, card: Card, given: StartBy<Moment> | null): Card {
  const text = given && writeStartBy({ ...given, time: placed(given.time, edit.now, edit.zone) });
  if (given?.isFirm === false && startByOf(card)?.isFirm) {
    edit.warn(`the Start by of ${card.id} is no longer firm; write "TIME firm" to keep it so`);
  }
  return withOwnField(card, START_BY, text);
}

/** Refuses a card that would only be cancelled as late. One that recurs would just skip a turn. */
export function requireInTime({ board, now }: Edit, card: Card): Card {
  const startBy = pendingStartBy(card, ({ id }) => board.runs.of(id));
  if (!startBy?.isFirm) return card;
  const isPast = lateFrom(startBy) <= now && !periodOf(card);
  const isEarly = card.notBefore !== null && lateFrom(startBy) <= instantOf(card.notBefore);
  if (!isPast && !isEarly) return card;
  const cause = isPast ? 'has passed' : `is earlier than its Not before, ${card.notBefore}`;
  const message = `the card could never start: its firm Start by, ${startBy.time}, ${cause}`;
  const hint = board.cards.get(card.id)
    ? `Change that first, with \`set ${card.id} start_by "TIME firm"\`.`
    : 'Give a later --start-by, or leave --firm out.';
  throw new WorkflowError('would_miss_deadline', message, hint);
}

/** An unknown queue is only a warning, since the home that dispatches the board may have it. */
export function withQueue({ settings, warn }: Edit, card: Card, queue: string | null): Card {
  const known = [...new Set([...settings.queues, 'normal'])];
  if (queue !== null && known.every((each) => each.toLowerCase() !== queue.toLowerCase())) {
    const meant = likelyMeant(queue, known);
    const advice = meant ? `did you mean ${meant}?` : `it has ${known.join(', ')}`;
    warn(`this home has no queue ${queue}, and will not start the card; ${advice}`);
  }
  return withOwnField(card, QUEUE, queue);
}

function requireNoCycle({ cards }: Edit, card: Card, milestone: Card): void {
  const stored = cards.get(card.id);
  // The milestone will wait for the card, so nothing that the card waits for may wait for it.
  for (const from of stored ? [stored] : blockersOf(card, cards)) {
    const path = waitingPath(from, milestone, cards);
    if (path) throw cycleThrough(stored ? path : [card, ...path]);
  }
  const waiter = stored ?? (card.subtaskOf === null ? undefined : cards.get(card.subtaskOf));
  for (const gate of waiter ? gatesOfMembers(milestone, cards) : []) {
    const path = waiter && waitingPath(gate, waiter, cards);
    if (path) throw cycleThrough(path);
  }
}

function cycleThrough(path: readonly Card[]): WorkflowError {
  const message = `that milestone would make a cycle: ${describeCycle(path)}`;
  return new WorkflowError('cycle', message, 'Remove one of those links first.');
}

export function withMilestone(edit: Edit, card: Card, reference: string | null): Card {
  if (reference === null) return withOwnField(card, MILESTONE, null);
  const milestone = findUnique(edit, reference);
  if (milestone.archived || milestone.status === 'cancelled' || milestone.status === 'running') {
    const state = milestone.archived ? 'archived' : milestone.status;
    const hint =
      state === 'running'
        ? `Run \`set ${milestone.id} is_milestone yes\` and \`reclaim ${milestone.id}\` first.`
        : `Run \`reopen ${milestone.id}\` first.`;
    throw new WorkflowError('wrong_status', `the milestone ${milestone.id} is ${state}`, hint);
  }
  requireNoCycle(edit, card, milestone);
  return withOwnField(card, MILESTONE, milestone.id);
}
