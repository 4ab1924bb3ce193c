// The registry of the fields that have a meaning. Files, verbs, JSON, filters and merges go by it.
import { BLANK_CARD, type Card, type Instant } from './card.js';
import { type Reading, instantOf, valueIn } from './dates.js';
import * as types from './field-types.js';
import type { FieldType } from './field-types.js';
import { ownKey, withOwnField } from './own-fields.js';
import { readPeriod } from './period.js';

interface Field<T, Given, Json, Flag> {
  /** The key that we write. */
  readonly key: string;
  /** What it means, for the manual. */
  readonly about: string;
  /** Other keys that mean the same. */
  readonly spellings?: readonly string[];
  /** Its key in JSON, where that differs or `json` does not give it. `set` takes it too. */
  readonly alias?: string;
  readonly type: FieldType<T, Given>;
  /** The flag of `create` that sets it. */
  readonly flag?: { readonly key: Flag; readonly help: string };
  /** Its keys in a card's JSON. */
  readonly json?: (value: T | null) => Json;
}

function field<T, Given, Json = unknown, const Flag extends string = never>(
  entry: Field<T, Given, Json, Flag>,
): Field<T, Given, Json, Flag> {
  return entry;
}

const TIME = 'a date, or like 2h, friday or "tomorrow 9am"';

function secondsOf(time: string | null | undefined): Instant | null {
  return typeof time === 'string' ? instantOf(time) : null;
}

/**
 * An entry that is named after a property of `Card` is stored there. Any other is stored under its
 * key in the card's `fields`, which every backing and every earlier release carries unchanged. So a
 * new field needs only an entry here, and its key in `CardJson`.
 */
