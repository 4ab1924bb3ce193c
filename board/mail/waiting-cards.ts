// What waits on mail. Updates a waiting card when its message is answered, expires or becomes a dead
// letter, and lists missing replies and dead letters for the findings.
import type { Boards } from '../held/boards.js';
import type { Deadlines } from '../held/deadlines.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Resources } from '../held/resources.js';
import { backoffMs } from '../model/backoff.js';
import { type Card, type Comment, type Instant, isOpen, withComment } from '../model/card.js';
import { kindOfChange } from '../model/events.js';
import {
  type Delivery,
  type Message,
  UNREAD,
  acknowledged,
  cardMailbox,
  causeOfDeath,
} from '../model/mail.js';
import {
  messageAnswerIn,
  messageAskedIn,
  questionComment,
  questionOfMessage,
  quoted,
} from '../model/questions.js';
import { excerpt } from '../model/text.js';
import type { Wait } from '../model/waits.js';
import type { Effect, LocalState } from '../state/local-state.js';

/** What the mail needs of the owner. */
export interface MailHost extends Pick<Resources, 'state' | 'log'> {
  readonly boards: Boards;
  readonly deadlines: Deadlines;
  /** Whether the process of this dispatched run may still be there. */
  isAtWork(run: number): boolean;
  /** How long a card is left alone after a hand edit. */
  settleMs(): number;
  /** Called when the result of `Mail.waits` may have changed. */
  onChange(): void;
}

export const POSTMASTER = 'supercode';

/** Checks the card's own comments, so neither a crash nor another clone can add this one twice. */
function commentOnce(card: Card, author: string, prefix: string, text: string, now: Instant): Card {
  const hasComment = card.comments.some(({ body }) => body.startsWith(prefix));
  return hasComment ? card : withComment(card, author, prefix + text, now);
}

function replyPrefix(reply: string): string {
  return `Reply ${reply} to `;
}

function withReplies(state: LocalState, card: Card, id: string, now: Instant): Card {
  const question = state.messages.get(id);
  if (!question) return card;
  const asked = `${id}, in which ${question.sender} wrote:\n\n${quoted(question)}\n\n`;
  // A reply quotes the question, so it takes that comment's place.
  const comments = card.comments.filter(({ body }) => body !== questionComment(question));
  const answers = card.comments.flatMap((comment) => messageAnswerIn(comment) ?? []);
  const updated = state.messages
    .repliesTo(id)
    .filter(({ body }) => !answers.some((each) => each.id === id && each.text === body))
    .reduce<Card>(
      (to, reply) => commentOnce(to, reply.sender, replyPrefix(reply.id), asked + reply.body, now),
      { ...card, comments },
    );
  return { ...updated, waitingOn: updated.waitingOn.filter((own) => own.toLowerCase() !== id) };
}

/** Mail stays in its home, so the other clones can read the question only on the card. */
export function withQuestions(state: LocalState, card: Card, now: Instant): Card {
  return card.waitingOn.reduce((to, own) => {
    const id = own.toLowerCase();
    const isMissing = questionOfMessage(to, id).at < 0 && !state.messages.isAnswered(id);
    const message = isMissing ? state.messages.get(id) : undefined;
    return message ? withComment(to, message.sender, questionComment(message), now) : to;
  }, card);
}

/** For a wait that is lifted with no answer. A comment that someone has typed into stays. */
export function withoutQuestions(before: Card, after: Card): Card {
  const lifted = before.waitingOn.filter((id) => !after.waitingOn.includes(id));
  const isWithdrawn = (comment: Comment): boolean =>
    lifted.some((id) => id.toLowerCase() === messageAskedIn(comment)) &&
    (comment.body.split('\n').at(-1)?.startsWith('>') ?? false);
  return { ...after, comments: after.comments.filter((comment) => !isWithdrawn(comment)) };
}

