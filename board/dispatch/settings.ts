// `dispatch.yaml`: its schema, and parsing it. It is the only place that a command can come from.
import { hostname } from 'node:os';
import * as z from 'zod';
import { type Fault, readYaml } from '../backings/yaml/read-yaml.js';
import { count, limit, name, or, scalar, strict, word, yesOrNo } from '../backings/yaml/values.js';
import { line, text as markdown } from '../contract/inputs.js';
import { readAmount } from '../model/cost.js';
import { valueIn } from '../model/dates.js';
import { messageOf } from '../model/errors.js';
import { readWorkspace } from '../model/field-types.js';
import { bareName, isSameName } from '../model/notation.js';
import { type Bounds, DEFAULT_BOUNDS, RAISED_FOR, type WaitKind } from '../model/waits.js';
import { engineSchema, poolName } from './engine-settings.js';
import { forgeSchema } from './forge-settings.js';
import { AS_A_LIST, command, milliseconds, someTime, variables } from './setting-values.js';

const pattern = z.string('expected a regular expression').transform((source, context) => {
  try {
    return new RegExp(source, 'im');
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
    return z.NEVER;
  }
});

// With an empty alternative it matches anything, and the match has a place for each group.
const costPattern = pattern.refine(
  ({ source }) => (new RegExp(`${source}|`).exec('')?.length ?? 0) > 1,
  'expected a group around the amount, as in cost: ([0-9.]+)',
);

const amount = z
  .union([z.string(), z.number()], 'expected an amount like 2.50')
  .transform((given) => valueIn(readAmount(String(given))))
  .pipe(z.number('expected an amount like 2.50'))
  .meta({ title: 'amount' });

const workspace = name.refine(
  (given) => 'value' in readWorkspace(given),
  'expected scratch, dir:PATH, worktree or worktree:REPO',
);

const NO_COMMAND = `${AS_A_LIST}; or set \`channel: true\` if only live agents take its cards, or \`pool\` if runners do`;

const workerSchema = strict({
  command: or(
    command,
    null,
    'What to run. It is required unless the worker has `channel` or `pool`.',
  ),
  channel: or(
    yesOrNo,
    false,
    'With `true`, the worker needs no `command`, and its cards wait for a [live agent](agents.md).',
  ),
  pool: or(
    poolName,
    null,
    "The pool of [runners](runners.md) that does its work. Each runner's own file then has the worker's `command`, `setup` and `env`.",
  ),
  max_parallel: or(count, null, 'The most runs of this worker at once.'),
  workspace: or(
    workspace,
    'scratch',
    'Where a card is worked on if it has no `Workspace` field: `scratch`, `dir:PATH`, `worktree` or `worktree:REPO`.',
  ),
  setup: or(command, null, 'A command that is run once in each new workspace.'),
  on_success: or(
    word('fail', 'review', 'complete'),
    'fail' as const,
    'What happens to the card when the worker exits 0 without reporting. The last 16 KiB of its standard output become the result.',
  ),
  timeout: someTime
    .nullable()
    .default(4 * 3_600_000)
    .describe('The longest that a run may take.'),
  stall: or(someTime, null, 'The longest that a run may go with no output and no heartbeat.'),
  rate_limit_pattern: or(
    pattern,
    null,
    'A case-insensitive regular expression. A failed run whose output matches it counts as a rate limit.',
  ),
  cost_pattern: or(
    costPattern,
    null,
    "A regular expression whose group finds [the run's cost](cost.md) in its output.",
  ),
  env: or(
    variables,
    {},
    'Environment variables for the worker, in addition to those of the [owner](owner.md).',
  ),
})
  .superRefine(({ command: own, channel, pool, setup, env }, context) => {
    if (!own && !channel && !pool)
      context.addIssue({ code: 'custom', message: NO_COMMAND, path: ['command'] });
    const given = { command: own, setup, env: Object.keys(env).length > 0 };
    for (const [key, value] of pool ? Object.entries(given) : []) {
      const message = `a worker with a pool has its ${key} in each runner's file, not here`;
      if (value) context.addIssue({ code: 'custom', message, path: [key] });
    }
  })
  .meta({
    type: 'object',
    anyOf: [
      { required: ['command'], properties: { command: { not: { type: 'null' } } } },
      { required: ['channel'], properties: { channel: { const: true } } },
      { required: ['pool'], properties: { pool: { not: { type: 'null' } } } },
    ],
  });

