// A live agent's side of orders. A host may drop a pushed message without a word, so each that matters
// is repeated until the agent answers it with a tool.
import { randomBytes } from 'node:crypto';
import type { CallToolResult } from '@modelcontextprotocol/server';
import { type AttendJson, type OrderJson, SENDINGS } from '../../contract/channel-verbs.js';
import type { Launch } from '../../contract/front.js';
import { backoffMs } from '../../model/backoff.js';
import { WorkflowError } from '../../model/errors.js';
import type { Input, ToolVerb } from '../arguments.js';
import { callTool } from '../calls.js';
import { Attendance } from './attendance.js';
import { Fence } from './fence.js';
import {
  type ChannelMessage,
  inertInTag,
  mailMessage,
  orderMessage,
  probeMessage,
  stopIdOf,
  stopMessage,
  withdrawnMessage,
} from './messages.js';
import { Outbox } from './outbox.js';

/** A host may not be listening yet when the first probe goes out, so the second follows soon. */
const FIRST_PROBE_WAIT_MS = 2000;
const LONGEST_PROBE_WAIT_MS = 300_000;
/** An agent with no order that has not asked for one for this long is taken to have stopped asking. */
const ASKS_AGAIN_WITHIN_MS = 120_000;

export interface Acknowledgement {
  readonly acknowledged: 'probe' | 'order' | 'stop';
  readonly id: string;
  /** What the agent should do now. */
  readonly next: string;
}

function newProbeId(): string {
  return `probe-${randomBytes(4).toString('hex')}`;
}

export class Channel {
  private readonly attendance: Attendance;
  private readonly fence = new Fence();
  private readonly outbox = new Outbox();
  /** How messages are known to reach the agent: pushed, or as the answers of `order_wait`. */
  private reach: 'unknown' | 'pushed' | 'asked' = 'unknown';
  private probeId = newProbeId();
  private news: AttendJson | null = null;
  private stoppedAsking: NodeJS.Timeout | undefined;
  private isClosing = false;

  constructor(
    private readonly launch: Launch<'mcp'>,
    private readonly warn: (error: unknown) => void,
  ) {
    const onNews = (news: AttendJson): void => this.onNews(news);
    this.attendance = new Attendance(launch, { state: () => this.state, onNews, warn });
  }

  get hasChannel(): boolean {
    return this.launch.input.channel === true;
  }

  get order(): OrderJson | null {
    return this.news?.order ?? null;
  }

  /** Calls back once, when the agent first offers to take orders. */
  onAttending(listener: () => void): void {
    this.attendance.onFollow = listener;
  }

  /** With `--channel`. Without it, the owner hears of the agent at its first `order_wait`. */
  start(push: (message: ChannelMessage) => void): void {
    if (this.outbox.push) return;
    this.outbox.push = (message): void => {
      if (this.reach !== 'asked') push(inertInTag(message));
    };
    void this.attendance.follow();
  }

  /** For while the last calls are answered: a report must not bring the next order. */
  takeNoMore(): void {
    this.isClosing = true;
  }

  leave(): Promise<void> {
    return this.attendance.leave(this.order !== null);
  }

  async callTool(verb: ToolVerb, given: Input): Promise<CallToolResult> {
    const { order } = this;
    // A write to the card shows that the order has arrived.
    const onWork = async (): Promise<void> => {
      if (order && !order.acknowledged) await this.step(order, 'acknowledge');
    };
    const result = await callTool(this.launch, verb, given, (call) =>
      this.fence.send(call, order, onWork),
    );
    // An agent in the middle of a task may see pushed messages only when its turn is over.
    const stop = this.order?.stop ? [stopMessage(this.order, this.hasChannel)] : [];
    for (const { meta } of stop) this.outbox.markTaken(meta.id);
    const told = [...stop, ...(this.reach === 'asked' ? this.outbox.takeNotices() : [])];
    const notes = told.map(({ content }) => ({ type: 'text' as const, text: content }));
    return { ...result, content: [...result.content, ...notes] };
  }

  async acknowledge(id: string): Promise<Acknowledgement> {
    const { order } = this;
    if (id === this.probeId) return this.acknowledgeProbe(id);
    if (order?.stop && id === stopIdOf(order)) {
      await this.step(order, 'end');
      return { acknowledged: 'stop', id, next: 'Wait for the next order.' };
    }
    if (order && !order.stop && [order.id, order.task_id].includes(id)) {
      const { order: now } = await this.step(order, 'acknowledge');
      if (now?.id === order.id && now.stop === null) {
        const next = `Do card ${order.task_id} in ${order.workspace}, and report on it.`;
        return { acknowledged: 'order', id: order.id, next };
      }
    }
    if (id.startsWith('stop-') && this.fence.has(id.slice('stop-'.length)))
      return { acknowledged: 'stop', id, next: 'Wait for the next order.' };
    if (id === order?.task_id || this.fence.has(id))
      throw new WorkflowError('stale_run', 'that order has ended', 'Do not work on its card.');
    const hint = 'Give the `id` of the latest probe, order or stop, or call `order_wait`.';
    throw new WorkflowError('not_found', 'nothing with that id waits to be acknowledged', hint);
  }

