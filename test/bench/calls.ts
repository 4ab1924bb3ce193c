// Times whole command-line calls at each board size, on each backing and in other tools.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NATIVE } from '../support/project.js';
import { BenchBoard, WORDS, type WarmCall } from './boards.js';
import { BARE_NODE, type Case, chosen, medians, report } from './measure.js';
import { NATIVE_TARGETS, nativeAgainstTaskwarrior } from './native.js';
import { COMMON_CALLS } from './rival.js';
import { Rivals } from './rivals.js';

const EDITED = 'show after a hand edit';
const MERGED = 'show after a merged save';
const COLD = 'show with no owner up';
const [USUAL, LARGEST] = [10_000, 100_000];

const NATIVE_MARKDOWN = 'markdown, native';
const BARE_WRITE = 'a bare write, fsync and rename';

/** The highest ratio of a native write on 100,000 cards to the bare write of its document. */
const MAX_TO_BARE_WRITE = 1.5;
/** For the Node caller, the highest ratios to `node -e 0` that are allowed at 10,000 cards. */
const NODE_TARGETS: Record<string, Record<string, number>> = {
  markdown: { show: 1.4, create: 2, comment: 2, list: 2, [EDITED]: 1.8, [MERGED]: 3, [COLD]: 10 },
  files: { show: 1.5, comment: 1.7 },
  sqlite: { show: 1.5, comment: 1.7 },
};
/** The owner's, on a markdown board of 10,000 cards. */
const MAX_PEAK_MB = 200;
/** Two runs of the same case can differ by this ratio. */
const NOISE = 1.05;
const MAX_GROWTH = 12;

/** The key `<tool> <call>` holds a ratio to `node -e 0`, and `<tool> memory` holds megabytes. */
type Figures = Map<string, number>;

type Step = (board: BenchBoard, round: number) => unknown;

const show = (board: BenchBoard, round: number) => board.call('show', board.idFor(round));

function showEdited(board: BenchBoard, round: number): void {
  if (!show(board, round).includes('Edited')) throw new Error('the read was stale');
}

function showMerged(board: BenchBoard, round: number): void {
  if (!show(board, round).includes(`Late note ${round}.`)) throw new Error('a write is gone');
}

/** Times one kind of call in every tool. Kinds are not mixed, so none pays for another's upkeep. */
function measure(
  call: string,
  cases: Case[],
  rounds: number,
  size: number,
  figures: Figures,
): void {
  if (cases.length === 0) return;
  const [bare, ...times] = medians([BARE_NODE, ...cases], rounds);
  console.log(`  ${call} (node -e 0: ${bare!.toFixed(1)} ms)`);
  for (const [at, { name }] of cases.entries()) {
    const ms = times[at]!;
    figures.set(`${name} ${call}`, ms / bare!);
    const target = size === USUAL ? NODE_TARGETS[name]?.[call] : undefined;
    report(`  ${name}`, ms === Infinity ? 'gave up' : `${ms.toFixed(1)} ms`, ms / bare!, target);
  }
  const timeOf = (wanted: string) => times[cases.findIndex(({ name }) => name === wanted)];
  const [native, write] = [NATIVE_MARKDOWN, BARE_WRITE].map(timeOf);
  if (native && write)
    report('  native markdown, to that write', '', native / write, MAX_TO_BARE_WRITE);
}

/** The least that replacing the document costs. It runs in this process, and so pays for no start. */
function bareWriteOf({ root, document }: BenchBoard): Case {
  const bytes = readFileSync(document);
  const [temporary, target] = [join(root, 'bare.tmp'), join(root, 'bare.txt')];
  const run = () => {
    writeFileSync(temporary, bytes, { flush: true });
    renameSync(temporary, target);
  };
  return { name: BARE_WRITE, run };
}

/** A board's call by each caller. The Node caller's case has the backing's bare name. */
function byEachCaller(board: BenchBoard, call: WarmCall): Case[] {
  const wordsFor = (round: number) => WORDS[call](board.idFor(round));
  const native = (words: string[]) => board.callNatively(...words);
  const node = (words: string[]) => board.call(...words);
  const callers = existsSync(NATIVE) ? [native, node] : [node];
  // Each list follows a write, as in use, and so has to find what changed.
  const write = (round: number) => callers[0]!(WORDS.comment(board.idFor(round)));
  return callers.map((caller) => ({
    name: caller === native ? `${board.backing}, native` : board.backing,
    before: call === 'list' ? write : undefined,
    run: (round) => caller(wordsFor(round)),
  }));
}

