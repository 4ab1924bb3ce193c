// Node gives a child sockets, and on Linux a socket cannot be opened as /dev/stdin or /dev/stderr,
// which shell scripts often do. So a worker gets a file and two named pipes, all unlinked.
import { execFileSync } from 'node:child_process';
import { constants, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';

interface Pipe {
  readonly reader: Socket;
  readonly writeFd: number;
}

export interface RealStreams {
  readonly stdinFd: number;
  readonly stdout: Pipe;
  readonly stderr: Pipe;
}

function openPipe(path: string): Pipe {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeFd = openSync(path, constants.O_WRONLY);
  return { reader: new Socket({ fd, readable: true, writable: false }), writeFd };
}

/** `prefix` is a path in a private folder. */
export function openRealStreams(prefix: string, stdin: string): RealStreams {
  const [input, output, errors] = [`${prefix}.0`, `${prefix}.1`, `${prefix}.2`];
  try {
    writeFileSync(input, stdin, { mode: 0o600 });
    execFileSync('mkfifo', ['-m', '600', output, errors], { stdio: 'ignore' });
    return { stdinFd: openSync(input, 'r'), stdout: openPipe(output), stderr: openPipe(errors) };
  } finally {
    for (const path of [input, output, errors]) rmSync(path, { force: true });
  }
}
