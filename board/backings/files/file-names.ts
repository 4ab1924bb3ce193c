// Which names in the folder are cards, and the name for an id.
import { unescape } from 'node:querystring';

export const BOARD_FILE = '_board.json';

/** Leaves room under the usual limit of 255 bytes for the suffix of a rescued copy. */
const LONGEST_STEM = 180;
/** The copies that `git mergetool` makes keep the extension. */
const MERGE_COPY = /[_.](?=(?:BACKUP|BASE|LOCAL|REMOTE)[_.]\d+(?:\.json)?$)/;
const RESERVED = /^(?:[._-]|(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))/i;

/** Leaves out what editors and git put beside a file: dot files, swap files and backups. */
export function isCardName(name: string): boolean {
  return /^[^.~].*\.json$/is.test(name) && name !== BOARD_FILE && !MERGE_COPY.test(name);
}

export function isRescuedName(name: string): boolean {
  return /\.json\.rescued-[\dTZ-]+$/i.test(name);
}

function escaped(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replaceAll(/../g, '%$&');
}

/**
 * Percent-encodes all but ASCII letters, digits and `_.-`. `copy` counts from 1 and tells apart
 * ids that differ only in case or past the longest name; the file itself has the whole id.
 */
export function nameFor(id: string, copy: number = 1): string {
  const plain = id.replaceAll(/[^\w.-]+/g, escaped).replace(MERGE_COPY, escaped);
  const safe = RESERVED.test(plain) ? plain.replace(/^./, escaped) : plain;
  const stem = safe.length > LONGEST_STEM ? `${safe.slice(0, LONGEST_STEM)}%` : safe || '%';
  return `${stem}${copy > 1 ? `~${copy}` : ''}.json`;
}

export function idFromName(name: string): string {
  const stem = name.replace(/(?:~\d+)?\.json$/i, '');
  return stem.includes('%') ? unescape(stem) : stem;
}
