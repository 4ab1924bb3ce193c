import { basename } from 'node:path';
import { type FSWatcher, watch } from 'chokidar';
import { identityOf } from '../backings/stamp.js';
import { messageOf } from '../model/errors.js';

/** Gets the name of the entry that changed, or null when anything may have. */
export type Listener = (name: string | null) => void;

/** The watch on one folder, and not on what is inside the folders in it. */
class FolderWatch {
  readonly listeners = new Set<Listener>();
  /** Why the watch is not working; null while it is. */
  fault: string | null = 'the watch is starting';
  installed: Promise<void> = Promise.resolve();
  private watcher: FSWatcher | null = null;
  private identity: string | null = null;
  private hasFailed = false;

  constructor(private readonly folder: string) {
    this.install();
  }

  /** A watch dies without a word when its folder is replaced, so look at the folder itself. */
  renew(): void {
    if (this.hasFailed || identityOf(this.folder) !== this.identity) this.install();
  }

  async close(): Promise<void> {
    const { watcher } = this;
    this.watcher = null;
    await watcher?.close();
  }

  private install(): void {
    const closed = this.close();
    this.hasFailed = false;
    this.identity = identityOf(this.folder);
    if (this.identity === null) {
      this.fault = `${this.folder} is missing`;
      return;
    }
    this.fault ??= 'the watch is starting again';
    const watcher = (this.watcher = watch(this.folder, {
      depth: 0,
      ignoreInitial: true,
      // Only `raw` comes soon enough to be of use, and it needs no watch on each file.
      ignored: (path) => path !== this.folder,
    }));
    const isStarted = new Promise<void>((resolve) => {
      watcher.on('raw', (_event, path) => this.tell(path ? basename(path) : null));
      watcher.on('error', (error) => {
        this.hasFailed = true;
        this.fault = messageOf(error);
        resolve();
      });
      watcher.on('ready', () => {
        if (!this.hasFailed) this.fault = null;
        this.tell(null);
        resolve();
      });
      // A watcher that is closed before it is ready never says so.
      setTimeout(resolve, 1000).unref();
    });
    this.installed = closed.then(() => isStarted);
  }

  private tell(name: string | null): void {
    for (const listener of this.listeners) listener(name);
  }
}

export interface Subscription {
  readonly watch: Pick<FolderWatch, 'fault' | 'installed' | 'renew'>;
  end(): Promise<void>;
}

/** One watch per real folder. chokidar shares them by path, so a second could not be renewed. */
export class FolderWatches {
  private readonly watches = new Map<string, FolderWatch>();

  /** `scratch` is a private folder in the home; it may not exist yet. */
  constructor(readonly scratch: string) {}

  subscribe(folder: string, listener: Listener): Subscription {
    const shared = this.watches.get(folder) ?? new FolderWatch(folder);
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
}
