// The verbs that show a board: `board`, `search`, `graph`, the tree in `show`, and progress.
import { spawnSync } from 'node:child_process';
import stringWidth from 'string-width';
import t from 'tap';
import { matches } from '../support/matches.js';
import { commandOf } from '../support/callers.js';
import { type Project, boardOf, idOf, newProject } from '../support/project.js';
import { until } from '../support/until.js';

const card = (n: number, title: string, ...lines: string[]) =>
  `## ${idOf(n)} — ${title}\n${lines.join('\n')}\n`;
const TEXT = [
  card(1, 'Design the schema', 'status: done'),
  card(
    2,
    'Export invoices',
    'status: todo',
    `Blocked by: ${idOf(1)}`,
    'Labels: billing',
    '',
    '### Tasks',
    '',
    '- [x] columns',
    '- [ ] zeppelin',
  ),
  card(
    3,
    '請求書のエクスポート機能をテストする 👩‍👩‍👧 and \x1b[31m more',
    'status: todo',
    `Blocked by: ${idOf(2)}`,
  ),
  card(
    4,
    'Say "it" --> <b>%%',
    'status: todo',
    `Blocked by: ${idOf(3)}, ${idOf(2)}`,
    '',
    'Mention the invoice at the café.',
  ),
  card(5, 'Fix the login', 'status: todo', 'Paused: ada — legal'),
  card(6, 'An idea', 'status: triage'),
].join('\n');

const project = await newProject(t, TEXT);
const client = await project.connect();
await client.call('claim', { id: idOf(2) }, { actor: 'coder' });

t.test('the board fits any width, and marks blockers, progress and who runs', async (t) => {
  for (const width of [12, 40, 80, 200]) {
    const { stdout } = await project.run('board', { env: { COLUMNS: String(width) } });
    const lines = stdout.split('\n');
    t.strictSame(
      lines.filter((line) => stringWidth(line) > width),
      [],
      `${width} columns`,
    );
    t.notOk(stdout.includes('\x1b'));
    if (width < 200) continue;
    t.match(lines[0], /^Triage 1 +Todo 2 +Running 1 +Blocked 1 +Review 0 +Done 1$/);
    const bars = lines.flatMap((line) =>
      [...line.matchAll(/│/g)].map(({ index }) => stringWidth(line.slice(0, index))),
    );
    t.equal(new Set(bars).size, 5, 'wide characters move no lane');
    for (const mark of [`blocked by ${idOf(2)}`, '[1/2]', '» coder', 'paused: legal'])
      t.match(stdout, mark);
  }
  const window = await client.call('board', { lane: 'todo', offset: 1, limit: 1 });
  matches(t, window.lanes, [{ total: 2, cards: [{ id: idOf(4), held_by: { length: 2 } }] }]);
  const totals = async (input: object) =>
    (await client.call('board', input)).lanes.map(({ total }) => total);
  t.strictSame(await totals({ label: ['billing'] }), [0, 0, 1, 0, 0, 0]);
  t.strictSame(
    await totals({ search: 'zeppelin' }),
    [0, 0, 1, 0, 0, 0],
    "a subtask's words find its card",
  );
  matches(t, await project.run('board --lane dnoe'), { code: 1, stderr: /Did you mean "Done"\?/ });
});

t.test('a file with lanes shows its own, in its own order', async (t) => {
  project.write(
    'TODO.md',
    '## Icebox\n\n- [ ] b\n- [ ] a\n\n## 🚧 In progress\n\n## Done ✓\n\n- [x] c\n',
  );
  await project.json('boards create own --document TODO.md');
  await client.call('create', { title: 'd', status: 'in progress' }, { board: 'own' });
  const { lanes } = await client.call('board', {}, { board: 'own' });
  t.strictSame(
    lanes.map(({ name, cards }) => [name, ...cards.map(({ title }) => title)]),
    [
      ['Icebox', 'b', 'a'],
      ['🚧 In progress', 'd'],
      ['Done ✓', 'c'],
    ],
  );
  t.match((await project.run('goto b running --board own')).stdout, '(running, in 🚧 In progress)');
});

t.test('show has the dependency tree, and graph the same links as Mermaid', async (t) => {
  const { stdout } = await project.run(['show', idOf(4)]);
  const shape = stdout
    .split('Blocked by\n')[1]!
    .split('\n')
    .map((line) => /^.*?t_\w+/.exec(line)?.[0] ?? '');
  t.strictSame(shape, [
    `  ├─ ${idOf(3)}`,
    `  │  └─ ${idOf(2)}`,
    `  │     └─ ${idOf(1)}`,
    `  └─ ${idOf(2)}`,
    '',
  ]);
  const edges = async (input: object) =>
    (await client.call('graph', input)).mermaid.match(/t_\w+ --> t_\w+/g);
  t.strictSame(
    await edges({}),
    [
      [1, 2],
      [2, 3],
      [3, 4],
      [2, 4],
    ].map(([a, b]) => `${idOf(a!)} --> ${idOf(b!)}`),
  );
  t.equal(await edges({ id: idOf(5) }), null);
  t.match(
    (await project.run('graph')).stdout,
    `${idOf(4)}["${idOf(4)}<br>Say #34;it#34; --#62; #60;b#62;#37;#37;"]`,
  );
});

