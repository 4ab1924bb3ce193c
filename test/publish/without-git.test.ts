// What is answered without starting git must be what git would say.
import { appendFileSync, rmSync, symlinkSync } from 'node:fs';
import t, { type Test } from 'tap';
import { Repository } from '../../board/publish/repository.js';
import { BoardRefs } from '../../board/publish/strategy.js';
import { temporaryFolder } from '../support/folders.js';
import { type Repo, addRemote, cloneOf, isolateGit, newRepo } from '../support/git.js';

isolateGit();

/** `stopped` is the same repository, in which any call to git fails. */
async function open(repo: Repo) {
  const repository = await Repository.holding(repo.root);
  const limits = { timeoutMs: 1000, signal: AbortSignal.abort() };
  return { repository, stopped: await Repository.holding(repo.root, limits) };
}

function branchIn(repository: Repository, name: string) {
  const place = { path: repository.pathOf('BOARD.md'), isFolder: false };
  return new BoardRefs(repository, place, 'own-branch', name).read();
}

function withCommits(t: Test) {
  const repo = newRepo(t);
  return { repo, first: repo.commit('a', '1'), second: repo.commit('a', '2') };
}

t.test('refs are read from their files, loose or packed', async (t) => {
  const { repo: seed, first, second } = withCommits(t);
  const repo = cloneOf(t, addRemote(t, seed));
  const { stopped } = await open(repo);
  const steps = [
    'branch topic/one',
    'pack-refs --all',
    `update-ref refs/heads/topic/one ${first}`,
    `update-ref refs/remotes/origin/main ${first}`,
    'branch -D topic/one',
    'branch topic',
  ];
  repo.write('.git/refs/heads/main.lock', first);
  t.equal(await stopped.commitAt('HEAD'), second, 'a lock is no ref');
  t.strictSame([...stopped.folder.refFiles!.list(['refs/heads/'])!.keys()], ['refs/heads/main']);
  rmSync(repo.path('.git/refs/heads/main.lock'));
  for (const step of steps) {
    repo.git(...step.split(' '));
    const ids = stopped.folder.refFiles!.list(['refs/heads/', 'refs/remotes/origin/'])!;
    const listed = repo.git('for-each-ref', '--format=%(refname),%(objectname)');
    t.strictSame([...ids].map(String).toSorted(), listed.split('\n'), step);
  }
  t.equal(await stopped.commitAt('refs/heads/absent'), null);
  t.equal(await stopped.checkedOutBranch(), 'main');
  t.has(await branchIn(stopped, 'main'), { branch: second, worktree: repo.root });
  t.has(await branchIn(stopped, 'topic'), { branch: second, worktree: null });
  repo.git('switch', '--detach', first);
  t.equal(await stopped.checkedOutBranch(), null);
});

t.test('git is asked about unusual refs', async (t) => {
  const { repo, second } = withCommits(t);
  const { repository } = await open(repo);
  const other = temporaryFolder(t);
  repo.git('worktree', 'add', '-b', 'board', other);
  t.has(await branchIn(repository, 'board'), { branch: second, worktree: other });
  t.has(await branchIn(await Repository.holding(other), 'main'), { worktree: repo.root });

  repo.git('symbolic-ref', 'refs/heads/alias', 'refs/heads/main');
  repo.git('symbolic-ref', 'HEAD', 'refs/heads/alias');
  t.equal(await repository.checkedOutBranch(), 'main');
  t.equal(await repository.commitAt('refs/heads/alias'), second);
  rmSync(repo.path('.git/HEAD'));
  symlinkSync('refs/heads/main', repo.path('.git/HEAD'));
  t.equal(await repository.checkedOutBranch(), 'main');
});

t.test('settings are read again once any of their files has changed', async (t) => {
  const repo = newRepo(t);
  const { repository, stopped } = await open(repo);
  const setting = async (from = repository) => (await from.config()).get('a.b');
  const { GIT_CONFIG_GLOBAL } = process.env;
  t.teardown(() => void Object.assign(process.env, { GIT_CONFIG_GLOBAL }));
  process.env.GIT_CONFIG_GLOBAL = repo.path('global');
  t.equal(await setting(), undefined);
  for (const [file, value] of [
    ['global', 'one'],
    ['global', 'two'],
    ['.git/config', 'three'],
  ] as const) {
    appendFileSync(repo.path(file), `[a]\nb = ${value}\n`);
    t.equal(await setting(), value);
    t.equal(await setting(stopped), value, 'and then with no call to git');
  }
  repo.git('config', 'include.path', 'later');
  t.equal(await setting(), 'three');
  repo.write('.git/later', '[a]\nb = included\n');
  t.equal(await setting(), 'included');
});

t.test('an answer about commits is kept, unless git may see other parents', async (t) => {
  const { repo, first, second } = withCommits(t);
  const { repository, stopped } = await open(repo);
  t.equal(await repository.mergeBase(first, second), first);
  t.equal(await stopped.mergeBase(first, second), first, 'with no call to git');
  t.equal(await repository.mergeBase(second, 'main'), second);
  repo.git('reset', '--hard', first);
  t.equal(await repository.mergeBase(second, 'main'), first, 'a name can move');

  repo.git('replace', '--graft', second);
  t.equal(await repository.mergeBase(first, second), null);
  repo.git('replace', '--delete', second);
  repo.write('.git/shallow', `${second}\n`);
  t.equal(await repository.mergeBase(first, second), null);
});