const PLAIN_WORKER = workerSchema.parse({ channel: true });

const fillerSchema = strict({
  title: scalar.pipe(line).describe('The title of each filler card.'),
  body: scalar.pipe(markdown).describe('The body of each filler card.'),
  assignee: name
    .pipe(line)
    .transform(bareName)
    .describe('The worker that filler cards are assigned to.'),
  floor: count.describe('Filler cards are added when fewer cards than this are ready.'),
  target: count.describe('They are added until this many cards are ready.'),
  max_per_day: count.describe(
    'The most filler cards in any 24 hours, for each dispatched board and each home.',
  ),
}).refine(({ floor, target }) => floor <= target, {
  message: 'expected at least as many as floor',
  path: ['target'],
});

const boardSchema = strict({
  max_parallel: or(
    count,
    null,
    'The most workers at once on this board. The top-level limit holds too.',
  ),
  filler: or(
    fillerSchema,
    null,
    'The `filler` of this board, with the same keys as the top-level one.',
  ),
});

/** Null for `off`. */
const bound = z
  .preprocess(
    (given) => (given === false || String(given).toLowerCase() === 'off' ? null : given),
    milliseconds.nullable(),
  )
  .meta({
    title: 'time, or `off`',
    anyOf: [
      { enum: [false, 'off', null] },
      { type: 'number' },
      { type: 'string', pattern: String.raw`^\s*\d` },
    ],
    type: undefined,
  });

const boundsSchema = strict(
  Object.fromEntries(
    Object.entries(DEFAULT_BOUNDS).map(([kind, seconds]) => [
      kind,
      z
        .preprocess((given) => given ?? seconds, bound)
        .prefault(seconds)
        .register(z.globalRegistry, { description: RAISED_FOR[kind as WaitKind] }),
    ]),
  ),
) as z.ZodType<Bounds>;

