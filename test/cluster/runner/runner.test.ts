// A runner's life, against a real Temporal server: joining, refusing, draining, dying and restarting.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { Link } from '../../../board/cluster/link.js';
import { sendStop } from '../../../board/cluster/stops.js';
import { engineSchema } from '../../../board/dispatch/engine-settings.js';
import { Cluster, type Runner, temporalSkip } from '../../support/cluster.js';
import { Site, script } from '../../support/dispatch.js';
import { matches } from '../../support/matches.js';
import { isAlive } from '../../support/project.js';
import { until } from '../../support/until.js';

const needsServer = () => ({ skip: temporalSkip(), timeout: 120_000 });
const WAITS = 'echo "$$ $PPID" >> "$OUT/pids"; note started; echo before; await go; echo after';
const coder = (text: string) => ({ workers: { coder: { command: script(text) } } });

async function open(t: Test, lease = '20s') {
  const cluster = await Cluster.open(t);
  const proxy = await cluster.proxy();
  const site = await Site.open(t, {
    engine: { ...cluster.engine, temporal: proxy.address, lease },
    findings: { no_runner: 0, engine_down: 0 },
    failure_limit: 1,
    default_worker: 'coder',
    workers: { coder: { pool: cluster.pool, on_success: 'complete' } },
  });
  await site.call('dispatching', { state: 'on' });
  const sees = (what: string, test: (all: Awaited<ReturnType<typeof list>>) => boolean) =>
    until(what, async () => test(await list()));
  const list = () => site.call('runners');
  const finds = (kinds: string) =>
    until(
      `the findings are "${kinds}"`,
      async () => (await site.call('findings')).map(({ kind }) => kind).join() === kinds,
    );
  const why = async (id: string) => (await site.call('why', { id })).reasons[0]!.reason;
  const log = async (id: string) => (await site.json(['log', id])).log;
  const pids = () => site.lines('pids').at(-1)!.split(' ').map(Number) as [number, number];
  return { cluster, proxy, site, sees, finds, why, log, pids };
}

const says = (runner: Runner, pattern: RegExp) =>
  until(`the runner says ${pattern}`, () => pattern.test(runner.output));
const kept = ({ root }: Runner) =>
  ['jobs', 'logs', 'runs', 'homes'].flatMap((name) => readdirSync(join(root, 'runner', name)));

t.test(
  'a runner joins, fills up, drains and leaves, and the owner says so',
  needsServer(),
  async (t) => {
    const { cluster, proxy, site, sees, finds, why, log } = await open(t);
    const first = await site.add('First');
    await finds('no_runner');
    t.equal(await why(first), `pool ${cluster.pool} has no runner`);
    t.match((await site.run(['runs', first])).stdout, /coder +pool \S+ +waiting/);

    const secret = readFileSync(cluster.engine.key_file, 'utf8');
    const settings = { max_parallel: 1, ...coder(`env > "$OUT/env"; ${WAITS}`) };
    const runner = cluster.runner({ name: 'box', ...settings }, { KEY: secret, OTHER: 'kept' });
    await site.noted(`${first} started`);
    await finds('');
    t.ok(site.lines('env').includes('OTHER=kept'));
    t.notOk(site.lines('env').join().includes(secret), 'the key is withheld');
    await sees('it is full', ([only]) => only?.load === 1);
    t.match(
      (await site.run('runners')).stdout,
      /^box +pool \S+ +up +1 of 1 running +last contact \d+ s ago\n$/,
    );
    matches(t, await site.call('runs', { id: first }), [{ runner: 'box', pool: cluster.pool }]);
    t.match((await site.run(['show', first])).stdout, /coder +runner box +running/);
    t.equal(await why(first), 'coder is running it on runner box');
    await until('the log is at the owner', async () => (await log(first)) === 'before\n');

    const second = await site.add('Second');
    await until('it waits', async () => /every runner of .* is full/.test(await why(second)));
    runner.child.kill('SIGTERM');
    await sees('it drains', ([only]) => only?.state === 'draining');
    site.open('go');
    t.equal(await runner.ended, 0);
    await site.becomes(first, 'done');
    t.equal(await log(first), 'before\nafter\n');
    t.strictSame(kept(runner), [], 'nothing of the run is left but its workspace');
    await sees('it has left', (all) => all.length === 0);

    const next = cluster.runner(settings);
    await site.becomes(second, 'done');
    t.strictSame(await site.outcomes(second), ['completed'], 'the drain cost it no run');
    await next.kill();
    await sees('a killed runner is lost', ([only]) => only?.state === 'lost');
    proxy.cut();
    await finds('engine_down');
    matches(t, await site.run('runners'), { code: 0, stdout: /lost/, stderr: /is down/ });
  },
);

