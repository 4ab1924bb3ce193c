// The only place that knows which kinds of run there are. All but the local one load on first use.
import type { AgentEngine } from './agents/agent-engine.js';
import type { Session } from './agents/sessions.js';
import type { Engine, PoolEngine } from './engine.js';
import type { DispatchHost } from './host.js';
import { LocalEngine } from './local-engine.js';
import type { Attempt } from './records.js';

export class Engines {
  private readonly local: LocalEngine;
  private agents: AgentEngine | undefined;
  private pools: Promise<PoolEngine> | undefined;
  private loadedPools: PoolEngine | undefined;
  private isClosed = false;

  constructor(
    private readonly host: DispatchHost,
    private readonly requestRound: () => void,
  ) {
    this.local = new LocalEngine(host);
  }

  async of({ agent, pool }: Attempt): Promise<Engine> {
    if (pool !== undefined) return this.forPools();
    return agent === undefined ? this.local : this.forAgents();
  }

  async forAgents(): Promise<AgentEngine> {
    const loaded = await import('./agents/agent-engine.js');
    return (this.agents ??= new loaded.AgentEngine(this.host, this.local, this.requestRound));
  }

  private forPools(): Promise<PoolEngine> {
    return (this.pools ??= this.host.poolEngine(this.requestRound).then((engine) => {
      if (this.isClosed) engine.close();
      return (this.loadedPools = engine);
    }));
  }

  /** Loads what `liveAgents` needs in order to list those of an earlier owner. */
  async recall(): Promise<void> {
    if (!this.agents && this.host.workers.records.agents.all().size > 0) await this.forAgents();
  }

  liveAgents(): readonly Session[] {
    return this.agents?.sessions.all() ?? [];
  }

  afterRound(): void {
    this.agents?.check();
    this.loadedPools?.check();
    // Even with no job out, a runner may still be asking about an earlier owner's.
    if (this.pools || !this.host.workers.file.settings.engine) return;
    this.forPools()
      .then((engine) => engine.check())
      .catch((error: unknown) => this.host.log.failure('loading the engine', error));
  }

  close(): void {
    this.isClosed = true;
    this.loadedPools?.close();
    this.agents?.close();
    this.local.close();
  }
}
