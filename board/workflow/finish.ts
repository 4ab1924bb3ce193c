// What completing a card leads to: a review, a person's approval, a landing, or done.
import type { CardSet } from '../model/card-set.js';
import { type Card, isOpen, withComment } from '../model/card.js';
import { type CardChange, change } from '../model/change.js';
import { closedGatesOf } from '../model/gates.js';
import { hasLapsed, isMilestone, withReview } from '../model/milestones.js';
import { isSameName } from '../model/notation.js';
import { offerOf, withApproval, withOffer } from '../model/offer.js';
import { hasOpenPull } from '../model/pull-state.js';
import { type Run, newRun } from '../model/run.js';
import { periodOf } from '../model/schedule.js';
import { atNextTurn } from '../model/turns.js';
import { counted, excerpt } from '../model/text.js';
import { closed, closedRefusal, released } from './card-states.js';
import { handOn } from './handover.js';
import { heldUpBy, openBlockers } from './readiness.js';
import { hasAskedToFinish } from './requests.js';
import {
  type Actor,
  type BoardState,
  type Refused,
  type Target,
  type Transition,
  refuse,
} from './workflow.js';

/** The actor of the run in which a card's work lands. */
export const LANDER = 'land';
/** Git's own default. A shorter abbreviation would approve too many other commits. */
const SHORTEST_SHA = 7;
/** The shortest that git takes. A reviewer cannot make up for a head that was sent abbreviated. */
const SHORTEST_HEAD = 4;

/** `subtasks` is for a new card, whose subtasks are not on the board yet. */
export function unfinishedParts(
  card: Card,
  cards: CardSet,
  subtasks: readonly Card[] = cards.subtasksOf(card),
): string[] {
  const items = card.acceptance.flatMap((item, index) => (item.done ? [] : [index + 1]));
  const kinds = [
    ['open blocker', openBlockers(card, cards)],
    ['closed gate', closedGatesOf(card, cards)],
    ['open member', cards.membersOf(card).open.map(({ id }) => id)],
    ['open subtask', subtasks.filter(isOpen).map((subtask) => subtask.key ?? subtask.id)],
    ['unticked acceptance item', items],
  ] as const;
  return kinds
    .filter(([, names]) => names.length > 0)
    .map(([noun, names]) => `${counted(names.length, noun)} (${excerpt(names.join(', '), 120)})`);
}

export function unfinishedRefusal({ id }: Card, parts: readonly string[]): Refused | null {
  if (parts.length === 0) return null;
  return refuse(
    'unfinished',
    `${id} has ${parts.join(' and ')}`,
    'Finish those first, or pass --force.',
  );
}

function reviewRefusal(card: Card, sha: string | undefined): Refused | null {
  // An offer's commit is the one that would land, whatever the worker named.
  const head = offerOf(card)?.commit ?? card.prHead;
  if (sha === undefined || head === null) return null;
  const [shorter = '', longer = ''] = [sha, head]
    .map((each) => each.toLowerCase())
    .toSorted((a, b) => a.length - b.length);
  const isAlike = longer.startsWith(shorter);
  const shortest = sha.length < head.length ? SHORTEST_SHA : SHORTEST_HEAD;
  if (shorter === longer || (isAlike && shorter.length >= shortest)) return null;
  const message = `${card.id} was sent to review at ${excerpt(head)}, not ${excerpt(sha)}`;
  const hint = isAlike
    ? `An abbreviation needs at least ${shortest} characters.`
    : 'Review that commit, or pass --force.';
  return refuse('review_outdated', message, hint);
}

function claimRefusal(board: BoardState, card: Card, actor: Actor): Refused | null {
  const run = board.runOn(card);
  if (!run || actor.role || isSameName(run.actor, actor.name)) return null;
  if (hasAskedToFinish(board, card, run.actor)) return null;
  return refuse(
    'already_claimed',
    `${card.id} is claimed by ${run.actor}`,
    'Leave it to them, or pass --force.',
  );
}

/** Whether a worker's word is not enough to finish the card. */
function needsApproval(
  { workflow, cards }: BoardState,
  card: Card,
  target: Target,
  { role }: Actor,
): boolean {
  if (role === undefined || role === 'land') return false;
  const isAskedFor =
    workflow.approver === 'person' || (role === 'implement' && workflow.hasReviewer);
  // A worker cannot finish a blocker that was added meanwhile, and its result must not be lost.
  const awaited = heldUpBy(card, cards).length + cards.membersOf(card).open.length;
  return isAskedFor || target.needsApproval === true || (!target.force && awaited > 0);
}

type Report = Pick<Run, 'summary' | 'metadata'>;

/** To review; or, from the reviewer, on to a person. */
function forApproval({ now }: BoardState, card: Card, report: Report, actor: Actor): CardChange[] {
  const noted = { ...card, metadata: report.metadata ?? card.metadata };
  if (actor.role !== 'review') {
    const after: Card = { ...noted, status: 'review', result: report.summary ?? card.result };
    return change('review_requested', card, after, { report });
  }
  const text = ['The review has passed.', report.summary].filter(Boolean).join('\n\n');
  return change('commented', card, withComment(noted, actor.name, text, now), {
    report: { ...report, outcome: 'completed' },
    endsRun: true,
    completion: 'passed',
  });
}

