// A card as verbs answer it. Scripts rely on the keys of every answer, here and in the `*-verbs.ts`
// files, so add keys but never rename one.
import type { ErrorJson } from '../model/errors.js';
import type { Status, WorkflowStatus } from '../model/status.js';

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
  /** Counts its subtasks, apart from cancelled ones. */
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
  /** Such as `checks running` or `checks failed: lint`, for a pull request that a home follows. */
  pr_state: string | null;
  idempotency_key: string | null;
  due: number | null;
  /** Null for a card that is closed, or is not due within three days. */
  due_state: 'overdue' | 'soon' | null;
  not_before: number | null;
  start_by: number | null;
  firm: boolean;
  /** Seconds. For months and named days they are only nominal. */
  every: number | null;
  /** `Every` as it is written, such as `monthly`. */
  every_rule: string | null;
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
  /** Whether its work is approved and has yet to land. */
  landing: boolean;
  /** The move that someone has asked for, until it is made or declined. */
  request: { state: string; by: string | null; reason: string | null } | null;
  revision: string;
  lane: string | null;
  /** The heading that it stands under, if that is no lane, or else its `Group` field. */
  group: string | null;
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
  | 'due'
  | 'due_state'
  | 'members'
>;

export type CardResult = { id: string; card: CardJson } | { id: string; error: ErrorJson };
