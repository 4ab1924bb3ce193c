// The owner's side of launches on this machine: starts or finds each supervisor, and follows it.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect } from 'node:net';
import { type Readable, type Writable, addAbortSignal } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasWord, membersOf } from '../../git/process-tree.js';
import type { Home } from '../../home/paths.js';
import { messageOf, systemCode } from '../../model/errors.js';
import { excerpt } from '../../model/text.js';
import type { Ending, Launch, Launcher, LogPage } from '../launcher.js';
import { readLogPage } from './output.js';
import {
  type ControlMessage,
  LAUNCH_VARIABLE,
  LaunchFiles,
  type Report,
  type StartMessage,
  Warnings,
  decodeReport,
  onLines,
} from './protocol.js';

const LONGEST_WAIT_MS = 1000;
const WARN_AFTER_MS = 5000;
/** Expected when a supervisor has exited or lost its socket, or when this side closes. */
const DISCONNECTED = ['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE', 'ABORT_ERR'];

/** Group ids are reused, as after a reboot, so a member must also have `key` in its environment. */
function isLaunchAlive(group: number, key: string): boolean {
  const mark = `${LAUNCH_VARIABLE}=${key}`;
  return membersOf(group).some(({ pid, isExiting }) => isExiting || hasWord(pid, 'environ', mark));
}

function spawnSupervisor(script: string, key: string): ChildProcessWithoutNullStreams {
  // NODE_OPTIONS and the like would slow its start, or load code into it.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('NODE_'));
  const env = { ...Object.fromEntries(inherited), [LAUNCH_VARIABLE]: key };
  return spawn(process.execPath, [script, key], { detached: true, cwd: '/', env });
}

/** The owner's side of one launch: starts or finds its supervisor, and waits for the ending. */
class SupervisorClient {
  private readonly warnings: Warnings;
  private readonly loggedWarnings: Set<string> = new Set();
  private readonly closing: AbortController = new AbortController();
  /** All reports so far, merged. Null until there is evidence that the launch began. */
  private known: Report | null = null;
  private connection: Writable | null = null;
  private readonly unsent: Set<ControlMessage> = new Set();
  private hasIssuedTicket = false;

  constructor(
    private readonly files: LaunchFiles,
    private readonly log: (line: string) => void,
  ) {
    this.warnings = new Warnings(log);
  }

  get isClosed(): boolean {
    return this.closing.signal.aborted;
  }

  async start(script: string, message: StartMessage): Promise<Ending> {
    if (this.files.hasRecord()) return this.adopt();
    const failure = await this.runSupervisor(script, message).catch(messageOf);
    if (!this.hasIssuedTicket)
      return { kind: 'spawn_failed', cause: `the supervisor could not be started: ${failure}` };
    const ending = await this.adopt();
    if (failure === null) return ending;
    const cause = `the supervisor failed: ${failure}`;
    if (ending.kind === 'never_started') return { kind: 'spawn_failed', cause };
    if (ending.kind === 'unknown') this.log(cause);
    return ending;
  }

