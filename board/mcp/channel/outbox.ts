// The messages on their way to an agent. They are pushed, unless a call of `order_wait` is there to take them.
import type { ChannelMessage } from './messages.js';

const MOST_NOTICES = 50;

interface Unanswered {
  readonly message: ChannelMessage;
  timer?: NodeJS.Timeout;
  isTaken: boolean;
}

export class Outbox {
  push: ((message: ChannelMessage) => void) | null = null;
  private readonly unanswered = new Map<string, Unanswered>();
  /** Those that need no answer, and that no call has taken. */
  private notices: ChannelMessage[] = [];
  private readonly takers = new Set<(message: ChannelMessage | null) => void>();

  get isAwaited(): boolean {
    return this.takers.size > 0;
  }

  /** Sends a message that needs no answer. */
  notify(message: ChannelMessage): void {
    if (!this.deliver(message)) this.notices = [...this.notices, message].slice(-MOST_NOTICES);
  }

  /** Sends a message until it is settled, or `waitAfter` that many sendings is null. */
  repeat(message: ChannelMessage, waitAfter: (sent: number) => number | null): void {
    const entry: Unanswered = { message, isTaken: false };
    this.unanswered.set(message.meta.id, entry);
    const send = (sent: number): void => {
      if (this.deliver(message)) entry.isTaken = true;
      const ms = waitAfter(sent);
      if (ms !== null) entry.timer = setTimeout(() => send(sent + 1), ms);
    };
    send(1);
  }

  settle(...ids: readonly string[]): void {
    for (const id of ids) {
      clearTimeout(this.unanswered.get(id)?.timer);
      this.unanswered.delete(id);
    }
  }

  markTaken(id: string): void {
    const entry = this.unanswered.get(id);
    if (entry) entry.isTaken = true;
  }

  wasTaken(id: string): boolean {
    return this.unanswered.get(id)?.isTaken ?? false;
  }

  takeNotices(): ChannelMessage[] {
    return this.notices.splice(0);
  }

  /** The next message, or null after `ms` or an abort. What is unanswered is given again at once. */
  take(ms: number, ...aborts: AbortSignal[]): Promise<ChannelMessage | null> {
    const notice = this.notices.shift();
    if (notice) return Promise.resolve(notice);
    const [entry] = this.unanswered.values();
    if (entry) {
      entry.isTaken = true;
      return Promise.resolve(entry.message);
    }
    return new Promise((resolve) => {
      const taker = (message: ChannelMessage | null): void => {
        clearTimeout(timer);
        this.takers.delete(taker);
        resolve(message);
      };
      const timer = setTimeout(() => taker(null), ms);
      this.takers.add(taker);
      for (const abort of aborts)
        abort.addEventListener('abort', () => taker(null), { once: true });
    });
  }

  /** Returns whether a call took it. */
  private deliver(message: ChannelMessage): boolean {
    const [taker] = this.takers;
    (taker ?? this.push)?.(message);
    return taker !== undefined;
  }
}
