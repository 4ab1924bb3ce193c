// The rows of history that travel: reading this home's by chunk, and replacing another home's.
import type { Connection, Value } from '../database/connection.js';
import { FAILURES } from '../model/run.js';
import { CHUNK_KINDS, type Chunk, type ChunkKind, HERE, ROWS_PER_CHUNK, idsOf } from './chunks.js';
import type { Costs } from './costs.js';
import type { Moves } from './moves.js';

/** A row's id, its card, and the rest of its columns. */
export type SharedRow = readonly [id: number, card: string, ...rest: Value[]];

/** For each kind, the id below which rows are folded into totals. */
export type Cuts = Readonly<Record<ChunkKind, number>>;

const KEPT: Cuts = { runs: 50_000, costs: 100_000, moves: 250_000 };
/** Folding rewrites every chunk, so it is done in big steps. */
const FOLDED_AT_ONCE = 10 * ROWS_PER_CHUNK;

const TABLES = { runs: 'other_runs', costs: 'costs', moves: 'moves' } as const;

const OWN = `board = ?1 AND home = '${HERE}'`;
const IS_SHARED = `?4 OR outcome NOT IN (${FAILURES.map((each) => `'${each}'`).join(', ')})`;

/** Each gives the columns of its entry in `TABLES`, in order. */
const OWN_ROWS: Readonly<Record<ChunkKind, string>> = {
  runs: `SELECT id, card, actor, in_review, due_at, started_at, heartbeat_at, ended_at, outcome,
      EXISTS (SELECT 1 FROM records WHERE kind = 'logs:' || ?1 AND key = CAST(id AS TEXT)) AS has_log,
      iif(${IS_SHARED}, substr(summary, 1, 500), NULL) AS summary,
      iif(length(metadata) <= 500, metadata, NULL) AS metadata,
      (SELECT text FROM last_lines WHERE ?4 AND run = id) AS last_lines,
      (SELECT json_extract(value, '$.runner') FROM records
        WHERE kind = 'logs:' || ?1 AND key = CAST(id AS TEXT)) AS runner
    FROM runs NOT INDEXED WHERE board = ?1 AND id BETWEEN ?2 AND ?3 ORDER BY id`,
  costs: `SELECT id, card, run, worker, at, millionths, tokens FROM costs
    WHERE ${OWN} AND id BETWEEN ?2 AND ?3 ORDER BY id`,
  moves: `SELECT id, card, phase, at, actor, is_seen FROM moves
    WHERE ${OWN} AND id BETWEEN ?2 AND ?3 ORDER BY id`,
};

const FOLDED_COSTS = `SELECT max(id) AS id, card, iif(run < ?3, NULL, run) AS kept_run, worker,
  max(at) AS at, sum(millionths) AS millionths, sum(tokens) AS tokens FROM costs
  WHERE ${OWN} AND id < ?2 GROUP BY card, worker, kept_run`;

/** What stays gives a card its times, and says where it was last. */
const FOLD_MOVES = `DELETE FROM moves WHERE ${OWN} AND id < ?2 AND id NOT IN (
  SELECT iif(phase = 'done', max(id), min(id)) FROM moves
    WHERE ${OWN} AND phase IN ('created', 'running', 'done') GROUP BY card, phase
  UNION SELECT max(id) FROM moves WHERE ${OWN} GROUP BY card)`;

export class SharedRows {
  constructor(
    private readonly connection: Connection,
    private readonly moves: Moves,
    private readonly costs: Costs,
  ) {}

  /** Every chunk that can hold rows of this home. */
  chunks(board: string): Chunk[] {
    return CHUNK_KINDS.flatMap((kind) => {
      const last = this.lastId(board, kind);
      const length = last === 0 ? 0 : Math.floor(last / ROWS_PER_CHUNK) + 1;
      return Array.from({ length }, (_, number) => ({ kind, number }));
    });
  }

  /** `withOutput` adds what a failure's output says: its last lines, and the summary that quotes it. */
  own(board: string, chunk: Chunk, withOutput: boolean): Value[][] {
    const more = chunk.kind === 'runs' ? [Number(withOutput)] : [];
    return this.connection
      .all<Record<string, Value>>(OWN_ROWS[chunk.kind], board, ...idsOf(chunk), ...more)
      .map((row) => Object.values(row));
  }

  cuts(board: string): Cuts {
    const cut = (kind: ChunkKind): number =>
      Math.max(0, Math.floor((this.lastId(board, kind) - KEPT[kind]) / FOLDED_AT_ONCE)) *
      FOLDED_AT_ONCE;
    return { runs: cut('runs'), costs: cut('costs'), moves: cut('moves') };
  }

  /** Folds this home's old costs and moves by card. Its old runs stay here, and are not shared. */
  fold(board: string, cuts: Cuts): void {
    const { connection } = this;
    if (cuts.moves > 0) connection.run(FOLD_MOVES, board, cuts.moves);
    const sums = connection.all<Record<string, Value>>(FOLDED_COSTS, board, cuts.costs, cuts.runs);
    connection.run(`DELETE FROM costs WHERE ${OWN} AND id < ?2`, board, cuts.costs);
    for (const sum of sums) this.insert('costs', [board, HERE, ...Object.values(sum)]);
    this.costs.version += 1;
  }

  /** Makes a chunk of another home hold these rows and no others. */
  replace(board: string, home: string, chunk: Chunk, rows: readonly SharedRow[]): void {
    const { kind } = chunk;
    const sql = `DELETE FROM ${TABLES[kind]} WHERE board = ? AND home = ? AND id BETWEEN ? AND ?
      RETURNING card`;
    const before = this.connection.column<string>(sql, board, home, ...idsOf(chunk));
    for (const row of rows) this.insert(kind, [board, home, ...row]);
    if (kind === 'costs') this.costs.version += 1;
    if (kind !== 'moves') return;
    for (const card of new Set([...before, ...rows.map(([, id]) => id)]))
      this.moves.settle(board, card);
  }

  private insert(kind: ChunkKind, values: readonly Value[]): void {
    const places = values.map(() => '?').join(', ');
    this.connection.run(`INSERT OR REPLACE INTO ${TABLES[kind]} VALUES (${places})`, ...values);
  }

  private lastId(board: string, kind: ChunkKind): number {
    const { connection } = this;
    // Runs are numbered across the boards of a home.
    if (kind === 'runs') return connection.value<number>('SELECT max(id) FROM runs') ?? 0;
    const sql = `SELECT max(id) FROM ${kind} WHERE board = ? AND home = ?`;
    return connection.value<number>(sql, board, HERE) ?? 0;
  }
}
