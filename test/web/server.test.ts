import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { type IncomingHttpHeaders, request } from 'node:http';
import t from 'tap';
import { temporaryFolder } from '../support/folders.js';
import { containing, matches } from '../support/matches.js';
import { Project, boardOf, idOf } from '../support/project.js';
import { until } from '../support/until.js';
import { serveUi } from '../support/web.js';

const project = new Project(t, temporaryFolder(t));
project.write('BOARD.md', boardOf('First', 'Second'));
await project.json('init');
const ui = await serveUi(project, ['--no-open', '--as', 'grace']);
t.teardown(() => ui.stop());
const { port, searchParams } = new URL(ui.url);
const token = searchParams.get('token')!;
const bearer = { authorization: `Bearer ${token}` };

interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

function send(method: string, path: string, headers: object, body = '', signal?: AbortSignal) {
  return new Promise<Answer>((resolve, reject) => {
    const options = { host: '127.0.0.1', port, method, path, headers: { ...headers }, signal };
    request(options, (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (piece: string) => (text += piece));
      response.on('end', () =>
        resolve({ status: response.statusCode!, headers: response.headers, text }),
      );
    })
      .on('error', reject)
      .end(body);
  });
}

const post = (verb: string, input: unknown = {}, headers: object = bearer) =>
  send('POST', `/api/${verb}`, headers, JSON.stringify(input));
const valueOf = async (answer: Promise<Answer>) => JSON.parse((await answer).text);
const refusalOf = async (answer: Promise<Answer>) =>
  `${(await answer).status} ${(await valueOf(answer)).error?.code}`;

t.test('a verb answers what --json prints, and writes as the caller', async (t) => {
  t.match(ui.ran.stdout, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[\da-f]{48}\n$/);
  await post('comment', { id: idOf(1), text: 'Grüße' });
  t.match(project.read(), 'grace: Grüße');
  const printed = await project.run(['show', idOf(1), '--json']);
  t.equal((await post('show', { id: idOf(1) })).text, printed.stdout);
  t.equal((await send('POST', `/api/list?token=${token}`, {})).status, 200, 'token in the query');
});

t.test('a query is taken, and its fault comes with its place', async (t) => {
  matches(t, await valueOf(post('list', { where: '-first' })), [{ title: 'Second' }]);
  matches(t, await valueOf(post('stats', { where: 'a )' })), {
    error: { code: 'usage', place: { text: 'a )', start: 2, end: 3 } },
  });
});

t.test('without the token, or from another site, nothing is written', async (t) => {
  const before = project.read();
  const create = (headers: object) => refusalOf(post('create', { title: 'No' }, headers));
  t.equal(await create({}), '401 unauthorized');
  t.equal(await create({ authorization: `Bearer ${token.slice(1)}` }), '401 unauthorized');
  t.equal(await refusalOf(post('stop', {}, {})), '401 unauthorized');
  for (const host of [`board.example:${port}`, `localhost.example:${port}`]) {
    t.equal(await create({ ...bearer, host }), '403 forbidden', host);
    t.equal((await send('GET', '/', { host })).status, 403);
  }
  for (const origin of ['http://board.example', 'null', 'http://127.0.0.1:1']) {
    t.equal(await create({ ...bearer, origin }), '403 forbidden', origin);
  }
  t.equal(await refusalOf(send('GET', '/api/undo', bearer)), '405 usage');
  t.equal(project.read(), before);
  const forwarded = { ...bearer, host: 'localhost:9000', origin: 'http://localhost:9000' };
  t.equal((await post('list', {}, forwarded)).status, 200, 'a forwarded port works');
});

t.test('the page has a strict policy, and only its own files are served', async (t) => {
  const { status, headers, text } = await send('GET', '/', {});
  t.equal(status, 200);
  t.notMatch(text, token);
  t.match(headers['content-security-policy'], /^default-src 'none';.*frame-ancestors 'none'/);
  t.notMatch(headers['content-security-policy'], /unsafe|\*|http|data:/);
  matches(t, headers, { 'referrer-policy': 'no-referrer', 'x-content-type-options': 'nosniff' });
  for (const path of ['/../owner.cjs', '/%2e%2e/owner.cjs', '//', '/%']) {
    t.equal((await send('GET', path, {})).status, 404, path);
  }
});

