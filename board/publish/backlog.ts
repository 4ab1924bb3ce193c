import type { FileContents } from '../backings/backing.js';
import { byteLength } from '../backings/tracked-file.js';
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
  /** Where the checkout stood at its last snapshot; see `Mode.notePosition`. */
  readonly position: string | null;
  /** Whether its last save by hand made a file shorter, as half a save does; null with no save. */
  readonly shrank: boolean | null;
}

export interface Occasion {
  readonly position: string | null;
  readonly now: number;
  /** The snapshot holds what a merge wrote, which is nobody's edit here. */
  readonly isIncoming: boolean;
}

/** The newest content of each file in these drafts. */
export function filesOf(drafts: readonly Draft[]): FileContents {
  return new Map(drafts.flatMap(({ files }) => [...files]));
}

function joinDrafts(
  first: Draft,
  second: Draft,
  files: FileContents = filesOf([first, second]),
): Draft {
  return {
    edits: [...first.edits, ...second.edits].slice(0, MAX_LISTED_EDITS),
    editCount: first.editCount + second.editCount,
    authors: [...new Set([...first.authors, ...second.authors])].slice(0, MAX_AUTHORS),
    files,
    cursor: second.cursor,
    since: first.since,
    position: second.position,
    shrank: second.shrank ?? first.shrank,
  };
}

function joinAll(drafts: readonly Draft[]): Draft {
  return drafts.reduce((first, second) => joinDrafts(first, second));
}

function haveSameAuthors(first: Draft, second: Draft): boolean {
  const { authors } = first;
  return (
    authors.length === second.authors.length &&
    second.authors.every((author) => authors.includes(author))
  );
}

function continues(last: Draft, next: Draft): boolean {
  // What looks like a second save by hand may be a checkout.
  if (next.shrank !== null && next.position !== last.position) return false;
  return next.authors.length === 0 || haveSameAuthors(last, next);
}

/** The snapshots that are in no commit yet. */
export class Backlog {
  /** The newest content of every file seen. */
  readonly latest: FileContents = new Map();
  /** Oldest first. */
  drafts: Draft[] = [];
  private cursor = 0;
  /** Drafts that a round is committing; later snapshots must not join them. */
  private taken: Draft[] = [];

  get since(): number | null {
    return (this.taken[0] ?? this.drafts[0])?.since ?? null;
  }

  get hasEdits(): boolean {
    return [...this.taken, ...this.drafts].some((draft) => draft.editCount > 0);
  }

  get hasVerbs(): boolean {
    return [...this.taken, ...this.drafts].some(({ authors }) => authors.some(Boolean));
  }

  /** Whether something other than the owner has written the files. */
  get hasSaves(): boolean {
    return [...this.taken, ...this.drafts].some((draft) => draft.shrank !== null);
  }

  changedFiles(): FileContents {
    return filesOf(this.drafts);
  }

  add({ edits, files, cursor }: Snapshot, { position, now, isIncoming }: Occasion): void {
    const isByHand = edits.length === 0 ? files.size > 0 : edits.some((e) => e.author === null);
    // Whoever is credited with the first snapshot, it is what was found on disk.
    const isSave = isByHand || this.latest.size === 0;
    const shrank = isSave
      ? [...files].some(
          ([path, content]) => byteLength(content) < byteLength(this.latest.get(path) ?? []),
        )
      : null;
    const authors = [...new Set(edits.map((edit) => edit.author))];
    const draft: Draft = {
      edits: edits.slice(0, MAX_LISTED_EDITS),
      editCount: edits.length,
      authors: authors.length === 0 && isByHand && !isIncoming ? [null] : authors,
      files: new Map(files),
      cursor,
      since: now,
      position,
      shrank,
    };
    this.cursor = cursor;
    for (const [path, content] of files) this.latest.set(path, content);
    const last = this.drafts.at(-1);
    if (last && continues(last, draft)) {
      // In place, since a first draft holds every file and this is on a verb's time.
      for (const [path, content] of files) last.files.set(path, content);
      this.drafts.splice(-1, 1, joinDrafts(last, draft, last.files));
    } else this.drafts.push(draft);
    this.bound();
  }

  /** Has the next round look at these files too. One that was never seen counts as deleted. */
  include(paths: readonly string[], now: number): void {
    if (paths.length === 0) return;
    const files = new Map(paths.map((path) => [path, this.latest.get(path) ?? []]));
    const position = this.drafts.at(-1)?.position ?? null;
    this.add({ edits: [], files, cursor: this.cursor }, { position, now, isIncoming: true });
  }

  /** Joins the drafts, so that only the newest content of each file is committed. */
  collapse(): void {
    if (this.drafts.length > 1) this.drafts = [joinAll(this.drafts)];
  }

  /** The drafts for a round, up to the first that is not wanted. The round ends with `settle`. */
  take(isWanted: (draft: Draft) => boolean = () => true): readonly Draft[] {
    const end = this.drafts.findIndex((draft) => !isWanted(draft));
    this.taken = this.drafts.splice(0, end < 0 ? this.drafts.length : end);
    return this.taken;
  }

  settle(areCommitted: boolean): void {
    if (!areCommitted) this.drafts.unshift(...this.taken);
    this.taken = [];
    this.bound();
  }

  private bound(): void {
    const excess = this.drafts.length - MAX_DRAFTS;
    if (excess > 0) this.drafts.unshift(joinAll(this.drafts.splice(0, excess + 1)));
  }
}

function looksBroken(content: readonly Buffer[]): boolean {
  if (content.length === 0) return false;
  const text = Buffer.concat(content).toString('latin1');
  return !/\S/.test(text) || /^(?:<{7}|>{7}|\|{7})(?: |$)/m.test(text);
}

/** Whether a save that nobody has vetted shows no sign of being cut or in conflict. */
export function isSound({ shrank, files }: Draft): boolean {
  return shrank !== true && ![...files.values()].some(looksBroken);
}

export type PlannedCommit = Pick<Draft, 'edits' | 'editCount' | 'authors' | 'files'>;

/** The commits to make, oldest first. The last one leaves the board's current content. */
export function planCommits(drafts: readonly Draft[]): PlannedCommit[] {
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
