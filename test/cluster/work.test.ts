// Commits that are made on runners.
import { rmSync } from 'node:fs';
import { basename } from 'node:path';
import t, { type Test } from 'tap';
import { teamOf } from '../forge/pull-team.js';
import { Cluster, temporalSkip } from '../support/cluster.js';
import { Site, script } from '../support/dispatch.js';
import { LAND, commitTo } from '../support/fleet.js';
import { type Repo, addRemote, cloneOf, isolateGit, newRepo } from '../support/git.js';
import { GitHubRig } from '../support/github.js';
import { until } from '../support/until.js';

isolateGit();
const skip = temporalSkip();

async function shop(t: Test, settings: (pool: string) => object) {
  const cluster = await Cluster.open(t);
  const repo = newRepo(t);
  repo.commit('base.txt', 'base\n');
  const remote = addRemote(t, repo);
  const all = { engine: cluster.engine, repos: { names: { shop: '.' } } };
  const place = { root: repo.root, init: 'init --no-commit' };
  const site = await Site.open(t, { ...all, ...settings(cluster.pool) }, place);
  await site.call('dispatching', { state: 'on' });
  const runner = (workers: object, pool = cluster.pool) =>
    cluster.runner({ pool, max_parallel: 4, repos: { shop: remote.root }, workers });
  return { site, repo, remote, runner, pool: cluster.pool };
}

const filesIn = (repo: Repo, ref: string) => repo.git('ls-tree', '--name-only', ref).split('\n');
const runs = (text: string) => ({ command: script(text) });

function whyPaused(site: Site, id: string) {
  const comment = async () =>
    (await site.call('show', { id })).comments.find(({ author }) => author === 'supercode')?.body;
  return until(`${id} is paused`, comment, 60_000);
}

t.test('work is retried and reviewed elsewhere, lands, and is swept', { skip }, async (t) => {
  const { site, repo, remote, runner, pool } = await shop(t, (pool) => ({
    reviewer: 'critic',
    approve: 'person',
    land: script(LAND),
    workers: {
      coder: { pool, workspace: 'worktree' },
      critic: { pool: `${pool}-review` },
    },
  }));
  const setup = script('note setup');
  const first = runner({ coder: { setup, ...runs(`${commitTo('one.txt')}; await fail; exit 1`) } });
  const critic = `note "sees $(echo *)"; w diff "$SUPERCODE_CARD" && w complete "$SUPERCODE_CARD"`;
  runner({ critic: runs(critic) }, `${pool}-review`);
  const id = await site.add('Write', { assignee: 'coder' });
  await site.noted(`${id} setup`);
  await until('diff shows the live run', async () => (await site.call('diff', { id })).total.files);
  const drained = first.kill('SIGTERM');
  await until('it drains', () => /drain/i.test(first.output));
  site.open('fail');
  await drained;

  const finish = `cat > "$OUT/brief"; ${commitTo('two.txt')}; w complete "$SUPERCODE_CARD"`;
  runner({ coder: runs(finish) });
  await site.noted(`${id} sees base.txt one.txt two.txt`);
  await site.idle();
  t.equal((await site.card(id)).status, 'review');
  t.equal((await site.call('diff', { id })).total.files, 2);
  t.notMatch(site.lines('brief').join('\n'), site.root);
  t.equal(remote.git('branch', '--list', 'wt/*'), '', "no runner moves the card's branch");

  await site.call('complete', { ids: [id] });
  await site.becomes(id, 'done');
  t.strictSame(filesIn(remote, 'main'), ['base.txt', 'one.txt', 'two.txt']);
  await site.idle();
  t.equal((await site.call('gc')).branches.removed.length, 3);
  t.equal(remote.git('for-each-ref', 'refs/supercode/attempts', 'refs/supercode/bases'), '');
  t.equal(repo.git('branch', '--list', 'wt/*'), '');
});

