import { resolve } from 'node:path';
import type { Request } from '../contract/protocol.js';
import type { FoundHome } from '../home/find.js';
import { Home } from '../home/paths.js';

/** What each request says of who makes it, and from where. */
export function callerIn(
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
  found: FoundHome,
  home: Home,
): Omit<Request, 'id' | 'version' | 'call'> {
  const { SUPERCODE_RUN: run, SUPERCODE_HOME: own } = env;
  // A worker's run means nothing in another home.
  const isOwnRun = run && (!own || new Home(resolve(cwd, own)).path === home.path);
  return {
    cwd,
    namedHome: found.isNamed,
    run: isOwnRun ? run : undefined,
    board: env['SUPERCODE_BOARD'] || undefined,
    actor: env['SUPERCODE_ACTOR'] || undefined,
    zone: env['TZ'],
  };
}
