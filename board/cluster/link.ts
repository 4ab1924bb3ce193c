// The connection to Temporal, and the few requests that owners and runners make of it. Each has a
// deadline and is sent once: the caller decides what to repeat. Payloads are sealed by the caller.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection, isGrpcServiceError } from '@temporalio/client';
import type { EngineSettings } from '../dispatch/engine-settings.js';
import { messageOf } from '../model/errors.js';
import { excerpt } from '../model/text.js';
import { type Credentials, checkCertificate, readCredentials } from './credentials.js';
import { Sealer } from './seal.js';

export const LEAST_SERVER = '1.31';
const REQUEST_MS = 10_000;
/** The server answers an idle poll a little before its deadline. */
const POLL_MS = 40_000;
const LONGEST_PAUSE_MS = 1000;

/** Numbers of gRPC and of Temporal's API. */
const [NOT_FOUND, ALREADY_EXISTS, WRONG_STATE, UNIMPLEMENTED] = [5, 6, 9, 12];
/** Cancelled, past the deadline, and unavailable. */
const UNREACHED = new Set([1, 4, 14]);
const REJECT_DUPLICATE = 3;
const TIMED_OUT = 6;
const HEARTBEAT_TIMEOUT = 4;

const CHANNEL = {
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': LONGEST_PAUSE_MS,
  // The server hangs up on a client that pings more often than every 10 s.
  'grpc.keepalive_time_ms': 11_000,
  'grpc.keepalive_timeout_ms': 5000,
  'grpc.use_local_subchannel_pool': 1,
};

export interface Activity {
  readonly id: string;
  readonly type: 'job' | 'call' | 'stop';
  readonly queue: string;
  readonly input: Buffer;
  /** How long it may wait to be taken; for ever if absent. */
  readonly waitMs?: number;
  readonly runMs: number;
  readonly heartbeatMs?: number;
}

/** An activity that a poll has taken. */
export interface Task {
  readonly id: string;
  readonly token: Uint8Array;
  readonly input: Uint8Array;
}

export type Outcome =
  | { readonly kind: 'completed'; readonly result: Uint8Array }
  /** `type` is not sealed, so anyone may have written it. */
  | { readonly kind: 'failed'; readonly type: string; readonly isTimeout: boolean }
  | { readonly kind: 'missing' };

type Service = Connection['workflowService'];
type Duration = Parameters<Service['startActivityExecution']>[0]['heartbeatTimeout'];
type Payloads = { payloads?: { data?: Uint8Array | null }[] | null };

function duration(ms: number | undefined): Duration {
  // Protobuf takes a plain number where its types say Long.
  const time = ms && { seconds: Math.floor(ms / 1000), nanos: Math.round(ms % 1000) * 1e6 };
  return (time || undefined) as Duration;
}

function payloadsOf(data: Buffer): Payloads {
  const payload = { metadata: { encoding: Buffer.from('binary/encrypted') }, data };
  return { payloads: [payload] };
}

function bytesIn(given: Payloads | null | undefined): Uint8Array {
  return given?.payloads?.[0]?.data ?? Buffer.alloc(0);
}

/** A missing namespace has the same code as a missing activity, and says nothing of the activity. */
function isAboutActivity(error: unknown): boolean {
  if (!isGrpcServiceError(error)) return false;
  const { code, details } = error;
  return [NOT_FOUND, ALREADY_EXISTS].includes(code) && !/namespace/i.test(details);
}

/** A task's token has its namespace's id, and a server that has lost its records has a new one. */
function unlessForgotten(error: unknown): null {
  if (isGrpcServiceError(error) && /^Namespace [0-9a-f-]{36} is not found/.test(error.details))
    return null;
  throw error;
}

function unlessEnded(error: unknown): void {
  if (!isGrpcServiceError(error) || error.code !== WRONG_STATE) throw error;
}

export class Link {
  readonly sealer: Sealer;
  /** When requests began to succeed or to fail, by `performance.now()`. */
  changedAt: number = performance.now();
  readonly closed: AbortSignal;
  private readonly closing: AbortController = new AbortController();
  private failure: string | null = null;
  /** Other requests succeed on such a server, so only a submission clears this. */
  private lacksActivities = false;
  private isProbing = false;
  private readonly connection: Connection;
  private readonly caller: { readonly namespace: string; readonly identity: string };

