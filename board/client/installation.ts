import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROTOCOL, type Version } from '../contract/protocol.js';

/** Set by the build. */
declare const BUILT_AT: number;

export interface Installation {
  readonly version: Version;
  readonly ownerScript: string;
}

/** `dist` is the folder of the built files. */
export function installationIn(dist: string): Installation {
  const manifest = readFileSync(join(dist, '..', 'package.json'), 'utf8');
  const { version } = JSON.parse(manifest) as { version: string };
  return {
    version: { release: version, built: BUILT_AT, protocol: PROTOCOL },
    ownerScript: join(dist, 'owner.cjs'),
  };
}
