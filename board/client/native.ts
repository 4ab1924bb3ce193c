// Compiles the native caller, bin/caller.c, and makes it what `supercode` runs.
import { spawnSync } from 'node:child_process';
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { Installation } from '../contract/protocol.js';
import { WorkflowError, messageOf, systemCode } from '../model/errors.js';

const NODE_CALLER = 'dist/supercode.cjs';
/** Outside dist/, so that no packed file can hold it. */
const NATIVE_CALLER = 'native/supercode';
const COMPILE_TIMEOUT_MS = 120_000;

export function nativeCallerOf(dist: string): string {
  return join(dist, '..', NATIVE_CALLER);
}

/** Makes a file under another name first, so that a call meanwhile finds the old or the new one. */
function replace(path: string, make: (temporary: string) => void): void {
  const temporary = `${path}.${process.pid}`;
  try {
    make(temporary);
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** Throws with the program's own words if it fails. Returns its output. */
function run([program = '', ...words]: readonly string[]): string {
  // The new program's trial must use this Node, which may not be on the PATH.
  const env = { ...process.env, SUPERCODE_NODE: process.execPath };
  const ran = spawnSync(program, words, { env, encoding: 'utf8', timeout: COMPILE_TIMEOUT_MS });
  if (ran.status === 0) return ran.stdout;
  const said = ran.error?.message ?? ran.stderr.trim().slice(0, 1000);
  throw new Error(said || `${program} ended with ${ran.signal ?? `code ${ran.status}`}`);
}

function compile({ dist, version }: Installation, output: string): void {
  const { CC: compiler, CFLAGS: flags = '' } = process.env;
  // With no developer tools, the `cc` of macOS opens a dialog that offers to install them.
  if (process.platform === 'darwin' && !compiler) run(['xcode-select', '--print-path']);
  run([
    ...`${compiler || 'cc'} -std=c11 -Os ${flags}`.trim().split(/\s+/),
    `-DBUILT="${version.built}"`,
    `-DVERSION=${JSON.stringify(JSON.stringify(version))}`,
    join(dist, 'caller.c'),
    '-o',
    output,
  ]);
  // A compiler for another machine succeeds too.
  if (run([output, '--version']).trim() !== version.release) throw new Error('it does not run');
}

/** Returns the path. If this fails, an older program stays, and hands every call to Node. */
export function compileNativeCaller(installation: Installation): string {
  const path = nativeCallerOf(installation.dist);
  try {
    mkdirSync(dirname(path), { recursive: true });
    accessSync(dirname(path), constants.W_OK);
    replace(path, (temporary) => compile(installation, temporary));
    return path;
  } catch (error) {
    const message = `the native caller was not built, so Node makes the calls: ${messageOf(error)}`;
    // Only the file system's errors have a code.
    const hint = systemCode(error)
      ? 'Run it as a user who can write to the installation.'
      : 'It needs a C compiler, as `cc` or in CC.';
    throw new WorkflowError('not_built', message, hint);
  }
}

/** The places where npm may have linked the command. */
function possibleLinks(dist: string): string[] {
  const {
    PATH = '',
    npm_config_global_prefix: global,
    npm_config_local_prefix: local,
  } = process.env;
  const folders = [
    join(dist, '../../.bin'),
    join(dist, '../../../../bin'),
    ...(global ? [join(global, 'bin')] : []),
    ...(local ? [join(local, 'node_modules/.bin')] : []),
    ...PATH.split(delimiter).filter(Boolean),
  ];
  return [process.argv[1] ?? '', ...folders.map((folder) => join(folder, 'supercode'))];
}

/** Points npm's links to this installation at the native caller. They stay relative. */
export function linkNativeCaller(dist: string): void {
  const script = realpathSync(join(dist, '..', NODE_CALLER));
  for (const link of possibleLinks(dist)) {
    if (!existsSync(link) || !lstatSync(link).isSymbolicLink()) continue;
    const target = readlinkSync(link);
    if (!target.endsWith(NODE_CALLER) || realpathSync(link) !== script) continue;
    const native = target.slice(0, -NODE_CALLER.length) + NATIVE_CALLER;
    replace(link, (temporary) => symlinkSync(native, temporary));
  }
}
