import type { FileContents } from '../backings/backing.js';
import type { Edit, Snapshot } from './types.js';

const MAX_DRAFTS = 32;
const MAX_LISTED_EDITS = 100;
const MAX_AUTHORS = 100;

/** One commit to be: a run of snapshots, of which only the last content is kept. */
export interface Draft {
  /** The first edits, for the message. */
  readonly edits: readonly Edit[];
  readonly editCount: number;
  readonly authors: readonly Edit['author'][];
  readonly files: FileContents;
  readonly cursor: number;
  /** When its first snapshot was taken, in milliseconds. */
  readonly since: number;
  /** Where the checkout stood at its last snapshot; see `GitFolder.position`. */
  readonly position: string | null;
  /** Whether its last save by hand made a file shorter, as half a save does; null with no save. */
  readonly shrank: boolean | null;
}

function joinDrafts(first: Draft, second: Draft): Draft {
  return {
    edits: [...first.edits, ...second.edits].slice(0, MAX_LISTED_EDITS),
    editCount: first.editCount + second.editCount,
    authors: [...new Set([...first.authors, ...second.authors])].slice(0, MAX_AUTHORS),
    files: new Map([...first.files, ...second.files]),
    cursor: second.cursor,
    since: first.since,
    position: second.position,
    shrank: second.shrank ?? first.shrank,
  };
}

function sizeOf(content: readonly Buffer[] = []): number {
  return content.reduce((size, slice) => size + slice.length, 0);
}

function haveSameAuthors(first: Draft, second: Draft): boolean {
  const { authors } = first;
  return (
    authors.length === second.authors.length &&
    second.authors.every((author) => authors.includes(author))
  );
}

/** The snapshots that are in no commit yet. */
export class Backlog {
  /** The newest content of every file seen. */
  readonly latest: FileContents = new Map();
  private drafts: Draft[] = [];
  /** Drafts that a round is committing; later snapshots must not join them. */
  private taken: Draft[] = [];

  get since(): number | null {
    return (this.taken[0] ?? this.drafts[0])?.since ?? null;
  }

  get hasEdits(): boolean {
    return [...this.taken, ...this.drafts].some((draft) => draft.editCount > 0);
  }

  add({ edits, files, cursor }: Snapshot, position: string | null, now: number): void {
    const isByHand = edits.length === 0 ? files.size > 0 : edits.some((e) => e.author === null);
    const shrank = isByHand
      ? [...files].some(([path, content]) => sizeOf(content) < sizeOf(this.latest.get(path)))
      : null;
    const authors = [...new Set(edits.map((edit) => edit.author))];
    const draft: Draft = {
      edits: edits.slice(0, MAX_LISTED_EDITS),
      editCount: edits.length,
      authors: authors.length === 0 && isByHand ? [null] : authors,
      files: new Map(files),
      cursor,
      since: now,
      position,
      shrank,
    };
    for (const [path, content] of files) this.latest.set(path, content);
    const last = this.drafts.at(-1);
    const continues = last && (authors.length + files.size === 0 || haveSameAuthors(last, draft));
    if (continues) this.drafts.splice(-1, 1, joinDrafts(last, draft));
    else this.drafts.push(draft);
    this.bound();
  }

  /** The drafts for a round, which ends with `settle`. */
  take(): readonly Draft[] {
    this.taken = this.drafts;
    this.drafts = [];
    return this.taken;
  }

  settle(areCommitted: boolean): void {
    if (!areCommitted) this.drafts.unshift(...this.taken);
    this.taken = [];
    this.bound();
  }

  private bound(): void {
    const excess = this.drafts.length - MAX_DRAFTS;
    if (excess > 0) this.drafts.unshift(this.drafts.splice(0, excess + 1).reduce(joinDrafts));
  }
}

function looksBroken(content: readonly Buffer[]): boolean {
  const text = Buffer.concat(content).toString('latin1');
  return !/\S/.test(text) || /^(?:<{7}|>{7}|\|{7})(?: |$)/m.test(text);
}

export interface CommitView {
  readonly drafts: readonly Draft[];
  /** The board as it is now, which is known to be whole. */
  readonly latest: FileContents;
  readonly position: string;
  /** Whether someone else has changed the board's files in HEAD since the drafts began. */
  readonly isOvertaken: boolean;
}

export type PlannedCommit = Pick<Draft, 'edits' | 'editCount' | 'authors' | 'files'>;

/** The commits to make, oldest first. The last one leaves the board's current content. */
export function planCommits({
  drafts,
  latest,
  position,
  isOvertaken,
}: CommitView): PlannedCommit[] {
  if (drafts.length === 0) return [{ edits: [], editCount: 0, authors: [null], files: latest }];
  // Content taken on top of another history could revert what this one has gained.
  if (isOvertaken || drafts.some((draft) => draft.position !== position)) {
    return [{ ...drafts.reduce(joinDrafts), files: latest }];
  }
  const lastSave = drafts.findLastIndex((draft) => draft.shrank !== null);
  const planned: PlannedCommit[] = [];
  let carried: Draft | null = null;
  for (const [index, next] of drafts.entries()) {
    const draft: Draft = carried ? joinDrafts(carried, next) : next;
    // Only the newest text was vetted. An older one that may be cut or in conflict joins the next.
    const isDoubtful =
      index < drafts.length - 1 &&
      ((draft.shrank === true && index < lastSave) || [...draft.files.values()].some(looksBroken));
    carried = isDoubtful ? draft : null;
    if (!isDoubtful) planned.push(draft);
  }
  return planned;
}
