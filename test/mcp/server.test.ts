import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { Client, type ClientOptions } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import t, { type Test } from 'tap';
import { Site, script } from '../support/dispatch.js';
import { temporaryFolder } from '../support/folders.js';
import { matches } from '../support/matches.js';
import { BINARY, Project, boardOf, idOf, newProject } from '../support/project.js';
import { until } from '../support/until.js';

async function host(t: Test, cwd: string, env: Record<string, string>, options?: ClientOptions) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const args = [BINARY, 'workflow', 'mcp'];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env }));
  t.teardown(() => client.close());
  async function call(name: string, given: Record<string, unknown> = {}) {
    const { content, isError = false } = await client.callTool({ name, arguments: given });
    const [first, ...notes] = content.map((block) => (block as { text: string }).text);
    return { value: JSON.parse(first!), notes, isError };
  }
  return { client, call };
}

t.test('the official client works a board', async (t) => {
  const project = new Project(t, temporaryFolder(t));
  const env = { SUPERCODE_ACTOR: 'coder', XDG_CONFIG_HOME: '/nonexistent' };
  const { client, call } = await host(t, project.root, env, {
    versionNegotiation: { mode: { pin: '2026-07-28' } },
  });

  await t.test('tools are listed before there is a board, and calls say to make one', async (t) => {
    const { tools } = await client.listTools();
    const named = Object.fromEntries(tools.map((tool) => [tool.name, tool]));
    matches(t, named['list'], {
      annotations: { readOnlyHint: true },
      inputSchema: {
        properties: {
          status: {
            enum: 'triage todo scheduled ready running blocked review done archived cancelled'.split(
              ' ',
            ),
          },
          board: { type: 'string' },
        },
      },
    });
    matches(t, named['lanes'], { annotations: { readOnlyHint: true } });
    matches(t, named['message_send'], {
      annotations: { readOnlyHint: false },
      inputSchema: { required: ['to', 'text'] },
    });
    const hints = (name: string) => named[name]?.annotations;
    matches(t, hints('comment'), { destructiveHint: false, openWorldHint: false });
    matches(t, hints('complete'), { destructiveHint: false, openWorldHint: true });
    matches(t, hints('set'), { destructiveHint: true, idempotentHint: true });
    t.strictSame(
      Object.keys(named).filter((name) => name.startsWith('order_')),
      ['order_wait'],
    );
    // Annotations are for the host, and do not reach the agent's context.
    const read = tools.map((tool) => ({ ...tool, annotations: undefined }));
    t.ok(JSON.stringify(read).length < 16_700, 'the list stays small');
    t.notMatch(JSON.stringify(tools), /--[a-z]|standard input|terminal|repeated/);
    matches(t, await call('list'), {
      isError: true,
      value: { error: { code: 'no_board', hint: /init/ } },
    });
    t.strictSame(readdirSync(project.root), []);
  });

  project.write('BOARD.md', boardOf(...Array.from({ length: 25 }, (_, at) => `Card ${at}`)));
  await project.json('init');
  const ada = await project.connect();

  await t.test('it creates, claims and completes a card', async (t) => {
    const { id } = (await call('create', { title: 'Export', label: ['api'] })).value;
    matches(t, (await call('claim', { id })).value, { status: 'running', assignee: 'coder' });
    const done = await call('complete', { ids: [id], result: 'Shipped' });
    t.strictSame(done, {
      value: [{ id, card: (await ada.call('show', { id })).task }],
      notes: [],
      isError: false,
    });
    t.match(project.read(), /Export\nstatus: done/);
  });

  await t.test('common slips are read as they were meant', async (t) => {
    const given = {
      title: 7,
      labels: 'api',
      parents: `["${idOf(1)}"]`,
      body: null,
      'no-start': 'true',
    };
    const { value } = await call('create', given);
    matches(t, value, { title: '7', labels: ['api'], parents: [idOf(1)], status: 'blocked' });
    matches(t, (await call('list', { query: 'label:api is:blocked' })).value, [{ id: value.id }]);
    matches(t, (await call('show', { ids: [value.id] })).value, { task: { id: value.id } });
    const finish = { task_id: value.id, summary: 'Done', force: true, metadata: [1] };
    matches(t, (await call('complete', finish)).value, [
      { card: { result: 'Done', metadata: [1] } },
    ]);
  });

  await t.test('a refusal has a code, a message and a hint, and stores nothing', async (t) => {
    const before = project.read();
    const refusals: [string, Record<string, unknown>, string, RegExp][] = [
      ['show', { id: 't_ffff' }, 'not_found', /list/],
      ['list', { status: 'redy' }, 'usage', /"ready"/],
      ['list', { board: 'ops' }, 'no_board', /init --board ops/],
      ['list', { board: 5 }, 'usage', /Its arguments/],
      ['lanes', { init: true }, 'usage', /Its arguments/],
      ['create', {}, 'usage', /title, body/],
      ['create', { title: 'A', asignee: 'x' }, 'usage', /"assignee"/],
      ['create', { title: 'A', triage: 'perhaps' }, 'usage', /Its arguments/],
      ['create', { title: 'x'.repeat(1001) }, 'over_limit', /./],
      ['complete', { id: idOf(1), ids: [idOf(2)] }, 'usage', /ids/],
      ['comment', { id: idOf(1), text: 'A', if_revision: 'old' }, 'revision_mismatch', /again/],
    ];
    for (const [name, given, code, hint] of refusals) {
      matches(t, await call(name, given), {
        isError: true,
        value: { error: { code, message: /./, hint } },
      });
    }
    t.equal(project.read(), before);
    matches(t, await call('complete', { ids: [idOf(2), 't_ffff'] }), {
      isError: true,
      value: [{ card: { status: 'done' } }, { error: { code: 'not_found' } }],
    });
  });

  await t.test('warnings follow the answer', async (t) => {
    await ada.call('claim', { id: idOf(3) });
    const { notes, isError } = await call('complete', { id: idOf(3), force: true });
    matches(t, { notes, isError }, { notes: [/^warning: .*claim of ada/], isError: false });
  });

  await t.test('long answers are bounded, and say so', async (t) => {
    const [id, body] = [idOf(1), 'x'.repeat(5000)];
    await ada.call('edit', { id, body });
    const { value, notes } = await call('list');
    t.equal(value.length, 20);
    matches(t, notes, [/first 20.*limit/]);
    t.match(value[0].body, /^x{400}… \[cut/);
    const writtenBack = await call('edit', { id, body: `${value[0].body} More` });
    matches(t, writtenBack.value, { error: { message: /cut short/ } });
    matches(t, await call('list', { limit: 100 }), { value: { length: 27 }, notes: { length: 0 } });
    matches(t, await call('search', { query: 'card' }), {
      value: { length: 20 },
      notes: [/first 20/],
    });
    await Promise.all(
      Array.from({ length: 21 }, (_, at) => ada.call('comment', { id, text: `${at}` })),
    );
    matches(t, await call('show', { id }), {
      value: { task: { body }, events: { length: 20 }, comments: { length: 21 } },
      notes: [/last 20 of \d+ events/],
    });
  });

  await t.test('`board` chooses another board', async (t) => {
    await ada.call('boards', { action: 'create', slug: 'ops', backing: 'files' });
    await call('create', { title: 'Restart', board: 'ops' });
    matches(t, await ada.call('list', {}, { board: 'ops' }), [{ title: 'Restart' }]);
  });

  await t.test('a wait for mail outlasts the owner, and the mail is answered', async (t) => {
    await ada.call('message register', { name: 'coder' });
    const waiting = call('message_inbox', { wait: true });
    await call('message_agents');
    process.kill((await ada.call('status')).owner!.pid, 'SIGKILL');
    const { id } = await ada.call('message send', { to: 'coder', text: 'Which?' });
    matches(t, (await waiting).value, [{ envelope: { id, body: 'Which?' } }]);
    await call('message_reply', { message_id: id, text: 'Euros' });
    await call('message_send', { to: 'ada', text: 'Thanks' });
    matches(t, await ada.call('message inbox'), [
      { envelope: { from: 'coder', body: 'Euros' } },
      { envelope: { body: 'Thanks' } },
    ]);
  });
});

t.test("a worker's writes are refused once its run has ended", async (t) => {
  const command = script('note "$SUPERCODE_RUN"; await never');
  const site = await Site.open(t, { workers: { coder: { command } } });
  const id = await site.add('Work', { assignee: 'coder' });
  await site.call('dispatch');
  const [, run] = (await until('the worker has started', () => site.lines()[0])).split(' ');
  const { call } = await host(t, site.out, {
    SUPERCODE_HOME: site.path('.supercode'),
    SUPERCODE_BOARD: '',
    SUPERCODE_ACTOR: 'coder',
    SUPERCODE_RUN: run!,
  });
  matches(t, await call('comment', { id, text: 'In time' }), { isError: false });
  await site.call('reclaim', { id });
  const stale = { isError: true, value: { error: { code: 'stale_run' } } };
  matches(t, await call('complete', { id }), stale);
  matches(t, await call('message_send', { to: 'ada', text: 'Late' }), stale);
  matches(t, (await call('show', { id })).value, { task: { status: 'ready' } });
});

t.test('older clients are served, and the end of input ends the server', async (t) => {
  const project = await newProject(t, boardOf('One'));
  const line = (id: number | undefined, method: string, params?: object) =>
    `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;
  const serve = async (protocolVersion: string) => {
    const child = spawn(process.execPath, [BINARY, 'workflow', 'mcp', '--as', 'old'], {
      cwd: project.root,
    });
    let stdout = '';
    child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
    const clientInfo = { name: 'old', version: '1' };
    child.stdin.write(
      line(1, 'initialize', { protocolVersion, capabilities: {}, clientInfo }) +
        line(undefined, 'notifications/initialized') +
        'not JSON\n' +
        line(2, 'tools/call', { name: 'message_inbox', arguments: { wait: true, timeout: '1h' } }) +
        line(3, 'tools/call', { name: 'list' }),
    );
    await until('the list has come', () => stdout.includes('One'));
    child.stdin.end(line(4, 'tools/list'));
    const [code] = await once(child, 'close');
    t.equal(code, 0);
    matches(
      t,
      stdout
        .trimEnd()
        .split('\n')
        .map((text) => JSON.parse(text)),
      [
        { id: 1, result: { protocolVersion } },
        { id: 3, result: { content: [{ type: 'text', text: /"One"/ }] } },
        { id: 4, result: { tools: { 0: { name: 'list' } } } },
      ],
    );
  };
  await Promise.all(['2024-11-05', '2025-06-18'].map(serve));
});
