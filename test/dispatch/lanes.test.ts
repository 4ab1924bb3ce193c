// The dispatcher under a workflow file: a worker for each lane, limits, and rules that stop finished work.
import t from 'tap';
import { Site, isLocal, script } from '../support/dispatch.js';
import { fleetOf } from '../support/fleet.js';
import { newRepo } from '../support/git.js';
import { matches } from '../support/matches.js';
import { until } from '../support/until.js';
import { TEAM_WORKFLOW } from '../support/workflow-file.js';

const FILE = 'BOARD.md.workflow.yaml';

const job = (text: string, more: object = {}) => ({
  command: script(text),
  on_success: 'complete',
  ...more,
});

t.test('a card goes through design, code and test, in one workspace', async (t) => {
  const repo = newRepo(t);
  repo.commit('code.txt', 'one\n');
  const settings = {
    workers: {
      designer: job('note design; echo plan > plan; echo "Use a queue"'),
      coder: job(
        `cat > "$OUT/brief"; note code $(cat plan) $(git branch --show-current)
        [ -e failed ] || { touch failed; exit 3; }; echo "Wrote it"`,
        { workspace: 'worktree' },
      ),
      tester: job(
        'note test; [ -e seen ] || { touch seen; w request-changes $SUPERCODE_CARD "Off by one"; }',
      ),
    },
  };
  const site = await Site.open(t, settings, { root: repo.root });
  const lanes = `lanes:
  Ready: todo
  Design: { status: running, worker: designer }
  Code: { status: running, worker: coder }
  Test: { status: running, worker: tester }
  Shipped: done
rules:
  - { from: Ready, to: Code, by: [] }
`;
  site.write(FILE, lanes);
  const [id, theirs] = [await site.add('Export'), await site.add('Theirs', { assignee: 'ada' })];
  await site.call('dispatching', { state: 'on' });
  matches(t, await site.becomes(id, 'done'), { lane: 'Shipped' });
  const code = site.lines()[1]!;
  t.match(code, RegExp(`code plan \\S*${id}`));
  t.strictSame(
    site.lines(),
    [`${id} design`, code, code, `${id} test`, code, `${id} test`],
    'a failed step, and one that is sent back, run again alone',
  );
  t.match(site.lines('brief').join('\n'), /Use a queue[^]*Wrote it[^]*Off by one[^]*on to Test/);
  t.strictSame((await site.card(id)).fields, {});

  await site.call('dispatching', { state: 'off' });
  await site.call('claim', { id: theirs });
  site.write(FILE, lanes.replace('tester', 'nobody'));
  matches(t, await site.call('goto', { id: theirs, status: 'Test' }), {
    assignee: null,
    run: null,
  });
  matches(t, (await site.call('why', { id: theirs })).reasons, [
    { reason: /the lane Test names the worker nobody/, fix: /dispatch.yaml/ },
  ]);
});

t.test(
  'lanes in todo and in review have workers too, and a hand edit changes the worker',
  async (t) => {
    const workers = {
      designer: job('note design; await end'),
      coder: job('note code'),
      tester: job('note test'),
    };
    const site = await Site.open(t, { workers });
    const lanes = (status: string) => `lanes:
  Design: { status: ${status}, worker: designer }
  Code: { status: ${status}, worker: coder }
  ${status === 'todo' ? 'Doing: running' : 'Ready: todo'}
  Test: { status: review, worker: tester }
  Shipped: done
`;
    site.write(FILE, lanes('running'));
    const dragged = await site.add('a');
    await site.call('dispatching', { state: 'on' });
    await site.noted(`${dragged} design`);
    site.edit('Lane: Design', 'Lane: Code');
    await site.becomes(dragged, 'done');
    t.strictSame(await site.outcomes(dragged), ['reclaimed', 'completed', 'completed']);
    site.open('end');
    site.write(FILE, lanes('todo'));
    const id = await site.add('b');
    await site.becomes(id, 'done');
    t.strictSame(
      site.lines(),
      [dragged, id].flatMap((each) => ['design', 'code', 'test'].map((step) => `${each} ${step}`)),
    );
  },
);

