import { count, flag, line, oneOf, seconds } from './inputs.js';
import { optional, verb } from './verb-spec.js';

const id = line.describe('the card');

export const DISPATCH_VERBS = {
  dispatching: verb(
    {
      summary: 'Turn the running of workers on or off for this board, or show it',
      details: 'It is off until turned on, and stays as set across restarts. Off stops no worker.',
      example: 'dispatching on',
      positionals: ['state'],
    },
    { state: optional(oneOf(['on', 'off']), 'on or off') },
  ),
  dispatch: verb(
    {
      summary: 'Run one round now, whether dispatching is on or off',
      example: 'dispatch --dry-run',
    },
    { dry_run: optional(flag, 'say what it would start, and start nothing') },
  ),
  why: verb(
    {
      summary: 'Say why a card is not running, down to the root cause',
      example: 'why t_1a2b3c4d',
      positionals: ['id'],
    },
    { id },
  ),
  findings: verb(
    {
      summary: 'List the waits that have gone on too long, on all boards',
      details:
        'Each clears by itself when its wait ends. `findings:` in dispatch.yaml sets the bounds.',
      example: 'findings --all',
    },
    { all: optional(flag, 'include those that have cleared') },
  ),
  drain: verb(
    {
      summary: 'Start nothing more on any board, and let what runs finish',
      details: '`dispatching on` ends it.',
      example: 'drain --wait',
    },
    { wait: optional(flag, 'return once no worker is left') },
  ),
  log: verb(
    { summary: "Print a worker's output", example: 'log t_1a2b3c4d --follow', positionals: ['id'] },
    {
      id,
      follow: optional(flag, 'go on printing until the run ends'),
      run: optional(count, 'this run, rather than the last'),
      after: optional(line, 'go on from the `next` of an earlier answer'),
    },
  ),
  gc: verb(
    {
      summary: "Remove this board's old logs, and the workspaces of its closed cards",
      details: 'Nothing with uncommitted or unmerged work is removed.',
      example: 'gc --older-than 2d',
    },
    { older_than: optional(seconds, 'the age from which a log is old; 7d by default') },
  ),
};
