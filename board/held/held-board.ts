import { setTimeout as sleep } from 'node:timers/promises';
import { type Backing } from '../backings/backing.js';
import type { BoardConfig } from '../backings/descriptor.js';
import { mergingFiles, openBacking, workflowFileOf } from '../backings/index.js';
import type { FileSet, Versions } from '../backings/merge/versions.js';
import type { CardSet } from '../model/card-set.js';
import type { Card, CardTimes, Instant } from '../model/card.js';
import { WorkflowError } from '../model/errors.js';
import { LinkProblems, placeLinkProblem } from '../model/link-problems.js';
import { type Problem, describeLocation } from '../model/problems.js';
import { type Work } from '../model/work.js';
import { withLaneHint } from '../workflow/lane-oddities.js';
import { type BoardState, type Workflow, workflowOf } from '../workflow/workflow.js';
import { BoardBudget } from './board-budget.js';
import { BoardHistory } from './board-history.js';
import { AFTER_EVENT_MS, BoardReader, LONGEST_READ_WAIT_MS } from './board-reader.js';
import { BoardRuns } from './board-runs.js';
import { BoardStates } from './board-state.js';
import { Draft } from './draft.js';
import type { HeldSource } from './held-source.js';
import { type WriteContext } from './history.js';
import { settleIntents } from './intents.js';
import { type Audience, LongWork } from './long-work.js';
import { OutsideEdits } from './outside-edits.js';
import type { Resources } from './resources.js';
import { type SavedViews, readViews } from './saved-views.js';
import { GitChecks } from './saves/git-checks.js';
import { KeptVersions } from './saves/kept-versions.js';
import { SaveNotice } from './saves/notice.js';
import { restoreHeld } from './saves/restoration.js';
import { Saves } from './saves/saves.js';
import { Signal } from './signal.js';
import { UpgradeHold } from './upgrade-hold.js';
import { WorkflowFile } from './workflow-file.js';
import { type Batch, type Job, WriteQueue } from './write-queue.js';

/** A change that is on disk: by a write of this owner's, or by an edit from outside. */
export interface BoardChange {
  readonly kind: 'written' | 'edited';
  readonly batches: readonly Batch[];
}

export interface Identity {
  readonly slug: string;
  readonly generation: number;
  readonly config: BoardConfig;
  /** Unique to this board of this home. It marks the board's temporary files. */
  readonly tag: string;
  /** Looks at the configuration again, which may retire this generation. */
  recheck(): void;
  countLoad(): void;
}

/** One generation of a board: opened once, and kept current from then on. */
export class HeldBoard {
  readonly slug: string;
  readonly backing: Backing;
  readonly cards: CardSet;
  readonly runs: BoardRuns;
  readonly history: BoardHistory;
  readonly budget: BoardBudget;
  readonly versions: KeptVersions;
  /** Undefined for a board that nobody edits as text. */
  readonly saves: Saves | undefined;
  readonly saveNotice: SaveNotice;
  readonly upgradeHold: UpgradeHold;
  readonly workflowFile: WorkflowFile;
  /** When top-level cards were last edited by hand, in milliseconds, if that was lately. */
  readonly editedByHandAt: Map<string, number> = new Map();
  readonly gitChecks: GitChecks;
  /** Everything that happens to the board, in order. */
  readonly changes: Signal<BoardChange | { readonly kind: 'retired' }> = new Signal();
  isRetired: boolean = false;
  private readonly reader: BoardReader;
  private readonly long: LongWork;
  private readonly queue: WriteQueue;
  private readonly outsideEdits: OutsideEdits;
  private readonly links: LinkProblems;
  private readonly states: BoardStates;

  constructor(
    readonly identity: Identity,
    private readonly resources: Resources,
  ) {
    this.slug = identity.slug;
    const backing = (this.backing = openBacking(identity.config, identity.tag));
    this.cards = backing.cards;
    this.long = new LongWork(backing);
    this.states = new BoardStates(this, resources);
    this.links = new LinkProblems(this.cards);
    this.runs = new BoardRuns(this.slug, backing, resources.state);
    this.history = new BoardHistory(this.slug, this.runs, resources);
    this.budget = new BoardBudget(this, resources);
    this.gitChecks = new GitChecks(resources.log, () => this.onGitAnswered());
    this.versions = new KeptVersions(this.slug, resources);
    this.saveNotice = new SaveNotice(this.slug, resources);
    this.upgradeHold = new UpgradeHold(identity, backing, resources);
    this.workflowFile = new WorkflowFile(workflowFileOf(identity.config), this.slug, resources);
    const { versions, gitChecks } = this;
    const { text } = backing;
    this.saves = text && new Saves({ backing, text, versions, gitChecks }, resources);
    this.outsideEdits = new OutsideEdits(this, resources.state);
    this.reader = new BoardReader(
      {
        identity,
        backing,
        saves: this.saves,
        workflowFile: this.workflowFile,
        outsideEdits: this.outsideEdits,
        long: this.long,
        isRetired: () => this.isRetired,
        context: () => this.context(),
        afterLoad: (hasChanged) => this.afterLoad(hasChanged),
        afterEdits: (batch) => this.changes.notify({ kind: 'edited', batches: [batch] }),
      },
      resources,
    );
    this.queue = new WriteQueue(
      {
        backing,
        saves: this.saves,
        long: this.long,
        links: this.links,
        wantsFiles: identity.config.commit,
        readyToWrite: (mayPause) => this.readyToWrite(mayPause),
        newDraft: (job): Draft => {
          const { actor, isOwn = false, judgedAs = null } = job;
          const context = { ...this.context(), actor, isOwn, judgedAs, isLong: 'work' in job };
          return new Draft(backing, resources, this.stateAt(context.now), context);
        },
        afterWrite: (batches) => {
          const hasWritten = batches.some(({ events }) => events.length > 0);
          if (hasWritten && this.workflowFile.forgetFormerLanes()) this.reader.defineLanes();
          this.changes.notify({ kind: 'written', batches });
        },
      },
      resources,
    );
    // It is first in the queue, so no card that such a save reopened can start.
    if (resources.state.overwrites.of(this.slug, 'held').length > 0) {
      this.write({
        actor: 'supercode',
        alone: true,
        run: (draft) => restoreHeld(draft, resources.state),
      }).catch((error: unknown) => resources.log.failure(`restoring board ${this.slug}`, error));
    }
  }

