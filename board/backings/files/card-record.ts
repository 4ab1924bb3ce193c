// The keys of one card, top-level or subtask.
import { BLANK_CARD, type Card, type CardTimes } from '../../model/card.js';
import { fieldNamed, misspelledKey } from '../../model/field-keys.js';
import { readWorkspace } from '../../model/field-types.js';
import { isProperty } from '../../model/fields.js';
import { hasKeyShape } from '../../model/own-fields.js';
import type { Stage } from '../../model/status.js';
import { type Json, type JsonObject, isList } from '../json-text.js';
import * as codecs from './codecs.js';
import { type Codec, type Field, type Notes, Shape, isSame } from './shape.js';

type Derived = 'id' | 'key' | 'subtaskOf' | 'status' | 'archived' | 'workspace' | 'times';

/** A card as its keys give it, before its place in a file fills in what they leave out. */
export interface WrittenCard extends Omit<Card, Derived>, CardTimes {
  readonly id: string | null;
  /** Null for the key of its position; false for none. */
  readonly key: string | false | null;
  readonly status: Stage;
  /** Null to be archived when its top-level card is. */
  readonly archived: boolean | null;
  readonly workspaceKind: string | null;
  readonly workspacePath: string | null;
  readonly order: number | null;
  readonly suborder: string | null;
  readonly subtasks: readonly Json[];
}

const keyCodec: Codec<string | false> = {
  read: (json, notes) => (json === false ? false : codecs.name.read(json, notes)),
  write: (value, old) => (value === false ? false : codecs.name.write(value, old)),
};

const rawList: Codec<readonly Json[]> = {
  read: (json) => (isList(json) ? json : json === '' ? [] : [json]),
  write: (value) => value,
};

function optional<T>(codec: Codec<NonNullable<T>>, ...keys: Field<T>['keys']): Field<T | null> {
  return { keys, codec, blank: null };
}

function named(...keys: Field<string>['keys']): Field<string | null> {
  return optional<string>(codecs.name, ...keys);
}

export const CARD: Shape<WrittenCard> = new Shape<WrittenCard>({
  id: named('id'),
  key: optional(keyCodec, 'key'),
  alias: named('alias'),
  name: named('readable_id'),
  title: { keys: ['title'], codec: codecs.word, blank: '', always: true },
  status: {
    keys: ['workflow_status', 'status', 'done'],
    codec: codecs.stage,
    blank: 'todo',
    always: true,
  },
  archived: optional(codecs.flag, 'archived'),
  paused: optional(codecs.pause, 'paused'),
  assignee: named('assignee'),
  implementer: named('implementer'),
  priority: { keys: ['priority'], codec: codecs.priority, blank: 0 },
  labels: { keys: ['labels', 'label'], codec: codecs.words, blank: [] },
  blockedBy: { keys: ['parents', 'blocked_by', 'depends_on'], codec: codecs.words, blank: [] },
  waitingOn: { keys: ['waiting_on_all', 'waiting_on'], codec: codecs.words, blank: [] },
  due: optional(codecs.date, 'due'),
  notBefore: optional(codecs.date, 'not_before'),
  body: { keys: ['body', 'description'], codec: codecs.prose, blank: '' },
  acceptance: { keys: ['acceptance'], codec: codecs.acceptance, blank: [] },
  subtasks: { keys: ['subtasks', 'tasks'], codec: rawList, blank: [] },
  result: optional(codecs.prose, 'result'),
  comments: { keys: ['comments'], codec: codecs.comments, blank: [] },
  fields: { keys: ['fields'], codec: codecs.ownFields, blank: BLANK_CARD.fields },
  machine: named('machine'),
  workspaceKind: named('workspace_kind', 'workspace'),
  workspacePath: named('workspace_path'),
  branch: named('branch_name', 'branch'),
  pr: named('pr'),
  prHead: named('pr_head'),
  metadata: optional(codecs.metadata, 'metadata'),
  idempotencyKey: named('idempotency_key'),
  createdBy: named('created_by'),
  createdAt: optional(codecs.instant, 'created_at'),
  startedAt: optional(codecs.instant, 'started_at'),
  completedAt: optional(codecs.instant, 'completed_at'),
  // With its underscore, no release takes it for a field of the user's own.
  suborder: named('_suborder'),
  // Last and always there, so that adding a key never puts a comma on another line.
  order: optional(codecs.order, 'order'),
});

function workspaceOf({ workspaceKind: kind, workspacePath: path }: WrittenCard): string | null {
  return path === null ? kind : `${kind ?? 'dir'}:${path}`;
}

