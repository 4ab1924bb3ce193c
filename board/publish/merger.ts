import { dirname } from 'node:path';
import type { FileSet } from '../backings/merge/versions.js';
import { blobsFor, readFiles } from './blobs.js';
import { BoardFiles, type SortedDifference } from './board-files.js';
import {
  type Change,
  type Difference,
  type Entry,
  differenceBetween,
  entriesInIndex,
  isSameEntry,
} from './entries.js';
import type { Site } from './footing.js';
import type { PublishedBoard } from './types.js';

type Merged =
  /** `difference` leads from the remote's commit to the merged files. */
  | { readonly kind: 'merged'; readonly difference: Difference }
  /** Both sides changed a file that is no board's. */
  | { readonly kind: 'clash'; readonly name: string };

type Version = ReadonlyMap<string, Entry | null>;

const NOTHING: Difference = new Map();

/** A file of one side that is a folder on the other. */
function fileAbove(names: Iterable<string>, files: Difference): string | undefined {
  for (const name of names) {
    for (let folder = dirname(name); folder !== '.'; folder = dirname(folder)) {
      if (files.get(folder)?.after) return folder;
    }
  }
  return undefined;
}

function clashBetween(ours: Difference, theirs: Difference): string | undefined {
  const kept = (side: Difference): string[] =>
    [...side].filter(([, { after }]) => after !== null).map(([name]) => name);
  const both = [...ours].find(
    ([name, { after }]) => theirs.has(name) && !isSameEntry(after, theirs.get(name)?.after),
  );
  return both?.[0] ?? fileAbove(kept(ours), theirs) ?? fileAbove(kept(theirs), ours);
}

/** Merges local commits with one of the remote's, reading only the files that differ. */
export class Merger {
  private readonly files: BoardFiles;
  private readonly theirs: SortedDifference;
  /** What the last merge of each board read, by blob and name; a replay asks for most again. */
  private readonly lastRead = new Map<PublishedBoard, Map<string, Buffer>>();

  constructor(
    private readonly site: Site,
    private readonly base: string | null,
    incoming: Difference,
  ) {
    this.files = new BoardFiles(site.repository, site.board);
    this.theirs = this.files.sort(incoming);
  }

  async merge(commit: string): Promise<Merged> {
    const ours = this.files.sort(await differenceBetween(this.site.repository, this.base, commit));
    // Git refuses to join the files of unrelated histories too.
    const [unrelated] = this.base === null ? ours.others.keys() : [];
    const name = unrelated ?? clashBetween(ours.others, this.theirs.others);
    if (name !== undefined) return { kind: 'clash', name };
    const difference = new Map([...ours.others].filter(([each]) => !this.theirs.others.has(each)));
    for (const [board, changed] of ours.boards) {
      const incoming = this.theirs.boards.get(board) ?? NOTHING;
      const merged =
        incoming.size === 0 ? changed : await this.mergeBoard(board, changed, incoming);
      for (const [file, change] of merged) difference.set(file, change);
    }
    return { kind: 'merged', difference };
  }

  private async mergeBoard(
    board: PublishedBoard,
    ourSide: Difference,
    theirSide: Difference,
  ): Promise<Difference> {
    const { repository } = this.site;
    const base = new Map([...ourSide, ...theirSide].map(([name, { before }]) => [name, before]));
    const after = (side: Difference): Version =>
      new Map([...base].map(([name, old]) => [name, (side.get(name) ?? { after: old }).after]));
    const [ours, theirs] = [after(ourSide), after(theirSide)];
    const read = this.readerFor(board);
    const [baseFiles, ourFiles, theirFiles] = [
      await read(base),
      await read(ours),
      await read(theirs),
    ];
    const merged = board.merge(baseFiles, ourFiles, theirFiles);
    const stray = [...merged.keys()].find((path) => !base.has(repository.nameOf(path) ?? ''));
    if (stray !== undefined) throw new Error(`the merge gave ${stray}, which it was not given`);

    const entries = new Map<string, Entry | null>();
    const fresh = new Map<string, Buffer[]>();
    for (const name of base.keys()) {
      const path = repository.pathOf(name);
      const content = merged.get(path);
      if (content === undefined) entries.set(name, null);
      else if (theirFiles.get(path)?.equals(content)) continue;
      else if (ourFiles.get(path)?.equals(content)) entries.set(name, ours.get(name) ?? null);
      else fresh.set(name, [content]);
    }
    const staged = await entriesInIndex(repository.git, [...fresh.keys()]);
    for (const [name, blob] of await blobsFor(this.site, fresh, staged, true)) {
      entries.set(name, { mode: (theirs.get(name) ?? ours.get(name))?.mode ?? '100644', blob });
    }
    const difference = new Map<string, Change>();
    for (const [name, entry] of entries) {
      const before = theirs.get(name) ?? null;
      if (!isSameEntry(before, entry)) difference.set(name, { before, after: entry });
    }
    return difference;
  }

  private readerFor(board: PublishedBoard): (version: Version) => Promise<FileSet> {
    const { repository } = this.site;
    const earlier = this.lastRead.get(board);
    const current = new Map<string, Buffer>();
    this.lastRead.set(board, current);
    const keyOf = (name: string, entry: Entry | null): string => `${entry?.blob} ${name}`;
    const known = (key: string): Buffer | undefined => current.get(key) ?? earlier?.get(key);
    return async (version) => {
      const unread = [...version].filter(([name, entry]) => !known(keyOf(name, entry)));
      const read = await readFiles(this.site, new Map(unread));
      const files = new Map<string, Buffer>();
      for (const [name, entry] of version) {
        const path = repository.pathOf(name);
        const content = read.get(path) ?? known(keyOf(name, entry));
        if (content === undefined) continue;
        current.set(keyOf(name, entry), content);
        files.set(path, content);
      }
      return files;
    };
  }
}
