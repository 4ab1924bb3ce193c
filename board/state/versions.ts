// The recent versions of the files that people edit, so that a save can be merged against the one
// that it came from. Each file has one whole copy, and a delta for each version.
import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Connection } from '../database/connection.js';
import { type Content, joined } from '../model/content.js';
import { type Delta, applied } from '../model/delta/delta.js';

/** For each board. */
const KEPT_VERSIONS = 10_000;
const KEPT_BYTES = 12 * 1024 * 1024;
/** For each file. These are large, since each lacks all that was written since it was opened. */
const KEPT_BUFFERS = 16;
const VERSIONS_PER_PRUNE = 500;
const BYTES_PER_PRUNE = 1024 * 1024;

/**
 * How a version came about. A `save` stood as it was saved, and a `buffer` is a save that was merged.
 * The owner writes the others, for the person (`own`) or for anyone else (`other`).
 *
 * A buffer was never the board's text. Its delta is from the version before it, and so is that of
 * the next version.
 */
export type VersionKind = 'save' | 'buffer' | 'own' | 'other';

export interface NewVersion {
  readonly kind: VersionKind;
  /** For a save or a buffer, the version that it was edited from. A merge's result counts as a save. */
  readonly base: number | null;
  readonly delta: Delta;
}

export interface Version extends NewVersion {
  readonly id: number;
}

const OF_FILE = 'board = ? AND file = ?';

function checksumOf(content: Content): number {
  // Given no bytes, zlib may start again from zero.
  return content.reduce((sum, slice) => (slice.length > 0 ? crc32(slice, sum) : sum), 0);
}

/** The versions of one file. Its head is the newest that is not a buffer. */
export class FileVersions {
  private readonly key: readonly [board: string, file: string];

  constructor(
    private readonly connection: Connection,
    board: string,
    file: string,
  ) {
    this.key = [board, file];
  }

  headId(): number | undefined {
    const sql = `SELECT id FROM versions WHERE ${OF_FILE} AND kind != 'buffer' ORDER BY id DESC LIMIT 1`;
    return this.connection.value(sql, ...this.key);
  }

  /** Newest first. They are read in pages, since most searches end after a few. */
  *newestFirst(): Iterable<Version> {
    const sql = `SELECT id, kind, base, delta FROM versions WHERE ${OF_FILE} AND id < ? ORDER BY id DESC LIMIT ?`;
    type Row = Omit<Version, 'delta'> & { delta: string };
    for (let below = Number.MAX_SAFE_INTEGER, size = 16; ; size = Math.min(4 * size, 1024)) {
      const rows = this.connection.all<Row>(sql, ...this.key, below, size);
      for (const { id, kind, base, delta } of rows) {
        yield { id, kind, base, delta: JSON.parse(delta) as Delta };
        below = id;
      }
      if (rows.length < size) return;
    }
  }

  /** The head's text, for when the file no longer has it. */
  head(): Content {
    const { connection, key } = this;
    const copy = connection.get<{ version: number; content: Uint8Array }>(
      `SELECT version, content FROM copies WHERE ${OF_FILE}`,
      ...key,
    );
    if (!copy) throw new Error(`no version of ${key[1]} is kept`);
    const sql = `SELECT delta FROM versions WHERE ${OF_FILE} AND kind != 'buffer' AND id > ? ORDER BY id`;
    return connection
      .column<string>(sql, ...key, copy.version)
      .reduce<Content>(
        (text, delta) => applied(text, JSON.parse(delta) as Delta),
        [inflateRawSync(copy.content)],
      );
  }

  /** Lets the next owner tell that the file is unchanged, without putting the head together. */
  noteChecksum(head: Content): void {
    const sql = `UPDATE versions SET checksum = ? WHERE id = ?`;
    this.connection.run(sql, checksumOf(head), this.headId() ?? null);
  }

  hasChecksumOf(content: Content): boolean {
    const sql = 'SELECT checksum FROM versions WHERE id = ?';
    return this.connection.value(sql, this.headId() ?? null) === checksumOf(content);
  }

  /** Makes this text the first version, if none is kept. */
  start(content: Content): void {
    if (this.headId() !== undefined) return;
    this.keepCopy(this.insert({ kind: 'other', base: null, delta: [] }).id, content);
  }