function withUpdateFrom(state: LocalState, card: Card, id: string, now: Instant): Card {
  if (state.messages.isAnswered(id)) return withReplies(state, card, id, now);
  const message = state.messages.opening(id);
  if (!message) return card;
  const isExpired = (message.expiresAt ?? Infinity) <= Date.now();
  const isLost = state.deliveries.of(id).every(({ reason }) => reason !== null);
  if (!isExpired && !isLost) return card;
  const prefix = `No reply to ${id}: `;
  const cause = `the message to ${message.address} ${isExpired ? 'has expired' : 'is a dead letter'}.`;
  const step = ` A late reply still counts, or run \`unblock ${card.id}\` to go on without one.`;
  return commentOnce(card, POSTMASTER, prefix, cause + step, now);
}

/**
 * The card with its answered waits lifted, and a comment for each reply and for each message that
 * has expired or died. Returns the same object if nothing has changed.
 */
export function withMailUpdates(state: LocalState, card: Card, now: Instant): Card {
  return card.waitingOn.reduce((to, id) => withUpdateFrom(state, to, id.toLowerCase(), now), card);
}

/** Acknowledges the replies in a card's mailbox that have become its comments. */
export function receiptsFor(state: LocalState, board: string, card: Card): Effect[] {
  return state.deliveries
    .in([cardMailbox({ board, card: card.id })], UNREAD)
    .filter(({ message }) =>
      card.comments.some(({ body }) => body.startsWith(replyPrefix(message))),
    )
    .map((each) => acknowledged(each, POSTMASTER, Date.now()))
    .map((delivery) => ({ board, type: 'delivery', delivery }));
}

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

export class WaitingCards {
  private lastUpdate: Promise<unknown> = Promise.resolve();
  private isRequested = false;
  private failures = 0;
  private checkedAt = 0;

  constructor(
    readonly board: HeldBoard,
    private readonly host: MailHost,
  ) {}

  /** Leaves out a card whose id an earlier one has taken, since no write can be aimed at it. */
  cards(): Card[] {
    const { cards } = this.board;
    return [...cards.waitingOnMail].filter((card) => isOpen(card) && cards.get(card.id) === card);
  }

  /** The board or the mail has changed. Waits after a failure, which is itself a change. */
  request(): void {
    if (this.isRequested || this.failures > 0 || this.board.cards.waitingOnMail.size === 0) return;
    this.isRequested = true;
    setImmediate(() => this.updateInBackground());
  }

  /** Resolves once the cards are up to date. If it rejects, a retry is scheduled. */
  update(): Promise<void> {
    const updated = this.lastUpdate.then(() => this.updateCards());
    this.lastUpdate = updated
      .then(
        () => {
          this.failures = 0;
          this.wakeAt(this.nextExpiry());
        },
        () => {
          this.wakeAt(Date.now() + backoffMs(FIRST_RETRY_MS, this.failures, LONGEST_RETRY_MS));
          this.failures += 1;
        },
      )
      .catch((error: unknown) => this.host.log.failure(this.name, error));
    return updated;
  }

  private get name(): string {
    return `giving replies to the cards of board ${this.board.slug}`;
  }

  private updateInBackground(): void {
    this.isRequested = false;
    this.update().catch((error: unknown) => this.host.log.failure(this.name, error));
  }

  private wakeAt(at: number): void {
    if (!this.board.isRetired)
      this.host.deadlines.set(this.name, at, () => this.updateInBackground());
  }

  private nextExpiry(): number {
    if (this.board.isRetired) return Infinity;
    return this.cards()
      .flatMap(({ waitingOn }) => waitingOn)
      .map((id) => this.host.state.messages.opening(id.toLowerCase())?.expiresAt ?? Infinity)
      .reduce((first, at) => (at > this.checkedAt ? Math.min(first, at) : first), Infinity);
  }

  /** A wait from before the upgrade is quoted only for other clones, so a lone board stays as it is. */
  private updated(card: Card, now: Instant): Card {
    const { state } = this.host;
    const { identity, editedByHandAt } = this.board;
    const isQuoted = identity.config.commit || editedByHandAt.has(card.subtaskOf ?? card.id);
    return withMailUpdates(state, isQuoted ? withQuestions(state, card, now) : card, now);
  }

