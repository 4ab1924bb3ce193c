import type * as z from 'zod';
import { fieldValue, json, line, parseInput } from '../../contract/inputs.js';
import type { CardJson } from '../../contract/results.js';
import type { Parsed } from '../../contract/verbs.js';
import type { Card } from '../../model/card.js';
import { type CardChange, change } from '../../model/change.js';
import { WorkflowError } from '../../model/errors.js';
import { kindOfChange } from '../../model/events.js';
import { DERIVED_KEYS, fieldAskedFor, misspelledKey } from '../../model/field-keys.js';
import { isNothing } from '../../model/field-types.js';
import { FIELDS, type FieldName, isProperty, withValue } from '../../model/fields.js';
import { LANE_KEY } from '../../model/lanes.js';
import { foldKey, hasKeyShape, ownKey, withOwnField } from '../../model/own-fields.js';
import { excerpt } from '../../model/text.js';
import type { Target } from '../../workflow/workflow.js';
import type { Edit } from '../context.js';
import { readPlace } from '../find.js';
import { planAssignment, planRewording } from './edit.js';
import { keepLinksTo, withGivenValues } from './field-rules.js';
import { onCard } from './targets.js';

function read<T>(kind: z.ZodType<T>, field: string, value: string): T {
  return parseInput(kind, value, () => field, 'Give another value, or `none` to clear it.');
}

function withKnownField(edit: Edit, card: Card, name: FieldName, text: string): Card {
  if (isNothing(text)) {
    const cleared = withValue(card, name, null);
    return name === 'blockedBy' ? { ...cleared, waitingOn: [] } : cleared;
  }
  // The shell has taken the quotes off a title.
  if (name === 'blockedBy' && edit.cards.resolve(text)) {
    return withGivenValues(edit, card, { blockedBy: [text] });
  }
  const input: z.ZodType = name === 'metadata' ? json : fieldValue(name);
  return withGivenValues(edit, card, { [name]: read(input, FIELDS[name].key, text) });
}

function withOtherField(card: Card, key: string, text: string): Card {
  if (isCleared(text)) return withOwnField(card, key, null);
  const refusal = (hint: string): WorkflowError =>
    new WorkflowError('usage', `"${excerpt(key)}" cannot be set as a field`, hint);
  if (DERIVED_KEYS.has(foldKey(key)) && ownKey(card, key) === undefined) {
    if (foldKey(key) === 'firm') throw refusal(`Use \`set ${card.id} start_by "TIME firm"\`.`);
    throw refusal('It is worked out, or has a verb of its own; `--help` lists the verbs.');
  }
  const meant = misspelledKey(key);
  if (meant !== undefined) throw refusal(`Did you mean "${meant}"?`);
  if (!hasKeyShape(ownKey(card, key) ?? key))
    throw refusal('A key has up to 40 letters, digits, spaces, - and _.');
  return withOwnField(card, key, read(line, key, text));
}

/** In free text, `n/a` and a dash are words like any other. */
function isCleared(text: string): boolean {
  return text === '' || text.toLowerCase() === 'none';
}

function pauseTarget(text: string): Target {
  if (isNothing(text) || /^(?:no|false)$/i.test(text)) return { to: 'resumed' };
  return { to: 'paused', reason: /^(?:yes|true)$/i.test(text) ? undefined : text };
}

function planSet(edit: Edit, card: Card, field: string, value: string): CardChange[] {
  const name = fieldAskedFor(field);
  const text = isCleared(value) ? null : value;
  switch (name ?? foldKey(field)) {
    case 'title':
      return planRewording(edit, card, { title: read(line, 'the title', value) });
    case 'body':
      return planRewording(edit, card, { body: text ?? '' });
    case 'result':
      return change('edited', card, { ...card, result: text });
    case 'assignee':
      return planAssignment(card, withKnownField(edit, card, 'assignee', value).assignee);
    default: {
      const after = name
        ? withKnownField(edit, card, name, value)
        : withOtherField(card, field, value);
      const kind = kindOfChange(card, after) ?? 'edited';
      const sets = isProperty(name) ? [name] : undefined;
      return [...change(kind, card, after, { sets }), ...keepLinksTo(edit, card, after)];
    }
  }
}

export function writeField(edit: Edit, card: Card, field: string, value: string): void {
  const name = fieldAskedFor(field);
  const isLane = edit.workflow.definesLanes && foldKey(field) === foldKey(LANE_KEY);
  if (name === 'status' || isLane) edit.draft.move(card, readPlace(edit, value));
  else if (name === 'paused') edit.draft.move(card, pauseTarget(value));
  else edit.draft.edit(planSet(edit, card, field, value));
}

export function setField(edit: Edit, { id, field, value }: Parsed<'set'>): CardJson {
  return onCard(edit, id, (card) => writeField(edit, card, field, value));
}
