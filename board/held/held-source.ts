import { basename, dirname } from 'node:path';
import type { Source } from '../backings/backing.js';
import { realPathOf } from '../backings/durable.js';
import { messageOf } from '../model/errors.js';
import type { Subscription } from './folder-watches.js';
import type { Surroundings } from './surroundings.js';

/** How far a held board may trust its copy of one source. */
export type Trust = { kind: 'watched' } | { kind: 'stale' } | { kind: 'unwatched'; reason: string };

/** A source with its watch. */
export class HeldSource {
  /** An event came, or a read failed, and the source has not been read since. */
  private isStale = true;
  private readonly subscriptions = new Map<string, Subscription>();
  private realName = '';
  /** Why the folders to watch could not be found. */
  private lostBecause: string | null = null;

  constructor(
    readonly source: Source,
    private readonly around: Surroundings,
    private readonly onStale: () => void,
  ) {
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
    const isSuspect = this.trust().kind !== 'watched';
    this.isStale = true;
    const changed = this.source.refresh(isSuspect);
    this.isStale = false;
    if (changed) this.renewWatch();
    return changed;
  }

  /** Resolves when the watch has told of every save made before this call, if it ever will. */
  async caughtUp(): Promise<void> {
    await Promise.all([...this.subscriptions.values()].map(({ watch }) => watch.installed));
  }

  /** Called every two seconds, before a refresh. */
  patrol(): void {
    this.renewWatch();
  }

  /** Follows the path to where it leads now: a symlink is watched at both of its ends. */
  private renewWatch(): void {
    const { path } = this.source;
    try {
      const real = realPathOf(path);
      this.realName = basename(real);
      this.watchOnly(new Set([realPathOf(dirname(path)), dirname(real)]));
      this.lostBecause = null;
    } catch (error) {
      this.lostBecause = messageOf(error);
    }
  }

  close(): void {
    this.watchOnly(new Set());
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
    if (name !== null && !this.source.concerns(name) && name !== this.realName) return;
    this.isStale = true;
    this.onStale();
  }
}
