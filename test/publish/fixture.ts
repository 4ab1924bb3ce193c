import {
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import tap, { type Test } from 'tap';
import { realPathOf } from '../../board/backings/durable.js';
import type { FileSet } from '../../board/backings/merge/versions.js';
import { joinOwnBranch } from '../../board/publish/join.js';
import { Publisher } from '../../board/publish/publisher.js';
import type { Turns } from '../../board/publish/turns.js';
import type { Edit, PublishedBoard, Timing } from '../../board/publish/types.js';
import { temporaryFolder } from '../support/folders.js';
import { Repo, addRemote, cloneOf, isolateGit, newRepo } from '../support/git.js';
import { until } from '../support/until.js';
import { mergeLines } from './line-merge.js';

isolateGit();
// As long as `.taprc` allows, also when a file is run by itself.
tap.setTimeout(240_000);

export const START = '# Board\n';

/** The longest retry stays long, so a test passes only if `isOver` notices the end of a wait. */
const QUICK: Partial<Timing> = {
  debounceMs: 10,
  pollMs: 20,
  retryMs: 20,
  lateMs: 0,
  restMs: 0,
  maxRestMs: 0,
};

/** Nothing is committed until `sync` or `finish`. */
export const ON_DEMAND: Partial<Timing> = { debounceMs: 600_000, maxDelayMs: 600_000 };

export function repoWithBoard(t: Test): Repo {
  const repo = newRepo(t);
  repo.commit('BOARD.md', START, 'Start');
  return repo;
}

export interface Settings {
  /** A name with no `.md` is a folder of cards. */
  name?: string;
  branch?: string | null;
  kind?: 'checked-out' | 'own-branch';
  pull?: 'board' | 'always';
  timing?: Partial<Timing>;
  turns?: Turns;
}

export const OWN = { kind: 'own-branch', branch: 'board' } as const;
export const MODES = [{ kind: 'checked-out', branch: 'main' }, OWN] as const;

export function requestFor(repo: Repo, name = 'BOARD.md', branch = 'board') {
  const companions = [{ prefix: 'BOARD.archive', suffix: '.md' }];
  return { path: repo.path(name), isFolder: !name.endsWith('.md'), branch, companions };
}

/** Two clones of a repository with code, which both have the board's first files. */
export async function twoClones(
  t: Test,
  settings: Settings,
  files: object = { 'BOARD.md': START },
) {
  const first = newRepo(t);
  first.write('code.js', 'one\n');
  const isOwn = settings.kind === 'own-branch';
  for (const [name, text] of Object.entries(files)) first.write(name, text);
  first.git('add', isOwn ? 'code.js' : '.');
  first.git('commit', '-m', 'Start');
  const remote = addRemote(t, first);
  const open = async (repo: Repo) => {
    if (isOwn) await joinOwnBranch(requestFor(repo, settings.name));
    return new Board(t, repo, { timing: ON_DEMAND, ...settings });
  };
  const here = await open(first);
  if (isOwn) await here.publisher.sync();
  return { remote, here, there: await open(cloneOf(t, remote)) };
}

/** The disk as a crash at this moment would leave it. */
export function copyOf(t: Test, repo: Repo): Repo {
  const copy = new Repo(temporaryFolder(t));
  cpSync(repo.root, copy.root, { recursive: true });
  return copy;
}

/** Plays the owner: writes the files, and tells a publisher of each change. */
export class Board {
  readonly publisher: Publisher;
  readonly published: PublishedBoard;
  readonly path: string;
  readonly archive: string;
  readonly scratch = mkdtempSync(join(tmpdir(), 'supercode-test-'));
  committedCursor = -1;
  cursor = 0;
  obstacle: string | null = null;
  isMidChange = false;
  others: Board[] = [];
  /** Run once each, around the next write of incoming changes. */
  beforeTakeIn: (() => void) | null = null;
  afterTakeIn: (() => void) | null = null;
  /** How many files each merge was given. */
  readonly mergeSizes: number[] = [];
  private readonly seen = new Map<string, string>();

  constructor(
    t: Test,
    readonly repo: Repo,
    { name = 'BOARD.md', branch = 'main', kind, pull = 'board', timing, turns }: Settings = {},
  ) {
    this.path = repo.path(name);
    this.archive = repo.path(name.endsWith('BOARD.md') ? 'BOARD.archive.md' : `${name}.archive`);
    const isFolder = !name.endsWith('.md');
    const anchor = isFolder ? join(this.path, '_board.json') : this.path;
    this.published = {
      path: this.path,
      isFolder,
      mode: kind === 'own-branch' ? { kind, branch: branch! } : { kind: 'checked-out', branch },
      pull,
      owns: (path) =>
        isFolder
          ? dirname(path) === this.path && path.endsWith('.json')
          : path === realPathOf(this.path) || path === this.archive,
      otherBoardOwning: (path) =>
        this.others.find((other) => other.published.owns(path))?.published ?? null,
      isMidChange: () => this.isMidChange,
      obstacle: () => {
        this.notice();
        return existsSync(anchor) ? this.obstacle : `${name} is missing`;
      },
      merge: (base, ours, theirs) => {
        this.mergeSizes.push(new Set([...base.keys(), ...ours.keys(), ...theirs.keys()]).size);
        return mergeLines(base, ours, theirs);
      },
      takeIn: async (base, incoming) => this.takeIn(base, incoming),
    };
    this.publisher = new Publisher(this.published, {
      scratch: this.scratch,
      turns,
      log: () => {},
      onCommitted: (cursor) => (this.committedCursor = cursor),
      timing: { ...QUICK, ...timing },
    });
    t.teardown(async () => {
      await this.publisher.finish();
      rmSync(this.scratch, { recursive: true, force: true });
    });
    this.record([]);
  }

  /** The lines after the heading, sorted. */
  get lines(): string[] {
    return this.text.split('\n').slice(1, -1).toSorted();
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

  /** A verb that writes these files, and deletes those given as null. */
  write(author: string, summary: string, files: Record<string, string | null>): void {
    for (const [name, text] of Object.entries(files)) {
      if (text === null) rmSync(this.repo.path(name));
      else this.repo.write(name, text);
    }
    this.record([{ author, summary }]);
  }

  private takeIn(base: FileSet, incoming: FileSet): void {
    const { beforeTakeIn, afterTakeIn } = this;
    this.beforeTakeIn = this.afterTakeIn = null;
    beforeTakeIn?.();
    const obstacle = this.published.obstacle();
    if (obstacle !== null) throw new Error(obstacle);
    const paths = [...new Set([...base.keys(), ...incoming.keys()])];
    const working = new Map(paths.filter(existsSync).map((path) => [path, readFileSync(path)]));
    const merged = mergeLines(base, working, incoming);
    for (const path of paths) {
      if (merged.has(path)) writeFileSync(path, merged.get(path)!);
      else rmSync(path, { force: true });
    }
    this.record([]);
    afterTakeIn?.();
  }

  private paths(): string[] {
    if (!this.published.isFolder) return [realPathOf(this.path), this.archive].filter(existsSync);
    const names = existsSync(this.path) ? readdirSync(this.path) : [];
    return names.map((name) => join(this.path, name)).filter((path) => this.published.owns(path));
  }

  private record(edits: Edit[]): void {
    const files = new Map<string, Buffer[]>();
    const paths = new Set(this.paths());
    for (const path of paths) {
      const text = readFileSync(path, 'utf8');
      if (this.seen.get(path) !== text) files.set(path, [Buffer.from(text)]);
      this.seen.set(path, text);
    }
    for (const path of this.published.isFolder ? this.seen.keys() : []) {
      if (!paths.has(path) && this.seen.delete(path)) files.set(path, []);
    }
    if (files.size > 0) this.publisher.record({ edits, files, cursor: ++this.cursor });
  }
}
