import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { WorkflowError, systemCode } from '../model/errors.js';
import { type Work, STRIDE, atOnce, flatMap, forEach, map } from '../model/work.js';
import {
  EditedMeanwhile,
  type FileWrite,
  type PendingWrite,
  type Recovery,
  commitInSteps,
} from './backing.js';
import { datedSuffix, realPathOf, syncFolder, writingNewFiles } from './durable.js';
import { swapFiles } from './swap.js';
import { contentStamp, fullStamp, statOf } from './tracked-file.js';

/** Is told of the files that a write pushes out. */
export interface Displacements {
  /** The old version of a file, still open. It held what we had read when it had this stamp. */
  replaced(target: string, fd: number, stamp: string): void;
  /** A save that came between our last look and the swap is now in a file of its own. */
  setAside(path: string): void;
}

const stepSchema = z.object({
  temporary: z.string(),
  target: z.string(),
  /** The target's stamp before the rename, and after it. */
  before: z.string(),
  after: z.string(),
  /** A copy of the old file, for a step that may have to be taken back. */
  backup: z.string().nullable(),
  /** For a step that may swap: the stamp of the version that was read, and where any other goes. */
  swap: z.object({ read: z.string(), aside: z.string() }).optional(),
});
const proofSchema = z.object({ steps: z.array(stepSchema), decisive: z.number() });
type Step = z.infer<typeof stepSchema>;

/** Where text that could not be merged into a file is kept, for its author to look at. */
export function rescuePath(target: string): string {
  return `${target}.rescued-${datedSuffix()}`;
}

/** A program that saves this often may leave no gap that is long enough for a write. */
const [BUSY_REFUSALS, BUSY_MS] = [3, 1000];

/** A rename ignores the file's permissions, and so does root, so a write checks them itself. */
export function isReadOnly(target: string): boolean {
  if ((Number(statOf(target)?.mode ?? 0o200) & 0o222) === 0) return true;
  try {
    fs.accessSync(target, fs.constants.W_OK);
    return false;
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return false;
    if (systemCode(error) === 'EACCES') return true;
    throw error;
  }
}

function requireWritable(target: string): void {
  if (!isReadOnly(target)) return;
  const message = `${target} is read-only, so nothing was written`;
  throw new WorkflowError('disk_failed', message, 'Make it writable and try again.');
}

/**
 * Replaces one board's files: temporary file, fsync, swap, folder fsync. A swap, unlike a rename,
 * leaves the old file to be looked at, so a save that came at the last moment is not lost.
 */
export class FileReplacer {
  /** Why the last write could not swap: null if it could, and undefined before the first. */
  swapFault: string | null | undefined;
  /** When the last few writes found their file edited. */
  private refusedAt: number[] = [];
  private steps = 0;

  /** `homeTag` keeps apart the temporary files of homes that share a document. */
  constructor(
    readonly homeTag: string,
    private readonly displacements: Displacements,
  ) {}

  /**
   * The write at index `decisive` is the commit point. Earlier writes are undone if it fails, and
   * recovery completes later ones.
   */
  prepare(writes: readonly FileWrite[], decisive: number): PendingWrite {
    return atOnce(this.preparing(writes, decisive));
  }

  *preparing(writes: readonly FileWrite[], decisive: number): Work<PendingWrite> {
    const planned = yield* map(writes, (write, at) => ({
      write,
      step: this.stepFor(write, at, decisive),
    }));
    const steps = planned.map(({ step }) => step);
    try {
      const files = yield* flatMap(planned, ({ write: { base, content, model }, step }) => {
        requireWritable(step.target);
        const like = statOf(step.target) ?? statOf(model ?? step.target);
        const backup =
          step.backup !== null && base ? [{ path: step.backup, content: base, like }] : [];
        return [...backup, { path: step.temporary, content, like }];
      });
      yield* writingNewFiles(files);
      yield* forEach(steps, (step) => (step.after = contentStamp(statOf(step.temporary))));
    } catch (error) {
      removeTemporaries(steps);
      throw error;
    }
    return {
      proof: { steps, decisive },
      ...commitInSteps(() => this.committing(planned, decisive)),
    };
  }

