// The caps of `dispatch.yaml`. Each counts what fills it now, and the runs that are about to.
import type { Card } from '../model/card.js';
import { valueOf } from '../model/fields.js';
import { IDLE_QUEUE, queueOf } from '../model/schedule.js';
import { inSeconds, workerFinder } from './candidates.js';
import { type Attempt, retryAt } from './records.js';
import { type Settings, type Worker, opensPulls } from './settings.js';
import type { BoardView, DispatchView, Obstacle, Start } from './view.js';

type Slot = Pick<Attempt, 'board' | 'worker' | 'repository' | 'startedAt'>;

/** A trial run that lasts this long shows that its worker has recovered from a backoff. */
const PROBE_MS = 30_000;

const LAST_SLOT: Obstacle = {
  reason: 'it is in the idle queue, which never takes the last free slot',
  fix: 'Wait for a worker to finish, or give it another queue.',
};

export interface Candidate {
  readonly board: BoardView;
  readonly card: Card;
  readonly worker: Worker;
  readonly role: Start['role'];
}

export function isFiller({ card, role }: Candidate): boolean {
  return role === 'implement' && queueOf(card) === IDLE_QUEUE;
}

/** A worker that reports by itself may ask for a review, so it counts too. */
export function endsInReview(settings: Settings, worker: Worker | undefined): boolean {
  const { reviewer, approve } = settings;
  if (opensPulls(settings) && worker?.workspace.startsWith('worktree')) return true;
  return worker?.on_success !== 'complete' || reviewer !== null || approve === 'person';
}

function full(what: string, cap: number, setting: string): Obstacle {
  const fix = `Wait for one to finish, or raise ${setting} in dispatch.yaml.`;
  return { reason: `${what} is at its limit of ${cap}`, fix };
}

/** Counts the slots in use against every cap: the home's, a board's, a worker's, a repository's. */
export class Slots {
  private readonly used: Slot[];
  /** Jobs that wait for a runner. They count only against more jobs for their own pool. */
  private readonly queued: Attempt[];
  private inReview: Map<string | null, number> | null = null;

  constructor(
    private readonly view: DispatchView,
    private readonly now: number,
  ) {
    const live = view.attempts.filter(
      ({ attempt, process }) => attempt.role !== 'land' && process !== 'gone',
    );
    this.used = live.filter(({ isQueued }) => !isQueued).map(({ attempt }) => attempt);
    this.queued = live.filter(({ isQueued }) => isQueued).map(({ attempt }) => attempt);
  }

  /** What keeps every card from starting. */
  stop(): Obstacle | null {
    const { settings, isDraining } = this.view;
    if (isDraining) return { reason: 'the home is draining', fix: 'Run `dispatching on`.' };
    const cap = settings.max_parallel;
    return this.used.length < cap ? null : full('the number of workers', cap, 'max_parallel');
  }

  obstacleTo(candidate: Candidate, repository: () => string | null): Obstacle | null {
    const { board, worker, role } = candidate;
    const { settings, workers } = this.view;
    const queued = this.queued.filter(({ pool }) => pool === worker.pool);
    if (this.used.length + queued.length >= settings.max_parallel) {
      const what = `the number of workers, with those that wait for pool ${worker.pool},`;
      return full(what, settings.max_parallel, 'max_parallel');
    }
    const taken = queued.length > 0 ? [...this.used, ...queued] : this.used;
    const isAt = (cap: number | null | undefined, counts: (slot: Slot) => boolean): cap is number =>
      typeof cap === 'number' && taken.filter(counts).length >= cap;
    const boardCap = new Map(Object.entries(settings.boards)).get(board.slug)?.max_parallel;
    if (isAt(boardCap, (slot) => slot.board === board.slug)) {
      return full(`board ${board.slug}`, boardCap, `boards.${board.slug}.max_parallel`);
    }
    const isLastSlot = (cap: number | null | undefined, counts: (slot: Slot) => boolean): boolean =>
      typeof cap === 'number' && cap > 1 && isAt(cap - 1, counts);
    const isTight =
      isLastSlot(settings.max_parallel, () => true) ||
      isLastSlot(boardCap, (slot) => slot.board === board.slug);
    if (isTight && isFiller(candidate)) return LAST_SLOT;
    const isOwn = (slot: Slot): boolean => slot.worker === worker.name;
    const backoff = workers.get(worker.name)?.backoff;
    const until = retryAt(backoff, settings.retry_after, this.now);
    if (backoff && (until > this.now || this.isProbing(worker.name, until, taken))) {
      const reason = `worker ${worker.name} is backing off: ${backoff.cause}`;
      if (until <= this.now)
        return { reason, fix: 'It is being tried on one card.', until: until + PROBE_MS };
      return { reason, fix: `It is tried again in ${inSeconds(until, this.now)}.`, until };
    }
    if (isAt(worker.max_parallel, isOwn)) {
      return full(`worker ${worker.name}`, worker.max_parallel, 'its max_parallel');
    }
    const { max_running: running, max_in_review: reviews } = settings.repos;
    const key = running === null && reviews === null ? null : repository();
    if (key === null) return null;
    if (isAt(running, (slot) => slot.repository === key)) {
      return full(`the number of workers in ${key}`, running, 'repos.max_running');
    }
    const isBackedUp =
      reviews !== null && role !== 'review' && (this.reviews().get(key) ?? 0) >= reviews;
    if (!isBackedUp) return null;
    return full(
      `the number of reviews in ${key}, with those to come,`,
      reviews,
      'repos.max_in_review',
    );
  }

  take({ board, worker, role }: Candidate, repository: string | null): void {
    const { settings } = this.view;
    this.used.push({ board: board.slug, worker: worker.name, repository, startedAt: this.now });
    if (settings.repos.max_in_review === null || role === 'review') return;
    const reviews = this.reviews();
    if (this.fillsReview(worker)) reviews.set(repository, (reviews.get(repository) ?? 0) + 1);
  }

  /** Only runs in a repository are counted, and with pull requests each of those ends in review. */
  private fillsReview(worker: Worker | undefined): boolean {
    const { settings } = this.view;
    return opensPulls(settings) || endsInReview(settings, worker);
  }

  /** After a backoff one card goes first, so that a limit which still holds costs one run. */
  private isProbing(worker: string, since: number, taken: readonly Slot[]): boolean {
    const isProbe = (slot: Slot): boolean => slot.worker === worker && slot.startedAt >= since;
    return this.now < since + PROBE_MS && taken.some(isProbe);
  }

  /** By repository: the cards in review, and those that a worker of any home is taking there. */
  private reviews(): Map<string | null, number> {
    if (this.inReview) return this.inReview;
    const { settings, boards, attempts } = this.view;
    const counts = (this.inReview = new Map<string | null, number>());
    const find = workerFinder(settings);
    for (const board of boards) {
      const own = attempts
        .map(({ attempt }) => attempt)
        .filter((attempt) => attempt.board === board.slug && attempt.role === 'implement');
      for (const card of board.cards.all()) {
        if (card.archived || (card.status !== 'review' && card.status !== 'running')) continue;
        const attempt = own.find((each) => each.card === card.id);
        const worker = find(attempt?.worker ?? card.implementer ?? card.assignee);
        const isDispatched = attempt !== undefined || valueOf(card, 'claimedBy') !== null;
        if (card.status === 'running' && !(isDispatched && this.fillsReview(worker))) continue;
        const key = board.repositoryOf(card, worker);
        counts.set(key, (counts.get(key) ?? 0) + 1);
      }
    }
    return counts;
  }
}
