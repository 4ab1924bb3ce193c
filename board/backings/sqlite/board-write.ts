// One write, inside its transaction: cards first, then runs and claims, then events.
import type { Card } from '../../model/card.js';
import { instantOf } from '../../model/dates.js';
import type { Run } from '../../model/run.js';
import { type Work, forEach } from '../../model/work.js';
import { statusOf } from '../../workflow/readiness.js';
import type { History } from '../backing.js';
import { type Rank, rankBetween } from '../rank.js';
import { LIST_START } from './acceptance.js';
import type { Tables } from './database.js';
import type { Families } from './families.js';
import {
  HOLD,
  NO_RUN,
  claimFor,
  clearEndedClaims,
  endRuns,
  keepBlockInStep,
  keepClaimsFresh,
  release,
  saveRun,
  writeEvent,
} from './history.js';
import type { RowProblem } from './loader.js';
import { asText } from './rows.js';
import { needsHold, standingOf } from './standing.js';
import { type Standing, type Writing, deleteCard, findStored, writeCard } from './write-card.js';

/** What each write updates for the next. */
export interface WriteMemory {
  /** The sort time of the last family. */
  lastAge: number;
  /** The earliest time at which a stored hold or `scheduled` status may be out of date. */
  recheckAt: number;
}

/** A card's standing, with `tasks.status` and `claim_lock` as they were before. */
interface StatusChange extends Standing {
  readonly from: string | null;
  readonly lock: string | null;
}

/** It changes `memory`, so give it a copy if the write may fail. */
export class BoardWrite {
  private readonly writing: Writing;
  private readonly written = new Map<Card, StatusChange>();
  /** Ids of cards whose waits may have begun or ended without a change to them. */
  private affected: ReadonlySet<string> = new Set();

  constructor(
    tables: Tables,
    private readonly families: Families,
    private readonly memory: WriteMemory,
  ) {
    this.writing = { ...tables, cards: families.cards, now: Math.floor(Date.now() / 1000) };
  }

  *run(history: History): Work {
    const { writing, families } = this;
    const isRecheck = writing.now >= this.memory.recheckAt;
    this.affected = new Set([...families.dependents, ...(isRecheck ? this.findOutdated() : [])]);
    yield* this.writeFamilies();
    this.writeRanks();
    const unlisted = isRecheck ? this.findUnlisted() : [];
    yield* forEach([...this.affected, ...families.rewrites.keys(), ...unlisted], (id) => {
      const card = families.get(id);
      if (card && !this.written.has(card)) this.write(card, false);
    });
    yield* this.writeClaims(history.runs);
    if (isRecheck) clearEndedClaims(writing);
    keepClaimsFresh(writing);
    const runs = new Map(history.runs.map((run) => [run.id, run]));
    yield* forEach(history.events, (event) => {
      writeEvent(writing, event, families.get(event.card), runs.get(event.run ?? -1));
    });
    for (const [card, { from, status: to, isOurs }] of this.written) {
      if (isOurs && [from, to].includes('blocked')) {
        keepBlockInStep(writing, card, to === 'blocked');
      }
    }
  }

  /** The problems that remain on those of these cards that the write touched. */
  problemsLeft(ids: Iterable<string>): [string, readonly RowProblem[]][] {
    return [...ids].flatMap((id): [string, readonly RowProblem[]][] => {
      const card = this.families.get(id);
      if (id === '' || (card && !this.written.has(card))) return [];
      return [[id, findStored(this.writing, id)?.problems ?? []]];
    });
  }

  private *writeFamilies(): Work {
    const changes = this.families.staged();
    const stored = new Set(changes.flatMap(({ before }) => before ?? []).map(({ id }) => id));
    yield* forEach(stored, (id) => {
      if (this.families.get(id)) return;
      deleteCard(this.writing.connection, id);
      endRuns(this.writing, id, null);
    });
    yield* forEach(changes, ({ before, after }) => {
      for (const [position, card] of (after ?? []).entries()) {
        if (card === before?.[position]) continue;
        this.write(card, !stored.has(card.id), !before && position === 0 ? 'last' : undefined);
      }
    });
  }

  /** After the families, since a new card has no rank until it has a row. */
  private writeRanks(): void {
    const { writing, families, memory } = this;
    for (const { card, neighbours } of families.moves()) {
      const [above, below] = neighbours.map((id) =>
        id ? findStored(writing, id)?.rank : undefined,
      );
      const rank = rankBetween(above, below);
      memory.lastAge = Math.max(memory.lastAge, rank.order);
      this.write(card, false, rank);
    }
  }

