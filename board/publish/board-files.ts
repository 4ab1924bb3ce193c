// Decides which of a repository's files belong to a board, and turns them into blobs and back as
// `git add` and a checkout would: line ends and filters apply.
import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { BOARD_FILE } from '../backings/backing.js';
import { realPathOf, syncFolder } from '../backings/durable.js';
import type { FileSet } from '../backings/merge/versions.js';
import { statOf } from '../backings/tracked-file.js';
import { fieldsOf, inputOf } from '../git/git.js';
import { joined } from '../model/content.js';
import { WorkflowError } from '../model/errors.js';
import {
  type FileDiff,
  type IndexEntries,
  type TreeChanges,
  type TreeDiff,
  type TreeEntries,
  foldersAbove,
} from './entries.js';
import type { Repository } from './repository.js';
import type { BoardPlace, PublishMode, PublishedBoard } from './types.js';

export type OwnedPlace = BoardPlace & Pick<PublishedBoard, 'owns'>;

/** The real path of the document, or of a folder's board file. Without it there is no board. */
export function mainFileOf({ path, isFolder }: BoardPlace): string {
  return realPathOf(isFolder ? join(path, BOARD_FILE) : path);
}

function shareBranch(first: PublishMode, second: PublishMode): boolean {
  const branch = first.branch ?? second.branch;
  return first.kind === second.kind && branch === (second.branch ?? branch);
}

export interface DiffByBoard {
  readonly boards: ReadonlyMap<PublishedBoard, TreeDiff>;
  /** The files that belong to no board. */
  readonly others: TreeDiff;
}

/** Says which board on this branch a file belongs to. Answers are cached, for long histories. */
export class BoardFiles {
  private readonly answers = new Map<string, PublishedBoard | null>();

  constructor(
    private readonly repository: Repository,
    private readonly board: PublishedBoard,
  ) {}

  /** Whether any of these files belongs to this publisher's board. */
  hasOwn(names: readonly string[]): boolean {
    return names.some((name) => this.boardOf(name) === this.board);
  }

  boardOf(name: string): PublishedBoard | null {
    const known = this.answers.get(name);
    if (known !== undefined) return known;
    const path = this.repository.pathOf(name);
    const owner = this.board.owns(path) ? this.board : this.board.otherBoardOwning(path);
    const answer = owner && shareBranch(owner.mode, this.board.mode) ? owner : null;
    this.answers.set(name, answer);
    return answer;
  }

  split(diff: TreeDiff): DiffByBoard {
    const boards = new Map<PublishedBoard, Map<string, FileDiff>>();
    const others = new Map<string, FileDiff>();
    for (const [name, change] of diff) {
      const board = this.boardOf(name);
      if (board === null) others.set(name, change);
      else boards.set(board, (boards.get(board) ?? new Map<string, FileDiff>()).set(name, change));
    }
    return { boards, others };
  }
}

type NamedContent = readonly [name: string, content: readonly Buffer[]];

/** Up to this many files are hashed by a process each. More share one process. */
const MOST_PIPED = 3;
const BATCH_SIZE = 64;

/** For thousands of small files: one at a time is slow, and all at once runs out of descriptors. */
async function inBatches<T>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
  for (let at = 0; at < items.length; at += BATCH_SIZE) {
    // Nothing may still be writing when the caller cleans up after a failure.
    const results = await Promise.allSettled(items.slice(at, at + BATCH_SIZE).map(work));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }
}

async function hashFiles(
  repository: Repository,
  files: readonly NamedContent[],
  args: readonly string[],
  config: readonly string[],
): Promise<string[]> {
  if (files.length <= MOST_PIPED) {
    const blobs: string[] = [];
    for (const [name, content] of files) {
      const call = { input: joined(content), config };
      blobs.push(await repository.git.run([...args, '--stdin', `--path=${name}`], call));
    }
    return blobs;
  }
  // Git finds attributes by a file's path, so the files are written to a temporary working tree.
  return repository.inScratch(async (scratch) => {
    for (const folder of new Set(['.', ...files.flatMap(([name]) => foldersAbove(name))])) {
      await mkdir(join(scratch, folder), { recursive: true });
      const attributes = join(folder, '.gitattributes');
      const source = repository.pathOf(attributes);
      if (statOf(source)) await copyFile(source, join(scratch, attributes));
    }
    await inBatches(files, ([name, content]) => writeFile(join(scratch, name), joined(content)));
    const quoted = files.map(([name]) => JSON.stringify(name));
    const env = { GIT_DIR: repository.folder.path, GIT_WORK_TREE: scratch };
    const call = { input: inputOf(quoted, '\n'), config, env };
    return fieldsOf(await repository.git.in(scratch).run([...args, '--stdin-paths'], call), '\n');
  });
}

