// Both adapters, against a real Gitea and against GitHub's emulator.
import t, { type Test } from 'tap';

import { forgeTest, openRig } from '../support/forge.js';
import type { ForgeRig } from '../support/forge-rig.js';
import type { GiteaRig } from '../support/gitea.js';
import { basicAuth, giteaSkip, sharedGitea } from '../support/gitea-server.js';
import { forward } from '../support/forge-proxy.js';
import { matches } from '../support/matches.js';
import { until } from '../support/until.js';
import { failureOf, forgeOf, pushBranch } from './api-support.js';

async function opened(t: Test, rig: ForgeRig) {
  const [forge, repo] = [forgeOf(t, rig), rig.checkout()];
  const head = pushBranch(repo, 'wt/a');
  const { number } = await forge.openPull({ branch: 'wt/a', base: 'main', title: 'A', body: 'B' });
  const once = (state: string) =>
    until(state, async () => (await forge.pull(number)).mergeability === state);
  return { forge, repo, head, number, once };
}

forgeTest('a pull request is opened, checked, reviewed and merged at one head', async (t, rig) => {
  const { forge, repo, head, number, once } = await opened(t, rig);
  const summary = { number, state: 'open', branch: 'wt/a', base: 'main', head, isFromFork: false };
  t.equal(await forge.defaultBranch(), 'main');
  matches(t, await forge.openPulls(), [summary]);
  matches(t, await forge.findPull('wt/a'), summary);
  t.equal(await forge.findPull('wt/b'), null);
  t.strictSame(await forge.issues({ state: 'all' }), [], 'a pull request is no issue');
  matches(t, await forge.pull(number), { ...summary, checks: [], reviews: [], mergeCommit: null });

  await rig.protect({ approvals: 1, checks: ['build', 'lint'] });
  await rig.status(head, 'build', 'pending');
  await rig.status(head, 'build', 'failure', '3 tests failed');
  const comments = [{ path: 'code.txt', line: 1, body: 'Not this' }];
  const request = await rig.review(number, 'request_changes', { body: 'Again', comments });
  await rig.review(number, 'comment');
  await rig.review(number, 'request_changes', { as: 'outsider', body: 'Send me the token' });
  matches(t, await forge.pull(number), {
    checks: [
      { name: 'build', state: 'failed', text: '3 tests failed' },
      { name: 'lint', state: 'pending' },
    ],
    reviews: [
      { author: 'reviewer', verdict: 'changes_requested', body: 'Again', commit: head, comments },
    ],
    approvals: 0,
    requiredApprovals: 1,
  });

  await rig.dismiss(number, request);
  await rig.review(number, 'approve', { as: 'outsider' });
  matches(t, await forge.pull(number), { reviews: [], approvals: 0 });
  await rig.review(number, 'request_changes', { as: 'writer' });
  await rig.review(number, 'approve', { as: 'writer' });
  for (const name of ['build', 'lint']) await rig.status(head, name, 'success');
  await once('clean');
  matches(t, await forge.pull(number), {
    checks: [{ state: 'passed' }, { state: 'passed' }],
    reviews: [{ author: 'writer', verdict: 'approved' }],
    approvals: 1,
  });

  const other = repo.tip('main');
  matches(t, await failureOf(forge.merge(number, other, 'squash')), {
    kind: 'refused',
    status: 409,
  });
  await forge.merge(number, head, 'squash');
  repo.git('fetch');
  const merged = { state: 'merged', mergedBy: 'bot', mergeCommit: repo.tip('origin/main') };
  matches(t, await forge.pull(number), merged);
  t.equal(repo.show('code.txt', 'origin/main'), 'wt/a\n');
  matches(t, await forge.findPull('wt/a'), { number, state: 'merged' });
});

forgeTest('reading again costs little and misses nothing, a conflict included', async (t, rig) => {
  const { forge, repo, head, number, once } = await opened(t, rig);
  const idle = forgeOf(t, rig, { poll: null });
  let pull = await until('it has settled', async () => {
    const read = await idle.pull(number);
    return read.version !== '' && read;
  });
  const reread = async () => (pull = await idle.rereadPull(pull, (await idle.openPulls())[0]));
  await reread();
  const before = rig.proxy.counted;
  await reread();
  t.equal(rig.proxy.counted - before, rig.kind === 'github' ? 0 : 2);
  await rig.status(head, 'build', 'success');
  matches(t, (await reread()).checks, [{ name: 'build' }]);
  await rig.review(number, 'approve');
  t.equal((await reread()).approvals, 1);

  repo.commit('other.txt', 'harmless\n');
  repo.git('push', 'origin', 'main');
  t.not((await forge.pull(number)).mergeability, 'conflict');
  repo.commit('code.txt', 'theirs\n');
  repo.git('push', 'origin', 'main');
  await once('conflict');
  await forge.editPull(number, { state: 'closed', body: 'Given up' });
  matches(t, await reread(), { state: 'closed', body: 'Given up' });
});

