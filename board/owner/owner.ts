// The owner process: it serves one home from when it has the lock until it exits.
import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { sleep } from '../client/reach.js';
import { isDamage } from '../database/connection.js';
import type { HomeLock } from '../held/home-lock.js';
import { settleIntents } from '../held/intents.js';
import { inSlices } from '../held/long-work.js';
import type { Home } from '../home/paths.js';
import { closePrivateFiles } from '../home/privacy.js';
import type { Work } from '../model/work.js';
import { Listener, type ReplyChannel, type Response } from '../socket/listener.js';
import { setAside } from '../state/schema.js';
import { StateFiles } from './home-files.js';
import { OwnerLog } from './log.js';
import { LifeCycle, type Parts, assemble } from './parts.js';
import { type OwnerOptions, Requests } from './requests.js';

const TICK_MS = 250;
const TICKS_PER_KEEPALIVE = 2;
const TICKS_PER_PATROL = 8;
const TICKS_PER_PRUNE = 1200;
const TICKS_FOR_DELETION = 4;
/** How long a caller that has started this owner, or is connected to it, has to send a request. */
const GRACE_MS = 5000;
const SHUTDOWN_TIMEOUT_MS = 25_000;

export class Owner {
  private readonly log: OwnerLog;
  private readonly lifeCycle = new LifeCycle((name, error) => this.fail(name, error));
  private readonly parts: Parts;
  private readonly listener: Listener;
  private readonly requests: Requests;
  private readonly stateFiles: StateFiles;
  private readonly leaving = new AbortController();
  private isRebinding = false;
  private callsUnderWay = 0;
  private lastCall: number | null = null;
  private readonly startedAt = performance.now();
  private ticks = 0;
  private lastWholeTick = 0;

  constructor(
    private readonly home: Home,
    private readonly lock: HomeLock,
    private readonly options: OwnerOptions,
  ) {
    const { version, idleMs } = options;
    // Any number of calls can be waiting.
    setMaxListeners(0, this.leaving.signal);
    const foreground = idleMs === null;
    const log = (this.log = new OwnerLog(home.log, foreground));
    this.guarded('making files private', () => closePrivateFiles(home));
    this.parts = assemble(home, log, options.dist, this.lifeCycle, (frame, channel) =>
      this.respond(frame, channel),
    );
    this.stateFiles = new StateFiles(home.state);
    this.requests = new Requests({
      ...options,
      log,
      services: {
        ...this.parts,
        leaving: this.leaving.signal,
        describeOwner: () => ({
          pid: process.pid,
          version: version.release,
          epoch: this.parts.state.epoch,
          foreground,
        }),
        leave: () => this.leave('it was told to stop'),
      },
      isServing: () => this.keepsHome(),
      makeWayFor: (newer) => this.leave(`a newer build, of ${newer.release}, has called`),
      giveUp: (error) => this.giveUp(error),
    });
    this.listener = new Listener(
      home,
      (frame, channel) => this.respond(frame, channel),
      log,
      () => this.leaveIfIdle(),
    );
  }

  private get isLeaving(): boolean {
    return this.leaving.signal.aborted;
  }

