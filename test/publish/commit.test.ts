import { chmodSync, existsSync, rmSync, symlinkSync } from 'node:fs';
import t from 'tap';
import { branchToPublish } from '../../board/publish/repository.js';
import { temporaryFolder } from '../support/folders.js';
import { Repo, newRepo } from '../support/git.js';
import { until } from '../support/until.js';
import { Board, ON_DEMAND, START, repoWithBoard } from './fixture.js';

t.test('with no remote, committed is published, and unknown is not', async (t) => {
  const repo = repoWithBoard(t);
  const board = new Board(t, repo);
  t.match(board.publisher.reading(), { state: 'unknown', unpushed: null });
  await board.reaches('published');
  t.same(repo.log(), ['Dana: Start'], 'a board equal to HEAD makes no commit');

  board.verb('ada', 'Create t_1');
  t.equal(board.publisher.reading().state, 'pending');
  t.ok(board.publisher.hasWork);
  const reading = await board.reaches('published');
  t.strictSame(reading, { state: 'published', unpushed: 0, since: null, error: null });
  t.same(repo.log(), ['Dana: Start', 'ada: Create t_1']);
  t.equal(board.committedCursor, board.cursor);
  t.equal(board.publisher.warning(), null);
  // Packing follows a commit, and may still be under way.
  await t.resolves(until('no work is left', () => !board.publisher.hasWork));
  t.equal(repo.status(), '');
});

t.test('each run of edits by one author is one commit, authored by them', async (t) => {
  const repo = repoWithBoard(t);
  const board = new Board(t, repo, { timing: ON_DEMAND });
  board.verb('ada', 'Create t_1');
  board.verb('ada', 'Claim t_1');
  board.save(`${board.text}by hand\n`);
  board.verb('Eve <x>\n\u001b', 'Comment on\nt_1\0');
  board.verb('<.>', 'Pause t_1');
  board.verb('Dana', 'Complete t_1');
  await board.publisher.sync();
  t.same(repo.log('%an <%ae>: %s').slice(1), [
    'ada <ada@supercode.invalid>: Create t_1 (and 1 more edit)',
    'Dana <dana@example.com>: Edit the board',
    'Eve x <eve-x@supercode.invalid>: Comment on t_1',
    'unknown <unknown@supercode.invalid>: Pause t_1',
    'Dana <dana@example.com>: Complete t_1',
  ]);
  t.equal(repo.git('log', '-1', '--format=%b', 'HEAD~4'), '- Create t_1\n- Claim t_1\n');
  t.equal(repo.show('BOARD.md', 'HEAD~4'), `${START}Create t_1\nClaim t_1\n`);
  t.same(new Set(repo.log('%cn')), new Set(['Dana']));
});

t.test('a long backlog joins its oldest edits and credits every author', async (t) => {
  const repo = repoWithBoard(t);
  const board = new Board(t, repo, { timing: ON_DEMAND });
  for (let n = 0; n < 200; n++) board.verb(n % 2 ? 'bob' : 'ada', `Edit ${n}`);
  await board.publisher.sync();
  const commits = repo.log('%H').slice(1);
  t.equal(commits.length, 32);
  const joined = repo.git('log', '-1', '--format=%an%n%B', commits[0]!);
  t.match(joined, /^ada\nEdit 0 \(and 168 more edits\)\n/);
  t.match(joined, '- and 69 more edits\n\nCo-authored-by: bob <bob@supercode.invalid>');
  t.equal(repo.show('BOARD.md'), board.text);
});

t.test('edits that never pause are still committed', async (t) => {
  const repo = repoWithBoard(t);
  const board = new Board(t, repo, { timing: { debounceMs: 300, maxDelayMs: 400 } });
  await until('a commit is made', () => {
    board.verb('ada', 'Comment');
    return board.committedCursor > 1;
  });
  t.equal(repo.log()[1], 'ada: Comment');
});

