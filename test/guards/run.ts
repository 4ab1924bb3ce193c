// `npm run guards [WORD…]`: switches off each guard in a scratch copy of the checkout, and fails unless
// its test passes before that and fails after. A word picks the guards whose names start with it.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GUARDS, type Guard } from './guards.js';

const CHECKOUT = join(import.meta.dirname, '..', '..');
const LINES_OF_A_FAILURE = 14;

function copyCheckout(copy: string): void {
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const names = execFileSync('git', listing, { cwd: CHECKOUT, encoding: 'utf8' }).split('\0');
  for (const name of names.filter((each) => each && each !== 'node_modules')) {
    if (fs.existsSync(join(CHECKOUT, name))) fs.cpSync(join(CHECKOUT, name), join(copy, name));
  }
  fs.symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'));
}

function build(copy: string): void {
  execFileSync(process.execPath, ['--import=tsx', 'bin/build.ts'], { cwd: copy });
}

/** A test that was skipped, or never reached, has neither passed nor failed. */
function runTest(copy: string, { test: [file, ...titles], variant = '' }: Guard) {
  const patterns = titles.map((title) => title.replaceAll(/[^\w ]/g, '.'));
  const { stdout, stderr } = spawnSync(
    process.execPath,
    ['--require=./test/support/loader/preload.cjs', `test/${file}`],
    {
      cwd: copy,
      encoding: 'utf8',
      maxBuffer: Infinity,
      env: {
        ...process.env,
        TAP_GREP: `${variant}.*${patterns.join('\n')}`,
        TAP_TIMEOUT: '120',
        FULL_LOOPS: '1',
      },
    },
  );
  const lines = `${stdout}${stderr}`.split('\n');
  const results = lines.filter((line) => line.includes(titles.at(-1)!) && !line.includes('# SKIP'));
  const has = (result: RegExp): boolean => results.some((line) => result.test(line));
  const at = lines.findIndex((line) => /^ *not ok /.test(line));
  const shown =
    at < 0 ? lines.slice(-LINES_OF_A_FAILURE) : lines.slice(at, at + LINES_OF_A_FAILURE);
  return {
    outcome: has(/^ *not ok /) ? 'fails' : has(/^ *ok /) ? 'passes' : 'did not run',
    detail: shown.map((line) => `    ${line.slice(0, 140)}`).join('\n'),
  };
}

function runWithout(copy: string, guard: Guard): ReturnType<typeof runTest> {
  const path = join(copy, 'board', guard.file);
  const text = fs.readFileSync(path, 'utf8');
  fs.writeFileSync(path, text.split(guard.on).join(guard.off));
  try {
    build(copy);
    return runTest(copy, guard);
  } finally {
    fs.writeFileSync(path, text);
  }
}

const words = process.argv.slice(2);
const chosen = GUARDS.filter(
  ({ name }) => words.length === 0 || words.some((word) => name.startsWith(word)),
);
if (chosen.length === 0) throw new Error(`no guard's name starts with ${words.join(' or ')}`);

const copy = fs.mkdtempSync(join(tmpdir(), 'guards-'));
try {
  copyCheckout(copy);
  build(copy);
  const controls = chosen.map((guard) => [guard, runTest(copy, guard)] as const);
  let proven = 0;
  for (const [guard, control] of controls) {
    const isTried = control.outcome === 'passes';
    const { outcome, detail } = isTried ? runWithout(copy, guard) : control;
    const isProven = isTried && outcome === 'fails';
    proven += Number(isProven);
    const verdict = `with the guard ${isTried ? 'off' : 'on'}, its test ${outcome}`;
    console.log(`${isProven ? 'ok' : 'NOT OK'} ${guard.name}: ${verdict}\n${detail}`);
  }
  console.log(`${proven} of ${chosen.length} guards are held by their tests`);
  if (proven < chosen.length) process.exitCode = 1;
} finally {
  fs.rmSync(copy, { recursive: true, force: true });
}
