// How the dispatcher has a run carried out, wherever that happens. An engine provides the workspace
// and the worker, and writes the worker's output to the home's logs, under the job's key.
import type { Hold } from '../workflow/start.js';
import type { Attempt, WorkspaceRecord } from './records.js';
import type { Settings } from './settings.js';
import type { AttemptEnd } from './verdict.js';

/** What is to be done. It is plain data with no command or environment, so it can travel. */
export interface Job extends Pick<
  Attempt,
  'key' | 'board' | 'card' | 'run' | 'role' | 'worker' | 'repository' | 'commit' | 'agent'
> {
  /** The Workspace value as the card or the worker gives it, such as `worktree`. */
  readonly workspace: string;
}

/** The runner that begins a job, and the workspace there. */
export interface RemotePlace {
  readonly runner: string;
  readonly path: string;
}

/** The dispatcher's side of a job that is starting. */
export interface JobContext {
  readonly settings: Settings;
  /** Await it just before `begin`, which cannot pause to read the board or wait for a large write. */
  boardRead(): Promise<void>;
  /**
   * Call when the workspace is ready, and before the worker starts. Records the start and returns
   * the brief, which names the workspace's branch. Null if the card has been taken away meanwhile.
   */
  begin(workspace: WorkspaceRecord, remote?: RemotePlace): string | null;
  /** Call if the start is now up to others, so that no caller waits for it. */
  handedOver(obstacle: string | null): void;
}

export interface Engine {
  /** Resolves when the worker is gone. Rejects only if it was never started. */
  start(job: Job, context: JobContext): Promise<AttemptEnd>;
  /** Resolves, never rejecting, when a job that an earlier owner started or claimed has ended. */
  adopt(key: string): Promise<AttemptEnd>;
  /** If false, the job of an earlier owner is started again, under its key, and not adopted. */
  hasBegun?(key: string): boolean;
  /** Safe to repeat, and for a job that has not begun or has ended. */
  stop(key: string, reason: string): void;
  heartbeat(key: string): void;
  /** What the job waits for, if its worker is not simply at work. */
  waitOf?(key: string): Hold | null;
  /** Whether the job waits in a queue, and so takes no slot from other work. */
  isQueued?(key: string): boolean;
  /** Removes what is kept of an ended job, except its log and its workspace. */
  forget(key: string): void;
  /** Stops following every job, and leaves them running. */
  close(): void;
}

/** The engine for pools of runners, which is in `cluster/`. */
export interface PoolEngine extends Engine {
  /** Call after each round. */
  check(): void;
}
