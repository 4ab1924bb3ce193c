// The only place that knows which kinds of run there are.
import type { Engine } from './engine.js';
import type { DispatchHost } from './host.js';
import { LocalEngine } from './local-engine.js';
import type { Attempt } from './records.js';

export class Engines {
  private readonly local: LocalEngine;

  constructor(host: DispatchHost) {
    this.local = new LocalEngine(host);
  }

  async of(_attempt: Attempt): Promise<Engine> {
    return this.local;
  }

  close(): void {
    this.local.close();
  }
}
