// Keeps the findings up to date. It checks every wait after a change, and when one reaches its bound.
import type { FindingJson } from '../contract/dispatch-verbs.js';
import type { PublishJson } from '../contract/home-verbs.js';
import { BoardCache } from '../held/board-cache.js';
import type { BoardSlot } from '../held/board-slot.js';
import type { Boards } from '../held/boards.js';
import type { Deadlines } from '../held/deadlines.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Resources } from '../held/resources.js';
import type { Service } from '../held/service.js';
import type { Home } from '../home/paths.js';
import type { Card } from '../model/card.js';
import { toWorkflowError } from '../model/errors.js';
import { describeProblem } from '../model/problems.js';
import type { Bounds, Wait } from '../model/waits.js';
import type { Effect } from '../state/local-state.js';
import type { BoardState } from '../workflow/workflow.js';
import { FindingStore, type Scope, type Tracked, activeFindings, dueAt } from './tracking.js';
import { type CardWaits, budgetWaits, cardWaitsOf, diskWaits } from './waits.js';

const DEADLINE = 'looking for findings';
const AFTER_CHANGE_MS = 200;
/** Scanning the cards of a busy board takes at most a fiftieth of the owner's time. */
const PAUSE_PER_SCAN = 50;

/** The settings that bear on findings. A change gives a new object. */
export interface FindingsPolicy {
  readonly bounds: Bounds;
  /** Whether a `notify` command is set. */
  readonly isNotifying: boolean;
  readonly isDispatchable: (card: Card, board: BoardState) => boolean;
}

interface FindingsHost extends Pick<Resources, 'state' | 'log'> {
  readonly home: Home;
  readonly boards: Boards;
  readonly deadlines: Deadlines;
  policy(): FindingsPolicy;
  /** The waits of the mail, the workers and their settings. */
  homeWaits(): Wait[];
  forgeWaits(): Wait[] | null;
  poolWaits(): Wait[] | null;
  nextMailDeadline(): number;
  publishingOf(board: HeldBoard): PublishJson | undefined;
  historyWaits(board: HeldBoard): Wait[] | null;
  readonly noticeOf: (finding: Tracked) => Effect;
  onNotices(): void;
}

export class Findings implements Service {
  readonly name: string = 'the findings';
  private readonly store: FindingStore;
  private readonly scanned = new BoardCache<CardWaits & { readonly policy: FindingsPolicy }>();
  /** Held apart from the store, so that findings still show on a full disk. */
  private current: ReadonlyMap<string, Tracked>;
  /** When time alone next changes what a card waits for. */
  private nextChange = Infinity;
  private pausedUntil = 0;
  private isClosed = false;

  constructor(private readonly host: FindingsHost) {
    this.store = new FindingStore(host.state);
    this.current = this.store.tracked;
  }

  /** Whether someone would miss a notice if the owner exited now. */
  expectsWork(): boolean {
    if (!this.host.policy().isNotifying) return false;
    const isPending = [...this.current.values()].some(({ raisedAt }) => raisedAt === null);
    return isPending || Math.min(this.nextChange, this.host.nextMailDeadline()) < Infinity;
  }

  onChange(): void {
    this.request();
  }

  /** A filling disk, a dead watcher and a failed push send no event. */
  patrol(): void {
    this.request();
  }

  /** Schedules a check, since something may have changed. */
  request(): void {
    const pauseMs = Math.max(AFTER_CHANGE_MS, this.pausedUntil - performance.now());
    this.host.deadlines.setNoLaterThan(DEADLINE, Date.now() + pauseMs, () => this.check());
  }

  /** The findings, from the boards as they were last read. */
  list(withCleared: boolean): FindingJson[] {
    this.check(true);
    return [...(withCleared ? this.store.cleared() : []), ...activeFindings(this.current.values())];
  }

  close(): void {
    if (!this.isClosed) this.check();
    this.isClosed = true;
  }

