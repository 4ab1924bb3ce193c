// A call that waits is sent again to each new owner, and its time must not start again there.
import { attempt } from '../model/errors.js';
import type { Caller, Services } from './context.js';

/** The milliseconds that are left of a call's `--timeout`. They run from the first time it asks. */
export function timeLeft({ state }: Services, caller: Caller, seconds: number | undefined): number {
  if (seconds === undefined) return Infinity;
  const key = `${caller.requestId} deadline`;
  const stored = state.requests.answerTo(key)?.value as number | undefined;
  if (stored !== undefined) return Math.min(stored - Date.now(), seconds * 1000);
  const deadline = Date.now() + seconds * 1000;
  // It is dated at its end, so that it is not pruned before then.
  const save = (): void =>
    state.requests.saveAnswer(key, String(deadline), Math.ceil(deadline / 1000));
  const saved = attempt(() => state.write(save));
  // Reads go on with a full disk.
  if ('error' in saved)
    caller.warn(`a new owner would start the timeout again: ${saved.error.message}`);
  return seconds * 1000;
}
