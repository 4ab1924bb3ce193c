// What the page and its server agree on, besides the verbs.
import type { ServedBy } from '../contract/verbs.js';
import type {
  EditConflict,
  ErrorCode,
  ErrorDetails,
  ErrorJson,
  ErrorPlace,
} from '../model/errors.js';

/** Holds a call's warnings, as a percent-encoded JSON array. */
export const WARNINGS_HEADER = 'supercode-warnings';

/** A write that is sent again with the same value in this header gets its first answer. */
export const REQUEST_KEY_HEADER = 'idempotency-key';

/** None of them chooses a path, starts workers, reads mail or ends the owner. */
export type ServedVerb = ServedBy<'web'>;

/** A call that failed. The server sends it as JSON, and the page makes it again from that. */
export class CallError extends Error {
  readonly place: ErrorPlace | undefined;
  readonly say: string | undefined;
  readonly conflicts: EditConflict[] | undefined;

  constructor(
    readonly code: ErrorCode | 'unauthorized' | 'forbidden' | 'too_many_waits' | 'server_gone',
    message: string,
    readonly hint: string,
    details: ErrorDetails = {},
  ) {
    super(message);
    this.place = details.place;
    this.say = details.say;
    this.conflicts = details.conflicts;
  }

  static from(error: ErrorJson): CallError {
    return new CallError(error.code, error.message, error.hint, error);
  }
}
