/**
 * What the board needs of a forge, in words that fit GitHub and Gitea. `api/connect.ts` gives one.
 * Times are milliseconds since 1970, by the forge's clock. All text is as its author wrote it.
 */

export type ForgeKind = 'github' | 'gitea';
export type MergeMethod = 'merge' | 'squash' | 'rebase';

/** The settings that say where a forge is. */
export interface ForgeAddress {
  kind: ForgeKind;
  /** The address of its pages. GitHub's is github.com by default. */
  url?: string | undefined;
  /** As `owner/name`. */
  repo: string;
  /** A command that prints the token. */
  token: readonly string[];
  /** In milliseconds. Nothing is remembered for longer, and no write waits longer for its turn. */
  poll?: number | null;
}

export interface Check {
  /** A check that runs again gets a new id. */
  id: string;
  name: string;
  /** A skipped or neutral check has passed. A required one that has not reported is pending. */
  state: 'pending' | 'passed' | 'failed';
  /** What it said, which may be nothing. */
  text: string;
  url: string | null;
}

export interface ReviewComment {
  path: string;
  /** Null for a comment on a whole file. */
  line: number | null;
  body: string;
}

export interface Review {
  id: string;
  author: string;
  verdict: 'approved' | 'changes_requested';
  body: string;
  /** The head that was reviewed. A review stands after a push, unless the forge dismisses it. */
  commit: string;
  /** Read only for a request for changes. */
  comments: ReviewComment[];
}

/** A pull request as a list gives it. */
export interface PullSummary {
  number: number;
  url: string;
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  title: string;
  body: string;
  branch: string;
  /** Whether the branch is in another repository. */
  isFromFork: boolean;
  head: string;
  base: string;
  /** On Gitea, while a list gives the version of a `Pull`, only its checks can have changed. */
  version: string;
}

/** A pull request in full. One that is not open has no checks and no reviews. */
export interface Pull extends PullSummary {
  /** `unknown` means that the forge is still working it out: ask again. */
  mergeability: 'clean' | 'conflict' | 'unknown';
  /** Set where `mergeability` is a guess: since when the forge has said no, and not said why. */
  unmergeableSince?: number;
  /** The forge says that one of its rules forbids a merge now, even if the token could force it. */
  isBlocked: boolean;
  /** The latest result of each check on `head`. */
  checks: Check[];
  /** The last verdict of each person with write access, unless it was dismissed. */
  reviews: Review[];
  /** The approvals that count towards `requiredApprovals`. */
  approvals: number;
  /** What the base branch's rules ask for, as far as the token may read them. */
  requiredApprovals: number;
  mergedBy: string | null;
  mergeCommit: string | null;
}

export interface NewPull {
  branch: string;
  base: string;
  title: string;
  body: string;
}

export type CloseReason = 'completed' | 'not_planned';

export interface Issue {
  number: number;
  url: string;
  state: 'open' | 'closed';
  /** Null while it is open, and always on Gitea, which records no reason. */
  closeReason: CloseReason | null;
  title: string;
  /** Neither API says who edited it. Only its author and people with write access can. */
  body: string;
  author: string;
  labels: string[];
  assignees: string[];
  /** Null where a list does not say. */
  commentCount: number | null;
  /** Null where a list does not say, as on Gitea. */
  blockerCount: number | null;
  createdAt: number;
  /** In whole seconds, so two versions of an issue can have the same time. */
  updatedAt: number;
}

export interface Blocker {
  number: number;
  url: string;
  state: 'open' | 'closed';
  /** Whether it is in another repository, where `number` means another issue. */
  isElsewhere: boolean;
}

export interface IssueComment {
  id: string;
  author: string;
  body: string;
  createdAt: number;
  updatedAt: number;
}

/** A label that a template adds is `labelled` by the issue's author. */
export type IssueEvent = { actor: string; at: number } & (
  | { kind: 'labelled' | 'unlabelled'; label: string }
  | { kind: 'closed' | 'reopened' | 'renamed' | 'assigned' }
);

export interface IssueFilter {
  state: 'open' | 'all';
  label?: string | undefined;
  /** Only issues that were updated at this time or later. */
  since?: number | undefined;
}

export interface NewIssue {
  title: string;
  body: string;
  /** A label that the repository lacks is created. */
  labels: readonly string[];
}

export interface RateLimit {
  limit: number;
  remaining: number;
  resetsAt: number;
}

