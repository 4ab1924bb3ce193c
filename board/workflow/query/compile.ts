// Binds a parsed query to a board at one moment. It is synchronous, and reads nothing else.
import type { CardSet } from '../../model/card-set.js';
import { type Card, isPutAway } from '../../model/card.js';
import type { WorkflowError } from '../../model/errors.js';
import { viewKey } from '../../model/notation.js';
import { excerpt } from '../../model/text.js';
import { type Key, type QueryContext, SPECIAL_KEYS, keyNamed, unknownKey } from './keys.js';
import { STATES, type Test } from './states.js';
import {
  type KeyTerm,
  QUOTE_HINT,
  type Query,
  type QueryNode,
  type Range,
  type Span,
  type Word,
  parseQuery,
  queryError,
} from './syntax.js';
import { type TermContext, choiceHint, hasTest, noWords, termTest } from './terms.js';
import { textTest } from './text.js';

/** Each value of a list counts, and so do those in views, which could otherwise double at each step. */
const MAX_QUERY_TERMS = 256;
const MAX_VIEW_DEPTH = 8;

interface Matcher {
  readonly matches: Test;
  /** Whether the card matches through a term that names archived or cancelled cards. */
  readonly asksFor: Test;
}

export interface CompiledQuery {
  /** Whether the card fits, wherever it is kept. */
  readonly matches: Test;
  /** As `matches`, but a card that lists leave out has to be asked for, as by `is:archived`. */
  readonly selects: Test;
  /** What is most likely a mistake, such as a key that no card has. This can read every card. */
  readonly doubts: () => WorkflowError[];
}

/** Whether lists leave the card out: it is archived or cancelled, or part of a cancelled card. */
export function isOutOfSight(card: Card, cards: CardSet): boolean {
  return isPutAway(card) || cards.headOf(card)?.status === 'cancelled';
}

const NEVER: Test = () => false;
const PUT_AWAY = /^(?:archived|cancelled)$/i;
/** `estimate>5`, `priority=high`, `!label:api`. */
const MISTYPED_TERM = /^\p{L}[\p{L}\p{N}_-]*!?[<>=]|^[!+]\p{L}+:/u;

function anyOf(tests: readonly Test[]): Test {
  const [first = NEVER, ...others] = tests.filter((test) => test !== NEVER);
  return others.reduce<Test>((one, other) => (card) => one(card) || other(card), first);
}

function either(parts: readonly Matcher[]): Matcher {
  return {
    matches: anyOf(parts.map(({ matches }) => matches)),
    asksFor: anyOf(parts.map(({ asksFor }) => asksFor)),
  };
}

function both(parts: readonly Matcher[]): Matcher {
  const matches = parts
    .map((part) => part.matches)
    .reduce((one, other) => (card) => one(card) && other(card));
  const isNamed = anyOf(parts.map(({ asksFor }) => asksFor));
  return { matches, asksFor: (card) => isNamed(card) && matches(card) };
}

/** What the queries of one compilation share: the first, and those of the views that it uses. */
interface Shared {
  readonly board: QueryContext;
  readonly doubts: (() => WorkflowError | null)[];
  terms: number;
}

class Compiler implements TermContext {
  readonly board: QueryContext;

  constructor(
    private readonly query: Query,
    private readonly shared: Shared,
    /** The views that lead to this query, outermost first. */
    private readonly path: readonly string[],
  ) {
    this.board = shared.board;
  }

  readonly fault = (span: Span, cause: string, hint: string): WorkflowError =>
    queryError(this.query, span, cause, hint);

  readonly doubt = (span: Span, cause: string, hint: string, holds?: () => boolean): void =>
    void this.shared.doubts.push(() =>
      holds?.() === false ? null : this.fault(span, cause, hint),
    );

  node(node: QueryNode = this.query.root): Matcher {
    switch (node.kind) {
      case 'or':
        return either(node.parts.map((part) => this.node(part)));
      case 'and':
        this.doubtOperators(node.parts);
        return both(node.parts.map((part) => this.node(part)));
      case 'not': {
        const { matches } = this.node(node.part);
        return { matches: (card) => !matches(card), asksFor: NEVER };
      }
      case 'text':
        return { matches: this.text(node.word), asksFor: NEVER };
      case 'key':
        return this.term(node);
    }
  }

  private overLimit(span: Span, limit: string): WorkflowError {
    const cause = `this is over the limit of ${limit}`;
    return queryError(this.query, span, cause, 'Simplify it.', 'over_limit');
  }

