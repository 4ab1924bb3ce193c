// Merges what arrived through git into a board's working files.
import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { BOARD_FILE, EditedMeanwhile } from '../backings/backing.js';
import { realPathOf, saveFile, syncFolder } from '../backings/durable.js';
import { type FileSet, isSameFile } from '../backings/merge/versions.js';
import { TrackedFile, statOf } from '../backings/tracked-file.js';
import { isSameContent, joined } from '../model/content.js';
import { WorkflowError } from '../model/errors.js';
import { describeProblem } from '../model/problems.js';
import { type Work } from '../model/work.js';
import type { Draft } from './draft.js';
import type { HeldBoard } from './held-board.js';
import { type Renumbering, renumberings, settleRenumbering } from './renumbered-cards.js';

const MOST_ATTEMPTS = 20;

export class Intake {
  constructor(private readonly board: HeldBoard) {}

  /** Resolves once the board has settled on the merged files. */
  async takeIn(base: FileSet, incoming: FileSet): Promise<void> {
    const { board } = this;
    let renumbered: Renumbering[];
    for (let attempt = 1; ; attempt += 1) {
      try {
        renumbered = await board.longBetweenWrites(this.merging(base, incoming));
        break;
      } catch (error) {
        if (!(error instanceof EditedMeanwhile) || attempt === MOST_ATTEMPTS) throw error;
      }
    }
    if (renumbered.length > 0) {
      const run = (draft: Draft): void =>
        renumbered.forEach((each) => settleRenumbering(draft, each));
      await board.write({ actor: 'supercode', run });
    }
    await board.betweenWrites(() => {});
  }

  private *merging(base: FileSet, incoming: FileSet): Work<Renumbering[]> {
    const { board } = this;
    const before = board.cards.all();
    const claimed = new Set(board.runs.open().map(({ card }) => card));
    const changed = yield* this.writing(base, incoming);
    if (changed.length > 0) yield* board.readingMerged(changed);
    return renumberings(before, claimed, board.cards);
  }

  /** Gives the names of the files that it changed. Its copies of them are let go before they are read. */
  private *writing(base: FileSet, incoming: FileSet): Work<string[]> {
    const { board } = this;
    const {
      saves,
      backing: { text },
    } = board;
    if (!saves || !text) throw new Error(`board ${board.slug} has no files to merge into`);
    const obstacle = board.obstacleToGit();
    if (obstacle) throw new WorkflowError('not_published', obstacle, 'The merge waits for that.');
    const paths = new Set([...base.keys(), ...incoming.keys()]);
    const { problem, content: isReadable } = board.workflowFile;
    if (problem && !isReadable && [...paths].some((path) => board.workflowFile.owns(path)))
      throw new WorkflowError(
        'not_published',
        describeProblem(problem),
        'The merge waits for that.',
      );
    const files: TrackedFile[] = [];
    const ours = new Map<string, Buffer>();
    const read = (path: string): void => {
      const file = new TrackedFile(path);
      file.refresh();
      const name = text.nameOf(path);
      // A save that the board has not read yet must be judged first.
      if (
        !text.isBroken(name) &&
        board.backing.git?.owns(path) &&
        !isSameContent(file.content, text.contentOf(name))
      ) {
        for (const source of board.backing.sources()) source.concerns(basename(path));
        if (name !== BOARD_FILE) throw new EditedMeanwhile(path);
      }
      files.push(file);
      if (file.content) ours.set(path, joined(file.content));
    };
    paths.forEach(read);
    // A change that is not committed yet may have moved a card to a file that did not arrive.
    if ([...paths].some((path) => !isSameFile(base.get(path), ours.get(path)))) {
      const documents = board.backing.sources().filter(({ isFolder }) => !isFolder);
      const others = documents.map(({ path }) => realPathOf(path));
      others.filter((path) => !paths.has(path)).forEach(read);
    }
    const merged = yield* board.merging({ base, ours, theirs: incoming });
    const changed = files.filter(({ path }) => !isSameFile(ours.get(path), merged.get(path)));
    const all = changed.flatMap((file) => {
      const content = merged.get(file.path);
      return content ? [{ file, base: file.content, content: [content] }] : [];
    });
    // The workflow file holds no cards, so its saves are not judged and no versions of it are kept.
    const workflow = all.find(({ file }) => board.workflowFile.owns(file.path));
    const writes = all.filter((write) => write !== workflow);
    // This is the last pause before the files are replaced, so a merge that is ended has changed none.
    const { files: changes } = yield* saves.comparing({
      files: writes.map(({ file, base: before, content }) => {
        return { name: text.nameOf(file.path), before, after: content };
      }),
    });
    if (workflow) {
      const { file, content } = workflow;
      if (!file.matches(statOf(file.path), true)) throw new EditedMeanwhile(file.path);
      saveFile(file.path, joined(content));
    }
    for (const folder of new Set(writes.map(({ file }) => dirname(file.path)))) {
      mkdirSync(folder, { recursive: true });
    }
    if (writes.length > 0) {
      saves.commit({ ...text.replacing.prepare(writes), files: changes }, [], false);
    }
    const removed = changed.filter((file) => !merged.has(file.path));
    // One that has been edited since it was read stays: an edit beats a deletion.
    for (const file of removed) if (file.matches(statOf(file.path), true)) rmSync(file.path);
    for (const folder of new Set(removed.map(({ path }) => dirname(path)))) syncFolder(folder);
    return changed.map(({ path }) => basename(path));
  }
}
