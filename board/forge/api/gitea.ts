import * as z from 'zod';
import type {
  Check,
  Forge,
  Issue,
  IssueComment,
  IssueEvent,
  MergeMethod,
  NewIssue,
} from '../forge.js';
import { ForgeError, type Pull, type PullSummary, type ReviewComment, failedAs } from '../forge.js';
import { Adapter, type Mergeability, type Rules } from './adapter.js';
import { ifPresent, ifReadable } from './client.js';
import * as shapes from './shapes.js';
import { id, link, listOf, login, text, time } from './shapes.js';

/**
 * How long a pull request must stay unmergeable before that is taken for a conflict. It is a guess,
 * which `pulls/conflicts.ts` replaces wherever the local git can tell.
 */
const CONFLICT_AFTER_MS = 3000;

const STATUS = z.object({ id, context: text, status: text, description: text, target_url: link });
const STATUSES = z.object({ statuses: listOf(STATUS) }).transform(({ statuses }) => statuses);
const REVIEW_COMMENT = z.object({
  path: text,
  body: text,
  position: z.number(),
  original_position: z.number(),
});
const BRANCH = z.object({
  required_approvals: z.number().default(0),
  enable_status_check: z.boolean().default(false),
  status_check_contexts: listOf(z.string()),
});
const EVENT = z.object({
  id,
  type: z.string(),
  user: login,
  body: text,
  created_at: time,
  label: z.object({ name: text }).nullish(),
});
const LABEL = z.object({ id: z.number(), name: z.string() });
const TEAM = z.object({ permission: text, units_map: z.record(z.string(), z.string()).nullish() });

const EVENT_KINDS = new Map<string, 'closed' | 'reopened' | 'renamed' | 'assigned'>([
  ['close', 'closed'],
  ['reopen', 'reopened'],
  ['change_title', 'renamed'],
  ['assignees', 'assigned'],
]);

const CHECK_STATES = new Map<string, Check['state']>([
  ['success', 'passed'],
  ['warning', 'passed'],
  ['skipped', 'passed'],
  ['failure', 'failed'],
  ['error', 'failed'],
]);

export class Gitea extends Adapter<string> implements Forge {
  readonly kind = 'gitea';
  protected readonly onlyIssues = { type: 'issues' };
  /** The pull requests that were last seen unmergeable, and since when at those commits. */
  private readonly unmergeable = new Map<number, { commits: string; since: number }>();

  async rereadPull(earlier: Pull, listed: PullSummary | undefined): Promise<Pull> {
    if (listed?.version !== earlier.version) return this.pull(earlier.number);
    return { ...earlier, ...(await this.checksOf(earlier)) };
  }

  /** Gitea cannot list by branch, so of the closed ones only the latest page is searched. */
  async findPull(branch: string): Promise<PullSummary | null> {
    const open = this.ofBranch(branch, await this.openPulls());
    if (open) return open;
    const query = { state: 'closed', sort: 'recentupdate', limit: 50 };
    const closed = await this.client.get('GET /pulls', query, z.array(shapes.pull));
    return this.ofBranch(
      branch,
      closed.map((pull) => this.summaryOf(pull)),
    );
  }

  async merge(index: number, head: string, method: MergeMethod): Promise<void> {
    const body = { Do: method, head_commit_id: head };
    await this.client.write('POST /pulls/{index}/merge', { index }, body, shapes.anything);
  }

  /** Gitea answers 500 for the parts of a deleted issue, and 404 only for the issue itself. */
  private async ofIssue<T>(number: number, request: Promise<T>): Promise<T> {
    try {
      return await request;
    } catch (error) {
      if (failedAs(error, 'down'))
        await this.client.get('GET /issues/{issue_number}', { issue_number: number }, shapes.issue);
      throw error;
    }
  }

  override comments(number: number): Promise<IssueComment[]> {
    return this.ofIssue(number, super.comments(number));
  }

  override comment(number: number, body: string): Promise<IssueComment> {
    return this.ofIssue(number, super.comment(number, body));
  }

  async events(index: number): Promise<IssueEvent[]> {
    const request = this.client.list('GET /issues/{index}/timeline', { index }, listOf(EVENT));
    const events = await this.ofIssue(index, request);
    return events.flatMap(({ type, user: actor, created_at: at, label, body }): IssueEvent[] => {
      const kind = EVENT_KINDS.get(type);
      if (kind) return [{ kind, actor, at }];
      if (type !== 'label' || !label) return [];
      return [{ kind: body === '1' ? 'labelled' : 'unlabelled', label: label.name, actor, at }];
    });
  }

