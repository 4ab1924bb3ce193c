import type { Instant } from './card.js';

const MINUTE = 60;
const HOUR = 3600;

/** Every wait that the owner keeps an eye on, with the seconds after which it is a finding. */
export const DEFAULT_BOUNDS = {
  publish_late: 5 * MINUTE,
  push_failing: 5 * MINUTE,
  source_unwatched: 5 * MINUTE,
  ready_waiting: HOUR,
  reply_waiting: HOUR,
  landing_waiting: HOUR,
  blocked_long: 2 * HOUR,
  review_waiting: 24 * HOUR,
  engine_down: 10,
  no_runner: 5,
  board_problem: 0,
  config_invalid: 0,
  stale_save: 0,
  blocker_cancelled: 0,
  start_late: 0,
  worker_failing: 0,
  forge_failing: 0,
  budget_spent: 0,
  history_unshared: 0,
  dead_letter: 0,
  disk_filling: 0,
} as const;
export type WaitKind = keyof typeof DEFAULT_BOUNDS;

/** In milliseconds; null turns a kind off. */
export type Bounds = Readonly<Record<WaitKind, number | null>>;

/** Something that should end, and has not yet. */
export interface Wait {
  readonly kind: WaitKind;
  /** The id of a card or a message, a path, or the name of a board or a worker. */
  readonly subject: string;
  /** The cause and the next step. */
  readonly message: string;
  /** When it began, where that is known. Otherwise it counts from when it was first seen. */
  readonly since?: Instant | null;
  /** Set when the subject is a card. */
  readonly title?: string;
}
