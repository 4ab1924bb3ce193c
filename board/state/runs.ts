import type { Connection } from '../database/connection.js';
import type { Instant } from '../model/card.js';

/** One attempt at a card. */
export interface Run {
  readonly id: number;
  readonly card: string;
  readonly actor: string;
  readonly startedAt: Instant;
  /** Seconds that a heartbeat adds; null for a claim that never expires. */
  readonly ttl: number | null;
  /** Unix seconds with their fraction, so that a short claim lasts as long as was asked. */
  readonly expiresAt: number | null;
  readonly heartbeatAt: Instant | null;
  /** 1 if the claim is what assigned the card, so that giving the card up unassigns it. */
  readonly assigned: 0 | 1;
  readonly endedAt: Instant | null;
  readonly outcome: string | null;
  readonly summary: string | null;
  /** JSON text. */
  readonly metadata: string | null;
}

const SELECT = `SELECT id, card, actor, started_at AS startedAt, ttl, expires_at AS expiresAt,
  heartbeat_at AS heartbeatAt, assigned, ended_at AS endedAt, outcome, summary, metadata FROM runs`;

export class Runs {
  constructor(private readonly connection: Connection) {}

  of(board: string, card: string): Run[] {
    return this.connection.all(`${SELECT} WHERE board = ? AND card = ? ORDER BY id`, board, card);
  }

  open(board: string): Run[] {
    const sql = `${SELECT} INDEXED BY open_runs WHERE board = ? AND ended_at IS NULL`;
    return this.connection.all(sql, board);
  }

  openOn(board: string, card: string): Run | undefined {
    const sql = `${SELECT} WHERE board = ? AND card = ? AND ended_at IS NULL`;
    return this.connection.get(sql, board, card);
  }

  nextExpiry(board: string): number | null {
    const sql =
      'SELECT min(expires_at) AS at FROM runs INDEXED BY open_runs WHERE board = ? AND ended_at IS NULL';
    return this.connection.get<{ at: number | null }>(sql, board)?.at ?? null;
  }

  nextId(): number {
    return (
      (this.connection.get<{ id: number | null }>('SELECT max(id) AS id FROM runs')?.id ?? 0) + 1
    );
  }

  save(board: string, run: Run): void {
    const { id, card, actor, startedAt, ttl, expiresAt, heartbeatAt, assigned } = run;
    const opening = [id, board, card, actor, startedAt, ttl, expiresAt, heartbeatAt, assigned];
    const ending = [run.endedAt, run.outcome, run.summary, run.metadata];
    const sql = 'INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)';
    this.connection.run(sql, ...opening, ...ending);
  }
}
