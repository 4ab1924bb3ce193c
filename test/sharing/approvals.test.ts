// An approval lands the work, in whichever clone it is given.
import t from 'tap';
import { script } from '../support/dispatch.js';
import { LAND, commitTo, fleetOf, quickFleetOf } from '../support/fleet.js';
import { Repo } from '../support/git.js';
import { matches } from '../support/matches.js';
import { until } from '../support/until.js';

t.test('an approval by verb or by hand lands once, and only then frees what waits', async (t) => {
  const fleet = await quickFleetOf(t, { land: script(`await "$SUPERCODE_CARD.go"; ${LAND}`) });
  const { server, laptop, remote } = fleet;
  const first = await laptop.add('First');
  const second = await laptop.add('Second', { parent: [first] });
  const third = await laptop.add('Third', { parent: [second], assignee: 'ada' });
  await fleet.inReview(first);
  matches(t, await laptop.run(['complete', first]), {
    code: 0,
    stderr: /once server has landed it/,
  });
  matches(t, await laptop.card(first), { status: 'review', landing: true });
  await fleet.meet();
  matches(t, await server.card(second), { status: 'todo' });
  server.open(`${first}.go`);
  matches(t, await fleet.settles(first, 'done'), { landing: false });
  t.notMatch(laptop.read(), /Approved to land/);

  await fleet.inReview(second);
  laptop.edit('status: review', 'status: done');
  matches(t, await laptop.card(second), { workflow_status: 'done', landing: true });
  matches(t, await laptop.run(['claim', third]), { code: 1 });
  await fleet.meet();
  await server.killOwner();
  server.open(`${second}.go`);
  await fleet.settles(second, 'done');
  matches(t, await laptop.card(third), { status: 'ready' });
  t.strictSame(fleet.landings(), [`${first} landed`, `${second} landed`]);
  t.match(remote.show(`${second}.txt`, 'main'), /^\d+\n$/);
});

t.test('nothing else is an approval', async (t) => {
  const fleet = await quickFleetOf(t);
  const { server, laptop } = fleet;
  const forced = await laptop.add('Forced');
  await fleet.inReview(forced);
  await laptop.call('complete', { ids: [forced], force: true });
  await fleet.settles(forced, 'done');

  const early = await laptop.add('Closed before its review was known');
  await laptop.call('sync');
  const url = new Repo(laptop.root).git('remote', 'get-url', 'origin');
  const setUrl = (to: string) => new Repo(laptop.root).git('remote', 'set-url', 'origin', to);
  setUrl(`${url}/away`);
  await server.call('sync');
  await server.becomes(early, 'review');
  await server.idle();
  await server.call('sync');
  await laptop.call('complete', { ids: [early] });
  setUrl(url);
  await fleet.meet();
  matches(t, await server.card(early), { status: 'review', landing: false });
  server.edit(/(was known\n)status: review/, '$1status: archived');
  matches(t, await fleet.settles(early, 'archived'), { landing: false });

  const stale = await laptop.add('Approved in an earlier round');
  await fleet.inReview(stale);
  setUrl(`${url}/away`);
  laptop.edit(/(earlier round\n)status: review/, '$1status: done');
  await server.call('request-changes', { id: stale, text: 'More, please' });
  await server.becomes(stale, 'review');
  await server.idle();
  await server.call('sync');
  setUrl(url);
  matches(t, await fleet.settles(stale, 'review'), { landing: false });
  t.strictSame(fleet.landings(), []);
});

t.test(
  'a branch that has moved goes back to review, and a failure pauses everywhere',
  async (t) => {
    const fleet = await fleetOf(t, {
      land: script(`[ -e "$OUT/green" ] || { echo Red; exit 1; }; ${LAND}`),
    });
    const { server, laptop } = fleet;
    const id = await laptop.add('Card');
    await fleet.inReview(id);
    const { workspace } = await server.call('show', { id });
    const moved = new Repo(workspace!.path).commit('more.txt', 'unseen\n');
    await laptop.call('complete', { ids: [id] });
    await fleet.settles(id, 'review');
    t.match(laptop.read(), `at ${moved.slice(0, 12)}`);
    t.match(laptop.read(), /its branch has moved/);

    await laptop.call('complete', { ids: [id] });
    matches(t, await fleet.settles(id, 'blocked'), { paused: { reason: /exited 1: Red/ } });
    t.strictSame(fleet.landings(), []);
    matches(t, await laptop.json('attention'), [
      { kind: 'failure', next: `supercode workflow complete ${id}` },
    ]);
    server.open('green');
    await laptop.call('complete', { ids: [id] });
    await fleet.settles(id, 'done');
    t.equal(fleet.remote.tip('main'), moved);
  },
);

