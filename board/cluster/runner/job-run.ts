// One job on a runner, from its task to the delivery of its ending.
import type { Launch } from '../../dispatch/launcher.js';
import type { LocalLauncher } from '../../dispatch/process/local-launcher.js';
import { leaseClock } from '../../dispatch/process/protocol.js';
import type { AttemptEnd } from '../../dispatch/verdict.js';
import { workerEnvironment } from '../../dispatch/worker-environment.js';
import { WorkspaceRefused } from '../../dispatch/workspaces/locations.js';
import { messageOf } from '../../model/errors.js';
import { callOwner } from '../calls.js';
import type { Link } from '../link.js';
import type { Caller, Calls, JobMessage, JobResult, Wishes } from '../messages.js';
import { Lease } from './lease.js';
import type { JobLog, LogSender } from './log-sender.js';
import { Relay } from './relay.js';
import type { JobRecord, Root } from './root.js';
import type { RunnerSettings, RunnerWorker } from './settings.js';
import type { RunnerWorkspaces } from './work.js';

/** A job whose owner is down gives its slot back after this, for the jobs of other owners. */
const BEGIN_MS = 60_000;
/** An owner that has been away for this long is taken to be gone for good. */
const DELIVERY_MS = 7 * 86_400_000;
/** By now a supervisor has acted on a lapsed lease, unless it is frozen. */
const SUPERVISOR_MS = 1000;
const NEVER_STARTED: AttemptEnd = { kind: 'never_started' };

/** What a job needs of its runner. */
export interface JobHost {
  readonly name: string;
  readonly settings: RunnerSettings;
  readonly root: Root;
  readonly link: Link;
  readonly logs: LogSender;
  readonly launcher: LocalLauncher;
  readonly workspaces: RunnerWorkspaces;
  /** The folder with the workers' `supercode`. */
  readonly commands: string;
  /** The variables of this process that hold secrets. */
  readonly withheld: readonly string[];
  say(event: string, message: string): void;
}

function describe(end: AttemptEnd): string {
  if ('cause' in end) return `${end.kind.replace('_', ' ')}: ${end.cause}`;
  if (end.kind === 'exited') return end.signal ? `killed by ${end.signal}` : `exited ${end.code}`;
  if (end.kind === 'cut_off') return 'killed, since its lease lapsed';
  return end.kind === 'never_started' ? 'handed back unstarted' : end.kind.replace('_', ' ');
}

/** Ends a job's activity. The engine keeps the result until its owner asks. */
export function completeJob(
  link: Link,
  id: string,
  token: Uint8Array,
  result: JobResult,
): Promise<void> {
  return link.complete(token, link.sealer.seal(['result', id], result));
}

export class JobRun {
  private readonly token: Buffer;
  private readonly lease: Lease;
  /** Aborts what comes before the launch. */
  private readonly withdrawal: AbortController = new AbortController();
  /** Aborts everything, once the owner needs nothing more. */
  private readonly over: AbortController = new AbortController();
  private onFirstAnswer: (() => void) | undefined;
  private relay: Relay | undefined;
  private backstop: NodeJS.Timeout | undefined;
  /** Whether the owner may have granted it. */
  private hasAsked = false;
  private isLaunched = false;
  private isCutOff = false;
  private heartbeats = 0;

  constructor(
    private readonly host: JobHost,
    private record: JobRecord,
  ) {
    this.token = Buffer.from(record.token, 'base64');
    this.lease = new Lease(host.link, this.token, record.job.leaseMs, {
      onRenewed: (until) => this.renew(until),
      onCancelled: () => this.stop(),
      onGone: () => this.cutOff(() => this.stop()),
    });
  }

  get caller(): Caller {
    const { job, activity, launch } = this.record;
    return { key: job.key, activity, launch };
  }

  /** Whether it takes one of the runner's slots. */
  get isAtWork(): boolean {
    return !this.record.end;
  }

  /** Whether it is at work in the workspace that `other` would use. */
  holdsCardOf({ work: other }: JobMessage): boolean {
    const { home, board, card } = this.record.job.work;
    return this.isAtWork && home === other.home && board === other.board && card === other.card;
  }

