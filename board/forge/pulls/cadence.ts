// How often each pull request is read, and which ones a poll reads.
import type { PullStateName } from '../../model/pull-state.js';
import type { ForgeKind } from '../forge.js';

const MINUTE_MS = 60_000;
/** Checks that have not moved for this long are no longer about to. */
const LIVELY_MS = 30 * MINUTE_MS;
const NEW_MS = 5 * MINUTE_MS;
/** Where asking is never free, this many a minute are read that show no sign of a change. */
const IDLE_READS = 8;

const MINUTES: Partial<Record<PullStateName, number>> = {
  open: 1,
  'checks running': 1,
  'no checks': 1,
  'merge refused': 1,
  'awaiting review': 5,
  'awaiting approval': 5,
  'ready to merge': 5,
};

/** Times are Unix milliseconds. */
export interface Look {
  /** Null while the card is not in review. */
  readonly state: PullStateName | null;
  readonly readAt: number;
  /** When a read last found something new. */
  readonly changedAt: number;
}

export class Cadence {
  /** The least time between two polls. */
  readonly tickMs: number;

  constructor(
    private readonly kind: ForgeKind,
    private readonly poll: number | null,
  ) {
    this.tickMs = poll ?? MINUTE_MS;
  }

  dueAt({ state, readAt }: Look): number {
    return readAt + (this.poll ?? ((state && MINUTES[state]) ?? 15) * MINUTE_MS);
  }

  /** Those that are nearly due go along, so that all come to share their polls. */
  choose<Each extends Look>(all: readonly Each[], now: number): Each[] {
    const due = all.filter((each) => this.dueAt(each) - this.tickMs / 2 <= now);
    // Whoever polls more often than that wants speed, and not thrift.
    if (this.kind === 'github' || this.tickMs < MINUTE_MS) return due;
    const isLively = ({ state, changedAt }: Look): boolean =>
      state === 'checks running' && now - changedAt < LIVELY_MS;
    const isNew = ({ changedAt }: Look): number => Number(now - changedAt < NEW_MS);
    const idle = due
      .filter((each) => !isLively(each))
      .toSorted((a, b) => isNew(b) - isNew(a) || this.dueAt(a) - this.dueAt(b));
    return [...due.filter(isLively), ...idle.slice(0, (IDLE_READS * this.tickMs) / MINUTE_MS)];
  }
}
