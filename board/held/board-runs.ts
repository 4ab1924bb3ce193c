import type { Backing, LedgerEvent } from '../backings/backing.js';
import type { Card } from '../model/card.js';
import { type Run, holds } from '../model/run.js';
import type { LocalState } from '../state/local-state.js';

/** One board's runs and events: local state's, and those of another program that shares it. */
export class BoardRuns {
  /** Rises with each `nextId`. Nothing reserves such an id, so it holds only until a pause. */
  idsGiven: number = 0;

  constructor(
    private readonly slug: string,
    private readonly backing: Pick<Backing, 'ledger'>,
    private readonly state: LocalState,
  ) {}

  of(card: string): Run[] {
    const runs = new Map(this.state.runs.of(this.slug, card).map((run) => [run.id, run]));
    for (const run of this.backing.ledger?.runsOf(card) ?? []) {
      runs.set(run.id, { ...run, dueAt: runs.get(run.id)?.dueAt });
    }
    return [...runs.values()].toSorted((a, b) => a.id - b.id);
  }

  /** The runs that this home opened and has not ended. Their cards may have stopped running. */
  open(): Run[] {
    return this.state.runs.open(this.slug);
  }

  openOn(card: string): Run | undefined {
    const ours = this.state.runs.openOn(this.slug, card);
    const stored = this.backing.ledger?.claimOn(card);
    return stored && stored.id !== ours?.id ? { ...stored, isForeign: true } : ours;
  }

  /** The run that is under way on a card. */
  holding(card: Card): Run | undefined {
    const run =
      card.status === 'running' || card.status === 'review' ? this.openOn(card.id) : undefined;
    return run && holds(run, card) ? run : undefined;
  }

  nextId(): number {
    this.idsGiven += 1;
    return Math.max(this.state.runs.nextId(), this.backing.ledger?.nextRunId() ?? 0);
  }

  /** The newest `limit`, oldest first. */
  eventsOf(card: string, limit: number): LedgerEvent[] {
    const stored = this.backing.ledger?.eventsOf(card, limit) ?? [];
    const since = stored[0]?.at ?? Infinity;
    // What happened before a board became a database is in local state alone.
    const earlier = this.state.events.of(this.slug, card, limit).filter(({ at }) => at < since);
    return [...earlier, ...stored].slice(-limit);
  }
}
