import { type Backing, type FamilyChange, placeNameOf } from '../backings/backing.js';
import { changedCards } from '../backings/identity.js';
import type { FileSet } from '../backings/merge/versions.js';
import type { CardSet } from '../model/card-set.js';
import { type Card, type CardTimes, advanceTimes } from '../model/card.js';
import { type CardChange, reordering } from '../model/change.js';
import { WorkflowError } from '../model/errors.js';
import { type Fact, NOTES, aboutWrite } from '../model/facts.js';
import { MAX_CARDS } from '../model/limits.js';
import { isSameName } from '../model/notation.js';
import type { Placement } from '../model/placement.js';
import { hasSameRevision } from '../model/revision.js';
import { type Work, atOnce, draining, filter, flatMap, forEach, map } from '../model/work.js';
import type { Effect } from '../state/local-state.js';
import { withConsequences } from '../workflow/consequences.js';
import { workflowRefusal } from '../workflow/enforcement.js';
import { laneNameOf } from '../workflow/lanes.js';
import { transition } from '../workflow/transition.js';
import {
  type Actor,
  type BoardState,
  type Target,
  type Transition,
  changesOf,
} from '../workflow/workflow.js';
import { EFFECTS_PER_PART, isHistory } from './backlog.js';
import { familyChanges, keepsStage, placedFamily } from './family-changes.js';
import { FormerPlaces } from './former-places.js';
import { type WriteContext, effectsOf, eventsIn } from './history.js';
import { PlannedBoard } from './planned-board.js';
import type { Resources } from './resources.js';
import { type Original, factsSince, originalOf } from './write-facts.js';

interface Author extends Pick<Actor, 'judgedAs'> {
  readonly actor: string;
  readonly isOwn: boolean;
  /** Set for a write that may pause. */
  readonly isLong: boolean;
}

/** One verb's write. Its changes show at once in `cards`, and is on disk when the verb returns. */
export class Draft {
  readonly effects: Effect[] = [];
  readonly warnings: string[] = [];
  /** The ids of the cards that it sent to land. */
  readonly landings: string[] = [];
  readonly cards: CardSet;
  isUndoable: boolean = true;
  /** A large write that is alone, and reads none of its effects back, saves applying them twice. */
  showsEffects: boolean = true;
  /** Overrides the write's summary, which is otherwise that of its first event. */
  summary: string | null = null;
  /** What a write that changes no card did, for its commit. */
  remark: string | null = null;
  /** The last move of a worker's own card that a rule or a limit has stopped. */
  stopped: { readonly card: string; readonly target: Target } | null = null;
  /** The effects that store a large write's answer. They are made one by one, to save memory. */
  largeAnswer: Iterable<Effect> = [];
  /** The times that it has given to cards, by id. Local state shows none of a long write's history. */
  readonly newTimes: Map<string, CardTimes> = new Map();
  /** The effects that local state shows. */
  private readonly shown: Effect[] = [];
  private isUrgent = false;
  private readonly runIdsGiven: number;
  private readonly originals = new Map<string, Original>();
  private readonly formerPlaces: FormerPlaces;
  private readonly formerNotes: Fact[] = [];
  /** Set during `planAhead`. */
  private planned: PlannedBoard | null = null;

  constructor(
    private readonly backing: Backing,
    private readonly resources: Pick<Resources, 'state' | 'workers'>,
    private readonly stored: BoardState,
    readonly context: WriteContext & Author,
  ) {
    this.cards = backing.cards;
    this.formerPlaces = new FormerPlaces(backing);
    this.runIdsGiven = context.runs.idsGiven;
  }

  get isLarge(): boolean {
    return this.context.isLong && this.effects.length > EFFECTS_PER_PART;
  }

  /** False once it holds something that others could take or change during a pause. */
  get mayPause(): boolean {
    return !this.isUrgent && this.context.runs.idsGiven === this.runIdsGiven;
  }

  /** For a write that has read and changed what the owner also changes outside the board's queue. */
  forbidPauses(): void {
    this.isUrgent = true;
  }

  get board(): BoardState {
    return this.planned?.board ?? this.stored;
  }

  /** Changes what cards say. A change of status goes through `move`, so that the rules see it. */
  edit(changes: readonly CardChange[]): void {
    if (!changes.every(keepsStage)) throw new Error('an edit cannot change the status of a card');
    for (const change of changes) {
      // An approval is a field, so an edit can be a move too.
      const refused = workflowRefusal(this.board, change, this.actorOn(undefined));
      if (refused) throw WorkflowError.fromJSON(refused.refusal);
    }
    atOnce(this.putting(changes));
  }

