// Who has been looking at mail. It is kept in memory, so that a read writes nothing.
import { mailboxOf } from '../model/mail.js';

export const ONLINE_FOR_MS: number = 300_000;

interface Visit {
  readonly name: string;
  readonly seenAt: number;
  /** How many of its calls wait for mail now. */
  readonly waiting: number;
}

export class Presence {
  private readonly visits = new Map<string, Visit>();

  /** `waiting` is 1 as a call begins to wait, and -1 as it stops. */
  note(name: string, waiting: -1 | 0 | 1 = 0): void {
    const mailbox = mailboxOf(name);
    const earlier = this.visits.get(mailbox)?.waiting ?? 0;
    this.visits.set(mailbox, { name, seenAt: Date.now(), waiting: earlier + waiting });
  }

  /** Those who wait now or were here lately. */
  recent(): Visit[] {
    for (const [mailbox, { seenAt, waiting }] of this.visits) {
      if (waiting === 0 && Date.now() - seenAt > ONLINE_FOR_MS) this.visits.delete(mailbox);
    }
    return [...this.visits.values()];
  }
}
