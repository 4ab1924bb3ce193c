// Sends requests to one repository, one at a time. Only this file gives the token to the network.
import { setTimeout as delay } from 'node:timers/promises';
import { Octokit } from '@octokit/core';
import { messageOf } from '../../model/errors.js';
import { type Contact, ForgeError } from '../forge.js';
import { type Answer, failureOf, forgeTimeOf, limitedUntil } from './answers.js';
import { rateLimitOf, safeLine } from './answers.js';
import { Token } from './token.js';

const MOST_BYTES = 32 * 1024 * 1024;
const MOST_REDIRECTS = 3;

export interface ConnectionOptions {
  /** Where the repository's API may be, the likeliest first. All are on the settings' host. */
  readonly roots: readonly string[];
  readonly token: readonly string[];
  readonly cwd: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly timeoutMs: number;
  readonly writeGapMs: number;
  readonly now: () => number;
}

export interface Request {
  readonly method: string;
  /** Under the repository's root, with its query. */
  readonly path: string;
  readonly body?: unknown;
  readonly etag?: string | undefined;
}

const down = (message: string): ForgeError => new ForgeError({ kind: 'down' }, message);

export class Connection {
  contact: Contact = { at: null, forgeTime: null, rateLimit: null };
  private readonly octokit = new Octokit({ userAgent: 'supercode-workflow' });
  private readonly closing = new AbortController();
  private readonly token: Token;
  private roots: readonly string[];
  private queue: Promise<unknown> = Promise.resolve();
  private lastWriteAt = -Infinity;
  private limit = { until: 0, count: 0 };

  constructor(private readonly options: ConnectionOptions) {
    const { token: words, cwd, timeoutMs, roots } = options;
    this.token = new Token({ words, cwd, timeoutMs, signal: this.closing.signal });
    this.roots = roots;
  }

  /** Gives a success or a 304, and throws for anything else. */
  send(request: Request): Promise<Answer> {
    return this.inTurn(() => this.atAnyRoot(request));
  }

  /** Asks the GraphQL API beside the repository's, and gives any answer. It follows no redirect. */
  query(query: string, variables: object): Promise<Answer> {
    return this.inTurn(async () => {
      const api = (this.roots[0] ?? '').replace(/(?:\/v3)?\/repos\/[^/]+\/[^/]+$/, '');
      const request = { method: 'POST', path: '/graphql', body: { query, variables } };
      const { rateLimit } = this.contact;
      const answer = await this.authorized(api + request.path, request);
      // It has a limit of its own.
      this.contact = { ...this.contact, rateLimit };
      return answer;
    });
  }

  close(): void {
    this.closing.abort();
  }

  private inTurn(ask: () => Promise<Answer>): Promise<Answer> {
    const answer = this.queue.then(ask);
    this.queue = Promise.allSettled([answer]);
    return answer;
  }

  /** The first root that knows a path is the only one from then on. */
  private async atAnyRoot(request: Request): Promise<Answer> {
    const [first = '', second] = this.roots;
    const answer = await this.redirected(first, request);
    if (isSuccess(answer)) {
      this.roots = [first];
      return answer;
    }
    if (answer.status === 404 && second !== undefined) {
      const other = await this.redirected(second, request);
      if (isSuccess(other)) this.roots = [second];
      if (isSuccess(other)) return other;
      // A site's pages answer in HTML, and say nothing about the API.
      if (typeof other.data === 'object') throw this.failure(other, second, request);
    }
    throw this.failure(answer, first, request);
  }

  private failure(answer: Answer, root: string, { method, path }: Request): ForgeError {
    const what = `${method} ${root}${path.replace(/\?.*/, '')}`;
    const target = targetOf(answer, root + path);
    if (!target) return failureOf(answer, what);
    const to = safeLine(this.token.hiddenIn(target.origin + target.pathname));
    const message = `${what} is redirected to ${to}, and the token goes only to the repository in the settings`;
    // These two are a page for signing in, or the like: nothing has moved.
    const isDetour = answer.status === 302 || answer.status === 303;
    return isDetour ? down(message) : new ForgeError({ kind: 'moved', to }, message);
  }

