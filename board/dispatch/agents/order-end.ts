// Decides when an order is over, and how. An agent cannot be killed, so it is asked to stop instead.
import { SENDINGS } from '../../contract/channel-verbs.js';
import type { Role } from '../../model/run.js';
import type { Worker } from '../settings.js';
import type { AttemptEnd } from '../verdict.js';

/** What a later owner needs in order to go on with an order. */
export interface StoredOrder {
  readonly session: string;
  readonly worker: string;
  readonly board: string;
  readonly card: string;
  readonly run: number;
  readonly role: Role;
  readonly workspace: string;
  readonly brief: string;
  /** Unix milliseconds, moved on by any sleep since. */
  readonly startedAt: number;
  readonly isAcknowledged: boolean;
  /** What the agent said as it ended the order itself, with no report. */
  readonly farewell: string | null;
}

interface Stop {
  readonly kind: 'stopped' | 'timed_out' | 'stalled';
  readonly reason: string;
  readonly at: number;
}

/** Its times are by the owner's time awake, so that sleep does not count against it. */
export interface LiveOrder {
  readonly key: string;
  stored: StoredOrder;
  readonly startedAt: number;
  /** When this owner began to wait for the acknowledgement. */
  readonly offeredAt: number;
  heardAt: number;
  stop: Stop | null;
}

/** The limit that the order has run past, if any. */
export function overrunOf(order: LiveOrder, worker: Worker | undefined, now: number): Stop | null {
  if (!order.stored.isAcknowledged) return null;
  if (now - order.startedAt > (worker?.timeout ?? Infinity))
    return { kind: 'timed_out', reason: 'it ran past its timeout', at: now };
  if (now - order.heardAt > (worker?.stall ?? Infinity))
    return { kind: 'stalled', reason: 'it stalled, with no heartbeat', at: now };
  return null;
}

interface Circumstances {
  readonly hasReported: boolean;
  readonly isConnected: boolean;
  readonly ackTimeoutMs: number;
  readonly now: number;
}

/** Null while the order goes on. */
export function endOf(order: LiveOrder, circumstances: Circumstances): AttemptEnd | null {
  const { hasReported, isConnected, ackTimeoutMs, now } = circumstances;
  const { stored, stop } = order;
  const { farewell } = stored;
  const isOverdue = (since: number): boolean => now - since > SENDINGS * ackTimeoutMs;
  const silent = { signal: null, awakeMs: now - order.startedAt, stdoutTail: '', outputTail: '' };
  if (hasReported) return { kind: 'exited', code: 0, ...silent };
  if (!stored.isAcknowledged) {
    const isOver = stop !== null || farewell !== null || !isConnected || isOverdue(order.offeredAt);
    return isOver ? { kind: 'unacknowledged' } : null;
  }
  if (farewell !== null)
    return stop ? { kind: stop.kind, code: null, ...silent } : { kind: 'abandoned', farewell };
  // Either way the agent may still be at work.
  return !isConnected || (stop && isOverdue(stop.at)) ? { kind: 'unknown' } : null;
}
