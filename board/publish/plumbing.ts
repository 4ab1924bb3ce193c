// Writes index entries, trees and commits. No ref moves here.
import { type GitCall, inputOf } from '../git/git.js';
import type { Changes } from './entries.js';
import type { CommitText, Identity } from './message.js';
import type { Repository } from './repository.js';
import { type Bench, inScratch } from './scratch.js';

export interface NewCommit extends CommitText {
  readonly committer: Identity;
  readonly changes: Changes;
  /** When it was authored, if not now. */
  readonly date?: string;
  /** Makes it a merge, with this as its first parent. */
  readonly mergedInto?: string;
}

const UPDATE_INDEX = ['update-index', '--add', '-z', '--index-info'];

/** Sets these entries and no others, in the user's index unless `aside` names another. */
export async function setEntries(
  repository: Repository,
  changes: Changes,
  aside?: GitCall,
): Promise<void> {
  if (changes.size === 0) return;
  const removal = { mode: '0', blob: repository.idOf('blob', []) };
  // Removals go first, for a file that takes the name of a folder.
  const lines = [...changes]
    .toSorted(([, a], [, b]) => Number(a !== null) - Number(b !== null))
    .map(([name, entry]) => `${(entry ?? removal).mode} ${(entry ?? removal).blob}\t${name}`);
  await repository.git.run(UPDATE_INDEX, { ...aside, input: inputOf(lines) });
}

async function nextTree(repository: Repository, changes: Changes, aside: GitCall): Promise<string> {
  await setEntries(repository, changes, aside);
  // A partial clone lacks blobs, which must not be fetched for this.
  return repository.git.run(['write-tree', '--missing-ok'], aside);
}

/** The tree of a commit with these changes made to it. */
export function writeTree(bench: Bench, commit: string | null, changes: Changes): Promise<string> {
  return inScratch(bench, async (aside) => {
    if (commit !== null) await bench.repository.git.run(['read-tree', commit], aside);
    return nextTree(bench.repository, changes, aside);
  });
}

/** Stores commits one on top of the other and gives the last. */
export async function writeCommits<Parent extends string | null>(
  bench: Bench,
  parent: Parent,
  commits: readonly NewCommit[],
): Promise<Parent | string> {
  if (commits.length === 0) return parent;
  const { repository } = bench;
  return inScratch(bench, async (aside) => {
    if (parent !== null) await repository.git.run(['read-tree', parent], aside);
    let tip: Parent | string = parent;
    for (const { changes, author, committer, message, date, mergedInto } of commits) {
      const tree = await nextTree(repository, changes, aside);
      const parents: string[] = [mergedInto, tip].flatMap((id) => (id ? ['-p', id] : []));
      tip = await repository.git.run(['commit-tree', '--no-gpg-sign', ...parents, tree], {
        input: Buffer.from(message),
        config: ['i18n.commitEncoding=UTF-8'],
        env: {
          GIT_AUTHOR_NAME: author.name,
          GIT_AUTHOR_EMAIL: author.email,
          ...(date === undefined ? {} : { GIT_AUTHOR_DATE: date }),
          GIT_COMMITTER_NAME: committer.name,
          GIT_COMMITTER_EMAIL: committer.email,
        },
      });
    }
    return tip;
  });
}