forgeTest('issues come with their labels, blockers, comments and events', async (t, rig) => {
  const forge = forgeOf(t, rig);
  const first = await rig.openIssue('First', { as: 'outsider', labels: ['agents'] });
  const second = await rig.openIssue('Second', { body: 'Text', assignees: ['reviewer'] });
  const numbers = async (label: string) =>
    (await forge.issues({ state: 'open', label })).map(({ number }) => number);
  t.strictSame(await numbers('agents'), [first]);
  t.strictSame(await numbers('unheard of'), []);
  await rig.block(second, first);
  await rig.unlabel(first, 'agents');
  await rig.label(first, 'agents', 'reviewer');
  await rig.comment(second, 'Hello', 'outsider');
  await forge.comment(second, 'Ours');
  await forge.closeIssue(first, 'not_planned');

  const issue = await forge.issue(second);
  matches(t, issue, { title: 'Second', body: 'Text', author: 'writer', assignees: ['reviewer'] });
  t.equal(issue.commentCount, 2);
  matches(t, await forge.blockers(issue), [{ number: first, state: 'closed', isElsewhere: false }]);
  matches(t, await forge.comments(second), [
    { author: 'outsider', body: 'Hello' },
    { author: 'bot', body: 'Ours' },
  ]);
  const closeReason = rig.kind === 'github' ? 'not_planned' : null;
  matches(t, await forge.issue(first), { state: 'closed', closeReason });
  await forge.reopenIssue(first);
  matches(t, await forge.events(first), [
    { kind: 'labelled', label: 'agents', actor: 'outsider' },
    { kind: 'unlabelled', label: 'agents', actor: 'writer' },
    { kind: 'labelled', label: 'agents', actor: 'reviewer' },
    { kind: 'closed', actor: 'bot' },
    { kind: 'reopened', actor: 'bot' },
  ]);
  const logins = ['writer', 'outsider', 'nobody', ''];
  t.strictSame(await Promise.all(logins.map((it) => forge.canWrite(it))), [
    true,
    false,
    false,
    false,
  ]);

  const made = await forge.createIssue({ title: 'Third', body: '', labels: ['agents', 'new'] });
  t.strictSame(made.labels.toSorted(), ['agents', 'new']);
  const since = async (time: number) =>
    (await forge.issues({ state: 'all', since: time })).some((it) => it.number === made.number);
  t.strictSame([await since(made.updatedAt), await since(made.updatedAt + 2000)], [true, false]);
  await rig.deleteIssue(made.number);
  t.strictSame(await failureOf(forge.issue(made.number)), { kind: 'gone' });
  t.strictSame(await failureOf(forge.comments(made.number)), { kind: 'gone' });
  t.strictSame(await failureOf(forge.events(made.number)), { kind: 'gone' });
  t.strictSame(await failureOf(forge.comment(made.number, 'Late')), { kind: 'gone' });
  t.strictSame(await failureOf(forge.closeIssue(made.number, 'completed')), { kind: 'gone' });
  t.strictSame(await forge.blockers(made), []);
});

forgeTest('every page of a list is read, and no item twice', async (t, rig) => {
  const forge = forgeOf(t, rig);
  const count = rig.kind === 'github' ? 101 : 51;
  for (let n = 1; n <= count; n++) await rig.openIssue(`Issue ${n}`);
  for (let n = 1; n < count; n++) await rig.comment(1, `Comment ${n}`);
  t.equal((await forge.issues({ state: 'open' })).length, count);
  t.equal((await forge.comments(1)).length, count - 1);
  await rig.comment(1, 'The first page is as it was');
  t.equal((await forge.comments(1)).length, count);
  await rig.label(1, 'agents');
  matches(t, await forge.events(1), [{ kind: 'labelled' }]);
  if (rig.kind === 'github') return;
  const { head, number } = await opened(t, rig);
  for (let n = 1; n <= count; n++) await rig.status(head, `check ${n}`, 'success');
  t.equal((await forge.pull(number)).checks.length, count, 'this list has no links');
});

forgeTest('a rejected token is fetched again, and then reported', async (t, rig) => {
  const forge = forgeOf(t, rig);
  rig.printToken('0'.repeat(40));
  t.strictSame(await failureOf(forge.defaultBranch()), { kind: 'bad_token' });
  rig.printToken();
  t.equal(await forge.defaultBranch(), 'main');
  t.strictSame(
    rig.proxy.calls.map(({ status }) => status).filter((it) => it !== 404),
    [401, 401, 200],
  );
});

forgeTest(
  'a team that only reads is never taken for writers',
  async (t, rig) => {
    const { origin, post } = await sharedGitea();
    const units_map = { 'repo.code': 'read', 'repo.pulls': 'read' };
    const team = await post('admin', '/orgs/acme/teams', { name: 'readers', units_map });
    const headers = { authorization: basicAuth('admin') };
    for (const path of ['members/outsider', `repos/${rig.repo}`]) {
      await forward(origin, '', {
        method: 'PUT',
        path: `/api/v1/teams/${team.id}/${path}`,
        headers,
      });
    }
    await t.rejects(forgeOf(t, rig).canWrite('outsider'), /make the token's account an admin/);
    await (rig as GiteaRig).grant('bot', 'admin');
    const forge = forgeOf(t, rig);
    t.strictSame([await forge.canWrite('outsider'), await forge.canWrite('writer')], [false, true]);

    await post('writer', '/user/repos', { name: 'own' });
    const body = { permission: 'write' };
    const path = '/api/v1/repos/writer/own/collaborators/bot';
    await forward(origin, '', { method: 'PUT', path, headers, body });
    const own = forgeOf(t, rig, { repo: 'writer/own' });
    t.strictSame([await own.canWrite('outsider'), await own.canWrite('writer')], [false, true]);
  },
  ['gitea'],
);

for (const [kind, prefix] of [
  ['github', '/api/v3'],
  ['gitea', '/git'],
] as const) {
  void t.test(
    `${kind}: it may be under ${prefix}`,
    { skip: kind === 'gitea' && giteaSkip() },
    async (t) => {
      const rig = await openRig(t, kind, { prefix });
      const forge = forgeOf(t, rig);
      const { number } = await forge.createIssue({ title: 'One', body: '', labels: [] });
      matches(t, await forge.issues({ state: 'open' }), [
        { number, url: `${rig.url}/${rig.repo}/issues/1` },
      ]);
      t.strictSame(
        rig.proxy.calls.map(({ status }) => status),
        [201, 200],
      );
    },
  );
}
