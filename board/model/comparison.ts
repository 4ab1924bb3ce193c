// Compares logged facts with the cards as a save has left them. A chain is the facts of one part of
// one card. Facts are always newest first.
import { isComment, isSameValue, labelOf, partsOf, textOf, withParts } from './card-parts.js';
import type { Card, Comment } from './card.js';
import { type LoggedFact, type Loss, PINNED, WHOLE_CARD } from './facts.js';
import { grouped } from './grouped.js';
import { changedTwice } from './merge-card.js';
import { wordsIn } from './retitled.js';
import { revisionOf } from './revision.js';

type CardLookup = (id: string) => Card | undefined;
type Chain = readonly LoggedFact[];

function itemsOf(list: unknown): Set<string> {
  return new Set(Array.isArray(list) ? list.map(textOf) : []);
}

/** How many words only one of two values has. */
function wordsApart(one: unknown, other: unknown): number {
  const [ours, theirs] = [wordsIn(textOf(one)), wordsIn(textOf(other))];
  return ours.size + theirs.size - 2 * [...ours].filter((word) => theirs.has(word)).length;
}

export class Comparison {
  private readonly parts = new Map<Card, ReturnType<typeof partsOf>>();

  constructor(
    private readonly saved: CardLookup,
    /** The cards before the save, if an owner had read them. */
    private readonly earlier: CardLookup,
    private readonly isIdWritten: (card: Card) => boolean,
  ) {}

  /** The chains whose last written value is no longer there. */
  broken(facts: readonly LoggedFact[]): Chain[] {
    const chains = grouped(facts, ({ card, part }) => `${card}\n${part}`).values();
    return [...chains].filter(([newest]) => newest && !this.shows(newest, 'after'));
  }

  /** The facts of a broken chain that the save has undone, or removed with their card. */
  takenBack(chain: Chain, all: readonly LoggedFact[]): Chain {
    const [newest] = chain;
    const card = newest && this.saved(newest.card);
    if (!newest || !card) return chain;
    if (isComment(newest.part) && this.isReworded(newest, card, all)) return [];
    if (!Array.isArray(newest.after)) {
      return chain.slice(0, chain.findIndex((fact) => this.shows(fact, 'before')) + 1);
    }
    const [saved, written] = [itemsOf(this.partOf(card, newest.part)), itemsOf(newest.after)];
    const changed = [...saved, ...written].filter((item) => saved.has(item) !== written.has(item));
    return chain.filter(({ before, after }) => {
      const [was, is] = [itemsOf(before), itemsOf(after)];
      return changed.some(
        (item) => was.has(item) === saved.has(item) && is.has(item) === written.has(item),
      );
    });
  }

  /** The newest fact of a broken chain, if the save has a value that owes nothing to it. */
  replaced(chain: Chain, all: readonly LoggedFact[]): LoggedFact | undefined {
    const [fact] = chain;
    const card = fact && this.saved(fact.card);
    if (!fact || !card || isComment(fact.part) || Array.isArray(fact.after)) return undefined;
    const value = this.partOf(card, fact.part);
    const isBuiltOn = wordsApart(value, fact.after) < wordsApart(value, fact.before);
    const isInComment = card.comments.some(
      ({ body }) =>
        body.includes(changedTwice(labelOf(fact.part))) && body.includes(textOf(fact.after)),
    );
    return isBuiltOn || isInComment || this.takenBack(chain, all).length > 0 ? undefined : fact;
  }

  /** The newest write that the editor has seen for certain, since nobody types its text by chance. */
  lastSeen(facts: readonly LoggedFact[]): number {
    const isProof = (fact: LoggedFact): boolean =>
      (isComment(fact.part) || fact.part === WHOLE_CARD || fact.part === PINNED) &&
      fact.after !== null &&
      this.shows(fact, 'after');
    return facts.find(isProof)?.write ?? 0;
  }

  losses(chains: readonly Chain[]): Loss[] {
    const oldestFirst = chains
      .flat()
      .toReversed()
      .toSorted((a, b) => a.write - b.write);
    return [...grouped(oldestFirst, ({ card }) => card)].flatMap(([id, facts]): Loss[] => {
      const saved = this.saved(id);
      const whole = facts.findLast(({ part }) => part === WHOLE_CARD);
      const parts = facts.filter((fact) => fact.write > (whole?.write ?? 0));
      const written = (card: Card): Card =>
        withParts(
          card,
          parts.map(({ part, after }) => [part, after]),
        );
      if (saved && whole) return [{ id, base: saved, wrote: null }];
      if (saved) {
        const wrote = written(saved);
        return revisionOf(wrote) === revisionOf(saved) ? [] : [{ id, base: saved, wrote }];
      }
      const wrote = this.earlier(id) ?? (whole?.after ? written(whole.after as Card) : null);
      return wrote ? [{ id, base: null, wrote }] : [];
    });
  }

  /** Whether the comment is still there in other words: one of its author and time that no write made. */
  private isReworded(
    { card: id, after }: LoggedFact,
    card: Card,
    all: readonly LoggedFact[],
  ): boolean {
    const { author, createdAt } = (after ?? {}) as Partial<Comment>;
    return card.comments.some(
      (comment) =>
        comment.author === author &&
        comment.createdAt === createdAt &&
        !all.some((fact) => fact.card === id && isSameValue(fact.after, comment)),
    );
  }

  private partOf(card: Card, part: string): unknown {
    const parts = this.parts.get(card) ?? partsOf(card);
    this.parts.set(card, parts);
    return parts.get(part);
  }

  private shows(fact: LoggedFact, side: 'before' | 'after'): boolean {
    const card = this.saved(fact.card);
    if (fact.part === WHOLE_CARD) return (card === undefined) === (fact[side] === null);
    if (!card) return false;
    if (fact.part === PINNED) return this.isIdWritten(card) === fact[side];
    return isSameValue(this.partOf(card, fact.part), fact[side]);
  }
}
