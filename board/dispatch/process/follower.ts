import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { connect } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { messageOf, systemCode } from '../../model/errors.js';
import { excerpt } from '../../model/text.js';
import type { Ending } from '../launcher.js';
import { LAUNCH_VARIABLE, isLaunchAlive } from './group.js';
import type { LaunchFiles } from './launch-files.js';
import { Troubles } from './troubles.js';
import { type Order, type Report, type Request, onLines, reportIn } from './wire.js';

const LONGEST_WAIT_MS = 1000;
const COMPLAIN_AFTER_MS = 5000;
/** How a supervisor that is gone, or has lost its socket, shows. */
const HUNG_UP = ['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE'];

function spawnSupervisor(script: string, key: string): ChildProcessWithoutNullStreams {
  // NODE_OPTIONS and the like would slow its start, or load code into it.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('NODE_'));
  const env = { ...Object.fromEntries(inherited), [LAUNCH_VARIABLE]: key };
  return spawn(process.execPath, [script, key], { detached: true, cwd: '/', env });
}

/** The owner's side of one launch. */
export class Follower {
  private readonly troubles: Troubles;
  private readonly troublesHeard: Set<string> = new Set();
  /** Null until there is a sign that the launch began. */
  private known: Report | null = null;
  private line: Writable | null = null;
  private readonly unsent: Set<Request> = new Set();
  /** Ends the present wait, in such a way that nothing follows it. */
  private abandon: (() => void) | null = null;
  private hasIssuedTicket = false;
  private isClosed = false;

  constructor(
    private readonly files: LaunchFiles,
    private readonly log: (line: string) => void,
  ) {
    this.troubles = new Troubles(log);
  }

  async start(script: string, order: Order): Promise<Ending> {
    if (this.files.hasRecord()) return this.adopt();
    const failure = await this.runSupervisor(script, order).catch(messageOf);
    if (!this.hasIssuedTicket)
      return { kind: 'spawn_failed', cause: `the supervisor could not be started: ${failure}` };
    const ending = await this.adopt();
    if (failure === null) return ending;
    const cause = `the supervisor failed: ${failure}`;
    if (ending.kind === 'never_started') return { kind: 'spawn_failed', cause };
    if (ending.kind === 'unknown') this.log(cause);
    return ending;
  }

  send(request: Request): void {
    // A stop is said again on each new connection, in case this one is already dead.
    if (request === 'stop' || !this.line) this.unsent.add(request);
    this.line?.write(`${request}\n`);
  }

  close(): void {
    this.isClosed = true;
    this.abandon?.();
  }

  /** Resolves when it has exited, with what went wrong unless it left by choice. */
  private runSupervisor(script: string, order: Order): Promise<string | null> {
    return new Promise((resolve, reject) => {
      const child = spawnSupervisor(script, this.files.key).on('error', reject);
      if (child.pid === undefined) return;
      let stderr = '';
      child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk).slice(-8192)));
      for (const pipe of child.stdio) pipe?.on('error', (error) => this.onLineError(error));
      child.on('close', (code, signal) => {
        this.line = null;
        const complaint = /^\w*Error.*/m.exec(stderr)?.[0] ?? signal ?? `exit code ${code}`;
        resolve(code === 0 ? null : excerpt(complaint, 300));
      });
      this.abandon = (): void => {
        child.removeAllListeners('close').unref();
        for (const pipe of child.stdio) pipe?.destroy();
      };
      try {
        this.files.issueTicket(child.pid);
        this.hasIssuedTicket = true;
      } catch (error) {
        this.abandon();
        throw error;
      }
      child.stdin.write(`${JSON.stringify(order)}\n`);
      this.hold(child.stdout, child.stdin);
    });
  }

  /** A failure to look proves nothing, so it only leads to another look. */
  async adopt(): Promise<Ending> {
    let unreachedMs = 0;
    for (let waitMs = 1; ; waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS)) {
      const isWithdrawn = this.troubles.attempt('withdrawing the ticket', () =>
        this.files.withdrawTicket(),
      );
      if (isWithdrawn) return { kind: 'never_started' };
      if (await this.converse()) [waitMs, unreachedMs] = [1, 0];
      const ending = isWithdrawn === null ? null : this.endingIfGone();
      if (ending) return ending;
      if (unreachedMs >= COMPLAIN_AFTER_MS) {
        const state = `process group ${this.known?.group} may be alive, but its supervisor does not answer`;
        this.troubles.add('waiting', state);
      }
      await this.pause(waitMs);
      unreachedMs += waitMs;
    }
  }

  /** Holds a connection for as long as the supervisor does. False if there was none to be had. */
  private converse(): Promise<boolean> {
    return new Promise((resolve) => {
      if (this.isClosed) return;
      const path = this.troubles.attempt('finding the socket', () => this.files.socket());
      if (path === null) return resolve(false);
      const socket = connect(path, () => this.hold(socket, socket));
      socket.on('error', (error) => this.onLineError(error));
      socket.on('close', () => {
        this.line = null;
        if (!this.isClosed) resolve(socket.bytesRead > 0);
      });
      this.abandon = (): void => void socket.destroy();
    });
  }

  private pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      if (this.isClosed) return;
      const timer = setTimeout(resolve, ms);
      this.abandon = (): void => clearTimeout(timer);
    });
  }

  private hold(input: Readable, output: Writable): void {
    onLines(input, (line) => this.learn(reportIn(line)));
    this.line = output;
    for (const request of this.unsent) output.write(`${request}\n`);
    this.unsent.delete('heartbeat');
  }

  private onLineError(error: Error): void {
    if (!HUNG_UP.includes(systemCode(error) ?? '')) this.troubles.add('following', error);
  }

  private learn(report: Report): void {
    this.known = { ...this.known, ...report };
    if (report.trouble === undefined || this.troublesHeard.has(report.trouble)) return;
    this.troublesHeard.add(report.trouble);
    this.log(report.trouble);
  }

  private readRecord(): void {
    const reports = this.files.readRecord();
    if (reports === null) return;
    // An ending that was heard is whole; the record of it may have been cut short.
    const heard = this.known?.ending;
    for (const report of [{}, ...reports]) this.learn(report);
    if (heard) this.learn({ ending: heard });
  }

  private endingIfGone(): Ending | null {
    return this.troubles.attempt('looking for its processes', (): Ending | null => {
      const group = this.known?.group ?? this.files.readRecord()?.[0]?.group;
      if (group !== undefined && isLaunchAlive(group, this.files.key)) return null;
      // Only now is the record final.
      this.readRecord();
      this.troubles.attempt('removing the socket', () => this.files.removeSocket());
      return this.known?.ending ?? { kind: this.known ? 'unknown' : 'never_started' };
    });
  }
}
