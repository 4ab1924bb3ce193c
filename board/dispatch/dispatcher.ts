// Runs a round on each change or deadline, one at a time, and carries out its orders.
import type { BoardChange, HeldBoard } from '../held/held-board.js';
import { HeldSource } from '../held/held-source.js';
import type { Service } from '../held/service.js';
import { Signal } from '../held/signal.js';
import { type Problem, describeProblem } from '../model/problems.js';
import type { Wait } from '../model/waits.js';
import { Engines } from './engines.js';
import type { DispatchHost } from './host.js';
import { Notices } from './notices.js';
import { OrderWriter, effectsOfOrder } from './order-writer.js';
import { Processes, type Started } from './processes.js';
import { type Attempt, Records } from './records.js';
import { planRound } from './round.js';
import { type Settings, withAgents, workerNamed } from './settings.js';
import { isFailingEverywhere } from './verdict.js';
import { type Order, type Start, type Upkeep, ViewBuilder } from './view.js';

interface RoundResult {
  readonly orders: readonly Order[];
  readonly starts: ReadonlyMap<Start, Promise<Started>>;
}

export class Dispatcher implements Service {
  readonly name: string = 'the dispatcher';
  readonly records: Records;
  readonly engines: Engines;
  readonly processes: Processes;
  readonly notices: Notices;
  /** Notifies after each round. */
  readonly changed: Signal = new Signal();
  private readonly views: ViewBuilder;
  private readonly writer: OrderWriter;
  private merged: { from: readonly unknown[]; settings: Settings } | undefined;
  private watch: HeldSource | null = null;
  private rounds: Promise<unknown> = Promise.resolve();
  private isRequested = false;
  private deferred: ReadonlySet<string> = new Set();
  private failedRounds = 0;
  private isClosed = false;

  constructor(readonly host: DispatchHost) {
    const request = (): void => this.request();
    this.records = host.workers.records;
    this.engines = new Engines(host, request);
    this.processes = new Processes(host, this.records, this.engines, request);
    this.notices = new Notices(host, this.records);
    this.views = new ViewBuilder(host, this.processes, this.engines);
    this.writer = new OrderWriter(host, this.processes, this.views, request);
  }

  /** Whether the owner must keep running. */
  get hasWork(): boolean {
    const { switches, attempts, notices } = this.records;
    return this.notices.isSending || [switches, attempts, notices].some((s) => s.all().size > 0);
  }

  /** The attempts, except those that have ended but cannot be recorded on their board yet. */
  get underWay(): Attempt[] {
    return this.records.attempts.values().filter(({ key }) => !this.deferred.has(key));
  }

  /** Reads the file again if it has changed. A live agent is a worker even if the file lacks it. */
  get settings(): Settings {
    this.refreshSettings();
    const agents = this.engines.liveAgents().map(({ name }) => name);
    const from = [this.host.workers.file.settings, agents.join('\n')] as const;
    // Others cache by the object, so it changes only with its inputs.
    if (!this.merged?.from.every((each, at) => each === from[at]))
      this.merged = { from, settings: withAgents(from[0], agents) };
    return this.merged.settings;
  }

  refreshSettings(): void {
    if (this.host.workers.file.refresh()) this.request();
  }

  /** What was wrong with the settings file when it was last read. */
  get settingsProblem(): Problem | null {
    return this.host.workers.file.problem;
  }

  /** The same, unless it may only be that the file is being saved. */
  get lastingProblem(): Problem | null {
    return this.host.workers.file.mayBeMidSave ? null : this.settingsProblem;
  }

  /** Takes over the processes of earlier owners. */
  start(): void {
    for (const attempt of this.records.attempts.values()) {
      if (!attempt.isWaiting) this.processes.adopt(attempt);
    }
    this.request();
  }

  onChange(_board: HeldBoard, { batches }: BoardChange): void {
    for (const { kind, run } of batches.flatMap(({ events }) => events)) {
      const attempt = kind === 'heartbeat' && run !== null && this.records.attemptOf(run);
      if (attempt) this.processes.heartbeat(attempt);
    }
    this.request();
  }

  /** Asks for a round soon. */
  request(): void {
    if (this.isRequested || this.isClosed || this.failedRounds > 0) return;
    if (!this.hasWork && this.records.offering.all().size === 0) return;
    this.isRequested = true;
    // The call that made the change is answered first.
    setImmediate(() => this.runInBackground());
  }

  /** Checks for changes that send no event: a watcher that has died, or a removed board. */
  patrol(): void {
    this.watch?.patrol();
    const slugs = this.records.attempts.values().map(({ board }) => board);
    const isBoardGone = slugs.some((slug) => !this.host.boards.slot(slug).board);
    if (this.watch?.refresh() || isBoardGone) this.request();
  }

