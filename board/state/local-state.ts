import type { Connection } from '../database/connection.js';
import type { CardTimes, Instant } from '../model/card.js';
import type { Cost } from '../model/cost.js';
import type { Fact } from '../model/facts.js';
import { grouped } from '../model/grouped.js';
import { WorkflowError, cannotWrite } from '../model/errors.js';
import type { CardEvent } from '../model/events.js';
import type { Delivery } from '../model/mail.js';
import type { Run } from '../model/run.js';
import type { Move } from '../model/timeline.js';
import type { Work } from '../model/work.js';
import { Backlog } from './backlog.js';
import { UnsharedChunks } from './chunks.js';
import { Costs } from './costs.js';
import { FeedLog } from './feed.js';
import { FleetRuns } from './fleet-runs.js';
import { Events, Runs, Times } from './history.js';
import { Agents, Deliveries, Messages } from './mail.js';
import { Moves } from './moves.js';
import { type Overwrite, Overwrites } from './overwrites.js';
import { type RecordEffect, StoredRecords } from './records.js';
import { type KeyedRequest, Requests } from './requests.js';
import { isDiskFull, openState } from './schema.js';
import { SharedRows } from './shared-rows.js';
import { type NewVersion, Versions } from './versions.js';
import { type Write, Writes } from './writes.js';

type CardPart = readonly [card: string, part: string];

/** A change to local state, as data. Intents store effects as JSON, so the keys must not change. */
export type Effect = { readonly board: string } & (
  | { readonly type: 'event'; readonly event: CardEvent }
  | { readonly type: 'run'; readonly run: Run }
  | { readonly type: 'times'; readonly card: string; readonly times: CardTimes }
  | { readonly type: 'move'; readonly move: Move }
  | { readonly type: 'cost'; readonly cost: Cost }
  | { readonly type: 'last_lines'; readonly run: number; readonly text: string }
  | { readonly type: 'renumbered'; readonly from: string; readonly to: string }
  | { readonly type: 'keyed'; readonly request: KeyedRequest }
  | { readonly type: 'delivery'; readonly delivery: Delivery }
  | { readonly type: 'write'; readonly write: Write }
  /** More facts of the board's last write. */
  | { readonly type: 'facts'; readonly facts: readonly Fact[] }
  /** The board's backlog is due. */
  | { readonly type: 'backlog' }
  | { readonly type: 'undone'; readonly write: number }
  | { readonly type: 'overruled'; readonly parts: readonly CardPart[] }
  /** With no version, the file is gone or too much has changed, and its versions are dropped. */
  | { readonly type: 'version'; readonly file: string; readonly version: NewVersion | null }
  | ({ readonly type: 'overwrite' } & Overwrite)
  | { readonly type: 'overwrite_settled'; readonly id: number }
  | RecordEffect
  /** The board's name now belongs to different files, identified by `store`. Drops its undo history. */
  | { readonly type: 'forgotten'; readonly store: number }
  | {
      readonly type: 'answer';
      readonly request: string;
      readonly answer: string;
      readonly at: Instant;
    }
);

/** Recorded before a write to a backing. After a crash, `proof` shows whether to apply `effects`. */
export interface Intent {
  readonly id: number;
  readonly proof: unknown;
  readonly effects: readonly Effect[];
}

/** Another owner has taken the home; this one must write nothing more. */
export class Displaced extends Error {}

/** The home's own database: runs, events, mail, undo history and writes under way. */
export class LocalState {
  epoch: number;
  readonly runs: Runs;
  readonly events: Events;
  readonly times: Times;
  readonly moves: Moves;
  readonly costs: Costs;
  readonly fleetRuns: FleetRuns;
  readonly unshared: UnsharedChunks;
  readonly sharedRows: SharedRows;
  readonly requests: Requests;
  readonly writes: Writes;
  readonly backlog: Backlog;
  readonly overwrites: Overwrites;
  readonly versions: Versions;
  readonly feed: FeedLog;
  readonly records: StoredRecords;
  readonly agents: Agents;
  readonly messages: Messages;
  readonly deliveries: Deliveries;
  /** The ids of intents whose commit has paused, and which recovery must leave alone. */
  readonly intentsUnderWay: Set<number> = new Set();
  private readonly connection: Connection;
  /** False while a full disk keeps this owner from raising the epoch. Until then it can only read. */
  private hasOwnEpoch = false;

