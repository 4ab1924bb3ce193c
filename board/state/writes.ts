// The recent writes to each board, for `undo` and for telling what a save took back.
import type { Connection, Value } from '../database/connection.js';
import type { Instant } from '../model/card.js';
import { type Fact, LANE, type LoggedFact, isAboutCard } from '../model/facts.js';
import { type Work, map } from '../model/work.js';
import { IN_PAGE, deleting, pagesOf, updating } from './pages.js';

const KEPT_FACTS = 5000;
const FACTS_PER_PAGE = 512;
const CARDS_PER_PAGE = 128;
const KEPT_BYTES = 32 * 1024 * 1024;

export interface Write {
  /** The actor who can undo it. Null for a merge, and for an `undo` itself. */
  readonly undoer: string | null;
  /** Who made it, unless that was the person who edits the files here. */
  readonly author?: string | null;
  readonly summary: string;
  readonly at: Instant;
  readonly facts: readonly Fact[];
}

type FactRow = Omit<LoggedFact, 'before' | 'after'> & { change: string };

const SELECT = `SELECT write, card, family, part, change,
  (SELECT author FROM writes WHERE id = write) AS author FROM facts`;

function factOf({ change, ...about }: FactRow): LoggedFact {
  const [before, after] = JSON.parse(change) as [unknown, unknown];
  return { ...about, before, after };
}

export class Writes {
  constructor(private readonly connection: Connection) {}

  add(board: string, { undoer, author = null, summary, at, facts }: Write): void {
    const { connection } = this;
    const values = [board, undoer?.toLowerCase() ?? null, summary, at, author];
    const write = connection.run('INSERT INTO writes VALUES (NULL, ?, ?, ?, ?, ?)', ...values);
    this.addFacts(board, Number(write.lastInsertRowid), facts);
  }

  addToLast(board: string, facts: readonly Fact[]): void {
    const last = this.connection.value<number>('SELECT max(id) FROM writes WHERE board = ?', board);
    if (last !== undefined) this.addFacts(board, last, facts);
  }

  private addFacts(board: string, write: number, facts: readonly Fact[]): void {
    const { connection } = this;
    for (const fact of facts) {
      const { card, family, part, before, after } = fact;
      const stands = isAboutCard(fact) && part !== LANE;
      const about = [write, board, card, family, part, Number(stands)];
      const change = JSON.stringify([before, after]);
      connection.run('INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?)', ...about, change);
    }
  }

  /** `only` narrows it to the write with that id, or to those that changed that card. */
  *findingLastBy(
    board: string,
    undoer: string,
    only: { write?: number; card?: string } = {},
  ): Work<(Write & { id: number }) | undefined> {
    const sql = `SELECT * FROM writes WHERE board = ?1 AND undoer = ?2 AND id = coalesce(?3, id)
      AND (?4 IS NULL OR id IN (SELECT write FROM facts WHERE board = ?1 AND card = ?4))
      ORDER BY id DESC LIMIT 1`;
    const values = [board, undoer.toLowerCase(), only.write ?? null, only.card ?? null];
    const write = this.connection.get<Write & { id: number }>(sql, ...values);
    if (!write) return undefined;
    const facts = yield* map(this.rowsOf(write.id), factOf);
    // If it was pruned during a pause, these are only some of its facts.
    const kept = 'SELECT 1 FROM writes WHERE id = ? AND undoer IS NOT NULL';
    return this.connection.get(kept, write.id) ? { ...write, facts } : undefined;
  }

  /** They are read in pages, so that no statement is open while the reader pauses. */
  private *rowsOf(write: number): Iterable<FactRow> {
    const end = `SELECT max(rowid) FROM (
      SELECT rowid FROM facts WHERE write = ? AND rowid > ? ORDER BY rowid LIMIT ${FACTS_PER_PAGE})`;
    const page = `${SELECT} WHERE write = ? AND rowid > ? AND rowid <= ? ORDER BY rowid`;
    for (let after = 0; ;) {
      const last = this.connection.value<number>(end, write, after);
      if (last === undefined) return;
      yield* this.connection.all<FactRow>(page, write, after, last);
      after = last;
    }
  }

