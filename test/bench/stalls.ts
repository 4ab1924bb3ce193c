// Long work on one large board, while another board of the same home is called again and again.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BINARY } from '../support/project.js';
import { BenchBoard, Scratch } from './boards.js';
import { tableOf } from './importing.js';
import { exec, median, report } from './measure.js';
import { committing } from './publishing.js';

const TARGET_SIZE = 100_000;
const LONGEST_WAIT = 20;
const HIGHEST_PEAK = 2;

class Home {
  private readonly card: string;

  constructor(readonly board: BenchBoard) {
    board.call('init', '--board', 'other');
    this.card = JSON.parse(board.call('create', 'Probe', '--board', 'other', '--json')).id;
  }

  call(...words: string[]): Promise<unknown> {
    const options = { cwd: this.board.root, maxBuffer: 1 << 30 };
    return promisify(execFile)(process.execPath, [BINARY, 'workflow', ...words], options);
  }

  /** The times of calls to the other board, reads and writes in turn, until `isOver`. */
  async probe(isOver: (calls: number) => boolean): Promise<number[]> {
    const times: number[] = [];
    while (!isOver(times.length)) {
      const words =
        times.length % 2 ? ['set', this.card, 'round', `${times.length}`] : ['show', this.card];
      const start = performance.now();
      await this.call(...words, '--board', 'other');
      times.push(performance.now() - start);
    }
    return times;
  }

  /** The owner's peak in MB, since this was last asked. */
  takePeak(): number {
    const { pid } = JSON.parse(this.board.call('status', '--json')).owner;
    const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))![1];
    writeFileSync(`/proc/${pid}/clear_refs`, '5');
    return Number(peak) / 1000;
  }

  /** A new owner, so that no case pays for the garbage of the last. */
  async restart(): Promise<void> {
    await this.call('stop');
    await this.probe((calls) => calls === 2);
  }
}

/** Leaves a comment here and a quarter of the cards changed on `remote`, for `sync` to merge. */
async function diverge(home: Home, remote: Scratch): Promise<void> {
  const { board } = home;
  const git = committing(board);
  const theirs = (...args: string[]) => exec(remote.root, 'git', ...args);
  git('clone', '--quiet', '.', remote.root);
  const document = join(remote.root, 'BOARD.md');
  writeFileSync(document, readFileSync(document, 'utf8').replaceAll('Priority: 3', 'Priority: 4'));
  theirs('-c', 'user.name=Eli', '-c', 'user.email=eli@example.com', 'commit', '-am', 'Raise');
  // A branch that is checked out takes no push.
  theirs('checkout', '--quiet', '--detach');
  board.call('init', '--commit');
  board.call('comment', board.idFor(1), 'Ours');
  board.call('sync');
  await home.restart();
  home.takePeak();
  git('remote', 'add', 'origin', remote.root);
}

async function stallsOn(size: number, backing: string): Promise<void> {
  using board = new BenchBoard(size, backing);
  const home = new Home(board);
  const isJudged = size === TARGET_SIZE;
  const usual = median(await home.probe((calls) => calls === 20));
  console.log(
    `\nLong work on ${size} cards, ${backing}; a call to another board usually takes ${usual.toFixed(0)} ms`,
  );

  /** The work ends with a read, since a board that it has replaced is loaded after its answer. */
  async function measure(
    name: string,
    words: string[],
    slug = 'default',
    on = home,
  ): Promise<void> {
    let ms: number | undefined;
    const start = performance.now();
    const work = on
      .call(...words, '--board', slug)
      .then(() => on.call('views', '--board', slug))
      .finally(() => (ms = performance.now() - start));
    const [times] = await Promise.all([on.probe(() => ms !== undefined), work]);
    const longest = Math.max(...times);
    console.log(`  ${name}, in ${(ms! / 1000).toFixed(1)} s`);
    report(
      '  the longest other call',
      `${longest.toFixed(0)} ms`,
      longest / usual,
      isJudged ? LONGEST_WAIT : undefined,
    );
  }

  await home.restart();
  await measure('the first load', ['views']);
  const loaded = home.takePeak();
  console.log(`    its peak is ${loaded.toFixed(0)} MB`);
  const reportPeak = (peak: number) =>
    report(
      '  the peak',
      `${peak.toFixed(0)} MB`,
      peak / loaded,
      isJudged ? HIGHEST_PEAK : undefined,
    );
  if (backing === 'markdown') {
    const text = readFileSync(board.document, 'utf8');
    writeFileSync(board.document, text.replaceAll('Priority: 1', 'Priority: 2'));
    await measure('a hand edit of a quarter', ['views']);
    reportPeak(home.takePeak());
    await home.restart();
    home.takePeak();
    board.saveOldBuffer(1);
    await measure('the merge of an old buffer', ['views']);
    reportPeak(home.takePeak());
  }
  const target = backing === 'sqlite' ? 'markdown' : 'sqlite';
  const cases: [string, ...string[]][] = [
    ['the search index', 'search', 'annual'],
    ['archive --done', 'archive', '--done'],
    ['its undo', 'undo'],
    [
      'update of a third',
      'update',
      '--where',
      'status:done',
      '--assignee',
      'ada',
      '--add-label',
      'q3',
    ],
    ['its undo', 'undo'],
    [`convert to ${target}`, 'convert', '--to', target],
  ];
  for (const [name, ...words] of cases) {
    await home.restart();
    home.takePeak();
    await measure(name, words);
    reportPeak(home.takePeak());
  }

  // `status` would load the large board too, so its place is taken by an empty one.
  await home.call('init', '--board', 'empty', '--backing', backing);
  await home.call('boards', 'rm', 'default');
  writeFileSync(join(board.root, 'tasks.csv'), tableOf(size));
  await home.restart();
  await measure('import into an empty board', ['import', 'tasks.csv'], 'empty');
  reportPeak(home.takePeak());
  if (backing !== 'markdown') return;

  await home.call('stop');
  using remote = new Scratch(size);
  using shared = new BenchBoard(size);
  const clone = new Home(shared);
  await diverge(clone, remote);
  await measure('a git merge of a quarter', ['sync'], 'default', clone);
  reportPeak(clone.takePeak());
  const merged = readFileSync(shared.document, 'utf8');
  if (!merged.includes('Priority: 4') || !merged.includes('Ours')) throw new Error('not merged');
}

export async function stalls(sizes = [TARGET_SIZE]): Promise<void> {
  for (const backing of process.env.BACKING?.split(',') ?? ['markdown'])
    for (const size of sizes) await stallsOn(size, backing);
}