  private check(readsAll: boolean = false): void {
    if (this.isClosed) return;
    const { host, store } = this;
    const policy = host.policy();
    const now = Date.now();
    const slots = host.boards.all();
    const isWanted = ({ slug, loads }: BoardSlot): boolean =>
      readsAll || loads > 0 || policy.isNotifying || this.isDueOn(slug, policy, now);
    const scopes = [
      { name: 'home', board: null, waits: [...host.homeWaits(), ...this.diskWaits(slots)] },
      { name: 'forge', board: null, waits: host.forgeWaits() },
      { name: 'pools', board: null, waits: host.poolWaits() },
      ...slots.flatMap((slot) =>
        this.scopesOf(slot, isWanted(slot) ? slot.board : null, policy, now),
      ),
    ];
    const update = store.compare(scopes, policy.bounds, now);
    this.current = update.tracked;
    const changes = slots.map(
      ({ board }) => (board && this.scanned.get(board, now / 1000)?.until) ?? Infinity,
    );
    this.nextChange = Math.min(...changes.map((at) => at * 1000).filter((at) => at > now));
    host.deadlines.set(DEADLINE, Math.min(update.nextAt, this.nextChange), () => this.check());
    try {
      store.save(update, update.raised.map(host.noticeOf), now);
    } catch (error) {
      return host.log.failure('storing findings, which the next look tries again', error);
    }
    if (update.raised.length > 0) host.onNotices();
  }

  private isDueOn(slug: string, { bounds }: FindingsPolicy, now: number): boolean {
    const pending = [...this.current.values()].filter(({ raisedAt }) => raisedAt === null);
    return pending.some((each) => each.board === slug && dueAt(each, bounds) <= now);
  }

  private diskWaits(slots: readonly BoardSlot[]): Wait[] {
    // The path itself, since a folder can be a mount and a document a link to another disk.
    const stores = slots.flatMap(({ board }) => board?.identity.config.path ?? []);
    const filling = [...this.current.values()].filter(({ kind }) => kind === 'disk_filling');
    return diskWaits([this.host.home.path, ...stores], (path) =>
      filling.some(({ subject }) => subject === path),
    );
  }

  /** `board` is null if the slot's board is not to be read in this check. */
  private scopesOf(
    slot: BoardSlot,
    board: HeldBoard | null,
    policy: FindingsPolicy,
    now: number,
  ): Scope[] {
    const { slug, fault, configPath: subject } = slot;
    const scopes: Record<string, Scope['waits']> = {
      settings: fault ? [{ kind: 'config_invalid', subject, message: fault.message }] : [],
      files: board && this.fileWaits(board),
      git: board && this.publishWaits(board),
      history: board && this.host.historyWaits(board),
      budget: board?.isUpToDate ? budgetWaits(board, now / 1000) : null,
      cards: board?.isUpToDate ? this.cardWaits(board, policy, now / 1000) : null,
    };
    return Object.entries(scopes).map(([name, waits]) => ({
      name: `${name} of ${slug}`,
      board: slug,
      waits,
    }));
  }

  private fileWaits(board: HeldBoard): Wait[] | null {
    const { backing, identity } = board;
    const problem = (message: string): Wait[] => [
      { kind: 'board_problem', subject: identity.config.path, message },
    ];
    if (board.isMidChange) return null;
    try {
      if (!board.isUpToDate) board.beginRefresh();
    } catch (error) {
      return problem(toWorkflowError(error).message);
    }
    if (board.isMidChange || backing.unsteadyFor() > 0) return null;
    const outage = backing.loadError();
    if (outage) return problem(describeProblem(outage));
    return board.sources().flatMap((held): Wait[] => {
      const [trust, { path }] = [held.trust(), held.source];
      if (trust.kind !== 'unwatched') return [];
      const message = `${path} is not watched, so hand edits are seen late: ${trust.reason}`;
      return [{ kind: 'source_unwatched', subject: path, message }];
    });
  }

  private publishWaits(board: HeldBoard): Wait[] | null {
    const reading = this.host.publishingOf(board);
    if (reading?.state === 'unknown') return null;
    if (!reading || reading.since === null) return [];
    const cause = reading.error === null ? '' : `: ${reading.error}`;
    const message = `board ${board.slug} has changes that are not published${cause}; run \`sync\``;
    return [{ kind: 'publish_late', subject: board.slug, message, since: reading.since }];
  }

  private cardWaits(board: HeldBoard, policy: FindingsPolicy, now: number): readonly Wait[] {
    const earlier = this.scanned.get(board, now);
    if (earlier?.policy === policy) return earlier.waits;
    const start = performance.now();
    const found = cardWaitsOf(board, now, policy.isDispatchable);
    this.scanned.set(board, { ...found, policy });
    this.pausedUntil = performance.now() + (performance.now() - start) * PAUSE_PER_SCAN;
    return found.waits;
  }
}
