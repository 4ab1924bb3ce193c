// A card's fields as a person is shown them. Lines that supercode keeps for itself are put in words.
// The page uses this too, and cannot load the registry of fields for their keys.
import { readOffer } from './offer-line.js';

/** Codes that say nothing to a reader, or that another line explains. */
const HIDDEN = new Set(['Approved to land', 'Earlier answers']);
/** A board may have lines of its own with these keys, so ours are known by their hash. */
const HASHED = new Set(['Issue revision', 'Issue edit', 'Issue edit accepted']);
const HASH = /^(?:[\da-f]{16}|unread)$/;

export function shownFields({
  id,
  fields,
  landing,
}: {
  id: string;
  fields: Readonly<Record<string, string>>;
  landing: boolean;
}): [name: string, text: string][] {
  return Object.entries(fields).flatMap(([key, value]): [string, string][] => {
    if (HIDDEN.has(key)) return [];
    const offer = key === 'Lands from' && readOffer(value);
    if (offer) {
      const work = offer.commit === null ? 'the work' : `commit ${offer.commit}`;
      const text = landing
        ? `approved, and ${offer.machine} has yet to land ${work}`
        : `once it is approved, ${offer.machine} lands ${work}`;
      return [['Landing', text]];
    }
    const [, run] = (key === 'Claimed by' && /^\w+\/(\d+)$/.exec(value)) || [];
    if (run) return [[key, `a dispatcher, for its run #${run}`]];
    if (!HASHED.has(key) || !HASH.test(value)) return [[key, value]];
    return key === 'Issue edit'
      ? [[key, `an outsider's edit waits for \`forge accept ${id}\``]]
      : [];
  });
}
