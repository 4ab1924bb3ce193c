// The native caller knows no verb, so it sends every command line. The owner declines those that
// the Node caller would have answered itself or sent elsewhere, and the Node caller then starts over.
import * as z from 'zod';
import type { CommandLine } from '../contract/protocol.js';
import { flagValue, makesHome, runsInCaller, splitWords } from '../contract/words.js';
import { WorkflowError } from '../model/errors.js';

/** It has no `call`, so an owner that could not check it refuses it. */
const nativeSchema = z.object({
  cwd: z.string(),
  native: z.object({
    /** The home that the caller found, and what it took for the value of `--root`. */
    home: z.string(),
    root: z.string().optional(),
    call: z.looseObject({ argv: z.array(z.string()) }),
  }),
});

/** Stands for bytes that are not UTF-8. In a path, they lead Node to another folder than C. */
const REPLACEMENT = '\uFFFD';

function isPlain({ argv }: Pick<CommandLine, 'argv'>, root: string | undefined): boolean {
  const words = splitWords(argv);
  return !runsInCaller(words) && !makesHome(words) && flagValue(words, 'root') === root;
}

/** Turns the native caller's request into an ordinary one, or throws. Any other frame is returned as it is. */
export function unwrapNative(frame: object): object {
  if (!('native' in frame)) return frame;
  const { data } = nativeSchema.safeParse(frame);
  if (data) {
    const { home, root, call } = data.native;
    const isText = !(data.cwd + home).includes(REPLACEMENT);
    if (isText && isPlain(call, root)) return { ...frame, call, caller: 'native' };
  }
  throw new WorkflowError('usage', 'this call is for the Node caller', 'Hand it over.');
}
