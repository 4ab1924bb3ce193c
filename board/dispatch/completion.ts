// What finishing a card leads to when it is dispatched: a review, a person's word, a landing, or done.
import type { CardChange } from '../held/draft.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Card, Instant } from '../model/card.js';
import { isMilestone, withReview } from '../model/milestones.js';
import { type Run, newRun } from '../model/run.js';
import { atNextTurn, periodOf } from '../model/schedule.js';
import { closed, released, withComment } from '../model/transitions.js';
import { type Attempt, FRESH_CARD, type Records, newKey } from './records.js';
import type { Settings } from './settings.js';

export interface Finishing {
  readonly board: HeldBoard;
  readonly records: Records;
  readonly settings: Settings;
  readonly now: Instant;
  /** The attempt whose worker says that the card is finished; undefined for anyone else. */
  readonly by: Attempt | undefined;
}

type Report = Pick<Run, 'summary' | 'metadata'>;

/** Whether the worker's word is not enough to finish the card. */
export function needsAnotherLook({ settings, by }: Finishing): boolean {
  if (by?.role === 'implement') return settings.reviewer !== null;
  return by?.role === 'review' && settings.approve === 'person';
}

/** To review; or, from the reviewer, on to a person. */
export function planAnotherLook(finishing: Finishing, card: Card, report: Report): CardChange {
  const { board, records, by, now } = finishing;
  const metadata = report.metadata ?? card.metadata;
  if (by?.role !== 'review') {
    const after: Card = {
      ...card,
      status: 'review',
      result: report.summary ?? card.result,
      metadata,
    };
    return { kind: 'review_requested', before: card, after, report };
  }
  const text = ['The review has passed.', report.summary].filter(Boolean).join('\n\n');
  const cards = records.cards(board.slug);
  return {
    kind: 'commented',
    before: card,
    after: withComment({ ...card, metadata }, by.worker, text, now),
    report: { ...report, outcome: 'completed' },
    endsRun: true,
    effects: [cards.put(card.id, { ...(cards.get(card.id) ?? FRESH_CARD), isPassed: true })],
  };
}

/** A reviewer's words are a comment, so that they do not replace the result of the work. */
function reported({ by, now }: Finishing, card: Card, { summary, metadata }: Report): Card {
  const noted = { ...card, metadata: metadata ?? card.metadata };
  if (summary === null) return noted;
  if (by?.role !== 'review' || card.result === null) return { ...noted, result: summary };
  return withComment(noted, by.worker, summary, now);
}

/** Done; or, for a card that recurs, ready for its next turn with nothing ticked. */
export function planDone(
  { cards, runs }: HeldBoard,
  now: Instant,
  change: Omit<CardChange, 'kind'> & { before: Card; after: Card },
): CardChange[] {
  const { before } = change;
  const done = closed(change.after, 'done');
  const period = periodOf(before);
  if (!period) return [{ ...change, kind: 'completed', after: withReview(before, done, cards) }];
  const afresh = (card: Card): Card => ({
    ...card,
    status: card.status === 'done' ? 'todo' : card.status,
    acceptance: card.acceptance.map((item) => ({ ...item, done: false })),
  });
  const after = atNextTurn(afresh(released(done, runs.holding(before))), period, now);
  return [
    { ...change, kind: 'completed', after, payload: { next: after.notBefore }, endsRun: true },
    ...cards
      .subtasksOf(before)
      .map((each): CardChange => ({ kind: 'edited', before: each, after: afresh(each) })),
  ];
}

/** Done; or, where the work has to land first, on its way there. */
export function planFinish(
  finishing: Finishing,
  card: Card,
  report: Report,
  lands: boolean,
): CardChange[] {
  const { board, records, settings, now } = finishing;
  const after = reported(finishing, card, report);
  const hasWork = !isMilestone(card, board.cards);
  const workspace =
    lands && hasWork && settings.land && records.workspaces(board.slug).get(card.id);
  const effects = [records.cards(board.slug).put(card.id, null)];
  if (!workspace) return planDone(board, now, { before: card, after, report, effects });
  const isReview = card.status === 'review';
  const run = {
    ...newRun(board.runs.nextId(), card.id, 'land', now),
    inReview: isReview ? 1 : 0,
  } as const;
  const attempt: Attempt = {
    key: newKey(),
    board: board.slug,
    card: card.id,
    run: run.id,
    role: 'land',
    worker: workspace.worker,
    assignee: card.assignee,
    repository: workspace.repository,
    startedAt: now * 1000,
    isWaiting: true,
    hasReported: false,
  };
  const landing: CardChange = {
    kind: 'edited',
    before: card,
    after: { ...after, status: isReview ? 'review' : 'running', paused: null, waitingOn: [] },
    payload: { landing: true },
    report: { ...report, outcome: 'completed' },
    opens: run,
    effects: [...effects, records.attempts.put(attempt.key, attempt)],
  };
  return [landing];
}
