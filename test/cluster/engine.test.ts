// The owner's side of remote runs, on a real server. Where the order of events matters, the test
// itself plays the runner.
import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import t, { type Test } from 'tap';
import { CallServer, type Handlers, callOwner } from '../../board/cluster/calls.js';
import { Link } from '../../board/cluster/link.js';
import { type JobMessage, KILL_MARGIN_MS, poolQueue } from '../../board/cluster/messages.js';
import { takeStops } from '../../board/cluster/stops.js';
import { engineSchema } from '../../board/dispatch/engine-settings.js';
import { Cluster, temporalSkip } from '../support/cluster.js';
import { Site, script } from '../support/dispatch.js';
import { until } from '../support/until.js';

const options = { skip: temporalSkip() };
const EXITED = {
  kind: 'exited',
  code: 0,
  signal: null,
  awakeMs: 5,
  stdoutTail: 'made it',
  outputTail: 'made it',
} as const;

function linkTo(t: Test, engine: object): Link {
  const link = Link.open(engineSchema.parse(engine), '/');
  t.teardown(() => link.close());
  return link;
}

async function open(t: Test, more: { engine?: object; top?: object } = {}) {
  const cluster = await Cluster.open(t);
  const coder = { pool: cluster.pool, on_success: 'complete' };
  const local = { command: script('note local; await go'), on_success: 'complete' };
  const engine = { ...cluster.engine, ...more.engine };
  const settings = { engine, default_worker: 'coder', workers: { coder, local }, ...more.top };
  const site = await Site.open(t, settings);
  await site.call('dispatching', { state: 'on' });
  const link = linkTo(t, cluster.engine);

  /** Takes a job from the pool, as a runner does. */
  async function take(via = link) {
    const task = await until('a job comes', () => via.poll(poolQueue(cluster.pool)));
    const job = via.sealer.open<JobMessage>(['job', task.id], task.input)!;
    const caller = { key: job.key, activity: task.id, launch: randomBytes(8).toString('hex') };
    const call = (kind: keyof Handlers, request: object): Promise<any> =>
      callOwner(via, job.owner, kind, { ...caller, ...request } as never);
    return {
      ...task,
      launch: caller.launch,
      job,
      begin: async (other = {}) =>
        (await call('begin', { runner: 'r', path: '/w', ...other })).brief,
      log: async (at: number, text: string) =>
        (await callOwner(via, job.owner, 'logs', [{ ...caller, at, bytes: btoa(text) }]))[0],
      end: (other = {}) => call('end', { end: EXITED, work: null, ...other }),
    };
  }

  const why = async (id: string) => JSON.stringify(await site.call('why', { id }));
  const says = (id: string, words: RegExp) =>
    until(`why says ${words}`, async () => words.test(await why(id)));
  async function restartOwner() {
    await site.killOwner();
    await site.call('dispatching');
  }
  return { cluster, site, settings, link, take, says, restartOwner };
}

t.test('a call of any size is carried out once, however slow it is', options, async (t) => {
  const { engine, pool } = await Cluster.open(t);
  const link = linkTo(t, engine);
  const text = `${'é'.repeat(2_500_000)}.`;
  const seen: number[] = [];
  const failures: unknown[] = [];
  const begin = async ({ path }: { path: string }) => {
    if (seen.push(path.length) === 1) throw new Error('the disk is full');
    await new Promise((resolve) => setTimeout(resolve, 2600));
    return { brief: path };
  };
  new CallServer(link, pool, { begin } as never, (error) => failures.push(error)).start();
  const request = { key: 'k', activity: 'a', runner: 'r', path: text };
  t.ok((await callOwner(link, pool, 'begin', request)).brief === text);
  t.same(seen, [text.length, text.length], 'again only after it had failed');
  t.match(failures, [{ message: 'the disk is full' }]);
});

t.test('an owner that is killed at each step grants once and loses nothing', options, async (t) => {
  const { site, take, says, restartOwner } = await open(t);
  const id = await site.add('Secret plan');
  await says(id, /has no runner/);
  await restartOwner();
  const runner = await take();
  await restartOwner();
  t.match(await runner.begin(), /Secret plan/);
  t.equal(await runner.begin({ activity: `${runner.id}1` }), null, 'no second grant');
  await runner.log(0, 'one\n');
  await restartOwner();
  t.match(await runner.begin(), /Secret plan/, 'an answer that was lost is given again');
  t.equal(await runner.begin({ activity: `${runner.id}1` }), null);
  await runner.log(0, 'one\ntwo\n');
  await runner.end();
  await restartOwner();
  await runner.end();
  t.equal((await site.becomes(id, 'done')).result, 'made it');
  t.same(await site.outcomes(id), ['completed']);
  t.equal((await site.call('log', { id })).log, 'one\ntwo\n');
});

