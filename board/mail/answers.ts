// What follows from the answers on one board's cards, wherever they were given: a typed answer lifts
// its wait, and a message of this home gets its reply.
import { hash } from 'node:crypto';
import type { HeldBoard } from '../held/held-board.js';
import type { Delta } from '../model/card-set.js';
import { type Card, type Comment, isWaiting } from '../model/card.js';
import { change } from '../model/change.js';
import { MAX_TEXT_BYTES } from '../model/limits.js';
import { UNREAD, acknowledged, cardMailbox, mailboxOf, replyRecipient } from '../model/mail.js';
import { messageAnswerIn } from '../model/questions.js';
import {
  marksBeforeQuestion,
  withEarlierAnswers,
  withTypedAnswers,
} from '../model/typed-answers.js';
import { type MailHost, POSTMASTER } from './waiting-cards.js';

const RETRY_MS = 5000;

interface Replying {
  write(work: () => void): void;
  noteReply(id: string): void;
}

/** The same after any restart, so a message that has this reply gets no second one. */
function replyIdFor(message: string): string {
  return `m-${hash('sha1', `answer to ${message}`).slice(0, 12)}`;
}

export class Answers {
  /** The cards with a typed answer, or with marks to be written. */
  private readonly typed = new Set<Card>();
  /** By id, what was on a card before a question that no verb of ours asked. */
  private readonly earlier = new Map<string, readonly string[]>();
  /** The cards that record answers to messages, and have changed since they were last looked at. */
  private readonly answered = new Set<Card>();
  private isWriting = false;
  private retryAt = 0;

  constructor(
    private readonly board: HeldBoard,
    private readonly host: MailHost,
    private readonly mail: Replying,
  ) {
    board.cards.onDelta((delta) => this.index(delta));
    for (const card of board.cards.all()) this.note(card);
  }

  /** False while writes fail, so that a board which cannot be written keeps no owner up. */
  get hasWork(): boolean {
    return this.isWriting || (this.typed.size > 0 && this.retryAt === 0);
  }

  /** Call when the cards are as they are on disk. */
  update(): void {
    if (this.board.isRetired) return;
    this.schedule();
    for (const card of this.answered) {
      for (const comment of card.comments) this.reply(card, comment);
      this.answered.delete(card);
    }
  }

  private get name(): string {
    return `taking in the answers on board ${this.board.slug}`;
  }

  private index({ removed, added }: Delta): void {
    const waiting = removed.length > 0 ? added.flatMap((family) => family.filter(isWaiting)) : [];
    const replaced = new Map<string, Card>();
    for (const family of removed) {
      for (const card of family) {
        this.typed.delete(card);
        this.answered.delete(card);
        if (waiting.length > 0) replaced.set(card.id, card);
      }
    }
    for (const card of waiting) {
      const before = replaced.get(card.id);
      const marks = before ? marksBeforeQuestion(before, card) : [];
      if (marks.length > 0) this.earlier.set(card.id, marks);
    }
    for (const family of added) for (const card of family) this.note(card);
  }

  private note(card: Card): void {
    if (card.comments.some(messageAnswerIn)) this.answered.add(card);
    if (!isWaiting(card)) this.earlier.delete(card.id);
    else if (withTypedAnswers(card) !== card) this.typed.add(card);
  }

  /** An editor may save in the middle of a sentence, so an answer is left alone as a new card is. */
  private settledAt({ id, subtaskOf }: Card): number {
    const editedAt = this.board.editedByHandAt.get(subtaskOf ?? id);
    return editedAt === undefined ? 0 : Math.min(editedAt, Date.now()) + this.host.settleMs();
  }

  private schedule(): void {
    if (this.isWriting || this.board.isRetired) return;
    let first = Infinity;
    for (const card of this.typed) first = Math.min(first, this.settledAt(card));
    this.host.deadlines.set(this.name, Math.max(first, this.retryAt), () => void this.takeIn());
  }

  private async takeIn(): Promise<void> {
    if (this.board.isRetired) return;
    this.isWriting = true;
    // A write for each, so that one card which cannot be written holds up no other.
    const writes = [...this.typed].map((card) => this.takeInOn(card));
    const failed = (await Promise.allSettled(writes)).find((each) => each.status === 'rejected');
    if (failed) this.host.log.failure(this.name, failed.reason);
    this.retryAt = failed ? Date.now() + RETRY_MS : 0;
    this.isWriting = false;
    this.schedule();
  }

  private async takeInOn(card: Card): Promise<void> {
    if (this.settledAt(card) > Date.now()) return;
    await this.board.write({
      actor: POSTMASTER,
      run: (draft): void => {
        // It has been edited again, and its new version has its own turn.
        if (!draft.cards.has(card)) return;
        const edited = withTypedAnswers(withEarlierAnswers(card, this.earlier.get(card.id) ?? []));
        draft.isUndoable = false;
        if (card.paused && !edited.paused) draft.move(card, { to: 'resumed', edited });
        else {
          const isLifted = edited.waitingOn.length < card.waitingOn.length;
          draft.edit(change(isLifted ? 'unblocked' : 'edited', card, edited));
        }
      },
    });
    if (this.board.cards.has(card)) throw new Error(`the answer on ${card.id} was not taken in`);
  }

  private reply(card: Card, comment: Comment): void {
    const { messages, deliveries } = this.host.state;
    const answer = messageAnswerIn(comment);
    if (!answer || card.waitingOn.some((id) => id.toLowerCase() === answer.id)) return;
    const id = replyIdFor(answer.id);
    const question = messages.opening(answer.id);
    if (!question || messages.opening(id)) return;
    const sender = comment.author ?? POSTMASTER;
    const { subject, thread } = question;
    const now = Date.now();
    this.mail.write(() => {
      for (const each of deliveries.of(question.id)) {
        const isOpen = UNREAD.includes(each.state) || each.state === 'dead';
        if (isOpen) deliveries.save(acknowledged(each, sender, now));
      }
      messages.stopAwaiting(question.id);
      const sequence = messages.add({
        id,
        sender,
        returnTo: mailboxOf(sender),
        address: question.sender,
        subject,
        kind: 'reply',
        replyTo: question.id,
        thread,
        createdAt: now,
        expiresAt: null,
        body: answer.text.slice(0, MAX_TEXT_BYTES).toWellFormed(),
      });
      const to = replyRecipient(question);
      const unread = { state: 'queued', attempts: 0, reader: null, run: null } as const;
      const times = { expiresAt: null, dueAt: null, reason: null, changedAt: now };
      const delivery = { ...to, ...unread, ...times, sequence, message: id };
      // The card has the answer already, so its brief need not show it as mail too.
      const isRead = to.mailbox === cardMailbox({ board: this.board.slug, card: card.id });
      deliveries.save(isRead ? acknowledged(delivery, POSTMASTER, now) : delivery);
      this.mail.noteReply(id);
    });
  }
}
