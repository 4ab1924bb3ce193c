import type { CardChange } from '../held/draft.js';
import type { Card } from '../model/card.js';
import { WorkflowError } from '../model/errors.js';
import { MILESTONE, withOwnField } from '../model/fields.js';
import { isMessageId, isSubtaskKey } from '../model/ids.js';
import { excerpt } from '../model/text.js';
import type { Edit } from './context.js';
import { change } from './write/change.js';

export function isNone(given: string): boolean {
  return given === '' || given.toLowerCase() === 'none';
}

export function nameOrNone(given: string | undefined): string | null {
  return given === undefined || isNone(given) ? null : given;
}

/** A readable id has to survive in a list of blockers and must not pass for another kind of id. */
export function requireFreeName({ cards }: Edit, name: string, own: Card | null): string {
  const isWord = /^[\p{L}\p{N}#](?:[\p{L}\p{M}\p{N}_./#-]*[\p{L}\p{M}\p{N}])?$/u.test(name);
  const isReserved = /^t[_-][0-9a-f]+$/i.test(name) || isMessageId(name) || isSubtaskKey(name);
  if (!isWord || isReserved || isNone(name)) {
    const hint = 'Use letters, digits, - and _, in a shape other than t_1a2b, m-1a2b or c2.';
    throw new WorkflowError('usage', `"${excerpt(name)}" cannot be a readable id`, hint);
  }
  const other = cards.named(name).find((card) => card !== own);
  if (!other) return name;
  throw new WorkflowError('name_taken', `${name} already names ${other.id}`, 'Choose another.');
}

/** Links that know a card by a title or name which it is about to lose get its id instead. */
export function keepLinksTo({ cards }: Edit, before: Card, after: Card): CardChange[] {
  const isLost = (reference: string): boolean =>
    cards.resolve(reference) === before &&
    (reference.startsWith('"')
      ? before.title !== after.title
      : before.name !== after.name && reference.toLowerCase() === before.name?.toLowerCase());
  const isRenamed = before.title !== after.title || before.name !== after.name;
  const members = new Set(isRenamed ? cards.membersOf(before).all : []);
  return [...new Set([...cards.dependentsOf(before), ...members])]
    .filter((other) => other !== before)
    .flatMap((other) => {
      const blockedBy = other.blockedBy.map((each) => (isLost(each) ? before.id : each));
      const member = members.has(other) ? withOwnField(other, MILESTONE, before.id) : other;
      return change('edited', other, { ...member, blockedBy });
    });
}

export function isSameName(one: string | null | undefined, other: string): boolean {
  return one?.toLowerCase() === other.toLowerCase();
}