export const settingsSchema = strict({
  max_parallel: or(count, 3, 'The most workers at once, on all boards together.'),
  boards: or(z.record(z.string(), boardSchema), {}, 'Settings for single boards, by name.'),
  failure_limit: or(limit, 2, 'A card is paused after this many failed runs in a row.'),
  retry_after: or(
    milliseconds,
    10_000,
    'The wait before the first retry. It doubles after each failure, up to 5 minutes, with jitter.',
  ),
  ack_timeout: or(
    someTime,
    15_000,
    'How long a [live agent](agents.md) has to acknowledge an order before it is sent again.',
  ),
  default_worker: or(name, null, 'The worker that takes unassigned cards.'),
  reviewer: or(
    name,
    null,
    'The worker that takes cards in review, unless `request-review --reviewer` named another.',
  ),
  review_limit: or(limit, 3, 'A card is paused after this many requests for changes.'),
  approve: or(
    word('reviewer', 'person'),
    'reviewer' as const,
    'With `person`, a finished card waits in review, after any reviewer, until a person runs `complete`.',
  ),
  land: or(
    command,
    null,
    'The command that [lands](landing.md) finished work, such as by merging it, before its card is done.',
  ),
  land_from_clones: or(
    yesOrNo,
    true,
    'Whether an approval that is given in any clone [lands](landing.md) the work.',
  ),
  on_conflict: or(
    word('pause', 'rework'),
    'pause' as const,
    'What happens when a branch [conflicts](landing.md): its card is paused, or goes back to its worker.',
  ),
  push_work: or(
    yesOrNo,
    false,
    "Whether [each card's work](work.md) is pushed, so that other clones can review and retry it.",
  ),
  settle: or(milliseconds, 3000, 'How long a card waits to start after a hand edit.'),
  machine: or(
    name,
    null,
    "This home's name, which a card's `Machine` field is matched against. If it is not set, the host name.",
  ),
  workspace_roots: or(
    z.array(name, 'expected a list of folders'),
    [],
    "Folders where a workspace may be, besides the board's repository.",
  ),
  repos: strict({
    max_running: or(count, null, 'No new work starts in a repository that has this many runs.'),
    max_in_review: or(
      count,
      null,
      'No new work starts in a repository that has this many cards in review. Runs that will end in review count too.',
    ),
    names: or(
      z.record(z.string(), name, 'expected a folder for each name, as in shop: .'),
      {},
      "Each repository's folder, under the short name that [runners](runners.md) know it by.",
    ),
  })
    .prefault({})
    .describe('Limits for each git repository that workers use, and names for the repositories.'),
  queues: or(
    z.array(name, 'expected a list of names'),
    ['urgent', 'normal', 'idle'],
    'The [queues](time.md), in the order in which their cards are taken.',
  ),
  blockers_first: or(
    yesOrNo,
    false,
    'Whether, at equal priority, the card that most others wait for goes first.',
  ),
  claim_through_git: or(
    yesOrNo,
    false,
    'Whether a claim is pushed before its worker starts, so that [several machines](dispatch.md) never run the same card.',
  ),
  budget: strict({
    per_card: or(
      amount.refine((given) => given > 0, 'expected an amount above 0'),
      null,
      'No new run starts on a card that has cost this much in all.',
    ),
    per_day: or(
      amount,
      null,
      "No new run starts once this home's boards have cost this much in the last 24 hours.",
    ),
  })
    .prefault({})
    .describe('Limits on [cost](cost.md).'),
  share_history: or(yesOrNo, true, 'Whether [history](history.md) is pushed and fetched.'),
  share_failure_output: or(
    yesOrNo,
    false,
    "Whether other clones get the last lines of a failed run's output in its [history](history.md).",
  ),
  notify: or(
    command,
    null,
    'A command that gets each [notice](dispatch.md), such as of a failed run or a finding.',
  ),
  filler: or(
    fillerSchema,
    null,
    'A card that is added to the [idle queue](time.md) when work runs low.',
  ),
  forge: or(
    forgeSchema,
    null,
    'The repository on [GitHub or Gitea](forge.md), for issues and pull requests.',
  ),
  engine: or(
    engineSchema,
    null,
    'The Temporal server through which pools of [runners](runners.md) get their work.',
  ),
  findings: boundsSchema
    .prefault({})
    .describe(
      'For each kind of wait, how long it may last before it becomes a [finding](findings.md).',
    ),
  workers: or(z.record(z.string(), workerSchema), {}, 'The workers, by name.'),
}).superRefine((settings, context) => {
  for (const key of ['default_worker', 'reviewer'] as const) {
    if (settings[key] === null || workerNamed(settings, settings[key])) continue;
    const message = `there is no worker "${settings[key]}" under workers`;
    context.addIssue({ code: 'custom', message, path: [key] });
  }
  for (const [worker, { pool }] of settings.engine ? [] : Object.entries(settings.workers)) {
    const message = 'a pool needs an engine: add `engine: { temporal: HOST:PORT, key_file: FILE }`';
    if (pool) context.addIssue({ code: 'custom', message, path: ['workers', worker, 'pool'] });
  }
  if (settings.land && settings.forge?.pull_requests) {
    const message = 'land and pull_requests cannot both be set, since each merges the work';
    context.addIssue({ code: 'custom', message, path: ['forge', 'pull_requests'] });
  }
});

/** Times are in milliseconds. */
export type Settings = z.output<typeof settingsSchema>;
export type Filler = z.output<typeof fillerSchema>;
export type Worker = z.output<typeof workerSchema> & { readonly name: string };

export function workerNamed(
  { workers }: { workers: Readonly<Record<string, z.output<typeof workerSchema>>> },
  wanted: string | null,
): Worker | undefined {
  const found = Object.entries(workers).find(([each]) => isSameName(wanted, each));
  return found && { ...found[1], name: found[0] };
}

/** Adds a worker with no command for each of these names that has none. */
export function withAgents(settings: Settings, names: readonly string[]): Settings {
  const unlisted = names.filter((each) => !workerNamed(settings, each));
  if (unlisted.length === 0) return settings;
  const added = Object.fromEntries(unlisted.map((each) => [each, PLAIN_WORKER]));
  return { ...settings, workers: { ...settings.workers, ...added } };
}

export function machineOf({ machine }: Settings): string {
  return machine ?? hostname();
}

export function opensPulls({ forge }: Settings): boolean {
  return Boolean(forge?.pull_requests);
}

/** Whether an approval from any clone counts for this home's work. */
export function makesOffers(settings: Settings): boolean {
  return opensPulls(settings) || (settings.land !== null && settings.land_from_clones);
}

export const DEFAULT_SETTINGS: Settings = settingsSchema.parse({});

export function readSettings(yaml: string): { settings: Settings } | Fault {
  // Most homes have no such file, and then need no YAML parser.
  if (yaml === '') return { settings: { ...DEFAULT_SETTINGS } };
  const reading = readYaml(yaml, settingsSchema, ['env']);
  return 'problem' in reading ? reading : { settings: reading.value };
}
