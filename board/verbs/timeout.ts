// A call that waits is sent again to each new owner, and its time must not start again there.
import { messageOf } from '../model/errors.js';
import type { Caller, Services } from './context.js';

/** A wait that ends sooner writes nothing, like any other read. */
const STORE_AFTER_MS = 1000;

/** Runs `wait` with the milliseconds that are left of the call's `--timeout`. */
export async function withTimeLeft<T>(
  { state }: Services,
  caller: Caller,
  seconds: number | undefined,
  wait: (leftMs: number) => Promise<T>,
): Promise<T> {
  if (seconds === undefined) return wait(Infinity);
  const key = `${caller.requestId} deadline`;
  const stored = state.requests.answerTo(key)?.value as number | undefined;
  if (stored !== undefined) return wait(Math.min(stored - Date.now(), seconds * 1000));
  const deadline = Date.now() + seconds * 1000;
  const timer = setTimeout(() => {
    try {
      // It is dated at its end, so that it is not pruned before then.
      state.write(() =>
        state.requests.saveAnswer(key, String(deadline), Math.ceil(deadline / 1000)),
      );
    } catch (error) {
      // Reads go on with a full disk.
      caller.warn(`a new owner would start the timeout again: ${messageOf(error)}`);
    }
  }, STORE_AFTER_MS);
  return wait(seconds * 1000).finally(() => clearTimeout(timer));
}
