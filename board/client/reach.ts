// Connects to a home's owner, and starts one if none is there.
import { type Socket, connect } from 'node:net';
import type { Startup } from '../contract/protocol.js';
import { ownerEnvironment } from '../home/environment.js';
import type { Home } from '../home/paths.js';
import { WorkflowError, systemCode } from '../model/errors.js';
import { MALLOC_SETTING } from './tuning.js';

const READ_BYTES = 256 * 1024;
const POLL_MS = 15;
const FIRST_RESTART_MS = 200;
const NOBODY_LISTENS: ReadonlySet<string | undefined> = new Set([
  'ENOENT',
  'ECONNREFUSED',
  'ECONNRESET',
]);

export function pause(ms: number = POLL_MS): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export function ownerTimeout(home: Home, what: string): WorkflowError {
  const hint = `Each line of ${home.log} has its process id; if it is stuck, kill it and the next call starts another.`;
  return new WorkflowError('owner_timeout', `the owner of ${home.path} ${what}`, hint);
}

export interface Connected {
  readonly socket: Socket;
  /** Gets what the owner sends, which bypasses the stream and what that costs to set going. */
  onData: (chunk: Buffer) => void;
}

/** Null when no owner listens. */
export async function connectToOwner(home: Home, deadline: number): Promise<Connected | null> {
  const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
  for (;;) {
    const callback = (size: number): true => {
      connected.onData(Buffer.from(buffer.subarray(0, size)));
      return true;
    };
    const socket = connect({ path: home.socket(), onread: { buffer, callback } });
    const connected: Connected = { socket, onData: (): void => {} };
    const error = await new Promise<Error | undefined>((resolve) => {
      socket.once('connect', resolve).once('error', resolve);
    });
    if (!error) return connected;
    if (NOBODY_LISTENS.has(systemCode(error))) return null;
    // EAGAIN: the owner's queue of callers is full.
    if (systemCode(error) !== 'EAGAIN') throw error;
    if (Date.now() > deadline) throw ownerTimeout(home, 'takes no calls, so nothing was done');
    await pause();
  }
}

async function startOwner(home: Home, script: string, deadline: number): Promise<Startup> {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const child = spawn(process.execPath, [script, home.path], {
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
      let said = '';
      channel?.on('data', (chunk: Buffer) => {
        said += chunk.toString();
        if (said.endsWith('\n')) resolve(JSON.parse(said) as Startup);
      });
      channel?.on('error', (error) => fail(error.message));
      child.on('error', (error) => fail(error.message));
      // One that was killed is replaced like any other.
      child.on('close', (code) =>
        code === null ? resolve({ type: 'lost_race' }) : fail(`it exited with code ${code}`),
      );
      const late = (): void => reject(ownerTimeout(home, 'did not start in time'));
      timer = setTimeout(late, deadline - Date.now());
    });
  } finally {
    clearTimeout(timer);
    channel?.destroy();
    child.unref();
  }
}

export async function reachOwner(home: Home, script: string, deadline: number): Promise<Connected> {
  let nextStart = 0;
  for (let wait = FIRST_RESTART_MS; ;) {
    const connected = await connectToOwner(home, deadline);
    if (connected) return connected;
    if (!home.isInUse()) throw home.noBoard();
    if (Date.now() > deadline) throw ownerTimeout(home, 'holds its lock but does not listen');
    if (Date.now() < nextStart) {
      await pause();
      continue;
    }
    const startup = await startOwner(home, script, deadline);
    if (startup.type === 'error') throw WorkflowError.fromJSON(startup.error);
    // The winner may be starting or leaving: give it time, then try for the lock again.
    nextStart = startup.type === 'lost_race' ? Date.now() + wait : 0;
    wait = Math.min(wait * 1.5, 2000);
  }
}
