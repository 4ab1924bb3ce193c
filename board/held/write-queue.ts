import {
  type Backing,
  EditedMeanwhile,
  type FileContents,
  type PendingWrite,
} from '../backings/backing.js';
import { WorkflowError } from '../model/errors.js';
import type { CardEvent } from '../model/events.js';
import type { LinkProblems } from '../model/link-problems.js';
import { type Work, atOnce } from '../model/work.js';
import type { Effect } from '../state/local-state.js';
import { Draft } from './draft.js';
import { eventsIn, historyIn } from './history.js';
import { type Commit, commitWrite, settleIntents } from './intents.js';
import type { Audience, LongWork } from './long-work.js';
import { writingLong } from './long-write.js';
import type { Resources } from './resources.js';
import type { Saves } from './saves/saves.js';

const MOST_IN_ONE_WRITE = 256;
/** A file that never stops changing must not keep callers waiting for ever. */
const LONGEST_WAIT_MS = 20_000;
const NEVER_STEADY = "another program has been writing the board's files for 20 s";
const ALWAYS_OVERTAKEN = "the board's files were saved or locked during each try at this write";

export interface JobTerms {
  readonly actor: string;
  /** Set for a write by the person who edits the files here: with no `--as`, and from no run. */
  readonly isOwn?: boolean;
  /** Whom the workflow's rules judge. The owner's own upkeep has nobody, and is never refused. */
  readonly judgedAs?: string;
  /** Set for a job that moves cards between files, since one rename must decide its whole write. */
  readonly alone?: boolean;
}

interface ShortJob<T> extends JobTerms {
  /** May run more than once: only the last run counts. */
  run(draft: Draft): T;
}

/** It may change any number of cards, so it runs alone and in time slices. */
interface LongJob<T> extends JobTerms {
  readonly alone: true;
  readonly audience: Audience;
  work(draft: Draft): Work<T>;
}

export type Job<T> = ShortJob<T> | LongJob<T>;

interface Waiting {
  readonly job: Job<unknown>;
  /** When another program first held it up. Time spent on the owner's own work does not start this. */
  heldUpSince: number | null;
  readonly resolve: (value: unknown) => void;
  readonly reject: (error: unknown) => void;
}

/** Who did what, as an event says it. */
export type Remark = Pick<CardEvent, 'actor' | 'summary'>;

/** What one author changed in a row, with the files that this left, if the board commits. */
export interface Batch {
  readonly events: readonly CardEvent[];
  readonly remarks?: readonly Remark[];
  readonly files: FileContents;
}

interface QueueHost {
  readonly backing: Backing;
  readonly saves: Saves | undefined;
  readonly long: LongWork;
  readonly links: LinkProblems;
  readonly wantsFiles: boolean;
  /**
   * Reads what has changed, and gives the milliseconds to wait. Throws if no write can be made.
   * Null if the reading, which `mayPause`, has gone on as long work.
   */
  readyToWrite(mayPause: boolean): number | null;
  newDraft(job: Job<unknown>): Draft;
  afterWrite(batches: readonly Batch[]): void;
}

interface Ran {
  readonly effects: readonly Effect[];
  readonly remarks: readonly Remark[];
  /** Null while the next job is the same author's. */
  readonly files: FileContents | null;
  readonly answer: () => void;
}

function batchesOf(ran: readonly Ran[]): Batch[] {
  let start = 0;
  return ran.flatMap(({ files }, at) => {
    if (!files) return [];
    const jobs = ran.slice(start, (start = at + 1));
    const events = jobs.flatMap(({ effects }) => eventsIn(effects));
    return [{ events, remarks: jobs.flatMap(({ remarks }) => remarks), files }];
  });
}

/** One job failed half way; the others of its batch are run again without it. */
class PartialWrite extends Error {
  constructor(
    readonly by: Waiting,
    cause: unknown,
  ) {
    super('a write failed half way', { cause });
  }
}

/** One board's writes, in order. Those that are waiting together share one durable write. */
export class WriteQueue {
  private waiting: Waiting[] = [];
  private isScheduled = false;
  /** Not for every try, or a file that keeps changing would be read for ever and never written. */
  private mayReadInSlices = false;

  constructor(
    private readonly host: QueueHost,
    private readonly resources: Resources,
  ) {
    // A turn later, so that a run of long writes cannot keep out the reads that have waited.
    host.long.ended.subscribe(() => setImmediate(() => this.schedule(0)));
  }

