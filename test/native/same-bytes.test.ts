// Each shell line runs with both callers, and must give the same output and exit code.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import t from 'tap';
import { type Caller, commandOf, skipNative as skip } from '../support/callers.js';
import { containing, matches } from '../support/matches.js';
import { type Project, boardOf, idOf, newProject } from '../support/project.js';

const ID = idOf(1);
const BIG = idOf(2);
const hasScript = spawnSync('script', ['-qec', 'true', '/dev/null']).status === 0;

/** `s` is `supercode workflow`, and so is `$S` in a shell that this one starts. */
function inShell({ root }: Project, caller: Caller, line: string, node = process.execPath) {
  const command = `${commandOf(caller)
    .map((word) => `'${word}'`)
    .join(' ')} workflow`;
  const env = { ...process.env, S: command, SUPERCODE_NODE: node, TERM: 'xterm', NO_COLOR: '' };
  const script = `s() { ${command} "$@"; }; ${line}`;
  const { status, stdout, stderr } = spawnSync('bash', ['-o', 'pipefail', '-c', script], {
    cwd: root,
    env,
    encoding: 'latin1',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  return { code: status, stdout, stderr };
}

const onTerminal = (line: string): string => `script -qec "${line}" /dev/null`;
/** Node leaves a pipe non-blocking if it is killed while it has it open as a stream. */
const unblock = (stream: string): string =>
  `{ '${process.execPath}' -e 'process.${stream}; process.kill(process.pid, 9)'; } 2>/dev/null`;

type Case = readonly [line: string, expected: object];

const WITHOUT_NODE: Case[] = [
  ['s list', { code: 0, stdout: containing('One') }],
  [`s show ${BIG} --json | cksum`, { code: 0 }],
  [`s show ${BIG} | head -1`, { code: 0, stdout: `${BIG}  Big\n`, stderr: '' }],
  [`{ ${unblock('stdout')}; s show ${BIG}; } | { sleep 0.3; wc -l; }`, { stdout: /^ *400\d\d/ }],
  [`{ sleep 0.3; echo ${ID}; } | { ${unblock('stdin')}; s show -; }`, { code: 0 }],
  ['s show - </dev/null', { code: 2 }],
  [`yes | s comment ${ID} -; exit \${PIPESTATUS[1]}`, { code: 2, stderr: containing('1 MiB') }],
  [String.raw`s show $'"\\\e\t\xff\xe2\x82' --json`, { stderr: containing('\xef\xbf\xbd') }],
  [String.raw`SUPERCODE_BOARD=$'\xc3' s list`, { code: 2, stderr: containing('board name') }],
  ['s show nope 2>&1 >/dev/null | true', { code: 1 }],
  ['s lsit', { code: 2, stderr: containing('Did you mean') }],
  ['COLUMNS=40 s board', { code: 0 }],
  ['cd / && s list --root "$OLDPWD/.supercode"', { code: 0, stdout: containing('One') }],
];
const WITH_NODE: Case[] = [
  ['s list --help', { code: 0 }],
  ['s list >&-', { code: 0 }],
  ['s show - <&-', { code: 2 }],
  ['s show - </', { code: 3 }],
  ['s list --root ""', { code: 2, stderr: containing('--root is empty') }],
  ['COLUMNS=4e1 s board', { code: 0 }],
  ['mkdir gone && cd gone && rmdir ../gone && s list', { code: 2, stderr: containing('deleted') }],
];
if (existsSync('/dev/full')) {
  WITH_NODE.push(['s list >/dev/full', { code: 3, stderr: containing('call itself took effect') }]);
  WITHOUT_NODE.push(['s lsit --json 2>/dev/full', { code: 2, stdout: /^.*\n$/ }]);
}
if (process.platform === 'linux') {
  const descend = 'n=$(printf %0200d 0); for _ in {1..21}; do mkdir $n; cd $n; done';
  const line = `trap "rm -r $PWD/00*" EXIT; ${descend}; s list`;
  WITH_NODE.push([line, { code: 2, stderr: containing('too long a path') }]);
}
if (hasScript) {
  WITHOUT_NODE.push(
    [onTerminal('stty cols 50 rows 20; $S board'), { code: 0, stdout: containing('\x1b[') }],
    [onTerminal('stty cols 0 rows 0; NO_COLOR=1 $S board'), { code: 0 }],
    [onTerminal('stty cols 0; TERM=dumb COLUMNS=30 $S board'), { code: 0 }],
  );
}

t.test('both callers give the same bytes and exit codes', { skip }, async (t) => {
  const body = 'a line of text, é\n'.repeat(40_000);
  const project = await newProject(t, `${boardOf('One', 'Big')}\n${body}`);
  for (const each of [...WITHOUT_NODE, ...WITH_NODE]) {
    const [line, expected] = each;
    const node = WITH_NODE.includes(each) ? undefined : 'false';
    const native = inShell(project, 'native', line, node);
    t.strictSame(native, inShell(project, 'node', line), line);
    matches(t, native, expected);
  }
});