  /** With no `worker`, it goes on from an earlier runner's record. */
  async run(worker: RunnerWorker | null, onEnded: () => void): Promise<void> {
    let giveUp: NodeJS.Timeout | undefined;
    const ended = (worker ? this.start(worker) : this.resume()).then(async (end) => {
      await this.noteEnd(end);
      const dueMs = (this.record.endedAt ?? 0) + DELIVERY_MS - Date.now();
      giveUp = setTimeout(() => this.over.abort(), Math.max(dueMs, BEGIN_MS));
      onEnded();
      return end;
    });
    this.lease.keep(this.over.signal).catch((error: unknown) => this.warn('its lease', error));
    try {
      await this.deliver(ended);
    } catch (error) {
      if (this.host.link.closed.aborted) return;
      await ended;
      this.say('warning', `its ending was not delivered: ${messageOf(error)}`);
    } finally {
      clearTimeout(giveUp);
      this.over.abort();
    }
    this.host.root.forget(this.record.launch);
  }

  /** Hands the job back, unless its worker has started. */
  withdraw(): void {
    this.withdrawal.abort();
    this.onFirstAnswer?.();
  }

  stop(): void {
    this.withdraw();
    this.host.launcher.stop(this.record.launch);
  }

  /** For a runner that leaves while the owner is down. The record stays, for the rest of the log. */
  async leaveEnding(): Promise<void> {
    const { activity, launch, end, work } = this.record;
    if (end) await completeJob(this.host.link, activity, this.token, { end, work, launch });
  }

  /** A call about this job, to its owner. */
  private call<K extends Exclude<keyof Calls, 'logs'>>(
    kind: K,
    request: Omit<Calls[K]['request'], keyof Caller>,
    signal: AbortSignal = this.over.signal,
  ): Promise<Calls[K]['answer']> {
    const whole = { ...request, ...this.caller } as Calls[K]['request'];
    return callOwner(this.host.link, this.record.job.owner, kind, whole, signal);
  }

  private async start(worker: RunnerWorker): Promise<AttemptEnd> {
    const patience = setTimeout(() => this.withdraw(), BEGIN_MS);
    let launch: Launch | null;
    try {
      // A task can arrive late. One that has been given up must not touch the card's workspace.
      await new Promise<void>((resolve) => (this.onFirstAnswer = resolve));
      clearTimeout(patience);
      launch = await this.prepare(worker);
    } catch (error) {
      if (this.withdrawal.signal.aborted) return NEVER_STARTED;
      const kind = error instanceof WorkspaceRefused ? 'refused' : 'spawn_failed';
      return { kind, cause: `runner ${this.host.name}: ${messageOf(error)}` };
    }
    if (!launch || this.withdrawal.signal.aborted) return NEVER_STARTED;
    this.say('started', `started in ${launch.cwd}`);
    return this.follow(this.host.launcher.start({ ...launch, leaseUntil: this.lease.until }));
  }

  /** Null if the owner does not grant the start. */
  private async prepare(worker: RunnerWorker): Promise<Launch | null> {
    const { root, name, workspaces, commands, withheld } = this.host;
    const { job, launch: key } = this.record;
    const { signal } = this.withdrawal;
    signal.throwIfAborted();
    const { path, doneMark } = await workspaces.prepare(job.work);
    signal.throwIfAborted();
    root.save(this.record);
    this.hasAsked = true;
    const patience = setTimeout(() => this.withdraw(), BEGIN_MS);
    const { brief } = await this.call('begin', { runner: name, path }, signal).finally(() =>
      clearTimeout(patience),
    );
    if (brief === null) return null;
    const { home } = await this.openRelay();
    const place = { home: home.path, commands, workspace: path, added: worker.env, withheld };
    return {
      key,
      command: worker.command,
      setup: worker.setup && { command: worker.setup, doneMark },
      cwd: path,
      env: workerEnvironment(job, place),
      stdin: brief,
      timeoutMs: job.timeoutMs,
      stallMs: job.stallMs,
    };
  }

