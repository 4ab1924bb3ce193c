// What the native caller leaves to Node, and that a request then still takes effect once.
import { chmodSync, cpSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { copyBuildTo } from '../support/builds.js';
import { skipNative as skip } from '../support/callers.js';
import { temporaryFolder } from '../support/folders.js';
import { containing, matches } from '../support/matches.js';
import { CHECKOUT, boardOf, newProject } from '../support/project.js';
import { until } from '../support/until.js';
import { type Script, fakeOwner, printed, reply } from './fake-owner.js';

if (skip) console.error(`Skipped the ${skip}.`);

const DONE = { code: 0, stdout: 'done\n', stderr: '' };
const NO_NODE = { env: { SUPERCODE_NODE: 'false' } };
const answer: Script = ({ id }, socket) => socket.write(printed(id, 'done\n'));
const askForInput: Script = ({ id }, socket) => socket.write(reply(id, 'need_stdin'));
const refusal = { error: { code: 'usage', message: 'call is required', hint: '' } };

t.test('a request that is sent again has the same id and input', { skip }, async (t) => {
  const owner = await fakeOwner(t);
  const stdin = Buffer.from(Array.from({ length: 300_001 }, (_, at) => at % 251));
  const endings: Record<string, Script> = {
    dies: (_, socket) => socket.destroy(),
    'dies in its line': ({ id }, socket) => socket.end(printed(id, 'lost').slice(0, 20)),
    'dies in its output': ({ id }, socket) => socket.end(printed(id, 'lost').slice(0, -2)),
    leaves: ({ id }, socket) => socket.write(reply(id, 'leaving')),
    'is too old to know it': ({ id }, socket) => socket.write(reply(id, 'error', refusal)),
  };
  for (const [name, ending] of Object.entries(endings)) {
    owner.expect(askForInput, ending, askForInput, answer);
    t.strictSame(await owner.project.run('create -', { stdin }), DONE, `the owner ${name}`);
    const [, native, , node] = owner.requests;
    t.equal(new Set(owner.requests.map(({ id }) => id)).size, 1);
    t.ok(native.native.call.stdin === stdin.toString('base64'));
    t.ok(node.call.stdin === stdin.toString('base64'));
    t.notOk('call' in native, 'an older owner finds nothing to run');
  }
});

t.test('Node waits on the same connection for a call that is under way', { skip }, async (t) => {
  const owner = await fakeOwner(t);
  const { project } = owner;
  const alive = reply(undefined, 'alive');
  owner.expect(({ id }, socket) => socket.write(alive + alive + printed(id, 'done\n')));
  t.strictSame(await project.run('list', NO_NODE), DONE, 'waiting needs no Node');

  const progress = reply(undefined, 'alive', { progress: 'Converting' });
  owner.expect(({ id }, socket) => socket.write(progress + printed(id, 'done\n')));
  t.strictSame(await project.run('convert'), DONE);
  t.equal(owner.requests.length, 1);

  owner.expect(() => {});
  const silent = await project.run('create x', { env: { SUPERCODE_TIMEOUT: '0.05' } });
  matches(t, silent, { code: 3, stderr: containing('whether the call took effect is unknown') });
  t.equal(owner.requests.length, 1);
});

t.test('a stream goes on from its cursor, under a new id', { skip }, async (t) => {
  const owner = await fakeOwner(t);
  owner.expect(({ id }, socket) => socket.write(printed(id, 'one\n', { resume: '7' })), answer);
  matches(t, await owner.project.run('watch'), { code: 0, stdout: 'one\ndone\n' });
  const [first, second] = owner.requests;
  t.equal(second.call.resume, '7');
  t.not(second.id, first.id);
});

t.test('a pager inherits neither the id nor the connection', { skip }, async (t) => {
  const owner = await fakeOwner(t);
  owner.expect(({ id }, socket) => socket.write(printed(id, 'diff\n', { usesPager: true })));
  const env = { GIT_PAGER: 'cat; printenv SUPERCODE_HAND_OVER; [ ! -S /dev/fd/3 ] && echo closed' };
  matches(t, await owner.project.run('diff x', { env }), { code: 0, stdout: 'diff\nclosed\n' });
});

t.test('a wrapper around Node may close the connection', { skip }, async (t) => {
  const owner = await fakeOwner(t);
  const { project } = owner;
  project.write('bin/node', `#!/bin/sh\nexec "${process.execPath}" "$@" 3<&-\n`);
  chmodSync(project.path('bin/node'), 0o755);
  owner.expect((_, socket) => socket.write(reply(undefined, 'alive', { progress: 'x' })), answer);
  const env = { PATH: project.path('bin'), SUPERCODE_NODE: '' };
  t.strictSame(await project.run('create x', { env }), DONE);
  t.equal(owner.requests[1].id, owner.requests[0].id);
  const lacking = await project.run('list', { cwd: '/', env: { ...env, PATH: '/nonexistent' } });
  matches(t, lacking, { code: 127, stderr: /needs Node/ });
});

t.test('a call goes on although its folder is removed meanwhile', { skip }, async (t) => {
  const owner = await fakeOwner(t);
  const cwd = owner.project.path('tree');
  owner.project.write('tree/notes', '');
  owner.expect(({ id }, socket) => {
    rmSync(cwd, { recursive: true });
    socket.write(reply(undefined, 'alive', { progress: 'Landing' }) + printed(id, 'done\n'));
  });
  t.strictSame(await owner.project.run('complete x', { cwd }), DONE);
});

t.test('a Node that is missing or too old does not hide a sent request', { skip }, async (t) => {
  const owner = await fakeOwner(t);
  const { project } = owner;
  project.write('old.cjs', `Object.defineProperty(process.versions, 'node', { value: '18.0.0' });`);
  const missing = { SUPERCODE_NODE: '/nonexistent' };
  for (const env of [missing, { NODE_OPTIONS: `--require ${project.path('old.cjs')}` }]) {
    owner.expect((_, socket) => socket.destroy());
    const lost = await project.run('create x', { env });
    matches(t, lost, { code: 3, stderr: /Node.*whether the call took effect is unknown/ });
    owner.expect(({ id }, socket) => socket.write(reply(id, 'error', refusal)));
    matches(t, await project.run('create x', { env }), { stderr: /^(?!.*unknown).*Node/ });
  }
});

t.test('a signal ends a call that waits', { skip }, async (t) => {
  const owner = await fakeOwner(t);
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    owner.expect(() => {});
    const { child, ended } = owner.project.start(['workflow', 'list']);
    await until('it has asked', () => owner.requests.length > 0);
    child.kill(signal);
    t.strictSame(await ended, { code: null, stdout: '', stderr: '' });
    t.equal(child.signalCode, signal);
  }
});

