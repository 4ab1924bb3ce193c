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

/** For the manual. It stands apart from the table above so that bundles leave it out. */
export const ERROR_MEANINGS: Readonly<Record<ErrorCode, string>> = {
  no_board: 'There is no home here, or it has no board of that name. `init` makes one.',
  board_exists: 'The board exists already, or its file belongs to another board.',
  not_found: 'There is no such card, message, view, file or other thing.',
  ambiguous_id: 'The name fits several cards. The message lists them.',
  name_taken: 'The name, or the path of a new file, is in use.',
  wrong_status: 'The verb does not apply to the card as it is, most often because of its status.',
  not_ready: 'The card cannot start yet, or does not match the query that was given.',
  nothing_ready: '`claim` found no ready card that is unassigned or assigned to you.',
  already_claimed: 'Someone else has claimed the card.',
  no_claim: 'You have no claim on the card, or no lease on the message.',
  unfinished:
    'The card still has an open blocker, subtask or milestone member, or an unticked acceptance item.',
  against_rule: 'A [rule](rules.md) does not allow the change, or does not allow you to make it.',
  lane_full: 'The lane is at its limit. `--force` passes it.',
  review_outdated: "The commit that you reviewed is not the latest of the card's work.",
  cycle: 'The change would make cards wait for each other in a circle.',
  revision_mismatch: 'The card no longer has the revision given with `--if-revision`.',
  key_mismatch: 'The idempotency key was used before, for a different request.',
  would_miss_deadline: 'The card could not start by its firm [`Start by`](time.md).',
  changed_since: 'Someone has since changed what you want to edit, accept or undo.',
  nothing_to_undo: 'There is no write to undo, or no save to restore.',
  stale_save: 'An editor [saved an older text](saves.md), and that has not been merged yet.',
  stale_run: 'The run that made this call has ended, so it can no longer write.',
  no_recipient: "The message's address reaches nobody.",
  not_recipient: 'The message was sent to someone else.',
  not_landed: "The card's work did not [land](landing.md), so the card is not done.",
  cannot_convert: '`convert` cannot move the board as asked, and has changed nothing.',
  cannot_import: '`import` cannot read its source, or one of its records.',
  too_large: 'The board is, or would be, over a limit, such as 200,000 cards or 128 MiB in a file.',
  unwritable: "The change cannot be stored in the board's format, or a broken file is in the way.",
  board_unreadable: "The board's file or database cannot be read as a board.",
  board_retired: "The board's settings changed during the call. Try again.",
  config_invalid: 'A [settings file](settings.md) has a mistake. The message says where.',
  format_too_new: 'A newer supercode wrote the file. Upgrade.',
  untrusted_home: 'Git tracks the [home](owner.md#the-home), or it belongs to another user.',
  cannot_publish: 'The board cannot be [shared through git](git.md) in the way that was asked for.',
  not_published: 'The board could not be committed, merged or pushed. The message says why.',
  not_fetched: '`--fresh` could not fetch and merge the board.',
  not_pushed: "The card's [work](work.md) is not in this clone or on the remote.",
  no_forge: '`dispatch.yaml` has no [`forge` settings](settings.md#forge) for this.',
  not_built: 'The [native caller](native-caller.md) could not be compiled.',
  owner_running: 'An owner already serves this home, or another runner uses the same folder.',
  timed_out: 'The card did not match the query of `wait` before its timeout.',
  usage: 'A verb, flag, value or query is wrong or missing.',
  over_limit: 'The input is over a size limit, such as 1 MiB for a text or 16 MiB for a call.',
  disk_failed: 'Reading or writing a file or a database failed.',
  git_failed: 'A git command failed.',
  forge_failed: '[GitHub or Gitea](forge.md) did not answer, or refused the request.',
  owner_failed:
    'The [owner](owner.md#the-owner) could not be started or reached, or it died. An unsupported platform gives this too.',
  owner_timeout: 'The owner did not answer in time.',
  version_mismatch: 'The running owner no longer serves this version of supercode.',
  internal: 'This is a bug in supercode. `owner.log` in the home has the details.',
};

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
