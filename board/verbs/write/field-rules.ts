// What a verb checks when it sets a field, beyond what the field's parser does.
import { spells } from '../../model/card-set.js';
import type { Card } from '../../model/card.js';
import { type CardChange, change } from '../../model/change.js';
import { WorkflowError } from '../../model/errors.js';
import { isNothing } from '../../model/field-types.js';
import {
  FIELDS,
  FIELD_NAMES,
  type FieldName,
  type FieldValue,
  type GivenValue,
  typeOf,
  valueOf,
  withValue,
} from '../../model/fields.js';
import { isMessageId, isSubtaskKey } from '../../model/ids.js';
import { bareReference, distinctLabels, isSameName } from '../../model/notation.js';
import { startByOf } from '../../model/schedule.js';
import { excerpt } from '../../model/text.js';
import { likelyMeant } from '../../model/vocabulary.js';
import { linked, requireRoomIn } from '../../workflow/links.js';
import { deadlineRefusal } from '../../workflow/start.js';
import type { Edit } from '../context.js';
import { findBlocker, findUnique } from '../find.js';

/** Gives the card with the value in the form that is stored, or throws to refuse it. */
type FieldRule = (edit: Edit, card: Card) => Card;

function requireInTime(edit: Edit, card: Card): Card {
  const refused = deadlineRefusal(edit, card);
  if (refused) throw WorkflowError.fromJSON(refused.refusal);
  return card;
}

function checkStartBy(edit: Edit, card: Card): Card {
  const stored = edit.cards.get(card.id);
  if (stored && startByOf(stored)?.isFirm && !startByOf(card)?.isFirm) {
    edit.warn(`the Start by of ${card.id} is no longer firm; write "TIME firm" to keep it so`);
  }
  return requireInTime(edit, card);
}

/** An unknown queue is only a warning, since the home that dispatches the board may have it. */
function checkQueue({ workflow, warn }: Edit, card: Card): Card {
  const queue = valueOf(card, 'queue') ?? '';
  const known = [...new Set([...workflow.queues, 'normal'])];
  if (known.some((each) => isSameName(each, queue))) return card;
  const meant = likelyMeant(queue, known);
  const advice = meant ? `did you mean ${meant}?` : `it has ${known.join(', ')}`;
  warn(`this home has no queue ${queue}, and will not start the card; ${advice}`);
  return card;
}

function checkMilestone(edit: Edit, card: Card): Card {
  const milestone = findUnique(edit, valueOf(card, 'milestone') ?? '');
  requireRoomIn(milestone, card, edit.cards);
  return withValue(card, 'milestone', milestone.id);
}

/** A readable id has to survive in a list of blockers, and must not pass for another kind of id. */
export function isReadableId(name: string): boolean {
  const isWord = /^[\p{L}\p{N}#](?:[\p{L}\p{M}\p{N}_./#-]*[\p{L}\p{M}\p{N}])?$/u.test(name);
  // No card has a million subtasks, and the start of a UUID can read `c6001457`.
  const isKey = isSubtaskKey(name) && name.length < 8;
  const isReserved = /^t[_-][0-9a-f]+$/i.test(name) || isMessageId(name) || isKey;
  return isWord && !isReserved && !isNothing(name);
}

/** The other card that this one's name stands for already. */
export function otherNamed({ cards }: Edit, card: Card): Card | undefined {
  const name = card.name ?? '';
  // A link may know another card by a title that reads like this name, and would change its meaning.
  const linkedTo = [...cards.referringTo(card)]
    .flatMap(({ blockedBy }) =>
      blockedBy.filter((each) => !each.startsWith('"') && spells(each, name)),
    )
    .flatMap((reference) => cards.named(reference));
  const spellings = [bareReference(name), `#${bareReference(name)}`];
  return [...spellings.flatMap((each) => cards.withName(each)), ...linkedTo].find(
    ({ id }) => id !== card.id,
  );
}

function checkName(edit: Edit, card: Card): Card {
  const name = card.name ?? '';
  if (!isReadableId(name)) {
    const hint = 'Use letters, digits, - and _, in a shape other than t_1a2b, m-1a2b or c2.';
    throw new WorkflowError('usage', `"${excerpt(name)}" cannot be a readable id`, hint);
  }
  const other = otherNamed(edit, card);
  if (!other) return card;
  throw new WorkflowError('name_taken', `${name} already names ${other.id}`, 'Choose another.');
}

function checkBlockers(edit: Edit, card: Card): Card {
  const waitingOn = card.blockedBy.filter(isMessageId).map((id) => id.toLowerCase());
  return card.blockedBy
    .filter((reference) => !isMessageId(reference))
    .map((reference) => findBlocker(edit, reference, card))
    .reduce((child, parent) => linked(child, parent, edit.cards), {
      ...card,
      blockedBy: [],
      waitingOn,
    });
}

const FIELD_RULES: Partial<Record<FieldName, FieldRule>> = {
  blockedBy: checkBlockers,
  labels: (_edit, card) => ({ ...card, labels: distinctLabels(card.labels) }),
  name: checkName,
  notBefore: requireInTime,
  startBy: checkStartBy,
  queue: checkQueue,
  milestone: checkMilestone,
};

export type GivenValues = { readonly [Name in FieldName]?: GivenValue<Name> | null };

/** The card with these values, as a verb was given them. Null clears a field. */
export function withGivenValues(edit: Edit, card: Card, values: GivenValues): Card {
  const names = FIELD_NAMES.filter((name) => values[name] !== undefined);
  const resolve = (name: FieldName): FieldValue<FieldName> | null => {
    const [given = null, { relative }] = [values[name], typeOf(name)];
    if (given === null || !relative) return given as FieldValue<FieldName>;
    const reading = relative.resolve(given, edit);
    if ('value' in reading) return reading.value;
    throw new WorkflowError(
      'usage',
      `${FIELDS[name].key}: ${reading.problem}`,
      'Give another date.',
    );
  };
  // One rule can read several fields, so all are set before any is checked.
  const edited = names.reduce((each, name) => withValue(each, name, resolve(name)), card);
  return names
    .filter((name) => values[name] !== null)
    .reduce((each, name) => FIELD_RULES[name]?.(edit, each) ?? each, edited);
}

/** Links that know a card by a title or name which it is about to lose get its id instead. */
export function keepLinksTo({ cards }: Edit, before: Card, after: Card): CardChange[] {
  if (before.title === after.title && before.name === after.name) return [];
  const lost = (['name', 'title'] as const).filter((part) => before[part] !== after[part]);
  const isLost = (reference: string): boolean =>
    cards.resolve(reference) === before && lost.some((part) => spells(reference, before[part]));
  const members = new Set(cards.membersOf(before).all);
  return [...new Set([...cards.dependentsOf(before), ...members])]
    .filter((other) => other !== before)
    .flatMap((other) => {
      const blockedBy = other.blockedBy.map((each) => (isLost(each) ? before.id : each));
      const member = members.has(other) ? withValue(other, 'milestone', before.id) : other;
      return change('edited', other, { ...member, blockedBy });
    });
}
