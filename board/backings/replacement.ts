import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { WorkflowError, systemCode } from '../model/errors.js';
import { EditedMeanwhile, type PendingWrite } from './backing.js';
import { datedSuffix, realPathOf, syncFolder, writeNewFile } from './durable.js';
import { contentStamp, fullStamp, statOf } from './stamp.js';
import type { TrackedFile } from './tracked-file.js';

export interface FileWrite {
  readonly file: TrackedFile;
  readonly content: readonly Buffer[];
}

/** A file that a rename has just taken the name from, still open. */
export interface Displaced {
  readonly file: TrackedFile;
  readonly fd: number;
  readonly stamp: string;
  readonly content: readonly Buffer[];
}

const proofSchema = z.object({
  steps: z.array(z.object({ temporary: z.string(), target: z.string(), before: z.string() })),
  decisive: z.number(),
});
type Step = z.infer<typeof proofSchema>['steps'][number];

/** Where text that could not be merged into a file is kept, for its author to look at. */
export function rescuePath(target: string): string {
  return `${target}.rescued-${datedSuffix()}`;
}

function requireWritable(target: string): void {
  // A rename would get past the file's own permissions, and so would root.
  const mode = Number(statOf(target)?.mode ?? 0o200);
  try {
    if ((mode & 0o222) !== 0) return accessSync(target, constants.W_OK);
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return;
    if (systemCode(error) !== 'EACCES') throw error;
  }
  const message = `${target} is read-only, so nothing was written`;
  throw new WorkflowError('disk_failed', message, 'Make it writable and try again.');
}

/** Replaces one board's files: temporary file, fsync, rename, folder fsync. */
export class FileReplacer {
  /** `homeTag` keeps apart the temporary files of homes that share a document. */
  constructor(
    private readonly homeTag: string,
    private readonly onDisplaced: (displaced: Displaced) => void,
  ) {}

  /**
   * The change has happened once the write at index `decisive` has. Writes before it must be
   * harmless alone; those after it are completed by recovery.
   */
  prepare(writes: readonly FileWrite[], decisive: number): PendingWrite {
    const planned = writes.map((write) => ({ write, step: this.stepFor(write.file) }));
    const steps = planned.map(({ step }) => step);
    try {
      for (const { write, step } of planned) {
        requireWritable(step.target);
        writeNewFile(step.temporary, write.content, statOf(step.target));
      }
    } catch (error) {
      removeTemporaries(steps);
      throw error;
    }
    const commit = (): void => {
      for (const { write, step } of planned) {
        this.swap(write, step);
        syncFolder(dirname(step.target));
      }
    };
    return { proof: { steps, decisive }, commit };
  }

  /** Removes what an owner that died before it recorded its intent left in a folder. */
  sweep(folder: string): void {
    if (!existsSync(folder)) return;
    for (const name of readdirSync(folder)) {
      if (name.includes(`.${this.homeTag}-`) && name.endsWith('.tmp')) {
        rmSync(join(folder, name), { force: true });
      }
    }
  }

  private stepFor(file: TrackedFile): Step {
    const target = realPathOf(file.path);
    const name = `.${basename(target).slice(0, 60)}.${this.homeTag}-${process.pid}.tmp`;
    return { temporary: join(dirname(target), name), target, before: contentStamp(statOf(target)) };
  }

  private swap({ file, content }: FileWrite, { temporary, target }: Step): void {
    let fd: number | null = null;
    try {
      if (file.content) fd = openSync(target, 'r');
      const stats = fd === null ? undefined : fstatSync(fd, { bigint: true });
      // The last look comes after the slow comparison, to keep the window before the rename small.
      if (!file.matches(stats) || fullStamp(statOf(file.path)) !== fullStamp(stats)) {
        throw new EditedMeanwhile(target);
      }
      renameSync(temporary, target);
      if (fd !== null && file.content) {
        this.onDisplaced({ file, fd, stamp: contentStamp(stats), content: file.content });
        fd = null;
      }
      file.wrote(content);
    } catch (error) {
      throw systemCode(error) === 'ENOENT' ? new EditedMeanwhile(target) : error;
    } finally {
      if (fd !== null) closeSync(fd);
    }
  }
}

function removeTemporaries(steps: readonly Step[]): void {
  for (const step of steps) rmSync(step.temporary, { force: true });
}

function untouched(step: Step): boolean {
  return contentStamp(statOf(step.target)) === step.before;
}

/** A temporary file that is gone was renamed, whatever has been done to the target since. */
export function replacementLanded(proof: unknown): boolean {
  const { steps, decisive } = proofSchema.parse(proof);
  const step = steps[decisive];
  return step !== undefined && !existsSync(step.temporary) && !untouched(step);
}

/** Completes a replacement that landed in part, without writing over an edit made since. */
export function finishReplacement(proof: unknown): void {
  for (const step of proofSchema.parse(proof).steps) {
    if (existsSync(step.temporary)) {
      renameSync(step.temporary, untouched(step) ? step.target : rescuePath(step.target));
    }
    if (existsSync(step.target)) syncFolder(dirname(step.target));
  }
}

/** Call only after the intent is dropped: until then these files prove that nothing landed. */
export function abandonReplacement(proof: unknown): void {
  removeTemporaries(proofSchema.parse(proof).steps);
}
