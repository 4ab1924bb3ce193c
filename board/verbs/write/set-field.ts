import type * as z from 'zod';
import * as inputs from '../../contract/inputs.js';
import type { CardJson } from '../../contract/results.js';
import type { Parsed } from '../../contract/verbs.js';
import type { CardChange } from '../../held/draft.js';
import type { Card } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import { kindOfChange } from '../../model/events.js';
import {
  EVERY,
  type FieldName,
  KEY_PATTERN,
  MILESTONE,
  QUEUE,
  START_BY,
  dispatchKey,
  fieldNamed,
  foldKey,
  misspelledKey,
  ownKey,
  withOwnField,
} from '../../model/fields.js';
import { isMessageId } from '../../model/ids.js';
import { excerpt } from '../../model/text.js';
import { linked } from '../../model/transitions.js';
import type { Edit } from '../context.js';
import { findCard } from '../find.js';
import { isNone, keepLinksTo, requireFreeName } from '../names.js';
import { change, changeOne } from './change.js';
import { planAssignment, planRewording } from './edit.js';
import { planGoto } from './goto.js';
import { requireInTime, timeOf, withMilestone, withQueue, withStartBy } from './scheduling.js';
import { planPause } from './waits.js';

const KEY = new RegExp(`^${KEY_PATTERN}$`, 'u');

/** The names that these fields have in JSON and as flags. */
const OTHER_NAMES: ReadonlyMap<string, FieldName> = new Map([
  ['readableid', 'name'],
  ['branchname', 'branch'],
  ['parents', 'blockedBy'],
  ['workflowstatus', 'status'],
]);

/** Keys of a card in JSON that are worked out, so that an own field of that name would mislead. */
const DERIVED_KEYS: ReadonlySet<string> = new Set(
  `id key subtaskof progress acceptance archived workspacekind workspacepath createdby createdat
  startedat completedat run revision lane fields source waitingonall firm`.split(/\s+/),
);

function read<T>(kind: z.ZodType<T>, field: string, value: string): T {
  return inputs.parseInput(kind, value, () => field, 'Give another value, or `none` to clear it.');
}

function withBlockers(edit: Edit, card: Card, references: readonly string[]): Card {
  const waitingOn = references.filter(isMessageId).map((id) => id.toLowerCase());
  return references
    .filter((reference) => !isMessageId(reference))
    .reduce<Card>((child, reference) => linked(child, findCard(edit, reference), edit.cards), {
      ...card,
      blockedBy: [],
      waitingOn,
    });
}

function withField(edit: Edit, card: Card, name: FieldName, value: string): Card {
  const orNull = <T>(kind: z.ZodType<T>): T | null =>
    isNone(value) ? null : read(kind, name, value);
  const entries = (separator: RegExp): string[] => [
    ...new Set(orNull(inputs.line)?.split(separator).filter(Boolean)),
  ];
  switch (name) {
    case 'priority':
      return { ...card, priority: orNull(inputs.priority) ?? 0 };
    case 'labels':
      return { ...card, labels: entries(/\s*,\s*/) };
    case 'blockedBy':
      return withBlockers(edit, card, entries(/[\s,]+/));
    case 'due':
      return { ...card, due: timeOf(edit, orNull(inputs.moment)) };
    case 'notBefore':
      return requireInTime(edit, { ...card, notBefore: timeOf(edit, orNull(inputs.moment)) });
    case 'workspace':
      return { ...card, workspace: orNull(inputs.workspace) };
    case 'metadata':
      return { ...card, metadata: orNull(inputs.json) };
    case 'name':
      return {
        ...card,
        name: isNone(value) ? null : requireFreeName(edit, read(inputs.line, name, value), card),
      };
    default:
      return { ...card, [name]: orNull(inputs.line) };
  }
}

function withOtherField(edit: Edit, card: Card, key: string, value: string): Card {
  const known = dispatchKey(key);
  if (isNone(value)) return withOwnField(card, key, null);
  if (known === START_BY)
    return requireInTime(edit, withStartBy(edit, card, read(inputs.startBy, known, value)));
  if (known === EVERY) return withOwnField(card, known, read(inputs.period, known, value));
  if (known === QUEUE) return withQueue(edit, card, read(inputs.line, known, value));
  if (known === MILESTONE) return withMilestone(edit, card, read(inputs.line, known, value));
  const refusal = (hint: string): WorkflowError =>
    new WorkflowError('usage', `"${excerpt(key)}" cannot be set as a field`, hint);
  if (DERIVED_KEYS.has(foldKey(key)) && ownKey(card, key) === undefined) {
    if (foldKey(key) === 'firm') throw refusal(`Use \`set ${card.id} start_by "TIME firm"\`.`);
    throw refusal('It is worked out, or has a verb of its own; `--help` lists the verbs.');
  }
  const meant = misspelledKey(key);
  if (meant !== undefined) throw refusal(`Did you mean "${meant}"?`);
  if (!KEY.test(ownKey(card, key) ?? key))
    throw refusal('A key has up to 40 letters, digits, spaces, - and _.');
  return withOwnField(card, known ?? key, read(inputs.line, key, value));
}

function planSet(edit: Edit, card: Card, field: string, value: string): CardChange[] {
  const name = fieldNamed(field) ?? OTHER_NAMES.get(foldKey(field));
  const text = isNone(value) ? null : value;
  switch (name ?? foldKey(field)) {
    case 'title':
      return planRewording(edit, card, { title: read(inputs.line, 'the title', value) });
    case 'body':
      return planRewording(edit, card, { body: text ?? '' });
    case 'result':
      return change('edited', card, { ...card, result: text });
    case 'status':
      return planGoto(edit, card, value, false);
    case 'assignee':
      return planAssignment(card, text === null ? '' : read(inputs.line, field, text));
    case 'paused':
      return text === null || /^(?:no|false)$/i.test(text)
        ? change('unblocked', card, { ...card, paused: null })
        : planPause(edit, card, /^(?:yes|true)$/i.test(text) ? undefined : text);
    default: {
      const after = name
        ? withField(edit, card, name, value)
        : withOtherField(edit, card, field, value);
      const kind = kindOfChange(card, after) ?? 'edited';
      return [
        ...change(kind, card, after, { sets: name && [name] }),
        ...keepLinksTo(edit, card, after),
      ];
    }
  }
}

export function setField(edit: Edit, { id, field, value }: Parsed<'set'>): CardJson {
  return changeOne(edit, id, (card) => planSet(edit, card, field, value));
}
