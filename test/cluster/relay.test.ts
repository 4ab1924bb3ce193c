// A worker's verbs on a runner.
import { join } from 'node:path';
import t from 'tap';
import { Cluster, temporalSkip } from '../support/cluster.js';
import { Site, script } from '../support/dispatch.js';
import { isolateGit } from '../support/git.js';
import { CHECKOUT } from '../support/project.js';
import { until } from '../support/until.js';
import { connectWith } from '../../board/client/typed-client.js';
import { OwnerLink } from '../../board/client/link.js';
import { PROTOCOL } from '../../board/contract/protocol.js';
import { Home } from '../../board/home/paths.js';

isolateGit();

t.test("a worker's verbs are relayed", { skip: temporalSkip() }, async (t) => {
  const cluster = await Cluster.open(t);
  const { engine, pool } = cluster;
  const site = await Site.open(t, { engine, workers: { coder: { pool } } });
  const command = script('echo "$SUPERCODE_HOME" > "$OUT/home"; note up; await exit');
  cluster.runner({ workers: { coder: { command } } });
  await site.call('dispatching', { state: 'on' });
  const id = await site.add('Talk', { assignee: 'coder' });
  await site.noted(`${id} up`);
  const [home = ''] = site.lines('home');
  const owner = await site.ownerPid();

  // These stand in for the worker, with a build newer than the owner's and without its variables.
  const version = { release: '999.0.0', built: 0, protocol: PROTOCOL };
  const installation = { version, dist: join(CHECKOUT, 'dist') };
  const worker = await connectWith(installation, { root: home, actor: 'dana' });
  t.teardown(() => worker.close());
  const run = (words: string | string[], stdin?: string) =>
    site.run(words, { env: { SUPERCODE_HOME: home }, stdin });
  const comments = async () => (await site.call('show', { id })).comments;

  await t.test('as the attempt, whatever the request says', async (t) => {
    await worker.call('comment', { id, text: 'typed' }, { run: '999' });
    const named = await run(['comment', id, 'named', '--as', 'dana']);
    t.match(named, { code: 0, stderr: /--as is ignored/ });
    t.strictSame(
      (await comments()).map(({ author }) => author),
      ['coder', 'coder'],
    );
    t.match((await run('list --board other')).stderr, "only its card's board");
    t.equal(await site.ownerPid(), owner, 'a newer runner does not make the owner leave');
  });

  await t.test('with the same output, however large', async (t) => {
    const text = 'é'.repeat(450_000);
    t.equal((await run(['comment', id, '-'], text)).code, 0);
    for (const _ of [1, 2]) await worker.call('comment', { id, text });
    for (const words of [`context ${id} --json`, 'show t_00000000 --json', 'complete --help']) {
      const [there, here] = [await run(words), await site.run(words)];
      t.ok(there.stdout === here.stdout && there.code === here.code, words);
    }
  });

  await t.test('through mcp too', async (t) => {
    const client = { capabilities: {}, clientInfo: { name: 'agent', version: '1' } };
    const messages = [
      { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', ...client } },
      { id: 2, method: 'tools/call', params: { name: 'comment', arguments: { id, text: 'tool' } } },
    ];
    const lines = messages.map((each) => `${JSON.stringify({ jsonrpc: '2.0', ...each })}\n`);
    await run('mcp', lines.join(''));
    t.has((await comments()).at(-1), { author: 'coder', body: 'tool' });
  });

  await t.test('once, if a request is repeated', async (t) => {
    const link = new OwnerLink(new Home(home), installation);
    const call = { verb: 'comment', input: { id, text: 'once' } };
    for (const _ of [1, 2]) await link.send({ id: 'same', cwd: '/', namedHome: true, call });
    link.close();
    t.equal((await comments()).filter(({ body }) => body === 'once').length, 1);
  });

  await t.test("never on the owner's files, settings or life", async (t) => {
    const calls: [string, object][] = [
      ['stop', {}],
      ['init', {}],
      ['convert', { to: 'sqlite' }],
      ['import', { path: site.path('BOARD.md') }],
      ['dispatching', { state: 'off' }],
      ['gc', {}],
      ['lanes', { init: true }],
      ['boards', { action: 'create', slug: 'more' }],
      ['create', { title: 'Out', workspace: `dir:${site.out}` }],
      ['set', { id, field: 'Workspace', value: `worktree:${site.out}` }],
      ['update', { ids: [id], set: [`workspace=dir:${site.out}`] }],
    ];
    for (const [verb, input] of calls)
      await t.rejects(worker.call(verb as 'list', input), { message: /on a runner cannot/ }, verb);
    t.match(await run('stop'), { code: 2, stderr: /cannot run `stop`/ });
    t.has(await worker.call('create', { title: 'In', workspace: 'scratch' }), { title: 'In' });
  });

  await t.test('with mail, through the death of the owner', async (t) => {
    const waiting = worker.call('message inbox', { wait: true });
    await worker.call('spend', { amount: '1.5' });
    await site.killOwner();
    await site.call('message send', { to: 'coder', text: 'Hello' });
    t.match(JSON.stringify(await waiting), 'Hello');
  });

  await t.test('and fenced once the run has ended', async (t) => {
    await worker.call('complete', { ids: [id] });
    await t.rejects(worker.call('comment', { id, text: 'late' }), { code: 'stale_run' });
    site.open('exit');
    await until('the run is over', async () => !(await site.call('dispatching')).running.length);
    t.match(await site.call('runs', { id }), [{ outcome: 'completed', cost: 1.5 }]);
  });
});

t.test('a verb that waits for the owner is no stall', { skip: temporalSkip() }, async (t) => {
  const cluster = await Cluster.open(t);
  const { engine, pool } = cluster;
  const coder = { pool, stall: '5s', on_success: 'complete' };
  const site = await Site.open(t, { engine, default_worker: 'coder', workers: { coder } });
  const command = script(`note up; await go; echo asking
    (sleep 6; note waited) & w comment "$SUPERCODE_CARD" late`);
  const runner = cluster.runner({ workers: { coder: { command } } });
  await site.call('dispatching', { state: 'on' });
  const id = await site.add('Wait');
  await site.noted(`${id} up`);
  await site.killOwner();
  site.open('go');
  const isOver = () => site.lines().includes(`${id} waited`) || runner.output.includes('stalled');
  await until('its stall is past', isOver);
  t.notMatch(runner.output, 'stalled');
  await site.becomes(id, 'done');
  t.same(await site.outcomes(id), ['completed']);
});
