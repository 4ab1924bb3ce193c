import { type WorkflowStatus, isClosed } from './status.js';

/** Unix seconds. */
export type Instant = number;

export interface AcceptanceItem {
  readonly text: string;
  readonly done: boolean;
}

export interface Comment {
  readonly author: string | null;
  readonly body: string;
  readonly createdAt: Instant | null;
}

export interface Pause {
  readonly by: string | null;
  readonly reason: string | null;
}

export interface CardTimes {
  readonly createdBy: string | null;
  readonly createdAt: Instant | null;
  readonly startedAt: Instant | null;
  readonly completedAt: Instant | null;
}

/** A card as stored. Cards are immutable: a change is a new object with the same id. */
export interface Card {
  readonly id: string;
  /** The author's other name for the card, such as `VO-42`. */
  readonly alias: string | null;
  /** The readable id. */
  readonly name: string | null;
  readonly subtaskOf: string | null;
  /** A subtask's key within its card, such as `c2`. */
  readonly key: string | null;
  readonly title: string;
  readonly body: string;
  readonly status: WorkflowStatus;
  readonly archived: boolean;
  readonly paused: Pause | null;
  readonly assignee: string | null;
  /** Who gets the card back if its reviewer asks for changes. */
  readonly implementer: string | null;
  readonly priority: number;
  readonly labels: readonly string[];
  /** References as their author wrote them: ids, names or quoted titles. */
  readonly blockedBy: readonly string[];
  /** Ids of awaited messages. */
  readonly waitingOn: readonly string[];
  readonly acceptance: readonly AcceptanceItem[];
  readonly comments: readonly Comment[];
  readonly result: string | null;
  readonly machine: string | null;
  readonly workspace: string | null;
  readonly branch: string | null;
  /** ISO 8601; local time unless it has a zone. */
  readonly due: string | null;
  readonly notBefore: string | null;
  readonly idempotencyKey: string | null;
  readonly pr: string | null;
  readonly prHead: string | null;
  /** JSON text. */
  readonly metadata: string | null;
  /** The user's own keys, and the registered fields that have no property here. */
  readonly fields: Readonly<Record<string, string>>;
  readonly times: CardTimes;
}

/** A top-level card followed by its subtasks: the unit that backings store. */
export type Family = readonly [Card, ...Card[]];

export const NO_TIMES: CardTimes = {
  createdBy: null,
  createdAt: null,
  startedAt: null,
  completedAt: null,
};

export const BLANK_CARD: Card = {
  id: '',
  alias: null,
  name: null,
  subtaskOf: null,
  key: null,
  title: '',
  body: '',
  status: 'todo',
  archived: false,
  paused: null,
  assignee: null,
  implementer: null,
  priority: 0,
  labels: [],
  blockedBy: [],
  waitingOn: [],
  acceptance: [],
  comments: [],
  result: null,
  machine: null,
  workspace: null,
  branch: null,
  due: null,
  notBefore: null,
  idempotencyKey: null,
  pr: null,
  prHead: null,
  metadata: null,
  fields: {},
  times: NO_TIMES,
};

export function isOpen(card: Card): boolean {
  return !card.archived && !isClosed(card.status);
}

export function isPutAway(card: Card): boolean {
  return card.archived || card.status === 'cancelled';
}

/** Whether the card is paused, or waits for the reply to a message. */
export function isWaiting(card: Card): boolean {
  return card.paused !== null || card.waitingOn.length > 0;
}

export function withComment(card: Card, author: string, body: string, now: Instant): Card {
  return { ...card, comments: [...card.comments, { author, body, createdAt: now }] };
}

export function isSameComment(a: Comment | undefined, b: Comment | undefined): boolean {
  return a?.author === b?.author && a?.body === b?.body && a?.createdAt === b?.createdAt;
}

/** The times of a card once `actor` (null for a hand edit) has turned `before` into `after`. */
export function advanceTimes(
  times: CardTimes,
  change: { before: Card | undefined; after: Card; actor: string | null; now: Instant },
): CardTimes {
  const { before, after, actor, now } = change;
  if (before?.status === after.status) return times;
  return {
    createdBy: times.createdBy ?? (before ? null : actor),
    createdAt: times.createdAt ?? (before ? null : now),
    startedAt: times.startedAt ?? (after.status === 'running' ? now : null),
    completedAt: after.status === 'done' ? now : null,
  };
}
