// Work that can be long is written once, as a generator that yields wherever it could pause. Small
// calls run it straight through, and `held/long-work.ts` runs it in time slices.
import { type ErrorJson, WorkflowError } from './errors.js';

/** What the work is doing, and how many cards of how many it has done. */
export interface Progress {
  readonly doing: string;
  readonly done?: number;
  readonly total?: number;
}

/** It does nothing until it is run: by `yield*`, by `atOnce` or in slices. */
export type Work<T = void> = Generator<Progress | undefined, T, void>;

/** A loop yields once in so many items, so a small one never does. */
export const STRIDE = 64;

export function atOnce<T>(work: Work<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** As `forEach`. With `doing`, the items are cards, and it says how far it has come. */
export function* forEach<T>(
  items: Iterable<T>,
  step: (item: T, at: number) => unknown,
  doing?: string,
): Work {
  const total = Array.isArray(items) ? items.length : undefined;
  let done = 0;
  for (const item of items) {
    step(item, done);
    done += 1;
    if (done % STRIDE === 0) yield doing === undefined ? undefined : { doing, done, total };
  }
}

/** As `forEach`, and it empties the list as it goes, so that the items that are done can be freed. */
export function* draining<T>(items: T[], step: (item: T) => unknown, doing: string): Work {
  const total = items.length;
  items.reverse();
  for (let done = 1; done <= total; done += 1) {
    step(items.pop() as T);
    if (done % STRIDE === 0) yield { doing, done, total };
  }
}

export function* map<T, U>(
  items: Iterable<T>,
  step: (item: T, at: number) => U,
  doing?: string,
): Work<U[]> {
  const results: U[] = [];
  yield* forEach(items, (item, at) => results.push(step(item, at)), doing);
  return results;
}

export function* flatMap<T, U>(
  items: Iterable<T>,
  step: (item: T, at: number) => readonly U[],
  doing?: string,
): Work<U[]> {
  const results: U[] = [];
  const add = (item: T, at: number): void => {
    for (const result of step(item, at)) results.push(result);
  };
  yield* forEach(items, add, doing);
  return results;
}

export function* filter<T>(items: Iterable<T>, test: (item: T) => unknown): Work<T[]> {
  const kept: T[] = [];
  yield* forEach(items, (item) => test(item) && kept.push(item));
  return kept;
}

/** As `grouped`. */
export function* grouping<T, Key>(
  items: Iterable<T>,
  keyOf: (item: T) => Key,
): Work<Map<Key, T[]>> {
  const groups = new Map<Key, T[]>();
  yield* forEach(items, (item) => {
    const key = keyOf(item);
    return groups.get(key)?.push(item) ?? groups.set(key, [item]);
  });
  return groups;
}

export function* chunksOf<T>(items: Iterable<T>, size: number): Iterable<T[]> {
  let chunk: T[] = [];
  for (const item of items) {
    if (chunk.push(item) < size) continue;
    yield chunk;
    chunk = [];
  }
  if (chunk.length > 0) yield chunk;
}

/** As `attempt`. */
export function* attempting<T>(work: Work<T>): Work<{ done: T } | { error: ErrorJson }> {
  try {
    return { done: yield* work };
  } catch (error) {
    if (error instanceof WorkflowError) return { error: error.toJSON() };
    throw error;
  }
}
