import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { statOf } from '../backings/stamp.js';
import { messageOf } from '../model/errors.js';
import { Backlog, type Draft, filesOf, planCommits } from './backlog.js';
import { boardEntriesIn } from './board-files.js';
import { CheckedOut } from './checked-out.js';
import { type Incoming, combine } from './combine.js';
import { differenceBetween, isSameEntry } from './entries.js';
import { type Advance, type Footing, type Glance, type Mode, waitForBoard } from './footing.js';
import { advance } from './intake.js';
import { DONE, type Job, type Outcome, type Wait } from './job-runner.js';
import { OwnBranch } from './own-branch.js';
import { writeCommits } from './plumbing.js';
import { Repository } from './repository.js';
import { isOnDisk, prepareCommits, stillCurrent, surveyFiles } from './survey.js';
import type { PublishedBoard, Snapshot } from './types.js';

interface CommitterOptions {
  readonly scratch: string;
  readonly timeoutMs: number;
  log(line: string): void;
  /** After a round that left nothing of these drafts to commit. */
  onCommitted(drafts: readonly Draft[], commitsMade: number): void;
}

/** Moves the board's branch, one thing at a time: by commits of snapshots, or to incoming ones. */
export class Committer implements Job {
  readonly name: string = 'commit';
  readonly hint: string = 'Fix that, then run `supercode workflow sync`.';
  readonly backlog: Backlog = new Backlog();
  readonly mode: Mode;
  /** The commit that the held snapshots were taken on top of; undefined until git is asked. */
  tip: string | null | undefined;
  private readonly scratchName: string;
  private turn: Promise<unknown> = Promise.resolve();
  private isTakingIn = false;
  private hasCommitted = false;

  constructor(
    private readonly board: PublishedBoard,
    private readonly options: CommitterOptions,
  ) {
    const key = createHash('sha256').update(board.path).digest('hex').slice(0, 16);
    this.scratchName = `supercode-${key}`;
    const { backlog } = this;
    const log = (line: string): void => options.log(line);
    const glance: Glance = (look) => {
      try {
        return look() ?? null;
      } catch (error) {
        log(`cannot look at the repository: ${messageOf(error)}`);
        return null;
      }
    };
    const salvage = this.salvage.bind(this);
    this.mode =
      board.mode.kind === 'own-branch'
        ? new OwnBranch(board, board.mode.branch, { backlog, glance, log, salvage })
        : new CheckedOut(board, backlog, glance);
  }

  record(snapshot: Snapshot): void {
    const isIncoming = this.isTakingIn && snapshot.edits.length === 0;
    this.backlog.add(snapshot, { position: this.mode.notePosition(), now: Date.now(), isIncoming });
  }

  /** Runs `work` while nothing else here moves the branch. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = Promise.allSettled([result]);
    return result;
  }

  run(): Promise<Outcome> {
    return this.exclusively(async () => {
      const footing = await this.footing();
      return footing.kind === 'ready' ? this.commitBacklog(footing) : footing;
    });
  }

  /** Makes the branch and the working files contain an incoming commit. */
  integrate(incoming: Incoming): Promise<Outcome> {
    return this.exclusively(async () => {
      const footing = await this.footing();
      if (footing.kind !== 'ready') return footing;
      const isOver = footing.repository.folder.watch(footing.branch);
      const to = await combine(footing, incoming);
      if (typeof to !== 'string') return { kind: 'waiting', ...to, isOver };
      if (to === footing.tip) return DONE;
      return (await this.advance(footing, { base: footing.tip, to })) ?? DONE;
    });
  }

  private async footing(): Promise<Footing | Wait> {
    const { board, options } = this;
    const repository = await Repository.holding(board.path, options);
    // `git clean -x` takes the home too. The last edits are still committed, and it stays deleted.
    const scratch = join(
      statOf(options.scratch) ? options.scratch : repository.folder.path,
      this.scratchName,
    );
    let refused: { to: string; wait: Wait } | null = null;
    for (;;) {
      const footing = await this.mode.prepare({ repository, board, scratch });
      if (footing.kind !== 'ready') return footing;
      if (this.tip === undefined) this.tip = footing.tip;
      const { unfinished } = footing;
      if (unfinished === null) return footing;
      if (refused && refused.to === unfinished.to) return refused.wait;
      const wait = await this.advance(footing, unfinished);
      if (wait?.isBrief) return wait;
      // An advance that was refused has been given up, unless the branch is there already.
      if (wait) refused = { to: unfinished.to, wait };
    }
  }

