// The one way in which a card changes its status. Every verb, the dispatcher, MCP and the page ask
// here, so a move is allowed or refused alike for all of them.
import { type Card, type Family, isOpen, isPutAway, withComment } from '../model/card.js';
import { type CardChange, change, created } from '../model/change.js';
import { type EventKind, kindOfChange } from '../model/events.js';
import { valueOf, withValue } from '../model/fields.js';
import { hasLapsed, isDone } from '../model/milestones.js';
import { isLanding } from '../model/offer.js';
import { hasOpenPull } from '../model/pull-state.js';
import type { Run } from '../model/run.js';
import { type WorkflowStatus, isClosed } from '../model/status.js';
import { excerpt, isOneLine } from '../model/text.js';
import { NOBODY, closed, closedRefusal, halted, handedBack, released } from './card-states.js';
import { workflowRefusal } from './enforcement.js';
import { finish, finishAgain, landing, unfinishedParts, unfinishedRefusal } from './finish.js';
import { handBack, withStep } from './handover.js';
import { withLane } from './lanes.js';
import { endsWait, milestoneRefusal } from './named-moves.js';
import { statusOf } from './readiness.js';
import { deadlineRefusal, staleRefusal, startable } from './start.js';
import {
  type Actor,
  type BoardState,
  type Refused,
  type Target,
  type Transition,
  refuse,
} from './workflow.js';

type Rule = (board: BoardState, card: Card, target: Target, actor: Actor) => Transition;

/** A card goes into the archive and comes out of it together with its subtasks. */
function withSubtasks({ cards }: BoardState, kind: EventKind, card: Card, after: Card): Transition {
  const { archived } = after;
  if (card.subtaskOf !== null && card.archived !== archived) {
    const message = `${card.id} is a subtask, and is archived only with its card`;
    return refuse('wrong_status', message, `Do this to ${card.subtaskOf} instead.`);
  }
  const subtasks = cards
    .subtasksOf(card)
    .flatMap((each) => change(archived ? 'archived' : 'edited', each, { ...each, archived }));
  return { changes: [...change(kind, card, after), ...subtasks] };
}

/** A closed or archived card, back on the board as `after`. */
function reopened(board: BoardState, card: Card, after: Card): Transition {
  const back = { ...after, archived: false };
  const kind = card.status === after.status ? 'edited' : 'promoted';
  return deadlineRefusal(board, back) ?? withSubtasks(board, kind, card, back);
}

/** Going to a status takes a card out of the Blocked lane, so it lifts a pause. */
function moved(
  board: BoardState,
  card: Card,
  wanted: Card,
  more: Partial<CardChange> = {},
): Transition {
  const after = { ...wanted, paused: null };
  if (!isOpen(card)) return reopened(board, card, after);
  const kind = kindOfChange(card, after) ?? 'edited';
  return { changes: [{ kind, before: card, after, sets: ['status'], ...more }] };
}

function releaseRecord(reason: string | null = null): Partial<CardChange> & { kind: EventKind } {
  return { kind: 'reclaimed', payload: { reason }, report: { summary: reason }, endsRun: true };
}

/** With a reason, a card in review goes back for changes. */
function toTodo(board: BoardState, card: Card, { reason }: Target, actor: Actor): Transition {
  const back: Card = { ...handedBack(card), status: 'todo' };
  if (card.status === 'running') {
    return moved(board, card, released(back, board.runOn(card)), releaseRecord(reason));
  }
  if (reason === undefined) return moved(board, card, back);
  const commented = withComment({ ...back, paused: null }, actor.name, reason, board.now);
  const sentBack = (after: Card): CardChange[] =>
    change('changes_requested', card, after, { report: { summary: reason } });
  const { all, open } = board.cards.membersOf(card);
  if (all.length === 0 || open.length > 0) return { changes: sentBack(commented) };
  // A milestone has no implementer, so with nothing open it would only be reviewed again.
  if (actor.role) {
    const why = `changes were asked for; add a card with --milestone ${card.id}`;
    return { changes: sentBack({ ...commented, paused: { by: actor.name, reason: why } }) };
  }
  const warning = `${card.id} stays in review until it has an open member; add one with --milestone`;
  return { changes: sentBack(commented), warning };
}

