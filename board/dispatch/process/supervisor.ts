// Leads the process group of one launch, from its start until nothing is left of it.
import { existsSync, writeFileSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { Home } from '../../home/paths.js';
import { messageOf } from '../../model/errors.js';
import { excerpt } from '../../model/text.js';
import type { Ending, Launch } from '../launcher.js';
import { AwakeClock, TICK_MS } from './awake-clock.js';
import { Commands, type Exit } from './commands.js';
import { membersOf } from './group.js';
import { Guard } from './guard.js';
import { LaunchFiles } from './launch-files.js';
import { Output } from './output.js';
import { openRealStreams } from './real-streams.js';
import { Switchboard } from './switchboard.js';
import type { Troubles } from './troubles.js';
import { type Order, onLines } from './wire.js';

const GRACE_MS = 5000;
const DRAIN_MS = 100;
const TELL_MS = 500;
const KILLED: Exit = { code: null, signal: 'SIGKILL' };

type Reason = 'exited' | 'timed_out' | 'stalled' | 'stopped';
type Outcome = Exit | { readonly cause: string };

class Supervisor {
  private readonly clock: AwakeClock = new AwakeClock();
  private readonly files: LaunchFiles;
  private readonly switchboard: Switchboard;
  private readonly troubles: Troubles;
  private readonly output: Output;
  private readonly guard: Guard;
  private lastSignOfLifeMs = 0;
  /** Why it ends. The first reason stands. */
  private reason: Reason | null = null;
  private outcome: Outcome | null = null;
  private graceOver: (() => void) | null = null;
  private isTerminating = false;

  constructor(
    home: Home,
    private readonly launch: Launch,
  ) {
    this.files = new LaunchFiles(home, launch.key);
    this.switchboard = new Switchboard(this.files, (line) => this.hear(line));
    this.troubles = this.switchboard.troubles;
    this.output = new Output(this.files.logs, this.troubles, () => this.hear('heartbeat'));
    this.guard = new Guard(this.troubles);
  }

  hear(request: string): void {
    if (request === 'heartbeat') this.lastSignOfLifeMs = this.clock.now();
    if (request === 'stop') this.terminate('stopped');
  }

  async run(owner: Writable): Promise<void> {
    if (this.guard.pid === undefined) throw new Error('/bin/sh could not be started');
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT']) {
      process.on(signal, () => this.terminate('stopped'));
    }
    // Sent to the group, these are the worker's; SIGUSR1 would open Node's debugger.
    for (const signal of ['SIGUSR1', 'SIGUSR2']) process.on(signal, () => undefined);
    if (!this.files.takeTicket()) process.exit(0);

    const graceOver = new Promise<void>((resolve) => (this.graceOver = resolve));
    const worked = this.work();
    this.switchboard.add(owner);
    this.switchboard.keepListening();
    const ticker = setInterval(() => this.tick(), TICK_MS);
    await Promise.race([worked, graceOver]);
    clearInterval(ticker);

    // The ending comes first, since KILL to the group takes this process too.
    const ending = this.ending();
    this.record(ending);
    await Promise.race([this.switchboard.tell({ ending }), sleep(TELL_MS)]);
    this.switchboard.stopListening();
    process.kill(-process.pid, 'SIGKILL');
  }

  private async work(): Promise<void> {
    const streams =
      process.platform === 'linux'
        ? this.troubles.attempt('making pipes', () =>
            openRealStreams(this.files.socket(), this.launch.stdin),
          )
        : null;
    const commands = new Commands(this.launch, this.output, streams);
    this.outcome = await this.runCommands(commands).catch((error: unknown) => ({
      cause: messageOf(error),
    }));
    this.reason ??= 'exited';
    commands.release();
    if (this.hasLeftovers()) {
      this.record(this.ending());
      this.terminate(this.reason);
      for (let ms = 5; this.hasLeftovers(); ms = Math.min(ms * 2, TICK_MS)) await sleep(ms);
    }
    await this.drain();
  }

  private async runCommands(commands: Commands): Promise<Outcome> {
    const { setup } = this.launch;
    if (setup && !existsSync(setup.doneMark)) {
      const exit = await commands.runSetup(setup.command);
      if (this.reason !== null) return exit;
      if (exit.code !== 0) return { cause: await this.setupFailure(exit) };
      this.troubles.attempt('marking the setup as done', () => writeFileSync(setup.doneMark, ''));
      this.hear('heartbeat');
    }
    return commands.runWorker();
  }

  private async setupFailure({ code, signal }: Exit): Promise<string> {
    await this.drain();
    const lastLine = this.output.tails().outputTail.trim().split('\n').at(-1) ?? '';
    const said = excerpt(lastLine.replaceAll(/\p{Cc}/gu, ' '), 200);
    return `the setup failed with ${signal ?? `exit code ${code}`}${said && `: ${said}`}`;
  }

  private async drain(): Promise<void> {
    // A late timer fires before the pipes are read, so one more turn of the loop follows it.
    await Promise.race([this.output.drained(), sleep(DRAIN_MS).then(() => setImmediate())]);
  }

  private hasLeftovers(): boolean {
    const members = this.troubles.attempt('listing processes', () => membersOf(process.pid));
    return members?.some(({ pid }) => pid !== process.pid && pid !== this.guard.pid) ?? true;
  }

  private tick(): void {
    const now = this.clock.now();
    const { timeoutMs, stallMs } = this.launch;
    if (timeoutMs !== null && now >= timeoutMs) this.terminate('timed_out');
    if (stallMs !== null && now - this.lastSignOfLifeMs >= stallMs) this.terminate('stalled');
    this.switchboard.keepListening();
  }

  private terminate(reason: Reason): void {
    this.reason ??= reason;
    if (this.isTerminating) return;
    this.isTerminating = true;
    process.kill(-process.pid, 'SIGTERM');
    // A suspended process would not see TERM.
    process.kill(-process.pid, 'SIGCONT');
    setTimeout(() => this.graceOver?.(), GRACE_MS);
  }

  private ending(): Ending {
    const outcome = this.outcome ?? KILLED;
    if ('cause' in outcome) return { kind: 'spawn_failed', cause: outcome.cause };
    const awakeMs = Math.round(this.clock.now());
    return { kind: this.reason ?? 'exited', ...outcome, awakeMs, ...this.output.tails() };
  }

  private record(ending: Ending): void {
    // On a full disk the short form still fits, in the block that the record already has.
    const short = 'awakeMs' in ending ? { ...ending, stdoutTail: '', outputTail: '' } : ending;
    const reports = [{ ending: short }, ...this.switchboard.standing(), { ending }];
    this.troubles.attempt('recording the ending', () => this.files.append(reports));
  }
}

/** If the input ends before the order is whole, nothing starts and the process ends. */
export function supervise(input: Readable, owner: Writable): void {
  let supervisor: Supervisor | null = null;
  // A reset is one way in which an owner's death shows.
  input.on('error', () => input.destroy());
  onLines(input, (line) => {
    if (supervisor) return supervisor.hear(line);
    const { home, launch } = JSON.parse(line) as Order;
    supervisor = new Supervisor(new Home(home), launch);
    // A rejection ends this process, and the guard then ends the group.
    void supervisor.run(owner);
  });
}
