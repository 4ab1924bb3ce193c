// What passes through the engine besides a job, and a runner's marks. Never change a `version-*` folder.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { CallServer, type Handlers } from '../../board/cluster/calls.js';
import type { Link } from '../../board/cluster/link.js';
import { sightRunners } from '../../board/cluster/presence.js';
import { sweepWorkspaces } from '../../board/cluster/runner/work-sweep.js';
import { takeStops } from '../../board/cluster/stops.js';
import { temporaryFolder } from '../support/folders.js';
import { matches } from '../support/matches.js';
import { linkGiving, sealer } from './engine-link.js';
import { CALLS, PRESENCE, RESULT } from './engine-messages.js';

const read = (name: string) =>
  readFileSync(join(import.meta.dirname, 'version-1-engine', name), 'utf8');
const stored = JSON.parse(read('messages.json'));
const bytesOf = (text: string) => Buffer.from(text, 'base64');

async function serve(id: string, input: Buffer, handlers: object) {
  const { link, result } = linkGiving(id, input);
  const failures: unknown[] = [];
  new CallServer(link, 'owner', handlers as Handlers, (error) => failures.push(error)).start();
  return { reply: sealer.open(['answer', id], await result), failures };
}

t.test('each call of version 1 is read, and is answered as it was then', async (t) => {
  for (const [kind, { request, answer }] of Object.entries(CALLS)) {
    const { id, input, result } = stored[kind];
    const heard: unknown[] = [];
    const served = await serve(id, bytesOf(input), {
      [kind]: (said) => (heard.push(said), answer),
    });
    const reply = sealer.open(['answer', id], bytesOf(result));
    t.strictSame({ heard, ...served }, { heard: [request], reply, failures: [] }, kind);
  }
});

t.test('a call of a later version is not carried out', async (t) => {
  const bytes = btoa(JSON.stringify({ version: 99, kind: 'end', request: {} }));
  const question = { id: '1', piece: { index: 0, count: 1, bytes } };
  const input = sealer.seal(['call', 'owner', '1'], question);
  matches(t, await serve('1', input, { end: () => null }), {
    reply: { kind: 'again' },
    failures: [{ code: 'format_too_new' }],
  });
});

t.test('a result, a stop and an announcement of version 1 are read', async (t) => {
  t.strictSame(sealer.open(['result', stored.result.id], bytesOf(stored.result.result)), RESULT);
  const { link } = linkGiving(stored.stop.id, bytesOf(stored.stop.input));
  t.equal(await new Promise((stop) => void takeStops(link, PRESENCE.id, stop)), RESULT.launch);
  const ask = async () => ({ pollers: [{ identity: stored.presence }] });
  const listing = { sealer, ask, settings: {} } as unknown as Link;
  matches(t, await sightRunners(listing), [{ ...PRESENCE, version: 1 }]);
});

t.test("a runner's idle workspace is removed, unless a later version marked it", async (t) => {
  const root = temporaryFolder(t);
  mkdirSync(join(root, '.marks'));
  for (const format of ['1', '99']) {
    mkdirSync(join(root, format));
    const mark = read('workspace.idle').replace('/work/1', join(root, format));
    writeFileSync(join(root, `.marks/${format}.idle`), mark.replace(':1,', `:${format},`));
  }
  const failures: unknown[] = [];
  await sweepWorkspaces(root, Infinity, (error) => failures.push(error));
  matches(t, failures, [{ code: 'format_too_new' }]);
  t.strictSame([existsSync(join(root, '1')), existsSync(join(root, '99'))], [false, true]);
});
