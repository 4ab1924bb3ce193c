import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { statOf } from '../backings/stamp.js';
import { type Git, fieldsOf, inputOf } from './git.js';
import type { CommitText, Identity } from './message.js';

export interface Entry {
  readonly mode: string;
  readonly blob: string;
}

/** Files by git's name for them. */
export type Entries = ReadonlyMap<string, Entry>;

export interface IndexEntry extends Entry {
  readonly isUnmerged: boolean;
  readonly hasCrlf: boolean;
}

const LITERAL = { GIT_LITERAL_PATHSPECS: '1' };

export function isSameEntry(first: Entry | undefined, second: Entry | undefined): boolean {
  return first?.mode === second?.mode && first?.blob === second?.blob;
}

export async function entriesIn(
  git: Git,
  commit: string | null,
  names: readonly string[],
): Promise<Entries> {
  if (commit === null || names.length === 0) return new Map();
  const output = await git.run(['ls-tree', '-z', commit, '--', ...names], { env: LITERAL });
  return new Map(
    fieldsOf(output).map((line) => {
      const [, mode = '', blob = '', name = ''] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(line) ?? [];
      return [name, { mode, blob }];
    }),
  );
}

export async function entriesInIndex(
  git: Git,
  names: readonly string[],
): Promise<ReadonlyMap<string, IndexEntry>> {
  if (names.length === 0) return new Map();
  const args = ['ls-files', '-z', '--stage', '--eol', '--', ...names];
  return new Map(
    fieldsOf(await git.run(args, { env: LITERAL })).map((line) => {
      const [, mode = '', blob = '', stage, eol, name = ''] =
        /^(\d+) (\w+) (\d)\ti\/(\S*)[^\t]*\t(.*)$/s.exec(line) ?? [];
      const hasCrlf = eol === 'crlf' || eol === 'mixed';
      return [name, { mode, blob, isUnmerged: stage !== '0', hasCrlf }];
    }),
  );
}

/** What `git add` would make of this content: line ends and filters apply. */
export async function entryFor(
  git: Git,
  file: { name: string; path: string; content: readonly Buffer[] },
  staged: IndexEntry | undefined,
  shouldStore: boolean,
): Promise<Entry> {
  const args = ['hash-object', ...(shouldStore ? ['-w'] : []), '--stdin', `--path=${file.name}`];
  // `git add` spares a file that is tracked with CRLF, but hash-object does not read the index.
  const config = ['core.safecrlf=false', ...(staged?.hasCrlf ? ['core.autocrlf=false'] : [])];
  const blob = await git.run(args, { input: Buffer.concat(file.content), config });
  if (staged?.mode.startsWith('100')) return { mode: staged.mode, blob };
  const isExecutable = ((statOf(file.path)?.mode ?? 0n) & 0o100n) !== 0n;
  return { mode: isExecutable ? '100755' : '100644', blob };
}

function indexInfo(entries: Entries): Buffer {
  return inputOf([...entries].map(([name, { mode, blob }]) => `${mode} ${blob}\t${name}`));
}

// With nothing on its output, simple-git waits 50 ms for a command; `--verbose` avoids that.
const UPDATE_INDEX = ['update-index', '--verbose', '--add', '-z', '--index-info'];

/** Sets these entries of the user's index and no others. */
export async function stageEntries(git: Git, entries: Entries): Promise<void> {
  if (entries.size > 0) await git.run(UPDATE_INDEX, { input: indexInfo(entries) });
}

export interface NewCommit extends CommitText {
  readonly committer: Identity;
  readonly changes: Entries;
}

/** Stores commits one on top of the other and gives the last. No ref moves. */
export async function writeCommits(
  git: Git,
  parent: string | null,
  commits: readonly NewCommit[],
  privateFolder: string,
): Promise<string | null> {
  if (commits.length === 0) return parent;
  // An owner that was killed may have left its temporary index here.
  rmSync(privateFolder, { recursive: true, force: true });
  mkdirSync(privateFolder, { recursive: true });
  const aside = {
    env: { GIT_INDEX_FILE: join(privateFolder, 'index') },
    config: ['core.splitIndex=false'],
  };
  try {
    if (parent !== null) await git.run(['read-tree', parent], aside);
    let tip = parent;
    for (const { changes, author, committer, message } of commits) {
      await git.run(UPDATE_INDEX, { ...aside, input: indexInfo(changes) });
      // A partial clone lacks blobs, which must not be fetched for this.
      const tree = await git.run(['write-tree', '--missing-ok'], aside);
      tip = await git.run(['commit-tree', '--no-gpg-sign', ...(tip ? ['-p', tip] : []), tree], {
        input: Buffer.from(message),
        config: ['i18n.commitEncoding=UTF-8'],
        env: {
          GIT_AUTHOR_NAME: author.name,
          GIT_AUTHOR_EMAIL: author.email,
          GIT_COMMITTER_NAME: committer.name,
          GIT_COMMITTER_EMAIL: committer.email,
        },
      });
    }
    return tip;
  } finally {
    rmSync(privateFolder, { recursive: true, force: true });
  }
}

/** Fails unless the branch is still at `from`. */
export async function moveBranch(
  git: Git,
  branch: string,
  from: string | null,
  to: string,
): Promise<void> {
  const reason = 'supercode: commit the board';
  await git.run(['update-ref', '-m', reason, `refs/heads/${branch}`, to, from ?? '']);
}
