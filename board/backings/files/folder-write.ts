// A write to several files of one folder. The first rename is the commit point, and recovery
// completes the rest from the proof. `FileReplacer` replaces existing files. Files that are added
// or removed are handled here, with one fsync of the folder for all of them.
import { renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import type { Family } from '../../model/card.js';
import { joined } from '../../model/content.js';
import { WorkflowError } from '../../model/errors.js';
import { type Work, STRIDE, forEach, map } from '../../model/work.js';
import {
  EditedMeanwhile,
  type FamilyChange,
  type PendingWrite,
  type Recovery,
  commitInSteps,
  stepsToCommit,
} from '../backing.js';
import { realPathOf, syncFolder, writingNewFiles } from '../durable.js';
import type { Rank } from '../rank.js';
import { type FileReplacer, isCurrent, replacementRecovery, rescuePath } from '../replacement.js';
import { type TrackedFile, contentStamp, statOf } from '../tracked-file.js';
import { type FileVersion, NO_FILE, firstVersion, nameFor, nextVersion } from './card-file.js';
import type { CardFolder, FolderEntry } from './card-folder.js';

function changedVersion(
  { file, shown }: FolderEntry,
  change: FamilyChange,
  rank?: Rank,
): FileVersion {
  const { after, rewrite } = change;
  if (!after) return NO_FILE;
  const next = nextVersion(file.path, shown, after, rewrite, rank);
  const isSame = joined(next.content ?? []).equals(joined(shown.content ?? []));
  return isSame ? { ...next, content: shown.content } : next;
}

/**
 * The new version of each file, by name. It changes nothing, so that a refusal leaves no trace. New
 * cards are numbered from `firstOrder`, and those that move get their `ranks`.
 */
export function* planVersions(
  changes: readonly FamilyChange[],
  folder: CardFolder,
  entryOf: (family: Family) => FolderEntry,
  firstOrder: number,
  ranks: ReadonlyMap<FolderEntry, Rank> | undefined,
): Work<Map<string, FileVersion>> {
  const plan = new Map<string, FileVersion>();
  const given = new Set<string>();
  let order = firstOrder;

  const isFree = (name: string): boolean => {
    if (given.has(name.toLowerCase())) return false;
    const entry = folder.entries.get(name);
    if (!entry) return !folder.isTaken(name);
    const version = plan.get(name) ?? entry.shown;
    if (version === NO_FILE || version.family) return version === NO_FILE;
    // Under another name the new card would be a duplicate as soon as this file is repaired.
    const message = `${entry.file.path} is broken and is in the way, so nothing was written`;
    throw new WorkflowError('unwritable', message, 'Correct or remove that file and try again.');
  };

  const add = (change: FamilyChange): void => {
    const { before, after } = change;
    if (before) {
      const entry = entryOf(before);
      if (plan.has(entry.name)) throw new Error(`${before[0].id} is changed twice in one step`);
      plan.set(entry.name, changedVersion(entry, change, ranks?.get(entry)));
    } else if (after) {
      let name = nameFor(after[0].id);
      for (let copy = 2; !isFree(name); copy += 1) name = nameFor(after[0].id, copy);
      given.add(name.toLowerCase());
      plan.set(name, firstVersion(`${folder.path}/${name}`, after, order));
      order += 1;
    }
  };
  yield* forEach(changes, add, 'Changing');
  return plan;
}

const moveSchema = z.object({
  /** `add` renames the temporary file to the target; `remove` renames the target over it. */
  action: z.enum(['add', 'remove']),
  temporary: z.string(),
  target: z.string(),
  /** The target's stamp before the write. */
  before: z.string(),
});
const proofSchema = z.object({
  kind: z.literal('files'),
  replacement: z.unknown(),
  moves: z.array(moveSchema),
});
type Move = z.infer<typeof moveSchema>;

/** The temporary file of a removal is empty until the target is renamed over it. */
function isWaiting({ action, temporary }: Move): boolean {
  const stats = statOf(temporary);
  return stats !== undefined && (action === 'add' || stats.size === 0n);
}

function isUntouched({ target, before }: Move): boolean {
  return contentStamp(statOf(target)) === before;
}

/** Safe to repeat. Returns false if the target was edited since, and so was left alone. */
function complete(move: Move): boolean {
  const { action, temporary, target, before } = move;
  const isDue = isWaiting(move) && isUntouched(move);
  if (isDue && action === 'add') renameSync(temporary, target);
  else if (isDue) renameSync(target, temporary);
  const left = statOf(temporary);
  if (!left) return isDue;
  if (action === 'remove' && (left.size === 0n || contentStamp(left) === before)) {
    rmSync(temporary);
    return isDue;
  }
  // Either our new file found its name taken, or a save reached the old one as it was removed.
  renameSync(temporary, statOf(target) ? rescuePath(target) : target);
  return false;
}

function syncFolderOf([move]: readonly Move[]): void {
  if (move && statOf(dirname(move.target))) syncFolder(dirname(move.target));
}

function removeTemporaries(moves: readonly Move[]): void {
  for (const { temporary } of moves) rmSync(temporary, { force: true });
}

/**
 * Prepares to store the version that each entry shows. New files get the mode and owner of
 * `boardFile`, and no write is made once it has changed.
 */
export function* prepareFolderWrite(
  entries: readonly FolderEntry[],
  boardFile: TrackedFile,
  replacer: FileReplacer,
): Work<PendingWrite> {
  const changes = entries.map(({ file, saved, shown }) => {
    return { file, base: saved.content, content: shown.content };
  });
  const marker = { file: boardFile, base: boardFile.content };
  const folder = realPathOf(dirname(boardFile.path));
  const replaced = changes.flatMap(({ file, base, content }) =>
    base && content ? [{ file, base, content }] : [],
  );
  const moved = changes.filter(({ base, content }) => !base || !content);
  const moves = yield* map(moved, ({ file, content }, at): Move => {
    const target = join(folder, basename(file.path));
    const temporary = join(folder, `.move.${replacer.homeTag}-${process.pid}-${at}.tmp`);
    const before = contentStamp(content ? undefined : statOf(target));
    return { action: content ? 'add' : 'remove', temporary, target, before };
  });
  let replacement: PendingWrite | null = null;
  try {
    const like = statOf(boardFile.path);
    const writable = like && Object.assign(like, { mode: like.mode | 0o200n });
    const files = moves.map(({ temporary }, at) => ({
      path: temporary,
      content: moved[at]?.content ?? [],
      like: writable,
    }));
    yield* writingNewFiles(files);
    if (replaced.length > 0) replacement = yield* replacer.preparing(replaced, 0);
    // A power cut must not keep the first rename and lose the files that complete the write.
    if (changes.length > 1) syncFolder(folder);
  } catch (error) {
    if (replacement) replacementRecovery.abandon(replacement.proof);
    removeTemporaries(moves);
    throw error;
  }
  function* committing(): Work {
    // Check the first file to be renamed last, to shorten the race with its rename.
    yield* forEach([marker, ...moved.toReversed()], (change) => {
      if (!isCurrent(change, statOf(change.file.path))) throw new EditedMeanwhile(change.file.path);
    });
    if (replacement) yield* stepsToCommit(replacement);
    for (const [at, move] of moves.entries()) {
      const isDecisive = at === 0 && !replacement;
      if (isDecisive && !(isWaiting(move) && isUntouched(move)))
        throw new EditedMeanwhile(move.target);
      const done = complete(move) ? moved[at] : undefined;
      if (done?.content) done.file.wrote(done.content);
      else if (done) done.file.content = null;
      if (isDecisive && moves.length > 1) syncFolder(folder);
      if (at % STRIDE === STRIDE - 1) yield;
    }
    syncFolderOf(moves);
  }
  return {
    proof: { kind: 'files', replacement: replacement?.proof ?? null, moves },
    ...commitInSteps(committing),
  };
}

export const folderRecovery: Recovery = {
  landed(proof: unknown): boolean {
    const { replacement, moves } = proofSchema.parse(proof);
    if (replacement !== null) return replacementRecovery.landed(replacement);
    return moves.some((move) => !isWaiting(move) && !isUntouched(move));
  },

  finish(proof: unknown): void {
    const { replacement, moves } = proofSchema.parse(proof);
    if (replacement !== null) replacementRecovery.finish(replacement);
    for (const move of moves) complete(move);
    syncFolderOf(moves);
  },

  abandon(proof: unknown): void {
    const { replacement, moves } = proofSchema.parse(proof);
    if (replacement !== null) replacementRecovery.abandon(replacement);
    removeTemporaries(moves);
  },
};
