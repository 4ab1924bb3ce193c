// What the tests that need a real server have in common.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { findBrowser as findProgram } from './web.js';

const saidWhy = new Set<string>();

/** Why the tests against a server cannot run, if they cannot and need not. */
export function skipWithout(program: string, server: string): string | false {
  if (findProgram([program]) || process.env.REQUIRE_SERVERS) return false;
  const why = `tests against ${server}: ${program} is not on PATH`;
  if (!saidWhy.has(why)) console.error(`Skipped the ${why}.`);
  saidWhy.add(why);
  return why;
}

export function requireProgram(program: string): string {
  const path = findProgram([program]);
  if (!path) throw new Error(`${program} is not on PATH, and this cannot run without it`);
  return path;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
