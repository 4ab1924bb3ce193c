import { chmodSync, existsSync, readdirSync } from 'node:fs';
import t from 'tap';
import type { DoctorCheckJson } from '../../board/contract/doctor-verbs.js';
import { temporaryFolder } from '../support/folders.js';
import { Repo, addRemote, cloneOf, newRepo } from '../support/git.js';
import { GitHubRig } from '../support/github.js';
import { Project, type RunOptions, boardOf, newProject } from '../support/project.js';
import { freePort } from '../support/servers.js';

const SETTINGS = '.supercode/kanban/dispatch.yaml';

class Report {
  constructor(readonly checks: DoctorCheckJson[]) {
    const unhelpful = checks.filter(({ state, fix }) => /warning|failure/.test(state) && !fix);
    if (unhelpful.length > 0) throw new Error(`no fix in ${JSON.stringify(unhelpful)}`);
  }

  /** By `part.name`, or `part.name:subject`. */
  get(key: string) {
    return this.checks.find(({ part, name, subject }) =>
      [`${part}.${name}`, `${part}.${name}:${subject}`].includes(key),
    );
  }

  get failed(): string[] {
    return this.checks.flatMap(({ part, name, state }) =>
      state === 'failure' ? `${part}.${name}` : [],
    );
  }
}

/** Asks the owner that is up. */
async function examine(project: Project): Promise<Report> {
  return new Report((await (await project.connect()).call('doctor')).checks);
}

async function byBinary(project: Project, options?: RunOptions) {
  const { code, stdout } = await project.run('doctor --json', options);
  return { code, report: new Report(JSON.parse(stdout).checks) };
}

t.test('with no home it says what is not set up, and makes nothing', async (t) => {
  const project = new Project(t, temporaryFolder(t));
  const { code, report } = await byBinary(project);
  t.equal(code, 0);
  t.same(
    [...new Set(report.checks.map(({ part }) => part))],
    ['git', 'remote', 'home', 'workers', 'forge', 'engine'],
  );
  t.same(Object.keys(report.checks[0]!), ['part', 'name', 'subject', 'state', 'message', 'fix']);
  t.match(report.get('home.folder'), { state: 'not_set_up', message: '`init`' });
  t.same(readdirSync(project.root), []);

  const tools = new Repo(temporaryFolder(t));
  const env = { PATH: tools.root, SUPERCODE_NODE: process.execPath };
  t.match((await byBinary(project, { env })).report.get('git.version'), {
    state: 'warning',
    message: 'not installed',
  });
  tools.write('git', '#!/bin/sh\necho git version 2.9.5\n', 0o755);
  t.match((await byBinary(project, { env })).report.get('git.version'), {
    state: 'warning',
    message: 'too old',
  });
});

t.test('git and the remote', async (t) => {
  const repo = newRepo(t);
  repo.commit('BOARD.md', boardOf('One'));
  const remote = addRemote(t, repo);
  const project = new Project(t, repo.root);
  await project.init('init --commit');
  await project.json('sync');
  const refs = () => [remote, repo].map((each) => each.git('for-each-ref'));
  const before = refs();
  let report = await examine(project);
  for (const key of [
    'git.identity',
    'git.repository',
    'remote.reachable',
    'remote.push',
    'remote.distance',
    'home.board',
  ])
    t.equal(report.get(key)?.state, 'ok', key);
  t.same([refs(), repo.status()], [before, ''], 'nothing was written');

  const other = cloneOf(t, remote);
  other.commit('theirs.txt', 'x');
  other.git('push');
  report = await examine(project);
  t.match(report.get('remote.distance'), { state: 'warning', message: 'not been fetched' });
  t.equal(report.get('remote.push')?.state, 'ok', 'being behind is no lack of rights');
  repo.git('fetch');
  repo.git('reset', '--hard', 'origin/main');

  remote.write('hooks/pre-receive', '#!/bin/sh\necho "closed for today"\nexit 1\n', 0o755);
  await project.json('create Two');
  await t.rejects(project.json('sync'));
  report = await examine(project);
  t.match(report.get('remote.distance')?.message, '1 commit ahead of origin/main, and 0 behind');
  t.match(report.get('remote.publishing'), { state: 'failure', message: 'closed for today' });

  repo.git('config', 'remote.origin.pushurl', repo.path('gone.git'));
  repo.git('switch', '-c', 'side');
  repo.git('config', 'user.email', '');
  report = await examine(project);
  t.match(
    [report.get('remote.reachable'), report.get('remote.push')],
    [{ state: 'ok' }, { state: 'failure' }],
  );
  t.match(report.get('git.repository'), { state: 'warning', fix: 'git switch main' });
  t.match(report.get('git.identity'), { state: 'warning', fix: 'user.email' });

  repo.git('config', '--unset', 'remote.origin.pushurl');
  repo.git(
    'remote',
    'set-url',
    'origin',
    `http://dana:hunter2@127.0.0.1:${await freePort()}/x.git`,
  );
  const { code, stdout, stderr } = await project.run('doctor');
  t.equal(code, 1);
  t.match(stdout, /FAILED +origin cannot be read.*\n +Make `git ls-remote origin` work/);
  t.notMatch(stdout + stderr, 'hunter2');
});

