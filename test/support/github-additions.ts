// What GitHub does with a repository and its emulator does not.
import { existsSync } from 'node:fs';
import type { Answer, Call } from './forge-proxy.js';
import type { Repo } from './git.js';

type Emulator = (method: string, path: string, body?: object) => Promise<Answer>;

const ok = (body: unknown): Answer => ({ status: 200, body });
export const refusal = (status: number, message: string): Answer => ({ status, body: { message } });

const latest = (items: any[], key: string) => [
  ...new Map(items.map((it) => [it[key], it])).values(),
];

export class GitHubAdditions {
  /** So many more reads of a pull request answer `mergeable: null`. */
  undecided = 0;
  rules: { approvals?: number; checks?: string[] } = {};
  readonly statuses: any[] = [];
  readonly checkRuns: any[] = [];
  readonly blockers = new Map<number, number[]>();
  /** What an issue that was moved or deleted answers. */
  readonly absent = new Map<number, Answer>();
  private readonly merges = new Map<number, { head: string; commit: string }>();
  private readonly mergedTrees = new Map<string, string | null>();

  constructor(private readonly bare: Repo) {}

  /** The call's path, like the emulator's, is under the repository's. */
  async answer({ method, path, body }: Call, emulator: Emulator): Promise<Answer> {
    const { pathname, search, searchParams } = new URL(path, 'http://127.0.0.1');
    const [, area, id = ''] = pathname.split('/');
    const number = Number(id);
    if (area === 'issues' && this.absent.has(number)) return this.absent.get(number)!;
    const pass = () => emulator(method, path, body);
    const changed = async (change: (body: any) => unknown) => {
      const answer = await pass();
      return answer.status < 300 ? { ...answer, body: await change(answer.body) } : answer;
    };

    switch (`${method} ${pathname.replaceAll(/\/[\da-f]+(?=\/|$)/g, '/*')}`) {
      case 'GET /pulls':
        return changed((pulls) => pulls.map((pull: any) => this.listed(pull)));
      case 'POST /pulls':
        if (!this.tip(body.head) || !this.tip(body.base)) return refusal(422, 'Validation Failed');
        return changed((pull) => ({ ...this.listed(pull), mergeable: null }));
      case 'GET /pulls/*':
        return changed((pull) => this.inFull(pull));
      case 'PUT /pulls/*/merge':
        return this.merge(number, body, emulator);
      case 'GET /pulls/*/comments':
      case 'GET /pulls/*/reviews/*/comments':
        return changed((all) => all.map((it: any) => ({ ...it, line: it.position })));
      case 'GET /commits/*/status': {
        const statuses = latest(
          this.statuses.filter(({ sha }) => sha === id),
          'context',
        );
        const states = statuses.map(({ state }) => state);
        const state = ['failure', 'pending', 'success'].find((it) => states.includes(it));
        return ok({ state: state ?? 'pending', statuses, sha: id, total_count: statuses.length });
      }
      case 'GET /commits/*/check-runs': {
        const runs = latest(
          this.checkRuns.filter(({ head_sha: sha }) => sha === id),
          'name',
        );
        return ok({ total_count: runs.length, check_runs: runs });
      }
      case 'GET /check-runs/*/annotations':
        return changed((wrapped) => wrapped.check_annotations);
      case 'GET /rules/branches/main':
        return ok(this.rulesOfMain());
      case 'GET /issues':
        return changed(async (issues) => {
          const isFirst = (searchParams.get('page') ?? '1') === '1';
          const pulls = isFirst ? (await emulator('GET', `/pulls${search}`)).body : [];
          return [
            ...pulls
              .filter((pull: any) => pull.updated_at >= (searchParams.get('since') ?? ''))
              .map((it: any) => ({
                ...it,
                pull_request: { url: it.url },
              })),
            ...issues.flatMap((it: any) => (this.absent.has(it.number) ? [] : this.issue(it))),
          ];
        });
      case 'GET /issues/*':
        return changed((issue) => this.issue(issue));
      case 'POST /issues': {
        // Labels that come with an issue are events too.
        const { labels = [], ...rest } = body;
        const made = await emulator(method, path, rest);
        if (made.status >= 300 || labels.length === 0) return made;
        const put = await emulator('POST', `/issues/${made.body.number}/labels`, { labels });
        return { ...made, body: { ...made.body, labels: put.body } };
      }
      case 'GET /issues/*/dependencies/blocked_by': {
        const read = async (by: number) => (await emulator('GET', `/issues/${by}`)).body;
        return ok(await Promise.all(this.blockersOf(number).map(read)));
      }
      default:
        return pass();
    }
  }

