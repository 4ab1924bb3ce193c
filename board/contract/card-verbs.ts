import * as z from 'zod';
import { WORKFLOW_STATUSES } from '../model/card.js';
import { STATUSES } from '../model/readiness.js';
import * as kinds from './inputs.js';
import { optional, verb } from './verb-spec.js';
import { CARD_FILTERS } from './view-verbs.js';

const { count, flag, json, line, lines, oneOf, priority, seconds, text, words } = kinds;

const id = line.describe('a card: its id, the start of it, its readable id or <card>:c2');
const ids = z.array(line).min(1, 'is missing').describe('the cards');
const guard = { if_revision: optional(line, 'refuse unless the card still has this revision') };
const PRIORITY = 'an integer, or urgent, high, medium or low; higher comes first';

const TIME = 'a date, local unless it has a zone, or like 2h';

export const SORT_ORDERS = [
  'priority',
  'board',
  'created',
  'created-desc',
  'due',
  'status',
  'assignee',
  'title',
] as const;

export const READING_VERBS = {
  list: verb(
    {
      summary: 'List cards, highest priority first',
      details: 'Plain output has one line per top-level card; JSON has subtasks too.',
      example: 'list --status ready',
      aliases: ['ls'],
    },
    {
      status: optional(
        oneOf([...new Set([...STATUSES, ...WORKFLOW_STATUSES])]),
        'only cards with this status or workflow_status',
      ),
      ...CARD_FILTERS,
      archived: optional(flag, 'include archived and cancelled cards'),
      sort: optional(oneOf(SORT_ORDERS), `one of ${SORT_ORDERS.join(', ')}`),
      top_level: optional(flag, 'leave subtasks out of the JSON too'),
      brief: optional(
        flag,
        'in JSON, only the keys that a plain line needs, which is much quicker',
      ),
      limit: optional(count, 'at most this many cards'),
    },
  ),
  show: verb(
    {
      summary: 'Show a card with its links and history',
      example: 'show t_1a2b',
      positionals: ['id'],
    },
    { id },
  ),
  runs: verb(
    { summary: 'List the attempts at a card', example: 'runs t_1a2b', positionals: ['id'] },
    { id },
  ),
  context: verb(
    {
      summary: 'Print the brief that a worker gets for a card',
      example: 'context t_1a2b',
      positionals: ['id'],
    },
    { id },
  ),
  stats: verb(
    {
      summary: 'Count cards by status and by assignee',
      details: 'Subtasks and archived cards are left out.',
      example: 'stats --json',
    },
    {},
  ),
  check: verb(
    {
      summary: 'Report each problem in the board with its line',
      details: 'Exits 1 if any is an error.',
      example: 'check',
    },
    {},
  ),
};

