// What the workflow file keeps a round from starting. A limit counts the runs that will fill its lane.
import type { Card } from '../model/card.js';
import { valueOf } from '../model/fields.js';
import type { Lane } from '../model/lanes.js';
import { newRun } from '../model/run.js';
import { atItsLimit, isFull } from '../workflow/enforcement.js';
import { laneAfter, laneOf } from '../workflow/lanes.js';
import { usualLane } from '../workflow/position.js';
import { asHold } from '../workflow/start.js';
import { stepAfter, stepOf } from '../workflow/steps.js';
import { transition } from '../workflow/transition.js';
import type { BoardState } from '../workflow/workflow.js';
import { startTarget, workerFinder } from './candidates.js';
import type { Worker } from './settings.js';
import { type Candidate, endsInReview } from './slots.js';
import type { BoardView, DispatchView, Obstacle } from './view.js';

function noRoom({ workflow }: BoardState, lane: Lane, lead: string): Obstacle {
  const reason = `${lead}${atItsLimit(lane)}, with the runs that will fill it`;
  return {
    reason,
    fix: `Move a card out of ${lane.name}, or raise its limit in ${workflow.path}.`,
  };
}

export class LaneRoom {
  /** For each board, by lane: the cards that runs are bringing there. */
  private readonly coming = new Map<BoardView, Map<Lane, number>>();

  constructor(private readonly view: DispatchView) {}

  /** Null if the run can start. It then counts against the lanes that it will fill. */
  take({ board, card, worker, role }: Candidate): Obstacle | null {
    const { state } = board;
    if (!state) return null;
    const coming = this.comingOn(board, state);
    const isTaken = (lane: Lane | undefined): lane is Lane =>
      lane !== undefined && isFull(state, lane, coming.get(lane));
    const run = newRun(0, card.id, worker.name, state.now);
    const actor = { name: worker.name, judgedAs: worker.name };
    const start = transition(state, card, startTarget(state, card, role, run), actor);
    if ('refusal' in start) return asHold(card, start.refusal);
    const entered = start.changes[0] && laneAfter(state, start.changes[0]);
    const first = entered === laneOf(state, card) ? undefined : entered;
    if (isTaken(first)) return noRoom(state, first, '');
    const last = role === 'implement' ? this.laneAtEnd(state, card, worker) : undefined;
    if (isTaken(last)) return noRoom(state, last, `its work would go to ${last.name}, and `);
    for (const lane of [first, last]) if (lane) coming.set(lane, (coming.get(lane) ?? 0) + 1);
    return null;
  }

  /** Between two workers a card can wait where it is, so only review and done are kept free for it. */
  private laneAtEnd(state: BoardState, card: Card, worker: Worker | undefined): Lane | undefined {
    const { workflow } = state;
    const next = stepAfter(workflow, stepOf(state, card));
    if (next) return next.stage === 'review' ? next : undefined;
    return usualLane(workflow, endsInReview(this.view.settings, worker) ? 'review' : 'done');
  }

  private comingOn(board: BoardView, state: BoardState): Map<Lane, number> {
    const known = this.coming.get(board);
    if (known) return known;
    const coming = new Map<Lane, number>();
    this.coming.set(board, coming);
    // Only a limit reads these counts, and finding them takes a scan of the board.
    if (!state.workflow.lanes.some(({ limit }) => typeof limit === 'number')) return coming;
    const find = workerFinder(this.view.settings);
    const workers = new Map(
      this.view.attempts.flatMap(({ attempt: { board: slug, role, card, worker } }) =>
        slug === board.slug && role === 'implement' ? [[card, worker] as const] : [],
      ),
    );
    for (const card of board.cards.all()) {
      if (card.status !== 'running') continue;
      const theirs = valueOf(card, 'claimedBy') === null ? null : card.assignee;
      const worker = find(workers.get(card.id) ?? theirs);
      const lane = worker && this.laneAtEnd(state, card, worker);
      if (lane) coming.set(lane, (coming.get(lane) ?? 0) + 1);
    }
    return coming;
  }
}
