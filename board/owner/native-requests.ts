// The native caller knows no verb, so it sends every command line. The owner declines those that
// the Node caller would have answered itself or sent elsewhere, and the Node caller then starts over.
import * as z from 'zod';
import { isGuessedRight, splitWords } from '../contract/words.js';
import { WorkflowError } from '../model/errors.js';

/** It has no `call`, so an owner that could not check it refuses it. */
const nativeSchema = z.object({
  cwd: z.string(),
  native: z.object({
    /** The frame's own `version` is older than any, so that no owner exits for a call that it declines. */
    version: z.unknown(),
    /** The home that the caller found, and what it took for the value of `--root`. */
    home: z.string(),
    root: z.string().optional(),
    call: z.looseObject({ argv: z.array(z.string()) }),
  }),
});

/** Turns the native caller's request into an ordinary one, or throws. Any other frame is returned as it is. */
export function unwrapNative(frame: object): object {
  if (!('native' in frame)) return frame;
  const { data } = nativeSchema.safeParse(frame);
  if (data) {
    const { version, home, root, call } = data.native;
    if (isGuessedRight(splitWords(call.argv), { cwd: data.cwd, home, root }))
      return { ...frame, version, call, caller: 'native' };
  }
  throw new WorkflowError('usage', 'this call is for the Node caller', 'Hand it over.');
}
