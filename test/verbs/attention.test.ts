import { execFileSync } from 'node:child_process';
import t from 'tap';
import type { AttentionJson } from '../../board/contract/attention-verbs.js';
import { Clock, HOUR } from '../support/clock.js';
import { Site, script } from '../support/dispatch.js';
import { fleetOf } from '../support/fleet.js';
import { matches } from '../support/matches.js';
import { BINARY, newProject } from '../support/project.js';
import { until } from '../support/until.js';

const BOARD = `# Board

## #1 — Late
status: todo
assignee: bob
Due: 2020-01-01

## #2 — Failed
status: todo
Paused: supercode — gave up after 2 failed runs: coder exited 1

## #3 — Clashes
status: todo
Paused: supercode — its branch conflicts with the default branch in "a.txt"

## #4 — For Bob
status: review
assignee: bob
Implementer: coder

## #5 — For anyone
status: review
assignee: coder
Priority: 1

## #6 — Asks, and is late
status: todo
assignee: coder
Due: 2020-01-01
Paused: coder — Which "currency"?

## #7 — Parked
status: todo
Paused: until the spring

## #8 — Landing
status: review
Lands from: server (abcdef)
Approved to land: abcdef

## #9 — Done late
status: done
Due: 2020-01-01

## #10 — Never starts
status: todo
Blocked by: #11

## #11 — Dropped
status: cancelled

## #12 — Mails
status: todo
`;

const kinds = (items: AttentionJson[]): string[] => items.map((i) => `${i.kind} ${i.title}`);

void t.test('each card is listed once, by urgency, with a command that works', async (t) => {
  const project = await newProject(t, BOARD);
  const ada = await project.connect();
  await ada.call('message register', { name: 'bob' });
  const message = await ada.call('message send', { to: 'bob', text: 'Which\nyear?' });
  await ada.call('block', { id: '#12', waiting_on: [message.id] });
  const all = await ada.call('attention');
  const everyones = [
    'question Asks, and is late',
    'review For anyone',
    'failure Failed',
    'conflict Clashes',
    'finding Never starts',
  ];
  const bobs = ['question Mails', 'review For Bob', 'late Late'];
  t.strictSame(
    all.map(({ kind }) => kind).join(' '),
    'question question review review failure conflict late finding',
  );
  t.strictSame(kinds(all).toSorted(), [...everyones, ...bobs].toSorted());
  t.strictSame(kinds(await ada.call('attention', { mine: true })), everyones);
  t.strictSame(await ada.call('attention', { mine: true }, { actor: 'Bob' }), all);
  t.equal(all.find(({ id }) => id === '#12')?.reason, 'ada asks: Which year?');
  t.match(
    (await project.run('attention')).stdout,
    /coder asks: Which "currency"\?\n.* answer '#6' -/,
  );

  const { stdout: shown } = await project.run('show #8');
  t.match(shown, /Landing +approved, and server has yet to land the work/);
  t.notMatch(shown, 'abcdef', 'show puts our own lines in words');

  for (const { next } of all) {
    const command = `supercode() { "${process.execPath}" "${BINARY}" "$@"; }; ${next}`;
    execFileSync('sh', ['-c', command], { cwd: project.root, input: 'Euros' });
  }
  t.strictSame(kinds(await ada.call('attention')), [
    'late Late',
    'late Asks, and is late',
    'finding Never starts',
  ]);
});

void t.test(
  'a clone with no settings knows of the dispatcher, its reviewer and its budget',
  async (t) => {
    const clock = new Clock(t);
    const report = 'w complete "$SUPERCODE_CARD"';
    const { server, laptop, meet } = await fleetOf(t, {
      land: undefined,
      reviewer: 'critic',
      approve: 'person',
      budget: { per_card: 1 },
      workers: {
        coder: { command: script(report) },
        spender: { command: script('w spend 2; exit 1') },
        critic: { command: script(`note reviewing; await passed; ${report}`) },
      },
    });
    const id = await server.add('Reviewed');
    await server.add('Costly', { assignee: 'spender' });
    const bothList = (...wanted: string[]) =>
      until(`both clones list ${wanted.join()}`, async () => {
        await meet();
        const lists = [await server.call('attention'), await laptop.call('attention')];
        return lists.every((list) => kinds(list).join() === wanted.join());
      });
    await server.noted(`${id} reviewing`);
    await bothList('budget Costly');
    t.equal((await laptop.card(id)).status, 'review');
    server.open('passed');
    await bothList('review Reviewed', 'budget Costly');

    await server.idle();
    await server.call('stop');
    const quiet = async () =>
      (await laptop.call('attention')).filter((i) => i.kind === 'dispatcher');
    await laptop.add('For a person', { assignee: 'ada' });
    t.strictSame(await quiet(), []);
    clock.advance(HOUR / 2);
    t.match((await quiet())[0]?.reason, 'on server has gone quiet, and 1 card waits for it');
  },
);

void t.test('a full lane is listed while it keeps the dispatcher idle', async (t) => {
  const workers = { coder: { command: script('note began; await end') } };
  const site = await Site.open(t, { default_worker: 'coder', workers });
  site.write(
    'BOARD.md.workflow.yaml',
    'lanes: { Todo: todo, Doing: { status: running, limit: 1 }, QA: { status: review, limit: 1 }, Done: done }',
  );
  const stops = async () =>
    (await site.call('attention')).filter(({ kind }) => kind === 'dispatcher');
  const mine = await site.add('Mine', { status: 'Doing', assignee: 'ada' });
  const id = await site.add('Waits');
  await site.add('Waits too');
  t.strictSame(await stops(), [], 'not with dispatching off');
  await site.call('dispatching', { state: 'on' });
  const reason = /^Doing is at its limit of 1 card, so no worker starts on 2 cards/;
  matches(t, await stops(), [{ id: null, reason, next: 'supercode workflow board --lane Doing' }]);
  await site.call('goto', { id: mine, status: 'QA' });
  matches(t, await stops(), [{ title: 'QA' }], 'the lane where the work would end');
  await site.call('complete', { ids: [mine] });
  await site.noted(`${id} began`);
  t.strictSame(await stops(), [], 'not while a worker fills it');
});
