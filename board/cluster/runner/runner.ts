// Takes its pool's jobs while it has a free slot, until it is told to drain.
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LocalLauncher } from '../../dispatch/process/local-launcher.js';
import { newKey } from '../../dispatch/records.js';
import { installCommand } from '../../dispatch/worker-environment.js';
import { messageOf } from '../../model/errors.js';
import { isSameName } from '../../model/notation.js';
import { counted, excerpt } from '../../model/text.js';
import type { Link, Task } from '../link.js';
import { type JobMessage, VERSION, WRONG_KEY, poolQueue } from '../messages.js';
import { Announcer } from '../presence.js';
import { takeStops } from '../stops.js';
import { type JobHost, JobRun, completeJob } from './job-run.js';
import { LogSender } from './log-sender.js';
import type { JobRecord, Root } from './root.js';
import type { RunnerSettings, RunnerWorker } from './settings.js';
import { RunnerWorkspaces } from './work.js';

/** How long a runner that is leaving waits for owners to take its endings, and then for the engine. */
const PATIENCE_MS = { draining: 30_000, stopping: 3000, engine: 2000 };
const LOOK_MS = 250;
const SWEEP_MS = 3_600_000;

/** The names of this process's variables that hold the key or the API key. */
function variablesWithSecrets({ credentials: { secret, apiKey } }: Link): string[] {
  const secrets = [secret.toString(), apiKey].flatMap((each) => each || []);
  return Object.keys(process.env).filter((name) =>
    secrets.some((each) => process.env[name]?.includes(each)),
  );
}

export class Runner implements JobHost {
  readonly name: string;
  readonly logs: LogSender;
  readonly launcher: LocalLauncher;
  readonly workspaces: RunnerWorkspaces;
  readonly commands: string;
  readonly withheld: readonly string[];
  private readonly jobs: Set<JobRun> = new Set();
  private readonly draining: AbortController = new AbortController();
  private readonly announcer: Announcer;
  private isStopping = false;
  private onChange: (() => void) | undefined;
  /** Undefined until the engine has first answered or failed. */
  private wasInContact: boolean | undefined;

  constructor(
    readonly settings: RunnerSettings,
    readonly root: Root,
    readonly link: Link,
    dist: string,
    readonly say: JobHost['say'],
  ) {
    const { home, id } = root;
    this.name = settings.name ?? `${hostname().slice(0, 59)}-${id.slice(0, 4)}`;
    const supervisorScript = join(dist, 'supervisor.cjs');
    this.launcher = new LocalLauncher({
      home,
      supervisorScript,
      log: (line) => say('warning', line),
    });
    this.logs = new LogSender(link);
    this.workspaces = new RunnerWorkspaces(home.path, settings.repos);
    this.commands = installCommand(home, join(dist, 'supercode.cjs'));
    this.withheld = variablesWithSecrets(link);
    this.announcer = new Announcer(link, () => ({
      id,
      name: this.name,
      pool: settings.pool,
      running: this.load,
      maxParallel: settings.max_parallel,
      state: this.draining.signal.aborted ? 'draining' : 'up',
    }));
  }

  /** Resolves when it has drained. */
  async run(): Promise<void> {
    const { name, settings, root, link } = this;
    const slots = counted(settings.max_parallel, 'slot');
    this.say(
      'starting',
      `runner ${name} of pool ${settings.pool} has ${slots}, and its files in ${root.path}`,
    );
    for (const record of await root.earlierJobs((line) => this.say('warning', line))) {
      this.carryOut(record, null);
    }
    const watch = setInterval(() => this.reportContact(), LOOK_MS);
    this.inBackground(this.announcer.run());
    this.inBackground(takeStops(link, name, (launch) => this.stopLaunch(launch)));
    this.inBackground(this.keepSweeping());
    try {
      await this.takeJobs();
      while (this.load > 0) await this.change();
      await this.leave();
    } finally {
      clearInterval(watch);
      link.close();
    }
  }

  /** Takes no more jobs, and lets the workers finish. */
  drain(): void {
    if (this.draining.signal.aborted) return;
    this.draining.abort();
    const rest =
      this.load > 0 ? `, with ${counted(this.load, 'job')} left; signal again to stop` : '';
    this.say('draining', `draining${rest}`);
    for (const job of this.jobs) job.withdraw();
    this.changed();
  }

  /** The first call drains, and the second stops the workers. */
  interrupt(): void {
    if (!this.draining.signal.aborted) return this.drain();
    this.isStopping = true;
    this.say('stopping', `stopping ${counted(this.load, 'worker')}`);
    for (const job of this.jobs) job.stop();
  }

