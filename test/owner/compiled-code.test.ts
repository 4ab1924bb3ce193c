import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { privateFolder, shortHash } from '../../board/home/paths.js';
import { temporaryFolder } from '../support/folders.js';
import { CHECKOUT, Project } from '../support/project.js';

t.test('the cache of compiled code changes nothing but speed', async (t) => {
  const project = new Project({ teardown() {} }, temporaryFolder(t));
  project.write('package.json', '{"version":"1.0.0"}');
  project.write('dist/supercode.cjs', readFileSync(join(CHECKOUT, 'dist', 'supercode.cjs')));
  const bundle = project.path('dist/bundles/ownerless.cjs');
  const install = (word: string) =>
    project.write(
      'dist/bundles/ownerless.cjs',
      `module.exports.answer = async () => ({ code: 0, stdout: '${word}', stderr: '' });`,
    );
  const call = () =>
    execFileSync(process.execPath, [project.path('dist/supercode.cjs'), '--help']).toString();
  const cache = join(privateFolder(), 'compiled', shortHash(bundle + process.version));
  t.teardown(() => rmSync(cache, { recursive: true, force: true }));

  install('old');
  for (let run = 0; run < 4; run += 1) call();
  const settled = statSync(cache);
  t.equal(settled.mode & 0o777, 0o600);
  t.equal(call(), 'old');
  t.equal(statSync(cache).ino, settled.ino, 'a settled cache is used, and not written again');

  install('new');
  t.equal(call(), 'new', 'a bundle of the same length is not run from the old code');

  const code = readFileSync(cache, 'latin1');
  t.match(code, 'new');
  for (const damaged of [code.replaceAll('new', 'bad'), code.slice(0, 100), '']) {
    writeFileSync(cache, damaged, 'latin1');
    t.equal(call(), 'new', 'a damaged cache is passed over');
    t.match(readFileSync(cache, 'latin1'), 'new', 'and made anew');
  }

  rmSync(cache);
  mkdirSync(cache);
  t.equal(call(), 'new', 'so is one that can be neither read nor written');
});
