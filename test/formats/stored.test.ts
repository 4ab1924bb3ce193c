// What a release has stored opens whole in every later one. Never change a `version-*` folder.
import { cpSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Root } from '../../board/cluster/runner/root.js';
import { Sealer, secretIn } from '../../board/cluster/seal.js';
import { contextFor } from '../../board/backings/markdown/context.js';
import { blocksOfText } from '../../board/backings/markdown/cut.js';
import { firstReading } from '../../board/backings/markdown/survey/first-rules.js';
import { Cluster, Runner, temporalSkip } from '../support/cluster.js';
import { temporaryFolder } from '../support/folders.js';
import { Hermes } from '../support/hermes.js';
import { matches } from '../support/matches.js';
import { until } from '../support/until.js';
import { standings } from '../support/workflow.js';
import { copyOfFixture } from './fixtures.js';

t.test('boards and local state of version 1 open whole, and take writes', async (t) => {
  const project = copyOfFixture(t);
  const stored = project.read('expected.json').replaceAll('"/home/', '"/.supercode/');
  const expected: Record<string, { task: { id: string } }[]> = JSON.parse(
    stored.replaceAll('"path":"', `"path":"${project.root}`),
  );
  const frames = await (
    await project.connect()
  ).call('events', { after: '1-f83c30cb0fb8', once: true });
  t.equal(frames.filter(({ type }) => type === 'event').length, 48, 'the feed goes on');
  for (const [board, cards] of Object.entries(expected)) {
    const client = await project.connect({ board });
    const listed = await client.call('list', { archived: true });
    t.equal(listed.length, 6);
    matches(
      t,
      await Promise.all(listed.map(({ id }) => client.call('show', { id }))),
      cards,
      board,
    );
    // Version 1 did not escape a status line in the body of an item. It stays text, and is named.
    const named = board === 'lanes' ? [{ code: 'status_in_body', severity: 'warning' }] : [];
    matches(t, await client.call('check'), named);
    matches(t, await client.call('undo'), { summary: /^Comment on/ });
    matches(t, await client.call('complete', { ids: ['format'] }), [{ card: { status: 'done' } }]);
  }
});

t.test('the mail, runs, logs and time fields of version 3 open whole, and work on', async (t) => {
  const project = copyOfFixture(t, 3);
  const { cards, inbox } = JSON.parse(project.read('expected.json'));
  const client = await project.connect({ actor: 'critic' });
  const listed = await client.call('list');
  matches(t, await Promise.all(listed.map(({ id }) => client.call('show', { id }))), cards);
  matches(t, await client.call('message inbox'), inbox);
  matches(
    t,
    (await client.call('message agents')).filter(({ registered }) => registered),
    [{ name: 'critic', role: 'review', topics: ['releases'] }],
  );
  matches(t, await client.call('log', { id: 'build' }), { log: 'Built\n' });
  matches(t, await client.call('dispatching'), { dispatching: true });
  await client.call('message reply', { id: 'm-0000000a', text: '8080' });
  const ask = async () => (await client.call('show', { id: 'ask' })).task.status;
  await until('the reply frees the card', async () => (await ask()) === 'ready');
});

t.test('what a stale save undid, and version 3 kept for `restore`, is put back', async (t) => {
  const project = copyOfFixture(t, '3-stale-save');
  t.notMatch(project.read(), /Shipped|Draft is ready/);
  const client = await project.connect();
  t.strictSame(await client.call('check'), []);
  const [deploy, announce] = await client.call('list', { sort: 'board' });
  matches(t, deploy, { status: 'done', result: 'Shipped' });
  matches(t, await client.call('show', { id: announce.id }), {
    task: { title: 'Announce the launch' },
    comments: [{ author: 'coder', body: 'Draft is ready' }],
  });
  matches(t, await client.call('claim'), { id: announce.id });
});

// Made with a card in each lane. Release 0.1.0 then listed each with its status, and wrote to four.
t.test('boards with lanes of their own read rightly after the release wrote to them', async (t) => {
  const project = copyOfFixture(t, '1-workflow');
  for (const board of ['sections', 'lanes', 'files', 'sqlite']) {
    const client = await project.connect({ board });
    const hasHeadings = board === 'lanes';
    t.strictSame(await standings(client), [
      'By the release: todo in Ready',
      'From Design: review in QA',
      'From Doing: running in Doing',
      'From Inbox zero: triage in Inbox zero',
      'From Live: done in Live',
      'From QA: review in QA',
      // The release knows no default, so under headings it takes the first.
      `From Ready: running in ${hasHeadings ? 'Design' : 'Doing'}`,
      'From Testing: running in Testing',
    ]);
    matches(t, await client.call('check'), hasHeadings ? [] : [{ code: 'overruled_lane' }]);
    // What we write today is still what the release was given.
    const [made, given] = [
      await client.call('create', { title: 'Again', status: 'Testing' }),
      (await client.call('list')).find(({ title }) => title === 'From Testing'),
    ];
    t.strictSame(made.fields, given?.fields);
  }
  const text = project.read('BOARD-lanes.md').replace(/^<!--.*\n\n/, '');
  project.write('BOARD-lanes.md', text);
  await project.json('create Last --status Live --board lanes');
  const blocks = blocksOfText(project.read('BOARD-lanes.md'), 'lanes');
  t.strictSame(
    [...firstReading(blocks, contextFor([blocks], {}).context).values()],
    (await project.json('list --sort board --board lanes')).map(
      (card: any) => card.workflow_status,
    ),
    "a write says in the document what the release's rules need to know",
  );
});

