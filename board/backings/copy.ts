// Fills a new store with a board's cards, and checks that it holds them.
import { differingParts, labelOf, partsOf, textOf } from '../model/card-parts.js';
import { type Card, type Family, revisionOf } from '../model/card.js';
import { WorkflowError } from '../model/errors.js';
import { normalizeText } from '../model/text.js';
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

/** White space as a verb would have stored it, which is all that markdown can hold. */
function tidied(card: Card): Card {
  const line = (text: string): string => text.trim().replaceAll(/\s*[\r\n]\s*/g, ' ');
  return {
    ...card,
    title: line(card.title),
    body: normalizeText(card.body),
    result: normalizeText(card.result ?? '') || null,
    assignee: line(card.assignee ?? '') || null,
    paused: card.paused && { ...card.paused, reason: line(card.paused.reason ?? '') || null },
    acceptance: card.acceptance.map((item) => ({ ...item, text: line(item.text) })),
    comments: card.comments.map((comment) => ({ ...comment, body: normalizeText(comment.body) })),
    fields: Object.fromEntries(Object.entries(card.fields).map(([key, v]) => [key, line(v)])),
  };
}

/** Leaves out the families that the backing refuses, which the comparison then names. */
function stageWhatFits(backing: Backing, families: readonly Family[]): void {
  try {
    backing.stage(families.map((after) => ({ before: null, after })));
  } catch (error) {
    if (!(error instanceof WorkflowError) || error.code !== 'unwritable') throw error;
    if (families.length <= 1) return;
    stageWhatFits(backing, families.slice(0, families.length >> 1));
    stageWhatFits(backing, families.slice(families.length >> 1));
  }
}

function wordsOf(card: Card, part: string): string {
  return textOf(partsOf(card).get(part) ?? '')
    .replaceAll(/\s+/g, ' ')
    .trim();
}

function differenceIn(wanted: Card, stored: Card | undefined): string | null {
  if (!stored) return `the card ${wanted.id}`;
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
    const fit = config.backing === 'markdown' ? tidied : (card: Card): Card => card;
    stageWhatFits(
      backing,
      families.map(([head, ...subtasks]) => [fit(head), ...subtasks.map(fit)]),
    );
    backing.prepare(history)?.commit();
  });
  return withStore(config, tag, ({ cards }) =>
    families.flat().flatMap((card) => differenceIn(card, cards.get(card.id)) ?? []),
  );
}
