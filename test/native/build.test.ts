import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { compileNativeCaller } from '../../board/client/native.js';
import { copyBuildTo } from '../support/builds.js';
import { skipNative as skip } from '../support/callers.js';
import { temporaryFolder } from '../support/folders.js';
import { containing, matches } from '../support/matches.js';
import { TEST_VERSION, boardOf, newProject } from '../support/project.js';

t.test('a new build of the native caller', { skip }, async (t) => {
  const dist = copyBuildTo(temporaryFolder(t));
  const project = await newProject(t, boardOf('One'), 'init', dist);
  const pid = await project.ownerPid();
  project.caller = 'node';
  const release = (await project.supercode(['--version'])).stdout.trim();
  const version = { ...TEST_VERSION, release, built: Date.now() };
  writeFileSync(join(dist, 'built'), `${version.built}\n`);

  const folder = join(dist, '../native');
  writeFileSync(folder, '');
  const refused = await project.run('build-caller');
  matches(t, refused, { code: 1, stderr: containing('who can write to the installation') });
  rmSync(folder);

  process.env.SUPERCODE_NODE = 'false';
  t.doesNotThrow(() => compileNativeCaller({ dist, version }), 'is tried with the running Node');
  delete process.env.SUPERCODE_NODE;

  project.caller = 'native';
  for (const words of ['--version', 'list --help', 'instructions'])
    t.equal((await project.run(words)).code, 0);
  t.equal(await project.ownerPid(), pid, 'leaves the owner up where it would start no other');
  matches(t, await project.run('list'), { code: 0, stdout: containing('One') });
  t.not(await project.ownerPid(), pid, 'and otherwise replaces it');
});
