// One attempt on a pool, as the owner follows it: offered until a runner is granted it, and then
// watched until its worker is surely gone. "One live worker" in docs/reference/runners.md has the argument.
import type { DispatchHost } from '../../dispatch/host.js';
import type { AttemptEnd } from '../../dispatch/verdict.js';
import { Signal } from '../../held/signal.js';
import { backoffMs } from '../../model/backoff.js';
import { WorkflowError } from '../../model/errors.js';
import type { Link, Outcome } from '../link.js';
import {
  type JobMessage,
  type JobResult,
  KILL_MARGIN_MS,
  WRONG_KEY,
  poolQueue,
} from '../messages.js';
import { sendStop } from '../stops.js';
import type { Grant } from './grants.js';
import { type Links, isSameEngine } from './links.js';

/** The supervisor enforces `timeout`. The engine only demands some limit. */
const FOR_EVER_MS = 3650 * 86_400_000;
/** A job whose owner has gone does not stay in the queue. A live owner offers it again. */
const OFFERED_MS = 3_600_000;
const CHECK_MS = 1000;
const LONGEST_PAUSE_MS = 5000;
/** After an outage, how long a runner gets to deliver an ending that it has kept. */
const CATCH_UP_MS = 10_000;

/** A job's message, but for what depends on the link. */
export type Offer = Omit<JobMessage, 'owner' | 'leaseMs'>;

function resultOf(link: Link, activity: string, outcome: Outcome): JobResult | null {
  if (outcome.kind !== 'completed') return null;
  return link.sealer.open<JobResult>(['result', activity], outcome.result);
}

export class RemoteRun {
  /** Resolves once its worker is gone, or can no longer start. */
  readonly ended: Promise<JobResult>;
  link: Link | null = null;
  /** The activity that is on offer, or was granted. */
  activity: string | null = null;
  /** Activities that have ended with no grant. None of them can get one. */
  readonly spent: Set<string> = new Set();
  /** Why there is no link, or none that the runner can use. */
  fault: WorkflowError | null = null;
  /** The engine has dropped it with no word from the runner. */
  isLost: boolean = false;
  isStopped: boolean = false;
  heartbeats: number = 0;
  /** What the ids of its activities start with. */
  private series: string | null = null;
  private readonly over: AbortController = new AbortController();
  /** Aborted to make it choose its link again. */
  private round: AbortController = new AbortController();
  private readonly pause: Signal = new Signal();
  private resolve: (result: JobResult) => void = () => undefined;

  constructor(
    private readonly host: DispatchHost,
    private readonly links: Links,
    readonly key: string,
    public grant: Grant | null,
  ) {
    this.ended = new Promise((resolve) => (this.resolve = resolve));
  }

  get isOver(): boolean {
    return this.over.signal.aborted;
  }

  /** Without an offer, it must have a grant. */
  follow(offer?: Offer): void {
    void this.untilOver(offer);
  }

  end(end: AttemptEnd, work: JobResult['work'] = null): void {
    this.resolve({ end, work });
    this.leave();
  }

  /** Stops following it, and leaves its worker running. */
  leave(): void {
    this.over.abort();
    this.round.abort();
  }

  stop(): void {
    if (this.isStopped || this.isOver) return;
    this.isStopped = true;
    if (this.grant) {
      this.round.abort();
      return void this.giveUpIfStranded(this.grant);
    }
    this.withdraw();
    this.end({ kind: 'never_started' });
  }

  /** Call when the settings may have changed. A job that has not begun moves to the new link. */
  moveTo(link: Link): void {
    if (this.grant || this.isOver || !this.link || this.link === link) return;
    this.withdraw();
    this.round.abort();
  }

  /** An owner that has just started has yet to find which activity is on offer. */
  couldOffer(activity: string): boolean {
    return this.series === null || activity.startsWith(this.series);
  }

  /** For an ending that comes before any grant. A job that was handed back stays on offer. */
  endUnbegun(end: AttemptEnd): void {
    if (end.kind !== 'never_started') this.end(end);
  }

  /** An engine that the settings no longer name may never answer, so a person has to decide. */
  private async giveUpIfStranded({ engine }: Grant): Promise<void> {
    while (!this.isOver) {
      await this.pause.wait(engine.lease + KILL_MARGIN_MS, this.over.signal);
      const named = this.host.workers.file.settings.engine;
      if (this.isOver || (named && isSameEngine(named, engine))) continue;
      if (this.link?.trouble === null) continue;
      this.isLost = true;
      this.end({ kind: 'unknown', mayBeAlive: true });
    }
  }

  /** If this is lost, a runner takes the job and is told not to begin. */
  private withdraw(): void {
    const { link, activity } = this;
    if (!link || activity === null) return;
    this.spent.add(activity);
    link.persist(() => link.cancel(activity)).catch((error: unknown) => this.report(link, error));
  }

  private report(link: Link | null, error: unknown): void {
    if (!link?.closed.aborted) this.host.log.failure(`following the job ${this.key}`, error);
  }

