// What a worker on a runner may ask of the owner. A verb or flag that is not listed is refused.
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

/** The keys of their input that name no file or setting of the owner's. `workspace` is checked below. */
// prettier-ignore
const RELAYED_KEYS: ReadonlySet<string> = new Set([
  'action', 'add_label', 'after', 'all', 'amount', 'archive', 'archived', 'assignee', 'before',
  'body', 'bom', 'bottom', 'branch', 'brief', 'card', 'cards', 'child', 'columns', 'cursor',
  'daily', 'done', 'dry_run', 'due', 'editable', 'events', 'every', 'evidence', 'field', 'firm',
  'follow', 'force', 'format', 'fresh', 'group', 'group_by', 'id', 'idempotency_key', 'ids',
  'if_revision', 'interval', 'is_milestone', 'item', 'label', 'lane', 'lease', 'limit', 'locate',
  'machine', 'metadata', 'milestone', 'mine', 'name', 'needs_reply', 'no_start', 'not_before',
  'note', 'offset', 'on', 'once', 'parent', 'pr', 'pr_head', 'prefer', 'priority', 'query', 'queue',
  'readable_id', 'reason', 'remove_label', 'result', 'reviewed_sha', 'reviewer', 'role', 'run',
  'search', 'set', 'since', 'slug', 'sort', 'start_by', 'stat', 'state', 'status', 'subject',
  'subtask_of', 'summary', 'swimlane', 'text', 'timeout', 'title', 'to', 'tokens', 'top',
  'top_level', 'topic', 'triage', 'ttl', 'value', 'wait', 'waiting_on', 'was', 'watch', 'where',
  'words', 'workspace', 'write',
]);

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
  const { action = 'list' } = input as Parsed<'boards'>;
  if (name === 'boards' && !['list', 'ls', 'show'].includes(action))
    throw refusal(`run \`boards ${action}\``, ACTS_ON_OWNER);
  for (const [key, value] of Object.entries(input)) {
    if (value === undefined || value === false || RELAYED_KEYS.has(key)) continue;
    throw refusal(`run \`${name} --${key.replaceAll('_', '-')}\``, ACTS_ON_OWNER);
  }
  for (const given of workspacesIn(invocation)) if (given) requireAllowedWorkspace(given, config());
  return needed;
}
