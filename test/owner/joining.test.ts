// Clones as CI and containers make them.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, renameSync } from 'node:fs';
import t, { type Test } from 'tap';
import { ownerEnvironment } from '../../board/home/environment.js';
import { temporaryFolder } from '../support/folders.js';
import { Repo, addRemote, cloneOf, newRepo } from '../support/git.js';
import { Project } from '../support/project.js';

const DOCUMENT = '--document docs/BOARD.md';

function partOf(t: Test, remote: Repo, ...flags: string[]): Repo {
  const clone = new Repo(temporaryFolder(t));
  clone.git('clone', ...flags, `file://${remote.root}`, '.');
  return clone;
}

t.test('no clone starts a second board', async (t) => {
  const repo = newRepo(t);
  repo.commit('docs/guide.md', 'one\n');
  repo.commit('docs/guide.md', 'two\n');
  const remote = addRemote(t, repo);
  remote.git('config', 'uploadpack.allowFilter', 'true');
  const [early, offline] = [cloneOf(t, remote), cloneOf(t, remote)];
  const first = new Project(t, repo.root);
  await first.json(`init --branch team/ours ${DOCUMENT}`);
  await first.json('create Real');
  await first.json('sync');
  repo.git('switch', '-c', 'feature');
  repo.commit('TODO.md', '# Board\n');
  repo.git('push', 'origin', 'feature');

  const shallow = partOf(t, remote, '--depth=1');
  shallow.git('config', `url.file://${remote.root}.insteadOf`, 'a "nick".name:');
  shallow.git('remote', 'set-url', 'origin', 'a "nick".name:');
  const others = [['--single-branch'], ['--depth=1', '--no-single-branch'], ['--filter=blob:none']];
  for (const clone of [shallow, early, ...others.map((flags) => partOf(t, remote, ...flags))]) {
    const state = () => [
      readdirSync(clone.path('.git')),
      clone.git('for-each-ref'),
      clone.read('.git/config'),
    ];
    const before = state();
    const ran = await new Project(t, clone.root).run(`init --commit ${DOCUMENT}`);
    t.match(ran, { code: 1, stderr: /`--branch team\/ours`/ });
    t.same(state(), before);
    t.notOk(existsSync(clone.path('.supercode')));
  }

  const ci = new Project(t, shallow.root);
  t.equal((await ci.run('init --commit --dry-run --document TODO.md')).code, 0, 'a branch of code');
  const late = new Project(t, offline.root);
  renameSync(remote.root, repo.path('.git/away'));
  t.match(await ci.run(`init --commit ${DOCUMENT}`), { code: 1, stderr: /cannot be asked/ });
  await late.json(`init --commit ${DOCUMENT}`);
  renameSync(repo.path('.git/away'), remote.root);
  t.match(await late.run('sync'), { code: 1, stderr: /team\/ours, and a push would replace it/ });
  t.equal(remote.git('ls-tree', '-r', '--name-only', 'main'), 'docs/guide.md');

  const fresh = new Project(t, cloneOf(t, remote).root);
  const join = /`supercode workflow init --commit --branch team\/ours --document docs\/BOARD.md`/;
  t.match(await fresh.run('list'), { code: 1, stderr: join }, 'a fresh clone is told how to join');
  t.match(await fresh.run('doctor'), { code: 0, stdout: join });
  t.match(await fresh.run('init --commit'), { code: 0, stderr: join });

  const refusal = {
    code: 1,
    stderr: /init --commit --branch team\/ours --document docs\/BOARD.md`/,
  };
  t.match(await ci.run('init --branch team/ours'), refusal, 'the branch has it under another name');
  t.notOk(existsSync(shallow.path('BOARD.md')));
  const second = new Project(t, early.root);
  await second.json('init');
  t.match(await second.run('init --branch team/ours'), refusal, 'also after a plain init');
  t.match(await second.json('init --branch team/ours --document BOARD.md'), { commit: true });

  await ci.json(`init --branch team/ours ${DOCUMENT}`);
  t.match(ci.read('docs/BOARD.md'), /Real/);
});

t.test('settings that come through the environment reach git', async (t) => {
  const repo = newRepo(t);
  repo.commit('code.js', 'one\n');
  const remote = addRemote(t, repo);
  repo.git('remote', 'set-url', 'origin', repo.path('alias'));
  const env = {
    GIT_CONFIG_COUNT: '3',
    GIT_CONFIG_KEY_0: `url.${remote.root}.insteadOf`,
    GIT_CONFIG_VALUE_0: repo.path('alias'),
    GIT_CONFIG_KEY_1: 'credential.helper',
    GIT_CONFIG_VALUE_1: '!true',
    GIT_CONFIG_KEY_2: 'core.hooksPath',
    GIT_CONFIG_VALUE_2: repo.path('.git/mine'),
    GIT_CONFIG_PARAMETERS: "'user.email=ci@example.com'",
  };
  repo.write('.git/mine/pre-push', '#!/bin/sh\nexit 1\n', 0o755);
  const project = new Project(t, repo.root);
  t.match(await project.run('init --commit', { env }), { code: 0, stderr: /^$/ });
  await project.json('sync', { env });
  t.equal(remote.log('%ce').at(-1), 'ci@example.com');
  const inHook = ownerEnvironment({ ...env, GIT_EXEC_PATH: '/usr/lib/git-core' });
  t.notOk('GIT_CONFIG_PARAMETERS' in inHook, "one command's -c flags do not outlive it");
});

t.test('a tracked board that is moved to be shared keeps its rules and its archive', async (t) => {
  const repo = newRepo(t);
  repo.commit('docs/my list.md', '## Todo\n\n- [ ] One\n\n## Done\n\n- [x] Two\n');
  repo.commit('docs/my list.md.workflow.yaml', 'lanes: { Todo: todo, QA: review, Done: done }\n');
  const project = new Project(t, repo.root);
  await project.json(['init', '--document', 'docs/my list.md']);
  await project.json('archive Two');
  const { stderr } = await project.run('init --branch board');
  const [, move = ''] = /`(mv .*?)`/.exec(stderr) ?? [];
  t.match(stderr, "--branch board --document 'docs/my list-shared.md'`");
  execSync(`${move} && git commit -qam Move`, { cwd: repo.root });
  const shared = ['init', '--branch', 'board', '--document', 'docs/my list-shared.md'];
  t.match(await project.run(shared), { code: 0, stderr: /^$/ });
  t.match((await project.run('lanes')).stdout, 'QA');
  t.equal((await project.run('show Two')).code, 0);

  renameSync(repo.path('docs/my list-shared.md'), repo.path('PLAN.md'));
  const alone = await project.run('init --document PLAN.md');
  t.match(
    alone.stderr,
    /rules in .*shared.md.workflow.yaml no longer apply.*PLAN.md.workflow.yaml`/,
  );
});
