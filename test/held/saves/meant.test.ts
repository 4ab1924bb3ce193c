// The edits that stand although they take a write back, what is said of them, and `restore`.
import { rmSync } from 'node:fs';
import t from 'tap';
import { matches } from '../../support/matches.js';
import { newProject } from '../../support/project.js';
import { A, B, C, LAYOUTS, SECTIONS, board, open } from './edited-board.js';

for (const [layout, text] of LAYOUTS) {
  for (const owner of ['up', 'stopped']) {
    t.test(`one thing on one card stands, in ${layout} with the owner ${owner}`, async (t) => {
      const { project, call, save } = await board(t, text);
      await call('edit', { id: B, body: '## Acceptance\n\n- [ ] totals match\n- [ ] it is quick' });
      const writes = {
        status: () => call('complete', { ids: [A] }),
        acceptance: () => call('tick', { id: B, item: 1 }),
        comment: () => call('comment', { id: C, text: 'Unwanted' }),
        card: () => call('create', { title: 'Unwanted', body: '## Tasks\n- [ ] step' }),
      };
      for (const [thing, write] of Object.entries(writes)) {
        const before = project.read();
        await write();
        const written = project.read();
        if (owner === 'stopped') await call('stop');
        t.match(
          await save(before),
          new RegExp(`^a save took back .*${thing}.* by ada.*\`restore\` puts that back$`),
        );
        t.equal(project.read(), before, thing);
        t.not((await call('restore')).cards.length, 0);
        t.equal(project.read(), written);
      }
    });
  }
}

t.test("a save that takes back only the person's own writes stands, in silence", async (t) => {
  const { project, own, save } = await board(t);
  await own('complete', { ids: [A], result: 'Shipped' });
  await save(project.read().replace('# Board\n', '# Board\n\nA note.\n'));
  await own('comment', { id: B, text: 'Mine' });
  const written = project.read();
  t.equal(await save(SECTIONS), '');
  t.equal(project.read(), SECTIONS);
  matches(t, await own('restore'), { cards: [{ id: A }, { id: B }] });
  t.equal(project.read(), written);
});

t.test("the same save is merged if one of the writes is an agent's", async (t) => {
  const { project, call, own, save } = await board(t);
  await own('complete', { ids: [A] });
  await call('comment', { id: B, text: 'Not mine' });
  const written = project.read();
  t.match(await save(SECTIONS), 'merging it put back');
  t.equal(project.read(), written);
});

t.test('a typo fix in the newest write is a plain edit', async (t) => {
  const { project, call, save } = await board(t);
  const writes = [
    () => call('comment', { id: A, text: 'teh' }),
    () => call('comment', { id: A, text: 'teh export works' }),
    () => call('edit', { id: B, body: 'Check teh totals first' }),
    () => call('create', { title: 'Fix teh export' }),
  ];
  for (const write of writes) {
    await write();
    const fixed = project.read().replace('teh', 'the');
    t.equal(await save(fixed), '');
    t.equal(project.read(), fixed);
  }
  t.strictSame((await call('restore')).cards, []);
});

t.test('one editor can rework what it has just saved', async (t) => {
  const { project, save } = await board(t);
  const card = /## t_00000001[^#]*/.exec(SECTIONS)![0];
  const cut = SECTIONS.replace(card, '');
  const texts = ['f', 'fxi', 'fix', 'fix the export', 'fix the import'].map(
    (line) => `${SECTIONS}${line}\n`,
  );
  for (const text of [...texts, SECTIONS, cut, `${cut}\n${card}and a note\n`]) {
    t.equal(await save(text), '');
    t.equal(project.read(), text);
  }
});

t.test('a line that looked like a second editor’s goes when it is deleted again', async (t) => {
  const { project, save } = await board(t);
  await save(`${SECTIONS}call the bank\n`);
  t.match(await save(`${SECTIONS}ask Lin\n`), 'merging it put back');
  await save(`${SECTIONS}ask Lin\n`);
  t.equal(project.read(), `${SECTIONS}ask Lin\n`);
});

t.test(
  'what a merge brought back stays gone when it is deleted from the merged text',
  async (t) => {
    const { project, call, save } = await board(t);
    await call('comment', { id: A, text: 'One long report. '.repeat(20) });
    await call('create', { title: 'Unwanted' });
    const buffer = SECTIONS.replace('Beta', 'Beta, by hand');
    await save(buffer);
    const merged = project.read();
    await save(buffer);
    t.equal(project.read(), merged, 'the same bytes are the old buffer again');
    await save(buffer.replace('# Board\n', '# Board\n\n'));
    t.match(project.read(), /One long report[^]*Unwanted/, 'and so is a new blank line');
    const deleted = project
      .read()
      .replace(/- .*One long.*\n/, '')
      .replace(/## .*Unwanted[^]*/, '');
    t.match(await save(deleted), 'a save took back');
    t.equal(project.read(), deleted);
  },
);

t.test('an old write can be taken back in a text that has the later ones', async (t) => {
  const { project, call, save, show } = await board(t);
  await call('create', { title: 'Long', body: 'A long report. '.repeat(100) });
  await call('assign', { id: A, name: 'coder' });
  await call('comment', { id: B, text: 'Later' });
  const text = project
    .read()
    .replace('assignee: coder\n', '')
    .replace(/\n## .*Long[^]*/, '\nTyped\n');
  t.match(await save(text), /^a save took back the assignee of \w+ by ada and the card/);
  t.equal(project.read(), text);
  await call('restore');
  matches(t, [await show(A), await show(C)], [{ assignee: 'coder' }, { body: 'Typed' }]);
  t.match(project.read(), 'A long report');
});

t.test('a value that replaces a write is reported, unless the editor saw that write', async (t) => {
  const { project, call, save, show } = await board(t);
  await call('assign', { id: A, name: 'coder' });
  t.match(await save(project.read().replace('coder', 'lin')), `the assignee of ${A} by ada`);
  await call('restore');
  t.equal((await show(A)).assignee, 'coder');
  await call('comment', { id: B, text: 'Later' });
  t.equal(await save(project.read().replace('coder', 'bo')), '');
});

t.test('a deletion can be restored though no verb wrote what was deleted', async (t) => {
  const { project, call, save } = await board(t);
  t.equal(await save(SECTIONS.replace(/## t_00000002[^#]*/, '')), '');
  const { cards: planned } = await call('restore', { dry_run: true });
  matches(t, planned, [{ id: B, changes: [{ field: 'card', from: null }] }]);
  matches(t, await call('restore'), { cards: [{ id: B, changes: planned[0]!.changes }] });
  t.equal(project.read(), SECTIONS);
});

t.test("so can a card's file", async (t) => {
  const { call, told, show } = await open(await newProject(t, undefined, 'init --backing files'));
  const { id, source } = await call('create', { title: 'Alpha' });
  rmSync(source.path);
  t.match(await told(), `the card ${id} by ada`);
  await call('restore');
  t.equal((await show(id)).title, 'Alpha');
});

t.test('`restore` keeps to the last save that removed a card, even if it typed too', async (t) => {
  const { project, call, save } = await board(t);
  await save(SECTIONS.replace(/## t_00000002[^#]*/, ''));
  await save(`${project.read().replace(/## t_00000001[^#]*/, '')}Quite new words\n`);
  t.strictSame(
    (await call('restore')).cards.map(({ id }) => id),
    [A],
  );
  t.match(project.read(), 'Quite new words');
  matches(t, await project.run('restore'), { stdout: new RegExp(B), stderr: /an earlier save/ });
});