t.test('an installation can be moved, and a stale program sends nothing', { skip }, async (t) => {
  const [first, moved] = [temporaryFolder(t), join(temporaryFolder(t), 'a b')];
  copyBuildTo(first);
  cpSync(join(CHECKOUT, 'native'), join(first, 'native'), { recursive: true });
  renameSync(first, moved);
  const owner = await fakeOwner(t, join(moved, 'dist'));
  owner.expect(answer);
  t.strictSame(await owner.project.run('list', NO_NODE), DONE);
  writeFileSync(join(moved, 'dist', 'built'), '1\n');
  owner.expect(answer);
  t.strictSame(await owner.project.run('list'), DONE);
  t.strictSame([owner.requests[0].native, owner.requests[0].caller], [undefined, undefined]);
});

t.test('an owner declines what is not for it', { skip }, async (t) => {
  const project = await newProject(t, boardOf('One'));
  project.caller = 'native';
  const other = await newProject(t, boardOf('Other'));
  await project.run(['create', 'Mine', '--body', `--root=${other.root}/.supercode`]);
  t.match(project.read(), 'Mine', 'a value that looks like --root is none');
  await project.run(['create', 'Theirs', '--body', '--', '--root', other.path('.supercode')]);
  t.match(other.read(), 'Theirs', 'nor is one that looks like the end of the flags');
  project.write('inner/notes', '');
  const cwd = project.path('inner');
  matches(t, await project.run('init --dry-run', { cwd }), {
    stdout: containing('inner/BOARD.md'),
  });
  t.match((await project.run('instructions')).stdout, 'supercode workflow');
  t.match((await project.run('status')).stdout, 'Caller: native');
  project.caller = 'node';
  t.match((await project.run('status')).stdout, 'Caller: Node');
});