export const FIELDS = {
  status: field({
    key: 'status',
    about: 'Where the card stands. Without it, the card is todo.',
    alias: 'workflow_status',
    type: types.stage,
  }),
  assignee: field({
    key: 'assignee',
    about: 'Who should do the card.',
    type: types.name,
    flag: { key: 'assignee', help: 'who should do it' },
    json: (assignee) => ({ assignee }),
  }),
  blockedBy: field({
    key: 'Blocked by',
    about: 'The cards and messages that the card waits for.',
    spellings: ['Depends on', 'Waiting on'],
    alias: 'parents',
    type: types.references,
  }),
  priority: field({
    key: 'Priority',
    about: 'Cards with a higher priority are [taken first](order.md).',
    type: types.priority,
    json: (priority) => ({ priority: priority ?? 0 }),
  }),
  labels: field({
    key: 'Labels',
    about: 'Labels of your choice.',
    spellings: ['Label'],
    type: types.labels,
    json: (labels) => ({ labels: labels ?? [] }),
  }),
  due: field({
    key: 'Due',
    about: 'Past this date, the card is marked overdue.',
    type: types.time,
    flag: { key: 'due', help: `when it should be done: ${TIME}` },
    json: (due) => ({ due: secondsOf(due) }),
  }),
  notBefore: field({
    key: 'Not before',
    about: 'The card is `scheduled` until this date, and does not start.',
    type: types.time,
    flag: { key: 'not_before', help: `start it no earlier: ${TIME}` },
    json: (time) => ({ not_before: secondsOf(time) }),
  }),
  paused: field({
    key: 'Paused',
    about: 'The card does not start until the pause is lifted.',
    type: types.pause,
    json: (paused) => ({ paused }),
  }),
  workspace: field({
    key: 'Workspace',
    about: 'Where a [worker](dispatch.md) does the card.',
    type: types.workspace,
    flag: { key: 'workspace', help: 'scratch, dir:PATH, worktree or worktree:REPO' },
    json(text) {
      const place = text === null ? null : valueIn(types.readWorkspace(text));
      return { workspace_kind: place?.kind ?? null, workspace_path: place?.path ?? null };
    },
  }),
  branch: field({
    key: 'Branch',
    about: "The git branch for the card's work.",
    alias: 'branch_name',
    type: types.text,
    flag: { key: 'branch', help: 'the git branch for the work' },
    json: (branch) => ({ branch_name: branch }),
  }),
  machine: field({
    key: 'Machine',
    about: 'The one home whose dispatcher may run the card.',
    type: types.name,
    flag: { key: 'machine', help: 'the machine that should run it' },
    json: (machine) => ({ machine }),
  }),
  name: field({
    key: 'Name',
    about: 'A readable id, which every verb accepts.',
    alias: 'readable_id',
    type: types.text,
  }),
  idempotencyKey: field({
    key: 'Idempotency key',
    about: 'A `create` that repeats this key gives this card, and makes no second one.',
    type: types.text,
    json: (key) => ({ idempotency_key: key }),
  }),
  implementer: field({
    key: 'Implementer',
    about: 'Who did the work, and gets the card back if a reviewer asks for changes.',
    type: types.name,
  }),
  pr: field({
    key: 'PR',
    about: "The card's [pull request](pull-requests.md).",
    type: types.text,
    json: (pr) => ({ pr }),
  }),
  prHead: field({
    key: 'PR head',
    about: "The commit at the head of the card's pull request.",
    type: types.text,
    json: (head) => ({ pr_head: head }),
  }),
  /** A `PullState`. */
  prState: field({
    key: 'PR state',
    about: 'How the [pull request](pull-requests.md) stands. Supercode writes it.',
    type: types.text,
    json: (state) => ({ pr_state: state }),
  }),
  metadata: field({
    key: 'Metadata',
    about: 'Data for your own programs.',
    type: types.json,
    json: (text) => ({ metadata: JSON.parse(text ?? 'null') as unknown }),
  }),
  startBy: field({
    key: 'Start by',
    about:
      'If the card has not started by then, a [finding](findings.md) is raised. With `firm`, it then never starts.',
    type: types.startBy,
    flag: { key: 'start_by', help: `a finding is raised if it has not started by then: ${TIME}` },
    json: (startBy) => ({ start_by: secondsOf(startBy?.time), firm: startBy?.isFirm ?? false }),
  }),
  every: field({
    key: 'Every',
    about: 'Completing the card schedules its next turn.',
    type: types.period,
    flag: {
      key: 'every',
      help: 'once completed, it comes back: like 24h, 1w, monthly, weekdays or "mon, thu"',
    },
    json: (text) => ({
      every: text === null ? null : (valueIn(readPeriod(text))?.seconds ?? null),
      every_rule: text,
    }),
  }),
  usualDay: field({
    key: 'Usual day of month',
    about:
      'The day that a monthly date returns to after a short month has moved it, such as `Due 31`. Supercode writes it.',
    type: types.text,
  }),
  queue: field({
    key: 'Queue',
    about: 'The [queue](time.md), which outranks priority. Without it, the card is in `normal`.',
    type: types.name,
    flag: { key: 'queue', help: 'urgent, normal, idle or a queue of your own' },
    json: (queue) => ({ queue: queue?.toLowerCase() ?? 'normal' }),
  }),
  milestone: field({
    key: 'Milestone',
    alias: 'milestone',
    about: 'The id of the [milestone](time.md) that the card is a member of.',
    type: types.text,
    flag: { key: 'milestone', help: 'make it a member of the milestone that this card stands for' },
  }),
  isMilestone: field({
    key: 'Is milestone',
    about: 'Makes the card a milestone while it has no members yet.',
    type: types.flag,
  }),
  reviewedMembers: field({
    key: 'Reviewed members',
    about: 'The members that a milestone had when it was completed. Supercode writes it.',
    type: types.memberCount,
  }),
  claimedBy: field({
    key: 'Claimed by',
    about:
      'The home and run that work on the card, where several homes dispatch one board. Supercode writes it.',
    type: types.text,
  }),
  /** These two are an `Offer`, and the token of the one that was approved. */
  landsFrom: field({
    key: 'Lands from',
    about:
      'The finished work that an approval would [land](landing.md), and the home that has it. Supercode writes it.',
    type: types.text,
  }),
  approvedToLand: field({
    key: 'Approved to land',
    about: 'Which `Lands from` was approved. Supercode writes it.',
    type: types.text,
  }),
  /** These two are a `MoveRequest`. */
  moveRequested: field({
    key: 'Move requested',
    about: 'The move that an open [request](rules.md) asks for.',
    type: types.text,
  }),
  moveRequestedBy: field({
    key: 'Move requested by',
    about: 'Who made that request.',
    type: types.name,
  }),
  workStep: field({
    key: 'Work step',
    about:
      'The lane whose work is under way or is to be done again, where lanes name workers. Supercode writes it.',
    type: types.text,
  }),
  earlierAnswers: field({
    key: 'Earlier answers',
    about:
      'Marks each `Answer:` that was on the card before its question, and so does not answer it. Supercode writes it.',
    type: types.text,
  }),
};