export const EDITING_VERBS = {
  create: verb(
    {
      summary: 'Add a card',
      details: 'Lists under Acceptance and Tasks headings in the body become those sub-sections.',
      example: 'create "Export invoices" --assignee coder --priority high',
      positionals: ['title'],
    },
    {
      title: line.describe('one line of up to 1,000 characters'),
      body: optional(text, 'markdown, up to 1 MiB'),
      assignee: optional(line, 'who should do it'),
      parent: optional(lines, 'a card that must be done first; can be repeated'),
      priority: optional(priority, PRIORITY),
      label: optional(z.array(kinds.label), 'a label; can be repeated'),
      subtask_of: optional(line, 'make it a subtask of this card'),
      workspace: optional(kinds.workspace, 'scratch, dir:PATH, worktree or worktree:REPO'),
      branch: optional(line, 'the git branch for the work'),
      machine: optional(line, 'the machine that should run it'),
      due: optional(kinds.moment, `when it should be done: ${TIME}`),
      not_before: optional(kinds.moment, `start it no earlier: ${TIME}`),
      start_by: optional(
        kinds.startBy,
        `a finding is raised if it has not started by then: ${TIME}`,
      ),
      firm: optional(flag, 'past --start-by, cancel it rather than start it'),
      every: optional(
        kinds.period,
        'once completed, it comes back at this beat, such as 24h or 1w',
      ),
      queue: optional(line, 'urgent, normal, idle or a queue of your own'),
      milestone: optional(line, 'make it a member of the milestone that this card stands for'),
      is_milestone: optional(
        flag,
        'make it a milestone now, so that it cannot start before it has members',
      ),
      readable_id: optional(line, 'another name for the card, such as export-invoices'),
      status: optional(line, 'the status or lane to put it in; todo by default'),
      triage: optional(flag, 'start it in triage'),
      no_start: optional(flag, 'create it paused'),
      idempotency_key: optional(line, 'repeating the request with this key gives the first card'),
    },
  ),
  edit: verb(
    {
      summary: "Change a card's title, body or priority",
      details:
        'An Acceptance list in the new body replaces the old one; a Tasks list adds the subtasks that are new.',
      example: 'edit t_1a2b --title "Export invoices as CSV"',
      aliases: ['specify'],
      positionals: ['id'],
    },
    {
      id,
      title: optional(line, 'the new title'),
      body: optional(text, 'the new body; an empty one clears it'),
      priority: optional(priority, PRIORITY),
      ...guard,
    },
  ),
  set: verb(
    {
      summary: 'Set one field, a known one or your own',
      example: 'set t_1a2b labels "billing, api"',
      positionals: ['id', 'field', 'value'],
    },
    {
      id,
      field: line.describe('such as priority, labels, due, "Not before" or a key of your own'),
      value: text.describe('the value; `none` clears it'),
      ...guard,
    },
  ),
  assign: verb(
    {
      summary: 'Give a card to someone',
      example: 'assign t_1a2b coder',
      positionals: ['id', 'name'],
    },
    { id, name: line.describe('the assignee, or `none`'), ...guard },
  ),
  move: verb(
    {
      summary: 'Route a card to a machine',
      details: 'To change its status, use `goto`.',
      example: 'move t_1a2b build-box',
      positionals: ['id', 'machine'],
    },
    { id, machine: line.describe('the machine, or `none`'), ...guard },
  ),
  link: verb(
    {
      summary: 'Make one card wait for another',
      example: 'link t_9f8e t_1a2b',
      positionals: ['parent', 'child'],
    },
    {
      parent: line.describe('the card to do first'),
      child: line.describe('the card that waits'),
      ...guard,
    },
  ),
  unlink: verb(
    { summary: 'Remove a link', example: 'unlink t_9f8e t_1a2b', positionals: ['parent', 'child'] },
    { parent: line.describe('the blocker'), child: line.describe('the card that waits'), ...guard },
  ),
  comment: verb(
    {
      summary: 'Add a comment',
      example: 'comment t_1a2b "Keep the tax column."',
      positionals: ['id', 'text'],
    },
    { id, text: words.describe('markdown, up to 1 MiB'), ...guard },
  ),
  tick: verb(
    { summary: 'Tick an acceptance item', example: 'tick t_1a2b 2', positionals: ['id', 'item'] },
    { id, item: count.describe('its number, from 1'), ...guard },
  ),
  untick: verb(
    {
      summary: 'Untick an acceptance item',
      example: 'untick t_1a2b 2',
      positionals: ['id', 'item'],
    },
    { id, item: count.describe('its number, from 1'), ...guard },
  ),
};

