// What an owner and its runners say to each other. Each message is sealed, and none holds a
// command, an environment or a repository's address.
import type { Job } from '../dispatch/engine.js';
import type { AttemptEnd } from '../dispatch/verdict.js';
import type { RelayAnswer, RelayCall } from './relay-messages.js';
import type { HandedWork, WorkOrder } from './work-order.js';

/**
 * Raise it with any change that the other side would misread. A job, a call and an announcement name
 * it. A result and a stop have their job's, and an answer has its call's.
 */
export const VERSION = 1;

/** The type of the failure for a job that does not open. It is all that is ever said in the clear. */
export const WRONG_KEY = 'WrongKey';

/** How long after its lease has lapsed a worker is surely gone. A supervisor kills well within it. */
export const KILL_MARGIN_MS = 3000;

export const poolQueue = (pool: string): string => `supercode-pool-${pool}`;
export const ownerQueue = (homeId: string, keyId: string): string =>
  `supercode-owner-${homeId}-${keyId}`;

/** The input of a job's activity, under the label `['job', activity id]`. */
export interface JobMessage extends Omit<Job, 'repository' | 'agent'> {
  readonly version: number;
  readonly pool: string;
  /** The queue on which its owner answers calls. */
  readonly owner: string;
  readonly timeoutMs: number | null;
  readonly stallMs: number | null;
  /** How long the worker may live after the sending of the last acknowledged heartbeat. */
  readonly leaseMs: number;
  /** From `RemoteWork.prepare`, for `RunnerWorkspaces`. */
  readonly work: WorkOrder;
}

/**
 * The result of a job's activity, under the label `['result', activity id]`. Before `begin`, a runner
 * ends a job with this alone: `refused` pauses the card, `spawn_failed` counts as a failure, and
 * `never_started` hands the job back to the pool. A refusal has this shape in every version.
 */
export interface JobResult {
  readonly end: AttemptEnd;
  /** As in `End`, which a runner that leaves while the owner is down cannot deliver. */
  readonly work?: HandedWork | null;
  /** As in `Caller`. Once a job is granted, only the result of that launch counts. */
  readonly launch?: string;
}

/** Says who calls, and about which job. */
export interface Caller {
  readonly key: string;
  readonly activity: string;
  /**
   * The runner's own key for this delivery. An activity's id can come twice: from a server that has
   * lost its records, or from someone who has deleted the activity and submitted a copy.
   */
  readonly launch: string;
}

export interface Begin extends Caller {
  /** The runner's name, for people. */
  readonly runner: string;
  /** The workspace on the runner. */
  readonly path: string;
}

export interface LogChunk extends Caller {
  /** The offset of `bytes` in the worker's whole output, in bytes. A gap was dropped on the runner. */
  readonly at: number;
  /** Whole characters, in base64. */
  readonly bytes: string;
}

export interface End extends Caller {
  /** Sent once the worker's processes are all gone, and after the last of its log. */
  readonly end: AttemptEnd;
  /** From `RunnerWorkspaces.handBackAtEnd`, for `RemoteWork.settle`. */
  readonly work: HandedWork | null;
}

export interface Verb extends Caller {
  /** From the worker's `Relay`, for `RelayedRequests.answer`. */
  readonly request: RelayCall;
}

/** What the owner wants of a worker. A stop also comes by `sendStop`, and as a cancelled activity. */
export interface Wishes {
  /** True too if the owner no longer knows the job. */
  readonly stop: boolean;
  /** Changes whenever the run has had a `heartbeat`, which puts off its stall. */
  readonly heartbeats: number;
}

/** The calls from a runner to an owner. Each may be carried out more than once. */
export interface Calls {
  /** With a null brief, the worker must not start. */
  begin: { request: Begin; answer: { readonly brief: string | null } };
  verb: { request: Verb; answer: Wishes & { readonly response: RelayAnswer } };
  /** For any number of jobs. The answers are in the same order. */
  logs: { request: readonly LogChunk[]; answer: readonly Wishes[] };
  /** Answered once the ending is on the owner's disk. */
  end: { request: End; answer: null };
}
