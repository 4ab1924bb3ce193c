// The verbs that follow changes and take them back, and their answers.
import { count, flag, id, line, query, seconds, where } from './inputs.js';
import type { CardJson } from './results.js';
import {
  FRESH,
  PAST_LIMIT,
  answerOf,
  boardVerb,
  homeVerb,
  oneCard,
  optional,
  streamOf,
  writeVerb,
} from './verb-spec.js';

type FeedTime = 'due' | 'not_before' | 'start_by' | 'created_at' | 'started_at' | 'completed_at';

/** A card with ISO times. */
export interface FeedCard
  extends Omit<CardJson, FeedTime | 'run'>, Record<FeedTime, string | null> {
  run: { id: number; status: string; started_at: string } | null;
}

export interface EventFrame {
  type: 'event';
  /** The card's id. */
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

/** What `undo` or `restore` did to one card. */
export interface ReversalJson {
  id: string;
  title: string;
  /** Null for a card that is no longer there. */
  card: CardJson | null;
  changes: { field: string; from: string | null; to: string | null }[];
}

export interface UndoJson {
  summary: string;
  at: number;
  cards: ReversalJson[];
  /** With `dry_run`: the write's number. */
  write?: number;
}

export interface RestoreJson {
  dismissed: boolean;
  cards: ReversalJson[];
  file: string | null;
  /** With `dry_run`: the save's number, and whether it was merged. */
  save?: { id: number; merged: boolean };
  /** With `reversible`: the number for the `restore` that takes this one back. */
  reversal?: number;
}

const DRY_RUN = optional(flag, 'show what it would do, with its number, and change nothing');

const FOLLOW_FLAGS = {
  after: optional(line, 'go on from this cursor, with no gap or repeat'),
  once: optional(flag, 'print what there is now, and exit'),
};

export const HISTORY_VERBS = {
  undo: writeVerb(
    {
      summary: 'Take back your last write, and show what that changed',
      everyday: 10,
      details: 'It refuses if what you changed has changed since. Repeat it to go further back.',
      example: 'undo',
      servedBy: ['web'],
      answer: answerOf<UndoJson>(),
      archives: true,
    },
    {
      force: PAST_LIMIT,
      card: optional(line, 'your last write to this card, whatever you wrote since'),
      write: optional(count, 'the write with this number'),
      dry_run: DRY_RUN,
    },
  ),
  restore: writeVerb(
    {
      summary: 'Put back what the last save or git command took away',
      details:
        'What was typed in that save stays. It passes over saves that took nothing away. Repeat it to go further back. A save from an older text needs none, since it is merged by itself.',
      example: 'restore',
      servedBy: ['web'],
      answer: answerOf<RestoreJson>(),
      archives: true,
      reversesSaves: true,
    },
    {
      dismiss: optional(flag, 'keep the last save as it was saved, and take back its merge'),
      save: optional(count, 'the save with this number'),
      reversible: optional(flag, 'let the next `restore` take this one back'),
      dry_run: DRY_RUN,
    },
  ),
  watch: homeVerb(
    {
      summary: "Print a line for each change to this board's cards",
      example: 'watch',
      servedBy: [],
      answer: streamOf<Frame[]>(),
      isReadOnly: true,
    },
    {
      interval: optional(seconds, 'gather changes for this long, up to 5 s, before printing'),
      where,
      ...FOLLOW_FLAGS,
      ...FRESH,
    },
  ),
  wait: boardVerb(
    {
      summary: 'Wait until a card matches a query',
      details: 'It returns at once if the card matches already.',
      example: 'wait t_1a2b status:done --timeout 10m',
      servedBy: [],
      answer: oneCard('Matched'),
      isReadOnly: true,
      waits: true,
    },
    {
      id,
      query: query.describe('what --where takes, such as status:review or is:closed'),
      timeout: optional(seconds, 'fail after this long: seconds, or like 10m'),
    },
  ),
  events: homeVerb(
    {
      summary: 'Follow all boards: a snapshot, then each changed card, as JSON frames',
      example: 'events --json',
      servedBy: [],
      answer: streamOf<Frame[]>(),
      isReadOnly: true,
    },
    { ...FOLLOW_FLAGS, ...FRESH },
  ),
};
