// Keeps a job's activity alive, and turns each acknowledged heartbeat into time for its worker.
import { setTimeout as sleep } from 'node:timers/promises';
import { leaseClock } from '../../dispatch/process/protocol.js';
import type { Link } from '../link.js';

/** Each is a write for the engine. With this many, a worker outlives one or two that are lost. */
const BEATS_PER_LEASE = 4;
/** The first pauses are short, since a supervisor misses a renewal until it is connected. */
const FIRST_PAUSE_MS = 1000;

export interface LeaseHolder {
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
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs *= 2) {
      // The engine counts from when it receives a heartbeat, which cannot be before this.
      let sentAt = 0;
      const answer = await link.persist(() => {
        sentAt = leaseClock();
        return link.heartbeat(token, Math.max(lengthMs / 3, 1000));
      }, signal);
      if (answer === 'gone') return holder.onGone();
      if (answer === 'cancelled') holder.onCancelled();
      holder.onRenewed((this.until = sentAt + lengthMs));
      pauseMs = Math.min(pauseMs, lengthMs / BEATS_PER_LEASE);
      await sleep(pauseMs, null, { signal });
    }
  }
}