  /** This write's actor, with the role that its run has on the card. */
  actorOn(card: Card | undefined): Actor {
    const { actor: name, judgedAs, runs } = this.context;
    const run = card && runs.openOn(card.id);
    const isOwn = run && isSameName(run.actor, judgedAs ?? name);
    return { name, judgedAs, role: isOwn ? this.resources.workers.roleOf(run) : undefined };
  }

  /** What moving the card would do, if this write's actor asked for it. */
  plan(card: Card, target: Target): Transition {
    const actor = this.actorOn(card);
    const move = transition(this.board, card, target, actor);
    if ('goal' in move && actor.role && !this.planned) this.stopped = { card: card.id, target };
    return move;
  }

  /** Throws if the rules refuse the move. */
  move(card: Card, target: Target): void {
    this.apply([this.plan(card, target)]);
  }

  /** Makes all of these moves, or throws the first refusal and makes none. */
  apply(moves: readonly Transition[]): void {
    atOnce(this.applying(moves));
  }

  *applying(moves: readonly Transition[]): Work {
    yield* this.putting(moves.flatMap(changesOf));
    for (const move of moves)
      if ('warning' in move && move.warning) this.warnings.push(move.warning);
  }

  /** Adds cards that the rules have passed. It empties the list, so that each is freed once it is logged. */
  *adding(wanted: CardChange[]): Work {
    const changes = yield* this.completing(wanted.splice(0));
    yield* this.making(changes, () => familyChanges(changes, this.cards));
  }

  /** Puts cards beside others, in order: top-level cards, or one subtask. It changes nothing else. */
  place(placements: readonly Placement[]): void {
    atOnce(this.placing(placements));
  }

  *placing(placements: readonly Placement[]): Work {
    // A card that this write has changed already is named once in its summary.
    const changes = placements.map((each) => reordering(each, this.originals.has(each.card.id)));
    yield* this.making(changes, () => placements.map((each) => placedFamily(each, this.cards)));
  }

  /** Gathers the edits and moves of `work`, and makes none. They show only in the board that it gets. */
  planAhead(work: (board: BoardState) => void): PlannedBoard {
    return atOnce(this.planningAhead((board) => forEach([board], work)));
  }

  *planningAhead(work: (board: BoardState) => Work): Work<PlannedBoard> {
    const planned = (this.planned = new PlannedBoard(this.stored));
    try {
      yield* work(planned.board);
    } finally {
      this.planned = null;
    }
    return planned;
  }

  /** Makes all that was planned, or throws and makes none of it. */
  stagePlanned(planned: PlannedBoard): void {
    atOnce(this.stagingPlanned(planned));
  }

  stagingPlanned(planned: PlannedBoard): Work {
    return this.making([...planned.changes], () => planned.familyChanges());
  }

  /** For `undo` and `restore`, which return cards to an earlier state and so skip the rules. */
  revert(changes: readonly CardChange[]): void {
    atOnce(this.putting(changes));
  }

  reverting(changes: readonly CardChange[]): Work {
    return this.putting(changes);
  }

  /** As `revert`, for the whole text of files. `changeOf` says what each card's change amounts to. */
  revertText(
    files: FileSet,
    changeOf: (before: Card | undefined, after: Card | undefined) => CardChange,
  ): CardChange[] {
    const { removed = [], added = [] } = this.backing.text?.stage(files) ?? {};
    const changes = changedCards(removed.flat(), added.flat()).map(({ before, after }) =>
      changeOf(before, after),
    );
    for (const change of changes) this.noteReverted(change);
    return changes;
  }

  /** As `revertText`, where the changes that this amounts to are known. */
  *revertingKnown(files: FileSet, changes: readonly CardChange[]): Work {
    const { text } = this.backing;
    const made = yield* filter(
      changes,
      (each) => each.kind === 'reordered' || this.makesADifference(each),
    );
    if (text) yield* text.staging(files);
    yield* forEach(made, (change) => this.noteReverted(change));
  }

  private noteReverted(change: CardChange): void {
    const id = (change.before ?? change.after)?.id ?? '';
    this.originals.set(id, { card: change.before, lane: null, isPinned: true });
    this.noteMade(change);
  }

  /** Makes all of these changes, or throws and makes none. Those that change nothing are skipped. */
  private *putting(wanted: readonly CardChange[]): Work {
    const changes = yield* this.completing(wanted);
    if (this.planned) this.planned.add(changes);
    else yield* this.making(changes, () => familyChanges(changes, this.cards));
  }

