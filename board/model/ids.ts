import { hash, randomUUID } from 'node:crypto';

const OWN_ID = /^t(?:\\?_|-)([0-9a-f]+)$/i;

/** Spells `T-1A2B…` and `t\_1a2b…` as `t_1a2b…`; the author's own ids stay as they are. */
export function canonicalId(text: string): string {
  const hex = OWN_ID.exec(text)?.[1];
  return hex === undefined || hex.length < 6 ? text : `t_${hex.toLowerCase()}`;
}

/** The start of a `t_` id that `text` abbreviates, if it could be one. */
export function idPrefix(text: string): string | null {
  const hex = OWN_ID.exec(text)?.[1] ?? /^[0-9a-f]{4,}$/i.exec(text)?.[0];
  return hex === undefined ? null : `t_${hex.toLowerCase()}`;
}

export function isMessageId(text: string): boolean {
  return /^m-[0-9a-f]+$/i.test(text);
}

export function isSubtaskKey(text: string): boolean {
  return /^c\d{1,9}$/i.test(text);
}

export function randomId(isTaken: (id: string) => boolean): string {
  for (;;) {
    // A UUID starts with eight random digits, and Node draws those of many at once.
    const id = `t_${randomUUID().slice(0, 8)}`;
    if (!isTaken(id)) return id;
  }
}

/** The id of the `place`th card with this title that has none written, the same in every clone. */
export function derivedId(parentId: string | null, title: string, place: number): string {
  const seed = `${parentId ?? ''}\n${title.normalize('NFC').replaceAll(/\s+/g, ' ')}\n${place}`;
  return `t_${hash('sha256', seed).slice(0, 12)}`;
}

export function nextSubtaskKey(siblings: readonly { key: string | null }[]): string {
  const highest = siblings.reduce((top, { key }) => Math.max(top, Number(key?.slice(1) ?? 0)), 0);
  return `c${highest + 1}`;
}

/** Starts the id of a request that a person may send again, much later than a client would. */
export const KEYED_REQUEST = 'keyed-';
