// The build sends each `import()` of an add-on's module here; see build/add-ons.ts.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { WorkflowError } from '../board/model/errors.js';

/** The time of the build, which bin/build.ts defines. */
declare const BUILT_AT: number;

/** Runs a module, by its source's path, and gives its exports. */
type Modules = Readonly<Record<string, () => unknown>>;

interface AddOn {
  readonly built: number;
  open(host: Modules): Modules;
}

export function loadAddOn(name: string, host: Modules): Modules {
  const path = join(__filename, '..', '..', 'add-ons', `${name}.cjs`);
  const addOn = existsSync(path) ? (require(path) as AddOn) : null;
  if (addOn?.built === BUILT_AT) return addOn.open(host);
  const message = `${path} has been replaced or removed since this process started`;
  throw new WorkflowError('owner_failed', message, 'Run `stop`. The next call starts a new owner.');
}
