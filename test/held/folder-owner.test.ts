import { renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import t, { type Test } from 'tap';
import { Home } from '../../board/home/paths.js';
import { matches } from '../support/matches.js';
import { newProject } from '../support/project.js';
import { shortened } from '../support/scale.js';
import { until } from '../support/until.js';

const INIT = 'init --backing files --folder a/cards';
const titled = (title: string) => `{ "title": "${title}" }\n`;

async function newBoard(t: Test) {
  const project = await newProject(t, undefined, INIT);
  project.write('a/cards/A-1.json', titled('First'));
  const client = await project.connect();
  const title = async () => (await client.call('show', { id: 'A-1' })).task.title;
  const status = async () => (await client.call('status')).boards[0]!;
  return { project, client, title, status, path: project.path('a/cards/A-1.json') };
}

t.test('E1: a call right after a save never works on the text before it', async (t) => {
  const { project, client, title, status, path } = await newBoard(t);
  const saves = {
    'in place': (text: string) => writeFileSync(path, text),
    'by rename': (text: string) => {
      writeFileSync(`${path}.new`, text);
      renameSync(`${path}.new`, path);
    },
    'as vim does': (text: string) => {
      renameSync(path, `${path}~`);
      writeFileSync(path, text);
      rmSync(`${path}~`);
    },
  };
  for (const [name, save] of Object.entries(saves)) {
    let stale = 0;
    for (let n = 1000; n < 1000 + shortened(200); n += 1) {
      save(titled(String(n)));
      if ((await title()) !== String(n)) stale += 1;
    }
    t.equal(stale, 0, name);
  }
  project.write('a/cards/A-2.json', titled('New'));
  await client.call('comment', { id: 'A-2', text: 'ours' });
  const { loads } = await status();
  await client.call('create', { title: 'Ours' });
  await client.call('comment', { id: 'A-1', text: 'ours' });
  t.equal((await status()).loads, loads, 'our own writes load nothing');
  rmSync(path);
  matches(t, await client.call('list'), { length: 2 });
  t.notMatch(project.read('.supercode/owner.log'), /every file/, 'the barrier never failed');
});

t.test('E4: reads stay right and the watch comes back, whatever happens to it', async (t) => {
  const { project, title, status, path } = await newBoard(t);
  const pid = await project.ownerPid();
  const fill = (folder: string, text: string) => {
    project.write(`${folder}/_board.json`, '{"format": 1}');
    project.write(`${folder}/A-1.json`, text);
  };
  const flood = (folder: string, text: string) => {
    for (const name of 'xy') project.write(`${folder}/${name}`, '');
    process.kill(pid, 'SIGSTOP');
    for (let n = 0; n < 20_000; n += 1) utimesSync(project.path(`${folder}/${'xy'[n % 2]}`), n, n);
    writeFileSync(path, text);
    process.kill(pid, 'SIGCONT');
  };
  const link = (folder: string, text: string) => {
    fill(folder, text);
    rmSync(project.path('a/cards'), { recursive: true });
    symlinkSync(project.path(folder), project.path('a/cards'));
  };
  const mishaps = {
    'queue overflow': (text: string) => flood('a/cards', text),
    'replaced grandparent': (text: string) => {
      renameSync(project.path('a'), project.path('old-a'));
      fill('a/cards', text);
    },
    'replaced folder': (text: string) => {
      rmSync(project.path('a/cards'), { recursive: true });
      fill('a/cards', text);
    },
    symlink: (text: string) => link('first', text),
    'retargeted symlink': (text: string) => link('second', text),
    'deleted scratch folder': (text: string) => {
      rmSync(new Home(project.path('.supercode')).scratch, { recursive: true });
      writeFileSync(path, text);
    },
  };
  for (const [name, mishap] of Object.entries(mishaps)) {
    await title();
    mishap(titled(name));
    t.equal(await title(), name);
    await until(`the watch is back after a ${name}`, async () =>
      (await status()).sources.every(({ trust }) => trust === 'watched'),
    );
    writeFileSync(path, titled('Next'));
    t.equal(await title(), 'Next');
  }
});

t.test('T4: a broken file is named with its line, and ends no run', async (t) => {
  const { project, client, path } = await newBoard(t);
  await client.call('claim', { id: 'A-1' });
  const good = project.read('a/cards/A-1.json');
  writeFileSync(path, '{\n  "title": "First"\n  "status": "running"\n}');
  matches(t, await project.run('create Other'), { code: 0, stderr: /A-1\.json:3/ });
  matches(t, await project.run('check'), { code: 1, stdout: /A-1\.json:3: .*comma/ });
  writeFileSync(path, good);
  matches(t, await client.call('show', { id: 'A-1' }), { task: { run: { status: 'running' } } });
});
