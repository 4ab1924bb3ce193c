import { cpSync, existsSync, readFileSync, readdirSync, renameSync, rmSync } from 'node:fs';
import t from 'tap';
import { prepareRenames } from '../../board/backings/renames.js';
import type { Client } from '../../board/client/typed-client.js';
import { LocalState } from '../../board/state/local-state.js';
import { temporaryFolder } from '../support/folders.js';
import { newRepo } from '../support/git.js';
import { Hermes } from '../support/hermes.js';
import { matches } from '../support/matches.js';
import { Project, boardOf, idOf, newProject, refusal } from '../support/project.js';
import { AWKWARD_LINES } from '../support/texts.js';

const slugs = async (project: Project) =>
  (await project.json('boards list')).map(({ slug }: { slug: string }) => slug);

t.test('boards are created, switched to, shown and set aside', async (t) => {
  const project = new Project(t, temporaryFolder(t));
  matches(t, await project.json('boards create Ops --backing sqlite'), {
    slug: 'ops',
    backing: 'sqlite',
  });
  await project.json('boards create web');
  await project.json('boards switch web');
  const { id } = await project.json('create Styles');
  matches(t, await project.json('boards show'), { slug: 'web', current: true, cards: 1 });
  t.strictSame(await project.json('list --board ops'), []);
  matches(t, await project.run('boards create x --document BOARD-web.md'), {
    code: 1,
    stderr: /is board web/,
  });
  matches(t, await project.run('list --board default'), { code: 1, stderr: /ops, web/ });
  matches(t, await project.run('boards switch nope'), { code: 1, stderr: /no board "nope"/ });
  matches(t, await project.run('boards create ../x'), { code: 2, stderr: /not a board name/ });
  matches(t, await project.run('init --backing files'), { code: 1, stderr: /convert --to files/ });

  const { set_aside: aside } = await project.json('boards rm web');
  t.match(readFileSync(aside.at(-1), 'utf8'), id);
  t.strictSame(await slugs(project), ['ops']);
  t.notOk(existsSync(project.path('.supercode/kanban/current')));
  matches(t, await project.json('boards create web'), { cards: 0 });
  t.strictSame(await project.json('check --board web'), []);
});

t.test(
  'boards that come and go on disk are noticed, and a broken one stops no other',
  async (t) => {
    const project = await newProject(t, boardOf('One'));
    await project.json('boards create a --backing files');
    await project.json('create Copied --board a');
    const folder = (name: string) => project.path(`.supercode/kanban/boards/${name}`);
    cpSync(folder('a'), folder('b'), { recursive: true });
    rmSync(folder('b/files.json'));
    rmSync(folder('a'), { recursive: true });
    project.write('.supercode/kanban/boards/c/kanban.db', 'not a database, '.repeat(100));
    t.strictSame(await slugs(project), ['default', 'b', 'c']);
    matches(t, await project.json('list --board b'), [{ title: 'Copied' }]);
    matches(t, await project.run('list --board c'), { code: 1, stderr: /kanban\.db/ });
    project.write('.supercode/kanban/boards/c/ztrack.json', '{"document": "x.md"}');
    await project.stop();
    matches(t, await project.run('list --board c'), {
      code: 1,
      stderr: /ztrack.json and .*kanban.db/,
    });
    matches(t, await project.json('list'), [{ title: 'One' }]);
  },
);

t.test("a Hermes home opens as it is, and Hermes's own files are left alone", async (t) => {
  const project = new Project(t, temporaryFolder(t));
  project.write('.supercode/state.db', 'sessions');
  const hermes = new Hermes(t, project.path('.supercode/kanban.db')).installEarly();
  hermes.insert('tasks', { id: idOf(1), title: 'Theirs', status: 'ready', created_at: 1 });
  matches(t, await project.json('claim'), { id: idOf(1), status: 'running' });
  t.equal(project.read('.supercode/state.db'), 'sessions');
  const claim = { status: 'running', claim_lock: 'box:1', claim_expires: 4e9, assignee: 'bob' };
  hermes.upgrade().insert('tasks', { id: idOf(2), title: 'Held', ...claim, created_at: 2 });
  const ended = { status: 'crashed', started_at: 3, ended_at: 4, summary: 'Half way' };
  hermes.insert('task_runs', { task_id: idOf(2), ...ended });
  hermes.close();
  await project.json('convert --to markdown');
  matches(t, await project.json(['runs', idOf(2)]), [{ summary: 'Half way' }, { ended_at: null }]);
  matches(t, await project.run(['complete', idOf(2)]), { code: 1, stderr: /claimed by bob/ });
});

