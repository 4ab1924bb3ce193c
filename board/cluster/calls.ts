// Calls from a runner to an owner. Each exchange is a short activity on the owner's queue. A task
// can be lost and an owner can die, so a caller repeats its call, under one id, until it is answered.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatTooNew } from '../model/errors.js';
import type { Link, Task } from './link.js';
import { type Calls, VERSION, WRONG_KEY } from './messages.js';

/** In base64 this is well below the 2 MB that the engine takes. */
const PIECE_BYTES = 768 * 1024;
/** An exchange that was taken and is not answered in this time has been lost. */
const EXCHANGE_MS = 5000;
/** An answer that takes longer is fetched by a later exchange. */
const PATIENCE_MS = 2500;
const QUEUED_MS = 30_000;
const RETRY_MS = 500;
/** How long an owner keeps a call that nobody asks about. */
const KEPT_MS = 60_000;
const POLLERS = 4;

type Kind = keyof Calls;

/** A part of a request or an answer. */
interface Piece {
  readonly index: number;
  readonly count: number;
  readonly bytes: string;
}

/** Brings a piece of the request, or asks for a piece of the answer. */
interface Question {
  readonly id: string;
  readonly piece?: Piece;
  readonly wanted?: number;
}

type Reply =
  | { readonly kind: 'piece'; readonly piece: Piece }
  /** The request is incomplete, or is being carried out. */
  | { readonly kind: 'noted' }
  /** The owner has failed at it, or has restarted. */
  | { readonly kind: 'again' };

function cut(message: unknown): Piece[] {
  const whole = Buffer.from(JSON.stringify(message));
  const count = Math.ceil(whole.length / PIECE_BYTES);
  return Array.from({ length: count }, (_, index) => {
    const bytes = whole.toString('base64', index * PIECE_BYTES, (index + 1) * PIECE_BYTES);
    return { index, count, bytes };
  });
}

function join<T>(pieces: readonly Piece[]): T {
  const parts = pieces.map(({ bytes }) => Buffer.from(bytes, 'base64'));
  return JSON.parse(Buffer.concat(parts).toString()) as T;
}

async function exchange(
  link: Link,
  queue: string,
  question: Question,
  signal?: AbortSignal,
): Promise<Reply> {
  for (;;) {
    const id = `supercode-call-${randomUUID()}`;
    const input = link.sealer.seal(['call', queue, id], question);
    const limits = { waitMs: QUEUED_MS, runMs: EXCHANGE_MS };
    await link.persist(() => link.submit({ id, type: 'call', queue, input, ...limits }), signal);
    let outcome = null;
    while (!outcome) outcome = await link.persist(() => link.outcome(id, signal), signal);
    const reply =
      outcome.kind === 'completed' && link.sealer.open<Reply>(['answer', id], outcome.result);
    if (reply) return reply;
    await sleep(RETRY_MS, null, { signal });
  }
}

/** Waits out any outage. Rejects only if `signal` aborts or the link is closed. */
export async function callOwner<K extends Kind>(
  link: Link,
  queue: string,
  kind: K,
  request: Calls[K]['request'],
  signal?: AbortSignal,
): Promise<Calls[K]['answer']> {
  const id = randomUUID();
  const ask = (part: Omit<Question, 'id'>): Promise<Reply> =>
    exchange(link, queue, { id, ...part }, signal);
  for (;;) {
    let reply: Reply = { kind: 'noted' };
    for (const piece of cut({ version: VERSION, kind, request })) {
      if (reply.kind === 'noted') reply = await ask({ piece });
    }
    const answer: Piece[] = [];
    while (reply.kind !== 'again') {
      if (reply.kind === 'piece' && answer.push(reply.piece) === reply.piece.count)
        return join(answer);
      reply = await ask({ wanted: answer.length });
    }
    await sleep(RETRY_MS, null, { signal });
  }
}

/** If a handler throws, the call is made again. */
export type Handlers = {
  readonly [K in Kind]: (
    request: Calls[K]['request'],
  ) => Calls[K]['answer'] | Promise<Calls[K]['answer']>;
};

interface OpenCall {
  readonly pieces: Piece[];
  readonly expiry: NodeJS.Timeout;
  /** Set once the request is whole. It gives null if the handler failed. */
  answer?: Promise<Piece[] | null>;
}

/** The owner's side. It answers until the link is closed. */
export class CallServer {
  private readonly calls: Map<string, OpenCall> = new Map();

  constructor(
    private readonly link: Link,
    private readonly queue: string,
    private readonly handlers: Handlers,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  start(): void {
    for (let count = 0; count < POLLERS; count += 1) this.inBackground(this.takeTasks());
  }

  private inBackground(work: Promise<void>): void {
    work.catch((error: unknown) => this.link.closed.aborted || this.onFailure(error));
  }

  private async takeTasks(): Promise<void> {
    const { link, queue } = this;
    for (;;) {
      const task = await link.persist(() => link.poll(queue));
      if (task) this.inBackground(this.answer(task));
    }
  }

  private async answer({ id, token, input }: Task): Promise<void> {
    const { link, queue } = this;
    const question = link.sealer.open<Question>(['call', queue, id], input);
    if (!question) return link.fail(token, WRONG_KEY);
    const reply = link.sealer.seal(['answer', id], await this.replyTo(question));
    await link.persist(() => link.complete(token, reply));
  }

  private async replyTo({ id, piece, wanted = 0 }: Question): Promise<Reply> {
    const call = this.calls.get(id) ?? (piece?.index === 0 ? this.open(id) : undefined);
    if (!call) return { kind: 'again' };
    call.expiry.refresh();
    if (piece && !call.answer && piece.index === call.pieces.length) {
      if (call.pieces.push(piece) === piece.count)
        call.answer = this.carryOut(call.pieces.splice(0));
    }
    if (!call.answer) return { kind: piece ? 'noted' : 'again' };
    const slow = sleep(PATIENCE_MS, 'slow' as const, { ref: false });
    const answer = await Promise.race([call.answer, slow]);
    if (answer === 'slow') return { kind: 'noted' };
    if (answer?.[wanted]) return { kind: 'piece', piece: answer[wanted] };
    clearTimeout(call.expiry);
    this.calls.delete(id);
    return { kind: 'again' };
  }

  private open(id: string): OpenCall {
    const call = { pieces: [], expiry: setTimeout(() => this.calls.delete(id), KEPT_MS).unref() };
    this.calls.set(id, call);
    return call;
  }

  private async carryOut(pieces: readonly Piece[]): Promise<Piece[] | null> {
    try {
      const { version, kind, request } = join<{ version: number; kind: Kind; request: never }>(
        pieces,
      );
      if (version > VERSION) throw formatTooNew("a runner's call", version, VERSION);
      return cut(await this.handlers[kind](request));
    } catch (error) {
      this.onFailure(error);
      return null;
    }
  }
}
