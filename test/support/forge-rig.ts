// A repository on a forge, and what people do there. `forge.ts` opens one of either kind.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Test } from 'tap';
import type { CloseReason, ForgeKind } from '../../board/forge/forge.js';
import { temporaryFolder } from './folders.js';
import type { Answer, Call, ForgeProxy } from './forge-proxy.js';
import { type Repo, newRepo } from './git.js';

/** The board's token is `bot`'s. All but `outsider` have write access, and none is an admin. */
export const LOGINS = ['bot', 'writer', 'reviewer', 'outsider'] as const;
export type Login = (typeof LOGINS)[number] | 'admin';

export interface IssueSetUp {
  body?: string;
  /** Put on by the author, as a template does for an outsider. */
  labels?: string[];
  assignees?: Login[];
  as?: Login;
}

export interface ReviewSetUp {
  body?: string;
  comments?: { path: string; line: number; body: string }[];
  as?: Login;
}

export interface RigOptions {
  /** Gitea's sub-path, such as `/git`. For GitHub, where its API is: `/api/v3` or, by default, the root. */
  prefix?: string;
}

/** What people do here goes past the proxy, so it is neither counted nor hooked. */
export abstract class ForgeRig {
  abstract readonly kind: ForgeKind;
  /** As `owner/name`. */
  repo!: string;
  url!: string;
  token!: string;
  /** What git pushes to. It starts with no commit that a checkout need care about. */
  remote!: string;
  proxy!: ForgeProxy;
  private readonly tokenFile: string;

  constructor(protected readonly t: Test) {
    this.tokenFile = join(temporaryFolder(t), 'token');
  }

  protected abstract send(as: Login, call: Call): Promise<Answer>;
  /** `ref` is a commit, or the number of a pull request for its head. */
  abstract status(
    ref: string | number,
    name: string,
    state: 'pending' | 'success' | 'failure',
    text?: string,
  ): Promise<void>;
  /** Gives the review's id. */
  abstract review(
    number: number,
    verdict: 'approve' | 'request_changes' | 'comment',
    more?: ReviewSetUp,
  ): Promise<number>;
  abstract dismiss(number: number, review: number): Promise<void>;
  abstract mergeByHand(number: number): Promise<void>;
  /** Protects `main`. On Gitea nobody can push to it from then on. */
  abstract protect(rules: { approvals?: number; checks?: string[] }): Promise<void>;
  abstract openIssue(title: string, more?: IssueSetUp): Promise<number>;
  abstract label(number: number, name: string, as?: Login): Promise<void>;
  abstract unlabel(number: number, name: string, as?: Login): Promise<void>;
  abstract block(number: number, by: number): Promise<void>;
  abstract unblock(number: number, by: number): Promise<void>;
  abstract deleteIssue(number: number): Promise<void>;

  /** The `forge:` settings, less `poll`, `pull_requests` and `issues`. */
  get settings() {
    return { kind: this.kind, url: this.url, repo: this.repo, token: ['cat', this.tokenFile] };
  }

  /** Sets what the token's command prints. */
  printToken(token = this.token): void {
    writeFileSync(this.tokenFile, `${token}\n`);
  }

  /** Calls the forge's own API, at a path under the repository's. Throws if it is refused. */
  async api(as: Login, method: string, path: string, body?: object): Promise<any> {
    const call = { method, path: `/repos/${this.repo}${path}`, headers: {}, body };
    const answer = await this.send(as, call);
    if (answer.status < 300) return answer.body;
    throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
  }

  /** Makes the forge a repository's `origin`, and pushes its `main` there. */
  connect(repo: Repo): Repo {
    repo.git('remote', 'add', 'origin', this.remote);
    repo.git('push', '-u', 'origin', 'main');
    return repo;
  }

  /** A connected repository with one commit, of `code.txt`. */
  checkout(): Repo {
    const repo = newRepo(this.t);
    repo.commit('code.txt', 'one\ntwo\nthree\n');
    return this.connect(repo);
  }

  /** Every pull request as the forge gives it, oldest first. */
  pulls(): Promise<any[]> {
    return this.all('/pulls');
  }

  async issues(): Promise<any[]> {
    return (await this.all('/issues')).filter((issue) => !issue.pull_request);
  }

  pull(number: number): Promise<any> {
    return this.api('writer', 'GET', `/pulls/${number}`);
  }

  issue(number: number): Promise<any> {
    return this.api('writer', 'GET', `/issues/${number}`);
  }

  /** The texts of the comments on an issue or a pull request. */
  async comments(number: number): Promise<string[]> {
    const comments = await this.api('writer', 'GET', `/issues/${number}/comments?per_page=100`);
    return comments.map(({ body }: any) => body);
  }

  async comment(number: number, body: string, as: Login = 'writer'): Promise<number> {
    return (await this.api(as, 'POST', `/issues/${number}/comments`, { body })).id;
  }

  async editIssue(number: number, change: object, as: Login = 'writer'): Promise<void> {
    await this.api(as, 'PATCH', `/issues/${number}`, change);
  }

  /** Gitea ignores the reason. */
  closeIssue(number: number, reason: CloseReason = 'completed', as?: Login): Promise<void> {
    return this.editIssue(number, { state: 'closed', state_reason: reason }, as);
  }

  async closePull(number: number): Promise<void> {
    await this.api('writer', 'PATCH', `/pulls/${number}`, { state: 'closed' });
  }

  protected async commitOf(ref: string | number): Promise<string> {
    return typeof ref === 'string' ? ref : (await this.pull(ref)).head.sha;
  }

  private async all(path: string): Promise<any[]> {
    const found = new Map<number, any>();
    for (let page = 1; ; page++) {
      const query = `?state=all&per_page=50&limit=50&page=${page}`;
      const items = await this.api('writer', 'GET', path + query);
      if (items.length === 0) return [...found.values()].toSorted((a, b) => a.number - b.number);
      for (const item of items) found.set(item.number, item);
    }
  }
}
