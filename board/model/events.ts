import { type Card, type Instant, isWaiting } from './card.js';
import { hasSameRevision } from './revision.js';
import { isClosed } from './status.js';
import { excerpt } from './text.js';

/** Each kind of event, with the word that leads its commit subject. All but `moved` and `reordered` are Hermes Kanban's. */
const ACTIONS = {
  created: 'Create',
  edited: 'Edit',
  assigned: 'Assign',
  commented: 'Comment on',
  linked: 'Link',
  unlinked: 'Unlink',
  promoted: 'Promote',
  moved: 'Move',
  claimed: 'Claim',
  spawned: 'Start',
  heartbeat: 'Extend',
  completed: 'Complete',
  blocked: 'Block',
  unblocked: 'Unblock',
  review_requested: 'Request review of',
  changes_requested: 'Request changes to',
  reclaimed: 'Reclaim',
  crashed: 'Retry',
  timed_out: 'Retry',
  spawn_failed: 'Retry',
  rate_limited: 'Retry',
  protocol_violation: 'Retry',
  gave_up: 'Give up on',
  archived: 'Archive',
  removed: 'Remove',
  reordered: 'Reorder',
} as const;
export type EventKind = keyof typeof ACTIONS;

export interface CardEvent {
  readonly card: string;
  readonly kind: EventKind;
  /** Null for a hand edit. */
  readonly actor: string | null;
  /** What happened, as a commit subject; null when no file changed. */
  readonly summary: string | null;
  /** JSON text. */
  readonly payload: string | null;
  readonly run: number | null;
  readonly at: Instant;
}

/** The payload of an event that came by a merge. */
export const MERGED = '{"merged":true}';

export function isMerged({ payload }: CardEvent): boolean {
  return payload === MERGED;
}

function actionOf(kind: EventKind, before: Card | undefined, after: Card | undefined): string {
  if (!before || !after) return ACTIONS[kind];
  if (kind === 'archived' && !after.archived) return 'Cancel';
  if (before.archived && !after.archived) return 'Unarchive';
  return kind === 'promoted' && isClosed(before.status) ? 'Reopen' : ACTIONS[kind];
}

/** `Complete t_1a2b3c4d: Export invoices`. */
export function summarize(
  kind: EventKind,
  before: Card | undefined,
  after: Card | undefined,
): string {
  const card = after ?? before;
  return `${actionOf(kind, before, after)} ${card?.id}: ${excerpt(card?.title ?? '', 48)}`;
}

const KIND_ON_ENTERING = {
  triage: 'edited',
  todo: 'promoted',
  running: 'claimed',
  review: 'review_requested',
  done: 'completed',
  cancelled: 'archived',
} as const;

/** The kind that best names a change whose verb is not known; null if nothing changed. */
export function kindOfChange(before: Card | undefined, after: Card | undefined): EventKind | null {
  if (!before) return after ? 'created' : null;
  if (!after) return 'removed';
  if (before === after || hasSameRevision(before, after)) return null;
  if (after.archived && !before.archived) return 'archived';
  if (isWaiting(after) && !isWaiting(before)) return 'blocked';
  if (before.status !== after.status) {
    return before.status === 'running' && after.status === 'todo'
      ? 'reclaimed'
      : KIND_ON_ENTERING[after.status];
  }
  if (isWaiting(before) && !isWaiting(after)) return 'unblocked';
  if (after.comments.length > before.comments.length) return 'commented';
  if (after.blockedBy.length > before.blockedBy.length) return 'linked';
  if (after.blockedBy.length < before.blockedBy.length) return 'unlinked';
  return after.assignee === before.assignee ? 'edited' : 'assigned';
}
