import fc from 'fast-check';
import t from 'tap';
import type { CardJson } from '../../board/contract/results.js';
import type { UpdateJson } from '../../board/contract/update-verbs.js';
import { atOnce } from '../../board/model/work.js';
import { LocalState } from '../../board/state/local-state.js';
import { BACKINGS } from '../support/backings.js';
import { Site, script } from '../support/dispatch.js';
import { matches } from '../support/matches.js';
import { boardOf, idOf, newProject, refusal } from '../support/project.js';

const stored = (cards: CardJson[]) =>
  cards.map(({ id, revision, lane }) => `${id} ${revision} ${lane}`).toSorted();

t.test('update', async (t) => {
  const project = await newProject(t);
  for (const [board, settings] of Object.entries(BACKINGS)) {
    await t.test(`on ${board}`, async (t) => {
      const client = await project.connect({ board });
      const call = client.call.bind(client);
      await call('init', settings);
      const add = async (title: string, more = {}) => (await call('create', { title, ...more })).id;
      const card = async (id: string) => (await call('show', { id })).task;
      const everything = async () => stored(await call('list', { archived: true }));
      const last = await add('Last', { label: ['api', 'Old'], body: '## Tasks\n- [ ] Step' });
      const first = await add('First', { label: ['API'] });
      const other = await add('Other', { body: '## Acceptance\n- [ ] Works' });
      await call('link', { parent: first, child: last });
      const before = await everything();
      const takenBack = async (why: string) => {
        await call('undo');
        t.strictSame(await everything(), before, `one undo takes back ${why}`);
      };

      const input = {
        where: 'label:api',
        assignee: '@ada',
        priority: 'high',
        due: '2031-01-05',
        add_label: ['q3', 'api'],
        remove_label: ['old'],
        set: ['Estimate=a=b', 'queue=urgent'],
        status: 'review',
      };
      const preview = await call('update', { ...input, dry_run: true });
      t.strictSame(await everything(), before, 'a dry run changes nothing');
      t.strictSame(await call('update', input), preview, 'and lists what is then changed');
      t.strictSame(
        preview.map(({ id }) => id),
        [last, first],
      );
      matches(t, await card(last), {
        assignee: 'ada',
        priority: 2,
        labels: ['api', 'q3'],
        status: 'review',
        fields: { Estimate: 'a=b', Queue: 'urgent' },
      });
      t.strictSame((await card(first)).labels, ['API', 'q3']);
      t.strictSame(await call('update', input), [], 'repeating it changes nothing');
      await takenBack('fields and a move');

      await t.rejects(
        call('update', { ids: [first, last, other, 'nope'], status: 'done', priority: 1 }),
        {
          message: new RegExp(
            `^3 cards cannot.*no card nope.*${last} has 1 open subtask.*${other} has 1 unticked`,
          ),
        },
      );
      t.equal(
        await refusal(call('update', { ids: [first, other], set: ['name=twin'] })),
        'name_taken',
      );
      t.strictSame(await everything(), before, 'a refusal changes nothing');

      await call('update', { where: '-title:other', status: 'done', archive: true });
      matches(t, await card(last), {
        workflow_status: 'done',
        archived: true,
        progress: { done: 1 },
      });
      t.strictSame(
        (await call('show', { id: last })).events.slice(-2).map(({ kind }) => kind),
        ['completed', 'archived'],
        'its blocker and its subtask were done first',
      );
      await takenBack('completing and archiving');
    });
  }
});

t.test('what is refused outright, and what is printed', async (t) => {
  const project = await newProject(t, boardOf('One', 'Two'));
  const text = project.read();
  for (const [words, error] of [
    ['--assignee ada', /needs ids or a query/],
    [`${idOf(1)} --dry-run`, /nothing to change/],
    ['--where -lable:x --archive', /Did you mean "label"/],
    [`${idOf(1)} --set estimate`, /is not KEY=VALUE/],
    [`${idOf(1)} ${idOf(2)} --assignee ada --set due=soon`, /^error: Due: "soon" is not a time/],
    [`${idOf(1)} --status finnished`, /is not a status/],
  ] as const) {
    t.match(await project.run(`update ${words}`), { code: 2, stderr: error }, words);
  }
  t.match(await project.run('update --where label:x --archive'), {
    code: 0,
    stderr: /no card matches/,
  });
  t.equal(
    (await project.run(`update ${idOf(1)} ${idOf(2)} --where two --priority 2 --dry-run`)).stdout,
    `${idOf(2)}  Two (priority: 0 → 2)\nWould update 1 card\n`,
  );
  t.equal(project.read(), text);
});

