// What a change to a card leaves in local state, whether a verb or a person made it.
import { hash } from 'node:crypto';
import { dirname, relative } from 'node:path';
import type { History } from '../backings/backing.js';
import { type Card, type CardTimes, type Instant, advanceTimes } from '../model/card.js';
import type { CardChange } from '../model/change.js';
import { type CardEvent, summarize } from '../model/events.js';
import { hasImportedTimes, importedTimesOf } from '../model/imported-times.js';
import { type Run, holds } from '../model/run.js';
import { earlierMoves, phasesEntered } from '../model/timeline.js';
import type { Work } from '../model/work.js';
import type { Effect, LocalState } from '../state/local-state.js';
import { RecordSet } from '../state/records.js';
import type { BoardRuns } from './board-runs.js';

export interface WriteContext {
  readonly board: string;
  /** Null for a hand edit. */
  readonly actor: string | null;
  readonly now: Instant;
  readonly backingKeepsTimes: boolean;
  readonly runs: BoardRuns;
}

export interface NamedStore {
  readonly slug: string;
  readonly config: { readonly path: string };
}

/** A hash of the store's path that fits in a counter. */
function numberOf(state: LocalState, { config }: NamedStore): number {
  return Number.parseInt(hash('sha1', relative(dirname(state.path), config.path)).slice(0, 12), 16);
}

/** Drops the board's writes and versions, which are about another store once it has been replaced. */
export function forgetStore(state: LocalState, store: NamedStore): void {
  const effect = { board: store.slug, type: 'forgotten', store: numberOf(state, store) } as const;
  state.write(() => state.apply(effect));
}

export function* forgettingOtherStore(state: LocalState, store: NamedStore): Work {
  if (state.counter(`store:${store.slug}`) === numberOf(state, store)) return;
  // The writes are the part that can be large.
  yield* state.writingInSteps(state.writes.forgetting(store.slug));
  forgetStore(state, store);
}

export function eventsIn(effects: readonly Effect[]): CardEvent[] {
  return effects.filter((effect) => effect.type === 'event').map(({ event }) => event);
}

export function runsIn(effects: readonly Effect[]): Run[] {
  return effects.filter((effect) => effect.type === 'run').map(({ run }) => run);
}

/** What a backing with a ledger stores of a write. */
export function historyIn(effects: readonly Effect[]): History {
  // Hermes ends any open run whose card is not running, so open review runs stay out.
  const runs = runsIn(effects).filter(({ inReview, endedAt }) => !inReview || endedAt !== null);
  return { events: eventsIn(effects), runs };
}

/** For each card, the highest key among the subtasks that this home has seen come or go. */
export function highestKeys(state: LocalState, board: string): RecordSet<string> {
  return new RecordSet(state, `subtask-keys:${board}`);
}

function outcomeOf({ kind, after }: CardChange): string {
  if (kind === 'completed' || kind === 'blocked' || kind.endsWith('_requested')) return kind;
  return after && after.status !== 'cancelled' ? 'reclaimed' : 'cancelled';
}

export function endOfRun(run: Run, change: CardChange, now: Instant): Run {
  return { ...run, outcome: outcomeOf(change), ...change.report, endedAt: now };
}

/** `newTimes` are those that the write has given to cards, and that local state may not show. */
export function effectsOf(
  change: CardChange,
  context: WriteContext,
  state: LocalState,
  newTimes?: ReadonlyMap<string, CardTimes>,
): Effect[] {
  const { before, after, kind, payload, opens } = change;
  const { board, actor, now } = context;
  const card = (after ?? before)?.id ?? '';
  const mayHaveRun =
    before && (['running', 'review'].includes(before.status) || before.status !== after?.status);
  const held = mayHaveRun ? context.runs.openOn(card) : undefined;
  const event = {
    card,
    kind,
    actor,
    summary: before === after ? null : summarize(kind, before, after),
    payload: payload ? JSON.stringify(payload) : null,
    run: (opens ?? held)?.id ?? null,
    at: now,
  };
  const effects: Effect[] = [{ board, type: 'event', event }];
  if (held && (opens || change.endsRun || !after || !holds(held, after))) {
    effects.push({ board, type: 'run', run: endOfRun(held, change, now) });
  }
  const { subtaskOf, key } = (before && after ? null : (before ?? after)) ?? {};
  if (subtaskOf && key) {
    const keys = highestKeys(state, board);
    const isHighest = Number(key.slice(1)) > Number(keys.get(subtaskOf)?.slice(1) ?? 0);
    if (isHighest) effects.push(keys.put(subtaskOf, key));
  }
  if (opens) effects.push({ board, type: 'run', run: opens });
  const brought = change.times ?? (after && !before ? importedTimesOf(after) : null);
  if (after && !context.backingKeepsTimes && before?.status !== after.status) {
    const times =
      brought ??
      advanceTimes(newTimes?.get(card) ?? state.times.of(board, card), {
        before,
        after,
        actor,
        now,
      });
    effects.push({ board, type: 'times', card, times });
  }
  // The fraction must not carry the move into a later second than the card's times have.
  const at = Math.max(now, Math.min(Date.now() / 1000, now + 0.999));
  const moves =
    after && brought
      ? earlierMoves(after, brought, { at, actor })
      : phasesEntered(before, after).map((phase) => ({ phase, at, actor }));
  for (const move of moves)
    effects.push({ board, type: 'move', move: { card, isSeen: 0, ...move } });
  return effects;
}

/** Takes the dates of imported cards from the file, where local state has no times for them. */
export function importedTimesEffects(
  cards: readonly Card[],
  board: string,
  state: LocalState,
): Effect[] {
  const imported = cards.filter(hasImportedTimes);
  const known = imported.length > 0 ? state.times.all(board) : undefined;
  return imported.flatMap((card): Effect[] => {
    const times = known?.has(card.id) ? null : importedTimesOf(card);
    return times ? [{ board, type: 'times', card: card.id, times }] : [];
  });
}
