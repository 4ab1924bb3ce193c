import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import t, { type Test } from 'tap';
import { destinationOf } from '../../board/publish/remote.js';
import { type Repo, addRemote, cloneOf, newRepo } from '../support/git.js';
import { until } from '../support/until.js';
import { Board, ON_DEMAND, START, repoWithBoard } from './fixture.js';

const RETRYING = { maxRetryMs: 100 };

function shared(t: Test) {
  const repo = repoWithBoard(t);
  return { repo, remote: addRemote(t, repo) };
}

/** Makes `origin` an ssh remote whose ssh is a script that never answers and ignores TERM. */
function hangOnSsh(repo: Repo): () => number[] {
  const script = `#!/bin/sh\ntrap '' TERM\nsleep 300 &\necho $$ $! >> "$0.pids"\nwait\n`;
  repo.git('config', 'core.sshCommand', repo.write('.git/hang', script, 0o755));
  repo.git('config', 'ssh.variant', 'simple');
  repo.git('remote', 'set-url', 'origin', 'remote.invalid:board.git');
  const pids = repo.write('.git/hang.pids', '');
  return () =>
    (existsSync(pids) ? (repo.read('.git/hang.pids').match(/\d+/g) ?? []) : []).map(Number);
}

function isRunning(pid: number): boolean {
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)]);
  if (error) throw error;
  return /^[^Z]/.test(stdout.toString().trim());
}

t.test('a commit is pushed, with no local hook and no tags', async (t) => {
  const { repo, remote } = shared(t);
  repo.write('.git/hooks/pre-push', '#!/bin/sh\nexit 1\n', 0o755);
  repo.git('config', 'push.followTags', 'true');
  repo.git('tag', '-am', 'Private', 'v1');
  const board = new Board(t, repo);
  board.verb('ada', 'Create t_1');
  t.match(await board.reaches('published'), { unpushed: 0, since: null });
  t.same(remote.log(), ['Dana: Start', 'ada: Create t_1']);
  t.equal(repo.tip('origin/main'), repo.tip());
  t.equal(remote.git('tag'), '');
});

t.test("the user's staged work stays staged, and their commit is not pushed", async (t) => {
  const { repo, remote } = shared(t);
  repo.commit('code.js', 'one\n', 'Unfinished');
  repo.write('code.js', 'one\ntwo\n');
  repo.git('add', 'code.js');
  repo.write('code.js', 'one\ntwo\nthree\n');
  const board = new Board(t, repo);
  await board.reaches('published');

  board.verb('ada', 'Create t_1');
  const cause = /1 unpushed commit of yours, with a change to code.js/;
  t.match(await board.reaches('waiting', cause), { unpushed: 1 });
  t.equal(repo.git('show', '--name-only', '--format='), 'BOARD.md');
  t.equal(repo.git('show', ':code.js'), 'one\ntwo');
  t.equal(repo.status(), 'MM code.js');
  await t.rejects(board.publisher.sync(), { code: 'not_published', hint: /git push origin main/ });
  t.same(remote.log(), ['Dana: Start']);

  repo.git('push');
  await board.reaches('published');
  t.equal(board.publisher.warning(), null);
});

t.test('commits of the user that cancel out, or are empty, are not pushed either', async (t) => {
  const { repo, remote } = shared(t);
  repo.commit('secret', 'x\n');
  repo.git('revert', 'HEAD');
  repo.git('commit', '--allow-empty', '-m', 'Release');
  const board = new Board(t, repo);
  board.verb('ada', 'Create t_1');
  await t.rejects(board.publisher.sync(), { message: /3 unpushed commits of yours/ });
  t.same(remote.log(), ['Dana: Start']);
});

t.test('a commit that was taken off the remote is not brought back', async (t) => {
  const { repo, remote } = shared(t);
  repo.commit('secret', 'x\n');
  repo.git('push');
  remote.git('update-ref', 'refs/heads/main', 'main~');
  const board = new Board(t, repo);
  board.verb('ada', 'Create t_1');
  await t.rejects(board.publisher.sync(), { message: /bring back 1 commit that a forced push/ });
  t.same(remote.log(), ['Dana: Start']);
});

