// Runs a board's long work in time slices, one piece at a time, so that the owner goes on answering.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Backing, EditedMeanwhile } from '../backings/backing.js';
import { tightenHeap } from '../client/tuning.js';
import { counted } from '../model/text.js';
import type { Progress, Work } from '../model/work.js';
import { Signal } from './signal.js';

/** Another call needs a few turns of the event loop, and waits for one slice in each. */
const SLICE_MS = 4;
/** Most work ends within this. A pause would only slow it, and keep its garbage alive for longer. */
export const firstSlice: { ms: number } = { ms: 100 };
const REPORT_EVERY_MS = 100;

/** The call that waits for the work. */
export interface Audience {
  progress(line: string): void;
  /** Throws if the work is no longer wanted. It is not asked once the work has changed the board. */
  requireWanted(): void;
}

/** What work holds that others must not see. It lets go for each pause, unless `letGo` refuses. */
export interface Hold {
  letGo(): boolean;
  takeAgain(): void;
}

/** It is no `WorkflowError`, so that the work cannot take it for a refusal and go on. */
class Interrupted extends Error {}

function describe({ doing, done, total }: Progress): string {
  if (done === undefined) return doing;
  if (total === undefined) return `${doing}: ${counted(done, 'card')}`;
  return `${doing} ${counted(total, 'card')}: ${Math.floor((100 * done) / total)}%`;
}

/** Tells a caller of each new step, and now and then of how far that has come. */
function reporterTo(audience: Audience | undefined): (progress: Progress | undefined) => void {
  let last = { doing: '', at: 0 };
  return (progress) => {
    const at = performance.now();
    if (!progress || (progress.doing === last.doing && at - last.at < REPORT_EVERY_MS)) return;
    last = { doing: progress.doing, at };
    audience?.progress(describe(progress));
  };
}

/** For work that changes no board, and that a change to one does not disturb. */
export async function inSlices<T>(work: Work<T>): Promise<T> {
  let loosenHeap: (() => void) | undefined;
  try {
    for (let until = performance.now() + SLICE_MS; ;) {
      const step = work.next();
      if (step.done) return step.value;
      if (performance.now() < until) continue;
      loosenHeap ??= tightenHeap();
      await nextTurn();
      until = performance.now() + SLICE_MS;
    }
  } finally {
    loosenHeap?.();
  }
}

export class LongWork {
  /**
   * While work is `reading`, the board is whole and others read it too. An edit that they take in ends
   * the work. Once it is `changing` the board, reads wait, and nothing ends it.
   */
  phase: 'none' | 'reading' | 'changing' = 'none';
  hold: Hold | null = null;
  /** It notifies from inside the last slice. */
  readonly ended: Signal = new Signal();
  /** Set during a pause. It runs the rest of the work at once. */
  private goOnNow: ((reason: unknown) => void) | null = null;

  constructor(private readonly backing: Pick<Backing, 'cards' | 'hasStaged'>) {}

  get isUnderWay(): boolean {
    return this.phase !== 'none';
  }

  /** Whether it has paused with the cards, or their history, part way from one state to another. */
  get isMidChange(): boolean {
    return this.goOnNow !== null && this.phase === 'changing';
  }

  /** Ends the work before this returns: with this error, or by finishing it if it is `changing`. */
  end(reason: unknown): void {
    this.goOnNow?.(reason);
  }

  /** The first slice runs before this returns, and so does `settle` if that is the only one. */
  start<T>(
    work: Work<T>,
    { audience, phase = 'reading' }: { audience?: Audience; phase?: 'reading' | 'changing' },
    settle: (outcome: { value: T } | { error: unknown }) => void,
  ): void {
    const report = reporterTo(audience);
    let progress: Progress | undefined;
    let loosenHeap: (() => void) | undefined;

    const slice = (first: () => IteratorResult<Progress | undefined, T>, ms: number): void => {
      let outcome: Parameters<typeof settle>[0];
      try {
        let step = first();
        for (const until = performance.now() + ms; !step.done; step = work.next()) {
          progress = step.value ?? progress;
          if (performance.now() >= until && (this.hold?.letGo() ?? true)) return pause();
        }
        outcome = { value: step.value };
      } catch (error) {
        outcome = { error: error instanceof Interrupted ? error.cause : error };
      }
      this.phase = 'none';
      this.hold = null;
      loosenHeap?.();
      settle(outcome);
      this.ended.notify();
    };

    const pause = (): void => {
      // A load is `changing` from its start. It leaves little garbage, and calls are waiting for it.
      if (audience || phase === 'reading') loosenHeap ??= tightenHeap();
      if (this.phase === 'reading' && this.backing.hasStaged()) this.phase = 'changing';
      const { version } = this.backing.cards;
      const resume = (check: () => void, ms: number): void => {
        clearImmediate(timer);
        this.goOnNow = null;
        slice(() => {
          try {
            if (this.phase === 'reading') check();
            this.hold?.takeAgain();
          } catch (cause) {
            return work.throw(new Interrupted('the work was ended', { cause }));
          }
          return work.next();
        }, ms);
      };
      const requireValid = (): void => {
        if (this.backing.cards.version !== version) throw new EditedMeanwhile('the board changed');
        audience?.requireWanted();
      };
      const timer = setImmediate(() => resume(requireValid, SLICE_MS));
      this.goOnNow = (reason): void =>
        resume(() => {
          throw reason;
        }, Infinity);
      report(progress);
    };

    this.phase = phase;
    slice(() => work.next(), firstSlice.ms);
  }

  run<T>(work: Work<T>, audience?: Audience): Promise<T> {
    return new Promise((resolve, reject) =>
      this.start(work, { audience }, (outcome) =>
        'value' in outcome ? resolve(outcome.value) : reject(outcome.error),
      ),
    );
  }

  /** Resolves when the work under way has ended. Other work may start before the caller goes on. */
  untilEnded(): Promise<void> {
    return this.ended.wait(Infinity);
  }

  /** For a caller that may start work itself. It first lets those that wake with it read the board. */
  async untilOwnTurn(): Promise<void> {
    await this.untilEnded();
    await nextTurn();
  }
}