  /** Opening takes the next epoch, which displaces any owner that still has the state open. */
  constructor(
    readonly path: string,
    log: (line: string) => void,
  ) {
    const connection = (this.connection = openState(path, log));
    this.unshared = new UnsharedChunks(connection);
    this.runs = new Runs(connection, this.unshared);
    this.events = new Events(connection);
    this.times = new Times(connection);
    this.moves = new Moves(connection, this.times, this.unshared);
    this.costs = new Costs(connection, this.unshared);
    this.fleetRuns = new FleetRuns(connection);
    this.sharedRows = new SharedRows(connection, this.moves, this.costs);
    this.requests = new Requests(connection);
    this.writes = new Writes(connection);
    this.backlog = new Backlog(connection);
    this.overwrites = new Overwrites(connection);
    this.versions = new Versions(connection);
    this.feed = new FeedLog(connection);
    this.records = new StoredRecords(connection);
    this.agents = new Agents(connection);
    this.messages = new Messages(connection);
    this.deliveries = new Deliveries(connection);
    this.epoch = this.counter('epoch') ?? 0;
    try {
      this.takeEpoch();
    } catch (error) {
      if (!(error instanceof WorkflowError)) throw error;
      log(`until there is room, this owner only reads: ${error.message}`);
    }
  }

  isDisplaced(): boolean {
    return (this.counter('epoch') ?? 0) !== this.epoch;
  }

  counter(name: string): number | undefined {
    return this.connection.value('SELECT value FROM counters WHERE name = ?', name);
  }

  setCounter(name: string, value: number): void {
    this.connection.run('INSERT OR REPLACE INTO counters VALUES (?, ?)', name, value);
  }

  /** A transaction. It holds the write lock, so no other owner can start while `work` runs. */
  write<T>(work: () => T): T {
    this.takeEpoch();
    return this.transaction(() => {
      this.requireOwnership();
      return work();
    });
  }

  /** Each step of `work` is a transaction of its own. */
  *writingInSteps(work: Work): Work {
    while (!this.write(() => work.next()).done) yield;
  }

  /** As `write`, and fsynced. */
  writeDurably<T>(work: () => T): T {
    this.connection.exec('PRAGMA synchronous = FULL');
    try {
      return this.write(work);
    } finally {
      this.connection.exec('PRAGMA synchronous = NORMAL');
    }
  }

  /** Runs `work` in a transaction that is always rolled back. */
  dryRun<T>(work: () => T): T {
    try {
      this.beginDryRun();
      return work();
    } finally {
      this.endDryRun();
    }
  }

  /** End it before the next turn of the event loop, even if this throws. */
  beginDryRun(): void {
    this.takeEpoch();
    this.connection.run('BEGIN IMMEDIATE');
    this.requireOwnership();
  }

  endDryRun(): void {
    this.connection.rollBack();
  }

  applyAll(effects: readonly Effect[]): void {
    // Moves are quicker together, and only a renumbering depends on their place among the rest.
    const waits = effects.every(({ type }) => type !== 'renumbered');
    for (const effect of effects) if (!waits || effect.type !== 'move') this.apply(effect);
    const moves = waits ? effects.filter((effect) => effect.type === 'move') : [];
    for (const [board, own] of grouped(moves, (effect) => effect.board))
      this.moves.add(
        board,
        own.map(({ move }) => move),
      );
  }