t.test('search ranks, forgives a typo, and follows verbs, hand edits and archives', async (t) => {
  const found = async (...words: string[]) =>
    (await client.call('search', { words })).map(({ id }) => id);
  for (const word of ['invoice', 'INVOICES', 'invocie', 'invoce', 'invo'])
    t.strictSame(await found(word), [idOf(2), idOf(4)], word);
  t.strictSame(await found('logs'), [], 'a plural is no start of another word');
  t.strictSame(await found('zeppelins'), await found('zeppelin'));
  t.strictSame(await found('cafe', 'mention'), [idOf(4)]);
  t.strictSame(await found('請求'), [idOf(3)]);
  t.strictSame(await found('lgoin'), [idOf(5)]);
  t.strictSame(await found(idOf(6)), [idOf(6)]);
  t.strictSame(await found('invoice', 'login'), []);
  t.strictSame(await found('"* OR ('), []);
  await client.call('comment', { id: idOf(6), text: 'Ask the walrus' });
  await client.call('archive', { ids: [idOf(6)] });
  t.strictSame(await found('walrus'), [idOf(6)]);
  project.edit('Fix the login', 'Fix the narwhal');
  t.strictSame([await found('login'), await found('narwhal')], [[], [idOf(5)]]);
});

t.test('board --watch draws again on a hand edit, and through a change of owner', async (t) => {
  const { child, ran, ended } = project.start(['workflow', 'board', '--watch']);
  t.teardown(() => (child.kill(), ended));
  await until('it is drawn', () => ran.stdout.includes('narwhal'));
  project.edit('narwhal', 'ocelot');
  await until('the edit shows', () => ran.stdout.includes('ocelot'));
  await client.call('stop');
  await client.call('create', { title: 'Quokka' });
  await until('the new card shows', () => ran.stdout.includes('Quokka'));
  t.equal(ran.stderr, '');
});

/** Through util-linux's `script`, which gives the command a real terminal. */
function onTerminal({ root, caller }: Project, words: string): string {
  const command = `stty cols 50 rows 20; "${commandOf(caller).join('" "')}" workflow ${words}`;
  const env = { ...process.env, TERM: 'xterm', NO_COLOR: '' };
  return spawnSync('script', ['-qec', command, '/dev/null'], { cwd: root, env, encoding: 'utf8' })
    .stdout;
}

const skip =
  spawnSync('script', ['-qec', 'true', '/dev/null']).status !== 0 && "needs util-linux's script";

t.test(
  'a terminal gets colour, lines that fit, and progress that clears itself',
  { skip },
  async (t) => {
    const listed = onTerminal(project, 'list');
    t.match(listed, '\x1b[33mrunning\x1b[0m');
    t.strictSame(
      listed.split('\r\n').filter((line) => stringWidth(line) > 50),
      [],
    );
    project.write('BIG.md', boardOf(...Array.from({ length: 5000 }, (_, at) => `card ${at}`)));
    await project.json('boards create big --document BIG.md');
    const [progress, answer] = onTerminal(project, 'convert --to sqlite --board big').split(
      /\r.\[K(?=Board big)/,
    );
    t.match(progress, '5,000 cards');
    t.match(answer, /^Board big is now a sqlite board/);
    t.equal(
      (await project.run('convert --to markdown --board big --document BACK.md')).stderr,
      '',
      'a pipe gets none',
    );
  },
);

t.test('lines that are kept between lists follow every change around their card', async (t) => {
  const other = await newProject(t, boardOf('a', 'b', 'c'));
  const own = await other.connect();
  const call = own.call.bind(own);
  const [a, b, c] = [idOf(1), idOf(2), idOf(3)];
  const steps = [
    () => call('link', { parent: a, child: b }),
    () => call('complete', { ids: [a] }),
    () => call('create', { title: 'part', subtask_of: c }),
    () => call('cancel', { ids: [`${c}:c1`] }),
    () => call('set', { id: b, field: 'milestone', value: c }),
    () => call('assign', { id: a, name: 'a-much-longer-name' }),
    () => call('set', { id: b, field: 'milestone', value: 'none' }),
  ];
  for (const step of steps) {
    await call('list', { brief: true });
    await step();
    const whole = await call('list');
    matches(t, whole, await call('list', { brief: true }));
    const lines = (await other.run('list')).stdout.trimEnd().split('\n');
    const heads = whole.filter(({ subtask_of: parent }) => parent === null);
    t.strictSame(
      lines.map((line) => line.split(/ +/).slice(0, 2)),
      heads.map(({ id, status }) => [id, status]),
    );
    t.equal(new Set(lines.map((line) => line.search(/ [abc]( |$)/))).size, 1, 'titles line up');
  }
});

t.test('a lane with no letters in its name is found by that name alone', async (t) => {
  const lanes = await newProject(t, '## Todo\n\n- [ ] a\n\n## 🔥\n\n- [ ] b\n\n## Done\n');
  const reader = await lanes.connect();
  matches(t, (await reader.call('board', { lane: '🔥' })).lanes, [{ name: '🔥', total: 1 }]);
  await t.rejects(reader.call('board', { lane: '🚀' }), { code: 'not_found' });
});
