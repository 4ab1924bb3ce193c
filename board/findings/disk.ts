import { existsSync, statSync, statfsSync } from 'node:fs';
import type { Wait } from '../model/waits.js';

const GIB = 1024 ** 3;
/** A disk that hovers at the mark raises one finding, not one for each dip. */
const ROOM_TO_CLEAR = 1.25;

export function isFilling(free: number, size: number, wasFilling: boolean): boolean {
  return free < Math.min(size / 20, GIB) * (wasFilling ? ROOM_TO_CLEAR : 1);
}

/** One wait for each of the disks under these paths that is nearly full. */
export function diskWaits(paths: readonly string[], wasFilling: (path: string) => boolean): Wait[] {
  const disks = new Map(
    paths
      .filter(existsSync)
      .toReversed()
      .map((path) => [statSync(path).dev, path]),
  );
  return [...disks.values()].flatMap((path): Wait[] => {
    const { bavail, blocks, bsize } = statfsSync(path);
    if (!isFilling(bavail * bsize, blocks * bsize, wasFilling(path))) return [];
    const message = `the disk of ${path} is nearly full; free some space, as with \`gc\``;
    return [{ kind: 'disk_filling', subject: path, message }];
  });
}
