// Takes a large write's history into local state by many short transactions, and still all or none.
import { type Work, atOnce, chunksOf } from '../model/work.js';
import type { Effect, LocalState } from '../state/local-state.js';

/** A write with more effects than this has a backlog, in parts of this size. */
export const EFFECTS_PER_PART = 256;
const FACTS_PER_PART = 256;
/** Cards' ids are scattered over each index, so a small commit writes a page for nearly every row. */
const PARTS_PER_COMMIT = 4;

/** Only the board's own verbs act on these, and they wait until the backlog is applied. */
export function isHistory({ type }: Effect): boolean {
  return type === 'event' || type === 'move' || type === 'times';
}

function* partsOf(effects: readonly Effect[], answer: Iterable<Effect>): Iterable<Effect[]> {
  yield* chunksOf(effects.filter(isHistory), EFFECTS_PER_PART);
  for (const effect of effects) {
    if (effect.type !== 'write') continue;
    for (const facts of chunksOf(effect.write.facts, FACTS_PER_PART))
      yield [{ board: effect.board, type: 'facts', facts }];
  }
  for (const piece of answer) yield [piece];
}

/** Stores what can wait until after the commit, and gives the effects that are left for the intent. */
export function* storingBacklog(
  state: LocalState,
  board: string,
  effects: readonly Effect[],
  answer: Iterable<Effect>,
): Work<Effect[]> {
  for (const part of partsOf(effects, answer)) {
    state.write(() => state.backlog.add(board, part));
    yield { doing: 'Writing' };
  }
  const rest = effects
    .filter((effect) => !isHistory(effect))
    .map((each) =>
      each.type === 'write' ? { ...each, write: { ...each.write, facts: [] } } : each,
    );
  return [...rest, { board, type: 'backlog' }];
}

export function* applyingBacklog(state: LocalState, board: string): Work {
  const { backlog } = state;
  while (backlog.isDue(board)) {
    state.write(() => {
      for (let part = 0; part < PARTS_PER_COMMIT && backlog.isDue(board); part += 1)
        state.applyAll(backlog.take(board) as Effect[]);
    });
    yield { doing: 'Recording the history' };
  }
}

/** For effects that go with no write to a backing. Settle the intents first. */
export function* recordingAll(state: LocalState, board: string, effects: readonly Effect[]): Work {
  const release = state.backlog.use(board);
  try {
    const rest = yield* storingBacklog(state, board, effects, []);
    state.write(() => state.applyAll(rest));
    yield* applyingBacklog(state, board);
  } finally {
    release();
  }
}

/** Call once the intents are settled, since those say which backlogs are due. */
export function settleBacklogs(state: LocalState): void {
  for (const board of state.backlog.leftovers()) {
    if (state.backlog.isDue(board)) atOnce(applyingBacklog(state, board));
    else state.write(() => state.backlog.drop(board));
  }
}
