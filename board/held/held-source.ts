import { basename, dirname } from 'node:path';
import { type Source, stepsToRefresh } from '../backings/backing.js';
import { realPathOf } from '../backings/durable.js';
import { messageOf } from '../model/errors.js';
import { type Work, atOnce } from '../model/work.js';
import { FolderTrust } from './folder-trust.js';
import type { Subscription } from './folder-watch.js';
import type { Resources } from './resources.js';

/** How far a held board may trust its copy of one source. */
type Trust = { kind: 'watched' } | { kind: 'stale' } | { kind: 'unwatched'; reason: string };

/** One file or folder of a board, with the watches that report its changes. */
export class HeldSource {
  /** An event came, or a read failed, and the source has not been read since. */
  private isStale = true;
  /** As `isStale`, except for a rename, such as our own write: the stamp shows what that changed. */
  private isSuspect = true;
  private readonly subscriptions = new Map<string, Subscription>();
  private realName = '';
  /** Why the folders to watch could not be found. */
  private pathFault: string | null = null;
  /** Null for a single file, whose stamp is cheap enough to compare on every use. */
  private readonly folder: FolderTrust | null;
  private isClosed = false;

  constructor(
    readonly source: Source,
    private readonly resources: Pick<Resources, 'watches' | 'log'>,
    private readonly onStale: () => void,
  ) {
    this.folder = source.isFolder ? new FolderTrust(source.path, resources) : null;
    this.renewWatch();
  }

  trust(): Trust {
    const faults = [...this.subscriptions.values()].map(({ watch }) => watch.fault);
    const reason = this.pathFault ?? faults.find((fault) => fault !== null);
    if (reason) return { kind: 'unwatched', reason };
    return { kind: this.isStale ? 'stale' : 'watched' };
  }

  /** Reads any change, and returns whether there was one. Stamps are compared even if watched. */
  *refreshing(): Work<boolean> {
    const { folder } = this;
    const isSuspect = folder
      ? this.takeScan(folder)
      : this.isSuspect || this.trust().kind === 'unwatched';
    // Cleared first, so that an event which comes during a pause stays noted.
    this.isStale = this.isSuspect = false;
    try {
      const changed = yield* stepsToRefresh(this.source, isSuspect);
      if (changed && !folder) this.renewWatch();
      return changed;
    } catch (error) {
      this.isStale = this.isSuspect = true;
      if (isSuspect) folder?.requestScan();
      throw error;
    }
  }

  refresh(): boolean {
    return atOnce(this.refreshing());
  }

  /** Resolves when the next refresh is sure to see every save made before this call. */
  async caughtUp(): Promise<void> {
    const watches = [...this.subscriptions.values()].map(({ watch }) => watch);
    for (const { installed } of watches) await installed;
    if (!this.folder) return;
    const hasEvents = this.trust().kind !== 'unwatched' && watches.every((each) => each.isInOrder);
    if (hasEvents) await this.folder.awaitEvents();
    else this.folder.requestScan();
  }

  /** Repairs the watch and looks for changes that raised no event. Runs every two seconds. */
  patrol(): void {
    this.renewWatch();
    this.source.patrol?.();
  }

  close(): void {
    this.isClosed = true;
    this.pathFault = 'the board is closed';
    this.watchOnly(new Set());
    this.folder?.close();
  }

  /** Whether events may have been missed, so that the coming read must look at every file. */
  private takeScan(folder: FolderTrust): boolean {
    if (folder.wasReplaced()) this.renewWatch();
    const isDue = folder.needsScan || this.trust().kind === 'unwatched';
    folder.markScanned();
    return isDue;
  }

  /** Resolves the path again. For a symlinked file, both the link and its target are watched. */
  private renewWatch(): void {
    // A call under way may refresh after `close`, and nothing would end the watch that it started.
    if (this.isClosed) return;
    const { path } = this.source;
    try {
      const real = realPathOf(path);
      this.realName = basename(real);
      this.watchOnly(new Set(this.folder ? [real] : [realPathOf(dirname(path)), dirname(real)]));
      this.pathFault = null;
    } catch (error) {
      this.pathFault = messageOf(error);
    }
  }

  private watchOnly(folders: ReadonlySet<string>): void {
    for (const [folder, subscription] of this.subscriptions) {
      if (folders.has(folder)) continue;
      this.subscriptions.delete(folder);
      subscription.end().catch((error) => this.resources.log.failure('ending a watch', error));
    }
    for (const folder of folders) {
      const subscription =
        this.subscriptions.get(folder) ??
        this.resources.watches.subscribe(folder, (name, isRename) => this.onEvent(name, isRename));
      this.subscriptions.set(folder, subscription);
      subscription.watch.renew();
    }
  }

  private onEvent(name: string | null, isRename: boolean): void {
    if (name === null) this.folder?.requestScan();
    else if (!this.source.concerns(name) && (this.folder || name !== this.realName)) return;
    this.isStale = true;
    this.isSuspect ||= !isRename;
    this.onStale();
  }
}
