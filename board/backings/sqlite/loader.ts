// Reads cards from their rows, and reports the values that are of no use.
import { isSameValue } from '../../model/card-parts.js';
import { BLANK_CARD, type Card, type Comment, type Family } from '../../model/card.js';
import { tooManyCards } from '../../model/errors.js';
import { MAX_CARDS } from '../../model/limits.js';
import type { Problem } from '../../model/problems.js';
import { STATUSES } from '../../model/status.js';
import { excerpt } from '../../model/text.js';
import { type Work, atOnce, forEach } from '../../model/work.js';
import { type Ranked, byRank } from '../rank.js';
import {
  type CommentNote,
  type Complain,
  type Details,
  readColumns,
  readDetails,
} from './columns.js';
import type { Tables } from './database.js';
import type { Families } from './families.js';
import {
  type CommentRow,
  type Fetched,
  type Rows,
  type TaskRow,
  asInstant,
  asText,
  fetchRows,
  fetchingAll,
  parseObject,
  parseRows,
  storable,
} from './rows.js';
import { type Schema, changedSince, lastChange } from './schema.js';

/** A problem in a row. The backing adds the path. */
export type RowProblem = Omit<Problem, 'path' | 'line'>;

export const BROKEN_DETAILS = 'bad_details';

export interface StoredCard {
  readonly card: Card;
  /** Null if they cannot be read. */
  readonly details: Details | null;
  /** Whether the status is the one that we wrote, and nobody has set it since. */
  readonly isOurs: boolean;
  /** Board order is by age, then by row number. A move changes the age. */
  readonly rank: Ranked;
  readonly problems: readonly RowProblem[];
}

function isOurStatus(task: TaskRow, details: Details | null): boolean {
  if (details === null || task.status === null || task.status !== task.wrote_status) return false;
  // An equal status may have been left and set again, as by a block for a new reason.
  return task.their_event === null || task.their_event === details.overruled;
}

/** The state of a card whose status another writer set. */
function theirState(task: TaskRow, own: Details['card']): Partial<Card> {
  const open = { status: 'todo', archived: false, paused: null, waitingOn: [] } as const;
  const cause = parseObject(task.cause);
  const handedBack = { ...open, implementer: null };
  switch (task.status) {
    case 'todo':
    case 'ready':
      return handedBack;
    case 'triage':
    case 'done':
      return { ...handedBack, status: task.status };
    case 'running':
      return { ...open, status: 'running' };
    case 'review': {
      const implementer = cause.reviewer ? asText(cause.implementer) : null;
      return { ...open, status: 'review', implementer: implementer ?? own?.implementer ?? null };
    }
    case 'archived': {
      const status = task.completed_at === null ? 'cancelled' : 'done';
      return { ...handedBack, status, archived: true };
    }
    case 'blocked':
    case 'scheduled': {
      const reason = excerpt(asText(cause.reason ?? cause.error) ?? '', 1000).trim() || null;
      return { ...open, paused: { by: asText(cause.actor), reason } };
    }
    default:
      return { ...open, paused: { by: null, reason: 'its status in the database is unknown' } };
  }
}

function readComment([, author, body, at]: CommentRow, note: CommentNote | undefined): Comment {
  const text = asText(body) ?? '';
  if (!note || note.wrote[0] !== author || note.wrote[1] !== at) {
    return { author: asText(author), body: text, createdAt: asInstant(at) };
  }
  const exact = note.body !== undefined && storable(note.body) === text ? note.body : text;
  return { author: note.author, body: exact, createdAt: note.createdAt };
}

/** Our references whose links are still there, then the links that others added. */
function readBlockers(parents: readonly unknown[], ours: Details['blockers'] = []): string[] {
  const linked = new Set(parents.filter((parent) => typeof parent === 'string'));
  const kept = ours.filter(([, parent]) => parent === null || linked.has(parent));
  for (const [reference, parent] of kept) linked.delete(parent ?? reference);
  return [...kept.map(([reference]) => reference), ...linked];
}

/** Returns only a problem for a row that has no usable id. */
export function readCard({ task, comments, parents }: Rows): StoredCard | RowProblem {
  const { id } = task;
  if (typeof id !== 'string' || id === '' || storable(id) !== id) {
    const message = `row ${Number(task.seq)} of tasks has no text as its id; give it one`;
    return { code: 'bad_id', severity: 'error', message };
  }
  const problems: RowProblem[] = [];
  const complain: Complain = (column, expected) => {
    const found = excerpt(JSON.stringify(task[column]));
    const message = `${id} has ${found} in tasks.${column}; set it to ${expected}`;
    if (column !== 'status') problems.push({ code: 'bad_value', severity: 'warning', message });
    else problems.push({ code: 'unknown_status', severity: 'error', message, cardId: id });
  };
  const details = readDetails(task.details);
  if (!details) {
    const message = `the row of ${id} in supercode_cards cannot be read; correct or delete it`;
    problems.push({ code: BROKEN_DETAILS, severity: 'error', message, cardId: id });
  }
  if (!STATUSES.some((status) => status === task.status)) {
    complain('status', `one of ${STATUSES.join(', ')}`);
  }
  for (const [seq, , , at] of comments) {
    if (at === null || asInstant(at) !== null) continue;
    const message = `comment ${seq}, on ${id}, has no valid created_at; set it to Unix seconds`;
    problems.push({ code: 'bad_value', severity: 'warning', message });
  }
  const isOurs = isOurStatus(task, details);
  const columns = readColumns(task, details ?? {}, complain);
  const card: Card = {
    ...BLANK_CARD,
    ...details?.card,
    ...(isOurs ? null : theirState(task, details?.card)),
    ...columns,
    result: columns.result ?? (isOurs ? null : asText(task.handoff)),
    id,
    blockedBy: readBlockers(parents, details?.blockers),
    comments: comments.map((row) => readComment(row, details?.comments?.[row[0]])),
  };
  const age = details?.age ?? asInstant(task.created_at) ?? 0;
  const rank = { order: age, suborder: asText(task.suborder), name: Number(task.seq) };
  return { card, details, isOurs, rank, problems };
}

