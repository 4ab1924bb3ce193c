// Views in a database: a row of `supercode_meta` for each, with the key `view:NAME`.
import type { Connection } from '../../database/connection.js';
import { viewKey } from '../../model/notation.js';
import type { StoredViews, ViewsSetting } from '../views.js';
import type { Database } from './database.js';

const PREFIX = 'view:';

export class DatabaseViews implements StoredViews {
  /** By name; null is a removal. */
  readonly staged: Map<string, string | null> = new Map();

  constructor(
    private readonly database: Database,
    private readonly path: string,
  ) {}

  settings(): ViewsSetting[] {
    const rows = this.database.read(({ connection, schema }) => {
      const sql = `SELECT substr(key, ${PREFIX.length + 1}) AS name, CAST(value AS TEXT) AS query
        FROM ${schema.view('supercode_meta')} WHERE key GLOB '${PREFIX}*'`;
      return connection.all<{ name: string; query: string }>(sql);
    });
    const stored = (rows ?? []).map(({ name, query }) => [viewKey(name), query] as const);
    const views = [...new Map([...stored, ...this.staged])].filter(([, query]) => query !== null);
    return [{ value: Object.fromEntries(views), path: this.path, line: null }];
  }

  stage(name: string, query: string | null): void {
    this.database.requireWritable();
    this.staged.set(viewKey(name), query);
  }

  /** Call inside the write's transaction. */
  write(connection: Connection): void {
    for (const [name, query] of this.staged) {
      connection.run('DELETE FROM supercode_meta WHERE key = ? COLLATE NOCASE', PREFIX + name);
      const insert = 'INSERT INTO supercode_meta (key, value) VALUES (?, ?)';
      if (query !== null) connection.run(insert, PREFIX + name, query);
    }
  }
}
