// What the manual says of each query key. A field's meaning comes from its entry in the registry.
import type { FieldName } from '../../model/fields.js';
import type { DerivedKey } from './keys.js';

const CARD = 'a card, named as for any verb';
const PERSON = 'a name, or `@me`';
const WORDS = '[text](queries.md) to search for';
const PAST = 'a date; `friday` is the last one';
const FUTURE = 'a date; `friday` is the next one';

export const DERIVED_MEANINGS: Readonly<Record<DerivedKey, { takes: string; about: string }>> = {
  id: { takes: CARD, about: 'The card itself.' },
  title: { takes: WORDS, about: 'Its title.' },
  body: { takes: WORDS, about: 'Its body.' },
  result: { takes: WORDS, about: 'Its result.' },
  acceptance: { takes: WORDS, about: 'Its acceptance items.' },
  lane: { takes: "a lane's name", about: 'The column in which `board` shows the card.' },
  group: {
    takes: "a group's name",
    about: 'A [group](lanes.md) that the card is in, at any depth.',
  },
  blocks: { takes: CARD, about: '`blocks:X` finds the cards that X waits for.' },
  'subtask-of': { takes: CARD, about: 'The card that it is a subtask of.' },
  subtasks: { takes: 'a count', about: 'How many subtasks it has.' },
  comments: { takes: 'a count', about: 'How many comments it has.' },
  created: { takes: PAST, about: 'When it was created.' },
  started: { takes: PAST, about: 'When work on it started.' },
  completed: { takes: PAST, about: 'When it was completed.' },
  author: { takes: PERSON, about: 'Who created it.' },
};

/** The fields whose values a query gives in another way than a card does. */
export const TAKEN_IN_QUERIES: { readonly [Name in FieldName]?: string } = {
  status:
    'a status or a lane, as for `--status`; `todo` includes ready, scheduled and paused cards',
  assignee: PERSON,
  implementer: PERSON,
  labels: 'a label',
  priority:
    'a number, or `urgent`, `high`, `medium`, `normal` or `low`; `has:priority` means that it is not 0',
  due: FUTURE,
  notBefore: FUTURE,
  startBy: FUTURE,
  blockedBy: CARD,
  milestone: CARD,
  paused: '`yes`, `no` or the reason',
  isMilestone: '`yes` or `no`, as it is written; `is:milestone` also goes by members',
  reviewedMembers: 'a count',
};