  /** It connects on first use, and again after any failure. */
  constructor(
    readonly settings: EngineSettings,
    readonly credentials: Credentials,
  ) {
    checkCertificate(credentials);
    const { secret, tls, apiKey } = credentials;
    this.sealer = new Sealer(secret);
    this.closed = this.closing.signal;
    setMaxListeners(0, this.closed);
    this.caller = { namespace: settings.namespace, identity: `${process.pid}@${hostname()}` };
    this.connection = Connection.lazy({
      address: settings.temporal,
      tls: tls ?? false,
      apiKey,
      metadata: { 'temporal-namespace': settings.namespace },
      interceptors: [],
      channelArgs: CHANNEL,
    });
  }

  /** Throws `config_invalid` if a file is missing or the key is too short. */
  static open(settings: EngineSettings, folder: string): Link {
    return new Link(settings, readCredentials(settings, folder));
  }

  /** Why the last request failed, until one succeeds. */
  get trouble(): string | null {
    if (!this.lacksActivities) return this.failure;
    return `the engine at ${this.settings.temporal} has no standalone activities: it needs Temporal ${LEAST_SERVER} or later, with activity.enableStandalone on`;
  }

  /** Safe to repeat: an id runs at most once, and is never retried. */
  async submit({ id, type, queue, input, waitMs, runMs, heartbeatMs }: Activity): Promise<void> {
    const request = {
      ...this.caller,
      requestId: randomUUID(),
      activityId: id,
      activityType: { name: `supercode-${type}` },
      taskQueue: { name: queue },
      input: payloadsOf(input),
      scheduleToStartTimeout: duration(waitMs),
      startToCloseTimeout: duration(runMs),
      heartbeatTimeout: duration(heartbeatMs),
      retryPolicy: { maximumAttempts: 1 },
      idReusePolicy: REJECT_DUPLICATE,
    };
    try {
      await this.ask((service) => service.startActivityExecution(request));
      this.lacksActivities = false;
    } catch (error) {
      this.lacksActivities = isGrpcServiceError(error) && error.code === UNIMPLEMENTED;
      throw error;
    }
  }

  /** Waits a while for the activity to end. Null if it has not. */
  async outcome(activityId: string, signal?: AbortSignal): Promise<Outcome | null> {
    const request = { ...this.caller, activityId };
    const answer = await this.ask((s) => s.pollActivityExecution(request), POLL_MS, signal);
    if (!answer) return { kind: 'missing' };
    const { result, failure } = answer.outcome ?? {};
    if (result) return { kind: 'completed', result: bytesIn(result) };
    if (!failure) return null;
    const isTimeout = failure.timeoutFailureInfo?.timeoutType === HEARTBEAT_TIMEOUT;
    return { kind: 'failed', type: failure.applicationFailureInfo?.type ?? '', isTimeout };
  }

  /**
   * Whether the server itself ended it, with a heartbeat timeout of at least `silenceMs`. A client can
   * make up a failure, or put an activity with a shorter timeout under the id, but not this.
   */
  async hasTimedOut(activityId: string, silenceMs: number): Promise<boolean> {
    const request = { ...this.caller, activityId };
    const answer = await this.ask((service) => service.describeActivityExecution(request));
    const { status, heartbeatTimeout: limit } = answer?.info ?? {};
    const limitMs = Number(limit?.seconds ?? 0) * 1000 + (limit?.nanos ?? 0) / 1e6;
    return status === TIMED_OUT && limitMs >= Math.floor(silenceMs);
  }

  /** The holder learns of it with its next heartbeat. */
  async cancel(activityId: string): Promise<void> {
    const request = { ...this.caller, activityId, requestId: activityId };
    await this.ask((service) => service.requestCancelActivityExecution(request).catch(unlessEnded));
  }

  /** No heartbeat of it is acknowledged after this. */
  async terminate(activityId: string): Promise<void> {
    const request = { ...this.caller, activityId, requestId: activityId };
    await this.ask((service) => service.terminateActivityExecution(request).catch(unlessEnded));
  }