/** The blob id of each file, by name. */
export async function blobsFor(
  repository: Repository,
  files: readonly NamedContent[],
  staged: IndexEntries,
  shouldStore: boolean,
): Promise<Map<string, string>> {
  const args = ['hash-object', ...(shouldStore ? ['-w'] : [])];
  const blobs = new Map<string, string>();
  for (const hasCrlf of [false, true]) {
    const group = files.filter(([name]) => hasCrlf === !!staged.get(name)?.hasCrlf);
    // `git add` keeps the CRLF of a file that is tracked with it. hash-object has to be told.
    const config = ['core.safecrlf=false', ...(hasCrlf ? ['core.autocrlf=false'] : [])];
    const ids = await hashFiles(repository, group, args, config);
    for (const [index, [name]] of group.entries()) blobs.set(name, ids[index] ?? '');
  }
  return blobs;
}

/** The contents of these entries as a checkout would write them, by real path. */
export async function readFiles(repository: Repository, entries: TreeChanges): Promise<FileSet> {
  const present = new Map([...entries].filter(([, entry]) => entry !== null));
  if (present.size === 0) return new Map();
  for (const [name, entry] of present) {
    // A committed symlink could point at any file on this machine, so only plain files are read.
    if (entry?.mode.startsWith('100')) continue;
    const cause = `a commit has a link or a submodule in the place of ${JSON.stringify(name)}`;
    throw new WorkflowError('not_published', cause, 'Make it a plain file on that branch again.');
  }
  // With filters on, the output of `cat-file --batch` cannot be split into files.
  return repository.inScratch(async (scratch, index) => {
    const folder = join(scratch, 'files');
    await repository.setEntries(present, index);
    await repository.git.run(['checkout-index', '--all', `--prefix=${folder}/`], index);
    const files = new Map<string, Buffer>();
    await inBatches([...present.keys()], async (name) => {
      files.set(repository.pathOf(name), await readFile(join(folder, name)));
    });
    // Every clone must merge in the same order, whichever read finished first.
    return new Map([...files].toSorted(([first], [second]) => (first < second ? -1 : 1)));
  });
}

/** A board's files as a repository's commits and index hold them. */
export class BoardTree {
  constructor(
    private readonly repository: Repository,
    private readonly board: OwnedPlace,
  ) {}

  async entriesIn(commit: string | null): Promise<TreeEntries> {
    const folders = this.folders().map((folder) => `${folder}/`);
    return this.owned(await this.repository.listTree(commit, folders));
  }

  /** The board's files that the index or HEAD has. */
  async tracked(): Promise<TreeEntries> {
    const staged = await this.repository.folderEntriesInIndex(this.folders());
    const committed = await this.entriesIn(await this.repository.commitAt('HEAD'));
    return new Map([...committed, ...this.owned(staged)]);
  }

  /** Writes the board's files that a commit has and the disk lacks. Returns their real paths. */
  async restore(commit: string, isAbsent: (path: string) => boolean): Promise<string[]> {
    const { repository, board } = this;
    const entries = [...(await this.entriesIn(commit))];
    const absent = new Map(entries.filter(([name]) => isAbsent(repository.pathOf(name))));
    const files = [...(await readFiles(repository, absent))];
    const mainFile = mainFileOf(board);
    const written: string[] = [];
    // The main file goes last. Otherwise, cards that are not back yet would look deleted.
    for (const isMainFile of [false, true]) {
      const group = files.filter(([path]) => (path === mainFile) === isMainFile);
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

  /** A symlinked document has its archives beside the link. */
  private folders(): string[] {
    const beside = this.board.isFolder ? [] : [realPathOf(dirname(this.board.path))];
    const folders = [...new Set([dirname(mainFileOf(this.board)), ...beside])];
    return folders.flatMap((path) => this.repository.nameOf(path) ?? []).map((name) => name || '.');
  }

  private owned(entries: TreeEntries): TreeEntries {
    return new Map([...entries].filter(([name]) => this.board.owns(this.repository.pathOf(name))));
  }
}
