// The workflow file's rules, limits and requests, as verbs meet them.
import { writeFileSync } from 'node:fs';
import t from 'tap';
import { workflowPathOf } from '../../board/backings/workflow-file/place.js';
import type { Client } from '../../board/client/typed-client.js';
import type { ErrorJson } from '../../board/model/errors.js';
import { BACKINGS } from '../support/backings.js';
import { matches } from '../support/matches.js';
import { newProject } from '../support/project.js';
import { until } from '../support/until.js';
import { TEAM_WORKFLOW } from '../support/workflow-file.js';

const project = await newProject(t);
project.write('.supercode/kanban/dispatch.yaml', 'settle: 0\n');

async function open(board: string, workflow: string, config: object = {}) {
  const client = await project.connect({ board });
  const ask = client.call.bind(client);
  const { path, backing } = await ask('init', {
    ...('backing' in config ? {} : { document: `${board}.md` }),
    ...config,
  });
  writeFileSync(workflowPathOf({ path, isFolder: backing === 'files' }), workflow);
  const as =
    (actor: string): Client['call'] =>
    (verb, input) =>
      ask(verb, input as never, { actor });
  const [ada, bob] = [as('ada'), as('bob')];
  const add = async (more: object = {}) => (await ada('create', { title: 'Card', ...more })).id;
  const card = async (id: string) => (await ada('show', { id })).task;
  return { as, ada, bob, add, card };
}

/** The refusal of a call, or of the first card in its answer. */
async function stop(call: Promise<unknown>): Promise<Partial<ErrorJson>> {
  const answer = await call.catch((error: { toJSON(): ErrorJson }) => ({ error: error.toJSON() }));
  return ([answer].flat()[0] as { error?: ErrorJson }).error ?? {};
}

const FULL = { code: 'lane_full', say: 'Doing is at its limit of 2 cards.' };
const LEADS = { code: 'against_rule', say: 'Only a lead ships.', hint: /request-state/ };

for (const [board, config] of Object.entries(BACKINGS)) {
  const { as, ada, bob, add, card } = await open(board, TEAM_WORKFLOW, config);

  t.test(`${board}: the third card is refused at Doing's limit`, async (t) => {
    const [one, two, id] = [await add(), await add(), await add()];
    matches(t, await stop(bob('update', { ids: [one, two, id], status: 'Doing' })), FULL);
    await bob('claim', { id: one });
    await bob('goto', { id: two, status: 'Doing' });
    for (const call of [
      () => bob('claim', { id }),
      () => bob('claim', {}),
      () => ada('goto', { id, status: 'running' }),
      () => bob('set', { id, field: 'lane', value: 'Doing' }),
      () => bob('create', { title: 'New', status: 'Doing' }),
    ])
      matches(t, await stop(call()), FULL, String(call));
    t.match((await bob('why', { id })).reasons[0]!.reason, 'Doing is at its limit of 2');
    await bob('goto', { id, status: 'Design' });
    matches(t, await stop(bob('goto', { id, status: 'Doing' })), FULL, 'from a lane of its status');
    await ada('goto', { id: two, status: 'Design' });
    await bob('goto', { id, status: 'Doing' });
    matches(t, await stop(ada('undo', {})), FULL, 'the room that a move left has been taken');
    t.equal((await card(two)).lane, 'Design');
    t.equal((await bob('claim', { id: await add(), force: true })).lane, 'Doing');
    matches(t, await ada('check', {}), [{ code: 'lane_over_limit', message: /3 cards/ }]);
    await ada('update', { where: 'is:open', status: 'cancelled' });
  });

  t.test(`${board}: no verb ships for someone who is not a lead`, async (t) => {
    const [id, weekly] = [await add(), await add({ every: '1w' })];
    const milestone = await add({ is_milestone: true });
    const member = await add({ milestone, status: 'Shipped' });
    await ada('archive', { ids: [member] });
    await bob('set', { id, field: 'Lands from', value: 'box (abcdef)' });
    matches(t, await stop(bob('request-review', { id })), { say: 'Open a pull request first.' });
    await bob('request-review', { id, pr: 'https://example.com/1' });
    await bob('set', { id, field: 'Lands from', value: 'box (abcdef)' });
    project.write('done.csv', 'Title,Status\nOld,Done\n');
    const { revision } = await card(id);
    for (const call of [
      () => bob('complete', { ids: [id], force: true }),
      () => bob('complete', { ids: [id] }),
      () => bob('goto', { id, status: 'done', force: true }),
      () => bob('set', { id, field: 'status', value: 'Shipped' }),
      () => bob('set', { id, field: 'Approved to land', value: 'abcdef' }),
      () => bob('update', { ids: [id], set: ['lane=Shipped'] }),
      () => bob('create', { title: 'New', status: 'Shipped', force: true }),
      () => bob('complete', { ids: [weekly] }),
      () => bob('complete', { ids: [milestone] }),
      () => bob('unarchive', { id: member }),
    ])
      matches(t, await stop(call()), LEADS, String(call));
    t.equal((await stop(bob('import', { path: 'done.csv' }))).say, LEADS.say);
    t.equal((await card(id)).revision, revision);
    t.match((await bob('why', { id })).reasons[0]!.reason, /workflow.yaml:11\): Only a lead ships/);
    t.notMatch((await ada('why', { id })).reasons[0]!.reason, 'Only a lead');
    const part = await add({ subtask_of: id });
    t.strictSame(await stop(bob('complete', { ids: [part] })), {}, 'a subtask is in no lane');
    await ada('complete', { ids: [id, milestone], force: true });
    t.equal((await card(id)).lane, 'Shipped');
  });

  t.test(`${board}: a request reaches the lead, and its outcome the asker`, async (t) => {
    const asker = as(`asker-${board}`);
    const requests = async (call: Client['call']) =>
      (await call('attention', {})).filter(({ kind }) => kind === 'request');
    const told = async () =>
      (await asker('message inbox', {})).map(({ envelope: { from, body } }) => `${from}: ${body}`);
    const id = await add();
    const reason = 'It is tested.\n\nTwice.';
    const asked = await asker('request-state', { id, state: 'shipped', reason });
    matches(t, asked, { lane: 'Ready', request: { state: 'Shipped', reason } });
    matches(t, await requests(ada), [
      {
        id,
        reason: /asks to move it to Shipped: It is tested/,
        next: RegExp(`goto ${id} Shipped`),
      },
    ]);
    t.strictSame(await requests(bob), []);
    t.equal((await stop(bob('decline', { id }))).code, 'against_rule');
    t.equal((await ada('decline', { id, reason: 'Not yet' })).request, null);
    matches(t, await told(), [/^ada: .* is declined:\n\nNot yet$/]);
    await asker('request-state', { id, state: 'done', reason: 'Now?' });
    await ada('complete', { ids: [id] });
    matches(t, await told(), [/declined/, /^ada: .* is granted/]);
    t.strictSame([await requests(ada), (await card(id)).fields], [[], {}]);
  });
}