t.test('a job with a wrong key or an unknown worker runs nothing', needsServer(), async (t) => {
  const { cluster, site } = await open(t);
  const isRefused = async (settings: object, pattern: RegExp) => {
    const runner = cluster.runner(settings);
    const id = await site.add('Card');
    await site.becomes(id, 'blocked');
    t.match((await site.call('show', { id })).comments.at(-1)?.body, pattern);
    await says(runner, new RegExp(`refused.*${pattern.source}`));
    await runner.kill('SIGTERM');
  };
  const engine = { ...cluster.engine, key_file: join(cluster.folder, 'other') };
  writeFileSync(engine.key_file, 'another secret, of at least 32 bytes');
  await isRefused({ engine, ...coder('note ran') }, /key/);
  await isRefused({ workers: { other: { command: script('note ran') } } }, /no worker "coder"/);
  t.strictSame(site.lines(), []);
});

t.test(
  'a restarted runner goes on with its workers, and a long log is bounded',
  needsServer(),
  async (t) => {
    const { cluster, site, log } = await open(t);
    const flood = 'yes 0123456789abcde | head -c 6000000; echo end';
    const runner = cluster.runner(coder(`${WAITS}; w comment "$SUPERCODE_CARD" back; ${flood}`));
    const id = await site.add('Card');
    await site.noted(`${id} started`);
    await runner.kill();
    runner.start();
    await says(runner, /taken over/);
    site.open('go');
    await site.becomes(id, 'done');
    t.strictSame(site.lines(), [`${id} started`]);
    t.equal((await site.call('show', { id })).comments[0]?.body, 'back');
    const whole = await log(id);
    t.match([whole.slice(0, 13), whole.slice(-4)], ['before\nafter\n', 'end\n']);
    t.ok(whole.length > 2e6 && whole.length < 3.2e6, `it keeps ${whole.length} bytes`);
  },
);

t.test(
  'logs that share a call stay apart, and a stop needs no heartbeat',
  needsServer(),
  async (t) => {
    const { cluster, site, log } = await open(t);
    cluster.runner({
      name: 'shared',
      ...coder('note started; await go; echo "$SUPERCODE_CARD"; await end'),
    });
    const ids = [await site.add('One'), await site.add('Two')];
    for (const id of ids) await site.noted(`${id} started`);
    site.open('go');
    for (const id of ids)
      await until('its log is there', async () => (await log(id)) === `${id}\n`);

    // The owner has cancelled nothing, so no heartbeat could bring this stop.
    const link = Link.open(engineSchema.parse(cluster.engine), '/');
    t.teardown(() => link.close());
    const jobs = join(cluster.runners[0]!.root, 'runner', 'jobs');
    const { launch, job } = JSON.parse(readFileSync(join(jobs, readdirSync(jobs)[0]!), 'utf8'));
    await sendStop(link, 'shared', launch);
    await site.becomes(job.card, 'blocked');
    site.open('end');
    const other = ids.find((id) => id !== job.card)!;
    await site.becomes(other, 'done');
    t.equal(await log(other), `${other}\n`);
  },
);

t.test('a second signal stops the workers', needsServer(), async (t) => {
  const { cluster, site, pids } = await open(t);
  const runner = cluster.runner(coder(WAITS));
  const id = await site.add('Card');
  await site.noted(`${id} started`);
  runner.child.kill('SIGTERM');
  await says(runner, /draining/);
  t.equal(await runner.kill('SIGTERM'), 0);
  t.notOk(isAlive(pids()[0]));
  await site.becomes(id, 'blocked');
  matches(t, await site.call('runs', { id }), [{ summary: /stopped by a signal/ }]);
});

t.test('W1: a worker is gone before its run ends, whatever is lost', needsServer(), async (t) => {
  const { cluster, site, pids } = await open(t, '3s');
  const proxy = await cluster.proxy();
  const engine = { ...cluster.engine, temporal: proxy.address };
  const runner = cluster.runner({ engine, ...coder(`trap '' TERM; ${WAITS}`) });
  const faults: Record<string, [() => unknown, () => unknown]> = {
    'a frozen runner': [() => runner.child.kill('SIGSTOP'), () => runner.child.kill('SIGCONT')],
    'a partition, with a frozen supervisor': [
      () => (process.kill(pids()[1], 'SIGSTOP'), proxy.blackHole()),
      () => proxy.restore(),
    ],
    'a killed runner': [() => runner.kill(), () => runner.start()],
  };
  for (const [name, [cause, mend]] of Object.entries(faults)) {
    const id = await site.add(name);
    await site.noted(`${id} started`);
    await cause();
    await site.becomes(id, 'blocked');
    t.notOk(isAlive(pids()[0]), name);
    mend();
  }
  await until('every ending is delivered', () => kept(runner).length === 0);
  t.equal(site.lines().length, 3, 'each started once');
});
