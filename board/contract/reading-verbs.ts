// The verbs that read a board and its cards, and their answers.
import * as z from 'zod';
import type { ErrorJson } from '../model/errors.js';
import { STATUSES, type Stage, type Status, WORKFLOW_STATUSES } from '../model/status.js';
import { counted } from '../model/text.js';
import { count, fieldValue, flag, id, keys, line, lines, where } from './inputs.js';
import type { CardJson } from './results.js';
import { answerOf, boardVerb, optional, readVerb, streamOf } from './verb-spec.js';

/** A top-level card, with the extra facts that its tile shows. */
export interface TileJson extends CardJson {
  /** The blockers and gates that are not done. The title is null for one that names no card. */
  held_by: { id: string; title: string | null }[];
  /** Who has the run that is under way in this home. */
  runner: string | null;
}

export interface LaneJson {
  /** Unique on its board. `goto` takes it. */
  name: string;
  stage: Stage;
  /** The most cards that the workflow file lets it take. */
  limit: number | null;
  /** How many cards pass the filters, however many are listed. */
  total: number;
  cards: TileJson[];
}

/** The card that `claim` would give the caller. */
export interface NextJson {
  id: string;
  title: string;
  lane: string;
  /** Why it is not the first card of its lane; null if it is. */
  reason: string | null;
}

/** The cards of each lane that have one value of a key. */
export interface SwimlaneJson {
  /** Null for the cards that have no value. */
  name: string | null;
  total: number;
  lanes: LaneJson[];
}

/** Where a card is on the board as it is shown. */
export interface LocationJson {
  lane: string;
  /** The first that it is in, with `group_by`. Else null, as for a card with no value. */
  swimlane: string | null;
  /** How many cards are above it. */
  offset: number;
}

export interface LanesJson {
  board: string;
  /** Changes whenever the board does. */
  cursor: string;
  lanes: LaneJson[];
  /** Whether the file is a list with no lanes of its own. */
  is_checklist: boolean;
  /** Whatever the filters. Null if no card can be claimed. */
  next: NextJson | null;
  /** With `group_by`. A card is in one for each of its values. */
  swimlanes?: SwimlaneJson[];
  /** With `locate`. Null if the card is not shown. */
  location?: LocationJson | null;
  /** The 100 most used assignees and labels of the whole board, whatever the filters. */
  assignees: string[];
  labels: string[];
}

const CARD_FILTERS = {
  where,
  assignee: optional(fieldValue('assignee'), 'only cards of this assignee, or of `none`'),
  mine: optional(flag, 'only cards assigned to you'),
  label: optional(lines, 'only cards with this label; repeat to ask for several'),
  group: optional(line, 'only cards in this group, or in one inside it'),
};

export const VIEWING_VERBS = {
  board: boardVerb(
    {
      summary: 'Show the lanes side by side',
      everyday: 3,
      details:
        'It marks the card that `claim` would take, what is blocked and by what, the progress of subtasks, and who is running.',
      example: 'board --watch',
      servedBy: ['web'],
      answer: streamOf<LanesJson>(),
      isReadOnly: true,
      redraws: true,
    },
    {
      ...CARD_FILTERS,
      search: optional(line, 'only cards that `search` finds with these words'),
      lane: optional(line, 'only this lane'),
      group_by: optional(
        line,
        'show a row of lanes for each value of a key, such as group or assignee',
      ),
      swimlane: optional(
        z.string(),
        'with --group-by, only this row; "" for the cards with no value',
      ),
      locate: optional(line, 'in JSON, say where this card is'),
      limit: optional(count, 'at most this many cards in each lane; 20 by default'),
      offset: optional(count, 'leave out this many cards at the top of each lane'),
      watch: optional(flag, 'keep it up to date until interrupted'),
      after: optional(line, 'wait up to 10 s for a change since the answer with this `cursor`'),
    },
  ),
  search: readVerb(
    {
      summary: 'Find cards by words in their titles, bodies and comments',
      details: 'It covers archives too, puts the best match first, and forgives a typo.',
      example: 'search invoice export',
      servedBy: ['mcp', 'web'],
      answer: answerOf<CardJson[]>(),
      isPaged: true,
    },
    {
      words: z.array(line).min(1, 'is missing').describe('a card must have all of them'),
      where,
      limit: optional(count, 'at most this many cards; 50 by default'),
    },
  ),
  graph: readVerb(
    {
      summary: 'Print what waits for what, as a Mermaid flowchart',
      details: 'With no id it has every open card that is linked to another, and their blockers.',
      example: 'graph t_1a2b',
      positionals: ['id'],
      servedBy: ['web'],
      answer: answerOf<GraphJson>(),
    },
    {
      id: optional(line, 'only what this card waits for, and what waits for it'),
      all: optional(flag, 'also cards that are done or have no link'),
      where,
    },
  ),
};