t.test('a rule with a `from` has no way round', async (t) => {
  const rules = `lanes:
  Backlog: triage
  Ready: todo
  Held: { status: todo, paused: true }
  Doing: running
  QA: review
  Shipped: done
rules:
  - { from: Backlog, to: Ready, by: [ada] }
  - { from: Doing, to: Ready, by: [ada] }
  - { from: Shipped, to: Ready, by: [ada] }
  - { from: QA, by: [ada] }
`;
  const { bob, add } = await open('origins', rules);
  const only = { code: 'against_rule', say: 'Only ada may make that move.' };
  const [idea, shipped] = [await add({ triage: true }), await add({ status: 'Shipped' })];
  matches(t, await stop(bob('goto', { id: idea, status: 'todo' })), only);
  await bob('cancel', { ids: [idea] });
  matches(t, await stop(bob('reopen', { ids: [idea] })), only, 'cancel and reopen');
  await bob('archive', { ids: [shipped] });
  matches(t, await stop(bob('reopen', { ids: [shipped] })), only, 'archive and reopen');
  const id = (await bob('create', { title: 'A new card comes from no lane' })).id;
  await bob('claim', { id });
  matches(t, await stop(bob('pause', { id })), only, 'pause and resume');
  await bob('request-review', { id });
  await bob('pause', { id });
  matches(t, await stop(bob('complete', { ids: [id] })), only, 'from a pause');

  const milestone = await add({ is_milestone: true });
  await add({ milestone, status: 'Shipped' });
  t.strictSame(await stop(bob('comment', { id: milestone, text: 'Due for review' })), {});
  matches(t, await stop(bob('complete', { ids: [milestone] })), only, 'a milestone in review');

  const expiring = await add();
  await bob('claim', { id: expiring, ttl: '0.05' });
  await until('an expired claim goes back all the same', async () => {
    return (await bob('show', { id: expiring })).task.lane === 'Ready';
  });
});

t.test('`require` sees the edits of the same change, and the links of the card', async (t) => {
  const rules = `rules:
  - { to: running, require: "has:assignee -label:frozen" }
  - { to: done, require: "has:result subtasks:>0 status:review" }
  - { to: cancelled, require: "view:gone" }
`;
  const { bob, add } = await open('conditions', rules);
  const [frozen, id] = [await add({ label: ['frozen'], priority: 9 }), await add()];
  t.equal((await bob('claim', {})).id, id, '`claim` passes over a card that is held');
  t.match((await stop(bob('claim', {}))).message, `${frozen} cannot go to Running`);
  await bob('update', {
    ids: [frozen],
    status: 'doing',
    assignee: 'bob',
    remove_label: ['frozen'],
  });
  await add({ subtask_of: id, status: 'done' });
  const complete = (result?: string) => stop(bob('complete', { ids: [id], result }));
  t.equal((await complete('Early')).code, 'against_rule');
  await bob('request-review', { id });
  t.match((await complete()).say, 'has:result');
  t.strictSame(await complete('Works'), {});
  t.match((await stop(bob('cancel', { ids: [frozen] }))).say, /cannot be run.*no view "gone"/);
});