t.test('commits need no user.name, run no hooks and are not signed', async (t) => {
  const repo = repoWithBoard(t);
  repo.git('config', '--remove-section', 'user');
  repo.git('config', 'user.useConfigOnly', 'true');
  repo.git('config', 'commit.gpgSign', 'true');
  for (const hook of ['pre-commit', 'reference-transaction', 'post-index-change']) {
    repo.write(`.git/hooks/${hook}`, `#!/bin/sh\ntouch '${repo.path('ran')}'\nexit 1\n`, 0o755);
  }
  const board = new Board(t, repo);
  board.save(`${START}by hand\n`);
  await board.publisher.sync();
  t.match(repo.log('%ae %G?')[1], /@supercode\.invalid N$/);
  t.notOk(existsSync(repo.path('ran')));
});

t.test('a half-saved or conflicted text is in no commit', async (t) => {
  const repo = repoWithBoard(t);
  const board = new Board(t, repo, { timing: { ...ON_DEMAND, patienceMs: 0 } });
  board.save('# Bo');
  board.obstacle = 'BOARD.md looks half saved';
  await t.rejects(board.publisher.sync(), { code: 'not_published', message: board.obstacle });
  t.equal(repo.log().length, 1);

  board.obstacle = null;
  board.verb('ada', 'Create t_1');
  board.save(`${START}whole again, and longer\n`);
  board.verb('bob', 'Create t_2');
  board.save(`${board.text}<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n`);
  board.verb('ada', 'Create t_3');
  board.save(`${START}resolved\n`);
  await board.publisher.sync();
  t.same(
    repo.log('%H').map((commit) => repo.show('BOARD.md', commit)),
    ['', 'whole again, and longer\n', 'whole again, and longer\nCreate t_2\n', 'resolved\n'].map(
      (text) => START + text,
    ),
  );
});

t.test('`sync` asks for a fix only where the files need one', async (t) => {
  const board = new Board(t, repoWithBoard(t), { timing: { ...ON_DEMAND, patienceMs: 0 } });
  board.save('# B\n');
  board.obstacle = 'BOARD.md looks half saved';
  await t.rejects(board.publisher.sync(), { hint: /^Fix the file/ });
  Object.assign(board, { obstacle: 'a large write is under way', isMidChange: true });
  await t.rejects(board.publisher.sync(), { hint: /goes on by itself/ });
});

t.test('an obstacle that passes with no new save lets the commit follow', async (t) => {
  const repo = repoWithBoard(t);
  const board = new Board(t, repo);
  board.obstacle = 'BOARD.md looks half saved';
  board.save('# B\n');
  await board.reaches('waiting', /half saved/);
  board.obstacle = null;
  await board.reaches('published');
  t.equal(repo.show('BOARD.md'), '# B\n');
});

for (const isFirstRound of [true, false]) {
  const when = isFirstRound ? 'before the first round' : 'between rounds';
  t.test(`older snapshots never revert a commit the user made ${when}`, async (t) => {
    const repo = repoWithBoard(t);
    const board = new Board(t, repo, { timing: ON_DEMAND });
    if (!isFirstRound) await board.publisher.sync();
    board.verb('ada', 'Create t_1');
    board.verb('bob', 'Create t_2');
    const own = repo.commit('BOARD.md', `${board.text}mine\n`);
    board.verb('ada', 'Create t_3');
    await board.publisher.sync();
    t.equal(repo.tip('HEAD~'), own);
    t.equal(repo.git('diff', '--numstat', own, 'HEAD'), '1\t0\tBOARD.md');
    t.equal(repo.status(), '');
  });
}

t.test("the user's commit of other files leaves each author their commit", async (t) => {
  const repo = repoWithBoard(t);
  const board = new Board(t, repo, { timing: ON_DEMAND });
  await board.publisher.sync();
  board.verb('ada', 'Create t_1');
  repo.commit('code.js', 'one\n', 'Code');
  board.verb('bob', 'Create t_2');
  await board.publisher.sync();
  t.same(repo.log().slice(1), ['Dana: Code', 'ada: Create t_1', 'bob: Create t_2']);
  t.equal(repo.show('code.js'), 'one\n');
});