  /** What a round would do if this board were on. It changes nothing. */
  async preview(board: string): Promise<Order[]> {
    return planRound(await this.views.build([board], () => this.settings), Date.now(), true);
  }

  /** One round now, with this board on for it. */
  runOnce(board: string): Promise<RoundResult> {
    return this.enqueue(() => this.round([board]));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.wakeAt(Infinity);
    await this.rounds;
    this.watch?.close();
    this.processes.close();
  }

  private enqueue<T>(work: () => Promise<T>): Promise<T> {
    const result = this.rounds.then(work);
    // The caller gets this round's failure. The next round runs either way.
    this.rounds = Promise.allSettled([result]);
    return result;
  }

  private runInBackground(): void {
    this.enqueue(async () => {
      this.isRequested = false;
      if (!this.isClosed) await this.round([]);
    }).catch((error: unknown) => {
      this.host.log.failure('a round of dispatching', error);
      this.failedRounds += 1;
      this.wakeAt(Date.now() + 500 * 2 ** Math.min(this.failedRounds, 8));
    });
  }

  private wakeAt(at: number): void {
    this.host.deadlines.set('a round of dispatching', at, () => this.runInBackground());
  }

  /** `also` names boards that count as switched on for this round. */
  private async round(also: readonly string[]): Promise<RoundResult> {
    this.watch ??= new HeldSource(this.host.workers.file, this.host, () => this.request());
    const amended: Upkeep[] = [];
    for (;;) {
      const view = await this.views.build(also, () => this.settings);
      const orders = this.host.log.step('planning a round', () =>
        planRound(view, Date.now(), also.length > 0),
      );
      const ended = orders.flatMap((order) => (order.kind === 'conclude' ? [order.attempt] : []));
      // Their outcomes affect what may start, so the round is planned again after recording them.
      await Promise.all(ended.map((attempt) => this.writer.conclude(view, attempt)));
      if (ended.some(({ key }) => !this.records.attempts.get(key))) continue;
      const isUpkeep = (order: Order): order is Upkeep =>
        ['late', 'fill', 'offer'].includes(order.kind);
      const done = await this.writer.upkeep(
        this.isClosed ? [] : orders.filter(isUpkeep),
        view.settings,
      );
      amended.push(...done);
      if (done.length > 0) continue;
      const gone = view.attempts.filter(({ process }) => process === 'gone');
      this.deferred = new Set(gone.map(({ attempt }) => attempt.key));
      const starts = await this.carryOut(view.settings, orders);
      const deadlines = orders.flatMap((order) => (order.kind === 'wake' ? [order.at] : []));
      this.failedRounds = 0;
      this.changed.notify();
      this.engines.afterRound();
      this.wakeAt(Math.min(...deadlines) + 1);
      this.notices
        .send(view.settings.notify)
        .catch((error) => this.host.log.failure('a notice', error));
      return { orders: [...amended, ...orders.filter((order) => !isUpkeep(order))], starts };
    }
  }

  private async carryOut(settings: Settings, orders: Order[]): Promise<RoundResult['starts']> {
    const { records, processes } = this;
    for (const order of orders) {
      if (order.kind === 'stop') processes.stop(order.attempt, order.reason);
      if (order.kind !== 'land') continue;
      records.save(records.attempts.put(order.attempt.key, { ...order.attempt, isWaiting: false }));
      void processes.start(order.attempt, settings);
    }
    records.save(...orders.flatMap((order) => effectsOfOrder(records, order)));
    const starts = new Map<Start, Promise<Started>>();
    const wanted = this.isClosed ? [] : orders.filter((order) => order.kind === 'start');
    await Promise.all(
      wanted.map(async (start) => {
        const attempt = await this.writer.claim(start, settings);
        const refusal = { reason: 'the card changed, or could not be written' };
        starts.set(start, attempt ? processes.start(attempt, settings) : Promise.resolve(refusal));
      }),
    );
    return starts;
  }
}

/** The dispatcher's input to the findings: failing workers and invalid settings. */
export function waitsOf({ records, settings, lastingProblem: problem }: Dispatcher): Wait[] {
  const failing = [...records.workers.all()].filter(
    ([name, record]) => isFailingEverywhere(record) && workerNamed(settings, name),
  );
  const waits = failing.map(([name, { backoff }]): Wait => {
    const message = `worker ${name} is backing off: ${backoff?.cause}; check its command and its login`;
    return { kind: 'worker_failing', subject: name, message };
  });
  if (!problem) return waits;
  const message = describeProblem(problem);
  return [...waits, { kind: 'config_invalid', subject: problem.path, message }];
}
