import { AwakeClock } from '../model/awake-clock.js';
import type { Log } from './resources.js';

/** The longest wait that a timer can be set for. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A smaller gap between the wall clock and the time awake is only a busy machine. */
const LEAST_JUMP_MS = 1000;

interface Deadline {
  readonly at: number;
  readonly wake: () => void;
}

/** The one timer for all that is due by the clock, set for whichever comes first. */
export class Deadlines {
  readonly name: string = 'deadlines';
  private readonly pending = new Map<string, Deadline>();
  private timer: NodeJS.Timeout | undefined;
  private armedFor = Infinity;
  private isClosed = false;
  private readonly awake = new AwakeClock(() => performance.now());
  /** The wall clock less the time awake, at the last reading. */
  private offsetMs = Date.now();
  private readonly jumpListeners: ((ms: number) => void)[] = [];

  constructor(private readonly log: Log) {}

  /** Milliseconds that this owner has been awake. */
  awakeMs(): number {
    return this.awake.now();
  }

  /** A jump is time in which no lease could be renewed: sleep, suspension or a clock that was set. */
  onJump(listener: (ms: number) => void): void {
    this.jumpListeners.push(listener);
  }

  /** The time by which to judge a lease, in Unix milliseconds. It first reports any jump. */
  now(): number {
    const [now, before] = [Date.now(), this.offsetMs];
    this.offsetMs = now - this.awakeMs();
    const jumpMs = Math.round(this.offsetMs - before);
    if (Math.abs(jumpMs) < LEAST_JUMP_MS) return now;
    for (const listener of this.jumpListeners) {
      try {
        listener(jumpMs);
      } catch (error) {
        this.log.failure('moving leases after a sleep', error);
      }
    }
    return now;
  }

  /** Replaces the deadline of that name. `at` is in Unix milliseconds, and Infinity clears it. */
  set(name: string, at: number, wake: () => void): void {
    if (at === Infinity) this.pending.delete(name);
    else this.pending.set(name, { at, wake });
    if (this.first() !== this.armedFor) this.arm();
  }

  /** As `set`, unless that deadline comes sooner already. */
  setNoLaterThan(name: string, at: number, wake: () => void): void {
    if (at < (this.pending.get(name)?.at ?? Infinity)) this.set(name, at, wake);
  }

  /** The owner also calls this on each tick, since a timer misses sleep and clock jumps. */
  wakeDue(): void {
    const now = this.now();
    const due = [...this.pending].filter(([, { at }]) => at <= now);
    for (const [name] of due) this.pending.delete(name);
    for (const [name, { wake }] of due) {
      try {
        wake();
      } catch (error) {
        this.log.failure(name, error);
      }
    }
    this.arm();
  }

  /** Stops the timer for good, since what it would wake has been closed. */
  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
  }

  private first(): number {
    return Math.min(...[...this.pending.values()].map(({ at }) => at));
  }

  private arm(): void {
    clearTimeout(this.timer);
    this.armedFor = this.first();
    if (this.armedFor === Infinity || this.isClosed) return;
    const waitMs = Math.min(Math.max(this.armedFor - Date.now(), 0), LONGEST_TIMER_MS);
    this.timer = setTimeout(() => this.wakeDue(), waitMs).unref();
  }
}
