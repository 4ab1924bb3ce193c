// What the page and its server agree on, besides the verbs.
import type { Verb } from '../client/typed-client.js';
import type { ErrorCode } from '../model/errors.js';

/** Holds a call's warnings, as a percent-encoded JSON array. */
export const WARNINGS_HEADER = 'supercode-warnings';

/** Left out: what chooses a path, starts workers, reads mail or ends the owner. */
export const SERVED_VERBS = [
  'board',
  'search',
  'graph',
  'list',
  'show',
  'runs',
  'context',
  'stats',
  'check',
  'why',
  'log',
  'findings',
  'status',
  'boards',
  'create',
  'edit',
  'set',
  'assign',
  'move',
  'link',
  'unlink',
  'comment',
  'tick',
  'untick',
  'claim',
  'heartbeat',
  'reclaim',
  'request-review',
  'request-changes',
  'complete',
  'goto',
  'block',
  'unblock',
  'pause',
  'resume',
  'cancel',
  'reopen',
  'archive',
  'unarchive',
  'undo',
  'restore',
  'sync',
] as const satisfies readonly Verb[];

export type ServedVerb = (typeof SERVED_VERBS)[number];

export interface WebErrorJson {
  readonly code: ErrorCode | 'unauthorized' | 'forbidden' | 'too_many_waits';
  readonly message: string;
  readonly hint: string;
}
