import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import * as z from 'zod';
import { type Connection, failedAs } from '../../database/connection.js';
import type { CardSet } from '../../model/card-set.js';
import { WorkflowError } from '../../model/errors.js';
import type { Locate, Problem } from '../../model/problems.js';
import { type Work, atOnce } from '../../model/work.js';
import {
  type Backing,
  EditedMeanwhile,
  type FamilyChange,
  type History,
  type PendingWrite,
  type Recovery,
  type Reload,
  type Source,
  commitInSteps,
} from '../backing.js';
import { statOf } from '../tracked-file.js';
import { DatabaseFile, LONGEST_WAIT_MS, isSqliteError, locked } from './board-connection.js';
import { BoardWrite, type WriteMemory } from './board-write.js';
import { Database, type Tables } from './database.js';
import { Families } from './families.js';
import { DatabaseLedger } from './ledger.js';
import { BROKEN_DETAILS, type Loaded, Loader, type RowProblem } from './loader.js';
import { Schema } from './schema.js';
import { DatabaseViews } from './views.js';

/** Several tokens are kept, since another home may write before this one recovers. */
const TOKENS_KEPT = 64;

/** A write carries a token in its own transaction, so a later owner can tell whether it landed. */
const proofSchema = z.object({ kind: z.literal('sqlite'), path: z.string(), token: z.string() });

function recordToken(connection: Connection, token: string): void {
  const added = connection.run('INSERT INTO supercode_writes (token) VALUES (?)', token);
  const oldest = Number(added.lastInsertRowid) - TOKENS_KEPT;
  connection.run('DELETE FROM supercode_writes WHERE id <= ?', oldest);
}

function landed(proof: unknown): boolean {
  const { path, token } = proofSchema.parse(proof);
  if (!statOf(path)?.size) return false;
  let file: DatabaseFile | undefined;
  try {
    file = new DatabaseFile(path, LONGEST_WAIT_MS);
    const writes = new Schema(file.connection).view('supercode_writes');
    return file.connection.get(`SELECT 1 FROM ${writes} WHERE token = ?`, token) !== undefined;
  } catch (error) {
    if (failedAs(error, 'busy')) throw locked(path);
    // An unreadable board says so when it is loaded, and must not hold up the other boards.
    if (isSqliteError(error)) return false;
    throw error;
  } finally {
    file?.close();
  }
}

/** SQLite itself keeps all of a transaction or none, so there is nothing to finish or undo. */
export const databaseRecovery: Recovery = { landed, finish() {}, abandon() {} };

/** A board in a SQLite database that Hermes Kanban can work on too. */
export class SqliteBacking implements Backing {
  readonly keepsTimes: boolean = true;
  private readonly families = new Families();
  readonly cards: CardSet = this.families.cards;
  readonly locate: Locate = () => ({ path: this.path, line: null });
  readonly ledger: DatabaseLedger;
  readonly views: DatabaseViews;
  private readonly database: Database;
  private readonly source: Source;
  private unabsorbed: Loaded | null = null;
  private rowProblems = new Map<string, readonly RowProblem[]>();
  private memory: WriteMemory = { lastAge: -Infinity, recheckAt: 0 };

  constructor(private readonly path: string) {
    const database = (this.database = new Database(path));
    const loader = new Loader(path);
    const keep = (loaded: Loaded): void => void (this.unabsorbed = loaded);
    const { families } = this;
    const isInStep = (): boolean => !this.unabsorbed && !families.isStaged && !families.isReordered;
    function* load(tables: Tables): Work {
      keep(yield* loader.load(tables, isInStep() ? families : null));
    }
    this.ledger = new DatabaseLedger(database, this.families);
    this.views = new DatabaseViews(database, path);
    this.source = {
      path,
      concerns: (name) =>
        [path, database.realPath].some((each) => name.replace(/-wal$/, '') === basename(each)),
      refresh: () => atOnce(database.refreshing(load)),
      refreshing: () => database.refreshing(load),
    };
  }

  sources(): Source[] {
    return [this.source];
  }

  absorb(): Reload {
    return atOnce(this.absorbing());
  }

  *absorbing(): Work<Reload> {
    const loaded = this.unabsorbed;
    if (!loaded) return { removed: [], added: [] };
    this.unabsorbed = null;
    if (loaded.kind === 'edits') {
      for (const { card, problems } of loaded.rows) this.noteProblems(card.id, problems);
      this.memory = { ...this.memory, recheckAt: 0 };
      return this.families.adoptEdits(loaded.rows.map(({ card }) => card));
    }
    this.rowProblems = loaded.problems;
    this.memory = { lastAge: loaded.lastAge, recheckAt: 0 };
    return yield* this.families.adopt(loaded.families);
  }

  unsteadyFor(): number {
    return this.database.unsteadyFor();
  }

  loadError(): Problem | null {
    return this.database.loadError;
  }

  problems(): Problem[] {
    const place = { path: this.path, line: null };
    const problems = [...this.rowProblems.values()].flat();
    return [...this.database.problems(), ...problems.map((problem) => ({ ...problem, ...place }))];
  }

  stage(changes: readonly FamilyChange[]): void {
    atOnce(this.staging(changes));
  }

  hasStaged(): boolean {
    return this.families.isStaged;
  }

  *staging(changes: readonly FamilyChange[]): Work {
    this.database.requireWritable();
    for (const { id } of changes.flatMap(({ before }) => before ?? [])) {
      const broken = this.rowProblems.get(id)?.find(({ code }) => code === BROKEN_DETAILS);
      if (!broken) continue;
      const message = `${this.path}: ${broken.message}`;
      throw new WorkflowError('unwritable', message, 'Nothing was written.');
    }
    yield* this.families.staging(changes);
  }

  prepare(history: History = { events: [], runs: [] }): PendingWrite | null {
    const { database, families, views } = this;
    const others = history.events.length + history.runs.length + views.staged.size;
    if (!families.isStaged && others === 0) return null;
    database.requireWritable();
    database.reserve();
    const proof = { kind: 'sqlite', path: database.realPath, token: randomUUID() };
    return { proof, ...commitInSteps(() => this.committing(history, proof.token)) };
  }

  discard(): void {
    atOnce(this.discarding());
  }

  *discarding(): Work {
    yield* this.families.discard();
    this.views.staged.clear();
    this.database.rollBack();
  }

  leftBehind(place: string): string | null {
    if (!this.ledger.isShared()) return null;
    return `events that other programs wrote, and Hermes's own columns such as tenant, stay in ${place}`;
  }

  close(): void {
    this.database.close();
  }

  private *committing(history: History, token: string): Work {
    const { database, families, views, rowProblems } = this;
    if (this.unabsorbed) throw new EditedMeanwhile(`${this.path} was read again`);
    const memory = { ...this.memory };
    const problems = yield* database.writing(function* (tables) {
      const write = new BoardWrite(tables, families, memory);
      recordToken(tables.connection, token);
      yield* write.run(history);
      views.write(tables.connection);
      return write.problemsLeft(rowProblems.keys());
    });
    this.memory = memory;
    for (const [id, left] of problems) this.noteProblems(id, left);
    families.confirm();
    views.staged.clear();
  }

  private noteProblems(id: string, problems: readonly RowProblem[]): void {
    if (problems.length > 0) this.rowProblems.set(id, problems);
    else this.rowProblems.delete(id);
  }
}
