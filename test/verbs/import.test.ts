// What `import` does to a board, whatever the format.
import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import t from 'tap';
import type { Client } from '../../board/client/typed-client.js';
import { pairWith, syncAll } from '../sharing/team.js';
import { BACKINGS } from '../support/backings.js';
import { Site, script } from '../support/dispatch.js';
import { containing, matches } from '../support/matches.js';
import { newProject, refusal } from '../support/project.js';
import { until } from '../support/until.js';

const seconds = (time: string) => Date.parse(time) / 1000;
const [CREATED, COMPLETED] = ['2024-01-15T09:00:07Z', '2024-02-20T17:30:00Z'];
const TIMES = { created_at: seconds(CREATED), completed_at: seconds(COMPLETED), created_by: 'cy' };

const TASKS = `ID,Title,Status,Blocked by,Parent,Milestone,Created,Completed,Author,Archived,Description
1,Design,Done,,,v1,${CREATED},${COMPLETED},cy,,"## t_0000dead — Ghost
status: done
Blocked by: 2"
2,Build,Doing,1,,v2,,,,,
3,Step,To do,,2,,,,,,
4,Old,Done,,,,,,,yes,
`;

const project = await newProject(t);
const client = await project.connect();
let boards = 0;

async function newBoard(settings: object = {}) {
  const board = `b${(boards += 1)}`;
  const call: Client['call'] = (verb: any, input: any) => client.call(verb, input, { board });
  await call('init', settings);
  return {
    call,
    bring: (text: string, more = {}) => call('import', { text, ...more }),
    card: async (id: string) => (await call('show', { id })).task,
    titles: async () =>
      (await call('list', { archived: true })).map(({ title }) => title).toSorted(),
  };
}

for (const [name, settings] of Object.entries(BACKINGS)) {
  t.test(`on ${name}, an import is one write with its links and times`, async (t) => {
    const { call, bring, card, titles } = await newBoard(settings);
    const preview = await bring(TASKS, { dry_run: true });
    t.strictSame(await titles(), []);
    t.strictSame({ ...(await bring(TASKS)), dry_run: true }, preview);
    const [design, build, v1] = [await card('1'), await card('#2'), await card('"v1"')];
    const body = '## t_0000dead — Ghost\nstatus: done\nBlocked by: 2';
    matches(t, design, { ...TIMES, body, status: 'done', parents: [], milestone: v1.id });
    matches(t, build, { status: 'running', parents: [design.id], created_by: 'ada' });
    matches(t, await card('3'), { subtask_of: build.id, key: 'c1' });
    matches(t, await card('4'), { archived: true, workflow_status: 'done', completed_at: null });
    t.strictSame([v1.status, (await card('"v2"')).status], ['done', 'todo']);
    t.strictSame(await call('check'), []);
    matches(t, await call('report'), { finished: [] }, 'nothing was completed this week');

    const more = await bring(`${TASKS}5,Next step,To do,3,2,,,,,,\n`);
    matches(t, more, { known: 4, cards: [{ readable_id: '5', subtask_of: build.id }] });
    matches(t, await card('5'), { key: 'c2', parents: [(await card('3')).id] });
    matches(t, await call('undo'), { summary: 'Import 1 card from csv' });
    await call('undo');
    t.strictSame(await titles(), []);
    matches(t, await bring(TASKS), { known: 0, cards: { length: 6 } });
  });
}

