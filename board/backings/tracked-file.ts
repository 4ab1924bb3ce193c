// Tells whether a file has changed, by its stamp where that is enough.
import { type BigIntStats, closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { byteLength, sliced } from '../model/content.js';
import { WorkflowError, messageOf, systemCode } from '../model/errors.js';
import { MAX_DOCUMENT_BYTES } from '../model/limits.js';

export function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (systemCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Changes when a file's content does, and survives a rename or an unlink. */
export function contentStamp(stats: BigIntStats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeNs}` : 'missing';
}

/** Adds the change time, to catch tools that restore the modification time. */
export function fullStamp(stats: BigIntStats | undefined): string {
  return `${contentStamp(stats)}:${stats?.ctimeNs}`;
}

/** Identifies a file or folder. It differs for a replacement, even one that reuses the inode. */
export function identityOf(path: string): string | null {
  const stats = statOf(path);
  return stats ? `${stats.dev}:${stats.ino}:${stats.birthtimeNs}` : null;
}

/** How long a second save can still get the same stamp: a tick of the file system's clock. */
function clockTickMs(stats: BigIntStats | undefined): number {
  if (!stats) return 0;
  return stats.ctimeNs % 1_000_000_000n === 0n ? 2000 : 20;
}

/**
 * Whether a rename has left a file's change time past its modification time. The file system's
 * clock has then ticked since the last write, so the next write changes the stamp. This says nothing
 * where modification times are rounded, as on FAT.
 */
function hasClockTicked({ ctimeNs, mtimeNs }: BigIntStats): boolean {
  return ctimeNs > mtimeNs && mtimeNs % 10_000_000n !== 0n;
}

/** Enough to hold the last card's id, or a good part of its text. */
const ENDING_BYTES = 1024;

const scratch = Buffer.allocUnsafeSlow(256 * 1024);

/** Compares without reading the file into memory, since this can run after each write. */
function holds(path: string, content: readonly Buffer[], from: number = 0): boolean {
  const fd = openSync(path, 'r');
  let position = from;
  try {
    for (const slice of content) {
      for (let at = 0; at < slice.length;) {
        const read = readSync(
          fd,
          scratch,
          0,
          Math.min(scratch.length, slice.length - at),
          position,
        );
        if (read === 0 || scratch.compare(slice, at, at + read, 0, read) !== 0) return false;
        at += read;
        position += read;
      }
    }
    return readSync(fd, scratch, 0, 1, position) === 0;
  } finally {
    closeSync(fd);
  }
}

/** A file and our copy of it, with the stamp that says when the copy is still good. */
export class TrackedFile {
  /** Null while the file is missing. */
  content: readonly Buffer[] | null = null;
  private stamp = '';
  private stampSeenAt = 0;
  /** Whether our copy was right a clock tick after the file's last write, so any save changes the stamp. */
  private stampProven = false;

  constructor(readonly path: string) {}

  /** Reads the file if it differs from our copy, and says whether it did. */
  refresh(suspect: boolean = false): boolean {
    try {
      const stats = statOf(this.path);
      if (this.matches(stats, suspect)) return false;
      if (stats) this.requireReadable(stats);
      const seenAt = performance.now();
      this.content = stats ? [readFileSync(this.path)] : null;
      this.noteStamp(stats, seenAt);
      return true;
    } catch (error) {
      // An editor that saves by rename can take the file away between our stat and our read.
      if (systemCode(error) === 'ENOENT') return this.refresh(suspect);
      if (error instanceof WorkflowError) throw error;
      const message = `cannot read ${this.path}: ${messageOf(error)}`;
      throw new WorkflowError('disk_failed', message, 'Check the file and its permissions.');
    }
  }

  /** Whether the file with these stats still holds our copy. */
  matches(stats: BigIntStats | undefined, suspect: boolean = false): boolean {
    const now = performance.now();
    const sameStamp = fullStamp(stats) === this.stamp;
    if (sameStamp && this.stampProven && !suspect) return true;
    const same =
      stats && this.content
        ? Number(stats.size) === byteLength(this.content) && holds(this.path, this.content)
        : !stats && !this.content;
    if (!same) return false;
    if (!sameStamp) this.noteStamp(stats, now);
    // Use our own clock, since a file server's may differ.
    else this.stampProven = now - this.stampSeenAt > clockTickMs(stats);
    return true;
  }

  /** Whether these stats are those that the file had when our copy last matched it. */
  hadStats(stats: BigIntStats | undefined): boolean {
    return fullStamp(stats) === this.stamp;
  }

  /** Whether the file has changed, and ends as it did. Its length cannot tell, since a save may add text. */
  looksSaved(): boolean {
    const stats = statOf(this.path);
    if (!stats?.isFile() || !this.content || this.hadStats(stats)) return false;
    const length = byteLength(this.content);
    const from = Number(stats.size) - ENDING_BYTES;
    try {
      return (
        from >= 0 && holds(this.path, sliced(this.content, length - ENDING_BYTES, length), from)
      );
    } catch (error) {
      // An editor that saves by rename has just taken the file away.
      if (systemCode(error) === 'ENOENT') return false;
      throw error;
    }
  }

  /**
   * Records our own write, so that it causes no reload. `written` is the content stamp that the new
   * file had before it was renamed into place.
   */
  wrote(content: readonly Buffer[], written?: string): void {
    const stats = statOf(this.path);
    this.content = content;
    this.noteStamp(stats, performance.now());
    this.stampProven = !!stats && contentStamp(stats) === written && hasClockTicked(stats);
  }

  private noteStamp(stats: BigIntStats | undefined, seenAt: number): void {
    this.stamp = fullStamp(stats);
    this.stampSeenAt = seenAt;
    this.stampProven = false;
  }

  private requireReadable(stats: BigIntStats): void {
    if (!stats.isFile()) {
      const hint = 'Put the file back, or name another with `init`.';
      throw new WorkflowError('board_unreadable', `${this.path} is not a file`, hint);
    }
    if (stats.size > MAX_DOCUMENT_BYTES) {
      const message = `${this.path} is over the limit of 128 MiB`;
      throw new WorkflowError('too_large', message, 'Move some of its cards to another file.');
    }
  }
}
