// Times the native caller on a markdown board against Taskwarrior. Node takes longer to start a
// process than some of these calls take, so a small C program starts and times them.
import { join } from 'node:path';
import { NATIVE } from '../support/project.js';
import { BenchBoard, Scratch, WORDS, type WarmCall } from './boards.js';
import { exec, medians, report } from './measure.js';
import { taskwarrior } from './rivals.js';

const ROUNDS = 21;

/** The highest ratios to Taskwarrior that are allowed, by the number of cards. */
export const NATIVE_TARGETS: Record<number, Partial<Record<WarmCall, number>>> = {
  100: { show: 0.6, list: 0.6, create: 1, comment: 1 },
  10_000: { show: 0.08, list: 0.15, create: 0.4, comment: 0.3 },
};

const msOf = (output: unknown) => Number(String(output).slice(-30).split('\n').at(-1));

export function nativeAgainstTaskwarrior(size: number): void {
  using scratch = new Scratch(size);
  const stopwatch = join(scratch.root, 'stopwatch');
  const [compiler = 'cc', ...flags] = process.env.CC?.match(/\S+/g) ?? [];
  exec(import.meta.dirname, compiler, ...flags, 'stopwatch.c', '-o', stopwatch);
  const task = taskwarrior(scratch, stopwatch);
  using board = new BenchBoard(size);
  const native = (call: WarmCall, round: number) =>
    exec(board.root, stopwatch, NATIVE, 'workflow', ...WORDS[call](board.idFor(round)));
  // The calls meet a new owner, whose code is not optimized yet.
  board.call('stop');
  board.call('show', board.idFor(0));
  console.log(`  the native caller on markdown, as a ratio to ${task.name}`);
  for (const call of Object.keys(WORDS) as WarmCall[]) {
    const before = (round: number) => call.startsWith('list') && native('comment', round);
    const cases = [
      { name: 'native', before, run: (round: number) => native(call, round), msOf },
      { name: task.name, run: task.calls[call], msOf },
    ];
    const target = NATIVE_TARGETS[size]?.[call];
    const [ours, theirs] = medians(cases, target ? ROUNDS : 9) as [number, number];
    const name = `  ${call} (theirs: ${theirs.toFixed(1)} ms)`;
    report(name, `${ours.toFixed(1)} ms`, ours / theirs, target);
  }
}