  insert({ kind, base, delta }: NewVersion): { id: number; bytes: number } {
    const text = JSON.stringify(delta);
    const sql = 'INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, NULL, ?)';
    const { lastInsertRowid } = this.connection.run(sql, ...this.key, kind, base, text);
    if (kind === 'buffer') this.dropOldBuffer();
    return { id: Number(lastInsertRowid), bytes: text.length };
  }

  /** Call before the versions up to `last` are dropped, since the whole copy may be among them. */
  outlive(last: number): void {
    const id = this.headId() ?? 0;
    if (id <= last) this.forget();
    else if (this.copyId() < last) this.keepCopy(id, this.head());
  }

  /** Makes the head, whose text this is, the whole copy. Then `outlive` need not put it together. */
  renewCopy(head: Content): void {
    const id = this.headId() ?? 0;
    if (this.copyId() < id) this.keepCopy(id, head);
  }

  forget(): void {
    for (const table of ['versions', 'copies']) {
      this.connection.run(`DELETE FROM ${table} WHERE ${OF_FILE}`, ...this.key);
    }
  }

  private copyId(): number {
    return this.connection.value(`SELECT version FROM copies WHERE ${OF_FILE}`, ...this.key) ?? 0;
  }

  private keepCopy(version: number, content: Content): void {
    const packed = deflateRawSync(joined(content), { level: 1 });
    const sql = 'INSERT OR REPLACE INTO copies VALUES (?, ?, ?, ?)';
    this.connection.run(sql, ...this.key, version, packed);
  }

  private dropOldBuffer(): void {
    const { connection, key } = this;
    const sql = `SELECT id, base FROM versions WHERE ${OF_FILE} AND kind = 'buffer' ORDER BY id DESC LIMIT 1 OFFSET ?`;
    const old = connection.get<{ id: number; base: number | null }>(sql, ...key, KEPT_BUFFERS);
    if (!old) return;
    const relink = `UPDATE versions SET base = ? WHERE ${OF_FILE} AND id > ? AND base = ?`;
    connection.run(relink, old.base, ...key, old.id, old.id);
    connection.run('DELETE FROM versions WHERE id = ?', old.id);
  }
}

export class Versions {
  /** For each board, what was added since it was pruned. A new owner prunes at its first chance. */
  private readonly unpruned = new Map<string, { versions: number; bytes: number }>();

  constructor(private readonly connection: Connection) {}

  of(board: string, file: string): FileVersions {
    return new FileVersions(this.connection, board, file);
  }

  files(board: string): string[] {
    return this.connection.column('SELECT file FROM copies WHERE board = ?', board);
  }

  /** Gives the new version's id. A file with no first version gets none, and 0. */
  add(board: string, file: string, version: NewVersion): number {
    const versions = this.of(board, file);
    if (versions.headId() === undefined) return 0;
    const { id, bytes } = versions.insert(version);
    const added = this.unpruned.get(board) ?? { versions: id % VERSIONS_PER_PRUNE, bytes: 0 };
    this.unpruned.set(board, { versions: added.versions + 1, bytes: added.bytes + bytes });
    if (added.versions + 1 >= VERSIONS_PER_PRUNE || added.bytes + bytes >= BYTES_PER_PRUNE) {
      this.prune(board);
    }
    return id;
  }

  private prune(board: string): void {
    const { connection } = this;
    this.unpruned.set(board, { versions: 0, bytes: 0 });
    const newestBeyond = `SELECT max(id) FROM (
      SELECT id, count(*) OVER newer AS count, sum(octet_length(delta)) OVER newer AS bytes
      FROM versions WHERE board = ? WINDOW newer AS (ORDER BY id DESC)
    ) WHERE count > ? OR bytes > ?`;
    const last = connection.value<number>(newestBeyond, board, KEPT_VERSIONS, KEPT_BYTES);
    if (last === undefined) return;
    const sql = 'SELECT file FROM copies WHERE board = ? AND version <= ?';
    for (const file of connection.column<string>(sql, board, last))
      this.of(board, file).outlive(last);
    connection.run('DELETE FROM versions WHERE board = ? AND id <= ?', board, last);
  }
}
