// A card's `fields`: `Key: value` pairs that are kept as they were written.
import { BLANK_CARD, type Card } from './card.js';
import { onFirstUse, remembering } from './remembering.js';

/** The shape of a key: up to 40 letters, digits, spaces, `-` and `_`, led by a letter. */
export const KEY_PATTERN: string = String.raw`\p{L}(?:[\p{L}\p{M}\p{N} \u00a0_-]{0,38}[\p{L}\p{M}\p{N}])?`;
const keyPattern = onFirstUse(() => new RegExp(`^${KEY_PATTERN}$`, 'u'));

export function hasKeyShape(text: string): boolean {
  return keyPattern().test(text);
}

/** Case, spaces, `-` and `_` make no difference in a key. */
export const foldKey: (key: string) => string = remembering((key) =>
  key.toLowerCase().replaceAll(/[\s\\_-]/g, ''),
);

/** The key as this card spells it. */
export function ownKey({ fields }: Card, key: string): string | undefined {
  if (fields === BLANK_CARD.fields) return undefined;
  const folded = foldKey(key);
  for (const own in fields) if (foldKey(own) === folded) return own;
  return undefined;
}

/** Null removes the field. */
export function withOwnField(card: Card, key: string, value: string | null): Card {
  const own = ownKey(card, key);
  if (value !== null) return { ...card, fields: { ...card.fields, [own ?? key]: value } };
  if (own === undefined) return card;
  const { [own]: _cleared, ...fields } = card.fields;
  return { ...card, fields };
}
