// What is the same on both forges, since Gitea's API follows GitHub's.
import * as z from 'zod';
import type {
  Blocker,
  Check,
  CloseReason,
  Contact,
  Issue,
  IssueComment,
  Rights,
} from '../forge.js';
import type { IssueFilter, NewPull, Pull, PullSummary, Review, ReviewComment } from '../forge.js';
import { ForgeError } from '../forge.js';
import type { Client } from './client.js';
import { Recent } from './recent.js';
import * as shapes from './shapes.js';
import type { RawIssue, RawPull, RawReview } from './shapes.js';

export type SharedRoute =
  | 'GET '
  | `${'GET' | 'POST'} /${'pulls' | 'issues' | 'issues/{issue_number}/comments'}`
  | `${'GET' | 'PATCH'} /${'pulls/{pull_number}' | 'issues/{issue_number}'}`
  | 'GET /pulls/{pull_number}/reviews'
  | 'GET /collaborators/{username}/permission';

export interface AdapterOptions {
  readonly repo: string;
  readonly now: () => number;
  /** How long a person's access and a branch's rules are remembered. */
  readonly memoryMs: number;
}

export type Mergeability = Pick<Pull, 'mergeability' | 'unmergeableSince'>;

/** What a base branch asks of a pull request. */
export interface Rules {
  readonly approvals: number;
  readonly checks: readonly string[];
}

const VERDICTS = new Map<string, Review['verdict']>([
  ['APPROVED', 'approved'],
  ['CHANGES_REQUESTED', 'changes_requested'],
  ['REQUEST_CHANGES', 'changes_requested'],
]);

const WRITING = ['write', 'push', 'maintain', 'admin', 'owner'];

export abstract class Adapter<Route extends string> {
  protected readonly repo: string;
  private readonly access: Recent<boolean>;
  private readonly rules: Recent<Rules>;

  constructor(
    protected readonly client: Client<Route | SharedRoute>,
    { repo, now, memoryMs }: AdapterOptions,
  ) {
    this.repo = repo;
    this.access = new Recent(now, memoryMs);
    this.rules = new Recent(now, memoryMs);
  }

  protected abstract readAccess(login: string): Promise<boolean>;
  protected abstract readRules(branch: string): Promise<Rules>;
  protected abstract readChecks(head: string): Promise<Check[]>;
  protected abstract readReviewComments(pull: number, review: string): Promise<ReviewComment[]>;
  protected abstract readBlockers(number: number): Promise<RawIssue[]>;
  protected abstract mergeabilityOf(pull: RawPull): Mergeability;
  /** The query that keeps pull requests out of a list of issues, if the forge has one. */
  protected abstract readonly onlyIssues: Record<string, string>;

  contact(): Contact {
    return this.client.connection.contact;
  }

  close(): void {
    this.client.connection.close();
  }

  async defaultBranch(): Promise<string> {
    return (await this.client.get('GET ', {}, shapes.repository)).default_branch;
  }

  async rights(): Promise<Rights> {
    const { permissions, archived, has_issues } = await this.client.get('GET ', {}, shapes.rights);
    return {
      mayWrite: permissions?.push ?? null,
      isArchived: archived ?? false,
      hasIssues: has_issues ?? true,
    };
  }

  async canWrite(login: string): Promise<boolean> {
    return login !== '' && this.access.get(login.toLowerCase(), () => this.readAccess(login));
  }

  protected async hasWritePermission(username: string): Promise<boolean> {
    const route = 'GET /collaborators/{username}/permission';
    const { permission } = await this.client.get(route, { username }, shapes.permission);
    return WRITING.includes(permission);
  }

  async openPulls(): Promise<PullSummary[]> {
    const pulls = await this.client.list('GET /pulls', { state: 'open' }, z.array(shapes.pull));
    return onceEach(pulls).map((pull) => this.summaryOf(pull));
  }

