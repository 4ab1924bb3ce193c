import { existsSync, rmSync, statSync } from 'node:fs';
import t, { type Test } from 'tap';
import { checkOwnBranch, joinOwnBranch } from '../../board/publish/join.js';
import { temporaryFolder } from '../support/folders.js';
import { Repo, addRemote, cloneOf, newRepo } from '../support/git.js';
import { until } from '../support/until.js';
import { Board, ON_DEMAND, OWN, START, type Settings, requestFor } from './fixture.js';

/** A repository with code on `main`, and a branch `old` that tracks another BOARD.md. */
function codeRepo(t: Test) {
  const repo = newRepo(t);
  repo.commit('code.js', 'one\n');
  repo.git('switch', '-c', 'old');
  repo.commit('BOARD.md', `${START}Ancient\n`);
  repo.git('switch', 'main');
  return repo;
}

async function ownBoard(t: Test, settings: Settings = { timing: ON_DEMAND }) {
  const repo = codeRepo(t);
  await joinOwnBranch(requestFor(repo));
  repo.write('BOARD.md', `${START}One\n`);
  const board = new Board(t, repo, { ...OWN, ...settings });
  await board.publisher.sync();
  const versions = () => repo.log('%H', 'board').map((commit) => repo.show('BOARD.md', commit));
  return { repo, board, versions };
}

t.test('G1, G2: HEAD and the index are never touched, whatever the user is doing', async (t) => {
  const { repo, board } = await ownBoard(t);
  const remote = addRemote(t, repo);
  repo.git('branch', 'base');
  repo.commit('code.js', 'mine\n');
  repo.git('switch', 'base');
  repo.commit('code.js', 'theirs\n');
  t.throws(() => repo.git('rebase', 'base', 'main'));
  repo.write('.git/index.lock', '');
  const state = () => [repo.tip(), remote.tip(), statSync(repo.path('.git/index')).ctimeMs];
  const before = state();
  board.verb('ada', 'Two');
  t.notOk(board.publisher.isCheckoutBusy);
  await board.publisher.sync();
  t.same(state(), before);
  t.same(remote.log('%an: %s', 'board'), ['Dana: Update BOARD.md', 'ada: Two']);
  t.equal(remote.git('ls-tree', '--name-only', 'board'), 'BOARD.md');
});

t.test('G5: after `git clean -fdx` the document is back, with its last edits', async (t) => {
  const { repo, board, versions } = await ownBoard(t);
  board.verb('ada', 'Two');
  board.save(`${board.text}Three\n`);
  const { text } = board;
  repo.git('clean', '-fdx');
  rmSync(board.scratch, { recursive: true });
  t.ok(board.publisher.isCheckoutBusy);
  await until('it is back', () => existsSync(board.path) && !board.publisher.isCheckoutBusy);
  t.equal(board.text, text);
  t.same(versions(), [`${START}One\n`, `${START}One\nTwo\n`, text]);
  t.notOk(existsSync(board.scratch), 'a home that went too is not made again');
});

t.test('G5: a folder that git removed comes back, and no card is deleted', async (t) => {
  const repo = codeRepo(t);
  await joinOwnBranch(requestFor(repo, 'cards'));
  for (const name of ['_board', 'a', 'b']) repo.write(`cards/${name}.json`, `${name}\n`);
  const board = new Board(t, repo, { ...OWN, name: 'cards', timing: ON_DEMAND });
  await board.publisher.sync();
  t.equal(repo.status(), '');
  repo.git('clean', '-fdx');
  board.notice();
  await board.publisher.sync();
  t.equal(repo.read('cards/b.json'), 'b\n');
  t.equal(repo.log('%s', 'board').length, 1);
});

t.test('G5: what a checkout puts in its place is never published', async (t) => {
  const { repo, board, versions } = await ownBoard(t);
  board.verb('ada', 'Two');
  repo.git('switch', 'old');
  board.notice();
  t.ok(board.publisher.isCheckoutBusy);
  await t.rejects(board.publisher.sync(), { message: /BOARD\.md is tracked in this checkout/ });
  repo.git('switch', 'main');
  await board.publisher.sync();
  t.same(board.lines, ['One', 'Two']);

  // This visit is over before the committer sees it.
  repo.git('switch', 'old');
  board.notice();
  repo.git('switch', 'main');
  await board.publisher.sync();
  t.same(versions(), [`${START}One\n`, `${START}One\nTwo\n`]);
  t.notOk(board.publisher.isCheckoutBusy);
});