t.test('the board, the workers, the forge and the engine', async (t) => {
  const project = await newProject(t, boardOf('One'));
  const files = new Repo(project.root);
  const script = `#!/bin/sh\ntouch ${project.path('ran')}\n`;
  const [good, plain] = [files.write('bin/good', script, 0o755), files.write('bin/plain', script)];
  const configure = (settings: object) => project.write(SETTINGS, JSON.stringify(settings));

  await t.test('commands are looked for as a worker would, and never run', async (t) => {
    const env = { PATH: project.path('bin') };
    const workers = {
      own: { command: ['good'], setup: [plain], env },
      lost: { command: ['good', '--key=hunter2'], setup: ['supercode'] },
      odd: { command: ['./later.sh'], setup: ['~/bin/x'] },
      loud: { command: ['\x1b[31mred'] },
    };
    configure({ workers, land: [good], notify: ['../bin/good'] });
    project.write(
      'BOARD.md.workflow.yaml',
      'lanes: { Ready: { status: todo, worker: nobody }, Done: done }',
    );
    const report = await examine(project);
    t.match(report.get('workers.command:own'), { state: 'ok', message: good });
    t.match(report.get('workers.setup:own'), { state: 'failure', fix: 'chmod +x' });
    t.match(report.get('workers.command:lost'), { state: 'failure', message: 'not on the PATH' });
    t.match(report.get('workers.setup:lost'), { state: 'ok' });
    t.match(report.get('workers.command:odd'), { state: 'warning' });
    t.match(report.get('workers.setup:odd'), { state: 'failure', message: 'no shell' });
    t.match(report.get('workers.command:loud'), { message: '"red"' });
    t.match(
      [report.get('workers.land'), report.get('workers.notify')],
      [{ state: 'ok' }, { state: 'ok' }],
    );
    t.match(report.get('workers.lanes'), { state: 'warning', message: '"nobody"' });
    t.notMatch(JSON.stringify(report), 'hunter2');
    t.notOk(existsSync(project.path('ran')));
  });

  await t.test('the forge', async (t) => {
    const rig = await GitHubRig.open(t);
    const forgeWith = (more: object) => {
      configure({ forge: { ...rig.settings, ...more } });
      return examine(project);
    };
    let report = await forgeWith({ issues: { label: 'agents' } });
    for (const name of ['token', 'repository', 'rights', 'issues'])
      t.equal(report.get(`forge.${name}`)?.state, 'ok', name);
    t.same((await forgeWith({ repo: 'acme/other' })).failed, ['forge.repository']);
    t.same((await forgeWith({ token: ['false'] })).failed, ['forge.token']);
    report = await forgeWith({ token: ['echo', 'ghp_rejected0123456789'] });
    t.same(report.failed, ['forge.token']);
    t.notMatch(JSON.stringify(report), 'ghp_');
    rig.proxy.before = () => ({
      status: 200,
      body: { default_branch: 'main', permissions: { push: false } },
    });
    t.same((await forgeWith({})).failed, ['forge.rights']);
  });

  await t.test('the engine', async (t) => {
    const engine = { temporal: `127.0.0.1:${await freePort()}`, key_file: 'key' };
    configure({ engine, workers: { far: { pool: 'linux' } } });
    t.same((await examine(project)).failed, ['engine.key']);
    project.write('.supercode/kanban/key', 'k'.repeat(64));
    const report = await examine(project);
    t.same(report.failed, ['engine.server']);
    t.match(report.get('engine.server')?.message, 'down or unreachable');
  });

  await t.test('files that are not valid, and a home that is open', async (t) => {
    configure({ reviewer: 'nobody' });
    project.write('BOARD.md.workflow.yaml', 'lanes: [');
    project.edit('status: todo', 'status: tood');
    chmodSync(project.path('.supercode'), 0o755);
    chmodSync(project.path('BOARD.md'), 0o444);
    const report = await examine(project);
    t.match(report.get('home.settings'), { state: 'failure', message: 'no worker "nobody"' });
    t.match(report.get('home.workflow'), { state: 'failure', message: 'BOARD.md.workflow.yaml' });
    t.match(report.get('home.board'), { state: 'failure', message: 'BOARD.md:4' });
    t.match(report.get('home.writable'), { state: 'failure', fix: 'chmod u+w' }, 'for root too');
    t.match(report.get('home.folder'), { state: 'warning', fix: 'chmod 700' });
  });
});

t.test('where the owner cannot start, it checks the rest', async (t) => {
  const repo = newRepo(t);
  const project = new Project({ teardown() {} }, repo.root);
  project.write(SETTINGS, 'workers: { coder: { command: [no-such-program] } }\n');
  const broken = await byBinary(project, { env: { SUPERCODE_OWNER_IDLE: 'soon' } });
  t.equal(broken.code, 1);
  t.same(broken.report.failed, ['home.owner', 'workers.command']);

  const token = ['touch', repo.path('ran')];
  const forge = { kind: 'gitea', url: `http://127.0.0.1:${await freePort()}`, repo: 'a/b', token };
  repo.commit(SETTINGS, JSON.stringify({ forge }));
  const { report } = await byBinary(project);
  t.same(report.failed, ['home.folder']);
  t.match(report.get('home.folder')?.message, 'not trusted');
  t.notOk(existsSync(repo.path('ran')), 'settings that came with a clone run nothing');
});