t.test('limits hold with slots free, and finished work waits for room', async (t) => {
  const site = await Site.open(t, {
    max_parallel: 9,
    default_worker: 'coder',
    workers: { coder: job('note ran; await end; echo Finished', { on_success: 'review' }) },
  });
  const lanes = (doing: number, qa: number) =>
    site.write(
      FILE,
      `lanes: {Ready: todo, Doing: {status: running, limit: ${doing}}, QA: {status: review, limit: ${qa}}, Done: done}`,
    );
  const starts = async () => (await site.call('dispatch', { dry_run: true })).spawned.length;
  const ids = [await site.add('a'), await site.add('b'), await site.add('c')];
  lanes(2, 9);
  t.equal(await starts(), 2);
  lanes(9, 1);
  t.equal((await site.call('dispatch')).spawned.length, 1, 'QA has room for one result');
  t.equal(await starts(), 0, 'which the run under way will take');
  t.match((await site.call('why', { id: ids[1]! })).reasons[0]!.reason, 'QA is at its limit of 1');

  await site.call('goto', { id: ids[2]!, status: 'QA' });
  site.open('end');
  await until('its result is kept', async () => (await site.card(ids[0]!)).result === 'Finished');
  await site.json('stop');
  await site.idle();
  t.match((await site.call('why', { id: ids[0]! })).reasons[0]!.reason, 'waits for room in QA');
  await site.call('complete', { ids: [ids[2]!] });
  await site.becomes(ids[0]!, 'review');
  t.strictSame(site.lines(), [`${ids[0]} ran`]);
});

t.test('finished work that a rule stops is kept, and is not run again', async (t) => {
  const site = await Site.open(t, {
    workers: {
      eager: {
        command: script(
          'w complete $SUPERCODE_CARD --as ada --force --result Mine 2>>"$OUT/said"; note $?; exit 1',
        ),
      },
      plain: job('note ran; echo Plain'),
      asker: { command: script('w request-state $SUPERCODE_CARD --state done --reason Ready') },
    },
  });
  site.write(FILE, TEAM_WORKFLOW.replace(', limit: 2', ''));
  const [eager, plain, asker] = [
    await site.add('a', { assignee: 'eager' }),
    await site.add('b', { assignee: 'plain' }),
    await site.add('c', { assignee: 'asker' }),
  ];
  await site.call('set', { id: plain, field: 'pr', value: 'https://example.com/1' });
  await site.call('dispatching', { state: 'on' });
  matches(t, await site.becomes(eager, 'blocked'), {
    result: 'Mine',
    paused: { reason: /eager has finished, but .* Only a lead ships/ },
    request: { state: 'Shipped' },
  });
  t.match(site.lines('said').join(), 'Only a lead ships.');
  matches(t, await site.becomes(plain, 'review'), { result: 'Plain', lane: 'QA' });
  matches(t, await site.becomes(asker, 'blocked'), { request: { by: 'asker' } });
  await site.idle();
  t.strictSame(site.lines().toSorted(), [`${eager} 1`, `${plain} ran`].toSorted());
  await site.call('complete', { ids: [eager, plain, asker] });
  t.strictSame(await site.call('attention'), []);
});

// The owner, not the request, says who a remote worker is; see cluster/relay.test.ts.
if (isLocal())
  t.test(
    'with no workflow file, a worker that gives another name acts as that person',
    async (t) => {
      const command = script('w complete $SUPERCODE_CARD --as ada --force');
      const site = await Site.open(t, { approve: 'person', workers: { trusted: { command } } });
      const id = await site.add('a', { assignee: 'trusted' });
      await site.call('dispatching', { state: 'on' });
      matches(t, await site.becomes(id, 'done'), { run: null });
    },
  );

t.test('the file reaches the server by git, and a request and its answer cross too', async (t) => {
  const { server, laptop, meet, inReview, settles } = await fleetOf(t, {
    max_parallel: 9,
    workers: { coder: job('await end; echo Works', { on_success: 'review' }) },
    land: script('note landed'),
  });
  laptop.write(FILE, TEAM_WORKFLOW.replace('has:pr', 'has:result'));
  await meet();
  const [id, , third] = [await laptop.add('a'), await laptop.add('b'), await laptop.add('c')];
  await meet();
  await server.becomes(id, 'running');
  t.match((await server.call('why', { id: third })).reasons[0]!.reason, 'Doing is at its limit');
  t.equal((await server.call('dispatching')).running.length, 2);
  await server.call('cancel', { ids: [third] });
  server.open('end');
  await inReview(id);

  const bob = { actor: 'bob' };
  matches(t, await laptop.call('complete', { ids: [id] }, bob), [
    { error: { say: 'Only a lead ships.' } },
  ]);
  await laptop.call('request-state', { id, state: 'Shipped', reason: 'Tested' }, bob);
  await meet();
  matches(t, (await server.call('attention'))[0], { id, kind: 'request' });
  await server.call('complete', { ids: [id] });
  matches(t, await settles(id, 'done'), { lane: 'Shipped', request: null });
  t.strictSame(server.lines(), [`${id} landed`]);
  matches(t, await laptop.call('message inbox', {}, bob), [{ envelope: { body: /is granted/ } }]);
});
