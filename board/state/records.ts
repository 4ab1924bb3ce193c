// Small JSON values by kind and key, for background work that has no need of tables.
import type { Connection } from '../database/connection.js';

export class StoredRecords {
  constructor(private readonly connection: Connection) {}

  get(kind: string, key: string): unknown {
    const sql = 'SELECT value FROM records WHERE kind = ? AND key = ?';
    const [row] = this.connection.cached<{ value: string }>(sql, kind, key);
    return row && JSON.parse(row.value);
  }

  /** In the order of their keys. */
  all(kind: string): Map<string, unknown> {
    const sql = 'SELECT key, value FROM records WHERE kind = ? ORDER BY key';
    const rows = this.connection.all<{ key: string; value: string }>(sql, kind);
    return new Map(rows.map(({ key, value }) => [key, JSON.parse(value)]));
  }

  /** Those whose `field` has this value. Far quicker than parsing them all. */
  where(kind: string, field: string, value: string | number): unknown[] {
    const sql = 'SELECT value FROM records WHERE kind = ? AND value ->> ? = ? ORDER BY key';
    const rows = this.connection.cached<{ value: string }>(sql, kind, field, value);
    return rows.map((row) => JSON.parse(row.value));
  }

  /** A null value deletes the record. */
  put(kind: string, key: string, value: unknown): void {
    if (value === null) {
      this.connection.run('DELETE FROM records WHERE kind = ? AND key = ?', kind, key);
    } else {
      const sql = 'INSERT OR REPLACE INTO records VALUES (?, ?, ?)';
      this.connection.run(sql, kind, key, JSON.stringify(value));
    }
  }
}

export interface RecordEffect {
  readonly board: string;
  readonly type: 'record';
  readonly kind: string;
  readonly key: string;
  readonly value: unknown;
}

/** A typed view of one kind of record. `put` returns an effect, which can commit with a board's write. */
export class RecordSet<T> {
  constructor(
    private readonly state: { readonly records: StoredRecords },
    private readonly kind: string,
  ) {}

  get(key: string): T | undefined {
    return this.state.records.get(this.kind, key) as T | undefined;
  }

  all(): Map<string, T> {
    return this.state.records.all(this.kind) as Map<string, T>;
  }

  where(field: keyof T & string, value: string | number): T[] {
    return this.state.records.where(this.kind, field, value) as T[];
  }

  values(): T[] {
    return [...this.all().values()];
  }

  /** A null value deletes the record. */
  put(key: string, value: T | null): RecordEffect {
    return { board: '', type: 'record', kind: this.kind, key, value };
  }
}
