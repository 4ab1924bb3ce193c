// The status that a heading or a table's cell names: a status phrase with decoration, and never a
// sentence that only holds one.
import { onFirstUse } from './remembering.js';
import {
  AMBIGUOUS_WORDS,
  FILLER_WORDS,
  LANE_NAMES,
  LIKELY_WORDS,
  NEGATIONS,
  SURE_WORDS,
  TRANSLATED_WORDS,
  type WordList,
  YET_WORDS,
} from './status-words.js';
import type { Stage } from './status.js';
import { fold } from './text.js';
import { lettersOf, phrasesIn } from './vocabulary.js';

export interface StatusName {
  readonly stage: Stage;
  /** How much the name alone says that it is a lane's. */
  readonly weight: 'sure' | 'likely' | 'ambiguous';
}

const MAX_NAME_LENGTH = 200;
const MOST_HINTING_WORDS = 3;
/** A hyphenated word is one word, so `open-source` is not `open`, and `to-do` is `todo`. */
const wordPattern = onFirstUse(() => /[\p{L}\p{N}]+(?:[-‐'’][\p{L}\p{N}]+)*/gu);
const ASIDE = /\([^)]*\)|（[^）]*）/g;
/** What follows one of these is decoration, as in `Done: March` or `Done ✓ shipped in 2.0`. */
const breakPattern = onFirstUse(() => /[:：—–|·,✓]| [-/] |\p{Extended_Pictographic}/u);
const NUMBER = /^v?\d/;
/** Scripts in which a filler or a negation is joined to its word. */
const unspacedPattern = onFirstUse(() => /[\p{sc=Han}\p{sc=Katakana}\p{sc=Hangul}]/u);

interface Lexicon {
  readonly names: ReadonlyMap<string, StatusName>;
  readonly fillers: readonly string[];
  readonly negations: readonly string[];
  readonly yet: readonly string[];
}

let built: Lexicon | undefined;

function lexicon(): Lexicon {
  const weighed = (weight: StatusName['weight'], ...lists: WordList[]): [string, StatusName][] =>
    phrasesIn(...lists).map(([phrase, stage]) => [lettersOf(phrase), { stage, weight }]);
  return (built ??= {
    names: new Map([
      ...weighed('sure', SURE_WORDS, TRANSLATED_WORDS),
      ...weighed('likely', LIKELY_WORDS, LANE_NAMES),
      ...weighed('ambiguous', AMBIGUOUS_WORDS),
    ]),
    fillers: FILLER_WORDS.split(', ').map(lettersOf),
    negations: NEGATIONS.split(', ').map(lettersOf),
    yet: YET_WORDS.split(', ').map(lettersOf),
  });
}

function wordsOf(text: string): string[] {
  return (fold(text).match(wordPattern()) ?? [])
    .filter((word) => !NUMBER.test(word))
    .map(lettersOf);
}

function withoutFillers(words: readonly string[]): string {
  const { fillers } = lexicon();
  const rest = words.filter((word) => !fillers.includes(word)).join('');
  const joined = fillers.find((filler) => unspacedPattern().test(filler) && rest.endsWith(filler));
  return joined ? rest.slice(0, -joined.length) : rest;
}

function lookUp(words: readonly string[]): StatusName | undefined {
  const { names } = lexicon();
  return names.get(words.join('')) ?? names.get(withoutFillers(words));
}

/** What is not yet done, or not started, is still to do. What is not ready is not even that. */
function negated(words: readonly string[]): StatusName | undefined {
  const [first = '', ...others] = words.filter((word) => !lexicon().yet.includes(word));
  const not = lexicon().negations.find((each) =>
    unspacedPattern().test(each) ? first.startsWith(each) : first === each,
  );
  if (not === undefined) return undefined;
  const name = lookUp([first.slice(not.length), ...others]);
  if (name?.stage === 'todo') return { stage: 'triage', weight: 'likely' };
  return name?.stage === 'done' || name?.stage === 'running'
    ? { ...name, stage: 'todo' }
    : undefined;
}

export function statusNamedBy(text: string): StatusName | null {
  const whole = text.slice(0, MAX_NAME_LENGTH);
  const pieces = whole.replaceAll(ASIDE, ' ').split(breakPattern()).map(wordsOf);
  const words = pieces.find(({ length }) => length > 0) ?? wordsOf(whole);
  return lookUp(words) ?? negated(words) ?? null;
}

/** The status that a short name mentions, as `Backend todo` does. It is only ever a hint. */
export function stageHintedBy(text: string): Stage | undefined {
  const { names, negations } = lexicon();
  const words = wordsOf(text.slice(0, MAX_NAME_LENGTH).replaceAll(ASIDE, ' '));
  if (words.length > MOST_HINTING_WORDS || words.some((word) => negations.includes(word)))
    return undefined;
  const pairs = words.slice(1).map((word, at) => words[at] + word);
  const found = [...pairs, ...words].flatMap((phrase) => names.get(phrase) ?? []);
  return (found.find(({ weight }) => weight === 'sure') ?? found[0])?.stage;
}
