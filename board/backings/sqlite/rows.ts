// Fetches a card's rows, and converts their values: in SQLite a column can hold any type.
import type { Instant } from '../../model/card.js';
import { type Work, forEach } from '../../model/work.js';
import { isObject } from '../json-text.js';
import type { Tables } from './database.js';
import type { Schema } from './schema.js';

/** The range of `Date`. */
const FURTHEST_INSTANT = 8.64e12;

/** The driver cuts text at a NUL, and UTF-8 has no form for half a surrogate pair. */
export function storable<Text extends string | null>(text: Text): Text {
  return (text === null ? null : text.toWellFormed().replaceAll('\0', '\uFFFD')) as Text;
}

/**
 * SQL for a JSON array of these values, with a blob as `[its text]`. The driver throws on a large
 * integer and is slow to build rows, and one JSON text avoids both. `computed` values follow as
 * they are: they are never blobs, and the test would run their subqueries twice.
 */
export function jsonOf(columns: readonly string[], computed: readonly string[] = []): string {
  const values = columns.map(
    (column) => `iif(typeof(${column}) = 'blob', json_array(CAST(${column} AS TEXT)), ${column})`,
  );
  return `json_array(${[...values, ...computed].join()})`;
}

export function asText(value: unknown): string | null {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return String(value);
  return Array.isArray(value) ? asText(value[0]) : null;
}

export function asNumber(value: unknown): number | null {
  return typeof value === 'number' && Number.isFinite(value) ? value : null;
}

export function asInstant(value: unknown): Instant | null {
  const isInRange = typeof value === 'number' && Math.abs(value) <= FURTHEST_INSTANT;
  return isInRange ? Math.floor(value) : null;
}