// Version 6 has a run that ended on its runner while the owner was down.
t.test("a runner's record and a sealed job of version 1 open whole", async (t) => {
  const project = copyOfFixture(t, 6);
  const root = new Root(project.root);
  t.teardown(() => root.release());
  const [record] = await root.earlierJobs((line) => t.fail(line));
  matches(t, record, { job: { version: 1, worker: 'coder' }, end: { stdoutTail: 'Built\n' } });
  const sealer = new Sealer(secretIn(readFileSync(project.path('key'))));
  const sealed = readFileSync(project.path('sealed-job'));
  t.strictSame(sealer.open(['job', record!.activity], sealed), record!.job);
  project.edit('"format":1', '"format":99', `runner/jobs/${record!.launch}.json`);
  await t.rejects(
    root.earlierJobs((line) => t.fail(line)),
    { code: 'format_too_new' },
  );
});

t.test(
  'the backlog of a large write, which version 7 had begun to apply, is finished',
  async (t) => {
    const client = await copyOfFixture(t, 7).connect();
    matches(t, await client.call('show', { id: 't_0000012c' }), {
      task: { assignee: 'bo' },
      events: [{ kind: 'assigned', actor: 'ada' }],
    });
    t.equal((await client.call('undo')).cards.length, 300);
    t.strictSame(await client.call('list', { where: 'assignee:bo status:done' }), []);
  },
);

t.test('a remote run of version 6 ends, on a new server', { skip: temporalSkip() }, async (t) => {
  const { server, runners } = await Cluster.open(t);
  const project = copyOfFixture(t, 6);
  const state = new Hermes(t, project.path('.supercode/local-state.db'));
  state.exec(`UPDATE records SET value = json_set(value, '$.engine.temporal', '${server.address}')
    WHERE kind = 'grants'; UPDATE records SET value = replace(value, '/tmp/shop', '${project.root}')`);
  state.close();
  const engine = { temporal: server.address, key_file: project.path('key') };
  const workers = { coder: { pool: 'linux', on_success: 'complete' } };
  project.write('.supercode/kanban/dispatch.yaml', JSON.stringify({ engine, workers }));
  const folder = temporaryFolder(t);
  cpSync(project.path('runner'), join(folder, 'root/runner'), { recursive: true });
  runners.push(
    new Runner(folder, { engine, pool: 'linux', workers: { coder: { command: ['false'] } } }),
  );
  const client = await project.connect();
  const { id } = (await client.call('list'))[0]!;
  await until('it is done', async () => (await client.call('show', { id })).task.status === 'done');
  matches(t, await client.call('runs', { id }), [
    { runner: 'build8', outcome: 'crashed' },
    { runner: 'build7', outcome: 'completed', summary: 'Built', cost: 0.25 },
  ]);
  matches(t, await client.call('log', { id }), { log: 'Built\n' });
  const jobs = join(folder, 'root/runner/jobs');
  await until('the runner has let the job go', () => readdirSync(jobs).length === 0);
});

const NEWER: Record<string, [board: string, path: string, change: string]> = {
  'a markdown board': ['default', 'kanban/ztrack.json', ''],
  "a files board's settings": ['files', 'kanban/boards/files/files.json', ''],
  'a files board': ['files', 'kanban/boards/files/board/_board.json', ''],
  'a SQLite board': [
    'sqlite',
    'kanban/boards/sqlite/kanban.db',
    'UPDATE supercode_meta SET value = 99',
  ],
  'local state': ['default', 'local-state.db', 'PRAGMA board.user_version = 99'],
};

for (const [what, [board, name, sql]] of Object.entries(NEWER)) {
  t.test(`${what} of a newer version is refused untouched`, async (t) => {
    const project = copyOfFixture(t);
    const path = project.path(`.supercode/${name}`);
    if (sql) {
      const database = new Hermes(t, path);
      database.exec(sql);
      database.close();
    } else {
      project.edit('"format": 1', '"format": 99', `.supercode/${name}`);
    }
    const before = readFileSync(path);
    for (const verb of ['list', 'create New', 'init']) {
      const ran = await project.run(`${verb} --board ${board}`);
      matches(t, ran, { code: 1, stderr: /format 99.*Upgrade supercode\.\n$/ }, verb);
    }
    await project.stop();
    t.ok(readFileSync(path).equals(before));
  });
}
