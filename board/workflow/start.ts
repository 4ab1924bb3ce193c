// What may start. `claim`, `goto`, `create`, the dispatcher and `why` all ask here.
import { type Card, isOpen } from '../model/card.js';
import { instantOf } from '../model/dates.js';
import { DISPATCHER } from '../model/dispatcher-name.js';
import type { ErrorJson } from '../model/errors.js';
import { closedGatesOf } from '../model/gates.js';
import { waitingPath } from '../model/graph.js';
import { hasLapsed, isMilestone } from '../model/milestones.js';
import { offerOf } from '../model/offer.js';
import { lateFrom, missedStartBy, pendingStartBy, periodOf, startByOf } from '../model/schedule.js';
import { pastMissedTurns } from '../model/turns.js';
import { isClosed } from '../model/status.js';
import { counted, excerpt } from '../model/text.js';
import { openBlockers } from './readiness.js';
import { awaitsRun } from './steps.js';
import { type BoardState, type Refused, refuse } from './workflow.js';

/** Why a card cannot start, and what would change that. */
export interface Hold {
  readonly reason: string;
  readonly fix: string;
}

type Board = Pick<BoardState, 'cards' | 'now' | 'isUnaccepted'>;

export const UNACCEPTED: Hold = {
  reason: 'only the new rules for reading this board make it ready',
  fix: 'See `init --dry-run`, then run `init` to accept them.',
};

export function asHold({ id }: Card, { message, hint }: ErrorJson): Hold {
  return { reason: message.replace(id, 'it').replace(/\.$/, ''), fix: hint };
}

function waitHold(card: Card): Hold | null {
  const { id, status, paused, waitingOn } = card;
  const unblock = `\`unblock ${id}\``;
  const answer = `Run \`answer ${id} TEXT\`, or ${unblock} to go on without an answer.`;
  if (paused) {
    const { by, reason } = paused;
    if (reason === null) return { reason: 'it is paused', fix: `Run ${unblock}.` };
    const see = `See \`show ${id}\`, then run`;
    const again =
      status === 'review' && offerOf(card)
        ? `\`complete ${id}\` to land it, or \`request-changes ${id} TEXT\` to send it back`
        : unblock;
    const fix =
      by === DISPATCHER
        ? `${see} ${again}.`
        : /[?？]/.test(reason)
          ? answer
          : `${see} ${unblock}, or \`answer ${id} TEXT\` if it needs a reply.`;
    return { reason: `it is paused: ${reason}`, fix };
  }
  const [message] = waitingOn;
  if (message === undefined) return null;
  const fix = `See \`supercode message show ${message}\`. ${answer}`;
  return { reason: `it is waiting on ${waitingOn.join(', ')}`, fix };
}

function statusHold({ id, status, archived }: Card): Hold {
  const fix =
    isClosed(status) || archived
      ? `Run \`reopen ${id}\` if it should run again.`
      : `Run \`goto ${id} todo\`.`;
  return { reason: `its status is ${archived ? 'archived' : status}`, fix };
}

function timeHold({ now }: Board, card: Card): Hold | null {
  if (card.notBefore === null || instantOf(card.notBefore) <= now) return null;
  const fix = periodOf(card)
    ? `Wait, or run \`goto ${card.id} running --force\` and do this turn by hand; a new Not before would move every turn.`
    : `Wait, or run \`set ${card.id} not_before none\`.`;
  return { reason: `it starts no earlier than ${card.notBefore}`, fix };
}

/** `counts` leaves some blockers out. */
function blockerHold(
  { cards }: Board,
  card: Card,
  counts: (blocker: string) => boolean = () => true,
): Hold | null {
  const blockers = openBlockers(card, cards).filter(counts);
  const gates = closedGatesOf(card, cards).filter(counts);
  if (blockers.length + gates.length === 0) return null;
  const [reason, waiter] =
    blockers.length > 0
      ? [`it is blocked by ${blockers.join(', ')}`, card.id]
      : [`its milestone waits for ${gates.join(', ')}`, 'MILESTONE'];
  return { reason, fix: `Finish those, or lift one with \`unlink BLOCKER ${waiter}\`.` };
}

/** Nobody works on a milestone. */
function milestoneHold(board: Board, card: Card): Hold | null {
  if (!isMilestone(card, board.cards)) return null;
  const { all, open } = board.cards.membersOf(card);
  const fix = `Add members with \`create TITLE --milestone ${card.id}\`, and close them.`;
  if (all.length === 0) return { reason: 'it is a milestone with no members yet', fix };
  if (open.length > 0) {
    return { reason: `it is a milestone with ${counted(open.length, 'open member')}`, fix };
  }
  const reason = 'it is a milestone, and waits for its review';
  return blockerHold(board, card) ?? { reason, fix: `Run \`complete ${card.id}\`.` };
}

