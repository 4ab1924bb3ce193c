// A board's full-text index. It is built when first asked, and from then on only changed cards are indexed.
import type { default as MiniSearch, Query } from 'minisearch';
import type { CardSet } from '../model/card-set.js';
import type { Card } from '../model/card.js';
import { SEARCHED_TEXTS, isLongWord, partTest, stemOf, wordsOf } from '../model/words.js';
import { type Work, forEach } from '../model/work.js';
import { inSlices } from './long-work.js';

const BOOSTS = { title: 4, names: 3, body: 1, comments: 1 };
/** A word inside a longer one counts for so much of one that stands alone. */
const PART_WEIGHT = 0.2;
/** What the start of a word and a typo count for. */
const WEIGHTS = { prefix: 0.375, fuzzy: 0.45 };

/** A card is its own id in the index. */
function fieldOf(card: Card, field: string): string | Card {
  return field === 'id' ? card : SEARCHED_TEXTS[field as keyof typeof BOOSTS](card).join('\n');
}

/** Matches the words that start with this one, and the word itself in the singular or plural. */
function wholeWordQueries(word: string): Query[] {
  const started = { queries: [word], prefix: word.length > 1 };
  // Only a whole word is a singular: `cors` is not the start of `core`.
  if (stemOf(word) !== word) return [started, stemOf(word)];
  // The same scores as two queries give, each of which would hold a result for every match.
  return [{ ...started, boostTerm: () => 2, weights: { ...WEIGHTS, prefix: WEIGHTS.prefix / 2 } }];
}

/** Matches the word with up to `slips` typos, or one of the long words that it is a part of. */
function queryFor(word: string, slips: number, longWords: ReadonlySet<string>): Query {
  const isPartOf = partTest(word);
  const holders = [...longWords].filter((long) => isPartOf(long) && !long.startsWith(word));
  const inside = { queries: holders, boostTerm: (): number => PART_WEIGHT };
  const asTyped: Query = { combineWith: 'OR', queries: [...wholeWordQueries(word), inside] };
  // Numbers are never typos of each other, and short words are too like others.
  if (slips === 0 || word.length < 4 || /\d/.test(word)) return asTyped;
  const letters = Array.from(word);
  const swapped = letters
    .slice(1)
    .map((letter, at) => letters.toSpliced(at, 2, letter, letters[at] ?? '').join(''));
  const fuzzy = word.length < 6 ? 1 : slips;
  return {
    combineWith: 'OR',
    queries: [asTyped, { queries: [word], fuzzy }, { queries: swapped, prefix: true }],
  };
}

export class SearchIndex {
  /** The cards that have come or gone since they were last indexed. */
  private readonly changed: Set<Card>;
  private updating: Promise<void> | null = null;

  private constructor(
    private readonly cards: CardSet,
    private readonly index: MiniSearch<Card>,
    /** The index finds words by their start only. One that has since gone finds nothing there. */
    private readonly longWords: ReadonlySet<string>,
  ) {
    this.changed = new Set(cards.all());
    cards.onDelta(({ removed, added }) => {
      for (const card of removed.flat()) this.changed[index.has(card) ? 'add' : 'delete'](card);
      for (const card of added.flat()) this.changed.add(card);
    });
  }

  static async of(cards: CardSet): Promise<SearchIndex> {
    const { CompactIndex } = await import('./compact-index.js');
    const longWords = new Set<string>();
    const index = new CompactIndex<Card>({
      fields: Object.keys(BOOSTS),
      extractField: fieldOf,
      tokenize: wordsOf,
      processTerm(word): string[] {
        if (isLongWord(word)) longWords.add(word);
        return [...new Set([word, stemOf(word)])];
      },
    });
    return new SearchIndex(cards, index, longWords);
  }

  /** The cards with all of these words, the best first. Read them before the next `await`. */
  async find(words: string): Promise<Card[]> {
    while (this.changed.size > 0) {
      await (this.updating ??= inSlices(this.update()).finally(() => (this.updating = null)));
    }
    const wanted = [...new Set(wordsOf(words))];
    // A word that is there as it was typed is no typo.
    for (const slips of wanted.length > 0 ? [0, 1, 2] : []) {
      const queries = wanted.map((word) => queryFor(word, slips, this.longWords));
      const found = this.index.search(
        { combineWith: 'AND', queries },
        { boost: BOOSTS, weights: WEIGHTS, processTerm: (word) => word },
      );
      if (found.length > 0) return found.map(({ id }) => id as Card);
    }
    return [];
  }

  private update(): Work {
    const { cards, changed, index } = this;
    return forEach(changed, (card) => {
      changed.delete(card);
      if (!index.has(card)) index.add(card);
      else if (!cards.has(card)) index.remove(card);
    });
  }
}
