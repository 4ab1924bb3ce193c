// The types of value that fields hold. Each has the one parser for verbs, filters and files.
import type { Pause } from './card.js';
import { type Moment, readMoment, resolveMoment } from './date-words.js';
import { type Reading, instantOf, mapReading, readDate, valueIn } from './dates.js';
import type { Clock } from './local-time.js';
import {
  bareName,
  labelKey,
  nameKey,
  referenceKey,
  splitLabels,
  splitReferences,
} from './notation.js';
import { readPeriod } from './period.js';
import type { Stage } from './status.js';
import { excerpt, fold } from './text.js';
import { nearestStatusWord, stageOf } from './vocabulary.js';

/** Undoes a file's escapes. It is applied last, so an escaped mark stays part of the value. */
export type Decode = (text: string) => string;
/** Escapes text for a file. `special` matches further characters to escape. */
export type Encode = (text: string, special?: RegExp) => string;

export interface FieldType<T, Given = T> {
  /** How a value is written, for the manual. */
  readonly takes: string;
  parse(text: string, decode: Decode): Reading<T>;
  format(value: T, encode: Encode): string;
  /** What the value is sorted and filtered by. A list has one key for each item. */
  keysOf(value: T): readonly (string | number)[];
  /** Set where the value is a point in time: its ISO text. */
  dateOf?(this: void, value: T): string;
  /** How two clones' changes combine. By default one value stands and the other becomes a comment. */
  readonly merge?: 'union';
  /** Set where a verb also takes text that depends on the clock, such as `2h` or `friday`. */
  readonly relative?: {
    parse(text: string): Reading<Given>;
    resolve(given: Given, clock: Clock): Reading<T>;
  };
}

const FIRST_CHARACTER = /^./;

/** Whether the text stands for no value. */
export function isNothing(text: string): boolean {
  return /^(?:none|n\/a|[-–—]|)$/i.test(text);
}

/** Text that would be read as something else gets its first character escaped. */
function literal(value: string, encode: Encode, bare: string = value, special?: RegExp): string {
  const isMisread = isNothing(value) || bare !== value;
  const first = special ? new RegExp(`^.|${special.source}`) : FIRST_CHARACTER;
  return encode(value, isMisread ? first : special);
}

export const text: FieldType<string> = {
  takes: 'text',
  parse: (written, decode) => ({ value: decode(written) }),
  format: (value, encode) => literal(value, encode),
  keysOf: (value) => [fold(value)],
};

/** Text that `check` must accept, and that is kept as it was written. */
function checked(takes: string, check: (text: string) => Reading<unknown>): FieldType<string> {
  return {
    ...text,
    takes,
    parse(written, decode): Reading<string> {
      const value = decode(written);
      return mapReading(check(value), () => value);
    },
  };
}

export const name: FieldType<string> = {
  takes: 'a name, with or without `@`',
  parse: (written, decode) => ({ value: decode(bareName(written)) }),
  format: (value, encode) => literal(value, encode, bareName(value)),
  keysOf: (value) => [nameKey(value)],
};

export const flag: FieldType<boolean> = {
  takes: '`yes` or `no`',
  parse: (written) => ({ value: !/^(?:no|false)$/i.test(written) }),
  format: (value) => (value ? 'yes' : 'no'),
  keysOf: (value) => [Number(value)],
};

export const stage: FieldType<Stage> = {
  takes: 'a [status word](markdown.md)',
  parse(written): Reading<Stage> {
    const value = stageOf(written);
    if (value) return { value };
    const meant = nearestStatusWord(written);
    return { problem: `"${excerpt(written)}" is not a status; did you mean "${meant}"?` };
  },
  format: (value) => value,
  keysOf: (value) => [value],
};

const PRIORITY_WORDS: ReadonlyMap<string, number> = new Map([
  ['urgent', 3],
  ['high', 2],
  ['medium', 1],
  ['normal', 0],
  ['none', 0],
  ['low', -1],
]);

export function readPriority(written: string): Reading<number> {
  const plain = written.trim().toLowerCase().replace('−', '-');
  const value = /^[+-]?\d{1,15}$/.test(plain) ? Number(plain) || 0 : PRIORITY_WORDS.get(plain);
  return value === undefined
    ? { problem: `"${excerpt(written)}" is not an integer or one of urgent, high, medium, low` }
    : { value };
}

export const priority: FieldType<number> = {
  takes: 'an integer, or `urgent` (3), `high` (2), `medium` (1), `normal` (0) or `low` (-1)',
  parse: (written, decode) => readPriority(decode(written)),
  format: String,
  keysOf: (value) => [value],
};