  private async advance(footing: Footing, step: Advance): Promise<Wait | null> {
    this.isTakingIn = true;
    try {
      return await advance(footing, step);
    } finally {
      this.isTakingIn = false;
    }
  }

  private async commitBacklog(footing: Footing): Promise<Outcome> {
    const { repository, tip } = footing;
    const { backlog, board } = this;
    const moved = [...(await differenceBetween(repository, this.tip ?? null, tip)).keys()]
      .map((name) => repository.pathOf(name))
      .filter((path) => backlog.latest.has(path) || board.owns(path));
    // Cards that were deleted while no owner ran are in no snapshot.
    const mayLackCards = board.isFolder && !this.hasCommitted;
    const tracked = mayLackCards ? await boardEntriesIn(repository, board, tip) : new Map();

    const wait = waitForBoard(board);
    if (wait) return wait;
    // No await from here to `take`, so the newest draft is the text that was just vetted.
    const vanished = [...tracked.keys()]
      .map((name: string) => repository.pathOf(name))
      .filter((path) => !backlog.latest.has(path) && !statOf(path));
    backlog.include([...moved.filter((path) => backlog.latest.has(path)), ...vanished], Date.now());
    // Content taken on top of another history could revert what this one has gained.
    if (moved.length > 0 || footing.isStale(backlog.drafts)) backlog.collapse();
    // Where git has changed a file and the owner has yet to notice, another snapshot follows.
    const unseen = new Set(moved.filter((path) => !isOnDisk(path, backlog.latest.get(path) ?? [])));
    const drafts = backlog.take();
    const paths = stillCurrent(filesOf(drafts)).filter((path) => !unseen.has(path));
    const outcome = await this.commitTaken(footing, drafts, paths);
    if (outcome.kind === 'done') this.hasCommitted = true;
    return outcome;
  }

  private async salvage(footing: Footing, isTrusted: (draft: Draft) => boolean): Promise<void> {
    // Drafts from before a move of the branch are safe only with the newest, which is in doubt.
    if (this.tip !== undefined && this.tip !== footing.tip) return;
    const drafts = this.backlog.take(isTrusted);
    await this.commitTaken(footing, drafts, [...filesOf(drafts).keys()]);
  }

  private async commitTaken(
    footing: Footing,
    drafts: readonly Draft[],
    paths: readonly string[],
  ): Promise<Outcome> {
    let made: number | Wait | undefined;
    try {
      made = await this.commit(footing, drafts, paths);
    } finally {
      this.backlog.settle(typeof made === 'number');
    }
    if (typeof made !== 'number') return made;
    this.options.onCommitted(drafts, made);
    return DONE;
  }

  /** Gives the number of commits made, or what they wait for. */
  private async commit(
    footing: Footing,
    drafts: readonly Draft[],
    paths: readonly string[],
  ): Promise<number | Wait> {
    const { repository, tip, branch } = footing;
    const survey = await surveyFiles(footing, tip, paths);
    const { staged } = survey;
    const unmerged = [...staged].find(([, entry]) => entry.isUnmerged)?.[0];
    if (unmerged !== undefined) {
      const cause = `${unmerged} is unmerged in git`;
      const hint = 'Resolve the conflict and `git add` the file.';
      return { kind: 'waiting', cause, hint, isOver: repository.folder.watch(branch) };
    }
    const { commits, entries } = await prepareCommits(survey, planCommits(drafts));
    const newTip = await writeCommits(footing, tip, commits);
    const stale = new Map([...entries].filter(([name, to]) => !isSameEntry(staged.get(name), to)));
    if (commits.length > 0 || stale.size > 0) {
      const wait =
        footing.interruption() ?? (await footing.move(newTip, stale, 'commit the board'));
      if (wait) return wait;
    }
    this.tip = newTip;
    return commits.length;
  }
}