  private stopLaunch(launch: string): void {
    for (const job of this.jobs) if (job.caller.launch === launch) job.stop();
  }

  private get load(): number {
    return [...this.jobs].filter(({ isAtWork }) => isAtWork).length;
  }

  private change(): Promise<void> {
    return new Promise((resolve) => (this.onChange = resolve));
  }

  private changed(): void {
    this.onChange?.();
    this.announcer.update();
  }

  private async takeJobs(): Promise<void> {
    const { link, settings } = this;
    const { signal } = this.draining;
    const poll = (): Promise<Task | null> => link.poll(poolQueue(settings.pool), signal);
    while (!signal.aborted) {
      if (this.load >= settings.max_parallel) {
        await this.change();
        continue;
      }
      // A task that is lost as the poll is aborted has no grant, so its owner submits it again.
      const task = await link.persist(poll, signal).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
      if (task) this.take(task);
    }
  }

  private take({ id, token, input }: Task): void {
    const { link } = this;
    const job = link.sealer.open<JobMessage>(['job', id], input);
    if (!job) {
      this.say(
        'refused',
        `refused job ${excerpt(id, 100)}: it was not sealed with this runner's key; compare the key files`,
      );
      return this.inBackground(link.persist(() => link.fail(token, WRONG_KEY)));
    }
    const worker = this.workerFor(job);
    if (typeof worker === 'string') {
      this.say('refused', `refused the job for ${job.card}: ${worker}`);
      const end = { kind: 'refused', cause: worker } as const;
      return this.inBackground(link.persist(() => completeJob(link, id, token, { end })));
    }
    // Preparing its workspace would change the files under the other job, so it goes back.
    if ([...this.jobs].some((each) => each.holdsCardOf(job))) {
      const end = { kind: 'never_started' } as const;
      return this.inBackground(link.persist(() => completeJob(link, id, token, { end })));
    }
    const task = { activity: id, token: Buffer.from(token).toString('base64') };
    this.carryOut({ launch: newKey(), ...task, job }, worker);
  }

  /** The worker that does the job, or why there is none. */
  private workerFor({ version, pool, worker }: JobMessage): RunnerWorker | string {
    const { name, settings } = this;
    if (version !== VERSION)
      return `runner ${name} speaks version ${VERSION} and the owner version ${version}; upgrade the older`;
    if (pool !== settings.pool) return `runner ${name} is in pool ${settings.pool}, not ${pool}`;
    const found = Object.entries(settings.workers).find(([each]) => isSameName(worker, each));
    return (
      found?.[1] ??
      `runner ${name} has no worker "${worker}"; add it under workers in the runner's file`
    );
  }

  private carryOut(record: JobRecord, worker: RunnerWorker | null): void {
    const job = new JobRun(this, record);
    this.jobs.add(job);
    this.inBackground(job.run(worker, () => this.changed()).finally(() => this.jobs.delete(job)));
    if (this.draining.signal.aborted) job.withdraw();
    this.changed();
  }

  private async leave(): Promise<void> {
    const patienceMs = (): number => PATIENCE_MS[this.isStopping ? 'stopping' : 'draining'];
    const from = performance.now();
    while (this.jobs.size > 0 && performance.now() - from < patienceMs()) await sleep(20);
    if (this.jobs.size > 0) {
      const runs = counted(this.jobs.size, 'run');
      this.say(
        'warning',
        `no owner has taken the end of ${runs}; the next start with this --root sends what is missing`,
      );
    }
    const farewells = [...this.jobs].map((job) => job.leaveEnding());
    for (const farewell of farewells) this.inBackground(farewell);
    const said = Promise.allSettled([...farewells, this.announcer.leave()]);
    await Promise.race([said, sleep(PATIENCE_MS.engine)]);
    this.say('left', `runner ${this.name} has left`);
  }

  private async keepSweeping(): Promise<void> {
    for (;;) {
      await this.workspaces.sweep((error) =>
        this.say('warning', `cleaning up: ${messageOf(error)}`),
      );
      await sleep(SWEEP_MS, null, { signal: this.link.closed });
    }
  }

  private reportContact(): void {
    const { trouble, settings } = this.link;
    const isInContact = trouble === null;
    if (isInContact === this.wasInContact || (isInContact && !this.announcer.hasContact)) return;
    this.wasInContact = isInContact;
    if (trouble === null)
      this.say('connected', `connected to ${settings.temporal}, and ready for jobs`);
    else this.say('waiting', `waiting, since ${trouble}`);
  }

  private inBackground(work: Promise<unknown>): void {
    work.catch(
      (error: unknown) => this.link.closed.aborted || this.say('warning', messageOf(error)),
    );
  }
}
