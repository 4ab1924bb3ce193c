import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowError } from '../model/errors.js';
import { counted } from '../model/text.js';
import type { Draft } from './backlog.js';
import type { Incoming } from './combine.js';
import { Committer } from './committer.js';
import { Exchange } from './exchange.js';
import { DONE, JobRunner, type Outcome } from './job-runner.js';
import {
  DEFAULT_TIMING,
  type PublishReading,
  type PublishedBoard,
  type PublisherOptions,
  type Snapshot,
  type Timing,
} from './types.js';

const PATIENT_RETRY_MS = 100;

type Trouble = Exclude<Outcome, { kind: 'done' }>;

/** Shares one board through git. Commits have their own runner, so no remote can hold them up. */
export class Publisher {
  private readonly timing: Timing;
  private readonly committer: Committer;
  private readonly exchange: Exchange;
  private readonly commits: JobRunner;
  private readonly pushes: JobRunner;
  private readonly timers: readonly NodeJS.Timeout[];
  /** The tip for which an exchange was last asked. */
  private offeredTip: string | null | undefined;
  private burst: { readonly timer: NodeJS.Timeout; readonly start: number } | null = null;
  /** Time spent on another branch with nothing to commit does not count as late. */
  private harmlessUntil = 0;
  private finishing: Promise<void> | null = null;
  private isFinished = false;

  constructor(
    board: PublishedBoard,
    private readonly options: PublisherOptions,
  ) {
    const timing = { ...DEFAULT_TIMING, ...options.timing };
    const log = (line: string): void => options.log(line);
    this.timing = timing;
    this.committer = new Committer(board, {
      scratch: options.scratch,
      timeoutMs: timing.localTimeoutMs,
      log,
      onCommitted: (drafts, count) => this.afterCommit(drafts, count),
    });
    this.exchange = new Exchange(
      board,
      {
        branch: () => this.committer.mode.branch,
        exclusively: (work) => this.committer.exclusively(work),
        catchUp: (incoming) => this.catchUp(incoming),
      },
      timing,
    );
    this.commits = new JobRunner(this.committer, timing, log, () => this.offerCommits());
    this.pushes = new JobRunner(this.exchange, timing, log);
    const fetch = (): void => {
      if (!this.pushes.isBusy) this.pushes.request();
    };
    const look = (): void => {
      const isIdle = !this.commits.isBusy && (this.commits.outcome ?? DONE).kind === 'done';
      if (isIdle && this.committer.mode.needsRound) this.commits.request();
    };
    this.timers = [
      setInterval(fetch, timing.fetchMs).unref(),
      setInterval(look, timing.pollMs).unref(),
    ];
  }

  /** On the verb's time, so it only keeps the snapshot. The first call gives all files. */
  record(snapshot: Snapshot): void {
    if (this.isFinished) return;
    this.committer.record(snapshot);
    if (this.finishing) return;
    if (isHarmless(this.commits.outcome)) this.harmlessUntil = Date.now();
    const now = performance.now();
    const start = this.burst?.start ?? now;
    const { debounceMs, maxDelayMs } = this.timing;
    // Past the limit the timer is left to fire; setting it again could put it off for ever.
    if (this.burst && now + debounceMs > start + maxDelayMs) return;
    this.endBurst();
    const timer = setTimeout(() => {
      this.burst = null;
      this.commits.request();
    }, debounceMs);
    this.burst = { timer: timer.unref(), start };
  }

  /** From memory; never runs git. */
  reading(): PublishReading {
    const trouble = this.trouble();
    const since = this.since();
    return {
      state: trouble?.kind ?? this.progress(),
      unpushed: this.exchange.lag.unpushed,
      since: since === null ? null : Math.floor(since / 1000),
      error: trouble?.cause ?? null,
    };
  }

  /** One line with the cause and the next step, once a publish is late or the board is displaced. */
  warning(): string | null {
    const { outcome } = this.commits;
    if (outcome?.kind === 'waiting' && outcome.isUrgent) {
      return `${outcome.cause}. ${outcome.hint}`;
    }
    const unpublished = this.since();
    const since = unpublished ?? this.exchange.lag.behindSince;
    if (since === null || Date.now() - since < this.timing.lateMs) return null;
    const minutes = Math.max(1, Math.floor((Date.now() - since) / 60_000));
    const age =
      minutes < 120 ? counted(minutes, 'minute') : counted(Math.floor(minutes / 60), 'hour');
    const { cause, hint } = this.trouble() ?? {
      cause: 'git has not finished yet',
      hint: 'Run `supercode workflow sync` to wait for it.',
    };
    const state = unpublished === null ? 'been behind the remote' : 'not been published';
    return `the board has ${state} for ${age}: ${cause}. ${hint}`;
  }

  /**
   * Whether git may have put another version of the board in its place: the checkout is off the
   * board's branch or in the middle of an operation, or git removed or replaced the files of a board
   * on its own branch. It never runs git.
   */
  get isUnsettled(): boolean {
    return this.committer.mode.isUnsettled;
  }

