// Records how an attempt ended, once its process is gone, in one write to the card and local state.
import type { Draft } from '../held/draft.js';
import type { HeldBoard } from '../held/held-board.js';
import { endOfRun } from '../held/history.js';
import { type Card, type Comment, isOpen, withComment } from '../model/card.js';
import { change } from '../model/change.js';
import type { EventKind } from '../model/events.js';
import { valueOf, withValue } from '../model/fields.js';
import { requestOn } from '../model/move-requests.js';
import { isSameName } from '../model/notation.js';
import { withoutApproval } from '../model/offer.js';
import { isRecordedAnswer } from '../model/questions.js';
import { type Run, holds } from '../model/run.js';
import { periodOf } from '../model/schedule.js';
import { counted, excerpt } from '../model/text.js';
import { released } from '../workflow/card-states.js';
import { unfinishedParts } from '../workflow/finish.js';
import { statusOf } from '../workflow/readiness.js';
import { awaitsRun, stepOf } from '../workflow/steps.js';
import { transition } from '../workflow/transition.js';
import type { Target } from '../workflow/workflow.js';
import { workerNameFor } from './candidates.js';
import { finishWithoutPull } from './completion.js';
import { deliver, holdFinished } from './delivery.js';
import { DISPATCHER } from '../model/dispatcher-name.js';
import { noticeOn, offerWork } from './offers.js';
import { isWithAnotherWorker } from './reconcile.js';
import {
  type Attempt,
  type CardRecord,
  FRESH_CARD,
  HEALTHY,
  type Records,
  type Report,
  claimMark,
  newKey,
} from './records.js';
import { keepFromOutput } from './run-output.js';
import { type Settings, workerNamed } from './settings.js';
import {
  type AttemptEnd,
  type Failure,
  assignBlame,
  lostRaceForRef,
  verdictOn,
} from './verdict.js';

interface Context {
  readonly board: HeldBoard;
  readonly draft: Draft;
  readonly records: Records;
  readonly settings: Settings;
  readonly attempt: Attempt;
  /** The worktree as the process left it. Conflicts are looked for only where they lead to rework. */
  readonly work: {
    readonly commit: string | null;
    readonly conflicts: readonly string[];
    /** Whether it has anything for a pull request. Null where there would be none anyway. */
    readonly isForPull: boolean | null;
  };
}

const MOST_FILES_NAMED = 50;
const RACES_RETRIED = 3;

function endRecord(kind: EventKind, outcome: string, reason: string): Target['record'] {
  return { kind, payload: { reason }, report: { outcome, summary: reason }, endsRun: true };
}

