// The effects of a large write, stored in parts ahead of its intent and applied in parts after it.
// They count only once the write has landed, which marks its board's backlog as due.
import type { Connection } from '../database/connection.js';

export class Backlog {
  /** The boards whose backlog a write of this owner's is storing or applying. */
  private readonly inUse = new Set<string>();
  private mayHaveLeftovers = true;

  constructor(private readonly connection: Connection) {}

  /** Keeps recovery away from a board's backlog, until the function that it gives is called. */
  use(board: string): () => void {
    this.inUse.add(board);
    return (): void => {
      this.inUse.delete(board);
      this.mayHaveLeftovers = true;
    };
  }

  /** The boards whose backlog a crash or a failed write has left. */
  leftovers(): string[] {
    if (!this.mayHaveLeftovers) return [];
    const boards = this.connection.column<string>('SELECT DISTINCT board FROM backlog');
    const left = boards.filter((board) => !this.inUse.has(board));
    this.mayHaveLeftovers = left.length > 0;
    return left;
  }

  add(board: string, effects: readonly unknown[]): void {
    this.connection.run('INSERT INTO backlog VALUES (NULL, ?, ?)', board, JSON.stringify(effects));
  }

  markDue(board: string): void {
    this.connection.run('INSERT OR REPLACE INTO counters VALUES (?, 1)', `backlog:${board}`);
  }

  isDue(board: string): boolean {
    const sql = 'SELECT 1 FROM counters WHERE name = ?';
    return this.connection.get(sql, `backlog:${board}`) !== undefined;
  }

  /** Removes the oldest part and gives it. With the last one, the backlog stops being due. */
  take(board: string): unknown[] {
    const { connection } = this;
    const first = 'SELECT min(id) FROM backlog WHERE board = ?';
    const sql = `DELETE FROM backlog WHERE id = (${first}) RETURNING effects`;
    const effects = connection.value<string>(sql, board);
    if (connection.value(first, board) === undefined)
      connection.run('DELETE FROM counters WHERE name = ?', `backlog:${board}`);
    return JSON.parse(effects ?? '[]') as unknown[];
  }

  drop(board: string): void {
    this.connection.run('DELETE FROM backlog WHERE board = ?', board);
  }
}
