// The least that a Node process can do for a call, as a floor for the owner's times.
import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type Socket, connect } from 'node:net';
import { join } from 'node:path';

export class BareServer implements Disposable {
  private constructor(
    private readonly server: ChildProcess,
    private readonly socket: Socket,
    readonly call: () => Promise<unknown>,
  ) {}

  static echoing(folder: string, request: object): Promise<BareServer> {
    const line = `${JSON.stringify(request)}\n`;
    return BareServer.start(folder, 'socket.pipe(socket)', (socket, done) =>
      socket.once('data', done).write(line),
    );
  }

  /** Both ends write and read JSON, and the server stats each of `paths` before it answers. */
  static answering(folder: string, request: object, answer: unknown, paths: string[]) {
    const serve = `
      const { statSync } = require('fs');
      const [answer, paths] = ${JSON.stringify([answer, paths.map((path) => join(folder, path))])};
      socket.on('data', (chunk) => {
        JSON.parse(chunk);
        for (const path of paths) statSync(path, { bigint: true, throwIfNoEntry: false });
        socket.write(JSON.stringify(answer));
      })`;
    return BareServer.start(folder, serve, (socket, done) =>
      socket
        .once('data', (chunk) => done(JSON.parse(chunk.toString())))
        .write(JSON.stringify(request)),
    );
  }

  private static async start(
    folder: string,
    serve: string,
    ask: (socket: Socket, done: (answer: unknown) => void) => void,
  ): Promise<BareServer> {
    const path = join(folder, randomUUID().slice(0, 8));
    const script = `require('net').createServer((socket) => { ${serve} }).listen(process.argv[1], () => console.log())`;
    const server = spawn(process.execPath, ['-e', script, path]);
    await once(server.stdout, 'data');
    const socket = connect(path);
    return new BareServer(server, socket, () => new Promise((resolve) => ask(socket, resolve)));
  }

  [Symbol.dispose](): void {
    this.socket.destroy();
    this.server.kill();
  }
}
