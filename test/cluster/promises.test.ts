// What a cluster promises as a whole, on a real server with runners of the built binary.
import { execFile } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Connection } from '@temporalio/client';
import t from 'tap';
import { processesIn } from '../soak/round-folder.js';
import { newCertificate } from '../support/certificates.js';
import { Cluster, temporalSkip } from '../support/cluster.js';
import { Site, script } from '../support/dispatch.js';
import { temporaryFolder } from '../support/folders.js';
import { CHECKOUT } from '../support/project.js';
import type { TemporalServer } from '../support/temporal.js';
import { until } from '../support/until.js';

const skip = temporalSkip();

const ownerOf = ({ engine, pool }: Cluster, more: object = {}) => ({
  engine,
  default_worker: 'coder',
  workers: { coder: { pool, on_success: 'complete' } },
  ...more,
});

t.test(
  'twelve cards on two runners start once, through kills of the owner',
  { skip },
  async (t) => {
    const cluster = await Cluster.open(t);
    const site = await Site.open(t, ownerOf(cluster, { max_parallel: 4 }));
    const command =
      script(`echo "before $SUPERCODE_CARD"; note started $NAME; await first; await $NAME
    echo "after $SUPERCODE_CARD"; w complete $SUPERCODE_CARD --result "By $NAME" >/dev/null`);
    for (const NAME of ['ann', 'bob'])
      cluster.runner({ max_parallel: 2, workers: { coder: { command, env: { NAME } } } });
    const ids: string[] = [];
    while (ids.length < 12) ids.push(await site.add('Card'));
    await cluster.joined(site);
    await site.call('dispatching', { state: 'on' });
    await until('both runners are full', () => site.lines().length === 4);
    await site.killOwner();
    site.open('first');
    site.open('ann');
    await until(
      'one runner goes on',
      async () => (await site.call('list')) && site.lines().length > 6,
    );
    await site.killOwner();
    site.open('bob');

    for (const id of ids) await site.becomes(id, 'done');
    await site.idle();
    const starts = site.lines().map((line) => line.split(' '));
    t.strictSame(starts.map(([id]) => id!).toSorted(), ids.toSorted());
    for (const [id = '', , name] of starts) {
      t.equal((await site.card(id)).result, `By ${name}`);
      t.strictSame(await site.outcomes(id), ['completed']);
    }
    await cluster.close();
    for (const id of ids)
      t.equal(
        (await site.call('log', { id })).log,
        `before ${id}\nafter ${id}\n`,
        'with no runner',
      );
  },
);

t.test('mutual TLS admits only those with a certificate', { skip }, async (t) => {
  const cluster = await Cluster.open(t);
  const authority = newCertificate(cluster.folder, 'authority');
  const server = newCertificate(cluster.folder, 'temporal.test', authority);
  const proxy = await cluster.proxy({
    ca: readFileSync(authority.cert_file),
    cert: readFileSync(server.cert_file),
    key: readFileSync(server.key_file),
    requestCert: true,
    rejectUnauthorized: true,
    ALPNProtocols: ['h2'],
  });
  const trust = { ca_file: authority.cert_file, server_name: 'temporal.test' };
  const member = { ...trust, ...newCertificate(cluster.folder, 'member', authority) };
  const through = (tls: object) => ({ ...cluster.engine, temporal: proxy.address, tls });
  const site = await Site.open(t, ownerOf(cluster, { engine: through(trust) }));
  const runnerWith = (name: string, tls: object) =>
    cluster.runner({
      engine: through(tls),
      workers: { coder: { command: script(`note ${name}`) } },
    });
  const refused = [
    runnerWith('anonymous', trust),
    runnerWith('misled', { ...member, server_name: 'other.test' }),
  ];
  const id = await site.add('Card');
  await site.call('dispatching', { state: 'on' });
  const isTold = async () => /certificate/i.test(JSON.stringify(await site.call('why', { id })));
  await until('`why` names the certificate', isTold);
  for (const runner of refused)
    await until('a runner names the certificate', () => /certificate/i.test(runner.output));

  site.configure(ownerOf(cluster, { engine: through(member) }));
  runnerWith('member', member);
  await site.becomes(id, 'done');
  t.strictSame(site.lines(), [`${id} member`]);
});

