import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { temporaryFolder } from '../support/folders.js';
import { CHECKOUT, Project } from '../support/project.js';

t.test('a platform that cannot work is refused before anything is made', async (t) => {
  const project = new Project(t, temporaryFolder(t));
  const init = (object: string, key: string, value: string) => {
    project.write(
      'pretend.cjs',
      `Object.defineProperty(${object}, '${key}', { value: '${value}' })`,
    );
    const env = { NODE_OPTIONS: `--require ${project.path('pretend.cjs')}` };
    return project.run(['init'], { env });
  };
  for (const version of ['20.18.3', '21.7.3', '22.11.0']) {
    const ran = await init('process.versions', 'node', version);
    t.match(ran, { code: 3, stderr: `does not run on Node ${version}` });
  }
  t.match(await init('process', 'platform', 'win32'), { code: 3, stderr: 'Run it under WSL' });
  t.same(readdirSync(project.path('.')), ['pretend.cjs']);
});

t.test('a SQLite driver that cannot load is named, with what to do', async (t) => {
  const project = new Project(t, temporaryFolder(t));
  cpSync(join(CHECKOUT, 'dist'), project.path('copy/dist'), { recursive: true });
  cpSync(join(CHECKOUT, 'package.json'), project.path('copy/package.json'));
  project.write('copy/node_modules/@photostructure/sqlite/index.node', 'not a library');
  const ran = await project.run(['init'], { binary: project.path('copy/dist/supercode.cjs') });
  t.match(ran, { code: 3, stderr: /SQLite driver cannot load .*index\.node.* Install supercode/ });
});