  private count(term: Span): void {
    this.shared.terms += 1;
    if (this.shared.terms > MAX_QUERY_TERMS) throw this.overLimit(term, `${MAX_QUERY_TERMS} terms`);
  }

  /** Between keys, `or` is far more likely a slip for OR than a word to look for. */
  private doubtOperators(parts: readonly QueryNode[]): void {
    for (const [at, part] of parts.entries()) {
      if (part.kind !== 'text' || part.word.isQuoted || !/^(?:or|and|not)$/i.test(part.word.text))
        continue;
      if ((parts[at + 1]?.kind ?? 'text') === 'text') continue;
      const { text } = part.word;
      this.doubt(
        part.word,
        `"${text}" is looked for as a word`,
        `Did you mean ${text.toUpperCase()}?`,
      );
    }
  }

  private text(word: Word): Test {
    this.count(word);
    const test = textTest(word);
    if (!test) throw noWords(this, word);
    if (!word.isQuoted && MISTYPED_TERM.test(word.text)) {
      const hint = `A term is written like estimate:>5 or -label:api. ${QUOTE_HINT}`;
      this.doubt(word, `"${excerpt(word.text)}" is looked for as text`, hint);
    }
    return test;
  }

  private key(word: Word): Key {
    const key = keyNamed(this.board, word.text);
    this.shared.doubts.push(() => {
      const unknown = unknownKey(this.board, key);
      return unknown && this.fault(word, unknown.cause, unknown.hint);
    });
    return key;
  }

  private term({ key: word, values }: KeyTerm): Matcher {
    const name = word.text.toLowerCase();
    const key = SPECIAL_KEYS.includes(name) ? null : this.key(word);
    const takesPutAway = name === 'is' || key?.kind === 'status';
    return either(
      values.map((value) => {
        this.count(value);
        if (name === 'view') return this.view(this.single(word, value));
        const matches = key
          ? termTest(this, key, value)
          : this.special(name, this.single(word, value));
        const isAsking = takesPutAway && 'text' in value && PUT_AWAY.test(value.text);
        return { matches, asksFor: isAsking ? matches : NEVER };
      }),
    );
  }

  private single(key: Word, value: Word | Range): Word {
    if ('text' in value) return value;
    throw this.fault(value, `"${key.text}" takes a name, not a range`, QUOTE_HINT);
  }

  private special(name: string, word: Word): Test {
    if (name !== 'is') {
      const has = hasTest(this.key(word));
      return name === 'has' ? has : (card): boolean => !has(card);
    }
    const typed = word.text.toLowerCase().replaceAll(/[ _]/g, '-');
    const state = Object.hasOwn(STATES, typed) ? STATES[typed] : undefined;
    if (state) return state.testOn(this.board);
    const hint = choiceHint(typed, Object.keys(STATES));
    throw this.fault(word, `"${excerpt(word.text)}" is not a state`, hint);
  }

  private view(word: Word): Matcher {
    const views = this.board.views();
    const name = viewKey(word.text);
    const text = views.get(name);
    if (text === undefined) {
      const hint =
        views.size > 0
          ? choiceHint(name, [...views.keys()])
          : 'Save one with `save-view NAME QUERY`.';
      throw this.fault(word, `there is no view "${excerpt(word.text)}"`, hint);
    }
    const path = [...this.path, name];
    if (this.path.includes(name)) {
      const cycle = path.slice(path.indexOf(name)).join(' → ');
      throw this.fault(word, `a view cannot use itself (${cycle})`, 'Change one of them.');
    }
    if (path.length > MAX_VIEW_DEPTH)
      throw this.overLimit(word, `${MAX_VIEW_DEPTH} views within views`);
    return new Compiler(parseQuery(text, name), this.shared, path).node();
  }
}

/** Throws an error that gives the place, for a value, a state or a view that cannot be read. */
export function compileQuery(query: Query, board: QueryContext): CompiledQuery {
  const shared: Shared = { board, doubts: [], terms: 0 };
  const path = query.view === undefined ? [] : [query.view];
  const { matches, asksFor } = new Compiler(query, shared, path).node();
  return {
    matches,
    selects: (card) => (isOutOfSight(card, board.cards) ? asksFor(card) : matches(card)),
    doubts: () => shared.doubts.flatMap((doubt) => doubt() ?? []),
  };
}