  private async resume(): Promise<AttemptEnd> {
    const { launch, end, job } = this.record;
    this.hasAsked = true;
    if (end) return end;
    this.say('resumed', 'taken over from the last runner');
    // The last runner cannot have renewed the lease past this.
    this.killAfter(leaseClock() + job.leaseMs);
    const ending = this.follow(this.host.launcher.adopt(launch));
    await this.openRelay().catch((error: unknown) => this.warn('relaying its verbs', error));
    return ending;
  }

  private async openRelay(): Promise<Relay> {
    const { root, workspaces } = this.host;
    const { launch, job } = this.record;
    return (this.relay = await Relay.open({
      path: root.relayOf(launch),
      call: async (request, signal) => {
        const answer = await this.call('verb', { request }, signal);
        this.obey(answer);
        return answer.response;
      },
      handBack: () => workspaces.handBack(job.work),
      onOutage: () => this.host.launcher.heartbeat(launch),
      log: (line) => this.say('warning', line),
    }));
  }

  private async follow(ending: Promise<AttemptEnd>): Promise<AttemptEnd> {
    this.isLaunched = true;
    const warn = (cause: string): void => this.say('warning', cause);
    const end = await ending.finally(this.host.workspaces.follow(this.record.job.work, warn));
    return this.isCutOff && end.kind === 'stopped' ? { ...end, kind: 'cut_off' } : end;
  }

  private async noteEnd(end: AttemptEnd): Promise<void> {
    if (this.record.end) return;
    this.relay?.close();
    this.say(end.kind === 'refused' ? 'refused' : 'ended', describe(end));
    const hasRun = this.isLaunched && end.kind !== 'never_started';
    const work = hasRun ? await this.host.workspaces.handBackAtEnd(this.record.job.work) : null;
    if (work && 'failure' in work) this.say('warning', work.failure);
    this.record = { ...this.record, end, work, endedAt: Date.now() };
    clearTimeout(this.backstop);
    try {
      if (this.hasAsked) this.host.root.save(this.record);
      if (hasRun) this.host.workspaces.release(this.record.job.work, work);
    } catch (error) {
      this.warn('recording its ending', error);
    }
  }

  private async deliver(ended: Promise<AttemptEnd>): Promise<void> {
    const { link, root, logs } = this.host;
    const log: JobLog = {
      owner: this.record.job.owner,
      caller: this.caller,
      folder: root.logsOf(this.record.launch),
      sent: 0,
      onAnswer: (wishes) => this.obey(wishes),
      onFailure: (error) => this.warn('sending its log', error),
    };
    await logs.follow(log, ended, this.over.signal).catch(log.onFailure);
    const end = await ended;
    const complete = (): Promise<void> => link.persist(() => this.leaveEnding(), this.over.signal);
    // A job that is handed back need not wait for its owner.
    if (end.kind === 'never_started') await complete();
    // The activity may be gone, so an owner that may have granted the job is told directly.
    if (this.hasAsked) await this.call('end', { end, work: this.record.work ?? null });
    if (end.kind !== 'never_started') await complete();
  }

  private obey({ stop, heartbeats }: Wishes): void {
    if (stop) this.stop();
    if (heartbeats !== this.heartbeats) this.host.launcher.heartbeat(this.record.launch);
    this.heartbeats = heartbeats;
  }

  private renew(until: number): void {
    this.onFirstAnswer?.();
    this.host.launcher.renewLease(this.record.launch, until);
    this.killAfter(until);
  }

  /** The supervisor holds the lease. This is for when it is frozen, and its worker is not. */
  private killAfter(until: number): void {
    const kill = (): void => this.cutOff(() => this.host.launcher.kill(this.record.launch));
    clearTimeout(this.backstop);
    if (this.isAtWork) this.backstop = setTimeout(kill, until + SUPERVISOR_MS - leaseClock());
  }

  private cutOff(endWorker: () => void): void {
    this.isCutOff = this.isLaunched;
    endWorker();
  }

  private warn(activity: string, error: unknown): void {
    if (this.over.signal.aborted || this.host.link.closed.aborted) return;
    this.say('warning', `${activity}: ${messageOf(error)}`);
  }

  private say(event: string, what: string): void {
    const { worker, card, run } = this.record.job;
    this.host.say(event, `${worker} on ${card}, run ${run}: ${what}`);
  }
}
