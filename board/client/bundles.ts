// Runs a file of dist/bundles/ with the code that V8 compiled for it in earlier runs. That cache
// is only ever a short cut: without it, the bundle is compiled as any script is.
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
import type { Script } from 'node:vm';
import { privateFolder, shortHash } from '../home/paths.js';
import { WorkflowError, systemCode } from '../model/errors.js';

/** V8 compiles a function when it is first called, so each of the first runs adds to the cache. */
const RUNS_TO_LEARN_FROM = 4;
const SAVE_AFTER_MS = 2000;
const KEPT_MS = 7 * 86_400_000;
const SEAL_BYTES = 20;

interface Compiled {
  readonly runs: number;
  readonly code: Buffer;
}

const loaded = new Map<string, unknown>();
let saving: Promise<void> = Promise.resolve();

/** Resolves once this run has nothing more to add to the cache. */
export function cacheSaved(): Promise<void> {
  return saving;
}

/** Undefined if the cache's folder or file is missing, full, read-only or not private. */
function withCacheFile<T>(bundle: string, use: (path: string) => T): T | undefined {
  try {
    return use(join(privateFolder(), 'compiled', shortHash(bundle + process.version)));
  } catch (error) {
    if (error instanceof WorkflowError || systemCode(error) !== undefined) return undefined;
    throw error;
  }
}

/** V8 checks only the length of the source, and crashes on damaged code. */
function sealOf(source: Buffer, body: Buffer): Buffer {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha1');
  return hash.update(`${process.version} ${process.arch}`).update(source).update(body).digest();
}

function readCache(path: string, source: Buffer): Compiled | undefined {
  const file = readFileSync(path);
  const body = file.subarray(SEAL_BYTES);
  if (!sealOf(source, body).equals(file.subarray(0, SEAL_BYTES))) return undefined;
  return { runs: body.readUInt32LE(), code: body.subarray(4) };
}

function writeCache(path: string, source: Buffer, { runs, code }: Compiled): void {
  const folder = dirname(path);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const other of readdirSync(folder).map((name) => join(folder, name))) {
    const stats = statSync(other, { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > KEPT_MS) rmSync(other, { force: true });
  }
  const body = Buffer.concat([Buffer.alloc(4), code]);
  body.writeUInt32LE(runs);
  const temporary = `${path}.${process.pid}`;
  try {
    writeFileSync(temporary, Buffer.concat([sealOf(source, body), body]), { mode: 0o600 });
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

function saveLater(
  bundle: string,
  source: Buffer,
  script: Script,
  runs: number,
  onSaved: () => void,
): void {
  const save = (): void => {
    clearTimeout(timer);
    process.off('exit', save);
    withCacheFile(bundle, (path) =>
      writeCache(path, source, { runs, code: script.createCachedData() }),
    );
    onSaved();
  };
  const timer = setTimeout(save, SAVE_AFTER_MS).unref();
  process.on('exit', save);
}

/**
 * The exports of `bin/bundles/<name>.ts`. A bundle has its own copy of every class, so give it
 * plain data. A running owner must not call this: an upgrade may have replaced the file.
 */
export function loadBundle(dist: string, name: string): unknown {
  const filename = join(dist, 'bundles', `${name}.cjs`);
  if (loaded.has(filename)) return loaded.get(filename);
  const source = readFileSync(filename);
  const cached = withCacheFile(filename, (path) => readCache(path, source));
  const vm = process.getBuiltinModule('node:vm');
  const script = new vm.Script(`(function(module,require,__filename){${source.toString()}\n})`, {
    filename,
    cachedData: cached?.code,
  });
  const runs = cached && !script.cachedDataRejected ? cached.runs : 0;
  if (runs < RUNS_TO_LEARN_FROM) {
    saving = new Promise((resolve) => saveLater(filename, source, script, runs + 1, resolve));
  }
  const module = { exports: {} };
  const require = process.getBuiltinModule('node:module').createRequire(filename);
  script.runInThisContext()(module, require, filename);
  loaded.set(filename, module.exports);
  return module.exports;
}
