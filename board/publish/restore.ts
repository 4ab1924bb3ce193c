import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { syncFolder } from '../backings/durable.js';
import { inBatches } from './batches.js';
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
    const folders = new Set(group.map(([path]) => dirname(path)));
    for (const folder of folders) mkdirSync(folder, { recursive: true });
    await inBatches(group, async ([path, content]) => {
      const temporary = join(dirname(path), `.${basename(path)}.restoring`);
      rmSync(temporary, { force: true });
      await writeFile(temporary, content, { flag: 'wx', flush: true });
      // An editor that saves by rename may have put the file back meanwhile.
      if (!isAbsent(path)) return rmSync(temporary);
      renameSync(temporary, path);
      written.push(path);
    });
    for (const folder of folders) syncFolder(folder);
  }
  return written;
}
