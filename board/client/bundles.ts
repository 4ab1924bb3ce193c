// Runs a file of dist/bundles/ with a cache of the code that V8 compiled for it in an earlier run.
// Without the cache, a call that starts an owner takes about 40% longer.
//
// Node 20 has no compile cache of its own. The one in later versions is filled before a module runs,
// so it lacks the functions that V8 compiles on their first call, and those are most of the gain.
import {
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { privateFolder, shortHash } from '../home/paths.js';
import { WorkflowError, systemCode } from '../model/errors.js';

/** By then, an owner has answered its first call, and V8 has compiled the code for it. */
const SAVE_AFTER_MS = 2000;
const MAX_AGE_MS = 7 * 86_400_000;
/** Padded, since V8 copies cached code that is not aligned. */
const CHECKSUM_BYTES = 8;

/** Returns undefined if the cache is missing, cannot be written or is not private. */
function withCacheFile<T>(bundle: string, use: (path: string) => T): T | undefined {
  try {
    return use(join(privateFolder(), 'compiled', shortHash(bundle + process.version)));
  } catch (error) {
    if (error instanceof WorkflowError || systemCode(error) !== undefined) return undefined;
    throw error;
  }
}

/** V8 checks only the length of the source, and crashes on a damaged cache. */
function checksumOf(source: Buffer, code: Buffer): Buffer {
  const { crc32 } = process.getBuiltinModule('node:zlib');
  const sum = Buffer.alloc(CHECKSUM_BYTES);
  sum.writeUInt32BE(crc32(code, crc32(source, crc32(process.arch))));
  return sum;
}

function readCache(path: string, source: Buffer): Buffer | undefined {
  const file = readFileSync(path);
  const code = file.subarray(CHECKSUM_BYTES);
  return checksumOf(source, code).equals(file.subarray(0, CHECKSUM_BYTES)) ? code : undefined;
}

/** Also deletes old cache files, which other installations and versions of Node leave behind. */
function writeCache(path: string, source: Buffer, code: Buffer): void {
  const folder = dirname(path);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const other of readdirSync(folder).map((name) => join(folder, name))) {
    const stats = statSync(other, { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > MAX_AGE_MS) rmSync(other, { force: true });
  }
  const temporary = `${path}.${process.pid}`;
  try {
    writeFileSync(temporary, Buffer.concat([checksumOf(source, code), code]), { mode: 0o600 });
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** Runs `work` after a delay, or at exit if that comes first. Resolves once it has run. */
function runSoonOrAtExit(work: () => void): Promise<void> {
  return new Promise((resolve) => {
    const run = (): void => {
      clearTimeout(timer);
      process.off('exit', run);
      work();
      resolve();
    };
    const timer = setTimeout(run, SAVE_AFTER_MS).unref();
    process.on('exit', run);
  });
}

/**
 * As `loadBundle`, but a missing cache is written only if the caller calls `saveCache`.
 * `warmUp` runs just before that, so that the cache has its code too.
 */
export function runBundle(
  dist: string,
  name: string,
): { exports: unknown; isCached: boolean; saveCache: (warmUp?: () => void) => Promise<void> } {
  const filename = join(dist, 'bundles', `${name}.cjs`);
  const source = Buffer.concat([
    Buffer.from('(function(module,require,__filename){'),
    readFileSync(filename),
    Buffer.from('\n})'),
  ]);
  const cachedData = withCacheFile(filename, (path) => readCache(path, source));
  const { Script } = process.getBuiltinModule('node:vm');
  const script = new Script(source.toString('latin1'), { filename, cachedData });
  const module = { exports: {} };
  const require = process.getBuiltinModule('node:module').createRequire(filename);
  script.runInThisContext()(module, require, filename);
  if (cachedData && !script.cachedDataRejected) {
    return { exports: module.exports, isCached: true, saveCache: () => Promise.resolve() };
  }
  const saveCache = (warmUp?: () => void): Promise<void> =>
    runSoonOrAtExit(() => {
      warmUp?.();
      withCacheFile(filename, (path) => writeCache(path, source, script.createCachedData()));
    });
  return { exports: module.exports, isCached: false, saveCache };
}

/**
 * Runs `bin/bundles/<name>.ts` and returns its exports. A bundle has its own copy of every class, so
 * pass it plain data. A running owner must not call this: an upgrade may have replaced the file.
 */
export function loadBundle(dist: string, name: string): unknown {
  const { exports, saveCache } = runBundle(dist, name);
  void saveCache();
  return exports;
}
