import { chmodSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import t from 'tap';
import { temporaryFolder } from '../support/folders.js';
import { Project } from '../support/project.js';

t.test('private files are closed in a home that is open, and no others are', async (t) => {
  process.umask(0);
  const project = new Project(t, temporaryFolder(t));
  const inHome = (name: string) => project.path(`.supercode/${name}`);
  const opened = (names: string[]) => names.filter((name) => statSync(inHome(name)).mode & 0o077);
  const theirs = ['state.db', 'logs/agent.log', 'scratch/notes', 'kanban/notes', '../BOARD.md'];
  for (const name of theirs) project.write(`.supercode/${name}`, '');
  theirs.push('.', 'logs', 'scratch', 'kanban');
  await project.init();
  await project.json('create Shed');
  const ours = [
    'owner.lock',
    'owner.log',
    ...['', '-wal', '-shm'].map((end) => `local-state.db${end}`),
  ];
  t.strictSame(opened(ours), []);

  await project.stop();
  const left = ['owner.log.1', 'local-state.db.damaged-1', 'kanban/issue-cards.json'];
  for (const name of left) project.write(`.supercode/${name}`, '');
  const folders = ['worker-bin', 'scratch/default-1'];
  for (const name of folders) mkdirSync(inHome(name));
  for (const name of ours.slice(0, 3)) chmodSync(inHome(name), 0o644);
  symlinkSync('state.db', inHome('owner.log.link'));
  await project.json('create Fence');
  t.strictSame(opened([...ours, ...left, ...folders]), [], 'also those of the first release');
  t.strictSame(opened(theirs), theirs);
});
