// Plans a round, as a pure function. The dispatcher, `dispatch --dry-run` and `why` all use it.
import type { Card } from '../model/card.js';
import { isLanding } from '../model/offer.js';
import { hasOpenPull } from '../model/pull-state.js';
import type { Role } from '../model/run.js';
import { type Rank, sortedByRanks, workRanks } from '../workflow/order.js';
import { statusOf } from '../workflow/readiness.js';
import { awaitsRun, stepOf } from '../workflow/steps.js';
import { AgentChoice } from './agent-choice.js';
import { laneWorkerOf, obstacleTo, workerFinder, workerNameFor } from './candidates.js';
import { LaneRoom } from './lane-room.js';
import { HOLD_POLL_MS, reconcile } from './reconcile.js';
import type { Settings } from './settings.js';
import { type Candidate, Slots, isFiller } from './slots.js';
import type { BoardView, DispatchView, Obstacle, Order } from './view.js';

const STILL_THERE: Obstacle = {
  reason: 'a process of its last run is still there',
  fix: 'It starts once that is gone.',
};

/** Reviews come first and filler last. Within those, cards start in the order of work. */
function inStartOrder(candidates: readonly Candidate[], view: DispatchView): Candidate[] {
  const ranksOf = new Map(view.boards.map((board) => [board, workRanks(board)]));
  const [ranks = []] = ranksOf.values();
  return sortedByRanks(candidates, [
    (each): number => (each.role === 'review' ? 0 : isFiller(each) ? 2 : 1),
    // Work that has begun goes before new work.
    ({ card }): number => (card.status === 'running' || hasOpenPull(card) ? 0 : 1),
    // A failing worker is tried on other cards first, in case the cards were at fault.
    ({ board, card, worker }): number =>
      view.workers.get(worker.name)?.backoff ? (board.records.get(card.id)?.excused ?? 0) : 0,
    ...ranks.map(
      (_, at): Rank<Candidate> =>
        ({ board, card }) =>
          ranksOf.get(board)?.[at]?.(card) ?? 0,
    ),
  ]);
}

function withoutWorker({ state }: BoardView, card: Card, role: Role, settings: Settings): Obstacle {
  const own = laneWorkerOf(card, settings, state);
  if (state && own !== null) {
    const reason = `the lane ${stepOf(state, card)?.name} names the worker ${own}, and this home has none`;
    return { reason, fix: `Add ${own} under workers in dispatch.yaml.` };
  }
  const name = workerNameFor(card, role, settings);
  if (role === 'review') {
    const reason = `it waits for a review by ${name ?? 'a person'}`;
    return { reason, fix: `Run \`complete ${card.id}\` or \`request-changes ${card.id} TEXT\`.` };
  }
  if (name === null) {
    const fix = 'Assign it to a worker, or set default_worker in dispatch.yaml.';
    return { reason: 'it is unassigned, and there is no default worker', fix };
  }
  const fix = `Assign it to a worker, add ${name} under workers in dispatch.yaml, or connect an agent with \`mcp --channel --as ${name}\`.`;
  return { reason: `it is assigned to ${name}, who is not a worker`, fix };
}

/** With `explains`, each ready card that does not start gets a `skip` with the reason. */
export function planRound(view: DispatchView, now: number, explains: boolean = false): Order[] {
  const orders = reconcile(view, now);
  const late = new Set(orders.flatMap((order) => (order.kind === 'late' ? [order.card] : [])));
  const slots = new Slots(view, now);
  if (slots.stop() && !explains) return orders;
  const room = new LaneRoom(view);
  const agents = new AgentChoice(view);
  let wakeAt = Infinity;
  const skip = (board: BoardView, card: Candidate['card'], obstacle: Obstacle): void => {
    wakeAt = Math.min(wakeAt, obstacle.until ?? Infinity);
    if (explains) orders.push({ kind: 'skip', board: board.slug, card, ...obstacle });
  };
  const findWorker = workerFinder(view.settings);
  const candidates: Candidate[] = [];
  for (const board of view.boards.filter(({ isOn }) => isOn)) {
    const held = board.hold && { reason: board.hold, fix: 'Work goes on when that is over.' };
    if (held) wakeAt = Math.min(wakeAt, now + HOLD_POLL_MS);
    if (held && !explains) continue;
    wakeAt = Math.min(wakeAt, board.cards.nextNotBefore(now / 1000) * 1000);
    const own = view.attempts.filter(({ attempt }) => attempt.board === board.slug);
    const busy = new Set(own.map(({ attempt }) => attempt.card));
    for (const card of board.cards.all()) {
      const status = card.subtaskOf === null ? statusOf(card, board.cards, now / 1000) : null;
      const isHandedOn = status === 'running' && board.state && awaitsRun(board.state, card);
      if (status !== 'ready' && status !== 'review' && !isHandedOn) continue;
      if (late.has(card) || (status === 'review' && isLanding(card))) continue;
      const role = status === 'review' ? 'review' : 'implement';
      const worker = findWorker(workerNameFor(card, role, view.settings, board.state));
      if (!worker) {
        if (explains) skip(board, card, withoutWorker(board, card, role, view.settings));
        continue;
      }
      const obstacle =
        held || (busy.has(card.id) ? STILL_THERE : obstacleTo(view, board, card, now));
      if (obstacle) skip(board, card, obstacle);
      else candidates.push({ board, card, worker, role });
    }
  }
  for (const candidate of inStartOrder(candidates, view)) {
    const { board, card, worker, role } = candidate;
    const stop = slots.stop();
    if (stop && !explains) break;
    const obstacle =
      stop ??
      slots.obstacleTo(candidate, () => board.repositoryOf(card, worker)) ??
      agents.obstacleTo(board.slug, worker) ??
      room.take(candidate);
    if (obstacle) {
      skip(board, card, obstacle);
      continue;
    }
    const repository = board.repositoryOf(card, worker);
    slots.take(candidate, repository);
    const agent = agents.take(board.slug, worker);
    orders.push({ kind: 'start', board: board.slug, card, worker, role, repository, agent });
  }
  return wakeAt === Infinity ? orders : [...orders, { kind: 'wake', at: wakeAt }];
}
