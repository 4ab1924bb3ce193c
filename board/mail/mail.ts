// The mail service: expires leases and messages, wakes readers, passes replies to waiting cards
// and their answers back, and deletes old threads.
import type { HeldBoard } from '../held/held-board.js';
import type { Service } from '../held/service.js';
import { Signal } from '../held/signal.js';
import { messageOf } from '../model/errors.js';
import { type Delivery, lapsed, mailboxOf, returned } from '../model/mail.js';
import type { Wait } from '../model/waits.js';
import { Answers } from './answers.js';
import { Requests } from './requests.js';
import { type MailHost, WaitingCards, mailWaits } from './waiting-cards.js';

export const ONLINE_FOR_MS: number = 300_000;

interface Reader {
  readonly name: string;
  readonly seenAt: number;
  /** How many of its calls wait for mail now. */
  readonly waiting: number;
}

/** Who has been reading mail. It is kept in memory, so that a read writes nothing. */
class Presence {
  private readonly readers = new Map<string, Reader>();

  /** `waiting` is 1 as a call begins to wait, and -1 as it stops. */
  note(name: string, waiting: -1 | 0 | 1 = 0): void {
    const mailbox = mailboxOf(name);
    const earlier = this.readers.get(mailbox)?.waiting ?? 0;
    this.readers.set(mailbox, { name, seenAt: Date.now(), waiting: earlier + waiting });
  }

  /** The readers who are waiting, or were seen recently. */
  recent(): Reader[] {
    for (const [mailbox, { seenAt, waiting }] of this.readers) {
      if (waiting === 0 && Date.now() - seenAt > ONLINE_FOR_MS) this.readers.delete(mailbox);
    }
    return [...this.readers.values()];
  }
}

const DUE = 'ending leases and expiring mail';
const PRUNING = 'pruning mail';
const KEEP_MS = 30 * 86_400_000;
const PAGE = 500;
const PRUNE_AFTER_START_MS = 1000;
const BETWEEN_PASSES_MS = 3_600_000;
const AFTER_FAILURE_MS = 5000;
/** This record exists from when a reply is stored until every board's cards have received it. */
const UNDELIVERED = ['mail', 'untold'] as const;

export class Mail implements Service {
  readonly name: string = 'the mail';
  readonly presence: Presence = new Presence();
  /** Notifies at each change to the mail or a board. */
  readonly changed: Signal = new Signal();
  private readonly boards = new Map<string, WaitingCards>();
  private readonly answers = new Map<string, Answers>();
  private readonly requests = new Map<string, Requests>();
  /** The boards that had cards waiting on mail at their last change. */
  private readonly waiting = new Set<string>();
  private knownWaits: Wait[] | null = null;
  private isClosed = false;

  constructor(readonly host: MailHost) {}

  get hasWork(): boolean {
    return [...this.answers.values()].some(({ hasWork }) => hasWork);
  }

  hasLeases(): boolean {
    return this.host.state.deliveries.hasLeases();
  }

  start(): void {
    const { host } = this;
    const now = Date.now();
    // A message's own `--ttl` is its sender's deadline, and stays.
    host.deadlines.onJump((ms) => {
      if (this.hasLeases()) this.write(() => host.state.deliveries.shiftLeases(ms));
    });
    // A worker whose lease lapsed while no owner ran may have died first, so it is not at fault.
    this.returnLeases(({ run, dueAt }) => !host.isAtWork(run ?? 0) || (dueAt ?? 0) <= now);
    this.wakeWhenDue();
    this.schedulePruning(0, PRUNE_AFTER_START_MS);
    if (host.state.records.get(...UNDELIVERED) === undefined) return;
    this.deliverReplies((line) => host.log.line(line)).catch((error: unknown) =>
      host.log.failure('giving replies to cards', error),
    );
  }

  attach(board: HeldBoard): void {
    this.boards.set(board.slug, new WaitingCards(board, this.host));
    this.answers.set(board.slug, new Answers(board, this.host, this));
    this.requests.set(board.slug, new Requests(board, this.host, this));
  }

  onChange({ slug, cards }: HeldBoard): void {
    const hadWaits = this.waiting.delete(slug);
    if (cards.waitingOnMail.size > 0) this.waiting.add(slug);
    if (hadWaits || this.waiting.has(slug)) this.forgetWaits();
    this.boards.get(slug)?.request();
    // A card's new assignee also gets the card's mail, so waiting readers must check again.
    this.changed.notify();
    this.answers.get(slug)?.update();
    this.requests.get(slug)?.update();
  }

  /** Tries again the replies that could not be stored. */
  patrol(): void {
    for (const answers of this.answers.values()) answers.update();
    for (const requests of this.requests.values()) requests.update();
  }

