// Lists every kind of backing, and hands each job to a board's own kind. Nothing else outside their
// folders names one.
import type { BackingName } from '../contract/backing-names.js';
import { type Work, atOnce } from '../model/work.js';
import type { Backing, Recovery } from './backing.js';
import type { BackingDescriptor, StoreConfig } from './descriptor.js';
import { files } from './files/descriptor.js';
import { markdown } from './markdown/descriptor.js';
import { type FileSet, type Versions, each, isSameFile, pathsIn } from './merge/versions.js';
import { renamesRecovery } from './renames.js';
import { replacementRecovery } from './replacement.js';
import { sqlite } from './sqlite/descriptor.js';
import { mergeWorkflow } from './workflow-file/merge-workflow.js';
import { isWorkflowFile, workflowPathOf } from './workflow-file/place.js';

export const BACKINGS: Readonly<Record<BackingName, BackingDescriptor>> = {
  markdown,
  files,
  sqlite,
};

export const ALL_BACKINGS: readonly BackingDescriptor[] = Object.values(BACKINGS);
export const DEFAULT_BACKING: BackingDescriptor = markdown;

export function openBacking(config: StoreConfig, tag: string): Backing {
  return BACKINGS[config.backing].open(config, tag);
}

/** Where the board's workflow file is or would be. */
export function workflowFileOf({ backing, path }: StoreConfig): string {
  return workflowPathOf({ path, isFolder: BACKINGS[backing].isFolder });
}

/** What can finish or undo the interrupted write that left this proof. */
export function recoveryOf(proof: unknown): Recovery {
  const { kind } = proof as { kind?: string };
  if (kind === 'renames') return renamesRecovery;
  return ALL_BACKINGS.find(({ name }) => name === kind)?.recovery ?? replacementRecovery;
}

/** A three-way merge. The result holds only paths that were given, and none to be deleted. */
export function mergeFiles(board: StoreConfig, versions: Versions<FileSet>): FileSet {
  return atOnce(mergingFiles(board, versions));
}

export function* mergingFiles(board: StoreConfig, versions: Versions<FileSet>): Work<FileSet> {
  const path = pathsIn(versions).find(isWorkflowFile);
  if (path === undefined) return yield* mergeStore(board, versions);
  const others = each(versions, (set) => new Map([...set].filter(([one]) => one !== path)));
  const workflow = mergeWorkflow(each(versions, (set) => set.get(path)));
  return new Map([
    ...(yield* mergeStore(board, others)),
    ...(workflow ? [[path, workflow] as const] : []),
  ]);
}

function* mergeStore(board: StoreConfig, versions: Versions<FileSet>): Work<FileSet> {
  const { base, ours, theirs } = versions;
  const paths = pathsIn(versions);
  const isSame = (one: FileSet, other: FileSet): boolean =>
    paths.every((path) => isSameFile(one.get(path), other.get(path)));
  if (isSame(base, ours) || isSame(ours, theirs)) return theirs;
  if (isSame(base, theirs)) return ours;
  const { git, name } = BACKINGS[board.backing];
  if (!git) throw new Error(`a ${name} board has no files to merge`);
  return yield* git.merging(board, versions);
}