  /** Whether this is a temporary file of this board's. */
  isTemporary(name: string): boolean {
    return name.includes(`.${this.homeTag}-`) && name.endsWith('.tmp');
  }

  /** A new name for a save of this file that is set aside. Names sort by age. */
  asidePath(target: string): string {
    const count = String((this.steps += 1) % 1000).padStart(3, '0');
    return `${target}.saved-${this.homeTag}-${Date.now()}${count}`;
  }

  /** The file that a save which was set aside belongs to; undefined for any other file. */
  targetOf(path: string): string | undefined {
    return new RegExp(`^(.+)\\.saved-${this.homeTag}-\\d+$`, 's').exec(path)?.[1];
  }

  /** Finds out whether two files in this folder can be swapped, without touching the board's. */
  probe(folder: string): void {
    const stem = join(folder, `.probe.${this.homeTag}-${process.pid}`);
    const paths = [`${stem}-0.tmp`, `${stem}-1.tmp`] as const;
    try {
      for (const path of paths) fs.writeFileSync(path, '');
      this.swapFault = swapFiles(...paths);
    } finally {
      for (const path of paths) if (fs.existsSync(path)) fs.rmSync(path);
    }
  }

  private *committing(
    planned: readonly { write: FileWrite; step: Step }[],
    decisive: number,
  ): Work {
    const steps = planned.map(({ step }) => step);
    yield* forEach(planned.slice(1), ({ write, step }) => {
      if (!isCurrent(write, statOf(write.file.path))) this.giveWay(write, step);
    });
    for (const [at, { write, step }] of planned.entries()) {
      try {
        this.replace(write, step, at > decisive);
      } catch (error) {
        if (at <= decisive) takeBack(steps.slice(0, at));
        if (at <= decisive || !(error instanceof EditedMeanwhile)) throw error;
        // This is past the commit point, so keep the edit and save our text beside it.
        fs.renameSync(step.temporary, rescuePath(step.target));
      }
      // Up to the commit point the order matters. After it, one fsync serves a folder's files.
      const next = at > decisive ? steps[at + 1] : undefined;
      if (!next || dirname(next.target) !== dirname(step.target)) syncFolder(dirname(step.target));
      if (at % STRIDE === STRIDE - 1) yield;
    }
    removeBackups(steps);
  }

  private stepFor({ file, base }: FileWrite, at: number, decisive: number): Step {
    const target = realPathOf(file.path);
    // The index keeps apart files whose long names are cut to the same start.
    const name = `.${basename(target).slice(0, 60).toWellFormed()}.${this.homeTag}-${process.pid}-${at}`;
    const stem = join(dirname(target), name);
    const backup = at < decisive && base ? `${stem}.old.tmp` : null;
    const stats = statOf(target);
    const before = contentStamp(stats);
    const swap = { read: file.hadStats(stats) ? before : '', aside: this.asidePath(target) };
    return { temporary: `${stem}.tmp`, target, before, after: '', backup, swap };
  }

  /**
   * Refuses a write to a file that was edited, so that it is made again on the new text. If that
   * keeps happening, the write goes ahead, and the save is merged like any that a swap brings out.
   */
  private giveWay({ file, base }: FileWrite, { target }: Step): void {
    const now = performance.now();
    this.refusedAt = [...this.refusedAt.filter((at) => now - at < BUSY_MS), now];
    const isBusy = this.refusedAt.length > BUSY_REFUSALS;
    if (isBusy && base && file.content === base && !this.swapFault) return;
    throw new EditedMeanwhile(target);
  }

