import fc from 'fast-check';
import t from 'tap';
import { bareName } from '../../board/model/notation.js';
import { matches } from '../support/matches.js';
import { boardOf, idOf, newProject } from '../support/project.js';
import { shortened } from '../support/scale.js';
import { AWKWARD_LINES, awkwardLine, awkwardText } from '../support/texts.js';

const BY_HAND = `# Plans

| a | b |
|---|---|
| 1 | 2 |

## t_00000001 — One
Status:   todo
* **Priority**: 1
* Estimate: 3 days

![sketch](sketch.png)

## Notes

<!-- ## t_0000dead — not a card -->
Prose   with  odd spacing.  

## t_00000002 — Two
status: todo`;

t.test('T1: reading changes nothing, and changing a field changes its line alone', async (t) => {
  const project = await newProject(t, BY_HAND);
  for (const words of ['list', 'stats', 'check', `show ${idOf(1)}`, `context ${idOf(2)}`])
    await project.json(words);
  t.equal(project.read(), BY_HAND);
  matches(t, await project.json(['set', idOf(1), 'priority', '5']), {
    fields: { Estimate: '3 days' },
  });
  t.equal(project.read(), BY_HAND.replace('**Priority**: 1', '**Priority**: 5'));
});

t.test('T2: awkward text stays text, from the command line to the terminal', async (t) => {
  const project = await newProject(t);
  const client = await project.connect();
  for (const text of AWKWARD_LINES) {
    const { id } = await project.json(['create', text, '--body', text]);
    await project.json(['comment', id, text]);
    await project.json(['complete', id, `--result=${text}`]);
    const written = project.read();
    for (let round = 0; round < 2; round += 1) {
      const { task, comments } = await client.call('show', { id });
      t.strictSame([task.title, task.body, task.result, comments[0]!.body], Array(4).fill(text));
      await client.call('edit', { id, title: task.title, body: task.body });
      await client.call('set', { id, field: 'result', value: task.result! });
    }
    t.equal(project.read(), written);
  }
  const cards = await project.json('list');
  t.equal(cards.length, AWKWARD_LINES.length);
  const { id } = cards.at(-1);
  for (const words of [
    'list',
    'list --json',
    `show ${id}`,
    `context ${id}`,
    `show ${AWKWARD_LINES.at(-1)}`,
  ]) {
    const { stdout, stderr } = await project.run(words);
    t.strictSame(
      ['\x1b', '\x07', '\x9b'].filter((control) => (stdout + stderr).includes(control)),
      [],
      words.slice(0, 11),
    );
  }
});

t.test(
  'any text written by a verb reads back from a fresh load, and other cards keep their bytes',
  async (t) => {
    const project = await newProject(t, boardOf('Before', 'Middle', 'After'));
    const client = await project.connect();
    const [head, , tail] = project.read().split(/^(?=## t_0000000[23])/m);
    const cases = fc.sample(
      fc.tuple(awkwardLine, awkwardText, awkwardText, awkwardText, awkwardLine),
      {
        seed: 2,
        numRuns: shortened(120),
      },
    );
    const ids: string[] = [];
    for (const [at, [title, body, text, result, actor]] of cases.entries()) {
      const subtask_of = at % 3 === 0 ? idOf(2) : undefined;
      const { id } = await client.call('create', { title, body, subtask_of });
      await client.call('comment', { id, text }, { actor });
      await client.call('complete', { ids: [id], result });
      ids.push(id);
    }
    await client.call('stop');
    const read = await Promise.all(ids.map((id) => client.call('show', { id })));
    t.strictSame(
      read.map(({ task, comments: [c] }) => [
        task.title,
        task.body,
        c?.body,
        task.result,
        c?.author,
      ]),
      // A name is stored without its `@` or quotes.
      cases.map((each) => each.with(4, bareName(each[4]))),
    );
    t.equal((await client.call('list')).length, cases.length + 3);
    t.strictSame(
      (await client.call('check')).filter(({ severity }) => severity === 'error'),
      [],
    );
    t.ok(project.read().startsWith(head!) && project.read().includes(tail!));
  },
);

t.test('T2: quotes and SQL stay text in a database', async (t) => {
  const project = await newProject(t, undefined, 'init --backing sqlite');
  const texts = ["' || 'joined", "it's", "'); DROP TABLE tasks; --", '?1 :name %_'];
  for (const text of texts) {
    const { id } = await project.json(['create', text, '--body', text]);
    await project.json(['comment', id, text]);
  }
  await project.stop();
  for (const [at, { id }] of (await project.json('list --sort board')).entries()) {
    const { task, comments } = await project.json(['show', id]);
    t.strictSame([task.title, task.body, comments[0].body], Array(3).fill(texts[at]));
  }
  t.equal((await project.json('list')).length, texts.length);
});

t.test('T4: a broken card is reported with its line and kept, and the rest work', async (t) => {
  const broken = '## t_00000002 — Two\nstatus: dnoe\nBlokced by: t_00000001\n';
  const project = await newProject(t, `${boardOf('One')}\n${broken}`);
  const check = await project.run('check');
  t.equal(check.code, 1);
  t.match(check.stdout, /BOARD.md:7: .*dnoe.*done.*\n.*BOARD.md:8: .*Blokced by.*Blocked by/);
  matches(t, await project.run(['complete', idOf(1)]), {
    code: 0,
    stderr: /^warning: .*BOARD.md:7: .*\n$/,
  });
  matches(t, await project.json('list'), [{ status: 'done' }, { status: 'triage' }]);
  t.ok(project.read().endsWith(broken));
});

t.test('a duplicate id is listed twice and refused as ambiguous, naming both lines', async (t) => {
  const project = await newProject(t, boardOf('One', 'Two').replace(idOf(2), idOf(1)));
  t.equal((await project.json('list')).length, 2);
  matches(t, await project.run(['comment', idOf(1), 'x']), {
    code: 1,
    stderr: /error: .*md:3.*md:6.*\n$/,
  });
});

t.test('a hand-written card gets its id written down when a verb first needs it', async (t) => {
  const project = await newProject(
    t,
    '## First\nstatus: todo\n\n## Second\nstatus: todo\nBlocked by: "First"\n',
  );
  const [first, second] = await project.json('list');
  t.match(first.id, /^t_[0-9a-f]{12}$/);
  await project.json(['edit', first.id, '--title', 'Renamed']);
  matches(t, await project.json('list'), [
    { id: first.id },
    { id: second.id, parents: [first.id] },
  ]);
  project.write('BOARD.md', `${project.read()}\n## Just a heading\n`);
  t.match((await project.run('list')).stderr, /^warning: .*Just a heading.*status/);
});

t.test('a blocker that is a title of several words without quotes is told of them', async (t) => {
  const project = await newProject(
    t,
    `${boardOf('Docs', 'Write more', 'Ship')}Blocked by: Docs, Write, t_0000000f\n`,
  );
  matches(t, JSON.parse((await project.run('check --json')).stdout), [
    { code: 'dangling_blocker', message: /by Write.*a title of several words in quotes$/ },
    { code: 'dangling_blocker', message: /by t_0000000f.*remove it$/ },
  ]);
});
