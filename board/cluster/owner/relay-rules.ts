// What a worker on a runner may ask of the owner. A verb that is not listed here is refused.
import type { Invocation } from '../../contract/front.js';
import { type Parsed, type VerbName, specOf } from '../../contract/verbs.js';
import { workspaceNamed } from '../../dispatch/placement.js';
import {
  type WorkspaceConfig,
  WorkspaceRefused,
  allowedPath,
} from '../../dispatch/workspaces/locations.js';
import { WorkflowError } from '../../model/errors.js';
import { fieldAskedFor } from '../../model/field-keys.js';

/** Whether the worker's commits must reach the owner before the verb runs. */
type WorkNeeded = 'no' | 'if_possible' | 'yes';

const RELAYED: Readonly<Record<WorkNeeded, readonly VerbName[]>> = {
  // prettier-ignore
  no: [
    'list', 'show', 'runs', 'context', 'stats', 'check', 'board', 'search', 'graph', 'lanes',
    'views', 'suggest', 'attention', 'why', 'findings', 'runners', 'log', 'report', 'watch', 'events',
    'export', 'boards', 'status', 'sync',
    'create', 'edit', 'link', 'unlink', 'comment', 'tick', 'untick', 'heartbeat', 'spend', 'claim',
    'message register', 'message agents', 'message send', 'message inbox', 'message claim',
    'message renew', 'message ack', 'message reply', 'message show', 'message thread',
    'message dead',
  ],
  // A worker must be able to say that it is stuck, above all while the remote is down.
  // prettier-ignore
  if_possible: [
    'diff', 'block', 'unblock', 'pause', 'resume', 'assign', 'move', 'reclaim', 'reorder', 'reopen',
    'unarchive', 'decline', 'answer', 'cancel', 'archive', 'request-changes',
  ],
  // Any of these can hand a card in.
  yes: ['complete', 'request-review', 'request-state', 'goto', 'set', 'update', 'undo'],
};

const ACTS_ON_OWNER = "it acts on the owner's files, settings or processes";

function refusal(what: string, why: string): WorkflowError {
  const message = `a worker on a runner cannot ${what}: ${why}`;
  return new WorkflowError('usage', message, "Ask someone to do it on the owner's machine.");
}

/** The values that the verb would give a card's Workspace. */
function workspacesIn({ name, input }: Invocation): (string | null | undefined)[] {
  if (name === 'create') return [(input as Parsed<'create'>).workspace];
  const isWorkspace = (key: string): boolean => fieldAskedFor(key) === 'workspace';
  if (name === 'set') {
    const { field, value } = input as Parsed<'set'>;
    return isWorkspace(field) ? [value] : [];
  }
  if (name !== 'update') return [];
  const { set = [] } = input as Parsed<'update'>;
  return set.filter(({ key }) => isWorkspace(key)).map(({ value }) => value);
}

function requireAllowedWorkspace(given: string, config: WorkspaceConfig): void {
  const workspace = workspaceNamed(given.trim());
  try {
    if (workspace.path !== null) allowedPath(workspace, config);
  } catch (error) {
    if (!(error instanceof WorkspaceRefused)) throw error;
    throw refusal('set that Workspace', error.message);
  }
}

/** Throws if the verb is not a worker's. Returns whether it needs the worker's commits. */
export function admit(invocation: Invocation, config: () => WorkspaceConfig): WorkNeeded {
  const { name, input } = invocation;
  const needed = (['no', 'if_possible', 'yes'] as const).find((each) =>
    RELAYED[each].includes(name),
  );
  if (!needed) {
    const why = specOf(name).isReadOnly ? "it is not a worker's verb" : ACTS_ON_OWNER;
    throw refusal(`run \`${name}\``, why);
  }
  if (name === 'lanes' && (input as Parsed<'lanes'>).init)
    throw refusal('run `lanes --init`', ACTS_ON_OWNER);
  const { action = 'list' } = input as Parsed<'boards'>;
  if (name === 'boards' && !['list', 'ls', 'show'].includes(action))
    throw refusal(`run \`boards ${action}\``, ACTS_ON_OWNER);
  for (const given of workspacesIn(invocation)) if (given) requireAllowedWorkspace(given, config());
  return needed;
}
