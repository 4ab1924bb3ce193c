// Gives each board that commits a publisher, and feeds it the board's changes.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { FileContents } from '../backings/backing.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Surroundings } from '../held/surroundings.js';
import type { Home } from '../home/paths.js';
import { describeLocation } from '../model/problems.js';
import { type Edit, Publisher } from '../publish/publisher.js';
import type { CardEvent } from '../model/events.js';

const MOST_RECOVERED_EDITS = 1000;

function editsIn(events: readonly CardEvent[]): Edit[] {
  return events.flatMap(({ actor, summary }) =>
    summary === null ? [] : [{ author: actor, summary }],
  );
}

function obstacleIn(board: HeldBoard): string | null {
  board.refresh();
  const { backing } = board;
  const problem =
    backing.outage() ?? backing.problems().find(({ code }) => code === 'conflict_marker');
  if (problem) return `${describeLocation(problem)}: ${problem.message}`;
  return backing.unsteadyFor() > 0 ? 'the document looks half saved' : null;
}

export class Publishers {
  private readonly publishers = new Map<HeldBoard, Publisher>();

  constructor(
    private readonly home: Home,
    private readonly around: Surroundings,
  ) {}

  get haveWork(): boolean {
    return [...this.publishers.values()].some((publisher) => publisher.hasWork);
  }

  of(board: HeldBoard): Publisher | undefined {
    return this.publishers.get(board);
  }

  attach(board: HeldBoard): void {
    const { config, slug, generation } = board.identity;
    if (!config.commit) return;
    const { state, log } = this.around;
    const counter = `committed:${slug}`;
    const scratch = join(this.home.scratch, `${slug}-${generation % 2}`);
    mkdirSync(scratch, { recursive: true });
    const publisher = new Publisher(
      {
        path: config.path,
        isFolder: config.backing === 'files',
        mode: { kind: 'checked-out', branch: config.checkout },
        pull: 'board',
        otherBoardOwning: () => null,
        merge(): never {
          throw new Error('this board cannot be merged');
        },
        takeIn: () => Promise.reject(new Error('this board cannot be merged')),
        owns: (path) => board.backing.owns(path),
        obstacle: () => obstacleIn(board),
      },
      {
        scratch,
        log: (line) => log.line(`publishing ${slug}: ${line}`),
        onCommitted(cursor): void {
          try {
            state.write(() => state.setCounter(counter, cursor));
          } catch (error) {
            log.failure('noting a commit', error);
          }
        },
      },
    );
    // What an earlier owner wrote and did not get to commit still goes under its authors' names.
    let missed = state.events.after(slug, state.counter(counter) ?? 0, MOST_RECOVERED_EDITS);
    let withheld: FileContents | null = null;
    // What came before a stale save is still committed, so that other clones do not redo it.
    const release = (): void => {
      if (!withheld || board.staleSaves.heldCards().length > 0) return;
      const snapshot = { edits: editsIn(missed), files: withheld };
      [missed, withheld] = [[], null];
      publisher.record({ ...snapshot, cursor: state.events.lastSequence() });
    };
    board.onChange = ({ events, files }): void => {
      missed = missed.concat(events);
      withheld = withheld ? new Map([...withheld, ...files]) : files;
      release();
    };
    board.observers.add(release);
    this.publishers.set(board, publisher);
  }

  async detach(board: HeldBoard): Promise<void> {
    try {
      await this.publishers.get(board)?.finish();
    } finally {
      this.publishers.delete(board);
    }
  }
}
