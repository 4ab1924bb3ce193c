// Reads what git holds for some files: in a commit, in the index, and between two commits.
import { dirname } from 'node:path';
import { type Git, fieldsOf } from '../git/git.js';
import type { Repository } from './repository.js';

export interface Entry {
  readonly mode: string;
  readonly blob: string;
}

/** Files by git's name for them. */
export type Entries = ReadonlyMap<string, Entry>;

/** Entries to set; null removes one. */
export type Changes = ReadonlyMap<string, Entry | null>;

export interface Change {
  readonly before: Entry | null;
  readonly after: Entry | null;
}

export type Difference = ReadonlyMap<string, Change>;

interface IndexEntry extends Entry {
  readonly isUnmerged: boolean;
  readonly hasCrlf: boolean;
}

export type IndexEntries = ReadonlyMap<string, IndexEntry>;

/** Git tries each name on each entry, so past this many it is cheaper to list their folders. */
const MOST_NAMED = 64;

const LITERAL = { GIT_LITERAL_PATHSPECS: '1' };

export function isSameEntry(first?: Entry | null, second?: Entry | null): boolean {
  return first?.mode === second?.mode && first?.blob === second?.blob;
}

export function sideOf(difference: Difference, side: keyof Change): Changes {
  return new Map([...difference].map(([name, change]) => [name, change[side]]));
}

function foldersOf(names: readonly string[]): string[] {
  return [...new Set(names.map((name) => dirname(name)))];
}

function only<T>(names: readonly string[], entries: ReadonlyMap<string, T>): Map<string, T> {
  const wanted = new Set(names);
  return new Map([...entries].filter(([name]) => wanted.has(name)));
}

async function listTree(git: Git, commit: string, paths: readonly string[]): Promise<Entries> {
  const output = await git.run(['ls-tree', '-z', commit, '--', ...paths], { env: LITERAL });
  return new Map(
    fieldsOf(output).flatMap((line) => {
      const [, mode = '', blob = '', name] = /^(\d+) blob (\w+)\t(.*)$/s.exec(line) ?? [];
      return name === undefined ? [] : [[name, { mode, blob }]];
    }),
  );
}

async function listIndex(git: Git, args: readonly string[]): Promise<IndexEntries> {
  return new Map(
    fieldsOf(await git.run(['ls-files', '-z', '--stage', ...args])).map((line) => {
      const [, mode = '', blob = '', stage, eol, name = ''] =
        /^(\d+) (\w+) (\d)\t(?:i\/(\S*) +w\/[^\t]*\t)?(.*)$/s.exec(line) ?? [];
      const hasCrlf = eol === 'crlf' || eol === 'mixed';
      return [name, { mode, blob, isUnmerged: stage !== '0', hasCrlf }];
    }),
  );
}

/** Makes a name match only itself, in a pathspec or an ignore file. */
export function escapeGlob(name: string): string {
  return name.replaceAll(/[\\*?[ ]/g, '\\$&');
}

function childrenOf(folder: string): string {
  return folder === '.' ? ':(glob)*' : `:(glob)${escapeGlob(folder)}/*`;
}

/** The files directly in these folders; `.` is the top. */
export async function folderEntriesIn(
  git: Git,
  commit: string | null,
  folders: readonly string[],
): Promise<Entries> {
  if (commit === null || folders.length === 0) return new Map();
  const paths = folders.map((folder) => `${folder}/`);
  return listTree(git, commit, paths);
}

export async function folderEntriesInIndex(git: Git, folders: readonly string[]): Promise<Entries> {
  return folders.length === 0 ? new Map() : listIndex(git, ['--', ...folders.map(childrenOf)]);
}

export async function entriesIn(
  git: Git,
  commit: string | null,
  names: readonly string[],
): Promise<Entries> {
  if (commit === null || names.length === 0) return new Map();
  if (names.length <= MOST_NAMED) return listTree(git, commit, names);
  return only(names, await folderEntriesIn(git, commit, foldersOf(names)));
}

export async function entriesInIndex(git: Git, names: readonly string[]): Promise<IndexEntries> {
  if (names.length === 0) return new Map();
  const paths =
    names.length <= MOST_NAMED
      ? names.map((name) => `:(literal)${name}`)
      : foldersOf(names).map(childrenOf);
  return only(names, await listIndex(git, ['--eol', '--', ...paths]));
}

function entryOf(mode: string = '0', blob: string = ''): Entry | null {
  return Number(mode) === 0 ? null : { mode, blob };
}

/** Null stands for a commit with no files. */
export async function differenceBetween(
  repository: Repository,
  from: string | null,
  to: string | null,
): Promise<Difference> {
  const difference = new Map<string, Change>();
  if (from === to) return difference;
  const trees = [from, to].map((commit) => commit ?? repository.idOf('tree', []));
  const flags = ['-r', '-z', '--raw', '--no-abbrev', '--no-renames', '--ignore-submodules=none'];
  const fields = fieldsOf(await repository.git.run(['diff-tree', ...flags, ...trees]));
  for (let at = 0; at < fields.length; at += 2) {
    const [oldMode, newMode, oldBlob, newBlob] = (fields[at] ?? '').slice(1).split(' ');
    const change = { before: entryOf(oldMode, oldBlob), after: entryOf(newMode, newBlob) };
    difference.set(fields[at + 1] ?? '', change);
  }
  return difference;
}
