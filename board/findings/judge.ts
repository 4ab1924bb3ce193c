// From the waits there are now, to what is raised and cleared. It is pure, with the time passed in.
import type { Bounds, Wait } from '../model/waits.js';

/** A wait as it is kept. Times are in milliseconds. */
export interface Tracked extends Omit<Wait, 'since'> {
  readonly board: string | null;
  /** Which look at things found it, and so which can tell that it has ended. */
  readonly scope: string;
  readonly since: number;
  /** Null while it is within its bound. */
  readonly raisedAt: number | null;
}

export interface Scope {
  readonly name: string;
  readonly board: string | null;
  /** Null when it cannot be told just now, so that what was found earlier stands. */
  readonly waits: readonly Wait[] | null;
}

export interface Judgement {
  readonly tracked: Map<string, Tracked>;
  readonly raised: Tracked[];
  readonly cleared: Tracked[];
  /** When the next bound is reached. */
  readonly nextAt: number;
}

export function dueAt({ kind, since }: Tracked, bounds: Bounds): number {
  return since + (bounds[kind] ?? Infinity);
}

function track(wait: Wait, scope: Scope, earlier: Tracked | undefined, now: number): Tracked {
  const told = wait.since && wait.since * 1000 <= now ? wait.since * 1000 : null;
  // A later start than the one on record means that the wait ended unseen, and this is another.
  const goesOn = earlier && (told ?? 0) <= earlier.since;
  const clock = goesOn ? earlier : { since: told ?? now, raisedAt: null };
  const { since, raisedAt } = clock;
  return { ...wait, board: scope.board, scope: scope.name, since, raisedAt };
}

export function judge(
  earlier: ReadonlyMap<string, Tracked>,
  scopes: readonly Scope[],
  bounds: Bounds,
  now: number,
): Judgement {
  const unknown = new Set(scopes.flatMap(({ name, waits }) => (waits ? [] : [name])));
  const tracked = new Map([...earlier].filter(([, { scope }]) => unknown.has(scope)));
  const raised: Tracked[] = [];
  let nextAt = Infinity;
  for (const scope of scopes) {
    for (const wait of scope.waits ?? []) {
      const key = JSON.stringify([scope.board, wait.kind, wait.subject]);
      if (tracked.has(key) || bounds[wait.kind] === null) continue;
      const each = track(wait, scope, earlier.get(key), now);
      // A clock that is set back clears nothing, and a bound that is made longer can.
      const isOver = dueAt(each, bounds) <= Math.max(now, each.raisedAt ?? 0);
      const next = { ...each, raisedAt: isOver ? (each.raisedAt ?? now) : null };
      tracked.set(key, next);
      if (isOver && each.raisedAt === null) raised.push(next);
    }
  }
  for (const each of tracked.values()) {
    const at = dueAt(each, bounds);
    if (each.raisedAt === null && at > now) nextAt = Math.min(nextAt, at);
  }
  const cleared = [...earlier]
    .filter(([key, { raisedAt }]) => raisedAt !== null && tracked.get(key)?.raisedAt !== raisedAt)
    .map(([, each]) => each);
  return { tracked, raised, cleared, nextAt };
}
