// Each commit stores a whole copy of the board, and git packs only after thousands of objects, if
// someone uses it. This packs by size. Unlike `git gc`, it never drops an object or touches a ref.
import { readFile, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { statOf } from '../backings/tracked-file.js';
import { fieldsOf, inputOf } from '../git/git.js';
import { messageOf, systemCode } from '../model/errors.js';
import { Repository } from './repository.js';
import type { Turns } from './turns.js';
import type { Timing } from './types.js';

const MIB = 1024 * 1024;
/** Loose objects are packed once they take this much of the disk. */
const LOOSE_BYTES = 8 * MIB;
const BATCH_BYTES = 64 * MIB;
/** A bigger object is not a board's. A bigger pack is not written again. */
const BIG_BYTES = 16 * MIB;
const TIMEOUT_MS = 600_000;
const PAUSE_AFTER_FAILURE_MS = 600_000;

const PREFIX = 'supercode';
const OWN_PACK = new RegExp(`^${PREFIX}-[0-9a-f]+(?=\\.idx$)`);
/** Versions of one file sort next to each other, so a small window finds their deltas. */
const PACK_FLAGS = ['--quiet', '--delta-base-offset', '--threads=1', '--window=4', '--depth=200'];

/** Git removes a folder of objects once it is empty. */
function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch((error: unknown) => {
    if (systemCode(error) === 'ENOENT') return [];
    throw error;
  });
}

/** The ids of the next loose objects to pack; none if they are not worth it. */
async function looseBatch(objects: string): Promise<string[]> {
  const ids: string[] = [];
  let total = 0;
  for (const folder of (await namesIn(objects)).filter((name) => /^[0-9a-f]{2}$/.test(name))) {
    for (const name of await namesIn(join(objects, folder))) {
      const file = /^[0-9a-f]+$/.test(name) ? statOf(join(objects, folder, name)) : undefined;
      if (!file || file.size > BIG_BYTES) continue;
      ids.push(folder + name);
      total += Math.max(Number(file.size), Number(file.blocks) * 512);
    }
    if (total >= BATCH_BYTES) break;
  }
  return total < LOOSE_BYTES ? [] : ids;
}

/** The earlier packs that the next one takes in, so that they do not each keep a whole board. */
async function packsToReplace(repository: Repository, folder: string): Promise<string[]> {
  const names = await namesIn(folder);
  // Such an index names every pack, and `git maintenance` then joins the small ones.
  if (names.some((name) => name.startsWith('multi-pack-index'))) return [];
  if ((await repository.config()).has('extensions.preciousobjects')) return [];
  return names
    .flatMap((name) => OWN_PACK.exec(name)?.[0] ?? [])
    .filter((pack) => !names.includes(`${pack}.keep`))
    .map((pack) => join(folder, pack))
    .filter((pack) => (statOf(`${pack}.pack`)?.size ?? Infinity) < BIG_BYTES);
}

/** Returns whether there was enough to pack. */
async function packLooseObjects(repository: Repository): Promise<boolean> {
  const { git } = repository;
  const { objects } = repository.folder;
  const kibibytes = /^size: (\d+)/m.exec(await git.run(['count-objects', '-v']))?.[1];
  if (Number(kibibytes) * 1024 < LOOSE_BYTES) return false;
  // The new pack then has more than those it replaces, so two owners cannot replace each other's.
  await git.run(['prune-packed', '--quiet']);
  const loose = await looseBatch(objects);
  if (loose.length === 0) return false;

  const folder = join(objects, 'pack');
  const replaced = await packsToReplace(repository, folder);
  let ids = loose;
  for (const pack of replaced) {
    const listed = await git.run(['show-index'], { input: await readFile(`${pack}.idx`) });
    ids = ids.concat(fieldsOf(listed, '\n').map((line) => line.split(' ')[1] ?? ''));
  }
  const base = join(folder, PREFIX);
  const hashes = await git.run(['pack-objects', ...PACK_FLAGS, base], {
    input: inputOf(ids, '\n'),
  });
  const written = fieldsOf(hashes, '\n').map((hash) => `${base}-${hash}`);
  for (const pack of replaced.filter((each) => !written.includes(each))) {
    for (const part of ['idx', 'pack', 'rev']) await rm(`${pack}.${part}`, { force: true });
  }
  await git.run(['prune-packed', '--quiet']);
  return true;
}

/** Looks for objects to pack soon after the branch has moved. A failure holds up nothing else. */
export class Packer {
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | null = null;
  private isWanted = false;
  private readonly stopping = new AbortController();

  constructor(
    private readonly boardPath: string,
    private readonly turns: Turns,
    private readonly timing: Timing,
    private readonly log: (line: string) => void,
  ) {}

  get isBusy(): boolean {
    return this.running !== null;
  }

  request(delayMs: number = this.timing.packMs): void {
    this.isWanted = true;
    if (this.timer || this.running || this.stopping.signal.aborted) return;
    this.timer = setTimeout(() => void (this.running = this.run()), delayMs).unref();
  }

  async stop(): Promise<void> {
    clearTimeout(this.timer);
    this.stopping.abort(new Error('the owner is leaving'));
    await this.running;
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    this.timer = undefined;
    this.isWanted = false;
    try {
      const repository = await Repository.holding(this.boardPath, {
        timeoutMs: TIMEOUT_MS,
        signal,
      });
      const key = `pack ${repository.folder.objects}`;
      const hasPacked = await this.turns.take(key, () => packLooseObjects(repository));
      this.running = null;
      if (hasPacked || this.isWanted) this.request();
    } catch (error) {
      this.running = null;
      if (!signal.aborted) this.log(`cannot pack git's objects: ${messageOf(error)}`);
      this.request(PAUSE_AFTER_FAILURE_MS);
    }
  }
}
