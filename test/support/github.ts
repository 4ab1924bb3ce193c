// A repository on GitHub's emulator, behind a proxy that adds tokens, ETags and rate limits.
// The emulator listens on loopback, and connects only to webhooks, of which there are none here.
import { hash } from 'node:crypto';
import type { Test } from 'tap';
import { temporaryFolder } from './folders.js';
import { type Answer, type Call, ForgeProxy, forward } from './forge-proxy.js';
import { ForgeRig, type IssueSetUp, LOGINS, type Login } from './forge-rig.js';
import type { ReviewSetUp, RigOptions } from './forge-rig.js';
import { Repo } from './git.js';
import { GitHubAdditions, refusal } from './github-additions.js';

const HOURLY_LIMIT = 5000;
/** The emulator limits each token, and counts what would be a 304, so each login has several. */
const TOKENS_EACH = 40;

function seed() {
  const logins = ['admin', 'acme', ...LOGINS];
  const tokens = logins.flatMap((login) =>
    Array.from({ length: TOKENS_EACH }, (_, n) => [`${login}-${n}`, { login }]),
  );
  const users = logins.map((login) => ({ login }));
  const repos = [{ owner: 'acme', name: 'shop', auto_init: true }];
  return { tokens: Object.fromEntries(tokens), github: { users, repos } };
}

export class GitHubRig extends ForgeRig {
  readonly kind = 'github';
  bare!: Repo;
  additions!: GitHubAdditions;
  /** Requests left until `resetsAt`. At 0 all are refused, until a test raises it or that time comes. */
  remaining = HOURLY_LIMIT;
  /** Unix seconds. */
  resetsAt = Math.floor(Date.now() / 1000) + 3600;
  private origin!: string;
  private sent = 0;

  static async open(t: Test, { prefix = '' }: RigOptions = {}): Promise<GitHubRig> {
    const { createEmulator } = await import('emulate');
    const rig = new GitHubRig(t);
    const address = { hostname: '127.0.0.1', port: 0 };
    const emulator = await createEmulator({ service: 'github', ...address, seed: seed() });
    t.teardown(() => emulator.close());
    rig.bare = new Repo(temporaryFolder(t));
    rig.bare.git('init', '--bare', '--initial-branch=main');
    rig.additions = new GitHubAdditions(rig.bare);
    rig.proxy = await ForgeProxy.start(t, (call) => rig.serve(call, prefix));
    Object.assign(rig, { repo: 'acme/shop', url: rig.proxy.url, remote: rig.bare.root });
    Object.assign(rig, { origin: emulator.url, token: 'ghp_onlyForTests0123456789' });
    rig.printToken();
    for (const login of ['bot', 'writer', 'reviewer']) {
      await rig.api('acme' as Login, 'PUT', `/collaborators/${login}`, { permission: 'push' });
    }
    return rig;
  }

