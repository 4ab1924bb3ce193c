// Goes through a table a page of rows at a time, so that no statement takes long however large it is.
import type { Connection, Value } from '../database/connection.js';
import type { Work } from '../model/work.js';

const ROWS_PER_PAGE = 2048;

/** The condition for the rows of a page. Its values are what `pagesOf` gives. */
export const IN_PAGE = 'rowid > ? AND rowid <= ?';

export interface Rows {
  readonly table: string;
  readonly where: string;
  readonly values: readonly Value[];
  readonly perPage?: number;
}

export function* pagesOf(
  connection: Connection,
  table: string,
  perPage: number = ROWS_PER_PAGE,
): Iterable<[after: number, last: number]> {
  const end = `SELECT max(rowid) FROM (
    SELECT rowid FROM ${table} WHERE rowid > ? ORDER BY rowid LIMIT ${perPage})`;
  for (let after = 0; ;) {
    const last = connection.value<number>(end, after);
    if (last === undefined) return;
    yield [after, last];
    after = last;
  }
}

function* running(connection: Connection, change: string, rows: Rows): Work {
  for (const page of pagesOf(connection, rows.table, rows.perPage)) {
    connection.run(`${change} WHERE ${IN_PAGE} AND ${rows.where}`, ...page, ...rows.values);
    yield;
  }
}

export function deleting(connection: Connection, rows: Rows): Work {
  return running(connection, `DELETE FROM ${rows.table}`, rows);
}

export function updating(connection: Connection, rows: Rows, assignment: string): Work {
  return running(connection, `UPDATE ${rows.table} SET ${assignment}`, rows);
}