  /** Gives the order back with no report, as a worker does by exiting. */
  async end(reason: string): Promise<OrderJson> {
    const { order } = this;
    if (!order) throw new WorkflowError('no_claim', 'you have no order', 'Wait for one.');
    await this.step(order, 'acknowledge');
    await this.step(order, 'end', reason);
    return order;
  }

  /** The next message, or null after `ms`. Asking shows that the agent listens, so it needs no probe. */
  async wait(ms: number, cancelled: AbortSignal): Promise<ChannelMessage | null> {
    const { order } = this;
    // An agent that was told to stop and asks for more has stopped.
    if (order?.stop && this.outbox.wasTaken(stopIdOf(order))) await this.step(order, 'end');
    clearTimeout(this.stoppedAsking);
    if (this.reach === 'unknown') this.become('asked');
    // These have been pushed already.
    if (this.reach === 'pushed') this.outbox.takeNotices();
    const over = new AbortController();
    const next = this.outbox.take(ms, cancelled, over.signal);
    try {
      await this.attendance.tell();
      void this.attendance.follow();
      return await next;
    } finally {
      over.abort();
      this.awaitNextAsk();
      this.tellState();
    }
  }

  /** Why no order may come, for an agent that is ready for one. */
  get remark(): string {
    return this.news?.dispatching === false
      ? ' Dispatching is off, so none comes until someone runs `supercode workflow dispatching on`.'
      : '';
  }

  private get state(): 'probing' | 'busy' | 'ready' {
    if (this.reach === 'unknown') return 'probing';
    const isListening = this.reach === 'pushed' || this.outbox.isAwaited;
    return isListening && !this.order && !this.isClosing ? 'ready' : 'busy';
  }

  private async acknowledgeProbe(id: string): Promise<Acknowledgement> {
    this.become('pushed');
    const { dispatching } = await this.attendance.tell();
    this.news &&= { ...this.news, dispatching };
    return {
      acknowledged: 'probe',
      id,
      next: `End your turn, and wait for an order.${this.remark}`,
    };
  }

  private async step(
    { id }: OrderJson,
    step: 'acknowledge' | 'end',
    reason?: string,
  ): Promise<AttendJson> {
    const news = await this.attendance.tell({ order: id, step, reason });
    this.outbox.settle(step === 'end' ? `stop-${id}` : id);
    return news;
  }

  private tellState(): void {
    this.attendance.tell({}, true).catch(this.warn);
  }

  private awaitNextAsk(): void {
    clearTimeout(this.stoppedAsking);
    this.stoppedAsking = setTimeout(() => {
      if (this.reach !== 'asked' || this.outbox.isAwaited) return;
      if (this.order) return this.awaitNextAsk();
      this.become('unknown');
      this.tellState();
    }, ASKS_AGAIN_WITHIN_MS);
  }

  private become(reach: Channel['reach']): void {
    this.outbox.settle(this.probeId);
    this.reach = reach;
    if (reach !== 'unknown' || !this.hasChannel) return;
    // A late answer to an earlier probe says nothing about now.
    this.probeId = newProbeId();
    const firstMs = Math.min(FIRST_PROBE_WAIT_MS, this.news?.ack_timeout_ms ?? Infinity);
    this.outbox.repeat(probeMessage(this.probeId), (sent) =>
      backoffMs(firstMs, sent - 1, LONGEST_PROBE_WAIT_MS),
    );
  }

  private onNews(news: AttendJson): void {
    const earlier = this.news;
    this.news = news;
    const { order, withdrawn, mail } = news;
    const last = earlier?.order;
    if (last && last.id !== order?.id) {
      this.outbox.settle(last.id, stopIdOf(last));
      if (withdrawn?.id === last.id) {
        this.outbox.notify(withdrawnMessage(last, withdrawn.reason));
        this.become('unknown');
      }
    }
    if (!earlier && this.reach === 'unknown') this.become('unknown');
    const told = new Set(earlier?.mail.map(({ id }) => id));
    for (const each of mail) if (!told.has(each.id)) this.outbox.notify(mailMessage(each));
    if (!order) return;
    const again = (sent: number): number | null => (sent < SENDINGS ? news.ack_timeout_ms : null);
    const isNew = order.id !== last?.id;
    if (isNew) this.fence.remember(order);
    if (order.acknowledged || order.stop) this.outbox.settle(order.id);
    else if (isNew) this.outbox.repeat(orderMessage(order, news, this.hasChannel), again);
    if (order.stop && order.acknowledged && (isNew || !last?.stop))
      this.outbox.repeat(stopMessage(order, this.hasChannel), again);
  }
}