  async start(): Promise<void> {
    const { log } = this;
    const { state } = this.parts;
    process.on('uncaughtException', (error) => this.giveUp(error));
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
      process.on(signal, () => this.leave(`it got ${signal}`));
    }
    log.watchForPauses();
    this.guarded('recovery', () => settleIntents(state));
    this.guarded('starting', () => this.lifeCycle.start());
    await this.listener.listen();
    log.line(
      `owner ${this.options.version.release} of ${this.home.path} started, epoch ${state.epoch}`,
    );
    setInterval(() => this.tick(), TICK_MS);
  }

  private async respond(frame: unknown, channel: ReplyChannel): Promise<Response> {
    this.callsUnderWay += 1;
    try {
      return await this.requests.respond(frame, channel);
    } finally {
      this.callsUnderWay -= 1;
      this.lastCall = performance.now();
    }
  }

  private guarded(name: string, work: () => void): void {
    try {
      this.log.step(name, work);
    } catch (error) {
      this.fail(name, error);
    }
  }

  private fail(name: string, error: unknown): void {
    if (isDamage(error)) this.giveUp(error);
    this.log.failure(name, error);
  }

  private tick(): void {
    this.ticks += 1;
    if (this.ticks % TICKS_PER_KEEPALIVE === 0) for (const peer of this.listener.peers) peer.tick();
    this.guarded('checking the home', () => {
      if (this.mayBeMidDeletion() || !this.keepsHome(true)) return;
      if (!this.listener.isReachable()) this.rebind();
      this.parts.deadlines.wakeDue();
      if (this.ticks % TICKS_PER_PATROL === 1) this.lifeCycle.patrol();
      if (this.ticks % TICKS_PER_PRUNE === TICKS_PER_PATROL) this.prune();
      this.leaveIfIdle();
    });
  }

  private prune(): void {
    inSlices(this.untilLeaving(this.parts.state.pruning(Date.now() / 1000))).catch(
      (error: unknown) => this.fail('pruning local state', error),
    );
  }

  /** Local state is closed when the owner leaves, and the next owner does the rest. */
  private *untilLeaving(work: Work): Work {
    while (!this.isLeaving && !work.next().done) yield;
  }

  /** `git clean` or `rm -r` takes a moment to delete a home, and fails if a file comes back meanwhile. */
  private mayBeMidDeletion(): boolean {
    const { home } = this;
    if (existsSync(home.lock) && existsSync(home.state)) this.lastWholeTick = this.ticks;
    const since = this.ticks - this.lastWholeTick;
    return since > 0 && since <= TICKS_FOR_DELETION && home.isInUse();
  }

  /** Whether this process may go on as the owner. If not, its shutdown has begun. */
  private keepsHome(isThorough: boolean = false): boolean {
    if (this.isLeaving) return false;
    const tampering = this.stateFiles.check();
    if ((tampering || isThorough) && !this.home.isInUse()) this.exit('its home was deleted', 0);
    if (tampering === 'cut short')
      this.log.line(`the damaged state is now ${setAside(this.home.state)}`);
    // Exit at once. A clean shutdown would write cached pages into the shrunken files.
    if (tampering && tampering !== 'deleted') this.exit('its local state has shrunk', 3);
    const lock = this.lock.keep();
    // While the lock was held, no other owner can have come and gone.
    const isDisplaced =
      lock === 'lost' || ((lock !== 'held' || isThorough) && this.parts.state.isDisplaced());
    if (isDisplaced) this.exit('another owner has taken its home', 0);
    if (tampering) this.leave('its local state was deleted');
    return !this.isLeaving;
  }

  private rebind(): void {
    if (this.isRebinding) return;
    this.isRebinding = true;
    this.listener
      .listen()
      .then(() => this.log.line('the socket was gone, and is back'))
      .catch((error: unknown) => this.log.failure('putting the socket back', error))
      .finally(() => (this.isRebinding = false));
  }

  private leaveIfIdle(): void {
    const { idleMs, staysForLeases } = this.options;
    if (idleMs === null || this.isLeaving || this.callsUnderWay > 0 || this.lifeCycle.hasWork)
      return;
    const isExpecting = this.lastCall === null || this.listener.peers.size > 0;
    const allowedMs = Math.max(
      this.parts.boards.holdsAny() ? idleMs : 0,
      isExpecting ? GRACE_MS : 0,
    );
    if (performance.now() - (this.lastCall ?? this.startedAt) < allowedMs) return;
    if (idleMs > 0 && this.lifeCycle.expectsWork()) return;
    if (staysForLeases && this.lifeCycle.hasLeases()) return;
    // Look for a file that was saved just now, which may need a commit.
    this.parts.boards.patrolAtOnce();
    if (!this.lifeCycle.hasWork) this.leave('it was idle');
  }

  private leave(reason: string): void {
    if (this.isLeaving) return;
    this.leaving.abort();
    this.listener.close();
    this.finishWork().then(
      () => this.exit(reason, 0),
      (error: unknown) => this.giveUp(error),
    );
  }

  private async finishWork(): Promise<void> {
    const until = async (isDone: () => boolean, ms: number): Promise<void> => {
      const deadline = performance.now() + ms;
      do await sleep(2);
      while (!isDone() && performance.now() < deadline);
    };
    await until(() => this.callsUnderWay === 0, SHUTDOWN_TIMEOUT_MS);
    await this.lifeCycle.close();
    await until(() => ![...this.listener.peers].some((peer) => peer.isSending), 2000);
    this.guarded('closing local state', () => this.parts.state.close());
  }

  /** Callers that were waiting send their requests to the next owner, which recovers from disk. */
  private giveUp(error: unknown): never {
    this.log.failure('the owner', error);
    if (isDamage(error)) this.log.line(`the damaged state is now ${setAside(this.home.state)}`);
    this.exit('it could not go on', 3);
  }

  private exit(reason: string, code: number): never {
    this.listener.close();
    if (this.home.isInUse()) this.log.line(`owner left: ${reason}`);
    process.exit(code);
  }
}
