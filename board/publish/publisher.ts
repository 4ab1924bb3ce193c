import type { PublishReading, PublishedBoard, PublisherOptions, Snapshot } from './types.js';

export type { Edit, PublishReading, PublishedBoard, Snapshot, Timing } from './types.js';

/** Commits and pushes one board in the background. */
export class Publisher {
  constructor(_board: PublishedBoard, _options: PublisherOptions) {}

  record(_snapshot: Snapshot): void {}

  reading(): PublishReading {
    return { state: 'unknown', unpushed: null, since: null, error: null };
  }

  warning(): string | null {
    return null;
  }

  get hasWork(): boolean {
    return false;
  }

  async sync(): Promise<PublishReading> {
    return this.reading();
  }

  async finish(): Promise<void> {}
}
