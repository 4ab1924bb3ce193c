import { chmodSync, readdirSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import t from 'tap';
import { boardOf, idOf, newProject, refusal } from '../support/project.js';
import { until } from '../support/until.js';

const sixteen = <T>(each: (n: number) => Promise<T>) =>
  Promise.all(Array.from({ length: 16 }, (_, n) => each(n)));

t.test('O2: parallel writers queue, and none is lost', async (t) => {
  const project = await newProject(t, boardOf('Shared'));
  await sixteen(async (n) => {
    const client = await project.connect();
    for (let card = 0; card < 10; card += 1) await client.call('create', { title: `${n}-${card}` });
  });
  await sixteen((n) => project.json(['comment', idOf(1), `comment ${n}`]));
  const claims = await sixteen((n) => project.run(['claim', idOf(1), '--as', `worker${n}`]));
  await project.stop();
  t.equal(new Set((await project.json('list')).map((card) => card.title)).size, 161);
  const { task, comments, runs } = await project.json(['show', idOf(1)]);
  t.equal(new Set(comments.map((comment) => comment.body)).size, 16);
  t.same(
    claims.map(({ code }) => code).toSorted((a, b) => a! - b!),
    [0, ...Array(15).fill(1)],
  );
  t.equal(task.assignee, `worker${claims.findIndex(({ code }) => code === 0)}`);
  t.equal(runs.length, 1);
});

t.test('O3: through kills at any moment, every write is acknowledged and there once', async (t) => {
  const project = await newProject(t, boardOf('Shared'));
  const acknowledged: string[] = [];
  let isKilling = true;
  const writers = Array.from({ length: 4 }, async (_, writer) => {
    const client = await project.connect();
    for (let n = 0; isKilling; n += 1) {
      const title = `card ${writer}-${n}`;
      const { id } = await client.call('create', { title });
      await client.call('comment', { id: idOf(1), text: title });
      if (n % 3 === 0) await client.call('archive', { ids: [id] });
      acknowledged.push(title);
    }
  });
  const killer = await project.connect();
  for (const delay of fc.sample(fc.nat(60), { seed: 3, numRuns: 20 })) {
    const owner = await until('an owner is up', async () => (await killer.call('status')).owner);
    await setTimeout(delay);
    process.kill(owner.pid, 'SIGKILL');
  }
  isKilling = false;
  await Promise.all(writers);
  await project.stop();
  const { comments, events } = await project.json(['show', idOf(1)]);
  const titles = (await project.json('list --archived')).map((card) => card.title);
  t.ok(acknowledged.length >= 4);
  t.same(titles.toSorted(), ['Shared', ...acknowledged].toSorted());
  t.same(comments.map(({ body }) => body).toSorted(), acknowledged.toSorted());
  t.equal(events.length, Math.min(comments.length, 200), 'local state agrees with the file');
  t.same(await project.json('check'), []);
  t.same(readdirSync(project.root).toSorted(), ['.supercode', 'BOARD.md', 'BOARD.md.archive.md']);
});

t.test('a refusal in a shared write leaves the other writes in it standing', async (t) => {
  const project = await newProject(t, boardOf('One'));
  const client = await project.connect();
  const outcomes = await Promise.all(
    [idOf(1), 't_deadbeef', idOf(1)].map((id) =>
      refusal(client.call('comment', { id, text: 'x' })),
    ),
  );
  t.same(outcomes, ['not refused', 'not_found', 'not refused']);
  t.equal(project.read().match(/ada: x/g)?.length, 2);
});

t.test('a write that the disk refuses changes nothing, and the next one works', async (t) => {
  const project = await newProject(t, boardOf('One'));
  chmodSync(project.path('BOARD.md'), 0o444);
  t.match(await project.run(['claim', idOf(1)]), { code: 3, stderr: /^error: .*read-only.*\n$/ });
  t.match(await project.json(['show', idOf(1)]), { task: { status: 'ready' } });
  t.same(await project.json(['runs', idOf(1)]), []);
  chmodSync(project.path('BOARD.md'), 0o644);
  t.equal((await project.json(['claim', idOf(1)])).status, 'running');
});
