import { readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { copyBuildTo } from '../support/builds.js';
import { temporaryFolder } from '../support/folders.js';
import { matches } from '../support/matches.js';
import { boardOf, idOf, newProject } from '../support/project.js';
import { until } from '../support/until.js';

const FORGE = `forge: { kind: gitea, url: 'http://127.0.0.1:1', repo: acme/shop, token: ['false'], issues: { label: agents } }\n`;

t.test('an add-on is read only when it is needed, and only from the same build', async (t) => {
  const project = await newProject(t, boardOf('One'));
  await project.json('stop');
  const dist = copyBuildTo(temporaryFolder(t));
  const [addOn, binary] = [join(dist, 'add-ons/forge.cjs'), join(dist, 'supercode.cjs')];
  const code = readFileSync(addOn, 'utf8');
  const log = () => project.read('.supercode/owner.log');
  rmSync(addOn);
  for (const words of [['create', 'Two'], ['dispatching', 'on'], ['status'], ['attention']])
    t.match(await project.run(words, { binary }), { code: 0, stderr: /^(?!.*add-ons)/s }, words[0]);
  t.notMatch(log(), 'add-ons');

  project.write('.supercode/kanban/dispatch.yaml', FORGE);
  const message = /could not be loaded: .*forge\.cjs/;
  await t.rejects(project.json('forge status'), message, 'a missing one is an error');
  matches(t, await project.json('findings'), [{ kind: 'forge_failing', message }]);
  writeFileSync(addOn, code);
  matches(t, await project.json('forge status'), { repo: 'acme/shop' }, 'it is tried again');

  await project.json('stop');
  const logged = log().length;
  writeFileSync(addOn, `${code}\nexports.built -= 1;`);
  await project.run(['dispatch', '--dry-run'], { binary });
  await until('it is refused', () =>
    log().includes('forge.cjs has been replaced or removed', logged),
  );
  t.equal((await project.run(['list'], { binary })).code, 0, 'the board is still served');
});

t.test("with no `engine`, none of the cluster's code is read", async (t) => {
  const project = await newProject(t, boardOf('One'));
  await project.json('stop');
  const dist = copyBuildTo(temporaryFolder(t));
  const withClient = readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter(
    (name) => /\.c?js$/.test(name) && readFileSync(join(dist, name)).includes('temporal.api.'),
  );
  t.strictSame(withClient, ['add-ons/cluster.cjs'], "Temporal's client is there once");
  const addOn = join(dist, 'add-ons/cluster.cjs');
  t.ok(statSync(addOn).size < 5e6);
  rmSync(addOn);
  const workers = 'workers: { job: { command: ["true"], on_success: complete } }';
  project.write('.supercode/kanban/dispatch.yaml', `default_worker: job\n${workers}\n`);
  const binary = join(dist, 'supercode.cjs');
  t.match(await project.run('dispatch', { binary }), { code: 0 });
  await until('it is done', () => project.read().includes('status: done'));
  for (const words of ['runners', 'findings', `runs ${idOf(1)}`, `why ${idOf(1)}`])
    await project.json(words);
  t.notMatch(project.read('.supercode/owner.log'), 'add-ons');
});
