// The frames of `events` and `watch`.
import type { CardJson } from './results.js';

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