t.test("git's version, once untracked, gives the next owner its edits alone", async (t) => {
  const { repo, board, versions } = await ownBoard(t);
  repo.git('switch', 'old');
  board.verb('ada', 'Two');
  await board.publisher.finish();
  repo.git('rm', '--cached', 'BOARD.md');
  repo.git('commit', '-m', 'Untrack the board');
  await new Board(t, repo, { ...OWN, timing: ON_DEMAND }).publisher.sync();
  t.same(versions(), [`${START}One\n`, `${START}One\nTwo\n`]);
});

t.test('a file that changes under the index lock may be a checkout, and waits', async (t) => {
  const { repo, board } = await ownBoard(t, { timing: { ...ON_DEMAND, patienceMs: 0 } });
  const lock = repo.write('.git/index.lock', '');
  board.save(`${START}Replaced\n`);
  await t.rejects(board.publisher.sync(), { message: /index\.lock/ });
  rmSync(lock);
  await board.publisher.sync();
  t.equal(repo.show('BOARD.md', 'board'), board.text);
});

t.test('the user may check out, extend, rewind and delete the branch', async (t) => {
  const { repo, board } = await ownBoard(t);
  const linked = temporaryFolder(t);
  repo.git('worktree', 'add', linked, 'board');
  board.verb('ada', 'Two');
  await t.rejects(board.publisher.sync(), { message: /board is checked out in/ });
  new Repo(linked).commit('BOARD.md', `${START}One\nThree\n`);
  repo.git('worktree', 'remove', linked);
  for (const args of [['status'], ['branch', '-f', 'board', 'board~'], ['branch', '-D', 'board']]) {
    repo.git(...args);
    await board.publisher.sync();
    t.same(board.lines, ['One', 'Three', 'Two']);
    t.equal(repo.show('BOARD.md', 'board'), board.text);
  }
});

t.test('init refuses a bad name, the checked-out branch and a tracked document', async (t) => {
  const repo = codeRepo(t);
  const check = (branch: string) => checkOwnBranch(requestFor(repo, 'BOARD.md', branch), repo.root);
  await t.resolves(check('team/board'));
  for (const name of ['--help', 'a b', 'a..b', 'HEAD', '', 'a//b']) {
    await t.rejects(check(name), { code: 'usage' });
  }
  await t.rejects(check('main'), { code: 'cannot_publish', message: /main is checked out/ });
  repo.git('switch', 'old');
  await t.rejects(check('board'), { hint: /mv BOARD\.md (\S+)`.*--branch board --document \1/ });
});

t.test('a teammate joins: from the branch, or offline with a history of their own', async (t) => {
  const { repo, board } = await ownBoard(t);
  const remote = addRemote(t, repo);
  const [online, offline] = [cloneOf(t, remote), cloneOf(t, remote)];
  board.write('ada', 'Archive', { 'BOARD.archive.md': 'Zero\n' });
  await board.publisher.sync();

  const written = ['BOARD.archive.md', 'BOARD.md'].map((name) => online.path(name));
  t.strictSame(await joinOwnBranch(requestFor(online)), { written, warning: null });
  t.same((await joinOwnBranch(requestFor(online))).written, []);
  t.same([online.read('BOARD.md'), online.status()], [board.text, '']);
  t.equal(online.read('.git/info/exclude').match(/^\/BOARD/gm)?.length, 3);

  offline.git('remote', 'set-url', 'origin', offline.path('nowhere'));
  t.match(await joinOwnBranch(requestFor(offline)), { warning: /cannot fetch from origin/ });
  offline.write('BOARD.md', `${START}Offline\n`);
  offline.git('remote', 'set-url', 'origin', remote.root);
  await new Board(t, offline, { ...OWN, timing: ON_DEMAND }).publisher.sync();
  t.equal(remote.show('BOARD.md', 'board'), `${START}One\nOffline\n`);
  t.equal(offline.read('BOARD.archive.md'), 'Zero\n');
});