  /** Waits a while for a task. Null if none came. */
  async poll(queue: string, signal?: AbortSignal, identity?: string): Promise<Task | null> {
    const request = { ...this.caller, ...(identity && { identity }), taskQueue: { name: queue } };
    const task = await this.ask((s) => s.pollActivityTaskQueue(request), POLL_MS, signal);
    if (!task?.taskToken?.length) return null;
    return { id: task.activityId, token: task.taskToken, input: bytesIn(task.input) };
  }

  /** Any answer but `gone` acknowledges the heartbeat. */
  async heartbeat(taskToken: Uint8Array, withinMs?: number): Promise<'ok' | 'cancelled' | 'gone'> {
    const request = { ...this.caller, taskToken };
    const answer = await this.ask(
      (s) => s.recordActivityTaskHeartbeat(request).catch(unlessForgotten),
      withinMs,
    );
    if (!answer) return 'gone';
    return answer.cancelRequested ? 'cancelled' : 'ok';
  }

  /** Does nothing if the activity has already ended. */
  async complete(taskToken: Uint8Array, result: Buffer): Promise<void> {
    const request = { ...this.caller, taskToken, result: payloadsOf(result) };
    await this.ask((s) => s.respondActivityTaskCompleted(request).catch(unlessForgotten));
  }

  /** `type` is stored in the clear. */
  async fail(taskToken: Uint8Array, type: string): Promise<void> {
    const failure = { message: type, applicationFailureInfo: { type, nonRetryable: true } };
    const request = { ...this.caller, taskToken, failure };
    await this.ask((s) => s.respondActivityTaskFailed(request).catch(unlessForgotten));
  }

  /** Repeats `request` until it succeeds. Rejects only if `signal` aborts or the link is closed. */
  async persist<T>(request: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (let pauseMs = 50; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      this.closed.throwIfAborted();
      signal?.throwIfAborted();
      try {
        return await request();
      } catch (error) {
        if (!isGrpcServiceError(error)) throw error;
      }
      await sleep(pauseMs, null, { signal: signal ?? this.closed });
    }
  }

  /** Any other request. Null if its activity does not exist, or for a submission, already does. */
  async ask<T>(
    request: (service: Service) => Promise<T>,
    withinMs: number = REQUEST_MS,
    signal?: AbortSignal,
  ): Promise<T | null> {
    const { connection } = this;
    const own = new AbortController();
    const abort = (): void => own.abort();
    const signals = signal ? [this.closed, signal] : [this.closed];
    for (const each of signals) each.throwIfAborted();
    for (const each of signals) each.addEventListener('abort', abort);
    try {
      const answer = await connection.withAbortSignal(own.signal, () =>
        connection.withDeadline(Date.now() + withinMs, () => request(connection.workflowService)),
      );
      this.note(null);
      return answer;
    } catch (error) {
      own.signal.throwIfAborted();
      if (isAboutActivity(error)) return (this.note(null), null);
      this.note(this.explain(error));
      if (isGrpcServiceError(error) && UNREACHED.has(error.code)) void this.awaitReturn();
      throw error;
    } finally {
      for (const each of signals) each.removeEventListener('abort', abort);
    }
  }

  /** Every pending request rejects. */
  close(): void {
    this.closing.abort();
    void this.connection.close();
  }

  /** A poll gives no answer for a long time, so it cannot show that the engine is back. */
  private async awaitReturn(): Promise<void> {
    if (this.isProbing) return;
    this.isProbing = true;
    const { namespace } = this.caller;
    const probe = (): Promise<unknown> => this.ask((s) => s.describeNamespace({ namespace }));
    // `ask` has noted each failure, and this rejects only once the link is closed.
    await Promise.allSettled([this.persist(async () => this.failure !== null && probe())]);
    this.isProbing = false;
  }

  private note(failure: string | null): void {
    if ((failure === null) !== (this.failure === null)) this.changedAt = performance.now();
    this.failure = failure;
  }

  /** A request's failure, as one line for a person. */
  explain(error: unknown): string {
    const isRefusal = isGrpcServiceError(error) && !UNREACHED.has(error.code);
    const cause = isGrpcServiceError(error) ? error.details : messageOf(error);
    const how = isRefusal ? 'refuses requests' : 'is down or unreachable';
    return `the engine at ${this.settings.temporal} ${how}: ${excerpt(cause.replace(/\s*Resolution note:\s*$/, ''), 200)}`;
  }
}
