// The input of a round, read from boards, runs and records, and the orders that a round can give.
import type { BoardSlot } from '../held/board-slot.js';
import type { HeldBoard } from '../held/held-board.js';
import { CardSet } from '../model/card-set.js';
import type { Card } from '../model/card.js';
import { type WorkflowError, toWorkflowError } from '../model/errors.js';
import { describeLocation, describeProblem } from '../model/problems.js';
import type { Run } from '../model/run.js';
import { hasRulesOrLimits } from '../workflow/enforcement.js';
import { type Hold, UNACCEPTED } from '../workflow/start.js';
import { hasLaneWorkers } from '../workflow/steps.js';
import { type BoardState, workflowOf } from '../workflow/workflow.js';
import type { Session } from './agents/sessions.js';
import type { Engines } from './engines.js';
import type { DispatchHost } from './host.js';
import { workspaceConfigOf, workspaceNameOf, workspaceNamed } from './placement.js';
import type { Processes } from './processes.js';
import type { Attempt, CardRecord, OfferRecord, WorkerRecord } from './records.js';
import { type Filler, type Settings, type Worker, machineOf, makesOffers } from './settings.js';
import { policyOf } from './worker-state.js';
import { type WorkspaceConfig, repositoryKeyOf } from './workspaces/locations.js';

export interface BoardView extends Pick<
  BoardState,
  'workflow' | 'cards' | 'runsOf' | 'hasWorkspace'
> {
  readonly slug: string;
  /** Set where the workflow file has rules, limits or workers. */
  readonly state?: BoardState;
  /** Whether this round may start its cards. */
  readonly isOn: boolean;
  /** Why nothing may start or stop on it just now. */
  readonly hold: string | null;
  /** By card id, the error that keeps a card from being started or trusted. */
  readonly troubles: ReadonlyMap<string, string>;
  readonly records: ReadonlyMap<string, CardRecord>;
  /** For each card whose work is in this home, what has been offered. */
  readonly offers: ReadonlyMap<string, OfferRecord | undefined>;
  /** When cards were last edited by hand, for recent edits. */
  readonly editedAt: ReadonlyMap<string, number>;
  readonly wasUnfinished: boolean;
  /** When recent filler cards were added. */
  readonly filledAt: readonly number[];
  /** Why the budget allows no new run on the card. */
  overBudget?(card: Card, now: number): Obstacle | null;
  repositoryOf(card: Card, worker: Worker | undefined): string | null;
}

export interface AttemptView {
  readonly attempt: Attempt;
  /** Undefined once the run has ended. */
  readonly run: Run | undefined;
  /** For how long it has been known that the run has ended. */
  readonly endedForMs: number;
  readonly process: 'none' | 'live' | 'stopping' | 'gone';
  /** It waits for a runner. */
  readonly isQueued?: boolean;
}

export type AgentView = Pick<Session, 'id' | 'name' | 'board' | 'state'>;

export interface DispatchView {
  readonly settings: Settings;
  readonly machine: string;
  readonly isDraining: boolean;
  /** A board that has been removed is not among them. */
  readonly boards: readonly BoardView[];
  readonly attempts: readonly AttemptView[];
  readonly workers: ReadonlyMap<string, WorkerRecord>;
  readonly agents: readonly AgentView[];
}

export interface Start {
  readonly kind: 'start';
  readonly board: string;
  readonly card: Card;
  readonly worker: Worker;
  readonly role: 'implement' | 'review';
  readonly repository: string | null;
  /** The live agent that gets it as an order. */
  readonly agent?: string;
}

export interface Obstacle extends Hold {
  /** When the obstacle ends by itself. */
  readonly until?: number;
}

export type Skip = Obstacle & {
  readonly kind: 'skip';
  readonly board: string;
  readonly card: Card;
};

/** A card that has missed its firm `Start by`. */
export type Late = Omit<Skip, 'kind'> & { readonly kind: 'late' };

export interface Fill {
  readonly kind: 'fill';
  readonly board: string;
  readonly filler: Filler;
  readonly count: number;
}

export interface OfferOrder {
  readonly kind: 'offer';
  readonly board: string;
  readonly card: Card;
  readonly step: 'offer' | 'withdraw' | 'approve' | 'land';
}

/** The orders that write to a board before anything starts. */
export type Upkeep = Late | Fill | OfferOrder;

export type Order =
  | OfferOrder
  | Late
  | Fill
  | Start
  | Skip
  | { readonly kind: 'stop'; readonly attempt: Attempt; readonly reason: string }
  /** Its process is gone: record what came of it. */
  | { readonly kind: 'conclude'; readonly attempt: Attempt }
  | { readonly kind: 'land'; readonly attempt: Attempt }
  /** The record of this card no longer applies. */
  | { readonly kind: 'forget'; readonly board: string; readonly card: string }
  /** The card was completed by hand or in another clone, where nothing could land it. */
  | { readonly kind: 'unlanded'; readonly board: string; readonly card: Card }
  | { readonly kind: 'unfinished' | 'complete'; readonly board: string }
  | { readonly kind: 'wake'; readonly at: number };

/** How long a card that could not be written is left alone. */
const POSTPONE_MS = 10_000;

/** Why nothing may start or stop on this board for now, or null. */
export function holdOn(board: HeldBoard): string | null {
  const outage = board.backing.loadError();
  if (outage) return describeProblem(outage);
  if (board.gitChecks.isPending) return 'git has yet to say whether it changed the board';
  if (!board.isUpToDate) return 'the board looks half saved';
  if (!board.isGitBusy()) return null;
  return board.identity.config.branch
    ? "git may have removed or replaced the board's files"
    : "git has the checkout off the board's branch, or is merging";
}

