// Parses a query, in the syntax of GitHub's search. The parsers on npm read Lucene's or Gmail's,
// which differ in `a,b`, `a..b`, `-(…)` and in how tightly OR binds.
//
//   query = all { "OR" all }             term  = key ":" value { "," value } | word
//   all   = one { ["AND"] one }          value = [ "<" | "<=" | ">" | ">=" ] word | word ".." word
//   one   = ("-" | "NOT") one | "(" query ")" | term
import { type ErrorCode, WorkflowError } from '../../model/errors.js';
import { isNothing } from '../../model/field-types.js';
import { excerpt } from '../../model/text.js';

export const MAX_QUERY_CHARACTERS = 4000;
const MAX_QUERY_NESTING = 32;

/** Offsets in the query's text. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Word extends Span {
  readonly text: string;
  readonly isQuoted: boolean;
}

export interface Bound extends Word {
  readonly isIncluded: boolean;
}

/** A comparison is a range that is open at one end. */
export interface Range extends Span {
  readonly low: Bound | null;
  readonly high: Bound | null;
}

export interface KeyTerm {
  readonly kind: 'key';
  readonly key: Word;
  readonly values: readonly (Word | Range)[];
}

export type QueryNode =
  | { readonly kind: 'and' | 'or'; readonly parts: readonly QueryNode[] }
  | { readonly kind: 'not'; readonly part: QueryNode }
  | { readonly kind: 'text'; readonly word: Word }
  | KeyTerm;

export interface Source {
  readonly text: string;
  /** The name of the view that has this text. */
  readonly view?: string;
}

export interface Query extends Source {
  readonly root: QueryNode;
}

function subjectOf(view: string | undefined): string {
  return view === undefined ? 'the query' : `view "${excerpt(view)}"`;
}

export function queryError(
  { text, view }: Source,
  { start, end }: Span,
  cause: string,
  hint: string,
  code: ErrorCode = 'usage',
): WorkflowError {
  const column = Array.from(text.slice(0, start)).length + 1;
  const message = `${subjectOf(view)}, column ${column}: ${cause}`;
  return new WorkflowError(code, message, hint, { place: { text, start, end } });
}

export const QUOTE_HINT = 'If it is meant as it stands, put it in quotes.';

