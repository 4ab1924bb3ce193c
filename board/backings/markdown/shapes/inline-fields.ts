// Fields on a checkbox's own line: those of Obsidian Tasks, which are signs with values at the line's
// end, and Obsidian Kanban's date, `@{2027-01-05}`.
import type { Card } from '../../../model/card.js';
import { RELATIVE_WORDS, readDate, valueIn } from '../../../model/dates.js';
import { valueOf, withValue } from '../../../model/fields.js';
import { readPeriod } from '../../../model/period.js';
import { excerpt } from '../../../model/text.js';
import { type Note, warning } from '../notes.js';

/** One field as it was written. */
export interface Token {
  readonly sign: string;
  readonly value: string;
}

const DAY = String.raw`\d{4}-\d\d-\d\d`;
const NAME = String.raw`[\w-]{1,80}`;
const [KANBAN_DATE, DUE, START, SCHEDULED, DONE, ID, BLOCKERS, RULE] = [
  '@',
  '📅',
  '🛫',
  '⏳',
  '✅',
  '🆔',
  '⛔',
  '🔁',
];
const PRIORITIES: ReadonlyMap<string, number> = new Map([
  ['🔺', 3],
  ['⏫', 2],
  ['🔼', 1],
  ['🔽', -1],
  ['⏬', -2],
]);
const SAME_SIGNS: Readonly<Record<string, string>> = { '📆': DUE, '🗓': DUE, '⌛': SCHEDULED };
/** The order in which Tasks writes them. */
const ORDER = [
  KANBAN_DATE,
  ID,
  BLOCKERS,
  ...PRIORITIES.keys(),
  RULE,
  '🏁',
  '➕',
  START,
  SCHEDULED,
  DUE,
  '❌',
  DONE,
];

