// What verbs answer. These keys are a promise to scripts: add to them, never rename.
import type { WorkflowStatus } from '../model/card.js';
import type { ErrorJson } from '../model/errors.js';
import type { Status } from '../model/readiness.js';
import type { WaitKind } from '../model/waits.js';
import type { MailResults } from './mail-results.js';
import type { BranchJson, LinkedJson, ViewResults } from './view-results.js';

export interface CardJson {
  id: string;
  title: string;
  body: string;
  status: Status;
  workflow_status: WorkflowStatus;
  assignee: string | null;
  priority: number;
  labels: readonly string[];
  /** The ids that it is blocked by. */
  parents: string[];
  waiting_on: string | null;
  waiting_on_all: readonly string[];
  subtask_of: string | null;
  key: string | null;
  /** Of its subtasks that are not cancelled. */
  progress: { done: number; total: number };
  readable_id: string | null;
  acceptance: readonly { text: string; done: boolean }[];
  paused: { by: string | null; reason: string | null } | null;
  archived: boolean;
  machine: string | null;
  workspace_kind: string | null;
  workspace_path: string | null;
  branch_name: string | null;
  result: string | null;
  metadata: unknown;
  pr: string | null;
  pr_head: string | null;
  idempotency_key: string | null;
  due: number | null;
  not_before: number | null;
  start_by: number | null;
  firm: boolean;
  /** Seconds. */
  every: number | null;
  queue: string;
  /** The id of the milestone that it is a member of. */
  milestone: string | null;
  /** Null unless it is a milestone. */
  members: { closed: number; total: number } | null;
  created_by: string | null;
  created_at: number | null;
  started_at: number | null;
  completed_at: number | null;
  /** The run that is under way in this home. */
  run: { id: number; status: string; started_at: number } | null;
  revision: string;
  lane: string | null;
  fields: Readonly<Record<string, string>>;
  source: { path: string; line: number | null };
}

/** What `list --brief` gives of a card. */
export type BriefCardJson = Pick<
  CardJson,
  | 'id'
  | 'title'
  | 'status'
  | 'workflow_status'
  | 'assignee'
  | 'priority'
  | 'labels'
  | 'parents'
  | 'subtask_of'
  | 'key'
  | 'progress'
  | 'readable_id'
  | 'not_before'
  | 'members'
>;

export interface CommentJson {
  author: string | null;
  body: string;
  created_at: number | null;
}

export interface EventJson {
  kind: string;
  /** Null for a hand edit. */
  actor: string | null;
  payload: Record<string, unknown> | null;
  run_id: number | null;
  created_at: number;
}

export interface RunJson {
  id: number;
  task_id: string;
  /** Who ran it. */
  profile: string | null;
  status: string;
  outcome: string | null;
  summary: string | null;
  metadata: unknown;
  /** From when its card could have started, where this home knows that. */
  due_at: number | null;
  started_at: number;
  ended_at: number | null;
  claim_expires: number | null;
  last_heartbeat_at: number | null;
}