/** A colon and two slashes start an address, which is text. */
const KEY = /\p{L}[\p{L}\p{M}\p{N}_.-]*(?=:(?!\/\/))/uy;
const QUOTED = /["“„]((?:\\[^]|[^"“”\\])*)["“”]|['‘]((?:\\[^]|[^'’\\])*)['’]/y;
const OPENING_QUOTE = /["“„'‘]/y;
const BARE_TEXT = /[^\s()"“„]+/y;
const BARE_VALUE = /(?:(?!\.\.)[^\s(),"“„])+/y;
const OPERATOR = /(?:AND|OR|NOT)(?![^\s()"“„])/y;
const END_OF_TERM = /[\s()]|$/y;

function matchAt(sticky: RegExp, text: string, at: number): RegExpExecArray | null {
  sticky.lastIndex = at;
  return sticky.exec(text);
}

/** For the keys that name no field. */
const EXAMPLES: ReadonlyMap<string, string> = new Map([
  ['is', 'is:overdue'],
  ['has', 'has:due'],
  ['no', 'no:assignee'],
  ['view', 'view:NAME'],
]);

function exampleOf(key: string): string {
  return EXAMPLES.get(key.toLowerCase()) ?? `${key}:a or ${key}:a,b; no:${key} asks for none`;
}

class Parser {
  private at = 0;

  constructor(private readonly source: Source) {}

  whole(): QueryNode {
    const root = this.any(0);
    if (this.at === this.source.text.length) return root;
    throw this.error('this ")" closes nothing', 'Remove it, or add a "(".');
  }

  private peek(pattern: RegExp): RegExpExecArray | null {
    return matchAt(pattern, this.source.text, this.at);
  }

  private take(pattern: RegExp): string | undefined {
    const taken = this.peek(pattern)?.[0];
    this.at += taken?.length ?? 0;
    return taken;
  }

  private nextOperator(): string | undefined {
    this.take(/\s+/y);
    return this.peek(OPERATOR)?.[0];
  }

  private error(cause: string, hint: string, start: number = this.at): WorkflowError {
    return queryError(this.source, { start, end: Math.max(this.at, start + 1) }, cause, hint);
  }

  private any(depth: number): QueryNode {
    const parts = [this.all(depth)];
    while (this.nextOperator() === 'OR') {
      this.take(OPERATOR);
      parts.push(this.all(depth));
    }
    return parts.length > 1 ? { kind: 'or', parts } : (parts[0] as QueryNode);
  }

  private all(depth: number): QueryNode {
    const parts = [this.one(depth)];
    while (this.nextOperator() !== 'OR' && !this.peek(/\)|$/y)) {
      if (this.nextOperator() === 'AND') this.take(OPERATOR);
      parts.push(this.one(depth));
    }
    return parts.length > 1 ? { kind: 'and', parts } : (parts[0] as QueryNode);
  }

  private one(depth: number): QueryNode {
    const operator = this.nextOperator();
    const start = this.at;
    const opening = operator === 'NOT' ? this.take(OPERATOR) : this.take(/[-(]/y);
    if (opening === undefined) {
      const next = operator ?? this.peek(/\)|$/y)?.[0];
      if (next === undefined) return this.term();
      const where = next === '' ? 'at the end' : `before "${next}"`;
      throw this.error(`a term is missing ${where}`, 'Add one, such as label:api or a word.');
    }
    if (depth === MAX_QUERY_NESTING) {
      const cause = `this is over the limit of ${MAX_QUERY_NESTING} levels of nesting`;
      throw queryError(this.source, { start, end: this.at }, cause, 'Simplify it.', 'over_limit');
    }
    if (opening === '-' && this.peek(/\s/y)) {
      throw this.error('this "-" negates nothing', 'Leave out the space after it.', start);
    }
    if (opening !== '(') return { kind: 'not', part: this.one(depth + 1) };
    const inner = this.any(depth + 1);
    if (this.take(/\)/y)) return inner;
    throw this.error('this "(" is never closed', 'Add a ")".', start);
  }

  private term(): QueryNode {
    const term: QueryNode = this.peek(KEY)
      ? this.keyTerm()
      : { kind: 'text', word: this.word(BARE_TEXT) as Word };
    if (this.peek(END_OF_TERM)) return term;
    const isQuotedKey = term.kind === 'text' && term.word.isQuoted && this.peek(/:/y);
    const hint = isQuotedKey
      ? 'Write a key with no quotes and with hyphens for its spaces, like story-points:3.'
      : 'Put a space between terms, and quotes around a whole value.';
    throw this.error(`"${this.peek(/[^]/uy)?.[0]}" is not expected here`, hint);
  }

  private keyTerm(): KeyTerm {
    const key = this.word(KEY) as Word;
    this.take(/:/y);
    const values = [this.value(key)];
    while (this.take(/,/y)) values.push(this.value(key));
    return { kind: 'key', key, values };
  }

  private value(key: Word): Word | Range {
    const start = this.at;
    if (this.take(/!=|<>/y)) {
      throw this.error('there is no "not equal"', `Negate the term: -${key.text}:VALUE.`, start);
    }
    const comparison = this.take(/[<>]=?|=/y);
    const first = this.operand(key);
    if (comparison === '=') return first;
    if (comparison !== undefined) {
      const bound = { ...first, isIncluded: comparison.endsWith('=') };
      const [low, high] = comparison.startsWith('>') ? [bound, null] : [null, bound];
      return { low, high, start, end: this.at };
    }
    if (!this.take(/\.\./y)) return first;
    const boundOf = (word: Word): Bound | null =>
      isAnything(word) ? null : { ...word, isIncluded: true };
    return { low: boundOf(first), high: boundOf(this.operand(key)), start, end: this.at };
  }

  private operand(key: Word): Word {
    const word = this.peek(/[<>=]/y) ? null : this.word(BARE_VALUE);
    if (word && word.text.trim() !== '') return word;
    const typed = this.source.text.slice(key.start, this.at);
    const hint =
      typed.endsWith('..') || this.peek(/\.\./y)
        ? `Write a range like 1..5 or 5..*. ${QUOTE_HINT}`
        : `Write it with no space, like ${exampleOf(key.text)}.`;
    throw this.error(`a value is missing after "${excerpt(typed)}"`, hint, word?.start);
  }

  private word(bare: RegExp): Word | null {
    const start = this.at;
    if (!this.peek(OPENING_QUOTE)) {
      const text = this.take(bare);
      return text === undefined ? null : { text, isQuoted: false, start, end: this.at };
    }
    const [whole, double, single] = this.peek(QUOTED) ?? [];
    if (whole === undefined) throw this.error('this quote is never closed', 'Add the other one.');
    this.at += whole.length;
    const text = (double ?? single ?? '').replaceAll(/\\(["“”'’\\])/g, '$1');
    return { text, isQuoted: true, start, end: this.at };
  }
}

/** Whether it is the `*` that stands for any value. */
export function isAnything({ text, isQuoted }: Word): boolean {
  return text === '*' && !isQuoted;
}

/** The result depends on no board, so it can be kept. Throws an error that gives the place. */
export function parseQuery(text: string, view?: string): Query {
  if (text.length > MAX_QUERY_CHARACTERS) {
    const message = `${subjectOf(view)} is over the limit of 4,000 characters`;
    throw new WorkflowError('over_limit', message, 'Shorten it.');
  }
  return { text, view, root: new Parser({ text, view }).whole() };
}

/** A value as a query has to spell it. */
export function asWord(text: string, isQuoted: boolean = false): string {
  const needsQuotes = isQuoted || /[\s(),"“”„]|\.\.|^['‘<>=!*]/.test(text) || isNothing(text);
  return needsQuotes ? `"${text.replaceAll(/["“”\\]/g, '\\$&')}"` : text;
}

/** The word at the end of a query that is still being typed: a value if it has a key. */
export interface UnfinishedTerm {
  readonly key: string | null;
  readonly start: number;
  readonly typed: string;
  readonly isQuoted: boolean;
}

/** Null where no key or value can follow, as inside quoted text. */
export function unfinishedTerm(text: string): UnfinishedTerm | null {
  let key: string | null = null;
  for (let start = 0; ;) {
    const here = (pattern: RegExp): string | undefined => matchAt(pattern, text, start)?.[0];
    const mark = here(key === null ? /[\s()-]/y : /[\s(),]|[<>]=?|=|\.\./y);
    const name: string | undefined = key === null ? here(KEY) : undefined;
    if (mark !== undefined || name !== undefined) {
      key = name ?? (/[\s()]/.test(mark ?? '') ? null : key);
      start += (mark ?? `${name}:`).length;
      continue;
    }
    const isQuoted = here(OPENING_QUOTE) !== undefined;
    const word = here(isQuoted ? QUOTED : key === null ? BARE_TEXT : BARE_VALUE);
    if (word === undefined && isQuoted && key !== null) {
      return { key, start, typed: text.slice(start + 1), isQuoted };
    }
    const end = word === undefined ? text.length : start + word.length;
    if (end === text.length) return isQuoted ? null : { key, start, typed: word ?? '', isQuoted };
    start = end;
  }
}