t.test('it does what `set` does to each card in turn', async (t) => {
  // Each sample has two copies of these five cards, one for each way.
  const idIn = (copy: number, number: number) => idOf(copy * 10 + number);
  const cardsOf = (copy: number) =>
    [
      `todo\nMilestone: ${idIn(copy, 4)}`,
      `done\nMilestone: ${idIn(copy, 4)}\nBlocked by: ${idIn(copy, 1)}`,
      'review\nPaused: yes',
      'review',
      `cancelled\nBlocked by: ${idIn(copy, 4)}`,
    ].map((rest, at) => `## ${idIn(copy, at + 1)} — Copy ${copy}\nstatus: ${rest}\n\n`);
  const setting = fc.constantFrom<[string, string | number]>(
    ...['todo', 'running', 'review', 'done', 'archived'].map((to): [string, string] => [
      'status',
      to,
    ]),
    ['milestone', 3],
    ['blocked by', 5],
  );
  const numbers = fc.shuffledSubarray([1, 2, 3, 4, 5], { minLength: 2 });
  const samples = fc.sample(fc.tuple(numbers, setting), { seed: 5, numRuns: 24 });
  const text = samples.flatMap((_, at) => [...cardsOf(2 * at), ...cardsOf(2 * at + 1)]).join('');
  const client = await (await newProject(t, text)).connect();
  const stateOf = async (copy: number) =>
    (await client.call('list', { archived: true, sort: 'id' }))
      .filter(({ title }) => title === `Copy ${copy}`)
      .map((card) => [
        card.status,
        card.workflow_status,
        card.paused,
        card.parents.length,
        card.members,
      ]);
  const isAllowed = (write: Promise<unknown>) => write.then(Boolean, () => false);
  const verdicts = new Set<boolean>();
  for (const [at, [some, [field, given]]] of samples.entries()) {
    const [one, other] = [2 * at, 2 * at + 1];
    const valueIn = (copy: number) => (typeof given === 'number' ? idIn(copy, given) : given);
    const ids = some.map((number) => idIn(one, number));
    const together = await isAllowed(
      client.call('update', { ids, set: [`${field}=${valueIn(one)}`] }),
    );
    let inTurn = true;
    for (const id of some.map((number) => idIn(other, number)))
      inTurn &&= await isAllowed(client.call('set', { id, field, value: valueIn(other) }));
    verdicts.add(together);
    t.strictSame(
      together && (await stateOf(one)),
      inTurn && (await stateOf(other)),
      `${field}=${given} on ${some.join()}`,
    );
  }
  t.equal(verdicts.size, 2, 'some are allowed, and some refused');
});

t.test(
  'a write larger than the history that is kept can be undone, after a restart too',
  async (t) => {
    const titles = Array.from({ length: 1300 }, (_, at) => `Card ${at}`);
    const project = await newProject(t, boardOf(...titles));
    const text = project.read();
    const [client, small] = [await project.connect(), await project.connect({ board: 'small' })];
    await small.call('init', {});
    await small.call('create', { title: 'Elsewhere' });
    const change = { assignee: 'ada', priority: 1, due: '2031-01-05', add_label: ['x'] };
    t.equal((await client.call('update', { where: 'is:open', ...change })).length, titles.length);
    await project.stop();
    const state = new LocalState(project.path('.supercode/local-state.db'), () => {});
    atOnce(state.pruning(Date.now() / 1000));
    state.close();
    await client.call('undo');
    t.equal(project.read(), text);
    t.match((await small.call('undo')).summary, /Elsewhere/);
  },
);

t.test('each card that has to land gets a run of its own, and is waited for', async (t) => {
  const site = await Site.open(t, {
    default_worker: 'coder',
    land: script('test -e "$OUT/$SUPERCODE_CARD"'),
    workers: { coder: { command: ['true'], on_success: 'review' } },
  });
  const ids = [await site.add('Lands'), await site.add('Fails')];
  site.open(ids[0]!);
  await site.call('dispatching', { state: 'on' });
  for (const id of ids) await site.becomes(id, 'review');
  const { code, stdout } = await site.run(['update', ...ids, '--status', 'done', '--json']);
  t.equal(code, 1);
  t.strictSame(
    JSON.parse(stdout).map(({ error }: UpdateJson) => error?.code),
    [undefined, 'not_landed'],
  );
  t.strictSame(
    [(await site.card(ids[0]!)).status, (await site.card(ids[1]!)).status],
    ['done', 'blocked'],
  );
});
