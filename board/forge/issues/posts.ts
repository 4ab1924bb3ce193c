// What the board writes on issues.
import type { Card } from '../../model/card.js';
import { markerIn, withMarker } from '../markers.js';
import type { Place } from './records.js';
import { issueBodyOf } from './text.js';

export const DELETED = 'card deleted';

export function deletionNote(label: string): string {
  const text = `The card of this issue is no longer on the board. To get a new one, take the label \`${label}\` off and put it on again.`;
  return withMarker(text, DELETED);
}

/** Gitea records no reason for a closing, so this says it. */
export function closingNote({ id, status }: Card, closing: number): string {
  const outcome = status === 'done' ? 'completed' : 'cancelled';
  return withMarker(`Its card \`${id}\` was ${outcome} on the board.`, closingMarker(closing));
}

/** An issue can be closed several times, and each closing has one note. */
export function closingMarker(closing: number): string {
  return `card closed ${closing}`;
}

export function pushedBody(card: Card, board: string): string {
  return withMarker(issueBodyOf(card), `card ${board} ${Buffer.from(card.id).toString('hex')}`);
}

export function pushedFrom(body: string): Place | null {
  const [, board, id] = /^card (\S+) ([\da-f]+)$/.exec(markerIn(body) ?? '') ?? [];
  return board && id ? { board, id: Buffer.from(id, 'hex').toString() } : null;
}
