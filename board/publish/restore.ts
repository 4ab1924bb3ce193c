import { mkdirSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { syncFolder, writeNewFile } from '../backings/durable.js';
import { readFiles } from './blobs.js';
import { type OwnedPlace, anchorOf, boardEntriesIn } from './board-files.js';
import type { Bench } from './scratch.js';

/** Writes those of a commit's board files that are absent here, and gives their real paths. */
export async function restoreFiles(
  bench: Bench,
  board: OwnedPlace,
  commit: string,
  isAbsent: (path: string) => boolean,
): Promise<string[]> {
  const { repository } = bench;
  const entries = [...(await boardEntriesIn(repository, board, commit))];
  const absent = new Map(entries.filter(([name]) => isAbsent(repository.pathOf(name))));
  const files = [...(await readFiles(bench, absent))];
  const anchor = anchorOf(board);
  const written: string[] = [];
  // Until the anchor is back, nobody takes the rest for a board from which cards were deleted.
  for (const isAnchor of [false, true]) {
    const group = files.filter(([path]) => (path === anchor) === isAnchor);
    for (const [path, content] of group) {
      // Thousands of files must not hold up other boards' verbs.
      await setImmediate();
      if (!isAbsent(path)) continue;
      const temporary = join(dirname(path), `.${basename(path)}.restoring`);
      mkdirSync(dirname(path), { recursive: true });
      writeNewFile(temporary, [content]);
      renameSync(temporary, path);
      written.push(path);
    }
    for (const folder of new Set(group.map(([path]) => dirname(path)))) syncFolder(folder);
  }
  return written;
}
