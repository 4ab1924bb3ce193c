import { type Connection, failedAs, isDamage } from '../../database/connection.js';
import { WorkflowError, messageOf } from '../../model/errors.js';
import type { Problem } from '../../model/problems.js';
import { type Work } from '../../model/work.js';
import { EditedMeanwhile, QUIET_MS, unreadableError } from '../backing.js';
import { statOf } from '../tracked-file.js';
import { DatabaseFile, damaged, explained, locked } from './board-connection.js';
import { Schema, completeSchema, requireBoard } from './schema.js';

const RETRY_MS = 20;
const PATIENCE_MS = 5000;
/** After this long without a failed try, the next one starts a new wait. */
const FORGET_MS = 1000;
const LOSSES_BEFORE_EARLY_LOCK = 3;

/** Waits for another program's lock without blocking: each try is short, and the queue retries. */
class WriteLock {
  private met: { first: number; last: number } | null = null;
  private losses = 0;

  constructor(private readonly path: string) {}

  get isContended(): boolean {
    return this.met !== null && performance.now() - this.met.last < FORGET_MS;
  }

  private get isOverdue(): boolean {
    return this.met !== null && this.met.last - this.met.first > PATIENCE_MS;
  }

  /** Milliseconds until the next try is worth making. */
  retryIn(): number {
    if (!this.met || this.isOverdue) return 0;
    return Math.max(0, this.met.last + RETRY_MS - performance.now());
  }

  /** Notes that the database was locked. */
  noteLocked(): void {
    const last = performance.now();
    const first = this.met && this.isContended ? this.met.first : last;
    this.met = { first, last };
  }

  /** What a write that found the database locked should throw. */
  refusal(): Error {
    this.losses += 1;
    this.noteLocked();
    if (!this.isOverdue) return new EditedMeanwhile(`${this.path} is locked`);
    this.reset();
    return locked(this.path);
  }

  /** What a write should throw when another program committed first. */
  overtaken(): Error {
    this.losses += 1;
    return new EditedMeanwhile(`${this.path} was written by another program`);
  }

  /** Another program has committed, so whatever lock it held was released. */
  sawCommit(): void {
    this.met = null;
  }

  reset(): void {
    this.met = null;
    this.losses = 0;
  }

  /**
   * A program that commits faster than we can load would win every race. So after a few losses,
   * take the lock before loading. The queue writes in the same turn, or else the lock is released.
   */
  lockBeforeLoad(connection: Connection, giveBack: () => void): void {
    if (this.losses < LOSSES_BEFORE_EARLY_LOCK || connection.inTransaction) return;
    try {
      connection.run('BEGIN IMMEDIATE');
    } catch (error) {
      if (failedAs(error, 'busy')) return;
      throw error;
    }
    this.losses = 0;
    queueMicrotask(giveBack);
  }
}

/** A checkpoint runs once writes pause, so that the main file alone holds the whole board. */
const CHECKPOINT_AFTER_MS = 250;

export interface Tables {
  readonly connection: Connection;
  readonly schema: Schema;
}

/** The result of the last refresh. */
type State =
  | { kind: 'unread' }
  | { kind: 'read'; version: number; schema: Schema; isComplete: boolean }
  | { kind: 'refused'; version: number | null; error: WorkflowError };

/** Opens, reloads and writes a board's database, and notices when its file is replaced. */
export class Database {
  loadError: Problem | null = null;
  private file: DatabaseFile | null = null;
  private state: State = { kind: 'unread' };
  private readonly lock: WriteLock;
  /** Whether a load or a write is using the open transaction, and may have paused in it. */
  private isTransactionInUse = false;
  private expectedUntil = 0;
  private checkpointTimer: NodeJS.Timeout | null = null;
  /** Why the last checkpoint failed. */
  private checkpointFault: Problem | null = null;

  constructor(private readonly path: string) {
    this.lock = new WriteLock(path);
  }

  get realPath(): string {
    return this.file?.realPath ?? this.path;
  }

  problems(): Problem[] {
    return [this.loadError, this.checkpointFault].filter((problem) => problem !== null);
  }

  unsteadyFor(): number {
    return Math.max(this.lock.retryIn(), this.expectedUntil - performance.now());
  }

  /** If the database has changed, calls `load` on one snapshot of it and returns true. */
  *refreshing(load: (tables: Tables) => Work): Work<boolean> {
    const before = this.loadError?.code;
    try {
      const stats = statOf(this.path);
      if (this.file && !this.file.isCurrent(stats)) this.close();
      if (!stats?.size) {
        if (this.loadError === null) this.expectedUntil = performance.now() + QUIET_MS;
        const [code, cause] = stats ? ['database_empty', 'empty'] : ['database_missing', 'missing'];
        const message = `the database is ${cause}; restore it, or run \`init\``;
        this.loadError = this.problem(code, message);
        return before !== code;
      }
      this.loadError = null;
      this.expectedUntil = 0;
      return yield* this.loadIfChanged((this.file ??= new DatabaseFile(this.path)), load);
    } catch (error) {
      if (!failedAs(error, 'busy')) throw this.failure(error, 'read');
      const message = 'the database is locked by another program; end its transaction';
      this.loadError = this.problem('database_locked', message);
      this.lock.noteLocked();
      return false;
    }
  }

  /** Runs a query; gives undefined while there is no database to ask. */
  read<T>(query: (tables: Tables) => T): T | undefined {
    const { file, state } = this;
    if (state.kind === 'refused') throw state.error;
    if (!file || state.kind !== 'read' || this.loadError) return undefined;
    try {
      return file.withLongTimeout(() =>
        query({ connection: file.connection, schema: state.schema }),
      );
    } catch (error) {
      throw this.failure(error, 'read');
    }
  }

