import type { FileContents } from '../backings/backing.js';
import type { FileSet } from '../backings/merge/versions.js';
import type { Turns } from './turns.js';

export type PublishMode =
  /** `branch` was recorded at `init`. Null means the first branch that is seen checked out. */
  | { readonly kind: 'checked-out'; readonly branch: string | null }
  /** The files are untracked in the checkout, and are committed to `branch` with plumbing. */
  | { readonly kind: 'own-branch'; readonly branch: string };

export interface BoardPlace {
  /** The absolute path of the document, or of a files board's folder, inside a repository. */
  readonly path: string;
  readonly isFolder: boolean;
}

export interface PublishedBoard extends BoardPlace {
  readonly mode: PublishMode;
  /** Which commits are pulled automatically on a checked-out branch. `sync` pulls all. */
  readonly pull: 'board' | 'always';
  /** Whether a file is one of the board's (document, archives, cards). It need not exist. */
  owns(realPath: string): boolean;
  /**
   * Another published board of this home that owns the file; always the same object for one board.
   * Commits to its files do not block a push, and it merges its own files in a pull.
   */
  otherBoardOwning(realPath: string): PublishedBoard | null;
  /**
   * Reads any new save and passes it to `record`. Then returns why the board must not be committed
   * (half saved, empty, missing, conflict markers), or null.
   */
  obstacle(): string | null;
  /** Whether the obstacle is the owner's own long work, which ends by itself. */
  isMidChange(): boolean;
  /**
   * The pure three-way merge. It gets every file of this board that differs between the three
   * versions, and no other; `base` is empty for unrelated histories. `theirs` is the published side
   * and wins ties. The result holds only paths that were given, lacks those to be deleted, and has
   * no conflict markers.
   */
  merge(base: FileSet, ours: FileSet, theirs: FileSet): FileSet | Promise<FileSet>;
  /**
   * Durably writes `merge(base, working, incoming)` to the files in either set, through the write
   * queue, and calls `record` with no edits before it resolves. A file that equals `base` must
   * become `incoming` byte for byte. Rejects, with nothing written, if the board is half saved.
   *
   * Refs and the index move only afterwards, so after a crash the same call is made again.
   */
  takeIn(base: FileSet, incoming: FileSet): Promise<void>;
}

export interface OwnBranchRequest extends BoardPlace {
  readonly branch: string;
  /** The name patterns of the archives beside a document. */
  readonly companions: readonly { readonly prefix: string; readonly suffix: string }[];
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

export const DEFAULT_TIMING = {
  /** How long after the last change a commit is made. */
  debounceMs: 750,
  /** The longest that a stream of changes can delay a commit. */
  maxDelayMs: 10_000,
  /** How often to check whether a wait is over. */
  pollMs: 500,
  /** The time between fetches. Fetching alone does not keep an owner alive. */
  fetchMs: 30_000,
  /** The first pause after a failure; it doubles up to `maxRetryMs`. */
  retryMs: 1000,
  maxRetryMs: 60_000,
  /** How long `sync` and `finish` wait for a half-saved file or a lock. */
  patienceMs: 1500,
  /** The shortest and the longest rest between the pushes of a clone that keeps pushing. */
  restMs: 4000,
  maxRestMs: 8000,
  /** How long after the branch has moved git's objects are looked at, and perhaps packed. */
  packMs: 1000,
  localTimeoutMs: 30_000,
  remoteTimeoutMs: 20_000,
  /** How long a change may stay unpublished before calls warn about it. */
  lateMs: 60_000,
  /** How old the last fetch may be before reads say so. */
  staleMs: 600_000,
};

export type Timing = Readonly<typeof DEFAULT_TIMING>;

export interface PublisherOptions {
  /** A folder for temporary files, which no other publisher uses. */
  readonly scratch: string;
  readonly log: (line: string) => void;
  /** Every snapshot up to this cursor has been committed, or changed nothing. */
  onCommitted(cursor: number): void;
  /** The last value that `onFetched` got, perhaps in an earlier owner. */
  readonly fetchedAt?: number | null;
  /** The time of a fetch, in milliseconds. Null means that there is no remote. */
  onFetched?(at: number | null): void;
  /** Shared by an owner's publishers, so that the boards of one repository do not contend. */
  readonly turns?: Turns;
  readonly timing?: Partial<Timing>;
}