  /** Whether time alone can publish something. A wait for the user is left to the next owner. */
  get hasWork(): boolean {
    if (this.isFinished) return false;
    const isActive = ({ isBusy, outcome }: JobRunner): boolean =>
      isBusy || outcome?.kind === 'failing';
    if (this.burst !== null || isActive(this.commits)) return true;
    // With nothing to push, that runner only fetches.
    return this.exchange.lag.unpushed !== 0 && isActive(this.pushes);
  }

  /** Commits, fetches, merges and pushes now. Rejects with the reason unless that publishes. */
  async sync(): Promise<PublishReading> {
    this.requireOpen();
    this.exchange.syncs += 1;
    try {
      const committed = await this.commitNow();
      this.requireOpen();
      const pushed = await this.patiently(this.pushes);
      // Code that cannot be pulled is shown in the reading, but the board is published.
      const outcomes = isHarmless(pushed) ? [committed] : [committed, pushed];
      const trouble = outcomes.find((outcome) => outcome.kind !== 'done');
      if (trouble) throw new WorkflowError('not_published', trouble.cause, trouble.hint);
      return this.reading();
    } finally {
      this.exchange.syncs -= 1;
      if (this.exchange.lag.unpushed !== 0 && this.pushes.outcome === DONE) this.pushes.request();
    }
  }

  /** Makes the local commits that can be made, then ends git's children and every timer. */
  finish(): Promise<void> {
    return (this.finishing ??= this.windDown());
  }

  private async windDown(): Promise<void> {
    this.endBurst();
    for (const timer of this.timers) clearInterval(timer);
    this.exchange.abort();
    await Promise.all([this.pushes.stop(), this.commits.stop()]);
    if (this.committer.backlog.since !== null) await this.commitNow();
    this.isFinished = true;
    await this.commits.stop();
  }

  private requireOpen(): void {
    if (!this.finishing) return;
    throw new WorkflowError('not_published', 'the board is being closed', 'Run it again.');
  }

  private offerCommits(): void {
    const { tip } = this.committer;
    // What an earlier owner committed can be pushed even while the next commit waits.
    const isNews = tip !== this.offeredTip || this.pushes.outcome === null;
    this.offeredTip = tip;
    if (isNews && this.exchange.syncs === 0) this.pushes.request();
  }

  private async catchUp(incoming?: Incoming): Promise<Outcome> {
    // Committed first, each author's edits keep their own commit.
    const committed = await this.commitNow();
    if (committed.kind !== 'done' || !incoming) return committed;
    const outcome = await this.committer.integrate(incoming);
    // What was written during the merge goes out with it. The runner reports how this ends.
    if (outcome.kind === 'done') await this.commitNow();
    return outcome;
  }

  private commitNow(): Promise<Outcome> {
    this.endBurst();
    return this.patiently(this.commits);
  }

  private async patiently(runner: JobRunner): Promise<Outcome> {
    let outcome = await runner.now();
    const deadline = performance.now() + this.timing.patienceMs;
    while (outcome.kind === 'waiting' && outcome.isBrief && performance.now() < deadline) {
      // Unlike the background timers, this one has a caller waiting on it.
      await sleep(PATIENT_RETRY_MS);
      if (this.isFinished) break;
      if (outcome.isOver()) outcome = await runner.now();
    }
    return outcome;
  }

  private afterCommit(drafts: readonly Draft[], count: number): void {
    if (count > 0) this.exchange.lag.noteCommits(count, drafts[0]?.since ?? Date.now());
    const last = drafts.at(-1);
    if (last) this.options.onCommitted(last.cursor);
  }

  private endBurst(): void {
    clearTimeout(this.burst?.timer);
    this.burst = null;
  }

  /** What holds up the board, a failure before a wait, and a wait that matters before the rest. */
  private trouble(): Trouble | undefined {
    const troubles = [this.commits.outcome ?? DONE, this.pushes.outcome ?? DONE].filter(
      (outcome) => outcome.kind !== 'done',
    );
    return (
      troubles.find((trouble) => trouble.kind === 'failing') ??
      troubles.find((trouble) => !isHarmless(trouble)) ??
      troubles[0]
    );
  }

  private progress(): PublishReading['state'] {
    const { backlog } = this.committer;
    const { lag } = this.exchange;
    if (backlog.hasEdits || (lag.unpushedSince ?? lag.behindSince) !== null) return 'pending';
    if (!this.commits.outcome || !this.pushes.outcome || lag.unpushed === null) return 'unknown';
    return backlog.since === null ? 'published' : 'pending';
  }

  private since(): number | null {
    const held = isHarmless(this.commits.outcome) ? null : this.committer.backlog.since;
    const uncommitted = held === null ? null : Math.max(held, this.harmlessUntil);
    const times = [uncommitted, this.exchange.lag.unpushedSince].filter((time) => time !== null);
    return times.length === 0 ? null : Math.min(...times);
  }
}

function isHarmless(outcome: Outcome | null): boolean {
  return outcome?.kind === 'waiting' && outcome.isHarmless === true;
}
