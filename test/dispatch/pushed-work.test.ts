import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import t from 'tap';
import { script } from '../support/dispatch.js';
import { commitTo, quickFleetOf } from '../support/fleet.js';
import { Repo, cloneOf, isolateGit } from '../support/git.js';
import { BINARY } from '../support/project.js';
import { until } from '../support/until.js';

isolateGit();

const coder = (text: string) => ({
  coder: { command: script(text), workspace: 'worktree', on_success: 'review' },
});
const tipOf = (remote: Repo, branch: string) =>
  remote.git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
const pushed = (remote: Repo, branch: string) =>
  until(`${branch} is pushed`, () => tipOf(remote, branch), 30_000);

t.test('work is reviewed by its diff in another clone, lands, and is swept', async (t) => {
  const work = `git branch -m renamed; printf 'a\\033[2Jb\\n' > a.txt; ${commitTo('a.txt')}
    w request-review "$SUPERCODE_CARD"; w context "$SUPERCODE_CARD" > "$OUT/brief"; await exit`;
  const fleet = await quickFleetOf(t, { push_work: true, workers: coder(work) });
  const { seed, remote, server, laptop, meet } = fleet;
  rmSync(laptop.path('.supercode/kanban/dispatch.yaml'));
  const clone = new Repo(laptop.root);
  const newBase = seed.commit('before.txt', 'x\n');
  seed.git('push');
  new Repo(server.root).git('pull');
  const id = await server.add('Write');
  const branch = `wt/${id}`;
  const head = await pushed(remote, branch);
  await meet();

  clone.write('.git/info/attributes', '* diff=own\n');
  for (const key of ['diff.external', 'diff.own.textconv']) clone.git('config', key, 'false');
  const state = () => [
    readFileSync(clone.path('.git/index'), 'hex'),
    clone.git('for-each-ref', 'refs/heads/main', 'refs/remotes/origin/main', 'refs/heads/wt'),
    clone.status(),
  ];
  const before = state();
  const shown = await laptop.call('diff', { id });
  t.has(shown, { head, base: newBase, source: 'remote' }, 'while the worker is still running');
  t.strictSame(shown.total, { files: 1, additions: 2, deletions: 0 });
  t.strictSame(
    shown.commits.map(({ commit, author, subject }) => [commit, author, subject]),
    [[head, 'Coder', 'Work']],
  );
  t.match(shown.files[0]?.patch, '+a\x1b[2Jb\n');
  t.match((await laptop.run(['diff', id])).stdout, '+a\\u001b[2Jb\n');
  t.strictSame(state(), before, 'the checkout is as it was');
  t.match(server.lines('brief').join('\n'), `workflow diff ${id}`);
  server.open('exit');
  await fleet.inReview(id);

  seed.git('fetch');
  seed.git('switch', branch);
  const further = seed.commit('fix.txt', 'fix\n');
  seed.git('push');
  t.match((await laptop.run(['diff', id, '--stat'])).stderr, `review at ${head.slice(0, 12)}`);
  await laptop.call('complete', { ids: [id] });
  await fleet.settles(id, 'review');
  await until('it is offered again', async () => {
    await meet();
    return further.startsWith((await laptop.call('diff', { id })).reviewed ?? '-');
  });
  t.strictSame(fleet.landings(), [], 'further commits send it back to review');
  t.strictSame((await server.call('gc')).branches, { removed: [], kept: [] });

  seed.git('switch', 'main');
  seed.commit('after.txt', 'x\n');
  seed.git('push');
  await laptop.call('complete', { ids: [id] });
  await fleet.settles(id, 'done');
  t.equal(remote.show('fix.txt', 'main'), 'fix\n');
  await until('the rebased work is pushed', () => tipOf(remote, branch) === remote.tip('main'));
  t.strictSame((await server.call('gc')).branches.removed, [{ task_id: id, branch }]);
  t.equal(tipOf(remote, branch), '');
});

