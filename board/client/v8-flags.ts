/** Left alone, V8 lets a busy owner's heap grow to four times what is in use before it collects. */
const SMALL_HEAP = '--heap-growing-percent=30';
/** Loading a big board is otherwise slowed by the collector, and by a compiler that runs beside it. */
const QUICK_LOAD = ['--min-semi-space-size=16', '--no-turbo-inlining'];

/** Node refuses to start with a flag that its V8 has dropped. */
function isKnownV8(): boolean {
  return Number.parseInt(process.versions.node) <= 24;
}

export function ownerFlags(): string[] {
  return isKnownV8() ? [...QUICK_LOAD, SMALL_HEAP] : [];
}

/** For an owner in a process that was started without them. */
export function adoptOwnerFlags(): void {
  if (isKnownV8()) process.getBuiltinModule('node:v8').setFlagsFromString(SMALL_HEAP);
}
