// Runs the forge's service while the settings name a forge. With none, its code is never loaded.
import { isDeepStrictEqual } from 'node:util';
import type { Clock, ForgeHost } from '../forge/part.js';
import type { ForgeService } from '../forge/service.js';
import type { Deadlines } from '../held/deadlines.js';
import type { BoardChange, HeldBoard } from '../held/held-board.js';
import type { Service } from '../held/service.js';
import { WorkflowError, messageOf } from '../model/errors.js';
import type { ForgeSettings } from '../model/forge-settings.js';
import type { Wait } from '../model/waits.js';

const REMEDY = 'It is tried again; if that fails too, run `stop`, so that a new owner loads it.';

export class ForgeLoader implements Service {
  readonly name: string = 'the forge';
  private readonly clock: Clock;
  private settings: ForgeSettings | null = null;
  private service: ForgeService | null = null;
  private switching: Promise<unknown> = Promise.resolve();
  private switches = 0;
  /** Why there is no service for the settings. */
  private failure: unknown;
  private isClosed = false;

  constructor(
    private readonly host: ForgeHost & { readonly deadlines: Deadlines },
    private readonly readSettings: () => ForgeSettings | null,
  ) {
    this.clock = {
      now: (): number => Date.now(),
      wakeAt: (at, wake): void => host.deadlines.set(this.name, at, wake),
    };
  }

  get hasWork(): boolean {
    return this.switches > 0 || (this.service?.isBusy ?? false);
  }

  expectsWork(): boolean {
    return (this.service?.nextAt() ?? Infinity) < Infinity;
  }

  onChange(board: HeldBoard, change: BoardChange): void {
    this.service?.onChange(board, change);
  }

  /** The first patrol comes soon after the owner's start, and costs the first call nothing. */
  patrol(): void {
    this.load();
    this.service?.request();
  }

  /** The service for the settings as they are now; null if they name no forge. */
  async current(): Promise<ForgeService | null> {
    this.load();
    while (this.switches > 0) await this.switching;
    if (this.settings && !this.service)
      throw new WorkflowError('forge_failed', this.whyNoService(), REMEDY);
    return this.service;
  }

  /** Null while the service is being loaded, so that a restart clears no finding. */
  waits(): Wait[] | null {
    this.switchTo(this.readSettings());
    if (this.switches > 0 && this.failure === undefined) return null;
    if (!this.settings || this.service) return this.service?.waits() ?? [];
    const message = `${this.whyNoService()}. ${REMEDY}`;
    return [{ kind: 'forge_failing', subject: this.settings.repo, message }];
  }

  async close(): Promise<void> {
    this.switchTo(null);
    this.isClosed = true;
    await this.switching;
  }

  private whyNoService(): string {
    return `the code for the forge could not be loaded: ${messageOf(this.failure)}`;
  }

  /** Follows the settings, and tries again if the last load failed. */
  private load(): void {
    this.switchTo(this.readSettings());
    if (this.settings && !this.service && this.switches === 0) this.queueSwitch(this.settings);
  }

  private noteFailure(error: unknown): void {
    if (messageOf(error) !== messageOf(this.failure)) this.host.log.failure(this.name, error);
    this.failure = error;
  }

  private switchTo(settings: ForgeSettings | null): void {
    if (this.isClosed || isDeepStrictEqual(settings, this.settings)) return;
    this.settings = settings;
    this.failure = undefined;
    this.queueSwitch(settings);
  }

  private queueSwitch(settings: ForgeSettings | null): void {
    this.switches += 1;
    this.switching = this.switching
      .then(() => this.replaceService(settings))
      .catch((error: unknown) => this.noteFailure(error))
      .finally(() => (this.switches -= 1));
  }

  private async replaceService(settings: ForgeSettings | null): Promise<void> {
    const earlier = this.service;
    this.service = null;
    await earlier?.close();
    if (!settings) return;
    const { openService } = await import('../forge/open.js');
    this.service = openService(this.host, settings, this.clock);
    this.service.request();
  }
}
