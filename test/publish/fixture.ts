import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Test } from 'tap';
import { realPathOf } from '../../board/backings/durable.js';
import { type Edit, Publisher, type Timing } from '../../board/publish/publisher.js';
import { type Repo, isolateGit, newRepo } from '../support/git.js';
import { until } from '../support/until.js';

isolateGit();

export const START = '# Board\n';

/** The retry limit is long, so that a wait must end by being noticed. */
const QUICK: Partial<Timing> = { debounceMs: 10, pollMs: 20, retryMs: 20, lateMs: 0 };

/** Nothing is committed until `sync` or `finish`. */
export const ON_DEMAND: Partial<Timing> = { debounceMs: 600_000, maxDelayMs: 600_000 };

export function repoWithBoard(t: Test): Repo {
  const repo = newRepo(t);
  repo.commit('BOARD.md', START, 'Start');
  return repo;
}

interface Settings {
  name?: string;
  branch?: string | null;
  timing?: Partial<Timing>;
}

/** Plays the owner: writes the document, and tells a publisher of each change. */
export class Board {
  readonly publisher: Publisher;
  readonly path: string;
  readonly archive: string;
  committedCursor = -1;
  cursor = 0;
  obstacle: string | null = null;
  private readonly seen = new Map<string, string>();

  constructor(t: Test, repo: Repo, { name = 'BOARD.md', branch = 'main', timing }: Settings = {}) {
    this.path = repo.path(name);
    this.archive = repo.path('BOARD.archive.md');
    const scratch = mkdtempSync(join(tmpdir(), 'supercode-test-'));
    this.publisher = new Publisher(
      {
        path: this.path,
        isFolder: false,
        mode: { kind: 'checked-out', branch },
        pull: 'board',
        otherBoardOwning: () => null,
        merge(): never {
          throw new Error('this board cannot be merged');
        },
        takeIn: () => Promise.reject(new Error('this board cannot be merged')),
        owns: (path) => path === realPathOf(this.path) || path === this.archive,
        obstacle: () => {
          this.notice();
          return this.obstacle;
        },
      },
      {
        scratch,
        log: () => {},
        onCommitted: (cursor) => (this.committedCursor = cursor),
        timing: { ...QUICK, ...timing },
      },
    );
    t.teardown(async () => {
      await this.publisher.finish();
      rmSync(scratch, { recursive: true });
    });
    this.record([]);
  }

  get text(): string {
    return readFileSync(this.path, 'utf8');
  }

  /** A verb that adds a line. */
  verb(author: string, summary: string, line = `${summary}\n`): void {
    this.notice();
    writeFileSync(this.path, this.text + line);
    this.record([{ author, summary }]);
  }

  save(text: string): void {
    writeFileSync(this.path, text);
    this.notice();
  }

  notice(): void {
    this.record([{ author: null, summary: 'Edit the board' }]);
  }

  async reaches(state: string, error = /^/) {
    return until(`publishing is ${state} with ${error}`, () => {
      const reading = this.publisher.reading();
      return reading.state === state && error.test(reading.error ?? '') && reading;
    });
  }

  private record(edits: Edit[]): void {
    const files = new Map<string, Buffer[]>();
    for (const path of [realPathOf(this.path), this.archive].filter(existsSync)) {
      const text = readFileSync(path, 'utf8');
      if (this.seen.get(path) !== text) files.set(path, [Buffer.from(text)]);
      this.seen.set(path, text);
    }
    if (files.size > 0) this.publisher.record({ edits, files, cursor: ++this.cursor });
  }
}
