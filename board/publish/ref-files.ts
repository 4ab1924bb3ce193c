// Reads refs from the files in git's folder, which costs a hundredth of starting git. Whatever is
// unusual or large is left to git.
import { lstatSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { systemCode } from '../model/errors.js';

const MOST_LOOSE_REFS = 200;
const MOST_PACKED_BYTES = 256 * 1024;

const OBJECT_ID = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;
const SYMBOLIC = 'ref: ';

/** Object ids, by the full name of the ref. */
export type RefIds = ReadonlyMap<string, string>;

class OnlyGitCanTell extends Error {}

/** Undefined if git has to be asked. Git then also reports a file that cannot be read. */
function unlessUnusual<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof OnlyGitCanTell || systemCode(error) !== undefined) return undefined;
    throw error;
  }
}

/** Null if there is no such file. A deleted ref can leave an empty folder of its name. */
function textAt(path: string): string | null {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) return null;
  if (!stats.isFile() || stats.size > MOST_PACKED_BYTES) throw new OnlyGitCanTell();
  return readFileSync(path, 'utf8').trimEnd();
}

function namesIn(folder: string, recursive: boolean): string[] {
  if (!lstatSync(folder, { throwIfNoEntry: false })) return [];
  const names = readdirSync(folder, { recursive, encoding: 'utf8' });
  if (names.length > MOST_LOOSE_REFS) throw new OnlyGitCanTell();
  return names.filter((name) => !/(?:^|\/)\.|\.lock$/.test(name));
}

export function isObjectId(text: string): boolean {
  return OBJECT_ID.test(text);
}

/** The refs of a repository that keeps them in files. Each method gives undefined if git must tell. */
export class RefFiles {
  constructor(
    /** The folder with this checkout's HEAD. */
    private readonly own: string,
    /** The folder with the branches. */
    private readonly common: string,
  ) {}

  /** The refs with these full names. A name that ends in `/` stands for all refs under it. */
  list(patterns: readonly string[]): RefIds | undefined {
    return unlessUnusual(() => this.read(patterns, true));
  }

  /** The full name of the branch that HEAD is on, or the commit of a detached HEAD. */
  head(): string | undefined {
    return unlessUnusual(() => this.headIn(this.own));
  }

  /** Whether any working tree but this one may have the branch checked out. */
  mayBeCheckedOutElsewhere(ref: string): boolean {
    const isThere = unlessUnusual(() => {
      const linked = join(this.common, 'worktrees');
      const folders = [this.common, ...namesIn(linked, false).map((name) => join(linked, name))];
      return folders.some((folder) => folder !== this.own && this.headIn(folder) === ref);
    });
    return isThere ?? true;
  }

  private headIn(folder: string): string {
    const text = textAt(join(folder, 'HEAD')) ?? '';
    if (isObjectId(text)) return text;
    if (!text.startsWith(`${SYMBOLIC}refs/heads/`)) throw new OnlyGitCanTell();
    const ref = text.slice(SYMBOLIC.length);
    // A branch can be another name for a second branch.
    if (textAt(join(this.common, ref))?.startsWith(SYMBOLIC)) throw new OnlyGitCanTell();
    return ref;
  }

  private read(patterns: readonly string[], followsLinks: boolean): RefIds {
    const names = patterns.flatMap((pattern) =>
      pattern.endsWith('/')
        ? namesIn(join(this.common, pattern), true).map((name) => pattern + name)
        : pattern,
    );
    // Loose refs are read first, as in git: `git pack-refs` removes one only once it is packed.
    const loose = names.map((name) => [name, textAt(join(this.common, name))] as const);
    const ids = this.packed(patterns);
    for (const [name, text] of loose) {
      if (text === null) continue;
      const isLink = followsLinks && name.endsWith('/HEAD') && text.startsWith(`${SYMBOLIC}refs/`);
      const target = text.slice(SYMBOLIC.length);
      const id = isLink ? this.read([target], false).get(target) : text;
      if (id === undefined || !isObjectId(id)) throw new OnlyGitCanTell();
      ids.set(name, id);
    }
    return ids;
  }

  private packed(patterns: readonly string[]): Map<string, string> {
    const ids = new Map<string, string>();
    for (const line of textAt(join(this.common, 'packed-refs'))?.split('\n') ?? []) {
      if (/^(?:[#^]|$)/.test(line)) continue;
      const [id = '', name = ''] = line.split(' ');
      if (!isObjectId(id)) throw new OnlyGitCanTell();
      const isWanted = (each: string): boolean =>
        each.endsWith('/') ? name.startsWith(each) : name === each;
      if (patterns.some(isWanted)) ids.set(name, id);
    }
    return ids;
  }
}
