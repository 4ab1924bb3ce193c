// Keeps a held board's cards as its files are: reads what has changed, and records the edits.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Backing, EditedMeanwhile, type Source } from '../backings/backing.js';
import { tooManyCards } from '../model/errors.js';
import type { CardEvent } from '../model/events.js';
import { MAX_CARDS } from '../model/limits.js';
import { type Work, atOnce } from '../model/work.js';
import { HeldSource } from './held-source.js';
import { type NamedStore, type WriteContext, forgettingOtherStore } from './history.js';
import type { LongWork } from './long-work.js';
import type { OutsideEdits } from './outside-edits.js';
import type { Resources } from './resources.js';
import type { Saves } from './saves/saves.js';
import type { WorkflowFile } from './workflow-file.js';
import type { Batch } from './write-queue.js';

/** Lets the events of one save arrive before the file is read. */
export const AFTER_EVENT_MS = 30;
/** A big file takes longer to save, and reading half of it costs a reload of the other half. */
const CARDS_SAVED_PER_MS = 500;
/** A board this big is read as soon as a save looks whole, so that the next call need not wait. */
const [SLOW_TO_READ_CARDS, EVENTS_ENDED_MS] = [2000, 8];
export const LONGEST_READ_WAIT_MS = 2000;
const LOOK_MS = 5;
/** A merge that keeps meeting new saves is written regardless before this many tries. */
const MOST_MERGE_TRIES = 8;

interface Host {
  readonly identity: NamedStore & { countLoad(): void };
  readonly backing: Backing;
  readonly saves: Saves | undefined;
  readonly workflowFile: WorkflowFile;
  readonly outsideEdits: OutsideEdits;
  readonly long: LongWork;
  isRetired(): boolean;
  context(): WriteContext;
  afterLoad(hasChanged: boolean): Work;
  afterEdits(batch: Batch): void;
}

