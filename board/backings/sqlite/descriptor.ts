import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DEFAULT_BOARD } from '../../home/paths.js';
import type { BackingDescriptor } from '../descriptor.js';
import { realPathOf, syncFolder } from '../durable.js';
import { statOf } from '../tracked-file.js';
import { BoardConnection, explained } from './board-connection.js';
import { completeSchema } from './schema.js';
import { SqliteBacking, databaseRecovery } from './sqlite-backing.js';

/** Makes an empty board that Hermes can open, and says whether it did. Any content is left alone. */
export function createDatabase(path: string): boolean {
  if (statOf(path)?.size) return false;
  const real = realPathOf(path);
  mkdirSync(dirname(real), { recursive: true });
  try {
    const connection = new BoardConnection(real, 'create', 1000);
    try {
      // Tables first: switching to WAL fills the file, and a crash then would leave no board in it.
      connection.transaction(() => completeSchema(connection));
      connection.exec('PRAGMA board.journal_mode = WAL');
    } finally {
      connection.close();
    }
  } catch (error) {
    throw explained(error, path, 'write');
  }
  syncFolder(dirname(real));
  return true;
}

export const sqlite: BackingDescriptor = {
  name: 'sqlite',
  title: 'SQLite',
  store: 'database',
  isFolder: false,
  flags: [],
  familiesPerCommit: 8192,
  standardPaths(home, slug) {
    const inFolder = join(home.folderOf(slug), 'kanban.db');
    // Hermes keeps the default board's database beside `kanban/`.
    return slug === DEFAULT_BOARD ? [home.database, inFolder] : [inFolder];
  },
  companionSuffix: /^-(?:wal|shm|journal)$/,
  open: ({ path }) => new SqliteBacking(path),
  create: ({ path }) => createDatabase(path),
  recovery: databaseRecovery,
};
