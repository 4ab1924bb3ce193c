// Moves the card of a worker that has finished. If the workflow file stops that move, the work is
// kept: it waits for room, goes to review in place of done, or is paused with the reason.
import type { Draft } from '../held/draft.js';
import { type Card, withComment } from '../model/card.js';
import { change } from '../model/change.js';
import { hasRequest, withRequest } from '../model/move-requests.js';
import type { Run } from '../model/run.js';
import { excerpt } from '../model/text.js';
import { released } from '../workflow/card-states.js';
import { transition } from '../workflow/transition.js';
import type { Refused, Target, Transition } from '../workflow/workflow.js';
import { DISPATCHER } from '../model/dispatcher-name.js';
import type { Attempt, Records, Report } from './records.js';

interface Delivery {
  readonly draft: Draft;
  readonly records: Records;
  readonly attempt: Attempt;
  readonly run: Run;
}

/** What is kept of a move that a worker asked for and was refused. Null unless it ends the work. */
export function reportIn(target: Target): Report | null {
  const { to, from, lane, reason, summary, metadata, reviewer, edited } = target;
  const isReport = to === 'done' || to === 'review' || from === 'review' || lane !== undefined;
  const pull = edited && { pr: edited.pr, prHead: edited.prHead };
  return isReport ? { to, from, lane, reason, summary, metadata, reviewer, pull } : null;
}

function stopIn(move: Transition, code: string): move is Refused {
  return 'refusal' in move && move.refusal.code === code;
}

/** A reviewer's words are a comment, as they are when its report goes through. */
function withResult({ draft, attempt }: Delivery, card: Card, report: Report): Card {
  const { summary, reason, metadata = card.metadata, pull } = report;
  const noted = { ...card, ...pull, metadata };
  const words = summary || reason;
  if (!words) return noted;
  if (summary && attempt.role === 'implement') return { ...noted, result: summary };
  const isThere = card.comments.some(({ body }) => body === words);
  return isThere ? noted : withComment(noted, attempt.worker, words, draft.context.now);
}

/** Pauses the card, so that its work is not done again. */
export function holdFinished(
  { draft, run }: Delivery,
  card: Card,
  edited: Card,
  why: string,
): void {
  const reason = excerpt(why.replaceAll(/\s+/g, ' '), 400);
  const record = { report: { outcome: 'blocked', summary: reason }, endsRun: true };
  draft.move(card, { to: 'paused', reason, edited: released(edited, run), record });
}

/** `waits` leaves the run open and the attempt in place, to be concluded again once there is room. */
export function deliver(delivery: Delivery, card: Card, report: Report): 'waits' | 'ended' {
  const { draft, records, attempt, run } = delivery;
  const { now } = draft.context;
  const actor = { name: run.actor, judgedAs: attempt.worker, role: attempt.role };
  const { pull, ...target } = report;
  const plan = (more: Partial<Target>, edited: Card = card): Transition =>
    transition(draft.board, edited, { ...target, edited: { ...edited, ...pull }, ...more }, actor);
  const asked = plan({});
  const isBarred = stopIn(asked, 'against_rule');
  const instead = isBarred && target.to === 'done' ? plan({ needsApproval: true }) : null;
  const move = instead && !stopIn(instead, 'against_rule') ? instead : asked;
  if (!('refusal' in move)) {
    draft.apply([move]);
    const moved = isBarred ? draft.cards.get(card.id) : undefined;
    if (moved && 'refusal' in asked) {
      const text = `It waits for a person, since ${asked.refusal.message}`;
      draft.edit(change('commented', moved, withComment(moved, DISPATCHER, text, now)));
    }
    return 'ended';
  }
  const { refusal, goal } = move;
  const kept = withResult(delivery, card, report);
  if (refusal.code === 'lane_full') {
    draft.edit(change('edited', card, kept));
    draft.add(records.attempts.put(attempt.key, { ...attempt, report, awaitedLane: goal }));
    return 'waits';
  }
  const why = `${attempt.worker} has finished, but ${refusal.message}`;
  const request = { by: attempt.worker, reason: why, at: now, message: null };
  const asking = goal && !hasRequest(kept) ? withRequest(kept, { ...request, state: goal }) : kept;
  holdFinished(delivery, card, asking, why);
  return 'ended';
}
