import type { Unpushed } from './push-plan.js';

/** How far the board here and the board on the remote are apart. Times are in milliseconds. */
export class Lag {
  /** Commits that change the board and that the remote lacks; null until known. */
  unpushed: number | null = null;
  unpushedSince: number | null = null;
  /** Since when the remote has changes to the board that cannot be taken in. */
  behindSince: number | null = null;
  /** Commits made since the branch was last read, which a count of that reading misses. */
  private late: { readonly count: number; readonly since: number } | null = null;

  /** Keeps the count right between rounds, which a backoff may set far apart. */
  noteCommits(count: number, since: number): void {
    if (this.unpushed !== null) this.unpushed += count;
    this.unpushedSince ??= since;
    this.late = { count: count + (this.late?.count ?? 0), since: this.late?.since ?? since };
  }

  noteBranchRead(): void {
    this.late = null;
  }

  /** Takes the board's commits that the remote lacks, as of the last reading of the branch. */
  count(commits: readonly Unpushed[]): void {
    const oldest = commits.reduce((time, each) => Math.min(time, each.time * 1000), Date.now());
    this.unpushed = commits.length + (this.late?.count ?? 0);
    this.unpushedSince =
      commits.length === 0
        ? (this.late?.since ?? null)
        : Math.min(oldest, this.unpushedSince ?? oldest);
  }
}
