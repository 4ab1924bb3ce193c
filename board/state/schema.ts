import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { Connection, failedAs, isDamage } from '../database/connection.js';
import { cannotWrite, messageOf, formatTooNew, systemCode } from '../model/errors.js';

/** Step N upgrades format N to N + 1. Only ever add to the end. */
const MIGRATIONS: readonly string[] = [
  `CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
   CREATE TABLE intents (id INTEGER PRIMARY KEY, proof TEXT NOT NULL, effects TEXT NOT NULL);
   CREATE TABLE answers (request TEXT PRIMARY KEY, answer TEXT NOT NULL, at INTEGER NOT NULL);
   CREATE TABLE runs (
     id INTEGER PRIMARY KEY, board TEXT NOT NULL, card TEXT NOT NULL, actor TEXT NOT NULL,
     started_at INTEGER NOT NULL, ttl REAL, expires_at REAL, heartbeat_at INTEGER,
     assigned INTEGER NOT NULL, ended_at INTEGER, outcome TEXT, summary TEXT, metadata TEXT);
   CREATE INDEX runs_of_card ON runs (board, card);
   CREATE INDEX open_runs ON runs (board) WHERE ended_at IS NULL;
   CREATE TABLE events (
     sequence INTEGER PRIMARY KEY AUTOINCREMENT, board TEXT NOT NULL, card TEXT NOT NULL,
     kind TEXT NOT NULL, actor TEXT, summary TEXT, payload TEXT, run INTEGER, at INTEGER NOT NULL);
   CREATE INDEX events_of_card ON events (board, card);
   CREATE TABLE times (
     board TEXT NOT NULL, card TEXT NOT NULL, created_by TEXT, created_at INTEGER,
     started_at INTEGER, completed_at INTEGER, PRIMARY KEY (board, card)) WITHOUT ROWID;
   CREATE TABLE keyed_requests (
     board TEXT NOT NULL, key TEXT NOT NULL, card TEXT NOT NULL, hash TEXT NOT NULL,
     PRIMARY KEY (board, key)) WITHOUT ROWID;
   CREATE TABLE writes (
     id INTEGER PRIMARY KEY AUTOINCREMENT, board TEXT NOT NULL, undoer TEXT,
     summary TEXT NOT NULL, at INTEGER NOT NULL);
   CREATE TABLE facts (
     write INTEGER NOT NULL, board TEXT NOT NULL, card TEXT NOT NULL, family TEXT NOT NULL,
     part TEXT NOT NULL, stands INTEGER NOT NULL, change TEXT NOT NULL);
   CREATE INDEX facts_of_card ON facts (board, card);
   CREATE TABLE overwrites (
     id INTEGER PRIMARY KEY AUTOINCREMENT, board TEXT NOT NULL, stale INTEGER NOT NULL,
     cards TEXT NOT NULL, losses TEXT NOT NULL);
   CREATE TABLE feed (
     sequence INTEGER PRIMARY KEY AUTOINCREMENT, mark TEXT NOT NULL, board TEXT NOT NULL,
     content TEXT NOT NULL);
   CREATE TABLE feed_cards (
     board TEXT NOT NULL, card TEXT NOT NULL, digest TEXT NOT NULL,
     PRIMARY KEY (board, card)) WITHOUT ROWID;`,
  `ALTER TABLE runs ADD COLUMN in_review INTEGER NOT NULL DEFAULT 0;
   CREATE TABLE records (
     kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
     PRIMARY KEY (kind, key)) WITHOUT ROWID;`,
  `ALTER TABLE runs ADD COLUMN due_at INTEGER;
   CREATE TABLE agents (
     mailbox TEXT PRIMARY KEY, name TEXT NOT NULL, registered INTEGER NOT NULL, role TEXT,
     topics TEXT NOT NULL, seen_at INTEGER) WITHOUT ROWID;
   CREATE TABLE messages (
     sequence INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, sender TEXT NOT NULL,
     return_to TEXT NOT NULL, address TEXT NOT NULL, subject TEXT, kind TEXT NOT NULL,
     reply_to TEXT, thread TEXT NOT NULL, created_at INTEGER NOT NULL, expires_at INTEGER,
     awaited INTEGER NOT NULL, body TEXT NOT NULL);
   CREATE INDEX threads ON messages (thread);
   CREATE INDEX replies ON messages (reply_to) WHERE reply_to IS NOT NULL;
   CREATE INDEX awaited_messages ON messages (sequence) WHERE awaited;
   CREATE TABLE deliveries (
     sequence INTEGER NOT NULL, mailbox TEXT NOT NULL, message TEXT NOT NULL,
     recipient TEXT NOT NULL, state TEXT NOT NULL, attempts INTEGER NOT NULL, reader TEXT,
     run INTEGER, expires_at INTEGER, due_at INTEGER, reason TEXT, changed_at INTEGER NOT NULL,
     PRIMARY KEY (sequence, mailbox)) WITHOUT ROWID;
   CREATE INDEX mailboxes ON deliveries (state, mailbox, sequence);
   CREATE INDEX due_deliveries ON deliveries (due_at) WHERE due_at IS NOT NULL;
   CREATE INDEX leases_of_runs ON deliveries (run) WHERE run IS NOT NULL;
   CREATE INDEX dead_letters ON deliveries (changed_at) WHERE state = 'dead';`,
  `CREATE TABLE versions (
     id INTEGER PRIMARY KEY AUTOINCREMENT, board TEXT NOT NULL, file TEXT NOT NULL,
     kind TEXT NOT NULL, base INTEGER, checksum INTEGER, delta TEXT NOT NULL);
   CREATE INDEX versions_of_file ON versions (board, file);
   CREATE TABLE copies (
     board TEXT NOT NULL, file TEXT NOT NULL, version INTEGER NOT NULL, content BLOB NOT NULL,
     PRIMARY KEY (board, file));
   ALTER TABLE writes ADD COLUMN author TEXT;
   ALTER TABLE overwrites RENAME COLUMN stale TO kind;
   ALTER TABLE overwrites DROP COLUMN cards;
   ALTER TABLE overwrites ADD COLUMN reversal TEXT;`,
  `CREATE TABLE moves (
     board TEXT NOT NULL, home TEXT NOT NULL, id INTEGER NOT NULL, card TEXT NOT NULL,
     phase TEXT NOT NULL, at REAL NOT NULL, actor TEXT, is_seen INTEGER NOT NULL,
     PRIMARY KEY (board, home, id)) WITHOUT ROWID;
   CREATE INDEX moves_of_card ON moves (board, card, home);
   CREATE TABLE spells (
     board TEXT NOT NULL, card TEXT NOT NULL, phase TEXT NOT NULL, started_at INTEGER NOT NULL,
     ended_at INTEGER);
   CREATE INDEX spells_of_card ON spells (board, card);
   CREATE INDEX spells_by_end ON spells (board, phase, ended_at, started_at);
   CREATE TABLE costs (
     board TEXT NOT NULL, home TEXT NOT NULL, id INTEGER NOT NULL, card TEXT NOT NULL, run INTEGER,
     worker TEXT NOT NULL, at INTEGER NOT NULL, millionths INTEGER NOT NULL,
     tokens INTEGER NOT NULL, PRIMARY KEY (board, home, id)) WITHOUT ROWID;
   CREATE INDEX costs_of_card ON costs (board, card, at, millionths, tokens, run);
   CREATE INDEX costs_of_worker ON costs (board, worker, at, millionths, tokens);
   CREATE INDEX costs_by_time ON costs (at, millionths);
   CREATE TABLE other_runs (
     board TEXT NOT NULL, home TEXT NOT NULL, id INTEGER NOT NULL, card TEXT NOT NULL,
     actor TEXT NOT NULL, in_review INTEGER NOT NULL, due_at INTEGER, started_at INTEGER NOT NULL,
     heartbeat_at INTEGER, ended_at INTEGER, outcome TEXT, has_log INTEGER NOT NULL, summary TEXT,
     metadata TEXT, last_lines TEXT, PRIMARY KEY (board, home, id));
   CREATE INDEX other_runs_of_card ON other_runs (board, card);
   CREATE INDEX other_runs_by_end ON other_runs (board, ended_at, in_review, started_at, due_at);
   CREATE INDEX runs_by_end ON runs (board, ended_at, in_review, started_at, due_at);
   CREATE INDEX other_runs_by_outcome ON other_runs (board, outcome, ended_at, card);
   CREATE INDEX runs_by_outcome ON runs (board, outcome, ended_at, card);
   CREATE TABLE last_lines (run INTEGER PRIMARY KEY, text TEXT NOT NULL);
   CREATE TABLE unshared (
     mark INTEGER PRIMARY KEY AUTOINCREMENT, board TEXT NOT NULL, kind TEXT NOT NULL,
     number INTEGER NOT NULL, UNIQUE (board, kind, number));
   WITH timed (board, card, phase, at, kind, actor, step) AS (
     SELECT board, card, 'created', created_at, 'created', created_by, 0 FROM times
     UNION ALL SELECT board, card, 'running', started_at, 'claimed', NULL, 1 FROM times
     UNION ALL SELECT board, card, 'done', completed_at, 'completed', NULL, 1e15 FROM times
   ), known (board, card, phase, at, actor, payload, step) AS (
     SELECT t.board, t.card, phase, t.at, coalesce(t.actor, max(e.actor)), max(e.payload), step
       FROM timed t LEFT JOIN events e
       ON e.board = t.board AND e.card = t.card AND e.at = t.at AND e.kind = t.kind
       WHERE t.at IS NOT NULL GROUP BY t.board, t.card, phase
     UNION ALL SELECT board, card,
       CASE kind WHEN 'review_requested' THEN 'review' WHEN 'blocked' THEN 'paused'
         WHEN 'gave_up' THEN 'paused' WHEN 'archived' THEN 'dropped' ELSE 'todo' END,
       at, actor, payload, 1 + sequence FROM events
       WHERE kind IN ('review_requested', 'changes_requested', 'promoted', 'blocked', 'gave_up',
         'unblocked', 'archived') AND (board, card) IN (SELECT board, card FROM times)
   ) INSERT INTO moves SELECT board, '', row_number() OVER (PARTITION BY board ORDER BY at, step),
     card, phase, at, actor, payload IS '{"merged":true}' FROM known;
   INSERT INTO spells SELECT * FROM (
     SELECT board, card, phase, at, lead(at) OVER (PARTITION BY board, card ORDER BY id) FROM moves
   ) WHERE phase IN ('review', 'paused');
   INSERT INTO unshared SELECT NULL, board, 'runs', 0 FROM (
     SELECT board FROM runs UNION SELECT board FROM moves);`,
  'ALTER TABLE other_runs ADD COLUMN runner TEXT;',
  `CREATE TABLE backlog (id INTEGER PRIMARY KEY, board TEXT NOT NULL, effects TEXT NOT NULL);
   CREATE INDEX backlog_of_board ON backlog (board);`,
];

