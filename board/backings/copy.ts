// Fills a new store with a board's cards, and checks that it holds them.
import { differingParts, labelOf, partsOf, textOf } from '../model/card-parts.js';
import { type Card, type Family, revisionOf } from '../model/card.js';
import type { Backing, History } from './backing.js';
import type { BoardConfig } from './config.js';
import { ensureStore, openBacking } from './open.js';

function withStore<T>(config: BoardConfig, tag: string, work: (backing: Backing) => T): T {
  const backing = openBacking(config, tag);
  try {
    for (const source of backing.sources()) source.refresh(true);
    backing.absorb();
    return work(backing);
  } finally {
    backing.close();
  }
}

/** Line ends and outer spaces aside, since no text from a verb keeps those either. */
function wordsOf(card: Card, part: string): string {
  return textOf(partsOf(card).get(part)).replaceAll(/\s+/g, ' ').trim();
}

function differenceIn(wanted: Card, stored: Card | undefined): string | null {
  if (!stored) return `the id ${wanted.id}`;
  if (revisionOf(wanted) === revisionOf(stored)) return null;
  const comments = (card: Card): string =>
    JSON.stringify(card.comments.map(({ author, body }) => [author, body.match(/\S+/g)]));
  const part = differingParts(partsOf(wanted), partsOf(stored)).find((each) => {
    if (labelOf(each) === 'comment') return comments(wanted) !== comments(stored);
    // A subtask gets its key when it is first written.
    return (
      !(each === 'key' && wanted.key === null) && wordsOf(wanted, each) !== wordsOf(stored, each)
    );
  });
  return part === undefined ? null : `the ${labelOf(part)} of ${wanted.id}`;
}

/** Gives what a fresh load of the new store does not have as it was given. */
export function copyInto(
  config: BoardConfig,
  tag: string,
  families: readonly Family[],
  history: History,
): string[] {
  ensureStore(config);
  withStore(config, tag, (backing) => {
    backing.stage(families.map((after) => ({ before: null, after })));
    backing.prepare(history)?.commit();
  });
  return withStore(config, tag, ({ cards }) =>
    families.flat().flatMap((card) => differenceIn(card, cards.get(card.id)) ?? []),
  );
}