  /** Whether `cards` is a whole save, and all edits up to it are in local state. */
  get isUpToDate(): boolean {
    return this.reader.phase === 'recorded' && !this.isRetired && !this.isMidChange;
  }

  /** Whether long work has paused part way through a change. Until it ends, the board is not to be read. */
  get isMidChange(): boolean {
    return this.long.isMidChange;
  }

  /** Rises with each change, and as soon as `cards` shows one that is not on disk yet. */
  get version(): number {
    return this.changes.count + this.cards.version;
  }

  isCheckoutBusy(): boolean {
    return this.resources.isCheckoutBusy(this.slug);
  }

  /** Whether git may have caused the state of the files, which may then be temporary. */
  isGitBusy(): boolean {
    return this.gitChecks.isPending || this.isCheckoutBusy();
  }

  get workflow(): Workflow {
    const headings = this.backing.lanes?.all() ?? [];
    return workflowOf(this.resources.workers.policy(), headings, this.workflowFile);
  }

  /** The board as the rules see it. */
  stateAt(now: Instant): BoardState {
    return this.states.at(now);
  }

  savedViews(): SavedViews {
    return readViews(this.backing.views.settings(), this.identity.config.views);
  }

  sources(): HeldSource[] {
    return this.reader.sources();
  }

  /** Resolves when a refresh would see every save made before this call, and is not the first. */
  caughtUp(): Promise<void> {
    return this.reader.phase === 'unread' ? this.reader.readyToRead() : this.reader.caughtUp();
  }

  /** Resolves when `cards` is as the last save left it. Read them before the next `await`. */
  readyToRead(): Promise<void> {
    return this.reader.readyToRead();
  }

  /** As `readyToRead`, and a save that looks half done has had its time to be finished. */
  async steadyToRead(): Promise<void> {
    const deadline = performance.now() + LONGEST_READ_WAIT_MS;
    await this.readyToRead();
    while (!this.isUpToDate && this.backing.unsteadyFor() > 0 && performance.now() < deadline) {
      await sleep(this.backing.unsteadyFor() + 1);
      await this.readyToRead();
    }
  }

  /** As `steadyToRead`, and a git that is quick has said whether it made the last change. */
  async saveSettled(): Promise<void> {
    await this.steadyToRead();
    await this.gitChecks.brieflyAwaited();
    while (this.isMidChange) await this.long.untilEnded();
  }

  timesOf(card: Card): CardTimes {
    return this.backing.keepsTimes ? card.times : this.resources.state.times.of(this.slug, card.id);
  }

  write<T>(job: Job<T>): Promise<T> {
    return this.isRetired ? Promise.reject(this.retirement()) : this.queue.add(job);
  }

  /** Runs `work` between two writes, on files that are steady and have just been read. */
  async betweenWrites<T>(work: () => T | Promise<T>): Promise<T> {
    for (let deadline = performance.now() + LONGEST_READ_WAIT_MS; performance.now() < deadline;) {
      await this.caughtUp();
      if (this.long.isUnderWay) {
        await this.long.untilOwnTurn();
        deadline = performance.now() + LONGEST_READ_WAIT_MS;
        continue;
      }
      settleIntents(this.resources.state);
      const delayMs = this.readyToWrite(false);
      if (delayMs === 0) return work();
      await sleep(delayMs ?? 0);
    }
    const message = `${this.identity.config.path} is being written by another program`;
    throw new WorkflowError('unwritable', message, 'Try again when it has finished.');
  }

  /** As `betweenWrites`, in time slices. Rejects with `EditedMeanwhile` if the cards change meanwhile. */
  longBetweenWrites<T>(work: Work<T>, audience?: Audience): Promise<T> {
    return this.betweenWrites(() => this.long.run(work, audience));
  }