t.test('another branch gets no commit; the board waits for its own', async (t) => {
  const repo = repoWithBoard(t);
  const board = new Board(t, repo, { branch: null });
  await board.reaches('published');
  repo.git('switch', '-c', 'feature');
  await t.rejects(board.publisher.sync(), { code: 'not_published', hint: /git switch main/ });
  t.equal(board.publisher.warning(), null, 'with no edit there is nothing to warn of');

  board.verb('ada', 'Create t_1');
  board.verb('bob', 'Create t_2');
  const warning = await until('it warns', () => board.publisher.warning());
  t.match(warning, /committed on main, and feature is checked out\. Run `git switch main`\.$/);
  await until('it has nothing to retry', () => !board.publisher.hasWork);
  repo.git('switch', 'main');
  await board.reaches('published');
  t.same(repo.log('%s', 'feature'), ['Start']);
  t.same(repo.log(), ['Dana: Start', 'ada: Create t_1 (and 1 more edit)']);
});

t.test('what the board held on a visit to another branch is not committed', async (t) => {
  const repo = repoWithBoard(t);
  const board = new Board(t, repo, { timing: ON_DEMAND });
  await board.publisher.sync();
  repo.git('switch', '-c', 'feature');
  repo.commit('BOARD.archive.md', 'only on feature\n');
  board.verb('ada', 'Create t_1');
  repo.git('commit', '-am', 'Keep it here');
  repo.git('switch', 'main');
  await board.publisher.sync();
  t.same(repo.log(), ['Dana: Start']);
  t.equal(repo.status(), '');
});

t.test('a rebase is left alone, and the commit follows it', async (t) => {
  const repo = repoWithBoard(t);
  repo.git('branch', 'base');
  repo.commit('code.js', 'mine\n', 'Mine');
  repo.git('switch', 'base');
  repo.commit('code.js', 'theirs\n', 'Theirs');
  repo.git('switch', 'main');
  const board = new Board(t, repo);
  t.throws(() => repo.git('rebase', 'base'));
  const before = [repo.tip(), repo.tip('main'), repo.git('ls-files', '--stage')];
  board.verb('ada', 'Create t_1');
  await board.reaches('waiting', /a rebase is under way/);
  t.same([repo.tip(), repo.tip('main'), repo.git('ls-files', '--stage')], before);

  repo.write('code.js', 'both\n');
  repo.git('add', 'code.js');
  repo.git('commit', '-m', 'Mine');
  repo.git('stash');
  repo.git('rebase', '--continue');
  repo.git('stash', 'pop');
  await board.publisher.sync();
  t.same(repo.log(), ['Dana: Start', 'Dana: Theirs', 'Dana: Mine', 'ada: Create t_1']);
});

t.test('a merge or a bisect holds the commit back', async (t) => {
  const repo = repoWithBoard(t);
  repo.git('switch', '-c', 'side');
  repo.commit('code.js', 'one\n');
  repo.git('switch', 'main');
  repo.git('merge', '--no-ff', '--no-commit', 'side');
  const board = new Board(t, repo);
  board.verb('ada', 'Create t_1');
  await board.reaches('waiting', /merge/);
  repo.git('commit', '-m', 'Merge');
  repo.git('bisect', 'start');
  await board.reaches('waiting', /bisect/);
  repo.git('bisect', 'reset');
  await board.reaches('published');
  t.same(repo.log().slice(-2), ['Dana: Merge', 'ada: Create t_1']);
});

t.test('a lock on the index is waited out, never removed', async (t) => {
  const repo = repoWithBoard(t);
  const lock = repo.write('.git/index.lock', '');
  const board = new Board(t, repo);
  board.verb('ada', 'Create t_1');
  await board.reaches('waiting', /index\.lock/);
  t.ok(existsSync(lock));
  t.equal(repo.log().length, 1);
  rmSync(lock);
  await board.reaches('published');
  t.equal(repo.log()[1], 'ada: Create t_1');
  t.equal(repo.status(), '');
});