t.test('only a board that git can merge and track is committed', async (t) => {
  const project = new Project(t, newRepo(t).root);
  matches(t, await project.run('init --backing sqlite --commit'), {
    code: 1,
    stderr: /diff nor merge/,
  });
  matches(t, await project.run('init --backing files --commit'), { code: 1, stderr: /--folder/ });
  matches(t, await project.run('init --backing sqlite --folder x'), { code: 2 });
  t.notOk(existsSync(project.path('.supercode')));
  matches(t, await project.json('init --folder cards --commit'), {
    backing: 'files',
    commit: true,
  });
});

async function everything(call: Client['call']) {
  const cards = await call('list', { archived: true });
  const shown = await Promise.all(cards.map(({ id }) => call('show', { id })));
  return shown.map(
    ({ task: { source: _source, lane: _lane, ...task }, comments, children, runs }) => ({
      task,
      comments,
      children: children.toSorted(),
      runs,
    }),
  );
}

t.test('converting between all three backings loses nothing', async (t) => {
  const written = '# Plan\n\nSome prose.\n\n## APP-12 — Own id\nstatus: review\nCustomer: Acme\n\n';
  const project = await newProject(
    t,
    `${written}## No id\nstatus: todo\nBlocked by: "Own id", t_00000bad\n`,
  );
  const client = await project.connect();
  const call = client.call.bind(client);
  const body = `${AWKWARD_LINES.join('\n')}`;
  const { id } = await call('create', {
    title: 'Everything',
    body: 'Why.\n\n## Acceptance\n- [x] a\n\n## Tasks\n- [ ] one\n- [ ] two\n  - blocked-by: c1',
    parent: ['APP-12'],
    label: ['a b'],
    due: '2027-03-04',
    readable_id: 'all',
    workspace: 'worktree',
    idempotency_key: 'k',
    no_start: true,
  });
  await call('comment', { id: `${id}:c1`, text: body });
  await call('claim', { id: (await call('create', { title: 'Running', body })).id, ttl: 3600 });
  const done = await call('create', { title: 'Archived' });
  await call('complete', { ids: [done.id], result: body, metadata: { n: 1 } });
  await call('archive', { ids: [done.id] });
  const before = await everything(call);
  t.equal(before.length, 7);
  const warnings: string[] = [];
  for (const to of ['files', 'sqlite', 'markdown', 'sqlite', 'files', 'markdown']) {
    const answer = await call('convert', { to }, { onWarning: (line) => warnings.push(line) });
    matches(t, answer, { backing: to, cards: 5 });
    t.ok(answer.set_aside.every(existsSync));
    await call('stop');
    t.strictSame(await everything(call), before, `to ${to}`);
  }
  matches(
    t,
    warnings.filter((line) => /prose/.test(line)),
    [/Some prose/],
  );
  t.equal(warnings.filter((line) => /prose/.test(line)).length, 1);
});

t.test(
  "a JSON card's own keys are fields, which verbs change in place and `convert` keeps",
  async (t) => {
    const project = await newProject(t, undefined, 'init --folder cards');
    project.write('cards/APP-1.json', '{"title": "Mine", "customer": "Acme", "size": 3, "old": 1}');
    await project.json('set APP-1 customer Zenith');
    await project.json('set APP-1 old none');
    t.strictSame(JSON.parse(project.read('cards/APP-1.json')), {
      title: 'Mine',
      customer: 'Zenith',
      size: 3,
    });
    project.write('cards/APP-2.json', '{"title": "Odd", "jira.url": "x"}');
    matches(t, await project.run('convert --to markdown'), {
      code: 0,
      stderr: /"jira.url" of APP-2/,
    });
    t.strictSame((await project.json('show APP-1')).task.fields, { customer: 'Zenith', size: '3' });
  },
);

