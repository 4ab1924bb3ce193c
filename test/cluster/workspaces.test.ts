// A runner's workspaces and relay, with no engine.
import { existsSync, writeFileSync } from 'node:fs';
import t from 'tap';
import { Relay } from '../../board/cluster/runner/relay.js';
import { RunnerWorkspaces } from '../../board/cluster/runner/work.js';
import { type WorkOrder, attemptRef } from '../../board/cluster/work-order.js';
import { Home } from '../../board/home/paths.js';
import { temporaryFolder } from '../support/folders.js';
import { Repo, addRemote, isolateGit, newRepo } from '../support/git.js';
import { Project } from '../support/project.js';

isolateGit();

const WEEKS_LATER = Date.now() + 14 * 86_400_000;

function commitIn(path: string, name: string): string {
  const repo = new Repo(path);
  repo.write(name, `${name}\n`);
  repo.git('add', name);
  repo.git('-c', 'user.name=Coder', '-c', 'user.email=coder@example.com', 'commit', '-m', name);
  return repo.tip();
}

t.test('a worktree follows the owner, and loses no work on the way', async (t) => {
  const owner = newRepo(t);
  const base = owner.commit('base.txt', 'base\n');
  const remote = addRemote(t, owner);
  const workspaces = new RunnerWorkspaces(temporaryFolder(t), { shop: remote.root });
  const orderOf = (key: string, card: string, start: string, more: object = {}): WorkOrder => {
    owner.git('push', 'origin', `${start}:${attemptRef(key)}`);
    const usual = { repository: 'shop', defaultBranch: 'main', known: [], isReview: false };
    const worktree = { ...usual, branch: `wt/${card}`, start, bases: [start], ...more };
    return { key, home: 'home', board: 'default', card, worktree };
  };

  const orders = ['a', 'b', 'c', 'd'].map((card) => orderOf(`${card}1`, card, base));
  const warnings = t.capture(process, 'emitWarning');
  const [a, b, c, d] = await Promise.all(orders.map((order) => workspaces.prepare(order)));
  t.strictSame(warnings.args(), [], "setting up a repository prints nothing in the runner's log");
  const here = new Repo(a!.path);
  t.strictSame([here.git('branch', '--show-current'), here.tip('main')], ['wt/a', base]);
  const first = commitIn(here.root, 'first.txt');
  t.strictSame(await workspaces.handBack(orders[0]!), { commit: first });
  t.equal(remote.tip(attemptRef('a1')), first);

  const unpushed = commitIn(here.root, 'unpushed.txt');
  owner.git('fetch', 'origin', attemptRef('a1'));
  await workspaces.prepare(orderOf('a2', 'a', first, { known: [first] }));
  t.equal(here.tip(), unpushed, 'a retry goes on from commits that never arrived');

  here.write('clash.txt', 'uncommitted\n');
  const other = owner.commit('clash.txt', 'from another runner\n');
  const review = orderOf('a3', 'a', other, { known: [first, other], isReview: true });
  await workspaces.prepare(review);
  t.strictSame([here.tip(), here.tip('kept/a3')], [other, unpushed]);
  t.equal(here.show('clash.txt', 'stash^3'), 'uncommitted\n');

  await t.rejects(workspaces.prepare(orderOf('e1', 'e', base, { repository: 'constructor' })), {
    message: /no repository "constructor"/,
  });
  await t.test('a job cannot give the address of a repository', async (t) => {
    const order = orderOf('f1', 'f', base, { repository: remote.root });
    await t.rejects(workspaces.prepare(order), { message: /has no repository/ });
  });

  writeFileSync(`${b!.path}/draft.txt`, 'uncommitted');
  for (const order of orders.slice(1, 3)) workspaces.release(order, { commit: base });
  await workspaces.sweep((error) => t.error(error));
  t.ok(existsSync(c!.path), 'a workspace is kept for a week');
  await workspaces.sweep((error) => t.error(error), WEEKS_LATER);
  t.strictSame(
    [b, c, d].map((each) => existsSync(each!.path)),
    [true, false, true],
    'and for good if it has unsaved work or a run',
  );
});

t.test("a worker's supercode waits for its runner, and never starts an owner", async (t) => {
  const project = new Project(t, temporaryFolder(t));
  const path = project.path('home');
  const env = { SUPERCODE_HOME: path, SUPERCODE_TIMEOUT: '0.2' };
  const relay = await Relay.open({
    path,
    call: () => Promise.reject(new Error('unused')),
    handBack: async () => null,
    log: (line) => t.fail(line),
  });
  relay.close();
  t.match((await project.run('list', { env })).stderr, 'runner does not answer');
  t.match((await project.run('serve', { env })).stderr, 'cannot start an owner');
  t.notOk(existsSync(new Home(path).lock));
});
