// `runner.yaml`: the only place that a runner's commands, environment and repositories come from.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { readYaml, yamlTextOf } from '../../backings/yaml/read-yaml.js';
import { limit, name, or, scalar, strict } from '../../backings/yaml/values.js';
import { engineSchema, poolName } from '../../dispatch/engine-settings.js';
import { command, variables } from '../../dispatch/setting-values.js';
import { WorkflowError, messageOf } from '../../model/errors.js';

const policy = z.never("this is policy, so it belongs in the owner's dispatch.yaml").optional();

const workerSchema = strict({
  command: command.describe('What to run.'),
  setup: or(command, null, 'A command that is run once in each new workspace.'),
  env: or(variables, {}, "Environment variables for the worker, in addition to the runner's."),
  workspace: policy,
  on_success: policy,
  timeout: policy,
  stall: policy,
});

export const runnerSchema = strict({
  engine: engineSchema.describe('The same keys as in `dispatch.yaml`.'),
  pool: poolName.describe('The pool whose jobs this runner takes.'),
  name: or(
    scalar.refine((given) => /^[^\p{Cc}]{1,64}$/u.test(given), 'expected up to 64 characters'),
    null,
    'What `runners` and `runs` call this runner. If it is not set, the host name and four digits.',
  ),
  max_parallel: or(limit, 3, 'The most jobs at once.'),
  repos: or(
    z.record(z.string(), name, 'expected `name: address` lines under it'),
    {},
    "For worktrees: each repository's address, under its short name.",
  ),
  workers: z
    .record(z.string(), workerSchema, 'expected workers, as in coder: { command: [my-agent] }')
    .refine((given) => Object.keys(given).length > 0, 'expected at least one worker')
    .describe('The workers, under the names that they have in `dispatch.yaml`.'),
});

export type RunnerWorker = z.output<typeof workerSchema>;
export type RunnerSettings = z.output<typeof runnerSchema> & {
  /** The file's folder, where its relative paths start. */
  readonly folder: string;
};

function textOf(path: string): string {
  try {
    return yamlTextOf(readFileSync(path));
  } catch (error) {
    const message = `the runner's settings cannot be read: ${messageOf(error)}`;
    throw new WorkflowError('config_invalid', message, 'Name their file with --config.');
  }
}

export function readRunnerSettings(path: string): RunnerSettings {
  const reading = readYaml(textOf(path), runnerSchema, ['env']);
  if ('value' in reading) {
    const folder = dirname(path);
    const repos = Object.entries(reading.value.repos).map(([short, address]) => [
      short,
      // Git takes a colon before any slash for a URL's or a host's.
      /^[^/]*:/.test(address) ? address : resolve(folder, address.replace(/^~(?=\/)/, homedir())),
    ]);
    return { ...reading.value, repos: Object.fromEntries(repos), folder };
  }
  const message = `${path}:${reading.line}: ${reading.problem}`;
  throw new WorkflowError('config_invalid', message, 'Correct it, and start the runner again.');
}
