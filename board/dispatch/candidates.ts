// Which worker a card goes to, and what keeps a ready card from starting.
import type { Card } from '../model/card.js';
import { valueOf } from '../model/fields.js';
import { hasIssuesAssignee } from '../model/issue-link.js';
import { isSameName } from '../model/notation.js';
import type { Role, Run } from '../model/run.js';
import { IDLE_QUEUE, queueOf } from '../model/schedule.js';
import { unfinishedParts } from '../workflow/finish.js';
import { stepOf } from '../workflow/steps.js';
import type { BoardState, Target } from '../workflow/workflow.js';
import { deadlineOf, retryAt } from './records.js';
import { type Settings, type Worker, machineOf, workerNamed } from './settings.js';
import type { BoardView, DispatchView, Obstacle } from './view.js';

export function inSeconds(until: number, now: number): string {
  return `${Math.ceil((until - now) / 1000)} s`;
}

/** An issue's assignee does not keep its card from the workers, since the label has given it to them. */
function assigneeOf(card: Card, settings: Settings): string | null {
  return hasIssuesAssignee(card) && !workerNamed(settings, card.assignee) ? null : card.assignee;
}

/** The worker that the card's lane names, unless the card is a person's or has a named reviewer. */
export function laneWorkerOf(card: Card, settings: Settings, board?: BoardState): string | null {
  const worker = board && stepOf(board, card)?.worker;
  if (!worker) return null;
  if (card.status === 'review') return card.implementer === null ? worker : null;
  const assignee = assigneeOf(card, settings);
  const isPersons =
    assignee !== null &&
    !board.workflow.lanes.some((lane) => isSameName(lane.worker, assignee)) &&
    !workerNamed(settings, assignee);
  return isPersons ? null : worker;
}

/** In review, a card with an implementer is assigned to its reviewer. Others get the default. */
export function workerNameFor(
  card: Card,
  role: Role,
  settings: Settings,
  board?: BoardState,
): string | null {
  const own = laneWorkerOf(card, settings, board);
  if (role !== 'review') return own ?? assigneeOf(card, settings) ?? settings.default_worker;
  return card.implementer === null ? (own ?? settings.reviewer) : card.assignee;
}

/** The move with which a dispatched run starts. */
export function startTarget(board: BoardState, card: Card, role: Role, run: Run): Target {
  if (role === 'review') return { to: 'reviewing', run };
  const step = stepOf(board, card);
  return { to: 'running', run, step, lane: step?.stage === 'running' ? step.name : undefined };
}

export function isRoutedTo(machine: string, card: Card): boolean {
  return card.machine === null || isSameName(card.machine, machine);
}

/** Until when a card that was edited by hand is left alone. */
export function settledAt(view: DispatchView, board: BoardView, card: Card, now: number): number {
  const editedAt = board.editedAt.get(card.id);
  return editedAt === undefined ? 0 : deadlineOf(editedAt, view.settings.settle, now);
}

/** What keeps a ready card from starting, even with a free slot. */
export function obstacleTo(
  view: DispatchView,
  board: BoardView,
  card: Card,
  now: number,
): Obstacle | null {
  const { settings, machine } = view;
  const trouble = board.troubles.get(card.id);
  if (trouble !== undefined) return { reason: trouble, fix: 'Run `check`.' };
  if (!isRoutedTo(machine, card)) {
    const fix = `Dispatch there, or run \`move ${card.id} none\`.`;
    return { reason: `it is routed to ${card.machine}, and this machine is ${machine}`, fix };
  }
  const queue = queueOf(card);
  const isNamed = settings.queues.some((each) => isSameName(each, queue));
  if (queue !== 'normal' && queue !== IDLE_QUEUE && !isNamed) {
    const fix = `Use one of ${settings.queues.join(', ')}.`;
    return { reason: `there is no queue ${queue}`, fix };
  }
  const record = board.records.get(card.id);
  if (card.status === 'review' && record?.isPassed) {
    const reason = 'the reviewer has passed it, and a person decides';
    const open = unfinishedParts(card, board.cards).join(' and ');
    const first = open === '' ? 'Run' : `It has ${open}; finish those, then run`;
    return { reason, fix: `${first} \`complete ${card.id}\`.` };
  }
  if (card.status === 'review' && valueOf(card, 'claimedBy') !== null) {
    const fix = `Wait, or clear that with \`set ${card.id} "Claimed by" none\`.`;
    return { reason: 'another home is reviewing it', fix };
  }
  const isShared = card.status === 'review' && settings.claim_through_git;
  const byWorker = isShared && workerNamed(settings, card.implementer ?? card.assignee);
  if (byWorker && !board.hasWorkspace(card)) {
    return { reason: 'its workspace is in another home', fix: 'That home reviews it.' };
  }
  const spent = board.overBudget?.(card, now);
  if (spent) return spent;
  const settled = settledAt(view, board, card, now);
  if (settled > now) {
    const fix = `It can start in ${inSeconds(settled, now)}.`;
    return { reason: 'it has just been edited by hand', fix, until: settled };
  }
  const retry = retryAt(record?.wait, settings.retry_after, now);
  if (retry <= now) return null;
  const run = board.runsOf(card).at(-1);
  // A command that could not be started leaves no output.
  const advice =
    run?.outcome === 'spawn_failed'
      ? "`doctor` checks the workers' commands"
      : `\`log ${card.id}\` has the output`;
  const fix = `It is tried again in ${inSeconds(retry, now)}; ${advice}.`;
  const cause = run?.summary?.split('\n')[0];
  return { reason: `its last run failed${cause ? `: ${cause}` : ''}`, fix, until: retry };
}

/** Looks each name up once, however many cards have it. */
export function workerFinder(settings: Settings): (name: string | null) => Worker | undefined {
  const found = new Map<string | null, Worker | undefined>();
  return (name) => {
    if (!found.has(name)) found.set(name, workerNamed(settings, name));
    return found.get(name);
  };
}

/** Returns a test for the ready cards that a worker here should start. Filler is meant to wait. */
export function dispatchableBy(settings: Settings): (card: Card, board: BoardState) => boolean {
  const [findWorker, machine] = [workerFinder(settings), machineOf(settings)];
  return (card, board) =>
    findWorker(workerNameFor(card, 'implement', settings, board)) !== undefined &&
    isRoutedTo(machine, card) &&
    queueOf(card) !== IDLE_QUEUE;
}
