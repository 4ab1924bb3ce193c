import type { HeldBoard } from '../held/held-board.js';
import type { Surroundings } from '../held/surroundings.js';
import { returnExpiredClaims } from '../verbs/claims.js';

/** Timers stop while a machine sleeps and claims do not, so look again at least this often. */
const LONGEST_WAIT_MS = 60_000;
const AFTER_FAILURE_MS = 5000;

/** Wakes the owner when a claim runs out. */
export class ClaimTimers {
  private readonly timers = new Map<HeldBoard, NodeJS.Timeout>();
  private readonly expiries = new WeakMap<HeldBoard, number>();

  constructor(private readonly around: Surroundings) {}

  /** For after a change, which may have opened or extended a claim. */
  follow(board: HeldBoard): void {
    const expiry = this.around.state.runs.nextExpiry(board.slug);
    if (expiry !== null && expiry !== this.expiries.get(board)) this.set(board);
  }

  set(board: HeldBoard, earliestMs: number = 0): void {
    this.clear(board);
    const { state, log } = this.around;
    const expiry = board.isRetired ? null : state.runs.nextExpiry(board.slug);
    if (expiry === null) return;
    this.expiries.set(board, expiry);
    const wake = (): void => {
      returnExpiredClaims(state, board)
        .then(() => this.set(board, 10))
        .catch((error: unknown) => {
          log.failure(`expiring claims on ${board.slug}`, error);
          this.set(board, AFTER_FAILURE_MS);
        });
    };
    const waitMs = Math.min(Math.max(expiry * 1000 - Date.now(), earliestMs), LONGEST_WAIT_MS);
    this.timers.set(board, setTimeout(wake, waitMs).unref());
  }

  clear(board: HeldBoard): void {
    clearTimeout(this.timers.get(board));
    this.timers.delete(board);
  }
}