  private *completing(wanted: readonly CardChange[]): Work<CardChange[]> {
    const effective = yield* filter(wanted, (change) => this.makesADifference(change));
    const all = withConsequences(this.board, effective, this.context.actor);
    return yield* map(all, (change) => this.withTimes(change));
  }

  /** The families and then the changes, whose list it empties, are freed as the history grows. */
  private *making(changes: CardChange[], families: () => readonly FamilyChange[]): Work {
    if (changes.length === 0) return;
    yield* this.staging(changes, families);
    yield* draining(changes, (change) => this.noteMade(change), 'Logging');
  }

  private *staging(changes: readonly CardChange[], families: () => readonly FamilyChange[]): Work {
    const added = changes.filter(({ before }) => !before).length;
    if (added > 0 && this.cards.size + added > MAX_CARDS) {
      const message = 'the board is at its limit of 200,000 cards';
      throw new WorkflowError('too_large', message, 'Delete old archives, or start another board.');
    }
    const originals = new Map<string, Original>();
    yield* forEach(changes, ({ before, after }) => {
      const id = (before ?? after)?.id ?? '';
      if (!originals.has(id) && !this.originals.has(id))
        originals.set(id, originalOf(this.backing, before));
    });
    yield* this.formerPlaces.around(changes, this.backing.staging(families()));
    for (const [id, original] of originals) this.originals.set(id, original);
  }

  private noteMade(change: CardChange): void {
    this.note(change);
    if (change.acceptanceNotes)
      this.formerNotes.push(aboutWrite(NOTES, { id: change.after?.id, ...change.acceptanceNotes }));
    if (change.completion === 'landing') this.landings.push(change.before?.id ?? '');
    this.add(...this.resources.workers.effectsOf(this.context.board, change));
  }

  /** Logs the changes as one write for `undo`, from the cards as the backing has stored them. */
  *closing(): Work {
    const facts = yield* flatMap(this.originals, ([id, was]) => factsSince(this.backing, id, was));
    facts.push(...(yield* this.formerPlaces.facts()), ...this.formerNotes);
    if (facts.length === 0) return;
    const { board, actor, isOwn, now: at } = this.context;
    const [first = '', ...others] = eventsIn(this.effects).flatMap(({ summary }) => summary ?? []);
    const summary =
      this.summary ?? (others.length > 0 ? `${first} and ${others.length} more` : first);
    const undoer = this.isUndoable ? actor : null;
    const author = isOwn ? null : actor;
    // Only `undo` and `restore` read this log, and they share no write, so it can wait for the commit.
    this.effects.push({ board, type: 'write', write: { undoer, author, summary, at, facts } });
  }

  /** Records a change in the card's history, and does not make it. */
  note(change: CardChange): void {
    this.add(...effectsOf(change, this.context, this.resources.state, this.newTimes));
  }

  add(...effects: readonly Effect[]): void {
    for (const effect of effects) {
      this.effects.push(effect);
      if (effect.type === 'times') this.newTimes.set(effect.card, effect.times);
      if (!this.showsEffects || (this.context.isLong && isHistory(effect))) continue;
      this.shown.push(effect);
      this.resources.state.apply(effect);
    }
  }

  /** Call in the dry run that follows a pause. */
  showEffectsAgain(): void {
    this.resources.state.applyAll(this.shown);
  }

  private makesADifference(change: CardChange): boolean {
    const { before, after, lane, group, sets, opens, endsRun } = change;
    const { backing } = this;
    if ((opens ?? endsRun) || group !== undefined || change.acceptanceNotes) return true;
    if (!before || !after || !hasSameRevision(before, after)) return true;
    // A card that is planned to change has no lane in the backing yet.
    if (lane !== undefined && (!this.cards.has(before) || !this.isIn(lane, before))) return true;
    return sets !== undefined && backing.problems().some(({ cardId }) => cardId === before.id);
  }

  /** With no heading to put it under, a card is in the lane that its status and its field give. */
  private isIn(lane: string, card: Card): boolean {
    const { definesLanes, hasHeadings } = this.stored.workflow;
    const isUnderNone = definesLanes && !hasHeadings && this.laneOf(card) === null;
    return lane === (isUnderNone ? laneNameOf(this.stored, card) : this.laneOf(card));
  }

  private laneOf(card: Card): string | null {
    return placeNameOf(this.backing, card);
  }

  private withTimes(change: CardChange): CardChange {
    const { after } = change;
    if (!after || !this.backing.keepsTimes) return change;
    const times = change.times ?? advanceTimes(after.times, { ...change, after, ...this.context });
    return { ...change, after: { ...after, times } };
  }
}
