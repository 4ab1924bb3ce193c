// Counts an idle hour's requests. The owner's parts run in this process on a clock that the test
// sets, and a function answers in place of the network, since the rigs are too slow at this size.
import { hash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { stringify } from 'yaml';
import { withMarker } from '../../board/forge/markers.js';
import { markerOf } from '../../board/forge/pulls/wording.js';
import { Home } from '../../board/home/paths.js';
import { createHome } from '../../board/home/trust.js';
import { BLANK_CARD } from '../../board/model/card.js';
import { LifeCycle, assemble } from '../../board/owner/parts.js';
import { temporaryFolder } from '../support/folders.js';
import { CHECKOUT, idOf } from '../support/project.js';

const URL_OF_FORGE = 'http://127.0.0.1:1';
const SITE = `${URL_OF_FORGE}/acme/shop`;
const LONG_AGO = '2020-01-01T00:00:00Z';
const numbers = (count: number, first: number) =>
  Array.from({ length: count }, (_, at) => first + at);

const issueOf = (number: number) => ({
  number,
  html_url: `${SITE}/issues/${number}`,
  state: 'open',
  title: `Issue ${number}`,
  user: { login: 'writer' },
  labels: ['agents'],
  comments: 0,
  created_at: LONG_AGO,
  updated_at: LONG_AGO,
});
const PULLS = numbers(100, 1001).map((number) => ({
  number,
  html_url: `${SITE}/pulls/${number}`,
  state: 'open',
  body: withMarker('', markerOf('default', { ...BLANK_CARD, id: idOf(number) })),
  head: { ref: `wt/${idOf(number)}`, sha: hash('sha1', String(number)) },
  base: { ref: 'main', sha: 'base' },
  updated_at: LONG_AGO,
  mergeable: true,
}));
const BOARD = PULLS.map(
  ({ number, html_url: url }) =>
    `## ${idOf(number)} — Work\nstatus: review\nPR: ${url}\nPR state: awaiting review\n`,
).join('\n');

class IdleForge {
  counted = 0;
  readonly issues: { updated_at: string }[];
  readonly pullsRead = new Set<string>();

  constructor(private readonly kind: string) {
    const summary = kind === 'github' && { issue_dependencies_summary: { total_blocked_by: 0 } };
    this.issues = numbers(1000, 1).map((number) => ({ ...issueOf(number), ...summary }));
  }

  answer(address: string, init: RequestInit): Response {
    const url = new URL(address);
    const headers: Record<string, string> = { date: new Date(Date.now()).toUTCString() };
    let body = this.bodyAt(url.pathname.split('/acme/shop')[1]!, url.searchParams);
    if (Array.isArray(body)) {
      const [size, page] = [
        this.kind === 'github' ? 100 : 50,
        Number(url.searchParams.get('page') ?? 1),
      ];
      url.searchParams.set('page', String(page + 1));
      headers.link = `<${url.href}>; rel="${body.length > page * size ? 'next' : 'first'}"`;
      body = body.slice((page - 1) * size, page * size);
    }
    const text = JSON.stringify(body);
    if (this.kind === 'github') headers.etag = `"${hash('sha1', text)}"`;
    if (new Headers(init.headers).get('if-none-match') === headers.etag)
      return new Response(null, { status: 304, headers });
    this.counted += 1;
    return new Response(text, { headers: { ...headers, 'content-type': 'application/json' } });
  }

  private bodyAt(path: string, query: URLSearchParams): unknown {
    const [since, head] = [Date.parse(query.get('since') ?? LONG_AGO), query.get('head')];
    if (path === '/issues')
      return this.issues.filter((each) => Date.parse(each.updated_at) >= since);
    if (path === '/pulls') return PULLS.filter((each) => !head || head.endsWith(each.head.ref));
    if (/^\/pulls\/\d+$/.test(path)) return PULLS.find(({ number }) => path.endsWith(`/${number}`));
    if (path.endsWith('/status')) this.pullsRead.add(path);
    if (path.endsWith('/status')) return { statuses: [] };
    if (path.endsWith('/check-runs')) return { check_runs: [] };
    if (path.endsWith('/permission')) return { permission: 'write' };
    return path === '/branches/main' ? { protected: false } : [];
  }
}

// Gitea counts every request, so it is the dearer case, and its reads repeat every 20 minutes.
const IS_THOROUGH = process.env.PROPERTY_SCALE !== undefined;
const MINUTES = IS_THOROUGH ? 60 : 20;
const CASES = [
  { kind: 'gitea', poll: '60s' },
  ...(IS_THOROUGH ? [{ kind: 'gitea' }, { kind: 'github' }, { kind: 'github', poll: '60s' }] : []),
];

for (const { kind, poll } of CASES) {
  t.test(`${kind}, poll ${poll}: 100 idle pull requests and 1,000 issues`, async (t) => {
    const forge = new IdleForge(kind);
    let now = Date.now();
    const real = { now: Date.now, fetch };
    Date.now = () => now;
    globalThis.fetch = async (url: any, init: any) => forge.answer(url, init);
    t.teardown(() => ({ now: Date.now, fetch: globalThis.fetch } = real));
    const root = temporaryFolder(t);
    const home = new Home(join(root, '.supercode'));
    createHome(home);
    mkdirSync(home.kanban, { recursive: true });
    writeFileSync(join(root, 'BOARD.md'), BOARD);
    writeFileSync(join(home.kanban, 'ztrack.json'), '{"document": "../../BOARD.md"}');
    const address = { kind, poll, url: URL_OF_FORGE, repo: 'acme/shop', token: ['echo', 'secret'] };
    const settings = {
      ...address,
      pull_requests: { merge: 'squash' },
      issues: { label: 'agents' },
    };
    writeFileSync(home.dispatchSettings, stringify({ forge: settings }));
    const failure = (name: string, error: unknown) => void t.error(error, name);
    const log = { line() {}, step: <T>(_: string, work: () => T) => work(), failure };
    const lifeCycle = new LifeCycle(failure);
    const parts = assemble(home, log, join(CHECKOUT, 'dist'), lifeCycle, () =>
      Promise.reject(new Error('no runner calls this owner')),
    );
    t.teardown(() => lifeCycle.close().then(() => parts.state.close()));
    const service = (await parts.forge())!;
    const { cards } = parts.boards.board('default');

    await service.runDue();
    t.equal(cards.size, 1100);
    const first = forge.counted;
    forge.pullsRead.clear();
    for (const end = now + MINUTES * 60_000; now < end; now += 20_000) await service.runDue();
    const hour = ((forge.counted - first) * 60) / MINUTES;
    t.ok(hour < 1000, `an hour costs ${hour} requests, after ${first} for the first look`);
    t.equal(forge.pullsRead.size, 100, 'the checks of each pull request were read in it');
    t.same([service.standing.failure, service.waits()], [null, []]);

    forge.issues.push({ ...issueOf(2000), updated_at: new Date(now).toISOString() });
    now += 60_000;
    await service.runDue();
    t.equal(cards.size, 1101, 'and a new issue is a card a minute later');
  });
}
