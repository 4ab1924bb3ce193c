// Checks the home's folder, its owner and local state, and the caller.
import { accessSync, constants, existsSync, readdirSync, statSync, statfsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Home } from '../../home/paths.js';
import { requireTrusted } from '../../home/trust.js';
import { attempt, systemCode } from '../../model/errors.js';
import { counted, shellWord } from '../../model/text.js';
import type { Services } from '../context.js';
import { type Check, type Setup, failure, notSetUp, ok, warning } from './checks.js';

const MIB = 1024 * 1024;
const LITTLE_SPACE = 500 * MIB;
const NO_SPACE = 10 * MIB;
const MAKE_ROOM = 'Make room on that disk.';

export function mayAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
    return false;
  }
}

function checkSpace(path: string, where: string, fix: string): Check {
  const { bavail: blocks, bsize: blockSize } = statfsSync(path);
  const free = blocks * blockSize;
  const amount =
    free < 1024 * MIB ? `${Math.floor(free / MIB)} MiB` : `${Math.floor(free / MIB / 1024)} GiB`;
  const message = `${amount} of disk space is free${where}`;
  if (free >= LITTLE_SPACE) return ok('disk', message);
  return (free < NO_SPACE ? failure : warning)('disk', message, fix);
}

function checkAccess(home: Home): Check {
  const { path } = home;
  const trust = attempt(() => requireTrusted(home));
  if ('error' in trust) return failure('folder', trust.error.message, trust.error.hint);
  const fix = `Run \`chmod 700 ${shellWord(path)}\``;
  if (!mayAccess(path, constants.W_OK))
    return failure('folder', `${path} cannot be written`, `${fix}, or mount its disk for writing.`);
  return statSync(path).mode & 0o077
    ? warning('folder', `${path} is open to other users`, `${fix}.`)
    : ok('folder', `${path} is trusted, private and writable`);
}

export function checkFolder(home: Home): Check[] {
  const fix = `${MAKE_ROOM} \`gc\` removes old workspaces and logs.`;
  return [checkAccess(home), checkSpace(home.path, '', fix)];
}

/** The disks that hold a board and not the home. */
export function checkOtherDisks({ home, boards }: Setup): Check[] {
  if (boards.length === 0) return [];
  const paths = boards.map(({ config }) => config.path).filter(existsSync);
  const disks = new Map(paths.map((path) => [statSync(path).dev, path]));
  disks.delete(statSync(home.path).dev);
  return [...disks.values()].map((path) => checkSpace(path, ` for ${path}`, MAKE_ROOM));
}

export function checkOwner(services: Services): Check[] {
  const { home } = services;
  const { pid, version } = services.describeOwner();
  const checks = [
    ok('owner', `the owner is process ${pid}, version ${version}, with its local state open`),
  ];
  const damaged = readdirSync(home.path).find((name) =>
    name.startsWith(`${basename(home.state)}.damaged-`),
  );
  if (damaged) {
    const message = 'local state was damaged, and has been started again; no card was lost';
    const fix = `Run \`rm ${shellWord(home.state)}.damaged-*\` once you need no copy of it.`;
    checks.push(warning('state', message, fix));
  }
  const [first, ...others] = services.findings.list(false);
  if (first) {
    const message = `${counted(others.length + 1, 'finding')}; the oldest: ${first.message}`;
    checks.push(warning('findings', message, 'Run `findings`.'));
  }
  return checks;
}

export function checkCaller(program: 'native' | undefined): Check[] {
  return program === 'native'
    ? [ok('caller', 'the native caller is in use')]
    : [notSetUp('caller', 'calls go through Node; `build-caller` builds a faster caller')];
}
