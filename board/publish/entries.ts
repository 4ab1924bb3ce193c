// Reads and writes what git holds for some files: index entries, trees, diffs and commits. Nothing
// here moves a ref.
import { createHash, randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { statOf } from '../backings/tracked-file.js';
import { type Git, type GitCall, fieldsOf, inputOf } from '../git/git.js';
import { byteLength } from '../model/content.js';

export interface TreeEntry {
  readonly mode: string;
  readonly blob: string;
}

/** Entries by file name. */
export type TreeEntries = ReadonlyMap<string, TreeEntry>;

/** Entries to set; null removes one. */
export type TreeChanges = ReadonlyMap<string, TreeEntry | null>;

export interface FileDiff {
  readonly before: TreeEntry | null;
  readonly after: TreeEntry | null;
}

export type TreeDiff = ReadonlyMap<string, FileDiff>;

interface IndexEntry extends TreeEntry {
  readonly isUnmerged: boolean;
  readonly hasCrlf: boolean;
}

export type IndexEntries = ReadonlyMap<string, IndexEntry>;

/** Git matches every pathspec against every entry, so for more names their folders are listed. */
const MOST_NAMED = 64;

const LITERAL = { GIT_LITERAL_PATHSPECS: '1' };

export function isSameEntry(first?: TreeEntry | null, second?: TreeEntry | null): boolean {
  return first?.mode === second?.mode && first?.blob === second?.blob;
}

export function sideOf(diff: TreeDiff, side: keyof FileDiff): TreeChanges {
  return new Map([...diff].map(([name, change]) => [name, change[side]]));
}

/** Innermost first, without the repository's root. */
export function foldersAbove(name: string): string[] {
  const folder = dirname(name);
  return folder === '.' ? [] : [folder, ...foldersAbove(folder)];
}

function foldersOf(names: readonly string[]): string[] {
  return [...new Set(names.map((name) => dirname(name)))];
}

function only<T>(names: readonly string[], entries: ReadonlyMap<string, T>): Map<string, T> {
  const wanted = new Set(names);
  return new Map([...entries].filter(([name]) => wanted.has(name)));
}

/** Makes a name match only itself, in a pathspec or an ignore file. */
export function escapeGlob(name: string): string {
  return name.replaceAll(/[\\*?[ ]/g, '\\$&');
}

function childrenOf(folder: string): string {
  return folder === '.' ? ':(glob)*' : `:(glob)${escapeGlob(folder)}/*`;
}

function entryOf(mode: string = '0', blob: string = ''): TreeEntry | null {
  return Number(mode) === 0 ? null : { mode, blob };
}

export interface GitIdentity {
  readonly name: string;
  readonly email: string;
}

export interface NewCommit {
  readonly author: GitIdentity;
  readonly message: string;
  readonly committer: GitIdentity;
  readonly changes: TreeChanges;
  /** When it was authored, if not now. */
  readonly date?: string;
  /** The first parent, for a merge commit. */
  readonly mergedInto?: string;
}

export abstract class Plumbing {
  protected constructor(
    readonly git: Git,
    readonly hashName: string,
    private readonly scratch: string | undefined,
  ) {}

  /** Runs a command whose answer depends only on these objects, unless that answer is known. */
  abstract askAbout(
    objects: readonly string[],
    args: readonly string[],
    call?: GitCall,
  ): Promise<string>;

  /** The id that git gives an object with exactly this content. */
  idOf(type: 'blob' | 'tree', content: readonly Buffer[]): string {
    const hash = createHash(this.hashName).update(`${type} ${byteLength(content)}\0`);
    for (const slice of content) hash.update(slice);
    return hash.digest('hex');
  }

  /** Gives `work` an empty folder, and the settings that make git use a temporary index in it. */
  async inScratch<T>(work: (folder: string, temporaryIndex: GitCall) => Promise<T>): Promise<T> {
    // `git clean -x` deletes the home. The last edits are committed without recreating it.
    const folder =
      this.scratch !== undefined && statOf(this.scratch)
        ? join(this.scratch, 'work')
        : join(tmpdir(), `supercode-${randomUUID()}`);
    // An owner that was killed may have left its files here.
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder, { mode: 0o700 });
    try {
      return await work(folder, {
        env: { GIT_INDEX_FILE: join(folder, 'index') },
        config: ['core.splitIndex=false', 'core.sparseCheckout=false'],
      });
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** The files at these paths. A path that ends in `/` gives the files directly in that folder. */
  async listTree(commit: string | null, paths: readonly string[]): Promise<TreeEntries> {
    if (commit === null || paths.length === 0) return new Map();
    const args = ['ls-tree', '-z', commit, '--', ...paths];
    const output = await this.askAbout([commit], args, { env: LITERAL });
    return new Map(
      fieldsOf(output).flatMap((line) => {
        const [, mode = '', blob = '', name] = /^(\d+) blob (\w+)\t(.*)$/s.exec(line) ?? [];
        return name === undefined ? [] : [[name, { mode, blob }]];
      }),
    );
  }

  /** The files directly in these folders; `.` is the repository's root. */
  async folderEntriesInIndex(folders: readonly string[]): Promise<TreeEntries> {
    return folders.length === 0 ? new Map() : this.listIndex(['--', ...folders.map(childrenOf)]);
  }

  async entriesIn(commit: string | null, names: readonly string[]): Promise<TreeEntries> {
    const paths = names.length <= MOST_NAMED ? names : foldersOf(names).map((name) => `${name}/`);
    return only(names, await this.listTree(commit, paths));
  }

  async entriesInIndex(names: readonly string[]): Promise<IndexEntries> {
    if (names.length === 0) return new Map();
    const paths =
      names.length <= MOST_NAMED
        ? names.map((name) => `:(literal)${name}`)
        : foldersOf(names).map(childrenOf);
    return only(names, await this.listIndex(['--eol', '--', ...paths]));
  }

  /** Null stands for an empty tree. */
  async diffBetween(from: string | null, to: string | null): Promise<TreeDiff> {
    const diff = new Map<string, FileDiff>();
    if (from === to) return diff;
    const trees = [from, to].map((commit) => commit ?? this.idOf('tree', []));
    const flags = ['-r', '-z', '--raw', '--no-abbrev', '--no-renames', '--ignore-submodules=none'];
    const fields = fieldsOf(await this.askAbout(trees, ['diff-tree', ...flags, ...trees]));
    for (let at = 0; at < fields.length; at += 2) {
      const [oldMode, newMode, oldBlob, newBlob] = (fields[at] ?? '').slice(1).split(' ');
      const change = { before: entryOf(oldMode, oldBlob), after: entryOf(newMode, newBlob) };
      diff.set(fields[at + 1] ?? '', change);
    }
    return diff;
  }

  /** Sets these entries and no others, in the user's index unless a temporary one is given. */
  async setEntries(changes: TreeChanges, index?: GitCall): Promise<void> {
    if (changes.size === 0) return;
    const removal = { mode: '0', blob: this.idOf('blob', []) };
    // Removals go first, in case a file takes the name of a folder.
    const lines = [...changes]
      .toSorted(([, a], [, b]) => Number(a !== null) - Number(b !== null))
      .map(([name, entry]) => `${(entry ?? removal).mode} ${(entry ?? removal).blob}\t${name}`);
    const call = { ...index, input: inputOf(lines) };
    await this.git.run(['update-index', '--add', '-z', '--index-info'], call);
  }

  /** Stores the tree of a commit with these changes applied. */
  writeTree(commit: string | null, changes: TreeChanges): Promise<string> {
    return this.inScratch(async (_folder, index) => {
      if (commit !== null) await this.git.run(['read-tree', commit], index);
      return this.applyToIndex(changes, index);
    });
  }

  /** Stores commits one on top of the other, and returns the last. */
  async writeCommits<Parent extends string | null>(
    parent: Parent,
    commits: readonly NewCommit[],
  ): Promise<Parent | string> {
    if (commits.length === 0) return parent;
    return this.inScratch(async (_folder, index) => {
      if (parent !== null) await this.git.run(['read-tree', parent], index);
      let tip: Parent | string = parent;
      for (const { changes, author, committer, message, date, mergedInto } of commits) {
        const tree = await this.applyToIndex(changes, index);
        const parents: string[] = [mergedInto, tip].flatMap((id) => (id ? ['-p', id] : []));
        tip = await this.git.run(['commit-tree', '--no-gpg-sign', ...parents, tree], {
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

  private async listIndex(args: readonly string[]): Promise<IndexEntries> {
    return new Map(
      fieldsOf(await this.git.run(['ls-files', '-z', '--stage', ...args])).map((line) => {
        const [, mode = '', blob = '', stage, eol, name = ''] =
          /^(\d+) (\w+) (\d)\t(?:i\/(\S*) +w\/[^\t]*\t)?(.*)$/s.exec(line) ?? [];
        const hasCrlf = eol === 'crlf' || eol === 'mixed';
        return [name, { mode, blob, isUnmerged: stage !== '0', hasCrlf }];
      }),
    );
  }

  private async applyToIndex(changes: TreeChanges, index: GitCall): Promise<string> {
    await this.setEntries(changes, index);
    // A partial clone lacks blobs, which must not be fetched for this.
    return this.git.run(['write-tree', '--missing-ok'], index);
  }
}