t.test('bad input, refusals and verbs that are not served have fitting statuses', async (t) => {
  const before = project.read();
  for (const body of ['{', '[]', 'null', '{"title":""}', '{"title":"x","colour":1}']) {
    t.equal(await refusalOf(send('POST', '/api/create', bearer, body)), '400 usage', body);
  }
  const long = { title: 'x', body: 'x'.repeat(5 << 20) };
  t.equal(await refusalOf(post('create', long)), '413 over_limit');
  t.equal(await refusalOf(post('show', { id: idOf(9) })), '404 not_found');
  t.equal(await refusalOf(post('list?board=nowhere')), '404 no_board');
  const stale = { id: idOf(1), title: 'x', if_revision: 'old' };
  t.equal(await refusalOf(post('edit', stale)), '409 revision_mismatch');
  for (const verb of ['init', 'convert', 'stop', 'serve', 'dispatching', 'ui', 'constructor']) {
    t.equal(await refusalOf(post(verb)), '404 not_found', verb);
  }
  for (const action of ['create', ' RM ', 'switch']) {
    t.equal(await refusalOf(post('boards', { action, slug: 'default' })), '403 forbidden', action);
  }
  t.equal(project.read(), before);
});

t.test('warnings come in a header', async (t) => {
  const good = project.read();
  project.write('BOARD.md', `${good}\n## ${idOf(3)} — Odd\nstatus: später-vielleicht\n`);
  const { headers } = await post('list');
  const warnings = JSON.parse(decodeURIComponent(String(headers['supercode-warnings'])));
  matches(t, warnings, [/BOARD\.md:\d+: .*später-vielleicht/]);
  project.write('BOARD.md', good);
});

t.test('many waits, abandoned or not, hold up no write, and all see it', async (t) => {
  const { cursor } = await valueOf(post('board'));
  const abandon = new AbortController();
  // A wait also ends when an earlier hand edit settles, so each goes on as the page does.
  async function wait(limit: number, signal?: AbortSignal, after = cursor): Promise<Answer> {
    const answer = await send(
      'POST',
      '/api/board',
      bearer,
      JSON.stringify({ after, limit }),
      signal,
    );
    const isOver = answer.status !== 200 || answer.text.includes('"Changed"');
    return isOver ? answer : wait(limit, signal, JSON.parse(answer.text).cursor);
  }
  const abandoned = Promise.allSettled([1, 2, 3, 4, 5].map((at) => wait(at, abandon.signal)));
  const waits = Array.from({ length: 70 }, (_, at) => wait(at + 5));
  await post('stats');
  abandon.abort();
  await abandoned;
  await post('edit', { id: idOf(2), title: 'Changed' });
  const answers = await Promise.all(waits);
  t.equal(answers.filter(({ text }) => text.includes('"Changed"')).length, waits.length);
});

t.test('it outlives an owner that is stopped or killed', async (t) => {
  await project.json('stop');
  t.equal((await valueOf(post('list'))).length, 2);
  process.kill(await project.ownerPid(), 'SIGKILL');
  t.equal((await post('create', { title: 'After' })).status, 200);
  t.match(project.read(), 'After');
});

t.test('a port in use and a missing board are errors', async (t) => {
  const taken = await project.run(['ui', '--no-open', '--port', port]);
  matches(t, taken, { code: 2, stdout: /^$/, stderr: containing(`port ${port} is in use`) });
  matches(t, await project.run('ui --no-open --board nowhere'), { code: 1, stdout: /^$/ });
  const bare = new Project(t, temporaryFolder(t));
  matches(t, await bare.run('ui --no-open'), { code: 1, stderr: /init/ });
});

const withPath = (folder: string) => ({
  env: { PATH: project.path(folder), SUPERCODE_NODE: process.execPath },
});

t.test('the browser is not given the token on its command line', async (t) => {
  for (const name of ['xdg-open', 'open']) {
    project.write(`bin/${name}`, '#!/bin/sh\necho "$@" > opened\n');
    chmodSync(project.path(`bin/${name}`), 0o755);
  }
  const opening = await serveUi(project, ['--json'], withPath('bin'));
  t.teardown(() => opening.stop());
  t.strictSame(JSON.parse(opening.ran.stdout), { url: opening.url });
  t.notMatch(opening.url, token, 'each server has its own token');
  const file = await until('the opener has run', () => {
    return existsSync(project.path('opened')) && project.read('opened').trim();
  });
  t.notMatch(file, 'token');
  t.equal(statSync(file).mode & 0o077, 0);
  t.match(readFileSync(file, 'utf8'), opening.url);
  t.equal((await opening.stop('SIGINT')).code, 0);
  t.notOk(existsSync(file));
});

t.test('a missing opener is a warning', async (t) => {
  const alone = await serveUi(project, [], withPath('nowhere'));
  t.teardown(() => alone.stop());
  await until('it warns', () => alone.ran.stderr.includes('no browser was opened'));
  t.equal((await fetch(alone.url)).status, 200);
  t.equal((await alone.stop()).code, 0);
});
