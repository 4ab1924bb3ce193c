const REFUSED = 1;
const BAD_USAGE = 2;
const FAILED = 3;

export const DISK_HINT = 'Check the free space and the permissions there, then try again.';

/** Every error code, with the exit code it gives. Scripts rely on both. */
export const EXIT_CODES = {
  no_board: REFUSED,
  board_exists: REFUSED,
  not_found: REFUSED,
  ambiguous_id: REFUSED,
  name_taken: REFUSED,
  wrong_status: REFUSED,
  not_ready: REFUSED,
  nothing_ready: REFUSED,
  already_claimed: REFUSED,
  no_claim: REFUSED,
  unfinished: REFUSED,
  against_rule: REFUSED,
  lane_full: REFUSED,
  review_outdated: REFUSED,
  cycle: REFUSED,
  revision_mismatch: REFUSED,
  key_mismatch: REFUSED,
  would_miss_deadline: REFUSED,
  changed_since: REFUSED,
  nothing_to_undo: REFUSED,
  stale_save: REFUSED,
  stale_run: REFUSED,
  no_recipient: REFUSED,
  not_recipient: REFUSED,
  not_landed: REFUSED,
  cannot_convert: REFUSED,
  cannot_import: REFUSED,
  too_large: REFUSED,
  unwritable: REFUSED,
  board_unreadable: REFUSED,
  board_retired: REFUSED,
  config_invalid: REFUSED,
  format_too_new: REFUSED,
  untrusted_home: REFUSED,
  cannot_publish: REFUSED,
  not_published: REFUSED,
  not_fetched: REFUSED,
  not_pushed: REFUSED,
  no_forge: REFUSED,
  not_built: REFUSED,
  owner_running: REFUSED,
  timed_out: REFUSED,
  usage: BAD_USAGE,
  over_limit: BAD_USAGE,
  disk_failed: FAILED,
  git_failed: FAILED,
  forge_failed: FAILED,
  owner_failed: FAILED,
  owner_timeout: FAILED,
  version_mismatch: FAILED,
  internal: FAILED,
} as const;

export type ErrorCode = keyof typeof EXIT_CODES;

/** The part of a query that is at fault, as offsets in its text. */
export interface ErrorPlace {
  text: string;
  start: number;
  end: number;
}

/** Where two edits changed the same words of a field: the lines as each would leave them. */
export interface EditConflict {
  field: string;
  mine: string;
  theirs: string;
}

export interface ErrorJson {
  code: ErrorCode;
  message: string;
  hint: string;
  place?: ErrorPlace;
  /** For a refusal by a rule or a limit: the sentence to show by itself. */
  say?: string;
  conflicts?: EditConflict[];
}

export type ErrorDetails = Pick<ErrorJson, 'place' | 'say' | 'conflicts'>;

/** A failure that a person can act on: its kind, its cause and the next step. */
export class WorkflowError extends Error {
  override readonly name: string = 'WorkflowError';
  declare readonly place?: ErrorPlace;
  declare readonly say?: string;
  declare readonly conflicts?: EditConflict[];

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
    options?: ErrorOptions & ErrorDetails,
  ) {
    super(message, options);
    if (options?.place) this.place = options.place;
    if (options?.say) this.say = options.say;
    if (options?.conflicts) this.conflicts = options.conflicts;
  }

  static fromJSON({ code, message, hint, ...details }: ErrorJson): WorkflowError {
    return new WorkflowError(code, message, hint, details);
  }

  toJSON(): ErrorJson {
    const { code, message, hint, place, say, conflicts } = this;
    return {
      code,
      message,
      hint,
      ...(place && { place }),
      ...(say && { say }),
      ...(conflicts && { conflicts }),
    };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string'
    ? error.code
    : undefined;
}

export function toWorkflowError(error: unknown): WorkflowError {
  if (error instanceof WorkflowError) return error;
  const options = { cause: error };
  if (error instanceof Error && ('syscall' in error || systemCode(error) === 'ERR_SQLITE_ERROR')) {
    return new WorkflowError('disk_failed', error.message, DISK_HINT, options);
  }
  const hint = 'This is a bug in supercode; owner.log in the home has the details.';
  return new WorkflowError('internal', messageOf(error), hint, options);
}

export function formatTooNew(path: string, format: number, newest: number): WorkflowError {
  const message = `${path} has format ${format}, and this supercode reads up to ${newest}`;
  return new WorkflowError('format_too_new', message, 'Upgrade supercode.');
}

export function tooManyCards(where: string): WorkflowError {
  const message = `${where} is over the limit of 200,000 cards`;
  return new WorkflowError('too_large', message, 'Move some of its cards to another board.');
}

export function cannotWrite(path: string, cause: unknown): WorkflowError {
  const message = `cannot write ${path}: ${messageOf(cause)}`;
  return new WorkflowError('disk_failed', message, DISK_HINT, { cause });
}

/** The result of `work`, or the reason why it was refused. */
export function attempt<T>(work: () => T): { done: T } | { error: ErrorJson } {
  try {
    return { done: work() };
  } catch (error) {
    if (error instanceof WorkflowError) return { error: error.toJSON() };
    throw error;
  }
}
