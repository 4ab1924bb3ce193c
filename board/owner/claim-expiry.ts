import type { Deadlines } from '../held/deadlines.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Resources } from '../held/resources.js';
import type { Service } from '../held/service.js';
import { returnExpiredClaims, storeExpiries } from '../verbs/write/claims.js';

const AFTER_RETURN_MS = 10;
const AFTER_FAILURE_MS = 5000;

/** Wakes the owner whenever a claim runs out, and returns its card to todo. Sleep does not count. */
export class ClaimExpiry implements Service {
  readonly name: string = 'expiring claims';
  private readonly boards = new Set<HeldBoard>();
  private readonly notBefore = new WeakMap<HeldBoard, number>();

  constructor(
    private readonly resources: Resources,
    private readonly deadlines: Deadlines,
  ) {}

  hasLeases(): boolean {
    return [...this.boards].some(({ slug }) => this.resources.state.runs.nextExpiry(slug) !== null);
  }

  start(): void {
    this.deadlines.onJump((ms) => this.shift(ms));
  }

  attach(board: HeldBoard): void {
    this.boards.add(board);
    this.onChange(board);
  }

  async detach(board: HeldBoard): Promise<void> {
    this.boards.delete(board);
  }

  /** An owner that is stopped as it wakes must still make up for the sleep. */
  close(): void {
    this.deadlines.now();
  }

  onChange(board: HeldBoard): void {
    const expiry = this.resources.state.runs.nextExpiry(board.slug) ?? Infinity;
    const at = Math.max(expiry * 1000, this.notBefore.get(board) ?? 0);
    this.deadlines.set(`${this.name} on ${board.slug}`, at, () => void this.expire(board));
  }

  private shift(ms: number): void {
    const { state, log } = this.resources;
    state.write(() => state.runs.shiftExpiries(ms / 1000, Date.now() / 1000));
    for (const board of this.boards) {
      this.notBefore.delete(board);
      this.onChange(board);
      if (!board.backing.ledger || state.runs.nextExpiry(board.slug) === null) continue;
      board
        .write({ actor: 'supercode', run: storeExpiries })
        .catch((error: unknown) => log.failure(`extending claims on ${board.slug}`, error));
    }
  }

  private async expire(board: HeldBoard): Promise<void> {
    const { state, log } = this.resources;
    if (board.isRetired) return;
    const delayMs = await returnExpiredClaims({ state, deadlines: this.deadlines }, board).then(
      () => AFTER_RETURN_MS,
      (error: unknown) => (log.failure(`${this.name} on ${board.slug}`, error), AFTER_FAILURE_MS),
    );
    this.notBefore.set(board, Date.now() + delayMs);
    if (!board.isRetired) this.onChange(board);
  }
}
