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

interface IndexedCard {
  readonly id: number;
  readonly card: Card;
}

function textOf({ id, card }: IndexedCard, field: string): string | number {
  return field === 'id' ? id : SEARCHED_TEXTS[field as keyof typeof BOOSTS](card).join('\n');
}

/** Matches the word with up to `slips` typos, or one of the long words that it is a part of. */
function queryFor(word: string, slips: number, longWords: ReadonlySet<string>): Query {
  const started = { queries: [word], prefix: word.length > 1 };
  // Only a whole word is a singular: `cors` is not the start of `core`.
  const whole = [started, stemOf(word)];
  const isPartOf = partTest(word);
  const holders = [...longWords].filter((long) => isPartOf(long) && !long.startsWith(word));
  const inside = { queries: holders, boostTerm: (): number => PART_WEIGHT };
  const asTyped: Query = { combineWith: 'OR', queries: [...whole, inside] };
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
  private readonly ids = new Map<Card, number>();
  private readonly indexed = new Map<number, Card>();
  private lastId = 0;
  /** The cards that have come or gone since they were last indexed. */
  private readonly changed: Set<Card>;
  private updating: Promise<void> | null = null;

  private constructor(
    private readonly cards: CardSet,
    private readonly index: MiniSearch<IndexedCard>,
    /** The index finds words by their start only. One that has since gone finds nothing there. */
    private readonly longWords: ReadonlySet<string>,
  ) {
    this.changed = new Set(cards.all());
    cards.onDelta(({ removed, added }) => {
      for (const card of removed.flat()) this.changed[this.ids.has(card) ? 'add' : 'delete'](card);
      for (const card of added.flat()) this.changed.add(card);
    });
  }

  static async of(cards: CardSet): Promise<SearchIndex> {
    const { default: Index } = await import('minisearch');
    const longWords = new Set<string>();
    const index = new Index<IndexedCard>({
      fields: Object.keys(BOOSTS),
      extractField: textOf,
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
        { boost: BOOSTS, processTerm: (word) => word },
      );
      if (found.length > 0) return found.flatMap(({ id }) => this.indexed.get(id as number) ?? []);
    }
    return [];
  }

  private update(): Work {
    const { cards, changed, ids, indexed, index } = this;
    return forEach(changed, (card) => {
      changed.delete(card);
      const id = ids.get(card);
      if (id === undefined) {
        this.lastId += 1;
        index.add({ id: this.lastId, card });
        ids.set(card, this.lastId);
        indexed.set(this.lastId, card);
      } else if (!cards.has(card)) {
        index.remove({ id, card });
        ids.delete(card);
        indexed.delete(id);
      }
    });
  }
}