interface CommentJson {
  author: string | null;
  body: string;
  created_at: number | null;
}

interface EventJson {
  kind: string;
  /** Null for a hand edit. */
  actor: string | null;
  payload: Record<string, unknown> | null;
  run_id: number | null;
  created_at: number;
}

export interface RunJson {
  /** Unique within the home that ran it. */
  id: number;
  task_id: string;
  /** Who ran it. */
  profile: string | null;
  status: string;
  outcome: string | null;
  summary: string | null;
  metadata: unknown;
  /** When its card became ready to start, if this home knows. */
  due_at: number | null;
  started_at: number;
  ended_at: number | null;
  claim_expires: number | null;
  last_heartbeat_at: number | null;
  machine: string;
  /** The runner that `machine` handed it to. Null for a run on `machine` itself. */
  runner: string | null;
  /** Given for this home's runs. With no `runner`, the run waits for one, or ended before one began it. */
  pool: string | null;
  /** Null where none was reported. */
  cost: number | null;
  tokens: number | null;
  /** The end of a failed run's output. Another home's has it only with `share_failure_output`. */
  last_lines: string | null;
}

export type LinkedJson = Pick<CardJson, 'id' | 'title' | 'status' | 'workflow_status'>;

/** One line of a card's dependency tree. It follows its parent line, one level deeper. */
export interface BranchJson {
  id: string;
  depth: number;
  /** Null for a blocker that names no single card. */
  card: LinkedJson | null;
  /** Whether its branches are left out, because they appear earlier or are too many. */
  is_cut: boolean;
}

/** By key, each field as `set` takes it. The body has the Acceptance section at its end. */
export interface EditableJson {
  known: Record<string, string>;
  own: Record<string, string>;
}

export interface GraphJson {
  mermaid: string;
  nodes: (Pick<CardJson, 'id' | 'title' | 'status'> & { is_milestone: boolean })[];
  /** `from` blocks `to`, or is a member of it. Both are indexes in `nodes`, since ids can repeat. */
  edges: { from: number; to: number; kind: 'blocks' | 'member' }[];
}

export interface ShowJson {
  task: CardJson;
  parents: string[];
  children: string[];
  subtasks: CardJson[];
  comments: CommentJson[];
  events: EventJson[];
  runs: RunJson[];
  /** All that was spent on it, in any home. */
  cost: { total: number; tokens: number };
  /** The workspace that this home's dispatcher gave it. */
  workspace: { path: string; branch: string | null } | null;
  /** The ids of its members, if it is a milestone. */
  members: string[];
  /** The cards that `parents`, `children` and `members` name. */
  linked: LinkedJson[];
  /** What it waits for and what waits for it, at any depth. */
  tree: { blockers: BranchJson[]; dependents: BranchJson[] };
  /** With `editable`. */
  editable?: EditableJson;
}

export interface ProblemJson {
  code: string;
  severity: 'error' | 'warning';
  message: string;
  path: string;
  line: number | null;
}

