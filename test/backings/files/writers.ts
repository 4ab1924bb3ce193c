// Many writers and a dying owner, on a folder or a database.
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import type { Test } from 'tap';
import { type Project, newProject, refusal } from '../../support/project.js';
import { until } from '../../support/until.js';
import { runs } from '../markdown/hostile-text.js';

/** `checkStore` looks at the board's files after the kills. */
export function testWriters(
  t: Test,
  init: string,
  checkStore: (t: Test, project: Project) => void,
): void {
  t.test('O2: parallel writers queue, and none is lost', async (t) => {
    const project = await newProject(t, undefined, init);
    const { id } = await project.json('create Shared');
    const clients = await Promise.all(
      Array.from({ length: 16 }, (_, n) => project.connect({ actor: `worker${n}` })),
    );
    const claims = await Promise.all(
      clients.map(async (client, n) => {
        for (let card = 0; card < 10; card += 1)
          await client.call('create', { title: `${n}-${card}` });
        await client.call('comment', { id, text: `comment ${n}` });
        return refusal(client.call('claim', { id }));
      }),
    );
    await project.stop();
    t.equal(new Set((await project.json('list')).map((card) => card.title)).size, 161);
    const { task, comments, runs: attempts } = await project.json(['show', id]);
    t.equal(new Set(comments.map((comment) => comment.body)).size, 16);
    t.equal(claims.filter((outcome) => outcome === 'not refused').length, 1);
    t.same([task.assignee, attempts.length], [`worker${claims.indexOf('not refused')}`, 1]);
  });

  t.test(
    'O3: through kills at any moment, every write is acknowledged and there once',
    async (t) => {
      const project = await newProject(t, undefined, init);
      const { id } = await project.json('create Shared');
      const acknowledged: string[] = [];
      let isKilling = true;
      const writers = Array.from({ length: 4 }, async (_, writer) => {
        const client = await project.connect();
        for (let n = 0; isKilling; n += 1) {
          const title = `card ${writer}-${n}`;
          await client.call('create', { title });
          await client.call('comment', { id, text: title });
          acknowledged.push(title);
        }
      });
      const killer = await project.connect();
      for (const delay of fc.sample(fc.nat(60), runs(6))) {
        const owner = await until(
          'an owner is up',
          async () => (await killer.call('status')).owner,
        );
        await setTimeout(delay);
        process.kill(owner.pid, 'SIGKILL');
      }
      isKilling = false;
      await Promise.all(writers);
      await project.stop();
      const { comments, events } = await project.json(['show', id]);
      const titles = (await project.json('list')).map((card) => card.title);
      t.same(titles.toSorted(), ['Shared', ...acknowledged].toSorted());
      t.same(comments.map(({ body }) => body).toSorted(), acknowledged.toSorted());
      t.equal(events.length, Math.min(comments.length + 1, 200), 'the history agrees');
      t.same(await project.json('check'), []);
      checkStore(t, project);
    },
  );
}
