// A home may be a folder that others can enter, or one that Hermes shares. So each private file is
// closed by itself, and the folder and the user's own files keep their modes.
import { chmodSync, lstatSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Home } from './paths.js';

/** What the publishers and the watch's barrier put in `scratch/`. */
const OWN_SCRATCH = /^(?:[a-z0-9][\w-]*-[01]|barrier-\d+-\d+)$/;

function scratchPaths({ scratch }: Home): string[] {
  if (!lstatSync(scratch, { throwIfNoEntry: false })?.isDirectory()) return [];
  const names = readdirSync(scratch);
  const own = names.filter((name) => OWN_SCRATCH.test(name));
  return own.length === names.length ? [scratch] : own.map((name) => join(scratch, name));
}

/** Takes others' access from private files that have it, as those of the first release may. */
export function closePrivateFiles(home: Home): void {
  const stems = [home.state, home.lock, home.log].map((path) => basename(path));
  const names = readdirSync(home.path).filter((name) =>
    stems.some((stem) => name.startsWith(stem)),
  );
  const files = names.map((name) => join(home.path, name));
  for (const path of [...files, home.issueLedger, home.workerBin, ...scratchPaths(home)]) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    // What a link leads to is the user's.
    if (stats && !stats.isSymbolicLink() && stats.mode & 0o077) chmodSync(path, stats.mode & 0o700);
  }
}
