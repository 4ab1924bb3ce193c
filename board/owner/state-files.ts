// SQLite keeps pages in memory, and goes on for a while with files that were deleted or cut short.
import { closeSync, openSync, readSync } from 'node:fs';
import { statOf } from '../backings/stamp.js';

export type Harm = 'deleted' | 'cut short' | 'shrunk';

/** By its own header. Closing the file drops this process's locks on it, so only a leaving owner may ask. */
function isWhole(path: string): boolean {
  const header = Buffer.alloc(32);
  const fd = openSync(path, 'r');
  try {
    if (readSync(fd, header) < header.length) return false;
  } finally {
    closeSync(fd);
  }
  // A page size of 1 stands for 65,536.
  const pageSize = header.readUInt16BE(16) === 1 ? 65_536 : header.readUInt16BE(16);
  return Number(statOf(path)?.size) >= pageSize * header.readUInt32BE(28);
}

/** The files of an open local state. We shrink neither before it is closed, but a VACUUM does. */
export class StateFiles {
  private readonly seen = new Map<string, { ino: bigint; size: bigint }>();

  constructor(private readonly path: string) {
    this.harm();
  }

  /** What somebody has done to them since the last look. */
  harm(): Harm | null {
    const harm = this.harmTo(this.path);
    if (harm === 'shrunk' && !isWhole(this.path)) return 'cut short';
    return harm ?? this.harmTo(`${this.path}-wal`);
  }

  private harmTo(path: string): Harm | null {
    const [before, now] = [this.seen.get(path), statOf(path)];
    // While we hold a file open, no other can get its inode number.
    if (before && before.ino !== now?.ino) return 'deleted';
    if (before && now && now.size < before.size) return 'shrunk';
    if (now) this.seen.set(path, now);
    return null;
  }
}
