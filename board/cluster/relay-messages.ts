// A worker's request on its way from its runner to the owner, and what comes back.
import * as z from 'zod';
import type { Reply } from '../contract/protocol.js';
import { handedWorkSchema } from './work-order.js';

export const relayCallSchema = z.object({
  /** Calls with the same id are about one running of the request. */
  id: z.string(),
  /** The frame as the worker sent it. The owner checks it. */
  request: z.unknown(),
  /** Set once the owner has asked for the worktree's commits. */
  work: handedWorkSchema.optional(),
});

export type RelayCall = z.output<typeof relayCallSchema>;

export type RelayAnswer =
  | { readonly kind: 'answered'; readonly reply: Reply; readonly payload?: string }
  /** The verb is still at work or waiting, or the owner is leaving. Send the same call again. */
  | { readonly kind: 'pending' }
  /** Nothing was done. Push the worktree's commits, and send the request with `work`. */
  | { readonly kind: 'need_work' };

export const relayAnswerSchema: z.ZodType<RelayAnswer> = z.union([
  z.object({
    kind: z.literal('answered'),
    reply: z.custom<Reply>(),
    payload: z.string().optional(),
  }),
  z.object({ kind: z.enum(['pending', 'need_work']) }),
]);