/** Interleaves the two sizes, since they differ by less than two separate runs would. */
function showAtBothSizes(largest: BenchBoard[]): void {
  console.log('  show, as a ratio to 10,000 cards');
  for (const big of largest) {
    using usual = new BenchBoard(USUAL, big.backing);
    const cases = [usual, big].map((board) => ({
      name: board.backing,
      run: (round: number) => show(board, round),
    }));
    const [before, after] = medians(cases, 101);
    report(`  ${big.backing}`, `${after!.toFixed(1)} ms`, after! / before!, NOISE);
  }
}

async function atSize(size: number, backings: string[]): Promise<Figures> {
  console.log(`\n${size.toLocaleString('en-US')} cards`);
  const rounds = size === USUAL ? 25 : 15;
  const figures: Figures = new Map();
  const boards: BenchBoard[] = [];
  await using rivals = await Rivals.with(size);
  if (NATIVE_TARGETS[size]) {
    const hasTaskwarrior = rivals.all.some(({ name }) => name.startsWith('Taskwarrior'));
    if (hasTaskwarrior && existsSync(NATIVE)) nativeAgainstTaskwarrior(size);
    else
      console.log("  (the native caller's targets need it and Taskwarrior, and are not checked)");
  }
  try {
    for (const backing of backings) boards.push(new BenchBoard(size, backing));
    // A new owner's peak memory does not include creating the board.
    for (const board of boards) {
      board.call('stop');
      show(board, 0);
    }
    for (const call of COMMON_CALLS) {
      const ours = boards.flatMap((board) => byEachCaller(board, call));
      const theirs = rivals.all.map(({ name, calls }) => ({ name, run: calls[call] }));
      const hasFloor = size === LARGEST && (call === 'create' || call === 'comment');
      const floor = boards.filter(({ backing }) => hasFloor && backing === 'markdown');
      measure(call, [...ours, ...floor.map(bareWriteOf), ...theirs], rounds, size, figures);
    }
    if (size === LARGEST) showAtBothSizes(boards);
    const byNode = (run: Step, before: Step): Case[] =>
      boards.map((board) => ({
        name: board.backing,
        before: (round) => before(board, round),
        run: (round) => run(board, round),
      }));
    const edit: Step = (board, round) => board.editByHand(round);
    measure(EDITED, byNode(showEdited, edit), rounds, size, figures);
    const saveLate: Step = (board, round) => board.saveOldBuffer(round);
    const editable = byNode(showMerged, saveLate).filter(({ name }) => name !== 'sqlite');
    measure(MERGED, editable, rounds, size, figures);
    for (const board of process.platform === 'linux' ? boards : []) {
      const { peak } = board.memory();
      figures.set(`${board.backing} memory`, peak);
      const [name, amount] = [`the owner's peak on ${board.backing}`, `${peak.toFixed(0)} MB`];
      if (size === USUAL && board.backing === 'markdown')
        report(name, amount, peak / MAX_PEAK_MB, 1);
      else console.log(`  ${name}: ${amount}`);
    }
    const cold = boards.flatMap((board) =>
      byEachCaller(board, 'show').map((each) => ({ ...each, before: () => board.call('stop') })),
    );
    measure(COLD, cold, size > USUAL ? 3 : 9, size, figures);
  } finally {
    for (const board of boards) board[Symbol.dispose]();
  }
  return figures;
}

export async function calls(sizes = [100, 1000, USUAL, LARGEST]): Promise<void> {
  const backings = chosen('BACKING', ['markdown', 'files', 'sqlite']);
  const figures = new Map<number, Figures>();
  for (const size of sizes) figures.set(size, await atSize(size, backings));
  const [usual, largest] = [figures.get(USUAL), figures.get(LARGEST)];
  if (!usual || !largest) return;
  console.log('\n100,000 cards, as a ratio to 10,000');
  for (const backing of backings) {
    for (const call of [...COMMON_CALLS, EDITED, MERGED, COLD, 'memory']) {
      const key = `${backing} ${call}`;
      if (largest.has(key)) report(key, '', largest.get(key)! / usual.get(key)!, MAX_GROWTH);
    }
  }
}
