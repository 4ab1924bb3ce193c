// Pushes cards' work in the background. What is still to be pushed is in local state, so the next
// owner goes on with it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { BoardChange, HeldBoard } from '../held/held-board.js';
import type { Service } from '../held/service.js';
import { backoffMs } from '../model/backoff.js';
import { isPutAway } from '../model/card.js';
import { messageOf } from '../model/errors.js';
import type { Wait } from '../model/waits.js';
import type { Effect, LocalState } from '../state/local-state.js';
import { RecordSet } from '../state/records.js';
import type { DispatchHost } from './host.js';
import type { Settings } from './settings.js';
import { SharedWork, type WorkHost } from './shared-work.js';

const MOST_AT_ONCE = 4;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
const LONGEST_SETTLE_MS = 10_000;
const DEADLINE = 'pushing work';

/** A card whose worktree may hold work that is not pushed. */
interface Owed {
  readonly board: string;
  readonly card: string;
  /** Set from the first failure to the next success. `since` is in Unix seconds. */
  readonly failure?: { readonly cause: string; readonly since: number };
}

type PushHost = WorkHost & Pick<DispatchHost, 'deadlines' | 'log'>;

function owedIn(state: LocalState): RecordSet<Owed> {
  return new RecordSet(state, 'owed pushes');
}

function keyOf(board: string, card: string): string {
  return JSON.stringify([board, card]);
}

/** Stored as a run starts, so that no crash at its end can lose the push. */
export function owePush(state: LocalState, board: string, card: string): Effect {
  const [owed, key] = [owedIn(state), keyOf(board, card)];
  return owed.put(key, owed.get(key) ?? { board, card });
}

export class Pushes implements Service {
  readonly name: string = 'pushing work';
  private readonly owed: RecordSet<Owed>;
  /** Pushes by `keyOf`, and waits for a board's load by its slug. */
  private readonly underWay = new Map<string, Promise<void>>();
  /** Cards that have changed since their last push began. */
  private readonly changed = new Set<string>();
  /** The process that was still running when a card's work was last pushed. */
  private readonly pushedDuring = new Map<string, string>();
  private readonly retries = new Map<string, { readonly count: number; readonly at: number }>();
  private readonly closing = new AbortController();
  private wasOn = false;

  constructor(
    private readonly host: PushHost,
    private readonly settings: () => Settings,
  ) {
    this.owed = owedIn(host.state);
  }

  get hasWork(): boolean {
    return this.underWay.size > 0;
  }

  expectsWork(): boolean {
    return this.wasOn && this.retries.size > 0;
  }

  start(): void {
    this.request();
  }

  patrol(): void {
    this.request();
  }

  onChange(board: HeldBoard, { batches }: BoardChange): void {
    if (!this.wasOn) return;
    const ids = new Set(batches.flatMap(({ events }) => events.map(({ card }) => card)));
    const inReview = [...ids].filter((id) => board.cards.get(id)?.status === 'review');
    // The call that made the change is answered first.
    if (inReview.length > 0) this.soon(() => this.owe(board.slug, inReview));
  }

  /** Starts the pushes that are due, once the current call has been answered. */
  request(): void {
    this.soon(() => {});
  }

  /** Resolves when the pushes that are due have been tried, or have taken too long to wait for. */
  async settled(): Promise<void> {
    this.startDue();
    const tried = async (): Promise<void> => {
      while (this.underWay.size > 0) await Promise.all(this.underWay.values());
    };
    await Promise.race([tried(), sleep(LONGEST_SETTLE_MS, null, { ref: false })]);
  }