t.test('"not yet" is tried again, holds nothing up and becomes a finding', async (t) => {
  const fleet = await quickFleetOf(t, {
    max_parallel: 1,
    findings: { landing_waiting: 0 },
    land: script(`[ -e "$OUT/$SUPERCODE_CARD.go" ] || { note later; exit 75; }; ${LAND}`),
  });
  const { server } = fleet;
  const slow = await server.add('Slow');
  await fleet.inReview(slow);
  matches(t, await server.json(['complete', slow]), [
    { card: { status: 'review', landing: true } },
  ]);
  const quick = await server.add('Quick');
  server.open(`${quick}.go`);
  await server.becomes(quick, 'review');
  matches(t, await server.json(['complete', quick]), [{ card: { status: 'done' } }]);
  await until('it is a finding', async () =>
    /landing_waiting/.test(JSON.stringify(await server.json('findings'))),
  );
  await until('it says why', async () => /not yet/.test((await server.run(['why', slow])).stdout));
  server.open(`${slow}.go`);
  await server.becomes(slow, 'done');
  t.strictSame(fleet.landings(), [`${quick} landed`, `${slow} landed`]);
});

t.test(
  'with on_conflict: rework, a conflict goes back to the worker, within the limit',
  async (t) => {
    const coder = {
      command: script(`cat > "$OUT/brief"; await go; ${commitTo('code.txt')}`),
      workspace: 'worktree',
      on_success: 'complete',
    };
    const fleet = await quickFleetOf(t, {
      on_conflict: 'rework',
      review_limit: 2,
      workers: { coder },
    });
    const { server, seed } = fleet;
    const id = await server.add('Card');
    await until('the worker has begun', () => server.lines('brief').length > 0);
    seed.commit('code.txt', 'one\nother\n');
    seed.git('push', '-q', 'origin', 'main');
    server.open('go');
    matches(t, await server.becomes(id, 'blocked'), {
      paused: { reason: /conflicts .* "code.txt"/ },
    });
    t.match(server.lines('brief').join('\n'), /conflicts with the default branch in "code.txt"/);
    t.strictSame(await server.outcomes(id), [
      'completed',
      'changes_requested',
      'completed',
      'gave_up',
    ]);
  },
);

t.test('after a conflict in landing, the advice is to send the card back', async (t) => {
  const fleet = await fleetOf(t, { land: script('echo It conflicts with main; exit 1') });
  const { server } = fleet;
  const id = await server.add('Card');
  await server.becomes(id, 'review');
  await server.idle();
  await server.run(['complete', id]);
  await server.becomes(id, 'blocked');
  t.match((await server.call('why', { id })).reasons[0]?.fix, `request-changes ${id} TEXT`);
  const next = `supercode workflow request-changes ${id} 'Resolve the conflicts'`;
  matches(t, await server.call('attention'), [{ kind: 'conflict', next }]);
  await server.call('request-changes', { id, text: 'Resolve the conflicts' });
  await until('it has run again', () => server.lines().length === 2);
  await server.becomes(id, 'review');
});

t.test('with land_from_clones off, another clone only closes the card', async (t) => {
  const coder = { command: script('w complete $SUPERCODE_CARD') };
  const fleet = await quickFleetOf(t, {
    land_from_clones: false,
    approve: 'person',
    workers: { coder },
  });
  const id = await fleet.laptop.add('Card');
  await fleet.inReview(id);
  matches(t, await fleet.laptop.json(['complete', id]), [
    { card: { status: 'done', landing: false } },
  ]);
  await fleet.meet();
  await until('it is told', () =>
    fleet.server.notices().some(({ message }) => /without landing/.test(message)),
  );
  t.strictSame(fleet.landings(), []);
});

t.test("a landing that loses a race with the owner's own git is tried again", async (t) => {
  const lose = `touch "$OUT/lost"; echo "error: cannot lock ref 'refs/remotes/origin/board'"; exit 1`;
  const fleet = await fleetOf(t, { land: script(`[ -e "$OUT/lost" ] || { ${lose}; }; ${LAND}`) });
  const { laptop } = fleet;
  const [id, dropped] = [
    await laptop.add('Card'),
    (await laptop.json('create Dropped --as lee')).id,
  ];
  matches(t, await laptop.json(['why', id]), { reasons: [{ reason: /dispatcher on server/ }] });
  await fleet.inReview(id);
  await fleet.inReview(dropped);
  const asked = await fleet.server.supercode(['message', 'send', 'lee', 'Which?', '--as', 'coder']);
  matches(t, asked, { code: 0 }, "a card's author in another clone can be written to");
  await laptop.call('complete', { ids: [id, dropped] });
  matches(t, await laptop.run(['cancel', dropped]), { code: 0, stderr: /had not landed/ });
  await fleet.settles(id, 'done');
  t.strictSame(fleet.landings(), [`${id} landed`]);
});

t.test('`why` does not send a person to the machine that they are on', async (t) => {
  const { laptop, server } = await fleetOf(t);
  await server.stop();
  const id = await laptop.add('Card');
  matches(t, await laptop.call('why', { id }), { reasons: [{ fix: /on server has the rest/ }] });
  laptop.configure({ machine: 'server' });
  matches(t, await laptop.call('why', { id }), { reasons: [{ fix: /That is this machine/ }] });
});