t.test('a push that fails is a finding, outlasts the owner, and overwrites nobody', async (t) => {
  const settings = { push_work: true, findings: { push_failing: 0 } };
  const { seed, remote, server, laptop, inReview } = await quickFleetOf(t, settings);
  const refusal = '#!/bin/sh\ncase $1 in */wt/*) echo closed >&2; exit 1;; esac\n';
  const hook = remote.write('hooks/update', refusal, 0o755);
  const failure = async () =>
    (await server.call('findings')).find(({ kind }) => kind === 'push_failing')?.message;
  const id = await server.add('Write');
  const branch = `wt/${id}`;
  await inReview(id);
  t.match(await until('a finding', failure), /is not pushed: .*closed/);
  await t.rejects(laptop.call('diff', { id }), { code: 'not_pushed', message: /it is on server/ });
  t.equal((await server.call('diff', { id })).source, 'worktree');
  await server.killOwner();
  rmSync(hook);
  await until('the finding clears', async () => !(await failure()));
  t.equal((await laptop.call('diff', { id })).head, tipOf(remote, branch));

  seed.git('fetch');
  seed.git('switch', branch);
  const theirs = seed.commit('theirs.txt', 'x\n');
  seed.git('push');
  const worktree = new Repo((await server.call('show', { id })).workspace?.path ?? '');
  worktree.commit('ours.txt', 'x\n');
  await server.call('comment', { id, text: 'Mended' });
  t.match(await until('a finding', failure), /someone else's commits/);
  await server.call('complete', { ids: [id], force: true });
  t.match((await server.call('gc')).branches.kept, [{ branch, reason: /not on "main"/ }]);
  t.equal(tipOf(remote, branch), theirs);
  await server.json(`archive ${id}`);
  await until('it is given up', async () => !(await failure()), 30_000);
});

t.test(
  'another home goes on from the pushed work, and no card chooses a protected branch',
  async (t) => {
    const settings = { push_work: true, failure_limit: 1, default_worker: 'coder' };
    const workers = coder(`${commitTo('a.txt')}; await exit; exit 1`);
    const { remote, server, laptop, meet } = await quickFleetOf(t, { ...settings, workers });
    const main = remote.tip('main');
    const ids = [await server.add('One'), await server.add('Two')];
    await until('both run', async () => (await server.call('dispatching')).running.length === 2);
    for (const [at, id] of ids.entries()) {
      await until('it has a worktree', async () => (await server.call('show', { id })).workspace);
      await server.json(`set ${id} Branch ${['main', 'board'][at]}`);
    }
    server.open('exit');
    const [id = '', other = ''] = ids;
    const first = await pushed(remote, `wt/${id}`);
    await pushed(remote, `wt/${other}`);
    t.equal(remote.tip('main'), main);
    t.notMatch(remote.git('ls-tree', '--name-only', 'board'), 'a.txt');

    const third = await server.add('Three', { branch: 'board' });
    t.match((await server.becomes(third, 'blocked')).paused?.reason, "is a board's branch");

    await server.call('dispatching', { state: 'off' });
    await server.json(`set ${id} Branch wt/${id}`);
    await server.json(`unblock ${id}`);
    await meet();
    laptop.configure({ ...settings, workers: coder(commitTo('b.txt')) });
    await laptop.call('dispatch');
    await until('more is pushed', () => tipOf(remote, `wt/${id}`) !== first);
    t.equal(remote.tip(`wt/${id}^`), first);
    t.equal((await server.call('diff', { id })).total.files, 2, 'not its own outdated worktree');
  },
);

t.test('a diff is bounded, applies, and is paged on a terminal only', async (t) => {
  const { seed, remote, laptop } = await quickFleetOf(t);
  seed.commit('old.txt', 'same\n'.repeat(20));
  seed.git('push');
  seed.git('switch', '-c', 'feature');
  seed.git('mv', 'old.txt', 'new é.txt');
  seed.git('rm', '-q', 'code.txt');
  execFileSync('ln', ['-s', 'z.txt', seed.path('code.txt')]);
  seed.write('big.txt', 'x'.repeat(3_000_000));
  seed.write('z.txt', 'diff --git a/x b/x\r\n');
  seed.git('add', '.');
  seed.git('commit', '-m', 'Change all');
  seed.git('push', 'origin', 'feature');
  const id = await laptop.add('Look', { branch: 'feature', no_start: true });
  const { files, truncated } = await laptop.call('diff', { id });
  t.strictSame(
    files.map(({ path, status, patch }) => [path, status, patch?.includes(path) ?? null]),
    [
      ['big.txt', 'added', null],
      ['code.txt', 'modified', true],
      ['new é.txt', 'renamed', true],
      ['z.txt', 'added', true],
    ],
  );
  t.ok(truncated);

  new Repo(laptop.root).git('config', 'core.pager', 'sed s/^/paged:/');
  const { stdout, stderr } = await laptop.run(['diff', id]);
  t.match(stderr, 'up to 1 MiB of a file');
  const fresh = cloneOf(t, remote);
  fresh.git('apply', fresh.write('.git/work.patch', stdout));
  t.equal(fresh.read('z.txt'), 'diff --git a/x b/x\r\n');
  t.notMatch(stdout, 'paged:');
  // util-linux's `script` gives the command a real terminal.
  const skip = spawnSync('script', ['-qec', 'true', '/dev/null']).status !== 0;
  const command = `"${process.execPath}" "${BINARY}" workflow diff ${id} --stat`;
  const env = { ...process.env, TERM: 'xterm', GIT_PAGER: undefined };
  const onTerminal = spawnSync('script', ['-qec', command, '/dev/null'], { cwd: laptop.root, env });
  t.match(String(onTerminal.stdout), 'paged:4 files changed', 'on a terminal', { skip });
});

t.test('sync returns only once a slow push of work has ended', async (t) => {
  const fleet = await quickFleetOf(t, { push_work: true, workers: coder(commitTo('a.txt')) });
  const { remote, server } = fleet;
  const hook = '#!/bin/sh\ncase "$1" in refs/heads/wt/*) sleep 2;; esac\n';
  writeFileSync(remote.path('hooks/update'), hook, { mode: 0o755 });
  const id = await server.add('Write');
  await server.call('wait', { id, query: 'status:review' });
  await server.call('sync');
  t.not(tipOf(remote, `wt/${id}`), '');
});