t.test('line ends are stored as `git add` would store them', async (t) => {
  for (const [tracked, stored] of [
    ['# Board\n', '# Board\ncard\n'],
    ['# Board\r\n', '# Board\r\ncard\r\n'],
  ] as const) {
    const repo = newRepo(t);
    repo.commit('BOARD.md', tracked);
    repo.git('config', 'core.autocrlf', 'true');
    repo.write('BOARD.md', '# Board\r\n');
    const board = new Board(t, repo);
    board.verb('ada', 'Create t_1', 'card\r\n');
    await board.publisher.sync();
    t.equal(repo.log().length, 2);
    t.equal(repo.show('BOARD.md'), stored);
    t.equal(repo.status(), '');
  }
});

t.test('a symlinked document is committed where it is, with its mode', async (t) => {
  const repo = newRepo(t);
  const name = 'plans [2]/tâches.md';
  chmodSync(repo.write(name, START), 0o755);
  symlinkSync(name, repo.path('BOARD.md'));
  repo.git('add', '.');
  repo.git('commit', '-m', 'Start');
  const board = new Board(t, repo);
  board.verb('ada', 'Create t_1');
  await board.publisher.sync();
  t.equal(repo.show(name), board.text);
  t.match(repo.git('ls-tree', '-r', 'HEAD'), /^120000 .*\n100755 /);
  t.equal(repo.status(), '');
});

t.test('the first commit of a branch holds the board alone', async (t) => {
  const repo = newRepo(t);
  repo.write('docs/BOARD.md', START);
  repo.write('BOARD.archive.md', 'old\n');
  repo.write('code.js', 'one\n');
  repo.git('add', 'code.js');
  await new Board(t, repo, { name: 'docs/BOARD.md' }).publisher.sync();
  t.same(repo.log(), ['Dana: Update docs/BOARD.md, BOARD.archive.md']);
  t.equal(repo.status(), 'A  code.js');
});

t.test('a board in a linked worktree is committed there', async (t) => {
  const repo = repoWithBoard(t);
  const linked = new Repo(temporaryFolder(t));
  repo.git('worktree', 'add', '-b', 'plans', linked.root);
  const board = new Board(t, linked, { branch: 'plans', timing: ON_DEMAND });
  board.verb('ada', 'Create t_1');
  board.verb('bob', 'Create t_2');
  await board.publisher.sync();
  t.same([repo.log().length, linked.log().length], [1, 3]);
  t.equal(repo.status() + linked.status(), '');
});

t.test('finishing commits what is held, and nothing after it', async (t) => {
  const repo = repoWithBoard(t);
  const board = new Board(t, repo, { timing: ON_DEMAND });
  board.verb('ada', 'Create t_1');
  await board.publisher.finish();
  board.verb('ada', 'Create t_2');
  t.notOk(board.publisher.hasWork);
  await t.rejects(board.publisher.sync(), { code: 'not_published' });
  t.same(repo.log(), ['Dana: Start', 'ada: Create t_1']);
});

t.test('init learns the branch, or why the board cannot be published', async (t) => {
  const refusal = (message: RegExp) => ({ code: 'cannot_publish', message });
  await t.rejects(branchToPublish(`${temporaryFolder(t)}/BOARD.md`), refusal(/not in a git repo/));
  const repo = newRepo(t);
  t.equal(await branchToPublish(repo.path('not/yet/BOARD.md')), 'main');
  repo.commit('.gitignore', 'private/\n');
  await t.rejects(branchToPublish(repo.path('private/BOARD.md')), refusal(/git ignores/));
  repo.git('switch', '--detach');
  await t.rejects(branchToPublish(repo.path('BOARD.md')), refusal(/detached/));
});