  private replace(write: FileWrite, step: Step, isDecided: boolean): void {
    const { file, content } = write;
    const { temporary, target } = step;
    let fd: number | null = null;
    try {
      if (file.content) fd = fs.openSync(target, 'r');
      const stats = fd === null ? undefined : fs.fstatSync(fd, { bigint: true });
      // The final stat follows the slow comparison, to shorten the race with a plain rename.
      const isAsRead = isCurrent(write, stats) && fullStamp(statOf(file.path)) === fullStamp(stats);
      if (!isAsRead && !isDecided) this.giveWay(write, step);
      const read = isAsRead ? contentStamp(stats) : '';
      if (stats) this.swapFault = swapFiles(temporary, target);
      let aside: string | undefined;
      if (stats && !this.swapFault) aside = clearSwapped(step, read);
      else if (isAsRead) fs.renameSync(temporary, target);
      else throw new EditedMeanwhile(target);
      if (aside) this.displacements.setAside(aside);
      else if (fd !== null) {
        this.displacements.replaced(target, fd, read);
        fd = null;
      }
      file.wrote(content, step.after);
    } catch (error) {
      throw systemCode(error) === 'ENOENT' ? new EditedMeanwhile(target) : error;
    } finally {
      if (fd !== null) fs.closeSync(fd);
    }
  }
}

/** Whether the step's new text is still in its temporary file. After a swap, the old text is. */
function isWaiting({ temporary, after, swap }: Step): boolean {
  const stats = statOf(temporary);
  return stats !== undefined && (!swap || contentStamp(stats) === after);
}

/** Deletes the file that a swap brought out if it is the one that was read, or says where it went. */
function clearSwapped(step: Step, read: string | undefined = step.swap?.read): string | undefined {
  const { temporary, after, swap } = step;
  const stats = statOf(temporary);
  if (!swap || !stats || contentStamp(stats) === after) return undefined;
  if (contentStamp(stats) === read) {
    fs.rmSync(temporary);
    return undefined;
  }
  fs.renameSync(temporary, swap.aside);
  return swap.aside;
}

export function isCurrent(
  { file, base }: Omit<FileWrite, 'content'>,
  stats?: fs.BigIntStats,
): boolean {
  return file.content === base && file.matches(stats);
}

/** Undoes renames, last first. It stops at a file edited since, which may rely on earlier ones. */
function takeBack(steps: readonly Step[]): void {
  for (const step of steps.toReversed()) {
    if (untouched(step) || isWaiting(step)) continue;
    if (contentStamp(statOf(step.target)) !== step.after) return;
    if (step.backup === null) fs.rmSync(step.target);
    else if (fs.existsSync(step.backup)) fs.renameSync(step.backup, step.target);
    else return;
    syncFolder(dirname(step.target));
  }
}

function removeBackups(steps: readonly Step[]): void {
  for (const { backup } of steps) if (backup !== null) fs.rmSync(backup, { force: true });
}

function removeTemporaries(steps: readonly Step[]): void {
  removeBackups(steps);
  for (const step of steps) fs.rmSync(step.temporary, { force: true });
}

function untouched(step: Step): boolean {
  return contentStamp(statOf(step.target)) === step.before;
}

/** A text that has left its temporary file was put in place, whatever has been done to the target since. */
function landed(proof: unknown): boolean {
  const { steps, decisive } = proofSchema.parse(proof);
  const step = steps[decisive];
  return step !== undefined && !isWaiting(step) && !untouched(step);
}

function finish(proof: unknown): void {
  const { steps } = proofSchema.parse(proof);
  for (const step of steps) {
    clearSwapped(step);
    if (isWaiting(step)) {
      fs.renameSync(step.temporary, untouched(step) ? step.target : rescuePath(step.target));
    }
    if (fs.existsSync(step.target)) syncFolder(dirname(step.target));
  }
  removeBackups(steps);
}

function abandon(proof: unknown): void {
  const { steps, decisive } = proofSchema.parse(proof);
  for (const step of steps) clearSwapped(step);
  if (!landed(proof)) takeBack(steps.slice(0, decisive));
  removeTemporaries(steps);
}

export const replacementRecovery: Recovery = { landed, finish, abandon };
