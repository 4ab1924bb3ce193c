// The one module that imports the SQLite driver, so that Node's own can take its place.
import { createRequire } from 'node:module';
import type * as sqlite from '@photostructure/sqlite';
import { WorkflowError, messageOf } from '../model/errors.js';

export type Value = string | number | bigint | Uint8Array | null;

const PRIMARY_CODES = {
  sql: 1,
  busy: 5,
  io: 10,
  corrupt: 11,
  full: 13,
  constraint: 19,
  notADatabase: 26,
} as const;

/** The driver's `all` throws errors without a code, so these are told by SQLite's fixed messages. */
const CODES_BY_MESSAGE: Partial<Record<string, number>> = {
  'database is locked': PRIMARY_CODES.busy,
  'disk I/O error': PRIMARY_CODES.io,
  'database or disk is full': PRIMARY_CODES.full,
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

export function isDamage(error: unknown): boolean {
  return failedAs(error, 'corrupt', 'notADatabase');
}

let driver: typeof sqlite | undefined;

/** Loads on first use, so that an unsupported machine gets an ordinary error with a hint. */
function loadDriver(): typeof sqlite {
  try {
    return createRequire(import.meta.url)('@photostructure/sqlite');
  } catch (error) {
    const [cause] = messageOf(error).trim().split('\n');
    const message = `the SQLite driver cannot load on ${process.platform} ${process.arch}: ${cause}`;
    const hint =
      'Install supercode again on this machine. The driver comes built for x64 and arm64, on macOS and on Linux with musl or glibc 2.29 or later.';
    throw new WorkflowError('owner_failed', message, hint, { cause: error });
  }
}

const MOST_CACHED = 256;

/** A connection that prepares each statement once. */
export class Connection {
  private readonly database: sqlite.DatabaseSyncInstance;
  private readonly statements = new Map<string, sqlite.StatementSyncInstance>();
  private readonly statementIds = new Map<string, number>();
  private readonly cache = new Map<string, readonly unknown[]>();

  constructor(
    readonly path: string,
    options: { busyTimeoutMs: number },
  ) {
    driver ??= loadDriver();
    this.database = new driver.DatabaseSync(path, { timeout: options.busyTimeoutMs });
    // On macOS a plain fsync leaves the data in the drive's cache. These cover attached databases too.
    this.database.exec('PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON');
  }

  get inTransaction(): boolean {
    return this.database.isTransaction;
  }

  exec(script: string): void {
    this.cache.clear();
    this.database.exec(script);
  }

  run(sql: string, ...values: Value[]): { changes: number; lastInsertRowid: number | bigint } {
    if (this.cache.size > 0) this.cache.clear();
    return this.prepared(sql).run(...values);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.prepared(sql).all(...values) as Row[];
  }

  /**
   * As `all`, but cached until this connection next writes. Use it only on a database that no other
   * connection writes. It saves about a quarter of the owner's CPU time on a repeated `show`.
   */
  cached<Row>(sql: string, ...values: (string | number)[]): readonly Readonly<Row>[] {
    const key = `${this.idOf(sql)} ${values.join('\0')}`;
    let rows = this.cache.get(key);
    if (!rows) {
      if (this.cache.size === MOST_CACHED) this.cache.clear();
      this.cache.set(key, (rows = this.all(sql, ...values)));
    }
    return rows as readonly Row[];
  }

  /** As `cached`, for a query that gives one JSON text, which is far quicker to read than many rows. */
  cachedJson<T>(sql: string, ...values: (string | number)[]): T {
    const [row = {}] = this.cached<Record<string, string>>(sql, ...values);
    return JSON.parse(Object.values(row)[0] ?? 'null') as T;
  }

  /** Steps to the end, so that no statement is left holding a snapshot of the database. */
  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** The first column of each row. */
  column<T>(sql: string, ...values: Value[]): T[] {
    return this.all<Record<string, T>>(sql, ...values).map((row) => Object.values(row)[0] as T);
  }

  /** The first column of the first row. Undefined for no row, and for NULL. */
  value<T>(sql: string, ...values: Value[]): T | undefined {
    return this.column<T | null>(sql, ...values)[0] ?? undefined;
  }

  rollBack(): void {
    // SQLite rolls back by itself after some errors, such as a full disk.
    if (this.inTransaction) this.run('ROLLBACK');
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

  /** A short id for a statement in cache keys, since its whole text would be slow to hash. */
  private idOf(sql: string): number {
    if (!this.statementIds.has(sql)) this.statementIds.set(sql, this.statementIds.size);
    return this.statementIds.get(sql) as number;
  }

  protected prepared(sql: string): sqlite.StatementSyncInstance {
    let statement = this.statements.get(sql);
    if (!statement) this.statements.set(sql, (statement = this.database.prepare(sql)));
    return statement;
  }
}
