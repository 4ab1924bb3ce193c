// Answers followers. Each asks for what follows its cursor, so a slow one costs the owner nothing.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EventFrame, Frame } from '../contract/history-verbs.js';
import { BoardCache } from '../held/board-cache.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Log } from '../held/resources.js';
import type { Service } from '../held/service.js';
import { Signal } from '../held/signal.js';
import type { Instant } from '../model/card.js';
import { WorkflowError, toWorkflowError } from '../model/errors.js';
import { excerpt } from '../model/text.js';
import type { FeedEntry, FeedPosition } from '../state/feed.js';
import { type Following, type Services, viewOf } from '../verbs/context.js';
import { type Content, Recorder, cardsOf, feedCards } from './recorder.js';

const PAGE = 200;
const EVENTS_PER_TURN = 256;
/** After this a follower gets a checkpoint and asks again, which shows that it is still there. */
const LONGEST_WAIT_MS = 10_000;
/** Comparing whole boards takes at most a tenth of the owner's time. */
const PAUSE_PER_COMPARISON = 10;
const LONGEST_PAUSE_MS = 1000;

function cursorOf({ sequence, mark }: FeedPosition): string {
  return `${sequence}-${mark}`;
}

function readCursor(cursor: string): FeedPosition {
  const [, sequence, mark] = /^(\d{1,15})-([0-9a-f]+)$/.exec(cursor) ?? [];
  if (mark !== undefined) return { sequence: Number(sequence), mark };
  const hint = 'Give the `cursor` of a frame, or leave --after out to start with a snapshot.';
  throw new WorkflowError('usage', `"${excerpt(cursor)}" is not a cursor`, hint);
}

function frameOf(entry: FeedEntry): EventFrame {
  const { card, ...about } = JSON.parse(entry.content) as Content;
  const place = { id: card.id, sequence: entry.sequence, cursor: cursorOf(entry) };
  return { type: 'event', ...place, ...about, data: { board: entry.board, card } };
}

export class Feed implements Service {
  readonly name: string = 'the feed';
  private readonly recorder: Recorder;
  /** The boards with no change since they were last compared, and until when that holds. */
  private readonly compared = new BoardCache<{ until: Instant }>();
  private comparedSlugs: string | null = null;
  private pausedUntil = 0;
  private readonly changed = new Signal();
  private lastAsked = 0;
  /** The boards whose events are being recorded over many turns of the event loop. */
  private readonly behind = new Map<HeldBoard, Promise<void>>();

  constructor(
    private readonly services: Pick<Services, 'home' | 'boards' | 'state'> & { readonly log: Log },
  ) {
    this.recorder = new Recorder(services.state);
  }

  /** If this fails, the next change records the events that it missed. */
  onChange(board: HeldBoard): void {
    // A home that nobody has ever followed keeps no feed.
    if (!this.services.state.feed.end()) return;
    if (performance.now() - this.lastAsked > 2 * LONGEST_WAIT_MS) this.recorder.clearCache();
    if (this.behind.has(board) || !this.recordSome(board)) return;
    const recorded = this.recordRest(board)
      .catch((error: unknown) => this.services.log.failure(this.name, error))
      .finally(() => this.behind.delete(board));
    this.behind.set(board, recorded);
  }

  async follow(request: Following): Promise<Frame[]> {
    const { feed } = this.services.state;
    const after = request.after === undefined ? undefined : readCursor(request.after);
    const deadline = performance.now() + (request.once ? 0 : LONGEST_WAIT_MS);
    const boards = await this.catchUp(request, after !== undefined && !request.once);
    if (!after) return this.snapshot(boards, request);
    for (let position = after; ; await this.catchUp(request, true)) {
      if (!feed.has(position)) {
        const reason = 'the history no longer reaches back to that cursor';
        const current = await this.catchUp(request, false);
        return [{ type: 'resync_required', reason }, ...this.snapshot(current, request)];
      }
      const entries = feed.after(position.sequence, request.once ? -1 : PAGE);
      position = entries.at(-1) ?? position;
      const frames = entries.filter(({ board }) => board === (request.board ?? board)).map(frameOf);
      if (frames.length > 0 || request.leaving.aborted || performance.now() >= deadline) {
        return [...frames, { type: 'checkpoint', cursor: cursorOf(position) }];
      }
      if (entries.length > 0) continue;
      // An added or removed board and a passing time send no signal, so the wait is short.
      const pauseMs = this.pausedUntil - performance.now();
      await this.changed.wait(pauseMs > 0 ? pauseMs : LONGEST_PAUSE_MS, request.leaving);
    }
  }