  requireWritable(): void {
    if (this.state.kind === 'refused') throw this.state.error;
    if (this.loadError) throw unreadableError(this.loadError);
  }

  /** Takes a contended lock early, so that a failure comes before an intent is recorded. */
  reserve(): void {
    try {
      if (this.lock.isContended || this.file?.hasLog === false) this.begin();
    } catch (error) {
      throw this.abandon(error);
    }
  }

  /** One durable transaction, made only if the database is still what was last loaded. */
  *writing<T>(work: (tables: Tables) => Work<T>): Work<T> {
    try {
      const { file, state } = this.begin();
      const { connection } = file;
      const schema = state.isComplete ? state.schema : completeSchema(connection, state.schema);
      const result = yield* work({ connection, schema });
      if (!file.isCurrent()) throw this.lock.overtaken();
      connection.run('COMMIT');
      this.isTransactionInUse = false;
      file.noteCommit();
      this.state = { ...state, schema, isComplete: true };
      this.lock.reset();
      this.checkpointTimer ??= setTimeout(() => this.checkpoint(), CHECKPOINT_AFTER_MS).unref();
      this.checkpointTimer.refresh();
      return result;
    } catch (error) {
      throw this.abandon(error);
    }
  }

  rollBack(): void {
    this.isTransactionInUse = false;
    try {
      this.file?.connection.rollBack();
    } catch (error) {
      throw this.failure(error, 'write');
    }
  }

  close(): void {
    const { file } = this;
    if (this.checkpointTimer) clearTimeout(this.checkpointTimer);
    this.checkpointTimer = null;
    this.isTransactionInUse = false;
    this.file = null;
    this.state = { kind: 'unread' };
    try {
      file?.close();
    } catch (error) {
      throw explained(error, this.path, 'write');
    }
  }

  private *loadIfChanged(file: DatabaseFile, load: (tables: Tables) => Work): Work<boolean> {
    const { connection } = file;
    const { state } = this;
    if (state.kind === 'read') this.lock.lockBeforeLoad(connection, () => this.giveBackLock());
    const version = file.version();
    if (state.kind === 'read' && state.version === version) return false;
    if (state.kind === 'refused' && state.version === version) throw state.error;
    this.state = { kind: 'unread' };
    const isLocked = connection.inTransaction;
    if (!isLocked) connection.exec('BEGIN');
    const wasInUse = this.isTransactionInUse;
    this.isTransactionInUse = true;
    try {
      // Read the version again, inside the transaction, so that it is the snapshot's.
      const loaded = file.version();
      const known = state.kind === 'read' && state.schema.isCurrent(connection) ? state : null;
      const schema = known?.schema ?? new Schema(connection);
      requireBoard(connection, schema, this.path);
      if (!file.isSound) this.requireIntact(connection);
      yield* load({ connection, schema });
      file.isSound = true;
      const isComplete = known?.isComplete ?? false;
      this.state = { kind: 'read', version: loaded, schema, isComplete };
      this.lock.sawCommit();
      return true;
    } catch (error) {
      if (error instanceof WorkflowError) this.refuse(error, version);
      throw error;
    } finally {
      this.isTransactionInUse = wasInUse;
      if (isLocked) queueMicrotask(() => this.giveBackLock());
      else connection.rollBack();
    }
  }

  /** Releases a lock that was taken early, unless paused work still needs it. */
  private giveBackLock(): void {
    if (!this.isTransactionInUse) this.rollBack();
  }

  /** A load reads only some of the pages, and a write must not build on damage in the others. */
  private requireIntact(connection: Connection): void {
    const row = connection.get<{ quick_check: string }>('PRAGMA board.quick_check(1)');
    const verdict = row?.quick_check;
    if (verdict !== 'ok') throw damaged(this.path, verdict?.split('\n').at(-1) ?? 'no verdict');
  }

  private begin(): { file: DatabaseFile; state: State & { kind: 'read' } } {
    const { file, state } = this;
    if (state.kind === 'refused') throw state.error;
    if (!file?.isCurrent() || state.kind !== 'read') throw this.lock.overtaken();
    if (!file.connection.inTransaction) file.connection.run('BEGIN IMMEDIATE');
    this.isTransactionInUse = true;
    if (file.version() !== state.version) throw this.lock.overtaken();
    return { file, state };
  }

  /** Takes back a write that failed, and gives the error to throw. */
  private abandon(error: unknown): unknown {
    this.rollBack();
    // Close at once, so that recovery does not open the new file with the old log.
    if (error instanceof EditedMeanwhile && !this.file?.isCurrent()) this.close();
    return failedAs(error, 'busy') ? this.lock.refusal() : this.failure(error, 'write');
  }

  private checkpoint(): void {
    if (this.isTransactionInUse) return void this.checkpointTimer?.refresh();
    try {
      if (this.file?.isCurrent()) this.file.checkpoint();
      this.checkpointFault = null;
    } catch (error) {
      const message = messageOf(this.failure(error, 'write'));
      this.checkpointFault = { ...this.problem('checkpoint_failed', message), severity: 'warning' };
    }
  }

  private failure(error: unknown, during: 'read' | 'write'): unknown {
    const failure = explained(error, this.path, during);
    if (isDamage(error) && failure instanceof WorkflowError) this.refuse(failure, null);
    return failure;
  }

  private refuse(error: WorkflowError, version: number | null): void {
    this.state = { kind: 'refused', version, error };
    if (this.file) this.file.isSound = false;
  }

  private problem(code: string, message: string): Problem {
    return { code, severity: 'error', message, path: this.path, line: null };
  }
}
