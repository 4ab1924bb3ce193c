import { WorkflowError, messageOf } from '../model/errors.js';
import type { Timing } from './types.js';

export interface Reason {
  readonly cause: string;
  readonly hint: string;
}

export interface Wait extends Reason {
  readonly kind: 'waiting';
  /** It usually ends within moments, with nobody's help. */
  readonly isBrief?: boolean;
  /** Nothing is known to be unpublished, so there is nothing to warn of. */
  readonly isHarmless?: boolean;
  /** Verbs do not see the real board meanwhile, so each call warns, late or not. */
  readonly isUrgent?: boolean;
  /** Whether another round is worth it. It is asked often, so it never runs git. */
  isOver(): boolean;
}

export type Outcome = { readonly kind: 'done' } | Wait | ({ readonly kind: 'failing' } & Reason);

export const DONE: Outcome = { kind: 'done' };

export interface Job {
  /** Such as `commit`; for the log. */
  readonly name: string;
  /** The next step after a failure that names none. */
  readonly hint: string;
  run(): Promise<Outcome>;
}

/** Runs one job, a round at a time: on request, when a wait is over, and again after a failure. */
export class JobRunner {
  /** How the last round ended; null before the first. */
  outcome: Outcome | null = null;
  private running: Promise<Outcome> | null = null;
  private queued: Promise<Outcome> | null = null;
  private timer: NodeJS.Timeout | undefined;
  private failures = 0;
  private isWanted = false;
  private isStopped = false;

  constructor(
    private readonly job: Job,
    private readonly timing: Timing,
    private readonly log: (line: string) => void,
    private readonly onRound?: (outcome: Outcome) => void,
  ) {}

  get isBusy(): boolean {
    return this.running !== null || this.queued !== null;
  }

  /** Asks for a round. After a failure the next one is already planned, and keeps its time. */
  request(): void {
    this.isWanted = true;
    if (!this.isStopped && !this.running && this.outcome?.kind !== 'failing') void this.now();
  }

  /** The outcome of a round that starts after this call. Never rejects. */
  now(): Promise<Outcome> {
    if (this.queued) return this.queued;
    if (!this.running) return (this.running = this.round());
    return (this.queued = this.running.then(() => {
      this.queued = null;
      return this.now();
    }));
  }

  /** Starts no more rounds by itself, and waits for those under way. */
  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await (this.queued ?? this.running);
  }

  private async round(): Promise<Outcome> {
    clearTimeout(this.timer);
    this.isWanted = false;
    const outcome = await this.job.run().catch((error: unknown) => this.failure(error));
    this.running = null;
    this.report(outcome);
    this.failures = outcome.kind === 'failing' ? this.failures + 1 : 0;
    const { retryMs, maxRetryMs } = this.timing;
    if (outcome.kind === 'waiting') this.poll(outcome, performance.now() + maxRetryMs);
    if (outcome.kind === 'failing') {
      this.after(Math.min(maxRetryMs, retryMs * 2 ** (this.failures - 1)), () => void this.now());
    }
    if (this.isWanted) this.request();
    this.onRound?.(outcome);
    return outcome;
  }

  /** The deadline catches an end of the wait that left no trace for `isOver`. */
  private poll(wait: Wait, deadline: number): void {
    this.after(this.timing.pollMs, () => {
      if (performance.now() >= deadline || this.isOver(wait)) void this.now();
      else this.poll(wait, deadline);
    });
  }

  private isOver(wait: Wait): boolean {
    try {
      return wait.isOver();
    } catch (error) {
      this.log(`${this.job.name}: ${messageOf(error)}`);
      return true;
    }
  }

  private after(delayMs: number, action: () => void): void {
    if (!this.isStopped) this.timer = setTimeout(action, delayMs).unref();
  }

  private failure(error: unknown): Outcome {
    const hint = error instanceof WorkflowError ? error.hint : this.job.hint;
    return { kind: 'failing', cause: messageOf(error), hint };
  }

  /** Logs changes only, so that a long outage is one line. */
  private report(outcome: Outcome): void {
    const line = lineFor(outcome);
    if (line !== lineFor(this.outcome ?? DONE)) this.log(`${this.job.name} ${line}`);
    this.outcome = outcome;
  }
}

function lineFor(outcome: Outcome): string {
  return outcome.kind === 'done' ? 'caught up' : `${outcome.kind}: ${outcome.cause}`;
}
