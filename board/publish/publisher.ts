import { setTimeout as sleep } from 'node:timers/promises';
import type { PublishJson } from '../contract/home-verbs.js';
import { WorkflowError } from '../model/errors.js';
import type { FetchedCommit } from './combine.js';
import { Committer } from './committer.js';
import { Fetches, ageOf } from './fetches.js';
import { RemoteLag } from './history.js';
import { DONE, type JobResult, JobRunner } from './job-runner.js';
import { Packer } from './packer.js';
import { RemoteSync } from './remote-sync.js';
import { Turns } from './turns.js';
import {
  DEFAULT_TIMING,
  type PublishedBoard,
  type PublisherOptions,
  type Snapshot,
  type Timing,
} from './types.js';

const BRIEF_RETRY_MS = 100;

/** Shares one board through git. Commits run apart from pushes, so no remote can delay them. */
export class Publisher {
  private readonly timing: Timing;
  private readonly lag = new RemoteLag();
  private readonly fetches: Fetches;
  private readonly packer: Packer;
  private readonly committer: Committer;
  private readonly remoteSync: RemoteSync;
  private readonly commits: JobRunner;
  private readonly pushes: JobRunner;
  private readonly timers: readonly NodeJS.Timeout[];
  /** The branch's tip when a push was last requested. */
  private requestedTip: string | null | undefined;
  /** Each write delays the commit, up to the deadline, so that a busy board still commits. */
  private burst: { readonly timer: NodeJS.Timeout; readonly deadline: number } | null = null;
  /** Time spent on another branch with nothing to commit does not count as late. */
  private harmlessUntil = 0;
  private finishing: Promise<void> | null = null;
  private isFinished = false;

  constructor(board: PublishedBoard, options: PublisherOptions) {
    const timing = { ...DEFAULT_TIMING, ...options.timing };
    const { log, turns = new Turns() } = options;
    this.timing = timing;
    this.committer = new Committer(board, options, timing, this.lag, turns);
    this.packer = new Packer(board.path, turns, timing, log);
    const catchUp = this.catchUp.bind(this);
    this.fetches = new Fetches(options);
    this.remoteSync = new RemoteSync(
      board,
      this.committer,
      timing,
      this.lag,
      this.fetches,
      catchUp,
    );
    const commit = { name: 'commit', run: () => this.committer.run() };
    this.commits = new JobRunner({ ...commit, afterRun: () => this.requestPush() }, timing, log);
    const push = {
      name: 'push',
      run: () => this.remoteSync.run(),
      restMs: () => this.remoteSync.restMs,
      afterRun: (): void => {
        if (this.remoteSync.isPushPutOff) this.pushes.request();
      },
    };
    this.pushes = new JobRunner(push, timing, log);
    const fetch = (): void => {
      if (!this.pushes.isBusy) this.pushes.request();
    };
    const poll = (): void => {
      const isIdle = !this.commits.isBusy && (this.commits.result ?? DONE).kind === 'done';
      if (isIdle && this.committer.strategy.needsRun) this.commits.request();
    };
    this.timers = [
      setInterval(fetch, timing.fetchMs).unref(),
      setInterval(poll, timing.pollMs).unref(),
    ];
  }

  /** Queues a snapshot and nothing more, since a verb is waiting. The first has all the files. */
  record(snapshot: Snapshot): void {
    if (this.isFinished) return;
    this.committer.record(snapshot);
    if (this.finishing) return;
    if (isHarmless(this.commits.result)) this.harmlessUntil = Date.now();
    const now = performance.now();
    const { debounceMs, maxDelayMs } = this.timing;
    if (this.burst === null) {
      const timer = setTimeout(() => {
        this.burst = null;
        this.commits.request();
      }, debounceMs);
      this.burst = { timer: timer.unref(), deadline: now + maxDelayMs };
    } else if (now + debounceMs <= this.burst.deadline) this.burst.timer.refresh();
  }

  /**
   * The current state. Never runs git. `unpushed` is null until git has been asked, `since` is the
   * Unix time of the oldest unpublished change, and `error` is the cause of a failure or a wait.
   */
  reading(): PublishJson {
    const delay = this.worstDelay();
    const since = this.since();
    return {
      state: delay?.kind ?? this.progress(),
      unpushed: this.lag.unpushed,
      since: since === null ? null : Math.floor(since / 1000),
      error: delay?.cause ?? null,
    };
  }

  /** One line with the cause and the next step, if publishing is late or git replaced the board. */
  warning(): string | null {
    const { result } = this.commits;
    if (result?.kind === 'waiting' && result.isUrgent) return `${result.cause}. ${result.hint}`;
    const unpublished = this.since();
    const since = unpublished ?? this.lag.behindSince;
    if (since === null || Date.now() - since < this.timing.lateMs) return null;
    const { cause, hint } = this.worstDelay() ?? {
      cause: 'git has not finished yet',
      hint: 'Run `supercode workflow sync` to wait for it.',
    };
    const state = unpublished === null ? 'been behind the remote' : 'not been published';
    return `the board has ${state} for ${ageOf(since)}: ${cause}. ${hint}`;
  }

  /** The worst thing that delays publishing: a failure, else a wait that matters, else any wait. */
  worstDelay(): Exclude<JobResult, { kind: 'done' }> | undefined {
    const results = [this.commits.result ?? DONE, this.pushes.result ?? DONE];
    const delays = results.filter((result) => result.kind !== 'done');
    const failure = delays.find((delay) => delay.kind === 'failing');
    return failure ?? delays.find((delay) => !isHarmless(delay)) ?? delays[0];
  }

