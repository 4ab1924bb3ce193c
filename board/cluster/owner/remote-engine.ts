// Carries out jobs on pools of runners: offers each through the engine, grants it to one runner, and
// takes in its log and its ending. Nothing here waits on the engine for a caller.
import type { Job, JobContext, PoolEngine } from '../../dispatch/engine.js';
import type { DispatchHost } from '../../dispatch/host.js';
import { LocalEngine } from '../../dispatch/local-engine.js';
import type { Attempt, WorkspaceRecord } from '../../dispatch/records.js';
import { workerNamed } from '../../dispatch/settings.js';
import type { AttemptEnd } from '../../dispatch/verdict.js';
import { Signal } from '../../held/signal.js';
import { WorkflowError } from '../../model/errors.js';
import type { RecordSet } from '../../state/records.js';
import type { Hold } from '../../workflow/start.js';
import type { Link } from '../link.js';
import { type Begin, VERSION } from '../messages.js';
import { hasRoom, isOutdated } from './admission.js';
import { GrantedCalls } from './granted-calls.js';
import { type Grant, dropGrant, grantsIn, isGrantedTo } from './grants.js';
import { Links } from './links.js';
import { RelayedRequests } from './relay.js';
import { RemoteRun } from './remote-run.js';
import { noteStart } from './run-start.js';
import { RemoteWork } from './work.js';

/** A job keeps its slot this long, so that work keeps its order while runners are free. */
const PROMPT_MS = 1000;
const RECHECK_MS = 1000;
/** How long a runner that was given up on can still deliver its log. */
const KEPT_MS = 7 * 86_400_000;
const NO_ANSWER = new Promise<never>(() => undefined);

/** A job that has not begun. */
interface Waiting {
  readonly job: Job;
  readonly context: JobContext;
  readonly workspace: WorkspaceRecord;
  /** Whether dispatching was on, as opposed to a single `dispatch`. */
  readonly wasOn: boolean;
  /** `fresh` was only just offered, and a runner has asked to begin one that is `taken`. */
  stage: 'fresh' | 'queued' | 'taken';
}

export class RemoteEngine implements PoolEngine {
  private readonly links: Links;
  private readonly grants: RecordSet<Grant>;
  private readonly work: RemoteWork;
  private readonly runs: Map<string, RemoteRun> = new Map();
  private readonly waiting: Map<string, Waiting> = new Map();
  private readonly changed: Signal = new Signal();
  private isClosed = false;

  constructor(
    private readonly host: DispatchHost,
    private readonly requestRound: () => void,
  ) {
    this.grants = grantsIn(host.state);
    this.work = new RemoteWork(host, new LocalEngine(host));
    const granted = new GrantedCalls(host, this.runs, new RelayedRequests(host, this.work));
    this.links = new Links(host, {
      begin: (request) => this.answer(async () => ({ brief: await this.begin(request) })),
      verb: (request) => this.answer(() => granted.verb(request)),
      logs: (chunks) => this.answer(() => chunks.map((chunk) => granted.log(chunk))),
      end: (request) => this.answer(() => granted.end(request)),
    });
    const { records } = host.workers;
    const old = [...this.grants.all()].filter(
      ([key, { at }]) => at < Date.now() - KEPT_MS && !records.attempts.get(key),
    );
    records.save(...old.map(([key]) => this.grants.put(key, null)));
  }

  async start(job: Job, context: JobContext): Promise<AttemptEnd> {
    const { key, repository: _repository, agent: _agent, ...portable } = job;
    const worker = workerNamed(context.settings, job.worker);
    const attempt = this.host.workers.records.attempts.get(key);
    if (!worker?.pool || !attempt || isOutdated(this.host, attempt))
      return { kind: 'never_started' };
    const run = this.track(key, null);
    const wasOn = this.isOn(job);
    const { workspace, order: work } = await this.work.prepare(job, context.settings);
    this.waiting.set(key, { job, context, workspace, wasOn, stage: 'fresh' });
    const limits = { timeoutMs: worker.timeout, stallMs: worker.stall };
    run.follow({ ...portable, ...limits, key, version: VERSION, pool: worker.pool, work });
    const promptMs = run.link?.trouble === null ? PROMPT_MS : 0;
    setTimeout(() => this.requeue(key, 'fresh'), promptMs).unref();
    // A file that is unfit shows after one turn.
    await Promise.resolve();
    context.handedOver(run.fault?.message ?? run.link?.trouble ?? null);
    return this.settle(run);
  }

  hasBegun(key: string): boolean {
    return this.grants.get(key) !== undefined;
  }

  adopt(key: string): Promise<AttemptEnd> {
    const grant = this.grants.get(key);
    if (!grant) return Promise.resolve({ kind: 'never_started' });
    const run = this.track(key, grant);
    if (grant.result) run.end(grant.result.end, grant.result.work);
    else run.follow();
    return this.settle(run);
  }

  stop(key: string): void {
    this.runs.get(key)?.stop();
    this.changed.notify();
  }

  heartbeat(key: string): void {
    const run = this.runs.get(key);
    if (run) run.heartbeats += 1;
  }

  isQueued(key: string): boolean {
    return this.waiting.get(key)?.stage === 'queued';
  }

