import {
  closeSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import t from 'tap';
import { Boards } from '../../board/held/boards.js';
import { Home } from '../../board/home/paths.js';
import { OwnerLog } from '../../board/owner/log.js';
import { LocalState } from '../../board/state/local-state.js';
import { newRepo } from '../support/git.js';
import { matches } from '../support/matches.js';
import { Project, boardOf, idOf, newProject, refusal } from '../support/project.js';
import { resourcesOf } from '../support/resources.js';
import { scaled, shortened } from '../support/scale.js';
import { until } from '../support/until.js';

const SAVES = {
  'in place': (path: string, text: string) => writeFileSync(path, text),
  'by rename': (path: string, text: string) => {
    writeFileSync(`${path}.new`, text);
    renameSync(`${path}.new`, path);
  },
  'as vim does': (path: string, text: string) => {
    renameSync(path, `${path}~`);
    writeFileSync(path, text);
    rmSync(`${path}~`);
  },
};

t.test('E1: a read right after a save never gives the text before it', async (t) => {
  const project = await newProject(t, boardOf('0000'));
  const client = await project.connect();
  for (const [name, save] of Object.entries(SAVES)) {
    let stale = 0;
    for (let n = 0; n < shortened(200); n += 1) {
      const title = String(n).padStart(4, '0');
      save(project.path('BOARD.md'), boardOf(title));
      if ((await client.call('show', { id: idOf(1) })).task.title !== title) stale += 1;
    }
    t.equal(stale, 0, name);
  }
});

t.test("a save of the same size, right after a verb's write, is read", async (t) => {
  const project = await newProject(t, boardOf('0000'));
  const client = await project.connect();
  for (const [name, save] of Object.entries(SAVES)) {
    let stale = 0;
    for (let n = 1; n <= scaled(10); n += 1) {
      const title = String(n).padStart(4, '0');
      await client.call('comment', { id: idOf(1), text: 'Noted' });
      save(project.path('BOARD.md'), project.read().replace(/(?<=— )\d{4}/, title));
      if ((await client.call('show', { id: idOf(1) })).task.title !== title) stale += 1;
    }
    t.equal(stale, 0, name);
  }
});

t.test('E4: reads stay right and the watch comes back, whatever happens to it', async (t) => {
  const project = await newProject(t, undefined, 'init --document a/b/BOARD.md');
  const client = await project.connect();
  const document = project.path('a/b/BOARD.md');
  const pid = await project.ownerPid();
  const mishaps = {
    'queue overflow': (text: string) => {
      process.kill(pid, 'SIGSTOP');
      for (const name of ['x', 'y']) closeSync(openSync(`${document}.${name}`, 'w'));
      for (let n = 0; n < 20_000; n += 1) utimesSync(`${document}.${'xy'[n % 2]}`, n, n);
      writeFileSync(document, text);
      process.kill(pid, 'SIGCONT');
    },
    'replaced grandparent': (text: string) => {
      renameSync(project.path('a'), project.path('old-a'));
      project.write('a/b/BOARD.md', text);
    },
    'replaced folder': (text: string) => {
      rmSync(project.path('a/b'), { recursive: true });
      project.write('a/b/BOARD.md', text);
    },
    symlink: (text: string) => retarget('first', text),
    'retargeted symlink': (text: string) => retarget('second', text),
  };
  function retarget(folder: string, text: string) {
    project.write(`${folder}/real.md`, text);
    symlinkSync(project.path(`${folder}/real.md`), `${document}.link`);
    renameSync(`${document}.link`, document);
  }
  for (const [name, mishap] of Object.entries(mishaps)) {
    mishap(boardOf(name));
    t.equal((await client.call('show', { id: idOf(1) })).task.title, name);
    await until(`the watch is back after a ${name}`, async () =>
      (await client.call('status')).boards[0]!.sources.every(({ trust }) => trust === 'watched'),
    );
  }
});

t.test('the watch alone takes in a save, in a folder that was replaced too', async (t) => {
  const project = await newProject(t, undefined, 'init --document notes/BOARD.md');
  await project.stop();
  const home = new Home(project.path('.supercode'));
  const state = new LocalState(home.state, (line) => t.fail(line));
  const around = resourcesOf(home, state, new OwnerLog(home.log, false));
  const boards = new Boards(home, around, () => async () => {});
  t.teardown(() => boards.close().then(() => state.close()));
  const board = boards.board('default');
  await board.readyToRead();
  rmSync(project.path('notes'), { recursive: true });
  mkdirSync(project.path('notes'));
  boards.patrol();
  await board.caughtUp();
  project.write('notes/BOARD.md', boardOf('Seen'));
  await until('the save is held', () => board.cards.get(idOf(1))?.title === 'Seen');

  await t.test('a write through a retired generation is refused', async (t) => {
    const job = { actor: 'ada', run: () => t.fail('the write ran') };
    const queued = refusal(board.write(job));
    project.edit('notes/BOARD.md', 'OTHER.md', '.supercode/kanban/ztrack.json');
    t.equal(await queued, 'board_retired', 'when it was already queued');
    t.equal(await refusal(board.write(job)), 'board_retired');
    t.equal(boards.board('default').identity.generation, 2);
  });
});

t.test('E5: an older board that git brings back is the board', async (t) => {
  const repo = newRepo(t);
  repo.commit('BOARD.md', boardOf('One'));
  const project = new Project(t, repo.root);
  await project.json('init');
  // An editor's save could take back the person's own writes too, but not an agent's.
  await project.json('create Two --as agent');
  await project.json(['claim', idOf(1), '--as', 'agent']);
  repo.git('checkout', '--', 'BOARD.md');
  const listing = async () =>
    (await project.json('list')).map((card) => [card.title, card.status, card.run]);
  t.strictSame(await listing(), [['One', 'ready', null]]);
  await project.stop();
  t.strictSame(await listing(), [['One', 'ready', null]]);
  t.equal(repo.status(), '');
});

t.test('only the source that changed is read again', async (t) => {
  const project = await newProject(t, boardOf('One', 'Two'));
  await project.json('init --board other');
  const client = await project.connect();
  const loads = async () => (await client.call('status')).boards.map((board) => board.loads);
  await client.call('archive', { ids: [idOf(2)] });
  await client.call('comment', { id: idOf(1), text: 'ours' });
  await client.call('create', { title: 'Theirs' }, { board: 'other' });
  await client.call('list');
  t.strictSame(await loads(), [1, 1], 'reads and our own writes load nothing');
  SAVES['by rename'](project.path('BOARD.md'), project.read().replace('One', 'Edited'));
  t.strictSame(await loads(), [2, 1], 'an edit loads its file, not the archive or the other board');
});

t.test(
  'a changed configuration opens a new generation, and a broken one leaves the last good',
  async (t) => {
    const project = await newProject(t, boardOf('One'));
    const config = '.supercode/kanban/ztrack.json';
    project.write('OTHER.md', boardOf('Other'));
    project.write(config, '{"format": 1, "document": "../../OTHER.md", "mine": 7}');
    matches(t, await project.json('list'), [{ title: 'Other' }]);
    t.equal((await project.json('status')).boards[0].generation, 2);
    await project.json('init');
    t.equal(JSON.parse(project.read(config)).mine, 7);

    project.write(config, '{"format": 1,');
    matches(t, await project.run('list'), {
      code: 0,
      stdout: /Other/,
      stderr: /^warning: .*ztrack.json.*JSON.*\n$/,
    });
    matches(t, await project.run('check'), { code: 1, stdout: /ztrack.json:1: not valid JSON/ });
  },
);

t.test('a document that stays missing is a problem, not an empty board', async (t) => {
  const project = await newProject(t, boardOf('One'));
  rmSync(project.path('BOARD.md'));
  matches(t, await project.run('list'), { code: 0, stdout: /One/, stderr: /document is missing/ });
  matches(t, await project.run('create Two'), {
    code: 1,
    stderr: /^error: .*document is missing.*\n$/,
  });
  await project.stop();
  matches(t, await project.run('list'), { code: 1, stderr: /^error: .*document is missing.*\n$/ });
});
