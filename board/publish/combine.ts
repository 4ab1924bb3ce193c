// Makes a commit that holds both this clone's work and the remote's. No ref or file changes here.
import type { FileSet } from '../backings/merge/versions.js';
import { BoardFiles, type DiffByBoard, blobsFor, readFiles } from './board-files.js';
import {
  type FileDiff,
  type NewCommit,
  type TreeChanges,
  type TreeDiff,
  foldersAbove,
  isSameEntry,
  sideOf,
} from './entries.js';
import { commitsToReplay } from './history.js';
import type { Reason } from './job-runner.js';
import { oneLine, userOf } from './prepare-commits.js';
import { type Destination, pullCommand } from './remote.js';
import type { Repository } from './repository.js';
import type { ReadyBranch } from './strategy.js';
import type { PublishedBoard } from './types.js';

/** A path that is a folder on one side and a file on the other. */
function folderThatIsFile(side: TreeDiff, other: TreeDiff): string | undefined {
  const folders = [...side].flatMap(([name, { after }]) => (after ? foldersAbove(name) : []));
  return folders.find((folder) => other.get(folder)?.after);
}

function conflictBetween(ours: TreeDiff, theirs: TreeDiff): string | undefined {
  const both = [...ours].find(
    ([name, { after }]) => theirs.has(name) && !isSameEntry(after, theirs.get(name)?.after),
  );
  return both?.[0] ?? folderThatIsFile(ours, theirs) ?? folderThatIsFile(theirs, ours);
}

/** Merges local commits with one of the remote's, reading only the files that differ. */
class CommitMerger {
  private readonly files: BoardFiles;
  private readonly theirs: DiffByBoard;
  /** The base's and the remote's files, by blob and name. Each commit of a replay needs them. */
  private readonly cache = new Map<string, Buffer>();

  constructor(
    private readonly repository: Repository,
    board: PublishedBoard,
    private readonly base: string | null,
    incoming: TreeDiff,
  ) {
    this.files = new BoardFiles(repository, board);
    this.theirs = this.files.split(incoming);
  }

  /**
   * Returns the diff from the remote's commit to the merged files. If both sides changed a file that
   * belongs to no board, returns that file's name.
   */
  async merge(commit: string): Promise<TreeDiff | string> {
    const ours = this.files.split(await this.repository.diffBetween(this.base, commit));
    // Like git, this refuses to merge code from unrelated histories.
    const [unrelated] = this.base === null ? ours.others.keys() : [];
    const name = unrelated ?? conflictBetween(ours.others, this.theirs.others);
    if (name !== undefined) return name;
    const diff = new Map([...ours.others].filter(([each]) => !this.theirs.others.has(each)));
    for (const [board, changed] of ours.boards) {
      const incoming = this.theirs.boards.get(board);
      const merged = incoming ? await this.mergeBoard(board, changed, incoming) : changed;
      for (const [file, change] of merged) diff.set(file, change);
    }
    return diff;
  }

  private async mergeBoard(
    board: PublishedBoard,
    ourSide: TreeDiff,
    theirSide: TreeDiff,
  ): Promise<TreeDiff> {
    const { repository } = this;
    const base = new Map([...ourSide, ...theirSide].map(([name, { before }]) => [name, before]));
    const after = (side: TreeDiff): TreeChanges =>
      new Map([...base].map(([name, old]) => [name, (side.get(name) ?? { after: old }).after]));
    const [ours, theirs] = [after(ourSide), after(theirSide)];
    const baseFiles = await this.read(base, true);
    const theirFiles = await this.read(theirs, true);
    const ourFiles = await this.read(ours, false);
    const merged = await board.merge(baseFiles, ourFiles, theirFiles);
    const stray = [...merged.keys()].find((path) => !base.has(repository.nameOf(path) ?? ''));
    if (stray !== undefined) throw new Error(`the merge gave ${stray}, which it was not given`);

    const diff = new Map<string, FileDiff>();
    const set = (name: string, entry: FileDiff['after']): void => {
      const before = theirs.get(name) ?? null;
      if (!isSameEntry(before, entry)) diff.set(name, { before, after: entry });
    };
    const fresh = new Map<string, Buffer[]>();
    for (const name of base.keys()) {
      const path = repository.pathOf(name);
      const content = merged.get(path);
      if (content === undefined) set(name, null);
      else if (theirFiles.get(path)?.equals(content)) continue;
      else if (ourFiles.get(path)?.equals(content)) set(name, ours.get(name) ?? null);
      else fresh.set(name, [content]);
    }
    const staged = await repository.entriesInIndex([...fresh.keys()]);
    for (const [name, blob] of await blobsFor(repository, [...fresh], staged, true)) {
      set(name, { mode: (theirs.get(name) ?? ours.get(name))?.mode ?? '100644', blob });
    }
    return diff;
  }

