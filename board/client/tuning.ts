// V8 and malloc settings for the owner. docs/performance.md has the measurements behind each.

const USUAL_HEAP_GROWTH = '--heap-growing-percent=30';
const TIGHT_HEAP_GROWTH = '--heap-growing-percent=10';
const QUICK_YOUNG_GROWTH = '--semi-space-growth-factor=16';

const V8_FLAGS = [
  // By default a busy owner's heap grows to four times its live data before V8 collects. Without
  // this limit, the owner's peak memory is 18% higher.
  USUAL_HEAP_GROWTH,
  // These two give the collector and the optimizing compiler less to do while a big board loads.
  // Without them, starting an owner on 10,000 cards takes 30% more CPU time.
  QUICK_YOUNG_GROWTH,
  '--no-turbo-inlining',
  // By default V8 gives a function its inline caches only after several runs, and most owners serve
  // few calls. Without this, a new owner's `show` takes a quarter more CPU time, and `create` a tenth.
  '--no-lazy-feedback-allocation',
];
/** Those that every owner loads. Once a flag has changed, Node compiles them from source. */
const NODE_MODULES = [
  'child_process',
  'crypto',
  'fs/promises',
  'net',
  'os',
  'perf_hooks',
  'timers/promises',
];
/** A later V8 may have dropped a flag, or given it another meaning. */
const NEWEST_TESTED_NODE = 24;
/** Long enough to load 10,000 cards, and too short for a heap whose collection in one go would stall. */
const STARTING_MS = 500;
const FIRST_COLLECTION_MS = 3000;
const ALLOWED_BUFFER_BYTES = 32 * 1024 * 1024;
const LARGE_HEAP_BYTES = 64 * 1024 * 1024;
const TIGHTENED_HEAP_BYTES = 2 * LARGE_HEAP_BYTES;

let tightenings = 0;
/** The heap's size after the last collection that was asked for here. */
let liveHeapBytes = Infinity;

/**
 * Added to the environment of a new owner. By default glibc puts copies of a big document among
 * small allocations and never returns that memory, which adds about 20 MB to a busy owner's peak.
 * With that threshold alone, it shrinks and regrows the heap around each temporary table of SQLite's.
 */
export const MALLOC_SETTING = {
  MALLOC_MMAP_THRESHOLD_: '1000000',
  MALLOC_TRIM_THRESHOLD_: '1000000',
} as const;

/** glibc reads the setting when the process starts. Git and workers should not inherit it. */
export function forgetMallocSetting(): void {
  for (const [name, value] of Object.entries(MALLOC_SETTING)) {
    if (process.env[name] === value) delete process.env[name];
  }
}

function isTestedNode(): boolean {
  return Number.parseInt(process.versions.node) <= NEWEST_TESTED_NODE;
}

function usedHeapBytes(): number {
  return process.getBuiltinModule('node:v8').getHeapStatistics().used_heap_size;
}

function collectGarbage(): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  // Only a context that is created under this flag has `gc`. Left on, it would spoil the cache.
  setFlagsFromString('--expose-gc');
  process.getBuiltinModule('node:vm').runInNewContext('gc()');
  setFlagsFromString('--no-expose-gc');
  liveHeapBytes = usedHeapBytes();
}

/**
 * Call after a file was read again. V8 lets 64 MB of buffers pile up before it collects, and each
 * save leaves a copy of its document. A collection takes time in proportion to the live heap.
 */
export function freeOldCopies(): void {
  const heap = process.getBuiltinModule('node:v8').getHeapStatistics();
  const allowed = Math.max(Math.min(heap.used_heap_size, liveHeapBytes), ALLOWED_BUFFER_BYTES);
  if (heap.external_memory > allowed && isTestedNode()) collectGarbage();
}

/** Call when a board has been let go and another is about to be loaded in its place. */
export function freeOldBoard(): void {
  if (usedHeapBytes() > LARGE_HEAP_BYTES && isTestedNode()) collectGarbage();
}

/**
 * Collects more often until the function that it gives is called: long work sets the owner's peak.
 * It leaves a small heap alone, and gives undefined, since that would be collected all the time.
 */
export function tightenHeap(): (() => void) | undefined {
  if (usedHeapBytes() < TIGHTENED_HEAP_BYTES) return undefined;
  const count = (change: number): void => {
    tightenings += change;
    const flag = tightenings > 0 ? TIGHT_HEAP_GROWTH : USUAL_HEAP_GROWTH;
    if (isTestedNode()) process.getBuiltinModule('node:v8').setFlagsFromString(flag);
  };
  count(1);
  return () => count(-1);
}

/**
 * Spares the owner half a dozen collections while it sets up its modules. Call it only if no
 * compile cache is to be written: see `tuneForOwning`.
 */
export function tuneForStarting(): void {
  if (!isTestedNode()) return;
  for (const name of NODE_MODULES) process.getBuiltinModule(name);
  process.getBuiltinModule('node:v8').setFlagsFromString(QUICK_YOUNG_GROWTH);
}

/**
 * V8 accepts cached code only under the flags that it was compiled with. So these are not passed on
 * the command line, and this must run after the owner's compile cache has been read or written.
 */
export function tuneForOwning(): void {
  if (!isTestedNode()) return;
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  setFlagsFromString(V8_FLAGS.join(' '));
  // V8 would start to mark the heap twice during the first load, which keeps nearly all that it makes.
  setFlagsFromString('--no-incremental-marking');
  setTimeout(() => setFlagsFromString('--incremental-marking'), STARTING_MS).unref();
  // The limit on heap growth applies only from the next full collection.
  setTimeout(collectGarbage, FIRST_COLLECTION_MS).unref();
}
