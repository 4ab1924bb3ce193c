// Where a process's time goes.
import { readFileSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { basename } from 'node:path';

const MS_PER_TICK = 10;
const MOST_SHOWN = 15;

/** On Linux, the CPU time that a process has had so far. */
export function cpuMsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ')[1]!.split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

/** Microseconds, as in the profile of any process on this machine. */
export const profileClock = () => Number(process.hrtime.bigint() / 1000n);

/** Prints the files and the functions with the most time of their own between two instants. */
export function printProfile(path: string, from: number, to: number): void {
  const profile: Required<Profiler.Profile> = JSON.parse(readFileSync(path, 'utf8'));
  const frames = new Map(profile.nodes.map(({ id, callFrame }) => [id, callFrame]));
  const [files, functions] = [new Map<string, number>(), new Map<string, number>()];
  let [at, total] = [profile.startTime, 0];
  for (const [index, id] of profile.samples.entries()) {
    at += profile.timeDeltas[index]!;
    const { functionName, url, lineNumber } = frames.get(id)!;
    if (at < from || at > to || functionName === '(idle)') continue;
    const file = basename(url) || 'native';
    const name = `${functionName || '(anonymous)'}, ${file}${url && `:${lineNumber + 1}`}`;
    files.set(file, (files.get(file) ?? 0) + 1);
    functions.set(name, (functions.get(name) ?? 0) + 1);
    total += 1;
  }
  for (const [title, counts] of Object.entries({ files, functions })) {
    console.log(`\n${title}, by their share of ${total} samples in ${path}`);
    for (const [name, count] of [...counts].toSorted((a, b) => b[1] - a[1]).slice(0, MOST_SHOWN))
      console.log(`  ${((100 * count) / total).toFixed(1).padStart(5)}%  ${name}`);
  }
}
