// How the verbs take up a file that someone already has.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Clock, DAY } from '../support/clock.js';
import { Site, script } from '../support/dispatch.js';
import { temporaryFolder } from '../support/folders.js';
import { containing, matches } from '../support/matches.js';
import { Project, newProject } from '../support/project.js';

process.env.TZ = 'UTC';
const SETTINGS = '.supercode/kanban/ztrack.json';
const PLAN = `# Boat

## Phase 1: Hull

- [x] Loft

## Phase 2: Rig

- [ ] Step the mast

[ ] Tar the ropes

## Timber

- Larch is light
`;

const titlesOf = (cards: readonly { title: string }[]) => cards.map(({ title }) => title);

t.test('init --dry-run shows every card of a small board, and three of a large one', async (t) => {
  const project = new Project(t, temporaryFolder(t));
  const shownOf = async (cards: number) => {
    project.write('BOARD.md', `## Todo\n\n${'- [ ] Sail\n'.repeat(cards)}`);
    return (await project.json('init --dry-run')).lanes[0].examples.length;
  };
  t.strictSame([await shownOf(20), await shownOf(21)], [20, 3]);
});

t.test('init --dry-run shows the reading and writes nothing', async (t) => {
  const [project, home] = [new Project(t, temporaryFolder(t)), temporaryFolder(t)];
  const env = { HOME: home, XDG_STATE_HOME: home, XDG_RUNTIME_DIR: home, TMPDIR: home };
  project.write('BOARD.md', PLAN);
  matches(t, await project.json('init --dry-run', { env }), {
    dry_run: true,
    cards: 2,
    lanes: [],
    groups: [
      { name: 'Phase 1: Hull', examples: [{ title: 'Loft', workflow_status: 'done' }] },
      { name: 'Phase 2: Rig', cards: 1 },
    ],
    unread: [{ code: 'unread_task', line: 11 }],
    prose: [{ line: 15 }],
  });
  project.write('LANES.md', '## Todo\n\n- [ ] Sail\n\n## Blocked\n\n- [ ] Moor\n');
  matches(t, await project.run('init --dry-run --document LANES.md', { env }), {
    stdout: /1 ready, 1 blocked\n.*\n {2}ready +Sail\n.*\n {2}blocked +Moor/,
  });
  rmSync(join(project.root, 'LANES.md'));
  matches(t, await project.run('init --dry-run --cards items', { env }), {
    code: 0,
    stdout: /Timber.*Larch is light/s,
  });
  matches(t, await project.json('init --dry-run --document NEW.md', { env }), { cards: 0 });
  t.strictSame([readdirSync(project.root), readdirSync(home)], [['BOARD.md'], []]);
  t.equal(project.read(), PLAN);
});

t.test('a file that is not markdown is refused', async (t) => {
  const project = new Project(t, temporaryFolder(t));
  for (const [name, text] of [
    ['issues.jsonl', '{"id":"x-1","title":"One"}\n'],
    ['tasks.yaml', '- title: One\n'],
    ['export.md', '\ufeff[{"title": "One"}]\r\n'],
  ] as const) {
    project.write(name, text);
    matches(t, await project.run(`init --document ${name}`), {
      code: 1,
      stderr: containing(`${name} is not markdown`),
    });
    t.equal(project.read(name), text);
  }
});

t.test('cards have groups, and --cards settles what a card is', async (t) => {
  const project = await newProject(t, PLAN);
  const client = await project.connect();
  const groups = async () => (await client.call('list')).map(({ title, group }) => [title, group]);
  matches(t, await project.json('check'), [{ code: 'unread_task', line: 11 }]);
  matches(t, await project.json(['create', 'Caulk', '--group', 'phase 1']), {
    group: 'Phase 1: Hull',
  });
  t.match(project.read(), /- \[x\] Loft\n- \[ \] Caulk /);
  t.strictSame(titlesOf(await project.json(['list', '--group', 'Phase 2'])), ['Step the mast']);
  await client.call('create', { title: 'Sew', group: 'Sails' });
  t.strictSame(Object.fromEntries(await groups()), {
    Loft: 'Phase 1: Hull',
    Caulk: 'Phase 1: Hull',
    'Step the mast': 'Phase 2: Rig',
    Sew: 'Sails',
  });

  matches(t, await project.json('init --cards items --dry-run'), { cards: 5 });
  t.equal((await groups()).length, 4, 'a dry run leaves a board in use as it is');
  matches(t, await project.json('init --cards items'), { cards: 5, changed: ['cards'] });
  matches(t, await project.json('init'), { cards: 5, changed: [] }, 'the choice is kept');
  matches(t, await project.run('init --cards rows --layout sections'), { code: 2 });
});

