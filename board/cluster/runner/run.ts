// The `runner` verb.
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { realPathOf } from '../../backings/durable.js';
import { writeFully } from '../../client/stdio.js';
import type { Launch } from '../../contract/front.js';
import { inertLine, jsonLine } from '../../contract/printing.js';
import type { Results } from '../../contract/verbs.js';
import { stateFolder } from '../../dispatch/workspaces/locations.js';
import { shortHash } from '../../home/paths.js';
import { WorkflowError, cannotWrite, systemCode } from '../../model/errors.js';
import { Link } from '../link.js';
import { SHORTEST_SECRET } from '../seal.js';
import { Root } from './root.js';
import { Runner } from './runner.js';
import { readRunnerSettings } from './settings.js';

function writeNewKey(path: string): Results['runner'] {
  const key = `${randomBytes(SHORTEST_SECRET).toString('hex')}\n`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, key, { flag: 'wx', mode: 0o600, flush: true });
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw cannotWrite(path, error);
    const message = `${path} exists already, and a key is never overwritten`;
    throw new WorkflowError('name_taken', message, 'Name a new file.');
  }
  return { key_file: path };
}

function printEvent(asJson: boolean, event: string, message: string): void {
  const now = new Date();
  const at = Math.floor(now.getTime() / 1000);
  const line = asJson
    ? jsonLine({ at, event, message })
    : `${now.toISOString()} ${inertLine(message)}\n`;
  // A stream never blocks, as a write to a full pipe would, and heartbeats must go on.
  process.stdout.write(line);
}

export async function runRunner({
  installation,
  options,
  json,
  input,
}: Launch<'runner'>): Promise<Results['runner'] | undefined> {
  if (input.new_key !== undefined) return writeNewKey(resolve(options.cwd, input.new_key));
  const file = resolve(options.cwd, input.config ?? 'runner.yaml');
  const settings = readRunnerSettings(file);
  const link = Link.open(settings.engine, settings.folder);
  const root = new Root(
    options.root ?? join(stateFolder(), `runner-${shortHash(realPathOf(file))}`),
  );
  // Its workers matter more than its output, which may lose its reader or fill a disk.
  process.stdout
    .once('error', (error) => writeFully(2, `warning: ${error.message}\n`))
    .on('error', () => {});
  const runner = new Runner(settings, root, link, installation.dist, printEvent.bind(null, json));
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => runner.interrupt());
  // A terminal that closes can send this twice.
  process.on('SIGHUP', () => runner.drain());
  await runner.run();
  root.release();
  return undefined;
}