  private write(card: Card, isNew: boolean, place?: Rank | 'last'): void {
    const { writing, memory } = this;
    const found = isNew ? undefined : findStored(writing, card.id);
    // A dependent card with unreadable details is left alone, since a rewrite would lose them.
    if (found?.details === null) return;
    const usual = { order: card.times.createdAt ?? writing.now, suborder: null };
    let rank: Rank = typeof place === 'object' ? place : (found?.rank ?? usual);
    // Ties sort by row number, so a new row is last already. An existing one needs a later time.
    if (place === 'last') {
      memory.lastAge = Math.max(rank.order, memory.lastAge + (found ? 1 : 0));
      rank = { order: memory.lastAge, suborder: null };
    }
    const position = card.subtaskOf === null ? 0 : writing.cards.familyOf(card).indexOf(card);
    const rewrite = this.families.rewrites.get(card.id) ?? [];
    const standing = standingOf(writing, card, found, this.affected.has(card.id));
    writeCard(writing, card, found, { ...rank, position }, rewrite, standing);
    const task = found?.rows.task;
    // A card that also moves is written twice, and the first time shows what it was before.
    if (!this.written.has(card))
      this.written.set(card, {
        ...standing,
        from: asText(task?.status),
        lock: asText(task?.claim_lock),
      });
    if (standing.status === 'scheduled') this.recheckFor(card);
  }

  private recheckFor({ notBefore, paused }: Card): void {
    if (notBefore !== null && !paused) {
      this.memory.recheckAt = Math.min(this.memory.recheckAt, instantOf(notBefore));
    }
  }

  /** Finds our holds and `scheduled` statuses that have ended, since Hermes never lifts them. */
  private findOutdated(): string[] {
    const { connection, cards, now } = this.writing;
    const sql = `SELECT CAST(id AS TEXT) AS id, status IS 'scheduled' AS isScheduled,
      claim_lock IS ? AS isHeld FROM tasks WHERE isScheduled OR isHeld`;
    type Row = { id: string | null; isScheduled: 0 | 1; isHeld: 0 | 1 };
    const rows = connection.all<Row>(sql, HOLD);
    this.memory.recheckAt = Infinity;
    return rows.flatMap(({ id, isScheduled, isHeld }) => {
      const card = this.families.get(id ?? '');
      if (!card) return [];
      const isDue = isScheduled && !card.paused && statusOf(card, cards, now) !== 'scheduled';
      if (isScheduled && !isDue) this.recheckFor(card);
      return isDue || (isHeld && !needsHold(this.writing, card)) ? [card.id] : [];
    });
  }

  /** Finds the open cards whose acceptance items a Hermes worker would not be shown. */
  private findUnlisted(): string[] {
    const sql = `SELECT CAST(id AS TEXT) AS id FROM tasks JOIN supercode_cards ON task_id = id
      WHERE status NOT IN ('done', 'archived') AND instr(details, '"acceptance":[')
        AND NOT instr(coalesce(body, ''), ?)`;
    return this.writing.connection.all<{ id: string }>(sql, LIST_START).map(({ id }) => id);
  }

  private *writeClaims(runs: readonly Run[]): Work {
    const { writing, families } = this;
    const live = new Map<string, Run>();
    for (const run of runs) {
      if (!saveRun(writing, run)) continue;
      if (run.endedAt === null) live.set(run.card, run);
      else if (live.get(run.card)?.id === run.id) live.delete(run.card);
    }
    for (const [id, run] of live) {
      const card = families.get(id);
      if (card && statusOf(card, writing.cards, writing.now) === 'running') claimFor(writing, run);
      else endRuns(writing, id, null);
    }
    yield* forEach(this.written, ([card, { from, status: to, lock, keepsLock }]) => {
      if (keepsLock && to !== 'running') return;
      if (to === 'running' && live.has(card.id)) return;
      if (to === 'running' && from === to && families.keepsClaim(card.id)) return;
      const mark = to === 'running' ? NO_RUN : needsHold(writing, card) ? HOLD : null;
      if (from === 'running') endRuns(writing, card.id, to);
      if (from === 'running' || mark !== lock) release(writing, card.id, mark);
    });
  }
}
