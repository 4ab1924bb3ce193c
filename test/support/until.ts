import { setTimeout } from 'node:timers/promises';

const SHORTEST_PAUSE_MS = 15;
const LONGEST_PAUSE_MS = 120;

/** Waits for a condition, and gives its value. */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  timeoutMs = 30_000,
): Promise<NonNullable<Exclude<T, false>>> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = SHORTEST_PAUSE_MS; ;) {
    const probed = probe();
    const value = await probed;
    if (value) return value as NonNullable<Exclude<T, false>>;
    if (Date.now() > deadline) throw new Error(`timed out waiting until ${what}`);
    await setTimeout(pauseMs);
    // Such a probe asks an owner or starts a process, which slows the work that it waits for.
    if (probed instanceof Promise) pauseMs = Math.min(pauseMs * 1.4, LONGEST_PAUSE_MS);
  }
}
