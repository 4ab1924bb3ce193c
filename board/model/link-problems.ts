// Problems between cards, which no backing sees: shared ids, unknown references and cycles.
import { isSameValue } from './card-parts.js';
import type { CardSet, Delta } from './card-set.js';
import { BLANK_CARD, type Card } from './card.js';
import { unreadableFields, valueOf } from './fields.js';
import { describeCycle, findCycles } from './graph.js';
import { type Locate, type Problem, describeLocation, inFileOrder } from './problems.js';
import { excerpt } from './text.js';
import { type Work, atOnce, forEach } from './work.js';

/** It names cards by id and has no line, so it stays true through edits that leave links alone. */
export interface LinkProblem {
  readonly code:
    | 'duplicate_id'
    | 'dangling_blocker'
    | 'ambiguous_blocker'
    | 'cycle'
    | 'unknown_milestone'
    | 'bad_field';
  readonly cardId: string;
  readonly detail: string;
}

/** Only a card with blockers or `fields` can have a problem, and every cycle has such a card. */
function linkedCards(cards: CardSet): Card[] {
  return cards
    .all()
    .filter((card) => card.blockedBy.length > 0 || card.fields !== BLANK_CARD.fields);
}

/** The shared names, the problems of these cards, and the cycles that they lead to. */
export function findLinkProblems(
  cards: CardSet,
  among: readonly Card[] = linkedCards(cards),
): LinkProblem[] {
  return atOnce(findingLinkProblems(cards, among));
}

function* findingLinkProblems(cards: CardSet, among: readonly Card[]): Work<LinkProblem[]> {
  const problems: LinkProblem[] = [];
  yield* forEach(among, (card) => {
    if (card.archived) return;
    const report = (code: LinkProblem['code'], detail: string): void =>
      void problems.push({ code, cardId: card.id, detail });
    for (const reference of card.blockedBy) {
      const count = cards.named(reference).length;
      if (count !== 1) report(count ? 'ambiguous_blocker' : 'dangling_blocker', excerpt(reference));
    }
    for (const detail of unreadableFields(card)) report('bad_field', detail);
    const milestone = valueOf(card, 'milestone');
    if (milestone !== null && !cards.resolve(milestone)) {
      report('unknown_milestone', excerpt(milestone));
    }
  });
  const duplicates = cards.sharedNames().map((detail): LinkProblem => {
    return { code: 'duplicate_id', cardId: cards.sharing(detail)[0]?.id ?? '', detail };
  });
  const cycles = findCycles(cards, among).map((cycle): LinkProblem => {
    const card = cycle.find((member) => member.blockedBy.length > 0) ?? cycle[0];
    return { code: 'cycle', cardId: card?.id ?? '', detail: describeCycle(cycle) };
  });
  return [...duplicates, ...problems, ...cycles];
}

export function placeLinkProblem(problem: LinkProblem, cards: CardSet, locate: Locate): Problem[] {
  const { code, cardId, detail } = problem;
  if (code === 'duplicate_id') {
    const [first, ...others] = inFileOrder(cards.sharing(detail), locate);
    if (!first) return [];
    const name = first.id.toLowerCase() === detail ? first.id : detail;
    const message = `${name} also names the card at ${describeLocation(locate(first))}; change or remove one of the two`;
    return others.map((card) => ({ code, severity: 'error', message, cardId, ...locate(card) }));
  }
  const card = cards.get(cardId);
  if (!card) return [];
  const quoting = /^\p{L}+$/u.test(detail) ? ', or put a title of several words in quotes' : '';
  const message = {
    dangling_blocker: `${cardId} is blocked by ${detail}, which is not on the board; correct or remove it${quoting}`,
    ambiguous_blocker: `${cardId} is blocked by ${detail}, which names several cards; use an id that names one`,
    cycle: `these cards wait for each other: ${detail}; remove one of the links`,
    unknown_milestone: `${cardId} is in the milestone ${detail}, which names no single card; add that card, or correct the line`,
    bad_field: `${detail}; correct or remove that line of ${cardId}`,
  }[code];
  // A word such as `v1.0` may be no more than a note, and an id cannot be.
  const severity = code === 'unknown_milestone' && !/^t\\?[_-]/i.test(detail) ? 'warning' : 'error';
  const isInLinks = code !== 'unknown_milestone' && code !== 'bad_field';
  return [{ code, severity, message, cardId, ...locate(card, isInLinks ? 'blockers' : undefined) }];
}

/** Past this many changed cards, checking the whole board is as quick as checking around each. */
const MOST_TRACKED = 64;
const LINKING_PARTS = [
  'id',
  'alias',
  'name',
  'key',
  'title',
  'archived',
  'blockedBy',
  'fields',
] as const;

function hasSameLinks(one: Card, other: Card): boolean {
  return LINKING_PARTS.every((part) => isSameValue(one[part], other[part]));
}

/** A board's link problems, kept current from its deltas. */
export class LinkProblems {
  private known: LinkProblem[] | null = null;
  /** Old and new versions of the cards whose links have changed since `known` was found. */
  private changed: Card[] = [];

  constructor(private readonly cards: CardSet) {
    cards.onDelta((delta) => this.track(delta));
  }

  current(): readonly LinkProblem[] {
    if (this.known && this.changed.length > 0 && !this.standsStill(this.known)) this.known = null;
    this.changed = [];
    return (this.known ??= findLinkProblems(this.cards));
  }

  /** Does ahead what would make `current` slow. The cards must not change meanwhile. */
  *checking(): Work {
    if (this.known) return;
    this.known = yield* findingLinkProblems(this.cards, linkedCards(this.cards));
    this.changed = [];
  }

  private track({ removed, added }: Delta): void {
    if (this.changed.length + removed.length + added.length > MOST_TRACKED) this.known = null;
    if (!this.known) return;
    const [before, after] = [removed.flat(), added.flat()];
    const isSame =
      before.length === after.length &&
      before.every((card, at) => hasSameLinks(card, after[at] ?? card));
    if (!isSame) this.changed = this.changed.concat(before, after);
  }

  /** Checks the changed cards, their neighbours and the cards that had problems, and no others. */
  private standsStill(known: readonly LinkProblem[]): boolean {
    const { cards } = this;
    const neighbours = this.changed.flatMap((card) => [
      ...cards.withName(card.id),
      ...cards.referringTo(card),
      ...cards.namingAsMilestone(card),
      ...[cards.milestoneOf(card) ?? []].flat(),
    ]);
    const troubled = known.flatMap(({ cardId }) => cards.withName(cardId));
    return isSameValue(findLinkProblems(cards, [...new Set([...troubled, ...neighbours])]), known);
  }
}
