// Stores the answer of a large write in pieces, so that its whole text is never in memory.
import { chunksOf } from '../model/work.js';
import type { Effect } from '../state/local-state.js';
import { answerRows } from '../state/requests.js';
import type { Edit } from './context.js';

const ITEMS_PER_PIECE = 256;

/** Joined, the pieces are the value's JSON. An answer is a list, or an object that has lists. */
export function* jsonPieces(value: unknown): Iterable<string> {
  let before = '';
  if (Array.isArray(value)) {
    yield '[';
    for (const items of chunksOf(value, ITEMS_PER_PIECE)) {
      yield before + JSON.stringify(items).slice(1, -1);
      before = ',';
    }
    yield ']';
  } else if (typeof value === 'object' && value !== null) {
    yield '{';
    for (const [key, member] of Object.entries(value)) {
      if (member === undefined) continue;
      yield `${before}${JSON.stringify(key)}:`;
      yield* jsonPieces(member);
      before = ',';
    }
    yield '}';
  } else yield JSON.stringify(value);
}

export function* answerEffects(
  { board, now }: Edit,
  request: string,
  value: unknown,
): Iterable<Effect> {
  for (const row of answerRows(request, jsonPieces(value)))
    yield { board: board.slug, type: 'answer', ...row, at: now };
}
