import type { Forge, ForgeAddress } from '../forge.js';
import { Client } from './client.js';
import { Connection } from './connection.js';
import { Gitea } from './gitea.js';
import { GitHub } from './github.js';

const TIMEOUT_MS = 30_000;
const MEMORY_MS = 60_000;
/** GitHub asks for this pause between two writes. */
const WRITE_GAP_MS = 1000;

export interface ConnectOptions {
  /** Where the token's command runs. */
  readonly cwd?: string;
  readonly now?: () => number;
  /** For each request, and for the token's command. */
  readonly timeoutMs?: number;
}

/** Where a repository's API may be. Each is tried in turn, until one answers. */
export function apiRoots({ kind, url = 'https://github.com', repo }: ForgeAddress): string[] {
  const { origin, hostname, pathname } = new URL(url);
  const site = origin + pathname.replace(/\/+$/, '');
  const at = (...apis: string[]): string[] => apis.map((api) => `${api}/repos/${repo}`);
  if (/\/api\/v\d$/.test(site)) return at(site);
  if (kind === 'gitea') return at(`${site}/api/v1`);
  if (/^(?:www\.|api\.)?github\.com$/.test(hostname)) return at('https://api.github.com');
  if (hostname.endsWith('.ghe.com')) return at(`https://api.${hostname.replace(/^api\./, '')}`);
  // GitHub Enterprise Server, or else a proxy of the API alone.
  return at(`${site}/api/v3`, site);
}

/** Makes no request, and does not yet run the token's command. */
export function connect(address: ForgeAddress, options: ConnectOptions = {}): Forge {
  const { cwd, now = (): number => Date.now(), timeoutMs = TIMEOUT_MS } = options;
  const isGitHub = address.kind === 'github';
  const atMostPoll = (ms: number): number => Math.min(ms, address.poll ?? ms);
  const connection = new Connection({
    roots: apiRoots(address),
    token: address.token,
    headers: {
      'content-type': 'application/json',
      accept: isGitHub ? 'application/vnd.github+json' : 'application/json',
      ...(isGitHub && { 'x-github-api-version': '2022-11-28' }),
    },
    writeGapMs: isGitHub ? atMostPoll(WRITE_GAP_MS) : 0,
    cwd,
    timeoutMs,
    now,
  });
  const shared = { repo: address.repo, now, memoryMs: atMostPoll(MEMORY_MS) };
  // Several of Gitea's lists have no `Link`, and a server may allow fewer than its usual 50 a page.
  return isGitHub
    ? new GitHub(new Client(connection, { query: { per_page: 100 }, fullAt: 100 }), shared)
    : new Gitea(new Client(connection, { query: { limit: 50 }, fullAt: 20 }), shared);
}
