// A home whose socket answers as a test tells it to.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { type Socket, createServer } from 'node:net';
import { join } from 'node:path';
import type { Test } from 'tap';
import { FrameReader } from '../../board/contract/protocol.js';
import { Home } from '../../board/home/paths.js';
import { temporaryFolder } from '../support/folders.js';
import { Project } from '../support/project.js';

export type Script = (request: any, socket: Socket) => unknown;

export function printed(id: string, stdout: string, more = {}): string {
  const bytes = Buffer.byteLength(stdout) || undefined;
  return `${JSON.stringify({ type: 'printed', code: 0, stderr: '', ...more, id, bytes })}\n${stdout}`;
}

export function reply(id: string | undefined, type: string, more = {}): string {
  return `${JSON.stringify({ type, ...more, id })}\n`;
}

export async function fakeOwner(t: Test, dist?: string) {
  const project = new Project({ teardown() {} }, temporaryFolder(t), dist);
  project.caller = 'native';
  mkdirSync(join(project.root, '.supercode', 'kanban'), { recursive: true });
  const owner = {
    project,
    requests: [] as any[],
    scripts: [] as Script[],
    /** Sets how the next requests are answered, one script for each. */
    expect(...scripts: Script[]): void {
      owner.requests = [];
      owner.scripts = scripts;
    },
  };
  const server = createServer((socket) => {
    const frames = new FrameReader((request) => {
      owner.requests.push(request);
      owner.scripts.shift()!(request, socket);
    });
    socket.on('data', (chunk) => frames.push(chunk)).on('error', () => socket.destroy());
  });
  await once(server.listen(new Home(project.path('.supercode')).socket()), 'listening');
  t.teardown(() => void server.close());
  return owner;
}
