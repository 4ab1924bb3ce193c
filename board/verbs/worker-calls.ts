// The extra steps of a write that a dispatched worker makes.
import { reportIn } from '../dispatch/delivery.js';
import type { Draft } from '../held/draft.js';
import { runsIn } from '../held/history.js';
import { WorkflowError } from '../model/errors.js';
import { isSameName } from '../model/notation.js';
import { excerpt } from '../model/text.js';
import { LANDER } from '../workflow/finish.js';
import type { Workflow } from '../workflow/workflow.js';
import { type Caller, type Edit, type Services, awaitSignal, boardOf } from './context.js';

/** Fences off a worker whose run has ended, so that it cannot write over its successor. */
export function requireLiveRun({ state }: Services, run: string | undefined): void {
  if (run === undefined || state.runs.isOpen(Number(run))) return;
  const message = `run ${excerpt(run)} has ended, so nothing was written`;
  throw new WorkflowError('stale_run', message, 'Stop working on its card, and exit.');
}

/**
 * Whom a workflow file judges, if a dispatched run is calling: it cannot pass for someone else with
 * `--as`. On a board with no lanes or rules of its own it can, as it could in the first release.
 */
export function workerOf(
  { dispatcher }: Services,
  { run }: Caller,
  { definesLanes, rules }: Workflow,
): string | undefined {
  if (run === undefined || (!definesLanes && rules.length === 0)) return undefined;
  const attempt = dispatcher.records.attemptOf(Number(run));
  return attempt?.role === 'land' ? LANDER : attempt?.worker;
}

/** A report that the workflow file has stopped is acted on when its worker exits, so no work is lost. */
export function keepReport({ dispatcher: { records } }: Services, draft: Draft | undefined): void {
  if (!draft?.stopped) return;
  const report = reportIn(draft.stopped.target);
  const attempt = records.attemptOf(draft.context.runs.openOn(draft.stopped.card)?.id);
  if (report && attempt) records.save(records.attempts.put(attempt.key, { ...attempt, report }));
}

/** Waits while git has taken a worker's card away. Its report would be refused, and the work lost. */
export async function awaitOwnCard(services: Services, caller: Caller): Promise<void> {
  const run = Number(caller.run);
  const attempt = caller.run === undefined ? undefined : services.dispatcher.records.attemptOf(run);
  while (attempt && attempt.board === caller.board && services.state.runs.isOpen(run)) {
    const board = boardOf(services, caller);
    await board.readyToRead();
    const isAway = !board.cards.get(attempt.card) && board.isGitBusy();
    if (!isAway && !board.backing.loadError()) return;
    await awaitSignal(services, caller, board.changes);
  }
}

const HANDS_WORK_IN: readonly unknown[] = ['completed', 'review_requested', 'changes_requested'];

/** A worker that has ended its own run gets time to exit; any other is stopped. */
export function noteEndedRuns(
  { dispatcher }: Services,
  caller: Caller,
  { draft, actor, warn }: Edit,
  isExpected: boolean = false,
): void {
  const { records } = dispatcher;
  const isOwn = (name: string): boolean => isSameName(name, draft.context.judgedAs ?? actor);
  for (const run of runsIn(draft.effects)) {
    if (run.endedAt === null) continue;
    const attempt = isOwn(run.actor) ? records.attemptOf(run.id) : undefined;
    // A live agent may share its name with a person or another agent, and must be told to stop.
    const mayBeNamesake =
      attempt?.agent !== undefined &&
      caller.run !== String(run.id) &&
      !HANDS_WORK_IN.includes(run.outcome);
    if (attempt && !mayBeNamesake) {
      draft.add(records.attempts.put(attempt.key, { ...attempt, hasReported: true }));
      draft.forbidPauses();
    }
    if (!isOwn(run.actor) && !isExpected)
      warn(`this ended the claim of ${run.actor} on ${run.card}`);
  }
}
