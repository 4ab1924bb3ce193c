// A worker's way to the owner. It gets a home with no board, whose socket speaks the owner's
// protocol, so `supercode` and every other client work there unchanged.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { Home } from '../../home/paths.js';
import { messageOf, toWorkflowError } from '../../model/errors.js';
import { Listener, type Response } from '../../socket/listener.js';
import { sleep } from '../../client/reach.js';
import type { RelayAnswer, RelayCall } from '../relay-messages.js';
import type { HandedWork } from '../work-order.js';

const KEEPALIVE_MS = 500;
const SHORTEST_POLL_MS = 200;
/** An owner that can be reached answers sooner, if only to say that the verb is still at work. */
const OUTAGE_MS = 3000;

export interface RelayOptions {
  /** A folder of this attempt's own, to be its SUPERCODE_HOME. The same again after a restart. */
  readonly path: string;
  /** Resolves once the owner has answered, however long that takes, or rejects once `signal` aborts. */
  call(call: RelayCall, signal: AbortSignal): Promise<RelayAnswer>;
  /** Pushes the worktree's commits. */
  handBack(): Promise<HandedWork | null>;
  /** Called often while a verb waits for the owner or the engine, which is no stall of the worker. */
  onOutage(): void;
  log(line: string): void;
}

export class Relay {
  private readonly listener: Listener;
  private readonly closing = new AbortController();
  private readonly unanswered = new Set<{ sentAt: number }>();
  private keepalive: NodeJS.Timeout | undefined;

  private constructor(
    readonly home: Home,
    private readonly options: RelayOptions,
  ) {
    const log = {
      line: (text: string): void => options.log(text),
      failure: (name: string, error: unknown): void => options.log(`${name}: ${messageOf(error)}`),
    };
    this.listener = new Listener(
      home,
      (frame, { hungUp }) => this.respond(frame, hungUp),
      log,
      () => {},
    );
  }

  static async open(options: RelayOptions): Promise<Relay> {
    mkdirSync(options.path, { recursive: true, mode: 0o700 });
    const relay = new Relay(new Home(options.path), options);
    writeFileSync(relay.home.relayMark, '');
    mkdirSync(relay.home.kanban, { recursive: true });
    await relay.listener.listen();
    relay.keepalive = setInterval(() => relay.tick(), KEEPALIVE_MS).unref();
    return relay;
  }

  /** For a worker that goes on. Its calls wait for the relay to be opened again. */
  close(): void {
    this.closing.abort();
    clearInterval(this.keepalive);
    this.listener.close();
    for (const peer of this.listener.peers) peer.close();
  }

  /** For a worker that is gone. */
  remove(): void {
    this.close();
    rmSync(this.home.path, { recursive: true, force: true });
  }

  private tick(): void {
    for (const peer of this.listener.peers) peer.tick();
    const [oldest] = this.unanswered;
    if (oldest && performance.now() - oldest.sentAt > OUTAGE_MS) this.options.onOutage();
    if (this.listener.isReachable()) return;
    this.listener
      .listen()
      .catch((error: unknown) => this.options.log(`putting a socket back: ${messageOf(error)}`));
  }

  private async respond(request: unknown, hungUp: AbortSignal): Promise<Response> {
    const { id } = (request ?? {}) as { id?: string };
    try {
      return { id, ...(await this.forward(request, hungUp)) };
    } catch (error) {
      return { id, reply: { type: 'error', error: toWorkflowError(error).toJSON() } };
    }
  }

  private async forward(request: unknown, hungUp: AbortSignal): Promise<Response> {
    const signal = AbortSignal.any([hungUp, this.closing.signal]);
    for (let call: RelayCall = { id: randomUUID(), request }; ;) {
      signal.throwIfAborted();
      const sent = { sentAt: performance.now() };
      this.unanswered.add(sent);
      const answer = await this.options
        .call(call, signal)
        .finally(() => this.unanswered.delete(sent));
      if (answer.kind === 'answered') return { reply: answer.reply, payload: answer.payload };
      if (answer.kind === 'need_work') {
        const work = (await this.options.handBack()) ?? { failure: 'it has no worktree here' };
        call = { id: randomUUID(), request, work };
      } else if (performance.now() - sent.sentAt < SHORTEST_POLL_MS) {
        await sleep(SHORTEST_POLL_MS);
      }
    }
  }
}
