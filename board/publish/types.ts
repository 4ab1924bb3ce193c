import type { FileContents } from '../backings/backing.js';

export interface PublishedBoard {
  /** Absolute path of the board's document; its real folder is inside the repository. */
  readonly path: string;
  /** The branch named at `init`; null means whichever is checked out when first seen. */
  readonly branch: string | null;
  /** Whether a file is one of the board's (document, archives). */
  owns(realPath: string): boolean;
  /**
   * Takes in any save not yet seen (calling `record`), then says why nothing may be committed now
   * (half saved, empty, missing, conflict markers), or null.
   */
  obstacle(): string | null;
}

export interface Edit {
  /** Null for a hand edit, which is credited to git's user. */
  readonly author: string | null;
  /** One line, such as `Complete t_1a2b3c4d: Export invoices`. */
  readonly summary: string;
}

export interface Snapshot {
  readonly edits: readonly Edit[];
  /** Only the files changed since the previous snapshot; the first holds all. */
  readonly files: FileContents;
  readonly cursor: number;
}

export interface PublishReading {
  state: 'unknown' | 'published' | 'pending' | 'waiting' | 'failing';
  /** Commits that change the board and that the remote lacks; null until git has been asked. */
  unpushed: number | null;
  /** Unix seconds since which something is unpublished. */
  since: number | null;
  /** The cause of a failure, or what publishing waits for. */
  error: string | null;
}

export interface Timing {
  /** The quiet time that ends a burst. */
  readonly debounceMs: number;
  /** The longest a burst can put off its commit. */
  readonly maxDelayMs: number;
  /** How often to look whether a wait is over. */
  readonly pollMs: number;
  /** The first pause after a failure; it doubles up to `maxRetryMs`. */
  readonly retryMs: number;
  readonly maxRetryMs: number;
  /** How long `sync` and `finish` sit out a half-saved file or a lock. */
  readonly patienceMs: number;
  readonly localTimeoutMs: number;
  readonly remoteTimeoutMs: number;
  /** The age at which something unpublished earns a warning. */
  readonly lateMs: number;
}

export const DEFAULT_TIMING: Timing = {
  debounceMs: 750,
  maxDelayMs: 10_000,
  pollMs: 500,
  retryMs: 1000,
  maxRetryMs: 60_000,
  patienceMs: 1500,
  localTimeoutMs: 30_000,
  remoteTimeoutMs: 20_000,
  lateMs: 60_000,
};

export interface PublisherOptions {
  /** A private folder, for a temporary index. */
  readonly scratch: string;
  log(line: string): void;
  /** Every snapshot up to this cursor is in a commit, or needed none. */
  onCommitted(cursor: number): void;
  readonly timing?: Partial<Timing>;
}
