// Runs docs/tutorial.md as a reader would, and compares what it prints with what the page shows.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { remark } from 'remark';
import t from 'tap';
import { nativeCallerOf } from '../board/client/native.js';
import { copyBuildTo } from './support/builds.js';
import { usualCaller } from './support/callers.js';
import { temporaryFolder } from './support/folders.js';
import { Repo } from './support/git.js';
import { CHECKOUT, NATIVE, Project } from './support/project.js';

const PROGRAMS = ['bash', 'sh', 'git', 'cat', 'grep', 'tail', 'tr'];
const SHOWN_FOLDER = '/tmp/tutorial';
const END_OF_STEP = '--- end of step ---\n';

/** Each `sh` block, with the block of output that follows it, if there is one. */
function stepsOf(page: string) {
  const blocks = remark.parse(page).children.filter((node) => node.type === 'code');
  return blocks.flatMap(({ lang, value }, at) => {
    const next = blocks[at + 1];
    const shown = next?.lang === 'text' ? `${next.value}\n` : '';
    return lang === 'sh' ? { commands: value, shown } : [];
  });
}

function withoutIdsAndTimes(output: string): string {
  return output
    .replaceAll(/(?<=\bt_)[0-9a-f]{8}\b|\b[0-9a-f]{12}\b/g, 'ID')
    .replaceAll(/\d{4}-\d\d-\d\d \d\d:\d\d/g, 'TIME')
    .replaceAll(/process \d+/g, 'process PID');
}

/** `supercode` is a copy of the build, so that each of its processes has this folder in its command. */
function installPrograms(bin: string): void {
  for (const name of PROGRAMS) {
    const path = execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' });
    symlinkSync(path.trim(), join(bin, name));
  }
  const dist = copyBuildTo(bin);
  const isNative = usualCaller() === 'native';
  if (isNative) cpSync(NATIVE, nativeCallerOf(dist));
  symlinkSync(
    isNative ? nativeCallerOf(dist) : join(dist, 'supercode.cjs'),
    join(bin, 'supercode'),
  );
  symlinkSync(process.execPath, join(bin, 'node'));
}

function isAnyProcessIn(folder: string): boolean {
  const commands = existsSync('/proc/self')
    ? spawnSync('sh', ['-c', 'cat /proc/[0-9]*/cmdline'])
    : spawnSync('ps', ['-A', '-ww', '-o', 'args=']);
  return commands.stdout.includes(folder);
}

t.test('the tutorial runs as written, and prints what it shows', async (t) => {
  const scratch = temporaryFolder(t);
  const [bin, home, folder] = [join(scratch, 'bin'), join(scratch, 'home'), join(scratch, 'empty')];
  for (const each of [bin, home, folder]) mkdirSync(each);
  installPrograms(bin);
  const clones = ['server', 'laptop'].map((name) => new Project(t, join(folder, name)));

  const steps = stepsOf(readFileSync(join(CHECKOUT, 'docs', 'tutorial.md'), 'utf8'));
  const script = steps.map(({ commands }) => `${commands}\nprintf %s '${END_OF_STEP}'\n`).join('');
  const { status, stdout } = spawnSync('bash', ['-e', '-c', `exec 2>&1\n${script}`], {
    cwd: folder,
    env: { PATH: bin, HOME: home, GIT_CONFIG_NOSYSTEM: '1' },
    encoding: 'utf8',
    timeout: 120_000,
  });

  const printed = stdout.replaceAll(folder, SHOWN_FOLDER).split(END_OF_STEP);
  for (const [at, { commands, shown }] of steps.entries()) {
    const title = `block ${at + 1}: ${commands.split('\n')[0]}`;
    t.equal(withoutIdsAndTimes(printed[at] ?? ''), withoutIdsAndTimes(shown), title);
  }
  t.equal(status, 0);
  t.equal(new Repo(join(folder, 'origin.git')).git('show', 'main:prices.txt'), 'Coffee: 3 EUR');
  for (const clone of clones) {
    t.match(clone.read(), /Write a price list\nstatus: done\n/, 'the card is done');
  }
  t.notOk(isAnyProcessIn(scratch), 'no process is left');
});