const FIELD = [
  `([🔺⏫🔼🔽⏬])\ufe0f?()`,
  `([📅📆🗓🛫⏳⌛➕✅❌])\ufe0f? *(${DAY})`,
  `([🆔🏁])\ufe0f? *(${NAME})`,
  `(⛔)\ufe0f? *(${NAME}(?: *, *${NAME}){0,99})`,
  `(🔁)\ufe0f? *(every[a-zA-Z\\d, !]{1,80})`,
].join('|');
const LAST_FIELD = new RegExp(`(?:${FIELD})$`, 'u');
const LAST_TAG = /\s[#@]\S{1,200}$/;
/** Without the lookbehind, a run of spaces would be searched again from each of them. */
const DATE_IN_TITLE = new RegExp(String.raw`(?<!\s)\s*@(?:\{(${DAY})\}|\[\[(${DAY})\]\])`);
const WEEKDAY = '(?:[Mm]on|[Tt]ues|[Ww]ednes|[Tt]hurs|[Ff]ri|[Ss]atur|[Ss]un)day';
/** Tasks counts in days at the least, and spells its units out. */
const TASKS_RULE = String.raw`every (?:(?:\d+ )?(?:[Dd]ay|[Ww]eek|[Mm]onth|[Yy]ear)s?(?: on [a-zA-Z\d, ]{1,60})?|weekdays?|${WEEKDAY}(?:(?:, ?| and )${WEEKDAY})*)`;
export const WORDS_FOR_DAY: RegExp = new RegExp(
  String.raw`(?:[📅📆🗓🛫⏳⌛]\ufe0f? *|@\{)${RELATIVE_WORDS}`,
  'iu',
);
const END_LENGTH = 1000;
const AFTER_BOX = String.raw`^[^\]\r\n]*\] .*`;

/** Whether a line of this text has a field of Obsidian Tasks. A date of completion is not enough. */
export const HAS_TASKS_FIELDS: RegExp = new RegExp(
  `${AFTER_BOX}(?:[📅🛫⏳] *${DAY}|[🆔⛔] *\\w|🔁 *every|[🔺⏫🔼🔽⏬])`,
  'mu',
);
export const HAS_DONE_DATES: RegExp = new RegExp(`${AFTER_BOX}✅ *${DAY}`, 'mu');
export const HAS_KANBAN_DATES: RegExp = DATE_IN_TITLE;

/** Tasks lets tags stand among its fields. They stay in the text. */
export function readTokens(given: string): { tokens: Token[]; text: string } {
  const tokens: Token[] = [];
  let [text, tags, rest] = [given, '', given];
  while (tokens.length < ORDER.length && tags.length < END_LENGTH) {
    const end = rest.slice(-END_LENGTH);
    const field = LAST_FIELD.exec(end);
    const taken = field?.[0] ?? LAST_TAG.exec(end)?.[0];
    if (taken === undefined || taken.length === rest.length) break;
    rest = rest.slice(0, -taken.length).trimEnd();
    if (field) {
      const [sign = '', value = ''] = field.slice(1).filter((group) => group !== undefined);
      tokens.unshift({ sign: SAME_SIGNS[sign] ?? sign, value });
      text = rest + tags;
    } else tags = taken + tags;
  }
  const date = text.includes('@') ? DATE_IN_TITLE.exec(text) : null;
  if (!date || date[0].length === text.length) return { tokens, text };
  tokens.unshift({ sign: KANBAN_DATE, value: date[1] ?? `[[${date[2]}]]` });
  return { tokens, text: text.replace(date[0], '').trimStart() };
}

export function withTokens(text: string, tokens: readonly Token[]): string {
  const written = tokens.map(({ sign, value }) => {
    if (sign === KANBAN_DATE) return value.startsWith('[') ? `@${value}` : `@{${value}}`;
    return value === '' ? sign : `${sign} ${value}`;
  });
  return [text, ...written].join(' ');
}

/** How one field of a card is kept in a token. */
interface Inline {
  /** The first that a line has is read, and the first of all is written. */
  readonly signs: readonly string[];
  apply(card: Card, token: Token): Card;
  /** Null for no value, and undefined for one that needs a line of its own. */
  tokenFor(card: Card, sign: string): Token | null | undefined;
  blank(card: Card): Card;
}

function ifFits(sign: string, value: string | null, form: string): Token | null | undefined {
  if (value === null) return null;
  return new RegExp(`^${form}$`).test(value) ? { sign, value } : undefined;
}

function day(name: 'due' | 'notBefore', signs: readonly string[]): Inline {
  return {
    signs,
    apply: (card, { value }) => ({
      ...card,
      [name]: valueIn(readDate(value.replaceAll(/[[\]]/g, ''))),
    }),
    tokenFor: (card, sign) => ifFits(sign, card[name], DAY),
    blank: (card) => ({ ...card, [name]: null }),
  };
}

/** Null for a rule that `Every` does not take, such as `every week when done`. */
function periodIn({ value }: Token): string | null {
  const rule = value.slice('every'.length).trim();
  return valueIn(readPeriod(rule)) && rule;
}

/** `at` is the line that has these tokens. */
export function notesOnTokens(tokens: readonly Token[], at: number): Note[] {
  return tokens.flatMap((token) => {
    if (token.sign !== RULE || periodIn(token) !== null) return [];
    const message = `"${excerpt(token.value)}" is no rule that Every takes, so the card comes back only if it is ticked in Obsidian`;
    return warning('unfollowed_rule', message, at);
  });
}

/** `line` is a card's first. Words after a date's sign are part of its title. */
export function notesOnDateWords(line: string): Note[] {
  const [words] = WORDS_FOR_DAY.exec(line) ?? [];
  if (words === undefined) return [];
  const message = `"${words}" would mean another day as time passes, so it is not read; write it like 2027-03-04`;
  return [warning('date_in_words', message, 0)];
}

const INLINES: readonly Inline[] = [
  day('due', [DUE, KANBAN_DATE]),
  day('notBefore', [START, SCHEDULED]),
  {
    signs: [...PRIORITIES.keys()],
    apply: (card, { sign }) => ({ ...card, priority: PRIORITIES.get(sign) ?? 0 }),
    tokenFor({ priority }) {
      const sign = [...PRIORITIES].find(([, value]) => value === priority)?.[0];
      return priority === 0 ? null : sign === undefined ? undefined : { sign, value: '' };
    },
    blank: (card) => ({ ...card, priority: 0 }),
  },
  {
    signs: [ID],
    apply: (card, { value }) => ({ ...card, name: value }),
    tokenFor: ({ name }, sign) => ifFits(sign, name, NAME),
    blank: (card) => ({ ...card, name: null }),
  },
  {
    signs: [BLOCKERS],
    apply: (card, { value }) => ({ ...card, blockedBy: [...new Set(value.split(/ *, */))] }),
    tokenFor: ({ blockedBy }, sign) =>
      ifFits(sign, blockedBy.join(',') || null, `${NAME}(?:,${NAME}){0,99}`),
    blank: (card) => ({ ...card, blockedBy: [] }),
  },
  {
    signs: [RULE],
    apply: (card, token) => withValue(card, 'every', periodIn(token)),
    tokenFor(card, sign) {
      const rule = valueOf(card, 'every');
      return ifFits(sign, rule && `every ${rule}`, TASKS_RULE);
    },
    blank: (card) => withValue(card, 'every', null),
  },
];

function tokenOf({ signs }: Inline, tokens: readonly Token[]): Token | undefined {
  return signs.flatMap((sign) => tokens.filter((token) => token.sign === sign))[0];
}

/** A field's own line outranks its token, and blockers from both add up. */
export function withTokenValues(card: Card, tokens: readonly Token[]): Card {
  if (tokens.length === 0) return card;
  return INLINES.reduce((all, inline) => {
    const token = tokenOf(inline, tokens);
    if (!token) return all;
    const read = inline.apply(all, token);
    if (token.sign !== BLOCKERS) return inline.tokenFor(all, token.sign) === null ? read : all;
    return { ...read, blockedBy: [...new Set([...read.blockedBy, ...all.blockedBy])] };
  }, card);
}

export interface TokenStyle {
  readonly hasTasksFields: boolean;
  readonly hasKanbanDates: boolean;
  /** The day to note on a card that is done by this write, where the file notes that. */
  readonly doneOn: string | null;
}

function signFor(
  inline: Inline,
  { hasTasksFields, hasKanbanDates }: TokenStyle,
): string | undefined {
  if (hasKanbanDates && inline.signs.includes(KANBAN_DATE)) return KANBAN_DATE;
  return hasTasksFields ? inline.signs[0] : undefined;
}

/** The tokens for the card after an edit, and the edit that is left for its field lines. */
export function planTokens(
  old: readonly Token[],
  cards: { before: Card; after: Card; inLines: Card },
  style: TokenStyle,
): { tokens: Token[]; before: Card; after: Card } {
  let { before, after } = cards;
  let tokens = old.filter(
    ({ sign }) => sign !== DONE || after.status === 'done' || before.status !== 'done',
  );
  const put = (token: Token): void => {
    const later = tokens.findIndex(({ sign }) => ORDER.indexOf(sign) > ORDER.indexOf(token.sign));
    tokens = tokens.toSpliced(later < 0 ? tokens.length : later, 0, token);
  };
  for (const inline of INLINES) {
    const was = tokenOf(inline, old);
    const sign = was?.sign ?? signFor(inline, style);
    if (sign === undefined) continue;
    const [had, wanted] = [before, after].map((card) => inline.tokenFor(card, sign));
    const hasLine = inline.tokenFor(cards.inLines, sign) !== null;
    if (!hasLine) before = inline.blank(before);
    const isSame = JSON.stringify(had) === JSON.stringify(wanted) && (hasLine || had !== undefined);
    if (!isSame && was)
      tokens = tokens.filter(
        (token) => !inline.signs.includes(token.sign) || (wanted && token !== was),
      );
    if (hasLine || wanted === undefined) continue;
    after = inline.blank(after);
    const isLink = was?.value.startsWith('[[');
    if (!isSame && wanted) put(isLink ? { ...wanted, value: `[[${wanted.value}]]` } : wanted);
  }
  if (style.doneOn && after.status === 'done' && before.status !== 'done')
    put({ sign: DONE, value: style.doneOn });
  return { tokens, before, after };
}
