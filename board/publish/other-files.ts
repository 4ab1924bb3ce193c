// Brings the files that are no board's up to an incoming commit, as a fast-forward would.
import { lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import { statOf } from '../backings/stamp.js';
import { messageOf } from '../model/errors.js';
import { type Difference, entriesInIndex, sideOf } from './entries.js';
import type { Footing } from './footing.js';
import { oneLine } from './message.js';
import { writeTree } from './plumbing.js';
import type { Repository } from './repository.js';

/** Filters may have much to download, and a checkout that is cut off leaves a mess. */
const CHECKOUT_TIMEOUT_MS = 600_000;

/** How git says that the user's work is in the way. */
const REFUSAL = /would be|not uptodate|would lose|resolve your current index/;

/** What is on disk at a name, or in the place of a folder above it. */
function occupantOf(repository: Repository, name: string): string | null {
  const folder = dirname(name);
  if (folder !== '.' && !statOf(repository.pathOf(folder))?.isDirectory()) {
    return occupantOf(repository, folder);
  }
  return lstatSync(repository.pathOf(name), { throwIfNoEntry: false }) ? name : null;
}

export class OtherFiles {
  private constructor(
    private readonly footing: Footing,
    private readonly difference: Difference,
    private readonly tree: string,
  ) {}

  static async toChange(footing: Footing, difference: Difference): Promise<OtherFiles> {
    // The boards' entries stay as they are in this tree, so git leaves their files alone.
    const tree = await writeTree(footing, footing.tip, sideOf(difference, 'after'));
    return new OtherFiles(footing, difference, tree);
  }

  /** What of the user's an update would overwrite; null when nothing. */
  async objection(): Promise<string | null> {
    const { repository } = this.footing;
    const { git } = repository;
    // Git would overwrite an ignored file without a word.
    const occupants = [...this.difference]
      .flatMap(([name, { before }]) => (before ? [] : (occupantOf(repository, name) ?? [])))
      .filter((name) => !this.difference.get(name)?.before);
    const staged = await entriesInIndex(git, occupants);
    const untracked = occupants.find((name) => !staged.has(name));
    if (untracked !== undefined) return `${oneLine(untracked)} would be overwritten`;
    // A file that was only touched would count as changed.
    await git.run(['update-index', '-q', '--unmerged', '--refresh'], { mayFindNothing: true });
    return this.readTree(['--dry-run']);
  }

  /** Changes all of the files, or none and says why. Doing it again changes nothing. */
  update(): Promise<string | null> {
    return this.readTree([]);
  }

  private async readTree(flags: readonly string[]): Promise<string | null> {
    const { repository, tip } = this.footing;
    const trees = [tip ?? repository.idOf('tree', []), this.tree];
    const args = ['read-tree', '-m', '-u', '--no-recurse-submodules', ...flags, ...trees];
    try {
      await repository.git.run(args, { timeoutMs: CHECKOUT_TIMEOUT_MS });
      return null;
    } catch (error) {
      if (REFUSAL.test(messageOf(error))) return messageOf(error);
      throw error;
    }
  }
}
