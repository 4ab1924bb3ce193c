// The `forge:` settings as they were read. The dispatcher reads the file, and the forge's service uses them.

export interface PullSettings {
  /** Null if a person merges. */
  readonly merge: 'squash' | 'merge' | 'rebase' | null;
  /** With `none` the repository has no checks, so a head that has none may be merged. */
  readonly checks: 'required' | 'none';
}

export interface IssueSettings {
  readonly label: string;
  /** Null for the home's usual board. */
  readonly board: string | null;
}

export interface ForgeSettings {
  readonly kind: 'github' | 'gitea';
  /** With no slash at its end. */
  readonly url: string;
  /** `owner/name`. */
  readonly repo: string;
  /** The command that prints the token. */
  readonly token: readonly string[];
  /** In milliseconds. It overrides every usual pause between two looks. */
  readonly poll: number | null;
  readonly pull_requests: PullSettings | null;
  readonly issues: IssueSettings | null;
}