export interface Contact {
  /** When the forge last answered, by our clock. */
  at: number | null;
  /** The forge's own clock at that answer: what a cursor for `since` should go by. */
  forgeTime: number | null;
  /** Null if the forge states none, as Gitea does. */
  rateLimit: RateLimit | null;
}

/** What the token's account can do in the repository. The token's own scopes may allow less. */
export interface Rights {
  /** Null if the forge does not say. */
  mayWrite: boolean | null;
  isArchived: boolean;
  hasIssues: boolean;
}

/**
 * Calls run one request at a time, read every page, and fail only with a `ForgeError`. None is
 * retried, and a write that fails as `down` may have happened. On GitHub, reading again what has
 * not changed is free. On Gitea every request counts, so go by the lists.
 */
export interface Forge {
  readonly kind: ForgeKind;
  /** Makes no request. */
  contact(): Contact;
  defaultBranch(): Promise<string>;
  rights(): Promise<Rights>;
  /** Remembered for a minute. */
  canWrite(login: string): Promise<boolean>;

  /** One request for each 50 or 100. */
  openPulls(): Promise<PullSummary[]>;
  /** Three or four requests. */
  pull(number: number): Promise<Pull>;
  /**
   * The same as `pull`, at the least cost: on Gitea one request, for the checks, if the pull request
   * is otherwise as it was. `listed` is its entry in a fresh `openPulls`, if it has one.
   */
  rereadPull(earlier: Pull, listed: PullSummary | undefined): Promise<Pull>;
  /** The open pull request from this branch of the repository itself, or else its latest one. */
  findPull(branch: string): Promise<PullSummary | null>;
  /** Call `findPull` first: a forge may accept a second one. */
  openPull(pull: NewPull): Promise<PullSummary>;
  editPull(number: number, change: { body?: string; state?: 'open' | 'closed' }): Promise<void>;
  /** Fails as `refused` if the head is another by now, or the forge will not merge it. */
  merge(number: number, head: string, method: MergeMethod): Promise<void>;

  /** With no pull requests among them. One request for each 50 or 100. */
  issues(filter: IssueFilter): Promise<Issue[]>;
  /** Fails as `gone` or `moved` if it was deleted or transferred. */
  issue(number: number): Promise<Issue>;
  /** Makes no request if `blockerCount` is 0. */
  blockers(issue: Pick<Issue, 'number' | 'blockerCount'>): Promise<Blocker[]>;
  /** Of an issue or a pull request, oldest first, and by anyone: see `canWrite`. */
  comments(number: number): Promise<IssueComment[]>;
  /** Oldest first. They say who put a label on, and who closed it. */
  events(number: number): Promise<IssueEvent[]>;
  /** When its body was last edited: 0 for never, and null if the forge does not say. */
  bodyEditedAt(number: number): Promise<number | null>;
  createIssue(issue: NewIssue): Promise<Issue>;
  closeIssue(number: number, reason: CloseReason): Promise<void>;
  reopenIssue(number: number): Promise<void>;
  /** On an issue or a pull request. */
  comment(number: number, body: string): Promise<IssueComment>;

  /** Ends the request under way, and fails every later one as `down`. */
  close(): void;
}

export type ForgeFailure =
  /** No answer in time, an error of the server, or an answer that makes no sense. */
  | { kind: 'down' }
  /** Until then, by our clock, every call fails at once. */
  | { kind: 'limited'; until: number }
  /** The command gave no token, or the forge rejects it. */
  | { kind: 'bad_token' }
  /** Deleted, or hidden from this token. */
  | { kind: 'gone' }
  /** It is now outside the repository, where the token does not go. */
  | { kind: 'moved'; to: string }
  /** The forge understood, and said no. */
  | { kind: 'refused'; status: number };

/** Its message is one line for a person, and never holds the token. */
export class ForgeError extends Error {
  constructor(
    readonly failure: ForgeFailure,
    message: string,
  ) {
    super(message);
  }
}

export function failedAs(error: unknown, ...kinds: ForgeFailure['kind'][]): error is ForgeError {
  return error instanceof ForgeError && kinds.includes(error.failure.kind);
}

/** Null for what was deleted or moved. */
export async function unlessGone<T>(reading: Promise<T>): Promise<T | null> {
  try {
    return await reading;
  } catch (error) {
    if (failedAs(error, 'gone', 'moved')) return null;
    throw error;
  }
}
