// Brings the working files, then the index, then the branch up to a commit. In that order the files
// never lack what the branch has, so no commit of them can revert it.
import type { FileSet } from '../backings/merge/versions.js';
import { readFiles } from './blobs.js';
import { BoardFiles, anchorOf } from './board-files.js';
import { type Difference, differenceBetween, sideOf } from './entries.js';
import { type Advance, type Footing, NO_ADVANCE, waitForBoard } from './footing.js';
import type { Wait } from './job-runner.js';
import { oneLine } from './message.js';
import { OtherFiles } from './other-files.js';
import type { PublishedBoard } from './types.js';

interface Delivery {
  readonly board: PublishedBoard;
  readonly base: FileSet;
  readonly incoming: FileSet;
}

async function giveUp(footing: Footing, cause: string, hint: string): Promise<Wait> {
  await footing.refs.set('give up a merge', NO_ADVANCE);
  return { kind: 'waiting', cause, hint, isOver: footing.repository.folder.watch(footing.branch) };
}

function waitForUsersWork(footing: Footing, objection: string): Promise<Wait> {
  const cause = `the incoming commits meet your uncommitted work (${objection})`;
  return giveUp(footing, cause, 'Commit it or move it away, then run `supercode workflow sync`.');
}

async function waitForDeletion(
  footing: Footing,
  boards: ReadonlyMap<PublishedBoard, Difference>,
): Promise<Wait | null> {
  for (const [board, difference] of boards) {
    const name = footing.repository.nameOf(anchorOf(board)) ?? '';
    if (difference.get(name)?.after !== null) continue;
    const hint =
      board.mode.kind === 'own-branch'
        ? `Put it back on ${footing.branch}.`
        : 'Run `git pull` if that is meant.';
    return giveUp(footing, `an incoming commit deletes ${oneLine(name)}`, hint);
  }
  return null;
}

async function deliver(footing: Footing, deliveries: readonly Delivery[]): Promise<Wait | null> {
  for (const { board, base, incoming } of deliveries) {
    // The board is looked at first, for it is a checkout's doing that it may find.
    const wait = waitForBoard(board) ?? footing.interruption();
    if (wait) return wait;
    try {
      await board.takeIn(base, incoming);
    } catch (error) {
      const later = waitForBoard(board);
      if (later) return later;
      // Commits wait for an unfinished advance, and must not for one that cannot be finished.
      await footing.refs.set('give up a merge', NO_ADVANCE);
      throw error;
    }
  }
  return null;
}

export async function advance(footing: Footing, { base, to }: Advance): Promise<Wait | null> {
  const { repository, board, refs, tip } = footing;
  const isCheckedOut = board.mode.kind === 'checked-out';
  const sorted = new BoardFiles(repository, board).sort(
    await differenceBetween(repository, base, to),
  );
  // On an own branch, each other board notices the move and takes in its part by itself.
  const boards = new Map([...sorted.boards].filter(([each]) => isCheckedOut || each === board));
  const early = (await waitForDeletion(footing, boards)) ?? footing.interruption();
  if (early) return early;
  const others =
    isCheckedOut && sorted.others.size > 0
      ? await OtherFiles.toChange(footing, sorted.others)
      : null;
  const objection = await others?.objection();
  if (objection) return waitForUsersWork(footing, objection);

  const deliveries: Delivery[] = [];
  for (const [each, difference] of boards) {
    deliveries.push({
      board: each,
      base: await readFiles(footing, sideOf(difference, 'before')),
      incoming: await readFiles(footing, sideOf(difference, 'after')),
    });
  }
  if (!footing.unfinished) await refs.set('begin a merge', { from: tip, to });
  const wait = (await deliver(footing, deliveries)) ?? footing.interruption();
  if (wait) return wait;
  const lateObjection = await others?.update();
  if (lateObjection) return waitForUsersWork(footing, lateObjection);
  const entries = [...boards.values()].flatMap((difference) => [...sideOf(difference, 'after')]);
  return footing.move(to, new Map(entries), 'take in incoming commits');
}