  waitOf(key: string): Hold | null {
    const run = this.runs.get(key);
    if (!run || run.isOver) return null;
    if (run.fault) return { reason: run.fault.message, fix: run.fault.hint };
    const trouble = run.link?.trouble;
    if (trouble) return { reason: trouble, fix: 'Work goes on by itself when the engine is back.' };
    if (run.isLost) {
      const reason = `runner ${run.grant?.runner} has lost contact, and its worker may still be alive`;
      return { reason, fix: 'The run ends once its lease has lapsed.' };
    }
    if (this.waiting.get(key)?.stage !== 'taken') return null;
    return { reason: 'it waits for a free slot', fix: 'Wait, or raise max_parallel.' };
  }

  forget(key: string): void {
    const run = this.runs.get(key);
    this.runs.delete(key);
    this.waiting.delete(key);
    // The grant of a runner that was given up on is kept, so that its log is still taken in.
    if (run?.grant && !run.isLost) dropGrant(this.host.state, key);
  }

  /** Call after each round, since slots, settings and boards may have changed. */
  check(): void {
    if (this.isClosed) return;
    const { attempts } = this.host.workers.records;
    const link = this.usableLink();
    for (const [key, { job, wasOn }] of this.waiting) {
      const [attempt, run] = [attempts.get(key), this.runs.get(key)];
      if (!attempt || (wasOn && !this.isOn(job)) || isOutdated(this.host, attempt)) run?.stop();
      else if (link) run?.moveTo(link);
    }
    this.links.keepOnly([...this.runs.values()].map((run) => run.link));
    this.changed.notify();
  }

  close(): void {
    this.isClosed = true;
    for (const run of this.runs.values()) run.leave();
    this.links.close();
    this.changed.notify();
  }

  /** Null if its files are unfit, and then a job stays on the link that it has. */
  private usableLink(): Link | null {
    try {
      return this.links.current();
    } catch (error) {
      if (!(error instanceof WorkflowError)) throw error;
      return null;
    }
  }

  private isOn({ board }: Job): boolean {
    return this.host.workers.records.switches.get(board) !== undefined;
  }

  private track(key: string, grant: Grant | null): RemoteRun {
    const run = new RemoteRun(this.host, this.links, key, grant);
    this.runs.set(key, run);
    this.changed.notify();
    return run;
  }

  /** Gives a waiting job's slot to other work, if the job is still at this stage. */
  private requeue(key: string, stage: Waiting['stage']): void {
    const waiting = this.waiting.get(key);
    if (waiting?.stage !== stage) return;
    waiting.stage = 'queued';
    this.requestRound();
  }

  private async settle({ key, ended }: RemoteRun): Promise<AttemptEnd> {
    const { end, work } = await ended;
    this.waiting.delete(key);
    return this.work.settle(key, end, work);
  }

  /** An owner that is leaving must not answer, since the next one may well say otherwise. */
  private async answer<T>(handle: () => T | Promise<T>): Promise<T> {
    const answer = this.isClosed ? NO_ANSWER : await handle();
    return this.isClosed ? NO_ANSWER : answer;
  }

  /** The brief, for the one caller that may start the worker. It gets the same again if it asks. */
  private async begin(request: Begin): Promise<string | null> {
    const { key, activity } = request;
    for (; ; await this.changed.wait(RECHECK_MS)) {
      await this.waiting.get(key)?.context.boardRead();
      if (this.isClosed) return null;
      const attempt = this.host.workers.records.attempts.get(key);
      const [run, waiting] = [this.runs.get(key), this.waiting.get(key)];
      if (attempt && !run) continue;
      if (!attempt || !run || run.isOver || run.isStopped) return null;
      if (run.spent.has(activity)) return (this.requeue(key, 'taken'), null);
      if (run.grant) return isGrantedTo(run.grant, request) ? this.briefAgain(attempt) : null;
      if (!run.couldOffer(activity)) return null;
      if (!waiting || !run.link || run.activity !== activity) continue;
      if (isOutdated(this.host, attempt)) return (run.stop(), null);
      // A runner that cannot hear of its grant would leave the card's outcome unknown.
      if (run.link.trouble !== null) {
        this.requeue(key, 'taken');
        continue;
      }
      waiting.stage = 'taken';
      if (hasRoom(this.host, attempt, this.running()))
        return this.grant(run, run.link, waiting, request);
    }
  }

  private running(): Attempt[] {
    return this.host.workers.records.attempts
      .values()
      .filter(({ key, role, pool, awaitedLane }) => {
        const run = this.runs.get(key);
        if (role === 'land' || awaitedLane !== undefined) return false;
        return pool === undefined || (run?.grant && !run.isOver);
      });
  }

  /** There is no `await` from the checks to the record, so two callers cannot both get it. */
  private grant(run: RemoteRun, link: Link, waiting: Waiting, request: Begin): string | null {
    const { job, context, workspace } = waiting;
    const { activity, launch, runner } = request;
    const brief = context.begin(workspace, request);
    if (brief === null) return (run.stop(), null);
    const { settings: engine, sealer } = link;
    const { board, card } = job;
    const grant = {
      board,
      card,
      activity,
      launch,
      runner,
      engine,
      keyId: sealer.keyId,
      at: Date.now(),
    };
    this.host.workers.records.save(this.grants.put(job.key, grant));
    run.grant = grant;
    this.waiting.delete(job.key);
    noteStart(this.host, job);
    return brief;
  }

  private async briefAgain(attempt: Attempt): Promise<string | null> {
    const board = this.host.boards.board(attempt.board);
    await board.readyToRead();
    const card = board.cards.get(attempt.card);
    const isOwn = card && !card.paused && board.runs.openOn(card.id)?.id === attempt.run;
    return isOwn ? this.host.briefFor(board, card) : null;
  }
}
