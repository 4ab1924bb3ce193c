// One board's history in all homes. It is read from local state, and never runs git.
import type { Card, Instant } from '../model/card.js';
import { toAmount } from '../model/cost.js';
import type { SignOfLife } from '../model/home-profile.js';
import { nameKey } from '../model/notation.js';
import { type Run, hasFailed } from '../model/run.js';
import { phaseOf } from '../model/timeline.js';
import { HERE } from '../state/chunks.js';
import { otherHomes } from '../state/homes.js';
import type { BoardRuns } from './board-runs.js';
import type { Resources } from './resources.js';

/** A run of any home. Its id is unique only within that home. */
export interface FleetRun extends Run {
  readonly isHere: boolean;
  readonly machine: string;
  /** The runner that `machine` handed it to. */
  readonly runner: string | null;
  /** Known only for this home's runs. */
  readonly pool: string | null;
  /** For a run of another home: whether a worker left a log there. */
  readonly hasLogThere: boolean;
  readonly cost: number | null;
  readonly tokens: number | null;
  readonly lastLines: string | null;
}

export class BoardHistory {
  constructor(
    private readonly slug: string,
    private readonly runs: BoardRuns,
    private readonly resources: Pick<Resources, 'state' | 'workers'>,
  ) {}

  /** Oldest first. */
  runsOf(card: string): FleetRun[] {
    const { slug } = this;
    const { state, workers } = this.resources;
    const [own, others] = [this.runs.of(card), state.fleetRuns.elsewhere(slug, card)];
    if (own.length + others.length === 0) return [];
    const sums = new Map(state.costs.of(slug, card).map((sum) => [`${sum.home} ${sum.run}`, sum]));
    const costOf = (home: string, id: number): Pick<FleetRun, 'cost' | 'tokens'> => {
      const sum = sums.get(`${home} ${id}`);
      return { cost: sum ? toAmount(sum.millionths) : null, tokens: sum?.tokens || null };
    };
    const machine = workers.machine();
    const here = own.map((run): FleetRun => {
      const lastLines = hasFailed(run) ? state.fleetRuns.lastLinesOf(run.id) : null;
      return {
        isHere: true,
        machine,
        ...workers.placeOf(slug, run),
        hasLogThere: false,
        lastLines,
        ...costOf(HERE, run.id),
        ...run,
      };
    });
    if (others.length === 0) return here;
    const homes = otherHomes(state, slug);
    const elsewhere = others.map((run): FleetRun => ({
      isHere: false,
      pool: null,
      machine: homes.get(run.home)?.machine ?? 'another machine',
      hasLogThere: run.hasLog === 1,
      ...costOf(run.home, run.id),
      ...run,
    }));
    return [...here, ...elsewhere].toSorted(
      (a, b) => a.startedAt - b.startedAt || a.id - b.id || (a.machine < b.machine ? -1 : 1),
    );
  }

  /** Everything spent on a card, in its runs and outside them. */
  costOf(card: string): { total: number; tokens: number } {
    const sums = this.resources.state.costs.of(this.slug, card);
    return {
      total: toAmount(sums.reduce((total, { millionths }) => total + millionths, 0)),
      tokens: sums.reduce((total, { tokens }) => total + tokens, 0),
    };
  }

  /** When a card that is in review or paused became so, in whichever home. */
  waitingSince(card: Card): Instant | null {
    const spell = this.resources.state.moves.openSpellOf(this.slug, card.id);
    return spell?.phase === phaseOf(card) ? spell.startedAt : null;
  }

  /** The last sign of each machine that dispatches the board, or did. This home counts as seen now. */
  dispatchers(now: Instant): (SignOfLife & { readonly isHere: boolean })[] {
    const { state, workers } = this.resources;
    const own = { ...workers.profile(this.slug), seenAt: now, spentDay: null, isHere: true };
    const others = otherHomes(state, this.slug)
      .values()
      .flatMap(({ dispatcher }) => (dispatcher ? [{ ...dispatcher, isHere: false }] : []))
      .toSorted((a, b) => a.seenAt - b.seenAt);
    // A home that lost its local state has left an older sign under the same machine's name.
    const all = own.isOn ? [...others, own] : others;
    return [...new Map(all.map((sign) => [nameKey(sign.machine), sign])).values()];
  }
}
