import type { Instant } from './card.js';

/** One attempt at a card. */
export interface Run {
  readonly id: number;
  readonly card: string;
  readonly actor: string;
  readonly startedAt: Instant;
  /** Seconds that a heartbeat adds; null for a claim that never expires. */
  readonly ttl: number | null;
  /** Unix seconds with their fraction, so that a short claim lasts as long as was asked. */
  readonly expiresAt: number | null;
  readonly heartbeatAt: Instant | null;
  /** 1 if the claim is what assigned the card, so that giving the card up unassigns it. */
  readonly assigned: 0 | 1;
  readonly endedAt: Instant | null;
  readonly outcome: string | null;
  readonly summary: string | null;
  /** JSON text. */
  readonly metadata: string | null;
  /** Opened by another program in a database that we share: local state never has it. */
  readonly isForeign?: true;
}
