import { basename, dirname } from 'node:path';
import type { Source } from '../backings/backing.js';
import { realPathOf } from '../backings/durable.js';
import { messageOf } from '../model/errors.js';
import { FolderTrust } from './folder-trust.js';
import type { Subscription } from './folder-watch.js';
import type { Surroundings } from './surroundings.js';

/** How far a held board may trust its copy of one source. */
type Trust = { kind: 'watched' } | { kind: 'stale' } | { kind: 'unwatched'; reason: string };

/** A source with its watch. */
export class HeldSource {
  /** An event came, or a read failed, and the source has not been read since. */
  private isStale = true;
  private readonly subscriptions = new Map<string, Subscription>();
  private realName = '';
  /** Why the folders to watch could not be found. */
  private lostBecause: string | null = null;
  /** Null for a single file, whose stamp is cheap enough to compare on every use. */
  private readonly folder: FolderTrust | null;
  private isClosed = false;

  constructor(
    readonly source: Source,
    private readonly around: Pick<Surroundings, 'watches' | 'log'>,
    private readonly onStale: () => void,
  ) {
    this.folder = source.isFolder ? new FolderTrust(source.path, around) : null;
    this.renewWatch();
  }

  trust(): Trust {
    const faults = [...this.subscriptions.values()].map(({ watch }) => watch.fault);
    const reason = this.lostBecause ?? faults.find((fault) => fault !== null);
    if (reason) return { kind: 'unwatched', reason };
    return { kind: this.isStale ? 'stale' : 'watched' };
  }

  /** Reads what is new, and says if anything was. The stamp is compared even while watched. */
  refresh(): boolean {
    if (this.folder) return this.refreshFolder(this.folder);
    const isSuspect = this.trust().kind !== 'watched';
    this.isStale = true;
    const changed = this.source.refresh(isSuspect);
    this.isStale = false;
    if (changed) this.renewWatch();
    return changed;
  }

  /** Resolves when the watch has told of every save made before this call, if it ever will. */
  async caughtUp(): Promise<void> {
    const watches = [...this.subscriptions.values()].map(({ watch }) => watch);
    for (const { installed } of watches) await installed;
    if (!this.folder) return;
    const hasEvents = this.trust().kind !== 'unwatched' && watches.every((each) => each.isInOrder);
    if (hasEvents) await this.folder.awaitEvents();
    else this.folder.doubt();
  }

  /** Called every two seconds, before a refresh. */
  patrol(): void {
    this.renewWatch();
    this.source.patrol?.();
  }

  close(): void {
    this.isClosed = true;
    this.lostBecause = 'the board is closed';
    this.watchOnly(new Set());
    this.folder?.close();
  }

  /** Events have named the files to read, so only a doubt about the events costs a sweep. */
  private refreshFolder(folder: FolderTrust): boolean {
    this.isStale = true;
    if (folder.wasReplaced()) this.renewWatch();
    if (this.trust().kind === 'unwatched') folder.doubt();
    const changed = this.source.refresh(folder.needsSweep);
    folder.swept();
    this.isStale = false;
    return changed;
  }

  /** Follows the path to where it leads now: a symlink to a file is watched at both of its ends. */
  private renewWatch(): void {
    // A call that was under way may still refresh, and nobody would end its watch.
    if (this.isClosed) return;
    const { path } = this.source;
    try {
      const real = realPathOf(path);
      this.realName = basename(real);
      this.watchOnly(new Set(this.folder ? [real] : [realPathOf(dirname(path)), dirname(real)]));
      this.lostBecause = null;
    } catch (error) {
      this.lostBecause = messageOf(error);
    }
  }

  private watchOnly(folders: ReadonlySet<string>): void {
    for (const [folder, subscription] of this.subscriptions) {
      if (folders.has(folder)) continue;
      this.subscriptions.delete(folder);
      subscription.end().catch((error) => this.around.log.failure('ending a watch', error));
    }
    for (const folder of folders) {
      const subscription =
        this.subscriptions.get(folder) ??
        this.around.watches.subscribe(folder, (name) => this.onEvent(name));
      this.subscriptions.set(folder, subscription);
      subscription.watch.renew();
    }
  }

  private onEvent(name: string | null): void {
    if (name === null) this.folder?.doubt();
    else if (!this.source.concerns(name) && (this.folder || name !== this.realName)) return;
    this.isStale = true;
    this.onStale();
  }
}
