// All that the rules go by. They read nothing else, and write nothing.
import type { CardSet } from '../model/card-set.js';
import type { Card, CardTimes, Instant } from '../model/card.js';
import type { CardChange } from '../model/change.js';
import { type ErrorCode, type ErrorJson, WorkflowError } from '../model/errors.js';
import { DEFAULT_LANES, type Lane } from '../model/lanes.js';
import type { Offer } from '../model/offer-line.js';
import type { Role, Run } from '../model/run.js';
import type { Stage } from '../model/status.js';
import { type Definition, NO_DEFINITION } from './definition.js';

/** The part of a workflow that the home's settings give. */
export interface Policy {
  /** In the order in which their cards are taken. */
  readonly queues: readonly string[];
  /** Whether, at equal priority, the card that most others wait for goes first. */
  readonly blockersFirst: boolean;
  /** Whether a worker's finished card goes to a reviewer. */
  readonly hasReviewer: boolean;
  /** Whose word completes a card in review. */
  readonly approver: 'reviewer' | 'person';
  /** Whether a card's work has to land before the card is done. */
  readonly lands: boolean;
  /** Whether work in a worktree goes to a pull request, whose merge completes the card. */
  readonly opensPulls: boolean;
}

/** How work moves on one board. */
export interface Workflow extends Policy, Definition {
  /** Those of the workflow file, else the document's headings, else the default ones. */
  readonly lanes: readonly Lane[];
  /** Whether the board stores each card's lane. Otherwise the lane follows from the status. */
  readonly storesLanes: boolean;
  /** Whether the lanes are those of the workflow file. */
  readonly definesLanes: boolean;
  /** Whether the cards stand under headings that are lanes, and so have an order there. */
  readonly hasHeadings: boolean;
  /** Where the workflow file is or would be, for messages. */
  readonly path: string;
}

export function workflowOf(
  policy: Policy,
  headings: readonly Lane[],
  { definition, path }: { definition: Definition; path: string } = {
    definition: NO_DEFINITION,
    path: '',
  },
): Workflow {
  const [definesLanes, hasHeadings] = [definition.lanes.length > 0, headings.length > 0];
  return {
    lanes: definesLanes ? definition.lanes : hasHeadings ? headings : DEFAULT_LANES,
    roles: definition.roles,
    rules: definition.rules,
    storesLanes: definesLanes || hasHeadings,
    definesLanes,
    hasHeadings,
    path,
    ...policy,
  };
}

/** A board at one moment. */
export interface BoardState {
  readonly workflow: Workflow;
  readonly cards: CardSet;
  readonly now: Instant;
  /** The heading that the card stands under, if that is a lane. `laneOf` gives the card's lane. */
  readonly storedLaneOf: (card: Card) => string | null;
  /** Innermost first. A subtask is in the groups of its card. */
  readonly groupsOf: (card: Card) => readonly string[];
  /** How many cards the lane holds. It costs no pass over the board. */
  readonly countIn: (lane: Lane) => number;
  readonly timesOf: (card: Card) => CardTimes;
  /** The saved queries, by their names in lower case. */
  readonly views: () => ReadonlyMap<string, string>;
  readonly runsOf: (card: Card) => readonly Run[];
  /** The run that is under way on a card. */
  readonly runOn: (card: Card) => Run | undefined;
  readonly nextRunId: () => number;
  /** Whether a stale save has undone writes to the card. */
  readonly isStale: (card: Card) => boolean;
  /** Whether only new rules for reading the board, which nobody has accepted yet, let the card start. */
  readonly isUnaccepted: (card: Card) => boolean;
  /** Whether a worker of this home has worked on the card. */
  readonly hasWorkspace: (card: Card) => boolean;
  /** For a card that goes to review: null unless this home has its work, and lands on any clone's word. */
  readonly newOffer: (card: Card) => Offer | null;
  /** Whether the offer on the card is this home's, and still stands. */
  readonly holdsOffer: (card: Card) => boolean;
}

export interface Actor {
  readonly name: string;
  /** Whom the workflow file's rules judge: a dispatched run's worker, whatever name it gives. Null for the owner's upkeep. */
  readonly judgedAs: string | null;
  /** Set for a dispatched worker that acts on the card of its own run. */
  readonly role?: Role;
}

/** A verb that requires a card to be in one of these, and refuses it anywhere else. */
export type Origin = 'open' | 'closed' | 'review';

/** Where a card is asked to go, and what goes with that. */
export interface Target {
  /**
   * Besides a stage: `reviewing` starts a reviewer's run, `released` ends the card's run, `waiting`
   * stops work on it, `landing` acts on an approval, and `resumed` and `unarchived` lift one flag and leave the status.
   */
  readonly to: Stage | 'reviewing' | 'released' | 'waiting' | 'landing' | 'resumed' | 'unarchived';
  readonly lane?: string;
  readonly from?: Origin;
  /** Passes what holds a card back from `running` or `done`, skips its landing, and passes a limit. */
  readonly force?: boolean;
  /** Passes a lane's limit, and nothing else. */
  readonly passesLimit?: boolean;
  /** For a dispatched run: the lane whose work it does, where lanes name workers. */
  readonly step?: Lane;
  /** The card with the edits that are part of the same change. */
  readonly edited?: Card;
  /** The run to open, for `running` and `reviewing`. */
  readonly run?: Run;
  /** Why the card is paused, released or sent back from review. */
  readonly reason?: string;
  /** What came of the work, for `review` and `done`. */
  readonly summary?: string;
  /** JSON text, for `done`. */
  readonly metadata?: string;
  /** Who gets the card, for `review`. */
  readonly reviewer?: string | null;
  /** The commit that the actor has reviewed, for `done`. */
  readonly reviewedSha?: string;
  /** A worker's word that is not enough for `done`, whatever the policy says. */
  readonly needsApproval?: boolean;
  /** How the change is recorded, where the asker knows better than the rules. */
  readonly record?: Partial<Pick<CardChange, 'kind' | 'payload' | 'report' | 'endsRun'>>;
  /** The caller named the status or lane, as with `goto`, and so expects to find the card there. */
  readonly isNamed?: boolean;
}

export interface Refused {
  readonly refusal: ErrorJson;
  /** For a refusal by a rule or a limit: the lane or status that the card was kept from. */
  readonly goal?: string;
}

export type Transition =
  Refused | { readonly changes: readonly CardChange[]; readonly warning?: string };

export function refuse(code: ErrorCode, message: string, hint: string): Refused {
  return { refusal: { code, message, hint } };
}

/** The changes of a move that is allowed. A refusal is thrown. */
export function changesOf(result: Transition): readonly CardChange[] {
  if ('refusal' in result) throw WorkflowError.fromJSON(result.refusal);
  return result.changes;
}
