// The keys of a card's fields: the known ones, their spellings, and the user's own.
import { distance } from 'fastest-levenshtein';
import { BLANK_CARD, type Card } from './card.js';
import { sortedLetters } from './text.js';

/** The keys of the fields that have a meaning, by the card property they set, as we write them. */
export const FIELD_KEYS = {
  status: 'status',
  assignee: 'assignee',
  blockedBy: 'Blocked by',
  priority: 'Priority',
  labels: 'Labels',
  due: 'Due',
  notBefore: 'Not before',
  paused: 'Paused',
  workspace: 'Workspace',
  branch: 'Branch',
  machine: 'Machine',
  name: 'Name',
  idempotencyKey: 'Idempotency key',
  implementer: 'Implementer',
  pr: 'PR',
  prHead: 'PR head',
  metadata: 'Metadata',
} as const;
export type FieldName = keyof typeof FIELD_KEYS;

export const FIELD_NAMES = Object.keys(FIELD_KEYS) as readonly FieldName[];

/** Case, spaces, `-` and `_` make no difference in a key. */
export function foldKey(key: string): string {
  return key.toLowerCase().replaceAll(/[\s\\_-]/g, '');
}

const KNOWN_KEYS: ReadonlyMap<string, FieldName> = new Map([
  ...FIELD_NAMES.map((name) => [foldKey(FIELD_KEYS[name]), name] as const),
  ['dependson', 'blockedBy'],
  ['waitingon', 'blockedBy'],
  ['label', 'labels'],
]);

export const START_BY = 'Start by';
export const EVERY = 'Every';
export const QUEUE = 'Queue';
export const MILESTONE = 'Milestone';
/** Makes a card a milestone while it has no members yet. */
export const IS_MILESTONE = 'Is milestone';
/** How many members a milestone had when it was completed, and how many of them were open. */
export const REVIEWED_MEMBERS = 'Reviewed members';
/** Names the home that is working on a card, where several dispatch one board. */
export const CLAIMED_BY = 'Claimed by';

/** Keys that belong to dispatching. They lead a field paragraph, and are kept as they are written. */
const DISPATCH_KEYS: ReadonlyMap<string, string> = new Map(
  [START_BY, EVERY, QUEUE, MILESTONE, IS_MILESTONE, REVIEWED_MEMBERS, CLAIMED_BY].map((key) => [
    foldKey(key),
    key,
  ]),
);

const WRITTEN_KEYS: ReadonlyMap<string, FieldName> = new Map(
  FIELD_NAMES.map((name) => [FIELD_KEYS[name], name]),
);

export function fieldNamed(key: string): FieldName | undefined {
  return WRITTEN_KEYS.get(key) ?? KNOWN_KEYS.get(foldKey(key));
}

export function dispatchKey(key: string): string | undefined {
  return DISPATCH_KEYS.get(foldKey(key));
}

/** The key as this card spells it. */
export function ownKey({ fields }: Card, key: string): string | undefined {
  if (fields === BLANK_CARD.fields) return undefined;
  for (const own in fields) if (own === key || foldKey(own) === foldKey(key)) return own;
  return undefined;
}

/** `none` is no value, as in every field that has a meaning. */
export function ownField(card: Card, key: string): string | undefined {
  const own = ownKey(card, key);
  const value = own === undefined ? undefined : card.fields[own]?.trim();
  return value === undefined || /^(?:none|n\/a|[-–—]|)$/i.test(value) ? undefined : value;
}

export function withOwnField(card: Card, key: string, value: string | null): Card {
  const own = ownKey(card, key);
  if (value !== null) return { ...card, fields: { ...card.fields, [own ?? key]: value } };
  if (own === undefined) return card;
  const { [own]: _cleared, ...fields } = card.fields;
  return { ...card, fields };
}

export function isKnownKey(key: string): boolean {
  return fieldNamed(key) !== undefined || dispatchKey(key) !== undefined;
}

const SPELLINGS: readonly (readonly [folded: string, written: string])[] = [
  ...[...KNOWN_KEYS].map(([folded, name]) => [folded, FIELD_KEYS[name]] as const),
  [foldKey(MILESTONE), MILESTONE],
];

/** The known key that `key` looks like a typo of. Short keys are too like other words to judge. */
export function misspelledKey(key: string): string | undefined {
  const typed = foldKey(key);
  if (isKnownKey(key)) return undefined;
  for (const [known, written] of SPELLINGS) {
    if (known.length < 6 || Math.abs(known.length - typed.length) > 2) continue;
    const slips = distance(typed, known);
    const forgivable = known.length >= 9 || sortedLetters(typed) === sortedLetters(known) ? 2 : 1;
    if (slips <= forgivable) return written;
  }
  return undefined;
}

/** The shape of a key: up to 40 letters, digits, spaces, `-` and `_`, led by a letter. */
export const KEY_PATTERN: string = String.raw`\p{L}(?:[\p{L}\p{M}\p{N} \u00a0_-]{0,38}[\p{L}\p{M}\p{N}])?`;