t.test('no card is done without its commits', { skip }, async (t) => {
  const policy = { workspace: 'worktree', on_success: 'complete' };
  const { site, repo, remote, runner } = await shop(t, (pool) => ({
    workers: { coder: { pool, ...policy }, next: { pool, ...policy } },
  }));
  const work = `[ -e a.txt ] && exit; note up; await go; ${commitTo('a.txt')}
    w comment "$SUPERCODE_CARD" fine; note "comment $?"
    w complete "$SUPERCODE_CARD" --json >> "$OUT/refusal"; exit 0`;
  runner({
    coder: { setup: script('note setup'), ...runs(work) },
    next: runs('note "sees $(echo *)"'),
  });
  const id = await site.add('Write', { assignee: 'coder' });
  const next = await site.add('Build on it', { assignee: 'next', parent: [id] });
  const placed = await site.add('In place', { assignee: 'next', workspace: 'dir:.' });
  await site.noted(`${id} up`);
  const hook = remote.write('hooks/pre-receive', '#!/bin/sh\necho closed >&2; exit 1\n', 0o755);
  site.open('go');
  t.match(await whyPaused(site, id), /could not push .*closed/);
  t.match(site.lines('refusal').join(''), 'git_failed');
  t.match(await whyPaused(site, placed), "on the owner's machine");

  rmSync(hook);
  await site.call('unblock', { ids: [id] });
  await site.becomes(next, 'done');
  t.strictSame(filesIn(repo, `wt/${id}`), ['a.txt', 'base.txt']);
  t.strictSame(site.lines(), [
    `${id} setup`,
    `${id} up`,
    `${id} comment 0`,
    `${next} sees a.txt base.txt`,
  ]);
});

t.test(
  'commits that cannot be fetched are taken later, and late ones never',
  { skip },
  async (t) => {
    const policy = { workspace: 'worktree', on_success: 'complete' };
    const { site, repo, remote, runner, pool } = await shop(t, (pool) => ({
      workers: { coder: { pool, ...policy }, other: { pool: `${pool}-other`, ...policy } },
    }));
    repo.git('config', 'remote.origin.pushurl', remote.root);
    repo.git('config', 'remote.origin.url', `${remote.root}-gone`);
    runner({ coder: runs(commitTo('a.txt')) });
    runner({ other: runs('note "sees $(echo *)"') }, `${pool}-other`);
    const id = await site.add('Write', { assignee: 'coder' });
    const [ref = ''] = /refs\/supercode\/attempts\/\w+/.exec(await whyPaused(site, id)) ?? [];
    t.strictSame(filesIn(remote, ref), ['a.txt', 'base.txt']);

    repo.git('config', 'remote.origin.url', remote.root);
    await site.call('assign', { id, name: 'other' });
    await site.call('unblock', { ids: [id] });
    await site.becomes(id, 'done');
    await site.idle();
    t.strictSame(site.lines(), [`${id} sees a.txt base.txt`]);

    const late = cloneOf(t, remote);
    late.commit('late.txt', 'late\n');
    late.git('push', '--force', 'origin', `HEAD:${ref}`);
    t.match((await site.call('gc')).branches.kept, { length: 1, 0: { branch: ref } });
    t.strictSame(filesIn(repo, `wt/${id}`), ['a.txt', 'base.txt']);
  },
);

t.test('work goes to a pull request, and back to a runner', { skip }, async (t) => {
  const cluster = await Cluster.open(t);
  const rig = await GitHubRig.open(t);
  const coder = { pool: cluster.pool, workspace: 'worktree', on_success: 'complete' };
  const team = await teamOf(t, rig, { workers: { coder }, settings: { engine: cluster.engine } });
  const repos = { [basename(team.repo.root)]: rig.remote };
  cluster.runner({ repos, workers: { coder: runs(commitTo('a.txt')) } });
  const id = await team.site.add('Write');
  const first = await team.opened(id);
  await rig.status(first.head, 'ci', 'failure');
  const second = await team.opened(id, first);
  t.equal(team.repo.tip(`${second.head}^`), first.head);
  await rig.status(second.head, 'ci', 'success');
  t.has(await team.shows(id, 'merged'), { status: 'done' });
});
