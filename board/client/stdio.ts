// Plain file descriptors: setting up `process.stdout` would cost more than the call itself.
import { fstatSync, readSync, writeSync } from 'node:fs';
import type { Terminal } from '../contract/protocol.js';
import { systemCode } from '../model/errors.js';

/** Enough to tell a text that is over the limit, in UTF-16 too. */
const MOST_INPUT_BYTES = 3 * 1024 * 1024;

function waitForPipe(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
}

/** Says whether anyone is still reading. */
export function writeFully(fd: number, content: Buffer | string): boolean {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  for (let at = 0; at < bytes.length;) {
    try {
      at += writeSync(fd, bytes, at);
    } catch (error) {
      if (systemCode(error) === 'EPIPE') return false;
      if (systemCode(error) !== 'EAGAIN') throw error;
      waitForPipe();
    }
  }
  return true;
}

export function readInput(): Buffer {
  const bytes = Buffer.allocUnsafe(MOST_INPUT_BYTES);
  for (let at = 0; ;) {
    try {
      const read = readSync(0, bytes, at, bytes.length - at, null);
      at += read;
      if (read === 0 || at === bytes.length) return bytes.subarray(0, at);
    } catch (error) {
      if (systemCode(error) !== 'EAGAIN') throw error;
      waitForPipe();
    }
  }
}

export function describeTerminal(env: NodeJS.ProcessEnv): Terminal {
  const stated = Math.floor(Number(env['COLUMNS']));
  const piped = {
    interactive: false,
    color: false,
    columns: stated > 0 && stated < 10_000 ? stated : null,
  };
  if (!fstatSync(1).isCharacterDevice()) return piped;
  // `import()` would start the module loader, which costs a tenth of the call.
  const { isatty } = process.getBuiltinModule('node:tty');
  if (!isatty(1)) return piped;
  const isDumb = env['TERM'] === 'dumb';
  return {
    interactive: isatty(0),
    color: !env['NO_COLOR'] && !isDumb,
    columns: process.stdout.columns || piped.columns || 80,
    rows: isDumb ? undefined : process.stdout.rows || 24,
  };
}