export interface ShowJson {
  task: CardJson;
  parents: string[];
  children: string[];
  subtasks: CardJson[];
  comments: CommentJson[];
  events: EventJson[];
  runs: RunJson[];
  /** The ids of its members, if it is a milestone. */
  members: string[];
  /** What the ids in `parents`, `children` and `members` stand for. */
  linked: LinkedJson[];
  /** What it waits for and what waits for it, at any depth. */
  tree: { blockers: BranchJson[]; dependents: BranchJson[] };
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

export interface PublishJson {
  state: 'unknown' | 'published' | 'pending' | 'waiting' | 'failing';
  unpushed: number | null;
  since: number | null;
  error: string | null;
}

export interface BoardStatusJson {
  slug: string;
  backing: string | null;
  generation: number;
  loads: number;
  /** Null, like `problems`, while no owner has the board open. */
  cards: number | null;
  problems: number | null;
  sources: { path: string; trust: 'watched' | 'stale' | 'unwatched'; reason?: string }[];
  publish: PublishJson | null;
  /** Why the board cannot be opened, or its configuration not be read. */
  error: string | null;
}

export interface OwnerJson {
  pid: number;
  version: string;
  epoch: number;
  foreground: boolean;
}

export interface InitJson {
  slug: string;
  home: string;
  backing: string;
  path: string;
  layout: string | null;
  commit: boolean;
  branch: string | null;
  /** False when the board was there already. */
  created: boolean;
  /** Whether this call made an empty document, folder or database, since none was there. */
  started: boolean;
  /** The settings that this call changed. */
  changed: string[];
  cards: number;
  by_status: Partial<Record<Status, number>>;
  /** The headings that hold cards and are no known lane. */
  unplaced: ProblemJson[];
}

export interface BoardJson {
  slug: string;
  /** Null, like `path` and `cards`, for a board that cannot be opened. */
  backing: string | null;
  path: string | null;
  current: boolean;
  cards: number | null;
  by_status: Partial<Record<Status, number>>;
  error: string | null;
}

export interface RemovalJson {
  slug: string;
  /** Where the old data is now. */
  set_aside: string[];
}

export interface ConversionJson extends RemovalJson {
  from: string;
  backing: string;
  path: string;
  cards: number;
}

/** What `undo` or `restore` did to one card. */
export interface ReversalJson {
  id: string;
  title: string;
  /** Null for a card that is no longer there. */
  card: CardJson | null;
  changes: { field: string; from: string | null; to: string | null }[];
}

export interface DispatchingJson {
  board: string;
  dispatching: boolean;
  draining: boolean;
  /** On all boards. */
  running: { board: string; task_id: string; worker: string; role: string; run_id: number }[];
  notify_error: string | null;
}

export interface RoundJson {
  /** In a dry run, `workspace` is as the card or the worker names it; else it is the path. */
  spawned: { task_id: string; assignee: string; workspace: string }[];
  skipped: { task_id: string; reason: string }[];
  /** How many filler cards were added. */
  filled: number;
  dry_run: boolean;
}

export interface WhyJson {
  id: string;
  status: Status;
  /** The card's own first; each blocker follows what it blocks, one deeper. */
  reasons: { task_id: string; title: string | null; depth: number; reason: string; fix: string }[];
}

export interface FindingJson {
  kind: WaitKind;
  /** The id of a card or a message, a path, or the name of a board or a worker. */
  subject: string;
  /** Null for one about the home. */
  board: string | null;
  message: string;
  /** When the wait began. */
  since: number;
  raised_at: number;
  cleared_at: number | null;
}

export interface SweepJson {
  logs: number;
  removed: { task_id: string; path: string }[];
  kept: { task_id: string; path: string; reason: string }[];
}

type FeedTime = 'due' | 'not_before' | 'start_by' | 'created_at' | 'started_at' | 'completed_at';

/** A card with ISO times. */
export interface FeedCard
  extends Omit<CardJson, FeedTime | 'run'>, Record<FeedTime, string | null> {
  run: { id: number; status: string; started_at: string } | null;
}

export interface EventFrame {
  type: 'event';
  /** The card's. */
  id: string;
  sequence: number;
  cursor: string;
  kind: string;
  at: string;
  /** Null for an edit from outside, and for a change that follows from another card's. */
  actor: string | null;
  payload: Record<string, unknown> | null;
  data: { board: string; card: FeedCard | { id: string; removed: true } };
}

export type Frame =
  | EventFrame
  | { type: 'snapshot_begin' }
  | { type: 'snapshot_item'; id: string; sequence: number; data: { board: string; card: FeedCard } }
  | { type: 'snapshot_end' | 'checkpoint'; cursor: string }
  | { type: 'resync_required'; reason: string };

export type Outcome = { id: string; card: CardJson } | { id: string; error: ErrorJson };

type OneCardVerb =
  | 'create'
  | 'edit'
  | 'set'
  | 'assign'
  | 'move'
  | 'link'
  | 'unlink'
  | 'comment'
  | 'tick'
  | 'untick'
  | 'claim'
  | 'heartbeat'
  | 'reclaim'
  | 'request-review'
  | 'request-changes'
  | 'goto'
  | 'block'
  | 'pause'
  | 'resume'
  | 'unarchive';
type ManyCardsVerb = 'complete' | 'unblock' | 'cancel' | 'reopen' | 'archive';

export interface Results
  extends
    MailResults,
    ViewResults,
    Record<OneCardVerb, CardJson>,
    Record<ManyCardsVerb, Outcome[]> {
  list: CardJson[];
  show: ShowJson;
  runs: RunJson[];
  context: { id: string; context: string };
  stats: StatsJson;
  check: ProblemJson[];
  dispatching: DispatchingJson;
  drain: DispatchingJson;
  dispatch: RoundJson;
  why: WhyJson;
  /** With `follow`, `next` is null once the run has ended. */
  log: { id: string; run_id: number; log: string; next: string | null };
  gc: SweepJson;
  findings: FindingJson[];
  undo: { summary: string; at: number; cards: ReversalJson[] };
  restore: { dismissed: boolean; cards: ReversalJson[] };
  /** The last frame has the cursor to go on from. */
  events: Frame[];
  watch: Frame[];
  init: InitJson;
  /** By its action: `list`; `show` and `switch`; `create`; `rm`. */
  boards: BoardJson[] | BoardJson | InitJson | RemovalJson;
  convert: ConversionJson;
  sync: PublishJson;
  status: { owner: OwnerJson | null; boards: BoardStatusJson[]; findings: FindingJson[] };
  /** The patterns that `--install` gave the driver. */
  'merge-driver': { installed: string[] };
  serve: never;
  ui: never;
  mcp: never;
  instructions: { instructions: string };
  /** The script, or the completions of `words`. */
  completion: { lines: string[] };
  stop: { stopped: boolean; pid: number | null };
}
