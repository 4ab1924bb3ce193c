// The one module that imports the SQLite driver, so that Node's own can take its place.
import {
  DatabaseSync,
  type DatabaseSyncInstance,
  type StatementSyncInstance,
} from '@photostructure/sqlite';

export type Value = string | number | bigint | Uint8Array | null;

const PRIMARY_CODES = { sql: 1, busy: 5, corrupt: 11, constraint: 19, notADatabase: 26 } as const;

/** The driver's `all` throws without a code, but SQLite's words for these never change. */
const CODES_BY_MESSAGE: Partial<Record<string, number>> = {
  'database is locked': PRIMARY_CODES.busy,
  'database disk image is malformed': PRIMARY_CODES.corrupt,
  'file is not a database': PRIMARY_CODES.notADatabase,
};

/** Whether SQLite failed for one of these reasons. */
export function failedAs(error: unknown, ...reasons: (keyof typeof PRIMARY_CODES)[]): boolean {
  if (!(error instanceof Error)) return false;
  const given = 'errcode' in error ? Number(error.errcode) & 0xff : 0;
  const code = CODES_BY_MESSAGE[error.message] ?? given;
  return reasons.some((reason) => PRIMARY_CODES[reason] === code);
}

/** A connection that prepares each statement once. */
export class Connection {
  private readonly database: DatabaseSyncInstance;
  private readonly statements = new Map<string, StatementSyncInstance>();

  constructor(
    readonly path: string,
    options: { busyTimeoutMs: number },
  ) {
    this.database = new DatabaseSync(path, { timeout: options.busyTimeoutMs });
  }

  get inTransaction(): boolean {
    return this.database.isTransaction;
  }

  exec(script: string): void {
    this.database.exec(script);
  }

  run(sql: string, ...values: Value[]): { changes: number; lastInsertRowid: number | bigint } {
    return this.prepared(sql).run(...values);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.prepared(sql).all(...values) as Row[];
  }

  /** Steps to the end, so that no statement is left holding a snapshot of the database. */
  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  rollBack(): void {
    // SQLite rolls back by itself after some errors, such as a full disk.
    if (this.inTransaction) this.exec('ROLLBACK');
  }

  transaction<T>(work: () => T): T {
    this.run('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.run('COMMIT');
      return result;
    } finally {
      this.rollBack();
    }
  }

  close(): void {
    this.database.close();
  }

  protected prepared(sql: string): StatementSyncInstance {
    let statement = this.statements.get(sql);
    if (!statement) this.statements.set(sql, (statement = this.database.prepare(sql)));
    return statement;
  }
}