  add<T>(job: Job<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.waiting.length === 0) this.mayReadInSlices = true;
      this.waiting.push({
        job,
        heldUpSince: null,
        resolve: (value) => resolve(value as T),
        reject,
      });
      this.schedule(0);
    });
  }

  refuseAll(error: unknown): void {
    for (const { reject } of this.waiting.splice(0)) reject(error);
  }

  private schedule(delayMs: number): void {
    if (this.isScheduled || this.waiting.length === 0 || this.host.long.isUnderWay) return;
    this.isScheduled = true;
    const drain = (): void => {
      this.isScheduled = false;
      this.schedule(this.resources.log.step('write', () => this.writeNext()));
    };
    // Not at once: requests that have already arrived get to join this write.
    if (delayMs > 0) setTimeout(drain, delayMs);
    else setImmediate(drain);
  }

  /** Gives the milliseconds until the next try. */
  private writeNext(): number {
    let batch = this.waiting;
    try {
      if (batch.length === 0 || this.host.long.isUnderWay) return 0;
      settleIntents(this.resources.state);
      const mayPause = this.mayReadInSlices;
      this.mayReadInSlices = false;
      const delayMs = this.host.readyToWrite(mayPause);
      if (delayMs === null) return 0;
      if (delayMs > 0) return this.refuseOverdue(delayMs);
      const alone = batch.findIndex(({ job }) => job.alone);
      batch = batch.slice(0, alone < 0 ? MOST_IN_ONE_WRITE : Math.max(alone, 1));
      const [first] = batch;
      if (first && 'work' in first.job) this.writeLong(first, first.job);
      else this.finish(batch, this.write(batch));
    } catch (error) {
      if (error instanceof EditedMeanwhile) return this.refuseOverdue(0);
      const [failed, cause] =
        error instanceof PartialWrite ? [[error.by], error.cause] : [batch, error];
      this.remove(failed);
      for (const { reject } of failed) reject(cause);
    }
    return 0;
  }

  private finish(batch: readonly Waiting[], ran: readonly Ran[]): void {
    this.remove(batch);
    for (const { answer } of ran) answer();
    this.host.afterWrite(batchesOf(ran));
  }

  private writeLong(waiting: Waiting, job: LongJob<unknown>): void {
    const { backing, saves, long, links } = this.host;
    const draft = this.host.newDraft(job);
    const host = { ...this.resources, backing, saves, long, links };
    long.start(writingLong(host, draft, job.work(draft)), job, (outcome) => {
      // No other program kept them waiting.
      for (const other of this.waiting) if (other !== waiting) other.heldUpSince = null;
      if ('value' in outcome) {
        const answer = (): void => waiting.resolve(outcome.value);
        try {
          this.finish([waiting], [this.ranOf(job, draft, answer, true)]);
        } catch (error) {
          this.resources.log.failure('finishing a write', error);
        }
      } else if (outcome.error instanceof EditedMeanwhile) {
        this.mayReadInSlices = waiting.heldUpSince === null;
        this.refuseOverdue(0, ALWAYS_OVERTAKEN);
      } else {
        this.remove([waiting]);
        waiting.reject(outcome.error);
      }
    });
  }

  private remove(done: readonly Waiting[]): void {
    this.waiting = this.waiting.filter((waiting) => !done.includes(waiting));
  }

  private refuseOverdue(delayMs: number, cause = NEVER_STEADY): number {
    const now = performance.now();
    const overdue = this.waiting.filter(
      (waiting) => now - (waiting.heldUpSince ??= now) > LONGEST_WAIT_MS,
    );
    const message = `${cause}, so nothing was written`;
    const error = new WorkflowError('unwritable', message, 'Try again when it has finished.');
    this.remove(overdue);
    for (const { reject } of overdue) reject(error);
    return delayMs;
  }

  private write(batch: readonly Waiting[]): Ran[] {
    const { backing } = this.host;
    const { state } = this.resources;
    let isStaged = true;
    try {
      const ran = state.dryRun(() => batch.map((each, at) => this.run(each, batch[at + 1])));
      const effects = ran.flatMap((each) => each.effects);
      const pending = backing.prepare(historyIn(effects));
      isStaged = pending !== null;
      if (pending) isStaged = this.commit(pending, effects, batch) === 'recovered';
      else if (effects.length > 0) state.writeDurably(() => state.applyAll(effects));
      return ran;
    } finally {
      if (isStaged) backing.discard();
    }
  }

  private commit(
    pending: PendingWrite,
    effects: readonly Effect[],
    batch: readonly Waiting[],
  ): Commit {
    const { saves } = this.host;
    const isOwn = batch.every(({ job }) => job.isOwn);
    return saves
      ? saves.commit(pending, effects, isOwn, batch.length === 1)
      : commitWrite(pending, effects, this.resources);
  }

  private run(waiting: Waiting, next: Waiting | undefined): Ran {
    const { job, resolve, reject } = waiting;
    const draft = this.host.newDraft(job);
    let answer: () => void;
    try {
      const value = 'run' in job ? job.run(draft) : atOnce(job.work(draft));
      atOnce(draft.closing());
      answer = (): void => resolve(value);
    } catch (error) {
      // A refusal comes before any change. Anything else may have left half of one.
      if (draft.effects.length > 0 || !(error instanceof WorkflowError)) {
        throw new PartialWrite(waiting, error);
      }
      answer = (): void => reject(error);
    }
    return this.ranOf(job, draft, answer, next?.job.actor !== job.actor);
  }

  private ranOf(job: JobTerms, draft: Draft, answer: () => void, endsBatch: boolean): Ran {
    const { backing, wantsFiles } = this.host;
    const files = endsBatch ? (wantsFiles && backing.git?.takeChanged()) || new Map() : null;
    const remarks = draft.remark === null ? [] : [{ actor: job.actor, summary: draft.remark }];
    return { effects: draft.effects, remarks, files, answer };
  }
}
