// Reads the names in git's index, as gitformat-index(5) describes it. The trust check needs them also
// where git is missing, or is the stub that macOS has without its developer tools.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Checkout } from './repository.js';

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const HAS_MORE_FLAGS = 0x4000;

function* namesIn(index: Buffer, hashBytes: number): Iterable<string> {
  const version = index.length < HEADER_BYTES ? 0 : index.readUInt32BE(4);
  if (index.toString('latin1', 0, 4) !== 'DIRC' || version < 2 || version > 4)
    throw new Error('it is damaged, or of an unknown version');
  let name: Buffer = Buffer.alloc(0);
  for (let left = index.readUInt32BE(8), start = HEADER_BYTES; left > 0; left -= 1) {
    let at = start + STAT_BYTES + hashBytes;
    at += index.readUInt16BE(at) & HAS_MORE_FLAGS ? 4 : 2;
    // Version 4 gives how many bytes to drop from the previous name, and then the new ending.
    let dropped = -1;
    for (let hasMore = version === 4; hasMore; at += 1) {
      const byte = index.readUInt8(at);
      dropped = (dropped + 1) * 128 + (byte & 127);
      hasMore = byte > 127;
    }
    const end = index.indexOf(0, at);
    if (end < 0 || dropped > name.length) throw new Error('it is damaged');
    const ending = index.subarray(at, end);
    name =
      version === 4 ? Buffer.concat([name.subarray(0, name.length - dropped), ending]) : ending;
    yield name.toString();
    // Earlier versions pad each entry to a multiple of eight bytes.
    start = version === 4 ? end + 1 : start + ((end - start + 8) & ~7);
  }
}

/**
 * Every tracked path, from the checkout's top. With a split index, a path that is no longer tracked
 * may be among them, until git writes the shared part again.
 */
export function* trackedNames({ gitFolder, ownGitFolder }: Checkout): Iterable<string> {
  const [path, config] = [join(ownGitFolder, 'index'), join(gitFolder, 'config')];
  if (!existsSync(path)) return;
  const settings = existsSync(config) ? readFileSync(config, 'latin1') : '';
  const hashBytes = /^\s*objectformat\s*=\s*"?sha256/im.test(settings) ? 32 : 20;
  const index = readFileSync(path);
  yield* namesIn(index, hashBytes);
  for (const name of readdirSync(ownGitFolder)) {
    // A split index holds the hash of its shared part.
    const hash = /^sharedindex\.([0-9a-f]+)$/.exec(name)?.[1];
    if (hash && index.includes(hash, 0, 'hex'))
      yield* namesIn(readFileSync(join(ownGitFolder, name)), hashBytes);
  }
}
