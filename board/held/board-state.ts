// Builds what the rules see of a held board.
import type { Backing } from '../backings/backing.js';
import { type Card, type CardTimes, type Instant, NO_TIMES } from '../model/card.js';
import type { BoardState, Workflow } from '../workflow/workflow.js';
import type { BoardRuns } from './board-runs.js';
import { LaneCounts } from './lane-counts.js';
import { type Places, placesIn } from './places.js';
import type { Resources } from './resources.js';
import type { SavedViews } from './saved-views.js';
import type { Saves } from './saves/saves.js';
import type { UpgradeHold } from './upgrade-hold.js';

/** Past this many cards, or this share of a board, one query for all times is quicker than one for each. */
const [FEW_CARDS, SMALL_SHARE] = [200, 0.1];

/** What is read of a `HeldBoard`. */
interface Board {
  readonly slug: string;
  readonly backing: Backing;
  readonly workflow: Workflow;
  readonly runs: BoardRuns;
  readonly saves: Saves | undefined;
  readonly upgradeHold: UpgradeHold;
  savedViews(): SavedViews;
  timesOf(card: Card): CardTimes;
}

export class BoardStates {
  private readonly places: Places;
  private readonly laneCounts: LaneCounts;

  constructor(
    private readonly board: Board,
    private readonly resources: Resources,
  ) {
    this.places = placesIn(board.backing);
    this.laneCounts = new LaneCounts(board.backing.cards);
  }

  at(now: Instant): BoardState {
    const { board, places, resources } = this;
    const { workflow, runs, slug } = board;
    const { cards } = board.backing;
    let queries: Map<string, string> | undefined;
    return {
      workflow,
      cards,
      now,
      ...places,
      countIn: (lane) => this.laneCounts.countIn({ workflow, cards, ...places }, lane),
      timesOf: this.timesReader(),
      views: () =>
        (queries ??= new Map(
          [...board.savedViews().views].map(([name, { query }]) => [name, query]),
        )),
      runsOf: ({ id }) => runs.of(id),
      runOn: (card) => runs.holding(card),
      nextRunId: () => runs.nextId(),
      isStale: ({ id }) => board.saves?.isInDoubt(id) ?? false,
      isUnaccepted: ({ id }) => board.upgradeHold.held().has(id),
      hasWorkspace: (card) => resources.workers.hasWorkspace(slug, card),
      newOffer: (card) => resources.workers.newOffer(slug, card),
      holdsOffer: (card) => resources.workers.holdsOffer(slug, card),
    };
  }

  /** Call after an edit from outside. */
  forgetCounts(): void {
    this.laneCounts.forget();
  }

  /** As the board's `timesOf`, for any number of cards at one moment. */
  private timesReader(): (card: Card) => CardTimes {
    const { board } = this;
    const few = Math.min(FEW_CARDS, Math.ceil(board.backing.cards.size * SMALL_SHARE));
    let reads = 0;
    let all: ReadonlyMap<string, CardTimes> | undefined;
    return (card) => {
      reads += 1;
      if (board.backing.keepsTimes || reads <= few) return board.timesOf(card);
      return (all ??= this.resources.state.times.all(board.slug)).get(card.id) ?? NO_TIMES;
    };
  }
}
