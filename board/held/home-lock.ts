import { identityOf } from '../backings/tracked-file.js';
import { Connection, failedAs } from '../database/connection.js';

function tryLock(path: string): Connection | null {
  const connection = new Connection(path, { busyTimeoutMs: 0 });
  try {
    connection.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return connection;
  } catch (error) {
    connection.close();
    if (failedAs(error, 'busy')) return null;
    throw error;
  }
}

/**
 * The right to be a home's owner, or a root's runner, which the kernel releases however the process ends. Opening this
 * file through `fs` in the same process would silently release it too.
 */
export class HomeLock {
  private identity: string | null;

  private constructor(private connection: Connection) {
    this.identity = identityOf(connection.path);
  }

  /** Null while another process has it. */
  static take(path: string): HomeLock | null {
    const connection = tryLock(path);
    return connection && new HomeLock(connection);
  }

  /** Locks the file anew if it was deleted, unless another owner got there first. */
  keep(): 'held' | 'taken again' | 'lost' {
    const { path } = this.connection;
    if (identityOf(path) === this.identity) return 'held';
    const connection = tryLock(path);
    if (!connection) return 'lost';
    this.connection.close();
    this.connection = connection;
    this.identity = identityOf(path);
    return 'taken again';
  }

  release(): void {
    this.connection.close();
  }
}
