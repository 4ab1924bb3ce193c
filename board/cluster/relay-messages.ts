// A worker's request on its way from its runner to the owner, and what comes back.
import type { Reply } from '../contract/protocol.js';
import type { HandedWork } from './work-order.js';

export interface RelayCall {
  /** Calls with the same id are about one running of the request. */
  readonly id: string;
  /** The frame as the worker sent it. The owner checks it. */
  readonly request: unknown;
  /** Set once the owner has asked for the worktree's commits. */
  readonly work?: HandedWork;
}

export type RelayAnswer =
  | { readonly kind: 'answered'; readonly reply: Reply; readonly payload?: string }
  /** The verb is still at work or waiting, or the owner is leaving. Send the same call again. */
  | { readonly kind: 'pending' }
  /** Nothing was done. Push the worktree's commits, and send the request with `work`. */
  | { readonly kind: 'need_work' };
