import { closeSync, mkdirSync, openSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { realPathOf } from '../backings/durable.js';
import { messageOf, systemCode } from '../model/errors.js';
import type { Listener, Subscription } from './folder-watch.js';

const TIMEOUT_MS = 500;

/** Only `passed` means that all events have arrived. `failed` is also worth logging. */
type BarrierResult = { kind: 'passed' } | { kind: 'lost' } | { kind: 'failed'; reason: string };

/**
 * Waits until all pending file events have arrived. Linux keeps the events of all of a process's
 * watches in one ordered queue. So the barrier creates a file and waits for that file's event, by
 * which time every earlier save, in any watched folder, has been reported.
 */
export class Barrier {
  private subscription: Subscription | null = null;
  private users = 0;
  private count = 0;
  private awaited: { name: string; end: (result: BarrierResult) => void } | null = null;
  /** The next crossing, which callers share until it begins. */
  private upcoming: Promise<BarrierResult> | null = null;
  private latest: Promise<BarrierResult> = Promise.resolve({ kind: 'lost' });

  constructor(
    private readonly scratch: string,
    private readonly subscribe: (folder: string, listener: Listener) => Subscription,
  ) {}

  /** Keeps the scratch folder watched between crossings, until the returned function is called. */
  retain(): () => Promise<void> {
    this.users += 1;
    return async () => {
      this.users -= 1;
      if (this.users > 0) return;
      const { subscription } = this;
      this.subscription = null;
      this.awaited?.end({ kind: 'lost' });
      await subscription?.end();
    };
  }

  /** Never joins a crossing under way, whose file may be older than the caller's save. */
  cross(): Promise<BarrierResult> {
    return (this.upcoming ??= this.latest = this.latest.then(() => this.crossNow()));
  }

  private async crossNow(): Promise<BarrierResult> {
    this.upcoming = null;
    try {
      const watch = this.watchScratch();
      await watch?.installed;
      if (!watch || !this.subscription) return { kind: 'lost' };
      return watch.fault === null
        ? await this.createAndAwaitFile()
        : { kind: 'failed', reason: watch.fault };
    } catch (error) {
      return { kind: 'failed', reason: messageOf(error) };
    }
  }

  private watchScratch(): Subscription['watch'] | undefined {
    if (this.users === 0) return undefined;
    this.subscription?.watch.renew();
    if (this.subscription?.watch.fault === null) return this.subscription.watch;
    try {
      // Not recursive: a deleted home must stay deleted.
      mkdirSync(this.scratch, { mode: 0o700 });
    } catch (error) {
      if (systemCode(error) !== 'EEXIST') throw error;
    }
    this.subscription ??= this.subscribe(realPathOf(this.scratch), (name) => this.onEvent(name));
    this.subscription.watch.renew();
    return this.subscription.watch;
  }

  private createAndAwaitFile(): Promise<BarrierResult> {
    // A new name each time, so that a late event cannot be mistaken for this file's.
    this.count += 1;
    const name = `barrier-${process.pid}-${this.count}`;
    const path = join(this.scratch, name);
    closeSync(openSync(path, 'w', 0o600));
    unlinkSync(path);
    return new Promise((resolve) => {
      const end = (result: BarrierResult): void => {
        clearTimeout(timer);
        this.awaited = null;
        resolve(result);
      };
      const reason = `no event came from ${this.scratch} in ${TIMEOUT_MS} ms`;
      const timer = setTimeout(() => end({ kind: 'failed', reason }), TIMEOUT_MS);
      this.awaited = { name, end };
    });
  }

  private onEvent(name: string | null): void {
    if (name === null) this.awaited?.end({ kind: 'lost' });
    else if (name === this.awaited?.name) this.awaited.end({ kind: 'passed' });
  }
}