/** A reviewer's words are a comment, so that they do not replace the result of the work. */
function withReport({ now }: BoardState, card: Card, report: Report, actor: Actor): Card {
  const noted = { ...card, metadata: report.metadata ?? card.metadata };
  if (report.summary === null) return noted;
  if (actor.role !== 'review' || card.result === null) return { ...noted, result: report.summary };
  return withComment(noted, actor.name, report.summary, now);
}

/** The card stays where it is, held by a new run, until its work has landed. */
export function landing(
  board: BoardState,
  card: Card,
  reported: Card = card,
  report: Report = { summary: null, metadata: null },
  isByPerson: boolean = true,
): CardChange[] {
  // After a landing has failed, whoever asks for another here has had the worktree to mend.
  const isChecked = isByPerson && card.paused === null && board.holdsOffer(card);
  const inReview = card.status === 'review' ? 1 : 0;
  const status = inReview ? 'review' : 'running';
  return change(
    'edited',
    card,
    withApproval({ ...reported, status, paused: null, waitingOn: [] }),
    {
      payload: { landing: true },
      report: { ...report, outcome: 'completed' },
      opens: { ...newRun(board.nextRunId(), card.id, LANDER, board.now), inReview },
      completion: 'landing',
      approvedCommit: isChecked ? offerOf(card)?.commit : null,
    },
  );
}

/** The home that has the work lands it, or merges its pull request, when it sees this. */
function approved(card: Card, reported: Card, report: Report, awaited: string): Transition {
  const after = withApproval({ ...reported, paused: null, waitingOn: [] });
  const changes = change('edited', card, after, {
    payload: { landing: true },
    report: { ...report, outcome: 'completed' },
    endsRun: true,
    completion: 'approved',
  });
  return { changes, warning: `${card.id} is approved, and is done once ${awaited}` };
}

/** Such a card has no work on offer, so `complete` would approve nothing, and leave it unmerged. */
function reworkRefusal(card: Card): Refused | null {
  if (card.status === 'review' || !hasOpenPull(card)) return null;
  return refuse(
    'wrong_status',
    `${card.id} has an open pull request, ${excerpt(card.pr ?? '', 200)}`,
    'Merging that completes it. --force completes it with no merge.',
  );
}

/** For a card that says `done` and has not landed. Only `force` changes that, by dropping the landing. */
export function finishAgain(card: Card, { force }: Target): Transition {
  if (force) return { changes: change('edited', card, withOffer(card, null)) };
  return { changes: [], warning: `${card.id} is approved already, and has yet to land` };
}

/** Done; or, for a card that recurs, ready for its next turn with nothing ticked. */
function done(board: BoardState, card: Card, reported: Card, report: Report): CardChange[] {
  const { cards, now } = board;
  const finished = closed(reported, 'done');
  const period = periodOf(card);
  const more = { report, completion: 'done' } as const;
  if (!period) return change('completed', card, withReview(card, finished, cards), more);
  const afresh = (each: Card): Card => ({
    ...each,
    status: each.status === 'done' ? 'todo' : each.status,
    acceptance: each.acceptance.map((item) => ({ ...item, done: false })),
  });
  const after = atNextTurn(afresh(released(finished, board.runOn(card))), period, now);
  return [
    ...change('completed', card, after, {
      ...more,
      payload: { next: after.notBefore },
      endsRun: true,
    }),
    ...cards.subtasksOf(card).flatMap((each) => change('edited', each, afresh(each))),
  ];
}

export function finish(board: BoardState, card: Card, target: Target, actor: Actor): Transition {
  const { cards, workflow } = board;
  const report = { summary: target.summary || null, metadata: target.metadata ?? null };
  const invalid =
    (hasLapsed(card, cards) ? null : closedRefusal(card)) ??
    (target.force ? null : reviewRefusal(card, target.reviewedSha));
  if (invalid) return invalid;
  const step = handOn(board, card, report, actor);
  if (step) return step;
  if (needsApproval(board, card, target, actor))
    return { changes: forApproval(board, card, report, actor) };
  // A person can skip the landing, and a worker cannot.
  const mustLand = actor.role ? actor.role !== 'land' : !target.force;
  const isForPull = hasOpenPull(card) || (workflow.opensPulls && board.newOffer(card) !== null);
  if (mustLand && actor.role && isForPull) {
    const changes = forApproval(board, card, report, actor);
    return { changes: changes.map((each) => ({ ...each, isFinished: true })) };
  }
  const unfinished = target.force
    ? null
    : (claimRefusal(board, card, actor) ??
      reworkRefusal(card) ??
      unfinishedRefusal(card, unfinishedParts(card, cards)));
  if (unfinished) return unfinished;
  const lands = mustLand && workflow.lands && !isMilestone(card, cards) && board.hasWorkspace(card);
  const reported = withReport(board, card, report, actor);
  const offer = mustLand && card.status === 'review' ? offerOf(card) : null;
  if (offer && (board.holdsOffer(card) ? workflow.opensPulls : hasOpenPull(card)))
    return approved(card, reported, report, 'its pull request is merged');
  if (offer && !board.holdsOffer(card))
    return approved(card, reported, report, `${offer.machine} has landed it`);
  if (lands) return { changes: landing(board, card, reported, report, !actor.role) };
  return { changes: done(board, card, reported, report) };
}
