import type { FileSet } from '../../board/backings/merge/versions.js';

function linesOf(content?: Buffer): string[] {
  return content?.toString().match(/.*\n/g) ?? [];
}

function mergeFile(base?: Buffer, ours?: Buffer, theirs?: Buffer): Buffer | undefined {
  if (ours?.toString() === base?.toString()) return theirs;
  if (theirs?.toString() === base?.toString()) return ours;
  if (!ours || !theirs) return ours ?? theirs;
  const [old, mine, published] = [linesOf(base), linesOf(ours), linesOf(theirs)];
  const kept = published.filter((line) => mine.includes(line) || !old.includes(line));
  const added = mine.filter((line) => !old.includes(line) && !published.includes(line));
  return Buffer.from([...kept, ...added].join(''));
}

/** Stands in for the merge by card: a file is a set of lines, and an edit beats a deletion. */
export function mergeLines(base: FileSet, ours: FileSet, theirs: FileSet): FileSet {
  const merged = new Map<string, Buffer>();
  for (const path of new Set([...ours.keys(), ...theirs.keys()])) {
    const content = mergeFile(base.get(path), ours.get(path), theirs.get(path));
    if (content) merged.set(path, content);
  }
  return merged;
}
