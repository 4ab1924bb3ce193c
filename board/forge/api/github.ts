import * as z from 'zod';
import type { Check, Forge, Issue, IssueEvent, MergeMethod, NewIssue } from '../forge.js';
import { ForgeError, type Pull, type PullSummary, type ReviewComment } from '../forge.js';
import { Adapter, type Mergeability, type Rules } from './adapter.js';
import { safeLine } from './answers.js';
import { ifPresent, ifReadable } from './client.js';
import * as github from './github-shapes.js';
import * as shapes from './shapes.js';

type CheckRun = z.output<typeof github.checkRuns>[number];

const LAST_EDIT = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}`;

export class GitHub extends Adapter<github.GitHubRoute> implements Forge {
  readonly kind = 'github';
  protected readonly onlyIssues = {};

  /** What has not changed is answered with 304, which is free. */
  rereadPull({ number }: Pull): Promise<Pull> {
    return this.pull(number);
  }

  async findPull(branch: string): Promise<PullSummary | null> {
    const query = { state: 'all', head: `${this.repo.split('/')[0]}:${branch}` };
    const pulls = await this.client.list('GET /pulls', query, z.array(shapes.pull));
    return this.ofBranch(
      branch,
      pulls.map((pull) => this.summaryOf(pull)),
    );
  }

  async merge(number: number, sha: string, method: MergeMethod): Promise<void> {
    const [route, body] = [
      'PUT /pulls/{pull_number}/merge',
      { sha, merge_method: method },
    ] as const;
    const { merged, message } = await this.client.write(
      route,
      { pull_number: number },
      body,
      github.merge,
    );
    if (merged !== false) return;
    throw new ForgeError(
      { kind: 'refused', status: 405 },
      `#${number} was not merged: ${safeLine(message)}`,
    );
  }

  async events(number: number): Promise<IssueEvent[]> {
    const route = 'GET /issues/{issue_number}/events';
    const events = await this.client.list(route, { issue_number: number }, z.array(github.event));
    return events.flatMap(({ event: kind, actor, created_at: at, label }): IssueEvent[] => {
      if (kind === 'closed' || kind === 'reopened' || kind === 'renamed' || kind === 'assigned')
        return [{ kind, actor, at }];
      if (!label || (kind !== 'labeled' && kind !== 'unlabeled')) return [];
      return [
        { kind: kind === 'labeled' ? 'labelled' : 'unlabelled', label: label.name, actor, at },
      ];
    });
  }

  /** Only GraphQL says. Its errors come with 200, and have no such field. */
  async bodyEditedAt(number: number): Promise<number | null> {
    const [owner, name] = this.repo.split('/');
    const { data } = await this.client.connection.query(LAST_EDIT, { owner, name, number });
    return github.lastEdit.safeParse(data).data ?? null;
  }

  createIssue({ title, body, labels }: NewIssue): Promise<Issue> {
    return this.postIssue({ title, body, labels });
  }

  /** A login that is no user, such as an app's, gives 404. */
  protected async readAccess(login: string): Promise<boolean> {
    return (await ifPresent(this.hasWritePermission(login))) ?? false;
  }

  /**
   * Any reader sees rulesets and required checks, but only an admin sees the approvals that a classic
   * protection asks for. For other tokens those show as `isBlocked`.
   */
  protected async readRules(branch: string): Promise<Rules> {
    const { client } = this;
    const rules = await ifReadable(
      client.list('GET /rules/branches/{branch}', { branch }, z.array(github.rule)),
    );
    const brief = await ifReadable(client.get('GET /branches/{branch}', { branch }, github.branch));
    const full =
      brief?.protected === false
        ? null
        : await ifReadable(
            client.get('GET /branches/{branch}/protection', { branch }, github.protection),
          );
    const sets = (rules ?? []).flatMap(({ parameters }) => parameters ?? []);
    const counts = [...sets, full?.required_pull_request_reviews].map(
      (each) => each?.required_approving_review_count ?? 0,
    );
    const checks = [
      ...sets.flatMap((set) => set.required_status_checks.map(({ context }) => context)),
      ...((full ?? brief?.protection)?.required_status_checks?.contexts ?? []),
    ];
    return { approvals: Math.max(...counts), checks };
  }

  /** A server may have only one of the two kinds. A kind that is refused may hide a red check, so that fails. */
  protected async readChecks(ref: string): Promise<Check[]> {
    const { client } = this;
    const listed = await ifPresent(
      client.list('GET /commits/{ref}/check-runs', { ref }, github.checkRuns),
    );
    const reading = client.list('GET /commits/{ref}/status', { ref }, github.statuses);
    const statuses = await (listed ? ifPresent(reading) : reading);
    const runs = listed ?? [];
    // A workflow that starts again cancels its earlier run, which stays on the commit.
    const isReplaced = ({ conclusion, name, id }: CheckRun): boolean =>
      conclusion === 'cancelled' &&
      runs.some((it) => it.name === name && Number(it.id) > Number(id));
    const checks: Check[] = [];
    for (const run of runs) if (!isReplaced(run)) checks.push(await this.checkOf(run));
    for (const { id, context: name, state, description, target_url: url } of statuses ?? []) {
      checks.push({
        id: `status-${id ?? name}`,
        name,
        state: state === 'success' ? 'passed' : state === 'pending' ? state : 'failed',
        text: description,
        url: url || null,
      });
    }
    return checks;
  }

  private async checkOf(run: CheckRun): Promise<Check> {
    const { id, name, conclusion, output } = run;
    const hasPassed = ['success', 'neutral', 'skipped'].includes(conclusion);
    const state = run.status !== 'completed' ? 'pending' : hasPassed ? 'passed' : 'failed';
    const said = [output?.title, output?.summary, output?.text];
    if (state === 'failed' && output?.annotations_count) said.push(await this.annotationsOf(id));
    const text = said.filter(Boolean).join('\n') || (state === 'failed' ? conclusion : '');
    return { id: `run-${id}`, name, state, text, url: run.details_url || run.html_url || null };
  }

  /** A job of GitHub Actions says what went wrong only here. The check is red with or without them. */
  private async annotationsOf(run: string): Promise<string> {
    const route = 'GET /check-runs/{check_run_id}/annotations';
    const all = await ifReadable(
      this.client.get(route, { check_run_id: run }, z.array(github.annotation).catch([])),
    );
    return (all ?? [])
      .filter(({ annotation_level: level }) => level !== 'notice')
      .map(({ path, start_line: line, message }) => `${path}${line ? `:${line}` : ''}: ${message}`)
      .join('\n');
  }

  /** The list for one review comes second, since it gives places in the diff and not lines. */
  protected async readReviewComments(pull: number, review: string): Promise<ReviewComment[]> {
    const route = 'GET /pulls/{pull_number}/comments';
    const shape = z.array(github.reviewComment);
    const all =
      (await ifPresent(this.client.list(route, { pull_number: pull }, shape))) ??
      (await ifPresent(
        this.client.list(
          'GET /pulls/{pull_number}/reviews/{review_id}/comments',
          { pull_number: pull, review_id: review },
          shape,
        ),
      ));
    return (all ?? [])
      .filter((comment) => comment.pull_request_review_id === review)
      .map(({ path, body, ...at }) => {
        const line = at.line ?? at.original_line ?? at.position ?? null;
        return { path, line: at.subject_type === 'file' ? null : line, body };
      });
  }

  /** An older GitHub Enterprise has no dependencies. */
  protected async readBlockers(number: number): Promise<shapes.RawIssue[]> {
    const route = 'GET /issues/{issue_number}/dependencies/blocked_by';
    return (
      (await ifPresent(this.client.list(route, { issue_number: number }, z.array(shapes.issue)))) ??
      []
    );
  }

  /** Null means "ask again". A server that never says is left to refuse the merge. */
  protected mergeabilityOf({ mergeable = true }: shapes.RawPull): Mergeability {
    return { mergeability: mergeable === null ? 'unknown' : mergeable ? 'clean' : 'conflict' };
  }
}
