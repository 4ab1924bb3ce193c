import { closeSync } from 'node:fs';
import { installationIn } from '../../board/client/installation.js';
import { writeFully } from '../../board/client/stdio.js';
import type { Installation, Startup } from '../../board/contract/protocol.js';
import { Home } from '../../board/home/paths.js';
import { requireTrusted } from '../../board/home/trust.js';
import { readDuration } from '../../board/model/dates.js';
import { WorkflowError, toWorkflowError } from '../../board/model/errors.js';
import { HomeLock } from '../../board/held/home-lock.js';

const DEFAULT_IDLE_S = 15 * 60;
/** The pipe to the caller that spawned this process. */
const STARTUP_FD = 3;

let parseWithFlag: (() => unknown) | undefined;

/** Runs yargs, which the calls so far may not have needed, before the compile cache is written. */
export function warmUp(): void {
  parseWithFlag?.();
}

function idling(): { idleMs: number; staysForLeases: boolean } {
  const given = process.env['SUPERCODE_OWNER_IDLE'];
  const seconds = given ? readDuration(given) : DEFAULT_IDLE_S;
  if (seconds !== null) return { idleMs: seconds * 1000, staysForLeases: !given };
  const message = `SUPERCODE_OWNER_IDLE is "${given}", which is not a time`;
  throw new WorkflowError('usage', message, 'Use seconds, or a time like 15m.');
}

async function becomeOwner(home: Home, installation: Installation): Promise<Startup> {
  const options = { ...installation, ...idling(), verbose: false };
  requireTrusted(home);
  const lock = HomeLock.take(home.lock);
  if (!lock) return { type: 'lost_race' };
  await import('../zod-settings.js');
  const { Owner } = await import('../../board/owner/owner.js');
  const { parseCommand } = await import('../../board/cli/command.js');
  const terminal = { interactive: false, color: false, columns: null };
  parseWithFlag = (): unknown =>
    parseCommand({ argv: ['workflow', 'show', 'id', '--json'], terminal }, options);
  await new Owner(home, lock, { ...options, parseCommand }).start();
  return { type: 'listening' };
}

/** Becomes the home's owner if there is none, and reports the result to the caller. */
export async function start(homePath: string, dist: string): Promise<void> {
  const startup = await becomeOwner(new Home(homePath), installationIn(dist)).catch(
    (error: unknown): Startup => ({ type: 'error', error: toWorkflowError(error).toJSON() }),
  );
  writeFully(STARTUP_FD, `${JSON.stringify(startup)}\n`);
  closeSync(STARTUP_FD);
  if (startup.type !== 'listening') process.exit(startup.type === 'error' ? 3 : 0);
}
