// Connects to a home's owner, and starts one if none is running.
import { type OnReadOpts, Socket, connect } from 'node:net';
import { join } from 'node:path';
import type { Startup } from '../contract/protocol.js';
import { ownerEnvironment } from '../home/environment.js';
import { type Home, keptFromSockets } from '../home/paths.js';
import { WorkflowError, systemCode } from '../model/errors.js';
import { MALLOC_SETTING } from './tuning.js';

const READ_BYTES = 256 * 1024;
const POLL_MS = 15;
const FIRST_BACKOFF_MS = 200;
const NOT_LISTENING: ReadonlySet<string | undefined> = new Set([
  'ENOENT',
  'ECONNREFUSED',
  'ECONNRESET',
]);

export function sleep(ms: number = POLL_MS): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export function ownerTimeout(home: Home, what: string): WorkflowError {
  const hint = `Each line of ${home.log} has its process id; if it is stuck, kill it and the next call starts another.`;
  return new WorkflowError('owner_timeout', `the owner of ${home.path} ${what}`, hint);
}

function runnerGone(): WorkflowError {
  const message = "this worker's runner does not answer, so the board cannot be reached";
  return new WorkflowError('owner_timeout', message, 'Try again once the runner is back.');
}

export interface OwnerSocket {
  readonly socket: Socket;
  /** Receives the owner's data. Setting up the socket's readable stream would slow every call. */
  onData: (chunk: Buffer) => void;
}

function open(make: (onread: OnReadOpts) => Socket): OwnerSocket {
  const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
  const callback = (size: number): true => {
    opened.onData(Buffer.from(buffer.subarray(0, size)));
    return true;
  };
  const opened: OwnerSocket = { socket: make({ buffer, callback }), onData: (): void => {} };
  return opened;
}

/** The connection that the native caller has left open. */
export function inheritedSocket(fd: number): OwnerSocket {
  return open((onread) => new Socket({ fd, onread } as { fd: number }));
}

/** Returns null if no owner is listening. */
export async function connectToOwner(home: Home, deadline: number): Promise<OwnerSocket | null> {
  const path = home.socket();
  for (;;) {
    const opened = open((onread) => connect({ path, onread }));
    const error = await new Promise<Error | undefined>((resolve) => {
      opened.socket.once('connect', resolve).once('error', resolve);
    });
    if (!error) return opened;
    if (NOT_LISTENING.has(systemCode(error))) return null;
    if (systemCode(error) === 'EPERM' || systemCode(error) === 'EACCES')
      throw keptFromSockets(error);
    // EAGAIN: the socket's backlog is full.
    if (systemCode(error) !== 'EAGAIN') throw error;
    if (Date.now() > deadline) throw ownerTimeout(home, 'takes no calls, so nothing was done');
    await sleep();
  }
}

async function startOwner(home: Home, dist: string, deadline: number): Promise<Startup> {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const child = spawn(process.execPath, [join(dist, 'owner.cjs'), home.path], {
    cwd: '/',
    detached: true,
    env: { ...MALLOC_SETTING, ...ownerEnvironment(process.env) },
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  });
  const channel = child.stdio[3];
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise((resolve, reject) => {
      const fail = (cause: string): void => {
        const hint = 'Run `supercode workflow serve` to see why.';
        reject(new WorkflowError('owner_failed', `the owner could not start: ${cause}`, hint));
      };
      let received = '';
      channel?.on('data', (chunk: Buffer) => {
        received += chunk.toString();
        if (received.endsWith('\n')) resolve(JSON.parse(received) as Startup);
      });
      channel?.on('error', (error) => fail(error.message));
      child.on('error', (error) => fail(error.message));
      // An owner that a signal killed is retried, like one that lost the race for the lock.
      child.on('close', (code) =>
        code === null ? resolve({ type: 'lost_race' }) : fail(`it exited with code ${code}`),
      );
      const timeOut = (): void => reject(ownerTimeout(home, 'did not start in time'));
      timer = setTimeout(timeOut, deadline - Date.now());
    });
  } finally {
    clearTimeout(timer);
    channel?.destroy();
    child.unref();
  }
}

export async function reachOwner(home: Home, dist: string, deadline: number): Promise<OwnerSocket> {
  let nextStart = 0;
  for (let backoffMs = FIRST_BACKOFF_MS; ;) {
    const opened = await connectToOwner(home, deadline);
    if (opened) return opened;
    if (!home.isInUse()) throw home.noBoard();
    const isRelayed = home.isRelayed();
    if (Date.now() > deadline)
      throw isRelayed ? runnerGone() : ownerTimeout(home, 'holds its lock but does not listen');
    if (isRelayed || Date.now() < nextStart) {
      await sleep();
      continue;
    }
    const startup = await startOwner(home, dist, deadline);
    if (startup.type === 'error') throw WorkflowError.fromJSON(startup.error);
    // Another owner has the lock, and may be starting or exiting. Back off before the next try.
    nextStart = startup.type === 'lost_race' ? Date.now() + backoffMs : 0;
    backoffMs = Math.min(backoffMs * 1.5, 2000);
  }
}