function toRunning(
  board: BoardState,
  card: Card,
  { run, force, edited = card }: Target,
): Transition {
  const isThere = statusOf(card, board.cards, board.now) === 'running' && !run;
  const turn = force || isThere ? card : startable(board, card, run !== undefined);
  if ('refusal' in turn) return turn;
  const marked = withValue(turn, 'claimedBy', valueOf(edited, 'claimedBy'));
  const started: Card = { ...handedBack(marked), status: 'running' };
  if (!run) return moved(board, card, started);
  const assignee = started.assignee ?? run.actor;
  const opens: Run = { ...run, assigned: started.assignee === null ? 1 : 0 };
  return moved(board, card, { ...started, assignee }, { kind: 'claimed', opens });
}

function toReview(board: BoardState, card: Card, target: Target): Transition {
  const { edited = card, reviewer = null, summary } = target;
  const after: Card = {
    ...edited,
    status: 'review',
    assignee: reviewer ?? card.assignee,
    // In a second request the assignee is a reviewer already.
    implementer: card.implementer ?? (reviewer === null ? null : (card.assignee ?? NOBODY)),
    result: summary || card.result,
  };
  return moved(board, card, after, { report: { summary: summary || null } });
}

function toReviewing(board: BoardState, card: Card, { run, edited = card }: Target): Transition {
  if (statusOf(card, board.cards, board.now) !== 'review') return notInReview(card);
  const opens = run && ({ ...run, inReview: 1 } as const);
  const after: Card = { ...edited, status: 'review' };
  return staleRefusal(board, card) ?? { changes: change('claimed', card, after, { opens }) };
}

/** A reason that does not fit the field's one line is kept whole as a comment. */
function toPaused(board: BoardState, card: Card, target: Target, actor: Actor): Transition {
  const { edited = card, reason: given } = target;
  const text = given?.trim() ?? null;
  const reason = text === null || isOneLine(text) ? text : excerpt(text, 200);
  const paused = (text === null && card.paused) || { by: actor.name, reason };
  const held = { ...halted(edited), paused };
  // A worker's question is a comment too, so that it can be answered in any clone.
  const isComment = given !== undefined && (reason !== text || actor.role !== undefined);
  const after = isComment ? withComment(held, actor.name, given, board.now) : held;
  const more = { payload: { reason }, report: { summary: reason } };
  return closedRefusal(card) ?? { changes: change('blocked', card, after, more) };
}

const RULES: Readonly<Record<Target['to'], Rule>> = {
  triage: (board, card) => moved(board, card, { ...handedBack(card), status: 'triage' }),
  todo: toTodo,
  running: toRunning,
  review: toReview,
  reviewing: toReviewing,
  paused: toPaused,
  done(board, card, target, actor) {
    if (card.status === 'done' && isLanding(card)) return finishAgain(card, target);
    const isThere = isDone(card, board.cards) && !target.from;
    return isThere ? reopened(board, card, card) : finish(board, card, target, actor);
  },
  landing: (board, card) => ({ changes: landing(board, card) }),
  cancelled: (_board, card, { edited = card }) =>
    (card.status === 'cancelled' ? null : closedRefusal(card)) ?? {
      changes: change('archived', card, closed(edited, 'cancelled')),
    },
  archived(board, card) {
    const isUndone = isOpen(card) || hasLapsed(card, board.cards);
    const shut = isUndone ? closed(card, 'cancelled') : card;
    return withSubtasks(board, 'archived', card, { ...shut, archived: true });
  },
  unarchived(board, card) {
    if (card.archived) return reopened(board, card, card);
    const hint = isPutAway(card)
      ? `It is cancelled: use \`reopen ${card.id}\`.`
      : 'It is on the board.';
    return refuse('wrong_status', `${card.id} is not in the archive`, hint);
  },
  released(board, card, { reason }) {
    const run = board.runOn(card);
    if (run || card.status === 'running') {
      return { changes: [{ before: card, after: released(card, run), ...releaseRecord(reason) }] };
    }
    return refuse(
      'wrong_status',
      `${card.id} is ${card.status}, not running`,
      'There is nothing to reclaim.',
    );
  },
  waiting: (_board, card, { edited = card }) =>
    closedRefusal(card) ?? { changes: change('blocked', card, halted(edited)) },
  resumed: (_board, card, { edited = card }) => ({
    changes: change('unblocked', card, { ...edited, paused: null }),
  }),
};

