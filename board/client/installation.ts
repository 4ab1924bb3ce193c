import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Installation, PROTOCOL } from '../contract/protocol.js';
import { WorkflowError } from '../model/errors.js';

/** The time of the build, which bin/build.ts defines. */
declare const BUILT_AT: number;

export function installationIn(dist: string): Installation {
  const manifest = readFileSync(join(dist, '..', 'package.json'), 'utf8');
  const { version } = JSON.parse(manifest) as { version: string };
  return { version: { release: version, built: BUILT_AT, protocol: PROTOCOL }, dist };
}

/** Accepts the versions in `engines` of package.json. This code must itself run on Node 12. */
export function requireSupportedPlatform(consequence: string = ''): void {
  if (process.platform === 'win32') {
    const message = 'supercode needs Unix sockets and signals, which Windows lacks';
    throw new WorkflowError('owner_failed', message, 'Run it under WSL.');
  }
  const { node } = process.versions;
  const major = parseInt(node);
  const minor = parseInt(node.slice(node.indexOf('.') + 1));
  if (major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)) return;
  const message = `supercode does not run on Node ${node} (${process.execPath})${consequence}`;
  const hint = 'Use Node 22.12 or later, or Node 20 from 20.19 on.';
  throw new WorkflowError('owner_failed', message, hint);
}
