import type { CardJson } from '../../contract/results.js';
import type { Parsed } from '../../contract/verbs.js';
import type { HeldBoard } from '../../held/held-board.js';
import { SearchIndex } from '../../held/search-index.js';
import type { Card } from '../../model/card.js';
import { counted } from '../../model/text.js';
import type { View } from '../context.js';
import { presentCards } from '../present.js';
import { whereFilter } from '../where.js';

const DEFAULT_LIMIT = 50;

const indexes = new WeakMap<HeldBoard, Promise<SearchIndex>>();

/** A card that the words name, by its id or the start of that, comes first. */
export async function cardsWith({ board, cards }: View, words: string): Promise<Card[]> {
  const index = indexes.get(board) ?? SearchIndex.of(cards);
  indexes.set(board, index);
  let found = await (await index).find(words);
  while (board.isMidChange) {
    await board.readyToRead();
    found = await (await index).find(words);
  }
  return [...new Set([...cards.matching(words), ...found])];
}

export async function search(view: View, input: Parsed<'search'>): Promise<CardJson[]> {
  const { words, limit, where } = input;
  const all = await cardsWith(view, words.join(' '));
  const found = all.filter(whereFilter(view, where, 'warn', 'all'));
  if (limit === undefined && found.length > DEFAULT_LIMIT) {
    view.warn(
      `these are the best ${DEFAULT_LIMIT} of ${counted(found.length, 'card')}; --limit gives more`,
    );
  }
  return presentCards(view, found.slice(0, limit ?? DEFAULT_LIMIT));
}
