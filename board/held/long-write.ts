// One verb's write of many cards, as work that can pause.
import { type Backing, type PendingWrite, stepsToPrepare } from '../backings/backing.js';
import { recoveryOf } from '../backings/index.js';
import type { LinkProblems } from '../model/link-problems.js';
import type { Work } from '../model/work.js';
import type { Effect } from '../state/local-state.js';
import { applyingBacklog, storingBacklog } from './backlog.js';
import type { Draft } from './draft.js';
import { historyIn } from './history.js';
import { type Commit, committingWrite } from './intents.js';
import type { LongWork } from './long-work.js';
import type { Resources } from './resources.js';
import type { Saves } from './saves/saves.js';

interface Host extends Resources {
  readonly backing: Backing;
  readonly saves: Saves | undefined;
  readonly long: LongWork;
  readonly links: LinkProblems;
}

/** The dry run is rolled back for each pause, so that other boards can write to local state. */
function* drafting<T>({ state, long }: Host, draft: Draft, work: Work<T>): Work<T> {
  long.hold = {
    letGo(): boolean {
      if (draft.mayPause) state.endDryRun();
      return draft.mayPause;
    },
    takeAgain(): void {
      state.beginDryRun();
      draft.showEffectsAgain();
    },
  };
  try {
    state.beginDryRun();
    const value = yield* work;
    yield* draft.closing();
    return value;
  } finally {
    long.hold = null;
    state.endDryRun();
  }
}

function* committingToBacking(
  host: Host,
  prepared: PendingWrite,
  effects: readonly Effect[],
  isOwn: boolean,
): Work<Commit> {
  const { saves, long } = host;
  let pending = prepared;
  try {
    if (saves) pending = yield* saves.comparing(prepared);
  } catch (error) {
    recoveryOf(prepared.proof).abandon(prepared.proof);
    throw error;
  }
  long.phase = 'changing';
  return yield* saves
    ? saves.committing(pending, effects, isOwn, true)
    : committingWrite(pending, effects, host);
}

function* committing<T>(host: Host, draft: Draft, work: Work<T>): Work<T> {
  const { backing, state, long } = host;
  let pending: PendingWrite | null = null;
  let isCommitted = false;
  try {
    const value = yield* drafting(host, draft, work);
    long.hold = { letGo: (): boolean => draft.mayPause, takeAgain(): void {} };
    const effects = draft.isLarge
      ? yield* storingBacklog(state, draft.context.board, draft.effects, draft.largeAnswer)
      : draft.effects;
    pending = yield* stepsToPrepare(backing, historyIn(draft.effects));
    if (pending)
      isCommitted =
        (yield* committingToBacking(host, pending, effects, draft.context.isOwn)) === 'committed';
    else if (effects.length > 0) state.writeDurably(() => state.applyAll(effects));
    return value;
  } finally {
    long.hold = null;
    if (pending ? !isCommitted : backing.hasStaged()) {
      long.phase = 'changing';
      yield* backing.discarding();
    }
  }
}

export function* writingLong<T>(host: Host, draft: Draft, work: Work<T>): Work<T> {
  const { state, log, long } = host;
  const { board } = draft.context;
  const release = state.backlog.use(board);
  try {
    const value = yield* committing(host, draft, work);
    long.phase = 'changing';
    try {
      yield* applyingBacklog(state, board);
    } catch (error) {
      log.failure('recording a large write, which the next write tries again', error);
    }
    // Every answer warns of the board's problems, and would find them without a pause.
    yield* host.links.checking();
    return value;
  } finally {
    release();
  }
}