export class ViewBuilder {
  private readonly postponed = new Map<string, { board: string; card: string; reason: string }>();

  constructor(
    private readonly host: DispatchHost,
    private readonly processes: Processes,
    private readonly engines: Engines,
  ) {}

  /** Keeps one card that cannot be written from holding up the rest. */
  postpone(board: string, card: string, reason: string, onOver: () => void): void {
    const key = `${board} ${card}`;
    this.postponed.set(key, { board, card, reason });
    setTimeout(() => (this.postponed.delete(key), onOver()), POSTPONE_MS).unref();
  }

  /** `also` names boards that count as switched on. `settingsOf` is called after they are read. */
  async build(also: readonly string[], settingsOf: () => Settings): Promise<DispatchView> {
    const { host } = this;
    const { records } = host.workers;
    await this.engines.recall();
    const switchedOn = (): string[] => [...also, ...records.switches.all().keys()];
    const slugs = new Set([
      ...switchedOn(),
      ...records.offering.all().keys(),
      ...records.attempts.values().map((a) => a.board),
    ]);
    const named = [...slugs].map((slug) => host.boards.slot(slug));
    const slots = named.filter(({ board, fault }) => board ?? fault);
    let failures: (WorkflowError | undefined)[];
    // Long work may begin on one board while another is waited for.
    do {
      failures = await Promise.all(
        slots.map(async ({ board }) => board?.readyToRead().then(() => undefined, toWorkflowError)),
      );
    } while (slots.some(({ board }) => board?.isMidChange));
    const [settings, on] = [settingsOf(), new Set(switchedOn())];
    // An attempt that was made meanwhile, on a board that was not read, waits for the next round.
    const attempts = records.attempts.values().filter(({ board }) => slugs.has(board));
    return {
      settings,
      machine: machineOf(settings),
      isDraining: records.isDraining,
      boards: slots.map((slot, at) => this.boardView(slot, settings, on, failures[at]?.message)),
      attempts: attempts.map((attempt) => this.attemptView(attempt)),
      workers: records.workers.all(),
      agents: this.engines.liveAgents(),
    };
  }

  attemptView(attempt: Attempt): AttemptView {
    const run = this.host.state.runs.openOn(attempt.board, attempt.card);
    const isOpen = run?.id === attempt.run;
    const process = this.processes.byKey.get(attempt.key);
    const now = performance.now();
    if (process) process.runEndedAt = isOpen ? null : (process.runEndedAt ?? now);
    const state = process?.outcome ? 'gone' : process?.stoppedFor ? 'stopping' : 'live';
    return {
      attempt,
      run: isOpen ? run : undefined,
      endedForMs: now - (process?.runEndedAt ?? now),
      process: process ? state : 'none',
      isQueued: process?.engine?.isQueued?.(attempt.key),
    };
  }

  private boardView(
    { slug, board, fault }: BoardSlot,
    settings: Settings,
    on: ReadonlySet<string>,
    failure?: string,
  ): BoardView {
    const { home, workers } = this.host;
    const { records } = workers;
    const troubles = new Map<string, string>();
    for (const problem of board && !failure ? board.problems() : []) {
      const { cardId, severity, message } = problem;
      if (cardId === undefined || severity !== 'error' || troubles.has(cardId)) continue;
      troubles.set(cardId, `${describeLocation(problem)}: ${message}`);
    }
    for (const id of board?.upgradeHold.held() ?? [])
      troubles.set(id, `${UNACCEPTED.reason}; run \`init\` to accept them`);
    for (const each of this.postponed.values())
      if (each.board === slug) troubles.set(each.card, each.reason);
    const worked = makesOffers(settings) ? [...records.workspaces(slug).all().keys()] : [];
    const isGoverned =
      board && (hasRulesOrLimits(board.workflow) || hasLaneWorkers(board.workflow));
    let config: WorkspaceConfig | undefined;
    return {
      slug,
      state: isGoverned ? board.stateAt(Math.floor(Date.now() / 1000)) : undefined,
      isOn: on.has(slug),
      hold: failure ?? (board ? holdOn(board) : (fault?.message ?? 'the board is being reopened')),
      workflow: board?.workflow ?? workflowOf(policyOf(settings), []),
      cards: board?.cards ?? new CardSet(() => []),
      troubles,
      records: records.cards(slug).all(),
      offers: new Map([
        ...worked.map((id) => [id, undefined] as const),
        ...records.offers(slug).all(),
      ]),
      editedAt: board?.editedByHandAt ?? new Map(),
      wasUnfinished: records.unfinished.get(slug) !== undefined,
      filledAt: records.filled.get(slug) ?? [],
      runsOf: ({ id }) => board?.runs.of(id) ?? [],
      hasWorkspace: (card) => workers.hasWorkspace(slug, card),
      overBudget(card, now): Obstacle | null {
        const spent = board?.budget.obstacleTo(card, now / 1000);
        if (!spent) return null;
        const { reason, fix, until } = spent;
        return { reason, fix, until: until === null ? undefined : until * 1000 };
      },
      repositoryOf(card, worker): string | null {
        if (!board) return null;
        config ??= workspaceConfigOf(home, board, settings);
        const name = workspaceNameOf(records, board, settings, card, worker);
        return repositoryKeyOf(workspaceNamed(name), config);
      },
    };
  }
}