  async detach({ slug }: HeldBoard): Promise<void> {
    this.boards.delete(slug);
    this.answers.delete(slug);
    this.requests.delete(slug);
    this.knownWaits = null;
  }

  workerEnded(run: number): void {
    try {
      this.returnLeases((delivery) => delivery.run === run);
    } catch (error) {
      this.host.log.failure(`returning the leases of run ${run}, which will lapse instead`, error);
    }
  }

  waits(): Wait[] {
    return (this.knownWaits ??= mailWaits(this.host.state, [...this.boards.values()]));
  }

  close(): void {
    this.isClosed = true;
    this.host.deadlines.set(DUE, Infinity, () => {});
  }

  /** A change to the mail, as one transaction that is on disk when this returns. */
  write<T>(work: () => T): T {
    const result = this.host.state.writeDurably(work);
    this.wakeWhenDue();
    this.changed.notify();
    this.forgetWaits();
    for (const waiting of this.boards.values()) waiting.request();
    return result;
  }

  /** Ends the expired leases and messages. If there are none, it takes no lock. */
  settleDue(): void {
    const { deliveries } = this.host.state;
    const now = this.host.deadlines.now();
    const due = deliveries.dueBy(now);
    if (due.length > 0) this.write(() => due.forEach((each) => deliveries.save(lapsed(each, now))));
  }

  /** Call in the write that stores a reply, so that after a crash the next owner delivers it. */
  noteReply(id: string): void {
    this.host.state.records.put(...UNDELIVERED, id);
  }

  /** Gives the replies to the cards that wait on them, on every board that can be written. */
  async deliverReplies(warn: (line: string) => void): Promise<void> {
    const { state, boards } = this.host;
    const pending = state.records.get(...UNDELIVERED);
    let isComplete = true;
    for (const { slug } of boards.all()) {
      try {
        await this.boards.get(slug)?.update();
      } catch (error) {
        isComplete = false;
        warn(
          `the cards of board ${slug} get the reply once it can be written: ${messageOf(error)}`,
        );
      }
    }
    if (!isComplete || this.isClosed || pending === undefined) return;
    if (state.records.get(...UNDELIVERED) === pending)
      state.write(() => state.records.put(...UNDELIVERED, null));
  }

  private returnLeases(isAbandoned: (lease: Delivery) => boolean): void {
    const { deliveries } = this.host.state;
    const leases = deliveries.leasedByWorkers().filter(isAbandoned);
    if (leases.length === 0) return;
    this.write(() => leases.forEach((lease) => deliveries.save(returned(lease, Date.now()))));
  }

  private wakeWhenDue(at: number = this.host.state.deliveries.nextDue()): void {
    if (this.isClosed) return;
    this.host.deadlines.set(DUE, at, () => {
      // A retry, which the last line replaces unless `settleDue` throws.
      this.wakeWhenDue(Date.now() + AFTER_FAILURE_MS);
      this.settleDue();
      this.wakeWhenDue();
    });
  }

  private forgetWaits(): void {
    this.knownWaits = null;
    this.host.onChange();
  }

  /** Deletes threads that ended long ago, a page at a time so that calls are still answered. */
  private schedulePruning(after: number, delayMs: number): void {
    this.host.deadlines.set(PRUNING, Date.now() + delayMs, () => {
      if (this.isClosed) return;
      void this.prunePage(after)
        .catch((error: unknown) => this.host.log.failure(PRUNING, error))
        .then((last) => this.schedulePruning(last ?? 0, last ? 1 : BETWEEN_PASSES_MS));
    });
  }

  /** Returns the sequence number to continue from, or null at the end of a pass. */
  private async prunePage(after: number): Promise<number | null> {
    const { state, boards } = this.host;
    const { messages } = state;
    const cutoff = Date.now() - KEEP_MS;
    const old = messages.after(after, PAGE).filter(({ createdAt }) => createdAt < cutoff);
    const isOver = (thread: string): boolean => messages.wasOverBy(thread, cutoff);
    const threads = [...new Set(old.map(({ thread }) => thread))].filter(isOver);
    if (threads.length > 0) {
      const held = boards.all().map(({ board }) => board);
      for (const board of held) await board?.readyToRead();
      // A board that cannot be read may have a card that waits on any of them.
      const areRead = held.every((board) => board?.isUpToDate && !board.backing.loadError());
      if (this.isClosed || !areRead) return null;
      const awaited = new Set(
        held
          .flatMap((board) => [...(board?.cards.waitingOnMail ?? [])])
          .flatMap(({ waitingOn }) => waitingOn)
          .map((id) => messages.opening(id.toLowerCase())?.thread),
      );
      state.write(() => {
        for (const thread of threads) {
          if (!awaited.has(thread) && isOver(thread)) messages.removeThread(thread);
        }
      });
    }
    return old.at(-1)?.sequence ?? null;
  }
}
