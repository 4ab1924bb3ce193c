// The runs of all homes together. Those of other homes have a table of their own, so that nothing
// can take one for a run of this home.
import type { Connection } from '../database/connection.js';
import type { Instant } from '../model/card.js';
import { FAILURES, type Run } from '../model/run.js';
import { type CardChoice, among } from './card-choice.js';

export interface OtherRun extends Run {
  readonly home: string;
  readonly hasLog: 0 | 1;
  readonly lastLines: string | null;
  readonly runner: string | null;
}

export interface FailedRuns {
  readonly card: string;
  readonly count: number;
  /** Of the last of them. */
  readonly outcome: string;
  readonly at: Instant;
}

const OTHER_RUNS_OF_CARD = `SELECT home, id, card, actor, started_at AS startedAt, NULL AS ttl,
  NULL AS expiresAt, heartbeat_at AS heartbeatAt, 0 AS assigned, ended_at AS endedAt, outcome,
  summary, metadata, in_review AS inReview, due_at AS dueAt, has_log AS hasLog,
  last_lines AS lastLines, runner
  FROM other_runs INDEXED BY other_runs_of_card WHERE board = ? AND card = ?`;

/** The same query of both tables, through their indexes by this key. */
function inAllHomes(key: 'end' | 'outcome', columns: string, condition: string): string {
  return ['runs', 'other_runs']
    .map(
      (table) => `SELECT ${columns} FROM ${table} INDEXED BY ${table}_by_${key}
      WHERE board = ?1 AND ${condition}`,
    )
    .join(' UNION ALL ');
}

const HAS_FAILED = `outcome IN (${FAILURES.map((outcome) => `'${outcome}'`).join(', ')})`;

export class FleetRuns {
  constructor(private readonly connection: Connection) {}

  elsewhere(board: string, card: string): readonly OtherRun[] {
    return this.connection.cached(OTHER_RUNS_OF_CARD, board, card);
  }

  lastLinesOf(run: number): string | null {
    const sql = 'SELECT text FROM last_lines WHERE run = ?';
    return this.connection.cached<{ text: string }>(sql, run)[0]?.text ?? null;
  }

  saveLastLines(run: number, text: string): void {
    this.connection.run('INSERT OR REPLACE INTO last_lines VALUES (?, ?)', run, text);
  }

  /** Reviews and landings are left out here and in `secondsAfter`: they are time in review. */
  open(board: string): Pick<Run, 'card' | 'startedAt' | 'dueAt'>[] {
    const columns = 'card, started_at AS startedAt, due_at AS dueAt';
    return this.connection.all(
      inAllHomes('end', columns, 'ended_at IS NULL AND NOT in_review'),
      board,
    );
  }

  /** For how long after `since` the runs that have ended waited to start, and ran. */
  secondsAfter(
    board: string,
    since: Instant,
    cards?: CardChoice,
  ): readonly { waiting: number; running: number }[] {
    const [isChosen, ...chosen] = among(cards, 3);
    const columns = `total(max(0, started_at - max(due_at, ?2))) AS waiting,
      total(max(0, ended_at - max(started_at, ?2))) AS running`;
    const sql = inAllHomes('end', columns, `ended_at >= ?2 AND NOT in_review ${isChosen}`);
    return this.connection.cached(sql, board, since, ...chosen);
  }

  /** By card, latest first. */
  failedAfter(board: string, since: Instant): FailedRuns[] {
    const runs = inAllHomes(
      'outcome',
      'card, outcome, ended_at',
      `ended_at >= ?2 AND ${HAS_FAILED}`,
    );
    const sql = `SELECT json_group_array(json_object('card', card, 'count', count, 'outcome', outcome, 'at', at))
      FROM (SELECT card, count(*) AS count, outcome, max(ended_at) AS at FROM (${runs})
      GROUP BY card ORDER BY at DESC, card)`;
    return this.connection.cachedJson(sql, board, since);
  }
}
