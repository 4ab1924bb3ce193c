// Keeps the list of runners while the settings name an engine. With none, its code is never loaded.
import type { Roster } from '../cluster/owner/roster.js';
import type { Dispatcher } from '../dispatch/dispatcher.js';
import type { Service } from '../held/service.js';
import type { Wait } from '../model/waits.js';

export class RosterLoader implements Service {
  readonly name: string = 'the list of runners';
  private roster: Roster | null = null;
  private isClosed = false;

  constructor(private readonly dispatcher: Dispatcher) {}

  patrol(): void {
    this.current()
      .then((roster) => roster?.refresh())
      .catch((error: unknown) => this.dispatcher.host.log.failure(this.name, error));
  }

  /** Null if the settings name no engine. */
  async current(): Promise<Roster | null> {
    if (!this.dispatcher.settings.engine) return this.drop();
    const loaded = await import('../cluster/owner/roster.js');
    return this.isClosed ? null : (this.roster ??= new loaded.Roster(this.dispatcher.host));
  }

  /** Null while nothing is known yet. */
  waits(): Wait[] | null {
    return this.dispatcher.settings.engine ? (this.roster?.waits() ?? null) : [];
  }

  close(): void {
    this.isClosed = true;
    this.drop();
  }

  private drop(): null {
    this.roster?.close();
    return (this.roster = null);
  }
}