  /** One line for a reader, if the last fetch was long ago. */
  staleNotice(): string | null {
    const { lastAt } = this.fetches;
    if (lastAt === null || Date.now() - lastAt <= this.timing.staleMs) return null;
    return `the board was last fetched over ${ageOf(lastAt)} ago. Add --fresh to fetch it first.`;
  }

  /**
   * Whether git may have replaced the board's files with another version: HEAD is off its branch,
   * a merge or rebase is under way, or a board on its own branch is displaced. Never runs git.
   */
  get isCheckoutBusy(): boolean {
    return this.committer.strategy.isCheckoutBusy;
  }

  /** Whether staying alive could publish something. Work that waits for the user does not count. */
  get hasWork(): boolean {
    if (this.isFinished) return false;
    const isActive = ({ isBusy, isDue, result }: JobRunner): boolean =>
      isBusy || isDue || result?.kind === 'failing';
    if (this.burst !== null || isActive(this.commits) || this.packer.isBusy) return true;
    // With nothing to push, that runner only fetches.
    return this.lag.unpushed !== 0 && isActive(this.pushes);
  }

  /** Commits, fetches, merges and pushes now. Rejects unless the board ends up published. */
  async sync(): Promise<PublishJson> {
    this.requireOpen();
    this.remoteSync.syncs += 1;
    try {
      const committed = await this.commitNow();
      this.requireOpen();
      const pushed = await this.runNow(this.pushes);
      // If only code could not be pulled, the board is still published.
      const results = isHarmless(pushed) ? [committed] : [committed, pushed];
      const delay = results.find((result) => result.kind !== 'done');
      if (delay) throw new WorkflowError('not_published', delay.cause, delay.hint);
      return this.reading();
    } finally {
      this.remoteSync.syncs -= 1;
      if (this.lag.unpushed !== 0 && this.pushes.result === DONE) this.pushes.request();
    }
  }

  /**
   * Fetches and merges now. Rejects unless the board then has all that the remote had. Unlike
   * `sync`, it pulls no code and waits for no push.
   */
  async fetch(): Promise<void> {
    // The first commit finds out which branch the board is on.
    if (this.commits.result === null) await this.commitNow();
    const result = await this.runNow({
      now: () => {
        this.requireOpen();
        const fetched = this.fetches.next();
        void this.pushes.now();
        return fetched;
      },
    });
    if (result.kind === 'done') return;
    const message = `the board could not be fetched and merged: ${result.cause}`;
    const hint = `${result.hint} Without --fresh, a read shows the board as it is here.`;
    throw new WorkflowError('not_fetched', message, hint);
  }

  /** Makes the local commits that can be made, then ends git's children and every timer. */
  finish(): Promise<void> {
    return (this.finishing ??= this.shutDown());
  }

  private async shutDown(): Promise<void> {
    this.endBurst();
    for (const timer of this.timers) clearInterval(timer);
    this.remoteSync.abort();
    await Promise.all([this.pushes.stop(), this.commits.stop(), this.packer.stop()]);
    if (this.committer.queue.since !== null) await this.commitNow();
    this.isFinished = true;
    await this.commits.stop();
  }

  private requireOpen(): void {
    if (!this.finishing) return;
    throw new WorkflowError('not_published', 'the board is being closed', 'Run it again.');
  }

  private requestPush(): void {
    const { tip } = this.committer;
    // The first push runs even if a commit is waiting, to send what an earlier owner committed.
    const isDue = tip !== this.requestedTip || this.pushes.result === null;
    if (tip !== this.requestedTip) this.packer.request();
    this.requestedTip = tip;
    if (isDue && this.remoteSync.syncs === 0) this.pushes.request();
  }

  private async catchUp(incoming?: FetchedCommit): Promise<JobResult> {
    // Committing before the merge keeps each author's edits in a commit of their own.
    const committed = await this.commitNow();
    if (committed.kind !== 'done' || !incoming) return committed;
    const result = await this.committer.integrate(incoming);
    // Writes made during the merge join the same push. The commit runner reports any failure.
    if (result.kind === 'done' && !incoming.isHurried) await this.commitNow();
    return result;
  }

  private commitNow(): Promise<JobResult> {
    this.endBurst();
    return this.runNow(this.commits);
  }

  /** Runs a job at once, and again for a short while if it meets a brief wait. */
  private async runNow(runner: Pick<JobRunner, 'now'>): Promise<JobResult> {
    let result = await runner.now();
    const deadline = performance.now() + this.timing.patienceMs;
    while (result.kind === 'waiting' && result.isBrief && performance.now() < deadline) {
      // A caller is waiting, so this timer must keep the process alive.
      await sleep(BRIEF_RETRY_MS);
      if (this.isFinished) break;
      if (result.isOver()) result = await runner.now();
    }
    return result;
  }

  private endBurst(): void {
    clearTimeout(this.burst?.timer);
    this.burst = null;
  }

  private progress(): PublishJson['state'] {
    const { queue } = this.committer;
    const { lag } = this;
    if (queue.hasEdits || (lag.unpushedSince ?? lag.behindSince) !== null) return 'pending';
    if (!this.commits.result || !this.pushes.result || lag.unpushed === null) return 'unknown';
    return queue.since === null ? 'published' : 'pending';
  }

  /** When the oldest unpublished change was made, in milliseconds. */
  private since(): number | null {
    const held = isHarmless(this.commits.result) ? null : this.committer.queue.since;
    const uncommitted = held === null ? null : Math.max(held, this.harmlessUntil);
    const times = [uncommitted, this.lag.unpushedSince].filter((time) => time !== null);
    return times.length === 0 ? null : Math.min(...times);
  }
}

function isHarmless(result: JobResult | null): boolean {
  return result?.kind === 'waiting' && result.isHarmless === true;
}