t.test("a new card takes the file's next number, never one that was used", async (t) => {
  const project = await newProject(t, '## APP-11 — Loft\nstatus: todo\n');
  const client = await project.connect();
  const create = async (title: string) => (await client.call('create', { title })).id;
  t.equal(await create('Plank'), 'APP-12');
  await client.call('complete', { ids: ['APP-12'] });
  await client.call('archive', { ids: ['APP-12'] });
  t.equal(await create('Caulk'), 'APP-13');
  project.edit(/\n## APP-13.*/s, '');
  t.equal(await create('Paint'), 'APP-14', 'a deleted card keeps its history');
});

/** Gives the project this board, with the settings that the first release wrote for it. */
async function leftByFirstRelease(project: Project, text: string, more: object): Promise<void> {
  await project.json('stop');
  const { rules, ...settings } = JSON.parse(project.read(SETTINGS));
  if (rules === undefined) throw new Error('init noted no rules');
  project.write(SETTINGS, JSON.stringify({ ...settings, ...more }));
  project.write('BOARD.md', text);
}

t.test('after an upgrade, no worker starts on a newly ready card until init', async (t) => {
  const job = { command: script('note ran'), on_success: 'complete' };
  const site = await Site.open(t, { default_worker: 'job', workers: { job } });
  // The first rules took `Testing approach` for the only lane, which left `Hull` in triage.
  const text =
    '# Boat\n\n## Hull\n\n- [ ] Caulk\n- [ ] Swab ^t-00000001\n  - status: todo\n\n' +
    '## Rig\n\n- [ ] Tar\n  - status: triage\n\n## Testing approach\n\n- We use the pond\n- Float it ^t-00000002\n';
  await leftByFirstRelease(site, text, { layout: 'lanes' });

  const first = await site.run('list --json');
  t.match(first.stderr, /reads \d cards of the board differently.*`init`.*will not start/);
  const ids = Object.fromEntries(JSON.parse(first.stdout).map((c: any) => [c.title, c.id]));
  t.strictSame(
    ids,
    {
      Caulk: 't_87e9e29780dd',
      Swab: 't_00000001',
      Tar: 't_dbe38f008214',
      'Float it': 't_00000002',
    },
    'the ids are those that the first release gave',
  );
  await site.json('stop');
  t.equal((await site.run('list')).stderr, '', 'it is said once, whichever owner is up');
  matches(t, await site.json('check'), [{ code: 'read_differently' }]);

  const client = await site.connect();
  site.call = client.call.bind(client);
  await site.call('dispatching', { state: 'on' });
  await site.becomes(ids.Swab, 'done');
  await site.idle();
  t.strictSame(site.lines(), [`${ids.Swab} ran`]);
  t.match((await site.call('why', { id: ids.Caulk })).reasons[0]?.reason, /`init`/);
  await site.json('init --dry-run');
  t.equal((await site.card(ids.Caulk)).workflow_status, 'todo');

  await site.json('init');
  await site.noted(`${ids.Caulk} ran`);
  t.notMatch((await site.run('check --json')).stdout, 'read_differently');
});

t.test("a user's mapping still wins, and a board that reads the same is not held", async (t) => {
  const project = await newProject(t);
  const text = '## Todo\n\n- [ ] Swab\n\n## Fait\n\n- [ ] Oil\n\n## Not yet done\n\n- [ ] Tar\n';
  const lanes = { Fait: 'review', 'Not yet done': 'triage' };
  await leftByFirstRelease(project, text, { layout: 'lanes', lanes });
  const { stdout, stderr } = await project.run('list --json');
  t.equal(stderr, '');
  t.strictSame(
    Object.fromEntries(JSON.parse(stdout).map((c: any) => [c.title, c.workflow_status])),
    { Swab: 'todo', Oil: 'review', Tar: 'triage' },
  );
  matches(t, await project.json('init'), { changed: ['rules'] });
  matches(t, JSON.parse(project.read(SETTINGS)), { lanes });
});

t.test('a card recurs by the month or the year, and its due day moves', async (t) => {
  const clock = new Clock(t, '2027-01-20T12:00Z');
  const text = '- [ ] Feed the fish 🔁 every week 📅 2027-01-21 ^fish01\n';
  const project = await newProject(t, text);
  const client = await project.connect();
  const completed = async (id: string) => {
    await client.call('complete', { ids: [id] });
    const { due, workflow_status: status } = (await client.call('show', { id })).task;
    return `${status} ${new Date(due! * 1000).toISOString().slice(0, 10)}`;
  };
  for (const [rule, every, due, next] of [
    ['the same day', 'monthly', '2027-01-25', '2027-02-25'],
    ['the end of a shorter month', '1 month', '2027-01-31', '2027-02-28'],
    ['missed turns are skipped', '3 months', '2026-03-10', '2027-03-10'],
    ['a year', 'yearly', '2027-01-22', '2028-01-22'],
  ] as const) {
    const { id } = await client.call('create', { title: rule, every, due });
    t.equal(await completed(id), `todo ${next}`, rule);
  }

  t.equal(await completed('fish01'), 'todo 2027-01-28');
  t.match(project.read(), /^- \[ \] Feed the fish 🔁 every week .*📅 2027-01-28 \^fish01\n/);
  clock.advance(8 * DAY);
  t.equal(await completed('fish01'), 'todo 2027-02-04');
});