/** `edits` are cards that changed without changing their place in the order. */
export type Loaded = WholeBoard | { readonly kind: 'edits'; readonly rows: readonly StoredCard[] };

interface WholeBoard {
  readonly kind: 'whole';
  /** In board order. */
  readonly families: readonly Family[];
  /** By card id. Problems of rows that are not cards have the empty string as their key. */
  readonly problems: Map<string, readonly RowProblem[]>;
  /** The sort time of the last family. */
  readonly lastAge: number;
}

interface Known extends Fetched {
  readonly row: StoredCard | RowProblem;
}

function onlyCard([first, second]: readonly Known[] = []): StoredCard | undefined {
  return first && !second && 'card' in first.row ? first.row : undefined;
}

function keepsPlace(before: StoredCard, after: StoredCard, held: Card | undefined): boolean {
  return (
    isSameValue(before.rank, after.rank) &&
    before.details?.position === after.details?.position &&
    before.card.subtaskOf === after.card.subtaskOf &&
    held?.subtaskOf === after.card.subtaskOf
  );
}

/** Fetches the cards that the change log names, or all of them where it cannot tell. */
export class Loader {
  private known = new Map<string, Known[]>();
  /** The position in the change log. It is valid only while the `Schema` object is the same. */
  private read: { schema: Schema; cursor: number } | null = null;

  constructor(private readonly path: string) {}

  /** `held` is the last load plus our own writes. Pass null if the cards in memory may differ. */
  *load(tables: Tables, held: Pick<Families, 'get'> | null): Work<Loaded> {
    const { connection, schema } = tables;
    const changed =
      this.read?.schema === schema ? changedSince(connection, this.read.cursor) : null;
    this.read = null;
    const rows: StoredCard[] = [];
    if (!changed) this.known = yield* this.fetchWhole(tables);
    for (const id of changed ?? []) {
      const before = onlyCard(this.known.get(id));
      const fetched = fetchRows(tables, id).map((each) => this.recognize(each));
      if (fetched.length > 0) this.known.set(id, fetched);
      else this.known.delete(id);
      const after = onlyCard(fetched);
      if (before && after && keepsPlace(before, after, held?.get(id))) rows.push(after);
    }
    if (schema.logsChanges) this.read = { schema, cursor: lastChange(connection) };
    if (held && rows.length === changed?.size) return { kind: 'edits', rows };
    const assembled = assembling(this.known.values());
    // A program that adds cards all the time must not keep the board in long work, and our writes out.
    return changed ? atOnce(assembled) : yield* assembled;
  }

  private *fetchWhole(tables: Tables): Work<Map<string, Known[]>> {
    const pastLimit = 'SELECT 1 FROM tasks LIMIT 1 OFFSET ?';
    if (tables.connection.get(pastLimit, MAX_CARDS)) throw tooManyCards(this.path);
    const whole = new Map<string, Known[]>();
    yield* fetchingAll(tables, (fetched) => {
      const known = this.recognize(fetched);
      if (!whole.get(known.id)?.push(known)) whole.set(known.id, [known]);
    });
    return whole;
  }

  /** Unchanged rows keep their card, and are not parsed again. */
  private recognize({ id, text }: Fetched): Known {
    const same = this.known.get(id)?.find((each) => each.text === text);
    return same ?? { id, text, row: readCard(parseRows(text)) };
  }
}

function* assembling(named: Iterable<readonly Known[]>): Work<WholeBoard> {
  const problems = new Map<string, RowProblem[]>();
  const note = (id: string, problem: RowProblem): void => {
    if (!problems.get(id)?.push(problem)) problems.set(id, [problem]);
  };
  const byId = new Map<string, StoredCard>();
  yield* forEach([...named].flat(), ({ row }) => {
    if (!('card' in row)) note('', row);
    else if (byId.has(row.card.id)) {
      const message = `row ${row.rank.name} of tasks repeats the id ${row.card.id}; change or remove it`;
      note('', { code: 'duplicate_id', severity: 'error', message });
    } else {
      byId.set(row.card.id, row);
      for (const problem of row.problems) note(row.card.id, problem);
    }
  });

  const families = new Map<string, [Card, ...Card[]]>();
  const subtasks: StoredCard[] = [];
  let lastAge = -Infinity;
  const compare = byRank();
  const sorted = [...byId.values()].sort((a, b) => compare(a.rank, b.rank));
  yield* forEach(sorted, (row) => {
    const { card } = row;
    if (card.subtaskOf === null) families.set(card.id, [card]);
    else if (byId.get(card.subtaskOf)?.card.subtaskOf === null) {
      subtasks.push(row);
      return;
    } else {
      const message = `${card.id} was a subtask of ${card.subtaskOf}, which is gone; it now stands alone`;
      note(card.id, { code: 'orphaned_subtask', severity: 'warning', message });
      families.set(card.id, [{ ...card, subtaskOf: null, key: null }]);
    }
    lastAge = row.rank.order;
  });
  subtasks.sort((a, b) => (a.details?.position ?? 0) - (b.details?.position ?? 0));
  for (const { card } of subtasks) families.get(card.subtaskOf ?? '')?.push(card);
  return { kind: 'whole', families: [...families.values()], problems, lastAge };
}