function migrate(connection: Connection): void {
  const format = connection.value<number>('PRAGMA user_version') ?? 0;
  if (format > MIGRATIONS.length) {
    throw formatTooNew(connection.path, format, MIGRATIONS.length);
  }
  connection.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
  // A large write would otherwise put the same pages into the log again and again.
  connection.exec('PRAGMA cache_spill = OFF');
  if (format === MIGRATIONS.length) return;
  connection.transaction(() => {
    for (const step of MIGRATIONS.slice(format)) connection.exec(step);
    connection.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  });
}

export function isDiskFull(error: unknown): boolean {
  return failedAs(error, 'full', 'io');
}

/** SQLite would make the file readable by all. It gives the WAL and its index the same mode. */
function createPrivately(path: string): void {
  try {
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw cannotWrite(path, error);
  }
}

function open(path: string, locking: 'NORMAL' | 'EXCLUSIVE' = 'NORMAL'): Connection {
  createPrivately(path);
  const connection = new Connection(path, { busyTimeoutMs: 5000 });
  try {
    connection.exec(`PRAGMA locking_mode = ${locking}`);
    migrate(connection);
    return connection;
  } catch (error) {
    connection.close();
    if (!isDiskFull(error)) throw error;
    if (locking === 'EXCLUSIVE') throw cannotWrite(path, error);
    // With exclusive locking, SQLite keeps the WAL index in memory and needs no `-shm` file.
    return open(path, 'EXCLUSIVE');
  }
}

/** Renames a damaged database so that it can still be inspected, and returns its new path. */
export function setAside(path: string): string {
  const aside = `${path}.damaged-${Date.now()}`;
  for (const suffix of ['-wal', '-shm', '']) {
    if (existsSync(path + suffix)) renameSync(path + suffix, aside + suffix);
  }
  return aside;
}

/** No card lives in local state, so a damaged one is replaced rather than left to stop the board. */
export function openState(path: string, log: (line: string) => void): Connection {
  try {
    return open(path);
  } catch (error) {
    if (!isDamage(error)) throw error;
    log(`local state was damaged (${messageOf(error)}) and is now ${setAside(path)}`);
    return open(path);
  }
}
