import { readFileSync } from 'node:fs';
import { systemCode } from '../model/errors.js';
import { Barrier } from './barrier.js';
import {
  FolderWatch,
  type Listener,
  type QueueObserver,
  type Subscription,
} from './folder-watch.js';

const USUAL_QUEUE_LENGTH = 16_384;

/** How many events Linux queues for a process before it drops the rest. */
function queueLength(): number {
  try {
    const text = readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8');
    return Number(text) || USUAL_QUEUE_LENGTH;
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
    return USUAL_QUEUE_LENGTH;
  }
}

/** One watch per real folder. chokidar shares them by path, so a second could not be renewed. */
export class FolderWatches {
  /** Counts the times that events may have been lost. Whoever relies on events sweeps after one. */
  lapses: number = 0;
  readonly barrier: Barrier;
  private readonly watches = new Map<string, FolderWatch>();
  /** Half the queue, so that a full one always reaches it, wherever the count stood. */
  private readonly burstLength = Math.ceil(queueLength() / 2);
  private eventsThisTurn = 0;
  private readonly queue: QueueObserver = {
    onEvent: () => this.countEvent(),
    onClose: () => void (this.lapses += 1),
  };

  /** `scratch` is a private folder in the home; it may not exist yet. */
  constructor(readonly scratch: string) {
    this.barrier = new Barrier(scratch, (folder, listener) => this.subscribe(folder, listener));
  }

  subscribe(folder: string, listener: Listener): Subscription {
    const shared = this.watches.get(folder) ?? new FolderWatch(folder, this.queue);
    this.watches.set(folder, shared);
    shared.listeners.add(listener);
    const end = async (): Promise<void> => {
      shared.listeners.delete(listener);
      if (shared.listeners.size > 0) return;
      this.watches.delete(folder);
      await shared.close();
    };
    return { watch: shared, end };
  }

  /**
   * Node does not pass on the kernel's notice of an overflow, but it does empty the queue in one
   * turn of the loop. The queue is the process's, so a flood in one folder loses events of all.
   */
  private countEvent(): void {
    if (this.eventsThisTurn === 0) setImmediate(() => (this.eventsThisTurn = 0));
    this.eventsThisTurn += 1;
    if (this.eventsThisTurn % this.burstLength !== 0) return;
    this.lapses += 1;
    for (const watch of this.watches.values()) watch.tell(null);
  }
}
