// Gives each board that commits a publisher, and feeds it the board's changes.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { FileContents } from '../backings/backing.js';
import type { BoardChange, HeldBoard } from '../held/held-board.js';
import { inSlices } from '../held/long-work.js';
import type { Resources } from '../held/resources.js';
import type { Service } from '../held/service.js';
import { Intake } from '../held/take-in.js';
import type { Home } from '../home/paths.js';
import type { Remark } from '../held/write-queue.js';
import { Publisher } from '../publish/publisher.js';
import { Turns } from '../publish/turns.js';
import type { Edit, PublishedBoard } from '../publish/types.js';

const MOST_RECOVERED_EDITS = 1000;

function editsIn(events: readonly Remark[]): Edit[] {
  return events.flatMap(({ actor, summary }) =>
    summary === null ? [] : [{ author: actor, summary }],
  );
}

interface Published {
  readonly publisher: Publisher;
  readonly described: PublishedBoard;
  /** What has not been handed to the publisher yet, as while git is asked about a save. */
  events: Remark[];
  files: FileContents | null;
}

export class Publishers implements Service {
  readonly name: string = 'publishing';
  private readonly boards = new Map<HeldBoard, Published>();
  private readonly turns = new Turns();

  constructor(
    private readonly home: Home,
    private readonly resources: Resources,
    private readonly openBoards: () => HeldBoard[],
  ) {}

  get hasWork(): boolean {
    return [...this.boards].some(
      ([board, { publisher }]) => publisher.hasWork || board.gitChecks.isPending,
    );
  }

  of(board: HeldBoard): Publisher | undefined {
    return this.boards.get(board)?.publisher;
  }

  isCheckoutBusy(slug: string): boolean {
    const board = [...this.boards.keys()].findLast((each) => each.slug === slug && !each.isRetired);
    return (board && this.of(board)?.isCheckoutBusy) ?? false;
  }

  attach(board: HeldBoard): void {
    const { config, slug, generation } = board.identity;
    if (!config.commit) return;
    const { state, log } = this.resources;
    const [committed, fetched] = [`committed:${slug}`, `fetched:${slug}`];
    const note = (what: string, counter: string, value: number): void => {
      try {
        state.write(() => state.setCounter(counter, value));
      } catch (error) {
        log.failure(`noting ${what}`, error);
      }
    };
    const scratch = join(this.home.scratch, `${slug}-${generation % 2}`);
    mkdirSync(scratch, { recursive: true, mode: 0o700 });
    const described = this.describe(board);
    const publisher = new Publisher(described, {
      scratch,
      turns: this.turns,
      log: (line) => log.line(`publishing ${slug}: ${line}`),
      onCommitted: (cursor) => note('a commit', committed, cursor),
      fetchedAt: state.counter(fetched) || null,
      onFetched: (at) => note('a fetch', fetched, at ?? 0),
    });
    // Writes that an earlier owner did not commit must still be credited to their authors.
    const events = state.events.after(slug, state.counter(committed) ?? 0, MOST_RECOVERED_EDITS);
    this.boards.set(board, { publisher, described, events, files: null });
  }

  onChange(board: HeldBoard, { kind, batches }: BoardChange): void {
    const published = this.boards.get(board);
    if (!published) return;
    const isHeld = board.gitChecks.isPending;
    const handOver = (): void => {
      const { publisher, events, files } = published;
      if (!files || isHeld) return;
      Object.assign(published, { events: [], files: null });
      publisher.record({
        edits: editsIn(events),
        files,
        cursor: this.resources.state.events.lastSequence(),
      });
    };
    for (const { events, remarks = [], files } of batches) {
      if (kind === 'written' && files.size === 0) continue;
      published.events = published.events.concat(events, remarks);
      published.files = published.files ? new Map([...published.files, ...files]) : files;
      handOver();
    }
    handOver();
  }

  async detach(board: HeldBoard): Promise<void> {
    await this.of(board)
      ?.finish()
      .finally(() => this.boards.delete(board));
  }

  private describe(board: HeldBoard): PublishedBoard {
    const { config } = board.identity;
    const intake = new Intake(board);
    return {
      path: config.path,
      isFolder: board.backing.git?.isFolder ?? false,
      mode:
        config.branch === null
          ? { kind: 'checked-out', branch: config.checkout }
          : { kind: 'own-branch', branch: config.branch },
      pull: config.pull,
      owns: (path) => board.owns(path),
      otherBoardOwning: (path): PublishedBoard | null => {
        const others = this.openBoards().filter(({ slug }) => slug !== board.slug);
        const committing = others.flatMap((other) => this.boards.get(other)?.described ?? []);
        return committing.find((other) => other.owns(path)) ?? null;
      },
      obstacle(): string | null {
        board.beginRefresh();
        return board.obstacleToGit();
      },
      isMidChange: () => board.isMidChange,
      merge: (base, ours, theirs) => inSlices(board.merging({ base, ours, theirs })),
      takeIn: (base, incoming) => intake.takeIn(base, incoming),
    };
  }
}