  markUndone(write: number): void {
    this.connection.run('UPDATE writes SET undoer = NULL WHERE id = ?', write);
  }

  /** The facts that no hand edit has deliberately replaced, newest first. `cards` narrows them. */
  currentFacts(board: string, cards?: readonly string[]): LoggedFact[] {
    const some = cards ? 'AND card IN (SELECT value FROM json_each(?))' : '';
    const sql = `${SELECT} WHERE board = ? AND stands ${some} ORDER BY rowid DESC`;
    const values = cards ? [board, JSON.stringify(cards)] : [board];
    return this.connection.all<FactRow>(sql, ...values).map(factOf);
  }

  /** All the current facts, in pages that each have every fact of their cards. */
  *currentFactPages(board: string): Iterable<LoggedFact[]> {
    const sql = `SELECT DISTINCT card FROM facts WHERE board = ? AND card > ?
      ORDER BY card LIMIT ${CARDS_PER_PAGE}`;
    for (let last: string | undefined = ''; last !== undefined;) {
      const rows: { card: string }[] = this.connection.all(sql, board, last);
      const cards = rows.map(({ card }) => card);
      if (cards.length > 0) yield this.currentFacts(board, cards);
      last = cards[CARDS_PER_PAGE - 1];
    }
  }

  /** As `currentFacts`, for the writes from this one on. */
  currentFactsSince(board: string, write: number): LoggedFact[] {
    const sql = `${SELECT} WHERE board = ? AND stands AND write >= ? ORDER BY rowid DESC`;
    return this.connection.all<FactRow>(sql, board, write).map(factOf);
  }

  overrule(board: string, card: string, part: string): void {
    const sql = 'UPDATE facts SET stands = 0 WHERE board = ? AND card = ? AND part = ?';
    this.connection.run(sql, board, card, part);
  }

  *pruning(): Work {
    const last = yield* this.findingLastToPrune();
    if (last === undefined) return;
    // A large write to one board must not take away another board's `undo`.
    const newest = this.connection.column('SELECT max(id) FROM writes GROUP BY board');
    const isOld = (id: string): string =>
      `${id} <= ? AND ${id} NOT IN (SELECT value FROM json_each(?))`;
    yield* this.dropping(isOld, last, JSON.stringify(newest));
  }

  forgetting(board: string): Work {
    return this.dropping(() => 'board = ?', board);
  }

  /** The newest write that is followed by as many facts, or bytes, as are kept. */
  private *findingLastToPrune(): Work<number | undefined> {
    type Size = { write: number; facts: number; bytes: number };
    const sql = `SELECT write, sum(card != '') AS facts, sum(octet_length(change)) AS bytes
      FROM facts WHERE ${IN_PAGE} GROUP BY write`;
    const sizes: Size[] = [];
    for (const page of pagesOf(this.connection, 'facts')) {
      sizes.push(...this.connection.all<Size>(sql, ...page));
      yield;
    }
    const newer = { write: Infinity, facts: 0, bytes: 0 };
    for (const { write, facts, bytes } of sizes.sort((a, b) => b.write - a.write)) {
      const isFull = newer.facts >= KEPT_FACTS || newer.bytes >= KEPT_BYTES;
      // A write's facts can lie on several pages.
      if (isFull && write < newer.write) return write;
      newer.write = write;
      newer.facts += facts;
      newer.bytes += bytes;
    }
    return undefined;
  }

  /** `where` is given the name of the column that has the write's id. */
  private *dropping(where: (id: string) => string, ...values: Value[]): Work {
    const { connection } = this;
    const writes = { table: 'writes', where: where('id'), values };
    // First, so that a write which has lost some of its facts is never undone.
    yield* updating(connection, writes, 'undoer = NULL');
    yield* deleting(connection, { table: 'facts', where: where('write'), values });
    yield* deleting(connection, writes);
  }
}
