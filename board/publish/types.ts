import type { FileContents } from '../backings/backing.js';
import type { FileSet } from '../backings/merge/versions.js';

export type PublishMode =
  /** `branch` was named at `init`; null means whichever is checked out when first seen. */
  | { readonly kind: 'checked-out'; readonly branch: string | null }
  /** The files are untracked in the checkout, and kept on `branch` through plumbing. */
  | { readonly kind: 'own-branch'; readonly branch: string };

export interface BoardPlace {
  /** Absolute path of the document, or of a files board's folder; it leads into the repository. */
  readonly path: string;
  readonly isFolder: boolean;
}

export interface PublishedBoard extends BoardPlace {
  readonly mode: PublishMode;
  /** Which incoming commits are taken unasked on a checked-out branch; `sync` takes all. */
  readonly pull: 'board' | 'always';
  /** Whether a file is one of the board's (document, archives, cards). It need not exist. */
  owns(realPath: string): boolean;
  /**
   * The home's other board that commits and owns this file, opened if need be; always the same
   * object for one board. Its commits then hold up no push, and it merges and takes in its own part
   * of what arrives.
   */
  otherBoardOwning(realPath: string): PublishedBoard | null;
  /**
   * Takes in any save not yet seen (calling `record`), then says why nothing may be committed now
   * (half saved, empty, missing, conflict markers), or null.
   */
  obstacle(): string | null;
  /**
   * The pure three-way merge. It gets every file of this board that differs between the three
   * versions, and no other; `base` is empty for unrelated histories. `theirs` is the published side
   * and wins ties. The result holds only paths that were given, lacks those to be deleted, and has
   * no conflict markers.
   */
  merge(base: FileSet, ours: FileSet, theirs: FileSet): FileSet;
  /**
   * Makes the working files `merge(base, working, incoming)` through the write queue, for the paths
   * in either set, and calls `record` (with no edits) before it resolves. A file that equals `base`
   * must become `incoming` byte for byte, and the result must be on disk durably. Rejects, with
   * nothing written, when the board is half saved.
   *
   * Refs and the index move only afterwards, so after a crash the same call is made again.
   */
  takeIn(base: FileSet, incoming: FileSet): Promise<void>;
}

export interface OwnBranchRequest extends BoardPlace {
  readonly branch: string;
  /** How the names of a document's archives, which lie beside it, begin and end. */
  readonly companions: readonly { readonly prefix: string; readonly suffix: string }[];
}

export interface Joined {
  /** The real paths of the files that came from the branch. */
  readonly written: readonly string[];
  /** Why the remote could not be asked, as a line for the user. */
  readonly warning: string | null;
}

export interface Edit {
  /** Null for a hand edit, which is credited to git's user. */
  readonly author: string | null;
  /** One line, such as `Complete t_1a2b3c4d: Export invoices`. */
  readonly summary: string;
}

export interface Snapshot {
  readonly edits: readonly Edit[];
  /**
   * Only the files changed since the previous snapshot; the first holds all. An empty array of
   * buffers means that the file was deleted on purpose.
   */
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
  /** The time between fetches. Fetching alone is no work that keeps an owner alive. */
  readonly fetchMs: number;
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
  fetchMs: 30_000,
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
