import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { GitCall } from '../git/git.js';
import type { Repository } from './repository.js';

/** A repository, with a private folder that one piece of work at a time may fill. */
export interface Bench {
  readonly repository: Repository;
  readonly scratch: string;
}

/** Gives `work` an empty scratch folder, and the settings for a temporary index in it. */
export async function inScratch<T>(
  { scratch }: Bench,
  work: (aside: GitCall) => Promise<T>,
): Promise<T> {
  // An owner that was killed may have left its files here.
  await rm(scratch, { recursive: true, force: true });
  await mkdir(scratch);
  try {
    return await work({
      env: { GIT_INDEX_FILE: join(scratch, 'index') },
      config: ['core.splitIndex=false', 'core.sparseCheckout=false'],
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
