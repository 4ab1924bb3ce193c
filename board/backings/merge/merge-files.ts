// The three-way merge of a board's files. It reads no disk and no clock.
import type { BoardConfig } from '../config.js';

/** One version of some of a board's files, by path. A file that it lacks has no entry. */
export type FileSet = ReadonlyMap<string, Buffer>;

export interface Versions {
  readonly base: FileSet;
  readonly ours: FileSet;
  /** The published side, which wins ties. */
  readonly theirs: FileSet;
}

export function isSameFile(one: Buffer | undefined, other: Buffer | undefined): boolean {
  return one && other ? one.equals(other) : one === other;
}

export function mergeFiles(
  config: Pick<BoardConfig, 'backing' | 'path' | 'layout' | 'lanes'>,
  { base, ours, theirs }: Versions,
): FileSet {
  const merged = new Map<string, Buffer>();
  for (const path of new Set([...ours.keys(), ...theirs.keys()])) {
    const [was, own, published] = [base.get(path), ours.get(path), theirs.get(path)];
    const isOursOnly = isSameFile(was, published) || isSameFile(own, published);
    if (!isOursOnly && !isSameFile(was, own)) throw new Error(`cannot merge ${config.path}`);
    const content = isOursOnly ? own : published;
    if (content) merged.set(path, content);
  }
  return merged;
}