  /** Retries after any failed check, since that says nothing of whether the worker is alive. */
  async adopt(): Promise<Ending> {
    const { signal } = this.closing;
    let unreachedMs = 0;
    for (let waitMs = 1; ; waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS)) {
      signal.throwIfAborted();
      const isWithdrawn = this.warnings.attempt('withdrawing the ticket', () =>
        this.files.withdrawTicket(),
      );
      if (isWithdrawn) return { kind: 'never_started' };
      if (await this.stayConnected()) [waitMs, unreachedMs] = [1, 0];
      signal.throwIfAborted();
      const ending = isWithdrawn === null ? null : this.endingIfGone();
      if (ending) return ending;
      if (unreachedMs >= WARN_AFTER_MS) {
        const state = `process group ${this.known?.group} may be alive, but its supervisor does not answer`;
        this.warnings.add('waiting', state);
      }
      await sleep(waitMs, undefined, { signal });
      unreachedMs += waitMs;
    }
  }

  send(message: ControlMessage): void {
    // A stop is resent on each new connection, in case the current one is already dead.
    if (message === 'stop' || !this.connection) this.unsent.add(message);
    this.connection?.write(`${message}\n`);
  }

  /** The next renewal comes soon, so one that cannot be sent is dropped. */
  renewLease(until: number): void {
    if (this.connection) this.send(`lease ${until}`);
  }

  kill(): void {
    this.warnings.attempt('killing its processes', () => {
      const group = this.groupId();
      if (group !== undefined && isLaunchAlive(group, this.files.key))
        process.kill(-group, 'SIGKILL');
    });
  }

  /** Disconnects and leaves the worker running. A pending `start` or `adopt` rejects. */
  close(): void {
    this.closing.abort();
  }

  /** Resolves when the supervisor exits: with null for exit code 0, and else with the cause. */
  private async runSupervisor(script: string, message: StartMessage): Promise<string | null> {
    const child = spawnSupervisor(script, this.files.key);
    if (child.pid === undefined) return messageOf((await once(child, 'error'))[0]);
    let stderr = '';
    child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk).slice(-8192)));
    for (const pipe of child.stdio) pipe?.on('error', (error) => this.onConnectionError(error));
    try {
      this.files.issueTicket(child.pid);
      this.hasIssuedTicket = true;
      child.stdin.write(`${JSON.stringify(message)}\n`);
      this.attach(child.stdout, child.stdin);
      await once(child, 'close', { signal: this.closing.signal });
    } finally {
      this.connection = null;
      child.unref();
      for (const pipe of child.stdio) pipe?.destroy();
    }
    const { exitCode, signalCode } = child;
    const cause = /^\w*Error.*/m.exec(stderr)?.[0] ?? signalCode ?? `exit code ${exitCode}`;
    return exitCode === 0 ? null : excerpt(cause, 300);
  }

  /** Connects to the supervisor's socket until it closes. Returns whether the supervisor answered. */
  private async stayConnected(): Promise<boolean> {
    const path = this.warnings.attempt('finding the socket', () => this.files.socket());
    if (path === null) return false;
    const socket = addAbortSignal(this.closing.signal, connect(path));
    socket.on('connect', () => this.attach(socket, socket));
    socket.on('error', (error) => this.onConnectionError(error));
    await new Promise((resolve) => socket.on('close', resolve));
    this.connection = null;
    return socket.bytesRead > 0;
  }

  private attach(input: Readable, output: Writable): void {
    onLines(input, (line) => this.merge(decodeReport(line)));
    this.connection = output;
    for (const message of this.unsent) output.write(`${message}\n`);
    this.unsent.delete('heartbeat');
  }

  private onConnectionError(error: Error): void {
    if (!DISCONNECTED.includes(systemCode(error) ?? '')) this.warnings.add('following', error);
  }

  private merge(report: Report): void {
    this.known = { ...this.known, ...report };
    if (report.trouble === undefined || this.loggedWarnings.has(report.trouble)) return;
    this.loggedWarnings.add(report.trouble);
    this.log(report.trouble);
  }

  private mergeRecord(): void {
    const reports = this.files.readRecord();
    if (reports === null) return;
    // Prefer an ending that came over the connection: a full disk may have truncated the record.
    const received = this.known?.ending;
    // Even an empty record shows that the launch began.
    for (const report of [{}, ...reports]) this.merge(report);
    if (received) this.merge({ ending: received });
  }

  private groupId(): number | undefined {
    return this.known?.group ?? this.files.readRecord()?.[0]?.group;
  }

  private endingIfGone(): Ending | null {
    const { files } = this;
    return this.warnings.attempt('looking for its processes', (): Ending | null => {
      const group = this.groupId();
      if (group !== undefined && isLaunchAlive(group, this.files.key)) return null;
      // The record is final only once the group is gone.
      this.mergeRecord();
      this.warnings.attempt('removing the socket', () => rmSync(files.socket(), { force: true }));
      return this.known?.ending ?? { kind: this.known ? 'unknown' : 'never_started' };
    });
  }
}

interface LocalLauncherOptions {
  readonly home: Home;
  /** The built `supervisor.cjs`. */
  readonly supervisorScript: string;
  readonly log: (line: string) => void;
}

/** Runs each launch on this machine, under a supervisor that outlives the owner. */
export class LocalLauncher implements Launcher {
  private readonly followed = new Map<
    string,
    { client: SupervisorClient; ended: Promise<Ending> }
  >();

  constructor(private readonly options: LocalLauncherOptions) {}

  start(launch: Launch): Promise<Ending> {
    return this.follow(launch.key, { home: this.options.home.path, launch });
  }

  adopt(key: string): Promise<Ending> {
    return this.follow(key);
  }

  stop(key: string): void {
    this.followed.get(key)?.client.send('stop');
  }

  heartbeat(key: string): void {
    this.followed.get(key)?.client.send('heartbeat');
  }

  /** Moves `Launch.leaseUntil` on, unless it has passed. */
  renewLease(key: string, until: number): void {
    this.followed.get(key)?.client.renewLease(until);
  }

  /** KILL to all of it, for when its supervisor is frozen. No ending is recorded. */
  kill(key: string): void {
    this.followed.get(key)?.client.kill();
  }

  readLog(key: string, from: number): LogPage {
    return readLogPage(this.filesOf(key).logs, from);
  }

  forget(key: string): void {
    this.filesOf(key).forget();
  }

  removeLog(key: string): void {
    rmSync(this.filesOf(key).logs, { recursive: true, force: true });
  }

  /** The promises that `start` and `adopt` returned stay pending for ever. */
  close(): void {
    for (const { client } of this.followed.values()) client.close();
    this.followed.clear();
  }

  private filesOf(key: string): LaunchFiles {
    return new LaunchFiles(this.options.home, key);
  }

  /** Starts the launch if a message is given, and otherwise adopts it. */
  private follow(key: string, message?: StartMessage): Promise<Ending> {
    const existing = this.followed.get(key);
    if (existing) return existing.ended;
    let files: LaunchFiles;
    try {
      files = this.filesOf(key);
    } catch (error) {
      return Promise.resolve({ kind: 'spawn_failed', cause: messageOf(error) });
    }
    const { log, supervisorScript } = this.options;
    const client = new SupervisorClient(files, (line) => log(`launch ${key}: ${line}`));
    const ended = (message ? client.start(supervisorScript, message) : client.adopt())
      .catch((error: unknown) =>
        client.isClosed ? new Promise<never>(() => {}) : Promise.reject(error),
      )
      .finally(() => this.followed.delete(key));
    this.followed.set(key, { client, ended });
    return ended;
  }
}
