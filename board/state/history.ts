// The tables of each card's history: its runs, its events and its times.
import type { Connection } from '../database/connection.js';
import { type CardTimes, type Instant, NO_TIMES } from '../model/card.js';
import type { CardEvent } from '../model/events.js';
import type { Run } from '../model/run.js';
import type { Work } from '../model/work.js';
import type { UnsharedChunks } from './chunks.js';
import { deleting } from './pages.js';

const SELECT_RUNS = `SELECT id, card, actor, started_at AS startedAt, ttl, expires_at AS expiresAt,
  heartbeat_at AS heartbeatAt, assigned, ended_at AS endedAt, outcome, summary, metadata,
  in_review AS inReview, due_at AS dueAt FROM runs`;

const RUNS_OF_CARD = `${SELECT_RUNS} WHERE board = ? AND card = ? ORDER BY id`;

export class Runs {
  constructor(
    private readonly connection: Connection,
    private readonly unshared: UnsharedChunks,
  ) {}

  of(board: string, card: string): readonly Run[] {
    return this.connection.cached(RUNS_OF_CARD, board, card);
  }

  open(board: string): Run[] {
    const sql = `${SELECT_RUNS} INDEXED BY open_runs WHERE board = ? AND ended_at IS NULL`;
    return this.connection.all(sql, board);
  }

  openOn(board: string, card: string): Run | undefined {
    const sql = `${SELECT_RUNS} WHERE board = ? AND card = ? AND ended_at IS NULL`;
    return this.connection.get(sql, board, card);
  }

  withId(board: string, id: number): Run | undefined {
    const sql = `${SELECT_RUNS} WHERE board = ? AND id = ?`;
    return Number.isSafeInteger(id) ? this.connection.get(sql, board, id) : undefined;
  }

  isOpen(id: number): boolean {
    const sql = 'SELECT 1 FROM runs WHERE id = ? AND ended_at IS NULL';
    return Number.isSafeInteger(id) && this.connection.get(sql, id) !== undefined;
  }

  nextExpiry(board: string): number | null {
    const sql =
      'SELECT min(expires_at) AS at FROM runs INDEXED BY open_runs WHERE board = ? AND ended_at IS NULL';
    return this.connection.cached<{ at: number | null }>(sql, board)[0]?.at ?? null;
  }

  /** Moves every claim's expiry. One that was renewed since the jump gets no more than its `ttl`. */
  shiftExpiries(seconds: number, now: number): void {
    const sql = `UPDATE runs SET expires_at = min(expires_at + ?, ? + ttl)
      WHERE ended_at IS NULL AND ttl IS NOT NULL`;
    this.connection.run(sql, seconds, now);
  }

  /** The runs that have ended follow their card to its new number. */
  renumber(board: string, from: string, to: string): void {
    const sql = `UPDATE runs SET card = ? WHERE board = ? AND card = ? AND ended_at IS NOT NULL
      RETURNING id`;
    for (const id of this.connection.column<number>(sql, to, board, from))
      this.unshared.mark(board, 'runs', id);
  }

  nextId(): number {
    return (this.connection.value<number>('SELECT max(id) FROM runs') ?? 0) + 1;
  }

  save(board: string, run: Run): void {
    if (run.isForeign) return;
    // A heartbeat is not worth a push.
    if (run.endedAt !== null || !this.isOpen(run.id)) this.unshared.mark(board, 'runs', run.id);
    const { id, card, actor, startedAt, ttl, expiresAt, heartbeatAt, assigned } = run;
    const opening = [id, board, card, actor, startedAt, ttl, expiresAt, heartbeatAt, assigned];
    const ending = [run.endedAt, run.outcome, run.summary, run.metadata, run.inReview ?? 0];
    const sql = 'INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)';
    this.connection.run(sql, ...opening, ...ending, run.dueAt ?? null);
  }
}

const KEPT_EVENTS = 50_000;

const SELECT_EVENTS = 'SELECT card, kind, actor, summary, payload, run, at FROM events';

const EVENTS_OF_CARD = `${SELECT_EVENTS} WHERE board = ? AND card = ? ORDER BY sequence DESC LIMIT ?`;

export class Events {
  constructor(private readonly connection: Connection) {}

  /** A card's last `limit` events, oldest first. */
  of(board: string, card: string, limit: number): CardEvent[] {
    return this.connection.cached<CardEvent>(EVENTS_OF_CARD, board, card, limit).toReversed();
  }

  after(board: string, sequence: number, limit: number): CardEvent[] {
    const sql = `${SELECT_EVENTS} NOT INDEXED WHERE sequence > ? AND board = ? ORDER BY sequence LIMIT ?`;
    return this.connection.all(sql, sequence, board, limit);
  }

  /** The sequence number of the board's `count`th event after this one, if it has so many. */
  sequenceAfter(board: string, sequence: number, count: number): number | undefined {
    const sql =
      'SELECT sequence FROM events NOT INDEXED WHERE sequence > ? AND board = ? ORDER BY sequence LIMIT 1 OFFSET ?';
    return this.connection.value(sql, sequence, board, count - 1);
  }

  lastSequence(): number {
    return this.connection.value<number>('SELECT max(sequence) FROM events') ?? 0;
  }

  add(board: string, { card, kind, actor, summary, payload, run, at }: CardEvent): void {
    const sql = 'INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)';
    this.connection.run(sql, board, card, kind, actor, summary, payload, run, at);
  }

  pruning(): Work {
    const values = [this.lastSequence() - KEPT_EVENTS];
    return deleting(this.connection, { table: 'events', where: 'sequence <= ?', values });
  }
}

const SELECT_TIMES = `SELECT card, created_by AS createdBy, created_at AS createdAt,
  started_at AS startedAt, completed_at AS completedAt FROM times`;

const TIMES_OF_CARD = `${SELECT_TIMES} WHERE board = ? AND card = ?`;

const TIME_COLUMNS = {
  createdAt: 'created_at',
  startedAt: 'started_at',
  completedAt: 'completed_at',
} as const;
export type TimeName = keyof typeof TIME_COLUMNS;

type TimesRow = CardTimes & { card: string };

/** When cards were made, started and finished, for backings that leave that out of their files. */
export class Times {
  /** Lasts as long as the connection keeps those rows. */
  private readonly indexed = new WeakMap<object, ReadonlyMap<string, CardTimes>>();

  constructor(private readonly connection: Connection) {}

  of(board: string, card: string): CardTimes {
    return this.connection.cached<TimesRow>(TIMES_OF_CARD, board, card)[0] ?? NO_TIMES;
  }

  all(board: string): ReadonlyMap<string, CardTimes> {
    const rows = this.connection.cached<TimesRow>(`${SELECT_TIMES} WHERE board = ?`, board);
    const byCard = this.indexed.get(rows) ?? new Map(rows.map((row) => [row.card, row]));
    this.indexed.set(rows, byCard);
    return byCard;
  }

  /** The cards for which this time is `since` or later. */
  from(board: string, name: TimeName, since: Instant): [card: string, at: Instant][] {
    const column = TIME_COLUMNS[name];
    const sql = `SELECT json_group_array(json_array(card, ${column})) FROM times
      WHERE board = ? AND ${column} >= ?`;
    return this.connection.cachedJson(sql, board, since);
  }

  save(board: string, card: string, times: CardTimes): void {
    const { createdBy, createdAt, startedAt, completedAt } = times;
    const sql = 'INSERT OR REPLACE INTO times VALUES (?, ?, ?, ?, ?, ?)';
    this.connection.run(sql, board, card, createdBy, createdAt, startedAt, completedAt);
  }
}
