// What a worker finds in its environment, on the owner's machine or on a runner's.
import { mkdirSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { nativeCallerOf } from '../client/native.js';
import { saveFile } from '../backings/durable.js';
import { ownerEnvironment } from '../home/environment.js';
import { shellQuoted } from '../model/text.js';
import { LANDER } from '../workflow/finish.js';
import type { Home } from '../home/paths.js';
import type { Job } from './engine.js';

/** For an owner that was started with no PATH. */
export const USUAL_PATH = '/usr/local/bin:/usr/bin:/bin';

/** Writes a `supercode` script that runs this installation, and returns its folder. */
export function installCommand(home: Home, script: string): string {
  const path = join(home.workerBin, 'supercode');
  const callers = [process.execPath, script, nativeCallerOf(dirname(script))];
  const [node, nodeCaller, native] = callers.map(shellQuoted);
  // The worker's PATH may have another Node, or none.
  const lines = [
    '#!/bin/sh',
    `[ -x ${native} ] && SUPERCODE_NODE=${node} exec ${native} "$@"`,
    `exec ${node} ${nodeCaller} "$@"`,
  ];
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  saveFile(path, `${lines.join('\n')}\n`, 0o700);
  return dirname(path);
}

interface WorkerPlace {
  /** The home whose socket takes the worker's verbs. */
  readonly home: string;
  /** The folder that `installCommand` gave. */
  readonly commands: string;
  readonly workspace: string;
  /** The worker's own `env`. */
  readonly added: Readonly<Record<string, string>> | undefined;
  /** The variables of this process that hold secrets. */
  readonly withheld: readonly string[];
}

export function workerEnvironment(
  job: Pick<Job, 'board' | 'card' | 'run' | 'role' | 'worker'>,
  { home, commands, workspace, added, withheld }: WorkerPlace,
): NodeJS.ProcessEnv {
  const own = ownerEnvironment(process.env);
  for (const name of withheld) delete own[name];
  const inherited = { ...own, ...added };
  return {
    ...inherited,
    PATH: [commands, inherited.PATH ?? USUAL_PATH].join(delimiter),
    PWD: workspace,
    SUPERCODE_HOME: home,
    SUPERCODE_BOARD: job.board,
    SUPERCODE_CARD: job.card,
    SUPERCODE_RUN: String(job.run),
    SUPERCODE_ACTOR: job.role === 'land' ? LANDER : job.worker,
    HERMES_KANBAN_TASK: job.card,
    HERMES_KANBAN_WORKSPACE: workspace,
  };
}
