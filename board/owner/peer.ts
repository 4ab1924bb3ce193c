import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import { FrameReader, MAX_REQUEST_BYTES, type Reply } from '../contract/protocol.js';

/** Bounds what one caller that sends and never reads can make the owner hold. */
const MOST_AT_ONCE = 32;
/** For a caller that says nothing after connecting, or reads nothing of what it is sent. */
const PATIENCE_MS = 60_000;

const TOO_LONG = {
  code: 'over_limit',
  message: 'that request is over the limit of 16 MiB',
  hint: 'Shorten it.',
} as const;

export interface Response {
  /** Of the request. */
  readonly id?: string;
  readonly reply: Reply;
  readonly payload?: string;
}

/** The way back to a caller, while its request is under way. */
export interface Line {
  readonly hungUp: AbortSignal;
  progress(text: string): void;
}

/** Never rejects. */
export type Respond = (frame: unknown, line: Line) => Promise<Response>;

/** One caller's connection. Whatever the caller does costs at most this connection. */
export class Peer {
  private readonly backlog: unknown[] = [];
  private readonly hangUp = new AbortController();
  private readonly line: Line = { hungUp: this.hangUp.signal, progress: (text) => this.tell(text) };
  private underWay = 0;
  private hasSpoken = false;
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
      this.startWaiting();
    });
    socket.on('drain', () => this.startWaiting());
    // A caller may hang up at any time; its write still completes.
    socket.on('error', () => socket.destroy());
    socket.on('close', () => this.hangUp.abort());
    setMaxListeners(MOST_AT_ONCE, this.hangUp.signal);
  }

  get isSending(): boolean {
    return this.socket.writableLength > 0;
  }

  /** Call about twice a second. */
  tick(): void {
    const { writableLength } = this.socket;
    const isStuck = writableLength > 0 ? writableLength === this.unsent : !this.hasSpoken;
    this.unsent = writableLength;
    if (!isStuck) this.lastProgress = performance.now();
    else if (performance.now() - this.lastProgress > PATIENCE_MS) this.drop('went quiet');
    if (this.underWay > 0 && writableLength === 0) this.send({ reply: { type: 'alive' } });
  }

  private startWaiting(): void {
    const { socket, backlog } = this;
    while (backlog.length > 0 && this.underWay < MOST_AT_ONCE && !socket.writableNeedDrain) {
      this.hasSpoken = true;
      this.underWay += 1;
      void this.respond(backlog.shift(), this.line).then((response) => {
        this.underWay -= 1;
        this.send(response);
        if (!socket.destroyed) this.startWaiting();
      });
    }
    if (backlog.length > 0) socket.pause();
    else socket.resume();
  }

  /** It reaches the caller even while the work that it tells of keeps the event loop busy. */
  private tell(progress: string): void {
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