const STOPS: readonly Target['to'][] = ['paused', 'waiting', 'released'];

function notInReview({ id, status, archived }: Card): Refused {
  const message = `${id} is ${archived ? 'archived' : status}, not in review`;
  return refuse('wrong_status', message, 'Use `comment` to leave a note on it.');
}

function originRefusal(
  { cards, now }: BoardState,
  card: Card,
  { from, to }: Target,
): Refused | null {
  if (from === 'open')
    return to === 'done' && (hasLapsed(card, cards) || isLanding(card))
      ? null
      : closedRefusal(card);
  if (from === 'closed' && isOpen(card)) {
    const message = `${card.id} is ${card.status}, so it is open already`;
    return refuse('wrong_status', message, `To move it, use \`goto ${card.id} todo\`.`);
  }
  if (from !== 'review') return null;
  const isInReview = [card.status, statusOf(card, cards, now)].includes('review') && !card.archived;
  return isInReview ? null : notInReview(card);
}

/** The changes that take `card` to `target`, or why `actor` may not do that. It is pure. */
export function transition(
  board: BoardState,
  card: Card,
  target: Target,
  actor: Actor,
): Transition {
  const result =
    handBack(board, card, target, actor) ??
    originRefusal(board, card, target) ??
    (actor.role ? null : milestoneRefusal(board, card, target)) ??
    RULES[target.to](board, card, target, actor);
  if ('refusal' in result) return result;
  const asked = card.subtaskOf === null ? target.lane : undefined;
  const changes = [...result.changes];
  const at = changes.findIndex(({ before }) => before === card);
  const given = changes[at];
  const isWaitOver = !actor.role && endsWait(board, card, target);
  if (given) {
    const after = isWaitOver && given.after ? { ...given.after, waitingOn: [] } : given.after;
    const wanted = { ...given, after, lane: given.lane ?? asked, ...target.record };
    const own = (changes[at] = withLane(board, withStep(board, wanted, target, actor)));
    // A worker that is stuck or has a question must be able to stop.
    const isStop = actor.role !== undefined && STOPS.includes(target.to);
    // Work that a worker sends back must not wait, or two full lanes could wait for each other.
    const isSentBack = actor.role !== undefined && target.from === 'review';
    const passesLimit = target.force === true || target.passesLimit === true || isSentBack;
    const refused = isStop ? null : workflowRefusal(board, own, actor, { passesLimit });
    if (refused) return refused;
  }
  if (isWaitOver)
    return { changes, warning: `${card.id} no longer waits for ${card.waitingOn.join(', ')}` };
  const isClosing = given?.after && isOpen(card) && !isOpen(given.after) && actor.role !== 'land';
  if (isClosing && hasOpenPull(card))
    return {
      changes,
      warning: `${excerpt(card.pr ?? '', 200)} stays open, and will not be merged`,
    };
  const isDropped = isLanding(card) && (target.to === 'archived' || target.to === 'cancelled');
  const warning = `${card.id} was approved and had not landed; now it will not`;
  return isDropped ? { changes, warning } : { ...result, changes };
}

/** As `transition`, for a new card that is to begin at a status. */
export function admission(
  board: BoardState,
  [card, ...subtasks]: Family,
  {
    status,
    lane,
    group,
    force,
  }: Pick<Target, 'lane' | 'force'> & Pick<CardChange, 'group'> & { status: WorkflowStatus },
  actor: Actor,
): Transition {
  const turn = status === 'running' && !force ? startable(board, card, false) : card;
  if ('refusal' in turn) return turn;
  const parts = status === 'done' && !force ? unfinishedParts(card, board.cards, subtasks) : [];
  const head = {
    ...created(isClosed(status) ? closed(turn, status) : { ...turn, status }),
    lane: card.subtaskOf === null ? lane : undefined,
    group,
  };
  const placed = withLane(board, head);
  return (
    unfinishedRefusal(card, parts) ??
    workflowRefusal(board, placed, actor, { passesLimit: force, subtasks }) ?? {
      changes: [placed, ...subtasks.map(created)],
    }
  );
}
