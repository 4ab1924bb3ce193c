// What needs no server: settings, sealing, copied logs, and an engine that is not there.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import t from 'tap';
import { admit } from '../../board/cluster/owner/relay-rules.js';
import { Sealer, secretIn } from '../../board/cluster/seal.js';
import { VERBS } from '../../board/contract/verbs.js';
import { copyToLog, readLogPage } from '../../board/dispatch/process/output.js';
import { readSettings } from '../../board/dispatch/settings.js';
import { Site, script } from '../support/dispatch.js';
import { temporaryFolder } from '../support/folders.js';
import { freePort } from '../support/servers.js';
import { until } from '../support/until.js';

const engineWith = (more = '') => `engine: { temporal: "host:7233", key_file: key${more} }\n`;

t.test('a pool needs an engine, and leaves what runs to its runners', async (t) => {
  const withCoder = (more: string) => `${engineWith()}workers: { coder: { pool: linux${more} } }`;
  t.match(readSettings(withCoder('')), { settings: { engine: { tls: null, lease: 20_000 } } });
  t.match(readSettings(engineWith(', tls: true')), { settings: { engine: { tls: Object } } });
  const faults: [string, RegExp][] = [
    [withCoder(', command: [a]'), /command in each runner's file/],
    [withCoder(', setup: [a]'), /setup in each runner's file/],
    [withCoder(', env: { A: b }'), /env in each runner's file/],
    ['workers: { coder: { pool: linux } }', /a pool needs an engine/],
    ['engine: { temporal: "host:7233" }', /key_file/],
    ['engine: { temporal: "http://host", key_file: key }', /host and port/],
    [engineWith(', tls: { cert_file: a }'), /both cert_file and key_file/],
    [engineWith(', tls: maybe'), /expected true/],
  ];
  for (const [yaml, problem] of faults) t.match(readSettings(yaml), { problem }, yaml);
});

t.test("a flag of a worker's verb is relayed only if it is listed", async (t) => {
  const isRelayed = (name: any, input: object) => {
    try {
      return Boolean(admit({ name, input }, () => null as never));
    } catch (error: any) {
      if (!/on a runner cannot/.test(error.message)) throw error;
      return false;
    }
  };
  t.notOk(isRelayed('export', { output: 'cards.json' }));
  const refused = Object.entries(VERBS)
    .filter(([name]) => isRelayed(name, { field: 'x' }))
    .flatMap(([name, { input }]) => Object.keys(input.shape).map((key) => [name, key]))
    .filter(([name, key]) => !isRelayed(name, { field: 'x', [key!]: key === 'set' ? [] : '' }))
    .map((pair) => pair.join(' '));
  const ofBoards = 'action backing commit document folder layout no_commit pull'.split(' ');
  t.strictSame(
    refused.sort(),
    [...ofBoards.map((key) => `boards ${key}`), 'lanes init'],
    'a new flag goes into RELAYED_KEYS, or here if it reaches beyond the board',
  );
});

t.test('a sealed message opens only whole, with its key, under its label', async (t) => {
  const secret = randomBytes(32).toString('hex');
  const sealer = new Sealer(secretIn(Buffer.from(secret)));
  const sealed = sealer.seal(['job', 'a'], { title: 'Secret' });
  const copied = new Sealer(secretIn(Buffer.from(`${secret}\r\n`)));
  t.same(copied.open(['job', 'a'], sealed), { title: 'Secret' });
  t.notOk(sealed.includes('Secret'));
  const flipped = [...sealed.keys()].map((at) => sealed.map((byte, i) => byte ^ Number(i === at)));
  const cut = [...sealed.keys()].map((at) => sealed.subarray(0, at));
  const opened = [
    new Sealer(randomBytes(32)).open(['job', 'a'], sealed),
    sealer.open(['job', 'b'], sealed),
    sealer.open(['result', 'a'], sealed),
    ...[...flipped, ...cut].map((bytes) => sealer.open(['job', 'a'], bytes)),
  ];
  t.strictSame(new Set(opened), new Set([null]));
});

t.test('a copied log takes repeats and gaps, and keeps its start and its end', async (t) => {
  const folder = `${temporaryFolder(t)}/logs/key`;
  copyToLog(folder, 0, Buffer.from('one é').subarray(0, 5));
  copyToLog(folder, 0, Buffer.from('one é two'));
  copyToLog(folder, 0, Buffer.from('one'));
  copyToLog(folder, 20, Buffer.from('three'));
  t.strictSame(readLogPage(folder, 0), { text: 'one é two', next: 10, dropped: 0 });
  t.strictSame(readLogPage(folder, 10), { text: 'three', next: 25, dropped: 10 });
  const size = 2 ** 20;
  for (const at of [0, 1, 2]) copyToLog(folder, 25 + at * size, Buffer.alloc(size, String(at)));
  t.equal(readLogPage(folder, 0).text, 'one é two');
  t.equal(readLogPage(folder, 10).dropped, 15 + size);
});

t.test(
  'with a bad key or no engine, a card waits and says why, and local work goes on',
  async (t) => {
    const out = temporaryFolder(t);
    const engine = { temporal: `127.0.0.1:${await freePort()}`, key_file: `${out}/key` };
    const workers = {
      far: { pool: 'linux' },
      near: { command: script(''), on_success: 'complete' },
    };
    writeFileSync(engine.key_file, `${'x'.repeat(31)}\n`);
    const site = await Site.open(t, { engine, workers, max_parallel: 1 }, { out });
    const id = await site.add('Far', { assignee: 'far' });
    t.match((await site.call('dispatch')).skipped, [{ task_id: id, reason: /too short/ }]);
    writeFileSync(engine.key_file, randomBytes(32));
    const why = async () => JSON.stringify(await site.call('why', { id }));
    await until('why names the engine', async () => (await why()).includes(engine.temporal));
    await site.call('dispatching', { state: 'on' });
    await site.becomes(await site.add('Near', { assignee: 'near' }), 'done');
    t.same(await site.outcomes(id), [null]);
  },
);

t.test('`dispatch` answers while the engine cannot be reached', async (t) => {
  const out = temporaryFolder(t);
  const engine = { temporal: `127.0.0.1:${await freePort()}`, key_file: `${out}/key` };
  writeFileSync(engine.key_file, randomBytes(32));
  const site = await Site.open(t, { engine, workers: { far: { pool: 'linux' } } }, { out });
  const id = await site.add('Far', { assignee: 'far' });
  let isAnswered = false;
  const round = site.call('dispatch').finally(() => (isAnswered = true));
  await Promise.race([round, until('it answers', () => isAnswered)]);
  const { spawned, skipped } = await round;
  t.match([...spawned, ...skipped], [{ task_id: id }]);
});
