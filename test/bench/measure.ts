import { spawnSync } from 'node:child_process';

export interface Case {
  name: string;
  /** Untimed. */
  before?: (round: number) => void;
  run: (round: number) => void;
  /** The most that it may take, as a ratio to the first case. */
  target?: number;
}

export function exec(cwd: string, file: string, ...args: string[]): string {
  const ran = spawnSync(file, args, { cwd, encoding: 'utf8', maxBuffer: 1 << 30 });
  if (ran.status !== 0)
    throw new Error(`${args.join(' ')} failed: ${ran.error?.message ?? ran.stderr}`);
  return ran.stdout;
}

export const BARE_NODE: Case = {
  name: 'node -e 0',
  run: () => exec('/', process.execPath, '-e', '0'),
};

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

/** Runs the cases in turn, round after round, so that a busy moment hits them all alike. */
export function compare(title: string, cases: Case[], rounds: number): void {
  const times = cases.map((): number[] => []);
  const WARM_UP = Math.min(3, rounds >> 2);
  for (let round = 0; round < rounds + WARM_UP; round += 1) {
    for (const [at, { before, run }] of cases.entries()) {
      before?.(round);
      const start = performance.now();
      run(round);
      if (round >= WARM_UP) times[at]!.push(performance.now() - start);
    }
  }
  console.log(`\n${title} (median of ${rounds})`);
  for (const [at, { name, target }] of cases.entries()) {
    const ms = median(times[at]!);
    report(name, `${ms.toFixed(1)} ms`, ms / median(times[0]!), target);
  }
}

export function report(name: string, amount: string, ratio: number, target?: number): void {
  const verdict = target === undefined ? '' : `${ratio <= target ? 'within' : 'OVER'} ${target}×`;
  if (verdict.startsWith('OVER')) process.exitCode = 1;
  console.log(
    `  ${name.padEnd(36)}${amount.padStart(11)}${`${ratio.toFixed(2)}×`.padStart(9)}  ${verdict}`,
  );
}
