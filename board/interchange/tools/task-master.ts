// The `tasks.json` of Task Master: `{ tasks }`, or one such object for each tag.
import { type Json, type JsonPath, isList, isObject } from '../../backings/json-text.js';
import type { FileFormat } from '../format.js';
import { jsonIn, looksLikeJson, placeOf, requireJson } from '../json-source.js';
import type { Entry, TaskRecord } from '../record.js';
import { type SourceFile, unreadable } from '../source.js';
import { KeyedRecord, LAST_CHANGE, attempt, hasKeys } from './keyed-record.js';
import { bodyOf, criteriaIn, joinParts, titled } from './markdown-parts.js';
import { takePriority } from './priorities.js';

const DEFAULT_TAG = 'master';
/** In a subtask's dependencies, Task Master takes a smaller number for a sibling. */
const SIBLING_LIMIT = 100;
/** Task Master has one level of subtasks, but its models sometimes write more. */
const DEEPEST_SUBTASK = 8;
/** These repeat what the nesting says. */
const PARENT_KEYS = ['parentTaskId', 'parentId', 'parentTask', 'isSubtask'];

interface Tag {
  readonly name: string;
  readonly path: JsonPath;
  readonly value: Json;
}

/** Where a task is in its file. */
interface Position {
  readonly file: SourceFile;
  readonly path: JsonPath;
  readonly tag: string;
  readonly parent?: { readonly number: string; readonly subtasks: ReadonlySet<string> };
}

function hasTasks(value: Json | undefined): boolean {
  return isObject(value) && isList(value['tasks']);
}

function tagsIn(value: Json | undefined): Tag[] {
  if (!isObject(value)) return [];
  if (hasTasks(value)) return [{ name: DEFAULT_TAG, path: [], value }];
  return Object.entries(value).map(([name, each]) => ({ name, path: [name], value: each }));
}

/** Each tag counts from 1, so the tag is part of the id. */
function idOf(number: string, tag: string): string {
  return tag === DEFAULT_TAG ? number : `${tag}-${number}`;
}

function blockerOf(dependency: string, { parent, tag }: Position): string {
  const isSibling =
    parent &&
    !dependency.includes('.') &&
    (parent.subtasks.has(dependency) || Number(dependency) < SIBLING_LIMIT);
  return idOf(isSibling ? `${parent.number}.${dependency}` : dependency, tag);
}

function numberOf(id: string, { parent }: Position): string {
  return parent && !id.startsWith(`${parent.number}.`) ? `${parent.number}.${id}` : id;
}

/** Inside an update, Task Master wraps the new text in tags that give its time. */
function withPlainUpdates(details: string | undefined): string | undefined {
  return details
    ?.replaceAll(/<info added on (\d{4}-\d\d-\d\d)[^<>\n]{0,30}>/g, '\n*Added on $1:*')
    .replaceAll(/\n?<\/info added on [^<>\n]{0,40}>/g, '')
    .replaceAll(/(?<!\n)\n{3,}(?=\*Added on)/g, '\n\n');
}

function readTask(value: Json, position: Position): readonly Entry[] {
  const { file, path, tag, parent } = position;
  const place = placeOf(file, path);
  return attempt(place, () => {
    const task = new KeyedRecord(value);
    const number = numberOf(task.required('id'), position);
    for (const key of PARENT_KEYS) task.take(key);
    const leftOut = task.leaveOut(place, { [LAST_CHANGE]: ['updatedAt'] });
    const subtasks = path.length < 2 * DEEPEST_SUBTASK ? task.list('subtasks') : [];
    const criteria = task.texts('acceptanceCriteria').map(criteriaIn);
    const statusName = task.word('status');
    const record: TaskRecord = {
      place,
      id: idOf(number, tag),
      title: task.required('title'),
      body: bodyOf(
        task.text('description'),
        titled('Details', withPlainUpdates(task.text('details'))),
        titled('Test strategy', task.text('testStrategy')),
        titled('Acceptance criteria', joinParts(...criteria.map(({ rest }) => rest))),
      ),
      statusName,
      paused: statusName === 'blocked' ? 'blocked in Task Master' : undefined,
      priority: takePriority(task),
      labels: task.texts('tags'),
      assignees: task.texts('assignee'),
      blockedBy: task.texts('dependencies').map((each) => blockerOf(each, position)),
      parent: parent && idOf(parent.number, tag),
      acceptance: criteria.flatMap(({ items }) => items),
      createdAt: task.text('createdAt'),
      completedAt: task.text('completedAt'),
      fields: { tag: tag === DEFAULT_TAG || parent ? '' : tag, ...task.rest() },
    };
    const ids = subtasks.flatMap((each) => (isObject(each) ? (each['id'] ?? []) : []));
    const asParent = { number, subtasks: new Set(ids.map(String)) };
    const below = subtasks.flatMap((each, at) =>
      readTask(each, { file, tag, path: [...path, 'subtasks', at], parent: asParent }),
    );
    return [record, ...leftOut, ...below];
  });
}

function* readTag(file: SourceFile, { name, path, value }: Tag): Generator<Entry> {
  const place = placeOf(file, path);
  if (!hasTasks(value)) return yield { place, leftOut: 'keys of the file that hold no tasks' };
  const tag = new KeyedRecord(value);
  for (const [at, task] of tag.list('tasks').entries()) {
    yield* readTask(task, { file, tag: name, path: [...path, 'tasks', at] });
  }
  yield* tag.leaveOutRest(place, 'a list of tasks');
}

export const taskMaster: FileFormat = {
  name: 'taskmaster',
  description: "Task Master's tasks.json",
  kind: 'file',
  usualPaths: ['.taskmaster/tasks/tasks.json', 'tasks/tasks.json', 'tasks.json'],
  recognizes: (file) =>
    looksLikeJson(file) &&
    tagsIn(jsonIn(file)).some(({ value }) => {
      const tasks = isObject(value) ? value['tasks'] : undefined;
      return (
        isList(tasks) && (tasks.length === 0 || tasks.some((task) => hasKeys(task, 'id', 'title')))
      );
    }),
  *read(file) {
    const tags = tagsIn(requireJson(file));
    if (!tags.some(({ value }) => hasTasks(value))) {
      const hint = 'Task Master keeps its tasks in .taskmaster/tasks/tasks.json.';
      throw unreadable({ path: file.path, line: null }, 'it has no list of "tasks"', hint);
    }
    for (const tag of tags) yield* readTag(file, tag);
  },
};
