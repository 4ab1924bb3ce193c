// What one card needs of a person. It goes by the card and the shared history, so every clone agrees.
import type { ActionJson } from '../../contract/attention-verbs.js';
import { DISPATCHER } from '../../model/dispatcher-name.js';
import { withQuestions } from '../../mail/waiting-cards.js';
import { type Card, type Instant, isWaiting } from '../../model/card.js';
import { issueLine } from '../../model/issue-link.js';
import { isSameName } from '../../model/notation.js';
import { offerOf } from '../../model/offer.js';
import { type PullState, explainPull, livePullOf } from '../../model/pull-state.js';
import { type Question, questionOfMessage, questionsOf } from '../../model/questions.js';
import { lateFrom, pendingStartBy } from '../../model/schedule.js';
import { excerpt } from '../../model/text.js';
import { NOBODY } from '../../workflow/card-states.js';
import { LANDER, unfinishedParts } from '../../workflow/finish.js';
import { statusOf } from '../../workflow/readiness.js';
import type { View } from '../context.js';
import type { Dispatchers } from './dispatchers.js';
import type { Need } from './need.js';

export const LONGEST_REASON = 1000;
/** A rebase that stops at a conflict ends with `error: could not apply`. */
const SAYS_CONFLICT = /conflict|could not apply/i;
const GROUP_ADDRESS = /^(?:(?:role|topic|card)\/|broadcast$)/i;

function approvalOf(card: Card): ActionJson {
  const commit = offerOf(card)?.commit ?? card.prHead;
  return { verb: 'complete', input: { ids: [card.id], ...(commit && { reviewed_sha: commit }) } };
}

export class CardNeeds {
  constructor(
    private readonly view: View,
    private readonly dispatchers: Dispatchers,
  ) {}

  /** Adds to `needs`, since most cards have none and a list for each would cost more than the rest. */
  collect(card: Card, needs: Need[]): void {
    const { cards, now } = this.view;
    if (isWaiting(card)) needs.push(...this.questions(card));
    else if (statusOf(card, cards, now) === 'review') needs.push(...this.review(card));
    if (card.comments.at(-1)?.body.startsWith('Conflict: ')) needs.push(this.lostEdit(card));
    const edit = this.outsidersEdit(card);
    if (edit) needs.push(edit);
    const late = this.lateness(card);
    if (late) needs.push(late);
  }

  private questions(card: Card): Need[] {
    const quoted = withQuestions(this.view.state, card, this.view.now);
    return questionsOf(card).flatMap((question, index): Need[] => {
      const { message, at } = question;
      const { by, to, text } = message === null ? question : questionOfMessage(quoted, message);
      const since = card.comments[at]?.createdAt ?? this.view.board.history.waitingSince(card);
      if (message === null && by === DISPATCHER) return [this.failure(card, text ?? '', since)];
      // A pause that is typed by hand is more often a note than a question.
      if (message === null && by === null && !/[?？]/.test(text ?? '')) return [];
      const words = text ?? `message ${message}, whose text is in another home`;
      const reason = excerpt(by === null ? words : `${by} asks: ${words}`, LONGEST_REASON);
      const which = index === 0 ? [] : ['--to', message ?? 'pause'];
      const next = ['workflow', 'answer', card.id, '-', ...which];
      const person = this.dispatchers.person(this.askedOf(card, { ...question, to }));
      const action = { verb: 'answer', input: { id: card.id, to: message ?? 'pause' } } as const;
      return [{ kind: 'question', about: card, person, reason, since, next, action }];
    });
  }

  private askedOf({ assignee }: Card, { message, by, to }: Question): string | null {
    if (message !== null) return to === null || GROUP_ADDRESS.test(to) ? null : to;
    return by !== null && isSameName(assignee, by) ? null : assignee;
  }

  private failure(card: Card, reason: string, since: Instant | null): Need {
    const kind = SAYS_CONFLICT.test(reason) ? 'conflict' : 'failure';
    const last = this.view.board.history.runsOf(card.id).at(-1);
    const action: ActionJson =
      offerOf(card) && last?.actor === LANDER
        ? approvalOf(card)
        : { verb: 'unblock', input: { ids: [card.id] } };
    // Landing the same commit again would meet the same conflict.
    const words =
      kind === 'conflict' && action.verb === 'complete' && card.status === 'review'
        ? ['request-changes', card.id, 'Resolve the conflicts']
        : [action.verb, card.id];
    return { kind, about: card, reason, since, next: ['workflow', ...words], action };
  }

  private review(card: Card): Need[] {
    const { view, dispatchers } = this;
    if (view.runOn(card) || dispatchers.willReview(card)) return [];
    const pull = livePullOf(card);
    if (pull) return this.pullRequest(card, pull);
    const open = unfinishedParts(card, view.cards).join(' and ');
    const reason = [
      'it waits for a review',
      offerOf(card) ? ` (\`diff ${card.id}\` shows the work)` : '',
      open && `, and has ${open}`,
      card.result === null ? '' : `: ${excerpt(card.result, 200)}`,
    ].join('');
    // With no implementer, the assignee is whoever did the work.
    const reviewer = card.implementer === null || card.assignee === NOBODY ? null : card.assignee;
    const person = dispatchers.person(reviewer);
    const since = view.board.history.waitingSince(card);
    const next = ['workflow', open ? 'show' : 'complete', card.id];
    const action = open ? undefined : approvalOf(card);
    return [{ kind: 'review', about: card, person, reason, since, next, action }];
  }

  private pullRequest(card: Card, state: PullState): Need[] {
    const { reason, fix, needsPerson } = explainPull(card, state);
    if (!needsPerson) return [];
    const action = state.name === 'awaiting approval' ? approvalOf(card) : undefined;
    const since = this.view.board.history.waitingSince(card);
    const next = ['workflow', action?.verb ?? 'show', card.id];
    return [{ kind: 'review', about: card, reason: `${reason}. ${fix}`, since, next, action }];
  }

  /** Any later comment shows that someone has seen it. */
  private lostEdit(card: Card): Need {
    const text = card.comments.at(-1)?.body.slice('Conflict: '.length) ?? '';
    const reason = excerpt(text, LONGEST_REASON);
    const next = ['workflow', 'comment', card.id, '-'];
    const action = { verb: 'comment', input: { id: card.id } } as const;
    return { kind: 'conflict', about: card, reason, since: null, next, action };
  }

  private outsidersEdit(card: Card): Need | null {
    const revision = issueLine(card, 'waitingEdit');
    if (revision === null || revision === issueLine(card, 'acceptedEdit')) return null;
    const reason = `its issue is an outsider's and has been edited; read ${issueLine(card, 'issue')}, then accept the edit`;
    const next = ['workflow', 'forge', 'accept', card.id];
    return { kind: 'conflict', about: card, reason, since: null, next };
  }

  private lateness(card: Card): Need | null {
    const { now, board } = this.view;
    const startBy = pendingStartBy(card, ({ id }) => board.history.runsOf(id));
    const dueAt = card.due === null ? Infinity : lateFrom({ time: card.due });
    const since = Math.min(dueAt, startBy ? lateFrom(startBy) : Infinity);
    if (since > now) return null;
    const reason =
      since === dueAt ? `it was due ${card.due}` : `it was to start by ${startBy?.time}`;
    const person = this.dispatchers.person(card.assignee);
    return { kind: 'late', about: card, person, reason, since, next: ['workflow', 'why', card.id] };
  }
}
