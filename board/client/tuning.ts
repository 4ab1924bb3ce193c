const FLAGS = [
  // Left alone, a busy owner's heap grows to four times what is in use before V8 collects.
  '--heap-growing-percent=30',
  // Loading a big board is otherwise slowed by the collector, and by a compiler that runs beside it.
  '--semi-space-growth-factor=16',
  '--no-turbo-inlining',
  '--expose-gc',
];
/** A later V8 may have dropped a flag, or given it another meaning. */
const NEWEST_TRIED_NODE = 24;
const FIRST_COLLECTION_MS = 3000;

/**
 * For an owner's start. Left alone, glibc puts copies of a big document among small allocations, and
 * never gives that room back.
 */
export const MALLOC_SETTING = { MALLOC_MMAP_THRESHOLD_: '1000000' } as const;

/** It has done its work once the process runs, and is not meant for git or workers. */
export function forgetMallocSetting(): void {
  for (const [name, value] of Object.entries(MALLOC_SETTING)) {
    if (process.env[name] === value) delete process.env[name];
  }
}

/** V8 takes up the limit on growth only at a full collection, and its first comes very late. */
function collectOnce(): void {
  // This context was made before the flag was set, so only a new one has `gc`.
  process.getBuiltinModule('node:vm').runInNewContext('gc()');
}

/**
 * Sets V8 up for holding boards. It is not done on the command line, since compiled code, Node's own
 * too, is only used under the flags that it was made with.
 */
export function tuneForOwning(): void {
  if (Number.parseInt(process.versions.node) > NEWEST_TRIED_NODE) return;
  process.getBuiltinModule('node:v8').setFlagsFromString(FLAGS.join(' '));
  setTimeout(collectOnce, FIRST_COLLECTION_MS).unref();
}