export const labels: FieldType<readonly string[]> = {
  takes: '`a, b`, `#a #b` or `[a, b]`',
  parse: (written, decode) => ({
    value: [...new Set(splitLabels(written).map(({ value }) => decode(value)))],
  }),
  // An opening quote could pair with a closing one in a later label.
  format: (values, encode) =>
    values.map((each) => literal(each, encode, each, /[,#[\]]|^["“'‘]/)).join(', '),
  keysOf: (values) => values.map(labelKey),
  merge: 'union',
};

export const references: FieldType<readonly string[]> = {
  takes: 'card or message ids, split by commas or spaces, or a `"unique title"`',
  parse: (written) => ({ value: [...new Set(splitReferences(written).map(({ value }) => value))] }),
  format: (values) => values.join(', '),
  keysOf: (values) => values.map((each) => referenceKey(each)),
  merge: 'union',
};

export const time: FieldType<string, Moment> = {
  ...text,
  takes: 'a [date](time.md)',
  parse: (written, decode) => readDate(decode(written)),
  keysOf: (value) => [instantOf(value)],
  dateOf: (value) => value,
  relative: { parse: readMoment, resolve: resolveMoment },
};

export interface StartBy<Time = string> {
  readonly time: Time;
  readonly isFirm: boolean;
}

function readStartBy<Time>(
  written: string,
  readTime: (text: string) => Reading<Time>,
): Reading<StartBy<Time>> {
  const firm = /[\s,]\(?firm\)?$/i.exec(written);
  const rest = firm ? written.slice(0, firm.index).trimEnd().replace(/,$/, '').trimEnd() : written;
  return mapReading(readTime(rest), (value) => ({ time: value, isFirm: firm !== null }));
}

export const startBy: FieldType<StartBy, StartBy<Moment>> = {
  takes: 'a [date](time.md), which `firm` may follow',
  parse: (written) => readStartBy(written, readDate),
  format: (value) => (value.isFirm ? `${value.time} firm` : value.time),
  keysOf: (value) => [instantOf(value.time)],
  dateOf: (value) => value.time,
  relative: {
    parse: (written) => readStartBy(written, readMoment),
    resolve: (given, clock) =>
      mapReading(resolveMoment(given.time, clock), (value) => ({ ...given, time: value })),
  },
};

export const period: FieldType<string> = {
  ...checked('a [period or rule](time.md), such as `1w` or `weekdays`', readPeriod),
  keysOf: (value) => [valueIn(readPeriod(value))?.seconds ?? 0],
};

const PAUSE_SEPARATOR = /\s[—–](?:\s|$)|\s--?\s/;

/** `yes`, a reason, or `who — reason`. */
export const pause: FieldType<Pause | null> = {
  takes: '`who — reason`, a reason, or `yes`',
  parse(written, decode): Reading<Pause | null> {
    if (/^(?:no|false)$/i.test(written)) return { value: null };
    if (/^(?:yes|true)$/i.test(written)) return { value: { by: null, reason: null } };
    const separator = PAUSE_SEPARATOR.exec(written);
    if (!separator) return { value: { by: null, reason: decode(written) } };
    const reason = written.slice(separator.index + separator[0].length).trim();
    const by = decode(written.slice(0, separator.index).trim());
    return { value: { by, reason: reason === '' ? null : decode(reason) } };
  },
  format(value, encode): string {
    if (!value) return 'no';
    const { by, reason } = value;
    const dashes = /[—–]|(?<=\s)-/;
    if (by !== null) return `${encode(by, dashes)} — ${encode(reason ?? '')}`.trimEnd();
    if (reason === null) return 'yes';
    const isKeyword = isNothing(reason) || /^(?:yes|no|true|false)$/i.test(reason);
    return encode(reason, isKeyword ? FIRST_CHARACTER : dashes);
  },
  keysOf: (value) => [fold(value?.reason ?? '')],
};

export interface Workspace {
  readonly kind: 'scratch' | 'dir' | 'worktree';
  readonly path: string | null;
}

export function readWorkspace(written: string): Reading<Workspace> {
  const [, word = '', path = null] = /^(\w+)(?::\s*(.+))?$/s.exec(written) ?? [];
  const kind = word.toLowerCase();
  if (kind === 'worktree' || (kind === 'dir' && path) || (kind === 'scratch' && !path)) {
    return { value: { kind, path } };
  }
  return { problem: `"${excerpt(written)}" is not scratch, dir:PATH, worktree or worktree:REPO` };
}

export const workspace: FieldType<string> = checked(
  '`scratch`, `dir:PATH`, `worktree` or `worktree:REPO`',
  readWorkspace,
);

export function readMetadata(written: string): Reading<string> {
  try {
    JSON.parse(written);
    return { value: written };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { problem: `"${excerpt(written)}" is not JSON (${excerpt(error.message)})` };
  }
}

export const json: FieldType<string> = checked('JSON on one line', readMetadata);

export interface MemberCount {
  readonly all: number;
  readonly open: number;
}

/** `5`, or `5, 2 open`. */
export const memberCount: FieldType<MemberCount> = {
  takes: 'a count, as in `5` or `5, 2 open`',
  parse(written): Reading<MemberCount> {
    const [all, open = 0] = written.match(/\d+/g)?.map(Number) ?? [];
    return all === undefined
      ? { problem: `"${excerpt(written)}" is not a number of members` }
      : { value: { all, open } };
  },
  format: ({ all, open }) => (open > 0 ? `${all}, ${open} open` : String(all)),
  keysOf: ({ all }) => [all],
};