  private async serve(call: Call, prefix: string): Promise<Answer> {
    if (!call.path.startsWith(`${prefix}/repos`)) return refusal(404, 'Not Found');
    if (call.headers.authorization?.split(' ')[1] !== this.token) {
      return refusal(401, 'Bad credentials');
    }
    if (Date.now() >= this.resetsAt * 1000) {
      [this.remaining, this.resetsAt] = [HOURLY_LIMIT, this.resetsAt + 3600];
    }
    if (this.remaining <= 0) return this.withLimit(refusal(403, 'API rate limit exceeded'));
    const byId = (path: string) =>
      path.replaceAll(`/repos/${this.repo}/`, `${prefix}/repositories/1/`);
    const path = call.path.slice(prefix.length).replace('/repositories/1/', `/repos/${this.repo}/`);
    const { status, headers = {}, body } = await this.send('bot', { ...call, path });
    if (headers.link) headers.link = byId(headers.link);
    // GitHub's times are in whole seconds.
    const text = JSON.stringify(body ?? '').replaceAll(/(T\d\d:\d\d:\d\d)\.\d+Z"/g, '$1Z"');
    if (call.method === 'GET' && status === 200) {
      const etag = (headers.etag = `W/"${hash('sha1', text)}"`);
      if (call.headers['if-none-match'] === etag) return this.withLimit({ status: 304 });
    }
    this.remaining--;
    return this.withLimit({ status, headers, body: text });
  }

  private withLimit(answer: Answer): Answer {
    const headers = {
      ...answer.headers,
      'x-ratelimit-limit': String(HOURLY_LIMIT),
      'x-ratelimit-remaining': String(this.remaining),
      'x-ratelimit-reset': String(this.resetsAt),
    };
    return { ...answer, headers };
  }

  protected async send(as: Login, call: Call): Promise<Answer> {
    const root = `/repos/${this.repo}`;
    if (!call.path.startsWith(root)) return refusal(404, 'Not Found');
    const headers = { authorization: `token ${as}-${this.sent++ % TOKENS_EACH}` };
    return this.additions.answer(
      { ...call, path: call.path.slice(root.length) },
      (method, path, body) =>
        forward(this.origin, this.url, { method, path: root + path, headers, body }),
    );
  }

  /** Answers the next call as GitHub's secondary rate limit does. */
  limitOnce(seconds: number): void {
    const { before } = this.proxy;
    this.proxy.before = () => {
      this.proxy.before = before;
      const answer = refusal(403, 'You have exceeded a secondary rate limit.');
      return this.withLimit({ ...answer, headers: { 'retry-after': String(seconds) } });
    };
  }

  async status(ref: string | number, context: string, state: string, description = '') {
    const [sha, { statuses }] = [await this.commitOf(ref), this.additions];
    statuses.push({ id: statuses.length + 1, sha, context, state, description, target_url: null });
  }

  /** With no conclusion it is still running. */
  async checkRun(ref: string | number, name: string, conclusion: string | null, output = {}) {
    const status = conclusion ? 'completed' : 'in_progress';
    const run = { head_sha: await this.commitOf(ref), name, status, conclusion, output };
    this.additions.checkRuns.push(await this.api('writer', 'POST', '/check-runs', run));
  }

  async review(number: number, verdict: string, more: ReviewSetUp = {}) {
    const { body = 'Reviewed', as = 'reviewer' } = more;
    const comments = more.comments?.map(({ line, ...rest }) => ({ ...rest, position: line }));
    const commit = await this.commitOf(number);
    const review = { event: verdict.toUpperCase(), body, comments, commit_id: commit };
    return (await this.api(as, 'POST', `/pulls/${number}/reviews`, review)).id;
  }

  async dismiss(number: number, review: number) {
    const path = `/pulls/${number}/reviews/${review}/dismissals`;
    await this.api('writer', 'PUT', path, { message: 'Settled' });
  }

  async mergeByHand(number: number) {
    await this.api('writer', 'PUT', `/pulls/${number}/merge`, { merge_method: 'merge' });
  }

  async protect(rules: GitHubAdditions['rules']) {
    this.additions.rules = rules;
  }

  async openIssue(title: string, { as = 'writer', ...rest }: IssueSetUp = {}) {
    return (await this.api(as, 'POST', '/issues', { title, ...rest })).number;
  }

  async label(number: number, name: string, as: Login = 'writer') {
    await this.api(as, 'POST', `/issues/${number}/labels`, { labels: [name] });
  }

  async unlabel(number: number, name: string, as: Login = 'writer') {
    await this.api(as, 'DELETE', `/issues/${number}/labels/${encodeURIComponent(name)}`);
  }

  /** GitHub does not promise that this changes the issue's time, so here it does not. */
  async block(number: number, by: number) {
    const { blockers } = this.additions;
    blockers.set(number, [...(blockers.get(number) ?? []), by]);
  }

  async unblock(number: number, by: number) {
    const { blockers } = this.additions;
    blockers.set(number, blockers.get(number)?.filter((each) => each !== by) ?? []);
  }

  async deleteIssue(number: number) {
    this.additions.absent.set(number, refusal(410, 'This issue was deleted'));
  }

  /** Transfers it to another repository on the same host. */
  moveIssue(number: number, location = `${this.url}/repositories/2/issues/1`): void {
    const answer = { ...refusal(301, 'Moved Permanently'), headers: { location } };
    this.additions.absent.set(number, answer);
  }
}
