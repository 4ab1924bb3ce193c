// SQLite keeps pages in memory, and goes on for a while with files that were deleted or cut short.
import { statOf } from '../backings/stamp.js';

export type Harm = 'deleted' | 'cut short' | 'log cut short';

/** The files of an open local state. Neither shrinks before it is closed. */
export class StateFiles {
  private readonly seen = new Map<string, { ino: bigint; size: bigint }>();

  constructor(private readonly path: string) {
    this.harm();
  }

  /** What somebody has done to them since the last look. */
  harm(): Harm | null {
    return this.harmTo(this.path, 'cut short') ?? this.harmTo(`${this.path}-wal`, 'log cut short');
  }

  private harmTo(path: string, shrinking: Harm): Harm | null {
    const [before, now] = [this.seen.get(path), statOf(path)];
    // While we hold a file open, no other can get its inode number.
    if (before && before.ino !== now?.ino) return 'deleted';
    if (before && now && now.size < before.size) return shrinking;
    if (now) this.seen.set(path, now);
    return null;
  }
}