for (const hasFetched of [false, true]) {
  t.test(`another clone is told to drop such a commit (fetched: ${hasFetched})`, async (t) => {
    const { repo, remote } = shared(t);
    repo.commit('secret', 'x\n');
    repo.git('push');
    const other = cloneOf(t, remote);
    repo.git('reset', '--hard', 'HEAD~');
    repo.commit('code.js', 'one\n');
    repo.git('push', '--force');
    if (hasFetched) other.git('fetch');
    const board = new Board(t, other, { timing: ON_DEMAND });
    board.verb('ada', 'Create t_1');
    await t.rejects(board.publisher.sync(), {
      message: /bring back 1 commit that a forced push took off origin\/main/,
      hint: /`git pull --rebase origin main` .* to drop/,
    });
    other.git('pull', '--rebase', 'origin', 'main');
    await board.publisher.sync();
    t.same(remote.log(), ['Dana: Start', 'Dana: Change code.js', 'ada: Create t_1']);
  });
}

t.test('an empty remote gets a history that is only the board', async (t) => {
  const repo = newRepo(t);
  const remote = addRemote(t, repo, { empty: true });
  repo.write('BOARD.md', START);
  t.equal((await new Board(t, repo).publisher.sync()).state, 'published');
  t.equal(remote.show('BOARD.md'), START);
});

t.test('an empty remote does not get the code', async (t) => {
  const repo = newRepo(t);
  const remote = addRemote(t, repo, { empty: true });
  repo.commit('code.js', 'one\n');
  repo.write('BOARD.md', START);
  await t.rejects(new Board(t, repo).publisher.sync(), { message: /of yours/ });
  t.equal(remote.git('for-each-ref'), '');
});

t.test('a branch with no upstream is pushed when the remote has all but the board', async (t) => {
  const { repo, remote } = shared(t);
  repo.commit('code.js', 'one\n');
  repo.git('push');
  repo.git('switch', '-c', 'plans');
  const other = cloneOf(t, remote);
  other.commit('code.js', 'two\n');
  other.git('push');
  const board = new Board(t, repo, { branch: 'plans' });
  board.verb('ada', 'Create t_1');
  await board.publisher.sync();
  t.equal(remote.tip('plans'), repo.tip());
});

for (const pull of ['--rebase', '--no-rebase']) {
  t.test(`a remote that is ahead is never forced; the push follows a pull ${pull}`, async (t) => {
    const { repo, remote } = shared(t);
    const other = cloneOf(t, remote);
    const theirs = other.commit('code.js', 'theirs\n');
    other.git('push');
    const board = new Board(t, repo);
    board.verb('ada', 'Create t_1');
    await board.reaches('waiting', /waits for a pull/);
    t.match(board.publisher.warning(), /`git pull --rebase origin main`/);
    t.equal(remote.tip(), theirs);
    t.notOk(existsSync(repo.path('code.js')));
    t.not(repo.tip('origin/main'), theirs, 'a lease still guards the unseen commit');

    repo.git('pull', pull);
    await board.reaches('published');
    t.equal(remote.show('BOARD.md'), board.text);
    t.equal(remote.show('code.js'), 'theirs\n');
  });
}

t.test('what an earlier owner committed is pushed by the next', async (t) => {
  const { repo, remote } = shared(t);
  const first = new Board(t, repo, { timing: ON_DEMAND });
  first.verb('ada', 'Create t_1');
  await first.publisher.finish();
  t.equal(remote.log().length, 1);
  await new Board(t, repo).reaches('published');
  t.equal(remote.log()[1], 'ada: Create t_1');
});

t.test('a remote that is gone gives one warning, and is caught up when it is back', async (t) => {
  const { repo, remote } = shared(t);
  renameSync(remote.root, repo.path('.git/away'));
  const board = new Board(t, repo, { timing: RETRYING });
  board.verb('ada', 'Create t_1');
  t.match(await board.reaches('failing'), { unpushed: 1, since: Number });
  t.match(board.publisher.warning(), /^.*cannot push to origin: .*not appear to be a git repo.*$/);
  t.ok(board.publisher.hasWork);
  renameSync(repo.path('.git/away'), remote.root);
  await board.reaches('published');
  t.equal(remote.tip(), repo.tip());
  t.equal(board.publisher.warning(), null);
});

