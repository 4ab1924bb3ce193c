import t from 'tap';
import { trackedNames } from '../../board/home/git-index.js';
import { Home } from '../../board/home/paths.js';
import { checkoutAround } from '../../board/home/repository.js';
import { requireTrusted } from '../../board/home/trust.js';
import { temporaryFolder } from '../support/folders.js';
import { Repo, newRepo } from '../support/git.js';
import { Project } from '../support/project.js';

const NAMES = ['a', `${'deep/'.repeat(40)}file`, 'sub/.supercode/KANBAN/ztrack.json', 'zé'];

for (const hash of ['sha1', 'sha256']) {
  t.test(`every form of index is read as git reads it, with ${hash}`, async (t) => {
    const repo = new Repo(temporaryFolder(t));
    repo.git('init', `--object-format=${hash}`);
    const home = new Home(repo.path('sub/.supercode'));
    for (const name of NAMES) repo.write(name, name);
    t.doesNotThrow(() => requireTrusted(home), 'with no index, nothing is tracked');
    repo.git('add', '.');
    for (const change of ['--refresh', '--skip-worktree a', '--index-version 4', '--split-index']) {
      repo.git('update-index', ...change.split(' '));
      const names = [...trackedNames(checkoutAround(repo.root)!)].filter(Boolean);
      t.strictSame(names, NAMES, change);
      t.throws(() => requireTrusted(home), /git tracks KANBAN\/ztrack.json/);
    }
    repo.write('sub/.git/empty', '');
    t.throws(
      () => requireTrusted(home),
      /git tracks/,
      'a .git that is no repository hides nothing',
    );
    repo.write('.git/index', 'DIRC\0\0\0\x02\0\0\0\x01');
    t.throws(() => requireTrusted(home), /index cannot say/);
  });
}

t.test('with no git that works, a board does, and a tracked home is still refused', async (t) => {
  const repo = newRepo(t);
  repo.commit('code.js', '');
  repo.write('stub/git', '#!/bin/sh\necho "xcrun: error: no developer tools" >&2; exit 1\n', 0o755);
  const project = new Project(t, repo.root);
  // The native caller would look for Node on these PATHs.
  project.caller = 'node';
  const environments = [{ PATH: repo.path('stub') }, { PATH: repo.path('nothing') }];
  await project.json('init', { env: environments[0] });
  for (const env of environments) {
    await project.stop();
    t.equal((await project.json('create Shed', { env })).title, 'Shed');
  }
  await project.stop();
  repo.git('add', '--force', '.supercode/kanban');
  for (const env of environments)
    t.match(await project.run('list', { env }), { code: 1, stderr: /not trusted: git tracks/ });
});