  /** Says whether more events may be left. */
  private recordSome(board: HeldBoard): boolean {
    const view = viewOf(this.services, board);
    const hasMore = this.write(() => this.recorder.recordEvents(view, EVENTS_PER_TURN));
    this.changed.notify();
    return hasMore;
  }

  /** Where it stops early, the board's next change or the next follower goes on. */
  private async recordRest(board: HeldBoard): Promise<void> {
    do await nextTurn();
    while (board.isUpToDate && this.recordSome(board));
  }

  private snapshot(boards: readonly HeldBoard[], { board: only }: Following): Frame[] {
    const { feed } = this.services.state;
    const end = feed.end() as FeedPosition;
    const cursor = cursorOf(end);
    if (only !== undefined) return [{ type: 'checkpoint', cursor }];
    const shown = new Set(boards.map(({ slug }) => slug));
    const leftOut = feed.boardsWithDigests().filter((slug) => !shown.has(slug));
    if (leftOut.length > 0) {
      this.recorder.clearCache();
      this.write(() => leftOut.forEach((slug) => feed.invalidateDigests(slug)));
    }
    const items = boards.flatMap((board) =>
      feedCards(viewOf(this.services, board), cardsOf(board)).map((card): Frame => {
        const data = { board: board.slug, card };
        return { type: 'snapshot_item', id: card.id, sequence: end.sequence, data };
      }),
    );
    return [{ type: 'snapshot_begin' }, ...items, { type: 'snapshot_end', cursor }];
  }

  /** Records the boards' latest changes in the feed, and returns the boards that could be read. */
  private async catchUp(request: Following, isContinuing: boolean): Promise<HeldBoard[]> {
    const { state, boards } = this.services;
    this.lastAsked = performance.now();
    const slots = boards.all();
    const warn = isContinuing ? (): void => {} : request.warn;
    for (const { slug, board, fault } of slots) {
      const failure = board ? await this.read(board, isContinuing).catch(toWorkflowError) : fault;
      if (failure) warn(`board ${slug} is left out until it can be read: ${failure.message}`);
    }
    // Long work may begin on one board while another is waited for, and a snapshot needs them all.
    if (!isContinuing && slots.some(({ board }) => board?.isMidChange))
      return this.catchUp({ ...request, warn(): void {} }, false);
    const readable = slots.flatMap(({ board }) => (board?.isUpToDate ? [board] : []));
    const views = readable.map((board) => viewOf(this.services, board));
    const due = views.filter(
      ({ board, now }) =>
        !this.compared.get(board, now) && !(isContinuing && this.behind.has(board)),
    );
    const slugs = slots.map(({ slug }) => slug);
    const isPaused = isContinuing && performance.now() < this.pausedUntil;
    if (isPaused || (due.length === 0 && slugs.join() === this.comparedSlugs)) return readable;
    const start = performance.now();
    const lasting = this.write(() => {
      if (!state.feed.end()) this.recorder.begin(views);
      const gone = state.feed.boardsWithDigests().filter((slug) => !slugs.includes(slug));
      for (const slug of gone) this.recorder.recordRemovalOfBoard(slug, Date.now() / 1000);
      for (const view of due) this.recorder.recordEvents(view);
      return due.map((view) => [view.board, this.recorder.compare(view)] as const);
    });
    for (const [board, until] of lasting) this.compared.set(board, { until });
    this.comparedSlugs = slugs.join();
    const pauseMs = (performance.now() - start) * PAUSE_PER_COMPARISON;
    this.pausedUntil = performance.now() + Math.min(pauseMs, LONGEST_PAUSE_MS);
    this.changed.notify();
    return readable;
  }

  /** Returns why the board cannot be read, or null. Only a snapshot waits for a half-saved file. */
  private async read(board: HeldBoard, isContinuing: boolean): Promise<{ message: string } | null> {
    // A follower hears of a large write when it ends, and of other boards meanwhile.
    if (isContinuing && board.isMidChange) return null;
    if (!isContinuing) await this.behind.get(board);
    await (isContinuing ? board.readyToRead() : board.steadyToRead());
    return board.backing.loadError();
  }

  private write<T>(work: () => T): T {
    try {
      return this.services.state.write(work);
    } catch (error) {
      this.recorder.clearCache();
      throw error;
    }
  }
}
