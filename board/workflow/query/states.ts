// What `is:` asks for: the states that follow from a card, the other cards and the time.
import { type Card, isOpen, isWaiting } from '../../model/card.js';
import { isDueSoon, isOverdue } from '../../model/due.js';
import { valueOf } from '../../model/fields.js';
import { closedGatesOf } from '../../model/gates.js';
import { blockersOf } from '../../model/graph.js';
import { isFinished, isMilestone } from '../../model/milestones.js';
import { isSameName } from '../../model/notation.js';
import { isLanding } from '../../model/offer.js';
import { statusOf } from '../readiness.js';
import type { QueryContext } from './keys.js';

export type Test = (card: Card) => boolean;

interface State {
  /** For suggestions and the manual. */
  readonly about: string;
  testOn(board: QueryContext): Test;
}

/** As `--status`: the status that verbs show, or the one that the card stores. */
export function statusTest({ cards, now }: QueryContext, wanted: string): Test {
  return (card) => card.status === wanted || statusOf(card, cards, now) === wanted;
}

function status(name: string, about: string): State {
  return { about, testOn: (board) => statusTest(board, name) };
}

export const STATES: Readonly<Record<string, State>> = {
  open: { about: 'neither done, cancelled nor archived', testOn: () => isOpen },
  closed: { about: 'not open', testOn: () => (card) => !isOpen(card) },
  mine: {
    about: 'assigned to you',
    testOn:
      ({ actor }) =>
      (card) =>
        isSameName(card.assignee, actor),
  },
  overdue: {
    about: 'open, and past its due date',
    testOn: (board) => (card) => isOverdue(card, board),
  },
  'due-soon': {
    about: 'open, and due within three days',
    testOn: (board) => (card) => isDueSoon(card, board),
  },
  blocked: {
    about: 'open, and paused or waiting for a card or a message',
    testOn:
      ({ cards }) =>
      (card) =>
        isOpen(card) &&
        (isWaiting(card) ||
          card.blockedBy.some((reference) => !isFinished(cards.resolve(reference), cards)) ||
          closedGatesOf(card, cards).length > 0),
  },
  blocking: {
    about: 'not finished, and a blocker of an open card',
    testOn({ cards }) {
      const waiting = cards.all().filter((card) => card.blockedBy.length > 0 && isOpen(card));
      const blockers = new Set(
        waiting.flatMap((card) => blockersOf(card, cards)).map(({ id }) => id),
      );
      return (card) => blockers.has(card.id) && !isFinished(card, cards);
    },
  },
  paused: { about: 'paused', testOn: () => (card) => card.paused !== null },
  ready: status('ready', 'can be started'),
  scheduled: status('scheduled', 'waits for its Not before'),
  running: status('running', 'being worked on'),
  landing: { about: 'approved, and yet to land', testOn: () => isLanding },
  done: status('done', 'done'),
  cancelled: status('cancelled', 'cancelled'),
  archived: { about: 'archived', testOn: () => (card) => card.archived },
  recurring: { about: 'has an Every', testOn: () => (card) => valueOf(card, 'every') !== null },
  milestone: {
    about: 'a milestone',
    testOn:
      ({ cards }) =>
      (card) =>
        isMilestone(card, cards),
  },
  subtask: { about: 'part of another card', testOn: () => (card) => card.subtaskOf !== null },
};