  waits(): Wait[] {
    const owed = this.wasOn ? this.owed.values() : [];
    return owed.flatMap(({ board, card, failure }): Wait[] => {
      if (!failure) return [];
      const message = `the work of ${card} on board ${board} is not pushed: ${failure.cause}`;
      return [{ kind: 'push_failing', subject: card, message, since: failure.since }];
    });
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.underWay.values());
  }

  private soon(first: () => void): void {
    setImmediate(() => {
      if (this.closing.signal.aborted) return;
      try {
        first();
        this.startDue();
      } catch (error) {
        this.host.log.failure(this.name, error);
      }
    });
  }

  private owe(board: string, cards: readonly string[]): void {
    const { state, workers } = this.host;
    const workspaces = workers.records.workspaces(board);
    const own = cards.filter((card) => workspaces.get(card)?.kind === 'worktree');
    for (const card of own) this.changed.add(keyOf(board, card));
    workers.records.save(...own.map((card) => owePush(state, board, card)));
  }

  /** Cards may have gone to review while the setting was off, or while no owner was up. */
  private catchUp(): void {
    for (const { slug, board } of this.host.boards.all()) {
      const ids = [...this.host.workers.records.workspaces(slug).all().keys()];
      if (!board || ids.length === 0) continue;
      const oweThoseInReview = (): void => {
        const inReview = ids.filter((id) => board.cards.get(id)?.status === 'review');
        this.owe(slug, inReview);
      };
      board.beginRefresh();
      if (board.isMidChange) this.track(slug, board.readyToRead().then(oweThoseInReview));
      else oweThoseInReview();
    }
  }

  /** The key of the attempt that is at work in the card's worktree. */
  private processOn({ board, card }: Owed): string | undefined {
    const attempts = this.host.workers.records.attempts.values();
    return attempts.find((each) => each.board === board && each.card === card && !each.isWaiting)
      ?.key;
  }

  private isDue(key: string, owed: Owed): boolean {
    if (this.underWay.has(key) || (this.retries.get(key)?.at ?? 0) > performance.now())
      return false;
    const process = this.processOn(owed);
    if (process === undefined) return true;
    const card = this.host.boards.slot(owed.board).board?.cards.get(owed.card);
    const isPushed = this.pushedDuring.get(key) === process && !this.changed.has(key);
    return card?.status === 'review' && !isPushed;
  }

  private startDue(): void {
    if (this.closing.signal.aborted) return;
    const [wasOn, isOn] = [this.wasOn, this.settings().push_work];
    this.wasOn = isOn;
    if (!isOn) return;
    if (!wasOn) this.catchUp();
    for (const [key, owed] of this.owed.all()) {
      if (this.underWay.size >= MOST_AT_ONCE) return;
      if (!this.isDue(key, owed)) continue;
      const pushing = this.push(key, owed).catch((error: unknown) => this.failed(key, owed, error));
      this.track(key, pushing);
    }
  }

  /** Counts `work` as under way, and starts what is due after it. */
  private track(key: string, work: Promise<void>): void {
    const tracked = work
      .then(() => {
        this.underWay.delete(key);
        this.startDue();
      })
      .catch((error: unknown) => {
        this.underWay.delete(key);
        this.host.log.failure(this.name, error);
      });
    this.underWay.set(key, tracked);
  }

  private async push(key: string, owed: Owed): Promise<void> {
    const { host } = this;
    const process = this.processOn(owed);
    this.changed.delete(key);
    const { board, fault } = host.boards.slot(owed.board);
    if (fault && !board) throw fault;
    await board?.readyToRead();
    const card = board?.cards.get(owed.card);
    // Putting the card away is how a person gives up on a push that cannot succeed.
    if (card && owed.failure && isPutAway(card)) host.log.line(`giving up pushing ${card.id}`);
    else if (card) await new SharedWork(host, owed.board, this.closing.signal).push(card);
    else if (board && (!board.isUpToDate || board.isGitBusy())) {
      throw new Error('the card cannot be read at the moment');
    }
    this.retries.delete(key);
    if (process === undefined) this.pushedDuring.delete(key);
    else this.pushedDuring.set(key, process);
    const mayChange = (process ?? this.processOn(owed)) !== undefined || this.changed.has(key);
    const next = mayChange ? { board: owed.board, card: owed.card } : null;
    host.workers.records.save(this.owed.put(key, next));
  }

  private failed(key: string, owed: Owed, error: unknown): void {
    if (this.closing.signal.aborted) return;
    const count = this.retries.get(key)?.count ?? 0;
    const waitMs = backoffMs(FIRST_RETRY_MS, count, LONGEST_RETRY_MS);
    this.retries.set(key, { count: count + 1, at: performance.now() + waitMs });
    this.pushedDuring.delete(key);
    this.host.deadlines.setNoLaterThan(DEADLINE, Date.now() + waitMs + 5, () => this.request());
    const cause = messageOf(error);
    if (cause === owed.failure?.cause) return;
    this.host.log.line(`pushing the work of ${owed.card} on board ${owed.board}: ${cause}`);
    const since = owed.failure?.since ?? Math.floor(Date.now() / 1000);
    this.host.workers.records.save(this.owed.put(key, { ...owed, failure: { cause, since } }));
  }
}
