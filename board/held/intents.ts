// The steps that make a backing and local state change together, across any crash.
import { type PendingWrite, stepsToCommit } from '../backings/backing.js';
import { recoveryOf } from '../backings/index.js';
import { type Work, atOnce } from '../model/work.js';
import { Displaced, type Effect, type Intent, type LocalState } from '../state/local-state.js';
import { settleBacklogs } from './backlog.js';
import type { Resources } from './resources.js';

function settle(state: LocalState, intent: Intent): void {
  const recovery = recoveryOf(intent.proof);
  const landed = state.writeDurably(() => {
    const hasLanded = recovery.landed(intent.proof);
    if (hasLanded) recovery.finish(intent.proof);
    state.closeIntent(intent, hasLanded ? 'landed' : 'dropped');
    return hasLanded;
  });
  if (!landed) recovery.abandon(intent.proof);
}

/** Confirms or drops the writes that were cut short. Must come before any board is read. */
export function settleIntents(state: LocalState): void {
  for (const intent of state.intents()) settle(state, intent);
  settleBacklogs(state);
}

/** `recovered` means that recovery finished the write, so the backing has to read it back. */
export type Commit = 'committed' | 'recovered';

/** Records the intent, commits the write and confirms. Throws only if the write did not happen. */
export function commitWrite(
  pending: PendingWrite,
  effects: readonly Effect[],
  resources: Resources,
): Commit {
  return atOnce(committingWrite(pending, effects, resources));
}

/** Each step of the commit holds the write lock, so that no other owner can start during it. */
function* committed(state: LocalState, pending: PendingWrite, intent: Intent): Work {
  const steps = stepsToCommit(pending);
  const step = (): boolean => {
    const { done = false } = steps.next();
    if (done) state.closeIntent(intent, 'landed');
    return done;
  };
  try {
    state.intentsUnderWay.add(intent.id);
    // No fsync here: if a power cut loses the confirmation, the intent is confirmed at the next start.
    do yield { doing: 'Writing' };
    while (!state.write(step));
  } finally {
    state.intentsUnderWay.delete(intent.id);
  }
}

export function* committingWrite(
  pending: PendingWrite,
  effects: readonly Effect[],
  { state, log }: Resources,
): Work<Commit> {
  let intent: Intent;
  try {
    intent = state.recordIntent(pending.proof, effects);
  } catch (error) {
    recoveryOf(pending.proof).abandon(pending.proof);
    throw error;
  }
  try {
    yield* committed(state, pending, intent);
    return 'committed';
  } catch (error) {
    // The next owner settles the intent, and its caller asks that owner again.
    if (error instanceof Displaced) throw error;
    const landed = recoveryOf(intent.proof).landed(intent.proof);
    try {
      settle(state, intent);
    } catch (second) {
      log.failure('settling a write, which the next write tries again', second);
    }
    if (!landed) throw error;
    log.failure('finishing a write', error);
    return 'recovered';
  }
}