  /** Reads the sources that have changed, and only those, and takes in the edits that it finds. */
  refresh(): void {
    this.reader.refresh();
  }

  /** As `refresh`, for background work. If it takes long, the board `isMidChange` on return. */
  beginRefresh(): void {
    this.reader.beginRefresh();
  }

  /** Reads files that a merge has just replaced, without waiting for the watch to tell of them. It ends a piece of long work. */
  *readingMerged(names: readonly string[]): Work {
    this.long.phase = 'changing';
    for (const source of this.backing.sources()) for (const name of names) source.concerns(name);
    this.outsideEdits.areMerged = true;
    this.reader.phase = 'edited';
    yield* this.reader.refreshing();
  }

  /** Whether git carries this file as part of the board. */
  owns(realPath: string): boolean {
    const { git } = this.backing;
    return !!git && (git.owns(realPath) || this.workflowFile.owns(realPath));
  }

  merging(versions: Versions<FileSet>): Work<FileSet> {
    const { lanes: defined } = this.workflowFile.definition;
    return mergingFiles({ ...this.identity.config, defined }, versions);
  }

  /** Why the files may be neither committed nor merged into just now. */
  obstacleToGit(): string | null {
    const { backing } = this;
    if (this.isMidChange) return 'a large write is under way';
    const problem =
      backing.loadError() ?? backing.problems().find(({ code }) => code === 'conflict_marker');
    if (problem) return `${describeLocation(problem)}: ${problem.message}`;
    const isInDoubt =
      backing.unsteadyFor() + this.workflowFile.unsteadyFor() > 0 || this.gitChecks.isPending;
    return isInDoubt ? 'the board looks half saved' : (this.saves?.problems()[0]?.message ?? null);
  }

  /** Errors and warnings in the files and between cards. */
  problems(): Problem[] {
    if (this.isMidChange) return [];
    const { cards, backing } = this;
    const [stored, { lanes }] = [backing.problems(), this.workflowFile.definition];
    const placed = this.links.current().flatMap((p) => placeLinkProblem(p, cards, backing.locate));
    return [
      ...this.workflowFile.problems(),
      ...(this.saves?.problems() ?? []),
      ...this.upgradeHold.problems(),
      ...(lanes.length > 0 ? stored.map((each) => withLaneHint(each, lanes)) : stored),
      ...placed,
    ];
  }

  /** Restarts dead watches, and reads changes whose events were dropped. */
  patrol(): void {
    this.reader.patrol();
  }

  finishReading(): void {
    this.reader.finishPaused();
  }

  /** Starts the first load, for a board that is about to be needed. */
  loadInBackground(): void {
    this.readyToRead().catch((error: unknown) =>
      this.resources.log.failure(`reading board ${this.slug}`, error),
    );
  }

  retire(): void {
    this.long.end(this.retirement());
    try {
      if (!this.isRetired) this.saves?.leave();
    } catch (error) {
      this.resources.log.failure(`noting how board ${this.slug} was left`, error);
    }
    this.isRetired = true;
    this.reader.stopTimer();
    this.queue.refuseAll(this.retirement());
    this.changes.notify({ kind: 'retired' });
  }

  close(): void {
    this.reader.close();
  }

  private async onGitAnswered(): Promise<void> {
    while (this.isMidChange) await this.long.untilOwnTurn();
    if (this.isRetired) return;
    try {
      this.beginRefresh();
    } catch (error) {
      this.resources.log.failure(`reading board ${this.slug}`, error);
    }
    while (this.isMidChange) await this.long.untilEnded();
    if (!this.isRetired) this.changes.notify({ kind: 'edited', batches: [] });
  }

  private *afterLoad(hasChanged: boolean): Work {
    this.upgradeHold.compare();
    if (!hasChanged) return;
    this.states.forgetCounts();
    yield* this.links.checking();
  }

  private retirement(): WorkflowError {
    const message = `the configuration of board ${this.slug} changed, so nothing was written`;
    return new WorkflowError('board_retired', message, 'Try again.');
  }

  private context(): WriteContext {
    const now = Math.floor(Date.now() / 1000);
    const { slug: board, backing, runs } = this;
    return { board, actor: null, now, backingKeepsTimes: backing.keepsTimes, runs };
  }

  private readyToWrite(mayPause: boolean): number | null {
    this.identity.recheck();
    if (this.isRetired) throw this.retirement();
    // A database may have been locked for this write, which must then follow in the same turn.
    if (!mayPause || !this.saves) this.refresh();
    else if (this.reader.refreshInSlicesAside()) return null;
    const delayMs = Math.max(this.backing.unsteadyFor(), this.workflowFile.unsteadyFor());
    const outage = this.backing.loadError();
    if (delayMs > 0 || !outage) return Math.min(delayMs, AFTER_EVENT_MS);
    const message = `${outage.path}: ${outage.message}`;
    throw new WorkflowError('board_unreadable', message, 'Nothing was written.');
  }
}
