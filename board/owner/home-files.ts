// The files that an owner holds open in its home, and how it notices that they were deleted or cut.
import { closeSync, openSync, readSync } from 'node:fs';
import { statOf } from '../backings/tracked-file.js';

type Tampering = 'deleted' | 'cut short' | 'shrunk';

/**
 * Whether a database is as long as its header says. Closing the file drops this process's locks
 * on it, so only an owner that is about to exit may call this.
 */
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

/**
 * The files of an open local state. SQLite caches pages, and would go on for a while with damaged
 * files. The owner never shrinks them; an outside VACUUM does.
 */
export class StateFiles {
  private readonly seen = new Map<string, { ino: bigint; size: bigint }>();

  constructor(private readonly path: string) {
    this.check();
  }

  /** What another process has done to the files since the last check. */
  check(): Tampering | null {
    const found = this.checkFile(this.path);
    if (found === 'shrunk' && !isWhole(this.path)) return 'cut short';
    return found ?? this.checkFile(`${this.path}-wal`);
  }

  private checkFile(path: string): Tampering | null {
    const [before, now] = [this.seen.get(path), statOf(path)];
    // While we hold a file open, no other can get its inode number.
    if (before && before.ino !== now?.ino) return 'deleted';
    if (before && now && now.size < before.size) return 'shrunk';
    if (now) this.seen.set(path, now);
    return null;
  }
}
