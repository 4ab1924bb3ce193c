import { renameSync } from 'node:fs';
import t, { type Test } from 'tap';
import { Home } from '../../board/home/paths.js';
import { LocalState } from '../../board/state/local-state.js';
import { addRemote, cloneOf, newRepo } from '../support/git.js';
import { Project, newProject } from '../support/project.js';

async function twoHomes(t: Test, init: string) {
  const repo = newRepo(t);
  repo.commit('code.js', 'one\n');
  const remote = addRemote(t, repo);
  const here = new Project(t, repo.root);
  await here.json(init);
  await here.json('sync');
  const other = cloneOf(t, remote);
  const there = new Project(t, other.root);
  await there.json(init);
  const client = await there.connect();
  const publish = async (title: string) => {
    await client.call('create', { title });
    await client.call('sync');
  };
  return { remote, other, here, publish };
}

t.test('a read says when the last fetch is old, and --fresh fetches or fails', async (t) => {
  const { remote, here, publish } = await twoHomes(t, 'init --branch board');
  await here.stop();
  t.match((await here.run('status')).stdout, /git +not checked yet \(`sync` checks now\)\n/);
  await publish('Overnight');
  const state = new LocalState(new Home(here.path('.supercode')).state, () => {});
  const fetchedAt = state.counter('fetched:default')!;
  t.ok(Date.now() - fetchedAt < 240_000, 'the time of the fetch outlasts its owner');
  state.write(() => state.setCounter('fetched:default', fetchedAt - 9 * 3_600_000));
  state.close();

  renameSync(remote.root, here.path('.git/away'));
  t.match(await here.run('list --json'), {
    code: 0,
    stdout: /^\[\]/,
    stderr: /^warning: the board was last fetched over 9 hours ago\. Add --fresh.*\n$/,
  });
  await here.json('create Offline');
  t.match((await here.run('sync')).stderr, 'cannot push to origin');
  t.match(await here.run('list --fresh --json'), {
    code: 1,
    stdout: /not_fetched/,
    stderr: /cannot fetch from origin: .*not appear to be a git repo/,
  });

  renameSync(here.path('.git/away'), remote.root);
  t.match(await here.run('board --fresh'), { code: 0, stdout: /Overnight/, stderr: /^$/ });
  t.equal((await here.run('list')).stderr, '');
  await here.json('sync');

  remote.write('hooks/pre-receive', '#!/bin/sh\n[ -e "$0.open" ]\n', 0o755);
  remote.write('hooks/pre-receive.open', '');
  await publish('Later');
  renameSync(remote.path('hooks/pre-receive.open'), remote.path('hooks/closed'));
  const client = await here.connect();
  await client.call('create', { title: 'Mine' });
  t.equal((await client.call('list', { fresh: true })).length, 4, 'a read needs no right to push');
  await here.stop();
  t.type((await here.json('status --fresh')).owner.pid, 'number');
});

t.test('--fresh pulls no code, and fails only if the board is behind it', async (t) => {
  const { other, here, publish } = await twoHomes(t, 'init --commit');
  other.commit('code.js', 'two\n');
  other.git('push');
  t.strictSame(await here.json('list --fresh'), []);
  await publish('After the code');
  t.match(await here.run('list --fresh'), { code: 1, stderr: /more than the board.*sync/ });
  t.equal(here.read('code.js'), 'one\n');
});

t.test('--fresh says so if the board is not shared', async (t) => {
  t.match(await (await newProject(t)).run('stats --fresh'), { code: 0, stderr: /not shared/ });
});
