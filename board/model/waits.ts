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

export const RAISED_FOR: Readonly<Record<WaitKind, string>> = {
  publish_late: 'A change has not reached the git remote.',
  push_failing: "A card's [work](work.md) cannot be pushed.",
  source_unwatched: "A board's file can no longer be watched for changes.",
  ready_waiting:
    'A ready card that a worker here should take has not started. Cards in the idle queue do not count.',
  reply_waiting: 'A [message](mail.md) needs a reply.',
  landing_waiting: 'A card is approved and has not [landed](landing.md).',
  blocked_long: 'A card is paused, or waits for a message.',
  review_waiting: 'A card or a milestone is in review.',
  engine_down: 'The [engine](runners.md) does not answer.',
  no_runner: 'A pool has cards waiting and no [runner](runners.md).',
  board_problem: '`check` reports an error, or a board cannot be read.',
  config_invalid: "`dispatch.yaml` or a board's settings have a bad edit.",
  stale_save: 'The merge of [a save](saves.md) cannot be written.',
  blocker_cancelled: 'A card waits for one that is cancelled or recurs.',
  start_late: 'A card is past its [`Start by`](time.md).',
  worker_failing: 'A worker fails quickly on every card.',
  forge_failing: 'The [forge](forge.md) keeps failing, or refuses something.',
  budget_spent: 'A card or a day has cost its [budget](cost.md).',
  history_unshared: '[History](history.md) cannot be pushed or read.',
  dead_letter: 'A message expired, or failed five attempts.',
  disk_filling: 'The disk of the home or of a board has under 5% and under 1 GiB free.',
};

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
