import type { CardSet } from './card-set.js';
import { type Card, isOpen } from './card.js';
import { MILESTONE, ownField } from './fields.js';
import { blockersOf, describeCycle, findCycles } from './graph.js';
import { hasLapsed } from './milestones.js';
import { openBlockers } from './readiness.js';
import { periodOf, scheduleFaults } from './schedule.js';
import { excerpt } from './text.js';

export interface Location {
  readonly path: string;
  readonly line: number | null;
}

/** Something wrong or odd in a board. The message gives the cause and the fix. */
export interface Problem extends Location {
  readonly code: string;
  readonly severity: 'error' | 'warning';
  readonly message: string;
  /** The card that an error keeps from being picked up. */
  readonly cardId?: string;
}

/** A problem that no backing sees. It names cards by id, so it outlives edits that leave links alone. */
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

export type Locate = (card: Card, part?: 'blockers') => Location;

export function describeLocation({ path, line }: Location): string {
  return line === null ? path : `${path}:${line}`;
}

export function describeProblem(problem: Location & { readonly message: string }): string {
  return `${describeLocation(problem)}: ${problem.message}`;
}

export function findLinkProblems(cards: CardSet): LinkProblem[] {
  const problems: LinkProblem[] = [];
  for (const [name, [first]] of cards.duplicates()) {
    if (first) problems.push({ code: 'duplicate_id', cardId: first.id, detail: name });
  }
  for (const card of cards.all()) {
    for (const reference of card.blockedBy) {
      const count = cards.named(reference).length;
      if (count === 1 || card.archived) continue;
      const code = count === 0 ? 'dangling_blocker' : 'ambiguous_blocker';
      problems.push({ code, cardId: card.id, detail: excerpt(reference) });
    }
    if (card.archived) continue;
    for (const detail of scheduleFaults(card))
      problems.push({ code: 'bad_field', cardId: card.id, detail });
    const milestone = ownField(card, MILESTONE);
    if (milestone !== undefined && !cards.milestoneOf(card)) {
      problems.push({ code: 'unknown_milestone', cardId: card.id, detail: excerpt(milestone) });
    }
  }
  for (const cycle of findCycles(cards)) {
    const card = cycle.find((member) => member.blockedBy.length > 0) ?? cycle[0];
    if (card) problems.push({ code: 'cycle', cardId: card.id, detail: describeCycle(cycle) });
  }
  return problems;
}

export function placeLinkProblem(problem: LinkProblem, cards: CardSet, locate: Locate): Problem[] {
  const { code, cardId, detail } = problem;
  if (code === 'duplicate_id') {
    const [first, ...others] = inFileOrder(cards.named(detail), locate);
    if (!first) return [];
    const name = first.id.toLowerCase() === detail ? first.id : detail;
    const message = `${name} also names the card at ${describeLocation(locate(first))}; change or remove one of the two`;
    return others.map((card) => ({ code, severity: 'error', message, cardId, ...locate(card) }));
  }
  const card = cards.get(cardId);
  if (!card) return [];
  const quoting = /^\p{L}+$/u.test(detail) ? ', or put a title in quotes' : '';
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

export function inFileOrder(cards: readonly Card[], locate: Locate): Card[] {
  return cards.toSorted((a, b) => (locate(a).line ?? 0) - (locate(b).line ?? 0));
}

/** What a verb would have refused but a hand edit may do. */
export function findOddities(cards: CardSet, locate: Locate): Problem[] {
  const problems: Problem[] = [];
  const warn = (card: Card, code: string, message: string): void => {
    problems.push({ code, severity: 'warning', message, ...locate(card) });
  };
  for (const card of cards.all()) {
    if (card.archived) continue;
    const blockers = openBlockers(card, cards);
    if (hasLapsed(card, cards)) {
      const cause = `the milestone ${card.id} says done, but has members that its review did not cover`;
      warn(card, 'review_lapsed', `${cause}; run \`complete ${card.id}\` once they are closed`);
    } else if (card.status === 'done') {
      const open = [
        ...blockers,
        ...cards
          .subtasksOf(card)
          .filter(isOpen)
          .map(({ id }) => id),
      ];
      if (open.length > 0) {
        const cause = `${card.id} is done while ${excerpt(open.join(', '))} is not`;
        warn(card, 'done_early', `${cause}; finish or cancel that, or run \`reopen ${card.id}\``);
      }
    } else if (isOpen(card)) {
      const message = hopelessWaitOf(card, cards);
      if (message !== null) warn(card, 'blocker_cancelled', message);
    }
  }
  return problems;
}

/** Says so if an open card waits for one that will never be done. */
export function hopelessWaitOf(card: Card, cards: CardSet): string | null {
  const blockers = blockersOf(card, cards);
  const cancelled = blockers.find(({ status }) => status === 'cancelled');
  if (cancelled) {
    const fix = `run \`unlink ${cancelled.id} ${card.id}\` or reopen it`;
    return `${card.id} waits for ${cancelled.id}, which is cancelled; ${fix}`;
  }
  const recurring = [...blockers, ...cards.membersOf(card).open].find(
    (each) => isOpen(each) && periodOf(each),
  );
  if (!recurring) return null;
  const { id } = recurring;
  const fix = blockers.includes(recurring) ? `unlink ${id} ${card.id}` : `set ${id} milestone none`;
  return `${card.id} waits for ${id}, which recurs and so is never done; run \`${fix}\``;
}
