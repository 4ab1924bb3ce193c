// SQLite says that another program committed, but not what. Triggers run in that program too, so
// they can list the cards that it touched.
import type { Connection } from '../../database/connection.js';

/** A reader that is further behind than this reads the whole board. */
const CHANGES_KEPT = 2000;

/** Each table that a card is read from, with its column that names the card. */
const WATCHED = {
  tasks: 'id',
  task_links: 'child_id',
  task_comments: 'task_id',
  task_events: 'task_id',
  supercode_cards: 'task_id',
};
const ROWS_OF = { insert: ['new'], update: ['old', 'new'], delete: ['old'] };

interface Trigger {
  readonly table: string;
  readonly action: string;
  readonly body: string;
}

const TRIGGERS: readonly Trigger[] = [
  ...Object.entries(WATCHED).flatMap(([table, column]) =>
    Object.entries(ROWS_OF).map(([action, rows]) => {
      const ids = rows.map((row) => `SELECT ${row}.${column}`).join(' UNION ');
      return { table, action, body: `INSERT INTO supercode_changes (task_id) ${ids}` };
    }),
  ),
  {
    table: 'supercode_changes',
    action: 'insert',
    body: `DELETE FROM supercode_changes WHERE id <= new.id - ${CHANGES_KEPT}`,
  },
];

function nameOf({ table, action }: Trigger): string {
  return `supercode_on_${table}_${action}`;
}

/** A table that is rebuilt loses its triggers, and one that is renamed takes them along. */
export function hasChangeLog(connection: Connection): boolean {
  const sql = "SELECT name, tbl_name AS target FROM board.sqlite_master WHERE type = 'trigger'";
  const found = connection.all<{ name: string; target: string }>(sql);
  return TRIGGERS.every((trigger) =>
    found.some(({ name, target }) => name === nameOf(trigger) && target === trigger.table),
  );
}

export function installChangeLog(connection: Connection): void {
  for (const trigger of TRIGGERS) {
    const { table, action, body } = trigger;
    connection.exec(`DROP TRIGGER IF EXISTS board.${nameOf(trigger)};
      CREATE TRIGGER board.${nameOf(trigger)} AFTER ${action} ON ${table} BEGIN ${body}; END`);
  }
}

export function lastChange(connection: Connection): number {
  const sql = 'SELECT coalesce(max(id), 0) AS id FROM supercode_changes';
  return connection.get<{ id: number }>(sql)?.id ?? 0;
}

/** The ids of the cards touched after `cursor`; null if the log has a gap or cannot name one. */
export function changedSince(connection: Connection, cursor: number): Set<string> | null {
  const sql = 'SELECT id, task_id AS card FROM supercode_changes WHERE id >= ? ORDER BY id';
  const rows = connection.all<{ id: number; card: unknown }>(sql, cursor);
  if (rows.at(-1)?.id !== cursor + rows.length - 1) return null;
  const cards = rows.slice(1).map(({ card }) => card);
  return cards.every((card) => typeof card === 'string') ? new Set(cards) : null;
}