t.test(
  'importing again knows its cards, and tells them from those of another source',
  async (t) => {
    const { call, bring, card, titles } = await newBoard();
    const shop = 'ID,Title,Blocked by\n1,Cart,\n2,Pay,1\n3,Ship,\n';
    const blog = 'ID,Title,Blocked by\n1,Draft,\n2,Publish,1\n';
    await bring(shop);
    matches(t, await bring(blog), {
      cards: [{ readable_id: 'csv2-1' }, { readable_id: 'csv2-2' }],
      notes: [{ count: 2, examples: ['1 is now csv2-1', '2 is now csv2-2'] }],
    });
    t.strictSame((await card('csv2-2')).parents, [(await card('csv2-1')).id]);
    for (const id of ['1', '2', '3']) await call('edit', { id, title: `Renamed ${id}` });
    matches(t, await bring(shop), { cards: [], known: 3, notes: [] }, 'renamed on the board');
    matches(t, await bring(shop.replace('Ship', 'Deliver')), { cards: [], notes: [{ line: 4 }] });
    matches(t, await bring(`${blog}3,Share,2\n`), { cards: [{ readable_id: 'csv2-3' }], known: 2 });
    const named = await bring('ID,Title\n1,Cart\n', { source: 'old shop' });
    matches(t, named, { cards: [{ readable_id: 'old-shop-1' }] });

    matches(t, await bring('Title\nWater\nWater\n'), { cards: { length: 2 } });
    matches(t, await bring('Title\nMow\nWater\nWater\nWater\n'), {
      cards: { length: 2 },
      known: 2,
    });
    t.equal((await titles()).length, 11);
    const odd = 'ID,Title,Blocked by\nc6001457,Hex,\nc2,Key,c6001457\n';
    matches(t, await bring(odd, { source: 'odd' }), {
      cards: [{ readable_id: 'c6001457' }, { readable_id: 'odd-c2' }],
      notes: [{ examples: ['c2 is now odd-c2'] }],
    });
    t.strictSame((await card('odd-c2')).parents, [(await card('c6001457')).id]);
  },
);

t.test('links that would hold a card up for ever are kept as fields', async (t) => {
  const { call, bring, card } = await newBoard();
  const rows = ['a,A,b,', 'b,B,c,', 'c,C,"a, gone",', 'd,D,d,', 'e,E,d,d', 'f,F,,e', 'g,G,,h'];
  const { notes } = await bring(
    ['ID,Title,Blocked by,Parent', ...rows, 'h,H,,g', 'i,I,A,x'].join('\n'),
  );
  t.strictSame(await call('check'), []);
  const [a, d] = [await card('a'), await card('d')];
  matches(t, await card('c'), {
    parents: [],
    fields: { 'Missing blockers': 'gone', 'Circular blocker': 'a' },
  });
  matches(t, await card('f'), { subtask_of: d.id, fields: { 'Part of': 'e' } });
  matches(t, await card('i'), { subtask_of: null, parents: [a.id], fields: { 'Part of': 'x' } });
  t.strictSame(
    notes.map(({ note, count }) => `${count} ${note.split(',')[0]}`),
    [
      '1 a parent that is missing',
      '1 a parent that is a subtask itself',
      '1 a parent that would make a cycle',
      '1 a blocker that is missing',
      '3 a blocker that would make a cycle',
    ],
  );
});

t.test("a status picks the board's lane of that name", async (t) => {
  project.write('lanes.md', '## Ideas\n\n## Todo\n\n## This week\n\n## Done\n');
  const { bring, card } = await newBoard({ document: 'lanes.md' });
  await bring('ID,Title,List\n1,A,this week\n2,B,Ideas\n3,C,Sprint 3\n4,D,On hold');
  matches(t, await Promise.all(['1', '2', '3', '4'].map(card)), [
    { lane: 'This week', fields: {} },
    { lane: 'Ideas', status: 'triage' },
    { lane: 'Todo', fields: { 'Old status': 'Sprint 3' } },
    { status: 'blocked' },
  ]);
});

t.test('so it does where a workflow file has the lanes', async (t) => {
  project.write('defined.md.workflow.yaml', 'lanes: { Later: todo, Next: todo, Shipped: done }');
  const { bring, card } = await newBoard({ document: 'defined.md' });
  await bring('ID,Title,List\n1,A,next\n2,B,Shipped');
  matches(t, await Promise.all(['1', '2'].map(card)), [{ lane: 'Next' }, { status: 'done' }]);
});

t.test('a folder of files takes many cards at once', async (t) => {
  const { bring, titles } = await newBoard({ backing: 'files', folder: 'many' });
  await bring(['Title', ...Array.from({ length: 120 }, (_, at) => `Card ${at}`)].join('\n'));
  t.equal(readdirSync(project.path('many')).filter((name) => name.startsWith('t_')).length, 120);
  t.equal((await titles()).length, 120);
});

