// A card's revision, by which a program or a merge sees whether the card has changed.
import { hash } from 'node:crypto';
import { isSameValue } from './card-parts.js';
import { BLANK_CARD, type Card } from './card.js';

const revisions = new WeakMap<Card, string>();
const KEYS = Object.keys(BLANK_CARD) as (keyof Card)[];

function hashedValue(card: Card, key: keyof Card): unknown {
  switch (key) {
    case 'times':
      return null;
    case 'paused':
      return card.paused && [card.paused.by, card.paused.reason];
    case 'acceptance':
      return card.acceptance.map((item) => [item.text, item.done]);
    case 'comments':
      return card.comments.map((comment) => [comment.author, comment.body, comment.createdAt]);
    case 'fields':
      return Object.entries(card.fields).toSorted(([a], [b]) => (a < b ? -1 : 1));
    default:
      return card[key];
  }
}

/**
 * A hash of what the card says. Times are left out, so it is the same in every clone. Programs
 * store it, so the properties and their order in `BLANK_CARD` must not change.
 */
export function revisionOf(card: Card): string {
  let revision = revisions.get(card);
  if (revision === undefined) {
    revision = hash('sha1', JSON.stringify(KEYS.map((key) => hashedValue(card, key)))).slice(0, 16);
    revisions.set(card, revision);
  }
  return revision;
}

/** Whether the revisions would be equal, which is quicker to find out than they are. */
export function hasSameRevision(one: Card, other: Card): boolean {
  return KEYS.every(
    (key) => one[key] === other[key] || isSameValue(hashedValue(one, key), hashedValue(other, key)),
  );
}
