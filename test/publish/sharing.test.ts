import { existsSync, renameSync, rmSync } from 'node:fs';
import t from 'tap';
import type { Repo } from '../support/git.js';
import { until } from '../support/until.js';
import { Board, MODES, ON_DEMAND, START, copyOf, twoClones } from './fixture.js';

for (const mode of MODES) {
  const { kind, branch } = mode;

  t.test(`${kind}: G3, clones that worked offline meet by themselves, in one line`, async (t) => {
    const timing = { fetchMs: 200, maxRetryMs: 100 };
    const { remote, here, there } = await twoClones(t, { ...mode, timing });
    await Promise.all([here.reaches('published'), there.reaches('published')]);
    const away = here.repo.path('.git/away');
    renameSync(remote.root, away);
    await there.reaches('failing', /cannot fetch from origin/);
    await t.resolves(until('fetching alone is no work', () => !there.publisher.hasWork));

    here.verb('ada', 'Create t_1');
    here.write('bob', 'Archive t_0', { 'BOARD.archive.md': 't_0\n' });
    there.verb('eve', 'Create t_2');
    await there.reaches('failing', /cannot push to origin/);
    t.ok(there.publisher.hasWork);
    renameSync(away, remote.root);
    await until('both have both', () => here.lines.length === 2 && here.text === there.text);
    await Promise.all([here.reaches('published'), there.reaches('published')]);
    t.same(remote.log('%an: %s', branch).slice(1).toSorted(), [
      'ada: Create t_1',
      'bob: Archive t_0',
      'eve: Create t_2',
    ]);
    t.equal(there.repo.read('BOARD.archive.md'), 't_0\n');
    for (const { repo } of [here, there]) {
      t.same([repo.tip(branch), repo.tip(`origin/${branch}`)], Array(2).fill(remote.tip(branch)));
      t.equal(repo.status(), '');
    }
  });

  t.test(`${kind}: writes during a merge are kept, and a lost race is run again`, async (t) => {
    const { remote, here, there } = await twoClones(t, mode);
    there.verb('eve', 'One');
    there.verb('bob', 'Two');
    await there.publisher.sync();
    // The last commit is held back until the other clone has fetched.
    const last = remote.tip(branch);
    remote.git('update-ref', `refs/heads/${branch}`, `${last}~`);
    here.beforeTakeIn = () => {
      here.verb('ada', 'Three');
      here.save(`${here.text}By hand\n`);
      remote.git('update-ref', `refs/heads/${branch}`, last);
    };
    t.match(await here.publisher.sync(), { state: 'published', unpushed: 0 });
    t.same(here.lines, ['By hand', 'One', 'Three', 'Two']);
    t.equal(remote.show('BOARD.md', branch), here.text);
    t.notMatch(remote.git('log', '--patch', branch), /^-\w/m, 'no commit takes a line away');
  });

  t.test(`${kind}: a crash at any step of a merge publishes no revert`, async (t) => {
    const { remote, here, there } = await twoClones(t, mode);
    here.verb('ada', 'Mine');
    there.verb('eve', 'Kept', 'Kept\nDropped later\n');
    await there.publisher.sync();
    const crashes: Repo[] = [];
    const lock = `.git/refs/heads/${branch}.lock`;
    here.beforeTakeIn = () => crashes.push(copyOf(t, here.repo));
    here.afterTakeIn = () => {
      crashes.push(copyOf(t, here.repo));
      here.repo.write(lock, '');
    };
    await t.rejects(here.publisher.sync(), { message: /\.lock/ });
    await here.publisher.finish();
    rmSync(here.repo.path(lock));
    crashes.push(here.repo);
    there.save(`${START}Kept\n`);
    await there.publisher.sync();

    const published = remote.tip(branch);
    for (const repo of crashes) {
      remote.git('update-ref', `refs/heads/${branch}`, published);
      await new Board(t, repo, { ...mode, timing: ON_DEMAND }).publisher.sync();
      t.equal(remote.show('BOARD.md', branch), `${START}Kept\nMine\n`);
      t.same(remote.log('%an: %s', `${published}..${branch}`), ['ada: Mine']);
      t.equal(repo.status(), '');
    }
  });

  t.test(`${kind}: a folder's commits and merges touch the changed cards alone`, async (t) => {
    const cards = Array.from({ length: 80 }, (_, n) => [`cards/${n}.json`, `card ${n}\n`]);
    const files = { 'cards/_board.json': '{}\n', ...Object.fromEntries(cards) };
    const settings = { ...mode, name: 'cards', timing: ON_DEMAND };
    const { remote, here, there } = await twoClones(t, settings, files);
    there.write('eve', 'Edit', { 'cards/1.json': 'card 1\ntheirs\n', 'cards/2.json': null });
    await there.publisher.sync();
    here.write('ada', 'Edit', { 'cards/1.json': 'card 1\nours\n', 'cards/new.json': 'new\n' });
    await here.publisher.finish();
    rmSync(here.repo.path('cards/3.json'));

    const next = new Board(t, here.repo, settings);
    await next.publisher.sync();
    t.same(next.mergeSizes, [4, 3]);
    t.equal(remote.show('cards/1.json', branch), 'card 1\ntheirs\nours\n');
    t.equal(
      remote.git('diff', '--name-status', `${branch}~3`, branch),
      'M\tcards/1.json\nD\tcards/2.json\nD\tcards/3.json\nA\tcards/new.json',
    );
    t.notOk(existsSync(here.repo.path('cards/2.json')));
    t.equal(here.repo.status(), '');
  });

  t.test(`${kind}: two boards on one branch do not hold each other up`, async (t) => {
    const { remote, here, there } = await twoClones(t, mode);
    const [ours, theirs] = [here, there].map((board) => {
      board.repo.write('OPS.md', START);
      const second = new Board(t, board.repo, { ...mode, name: 'OPS.md', timing: ON_DEMAND });
      [board.others, second.others] = [[second], [board]];
      return second;
    }) as [Board, Board];
    theirs.verb('eve', 'Theirs');
    await theirs.publisher.sync();
    ours.verb('bob', 'Ours');
    await ours.publisher.finish();
    here.verb('ada', 'Mine');
    await here.publisher.sync();
    t.equal(remote.show('OPS.md', branch), `${START}Theirs\nOurs\n`);
    t.equal(remote.show('BOARD.md', branch), `${START}Mine\n`);

    const reopened = new Board(t, here.repo, { ...mode, name: 'OPS.md', timing: ON_DEMAND });
    await reopened.publisher.sync();
    t.same(reopened.lines, ['Ours', 'Theirs']);
    t.equal(here.repo.tip(branch), remote.tip(branch));
  });
}
