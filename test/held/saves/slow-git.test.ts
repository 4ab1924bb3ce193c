import { execFileSync } from 'node:child_process';
import t from 'tap';
import { temporaryFolder } from '../../support/folders.js';
import { matches } from '../../support/matches.js';
import { Project, idOf } from '../../support/project.js';
import { until } from '../../support/until.js';
import { askingGit, spyingOnGit } from './slow-git.js';

t.test('no caller waits while git is asked whether it made a change', async (t) => {
  const project = await askingGit(t);
  await project.json(['comment', idOf(2), 'Meanwhile', '--as', 'agent']);
  const { skipped } = await project.json('dispatch --dry-run');
  matches(t, skipped, [{ reason: /git/ }, { reason: /git/ }]);

  t.notMatch(project.read(), 'Report', 'the file stays as it is');
  matches(t, await project.run(['claim', idOf(1), '--as', 'agent']), {
    code: 1,
    stderr: /older text/,
  });
  project.write('gate', '');
  await until('it is merged', () => project.read().includes('Report'));
  t.match(project.read(), /Report[^]*Typed[^]*Meanwhile/);
  await project.json(['claim', idOf(1), '--as', 'agent']);
});

t.test('the save is still merged if the owner dies before the answer', async (t) => {
  const project = await askingGit(t);
  await project.json(['comment', idOf(2), 'Meanwhile', '--as', 'agent']);
  process.kill(await project.ownerPid(), 'SIGKILL');
  project.write('gate', '');
  t.strictSame(await project.json('check'), []);
  await until('it is merged', () => project.read().includes('Report'));
  t.match(project.read(), /Report[^]*Typed[^]*Meanwhile/);
});

t.test('saves that come while git is asked are judged in their order', async (t) => {
  const project = await askingGit(t);
  project.edit('Typed', 'Typed, and more');
  await project.json('list');
  project.write('gate', '');
  await until('both are merged', () => project.read().includes('Report'));
  t.strictSame(project.read().match(/Report|Typed.*/g), ['Report', 'Typed, and more']);
});

t.test('a save of the settings runs no git while the index is as it was', async (t) => {
  const project = new Project(t, temporaryFolder(t));
  execFileSync('git', ['init', '-q'], { cwd: project.root });
  await project.json('init', spyingOnGit(project, `echo >> "${project.path('calls')}"`));
  await project.json('list');
  const calls = project.read('calls');
  project.write('.supercode/kanban/dispatch.yaml', 'queues: [first]');
  t.match((await project.run('create A --queue second --as ada')).stderr, /it has first/);
  t.equal(project.read('calls'), calls);
});
