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
  if (!fstatSync(1).isCharacterDevice()) return { interactive: false, color: false, columns: null };
  // `import()` would start the module loader, which costs a tenth of the call.
  const { isatty } = process.getBuiltinModule('node:tty');
  const isTerminal = isatty(1);
  return {
    interactive: isTerminal && isatty(0),
    color: isTerminal && !env['NO_COLOR'] && env['TERM'] !== 'dumb',
    columns: isTerminal ? process.stdout.columns || 80 : null,
  };
}