  private async updateCards(): Promise<void> {
    if (this.board.isRetired) return;
    await this.board.readyToRead();
    if (this.board.isRetired) return;
    this.checkedAt = Date.now();
    const due = this.cards().filter((card) => this.updated(card, 0) !== card);
    // A write for each, so that one card which cannot be written holds up no other.
    const outcomes = await Promise.allSettled(due.map(({ id }) => this.updateCard(id)));
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  private async updateCard(id: string): Promise<void> {
    await this.board.write({
      actor: POSTMASTER,
      run: (draft): void => {
        const before = draft.cards.get(id);
        const after = before && this.updated(before, draft.context.now);
        const kind = kindOfChange(before, after);
        draft.isUndoable = false;
        if (!kind || !after) return;
        draft.edit([{ kind, before, after }]);
        draft.add(...receiptsFor(this.host.state, this.board.slug, after));
      },
    });
  }
}

const MOST_OF_A_KIND = 100;
const EVENTS_SEARCHED = 20;

interface Waiter {
  readonly card: string;
  readonly since: () => Instant | null;
}

function waitersByMessage(boards: readonly WaitingCards[]): Map<string, Waiter> {
  const waiters = new Map<string, Waiter>();
  for (const each of boards) {
    for (const { id: card, waitingOn } of each.cards()) {
      const since = (): Instant | null =>
        each.board.runs.eventsOf(card, EVENTS_SEARCHED).findLast(({ kind }) => kind === 'blocked')
          ?.at ?? null;
      for (const id of waitingOn.map((own) => own.toLowerCase())) {
        if (!waiters.has(id)) waiters.set(id, { card, since });
      }
    }
  }
  return waiters;
}

function described({ sender, address, subject, body }: Message): string {
  return `"${excerpt(subject ?? body)}" from ${sender} to ${address}`;
}

function replyWait(id: string, message: Message | undefined, waiter: Waiter | undefined): Wait {
  const cause = message
    ? `${described(message)} has no reply${waiter ? `, and ${waiter.card} waits for one` : ''}`
    : `${waiter?.card} waits on a message that this home does not have`;
  const withoutOne = waiter
    ? `\`unblock ${waiter.card}\` to go on without a reply`
    : `\`supercode message ack ${id}\` as its sender to give up on one`;
  const step = message
    ? `\`supercode message reply ${id} TEXT\` as its recipient, or ${withoutOne}`
    : `\`answer ${waiter?.card} TEXT\`, or ${withoutOne}`;
  const since =
    message?.kind === 'request' ? Math.floor(message.createdAt / 1000) : waiter?.since();
  return { kind: 'reply_waiting', subject: id, message: `${cause}. Run ${step}`, since };
}

function deadLetter(delivery: Delivery, message: Message, waiter: Waiter | undefined): Wait {
  const cause = `${described(message)} ${causeOfDeath(delivery)}`;
  const step = waiter
    ? `${waiter.card} waits on it: reply to it, or run \`unblock ${waiter.card}\``
    : `Send it again if need be, and clear it with \`supercode message ack ${message.id}\``;
  const since = Math.floor(delivery.changedAt / 1000);
  return { kind: 'dead_letter', subject: message.id, message: `${cause}. ${step}`, since };
}

export function mailWaits(state: LocalState, boards: readonly WaitingCards[]): Wait[] {
  const { messages, deliveries } = state;
  const waiters = waitersByMessage(boards);
  const awaited = messages.awaited(MOST_OF_A_KIND).map(({ id }) => id);
  const unanswered = [...new Set([...awaited, ...waiters.keys()])]
    .filter((id) => !messages.isAnswered(id))
    .map((id) => replyWait(id, messages.opening(id), waiters.get(id)))
    .toSorted((a, b) => (a.since ?? Number.MAX_VALUE) - (b.since ?? Number.MAX_VALUE))
    .slice(0, MOST_OF_A_KIND);
  const dead = deliveries
    .dead(MOST_OF_A_KIND)
    .filter(({ message }, at, all) => all.findIndex((other) => other.message === message) === at)
    .flatMap((delivery) => {
      const message = messages.opening(delivery.message);
      return message ? [deadLetter(delivery, message, waiters.get(message.id))] : [];
    });
  return [...unanswered, ...dead];
}