  private blockersOf(number: number): number[] {
    return (this.blockers.get(number) ?? []).filter((by) => !this.absent.has(by));
  }

  private issue(issue: any) {
    const summary = { total_blocked_by: this.blockersOf(issue.number).length };
    return { ...issue, issue_dependencies_summary: summary };
  }

  private rulesOfMain() {
    const { approvals = 0, checks = [] } = this.rules;
    const contexts = checks.map((context) => ({ context }));
    return [
      { type: 'deletion' },
      { type: 'pull_request', parameters: { required_approving_review_count: approvals } },
      { type: 'required_status_checks', parameters: { required_status_checks: contexts } },
    ];
  }

  /** Nothing packs this repository's refs, and reading a file is far cheaper than running git. */
  private tip(branch: string): string | undefined {
    const name = `refs/heads/${branch}`;
    return existsSync(this.bare.path(name)) ? this.bare.read(name).trim() : undefined;
  }

  private listed(pull: any) {
    const merge = this.merges.get(pull.number);
    return {
      ...pull,
      head: { ...pull.head, sha: merge?.head ?? this.tip(pull.head.ref) ?? pull.head.sha },
      merge_commit_sha: merge?.commit ?? null,
      merged: undefined,
      mergeable: undefined,
      mergeable_state: undefined,
    };
  }

  private inFull(given: any) {
    const pull = { ...this.listed(given), merged: given.merged };
    if (pull.state !== 'open' || this.undecided-- > 0) {
      return { ...pull, mergeable: null, mergeable_state: 'unknown' };
    }
    const mergeable = this.mergedTree(pull) !== null;
    return { ...pull, mergeable, mergeable_state: mergeable ? 'clean' : 'dirty' };
  }

  /** Null for a conflict. */
  private mergedTree({ base, head }: any): string | null {
    const key = `${this.tip(base.ref)} ${head.sha}`;
    if (!this.mergedTrees.has(key)) {
      try {
        this.mergedTrees.set(key, this.bare.git('merge-tree', '--write-tree', ...key.split(' ')));
      } catch (error: any) {
        if (error.status !== 1) throw error;
        this.mergedTrees.set(key, null);
      }
    }
    return this.mergedTrees.get(key)!;
  }

  /** Like an admin's merge, this heeds no rule: a test sees it if the board does not either. */
  private async merge(number: number, request: any, emulator: Emulator): Promise<Answer> {
    const pull = this.listed((await emulator('GET', `/pulls/${number}`)).body);
    const [head, base] = [pull.head.sha, this.tip(pull.base.ref)!];
    if (request.sha && request.sha !== head) return refusal(409, 'Head branch was modified.');
    const tree = pull.state === 'open' && !pull.draft && this.mergedTree(pull);
    if (!tree) return refusal(405, 'Pull Request is not mergeable');
    const parents = ['-p', base, ...(request.merge_method === 'merge' ? ['-p', head] : [])];
    const committer = ['-c', 'user.name=GitHub', '-c', 'user.email=noreply@example.test'];
    const subject = `${pull.title} (#${number})`;
    const commit = this.bare.git(...committer, 'commit-tree', tree, ...parents, '-m', subject);
    this.bare.git('update-ref', `refs/heads/${pull.base.ref}`, commit, base);
    this.merges.set(number, { head, commit });
    const answer = await emulator('PUT', `/pulls/${number}/merge`, {});
    const closing = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)/gi;
    for (const [, issue] of (pull.body ?? '').matchAll(closing)) {
      await emulator('PATCH', `/issues/${issue}`, { state: 'closed' });
    }
    return { ...answer, body: { ...answer.body, sha: commit } };
  }
}