/** A subtask is work on its card, so what keeps that card from starting holds it too. */
function headHold(board: Board, subtask: Card): Hold | null {
  const { cards } = board;
  const head = cards.headOf(subtask);
  if (!head) return null;
  // A blocker that itself waits for this work would hold it for ever.
  const counts = (id: string): boolean => {
    const blocker = cards.resolve(id);
    return !blocker || (blocker.subtaskOf !== head.id && !waitingPath(blocker, subtask, cards));
  };
  const hold =
    !isOpen(head) || head.status === 'triage'
      ? statusHold(head)
      : (waitHold(head) ??
        (head.status === 'todo'
          ? (timeHold(board, head) ?? blockerHold(board, head, counts))
          : null));
  return (
    hold && { ...hold, reason: `it is part of ${head.id}, which cannot start: ${hold.reason}` }
  );
}

/** What keeps a card from starting, whoever asks and whatever its status is. */
function holdOn(board: Board, card: Card): Hold | null {
  return (
    (isOpen(card) ? waitHold(card) : null) ??
    timeHold(board, card) ??
    milestoneHold(board, card) ??
    blockerHold(board, card) ??
    headHold(board, card) ??
    (board.isUnaccepted(card) ? UNACCEPTED : null)
  );
}

/** As `holdOn`. A run is opened only on a card in todo, so that no work is taken twice. */
export function holdOnRun(board: Board, card: Card): Hold | null {
  const isUnderReview = card.status === 'review' && board.cards.membersOf(card).open.length > 0;
  const isTodo = (card.status === 'todo' && !card.archived) || hasLapsed(card, board.cards);
  if (isTodo || isUnderReview) return holdOn(board, card);
  return (isOpen(card) ? waitHold(card) : null) ?? statusHold(card);
}

/** The card in the turn that can start now. Null if its firm `Start by` has passed. */
function inTime({ now, runsOf }: BoardState, card: Card): Card | null {
  if (missedStartBy(card, now, runsOf) === null) return card;
  const period = periodOf(card);
  const turn = period && pastMissedTurns(card, period, now);
  return turn && (turn.notBefore === null || instantOf(turn.notBefore) <= now) ? turn : null;
}

function tooLate(card: Card): Refused {
  const way = periodOf(card) ? 'Wait for its next turn' : 'Cancel it';
  const hint = `${way}, or run \`set ${card.id} start_by "TIME firm"\`.`;
  return refuse('would_miss_deadline', `${card.id} had to start by ${startByOf(card)?.time}`, hint);
}

export function staleRefusal(board: BoardState, card: Card): Refused | null {
  if (!board.isStale(card)) return null;
  const message = `${card.id} may be done already, since a save of an older text has not been merged yet`;
  return refuse('stale_save', message, 'Try again in a moment, or run `check`.');
}

/** The card as it starts, or why it cannot. One that recurs may move on past the turns it missed. */
export function startable(board: BoardState, card: Card, opensRun: boolean): Card | Refused {
  const stale = staleRefusal(board, card);
  if (stale) return stale;
  const isAwaited = opensRun && awaitsRun(board, card);
  if (opensRun && !isAwaited && card.status === 'running' && !card.archived) {
    const holder = board.runOn(card)?.actor ?? card.assignee ?? 'someone';
    const hint = `Take another card, or free this one with \`reclaim ${card.id}\`.`;
    return refuse('already_claimed', `${card.id} is already claimed by ${holder}`, hint);
  }
  const hold = opensRun && !isAwaited ? holdOnRun(board, card) : holdOn(board, card);
  if (hold)
    return refuse('not_ready', `${card.id} is not ready: ${excerpt(hold.reason, 200)}`, hold.fix);
  const head = board.cards.headOf(card);
  if (head && !inTime(board, head)) return tooLate(head);
  return inTime(board, card) ?? tooLate(card);
}

/** Refuses a card that would only be cancelled as late. One that recurs would just skip a turn. */
export function deadlineRefusal({ cards, now, runsOf }: BoardState, card: Card): Refused | null {
  const startBy = pendingStartBy(card, runsOf);
  if (!startBy?.isFirm) return null;
  const isPast = lateFrom(startBy) <= now && !periodOf(card);
  const isEarly = card.notBefore !== null && lateFrom(startBy) <= instantOf(card.notBefore);
  if (!isPast && !isEarly) return null;
  const cause = isPast ? 'has passed' : `is earlier than its Not before, ${card.notBefore}`;
  const message = `the card could never start: its firm Start by, ${startBy.time}, ${cause}`;
  const hint = cards.get(card.id)
    ? `Change that first, with \`set ${card.id} start_by "TIME firm"\`.`
    : 'Give a later --start-by, or leave --firm out.';
  return refuse('would_miss_deadline', message, hint);
}
