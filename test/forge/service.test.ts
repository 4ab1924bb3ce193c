import t from 'tap';
import { readSettings } from '../../board/dispatch/settings.js';
import { forgeTest } from '../support/forge.js';
import type { Call } from '../support/forge-proxy.js';
import type { GitHubRig } from '../support/github.js';
import { matches } from '../support/matches.js';
import { isAlive } from '../support/project.js';
import { until } from '../support/until.js';
import { LABELS, Tracker } from './issues-support.js';

t.test('the settings', async (t) => {
  const read = (more: string, rest = ''): any =>
    readSettings(`${rest}forge:\n  repo: acme/shop\n  token: [gh, auth, token]\n${more}`);
  matches(t, read('  kind: github').settings.forge, {
    url: 'https://github.com',
    pull_requests: null,
    issues: null,
  });
  const gitea = '  kind: gitea\n  url: https://git.example.com/\n';
  matches(t, read(`${gitea}  poll: 60s\n  pull_requests:\n`).settings.forge, {
    url: 'https://git.example.com',
    poll: 60_000,
    pull_requests: { merge: null, checks: 'required' },
  });
  const faults = [
    [read('  kind: gitea'), /forge.url: expected the address/],
    [read('  kind: gitlab'), /forge.kind: expected one of github, gitea/],
    [read('  kind: gitea\n  url: https://ada:secret@host'), /^(?!.*secret).*no user or password/],
    [read(`${gitea}  issues: { lable: a }`), /did you mean label/],
    [read(`${gitea}  pull_requests: { merge: yes }`), /expected one of squash, merge, rebase/],
    [read(`${gitea}  pull_requests: {}`, 'land: [make]\n'), /land and pull_requests/],
  ];
  for (const [reading, cause] of faults) t.match(reading.problem, cause);
  t.ok(read(`${gitea}  issues: { label: a }`, 'land: [make]\n').settings);
});

forgeTest(
  'a forge that fails slows no verb, is a finding, and is caught up with',
  async (t, rig) => {
    const { proxy } = rig;
    const first = await rig.openIssue('First', { labels: LABELS });
    const second = await rig.openIssue('Second', { labels: LABELS });
    await rig.block(second, first);
    proxy.before = ({ path }) => (path.includes('/dependencies') ? { status: 502 } : undefined);
    const tracker = await Tracker.open(t, rig, { poll: '500ms' });
    const { site } = tracker;
    const kinds = async () => (await site.call('findings')).map(({ kind }) => kind);
    matches(t, await site.run('forge sync'), { code: 3, stderr: /502/ });
    t.same(await tracker.cards(), [], 'half a graph is not stored');
    matches(t, await site.json('forge status'), {
      error: /502/,
      last_sync: null,
      retry_at: Number,
    });
    t.same(await kinds(), ['forge_failing']);

    let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    let isHeld = false;
    proxy.before = () => ((isHeld = true), released);
    await until('a request hangs', () => isHeld);
    await site.add('Meanwhile');
    t.match((await site.json('forge status')).error, /502/, 'the request has not timed out yet');
    const pid = await site.ownerPid();
    await site.json('stop');
    await until('the owner has left', () => !isAlive(pid), 10_000);
    release();
    await until('it has caught up', async () => (await tracker.cards()).length === 2);
    await until('the finding is cleared', async () => (await kinds()).length === 0);
    matches(t, await site.json('forge'), { error: null, rate_limit: { remaining: Number } });

    rig.printToken('ghp_notTheRightOne');
    await site.json('stop');
    t.match(await site.run('forge sync'), { code: 3, stderr: /^(?!.*notTheRight).*token/s });
    rig.printToken();
    await tracker.sync();

    (rig as GitHubRig).limitOnce(600);
    await until('it is limited', async () => (await site.json('forge')).error);
    const sent = proxy.calls.length;
    await site.json('stop');
    await t.rejects(tracker.sync(), /limit/);
    t.equal(proxy.calls.length, sent, 'nor does the next owner ask before its time');

    site.configure({});
    t.match(await site.run('forge status'), { code: 1, stderr: /no forge/ });
    t.same(await kinds(), []);
  },
  ['github'],
);

forgeTest('a kill before or after any call makes nothing twice', async (t, rig) => {
  const tracker = await Tracker.open(t, rig);
  const { site } = tracker;
  const isThorough = process.env.PROPERTY_SCALE !== undefined;
  const seen = new Set<string>();
  /** Kills the owner the first time that it gets to this side of each call. */
  const killer = (side: string) => async (call: Call) => {
    const point = `${side} ${step} ${call.method} ${call.path.replace(/since=[^&]*/, '')}`;
    const isSampled = call.method !== 'GET' && side === 'after';
    if (seen.has(point) || !(isThorough || isSampled)) return undefined;
    seen.add(point);
    for (const pid of site.liveOwners()) process.kill(pid, 'SIGKILL');
    return 'drop' as const;
  };
  let step = 0;
  const run = async (...words: string[]) => {
    step += 1;
    await until(words.join(' '), () => site.json(words).catch(() => false), 120_000);
  };
  const first = await rig.openIssue('First', { labels: LABELS });
  const second = await rig.openIssue('Second', { labels: LABELS });
  await rig.comment(first, 'Once');
  Object.assign(rig.proxy, { before: killer('before'), after: killer('after') });
  await run('forge', 'sync');
  const own = await site.add('Ours');
  await run('forge', 'push', own);
  await run('complete', (await tracker.card(first)).id);
  site.edit(/^## \S+ — Second\n(?:(?!## ).*\n)*/m, '');
  await run('forge', 'sync');
  await run('forge', 'sync');

  t.ok(seen.size >= 3, `it was killed ${seen.size} times`);
  matches(t, await rig.issues(), [{ state: 'closed' }, { state: 'open' }, { title: 'Ours' }]);
  matches(t, await site.json('list --archived'), [{ title: 'First' }, { id: own }]);
  t.equal((await tracker.brief(first)).match(/Once/g)?.length, 1);
  t.equal((await rig.comments(first)).length, 2, 'the closed issue has one note');
  t.equal((await rig.comments(second)).length, 1);
});