export interface StatsJson {
  by_status: Partial<Record<Status, number>>;
  by_assignee: Record<string, Partial<Record<Status, number>>>;
  oldest_ready_age_seconds: number | null;
  now: number;
}

/** A card in the answer of `list`. */
export interface ListedJson extends CardJson {
  /** With `columns`: the card's text under each of those keys; null where it has none. */
  columns?: Record<string, string | null>;
  /** With `group_by`: null for the cards that have no value. A card is listed once for each value. */
  grouped_under?: string | null;
}

/** What completion offers. Any other key works too. */
const SORT_ORDERS = [
  'priority',
  'board',
  'created',
  'created-desc',
  'due',
  'status',
  'assignee',
  'title',
] as const;

function errorsAmong(problems: ProblemJson[]): ErrorJson[] {
  const { length } = problems.filter(({ severity }) => severity === 'error');
  const message = `the board has ${counted(length, 'error')}`;
  const hint = 'Correct the lines named above.';
  return length > 0 ? [{ code: 'board_unreadable', message, hint }] : [];
}

export const READING_VERBS = {
  list: readVerb(
    {
      summary: 'List cards in the order of work: by queue, priority and place',
      everyday: 4,
      details: 'Plain output has one line per top-level card; JSON has subtasks too.',
      example: 'list --status ready',
      aliases: ['ls'],
      servedBy: ['mcp', 'web'],
      answer: answerOf<ListedJson[]>(),
      isPaged: true,
      plainInput: { top_level: true, brief: true },
    },
    {
      status: optional(
        // Only the board knows its lanes, so the owner judges the word.
        line.meta({ enum: [...new Set([...STATUSES, ...WORKFLOW_STATUSES])] }),
        'only cards with this status, or in this lane',
      ),
      ...CARD_FILTERS,
      archived: optional(flag, 'include archived and cancelled cards'),
      sort: optional(
        keys(SORT_ORDERS),
        '`board`, or keys of a query with commas between; add -desc to one for the highest first',
      ),
      columns: optional(keys(), 'the keys to show, such as id,title,due'),
      group_by: optional(line, 'a key to group the cards by, such as assignee'),
      top_level: optional(flag, 'leave subtasks out of the JSON too'),
      brief: optional(
        flag,
        'in JSON, only the keys that a plain line needs, which is much quicker',
      ),
      limit: optional(count, 'at most this many cards'),
      offset: optional(count, 'leave out this many cards at the start'),
    },
  ),
  show: readVerb(
    {
      summary: 'Show a card with its links and history',
      everyday: 5,
      example: 'show t_1a2b',
      servedBy: ['mcp', 'web'],
      answer: answerOf<ShowJson>(),
    },
    { id, editable: optional(flag, 'in JSON, also give each field as text for `update --was`') },
  ),
  runs: readVerb(
    {
      summary: 'List the attempts at a card',
      example: 'runs t_1a2b',
      servedBy: ['web'],
      answer: answerOf<RunJson[]>(),
    },
    { id },
  ),
  context: readVerb(
    {
      summary: 'Print the brief that a worker gets for a card',
      example: 'context t_1a2b',
      servedBy: ['mcp', 'web'],
      answer: answerOf<{ id: string; context: string }>(),
    },
    { id },
  ),
  stats: readVerb(
    {
      summary: 'Count cards by status and by assignee',
      details: 'Subtasks and archived cards are left out.',
      example: 'stats --json',
      servedBy: ['web'],
      answer: answerOf<StatsJson>(),
    },
    { where },
  ),
  check: boardVerb(
    {
      summary: 'Report each problem in the board with its line',
      details: 'Exits 1 if any is an error.',
      example: 'check',
      servedBy: ['web'],
      answer: answerOf(errorsAmong),
      isReadOnly: true,
      reports: 'problems',
    },
    {},
  ),
};
