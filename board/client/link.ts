// A connection to a home's owner. If the owner exits before it answers, the request is sent again,
// under the same id, to a new owner.
import { existsSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { resolve } from 'node:path';
import type { LocalCall } from '../contract/front.js';
import type { Output } from '../contract/printing.js';
import {
  type Answer,
  type CommandRequest,
  FrameReader,
  type Installation,
  type NewRequest,
  type Reply,
  type Request,
} from '../contract/protocol.js';
import { type FoundHome, Home } from '../home/paths.js';
import { WorkflowError, systemCode } from '../model/errors.js';
import { loadBundle } from './bundles.js';
import {
  type OwnerSocket,
  connectToOwner,
  inheritedSocket,
  ownerTimeout,
  reachOwner,
  sleep,
} from './reach.js';

const DEFAULT_TIMEOUT_S = 30;
const NEXT_OWNER_POLL_MS = 250;
export const EFFECT_UNKNOWN = 'so whether the call took effect is unknown';

export interface Answered {
  readonly answer: Answer;
  readonly payload: Buffer;
}

/**
 * How sending a request once can end, other than with an answer:
 * - `leaving`: the owner is shutting down, and did not run the request;
 * - `disconnected`: the connection closed, and the request may have run;
 * - `timed_out`: the connection is open, but nothing has arrived for the whole timeout.
 */
type SendResult = Answered | 'leaving' | 'disconnected' | 'timed_out';

function configuredTimeoutMs(): number {
  const seconds = Number(process.env['SUPERCODE_TIMEOUT']);
  return Math.min(seconds > 0 ? seconds : DEFAULT_TIMEOUT_S, 86_400) * 1000;
}

function hasExited(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container with no init process, an owner that has exited stays a zombie.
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
  private readonly pending = new Map<string, (result: SendResult) => void>();
  private timer: NodeJS.Timeout | undefined;
  private readonly timeoutMs = configuredTimeoutMs();
  private readonly idPrefix = `${Date.now().toString(36)}-${process.pid}${Math.random().toString(36).slice(1)}`;
  private calls = 0;
  /** Whether the last owner left on purpose, and did not die. */
  private wasStopped = false;
  /** The request that the native caller sent to an owner which then died. */
  private lostId: string | undefined;

  constructor(
    readonly home: Home,
    private readonly installation: Installation,
  ) {}

  /** Connects to a running owner, without starting one. Returns false if there is none. */
  async attach(): Promise<boolean> {
    if (this.socket) return true;
    const opened = await connectToOwner(this.home, Date.now() + this.timeoutMs);
    if (opened) this.adopt(opened);
    return opened !== null;
  }

  /** Sends a request to a running owner. Returns null if there is none, or it exits first. */
  async ask(request: NewRequest): Promise<Answered | null> {
    if (!(await this.attach()) || !this.socket) return null;
    const result = await this.sendOnce(this.socket, this.withId(request));
    return typeof result === 'string' ? null : result;
  }

  /**
   * Waits for the reply to a request that the native caller sent on this connection.
   * Returns null if the request has to be sent again, as when the owner has declined it.
   */
  async takeOver(fd: number, id: string): Promise<Answered | null> {
    const result = await this.replyTo(this.adopt(inheritedSocket(fd)), id);
    if (result === 'disconnected') this.lostId = id;
    return typeof result === 'string' || result.answer.type === 'error' ? null : result;
  }

  /** Sends a request, starting owners as needed. A background one replaces only an owner that died. */
  async send(request: NewRequest, isBackground: boolean = false): Promise<Answered> {
    const identified = this.withId(request);
    let deadline: number | undefined;
    for (let mayHaveRun = identified.id === this.lostId; ; await sleep()) {
      let socket: Socket;
      if (isBackground && this.wasStopped) {
        await this.awaitNextOwner();
        deadline = undefined;
      }
      try {
        socket = this.socket ?? (await this.connect(deadline ?? Date.now() + this.timeoutMs));
      } catch (error) {
        if (!mayHaveRun || !(error instanceof WorkflowError)) throw error;
        const message = `the owner died, ${EFFECT_UNKNOWN}, and then ${error.message}`;
        throw new WorkflowError('owner_failed', message, error.hint);
      }
      const sentAt = Date.now();
      const result = await this.sendOnce(socket, identified);
      if (typeof result !== 'string') return result;
      // A long call, such as `watch`, may outlive many owners. Only quick failures in a row count
      // towards the deadline.
      if (Date.now() - sentAt > this.timeoutMs / 3) deadline = undefined;
      mayHaveRun ||= result === 'disconnected';
      deadline ??= Date.now() + this.timeoutMs;
      if (Date.now() < deadline) continue;
      const message = `the owner keeps leaving, ${mayHaveRun ? EFFECT_UNKNOWN : 'so nothing was done'}`;
      throw new WorkflowError('owner_failed', message, `See ${this.home.log}.`);
    }
  }

  /**
   * Answers a command line in this process, with a bundle that is loaded only for that.
   * Returns null if the call needs an owner after all.
   */
  answerLocally(request: CommandRequest): Promise<Output | null> {
    const { home, installation } = this;
    const { answer } = loadBundle(installation.dist, 'ownerless') as {
      answer: (call: LocalCall) => Promise<Output | null>;
    };
    return answer({ request, homePath: home.path, installation });
  }

  async awaitExit(pid: number): Promise<void> {
    const deadline = Date.now() + this.timeoutMs;
    while (!hasExited(pid)) {
      if (Date.now() > deadline) throw ownerTimeout(this.home, `(process ${pid}) has not left yet`);
      await sleep(5);
    }
  }

  close(): void {
    if (this.socket) this.drop(this.socket, 'disconnected');
  }

  private withId(request: NewRequest): Request {
    this.calls += 1;
    const id = request.id ?? `${this.idPrefix}-${this.calls}`;
    return { version: this.installation.version, ...request, id };
  }

  private async awaitNextOwner(): Promise<void> {
    while (this.wasStopped) {
      await sleep(NEXT_OWNER_POLL_MS);
      const opened = await connectToOwner(this.home, Date.now() + this.timeoutMs);
      // Another call may have connected meanwhile.
      if (this.socket || this.connecting) opened?.socket.destroy();
      else if (opened) this.adopt(opened);
    }
  }

  private connect(deadline: number): Promise<Socket> {
    this.connecting ??= reachOwner(this.home, this.installation.dist, deadline)
      .then((opened) => this.adopt(opened))
      .finally(() => (this.connecting = null));
    return this.connecting;
  }

  private adopt(opened: OwnerSocket): Socket {
    this.wasStopped = false;
    const frames = new FrameReader<Reply>((reply, payload) => {
      if (reply.type === 'alive' && reply.progress) this.onProgress?.(reply.progress);
      if (reply.type === 'alive') return;
      if (reply.type === 'leaving') this.wasStopped = true;
      const settle = this.pending.get(reply.id ?? '');
      this.pending.delete(reply.id ?? '');
      settle?.(reply.type === 'leaving' ? 'leaving' : { answer: reply, payload });
      if (this.pending.size > 0) return;
      this.timer?.unref();
    });
    opened.onData = (chunk): void => {
      this.timer?.refresh();
      frames.push(chunk);
    };
    const { socket } = opened;
    socket.unref();
    socket.on('error', () => this.drop(socket, 'disconnected'));
    socket.on('close', () => this.drop(socket, 'disconnected'));
    return (this.socket = socket);
  }

  /** The socket is unref'd, so this timer is what keeps the process alive during a call. */
  private restartTimer(socket: Socket): void {
    if (this.timer) return void this.timer.refresh().ref();
    this.timer = setTimeout(() => {
      // If this process was suspended, the owner's data may be unread. Poll the socket once more.
      const bytesBefore = socket.bytesRead;
      setImmediate(() => {
        if (this.pending.size > 0 && socket.bytesRead === bytesBefore)
          this.drop(socket, 'timed_out');
      });
    }, this.timeoutMs);
  }

  private drop(socket: Socket, reason: 'disconnected' | 'timed_out'): void {
    socket.destroy();
    if (this.socket !== socket) return;
    this.socket = null;
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const settle of this.pending.values()) settle(reason);
    this.pending.clear();
  }

  private async sendOnce(
    socket: Socket,
    request: Request,
  ): Promise<Exclude<SendResult, 'timed_out'>> {
    if (socket !== this.socket) return 'leaving';
    // Write first, so that the owner works while this process sets up its timer.
    socket.write(`${JSON.stringify(request)}\n`);
    return this.replyTo(socket, request.id);
  }

  private async replyTo(socket: Socket, id: string): Promise<Exclude<SendResult, 'timed_out'>> {
    const result = await new Promise<SendResult>((settle) => {
      if (this.pending.size === 0) this.restartTimer(socket);
      this.pending.set(id, settle);
    });
    if (result !== 'timed_out') return result;
    throw ownerTimeout(
      this.home,
      `has not answered for ${this.timeoutMs / 1000} s, ${EFFECT_UNKNOWN}`,
    );
  }
}

/** The fields of a request that say who is calling, and from where. */
export function callerIn(
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
  found: FoundHome,
  home: Home,
): Omit<NewRequest, 'call'> {
  const { SUPERCODE_RUN: run, SUPERCODE_HOME: workerHome } = env;
  // A worker's run id is valid only in the home that dispatched the worker.
  const isOwnRun = run && (!workerHome || new Home(resolve(cwd, workerHome)).path === home.path);
  return {
    cwd,
    namedHome: found.isNamed,
    run: isOwnRun ? run : undefined,
    board: env['SUPERCODE_BOARD'] || undefined,
    actor: env['SUPERCODE_ACTOR'] || undefined,
    zone: env['TZ'],
  };
}