t.test('a refusal exits 1 and prints what the rule says', async (t) => {
  const ran = await project.run('create New --status done --board files --as bob --json');
  matches(t, ran, { code: 1, stderr: /Only a lead ships\. .*request-state/ });
  matches(t, JSON.parse(ran.stdout), { error: LEADS });
});

t.test('a claim gives way to the move that its holder asked for, and to no other', async (t) => {
  const { as, ada, add, card } = await open('claimed', TEAM_WORKFLOW);
  const [id, holder] = [await add(), as('dee')];
  await holder('claim', { id });
  const ship = () => stop(ada('goto', { id, status: 'Shipped' }));
  await as('cy')('request-state', { id, state: 'Shipped', reason: 'Looks done' });
  matches(t, await ship(), { code: 'already_claimed' });
  await holder('request-state', { id, state: 'Design', reason: 'Unclear' });
  matches(t, await ship(), { code: 'already_claimed' });
  t.match((await project.run(`goto ${id} Design --board claimed`)).stdout, '(running, in Design)');
  const asking = `request-state ${id} --state Shipped --reason Done --as dee --board claimed`;
  t.match((await project.run(asking)).stdout, '(running, in Design) to Shipped:');
  t.strictSame(await ship(), {});
  matches(t, await card(id), { lane: 'Shipped', request: null, run: null });
});

t.test('a hand edit stands, `check` says what it broke, and it meets a request', async (t) => {
  const { ada, bob, add, card } = await open('hand', TEAM_WORKFLOW, { layout: 'lanes' });
  const [asked] = [await add({ title: 'Asked' }), await add({ status: 'Shipped' })];
  await bob('claim', { id: await add() });
  await bob('request-state', { id: asked, state: 'Shipped', reason: 'Please' });
  project.edit('## Doing\n', '## Doing\n\n- [ ] Two\n', 'hand.md');
  matches(t, await stop(bob('claim', {})), FULL, 'a typed card counts');
  project.edit('## Doing\n', '## Doing\n\n- [ ] Three\n', 'hand.md');
  project.write('hand.md', `${project.read('hand.md')}\n## QA\n\n- [ ] No PR\n`);
  project.edit('- [ ] Asked', '- [x] Asked', 'hand.md');
  matches(t, await card(asked), { lane: 'Shipped', request: null });
  t.strictSame(
    (await ada('check', {}))
      .map(({ message }) => /Only a lead|pull request|limit/.exec(message)![0])
      .toSorted(),
    ['Only a lead', 'limit', 'pull request'],
  );
  await until('its lines are gone', () => !project.read('hand.md').includes('Move requested'));
  t.match(project.read('hand.md'), 'The request of bob to move this card to Shipped is granted.');
  matches(t, await bob('message inbox', {}), [{ envelope: { body: /is granted/ } }]);
});

t.test('`check` judges a hand edit by the lane that it left', async (t) => {
  const rules = `  - { from: Ready, to: Shipped, by: [], say: Test it first. }
  - { from: Design, require: "has:assignee", say: Name a designer. }
`;
  const workflow = TEAM_WORKFLOW.replace(/(?<=rules:\n)[^]*/, rules);
  const { ada, add } = await open('from', workflow, { layout: 'sections' });
  await add({ title: 'Skipped' });
  await add({ title: 'Tested', status: 'QA' });
  await add({ title: 'Drawn', status: 'Design' });
  project.edit('Skipped\nstatus: todo', 'Skipped\nstatus: done', 'from.md');
  project.edit('status: review', 'status: done', 'from.md');
  project.edit('Lane: Design', 'Lane: Doing', 'from.md');
  matches(t, await ada('check', {}), [
    { code: 'rule_broken', message: /from Ready to Shipped.*Test it first/ },
    { code: 'rule_broken', message: /from Design to Doing.*Name a designer/ },
  ]);
});

t.test('`board` names the rule that holds the card above the next', async (t) => {
  const rule = '  - { to: Doing, require: "label:ok", say: Label it. }\n';
  const { bob, add } = await open('next', TEAM_WORKFLOW + rule);
  const [held, id] = [await add(), await add({ label: ['ok'] })];
  matches(t, (await bob('board', {})).next, { id, reason: `${held} is held by a rule: Label it.` });
});