  async pull(number: number): Promise<Pull> {
    const route = 'GET /pulls/{pull_number}';
    const raw = await this.client.get(route, { pull_number: number }, shapes.pull);
    const summary = this.summaryOf(raw);
    const [isOpen, isMerged] = [summary.state === 'open', summary.state === 'merged'];
    // Times are in seconds, so a change later in this second would leave the version as it is.
    const isSettled = (this.contact().forgeTime ?? 0) > (raw.updated_at ?? Infinity);
    const judged: Mergeability = isOpen ? this.mergeabilityOf(raw) : { mergeability: 'unknown' };
    const isJudged = judged.mergeability !== 'unknown' || summary.draft;
    return {
      ...summary,
      version: isSettled && isJudged ? summary.version : '',
      ...judged,
      isBlocked: ['blocked', 'behind'].includes(raw.mergeable_state),
      mergedBy: (isMerged && raw.merged_by) || null,
      // Until the merge, GitHub gives a trial commit here.
      mergeCommit: (isMerged && raw.merge_commit_sha) || null,
      ...(isOpen ? await this.reviewsOf(number) : { reviews: [], approvals: 0 }),
      ...(isOpen ? await this.checksOf(summary) : { checks: [], requiredApprovals: 0 }),
    };
  }

  async openPull({ branch: head, ...rest }: NewPull): Promise<PullSummary> {
    return this.summaryOf(
      await this.client.write('POST /pulls', {}, { head, ...rest }, shapes.pull),
    );
  }

  async editPull(number: number, change: object): Promise<void> {
    const route = 'PATCH /pulls/{pull_number}';
    await this.client.write(route, { pull_number: number }, change, shapes.anything);
  }

  protected summaryOf(pull: RawPull): PullSummary {
    const { number, title, body, head, base } = pull;
    const state = pull.merged || pull.merged_at ? 'merged' : stateOf(pull);
    const draft = pull.draft ?? false;
    return {
      number,
      url: pull.html_url,
      state,
      draft,
      title,
      body,
      // Gitea's `ref` stops naming a branch that is deleted.
      branch: head.ref.startsWith('refs/pull/') ? head.label : head.ref,
      // It is null once a fork is deleted.
      isFromFork: head.repo !== undefined && !this.isOurs(head.repo?.full_name ?? ''),
      head: head.sha,
      base: base.ref,
      version: [pull.updated_at, state, draft, head.sha, base.ref, pull.mergeable].join(),
    };
  }

  /** The open one, or else the latest. */
  protected ofBranch(branch: string, pulls: readonly PullSummary[]): PullSummary | null {
    const ours = pulls
      .filter((pull) => pull.branch === branch && !pull.isFromFork)
      .toSorted((a, b) => b.number - a.number);
    return ours.find(({ state }) => state === 'open') ?? ours[0] ?? null;
  }

  protected async checksOf(pull: PullSummary): Promise<Pick<Pull, 'checks' | 'requiredApprovals'>> {
    const rules = await this.rules.get(pull.base, () => this.readRules(pull.base));
    const reported = await this.readChecks(pull.head);
    const awaited = [...new Set(rules.checks)]
      .filter((name) => !reported.some((check) => check.name === name))
      .map((name): Check => ({
        id: `awaited-${name}`,
        name,
        state: 'pending',
        text: '',
        url: null,
      }));
    return { checks: [...reported, ...awaited], requiredApprovals: rules.approvals };
  }

  private async reviewsOf(number: number): Promise<Pick<Pull, 'reviews' | 'approvals'>> {
    const route = 'GET /pulls/{pull_number}/reviews';
    const all = await this.client.list(
      route,
      { pull_number: number },
      shapes.listOf(shapes.review),
    );
    // They come oldest first. One that only comments leaves its author's verdict standing.
    const last = new Map<string, RawReview>();
    for (const it of all)
      if (VERDICTS.has(it.state) || it.state === 'DISMISSED') last.set(it.user, it);
    const reviews: Review[] = [];
    let approvals = 0;
    for (const { id, user: author, body, commit_id: commit, ...review } of last.values()) {
      const verdict = VERDICTS.get(review.state);
      if (!verdict || review.dismissed || !(await this.canWrite(author))) continue;
      const comments = verdict === 'approved' ? [] : await this.readReviewComments(number, id);
      reviews.push({ id, author, verdict, body, commit, comments });
      if (verdict === 'approved' && review.official !== false) approvals += 1;
    }
    return { reviews, approvals };
  }

