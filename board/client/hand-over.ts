// What the native caller, bin/caller.c, leaves for the Node caller that takes its place.
import { fstatSync } from 'node:fs';
import { systemCode } from '../model/errors.js';

const VARIABLE = 'SUPERCODE_HAND_OVER';

export interface HandOver {
  /** Set once a request may have been sent. Sent again under this id, it takes effect once. */
  readonly id?: string;
  readonly cwd: string;
  readonly root?: string;
  /** The real path of the home that it went to. */
  readonly home: string;
  readonly isNamed: boolean;
  /** Whether the owner has had the whole request, and has not declined it. */
  readonly mayHaveRun: boolean;
  /** The descriptor of the connection, if the owner's reply is still to be read from it. */
  readonly socket?: number;
  /** Not 0 if the call is over, but its answer could not be printed. */
  readonly printErrno: number;
  /** That answer's exit code. */
  readonly code: number;
}

/** A version manager's `node` may be a wrapper that closes what it inherits. */
function isSocket(fd: number): boolean {
  try {
    return fstatSync(fd).isSocket();
  } catch (error) {
    if (systemCode(error) !== 'EBADF') throw error;
    return false;
  }
}

/** Removes it from the environment, since a child's call must not have this one's id. */
export function takeHandOver(env: NodeJS.ProcessEnv): HandOver | undefined {
  const text = env[VARIABLE];
  if (!text) return undefined;
  delete env[VARIABLE];
  const given = JSON.parse(text) as HandOver;
  return given.socket && !isSocket(given.socket) ? { ...given, socket: undefined } : given;
}

/** The words that Node has for a failed write. */
export function describeWriteError(errno: number): string {
  const known = process.getBuiltinModule('node:util').getSystemErrorMap().get(-errno);
  return `${known?.join(': ') ?? `error ${errno}`}, write`;
}
