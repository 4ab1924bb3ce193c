// Carries out the orders that write to a board. A refused write holds up only its own card.
import { splitBody } from '../backings/split-body.js';
import type { Draft } from '../held/draft.js';
import type { HeldBoard } from '../held/held-board.js';
import { dueAt } from '../held/waiting-since.js';
import { BLANK_CARD, type Card, type Family, withComment } from '../model/card.js';
import { change } from '../model/change.js';
import { WorkflowError } from '../model/errors.js';
import { withValue } from '../model/fields.js';
import { randomId } from '../model/ids.js';
import { revisionOf } from '../model/revision.js';
import { type Run, newRun } from '../model/run.js';
import { IDLE_QUEUE, periodOf, startByOf } from '../model/schedule.js';
import { pastMissedTurns } from '../model/turns.js';
import type { Effect } from '../state/local-state.js';
import { hasLaneWorkers, stepOf } from '../workflow/steps.js';
import { admission, transition } from '../workflow/transition.js';
import { carryOutOffer } from './approvals.js';
import { startTarget } from './candidates.js';
import { conclude } from './conclusion.js';
import type { DispatchHost } from './host.js';
import { DISPATCHER } from '../model/dispatcher-name.js';
import type { Processes } from './processes.js';
import { PullWork } from './pull-work.js';
import { DAY_MS, FILLER, lossOf } from './reconcile.js';
import { type Attempt, type Records, claimMark, newAttempt } from './records.js';
import { type Settings, makesOffers, opensPulls } from './settings.js';
import type {
  DispatchView,
  Fill,
  Late,
  OfferOrder,
  Order,
  Start,
  Upkeep,
  ViewBuilder,
} from './view.js';
import type { PreparedWorkspace } from './workspaces/locations.js';
import { conflictsOf, headOf } from './workspaces/work-state.js';

/** The card that the round planned for, unless it has changed since. */
function unchanged(planned: Card, { cards }: Draft): Card | undefined {
  const card = cards.get(planned.id);
  return card && revisionOf(card) === revisionOf(planned) ? card : undefined;
}

/** Records a claim before any process starts. `homeId` is for a claim that is marked on its card. */
function claim(
  { board, draft, records }: { board: HeldBoard; draft: Draft; records: Records },
  { card: planned, worker, role, repository, agent }: Start,
  homeId: string | null,
): Attempt | null {
  const { now } = draft.context;
  const card = unchanged(planned, draft);
  // A person's `complete` may have queued a landing since the round was planned.
  if (!card || records.hasAttemptOn(board.slug, card.id)) return null;
  if (board.isGitBusy() || records.isDraining) return null;
  const isReview = role === 'review';
  const run: Run = {
    ...newRun(board.runs.nextId(), card.id, worker.name, now),
    dueAt: dueAt(board, card, isReview),
  };
  const edited = withValue(card, 'claimedBy', homeId && claimMark(homeId, { run: run.id }));
  const step = stepOf(draft.board, card)?.name;
  const target = { ...startTarget(draft.board, card, role, run), edited };
  const move = transition(draft.board, card, target, { name: worker.name, judgedAs: worker.name });
  if ('refusal' in move) return null;
  draft.apply([move]);
  const claimed = draft.cards.get(card.id) ?? card;
  const pool = agent === undefined ? (worker.pool ?? undefined) : undefined;
  const job = { role, worker: worker.name, repository, step, agent, pool };
  const attempt = newAttempt(board.slug, claimed, run, job);
  draft.add(records.attempts.put(attempt.key, attempt), records.unfinished.put(board.slug, true));
  return attempt;
}

function dropLate({ card: planned, reason }: Late, draft: Draft): boolean {
  const { now } = draft.context;
  const card = unchanged(planned, draft);
  const startBy = card && startByOf(card);
  if (!card || !startBy) return false;
  const period = periodOf(card);
  const noted = withComment(card, DISPATCHER, `${reason.replace(/^i/, 'I')}.`, now);
  const payload = { reason };
  if (period) {
    const next = pastMissedTurns(noted, period, now);
    draft.edit(change('edited', card, next, { payload }));
  } else {
    draft.move(card, { to: 'cancelled', edited: noted, record: { payload } });
  }
  return true;
}

function fill({ board, filler, count }: Fill, draft: Draft, records: Records): boolean {
  const now = Date.now();
  const { body, acceptance, subtasks } = splitBody(filler.body);
  const ids = new Set<string>();
  const newId = (): string => {
    const id = randomId((each) => ids.has(each) || draft.cards.withName(each).length > 0);
    ids.add(id);
    return id;
  };
  const { title, assignee } = filler;
  const blank = withValue({ ...BLANK_CARD, title, assignee }, 'queue', IDLE_QUEUE);
  const families = Array.from({ length: count }, newId).map((id): Family => [
    { ...blank, id, body, acceptance: acceptance ?? [] },
    ...subtasks.map((each, at) => ({
      ...each,
      id: newId(),
      key: `c${at + 1}`,
      subtaskOf: id,
      blockedBy: [],
    })),
  ]);
  const upkeep = draft.actorOn(undefined);
  draft.apply(families.map((family) => admission(draft.board, family, { status: 'todo' }, upkeep)));
  const recent = records.filled.get(board)?.filter((at) => at > now - DAY_MS) ?? [];
  draft.add(records.filled.put(board, [...recent, ...Array<number>(count).fill(now)]));
  return true;
}

export class OrderWriter {
  constructor(
    private readonly host: DispatchHost,
    private readonly processes: Processes,
    private readonly views: ViewBuilder,
    private readonly requestRound: () => void,
  ) {}

