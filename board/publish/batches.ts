const BATCH_SIZE = 64;

/** For thousands of small files: one at a time is slow, and all at once runs out of descriptors. */
export async function inBatches<T>(
  items: readonly T[],
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  for (let at = 0; at < items.length; at += BATCH_SIZE) {
    // Nothing may still be writing when the caller cleans up after a failure.
    const results = await Promise.allSettled(items.slice(at, at + BATCH_SIZE).map(work));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }
}
