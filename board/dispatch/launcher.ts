// How a process on this machine is started and followed. A launch holds a command, local paths and
// the owner's environment, so it never travels: engine.ts has what can.

export interface Launch {
  /** Unique to this launch, and never reused: up to 32 of a-z and 0-9. */
  readonly key: string;
  /** Run directly, never through a shell. */
  readonly command: readonly string[];
  /** Runs first, with the same folder, environment and log, unless `doneMark` exists. */
  readonly setup: { readonly command: readonly string[]; readonly doneMark: string } | null;
  readonly cwd: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly stdin: string;
  /** These two count time awake only, and hold while no owner is up. */
  readonly timeoutMs: number | null;
  /** The longest time with no output and no heartbeat. */
  readonly stallMs: number | null;
  /** The time by `leaseClock` at which all of it is killed, unless the lease is renewed first. */
  readonly leaseUntil?: number;
}

export type Ending =
  /** Nothing ran, as when the owner died before it gave the command. */
  | { readonly kind: 'never_started' }
  /** The process is gone, with no record of how it ended. `mayBeAlive` if not even that is sure. */
  | { readonly kind: 'unknown'; readonly mayBeAlive?: true }
  /** The command could not be run, or the setup failed; `cause` says which, in a line. */
  | { readonly kind: 'spawn_failed'; readonly cause: string }
  | {
      /** `stopped` means by `stop`, or by a signal to the supervisor. `cut_off` is by the lease. */
      readonly kind: 'exited' | 'timed_out' | 'stalled' | 'stopped' | 'cut_off';
      readonly code: number | null;
      readonly signal: string | null;
      readonly awakeMs: number;
      /** The last 16 KiB of standard output, and of both streams together. */
      readonly stdoutTail: string;
      readonly outputTail: string;
    };

export interface LogPage {
  readonly text: string;
  /** The offset to read from next. */
  readonly next: number;
  /** Bytes before `text` that were asked for and are no longer kept. */
  readonly dropped: number;
}

export interface Launcher {
  /** Resolves, never rejecting, when the process and all that it started are gone. */
  start(launch: Launch): Promise<Ending>;
  /** The same for a launch that an earlier owner made, or was about to make. */
  adopt(key: string): Promise<Ending>;
  /** TERM to all of it, and KILL 5 s later. Safe to repeat, and for a launch that has ended. */
  stop(key: string): void;
  heartbeat(key: string): void;
  readLog(key: string, from: number): LogPage;
  /** Removes an ended launch's files, except its log. */
  forget(key: string): void;
  removeLog(key: string): void;
  /** Stops following every launch, and leaves them running. */
  close(): void;
}