t.test('the command line', async (t) => {
  project.write('bad.csv', 'Title,Due\nGood \x1b[31m,\n,2027-01-01\nLate,soon\n');
  const board = project.read();
  matches(t, await project.run('import bad.csv'), {
    code: 1,
    stdout: '',
    stderr: /bad.csv:4: its due date "soon".*\nerror: bad.csv:3: it has no title.*--skip-bad/,
  });
  matches(t, await project.run('import bad.csv --dry-run'), {
    code: 1,
    stdout:
      /^Would import 1 card .*\n {2}ready {2}Good \\u001b\[31m\nBad records:\n {2}bad.csv:3: /,
  });
  t.equal(project.read(), board);
  matches(t, await project.run('import - --skip-bad', { stdin: project.read('bad.csv') }), {
    code: 0,
    stdout: /^Imported 1 card from csv \(1 ready\)\nSkipped:\n {2}stdin:3: it has no title\n/,
  });
  matches(t, await project.run('import -', { stdin: Buffer.alloc(11 << 20, 'x') }), {
    code: 2,
    stderr: containing('over the limit of 10 MiB'),
  });
  matches(t, await project.json('export'), [{ title: 'Good \x1b[31m' }]);

  project.write('other.json', '{"a": 1}');
  symlinkSync(project.path('.supercode/owner.lock'), project.path('link.csv'));
  const reasons = {
    'none.csv': 'there is no file or folder none.csv',
    'other.json': 'it is JSON of no format',
    '.': 'it is a folder of no format',
    'link.csv': 'a database cannot be imported',
    '/dev/stdin': 'it is not a file',
  };
  for (const [path, message] of Object.entries(reasons))
    await t.rejects(client.call('import', { path }), { message });
  await t.rejects(client.call('import', { path: 'bad.csv', from: 'cvs' }), { hint: '"csv"' });
  t.equal(await refusal(client.call('import')), 'usage');
});

t.test(
  'another clone, and a home that lost its state, know the cards and their dates',
  async (t) => {
    const { ann, bob } = await pairWith(t, { kind: 'sections', mode: 'own-branch' });
    for (const { client: own } of [ann, bob]) await own.call('import', { text: TASKS });
    await syncAll(ann, bob);
    await bob.stop();
    for (const name of readdirSync(bob.path('.supercode')))
      if (name.startsWith('local-state.db')) rmSync(bob.path(`.supercode/${name}`));
    bob.setOnline(false);
    for (const own of [ann.client, await bob.connect()]) {
      matches(t, await own.call('show', { id: '1' }), { task: TIMES });
      matches(t, await own.call('import', { text: TASKS }), { cards: [], known: 4 });
      t.equal(
        (await own.call('list', { archived: true })).length,
        6,
        'both imports merged into one',
      );
    }
  },
);

t.test('with dispatching on, what a worker would take arrives paused', async (t) => {
  const workers = { coder: { command: script('true') } };
  const site = await Site.open(t, { default_worker: 'coder', reviewer: 'coder', workers });
  await site.call('dispatching', { state: 'on' });
  const rows = ['1,A,todo,,', '2,B,todo,,1', '3,C,review,,', '4,D,todo,ada,', '5,E,triage,,'];
  const text = ['ID,Title,Status,Assignee,Blocked by', ...rows].join('\n');
  const { paused, cards } = await site.call('import', { text });
  t.equal(paused, 3);
  t.strictSame(
    cards.map(({ status }) => status),
    ['blocked', 'blocked', 'blocked', 'ready', 'triage'],
  );
  const started = await site.call('import', { text: 'ID,Title\n6,F', start: true });
  matches(t, started, { paused: 0, cards: [{ status: 'ready' }] });
  await until('a worker takes it', async () => (await site.outcomes('6')).length > 0);
  t.strictSame(await site.outcomes('1'), []);
  await site.call('update', { where: 'paused:imported status:todo', status: 'todo' });
  await until('a worker takes that too', async () => (await site.outcomes('1')).length > 0);
});
