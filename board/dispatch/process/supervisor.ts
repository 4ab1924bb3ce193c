// The process that runs one launch. It leads the process group, enforces the time limits, records
// how the worker ended, and kills what is left of the group.
import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { type Server, createServer } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { membersOf } from '../../git/process-tree.js';
import { Home } from '../../home/paths.js';
import { AwakeClock } from '../../model/awake-clock.js';
import { messageOf } from '../../model/errors.js';
import { readableOutput } from '../../model/terminal-text.js';
import { excerpt } from '../../model/text.js';
import type { Ending, Launch } from '../launcher.js';
import { Commands, type Exit } from './commands.js';
import { Output } from './output.js';
import {
  LaunchFiles,
  type Report,
  type StartMessage,
  Warnings,
  encodeReport,
  leaseClock,
  onLines,
} from './protocol.js';

const TICK_MS = 200;

/** `read` returns when the supervisor's end of the pipe closes, however the supervisor died. */
const WATCHDOG_SCRIPT = "trap '' HUP INT QUIT TERM USR1 USR2; read _; kill -s KILL 0";

/** A supervisor's connections: a pipe to the owner that started it, and a socket for later owners. */
class OwnerConnections {
  private readonly owners: Set<Writable> = new Set();
  private bound: { readonly server: Server; readonly path: string } | null = null;

  constructor(
    private readonly files: LaunchFiles,
    private readonly warnings: Warnings,
    private readonly onMessage: (line: string) => void,
  ) {}

  /** The reports that bring a newly connected owner up to date. */
  stateReports(): Report[] {
    return [{ group: process.pid }, ...this.warnings.all().map((trouble) => ({ trouble }))];
  }

  add(owner: Writable): void {
    const drop = (): boolean => this.owners.delete(owner);
    // An owner may die at any time.
    this.owners.add(owner.on('error', drop).on('close', drop));
    owner.write(this.stateReports().map(encodeReport).join(''));
  }

  /** Starts listening, or starts again if a cleaner of /tmp has deleted the socket. */
  keepListening(): void {
    if (this.bound && existsSync(this.bound.path)) return;
    // Close first, since closing unlinks the socket's path. Open connections survive it.
    this.bound?.server.close();
    this.bound = null;
    this.warnings.attempt('listening', () => {
      const path = this.files.socket();
      const server = createServer((socket) => {
        this.add(socket);
        onLines(socket, this.onMessage);
      });
      server.on('error', (error) => this.warnings.add('listening', error)).listen(path);
      this.bound = { server, path };
    });
  }

  /** Resolves once the report has been flushed to every connection. */
  async broadcast(report: Report): Promise<void> {
    const line = encodeReport(report);
    await Promise.all([...this.owners].map((owner) => new Promise((ok) => owner.write(line, ok))));
  }

  stopListening(): void {
    this.bound?.server.close();
  }
}

/** Between TERM and KILL. */
const GRACE_MS = 5000;
const DRAIN_MS = 100;
const BROADCAST_MS = 500;
const KILLED: Exit = { code: null, signal: 'SIGKILL' };

type EndReason = 'exited' | 'timed_out' | 'stalled' | 'stopped' | 'cut_off';
type CommandResult = Exit | { readonly cause: string };

class Supervisor {
  private readonly clock: AwakeClock = new AwakeClock(() => Number(process.hrtime.bigint()) / 1e6);
  private readonly warnings: Warnings = new Warnings(
    (trouble) => void this.connections.broadcast({ trouble }),
  );
  private readonly files: LaunchFiles;
  private readonly connections: OwnerConnections;
  private readonly output: Output;
  private watchdog: ChildProcess;
  private lastSignOfLifeMs = 0;
  private leaseUntil: number | undefined;
  /** Only the first reason to end is kept. */
  private reason: EndReason | null = null;
  private result: CommandResult | null = null;
  private graceOver: (() => void) | null = null;
  private isTerminating = false;

  constructor(
    home: Home,
    private readonly launch: Launch,
  ) {
    this.files = new LaunchFiles(home, launch.key);
    this.connections = new OwnerConnections(this.files, this.warnings, (line) =>
      this.onMessage(line),
    );
    this.output = new Output(this.files.logs, this.warnings, () => this.onMessage('heartbeat'));
    this.watchdog = this.startWatchdog();
    this.leaseUntil = launch.leaseUntil;
  }

  onMessage(message: string): void {
    if (message === 'heartbeat') this.lastSignOfLifeMs = this.clock.now();
    if (message === 'stop') this.terminate('stopped');
    if (message.startsWith('lease ') && !this.hasLapsed())
      this.leaseUntil = Math.max(this.leaseUntil ?? 0, Number(message.slice('lease '.length)));
  }

  async run(owner: Writable): Promise<void> {
    if (this.watchdog.pid === undefined) throw new Error('/bin/sh could not be started');
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT']) {
      process.on(signal, () => this.terminate('stopped'));
    }
    // Ignore these: they are meant for the worker, and SIGUSR1 would open Node's debugger.
    for (const signal of ['SIGUSR1', 'SIGUSR2']) process.on(signal, () => undefined);
    if (this.hasLapsed() || !this.files.takeTicket()) process.exit(0);

    const graceOver = new Promise<void>((resolve) => (this.graceOver = resolve));
    const worked = this.work();
    this.connections.add(owner);
    this.connections.keepListening();
    const ticker = setInterval(() => this.tick(), TICK_MS);
    await Promise.race([worked, graceOver]);
    clearInterval(ticker);

