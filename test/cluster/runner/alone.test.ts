// What a runner does with no engine: its key, its file, its root, and the supervisor's lease.
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { readRunnerSettings } from '../../../board/cluster/runner/settings.js';
import { leaseClock } from '../../../board/dispatch/process/protocol.js';
import { Records } from '../../../board/dispatch/records.js';
import { readChunk } from '../../../board/history/format.js';
import { newRun } from '../../../board/model/run.js';
import { LocalState } from '../../../board/state/local-state.js';
import { ANNOUNCE, Rig } from '../../dispatch/process/rig.js';
import { Runner } from '../../support/cluster.js';
import { temporaryFolder } from '../../support/folders.js';
import { matches } from '../../support/matches.js';
import { Project, isAlive } from '../../support/project.js';
import { freePort } from '../../support/servers.js';
import { until } from '../../support/until.js';

t.jobs = 4;

t.test('W1: a lease that is not renewed kills a worker, even one that ignores TERM', async (t) => {
  const rig = new Rig(t);
  const leaseUntil = leaseClock() + 3000;
  const ended = rig.start(`trap '' TERM; ${ANNOUNCE}; exec sleep 60`, { leaseUntil });
  const worker = await rig.pid('worker');
  rig.launcher.renewLease(rig.key, leaseUntil + 500);
  rig.launcher.renewLease(rig.key, leaseUntil - 500);
  matches(t, await ended, { kind: 'cut_off', signal: 'SIGKILL' });
  t.ok(leaseClock() >= leaseUntil + 500, 'the latest renewal counts');
  t.notOk(isAlive(worker));
});

t.test('a launch whose lease has lapsed starts nothing', async (t) => {
  const rig = new Rig(t);
  matches(t, await rig.start(ANNOUNCE, { leaseUntil: leaseClock() }), { kind: 'never_started' });
  t.equal(rig.read('worker'), '');
});

t.test('a runner with no engine waits and says so, and keeps its root to itself', async (t) => {
  const project = new Project(t, temporaryFolder(t));
  const made = await project.json('runner --new-key secrets/key');
  const key = readFileSync(made.key_file, 'utf8');
  t.match(key, /^[0-9a-f]{64}\n$/);
  t.equal(statSync(made.key_file).mode & 0o777, 0o600);
  matches(t, await project.run('runner --new-key secrets/key'), { code: 1, stderr: /never over/ });
  t.equal(project.read('secrets/key'), key);

  const engine = { temporal: `127.0.0.1:${await freePort()}`, key_file: 'secrets/key' };
  const workers = { coder: { command: ['true'] } };
  const runner = new Runner(project.root, { engine, pool: 'linux', workers });
  t.teardown(() => runner.kill());
  await until('it waits', () => /waiting, since the engine at \S+ is down/.test(runner.output));
  matches(t, await project.run(['runner', '--root', runner.root]), {
    code: 1,
    stderr: /another runner keeps its files in/,
  });
  t.equal(await runner.kill('SIGTERM'), 0);
  t.notMatch(runner.output, /connected/);
  t.notOk(runner.output.includes(key.trim()));
  t.notOk(existsSync(project.path('.supercode')), 'it makes no home');
});

t.test("a fault in the runner's file is named, with its line", async (t) => {
  const folder = temporaryFolder(t);
  const read = (rest: string) => {
    const head = 'engine: { temporal: "127.0.0.1:1", key_file: key }\npool: linux\n';
    writeFileSync(join(folder, 'runner.yaml'), head + rest);
    return readRunnerSettings(join(folder, 'runner.yaml'));
  };
  const WORKERS = 'workers:\n  coder:\n    command: [agent]\n';
  t.throws(() => read(''), /workers: expected workers/);
  t.throws(() => read(`${WORKERS}    timeout: 1h`), /:6: workers.coder.timeout: .*dispatch.yaml/);
  t.throws(() => read(`max_paralel: 2\n${WORKERS}`), /:3: .*did you mean max_parallel/);
  t.throws(() => read('workers: { coder: { command: a b } }'), /no shell splits it/);
  t.throws(() => readRunnerSettings(join(folder, 'none.yaml')), /cannot be read/);
  const repos = 'repos: { a: shop.git, b: "git@example.com:acme/shop.git" }\n';
  matches(t, read(`${repos}${WORKERS}    env: { N: 010 }`), {
    repos: { a: join(folder, 'shop.git'), b: 'git@example.com:acme/shop.git' },
    workers: { coder: { env: { N: '010' } } },
  });
});

t.test("history carries a run's runner, and reads the rows that have none", async (t) => {
  const state = new LocalState(join(temporaryFolder(t), 'state.db'), (line) => t.fail(line));
  const launch = new Records(state).logs('b').put('1', { key: 'k', startedAt: 5, runner: 'box' });
  const run = { board: 'b', type: 'run', run: newRun(1, 't_1', 'coder', 5) } as const;
  state.write(() => state.applyAll([run, launch]));
  const chunk = { kind: 'runs', number: 0 } as const;
  const [row = []] = state.sharedRows.own('b', chunk, false);
  const earlier = [2, ...row.slice(1, -1)];
  const rows = readChunk(chunk, JSON.stringify([row, earlier]));
  state.write(() => state.sharedRows.replace('b', 'other', chunk, rows));
  matches(t, state.fleetRuns.elsewhere('b', 't_1'), [{ runner: 'box' }, { runner: null }]);
  state.close();
});