t.test('a job that was never granted is offered again, at no cost', options, async (t) => {
  const { site, link, take } = await open(t);
  const id = await site.add('One');
  const lost = await take();
  await link.terminate(lost.id);
  const forged = await take();
  await link.complete(forged.token, Buffer.from(JSON.stringify({ end: EXITED })));
  const last = await take();
  t.equal(await lost.begin(), null);
  const { started_at: claimedAt } = (await site.call('runs', { id }))[0]!;
  await until('a second has passed', () => Date.now() / 1000 > claimedAt + 1);
  t.ok(await last.begin());
  await last.end();
  await site.becomes(id, 'done');
  const runs = await site.call('runs', { id });
  t.match(runs, { length: 1, 0: { outcome: 'completed', runner: 'r' } });
  t.ok(runs[0]!.started_at > claimedAt, 'its wait is not run time');
  const start = (await site.call('show', { id })).events.find(({ kind }) => kind === 'spawned');
  t.has(start?.payload, { workspace: '/w' }, "its start names the runner's folder");
});

t.test('a terminated activity holds its card until the lease has lapsed', options, async (t) => {
  const { site, link, take, says } = await open(t, { engine: { lease: 2 } });
  const [silent, late] = [await site.add('Silent'), await site.add('Late')];
  const runners = [await take(), await take()];
  const of = (id: string) => runners.find(({ job }) => job.card === id)!;
  await Promise.all(runners.map((runner) => runner.begin()));
  const cutAt = performance.now();
  await Promise.all(runners.map((runner) => link.terminate(runner.id)));
  t.equal(await link.heartbeat(of(silent).token), 'gone');
  await says(late, /may still be alive/);
  await of(late).end();
  await site.becomes(late, 'done');
  await site.becomes(silent, 'blocked');
  t.ok(performance.now() - cutAt >= 2000 + KILL_MARGIN_MS);
  t.same(await site.outcomes(silent), ['unknown']);
  t.match(await of(silent).log(0, 'last words\n'), { stop: true });
  await of(silent).end();
  t.match((await site.call('log', { id: silent })).log, /^last words\n.*is back.*exited 0/s);
  const { task, comments } = await site.call('show', { id: silent });
  t.same(
    [task.status, comments.at(-1)?.body],
    ['blocked', 'Runner r is back, and says: the worker exited 0.'],
  );
});

t.test('a second delivery of a granted job starts nothing and ends nothing', options, async (t) => {
  const { site, link, take, says } = await open(t);
  const id = await site.add('One');
  const first = await take();
  await first.begin();
  const second = { launch: 'second' };
  t.equal(await first.begin(second), null);
  const end = { kind: 'never_started' };
  await first.end({ ...second, end });
  await link.complete(first.token, link.sealer.seal(['result', first.id], { ...second, end }));
  await says(id, /may still be alive/);
  await first.end();
  await site.becomes(id, 'done');
  t.same(await site.outcomes(id), ['completed']);
});

t.test('a timeout shows that a lease has lapsed only if it is as long', options, async (t) => {
  const { engine, pool } = await Cluster.open(t);
  const link = linkTo(t, engine);
  const limits = { runMs: 60_000, heartbeatMs: 1100 };
  await link.submit({ id: pool, type: 'job', queue: pool, input: Buffer.alloc(1), ...limits });
  await until('it is taken', () => link.poll(pool));
  await until('it times out', () => link.outcome(pool));
  t.same([await link.hasTimedOut(pool, 1100), await link.hasTimedOut(pool, 1101)], [true, false]);
});

t.test('a runner hands back a second job for a card that it is running', options, async (t) => {
  const { cluster, site, link, take } = await open(t);
  const id = await site.add('One');
  const { job, id: taken } = await take();
  await link.terminate(taken);
  const runner = cluster.runner({ workers: { coder: { command: script('note up; await go') } } });
  await site.noted(`${id} up`);
  const copy = `${taken}-copy`;
  const input = link.sealer.seal(['job', copy], job);
  await link.submit({ id: copy, type: 'job', queue: poolQueue(job.pool), input, runMs: 60_000 });
  const { result }: any = await until('the copy has ended', () => link.outcome(copy));
  t.same(link.sealer.open(['result', copy], result), { end: { kind: 'never_started' } });
  t.notMatch(runner.output, 'handed back', 'it was never prepared');
  site.open('go');
  await site.becomes(id, 'done');
});

t.test('a stopped card starts again only when its worker is gone', options, async (t) => {
  const { site, link, take, says, restartOwner } = await open(t);
  const id = await site.add('One');
  const first = await take();
  await first.begin();
  await site.json(['reclaim', id]);
  await restartOwner();
  await until('it is cancelled', async () => (await link.heartbeat(first.token)) === 'cancelled');
  const stopped = new Promise(
    (resolve) => void Promise.allSettled([takeStops(link, 'r', resolve)]),
  );
  t.equal(await stopped, first.launch, 'its runner is told without a heartbeat');
  await says(id, /still there/);
  await first.end();
  const second = await take();
  await site.json(['block', id, 'not now']);
  await site.idle();
  t.equal(await second.begin(), null);
});

