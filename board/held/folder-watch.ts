import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { FSWatcher } from 'chokidar';
import { identityOf } from '../backings/stamp.js';
import { messageOf } from '../model/errors.js';

/** Gets the name of the entry that changed, or null when anything may have. */
export type Listener = (name: string | null) => void;

/** What all the watches of a process must know of each, since they share the kernel's queue. */
export interface QueueObserver {
  onEvent(): void;
  /** The events still queued for a closed watch are dropped without being counted. */
  onClose(): void;
}

/**
 * chokidar lists a folder and stats every entry, ignored or not, when the watch starts and after
 * each event that has no name. Only `raw` is used here, which needs none of that.
 */
class RawWatcher extends FSWatcher {
  override createScanStream(): undefined {
    return undefined;
  }
}

/** The watch on one folder, and not on what is inside the folders in it. */
export class FolderWatch {
  readonly listeners: Set<Listener> = new Set();
  /** Why the watch is not working; null while it is. */
  fault: string | null = 'the watch is starting';
  installed: Promise<void> = Promise.resolve();
  private watcher: FSWatcher | null = null;
  private identity: string | null = null;
  private hasFailed = false;
  private endWait: (() => void) | null = null;

  constructor(
    private readonly folder: string,
    private readonly queue: QueueObserver,
  ) {
    this.install();
  }

  /** Whether events come from the kernel's one queue, in the order in which things happened. */
  get isInOrder(): boolean {
    return process.platform === 'linux' && this.watcher?.options.backend !== 'polling';
  }

  /** A watch dies without a word when its folder is replaced, so look at the folder itself. */
  renew(): void {
    if (this.hasFailed || identityOf(this.folder) !== this.identity) this.install();
  }

  tell(name: string | null): void {
    for (const listener of this.listeners) listener(name);
  }

  async close(): Promise<void> {
    const { watcher } = this;
    if (!watcher) return;
    this.watcher = null;
    // A watcher that is closed before it is ready never says so.
    this.endWait?.();
    this.queue.onClose();
    await watcher.close();
  }

  private install(): void {
    const identity = identityOf(this.folder);
    const closed = this.close();
    this.identity = identity;
    this.hasFailed = false;
    this.fault = identity === null ? `${this.folder} is missing` : 'the watch is starting';
    const started = identity === null ? undefined : this.start();
    this.installed = Promise.all([closed, started]).then(
      () => undefined,
      (error) => this.fail(error),
    );
  }

  private start(): Promise<void> {
    const watcher = (this.watcher = new RawWatcher({
      depth: 0,
      ignoreInitial: true,
      atomic: false,
      // Only `raw` comes soon enough to be of use, and an ignored entry costs no stat per event.
      ignored: (path) => path !== this.folder,
    }));
    return new Promise((resolve) => {
      this.endWait = resolve;
      watcher.on('raw', (event, path) => this.onRaw(event, path ? basename(path) : null));
      watcher.on('error', (error) => {
        this.fail(error);
        resolve();
      });
      watcher.on('ready', () => {
        if (!this.hasFailed) this.fault = null;
        this.tell(null);
        resolve();
      });
      watcher.add(this.folder);
      // A hung file system must not hang every call; until `ready`, sources count as unwatched.
      setTimeout(resolve, 1000).unref();
    });
  }

  private onRaw(event: string, name: string | null): void {
    this.queue.onEvent();
    const isOwnName = name === basename(this.folder) && !existsSync(join(this.folder, name));
    if (!isOwnName) return this.tell(name);
    // The folder was removed or moved. One made in the same tick can have the same identity.
    try {
      if (event === 'rename') this.install();
    } catch (error) {
      this.fail(error);
    }
    this.tell(null);
  }

  private fail(error: unknown): void {
    this.hasFailed = true;
    this.fault = messageOf(error);
  }
}

export interface Subscription {
  readonly watch: Pick<FolderWatch, 'fault' | 'installed' | 'isInOrder' | 'renew'>;
  end(): Promise<void>;
}
