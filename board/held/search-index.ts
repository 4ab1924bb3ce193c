// A board's words. It is built when first asked, and from then on only changed cards are indexed.
import { setImmediate as otherCalls } from 'node:timers/promises';
import type MiniSearch from 'minisearch';
import type { CardSet } from '../model/card-set.js';
import type { Card } from '../model/card.js';
import { fold } from '../model/text.js';

const BOOSTS = { title: 4, names: 3, body: 1, comments: 1 };
/** How long indexing may keep other calls waiting. */
const SLICE_MS = 8;
const LONGEST_WORD = 40;
/** These scripts put no spaces between words, so each character and each pair of them counts as one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]+/gu;

interface Entry {
  readonly id: number;
  readonly card: Card;
}

function pairsOf(run: string): string {
  const characters = Array.from(run);
  return ` ${characters.map((each, at) => `${each} ${each}${characters[at + 1] ?? ''}`).join(' ')} `;
}

function wordsOf(text: string): string[] {
  const plain = /^[\t-~]*$/.test(text)
    ? text.toLowerCase()
    : fold(text).replaceAll(UNSPACED, pairsOf);
  return plain.match(/[\p{L}\p{N}]+|\p{Extended_Pictographic}/gu) ?? [];
}

function textOf({ id, card }: Entry, field: string): string | number {
  if (field === 'title') return card.title;
  if (field === 'names') return [card.name, card.alias, card.assignee, ...card.labels].join(' ');
  if (field === 'comments') return card.comments.map(({ body }) => body).join('\n');
  if (field !== 'body') return id;
  return [card.body, card.result, ...card.acceptance.map(({ text }) => text)].join('\n');
}

/** Numbers are never typos of each other, and short words are too like others. */
function slipsIn(word: string, most: number): number {
  return /\d/.test(word) || word.length < 4 ? 0 : most;
}

export class SearchIndex {
  private readonly ids = new Map<Card, number>();
  private readonly indexed = new Map<number, Card>();
  private lastId = 0;
  private version = -1;
  private updating: Promise<void> | null = null;

  private constructor(
    private readonly cards: CardSet,
    private readonly index: MiniSearch<Entry>,
  ) {}

  static async of(cards: CardSet): Promise<SearchIndex> {
    const { default: Index } = await import('minisearch');
    const index = new Index<Entry>({
      fields: Object.keys(BOOSTS),
      extractField: textOf,
      tokenize: wordsOf,
      processTerm: (word) => word.slice(0, LONGEST_WORD),
    });
    return new SearchIndex(cards, index);
  }

  /** The cards with all of these words, the best first. Read them before the next `await`. */
  async find(words: string): Promise<Card[]> {
    while (this.version !== this.cards.version) {
      await (this.updating ??= this.update().finally(() => (this.updating = null)));
    }
    const search = (slips: number): Card[] =>
      this.index
        .search(words, {
          boost: BOOSTS,
          combineWith: 'AND',
          prefix: (word) => word.length > 1,
          fuzzy: (word) => slipsIn(word, slips),
        })
        .flatMap(({ id }) => this.indexed.get(id as number) ?? []);
    // A word that is there as typed is not a typo. Two swapped letters are two slips.
    for (const slips of [0, 1]) {
      const found = search(slips);
      if (found.length > 0) return found;
    }
    return search(2);
  }

  private async update(): Promise<void> {
    const { cards, ids, indexed, index } = this;
    const { version } = cards;
    const all = cards.all();
    const added = all.filter((card) => !ids.has(card));
    const removed = [...ids].filter(([card]) => !cards.has(card));
    let sliceEnd = performance.now() + SLICE_MS;
    const steps = [
      ...removed.map(([card, id]) => (): void => {
        index.remove({ id, card });
        ids.delete(card);
        indexed.delete(id);
      }),
      ...added.map((card) => (): void => {
        const id = (this.lastId += 1);
        index.add({ id, card });
        ids.set(card, id);
        indexed.set(id, card);
      }),
    ];
    for (const step of steps) {
      step();
      if (performance.now() < sliceEnd) continue;
      await otherCalls();
      sliceEnd = performance.now() + SLICE_MS;
    }
    this.version = version;
  }
}