  /** A failure here says nothing of whether the worker is alive, so it is always tried again. */
  private async untilOver(offer?: Offer): Promise<void> {
    while (!this.isOver) {
      const { signal } = (this.round = new AbortController());
      try {
        if (this.grant) await this.watch(this.grant, signal);
        else if (offer) await this.makeOffer(offer, signal);
      } catch (error) {
        if (signal.aborted) continue;
        if (error instanceof WorkflowError) this.fault = error;
        else this.report(this.link, error);
        await this.pause.wait(CHECK_MS, signal);
      }
    }
  }

  /**
   * Ids are numbered, and submitting one again does nothing. So the next owner, which counts from the
   * start, finds the activity that is still in the queue.
   */
  private async makeOffer(offer: Offer, signal: AbortSignal): Promise<void> {
    const link = (this.link = this.links.current());
    if (!link) return this.end({ kind: 'never_started' });
    this.fault = null;
    const [owner, leaseMs] = [this.links.queueOn(link), link.settings.lease];
    const message: JobMessage = { ...offer, owner, leaseMs };
    // What an earlier owner sent on other terms must not be taken for this.
    this.series = `supercode-job-${link.sealer.digestOf(message)}-`;
    const id = (this.activity = `${this.series}${this.spent.size}`);
    const input = link.sealer.seal(['job', id], message);
    const limits = {
      waitMs: OFFERED_MS,
      runMs: FOR_EVER_MS,
      heartbeatMs: leaseMs + KILL_MARGIN_MS,
    };
    const queue = poolQueue(offer.pool);
    const offeredAt = performance.now();
    await link.persist(() => link.submit({ id, type: 'job', queue, input, ...limits }), signal);
    const outcome = await this.outcomeOf(link, id, signal);
    if (this.grant) return this.afterActivity(link, this.grant, outcome, signal);
    this.spent.add(id);
    const result = resultOf(link, id, outcome);
    if (result) this.endUnbegun(result.end);
    if (outcome.kind === 'failed' && outcome.type === WRONG_KEY) {
      const cause = `a runner of pool ${offer.pool} refused it, since it has the wrong key: engine.key_file must hold the same secret on the owner and on every runner`;
      return this.end({ kind: 'refused', cause });
    }
    const pauseMs = backoffMs(25, this.spent.size, LONGEST_PAUSE_MS);
    await this.pause.wait(offeredAt + pauseMs - performance.now(), signal);
  }

  private async watch(grant: Grant, signal: AbortSignal): Promise<void> {
    const { activity } = grant;
    const link = (this.link ??= this.linkFor(grant));
    const canHear = link.sealer.keyId === grant.keyId;
    if (!canHear && !this.isStopped) {
      this.link = null;
      const message = `the key in ${link.settings.key_file} is not the one that this run began with`;
      throw new WorkflowError('config_invalid', message, 'Put that key back, or stop the card.');
    }
    this.fault = null;
    // A runner that cannot be heard could never say that it has stopped, so its lease is ended.
    const halt = (): Promise<void> => (canHear ? link.cancel(activity) : link.terminate(activity));
    if (this.isStopped) await link.persist(halt, signal);
    if (this.isStopped && canHear)
      await link.persist(() => sendStop(link, grant.runner, grant.launch), signal);
    await this.afterActivity(link, grant, await this.outcomeOf(link, activity, signal), signal);
  }

  /** Files may have moved since, so the settings as they are now go first. */
  private linkFor(grant: Grant): Link {
    const { engine } = this.host.workers.file.settings;
    return this.links.to(engine && isSameEngine(engine, grant.engine) ? engine : grant.engine);
  }

  private async outcomeOf(link: Link, activity: string, signal: AbortSignal): Promise<Outcome> {
    for (;;) {
      const outcome = await link.persist(() => link.outcome(activity, signal), signal);
      signal.throwIfAborted();
      if (outcome) return outcome;
    }
  }

  /** The engine acknowledges no more heartbeats, so the lease can only run out. */
  private async afterActivity(
    link: Link,
    { activity, launch, engine }: Grant,
    outcome: Outcome,
    signal: AbortSignal,
  ): Promise<void> {
    const result = resultOf(link, activity, outcome);
    if (result && result.launch === launch) return this.end(result.end, result.work);
    this.isLost = true;
    const seenAt = performance.now();
    const silenceMs = engine.lease + KILL_MARGIN_MS;
    const askEngine = (): Promise<boolean> =>
      link.persist(() => link.hasTimedOut(activity, silenceMs), signal);
    const hasLapsed = outcome.kind === 'failed' && outcome.isTimeout && (await askEngine());
    const goneAt = seenAt + (hasLapsed ? CHECK_MS : silenceMs);
    const catchUpMs = Math.min(CATCH_UP_MS, silenceMs);
    const dueAt = (): number => Math.max(goneAt, link.changedAt + catchUpMs);
    while (link.trouble !== null || performance.now() < dueAt()) {
      await this.pause.wait(CHECK_MS / 4, signal);
      signal.throwIfAborted();
      if (link.trouble !== null) await askEngine();
    }
    this.end({ kind: 'unknown' });
  }
}