  /** Only its pages show the history of a body. */
  bodyEditedAt(): Promise<null> {
    return Promise.resolve(null);
  }

  /** Gitea takes labels by id. */
  async createIssue({ title, body, labels: names }: NewIssue): Promise<Issue> {
    const known = names.length > 0 ? await this.client.list('GET /labels', {}, listOf(LABEL)) : [];
    const labels: number[] = [];
    for (const name of new Set(names)) {
      const label =
        known.find((each) => each.name.toLowerCase() === name.toLowerCase()) ??
        (await this.client.write('POST /labels', {}, { name, color: '#ededed' }, LABEL));
      labels.push(label.id);
    }
    return this.postIssue({ title, body, labels });
  }

  /** Only an admin of the repository may ask about another person. */
  protected async readAccess(name: string): Promise<boolean> {
    try {
      return (await ifPresent(this.hasWritePermission(name))) ?? false;
    } catch (error) {
      if (!failedAs(error, 'refused')) throw error;
      return this.isAssignableWriter(name);
    }
  }

  /** Issues can be assigned to writers, but also to the members of a team that only reads. */
  private async isAssignableWriter(name: string): Promise<boolean> {
    const people = await this.client.get('GET /assignees', {}, listOf(login));
    if (!people.some((each) => each.toLowerCase() === name.toLowerCase())) return false;
    const teams = await this.client.get('GET /teams', {}, listOf(TEAM)).catch((error: unknown) => {
      // This is how a repository that no organization owns answers.
      if (failedAs(error, 'refused') && 'status' in error.failure && error.failure.status === 405)
        return [];
      throw error;
    });
    const writes = ({ permission, units_map: units }: z.output<typeof TEAM>): boolean =>
      [permission, units?.['repo.code']].some((mode) => /^(?:write|admin|owner)$/.test(mode ?? ''));
    if (teams.every(writes)) return true;
    throw new ForgeError(
      { kind: 'refused', status: 403 },
      `Gitea does not say who can write to ${this.repo}, which has a team that cannot: make the token's account an admin of the repository`,
    );
  }

  /** A required check that is a pattern is left to Gitea, which refuses a merge without it. */
  protected async readRules(branch: string): Promise<Rules> {
    const rules = await ifReadable(this.client.get('GET /branches/{branch}', { branch }, BRANCH));
    const contexts = rules?.enable_status_check ? rules.status_check_contexts : [];
    const checks = contexts.filter((context) => !/[*?[{\\]/.test(context));
    return { approvals: rules?.required_approvals ?? 0, checks };
  }

  protected async readChecks(ref: string): Promise<Check[]> {
    const statuses = await this.client.list('GET /commits/{ref}/status', { ref }, STATUSES);
    return statuses.map((status) => ({
      id: `status-${status.id}`,
      name: status.context,
      state: CHECK_STATES.get(status.status) ?? 'pending',
      text: status.description,
      url: status.target_url || null,
    }));
  }

  /** A position is a line here: of the new file, or else of the old one. */
  protected async readReviewComments(index: number, review: string): Promise<ReviewComment[]> {
    const route = 'GET /pulls/{index}/reviews/{review}/comments';
    const comments = await this.client.get(route, { index, review }, listOf(REVIEW_COMMENT));
    return comments.map(({ path, body, position, original_position: original }) => ({
      path,
      line: position || original || null,
      body,
    }));
  }

  /** A repository can turn dependencies off, which gives 404. */
  protected async readBlockers(index: number): Promise<shapes.RawIssue[]> {
    const route = 'GET /issues/{index}/dependencies';
    const request = this.client.list(route, { index }, listOf(shapes.issue));
    return (await ifPresent(this.ofIssue(index, request))) ?? [];
  }

  /** Gitea also says `false` of a draft, and while it looks for conflicts after a push. */
  protected mergeabilityOf(pull: shapes.RawPull): Mergeability {
    const { number, mergeable, draft, head, base } = pull;
    const earlier = this.unmergeable.get(number);
    this.unmergeable.delete(number);
    if (mergeable) return { mergeability: 'clean' };
    if (draft) return { mergeability: 'unknown' };
    const commits = `${head.sha} ${base.sha}`;
    const since = earlier?.commits === commits ? earlier.since : Date.now();
    this.unmergeable.set(number, { commits, since });
    const mergeability = Date.now() - since >= CONFLICT_AFTER_MS ? 'conflict' : 'unknown';
    return { mergeability, unmergeableSince: since };
  }
}
