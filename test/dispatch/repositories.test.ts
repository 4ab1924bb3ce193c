// Workers with git: worktrees, landing, a board that moves under them, and two homes.
import { existsSync } from 'node:fs';
import t, { type Test } from 'tap';
import { Clock } from '../support/clock.js';
import { Site, script } from '../support/dispatch.js';
import { temporaryFolder } from '../support/folders.js';
import { addRemote, cloneOf, newRepo } from '../support/git.js';
import { matches } from '../support/matches.js';
import { boardOf, idOf, isAlive, refusal } from '../support/project.js';
import { until } from '../support/until.js';

const commit = (name: string) => `echo x >> ${name}; git add .; git commit -qm "Work on ${name}"`;

async function inRepository(t: Test, settings: (root: string) => object, init = 'init') {
  const repo = newRepo(t);
  repo.commit('README', 'Code\n');
  return { repo, site: await Site.open(t, settings(repo.root), { root: repo.root, init }) };
}

t.test('a chain of three cards is coded, reviewed and landed on the default branch', async (t) => {
  const coder = `note "sees $(ls | grep -c ^t_)"; ${commit('$SUPERCODE_CARD')}; w complete $SUPERCODE_CARD`;
  const critic = `if grep -q "^# .*Second" && [ $(wc -l < $SUPERCODE_CARD) = 1 ]
    then w request-changes $SUPERCODE_CARD "Again"; else w complete $SUPERCODE_CARD; fi`;
  const { repo, site } = await inRepository(t, (root) => ({
    default_worker: 'coder',
    reviewer: 'critic',
    land: ['sh', '-c', 'git -C "$0" merge -q --no-edit "$(git branch --show-current)"', root],
    workers: {
      coder: { command: script(coder), workspace: 'worktree' },
      critic: { command: script(critic) },
    },
  }));
  const a = await site.add('First');
  const b = await site.add('Second', { parent: [a] });
  const c = await site.add('Third', { parent: [b] });
  await site.call('dispatching', { state: 'on' });
  await site.becomes(c, 'done');
  t.strictSame(site.lines(), [`${a} sees 0`, `${b} sees 1`, `${b} sees 2`, `${c} sees 2`]);
  t.strictSame(
    repo.log('%s').slice(1),
    [a, b, b, c].map((id) => `Work on ${id}`),
  );
  await site.idle();
  matches(t, (await site.call('show', { id: a })).workspace, { branch: `wt/${a}`, path: /^\// });
  t.match((await site.call('context', { id: a })).context, `commit your work on wt/${a}`);
  const { removed } = await site.call('gc');
  t.strictSame(
    removed.map(({ path }) => existsSync(path) || path.startsWith(repo.root)),
    [false, false, false],
  );
});

t.test(
  "with no landing, a card starts from its blockers' branches, and a conflict pauses it",
  async (t) => {
    const text = `note "sees $(ls | grep -c ^t_)"; echo $SUPERCODE_CARD > shared; ${commit('$SUPERCODE_CARD')}`;
    const coder = { command: script(text), workspace: 'worktree', on_success: 'complete' };
    const { site } = await inRepository(t, () => ({ default_worker: 'coder', workers: { coder } }));
    const [a, b] = [await site.add('One'), await site.add('Other')];
    const [next, both] = [
      await site.add('Next', { parent: [a] }),
      await site.add('Both', { parent: [a, b] }),
    ];
    await site.call('dispatching', { state: 'on' });
    await site.noted(`${next} sees 1`);
    matches(t, (await site.becomes(both, 'blocked')).paused, {
      reason: /conflict.*shared|shared.*conflict/,
    });
    await site.idle();
    matches(t, await site.call('gc'), { removed: { length: 0 }, kept: { length: 3 } });
  },
);

t.test(
  "a person's `complete` waits for the landing, and one that fails pauses the card",
  async (t) => {
    const site = await Site.open(t, {
      default_worker: 'coder',
      land: script('test -e "$OUT/green" || { echo "Tests fail"; exit 1; }; note landed'),
      workers: { coder: { command: ['true'], on_success: 'review' } },
    });
    const id = await site.add('Card');
    await site.call('dispatch');
    await site.becomes(id, 'review');
    matches(t, await site.run(['complete', id]), { code: 1, stderr: /did not land.*Tests fail/ });
    t.equal((await site.card(id)).status, 'blocked');
    site.open('green');
    matches(t, await site.json(['complete', id]), [{ card: { status: 'done' } }]);
    t.strictSame(site.lines(), [`${id} landed`]);
  },
);

t.test(
  'E2, E3, G5: half a save, an old buffer and another branch stop and repeat nothing',
  async (t) => {
    const clock = new Clock(t);
    const [done, busy] = [idOf(1), idOf(2)];
    const repo = newRepo(t);
    const original = boardOf('Finishes', 'Goes on');
    repo.commit('BOARD.md', original);
    repo.git('branch', 'older');
    const text = `echo $$ > "$OUT/$SUPERCODE_CARD"; note started; await $SUPERCODE_CARD.go; w complete $SUPERCODE_CARD`;
    const settings = { default_worker: 'coder', workers: { coder: { command: script(text) } } };
    const site = await Site.open(t, settings, { root: repo.root, init: 'init --commit' });
    await site.call('dispatching', { state: 'on' });
    site.open(`${done}.go`);
    await site.becomes(done, 'done');
    await site.noted(`${busy} started`);
    await site.call('sync');
    const holds = async (what: string) => {
      t.strictSame((await site.call('dispatch')).spawned, [], what);
      t.ok(isAlive(Number(site.lines(busy)[0])), what);
    };
    const whole = site.read();
    const saveInTwoSteps = async (first: string) => {
      site.write('BOARD.md', first);
      // This call makes the owner read the partial save.
      await site.call('status');
      site.write('BOARD.md', whole);
      await holds('half a save');
    };
    await saveInTwoSteps('');
    // Half a document counts as saved after 500 ms, so stop the clock.
    await clock.paused(() => saveInTwoSteps(original.slice(0, original.lastIndexOf('##'))));
    site.write('BOARD.md', original.replace('Goes on', 'Goes on, by hand'));
    await holds('an old buffer');
    await site.call('sync');
    repo.git('switch', 'older');
    await holds('an older branch');
    await site.call('stop');
    await holds('an older branch and a new owner');
    repo.git('switch', 'main');
    await holds('back again');
    site.open(`${busy}.go`);
    await site.becomes(busy, 'done');
    t.strictSame(await site.outcomes(busy), ['completed']);
    t.equal(site.lines().length, 2);
  },
);

t.test(
  'G5: `git clean -fdx` under a board on its own branch stops and repeats nothing',
  async (t) => {
    const repo = newRepo(t);
    repo.commit('README', 'Code\n');
    const text = 'note started; await go; w complete $SUPERCODE_CARD';
    const settings = { default_worker: 'coder', workers: { coder: { command: script(text) } } };
    const site = await Site.open(t, settings, {
      init: `init --branch board --document ${repo.path('BOARD.md')}`,
    });
    const id = await site.add('Card');
    await site.call('dispatching', { state: 'on' });
    await site.noted(`${id} started`);
    await site.call('sync');
    repo.git('clean', '-fdx');
    await until('the document is back', () => existsSync(repo.path('BOARD.md')));
    site.open('go');
    await site.becomes(id, 'done');
    t.strictSame(await site.outcomes(id), ['completed']);
  },
);

t.test('two homes that claim through git start each card once', async (t) => {
  const titles = Array.from({ length: 8 }, (_, at) => `Card ${at}`);
  const first = newRepo(t);
  first.commit('BOARD.md', boardOf(...titles));
  const remote = addRemote(t, first);
  const coder = { command: script('note started; echo Done'), on_success: 'complete' };
  const settings = {
    claim_through_git: true,
    max_parallel: 2,
    default_worker: 'coder',
    workers: { coder },
  };
  const out = temporaryFolder(t);
  const sites: Site[] = [];
  for (const { root } of [first, cloneOf(t, remote)]) {
    sites.push(await Site.open(t, settings, { root, out, init: 'init --commit' }));
  }
  await Promise.all(sites.map((site) => site.call('dispatching', { state: 'on' })));
  const isDone = async (site: Site) => {
    await site.call('sync').catch(String);
    return (await site.call('list')).every(({ status }) => status === 'done');
  };
  await until(
    'all are done in both',
    async () => (await Promise.all(sites.map(isDone))).every(Boolean),
    120_000,
  );
  t.strictSame(
    sites[0]!.lines().toSorted(),
    titles.map((_, at) => `${idOf(at + 1)} started`),
  );
  for (const site of sites.toReversed()) await site.call('sync');
  const outcomes = await sites[0]!.outcomes(idOf(1));
  t.strictSame(outcomes.map(String).toSorted(), ['completed', 'reclaimed'], 'they did race');
  for (const site of sites) await site.idle();
  for (const site of [...sites, sites[0]!]) await site.call('sync');
  t.equal(sites[0]!.read(), sites[1]!.read());
  t.notMatch(remote.show('BOARD.md'), /Claimed by|Conflict/);
});

t.test('G5: a report on a card that the other branch lacks waits for the way back', async (t) => {
  const text = 'echo $SUPERCODE_RUN > "$OUT/run"; note started; await go';
  const settings = { default_worker: 'coder', workers: { coder: { command: script(text) } } };
  const { repo, site } = await inRepository(t, () => settings, 'init --commit');
  await site.call('sync');
  repo.git('branch', 'older');
  const id = await site.add('Card');
  await site.call('dispatching', { state: 'on' });
  await site.noted(`${id} started`);
  await site.call('sync');
  // The test reports in the worker's name, so that it can tell when the owner has the report.
  const env = { SUPERCODE_HOME: site.path('.supercode'), SUPERCODE_RUN: site.lines('run')[0] };
  Object.assign(process.env, env);
  const worker = await site.connect({ actor: 'coder' }).finally(() => {
    for (const name of Object.keys(env)) delete process.env[name];
  });
  repo.git('switch', 'older');
  const reported = worker.call('complete', { ids: [id], result: 'Kept' });
  // Calls are taken in order, so a report that did not wait would be refused before this comment.
  await worker.call('status');
  t.equal(await refusal(site.call('comment', { id, text: 'Not a report' })), 'not_found');
  repo.git('switch', 'main');
  matches(t, await reported, [{ card: { status: 'done' } }]);
  site.open('go');
  t.equal((await site.becomes(id, 'done')).result, 'Kept');
  t.strictSame(await site.outcomes(id), ['completed']);
});

t.test('each turn of a recurring card sees the default branch as it is then', async (t) => {
  const job = { command: script('note $(ls)'), workspace: 'worktree', on_success: 'complete' };
  const { repo, site } = await inRepository(t, () => ({ workers: { job } }));
  const id = await site.add('Nightly', { assignee: 'job', every: '1d' });
  const turn = async () => {
    await site.call('set', { id, field: 'not_before', value: 'none' });
    await site.call('dispatch');
    await site.becomes(id, 'scheduled');
    await site.idle();
  };
  await turn();
  repo.commit('later', 'More\n');
  await turn();
  t.strictSame(
    site.lines().map((line) => line.includes('later')),
    [false, true],
  );
});

t.test('`why` blames git only when the card would otherwise start', async (t) => {
  const settings = { default_worker: 'coder', workers: { coder: { command: ['true'] } } };
  const { repo, site } = await inRepository(t, () => settings, 'init --commit');
  const id = await site.add('Card');
  await site.call('sync');
  repo.git('switch', '-c', 'feature');
  matches(t, await site.call('why', { id }), { reasons: [{ reason: /dispatching is off/ }] });
  await site.call('dispatching', { state: 'on' });
  matches(t, await site.call('why', { id }), { reasons: [{ reason: /git has the checkout off/ }] });
});
