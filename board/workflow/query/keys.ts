// The keys by which a card is read: the registry's fields, what follows from the board, and the
// user's own fields. Queries, columns, grouping and sorting all go by these.
import { BLANK_CARD, type Card } from '../../model/card.js';
import { type Reading, mapReading } from '../../model/dates.js';
import { fieldAskedFor } from '../../model/field-keys.js';
import {
  FIELDS,
  FIELD_NAMES,
  type FieldName,
  asIs,
  keysOf,
  typeOf,
  valueOf,
} from '../../model/fields.js';
import { localIso } from '../../model/local-time.js';
import { bareLabel, bareName, nameKey, readLabelFlags } from '../../model/notation.js';
import { foldKey } from '../../model/own-fields.js';
import { queueOf } from '../../model/schedule.js';
import { STATUSES } from '../../model/status.js';
import { fold } from '../../model/text.js';
import { likelyMeant } from '../../model/vocabulary.js';
import { blockerIds, laneShown, statusOf } from '../readiness.js';
import type { BoardState } from '../workflow.js';
import { instantIn, ownTextReader, ownValueOf } from './own-values.js';

/** A board at one moment, and who asks. */
export interface QueryContext extends BoardState {
  readonly actor: string;
  readonly zone: string | undefined;
}

export type Value = string | number;

interface Reader {
  /** The card's values as people read them. Empty if it has none. */
  textsOf(card: Card): readonly string[];
  /** What it is sorted and compared by: numbers, instants, or text without its case. */
  valuesOf(card: Card): readonly Value[];
}

type Kind =
  | { readonly kind: 'value'; read(typed: string): Reading<readonly Value[]> }
  | { readonly kind: 'time'; readonly isPast: boolean }
  /** `prose` is searched for words, and the values of `card` are ids. */
  | { readonly kind: 'prose' | 'card' | 'status' | 'lane' | 'group' | 'own' };

export type Key = { readonly name: string } & Reader & Kind;

type KeyMaker = (board: QueryContext, name: string) => Reader & Kind;

const NONE: readonly never[] = [];
/** Reaches a field of the user's own whose name is also a key of ours. */
const OWN_PREFIX = /^field\./i;

function listed<T>(value: T | null | undefined): readonly T[] {
  return value === null || value === undefined || value === '' ? NONE : [value];
}

function texts(textsOf: Reader['textsOf'], keyOf: (text: string) => Value = fold): Reader {
  return { textsOf, valuesOf: (card) => textsOf(card).map((text) => keyOf(text)) };
}

function prose(textsOf: Reader['textsOf']): KeyMaker {
  return () => ({ kind: 'prose', ...texts(textsOf) });
}

function ids(idsOf: Reader['textsOf']): Reader & Kind {
  return { kind: 'card', ...texts(idsOf, (id) => id.toLowerCase()) };
}

function names(textsOf: Reader['textsOf']): Reader & Kind {
  return {
    kind: 'value',
    read: (typed) => ({ value: [nameKey(typed)] }),
    ...texts(textsOf, nameKey),
  };
}

function count(countOf: (card: Card) => number): Reader & Kind {
  return {
    kind: 'value',
    read: (typed) =>
      /^\d{1,9}$/.test(typed) ? { value: [Number(typed)] } : { problem: 'this is not a count' },
    textsOf: (card) => listed(countOf(card) || null).map(String),
    valuesOf: (card) => [countOf(card)],
  };
}

/** A date that is written on the card under the key's name goes before the board's record. */
function recorded(time: 'createdAt' | 'startedAt' | 'completedAt'): KeyMaker {
  return ({ timesOf, zone }, name) => {
    const writtenOn = ownTextReader(name);
    const valuesOf = (card: Card): readonly number[] => {
      if (time === 'completedAt' && card.status !== 'done') return NONE;
      const text = writtenOn(card);
      const written = text === undefined ? null : ownValueOf(text, zone);
      return listed(written?.kind === 'date' ? written.value : timesOf(card)[time]);
    };
    const textsOf = (card: Card): string[] => valuesOf(card).map((at) => localIso(at, zone));
    return { kind: 'time', isPast: true, textsOf, valuesOf };
  };
}

/** The keys that no field of the registry holds. */
const DERIVED = {
  id: () => ids(({ id }) => [id]),
  title: prose(({ title }) => listed(title)),
  body: prose(({ body }) => listed(body)),
  result: prose(({ result }) => listed(result)),
  acceptance: prose(({ acceptance }) => acceptance.map(({ text }) => text)),
  lane(board) {
    const { lanes } = board.workflow;
    const placeOf = (name: string): number => lanes.findIndex((lane) => lane.name === name);
    return { kind: 'lane', ...texts((card) => listed(laneShown(board, card)?.name), placeOf) };
  },
  group: ({ groupsOf }) => ({ kind: 'group', ...texts((card) => listed(groupsOf(card)[0])) }),
  blocks: ({ cards }) => ids((card) => cards.dependentsOf(card).map(({ id }) => id)),
  'subtask-of': () => ids(({ subtaskOf }) => listed(subtaskOf)),
  subtasks: ({ cards }) => count((card) => cards.subtasksOf(card).length),
  comments: () => count(({ comments }) => comments.length),
  created: recorded('createdAt'),
  started: recorded('startedAt'),
  completed: recorded('completedAt'),
  author({ timesOf }, name) {
    const writtenOn = ownTextReader(name);
    return names((card) => listed(writtenOn(card) ?? timesOf(card).createdBy));
  },
} satisfies Record<string, KeyMaker>;

