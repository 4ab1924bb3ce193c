import { type Connection, failedAs } from '../../database/connection.js';
import { EditedMeanwhile } from '../backing.js';
import { locked } from './failures.js';

const RETRY_MS = 20;
const PATIENCE_MS = 5000;
/** A lock met again after this long may well have been released in between. */
const FORGET_MS = 1000;
const LOSSES_BEFORE_HEAD_START = 3;

/** Waiting for other programs without blocking: each try is short, and the queue tries again. */
export class WriteLock {
  private met: { first: number; last: number } | null = null;
  private losses = 0;

  constructor(private readonly path: string) {}

  get isContended(): boolean {
    return this.met !== null && performance.now() - this.met.last < FORGET_MS;
  }

  private get isOverdue(): boolean {
    return this.met !== null && this.met.last - this.met.first > PATIENCE_MS;
  }

  /** Milliseconds until the next try is worth making. */
  retryIn(): number {
    if (!this.met || this.isOverdue) return 0;
    return Math.max(0, this.met.last + RETRY_MS - performance.now());
  }

  /** Notes that the database was locked. */
  meet(): void {
    const last = performance.now();
    const first = this.met && this.isContended ? this.met.first : last;
    this.met = { first, last };
  }

  /** What a write that found the database locked should throw. */
  refusal(): Error {
    this.losses += 1;
    this.meet();
    if (!this.isOverdue) return new EditedMeanwhile(`${this.path} is locked`);
    this.won();
    return locked(this.path);
  }

  /** What a write should throw when another program committed first. */
  overtaken(): Error {
    this.losses += 1;
    return new EditedMeanwhile(`${this.path} was written by another program`);
  }

  /** Another program has committed, so whatever lock it held was released. */
  sawCommit(): void {
    this.met = null;
  }

  won(): void {
    this.met = null;
    this.losses = 0;
  }

  /**
   * A program that commits more often than we can load would overtake every write. So after a few
   * losses lock before the load; the queue writes in the same turn, or the lock is given back.
   */
  takeHeadStart(connection: Connection, giveBack: () => void): void {
    if (this.losses < LOSSES_BEFORE_HEAD_START || connection.inTransaction) return;
    try {
      connection.run('BEGIN IMMEDIATE');
    } catch (error) {
      if (failedAs(error, 'busy')) return;
      throw error;
    }
    this.losses = 0;
    queueMicrotask(giveBack);
  }
}
