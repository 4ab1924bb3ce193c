import { spawnSync } from 'node:child_process';
import { systemCode } from '../../board/model/errors.js';

const MAX_MS_PER_CASE = 8000;

class TimedOut extends Error {}

export interface Case {
  name: string;
  /** Runs before each round, and is not timed. */
  before?: (round: number) => unknown;
  run: (round: number) => unknown;
  /** For a run that times itself: reads the time from what it returned. */
  msOf?: (result: unknown) => number;
  /** The longest time allowed, as a ratio to the first case's. */
  target?: number;
}

/** Returns the program's output. Kills it and throws after `timeoutMs`. */
export function execWithin(
  timeoutMs: number,
  cwd: string,
  file: string,
  args: string[],
  env = process.env,
): string {
  const ran = spawnSync(file, args, {
    cwd,
    env,
    encoding: 'utf8',
    maxBuffer: 1 << 30,
    timeout: timeoutMs,
    killSignal: 'SIGKILL',
  });
  if (systemCode(ran.error) === 'ETIMEDOUT')
    throw new TimedOut(`${args.join(' ')} took over ${timeoutMs} ms`);
  if (ran.status !== 0)
    throw new Error(`${args.join(' ')} failed: ${ran.error?.message ?? ran.stderr}`);
  return ran.stdout;
}

export function exec(cwd: string, file: string, ...args: string[]): string {
  return execWithin(600_000, cwd, file, args);
}

/** Those that an environment variable lists, with commas; by default all. */
export function chosen<Name extends string>(variable: string, all: Name[]): Name[] {
  const names = (process.env[variable]?.split(',').filter(Boolean) ?? all) as Name[];
  const unknown = names.find((name) => !all.includes(name));
  if (unknown) throw new Error(`${variable}: ${unknown} is not one of ${all.join(', ')}`);
  return names;
}

const startNode = () => exec('/', process.execPath, '-e', '0');

/** The baseline. An untimed start comes first, since Node starts slowly right after a heavy case. */
export const BARE_NODE: Case = { name: 'node -e 0', before: startNode, run: startNode };

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

/**
 * Each case's median time in ms. The cases are interleaved, so that other load affects them all
 * alike. A slow case skips the later rounds, and a run that times out counts as Infinity.
 */
export function medians(cases: Case[], rounds: number): number[] {
  const times = cases.map((): number[] => []);
  const warmUp = Math.min(3, rounds >> 2);
  for (let round = 0; round < rounds + warmUp; round += 1) {
    for (const [at, { before, run, msOf }] of cases.entries()) {
      if (times[at]!.reduce((sum, ms) => sum + ms, 0) > MAX_MS_PER_CASE) continue;
      before?.(round);
      const start = performance.now();
      try {
        const result = run(round);
        times[at]!.push(msOf?.(result) ?? performance.now() - start);
      } catch (error) {
        if (!(error instanceof TimedOut)) throw error;
        times[at]!.push(Infinity);
      }
    }
  }
  return times.map((all) => median(all.slice(Math.min(warmUp, all.length >> 1))));
}

export function compare(title: string, cases: Case[], rounds: number): void {
  const times = medians(cases, rounds);
  console.log(`\n${title} (median of ${rounds})`);
  for (const [at, { name, target }] of cases.entries()) {
    report(name, `${times[at]!.toFixed(1)} ms`, times[at]! / times[0]!, target);
  }
}

export function report(
  name: string,
  amount: string,
  ratio: number,
  target?: number | { atLeast: number },
): void {
  const isMinimum = typeof target === 'object';
  const isMet = target === undefined || (isMinimum ? ratio >= target.atLeast : ratio <= target);
  if (!isMet) process.exitCode = 1;
  const goal = isMinimum ? `at least ${target.atLeast}×` : `at most ${target}×`;
  const verdict = target === undefined ? '' : `${isMet ? 'met' : 'MISSED'}: ${goal}`;
  const shown = ratio === Infinity ? '' : `${ratio.toFixed(2)}×`;
  console.log(`  ${name.padEnd(36)}${amount.padStart(11)}${shown.padStart(10)}  ${verdict}`);
}
