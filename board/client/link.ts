// One connection to an owner, which it repairs: a call whose owner goes is sent again to the next.
import { existsSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { type Answer, FrameReader, type Reply, type Request } from '../contract/protocol.js';
import type { Home } from '../home/paths.js';
import { WorkflowError, systemCode } from '../model/errors.js';
import type { Installation } from './installation.js';
import { type Connected, connectToOwner, ownerTimeout, pause, reachOwner } from './reach.js';

const DEFAULT_PATIENCE_S = 30;
const UNKNOWN = 'so whether the call took effect is unknown';

export interface Answered {
  readonly answer: Answer;
  readonly payload: Buffer;
}

/** `gone`: the owner went without answering. `silent`: it is there and says nothing. */
type Attempt = Answered | 'leaving' | 'gone' | 'silent';

function patienceMs(): number {
  const seconds = Number(process.env['SUPERCODE_TIMEOUT']);
  return Math.min(seconds > 0 ? seconds : DEFAULT_PATIENCE_S, 86_400) * 1000;
}

function hasExited(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container with no init, nobody reaps a detached process.
    return existsSync('/proc/self') && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch (error) {
    if (['ESRCH', 'ENOENT', 'EPERM'].includes(systemCode(error) ?? '')) return true;
    throw error;
  }
}

export class OwnerLink {
  onProgress: ((text: string) => void) | null = null;
  private socket: Socket | null = null;
  private connecting: Promise<Socket> | null = null;
  private readonly waiting = new Map<string, (attempt: Attempt) => void>();
  private silence: NodeJS.Timeout | undefined;
  private readonly patience = patienceMs();
  private readonly idPrefix = `${Date.now().toString(36)}-${process.pid}${Math.random().toString(36).slice(1)}`;
  private calls = 0;

  constructor(
    readonly home: Home,
    private readonly installation: Installation,
  ) {}

  /** Connects to an owner that is up, and says whether one was. */
  async attach(): Promise<boolean> {
    if (this.socket) return true;
    const connected = await connectToOwner(this.home, Date.now() + this.patience);
    if (connected) this.adopt(connected);
    return connected !== null;
  }

  /** Sends a request to the owner that is up; null if there is none, or it left. */
  async ask(request: Omit<Request, 'id' | 'version'>): Promise<Answered | null> {
    if (!(await this.attach()) || !this.socket) return null;
    const attempt = await this.attempt(this.socket, this.numbered(request));
    return typeof attempt === 'string' ? null : attempt;
  }

  /** Sends a request, starting owners as needed. */
  async send(request: Omit<Request, 'id' | 'version'>): Promise<Answered> {
    const numbered = this.numbered(request);
    let deadline: number | undefined;
    for (let mayHaveRun = false; ; await pause()) {
      let socket: Socket;
      try {
        socket = this.socket ?? (await this.connect(deadline ?? Date.now() + this.patience));
      } catch (error) {
        if (!mayHaveRun || !(error instanceof WorkflowError)) throw error;
        const message = `the owner died, ${UNKNOWN}, and then ${error.message}`;
        throw new WorkflowError('owner_failed', message, error.hint);
      }
      const sentAt = Date.now();
      const attempt = await this.attempt(socket, numbered);
      if (typeof attempt !== 'string') return attempt;
      // A call that waits can outlast any number of owners.
      if (Date.now() - sentAt > this.patience / 3) deadline = undefined;
      mayHaveRun ||= attempt === 'gone';
      deadline ??= Date.now() + this.patience;
      if (Date.now() < deadline) continue;
      const message = `the owner keeps leaving, ${mayHaveRun ? UNKNOWN : 'so nothing was done'}`;
      throw new WorkflowError('owner_failed', message, `See ${this.home.log}.`);
    }
  }

  async awaitExit(pid: number): Promise<void> {
    const deadline = Date.now() + this.patience;
    while (!hasExited(pid)) {
      if (Date.now() > deadline) throw ownerTimeout(this.home, `(process ${pid}) has not left yet`);
      await pause(5);
    }
  }

  close(): void {
    if (this.socket) this.drop(this.socket, 'gone');
  }

  private numbered(request: Omit<Request, 'id' | 'version'>): Request {
    this.calls += 1;
    return { id: `${this.idPrefix}-${this.calls}`, version: this.installation.version, ...request };
  }

  private connect(deadline: number): Promise<Socket> {
    this.connecting ??= reachOwner(this.home, this.installation.ownerScript, deadline)
      .then((connected) => this.adopt(connected))
      .finally(() => (this.connecting = null));
    return this.connecting;
  }

  private adopt(connected: Connected): Socket {
    const frames = new FrameReader<Reply>((reply, payload) => {
      if (reply.type === 'alive' && reply.progress) this.onProgress?.(reply.progress);
      if (reply.type === 'alive') return;
      const settle = this.waiting.get(reply.id ?? '');
      this.waiting.delete(reply.id ?? '');
      settle?.(reply.type === 'leaving' ? 'leaving' : { answer: reply, payload });
      if (this.waiting.size === 0) this.silence?.unref();
    });
    connected.onData = (chunk): void => {
      this.silence?.refresh();
      frames.push(chunk);
    };
    const { socket } = connected;
    socket.unref();
    socket.on('error', () => this.drop(socket, 'gone'));
    socket.on('close', () => this.drop(socket, 'gone'));
    return (this.socket = socket);
  }

  /** The timer, not the socket, keeps the process alive, and only while a call waits. */
  private listenForSilence(socket: Socket): void {
    if (this.silence) return void this.silence.refresh().ref();
    this.silence = setTimeout(() => {
      // After this process was itself stalled, what the owner said may be waiting to be read.
      const heard = socket.bytesRead;
      setImmediate(() => {
        if (this.waiting.size > 0 && socket.bytesRead === heard) this.drop(socket, 'silent');
      });
    }, this.patience);
  }

  private drop(socket: Socket, why: 'gone' | 'silent'): void {
    socket.destroy();
    if (this.socket !== socket) return;
    this.socket = null;
    clearTimeout(this.silence);
    this.silence = undefined;
    for (const settle of this.waiting.values()) settle(why);
    this.waiting.clear();
  }

  private async attempt(socket: Socket, request: Request): Promise<Exclude<Attempt, 'silent'>> {
    if (socket !== this.socket) return 'leaving';
    const attempt = await new Promise<Attempt>((resolve) => {
      // First, so that the owner is at work while the timer is set.
      socket.write(`${JSON.stringify(request)}\n`);
      if (this.waiting.size === 0) this.listenForSilence(socket);
      this.waiting.set(request.id, resolve);
    });
    if (attempt !== 'silent') return attempt;
    throw ownerTimeout(this.home, `has not answered for ${this.patience / 1000} s, ${UNKNOWN}`);
  }
}