/** `loss` says why the card stopped belonging to this attempt, if it did. */
export function conclude(context: Context, outcome: AttemptEnd, loss: string | null): void {
  const { board, draft, records, settings, attempt, work } = context;
  const { now } = draft.context;
  const cards = records.cards(attempt.board);
  const isLanding = attempt.role === 'land';
  const cardRecord = (): CardRecord => cards.get(attempt.card) ?? FRESH_CARD;
  const save = (record: CardRecord | null): void => draft.add(cards.put(attempt.card, record));

  function notify(kind: 'needs_human' | 'gave_up', card: Card, message: string): void {
    draft.add(noticeOn(context, kind, card, message));
  }

  function isClaimedElsewhere(card: Card): boolean {
    const mark = valueOf(card, 'claimedBy');
    return mark !== null && mark !== claimMark(records.home.get('id') ?? '', attempt);
  }

  function release(run: Run, card: Card | undefined, summary: string): void {
    const record = { kind: 'reclaimed', payload: undefined, report: { summary } } as const;
    const isOwn = card && holds(run, card) && !isWithAnotherWorker(draft.board, attempt, card);
    if (isOwn && !isClaimedElsewhere(card)) {
      return draft.move(card, { to: 'released', record });
    }
    const ended = endOfRun(run, { ...record, before: card, after: card }, now);
    draft.add({ board: attempt.board, type: 'run', run: ended });
  }

  /** The worker has ended the run itself, with a verb such as `complete`. */
  function afterReport(run: Run | undefined, card: Card): void {
    if (wouldRestart(card, run)) {
      const reason = `${attempt.worker} ended its run and left the card as it found it`;
      return recordFailure(card, { event: 'protocol_violation', reason, isQuick: false });
    }
    const { isPassed, isFinished, reviewRounds: earlier } = cardRecord();
    const reviewRounds = earlier + Number(run?.outcome === 'changes_requested');
    const kept = { ...FRESH_CARD, reviewRounds, isPassed, isFinished };
    save(reviewRounds > 0 || isPassed || isFinished ? kept : null);
    draft.add(...records.clearBackoff(attempt));
    if (!isOpen(card)) return;
    if (run?.outcome === 'changes_requested' && reviewRounds >= settings.review_limit) {
      const reason = `the reviewer has asked for changes ${counted(reviewRounds, 'time')}`;
      return giveUp(card, reason, 'gave_up');
    }
    askForPerson(card);
  }

  /** Whether the same worker would get the card again at once, in an endless loop. */
  function wouldRestart(card: Card, run: Run | undefined): boolean {
    if (isLanding || cardRecord().isPassed || board.runs.holding(card)) return false;
    // The card's next turn, or the answer to its question, may have come while the worker exited.
    if (run?.outcome === 'completed' && periodOf(card)) return false;
    const isAnswer = ({ author, createdAt }: Comment): boolean =>
      author !== attempt.worker && (createdAt ?? 0) >= (run?.startedAt ?? 0);
    // An answer that is typed has no time, and one from another clone has that clone's.
    const askedAt = card.comments.findIndex(
      (each) => !isRecordedAnswer(each) && (each.createdAt ?? 0) >= (run?.startedAt ?? 0),
    );
    const isAnswered = askedAt >= 0 && card.comments.slice(askedAt).some(isRecordedAnswer);
    if (run?.outcome === 'blocked' && (isAnswered || card.comments.some(isAnswer))) return false;
    if (stepOf(draft.board, card)?.name !== attempt.step) return false;
    const waiting = attempt.role === 'review' ? 'review' : 'ready';
    const next = workerNamed(settings, workerNameFor(card, attempt.role, settings, draft.board));
    return statusOf(card, draft.cards, now) === waiting && next?.name === attempt.worker;
  }

  function askForPerson(card: Card): void {
    if (card.paused) return notify('needs_human', card, card.paused.reason ?? 'it is paused');
    if (awaitsRun(draft.board, card)) {
      const next = workerNamed(settings, workerNameFor(card, 'implement', settings, draft.board));
      if (!next) notify('needs_human', card, 'it has been handed on, and no worker here takes it');
    }
    if (card.status !== 'review' || board.runs.openOn(card.id)) return;
    const { isPassed, isFinished } = cardRecord();
    if (work.isForPull || (work.isForPull === false && isFinished)) return;
    const reviewer = workerNameFor(card, 'review', settings, draft.board);
    if (!isPassed && workerNamed(settings, reviewer)) return;
    notify('needs_human', card, isPassed ? 'it has passed review' : 'it waits for a review');
    if (settings.land) save({ ...cardRecord(), isUnlanded: true });
  }

  /** The run is still open, so the way that the process ended decides. */
  function afterExit(run: Run, card: Card): 'waits' | void {
    const worker = isLanding ? undefined : workerNamed(settings, attempt.worker);
    const verdict = verdictOn(outcome, isLanding ? 'the land command' : attempt.worker, worker);
    if (outcome.kind === 'moved') return backToReview(card);
    // A script may well exit 1 when its report is refused.
    if (attempt.report && !isLanding) return finish(run, card, attempt.report);
    const request = requestOn(card);
    const hasAsked = isSameName(request?.by, run.actor) && (request?.at ?? 0) >= run.startedAt;
    const hasLeft = outcome.kind === 'exited' || outcome.kind === 'abandoned';
    if (hasAsked && !isLanding && hasLeft && verdict.kind === 'failed') {
      const reason = `${attempt.worker} has asked to move it to ${request?.state}`;
      holdFinished({ draft, records, attempt, run }, card, card, reason);
      return askForPerson(draft.cards.get(card.id) ?? card);
    }
    if (isLanding && verdict.kind === 'failed') {
      const isWorthRetrying = lostRaceForRef(outcome) && (attempt.wait?.count ?? 0) < RACES_RETRIED;
      if (verdict.event === 'rate_limited' || isWorthRetrying) return landLater();
      if (work.conflicts.length > 0) return rework(run, card);
    }
    if (verdict.kind === 'stuck' || (verdict.kind === 'failed' && isLanding)) {
      return giveUp(released(card, run), verdict.reason, verdict.event);
    }
    if (verdict.kind === 'failed') {
      const { event, reason } = verdict;
      draft.move(card, { to: 'released', record: endRecord(event, event, reason) });
      return recordFailure(card, verdict);
    }
    if (verdict.kind === 'released') {
      if (!isLanding) return release(run, card, verdict.reason);
      const again = { ...attempt, key: newKey(), isWaiting: true };
      return draft.add(records.attempts.put(again.key, again));
    }
    if (isLanding) {
      // The rules have judged whoever approved it.
      const lander = { name: run.actor, judgedAs: null, role: attempt.role };
      return draft.apply([transition(draft.board, card, { to: 'done', force: true }, lander)]);
    }
    const isFinished = unfinishedParts(card, draft.cards).length === 0;
    const needsApproval = worker?.on_success !== 'complete' || !isFinished;
    return finish(run, card, { to: 'done', summary: verdict.result, needsApproval });
  }

  function finish(run: Run, card: Card, report: Report): 'waits' | void {
    const { reviewRounds } = cardRecord();
    save(reviewRounds > 0 ? { ...FRESH_CARD, reviewRounds } : null);
    draft.add(...records.clearBackoff(attempt));
    if (deliver({ draft, records, attempt, run }, card, report) === 'waits') return 'waits';
    const ended = board.runs.of(card.id).find(({ id }) => id === run.id);
    const moved = draft.cards.get(card.id) ?? card;
    return ended?.outcome === 'changes_requested' ? afterReport(ended, moved) : askForPerson(moved);
  }

  function backToReview(card: Card): void {
    const reason = 'its branch has moved since it was sent to review, so it needs another look';
    const after = withoutApproval(
      withComment(card, DISPATCHER, `It did not land: ${reason}.`, now),
    );
    draft.edit(
      change(
        'review_requested',
        card,
        after,
        endRecord('review_requested', 'review_requested', reason),
      ),
    );
    notify('needs_human', card, reason);
  }

  /** The command may have rebased the work, so the next try expects what this one left. */
  function landLater(): void {
    const wait = { from: Date.now(), count: (attempt.wait?.count ?? 0) + 1, chance: Math.random() };
    const commit = attempt.commit && (work.commit ?? attempt.commit);
    const again = { ...attempt, key: newKey(), isWaiting: true, wait, commit };
    draft.add(records.attempts.put(again.key, again));
  }

  function rework(run: Run, card: Card): void {
    const { conflicts } = work;
    const files = conflicts.slice(0, MOST_FILES_NAMED).map((file) => JSON.stringify(file));
    const more =
      conflicts.length > files.length ? ` and ${conflicts.length - files.length} more` : '';
    const reason = `its branch conflicts with the default branch in ${files.join(', ')}${more}`;
    const reviewRounds = cardRecord().reviewRounds + 1;
    if (reviewRounds >= settings.review_limit)
      return giveUp(released(card, run), reason, 'gave_up');
    const text = `It did not land: ${reason}. Bring the branch up to date, resolve the conflicts and complete the card again.`;
    draft.edit(change('commented', card, withComment(card, DISPATCHER, text, now)));
    const record = endRecord('changes_requested', 'changes_requested', reason);
    draft.move(draft.cards.get(card.id) ?? card, { to: 'todo', record });
    save({ ...FRESH_CARD, reviewRounds });
  }

  function recordFailure(card: Card, failed: Failure): void {
    const worker = records.workers.get(attempt.worker) ?? HEALTHY;
    const moment = { settings, now: Date.now(), chance: Math.random() };
    const blame = assignBlame(failed, { attempt, card: cardRecord(), worker }, moment);
    save(blame.card);
    draft.add(records.workers.put(attempt.worker, blame.worker));
    for (const entry of blame.excusedCards) {
      const slug = entry.slice(0, entry.indexOf(' '));
      const [others, id] = [records.cards(slug), entry.slice(slug.length + 1)];
      const record = others.get(id);
      const failures = Math.max(0, (record?.failures ?? 0) - 1);
      if (record) draft.add(others.put(id, { ...record, failures, excused: 1 }));
    }
    if (!blame.givesUp) return;
    const reason = `gave up after ${counted(blame.card.failures, 'failed run')}: ${failed.reason}`;
    giveUp(draft.cards.get(card.id) ?? card, reason, failed.event);
  }

  /** Pauses the card. The reason is also a comment, so it can be read and answered in any clone. */
  function giveUp(card: Card, reason: string, runOutcome: string): void {
    const line = excerpt(reason.replaceAll(/\s+/g, ' '), 400);
    const land = isLanding ? `\`complete ${card.id}\` to land it again, or ` : '';
    const again =
      isLanding && card.status === 'review'
        ? `request-changes ${card.id} TEXT`
        : `unblock ${card.id}`;
    const text = `${reason}\n\nRun ${land}\`${again}\` to have it worked on again.`;
    const edited = withComment(card, DISPATCHER, text, now);
    const record = endRecord('gave_up', runOutcome, reason);
    draft.move(draft.cards.get(card.id) ?? card, { to: 'paused', reason: line, edited, record });
    save(null);
    notify('gave_up', card, reason);
  }

  /** No worker may start where a live agent, or a worker out of reach, may still be at work. */
  function pauseIfUnstopped(card: Card | undefined): void {
    if (outcome.kind !== 'unknown' || (attempt.agent === undefined && !outcome.mayBeAlive)) return;
    if (!card || !isOpen(card) || card.paused || board.runs.openOn(card.id)) return;
    const reason = `${attempt.worker} has not said that it has stopped, so look at its workspace before it runs again`;
    giveUp(card, reason, 'unknown');
  }

  const run = board.runs.of(attempt.card).find(({ id }) => id === attempt.run);
  const before = draft.cards.get(attempt.card);
  if (!run || run.endedAt !== null) {
    if (attempt.hasReported && before) afterReport(run, before);
  } else if (!before || loss !== null || outcome.kind === 'outbid') {
    release(run, before, loss ?? 'another home claimed it first');
  } else if (afterExit(run, before) === 'waits') return;
  pauseIfUnstopped(draft.cards.get(attempt.card));
  keepFromOutput(context, outcome);
  // A hand edit that ends a run leaves `Claimed by` on the card.
  const after = draft.cards.get(attempt.card);
  if (after && !isClaimedElsewhere(after) && !board.runs.openOn(after.id)) {
    draft.edit(change('edited', after, withValue(after, 'claimedBy', null)));
  }
  const left = draft.cards.get(attempt.card);
  if (left?.status === 'review' && !board.runs.openOn(left.id)) {
    if (work.isForPull === false) finishWithoutPull(context, left);
    else if (draft.board.holdsOffer(left)) offerWork(context, left, work.commit);
  }
  const { key, startedAt, pool } = attempt;
  // With no record, a job that no runner began would look like a run on this machine.
  if (pool !== undefined && !records.hasBegun(attempt))
    draft.add(records.logs(attempt.board).put(String(attempt.run), { key, startedAt, pool }));
  draft.add(records.attempts.put(key, null));
}