function noteStrayKey(key: string, json: Json | undefined, notes: Notes): void {
  if (key === 'subtask_of' && json !== null) {
    const message = '"subtask_of" is ignored; move this card into the "subtasks" of the other';
    return notes.add('bad_field', message, 'warning');
  }
  const property = fieldNamed(misspelledKey(key) ?? '');
  if (!isProperty(property)) return;
  const [meant] = CARD.fields[property === 'workspace' ? 'workspaceKind' : property].keys;
  notes.add('misspelled_field', `"${key}" is not a field; did you mean "${meant}"?`);
}

/** Keys of the author's that stand beside ours, rather than in "fields". They are own fields too. */
function looseFields(record: JsonObject, written: WrittenCard): [string, string][] {
  return Object.keys(record)
    .filter((key) => !CARD.knows(key) && !Object.hasOwn(written.fields, key))
    .filter((key) => record[key] !== null && key !== 'subtask_of' && hasKeyShape(key))
    .map((key) => [key, codecs.textOf(record[key] ?? null)]);
}

/** As `CARD.write`, with each loose field changed where it stands. */
export function writeRecord(
  record: JsonObject | undefined,
  wanted: WrittenCard,
  mend: readonly PropertyKey[],
): JsonObject {
  const loose = new Map(record && looseFields(record, CARD.read(record)));
  if (!record || loose.size === 0) return CARD.write(record, wanted, mend);
  const entries = Object.entries(record).flatMap(([key, json]): [string, Json][] => {
    const text = Object.hasOwn(wanted.fields, key) ? wanted.fields[key] : undefined;
    if (!loose.has(key) || text === loose.get(key)) return [[key, json]];
    return text === undefined ? [] : [[key, text]];
  });
  const fields = Object.fromEntries(
    Object.entries(wanted.fields).filter(([key]) => !loose.has(key)),
  );
  return CARD.write(Object.fromEntries(entries), { ...wanted, fields }, mend);
}

export function readRecord(record: JsonObject, notes: Notes): WrittenCard {
  const written = CARD.read(record, notes);
  const strays = Object.keys(record).filter((key) => !CARD.knows(key));
  for (const key of strays) notes.within(key, () => noteStrayKey(key, record[key], notes));
  const workspace = workspaceOf(written);
  const reading = workspace === null ? null : readWorkspace(workspace);
  if (reading && 'problem' in reading) {
    const [key = 'workspace_path'] = CARD.keysFor(record, 'workspaceKind');
    notes.within(key, () => notes.bad(reading.problem));
  }
  if (strays.length === 0) return written;
  const loose = Object.fromEntries(looseFields(record, written));
  return { ...written, fields: { ...written.fields, ...loose } };
}

/** `head` is the top-level card, for a subtask. */
export function toCard(written: WrittenCard, id: string, key: string | null, head?: Card): Card {
  const { status, createdBy, createdAt, startedAt, completedAt } = written;
  // Spelled out, since this runs for every card of a cold load and a rest pattern is slow.
  return {
    id,
    alias: written.alias,
    name: written.name,
    subtaskOf: head?.id ?? null,
    key,
    title: written.title,
    body: written.body,
    status: status === 'paused' ? 'todo' : status === 'archived' ? 'done' : status,
    archived: status === 'archived' || (written.archived ?? head?.archived ?? false),
    paused: written.paused ?? (status === 'paused' ? { by: null, reason: null } : null),
    assignee: written.assignee,
    implementer: written.implementer,
    priority: written.priority,
    labels: written.labels,
    blockedBy: written.blockedBy,
    waitingOn: written.waitingOn,
    acceptance: written.acceptance,
    comments: written.comments,
    result: written.result,
    machine: written.machine,
    workspace: workspaceOf(written),
    branch: written.branch,
    due: written.due,
    notBefore: written.notBefore,
    idempotencyKey: written.idempotencyKey,
    pr: written.pr,
    prHead: written.prHead,
    metadata: written.metadata,
    fields: written.fields,
    times: { createdBy, createdAt, startedAt, completedAt },
  };
}

/** What the keys must say to give `card`. Where `current` already does, it stands. */
export function fromCard(card: Card, current: WrittenCard, head?: Card): WrittenCard {
  const now = toCard(current, card.id, card.key, head);
  const { status, paused, archived, workspaceKind, workspacePath } = current;
  // One word can stand for all three, so they are kept or written together.
  const keepsState = (['status', 'paused', 'archived'] as const).every((name) =>
    isSame(now[name], card[name]),
  );
  const isInherited = card.archived === (head?.archived ?? false) && archived !== card.archived;
  const [kind = null, ...path] = card.workspace?.split(':') ?? [];
  return {
    ...current,
    ...card,
    ...card.times,
    ...(keepsState ? { status, paused, archived } : isInherited && { archived: null }),
    ...(now.workspace === card.workspace
      ? { workspaceKind, workspacePath }
      : { workspaceKind: kind, workspacePath: path.length > 0 ? path.join(':') : null }),
    key: card.key ?? (head ? false : null),
  };
}