/** For merges, which work on a card's stored text. */
export const CLAIMED_BY: string = FIELDS.claimedBy.key;

export type FieldName = keyof typeof FIELDS;
/** A field that is stored in the property of that name. */
export type PropertyField = FieldName & keyof Card;

type TypesOf<Name extends FieldName> = {
  [Each in FieldName]: (typeof FIELDS)[Each] extends Field<
    infer T,
    infer Given,
    infer Json,
    infer Flag
  >
    ? { value: T; given: Given; json: Json; flag: Flag }
    : never;
}[Name];
export type FieldValue<Name extends FieldName> = TypesOf<Name>['value'];
/** A value as a verb is given it, before times are resolved. */
export type GivenValue<Name extends FieldName> = TypesOf<Name>['given'];
export type FlagOf<Name extends FieldName> = TypesOf<Name>['flag'] & string;
/** Every key that the registry adds to a card's JSON. */
export type FieldsJson = {
  [Name in FieldName]: (json: TypesOf<Name>['json']) => void;
}[FieldName] extends (all: infer All) => void
  ? All
  : never;

export const FIELD_NAMES = Object.keys(FIELDS) as readonly FieldName[];

export function isProperty(name: FieldName | undefined): name is PropertyField {
  return name !== undefined && name in BLANK_CARD;
}

export function typeOf<Name extends FieldName>(
  name: Name,
): FieldType<FieldValue<Name>, GivenValue<Name>> {
  return FIELDS[name].type;
}

/** For text that has no escapes. */
export function asIs(text: string): string {
  return text;
}

/** Null if the card has no such line, or the line says `none`. */
function readStored(card: Card, name: FieldName): Reading<unknown> | null {
  const key = ownKey(card, FIELDS[name].key);
  const text = key === undefined ? '' : (card.fields[key]?.trim() ?? '');
  return text === '' || types.isNothing(text) ? null : typeOf(name).parse(text, asIs);
}

/** Null if the card has no value, or one that cannot be read. */
export function valueOf<Name extends FieldName>(card: Card, name: Name): FieldValue<Name> | null {
  if (name in BLANK_CARD) return card[name as PropertyField];
  // Most cards have no `fields`, and this runs several times for each card of a list.
  const reading = card.fields === BLANK_CARD.fields ? null : readStored(card, name);
  return reading && valueIn(reading);
}

/** Null clears the field. */
export function withValue<Name extends FieldName>(
  card: Card,
  name: Name,
  value: FieldValue<Name> | null,
): Card {
  if (isProperty(name)) return { ...card, [name]: value ?? BLANK_CARD[name] };
  const text = value === null ? null : typeOf(name).format(value, asIs);
  return withOwnField(card, FIELDS[name].key, text);
}

/** What the card is sorted and filtered by in this field; empty if it has no value. */
export function keysOf(card: Card, name: FieldName): readonly (string | number)[] {
  const value = valueOf(card, name);
  return value === null ? [] : typeOf(name).keysOf(value);
}

/** The values in `fields` that cannot be read. A backing reports those of the properties. */
export function unreadableFields(card: Card): string[] {
  if (card.fields === BLANK_CARD.fields) return [];
  return FIELD_NAMES.flatMap((name) => {
    const reading = isProperty(name) ? null : readStored(card, name);
    return reading && 'problem' in reading ? [`${FIELDS[name].key}: ${reading.problem}`] : [];
  });
}

const PRESENTERS = FIELD_NAMES.flatMap((name) => {
  const present = FIELDS[name].json as ((value: unknown) => object) | undefined;
  return present ? [{ name, present }] : [];
});

/** The keys of a card that has no value in any field. */
export const BLANK_FIELDS_JSON = Object.assign(
  {},
  ...PRESENTERS.map(({ present }) => present(null)),
) as FieldsJson;

/** Writes the card's values over `BLANK_FIELDS_JSON`, which `json` must start from. */
export function assignFieldsJson(json: FieldsJson, card: Card): void {
  for (const { name, present } of PRESENTERS) {
    const value = valueOf(card, name);
    if (value !== null) Object.assign(json, present(value));
  }
}
