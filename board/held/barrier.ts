import { closeSync, mkdirSync, openSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { realPathOf } from '../backings/durable.js';
import { messageOf, systemCode } from '../model/errors.js';
import type { Listener, Subscription } from './folder-watch.js';

const TIMEOUT_MS = 500;

/** `lost` promises nothing about events; `failed` neither, and is worth a line in the log. */
type Passage = { kind: 'passed' } | { kind: 'lost' } | { kind: 'failed'; reason: string };

/**
 * Linux keeps the events of all of a process's watches in one queue. So once the event for a file
 * that we make has come, so have the events for every save before it, in any watched folder.
 */
export class Barrier {
  private subscription: Subscription | null = null;
  private users = 0;
  private count = 0;
  private awaited: { name: string; end: (passage: Passage) => void } | null = null;
  /** The crossing that has not yet begun. */
  private upcoming: Promise<Passage> | null = null;
  private latest: Promise<Passage> = Promise.resolve({ kind: 'lost' });

  constructor(
    private readonly scratch: string,
    private readonly subscribe: (folder: string, listener: Listener) => Subscription,
  ) {}

  /** Keeps the scratch folder watched between crossings, until the result is called. */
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

  /** A file made before this call says nothing of the saves since, so only the next is shared. */
  cross(): Promise<Passage> {
    return (this.upcoming ??= this.latest = this.latest.then(() => this.crossNow()));
  }

  private async crossNow(): Promise<Passage> {
    this.upcoming = null;
    try {
      const watch = this.watchScratch();
      await watch?.installed;
      if (!watch || !this.subscription) return { kind: 'lost' };
      return watch.fault === null ? await this.signal() : { kind: 'failed', reason: watch.fault };
    } catch (error) {
      return { kind: 'failed', reason: messageOf(error) };
    }
  }

  private watchScratch(): Subscription['watch'] | undefined {
    if (this.users === 0) return undefined;
    this.subscription?.watch.renew();
    if (this.subscription?.watch.fault === null) return this.subscription.watch;
    try {
      // Not recursive: a home that has been deleted must stay so.
      mkdirSync(this.scratch, { mode: 0o700 });
    } catch (error) {
      if (systemCode(error) !== 'EEXIST') throw error;
    }
    this.subscription ??= this.subscribe(realPathOf(this.scratch), (name) => this.onEvent(name));
    this.subscription.watch.renew();
    return this.subscription.watch;
  }

  private signal(): Promise<Passage> {
    // A new name each time, so that the event of a barrier that timed out ends no later one.
    this.count += 1;
    const name = `barrier-${process.pid}-${this.count}`;
    const path = join(this.scratch, name);
    closeSync(openSync(path, 'w'));
    unlinkSync(path);
    return new Promise((resolve) => {
      const end = (passage: Passage): void => {
        clearTimeout(timer);
        this.awaited = null;
        resolve(passage);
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