/** As it is, in hex, and in base64 at each of its three offsets. */
function spellingsOf(text: string): string[] {
  const inBase64 = ['', ' ', '  '].map((before) => btoa(before + text).slice(4, -4));
  return [text, Buffer.from(text).toString('hex'), ...inBase64];
}

/** All that the server tells of its activities, once it lists the one that was started last. */
async function historyOf({ address }: TemporalServer, last: string): Promise<string> {
  const connection = Connection.lazy({ address });
  const { workflowService: service } = connection;
  const namespace = 'default';
  const ids = await until(`the server lists ${last}`, async () => {
    const { executions } = await service.listActivityExecutions({ namespace, pageSize: 1000 });
    const listed = executions.map(({ activityId }) => activityId);
    return listed.includes(last) && listed;
  });
  const asked = { namespace, includeInput: true, includeOutcome: true };
  const all = ids.map((activityId) => service.describeActivityExecution({ ...asked, activityId }));
  return JSON.stringify(await Promise.all(all).finally(() => connection.close()));
}

t.test("the engine's history and database hold no card's text", { skip }, async (t) => {
  const cluster = await Cluster.open(t);
  const { server } = cluster;
  const site = await Site.open(t, ownerOf(cluster, { failure_limit: 1 }));
  const kinds = ['title', 'body', 'comment', 'output', 'result', 'failure'];
  const [title, body, comment, output, result, failure] = kinds.map(
    (kind) => `confidential-${kind}`,
  );
  const command = script(`brief=$(cat); echo "$brief ${output}"; w show $SUPERCODE_CARD
    case $brief in *${body}*) ;; *) echo ${failure} >&2; exit 3 ;; esac
    w comment $SUPERCODE_CARD ${comment}; w complete $SUPERCODE_CARD --result ${result}`);
  cluster.runner({ workers: { coder: { command } } });
  const ids = [await site.add(title!, { body }), await site.add(title!)];
  await site.call('dispatching', { state: 'on' });
  t.equal((await site.becomes(ids[0]!, 'done')).result, result);
  t.match((await site.becomes(ids[1]!, 'blocked')).paused?.reason, failure);
  await site.idle();

  const control = 'a-payload-that-is-not-sealed';
  const unsealed = `--activity-id plain --type plain --task-queue plain --start-to-close-timeout 1m`;
  await server.cli('activity', 'start', ...unsealed.split(' '), '--input', `"${control}"`);
  const files = readdirSync(server.folder).filter((name) => name.startsWith('temporal.db'));
  const stores = {
    history: await historyOf(server, 'plain'),
    database: files.map((name) => readFileSync(join(server.folder, name), 'latin1')).join(),
  };
  for (const [name, stored] of Object.entries(stores)) {
    const isIn = (text: string) => spellingsOf(text).some((each) => stored.includes(each));
    t.ok(isIn(control), `the search of the ${name} finds what is in the clear`);
    t.ok(isIn(cluster.pool), `the ${name} has the jobs`);
    t.notOk(isIn('confidential-'), name);
  }
});

const demo = (env: NodeJS.ProcessEnv) =>
  promisify(execFile)('/bin/bash', [`${CHECKOUT}/docs/demos/cluster.sh`], { env });

t.test('the demo runs to its end on both runners, and leaves nothing', { skip }, async (t) => {
  const folder = temporaryFolder(t);
  const { stdout } = await demo({ ...process.env, TMPDIR: folder });
  t.match(stdout, /ann[^]*bob[^]*JOB-4 — Report\nstatus: done[^]*500500/);
  t.strictSame([readdirSync(folder), processesIn(folder)], [[], []]);
});

t.test('with no temporal, the demo says how to get one', async (t) => {
  await t.rejects(demo({ PATH: temporaryFolder(t) }), { code: 1, stderr: /temporalio-cli/ });
});
