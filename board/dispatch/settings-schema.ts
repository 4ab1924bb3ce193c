// The JSON Schema of `dispatch.yaml`, with a description of each key for editors. Only the build uses it.
import { jsonSchemaText } from '../backings/yaml/values.js';
import type { ForgeSettings } from '../model/forge-settings.js';
import type { EngineSettings } from './engine-settings.js';
import { type Settings, type Worker, settingsSchema } from './settings.js';

const SETTINGS: Record<keyof Settings, string> = {
  max_parallel: 'How many workers run at once, on all boards.',
  boards: 'A max_parallel or a filler for one board, by its name.',
  failure_limit: 'The number of failed runs in a row at which a card is paused.',
  retry_after: 'The first wait after a failure, such as 10s. It doubles up to 5 minutes.',
  ack_timeout: 'How long a live agent has to acknowledge an order before it is sent again.',
  default_worker: 'The worker that takes unassigned cards.',
  reviewer: 'The worker that takes cards in review.',
  review_limit: 'The number of requests for changes at which a card is paused.',
  approve: 'With person, a finished card waits in review until someone completes it.',
  land: 'The command that lands finished work before its card is done.',
  land_from_clones: 'Whether an approval from any clone lands the work.',
  on_conflict: 'With rework, a branch that conflicts goes back to its worker.',
  push_work: "Whether cards' work is pushed, for review and retries in other clones.",
  settle: 'How long after a hand edit a card may start.',
  machine: "This home's name, for a card's Machine field. The host name by default.",
  workspace_roots: "Folders where a workspace may be, besides the board's repository.",
  repos:
    'The numbers of runs and of reviews at which no new work starts in a repository, and the names that runners know repositories by.',
  queues: 'The queues, in the order in which their cards are taken.',
  blockers_first: 'Whether, at equal priority, the card that most others wait for goes first.',
  claim_through_git: 'Whether a claim is published before its worker starts.',
  budget: 'The cost of a card, and of a day, at which no new run starts.',
  share_history: 'Whether history is pushed and fetched.',
  share_failure_output: "Whether other clones get a failed run's last lines.",
  notify: 'A command that gets each notice.',
  filler: 'A card that is added when there is too little work.',
  forge: 'The repository on GitHub or Gitea, for issues and pull requests.',
  engine: 'The Temporal server through which pools of runners get their work.',
  findings: 'How long each kind of wait may last, or off.',
  workers: 'The workers, by name.',
};

const WORKER: Record<Exclude<keyof Worker, 'name'>, string> = {
  command: 'What to run, as a list of words. No shell splits it.',
  channel: 'With true, it needs no command, and its cards wait for a live agent.',
  pool: 'The pool of runners that does its work. Their own files have its command.',
  max_parallel: 'How many runs of this worker there are at once.',
  workspace: 'For cards that name none: scratch, dir:PATH, worktree or worktree:REPO.',
  setup: 'A command that is run once in a new workspace.',
  on_success: 'What exit 0 with no report means.',
  timeout: 'The longest run, such as 4h.',
  stall: 'The longest time with no output or heartbeat.',
  rate_limit_pattern: 'A regular expression for output that marks a failure as a rate limit.',
  cost_pattern: "A regular expression whose group finds the run's cost in its output.",
  env: "Variables to add to the owner's environment.",
};

const FORGE: Record<keyof ForgeSettings, string> = {
  kind: 'github or gitea.',
  url: "The forge's address. https://github.com by default for github.",
  repo: 'The repository, as owner/name.',
  token: 'A command that prints the token, as a list of words.',
  poll: 'How often the forge is asked for changes, such as 60s.',
  pull_requests: 'Opens a pull request for each finished card. With merge, it is merged too.',
  issues: 'Makes a card of each open issue that has the label.',
};

const ENGINE: Record<keyof EngineSettings, string> = {
  temporal: "The server's host and port.",
  namespace: 'The Temporal namespace.',
  key_file: 'A file with the secret that the owner and its runners share.',
  tls: 'true, or any of ca_file, cert_file, key_file and server_name.',
  api_key_file: "A file with the server's API key.",
  lease: 'How long a worker lives on once its runner has lost the engine.',
};

type Properties = Record<string, object>;

function described(properties: Properties, descriptions: Record<string, string>): Properties {
  return Object.fromEntries(
    Object.entries(properties).map(([key, schema]) => [
      key,
      { description: descriptions[key], ...schema },
    ]),
  );
}

export function settingsSchemaText(): string {
  const json: unknown = JSON.parse(jsonSchemaText(settingsSchema), (key, value: Properties) => {
    if (key !== 'properties') return value;
    if ('workers' in value) return described(value, SETTINGS);
    if ('temporal' in value) return described(value, ENGINE);
    if ('repo' in value) return described(value, FORGE);
    return 'setup' in value ? described(value, WORKER) : value;
  });
  return `${JSON.stringify(json, null, 2)}\n`;
}