export class BoardReader {
  phase: 'unread' | 'edited' | 'recorded' = 'unread';
  private readonly held = new Map<Source, HeldSource>();
  private readonly heldWorkflow: HeldSource;
  private hasPaused = false;
  private isClosed = false;
  private timer: NodeJS.Timeout | null = null;
  private earlyTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly host: Host,
    private readonly resources: Resources,
  ) {
    this.heldWorkflow = this.hold(host.workflowFile);
  }

  sources(): HeldSource[] {
    const current = this.host.backing.sources();
    for (const [source, held] of this.held) {
      if (current.includes(source)) continue;
      held.close();
      this.held.delete(source);
    }
    return current.map((source) => {
      const held = this.held.get(source) ?? this.hold(source);
      this.held.set(source, held);
      return held;
    });
  }

  /** Resolves when a refresh would see every save made before this call. */
  async caughtUp(): Promise<void> {
    for (const source of this.sources()) await source.caughtUp();
  }

  async readyToRead(): Promise<void> {
    const { long } = this.host;
    await this.caughtUp();
    while (long.isMidChange) await long.untilOwnTurn();
    const paused = this.refreshInSlices();
    if (paused) await paused;
    for (let waited = 0; ; waited += LOOK_MS) {
      while (long.isMidChange) await long.untilEnded();
      if (waited > 0) this.refresh();
      if (waited >= LONGEST_READ_WAIT_MS || !this.isAboutToChange()) return;
      await sleep(LOOK_MS);
    }
  }

  /** Reads the sources that have changed, and only those, and takes in the edits that it finds. */
  refresh(): void {
    const { long, identity } = this.host;
    this.finishPaused();
    if (long.isMidChange) return;
    this.resources.log.step(`load ${identity.slug}`, () => atOnce(this.refreshing()));
  }

  /** For a caller that cannot wait: a refresh that has paused is finished now. */
  finishPaused(): void {
    if (this.hasPaused) this.host.long.end(null);
  }

  /** As `refresh`. If that takes long, it goes on in time slices, and this gives their end. */
  refreshInSlices(): Promise<void> | undefined {
    const { long } = this.host;
    if (long.isUnderWay) {
      this.refresh();
      return undefined;
    }
    const work = this.refreshing();
    if (work.next().done) return undefined;
    return new Promise((resolve, reject) => this.start(work, resolve, reject));
  }

  /** As `refresh`, errors too, unless it takes long. Then it is left to go on in time slices. */
  beginRefresh(): void {
    const { long } = this.host;
    if (long.isMidChange) return;
    // A retired board is about to be closed, which must not happen during a pause.
    if (long.isUnderWay || this.host.isRetired()) return this.refresh();
    const failures: unknown[] = [];
    let onFailure = (error: unknown): void => void failures.push(error);
    this.start(
      this.refreshing(),
      () => {},
      (error) => onFailure(error),
    );
    if (failures.length > 0) throw failures[0];
    onFailure = (error): void => this.logFailure(error);
  }

  /** As `refreshInSlices`, for a caller that looks again later. Returns whether it has to. */
  refreshInSlicesAside(): boolean {
    const paused = this.refreshInSlices();
    paused?.catch((error: unknown) => this.logFailure(error));
    return paused !== undefined;
  }

  refreshInBackground(): void {
    if (this.host.long.isMidChange) return this.refreshIn(AFTER_EVENT_MS);
    try {
      this.refreshInSlicesAside();
    } catch (error) {
      this.logFailure(error);
    }
  }

  /** Restarts dead watches, and reads changes whose events were dropped. */
  patrol(): void {
    if (this.host.long.isMidChange) return;
    for (const source of [...this.sources(), this.heldWorkflow]) source.patrol();
    this.refreshInBackground();
  }

  defineLanes(): void {
    const { definition, formerLanes } = this.host.workflowFile;
    this.host.backing.lanes?.define(definition.lanes, formerLanes);
  }

  stopTimer(): void {
    if (this.timer) clearTimeout(this.timer);
    clearTimeout(this.earlyTimer);
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    for (const source of [...this.held.values(), this.heldWorkflow]) source.close();
    this.host.backing.close();
  }

  private start(work: Work, onDone: () => void, onFailure: (error: unknown) => void): void {
    const { long } = this.host;
    long.start(work, { phase: 'changing' }, (outcome) => {
      this.hasPaused = false;
      if ('error' in outcome) onFailure(outcome.error);
      else onDone();
    });
    this.hasPaused = long.isMidChange;
  }

  private logFailure(error: unknown): void {
    this.resources.log.failure(`reading board ${this.host.identity.slug}`, error);
  }

  private hold(source: Source): HeldSource {
    const onStale = (): void => {
      const { size } = this.host.backing.cards;
      this.refreshIn(AFTER_EVENT_MS + size / CARDS_SAVED_PER_MS);
      if (source.looksSaved && size >= SLOW_TO_READ_CARDS) this.refreshOnceSaved(source);
    };
    return new HeldSource(source, this.resources, onStale);
  }

  /** Each further event puts it off. */
  private refreshOnceSaved(source: Source): void {
    const { host } = this;
    clearTimeout(this.earlyTimer);
    this.earlyTimer = setTimeout(() => {
      try {
        if (!host.isRetired() && source.looksSaved?.()) this.refreshInBackground();
      } catch (error) {
        this.resources.log.failure(`reading board ${host.identity.slug}`, error);
      }
    }, EVENTS_ENDED_MS).unref();
  }

  /** A document that has just gone empty or missing is most likely about to be written. */
  private isAboutToChange(): boolean {
    const { backing, saves, workflowFile } = this.host;
    if (workflowFile.unsteadyFor() > 0) return true;
    return (
      backing.unsteadyFor() > 0 && (backing.loadError() !== null || saves?.isMergeDue === true)
    );
  }

  private refreshIn(delayMs: number): void {
    if (this.timer || this.host.isRetired()) return;
    this.timer = setTimeout(() => {
      this.timer = null;
      if (this.phase !== 'unread') this.refreshInBackground();
    }, delayMs).unref();
  }

  *refreshing(): Work {
    const { backing, identity } = this.host;
    // Reading would reopen the backing, and its files may be another board's by now.
    if (this.isClosed) return;
    for (let tries = 1; tries <= MOST_MERGE_TRIES; tries += 1) {
      yield* this.loading();
      if (backing.cards.size > MAX_CARDS) throw tooManyCards(`board ${identity.slug}`);
      if (this.host.isRetired() || (yield* this.takingInEdits()) !== 'edited again') return;
    }
  }

  /** The workflow comes before the cards, since its lanes say what a document's headings mean. */
  private *loading(): Work {
    const { backing, saves, workflowFile, outsideEdits, identity } = this.host;
    let hasChanged = yield* this.heldWorkflow.refreshing();
    if (hasChanged) this.defineLanes();
    if (workflowFile.unsteadyFor() > 0) this.refreshIn(workflowFile.unsteadyFor() + 1);
    for (const source of this.sources()) {
      if (!(yield* source.refreshing())) continue;
      hasChanged = true;
      identity.countLoad();
    }
    const reload = yield* backing.absorbing();
    if (this.phase !== 'unread') outsideEdits.note(reload);
    saves?.note(reload.files ?? []);
    hasChanged ||= this.phase === 'unread' || reload.added.length + reload.removed.length > 0;
    if (hasChanged) this.phase = 'edited';
    yield* this.host.afterLoad(hasChanged);
  }

  /** Merges the saves that need it, and records the edits made outside once the files are steady. */
  private *takingInEdits(): Work<'edited again' | void> {
    const { backing, saves, workflowFile, outsideEdits, identity } = this.host;
    const { log, state } = this.resources;
    let events: CardEvent[];
    try {
      if (saves?.collectLate()) this.phase = 'edited';
      if (this.phase !== 'edited') return;
      const isReadable = !backing.loadError();
      if (isReadable && outsideEdits.isFirstLoad) yield* forgettingOtherStore(state, identity);
      const isSettled = isReadable && (!saves || (yield* saves.settling()));
      if (backing.unsteadyFor() > 0) return this.refreshIn(backing.unsteadyFor() + 1);
      if (!isSettled) return;
      events = yield* outsideEdits.recording(this.host.context(), saves?.outcome);
      saves?.forgetOutcome();
    } catch (error) {
      if (error instanceof EditedMeanwhile) return 'edited again';
      // Reads go on with a full disk; the edits stay noted and are recorded later.
      return log.failure(`recording edits to board ${identity.slug}`, error);
    }
    this.phase = 'recorded';
    const files = backing.git ? workflowFile.takeChanged(backing.git.takeChanged()) : new Map();
    this.host.afterEdits({ events, files });
  }
}
