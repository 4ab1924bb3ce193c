// A table of tasks: which of its columns hold the id, the title, the status and the other fields.
import { fieldNamed } from '../../../model/field-keys.js';
import { laneKey } from '../../../model/lanes.js';
import { hasKeyShape } from '../../../model/own-fields.js';
import { onFirstUse } from '../../../model/remembering.js';
import { statusNamedBy } from '../../../model/status-names.js';
import type { Stage } from '../../../model/status.js';
import { lettersOf, stageOf } from '../../../model/vocabulary.js';
import type { LaneMapping } from '../lanes.js';
import { type Range, isTableRule, trimmedRange } from '../syntax.js';
import { stageOfBox } from './boxes.js';
import { stageOfEmoji } from './marks.js';

export type ColumnField = 'assignee' | 'priority' | 'due' | 'labels' | 'blockedBy' | 'branch';

export type Column =
  | { readonly role: 'id' | 'title' | 'status' | 'body' | 'none' }
  | { readonly role: 'field'; readonly name: ColumnField }
  | { readonly role: 'own'; readonly key: string };

export interface Table {
  /** Equal for tables whose rows are read alike. */
  readonly key: string;
  readonly columns: readonly Column[];
  /** The cells of the status column in this file's tables. */
  readonly statusCells: () => readonly string[];
}

/** Gives a test of whether a column's head is one of these words. */
function names(words: string): (head: string) => boolean {
  const known = onFirstUse(() => new Set(words.split(', ').map(lettersOf)));
  return (head) => known().has(lettersOf(head));
}

const namesStatus = names(
  'status, state, done, estado, statut, état, stato, статус, 状态, 狀態, 状態, ステータス, 상태',
);
const namesTitle = names(
  'task, tasks, title, feature, item, story, user story, issue, bug, ticket, todo, action, name, summary, ' +
    'tarefa, tarea, título, tâche, aufgabe, задача, 任务, 功能, タスク, 작업',
);
const namesBody = names(
  'description, details, descrição, descripción, beschreibung, описание, 描述, 説明, 설명',
);
const namesAssignee = names(
  'owner, assigned, assigned to, who, responsible, responsável, responsable, исполнитель, 负责人, 担当',
);
const FIELDS: readonly ColumnField[] = [
  'assignee',
  'priority',
  'due',
  'labels',
  'blockedBy',
  'branch',
];
const ID =
  /^(?:t_[0-9a-f]{6,64}|#\d{1,12}|[a-z][a-z\d]{0,15}[-_]?\d{1,12}(?:[.-]\d{1,6}){0,6}[a-z]?)$/i;
/** A column is judged by so many of its cells. */
export const SAMPLED_ROWS = 20;

/** Where the text of each cell is. The pipes at the two ends are optional. */
export function cellsOf(line: string): Range[] {
  const { start, end } = trimmedRange(line, 0);
  const cells: Range[] = [];
  let from = line[start] === '|' ? start + 1 : start;
  for (let at = from; at < end; at += line[at] === '\\' ? 2 : 1) {
    if (line[at] !== '|') continue;
    cells.push(trimmedRange(line, from, at));
    from = at + 1;
  }
  return from < end ? [...cells, trimmedRange(line, from, end)] : cells;
}

export function cellTexts(line: string): string[] {
  return cellsOf(line).map(({ start, end }) => line.slice(start, end).replaceAll('\\|', '|'));
}

export function isDelimiterRow(line: string): boolean {
  return line.includes('|') && isTableRule(line);
}

/** A cell without the emphasis, stroke or code marks around it. */
function bareCell(cell: string): string {
  return cell.replaceAll(/^[*`~]+|(?<![*`~])[*`~]+$/g, '').replace('\\_', '_');
}

export function idIn(cell: string): string | null {
  const id = bareCell(cell);
  return ID.test(id) ? id : null;
}

/** What people put in a `Done` column, and traffic lights. */
const ANSWERS: ReadonlyMap<string, Stage> = new Map([
  ['x', 'done'],
  ['yes', 'done'],
  ['🟢', 'done'],
  ['🟡', 'running'],
  ['no', 'todo'],
  ['🔴', 'todo'],
]);

export function stageInCell(cell: string): Stage | undefined {
  const box = /^\[(.?)\]$/u.exec(bareCell(cell))?.[1];
  if (box !== undefined) return stageOfBox(box) ?? 'todo';
  if (cell.endsWith('?')) return undefined;
  const answer = ANSWERS.get(bareCell(cell).toLowerCase());
  return answer ?? stageOf(cell) ?? statusNamedBy(cell)?.stage ?? stageOfEmoji(cell);
}

function holdsFor(cells: readonly string[], test: (cell: string) => unknown): boolean {
  const filled = cells.filter((cell) => cell !== '');
  return 2 * filled.filter(test).length > filled.length;
}

function otherColumn(head: string): Column {
  const name = namesAssignee(head) ? 'assignee' : fieldNamed(head);
  const field = FIELDS.find((each) => each === name);
  if (field) return { role: 'field', name: field };
  if (namesBody(head)) return { role: 'body' };
  return name === undefined && hasKeyShape(head) ? { role: 'own', key: head } : { role: 'none' };
}

export interface Columns {
  readonly columns: readonly Column[];
  /** Whether a heading says that its column holds tasks. */
  readonly namesTasks: boolean;
}

/** Null if no column could hold a title. `rows` are the first few. */
export function columnsOf(
  headLine: string,
  rows: readonly string[],
  mapping?: LaneMapping,
): Columns | null {
  const heads = cellTexts(headLine).map(bareCell);
  const cells = rows.map(cellTexts);
  const under = (at: number): string[] => cells.map((row) => row[at] ?? '');
  const isBlankColumn = (at: number): boolean => under(at).every((cell) => cell === '');
  const isStatus = (cell: string): unknown => mapping?.get(laneKey(cell)) ?? stageInCell(cell);
  const status = heads.findIndex(
    (head, at) => namesStatus(head) && (isBlankColumn(at) || holdsFor(under(at), isStatus)),
  );
  const isIdColumn = (head: string, at: number): boolean =>
    at < 2 &&
    otherColumn(head).role !== 'field' &&
    (isBlankColumn(at) ? lettersOf(head) === 'id' : holdsFor(under(at), idIn));
  const id = heads.findIndex(isIdColumn);
  const free = [...heads.keys()].filter((at) => at !== status && at !== id);
  const hasWords = (at: number): boolean => holdsFor(under(at), (cell) => /\p{L}{2}/u.test(cell));
  const named = free.find(
    (at) =>
      namesTitle(heads[at] ?? '') &&
      (isBlankColumn(at) || holdsFor(under(at), (cell) => /\p{L}/u.test(cell))),
  );
  const title =
    named ?? free.find((at) => otherColumn(heads[at] ?? '').role !== 'field' && hasWords(at));
  if (title === undefined) return null;
  const seen = new Set<string>();
  const columns = heads.map((head, at): Column => {
    const role = at === id ? 'id' : at === status ? 'status' : at === title ? 'title' : null;
    const column: Column = role ? { role } : otherColumn(head);
    const key = JSON.stringify(column);
    return seen.has(key) ? { role: 'none' } : (seen.add(key), column);
  });
  return { columns, namesTasks: named !== undefined || id >= 0 };
}

export function hasColumn({ columns }: Pick<Table, 'columns'>, role: Column['role']): boolean {
  return columns.some((column) => column.role === role);
}