t.test("a server's refusal is quoted as plain text, and no sooner than it is late", async (t) => {
  const { repo, remote } = shared(t);
  const script = `#!/bin/sh\nprintf 'closed \\033[31mfor today\\n' >&2\nexit 1\n`;
  const hook = remote.write('hooks/pre-receive', script, 0o755);
  const board = new Board(t, repo, { timing: { ...RETRYING, lateMs: 600_000 } });
  board.verb('ada', 'Create t_1');
  t.notMatch((await board.reaches('failing', /closed.*for today/)).error, /\p{Cc}/u);
  t.equal(board.publisher.warning(), null);
  rmSync(hook);
  await board.reaches('published');
  t.equal(remote.tip(), repo.tip());
});

t.test('a password is never asked for, while a credential helper is used', async (t) => {
  const { repo } = shared(t);
  const offered: string[] = [];
  const server = createServer(({ headers }, response) => {
    offered.push(Buffer.from(headers.authorization?.slice(6) ?? '', 'base64').toString());
    response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="board"' }).end();
  }).listen(0, '127.0.0.1');
  t.teardown(() => server.close());
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  repo.git('remote', 'set-url', 'origin', `http://127.0.0.1:${port}/board.git`);
  repo.git('config', 'remote.origin.proxy', '');
  repo.git('config', 'core.askPass', repo.write('.git/ask', '#!/bin/sh\ntouch "$0.ran"\n', 0o755));
  const board = new Board(t, repo);
  board.verb('ada', 'Create t_1');
  await t.rejects(board.publisher.sync(), { message: /Username|password/ });
  t.notOk(existsSync(repo.path('.git/ask.ran')));

  repo.git('config', 'credential.helper', '!echo username=dana; echo password=made-up; :');
  await t.rejects(board.publisher.sync(), { message: /Authentication failed/ });
  t.ok(offered.includes('dana:made-up'));
});

t.test('a remote that hangs is timed out, with all that git started', async (t) => {
  const { repo, remote } = shared(t);
  const started = hangOnSsh(repo);
  const board = new Board(t, repo, { timing: { ...RETRYING, remoteTimeoutMs: 1500 } });
  board.verb('ada', 'Create t_1');
  await board.reaches('failing', /no answer/);
  repo.git('remote', 'set-url', 'origin', remote.root);
  await board.reaches('published');
  t.not(started().length, 0);
  await until('the hanging ssh is gone', () => !started().some(isRunning));
});

t.test('a remote that hangs holds up neither commits nor finishing', async (t) => {
  const { repo } = shared(t);
  const started = hangOnSsh(repo);
  const board = new Board(t, repo, { timing: { remoteTimeoutMs: 600_000 } });
  board.verb('ada', 'Create t_1');
  await until('ssh hangs', () => started().length > 0);
  board.verb('bob', 'Create t_2');
  await until('the next commit is made', () => board.committedCursor === board.cursor);
  t.match(board.publisher.reading(), { state: 'pending', unpushed: 2 });
  await board.publisher.finish();
  await until('the hanging ssh is gone', () => !started().some(isRunning));
});

t.test('the board goes where `git push` would send its branch', async (t) => {
  const two = { 'remote.a.url': 'a', 'remote.b.url': 'b' };
  const tracking = { ...two, 'branch.x.remote': 'b', 'branch.x.merge': 'refs/heads/main' };
  const cases: [Record<string, string>, object][] = [
    [{}, { kind: 'none' }],
    [{ 'remote.a.url': 'a' }, { remote: 'a', branch: 'x' }],
    [two, { kind: 'unclear' }],
    [{ ...two, 'remote.origin.url': 'o' }, { remote: 'origin' }],
    [tracking, { kind: 'unclear' }],
    [
      { ...tracking, 'push.default': 'upstream' },
      { remote: 'b', branch: 'main' },
    ],
    [
      { ...tracking, 'push.default': 'tracking' },
      { remote: 'b', branch: 'main' },
    ],
    [
      { ...tracking, 'remote.pushdefault': 'a' },
      { remote: 'a', branch: 'x' },
    ],
  ];
  for (const [config, plan] of cases)
    t.has(destinationOf(new Map(Object.entries(config)), 'x'), plan);
});