  async issues({ state, label, since }: IssueFilter): Promise<Issue[]> {
    const query = {
      ...this.onlyIssues,
      state,
      // A comma would make two labels of it.
      labels: label?.includes(',') ? undefined : label,
      since: since === undefined ? since : new Date(since - (since % 1000)).toISOString(),
    };
    const listed = await this.client.list('GET /issues', query, z.array(shapes.issue));
    // Gitea ignores a label that the repository does not have, and lists every issue.
    const isLabelled = ({ labels }: RawIssue): boolean =>
      label === undefined || labels.some((name) => name.toLowerCase() === label.toLowerCase());
    return onceEach(listed)
      .filter((issue) => !issue.pull_request && isLabelled(issue))
      .map(issueOf);
  }

  async issue(number: number): Promise<Issue> {
    const route = 'GET /issues/{issue_number}';
    const issue = await this.client.get(route, { issue_number: number }, shapes.issue);
    if (!issue.pull_request) return issueOf(issue);
    throw new ForgeError({ kind: 'gone' }, `#${number} is a pull request, not an issue`);
  }

  async blockers(issue: Pick<Issue, 'number' | 'blockerCount'>): Promise<Blocker[]> {
    if (issue.blockerCount === 0) return [];
    return (await this.readBlockers(issue.number)).map((blocker) => {
      const repo = blocker.repository?.full_name || blocker.repository_url.split('/repos/')[1];
      const isElsewhere = repo !== undefined && !this.isOurs(repo);
      return {
        number: blocker.number,
        url: blocker.html_url,
        state: stateOf(blocker),
        isElsewhere,
      };
    });
  }

  async comments(number: number): Promise<IssueComment[]> {
    const [route, shape] = [
      'GET /issues/{issue_number}/comments',
      shapes.listOf(shapes.comment),
    ] as const;
    return (await this.client.list(route, { issue_number: number }, shape)).map(commentOf);
  }

  async comment(number: number, body: string): Promise<IssueComment> {
    const route = 'POST /issues/{issue_number}/comments';
    return commentOf(
      await this.client.write(route, { issue_number: number }, { body }, shapes.comment),
    );
  }

  /** Gitea ignores the reason. */
  closeIssue(number: number, reason: CloseReason): Promise<void> {
    return this.editIssue(number, { state: 'closed', state_reason: reason });
  }

  reopenIssue(number: number): Promise<void> {
    return this.editIssue(number, { state: 'open' });
  }

  protected async postIssue(issue: object): Promise<Issue> {
    return issueOf(await this.client.write('POST /issues', {}, issue, shapes.issue));
  }

  private async editIssue(number: number, change: object): Promise<void> {
    const route = 'PATCH /issues/{issue_number}';
    await this.client.write(route, { issue_number: number }, change, shapes.anything);
  }

  private isOurs(repo: string): boolean {
    return repo.toLowerCase() === this.repo.toLowerCase();
  }
}

function stateOf({ state }: { state: string }): 'open' | 'closed' {
  return state === 'open' ? 'open' : 'closed';
}

/** An item that is added while a list is read pushes another onto the next page as well. */
function onceEach<T extends { number: number }>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [item.number, item])).values()];
}

function issueOf(issue: RawIssue): Issue {
  const { number, title, body, labels, assignees, state_reason: reason } = issue;
  const state = stateOf(issue);
  const closeReason = reason === 'completed' ? reason : 'not_planned';
  return {
    number,
    url: issue.html_url,
    state,
    closeReason: state === 'closed' && reason ? closeReason : null,
    title,
    body,
    author: issue.user,
    labels,
    assignees,
    commentCount: issue.comments,
    blockerCount: issue.issue_dependencies_summary?.total_blocked_by ?? null,
    createdAt: issue.created_at,
    updatedAt: issue.updated_at,
  };
}

function commentOf(comment: z.output<typeof shapes.comment>): IssueComment {
  const { id, user: author, body, created_at: createdAt, updated_at: updatedAt } = comment;
  return { id, author, body, createdAt, updatedAt: updatedAt ?? createdAt };
}
