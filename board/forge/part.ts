// What the forge's service gives to its parts, issues and pull requests, and what it asks of them.
import type { Boards } from '../held/boards.js';
import type { BoardChange, HeldBoard } from '../held/held-board.js';
import type { Resources } from '../held/resources.js';
import type { Home } from '../home/paths.js';
import type { ForgeSettings } from '../model/forge-settings.js';
import type { Wait } from '../model/waits.js';
import type { Forge } from './forge.js';
import type { Work } from './pulls/work.js';

export { FORGE_ACTOR } from '../model/issue-link.js';

/** The time between two looks at the issues, and the measure of the service's patience. */
export function pollOf({ poll }: ForgeSettings): number {
  return poll ?? 60_000;
}

/** Times are Unix milliseconds. */
export interface Clock {
  now(): number;
  /** Replaces the last such call. Infinity clears it. */
  wakeAt(at: number, wake: () => void): void;
}

/** What the parts need of the owner. `owner/parts.ts` adds callbacks into other services here. */
export interface ForgeHost extends Resources {
  readonly home: Home;
  readonly boards: Boards;
  readonly work: Work;
}

/** A change to the `forge:` settings ends it, and new parts get a new one. */
export interface Session {
  readonly host: ForgeHost;
  readonly settings: ForgeSettings;
  readonly forge: Forge;
  /** Aborted when the session ends. `forge` is closed then too. */
  readonly ended: AbortSignal;
  /** Unix milliseconds. Use this and not `Date.now`, so that a test can set the time. */
  now(): number;
  /** Has `dueAt` asked again soon. A change to a board does so by itself. */
  request(): void;
}

/** Parts take turns, so there is one request to the forge at a time. */
export interface ForgePart {
  /** When it next has something to do; Infinity for never. It is asked often, so it must be cheap. */
  dueAt(): number;
  /**
   * Does what is due, or with `isForced` (`forge sync`) everything, and leaves `dueAt` in the future.
   * If it throws, the service backs off, reports the error and calls again. So it should keep the
   * failure of one card to itself, and throw what concerns the whole forge.
   */
  turn(isForced: boolean): Promise<void>;
  /** Must be quick, since the verb that made the change is not answered yet. */
  onChange?(board: HeldBoard, change: BoardChange): void;
  /** Its input to the findings. One with a `since` counts only once it has lasted some polls. */
  waits?(): Wait[];
  /** The numbers of the labelled issues that it makes no card of. */
  ignored?(): number[];
}