  /** Returns the orders that changed a board. After any, the round must be planned again. */
  async upkeep(orders: readonly Upkeep[], settings: Settings): Promise<Upkeep[]> {
    const { records } = this.host.workers;
    const isDone = await Promise.all(
      orders.map((order) => {
        if (order.kind === 'offer') return this.answerOffer(order, settings);
        return order.kind === 'late'
          ? this.write(order.board, order.card.id, (draft) => dropLate(order, draft))
          : this.write(order.board, FILLER, (draft) => fill(order, draft, records));
      }),
    );
    return orders.filter((_, at) => isDone[at]);
  }

  claim(start: Start, settings: Settings): Promise<Attempt | null> {
    const { records } = this.host.workers;
    const { board: held } = this.host.boards.slot(start.board);
    const isShared = settings.claim_through_git && held?.identity.config.commit;
    const isMarked = held && start.role === 'implement' && hasLaneWorkers(held.workflow);
    const homeId = isShared || isMarked ? records.homeId() : null;
    const run = (draft: Draft, board: HeldBoard): Attempt | null =>
      claim({ board, draft, records }, start, homeId);
    return this.write(start.board, start.card.id, run, start.worker.name);
  }

  async conclude({ boards, settings }: DispatchView, { key, board: slug }: Attempt): Promise<void> {
    const { records } = this.host.workers;
    const attempt = records.attempts.get(key);
    if (!attempt) return;
    const { outcome, stoppedFor } = this.processes.byKey.get(key) ?? {};
    const boardView = boards.find((each) => each.slug === slug);
    if (boardView) {
      const hasFailed = outcome?.kind === 'exited' && outcome.code !== 0;
      const mayRework = hasFailed && attempt.role === 'land' && settings.on_conflict === 'rework';
      const work = {
        commit: makesOffers(settings) ? await this.lookAt(slug, attempt.card, headOf) : null,
        conflicts: (mayRework && (await this.lookAt(slug, attempt.card, conflictsOf))) || [],
        isForPull: opensPulls(settings) ? await this.isForPull(slug, attempt.card) : null,
      };
      await this.write(slug, attempt.card, (draft, board) => {
        const current = records.attempts.get(key) ?? attempt;
        const view = this.views.attemptView(current);
        const loss = stoppedFor ?? lossOf(view, { ...boardView, cards: draft.cards });
        const context = { board, draft, records, settings, attempt: current, work };
        conclude(context, outcome ?? { kind: 'never_started' }, loss);
      });
    } else records.save(records.attempts.put(key, null));
    if (records.attempts.get(key)) return;
    this.processes.forget(attempt);
    this.host.onEnded(attempt.run);
  }

  private async answerOffer(order: OfferOrder, settings: Settings): Promise<boolean | null> {
    const { records } = this.host.workers;
    const { board, card, step } = order;
    const commit = step === 'offer' ? await this.lookAt(board, card.id, headOf) : null;
    return this.write(board, card.id, (draft, held) => {
      const mayWrite = !records.hasAttemptOn(board, card.id) && !held.isGitBusy();
      if (!mayWrite || !unchanged(card, draft)) return false;
      carryOutOffer({ draft, records, settings }, order, commit);
      return true;
    });
  }

  private isForPull(board: string, card: string): Promise<boolean | null> {
    return this.lookAt(board, card, () => new PullWork(this.host).isForPull(board, card));
  }

  /** Null if git cannot say. A broken worktree then shows when it is next worked in. */
  private async lookAt<T>(
    board: string,
    card: string,
    read: (workspace: PreparedWorkspace | undefined) => Promise<T>,
  ): Promise<T | null> {
    try {
      return await read(this.host.workers.records.workspaces(board).get(card));
    } catch (error) {
      this.host.log.failure(`reading the work of ${card} on board ${board}`, error);
      return null;
    }
  }

  /** A write about one card, which `undo` cannot revert. Returns null if it was refused. */
  private async write<T>(
    slug: string,
    card: string,
    work: (draft: Draft, board: HeldBoard) => T,
    actor: string = DISPATCHER,
  ): Promise<T | null> {
    try {
      const board = this.host.boards.board(slug);
      const run = (draft: Draft): T => {
        draft.isUndoable = false;
        return work(draft, board);
      };
      return await board.write({ actor, run });
    } catch (error) {
      if (!(error instanceof WorkflowError)) throw error;
      if (error.code === 'board_retired') this.requestRound();
      else {
        this.host.log.failure(`dispatching ${card} on board ${slug}`, error);
        this.views.postpone(slug, card, error.message, this.requestRound);
      }
      return null;
    }
  }
}

/** The effects of an order that changes only records. Any other order has none. */
export function effectsOfOrder(records: Records, order: Order): Effect[] {
  if (!('board' in order)) return [];
  const { board } = order;
  if (order.kind === 'forget') return [records.cards(board).put(order.card, null)];
  if (order.kind === 'unfinished') return [records.unfinished.put(board, true)];
  const at = Math.floor(Date.now() / 1000);
  if (order.kind === 'unlanded') {
    const { id, title } = order.card;
    const message = `it was completed without landing; to land it, run \`goto ${id} review\` and \`complete ${id}\` on this machine`;
    return [records.notice({ kind: 'needs_human', board, task_id: id, title, message, at })];
  }
  if (order.kind !== 'complete') return [];
  const about = { board, task_id: null, title: null, message: 'no card is open', at };
  return [
    records.unfinished.put(board, null),
    records.notice({ kind: 'board_complete', ...about }),
  ];
}
