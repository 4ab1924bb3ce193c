import { identityOf } from '../backings/stamp.js';
import type { Surroundings } from './surroundings.js';

/** Decides when the events from a folder cannot be relied on, so that all of it must be swept. */
export class FolderTrust {
  private isSweepDue = true;
  private lapsesSeen = 0;
  private identity: string | null | undefined;
  private barrierFault: string | null = null;
  private releaseBarrier: (() => Promise<void>) | null;

  constructor(
    private readonly path: string,
    private readonly around: Pick<Surroundings, 'watches' | 'log'>,
  ) {
    this.releaseBarrier = around.watches.barrier.retain();
  }

  get needsSweep(): boolean {
    return this.isSweepDue || this.lapsesSeen !== this.around.watches.lapses;
  }

  doubt(): void {
    this.isSweepDue = true;
  }

  swept(): void {
    this.isSweepDue = false;
    this.lapsesSeen = this.around.watches.lapses;
  }

  /** Whether the path leads to another folder than the last time, which no event need tell of. */
  wasReplaced(): boolean {
    const before = this.identity;
    this.identity = identityOf(this.path);
    if (this.identity !== before) this.doubt();
    return this.identity !== before;
  }

  /** Waits for the events of every save so far, or has the next refresh do without them. */
  async awaitEvents(): Promise<void> {
    const passage = await this.around.watches.barrier.cross();
    if (passage.kind !== 'passed') this.doubt();
    const fault = passage.kind === 'failed' ? passage.reason : null;
    if (fault !== null && this.barrierFault === null) {
      this.around.log.line(`checking every file of ${this.path} on each call: ${fault}`);
    }
    this.barrierFault = fault;
  }

  close(): void {
    this.releaseBarrier?.().catch((error) => this.around.log.failure('ending a watch', error));
    this.releaseBarrier = null;
  }
}
