// What an owner knows of the runners, and of the engine itself. It asks in the background, on a link
// of its own, so that no verb and no run waits for that.
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { RunnerJson } from '../../contract/dispatch-verbs.js';
import type { DispatchHost } from '../../dispatch/host.js';
import { workerNamed } from '../../dispatch/settings.js';
import { Signal } from '../../held/signal.js';
import { WorkflowError } from '../../model/errors.js';
import { counted } from '../../model/text.js';
import type { Wait } from '../../model/waits.js';
import type { Hold } from '../../workflow/start.js';
import { readCredentials } from '../credentials.js';
import { Link } from '../link.js';
import { LOST_MS, type Sighting, sightRunners } from '../presence.js';

/** How long after the sending of a request a verb still waits for its answer. The first connects. */
const PATIENCE_MS = { first: 1500, later: 500 };
const WAIT_FOR_ENGINE =
  'Start it, or check `engine` in dispatch.yaml. Work then goes on by itself.';

type Host = Pick<DispatchHost, 'home' | 'workers' | 'log'>;

export class Roster {
  private link: Link | null = null;
  /** Why there is no link. */
  private fault: WorkflowError | null = null;
  private sightings: ReadonlyMap<string, Sighting & { readonly contactAt: number }> = new Map();
  /** When the engine last listed them. */
  private listedAt: number | null = null;
  /** When the request under way was sent, by `performance.now()`. */
  private askedAt: number | null = null;
  private readonly answered: Signal = new Signal();

  constructor(private readonly host: Host) {}

  get hasList(): boolean {
    return this.listedAt !== null;
  }

  /** Asks the engine again, unless a request is under way. */
  refresh(): void {
    if (this.askedAt !== null) return;
    this.askedAt = performance.now();
    void this.ask().finally(() => {
      this.askedAt = null;
      this.answered.notify();
    });
  }

  /** Waits a moment for a fresh list, but not on an engine that is down. */
  async catchUp(): Promise<void> {
    this.refresh();
    if (this.askedAt === null || this.link?.trouble) return;
    await this.answered.wait(
      this.askedAt + PATIENCE_MS[this.hasList ? 'later' : 'first'] - performance.now(),
    );
  }

  /** Why the list may be out of date. */
  doubt(): string | null {
    const isSlow =
      this.askedAt !== null && performance.now() - this.askedAt > PATIENCE_MS.later * 0.9;
    const silence = `the engine at ${this.link?.settings.temporal} has not answered yet`;
    return this.outage()?.reason ?? (isSlow ? silence : null);
  }

  runners(): RunnerJson[] {
    const isKnown = this.outage() === null;
    return [...this.sightings.values()]
      .flatMap(({ name, pool, state, running, maxParallel, contactAt }): RunnerJson[] => {
        if (state === 'left') return [];
        const isLost = (this.listedAt ?? 0) - contactAt > LOST_MS;
        const shown = isLost ? 'lost' : isKnown ? state : 'unknown';
        const load = { load: running, max_parallel: maxParallel };
        return [{ name, pool, state: shown, ...load, last_contact: Math.floor(contactAt / 1000) }];
      })
      .toSorted((a, b) => a.pool.localeCompare(b.pool) || a.name.localeCompare(b.name));
  }

  /** What keeps the pool from taking a job, as far as is known. */
  obstacleTo(pool: string): Hold | null {
    const outage = this.outage();
    if (outage || !this.hasList) return outage;
    const up = this.runners().filter((each) => each.pool === pool && each.state === 'up');
    if (up.length === 0) {
      const fix = `Run \`runner\` on a machine whose file has \`pool: ${pool}\` and the same key.`;
      return { reason: `pool ${pool} has no runner`, fix };
    }
    if (up.some(({ load, max_parallel: most }) => load < most)) return null;
    const fix = 'Wait, start another runner, or raise max_parallel in their files.';
    return { reason: `every runner of pool ${pool} is full`, fix };
  }

  /** Null until the engine has answered or failed, so that a restart clears no finding. */
  waits(): Wait[] | null {
    const { fault, link, host } = this;
    if (fault) {
      const message = `${fault.message}. ${fault.hint}`;
      return [{ kind: 'config_invalid', subject: host.home.dispatchSettings, message }];
    }
    if (link?.trouble) {
      const message = `${link.trouble}; no pool gets work until it is back`;
      return [{ kind: 'engine_down', subject: link.settings.temporal, message }];
    }
    if (!this.hasList) return null;
    const served = new Set(
      this.runners().flatMap(({ pool, state }) => (state === 'up' ? pool : [])),
    );
    return [...this.waitingByPool()].flatMap(([pool, cards]): Wait[] => {
      const message = `pool ${pool} has no runner, with ${counted(cards, 'card')} waiting for one; start one with \`runner\``;
      return served.has(pool) ? [] : [{ kind: 'no_runner', subject: pool, message }];
    });
  }

  close(): void {
    this.link?.close();
  }

  private outage(): Hold | null {
    if (this.fault) return { reason: this.fault.message, fix: this.fault.hint };
    return this.link?.trouble ? { reason: this.link.trouble, fix: WAIT_FOR_ENGINE } : null;
  }

  private waitingByPool(): Map<string, number> {
    const { records, file } = this.host.workers;
    const counts = new Map<string, number>();
    for (const attempt of records.attempts.values()) {
      const pool = attempt.role !== 'land' && workerNamed(file.settings, attempt.worker)?.pool;
      if (pool && !records.hasBegun(attempt)) counts.set(pool, (counts.get(pool) ?? 0) + 1);
    }
    return counts;
  }

  private async ask(): Promise<void> {
    try {
      const link = this.currentLink();
      this.fault = null;
      if (link) this.take(await sightRunners(link));
    } catch (error) {
      if (error instanceof WorkflowError) this.fault = error;
      else if (!this.link?.trouble && !this.link?.closed.aborted)
        this.host.log.failure('listing the runners', error);
    }
  }

  private currentLink(): Link | null {
    const { link, host } = this;
    const { engine } = host.workers.file.settings;
    if (!engine) return null;
    const credentials = readCredentials(engine, dirname(host.home.dispatchSettings));
    if (link && isDeepStrictEqual([link.settings, link.credentials], [engine, credentials]))
      return link;
    link?.close();
    [this.sightings, this.listedAt] = [new Map(), null];
    return (this.link = new Link(engine, credentials));
  }

  private take(sightings: readonly Sighting[]): void {
    const now = Date.now();
    // The engine's clock may differ from this one, but what is new has come since the last list.
    const timed = sightings.map((each) => {
      const earlier = this.sightings.get(each.id);
      const inRange = Math.min(Math.max(each.seenAt, this.listedAt ?? 0), now);
      const contactAt = earlier?.seenAt === each.seenAt ? earlier.contactAt : inRange;
      return [each.id, { ...each, contactAt }] as const;
    });
    [this.sightings, this.listedAt] = [new Map(timed), now];
  }
}