t.test('jobs that wait take no local slot, and begin within max_parallel', options, async (t) => {
  const { site, link, take, says } = await open(t, { top: { max_parallel: 1 } });
  const [first, second] = [await site.add('First'), await site.add('Second')];
  await says(second, /wait for pool/);
  const local = await site.add('Local', { assignee: 'local' });
  await site.noted(`${local} local`);
  const gone = await take();
  const refused = gone.begin();
  await says(first, /free slot/);
  await link.terminate(gone.id);
  t.equal(await refused, null);
  await says(first, /has no runner/);
  const runner = await take();
  const begun = runner.begin();
  await says(first, /free slot/);
  site.open('go');
  await begun;
  t.equal((await site.card(local)).status, 'done');
  await runner.end();
  await site.becomes(first, 'done');
  await says(second, /has no runner/);
  await site.json('dispatching off');
  await site.becomes(second, 'ready');
  t.match((await site.run('dispatch')).stdout, `Queued coder on ${second} for pool `);
  await says(second, /has no runner/);
  await site.json('drain --wait');
  t.equal((await site.card(second)).status, 'ready', 'a drain takes back what has not begun');
});

t.test('a run keeps its key while the file is changed or lost', options, async (t) => {
  const { cluster, site, take, says, restartOwner } = await open(t);
  const { key_file: path } = cluster.engine;
  const first = await site.add('First');
  const old = await take();
  await old.begin();
  const oldKey = readFileSync(path);
  rmSync(path);
  const second = await site.add('Second');
  await says(second, /key_file cannot be read/);
  writeFileSync(path, randomBytes(32));
  const fresh = await take(linkTo(t, cluster.engine));
  await fresh.begin();
  await old.log(0, 'heard');
  await fresh.end();
  await site.becomes(second, 'done');
  await restartOwner();
  await says(first, /not the one that this run began with/);
  writeFileSync(path, oldKey);
  await old.end();
  await site.becomes(first, 'done');
  t.same([await site.outcomes(first), await site.outcomes(second)], [['completed'], ['completed']]);
});

t.test("a runner's refusal pauses the card with its reason", options, async (t) => {
  const { cluster, site } = await open(t);
  const workers = { other: { command: script('note ran') } };
  const refusalOf = async (settings: object) => {
    const runner = cluster.runner({ workers, ...settings });
    const id = await site.add('One');
    await site.becomes(id, 'blocked');
    await runner.kill();
    const runs = await site.call('runs', { id });
    t.equal(runs.length, 1);
    t.has(runs[0], { pool: cluster.pool, runner: null });
    return runs[0]!.summary;
  };
  t.match(await refusalOf({}), /coder/);
  writeFileSync(`${site.out}/key`, randomBytes(32));
  const engine = { ...cluster.engine, key_file: `${site.out}/key` };
  t.match(await refusalOf({ engine }), /wrong key/);
  t.same(site.lines(), []);
});

t.test(
  'work resumes when a hanging engine answers, and a big brief is whole',
  options,
  async (t) => {
    const { cluster, site, settings } = await open(t);
    const proxy = await cluster.proxy();
    proxy.blackHole();
    site.configure({ ...settings, engine: { ...cluster.engine, temporal: proxy.address } });
    const body = `${'A line of the body, ünïcode and all.\n'.repeat(25_000)}The end.`;
    const id = await site.add('Big', { body });
    site.open('go');
    await site.becomes(await site.add('Local', { assignee: 'local' }), 'done');
    await site.json('stop');
    await site.call('dispatching');
    cluster.runner({ workers: { coder: { command: script('cat > "$OUT/brief"') } } });
    proxy.restore();
    await site.becomes(id, 'done');
    t.ok(readFileSync(`${site.out}/brief`, 'utf8').includes(body));
    t.same(await site.outcomes(id), ['completed']);
  },
);

t.test('an unknown namespace is named, and the card waits', options, async (t) => {
  const { site, says } = await open(t, { engine: { namespace: 'nowhere' } });
  const id = await site.add('One');
  await says(id, /nowhere/);
  t.same(await site.outcomes(id), [null]);
});

t.test('a run outlasts an outage, and a stranded one pauses its card', options, async (t) => {
  const { cluster, site, settings, link, take, says } = await open(t, { engine: { lease: 1 } });
  const proxy = await cluster.proxy();
  site.configure({ ...settings, engine: { ...settings.engine, temporal: proxy.address } });
  const id = await site.add('One');
  const runner = await take();
  await runner.begin();
  const beating = setInterval(() => void Promise.allSettled([link.heartbeat(runner.token)]), 500);
  t.teardown(() => clearInterval(beating));
  proxy.cut();
  await says(id, /unreachable/);
  proxy.restore();
  await says(id, /is running it/);
  proxy.cut();
  site.configure(settings);
  await site.json(['reclaim', id]);
  await site.becomes(id, 'blocked');
  t.match((await site.call('show', { id })).comments.at(-1), {
    body: /not said that it has stopped/,
  });
});
