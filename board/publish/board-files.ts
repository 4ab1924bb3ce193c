// Which of a repository's files are a board's.
import { dirname, join } from 'node:path';
import { realPathOf } from '../backings/durable.js';
import { BOARD_FILE } from '../backings/files/file-names.js';
import {
  type Change,
  type Difference,
  type Entries,
  folderEntriesIn,
  folderEntriesInIndex,
} from './entries.js';
import type { Repository } from './repository.js';
import type { BoardPlace, PublishMode, PublishedBoard } from './types.js';

export type OwnedPlace = BoardPlace & Pick<PublishedBoard, 'owns'>;

/** The real path of the one file without which there is no board. */
export function anchorOf({ path, isFolder }: BoardPlace): string {
  return realPathOf(isFolder ? join(path, BOARD_FILE) : path);
}

/** A symlinked document has its archives beside the link. */
function foldersOf(repository: Repository, board: BoardPlace): string[] {
  const beside = board.isFolder ? [] : [realPathOf(dirname(board.path))];
  const folders = [...new Set([dirname(anchorOf(board)), ...beside])];
  return folders.flatMap((path) => repository.nameOf(path) ?? []).map((name) => name || '.');
}

function ownedAmong(repository: Repository, board: OwnedPlace, entries: Entries): Entries {
  return new Map([...entries].filter(([name]) => board.owns(repository.pathOf(name))));
}

export async function boardEntriesIn(
  repository: Repository,
  board: OwnedPlace,
  commit: string | null,
): Promise<Entries> {
  const entries = await folderEntriesIn(repository.git, commit, foldersOf(repository, board));
  return ownedAmong(repository, board, entries);
}

/** The board's files that the index or HEAD has. */
export async function trackedEntries(repository: Repository, board: OwnedPlace): Promise<Entries> {
  const staged = await folderEntriesInIndex(repository.git, foldersOf(repository, board));
  const committed = await boardEntriesIn(repository, board, await repository.commitAt('HEAD'));
  return new Map([...committed, ...ownedAmong(repository, board, staged)]);
}

function shareBranch(first: PublishMode, second: PublishMode): boolean {
  const branch = first.branch ?? second.branch;
  return first.kind === second.kind && branch === (second.branch ?? branch);
}

export interface SortedDifference {
  readonly boards: ReadonlyMap<PublishedBoard, Difference>;
  /** The files of no board. */
  readonly others: Difference;
}

/** Tells the files of the boards on one branch apart. It asks once per name: histories are long. */
export class BoardFiles {
  private readonly answers = new Map<string, PublishedBoard | null>();

  constructor(
    private readonly repository: Repository,
    private readonly board: PublishedBoard,
  ) {}

  isOwn(name: string): boolean {
    return this.boardOf(name) === this.board;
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

  sort(difference: Difference): SortedDifference {
    const boards = new Map<PublishedBoard, Map<string, Change>>();
    const others = new Map<string, Change>();
    for (const [name, change] of difference) {
      const board = this.boardOf(name);
      if (board === null) others.set(name, change);
      else boards.set(board, (boards.get(board) ?? new Map<string, Change>()).set(name, change));
    }
    return { boards, others };
  }
}