  apply(effect: Effect): void {
    const { board } = effect;
    switch (effect.type) {
      case 'event':
        return this.events.add(board, effect.event);
      case 'run':
        return this.runs.save(board, effect.run);
      case 'times':
        return this.times.save(board, effect.card, effect.times);
      case 'move':
        return this.moves.add(board, [effect.move]);
      case 'cost':
        return this.costs.add(board, effect.cost);
      case 'last_lines':
        this.unshared.mark(board, 'runs', effect.run);
        return this.fleetRuns.saveLastLines(effect.run, effect.text);
      case 'renumbered':
        this.runs.renumber(board, effect.from, effect.to);
        this.costs.renumber(board, effect.from, effect.to);
        return this.moves.renumber(board, effect.from, effect.to);
      case 'keyed':
        return this.requests.saveKeyed(board, effect.request);
      case 'delivery':
        return this.deliveries.save(effect.delivery);
      case 'write':
        return this.writes.add(board, effect.write);
      case 'facts':
        return this.writes.addToLast(board, effect.facts);
      case 'backlog':
        return this.backlog.markDue(board);
      case 'undone':
        return this.writes.markUndone(effect.write);
      case 'overruled':
        return effect.parts.forEach(([card, part]) => this.writes.overrule(board, card, part));
      case 'version':
        if (effect.version) this.versions.add(board, effect.file, effect.version);
        else this.versions.of(board, effect.file).forget();
        return;
      case 'overwrite':
        return this.overwrites.add(board, effect);
      case 'overwrite_settled':
        return this.overwrites.drop(effect.id);
      case 'forgotten':
        return this.forget(board, effect.store);
      case 'record':
        return this.records.put(effect.kind, effect.key, effect.value);
      case 'answer':
        return this.requests.saveAnswer(effect.request, effect.answer, effect.at);
    }
  }

  recordIntent(proof: unknown, effects: readonly Effect[]): Intent {
    const sql = 'INSERT INTO intents (proof, effects) VALUES (?, ?)';
    const { lastInsertRowid } = this.writeDurably(() =>
      this.connection.run(sql, JSON.stringify(proof), JSON.stringify(effects)),
    );
    return { id: Number(lastInsertRowid), proof, effects };
  }

  intents(): Intent[] {
    const sql = `SELECT id, proof, effects FROM intents
      WHERE id NOT IN (${[...this.intentsUnderWay].join()}) ORDER BY id`;
    return this.connection.all<{ id: number; proof: string; effects: string }>(sql).map((row) => ({
      id: row.id,
      proof: JSON.parse(row.proof) as unknown,
      effects: JSON.parse(row.effects) as Effect[],
    }));
  }

  /** Call inside a transaction. */
  closeIntent(intent: Intent, outcome: 'landed' | 'dropped'): void {
    if (outcome === 'landed') this.applyAll(intent.effects);
    this.connection.run('DELETE FROM intents WHERE id = ?', intent.id);
  }

  *pruning(now: Instant): Work {
    yield* this.writingInSteps(this.requests.pruning(now));
    yield* this.writingInSteps(this.events.pruning());
    yield* this.writingInSteps(this.writes.pruning());
    this.write(() => this.feed.prune());
  }

  close(): void {
    // The driver does not checkpoint on close, so the next owner would have to replay the WAL.
    this.connection.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    this.connection.close();
  }

  /** Writes to the board's previous files must not be undone in, or reported lost from, its new ones. */
  private forget(board: string, store: number): void {
    this.setCounter(`store:${board}`, store);
    for (const table of ['writes', 'facts', 'overwrites', 'versions', 'copies']) {
      this.connection.run(`DELETE FROM ${table} WHERE board = ?`, board);
    }
  }

  private transaction<T>(work: () => T): T {
    try {
      return this.connection.transaction(work);
    } catch (error) {
      throw isDiskFull(error) ? cannotWrite(this.path, error) : error;
    }
  }

  private takeEpoch(): void {
    if (this.hasOwnEpoch) return;
    this.transaction(() => {
      this.requireOwnership();
      this.setCounter('epoch', this.epoch + 1);
    });
    this.epoch += 1;
    this.hasOwnEpoch = true;
  }

  private requireOwnership(): void {
    if (this.isDisplaced()) throw new Displaced('another owner has taken this home');
  }
}
