import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { FSWatcher } from 'chokidar';
import { identityOf } from '../backings/tracked-file.js';
import { messageOf } from '../model/errors.js';

const STARTING = 'the watch is starting';
const START_TIMEOUT_MS = 1000;

/**
 * chokidar stats every entry of a folder, ignored or not, and has no option to skip that scan. It
 * costs 0.3 s of CPU for 10,000 files. An error from `ignored` ends the scan and keeps the watch.
 */
const END_OF_SCAN = new Error('the scan is not needed');

/**
 * Gets the name of the entry that changed, or null when any entry may have. `isRename` says that
 * the entry came, went or was replaced, as opposed to being written in place.
 */
export type Listener = (name: string | null, isRename: boolean) => void;

/** All the watches of a process share one kernel queue, so each reports what it does to it. */
export interface QueueObserver {
  onEvent(): void;
  /** Events still queued for a closed watch are dropped, and so never counted. */
  onClose(): void;
}

/** Watches the entries of one folder, but not the contents of its subfolders. */
export class FolderWatch {
  readonly listeners: Set<Listener> = new Set();
  /** Why the watch is not working; null while it is. */
  fault: string | null = STARTING;
  /** Resolves when the watch has started, failed or timed out. */
  installed: Promise<void> = Promise.resolve();
  private watcher: FSWatcher | null = null;
  private identity: string | null = null;
  private hasFailed = false;
  private resolveStart: (() => void) | null = null;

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

  /** Restarts the watch if it failed, or if its folder was replaced, which ends it silently. */
  renew(): void {
    if (this.hasFailed || identityOf(this.folder) !== this.identity) this.install();
  }

  notify(name: string | null, isRename: boolean = false): void {
    for (const listener of this.listeners) listener(name, isRename);
  }

  async close(): Promise<void> {
    const { watcher } = this;
    if (!watcher) return;
    this.watcher = null;
    // A watcher that is closed while it starts never emits `ready`.
    this.resolveStart?.();
    this.queue.onClose();
    await watcher.close();
  }

  private install(): void {
    const identity = identityOf(this.folder);
    const closed = this.close();
    this.identity = identity;
    this.hasFailed = false;
    this.fault = identity === null ? `${this.folder} is missing` : STARTING;
    const started = identity === null ? undefined : this.start();
    this.installed = Promise.all([closed, started]).then(
      () => undefined,
      (error) => this.fail(error),
    );
  }

  private start(): Promise<void> {
    const watcher = (this.watcher = new FSWatcher({
      depth: 0,
      ignoreInitial: true,
      atomic: false,
      ignored: (path, stats) => this.ignores(path, stats !== undefined),
    }));
    return new Promise((resolve) => {
      this.resolveStart = resolve;
      // `change` comes too late for a read right after a save, so only `raw` is used.
      watcher.on('raw', (event, path) => this.onRaw(event, path ? basename(path) : null));
      watcher.on('error', (error) => {
        if (error === END_OF_SCAN) return;
        this.fail(error);
        resolve();
      });
      watcher.on('ready', () => {
        if (!this.hasFailed) this.fault = null;
        this.notify(null);
        resolve();
      });
      watcher.add(this.folder);
      // A hung file system must not hang every call. Until `ready`, sources count as unwatched.
      setTimeout(resolve, START_TIMEOUT_MS).unref();
    });
  }

  /** Ignores every entry, so that an event costs no stat. Only a scan passes an entry's stats. */
  private ignores(path: string, hasStats: boolean): boolean {
    if (hasStats && path.length > this.folder.length) throw END_OF_SCAN;
    return path !== this.folder;
  }

  private onRaw(event: string, name: string | null): void {
    this.queue.onEvent();
    const isFolderItself = name === basename(this.folder) && !existsSync(join(this.folder, name));
    if (!isFolderItself) return this.notify(name, name !== null && event === 'rename');
    // The folder was removed or moved. `renew` could miss that, since a new folder made at once can
    // have the same identity.
    try {
      if (event === 'rename') this.install();
    } catch (error) {
      this.fail(error);
    }
    this.notify(null);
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