t.test('a home inside a checkout warns of `git clean -x` as dispatching goes on', async (t) => {
  const project = new Project(t, newRepo(t).root);
  matches(t, await project.run('init'), { code: 0, stderr: /^$/ });
  t.match(
    (await project.run('dispatching on')).stderr,
    /git clean -x` would delete your worker settings/,
  );
  t.notMatch((await project.run('dispatching on')).stderr, /git clean/);
});

t.test('`convert` moves cards within a backing, and `init` says when it leaves them', async (t) => {
  const project = await newProject(t, '## One\nstatus: todo\n');
  const [{ id }] = await project.json('list');
  matches(t, await project.run('convert --to markdown'), { code: 1, stderr: /or a new place/ });
  matches(t, await project.run('init --layout lanes'), { stderr: /1 card in.*--layout sections`/ });
  matches(t, await project.json('init --layout sections'), { cards: 1 });
  await project.json('convert --to markdown --layout lanes --document TODO.md');
  t.match(project.read('TODO.md'), /- \[ \] .*One/);
  await project.json('convert --to markdown --document NEXT.md');
  t.match(project.read('NEXT.md'), /- \[ \] .*One/, 'the layout stays');
  await project.json('convert --to files');
  matches(t, await project.run('init --folder new'), {
    stderr: /`init --folder \S+kanban\/board`/,
  });
  await project.json('init --folder .supercode/kanban/board');
  await project.json('convert --to files --folder cards');
  matches(t, await project.run('convert --to files --folder cards/open'), {
    code: 1,
    stderr: /inside/,
  });
  await project.stop();
  matches(t, await project.json('list'), [
    { id, source: { path: project.path(`cards/${id}.json`) } },
  ]);
});

t.test('the brief says how to finish subtasks while one is open', async (t) => {
  const project = await newProject(t, `${boardOf('One')}\n### Tasks\n- [ ] part\n`);
  const client = await project.connect();
  const brief = async () => (await client.call('context', { id: idOf(1) })).context;
  t.match(await brief(), /A subtask is done: `supercode workflow complete/);
  await client.call('complete', { ids: [`${idOf(1)}:c1`] });
  t.notMatch(await brief(), /A subtask is done/);
});

t.test('writers carry on through a conversion', async (t) => {
  const project = await newProject(t, boardOf('One'));
  const client = await project.connect();
  const write = async (writer: number) => {
    for (let at = 0; at < 10; at += 1)
      await client.call('comment', { id: idOf(1), text: `${writer}.${at}` });
  };
  await Promise.all([write(1), write(2), client.call('convert', { to: 'sqlite' }), write(3)]);
  t.equal((await client.call('show', { id: idOf(1) })).comments.length, 30);
});

t.test('a conversion that would lose or overwrite something changes nothing', async (t) => {
  const project = await newProject(t, undefined, 'init --backing sqlite');
  const client = await project.connect();
  const convert = (more = {}) => client.call('convert', { to: 'markdown', ...more });
  project.write('BOARD.md', 'Mine');
  t.equal(await refusal(convert()), 'cannot_convert');
  t.equal(project.read(), 'Mine');
  rmSync(project.path('BOARD.md'));
  const hermes = new Hermes(t, project.path('.supercode/kanban.db'));
  hermes.insert('tasks', { id: 'no such id', title: 'Odd', status: 'ready', created_at: 1 });
  const loose = { title: 'Loose\nends ', body: 'One\r\nTwo\n', result: '' };
  hermes.insert('tasks', { id: idOf(1), ...loose, status: 'ready', created_at: 2 });
  hermes.close();
  t.equal(await refusal(convert()), 'cannot_convert');
  t.strictSame(readdirSync(project.root), ['.supercode']);
  matches(t, await client.call('boards'), [{ backing: 'sqlite', cards: 2 }]);
  matches(t, await project.run('convert --to markdown --force'), {
    code: 0,
    stderr: /the card no such id would get the id t_[^]*Hermes's own columns .* stay in .*kanban/,
  });
  matches(t, await client.call('list'), [
    { title: 'Odd' },
    { title: 'Loose ends', body: 'One\nTwo' },
  ]);
});

t.test('a crash half way through the switch is finished by the next owner', async (t) => {
  const project = await newProject(t, boardOf('Old'));
  await project.json('boards create new --backing files');
  await project.json('create New --board new');
  await project.stop();
  const kanban = (name: string) => project.path(`.supercode/kanban/${name}`);
  const renames = [
    [kanban('boards/new/board'), kanban('board')],
    [kanban('ztrack.json'), kanban('ztrack.old.json')],
  ] as const;
  const state = new LocalState(project.path('.supercode/local-state.db'), () => {});
  state.recordIntent(prepareRenames(renames).proof, []);
  state.close();
  renameSync(...renames[0]);
  matches(t, await project.json('list'), [{ title: 'New' }]);
});