/** Undefined for anything but JSON text. */
export function parseJson(text: unknown): unknown {
  if (typeof text !== 'string') return undefined;
  try {
    return JSON.parse(text);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** The JSON object in a text; an empty one if it holds anything else. */
export function parseObject(text: unknown): Record<string, unknown> {
  const value = parseJson(text);
  return isObject(value) ? value : {};
}

const COLUMNS = [
  'seq',
  'id',
  'title',
  'body',
  'assignee',
  'status',
  'priority',
  'created_by',
  'created_at',
  'started_at',
  'completed_at',
  'workspace_kind',
  'workspace_path',
  'branch_name',
  'result',
  'idempotency_key',
  'claim_lock',
  'wrote_status',
  'details',
  'suborder',
  /** The payload of the event by which another writer blocked the card or sent it to review. */
  'cause',
  /** The event by which another writer came back to our status, if none of ours follows it. */
  'their_event',
  /** The summary of the run that finished the work, where another writer left no result. */
  'handoff',
] as const;

export type TaskRow = Readonly<Record<(typeof COLUMNS)[number], unknown>>;
export type CommentRow = readonly [seq: number, author: unknown, body: unknown, at: unknown];

export interface Rows {
  readonly task: TaskRow;
  readonly comments: readonly CommentRow[];
  readonly parents: readonly unknown[];
}

/** Each gives an `id` and a `text`, but `lastMove`. The last two take a card's id. */
type Queries = Readonly<Record<'tasks' | 'comments' | 'links' | 'oneCard' | 'lastMove', string>>;

const ROWS_PER_PAGE = 1024;
const CAUSES = "'blocked', 'gave_up', 'scheduled', 'review_requested'";

/** Beside `max`, SQLite takes the other columns from that row. It saves a sort for each card. */
function lastMoveOf(schema: Schema, card: string): string {
  return `(SELECT iif(o.event_id IS NULL, max(e.seq), NULL) FROM ${schema.view('task_events')} e
    LEFT JOIN ${schema.view('supercode_events')} o ON o.event_id = e.seq AND o.task_id = e.task_id
    WHERE e.task_id = ${card}
      AND (o.event_id IS NOT NULL OR kind IN (${CAUSES}, 'completed', 'archived')))`;
}

function queriesFor(schema: Schema): Queries {
  const theirEvent = `CASE WHEN t.status IS c.wrote_status
    AND t.status IN ('blocked', 'scheduled', 'review', 'done', 'archived')
    THEN ${lastMoveOf(schema, 't.id')} END`;
  const cause = `CASE WHEN t.status IN ('blocked', 'scheduled', 'review') THEN (
      SELECT CAST(payload AS TEXT) FROM ${schema.view('task_events')}
      WHERE task_id = t.id AND kind IN (${CAUSES}) ORDER BY seq DESC LIMIT 1) END`;
  const handoff = `CASE WHEN t.result IS NULL AND t.status IN ('review', 'done', 'archived') THEN (
      SELECT CAST(summary AS TEXT) FROM ${schema.view('task_runs')}
      WHERE task_id = t.id AND outcome IN ('completed', 'review_requested') AND trim(summary) != ''
      ORDER BY seq DESC LIMIT 1) END`;
  const sources: Partial<Record<keyof TaskRow, string>> = {
    wrote_status: 'c.wrote_status',
    details: 'c.details',
    suborder: 'c.suborder',
  };
  const stored = COLUMNS.slice(0, COLUMNS.indexOf('cause'));
  const columns = jsonOf(
    stored.map((name) => sources[name] ?? `t.${name}`),
    [cause, theirEvent, handoff],
  );
  const tasks = `${schema.view('tasks')} t
    LEFT JOIN ${schema.view('supercode_cards')} c ON c.task_id = t.id`;
  const comments = `json_group_array(${jsonOf(['seq', 'author', 'body', 'created_at'])}) AS text
    FROM ${schema.view('task_comments')}`;
  const links = `json_group_array(CAST(parent_id AS TEXT) ORDER BY seq) AS text
    FROM ${schema.view('task_links')}`;
  return {
    tasks: `SELECT CAST(t.seq AS TEXT) AS seq, CAST(t.id AS TEXT) AS id, ${columns} AS text FROM ${tasks}`,
    comments: `SELECT CAST(task_id AS TEXT) AS id, ${comments} GROUP BY task_id`,
    links: `SELECT CAST(child_id AS TEXT) AS id, ${links} GROUP BY child_id`,
    oneCard: `SELECT CAST(t.id AS TEXT) AS id, '[' || ${columns}
      || ',' || (SELECT ${comments} WHERE task_id = ?1)
      || ',' || (SELECT ${links} WHERE child_id = ?1) || ']' AS text
      FROM ${tasks} WHERE t.id = ?1`,
    lastMove: `SELECT ${lastMoveOf(schema, '?')} AS seq`,
  };
}

const knownQueries = new WeakMap<Schema, Queries>();

function queriesOf(schema: Schema): Queries {
  let queries = knownQueries.get(schema);
  if (!queries) knownQueries.set(schema, (queries = queriesFor(schema)));
  return queries;
}

/** The newest event by which another writer moved the card, unless one of ours follows it. */
export function theirLastMove({ connection, schema }: Tables, id: string): number | undefined {
  return connection.get<{ seq: number | null }>(queriesOf(schema).lastMove, id)?.seq ?? undefined;
}

/** Everything stored about a card as one JSON text, so that equal text means an equal card. */
export interface Fetched {
  readonly id: string;
  readonly text: string;
}

/** A card has several rows only if `tasks` has lost its key. */
export function fetchRows({ connection, schema }: Tables, id: string): Fetched[] {
  return connection.all(queriesOf(schema).oneCard, id);
}

/** Call inside a transaction, since it reads the cards in pages. */
export function* fetchingAll({ connection, schema }: Tables, take: (row: Fetched) => void): Work {
  const queries = queriesOf(schema);
  const textsOf = (sql: string): Map<string, string> =>
    new Map(connection.all<Fetched>(sql).map((row) => [row.id, row.text]));
  const [comments, links] = [textsOf(queries.comments), textsOf(queries.links)];
  // As text, since a row number may be too large for a JavaScript number.
  for (let after: string | null = null; ;) {
    const sql: string = `${queries.tasks} ${after === null ? '' : 'WHERE t.seq > CAST(? AS INTEGER)'} ORDER BY t.seq LIMIT ${ROWS_PER_PAGE}`;
    const rows: (Fetched & { seq: string })[] = connection.all(
      sql,
      ...(after === null ? [] : [after]),
    );
    yield* forEach(rows, ({ id, text }) =>
      take({ id, text: `[${text},${comments.get(id) ?? '[]'},${links.get(id) ?? '[]'}]` }),
    );
    if (rows.length < ROWS_PER_PAGE) return;
    after = rows.at(-1)?.seq ?? null;
  }
}

export function parseRows(text: string): Rows {
  const [values, comments, parents] = JSON.parse(text) as [unknown[], CommentRow[], unknown[]];
  const task: Record<string, unknown> = {};
  COLUMNS.forEach((name, index) => (task[name] = values[index]));
  return { task: task as TaskRow, comments: comments.toSorted((a, b) => a[0] - b[0]), parents };
}
