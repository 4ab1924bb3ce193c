import { backoffMs } from '../model/backoff.js';
import { WorkflowError, messageOf } from '../model/errors.js';
import type { Timing } from './types.js';

const DEFAULT_HINT = 'Fix that, then run `supercode workflow sync`.';

export interface Reason {
  readonly cause: string;
  readonly hint: string;
}

export interface Wait extends Reason {
  readonly kind: 'waiting';
  /** The wait usually ends by itself within moments. */
  readonly isBrief?: boolean;
  /** Nothing is known to be unpublished, so there is nothing to warn of. */
  readonly isHarmless?: boolean;
  /** Verbs do not see the real board meanwhile, so every call warns at once. */
  readonly isUrgent?: boolean;
  /** Whether the job should run again. It is polled, so it never runs git. */
  isOver(): boolean;
}

export type JobResult = { readonly kind: 'done' } | Wait | ({ readonly kind: 'failing' } & Reason);

export const DONE: JobResult = { kind: 'done' };

interface Job {
  /** Such as `commit`, for the log. */
  readonly name: string;
  run(): Promise<JobResult>;
  /** How long a requested run is put off. `now` does not wait for that. */
  restMs?(): number;
  afterRun?(): void;
}

/** Runs one job, never twice at once: on request, when a wait is over, and after a failure. */
export class JobRunner {
  /** How the last run ended; null before the first. */
  result: JobResult | null = null;
  private running: Promise<JobResult> | null = null;
  private queued: Promise<JobResult> | null = null;
  private timer: NodeJS.Timeout | undefined;
  private failures = 0;
  private isWanted = false;
  private isStopped = false;

  constructor(
    private readonly job: Job,
    private readonly timing: Timing,
    private readonly log: (line: string) => void,
  ) {}

  get isBusy(): boolean {
    return this.running !== null || this.queued !== null;
  }

  /** Whether a run has been asked for and has not started. */
  get isDue(): boolean {
    return this.isWanted;
  }

  /** Asks for a run. After a failure, this does not bring the scheduled retry forward. */
  request(): void {
    this.isWanted = true;
    if (this.isStopped || this.running || this.result?.kind === 'failing') return;
    const restMs = this.job.restMs?.() ?? 0;
    clearTimeout(this.timer);
    if (restMs > 0) this.after(restMs, () => this.request());
    else void this.now();
  }

  /** The result of a run that starts after this call. Never rejects. */
  now(): Promise<JobResult> {
    if (this.queued) return this.queued;
    if (!this.running) return (this.running = this.runOnce());
    return (this.queued = this.running.then(() => {
      this.queued = null;
      return this.now();
    }));
  }

  /** Schedules no more runs, and waits for those under way. */
  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await (this.queued ?? this.running);
  }

  private async runOnce(): Promise<JobResult> {
    clearTimeout(this.timer);
    this.isWanted = false;
    const result = await this.job.run().catch(failure);
    this.running = null;
    this.report(result);
    this.failures = result.kind === 'failing' ? this.failures + 1 : 0;
    const { retryMs, maxRetryMs } = this.timing;
    if (result.kind === 'waiting') this.poll(result, performance.now() + maxRetryMs);
    if (result.kind === 'failing') {
      this.after(backoffMs(retryMs, this.failures - 1, maxRetryMs), () => void this.now());
    }
    if (this.isWanted) this.request();
    this.job.afterRun?.();
    return result;
  }

  /** At the deadline the job runs anyway, in case `isOver` missed the end of the wait. */
  private poll(wait: Wait, deadline: number): void {
    // Owners that wait for the same lock must not all come back at once.
    this.after(this.timing.pollMs * (0.5 + Math.random()), () => {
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

  /** Logs changes only, so that a long outage is one line. */
  private report(result: JobResult): void {
    const line = logLineFor(result);
    if (line !== logLineFor(this.result ?? DONE)) this.log(`${this.job.name} ${line}`);
    this.result = result;
  }
}

export function failure(error: unknown): JobResult {
  const hint = error instanceof WorkflowError ? error.hint : DEFAULT_HINT;
  return { kind: 'failing', cause: messageOf(error), hint };
}

function logLineFor(result: JobResult): string {
  return result.kind === 'done' ? 'caught up' : `${result.kind}: ${result.cause}`;
}
