// The verbs that run workers, and their answers.
import type { Status } from '../model/status.js';
import type { WaitKind } from '../model/waits.js';
import { count, flag, line, oneOf, seconds } from './inputs.js';
import { FRESH, answerOf, boardVerb, homeVerb, optional, streamOf } from './verb-spec.js';

export interface DispatchingJson {
  board: string;
  dispatching: boolean;
  draining: boolean;
  /** The runs under way on all boards. */
  running: { board: string; task_id: string; worker: string; role: string; run_id: number }[];
  notify_error: string | null;
}

export interface RoundJson {
  /** In a dry run, `workspace` is as the card or the worker names it; else it is the path. */
  /** With a `pool`, the job is queued there, and starts when a runner takes it. */
  spawned: { task_id: string; assignee: string; workspace: string; pool?: string }[];
  skipped: { task_id: string; reason: string }[];
  /** How many filler cards were added. */
  filled: number;
  dry_run: boolean;
}

export interface WhyJson {
  id: string;
  status: Status;
  /** The card's own reason comes first. Each blocker follows the card that it blocks, one deeper. */
  reasons: { task_id: string; title: string | null; depth: number; reason: string; fix: string }[];
}

export interface FindingJson {
  kind: WaitKind;
  /** The id of a card or a message, a path, or the name of a board or a worker. */
  subject: string;
  /** Null for a finding about the whole home. */
  board: string | null;
  message: string;
  /** When the wait began. */
  since: number;
  raised_at: number;
  cleared_at: number | null;
}

export interface RunnerJson {
  name: string;
  pool: string;
  /** `lost` has gone silent without leaving. While the engine is down, the others are `unknown`. */
  state: 'up' | 'draining' | 'lost' | 'unknown';
  /** The jobs that it had at its last contact. */
  load: number;
  max_parallel: number;
  last_contact: number;
}

export interface SweepJson {
  logs: number;
  removed: { task_id: string; path: string }[];
  kept: { task_id: string; path: string; reason: string }[];
  /** The pushed branches of closed cards. */
  branches: {
    removed: { task_id: string; branch: string }[];
    kept: { task_id: string; branch: string; reason: string }[];
  };
}

export interface LogJson {
  id: string;
  run_id: number;
  log: string;
  /** With `follow`, it is null once the run has ended. */
  next: string | null;
}

const id = line.describe('the card');

export const DISPATCH_VERBS = {
  dispatching: boardVerb(
    {
      summary: 'Turn the running of workers on or off for this board, or show it',
      details: 'It is off until turned on, and stays as set across restarts. Off stops no worker.',
      example: 'dispatching on',
      positionals: ['state'],
      servedBy: [],
      answer: answerOf<DispatchingJson>(),
    },
    { state: optional(oneOf(['on', 'off']), 'on or off') },
  ),
  dispatch: boardVerb(
    {
      summary: 'Run one round now, whether dispatching is on or off',
      example: 'dispatch --dry-run',
      servedBy: [],
      answer: answerOf<RoundJson>(),
    },
    { dry_run: optional(flag, 'say what it would start, and start nothing') },
  ),
  why: boardVerb(
    {
      summary: 'Say why a card is not running, down to the root cause',
      example: 'why t_1a2b3c4d',
      servedBy: ['mcp', 'web'],
      answer: answerOf<WhyJson>(),
      isReadOnly: true,
    },
    { id },
  ),
  findings: homeVerb(
    {
      summary: 'List the waits that have gone on too long, on all boards',
      details:
        'Each clears by itself when its wait ends. `findings:` in dispatch.yaml sets the bounds.',
      example: 'findings --all',
      servedBy: ['web'],
      answer: answerOf<FindingJson[]>(),
      isReadOnly: true,
    },
    { all: optional(flag, 'include those that have cleared'), ...FRESH },
  ),
  runners: homeVerb(
    {
      summary: 'List the runners, each with its pool, load and last contact',
      example: 'runners',
      servedBy: [],
      answer: answerOf<RunnerJson[]>(),
      isReadOnly: true,
    },
    {},
  ),
  drain: boardVerb(
    {
      summary: 'Start nothing more on any board, and let what runs finish',
      details: '`dispatching on` ends it.',
      example: 'drain --wait',
      servedBy: [],
      answer: answerOf<DispatchingJson>(),
      waits: true,
    },
    { wait: optional(flag, 'return once no worker is left') },
  ),
  log: boardVerb(
    {
      summary: "Print a worker's output",
      example: 'log t_1a2b3c4d --follow',
      servedBy: ['web'],
      answer: streamOf<LogJson>(),
      isReadOnly: true,
    },
    {
      id,
      follow: optional(flag, 'go on printing until the run ends'),
      run: optional(count, 'this run, rather than the last'),
      after: optional(line, 'go on from the `next` of an earlier answer'),
    },
  ),
  gc: boardVerb(
    {
      summary: "Remove this board's old logs, and its closed cards' workspaces and pushed branches",
      details: 'Nothing with uncommitted or unmerged work is removed.',
      example: 'gc --older-than 2d',
      servedBy: [],
      answer: answerOf<SweepJson>(),
    },
    { older_than: optional(seconds, 'the age from which a log is old; 7d by default') },
  ),
};