  private async read(version: TreeChanges, shouldCache: boolean): Promise<FileSet> {
    const { repository, cache } = this;
    const keyOf = (name: string): string => `${version.get(name)?.blob} ${name}`;
    const uncached = [...version].filter(([name]) => !cache.has(keyOf(name)));
    const read = await readFiles(repository, new Map(uncached));
    const files = new Map<string, Buffer>();
    for (const name of version.keys()) {
      const path = repository.pathOf(name);
      const content = read.get(path) ?? cache.get(keyOf(name));
      if (content === undefined) continue;
      if (shouldCache) cache.set(keyOf(name), content);
      files.set(path, content);
    }
    return files;
  }
}

export interface FetchedCommit {
  readonly source: Destination;
  readonly commit: string;
  /** Clones are racing to push, so there is no time to replay commit by commit. */
  readonly isHurried: boolean;
}

/** The changes that lead from the result of one diff to another's. Both must have the same base. */
function stepBetween(first: TreeDiff, second: TreeDiff): TreeChanges {
  const step = new Map([...sideOf(first, 'before'), ...sideOf(second, 'after')]);
  for (const [name, { after }] of first) if (isSameEntry(after, step.get(name))) step.delete(name);
  return step;
}

/** Replays the local commits on the remote's if the publisher made them all, and else merges. */
export async function combine(
  ready: ReadyBranch,
  incoming: FetchedCommit,
): Promise<string | Reason> {
  const { repository, board, tip, branch } = ready;
  const { source, commit: theirs } = incoming;
  if (tip === null) return theirs;
  const base = await repository.mergeBase(tip, theirs);
  if (base === tip) return theirs;
  if (base === theirs) return tip;

  const theirDiff = await repository.diffBetween(base, theirs);
  const merger = new CommitMerger(repository, board, base, theirDiff);
  const whole = await merger.merge(tip);
  const upstream = `${source.remote}/${source.branch}`;
  if (typeof whole === 'string') {
    const cause =
      base === null
        ? `${branch} and ${upstream} have unrelated histories`
        : `${oneLine(whole)} was changed both on ${branch} and on ${upstream}`;
    return { cause, hint: `Run \`${pullCommand(source)}\` with ${branch} checked out.` };
  }
  const committer = userOf(await repository.config(), process.env);
  const merge = (): Promise<string> => {
    const message = `Merge ${upstream} into ${branch}\n`;
    const changes = sideOf(whole, 'after');
    const commit = { author: committer, committer, message, changes, mergedInto: tip };
    return repository.writeCommits(theirs, [commit]);
  };
  if (incoming.isHurried) return merge();
  const originals = await commitsToReplay(repository.git, branch, tip, theirs);
  if (originals === null) return merge();

  const commits: NewCommit[] = [];
  let previous: TreeDiff = new Map();
  for (const { id, author, date, message } of originals) {
    // Each commit is merged from the same base, so a value that is later replaced never conflicts.
    const merged = id === tip ? whole : await merger.merge(id);
    if (typeof merged === 'string') return merge();
    const changes = stepBetween(previous, merged);
    if (changes.size > 0) commits.push({ author, date, message, committer, changes });
    previous = merged;
  }
  return repository.writeCommits(theirs, commits);
}
