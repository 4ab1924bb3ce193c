// Seeded random input for all that the native caller parses. FUZZ_ROUNDS makes it longer.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t, { type Test } from 'tap';
import { Home, findHome } from '../../board/home/paths.js';
import { skipNative as skip } from '../support/callers.js';
import { temporaryFolder } from '../support/folders.js';
import { CHECKOUT, NATIVE } from '../support/project.js';
import { fakeOwner, printed, reply } from './fake-owner.js';

const RUNS = {
  seed: Number(process.env.SEED ?? 1),
  numRuns: Number(process.env.FUZZ_ROUNDS ?? 150),
};
const HANDED_OVER = 99;

/** Stands in for Node, and prints what it was handed. */
function fakeNode(t: Test): string {
  const path = join(temporaryFolder(t), 'node');
  writeFileSync(path, `#!/bin/sh\nprintf %s "$SUPERCODE_HAND_OVER"\nexit ${HANDED_OVER}\n`);
  chmodSync(path, 0o755);
  return path;
}

t.test('it compiles with no warning', { skip }, async (t) => {
  const warnings = '-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror';
  const flags = `-std=c11 -Os ${warnings} -DBUILT="" -DVERSION="" -S -o - bin/caller.c`;
  t.ok(execFileSync('cc', flags.split(' '), { cwd: CHECKOUT }).length);
});

const text = fc.string({
  unit: fc.oneof(fc.constantFrom('"', '\\', '\n', '\t', '}', ',', 'a'), anyCharacter()),
});

function anyCharacter() {
  return fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }).filter((each) => each !== '\0');
}

const PIECES = ['', '"', '\\', '\\u', '\0', '\n', '}', ',', '-', '0', '9'.repeat(30), '1e3', '.5'];
const damage = fc.record({
  at: fc.nat(200),
  cut: fc.nat(3),
  put: fc.oneof(fc.constantFrom(...PIECES, ',"bytes":999999999', 'x'.repeat(70_000)), text),
});

t.test(
  'any words arrive whole, and a reply is printed as sent or left to Node',
  { skip },
  async (t) => {
    const owner = await fakeOwner(t);
    const env = { SUPERCODE_NODE: fakeNode(t) };
    const output = fc.record({ stdout: text, stderr: text, code: fc.nat(3) });
    const call = fc.record({ argv: fc.array(text), stdin: fc.uint8Array(), output });
    const outcomes = new Set();
    const property = fc.asyncProperty(
      call,
      fc.array(damage, { maxLength: 2 }),
      async (given, all) => {
        const {
          argv,
          output: { stdout, ...rest },
        } = given;
        const stdin = Buffer.from(given.stdin);
        let sent = Buffer.alloc(0);
        owner.expect(
          ({ id }, socket) => socket.write(reply(id, 'need_stdin')),
          ({ id }, socket) => {
            const frame = all.reduce(
              (whole, { at, cut, put }) => whole.slice(0, at) + put + whole.slice(at + cut),
              printed(id, stdout, rest),
            );
            socket.end((sent = Buffer.from(frame)));
          },
        );
        const ran = await owner.project.supercode(argv, { env, stdin });
        const { call: arrived } = owner.requests[1].native;
        assert.deepEqual([arrived.argv, arrived.stdin], [argv, stdin.toString('base64')]);
        outcomes.add(ran.code === HANDED_OVER);
        if (ran.code === HANDED_OVER)
          return assert.deepEqual(
            [JSON.parse(ran.stdout).id, ran.stderr],
            [owner.requests[0].id, ''],
          );
        const end = sent.indexOf('\n') + 1;
        const { code, stderr, bytes = 0 } = JSON.parse(sent.toString('utf8', 0, end));
        assert.deepEqual(ran, { code, stdout: sent.toString('utf8', end, end + bytes), stderr });
      },
    );
    await fc.assert(property, RUNS);
    t.equal(outcomes.size, 2, 'some are printed, and some handed over');
  },
);

const FOLDERS = ['.', 'main', 'main/sub', 'main/tree', 'tree', 'tree/é b', 'link', 'link/sub'];
const HOMES = [...FOLDERS.map((each) => `${each}/.supercode`), 'supercode', '.config/supercode'];
const place = fc.constantFrom(...FOLDERS);
const named = fc.constantFrom(
  '',
  'main/.supercode/',
  '../.supercode',
  './link/../tree//.supercode',
);
const pointer = (prefix: string, ...paths: string[]) =>
  fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...paths.map((path) => `${prefix}${path}\n`)) },
    fc.constantFrom(...paths.flatMap((path) => [`${prefix}${path}\r\n`, `${prefix} ${path}`])),
    fc.constantFrom(
      '',
      '\n',
      prefix,
      `${prefix}\0`,
      `${prefix}${'a/'.repeat(2040)}`,
      '/'.repeat(5000),
    ),
    text,
  );
const layout = fc.record({
  homes: fc.shuffledSubarray(HOMES, { minLength: 3 }),
  tree: fc.constantFrom('tree', 'main/tree'),
  marker: pointer('gitdir: ', 'TOP/main/.git/worktrees/w', '../main/.git/worktrees/w', 'TOP/none'),
  common: fc.option(pointer('', '../..', 'TOP/main/.git', 'TOP/bare.git', '/.git')),
  cwd: place,
  root: fc.option(named, { nil: undefined, freq: 2 }).map((each) => each || undefined),
  env: fc.record(
    { SUPERCODE_HOME: named, XDG_CONFIG_HOME: place, HOME: place },
    { requiredKeys: [] },
  ),
});

t.test('it finds the home that Node finds, or none', { skip }, async (t) => {
  const [top, node] = [join(temporaryFolder(t), 'top'), fakeNode(t)];
  let agreed = 0;
  const property = fc.property(layout, ({ homes, tree, marker, common, cwd: from, root, env }) => {
    rmSync(top, { recursive: true, force: true });
    const make = (folder: string) => mkdirSync(join(top, folder), { recursive: true });
    make('main/.git/worktrees/w');
    symlinkSync('main', join(top, 'link'));
    for (const folder of [...FOLDERS, ...homes.map((home) => `${home}/kanban`)]) make(folder);
    writeFileSync(join(top, tree, '.git'), marker.replace('TOP', top));
    if (common !== null)
      writeFileSync(join(top, 'main/.git/worktrees/w/commondir'), common.replace('TOP', top));
    const cwd = realpathSync(join(top, from));
    const argv = root ? ['--root', root] : [];
    const ran = spawnSync(NATIVE, argv, { cwd, env: { ...env, SUPERCODE_NODE: node } });
    assert.deepEqual([ran.status, ran.stderr.toString()], [HANDED_OVER, '']);
    const { home } = JSON.parse(ran.stdout.toString());
    if (home === '') return;
    assert.equal(home, new Home(findHome({ root, cwd, env }, 'use').path).path);
    agreed += 1;
  });
  fc.assert(property, RUNS);
  t.ok(agreed > RUNS.numRuns / 8, `it found ${agreed}`);
});
