// The three-way merge of a board's files. It reads no disk and no clock.
import type { BoardConfig } from '../config.js';
import { mergeFolder } from './merge-folder.js';
import { mergeMarkdown } from './merge-markdown.js';
import { type FileSet, type Versions, isSameFile, pathsIn } from './versions.js';

export type MergedBoard = Pick<BoardConfig, 'backing' | 'path' | 'layout' | 'lanes'>;

/** The result holds only paths that were given, and lacks those that are to be deleted. */
export function mergeFiles(board: MergedBoard, versions: Versions<FileSet>): FileSet {
  const { base, ours, theirs } = versions;
  const paths = pathsIn(versions);
  const isSame = (one: FileSet, other: FileSet): boolean =>
    paths.every((path) => isSameFile(one.get(path), other.get(path)));
  if (isSame(base, ours) || isSame(ours, theirs)) return theirs;
  if (isSame(base, theirs)) return ours;
  return board.backing === 'files' ? mergeFolder(versions) : mergeMarkdown(board, versions);
}