  /** Follows redirects only while they stay under the root. */
  private async redirected(root: string, request: Request): Promise<Answer> {
    let url = root + request.path;
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const answer = await this.authorized(url, request);
      const target = targetOf(answer, url);
      const mayRepeat = request.method === 'GET' || answer.status >= 307;
      if (!target || !mayRepeat || !isUnder(root, target)) return answer;
      url = target.href;
    }
    throw down(`${root} redirects in a circle`);
  }

  /** A token that is rejected may have expired, so its command runs again. */
  private async authorized(url: string, request: Request): Promise<Answer> {
    this.requireLeave();
    const token = await this.token.get();
    const answer = await this.withinLimits(url, request, token);
    if (answer.status !== 401) return answer;
    this.token.forget();
    const fresh = await this.token.get();
    return fresh === token ? answer : this.withinLimits(url, request, fresh);
  }

  private requireLeave(): void {
    if (this.closing.signal.aborted) throw down('the connection to the forge is closed');
    if (this.options.now() < this.limit.until) throw this.limited();
  }

  private limited(): ForgeError {
    const { until } = this.limit;
    const message = `the forge's rate limit holds until ${new Date(until).toISOString()}`;
    return new ForgeError({ kind: 'limited', until }, message);
  }

  private async withinLimits(url: string, request: Request, token: string): Promise<Answer> {
    const isWrite = request.method !== 'GET';
    const pauseMs = this.lastWriteAt + this.options.writeGapMs - performance.now();
    if (isWrite && pauseMs > 0) {
      // Only `close` can fail this, and the next line reports that.
      await Promise.allSettled([delay(pauseMs, null, { signal: this.closing.signal })]);
    }
    this.requireLeave();
    const answer = await this.exchange(url, request, token).finally(() => {
      if (isWrite) this.lastWriteAt = performance.now();
    });
    const at = this.options.now();
    const rateLimit = rateLimitOf(answer, at) ?? this.contact.rateLimit;
    this.contact = { at, forgeTime: forgeTimeOf(answer), rateLimit };
    const until = limitedUntil(answer, at, this.limit.count);
    this.limit = until === null ? { until: 0, count: 0 } : { until, count: this.limit.count + 1 };
    // The request that uses up the limit is still answered.
    if (until !== null && [403, 429, 503].includes(answer.status)) throw this.limited();
    return answer;
  }

  private async exchange(url: string, request: Request, token: string): Promise<Answer> {
    const { method, body, etag } = request;
    const { timeoutMs, headers } = this.options;
    const cancel = new AbortController();
    const abort = (): void => cancel.abort();
    const timer = setTimeout(abort, timeoutMs);
    this.closing.signal.addEventListener('abort', abort);
    try {
      return await this.octokit.request({
        method,
        url,
        headers: {
          ...headers,
          authorization: `token ${token}`,
          ...(etag && { 'if-none-match': etag }),
        },
        ...(body !== undefined && { data: this.token.hiddenIn(JSON.stringify(body)) }),
        request: { fetch: this.fetch, redirect: 'manual', signal: cancel.signal },
      });
    } catch (error) {
      // Octokit throws for a 304 too. Its errors hold the request, so none is passed on.
      const { response } = error as { response?: Answer };
      if (response) return response;
      const cause = cancel.signal.aborted
        ? `no answer in ${timeoutMs / 1000} s`
        : safeLine(this.token.hiddenIn(messageOf(error))) || 'the connection failed';
      throw down(`${new URL(url).host} cannot be reached: ${cause}`);
    } finally {
      clearTimeout(timer);
      this.closing.signal.removeEventListener('abort', abort);
    }
  }

  /** Reads the whole body here: Octokit sets no bound, and takes a broken body for an empty one. */
  private readonly fetch = async (url: string, init: RequestInit): Promise<Response> => {
    const response = await fetch(url, init);
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      bytes += chunk.length;
      if (bytes > MOST_BYTES) throw new Error(`its answer is over ${MOST_BYTES >> 20} MB`);
      chunks.push(chunk);
    }
    return new Response(this.token.hiddenIn(Buffer.concat(chunks).toString()) || null, response);
  };
}

function isSuccess({ status }: Answer): boolean {
  return status < 300 || status === 304;
}

function targetOf({ status, headers: { location } }: Answer, from: string): URL | null {
  const isRedirect = [301, 302, 303, 307, 308].includes(status) && location !== undefined;
  return isRedirect ? URL.parse(String(location), from) : null;
}

/** Both forges ignore the case of a repository's name. A server may read `%2F..%2F` as a way out. */
function isUnder(root: string, { origin, pathname, username, password }: URL): boolean {
  const isPlain = username === '' && password === '' && !/\.\.|%2e/i.test(pathname);
  return isPlain && `${origin}${pathname}/`.toLowerCase().startsWith(`${root}/`.toLowerCase());
}
