// The owner's connections to the engine: one for the settings as they are, and one for any earlier
// settings that a run still goes by. Each answers runners' calls for as long as it is open.
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { EngineSettings } from '../../dispatch/engine-settings.js';
import type { DispatchHost } from '../../dispatch/host.js';
import { CallServer, type Handlers } from '../calls.js';
import { readCredentials } from '../credentials.js';
import { Link } from '../link.js';
import { ownerQueue } from '../messages.js';

export function isSameEngine(one: EngineSettings, other: EngineSettings): boolean {
  return one.temporal === other.temporal && one.namespace === other.namespace;
}

export class Links {
  private readonly open: Set<Link> = new Set();
  private latest: Link | null = null;

  constructor(
    private readonly host: DispatchHost,
    private readonly handlers: Handlers,
  ) {}

  /** Null if the settings name no engine. Throws `config_invalid` if a file of theirs is unfit. */
  current(): Link | null {
    const { engine } = this.host.workers.file.settings;
    return (this.latest = engine && this.to(engine));
  }

  /** The files are read each time, so a new key or certificate is used from the next job on. */
  to(settings: EngineSettings): Link {
    const credentials = readCredentials(settings, dirname(this.host.home.dispatchSettings));
    const same = [...this.open].find((each) =>
      isDeepStrictEqual([each.settings, each.credentials], [settings, credentials]),
    );
    if (same) return same;
    const link = new Link(settings, credentials);
    const onFailure = (error: unknown): void => this.host.log.failure("a runner's call", error);
    new CallServer(link, this.queueOn(link), this.handlers, onFailure).start();
    this.open.add(link);
    return link;
  }

  /** Each key has its own queue, so that a link never takes a call that it cannot open. */
  queueOn({ sealer }: Link): string {
    return ownerQueue(this.host.workers.records.homeId(), sealer.keyId);
  }

  /** Closes all but these and the current one. */
  keepOnly(used: readonly (Link | null)[]): void {
    if (!this.host.workers.file.settings.engine) this.latest = null;
    for (const link of this.open) {
      if (link === this.latest || used.includes(link)) continue;
      link.close();
      this.open.delete(link);
    }
  }

  close(): void {
    this.latest = null;
    this.keepOnly([]);
  }
}