export const WORKING_VERBS = {
  claim: verb(
    {
      summary: 'Take a ready card and start a run on it',
      details:
        'With no id it takes the first ready card that is unassigned or yours. The run lasts 900 s unless heartbeats extend it; then the card returns to todo. A claim made at a terminal expires only with --ttl.',
      example: 'claim --as coder --ttl 600',
      positionals: ['id'],
    },
    {
      id: optional(line, 'the card'),
      ttl: optional(seconds, 'how long the claim lasts without a heartbeat: seconds, or like 2h'),
      ...guard,
    },
  ),
  heartbeat: verb(
    {
      summary: 'Extend your claim',
      example: 'heartbeat t_1a2b --note "half way"',
      positionals: ['id'],
    },
    { id, note: optional(line, 'progress, kept in the events'), ...guard },
  ),
  reclaim: verb(
    {
      summary: "Return a running card to todo, whoever's it is",
      example: 'reclaim t_1a2b',
      positionals: ['id'],
    },
    { id, reason: optional(line, 'why, kept in the events'), ...guard },
  ),
  'request-review': verb(
    {
      summary: 'Send a card to review',
      example: 'request-review t_1a2b --reviewer ada --summary "Exports CSV"',
      positionals: ['id'],
    },
    {
      id,
      summary: optional(text, "what was done; it becomes the card's result"),
      reviewer: optional(line, 'who gets the card'),
      pr: optional(line, 'the address of the pull request'),
      pr_head: optional(line, 'the commit to review'),
      ...guard,
    },
  ),
  'request-changes': verb(
    {
      summary: 'Send a card in review back to its implementer',
      example: 'request-changes t_1a2b "The totals are off by one."',
      positionals: ['id', 'text'],
    },
    { id, text: words.describe('what to change; it becomes a comment'), ...guard },
  ),
  complete: verb(
    {
      summary: 'Mark cards done',
      details:
        "Refused while a blocker, a subtask or an acceptance item is open, or another's claim is live.",
      example: 'complete t_1a2b --result "Shipped in 2.4"',
      positionals: ['ids'],
      flagAliases: { summary: 'result' },
    },
    {
      ids,
      result: optional(text, 'what came of it'),
      metadata: optional(json, 'JSON to keep with the card'),
      reviewed_sha: optional(line, 'refuse unless this is the commit sent to review'),
      force: optional(flag, 'complete it whatever is open'),
      ...guard,
    },
  ),
  goto: verb(
    {
      summary: 'Move a card to a status, by the transition that leads there',
      details: '`goto running` opens no run, so it never expires.',
      example: 'goto t_1a2b review',
      positionals: ['id', 'status'],
    },
    {
      id,
      status: line.describe('a status word, such as todo, doing, blocked or done'),
      force: optional(flag, 'go to running or done whatever is open'),
      ...guard,
    },
  ),
  block: verb(
    {
      summary: 'Make a card wait for a card or a message, or else pause it',
      example: 'block t_1a2b "Needs the new schema" --on t_9f8e',
      positionals: ['id', 'reason'],
    },
    {
      id,
      reason: optional(words, 'why'),
      on: optional(lines, 'a card to wait for; can be repeated'),
      waiting_on: optional(lines, 'the id of a message to wait for; can be repeated'),
      ...guard,
    },
  ),
  unblock: verb(
    {
      summary: 'Lift pauses and message waits',
      details: 'Card blockers stay, unless --on names one.',
      example: 'unblock t_1a2b',
      positionals: ['ids'],
    },
    {
      ids,
      on: optional(line, 'lift only the wait for this card or message'),
      reason: optional(words, 'why; it becomes a comment'),
      ...guard,
    },
  ),
  pause: verb(
    {
      summary: 'Hold a card',
      example: 'pause t_1a2b --reason "Waiting for legal"',
      positionals: ['id'],
    },
    { id, reason: optional(words, 'why'), ...guard },
  ),
  resume: verb(
    { summary: 'Lift a pause', example: 'resume t_1a2b', positionals: ['id'] },
    { id, ...guard },
  ),
  cancel: verb(
    { summary: 'Close cards without doing them', example: 'cancel t_1a2b', positionals: ['ids'] },
    { ids, ...guard },
  ),
  reopen: verb(
    {
      summary: 'Return closed or archived cards to todo',
      example: 'reopen t_1a2b',
      positionals: ['ids'],
    },
    { ids, ...guard },
  ),
  archive: verb(
    {
      summary: 'Move cards to the archive',
      details: 'An archived done card still counts as done. An open card is cancelled.',
      example: 'archive --done',
      positionals: ['ids'],
    },
    { ids: optional(lines, 'the cards'), done: optional(flag, 'every done card'), ...guard },
  ),
  unarchive: verb(
    {
      summary: 'Bring a card back from the archive',
      example: 'unarchive t_1a2b',
      positionals: ['id'],
    },
    { id, ...guard },
  ),
};