export type DerivedKey = keyof typeof DERIVED;

/** Their keys in a card's JSON. */
export const DERIVED_ALIASES = {
  created_at: 'created',
  started_at: 'started',
  completed_at: 'completed',
  created_by: 'author',
};

const DERIVED_NAMES: ReadonlyMap<string, string> = new Map(
  [
    ...Object.keys(DERIVED).map((name) => [name, name] as const),
    ...Object.entries(DERIVED_ALIASES),
  ].map(([spelling, name]) => [foldKey(spelling), name]),
);

/** Any field of the registry, by its type alone. */
function registered(field: FieldName, { zone }: QueryContext): Reader & Kind {
  const type = typeOf(field);
  const textsOf = (card: Card): readonly string[] => {
    const value = valueOf(card, field);
    if (value === null || value === BLANK_CARD[field as keyof Card]) return NONE;
    return Array.isArray(value) ? (value as string[]) : [type.format(value, asIs)];
  };
  const { dateOf } = type;
  if (dateOf) {
    const valuesOf = (card: Card): readonly number[] => {
      const value = valueOf(card, field);
      return value === null ? NONE : [instantIn(dateOf(value), zone)];
    };
    return { kind: 'time', isPast: false, textsOf, valuesOf };
  }
  const read = (typed: string): Reading<readonly Value[]> =>
    mapReading(type.parse(typed, asIs), (value) => type.keysOf(value));
  return { kind: 'value', read, textsOf, valuesOf: (card) => keysOf(card, field) };
}

/** The fields whose stored text is not all that they mean. */
const INTERPRETED: { readonly [Name in FieldName]?: KeyMaker } = {
  status: ({ cards, now }) => ({
    kind: 'status',
    textsOf: (card) => [statusOf(card, cards, now)],
    valuesOf: (card) => [STATUSES.indexOf(statusOf(card, cards, now))],
  }),
  assignee: () => names(({ assignee }) => (assignee === null ? NONE : [bareName(assignee)])),
  labels: () => ({
    kind: 'value',
    read: (typed) => ({ value: typeOf('labels').keysOf(readLabelFlags([typed])) }),
    ...texts(({ labels }) => labels.map(bareLabel)),
  }),
  blockedBy: ({ cards }) =>
    ids((card) => (card.blockedBy.length > 0 ? blockerIds(card, cards) : NONE)),
  milestone: ({ cards }) =>
    ids((card) => listed(cards.milestoneOf(card)?.id ?? valueOf(card, 'milestone'))),
  name: () => names(({ name, alias }) => listed(name ?? alias)),
  queue: (board) => ({ ...registered('queue', board), valuesOf: (card) => [queueOf(card)] }),
};

function own({ zone }: QueryContext, name: string): Reader & Kind {
  const textOn = ownTextReader(name);
  const sortKeyOf = (text: string): Value => ownValueOf(text, zone).value;
  return { kind: 'own', ...texts((card) => listed(textOn(card)), sortKeyOf) };
}

function dashed(key: string): string {
  return key.toLowerCase().replaceAll(/\s+/g, '-');
}

export function nameOfField(field: FieldName): string {
  return field === 'labels' ? 'label' : dashed(FIELDS[field].key);
}

/** The keys that every board has. */
export const KEY_NAMES: readonly string[] = [
  ...FIELD_NAMES.map(nameOfField),
  ...Object.keys(DERIVED),
];

/** These take something other than a card's value after their colon. */
export const SPECIAL_KEYS: readonly string[] = ['is', 'has', 'no', 'view'];

/** Case, spaces, `-` and `_` make no difference. Any word that is no key of ours names an own field. */
export function keyNamed(board: QueryContext, word: string): Key {
  const field = fieldAskedFor(word);
  if (field) {
    const reader = INTERPRETED[field]?.(board, word) ?? registered(field, board);
    return { name: nameOfField(field), ...reader };
  }
  const name = DERIVED_NAMES.get(foldKey(word));
  if (name === undefined) return { name: word, ...own(board, word.replace(OWN_PREFIX, '')) };
  return { name, ...DERIVED[name as DerivedKey](board, name) };
}

/** The keys of the user's own that some card has, as a query spells them. */
export function ownKeyNames({ cards }: Pick<BoardState, 'cards'>): string[] {
  const written = new Set<string>();
  for (const { fields } of cards.all()) for (const key in fields) written.add(key);
  const taken = new Set([...DERIVED_NAMES.keys(), ...SPECIAL_KEYS]);
  const spelled = [...written]
    .filter((key) => !fieldAskedFor(key) && foldKey(key) !== 'group')
    .map((key) => [foldKey(key), (taken.has(foldKey(key)) ? 'field.' : '') + dashed(key)] as const);
  return [...new Map(spelled).values()];
}

/** The hint for an unknown key that is like no known one. */
export const NO_LIKE_KEY = 'Run `list --json` to see the fields.';

/** Null unless the key is one that no card has, which is most likely a typo. */
export function unknownKey(board: QueryContext, key: Key): { cause: string; hint: string } | null {
  if (key.kind !== 'own' || board.cards.all().some((card) => key.textsOf(card).length > 0)) {
    return null;
  }
  const meant = likelyMeant(key.name, [...KEY_NAMES, ...SPECIAL_KEYS, ...ownKeyNames(board)]);
  return {
    cause: `no card has the key "${key.name}"`,
    hint: meant ? `Did you mean "${meant}"?` : NO_LIKE_KEY,
  };
}
