// What macOS does differently, as far as another system can play it.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import t from 'tap';
import { Connection } from '../../board/database/connection.js';
import { precomposed } from '../../board/publish/precomposed.js';
import { newFolder } from '../backings/files/open-folder.js';
import { reload, titlesOf } from '../backings/files/storing.js';
import { Board, ON_DEMAND } from '../publish/fixture.js';
import { temporaryFolder } from '../support/folders.js';
import { newRepo } from '../support/git.js';

t.test('SQLite flushes the drive', async (t) => {
  const connection = new Connection(join(temporaryFolder(t), 'any.db'), { busyTimeoutMs: 0 });
  for (const name of ['fullfsync', 'checkpoint_fullfsync'])
    t.equal(connection.value(`PRAGMA ${name}`), 1);
  connection.close();
});

t.test('a decomposed name is committed precomposed', async (t) => {
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  t.teardown(() => void Object.defineProperty(process, 'platform', { value: platform }));
  const name = 'été/tâches.md';
  const repo = newRepo(t);
  repo.git('config', 'core.precomposeUnicode', 'true');
  repo.commit('code.js', '');
  repo.write(name.normalize('NFD'), '# Board\n');
  const board = new Board(t, repo, { name: name.normalize('NFD'), timing: ON_DEMAND });
  for (const summary of ['Create t_1', 'Claim t_1']) {
    board.verb('ada', summary);
    await board.publisher.sync();
  }
  t.equal(repo.git('ls-tree', '-rz', '--name-only', 'HEAD'), `code.js\0${name}\0`);
  t.equal(repo.show(name), board.text);
  t.equal(precomposed('\u2126\uf900e\u0301'), '\u2126\uf900\u00e9');
});

for (const [kind, before, after] of [
  ['case', 'shed.json', 'Shed.json'],
  ['composition', 'caf\u00e9.json', 'cafe\u0301.json'],
] as const) {
  t.test(`a card file that is renamed by ${kind} alone is one card`, async (t) => {
    const folder = newFolder(t, { [before]: '{ "id": "t_1", "title": "Shed" }' });
    const backing = folder.open();
    // The old name still opens the file, and is not listed.
    fs.renameSync(folder.path(before), folder.path(after));
    if (!fs.existsSync(folder.path(before))) fs.linkSync(folder.path(after), folder.path(before));
    const { readdirSync } = fs;
    const listing = (path: string, options: { withFileTypes: true }) =>
      readdirSync(path, options).filter(({ name }) => name !== before);
    Object.assign(fs, { readdirSync: listing });
    syncBuiltinESMExports();
    try {
      for (const round of ['at first', 'after a late event']) {
        for (const name of [before, after]) backing.sources()[0]!.concerns(name);
        reload(backing);
        t.strictSame(titlesOf(backing), ['Shed'], round);
        t.equal(backing.locate(backing.cards.get('t_1')!).path, folder.path(after));
      }
    } finally {
      Object.assign(fs, { readdirSync });
      syncBuiltinESMExports();
    }
  });
}
