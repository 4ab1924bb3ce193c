// Carries out jobs as orders to live agents. The workspace is made on this machine, as for a process.
import { existsSync } from 'node:fs';
import { Signal } from '../../held/signal.js';
import { isoTime } from '../../model/dates.js';
import { RecordSet } from '../../state/records.js';
import type { Hold } from '../../workflow/start.js';
import type { Engine, Job, JobContext } from '../engine.js';
import type { DispatchHost } from '../host.js';
import type { LocalEngine } from '../local-engine.js';
import { appendToLog } from '../process/output.js';
import { LaunchFiles } from '../process/protocol.js';
import { type Settings, withAgents, workerNamed } from '../settings.js';
import type { AttemptEnd } from '../verdict.js';
import { type LiveOrder, type StoredOrder, endOf, overrunOf } from './order-end.js';
import { Sessions } from './sessions.js';

const LONGEST_CHECK_MS = 1000;

export class AgentEngine implements Engine {
  readonly sessions: Sessions;
  /** Notifies at each change to an agent or an order. */
  readonly changed: Signal = new Signal();
  private readonly stored: RecordSet<StoredOrder>;
  private readonly orders = new Map<string, { order: LiveOrder; end: (how: AttemptEnd) => void }>();
  /** How each order of an earlier owner ends, until it is adopted. */
  private readonly inherited = new Map<string, Promise<AttemptEnd>>();
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly host: DispatchHost,
    private readonly local: LocalEngine,
    requestRound: () => void,
  ) {
    this.stored = new RecordSet(host.state, 'orders');
    const onChange = (): void => {
      this.changed.notify();
      this.checkIn(0);
      requestRound();
    };
    const { workers, deadlines } = host;
    this.sessions = new Sessions(
      workers.records,
      deadlines,
      () => this.settings.ack_timeout,
      onChange,
    );
    // The next owner has only the stored start to go by.
    deadlines.onJump((ms) => {
      for (const { order } of this.orders.values())
        this.amend(order, { startedAt: order.stored.startedAt + ms });
    });
    // An agent that calls before its order is adopted must not be told that it has none.
    for (const [key, stored] of this.stored.all()) {
      if (host.workers.records.attempts.get(key)) this.inherited.set(key, this.follow(key, stored));
      else this.forget(key);
    }
    this.check();
  }

  async start(job: Job, context: JobContext): Promise<AttemptEnd> {
    const { key, agent: session = '', worker, board, card, run, role } = job;
    const workspace = await this.local.workspaceFor(job, context.settings);
    const launch = await this.local.launchOf(job, context.settings, workspace);
    await context.boardRead();
    const brief = context.begin(workspace);
    if (brief === null) return { kind: 'never_started' };
    if (launch.setup && !existsSync(launch.setup.doneMark)) {
      const ending = await this.host.launcher.start({ ...launch, command: ['true'], stdin: '' });
      if (ending.kind !== 'exited') return ending;
    }
    const about = { session, worker, board, card, run, role, workspace: workspace.path, brief };
    const stored = { ...about, startedAt: Date.now(), isAcknowledged: false, farewell: null };
    this.host.workers.records.save(this.stored.put(key, stored));
    this.log(key, `sent as an order to the live agent ${worker}`);
    return this.follow(key, stored);
  }

  async adopt(key: string): Promise<AttemptEnd> {
    const ending = this.inherited.get(key);
    this.inherited.delete(key);
    if (ending) return ending;
    // No order went out, but the workspace's setup may be running.
    await this.local.adopt(key);
    return { kind: 'never_started' };
  }

  stop(key: string, reason: string): void {
    const order = this.orders.get(key)?.order;
    if (order)
      this.askToStop(order, { kind: 'stopped', reason, at: this.host.deadlines.awakeMs() });
    else this.local.stop(key);
  }

  heartbeat(key: string): void {
    const order = this.orders.get(key)?.order;
    if (order) order.heardAt = this.host.deadlines.awakeMs();
  }

  waitOf(key: string): Hold | null {
    const { stored, stop } = this.orders.get(key)?.order ?? {};
    if (!stored || (stored.isAcknowledged && !stop)) return null;
    const what = stop ? 'the request to stop' : 'its order';
    const reason = `the live agent ${stored.worker} has yet to acknowledge ${what}`;
    return { reason, fix: 'It is sent again after `ack_timeout`, and then the run ends.' };
  }

  forget(key: string): void {
    this.host.workers.records.save(this.stored.put(key, null));
    this.local.forget(key);
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.sessions.close();
  }

  orderOf(session: string): LiveOrder | undefined {
    return [...this.orders.values()].find(({ order }) => order.stored.session === session)?.order;
  }

  acknowledge(order: LiveOrder): void {
    if (order.stored.isAcknowledged) return;
    this.amend(order, { isAcknowledged: true });
    order.heardAt = this.host.deadlines.awakeMs();
    this.log(order.key, 'acknowledged');
    this.changed.notify();
  }

  /** The agent is no longer working on the order, and has not reported. */
  giveBack(order: LiveOrder, farewell: string): void {
    this.amend(order, { farewell });
    this.log(order.key, farewell);
    this.check();
  }

  /** Ends the orders that are over. A report shows in the records, so call this after each round. */
  check(): void {
    if (this.isClosed) return;
    const { settings } = this;
    const now = this.host.deadlines.awakeMs();
    this.sessions.dropLost();
    for (const { order, end } of this.orders.values()) {
      const { worker, session } = order.stored;
      const overrun = overrunOf(order, workerNamed(withAgents(settings, [worker]), worker), now);
      if (overrun) this.askToStop(order, overrun);
      const ending = endOf(order, {
        hasReported: this.host.workers.records.attempts.get(order.key)?.hasReported ?? false,
        isConnected: this.sessions.get(session) !== undefined,
        ackTimeoutMs: settings.ack_timeout,
        now,
      });
      if (!ending) continue;
      this.retire(order, ending);
      end(ending);
    }
    const isAnyLost = this.sessions.all().some(({ lostAt }) => lostAt !== null);
    if (this.orders.size > 0 || isAnyLost) this.checkIn(this.intervalMs);
  }

  private get settings(): Settings {
    return this.host.workers.file.settings;
  }

  private get intervalMs(): number {
    return Math.min(this.settings.ack_timeout / 4, LONGEST_CHECK_MS);
  }

  private checkIn(ms: number): void {
    if (this.isClosed) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      try {
        this.check();
      } catch (error) {
        this.host.log.failure('checking the orders of live agents', error);
        this.checkIn(LONGEST_CHECK_MS);
      }
    }, ms).unref();
  }

  private follow(key: string, stored: StoredOrder): Promise<AttemptEnd> {
    const now = this.host.deadlines.awakeMs();
    const startedAt = now - Math.max(0, this.host.deadlines.now() - stored.startedAt);
    const times = { startedAt, offeredAt: now, heardAt: now };
    const order = { key, stored, ...times, stop: null };
    return new Promise((end) => {
      this.orders.set(key, { order, end });
      this.changed.notify();
      this.checkIn(0);
    });
  }

  private amend(order: LiveOrder, changes: Partial<StoredOrder>): void {
    const stored = { ...order.stored, ...changes };
    this.host.workers.records.save(this.stored.put(order.key, stored));
    order.stored = stored;
  }

  private askToStop(order: LiveOrder, stop: NonNullable<LiveOrder['stop']>): void {
    if (order.stop) return;
    order.stop = stop;
    this.log(order.key, `asked to stop, since ${stop.reason}`);
    this.changed.notify();
    this.checkIn(0);
  }

  /** An agent that did not answer gets no other order until it has answered a probe. */
  private retire({ key, stored, stop }: LiveOrder, { kind }: AttemptEnd): void {
    const session = this.sessions.get(stored.session);
    const isUnanswered = kind === 'unacknowledged' || kind === 'unknown';
    if (session) this.sessions.setState(session, isUnanswered ? 'probing' : 'busy');
    if (isUnanswered) {
      const reason = stop?.reason ?? (session ? 'it was not acknowledged' : 'the agent is gone');
      if (session) session.withdrawn = { id: key, reason };
      this.log(key, `withdrawn, since ${reason}`);
    }
    this.orders.delete(key);
    this.changed.notify();
  }

  /** The agent's own output stays in its host, so the log has only the course of the order. */
  private log(key: string, line: string): void {
    try {
      const text = `${isoTime(Math.floor(Date.now() / 1000))} ${line}\n`;
      appendToLog(new LaunchFiles(this.host.home, key).logs, text);
    } catch (error) {
      this.host.log.failure(`writing the log of order ${key}`, error);
    }
  }
}