    // Record the ending first, since KILL to the group also kills this process.
    const ending = this.ending();
    this.record(ending);
    await Promise.race([this.connections.broadcast({ ending }), sleep(BROADCAST_MS)]);
    this.connections.stopListening();
    process.kill(-process.pid, 'SIGKILL');
  }

  /** Starts a shell in this process's group that kills the group if this process dies. */
  private startWatchdog(): ChildProcess {
    const { warnings } = this;
    return spawn('/bin/sh', ['-c', WATCHDOG_SCRIPT], { stdio: ['pipe', 'ignore', 'ignore'] })
      .on('error', (error) => warnings.add('starting the watchdog', error))
      .on('exit', (_code, signal) => {
        if (signal === null) return warnings.add('running the watchdog', 'its shell exited early');
        warnings.attempt('replacing the watchdog', () => (this.watchdog = this.startWatchdog()));
      });
  }

  private async work(): Promise<void> {
    const commands = new Commands(this.launch, this.output);
    if (process.platform === 'linux')
      this.warnings.attempt('making pipes', () => commands.useNamedPipes(this.files.socket()));
    this.result = await this.runCommands(commands).catch((error: unknown) => ({
      cause: messageOf(error),
    }));
    this.reason ??= 'exited';
    commands.closePipes();
    if (this.hasOtherProcesses()) {
      this.record(this.ending());
      this.terminate(this.reason);
      for (let ms = 5; this.hasOtherProcesses(); ms = Math.min(ms * 2, TICK_MS)) await sleep(ms);
    }
    await this.drain();
  }

  private async runCommands(commands: Commands): Promise<CommandResult> {
    const { setup } = this.launch;
    if (setup && !existsSync(setup.doneMark)) {
      const exit = await commands.runSetup(setup.command);
      if (this.reason !== null) return exit;
      if (exit.code !== 0) return { cause: await this.setupFailure(exit) };
      this.warnings.attempt('marking the setup as done', () => writeFileSync(setup.doneMark, ''));
      this.onMessage('heartbeat');
    }
    return commands.runWorker();
  }

  private async setupFailure({ code, signal }: Exit): Promise<string> {
    await this.drain();
    const lastLine = readableOutput(this.output.tails().outputTail).trim().split('\n').at(-1) ?? '';
    const said = excerpt(lastLine.replaceAll(/\p{Cc}/gu, ' '), 200);
    return `the setup failed with ${signal ?? `exit code ${code}`}${said && `: ${said}`}`;
  }

  private async drain(): Promise<void> {
    // An overdue timer fires before the pipes are read, so wait one more turn of the event loop.
    await Promise.race([this.output.drained(), sleep(DRAIN_MS).then(() => setImmediate())]);
  }

  private hasOtherProcesses(): boolean {
    const members = this.warnings.attempt('listing processes', () => membersOf(process.pid));
    return members?.some(({ pid }) => pid !== process.pid && pid !== this.watchdog.pid) ?? true;
  }

  private hasLapsed(): boolean {
    return this.leaseUntil !== undefined && leaseClock() >= this.leaseUntil;
  }

  private tick(): void {
    if (this.hasLapsed()) {
      // There is no grace: after a sleep, another worker may have the card already.
      this.reason ??= 'cut_off';
      return this.graceOver?.();
    }
    const now = this.clock.now();
    const { timeoutMs, stallMs } = this.launch;
    if (timeoutMs !== null && now >= timeoutMs) this.terminate('timed_out');
    if (stallMs !== null && now - this.lastSignOfLifeMs >= stallMs) this.terminate('stalled');
    this.connections.keepListening();
  }

  private terminate(reason: EndReason): void {
    this.reason ??= reason;
    if (this.isTerminating) return;
    this.isTerminating = true;
    process.kill(-process.pid, 'SIGTERM');
    // A suspended process would not see TERM.
    process.kill(-process.pid, 'SIGCONT');
    setTimeout(() => this.graceOver?.(), GRACE_MS);
  }

  private ending(): Ending {
    const result = this.result ?? KILLED;
    if ('cause' in result) return { kind: 'spawn_failed', cause: result.cause };
    const awakeMs = Math.round(this.clock.now());
    return { kind: this.reason ?? 'exited', ...result, awakeMs, ...this.output.tails() };
  }

  private record(ending: Ending): void {
    // A copy without output goes first: it fits in the file's last block even on a full disk.
    const short = 'awakeMs' in ending ? { ...ending, stdoutTail: '', outputTail: '' } : ending;
    const reports = [{ ending: short }, ...this.connections.stateReports(), { ending }];
    this.warnings.attempt('recording the ending', () => this.files.append(reports));
  }
}

/** If the input ends before the start message is complete, the process exits and starts nothing. */
export function supervise(input: Readable, owner: Writable): void {
  let supervisor: Supervisor | null = null;
  // The pipe may be reset when the owner dies.
  input.on('error', () => input.destroy());
  onLines(input, (line) => {
    if (supervisor) return supervisor.onMessage(line);
    const { home, launch } = JSON.parse(line) as StartMessage;
    supervisor = new Supervisor(new Home(home), launch);
    // A rejection ends this process, and the watchdog then ends the group.
    void supervisor.run(owner);
  });
}
