// Keeps a job's activity alive, and turns each acknowledged heartbeat into time for its worker.
import { setTimeout as sleep } from 'node:timers/promises';
import { leaseClock } from '../../dispatch/process/protocol.js';
import type { Link } from '../link.js';

/** So many heartbeats fit in a lease at the least, so that losing a few does no harm. */
const BEATS_PER_LEASE = 5;

export interface LeaseHolder {
  /** The pause that the runner would like between heartbeats. */
  pauseMs(): number;
  onRenewed(until: number): void;
  onCancelled(): void;
  /** The engine has ended the activity, so the lease will never be renewed. */
  onGone(): void;
}

export class Lease {
  /** By `leaseClock`. Zero until a heartbeat has been acknowledged. */
  until = 0;

  constructor(
    private readonly link: Link,
    private readonly token: Uint8Array,
    private readonly lengthMs: number,
    private readonly holder: LeaseHolder,
  ) {}

  /** Resolves when the activity is gone, and rejects when `signal` aborts. */
  async keep(signal: AbortSignal): Promise<void> {
    const { link, token, lengthMs, holder } = this;
    for (;;) {
      // The engine counts from when it receives a heartbeat, which cannot be before this.
      let sentAt = 0;
      const answer = await link.persist(() => {
        sentAt = leaseClock();
        return link.heartbeat(token, Math.max(lengthMs / 3, 1000));
      }, signal);
      if (answer === 'gone') return holder.onGone();
      if (answer === 'cancelled') holder.onCancelled();
      holder.onRenewed((this.until = sentAt + lengthMs));
      await sleep(Math.min(holder.pauseMs(), lengthMs / BEATS_PER_LEASE), null, { signal });
    }
  }
}
