// A repository on a real Gitea.
import type { Test } from 'tap';
import { type Call, ForgeProxy, forward } from './forge-proxy.js';
import { ForgeRig, type IssueSetUp, type Login } from './forge-rig.js';
import type { ReviewSetUp, RigOptions } from './forge-rig.js';
import { PASSWORD, basicAuth, sharedGitea } from './gitea-server.js';
import { until } from './until.js';

const EVENTS = { approve: 'APPROVED', request_changes: 'REQUEST_CHANGES', comment: 'COMMENT' };

let repositories = 0;

export class GiteaRig extends ForgeRig {
  readonly kind = 'gitea';
  private origin!: string;
  private readonly labelIds = new Map<string, number>();

  static async open(t: Test, { prefix = '' }: RigOptions = {}): Promise<GiteaRig> {
    const { origin, token, post } = await sharedGitea();
    const rig = new GiteaRig(t);
    const name = `shop${++repositories}`;
    await post('admin', '/orgs/acme/repos', { name, default_branch: 'main' });
    rig.proxy = await ForgeProxy.start(t, (call) =>
      call.path.startsWith(`${prefix}/`)
        ? forward(origin, rig.url, { ...call, path: call.path.slice(prefix.length) })
        : { status: 404 },
    );
    const remote = `${origin.replace('//', `//writer:${PASSWORD}@`)}/acme/${name}.git`;
    Object.assign(rig, {
      origin,
      token,
      remote,
      repo: `acme/${name}`,
      url: rig.proxy.url + prefix,
    });
    rig.printToken();
    for (const login of ['bot', 'writer', 'reviewer'] as const) await rig.grant(login, 'write');
    return rig;
  }

  protected send(as: Login, call: Call) {
    const headers = { authorization: basicAuth(as) };
    return forward(this.origin, this.url, { ...call, path: `/api/v1${call.path}`, headers });
  }

  async grant(login: Login, permission: 'read' | 'write' | 'admin') {
    await this.api('admin', 'PUT', `/collaborators/${login}`, { permission });
  }

  async status(ref: string | number, context: string, state: string, description = '') {
    const path = `/statuses/${await this.commitOf(ref)}`;
    await this.api('writer', 'POST', path, { context, state, description });
  }

  async review(number: number, verdict: keyof typeof EVENTS, more: ReviewSetUp = {}) {
    const { body = 'Reviewed', as = 'reviewer' } = more;
    const comments = more.comments?.map(({ line, ...rest }) => ({ ...rest, new_position: line }));
    const review = { event: EVENTS[verdict], body, comments };
    return (await this.api(as, 'POST', `/pulls/${number}/reviews`, review)).id;
  }

  async dismiss(number: number, review: number) {
    const path = `/pulls/${number}/reviews/${review}/dismissals`;
    await this.api('admin', 'POST', path, { message: 'Settled' });
  }

  async mergeByHand(number: number) {
    // Gitea looks for conflicts in the background, and merges nothing until it has.
    await until('Gitea can merge it', async () => (await this.pull(number)).mergeable);
    await this.api('writer', 'POST', `/pulls/${number}/merge`, { Do: 'merge' });
  }

  async protect({ approvals = 0, checks = [] as string[] }) {
    await this.api('admin', 'POST', '/branch_protections', {
      rule_name: 'main',
      required_approvals: approvals,
      enable_status_check: checks.length > 0,
      status_check_contexts: checks,
    });
  }

  async openIssue(title: string, { as = 'writer', labels = [], ...rest }: IssueSetUp = {}) {
    const ids = [];
    for (const name of labels) ids.push(await this.labelId(name));
    // The API drops an outsider's labels. A template keeps them, and leaves the same trace as this.
    const isTemplate = as === 'outsider' && ids.length > 0;
    if (isTemplate) await this.grant(as, 'write');
    const { number } = await this.api(as, 'POST', '/issues', { title, labels: ids, ...rest });
    if (isTemplate) await this.api('admin', 'DELETE', `/collaborators/${as}`);
    return number;
  }

  async label(number: number, name: string, as: Login = 'writer') {
    await this.api(as, 'POST', `/issues/${number}/labels`, { labels: [await this.labelId(name)] });
  }

  async unlabel(number: number, name: string, as: Login = 'writer') {
    await this.api(as, 'DELETE', `/issues/${number}/labels/${await this.labelId(name)}`);
  }

  block(number: number, by: number) {
    return this.dependency('POST', number, by);
  }

  unblock(number: number, by: number) {
    return this.dependency('DELETE', number, by);
  }

  async deleteIssue(number: number) {
    await this.api('admin', 'DELETE', `/issues/${number}`);
  }

  private async dependency(method: string, number: number, index: number) {
    const [owner, repo] = this.repo.split('/');
    await this.api('writer', method, `/issues/${number}/dependencies`, { owner, repo, index });
  }

  private async labelId(name: string): Promise<number> {
    if (!this.labelIds.has(name)) {
      const labels = await this.api('writer', 'GET', '/labels?limit=50');
      const label =
        labels.find((each: any) => each.name === name) ??
        (await this.api('writer', 'POST', '/labels', { name, color: '#ededed' }));
      this.labelIds.set(name, label.id);
    }
    return this.labelIds.get(name)!;
  }
}
