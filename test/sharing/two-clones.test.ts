import t from 'tap';
import { KINDS } from '../backings/merge/stores.js';
import { matches } from '../support/matches.js';
import { Team, nameOf, pairWith, setups, syncAll } from './team.js';

t.jobs = 2;

for (const setup of setups(KINDS)) {
  t.test(`G4, G6: two clones that worked offline end alike (${nameOf(setup)})`, async (t) => {
    const { ann, bob, ids } = await pairWith(t, setup, 'Shared', 'Fought over', 'To archive');
    const [shared = '', fought = '', archived = ''] = ids;
    const isDocument = setup.kind !== 'files';
    if (setup.kind === 'sections') ann.edit(/$/, '\n## Buy milk\nstatus: todo\n');
    if (setup.kind === 'lanes') ann.edit('## Todo\n\n', '$&- [ ] Buy milk\n');
    await syncAll(ann, bob);
    for (const [name, clone] of Object.entries({ ann, bob })) {
      clone.setOnline(false);
      await clone.create(`Card of ${name}`);
      const subtask = await clone.create(`Subtask of ${name}`, { subtask_of: shared });
      await clone.create(`After ${name}`, { subtask_of: shared, parent: [subtask] });
      await clone.client.call('comment', { id: shared, text: `Said by ${name}` });
      await clone.client.call('edit', { id: fought, title: `Title of ${name}` });
    }
    await ann.client.call('assign', { id: shared, name: 'ann' });
    await bob.client.call('edit', { id: shared, priority: 2 });
    await ann.client.call('archive', { ids: [archived] });
    await bob.client.call('edit', { id: archived, body: 'Edited meanwhile' });
    if (isDocument) {
      ann.edit('Buy milk', 'Get groceries');
      await bob.client.call('comment', { id: '"Buy milk"', text: 'Oat, please' });
    }
    await syncAll(ann, bob);

    t.equal(ann.text(), bob.text());
    t.strictSame(await ann.client.call('check'), []);
    const show = (id: string) => ann.client.call('show', { id });
    const { task, subtasks, comments } = await show(shared);
    matches(t, task, { assignee: 'ann', priority: 2 });
    t.strictSame(
      comments.map(({ body }) => body),
      ['Said by ann', 'Said by bob'],
    );
    t.strictSame(
      subtasks.map(({ key, title, parents }) => [key, title, parents]),
      [
        ['c1', 'Subtask of ann', []],
        ['c2', 'After ann', [subtasks[0]!.id]],
        ['c3', 'Subtask of bob', []],
        ['c4', 'After bob', [subtasks[2]!.id]],
      ],
    );
    matches(t, await show(fought), {
      task: { title: 'Title of ann' },
      comments: [{ body: /Title of bob/ }],
    });
    matches(t, (await show(archived)).task, { status: 'archived', body: 'Edited meanwhile' });
    const titles = (await ann.client.call('list', { top_level: true })).map(({ title }) => title);
    const own = ['Card of ann', 'Card of bob', 'Shared', 'Title of ann'];
    t.strictSame(titles.toSorted(), [...own, ...(isDocument ? ['Get groceries'] : [])].toSorted());
    if (isDocument) matches(t, (await show('"Get groceries"')).comments, [{ body: 'Oat, please' }]);
    t.equal(ann.repo.status() + bob.repo.status(), '');
  });
}

for (const setup of [
  { kind: 'sections', mode: 'own-branch' },
  { kind: 'lanes', mode: 'checked-out' },
  { kind: 'files', mode: 'own-branch' },
] as const) {
  t.test(`two clones that each began a board get one (${nameOf(setup)})`, async (t) => {
    const team = new Team(t, setup);
    const [ann, bob] = [team.clone(), team.clone()];
    for (const [name, clone] of Object.entries({ ann, bob })) {
      clone.setOnline(false);
      await (await clone.join()).create(`Card of ${name}`);
    }
    await syncAll(ann, bob);
    t.equal(ann.text(), bob.text());
    t.strictSame(
      (await ann.client.call('list')).map(({ title }) => title),
      ['Card of ann', 'Card of bob'],
    );
    t.equal(ann.text().match(/# Board|"format"/g)?.length, 1);
  });
}

t.test('a card that is renumbered says so, and its claim holds no other card', async (t) => {
  const setup = { kind: 'sections', mode: 'own-branch', readsHistory: true } as const;
  const { ann, bob } = await pairWith(t, setup, 'First');
  ann.edit(
    /## t_.*\nstatus: todo\n/s,
    '## APP-1: Loft\nstatus: todo\n\n## APP-2: Plank\nstatus: todo\n',
  );
  await syncAll(ann, bob);
  for (const [name, clone] of Object.entries({ ann, bob })) {
    clone.setOnline(false);
    t.equal(await clone.create(`Card of ${name}`), 'APP-3');
    await clone.client.call('claim', { id: 'APP-3' });
  }
  await syncAll(ann, bob);
  await syncAll(bob, ann);
  t.equal(ann.text(), bob.text());
  matches(t, await bob.client.call('show', { id: 'APP-4' }), {
    task: { title: 'Card of bob', status: 'ready' },
    comments: [{ body: /was APP-3/ }],
    runs: [{ outcome: 'reclaimed' }],
  });
  matches(t, await bob.client.call('show', { id: 'APP-3' }), {
    task: { title: 'Card of ann', status: 'running', run: null },
    // That is the claim in ann's home.
    runs: [{ outcome: null }],
  });
});
