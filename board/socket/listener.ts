// A home's socket, and the connection of each caller on it.
import { setMaxListeners } from 'node:events';
import { renameSync, rmSync } from 'node:fs';
import { type Server, type Socket, createServer } from 'node:net';
import { identityOf } from '../backings/tracked-file.js';
import type { Invocation } from '../contract/front.js';
import { FrameReader, MAX_REQUEST_BYTES, type Reply } from '../contract/protocol.js';
import type { Home } from '../home/paths.js';

/** Bounds what one caller that sends and never reads can make the owner hold. */
const MOST_AT_ONCE = 32;
/** For a caller that says nothing after connecting, or reads nothing of what it is sent. */
const STUCK_TIMEOUT_MS = 60_000;

const TOO_LONG = {
  code: 'over_limit',
  message: 'that request is over the limit of 16 MiB',
  hint: 'Shorten it.',
} as const;

export interface Response {
  /** The request's id. */
  readonly id?: string;
  readonly reply: Reply;
  readonly payload?: string;
}

/** How a request that is under way can reach its caller. */
export interface ReplyChannel {
  readonly hungUp: AbortSignal;
  progress(text: string): void;
  /**
   * Set for a request that a runner has relayed. It sees the parsed verb first, and refuses it by
   * rejecting. Such a request cannot choose its board or actor, or make the owner leave.
   */
  screen?(invocation: Invocation, warn: (line: string) => void): Promise<void>;
}

interface Log {
  line(text: string): void;
  failure(name: string, error: unknown): void;
}

/** Never rejects. */
export type Respond = (frame: unknown, channel: ReplyChannel) => Promise<Response>;

/** One caller's connection. A caller that misbehaves loses it, and harms no other. */
class Peer {
  private readonly backlog: unknown[] = [];
  private readonly hangUp = new AbortController();
  private readonly channel: ReplyChannel = {
    hungUp: this.hangUp.signal,
    progress: (text) => this.sendProgress(text),
  };
  private underWay = 0;
  private hasSentRequest = false;
  private lastProgress = performance.now();
  private unsent = 0;

  constructor(
    private readonly socket: Socket,
    private readonly respond: Respond,
    private readonly log: (line: string) => void,
  ) {
    const frames = new FrameReader<unknown>((frame) => this.backlog.push(frame));
    socket.on('data', (chunk: Buffer) => {
      try {
        frames.push(chunk);
      } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
        return this.drop('sent something that is not JSON');
      }
      if (frames.held > MAX_REQUEST_BYTES) {
        this.send({ reply: { type: 'error', error: TOO_LONG } });
        return this.drop('sent a request over 16 MiB');
      }
      this.startQueued();
    });
    socket.on('drain', () => this.startQueued());
    // A caller may hang up at any time; its write still completes.
    socket.on('error', () => socket.destroy());
    socket.on('close', () => this.hangUp.abort());
    setMaxListeners(MOST_AT_ONCE, this.hangUp.signal);
  }

  get isSending(): boolean {
    return this.socket.writableLength > 0;
  }

  /** Sends keep-alives, and drops a stuck caller. Call it about twice a second. */
  tick(): void {
    const { writableLength } = this.socket;
    const isStuck = writableLength > 0 ? writableLength === this.unsent : !this.hasSentRequest;
    this.unsent = writableLength;
    if (!isStuck) this.lastProgress = performance.now();
    else if (performance.now() - this.lastProgress > STUCK_TIMEOUT_MS) this.drop('went quiet');
    if (this.underWay > 0 && writableLength === 0) this.send({ reply: { type: 'alive' } });
  }

  close(): void {
    this.socket.destroy();
  }

  private startQueued(): void {
    const { socket, backlog } = this;
    while (backlog.length > 0 && this.underWay < MOST_AT_ONCE && !socket.writableNeedDrain) {
      this.hasSentRequest = true;
      this.underWay += 1;
      void this.respond(backlog.shift(), this.channel).then((response) => {
        this.underWay -= 1;
        this.send(response);
        if (!socket.destroyed) this.startQueued();
      });
    }
    if (backlog.length > 0) socket.pause();
    else socket.resume();
  }

  /** Written at once, so it reaches the caller even while the work blocks the event loop. */
  private sendProgress(progress: string): void {
    if (!this.isSending) this.send({ reply: { type: 'alive', progress } });
  }

  private send({ id, reply, payload = '' }: Response): void {
    if (!this.socket.writable) return;
    if (payload === '') return void this.socket.write(`${JSON.stringify({ ...reply, id })}\n`);
    const bytes = Buffer.from(payload);
    this.socket.cork();
    this.socket.write(`${JSON.stringify({ ...reply, id, bytes: bytes.length })}\n`);
    this.socket.write(bytes);
    this.socket.uncork();
  }

  private drop(reason: string): void {
    this.log(`dropped a caller that ${reason}`);
    this.socket.destroy();
  }
}

export class Listener {
  readonly peers: Set<Peer> = new Set();
  private server: Server | null = null;
  private bound: { path: string; identity: string | null } | null = null;
  private bindings = 0;

  constructor(
    private readonly home: Home,
    private readonly respond: Respond,
    private readonly log: Log,
    private readonly onHangUp: () => void,
  ) {}

  /** Whether callers can still find this owner: a cleaner of /tmp can take the socket away. */
  isReachable(): boolean {
    return this.bound !== null && identityOf(this.bound.path) === this.bound.identity;
  }

  async listen(): Promise<void> {
    const path = this.home.socket();
    // Listen on a temporary name: closing a server unlinks its name, which may by then be reused.
    this.bindings += 1;
    const temporary = `${path}.${process.pid}-${this.bindings}`;
    rmSync(temporary, { force: true });
    const server = createServer((socket) => {
      const peer = new Peer(socket, this.respond, (line) => this.log.line(line));
      this.peers.add(peer);
      socket.on('close', () => {
        this.peers.delete(peer);
        this.onHangUp();
      });
    });
    await new Promise<void>((resolve, reject) => {
      server.once('error', reject).listen({ path: temporary, backlog: 1024 }, resolve);
    });
    server.on('error', (error) => this.log.failure('taking a call', error));
    renameSync(temporary, path);
    this.server?.close();
    this.server = server;
    this.bound = { path, identity: identityOf(path) };
  }

  /** Takes no new callers; those that are connected stay. */
  close(): void {
    if (this.bound && this.isReachable()) rmSync(this.bound.path, { force: true });
    this.bound = null;
    this.server?.close();
    this.server = null;
  }
}
