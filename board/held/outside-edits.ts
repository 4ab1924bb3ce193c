import { basename } from 'node:path';
import type { Backing, Reload } from '../backings/backing.js';
import type { CardSet } from '../model/card-set.js';
import { type Card, type Instant, isOpen } from '../model/card.js';
import type { CardChange } from '../model/change.js';
import { type CardEvent, MERGED, kindOfChange } from '../model/events.js';
import { factsOf, factsToLog } from '../model/facts.js';
import type { Problem } from '../model/problems.js';
import { type Run, holds } from '../model/run.js';
import { type Work, flatMap } from '../model/work.js';
import type { Effect, LocalState } from '../state/local-state.js';
import { type LaneState, laneOf, movedBetween } from '../workflow/lanes.js';
import { EFFECTS_PER_PART, recordingAll } from './backlog.js';
import {
  type WriteContext,
  effectsOf,
  endOfRun,
  eventsIn,
  importedTimesEffects,
} from './history.js';
import { settleIntents } from './intents.js';
import { type GitChecks, questionAbout } from './saves/git-checks.js';
import type { SaveNotice } from './saves/notice.js';
import { type Outcome, effectsOfOutcome } from './saves/outcome.js';
import { showsAllWrites } from './saves/overwritten.js';

/** How long the time of a hand edit is remembered. */
const LONGEST_SETTLE_MS = 3_600_000;

/** A merged change is in a commit already, so its event gets no commit subject. It was only seen here. */
function asMerged(effect: Effect): Effect {
  if (effect.type === 'move') return { ...effect, move: { ...effect.move, isSeen: 1 } };
  if (effect.type !== 'event') return effect;
  return { ...effect, event: { ...effect.event, summary: null, payload: MERGED } };
}

interface EditedBoard {
  readonly slug: string;
  readonly backing: Backing;
  readonly cards: CardSet;
  readonly saveNotice: SaveNotice;
  readonly gitChecks: GitChecks;
  readonly editedByHandAt: Map<string, number>;
  isCheckoutBusy(): boolean;
  stateAt(now: Instant): LaneState;
  problems(): readonly Problem[];
}

/** Collects reloads until the files are steady, so that half a save is not taken for deletions. */
export class OutsideEdits {
  /** Set while the edits are those of a merge that this owner made. */
  areMerged: boolean = false;
  /** Set until the board as it was first read has been recorded. */
  isFirstLoad: boolean = true;
  /** Each touched card as it was before the first of these reloads. */
  private readonly before = new Map<string, Card | undefined>();
  /** The headings that those cards stood under then. */
  private readonly headings = new Map<string, string | undefined>();

  constructor(
    private readonly board: EditedBoard,
    private readonly state: LocalState,
  ) {}

  note({ removed, added, headings }: Reload): void {
    for (const card of removed.flat()) {
      if (this.before.has(card.id)) continue;
      this.before.set(card.id, card);
      if (headings?.has(card.id)) this.headings.set(card.id, headings.get(card.id));
    }
    for (const { id } of added.flat()) if (!this.before.has(id)) this.before.set(id, undefined);
  }

  /** Puts what the edits did into local state, and gives their events. */
  *recording(context: WriteContext, saves: Outcome | undefined): Work<CardEvent[]> {
    const { state } = this;
    for (const reload of saves?.putBack ?? []) this.note(reload);
    const changes = yield* this.changes(this.board.stateAt(context.now));
    const needsTimes = this.isFirstLoad && !context.backingKeepsTimes;
    const effects = [
      ...(needsTimes ? importedTimesEffects(this.board.cards.all(), context.board, state) : []),
      ...(yield* flatMap(changes, (change) => effectsOf(change, context, state)))
        .filter(({ type }) => type !== 'run')
        .map((effect) => (this.areMerged ? asMerged(effect) : effect)),
      ...(yield* this.writeLogEffects(changes, context, saves)),
    ];
    // A renumbering must keep its place among the other effects.
    if (effects.length > EFFECTS_PER_PART && effects.every(({ type }) => type !== 'renumbered')) {
      settleIntents(state);
      yield* recordingAll(state, context.board, effects);
    } else this.apply(effects);
    if (!this.areMerged && !this.isFirstLoad && this.board.backing.text) this.noteTimes(changes);
    const isMerged = this.areMerged;
    this.before.clear();
    this.headings.clear();
    this.isFirstLoad = this.areMerged = false;
    const runs = context.runs.open();
    for (const run of runs) this.endIfLost(run, context, isMerged, saves?.isByGit ?? false);
    return eventsIn(effects);
  }

  private noteTimes(changes: readonly CardChange[]): void {
    const { editedByHandAt: times } = this.board;
    const now = Date.now();
    for (const [id, at] of times) if (now - at > LONGEST_SETTLE_MS) times.delete(id);
    for (const { after } of changes) if (after) times.set(after.subtaskOf ?? after.id, now);
  }

  private changes(board: LaneState): Work<CardChange[]> {
    const earlier: LaneState = {
      ...board,
      storedLaneOf: ({ id }) => this.headings.get(id) ?? null,
    };
    return flatMap(this.before, ([id, before]): CardChange[] => {
      const after = this.board.cards.get(id);
      const kind = kindOfChange(before, after);
      const mayHaveMoved = board.workflow.definesLanes && (kind ?? 'edited') === 'edited';
      if (mayHaveMoved && before && after?.subtaskOf === null) {
        const [from, to] = [laneOf(earlier, before), laneOf(board, after)];
        if (from && to && from !== to) return [{ before, after, ...movedBetween(from, to) }];
      }
      if (!kind) return [];
      const isMove = before && after?.subtaskOf === null && before.status !== after.status;
      if (!isMove || !board.workflow.rules.some(({ from }) => from))
        return [{ before, after, kind }];
      // `check` judges a rule with a `from` by this.
      const from = laneOf(earlier, before)?.name ?? before.status;
      return [{ before, after, kind, payload: { from } }];
    });
  }

  private *writeLogEffects(
    changes: readonly CardChange[],
    { board, now }: WriteContext,
    saves: Outcome | undefined,
  ): Work<Effect[]> {
    if (!this.areMerged) {
      // Nobody edits a database in a buffer.
      if (!saves) return [];
      const { writes } = this.state;
      if (!this.isFirstLoad) return effectsOfOutcome(saves, changes, this.board, writes);
      const isIntact = yield* showsAllWrites(board, this.board.backing, writes);
      return effectsOfOutcome(saves, isIntact ? [] : null, this.board, writes);
    }
    const facts = yield* flatMap(changes, ({ before, after }) => {
      // A new card with no id can pass for another that was typed in its place, so log its title too.
      const isUnnamed = !before && after && this.board.backing.text?.isIdWritten(after) === false;
      return [
        ...factsToLog(before, after),
        ...(isUnnamed ? factsOf({ ...after, title: '' }, after) : []),
      ];
    });
    const write = { undoer: null, author: 'another clone', summary: 'Merge', at: now, facts };
    return facts.length > 0 ? [{ board, type: 'write', write }] : [];
  }

  private apply(effects: readonly Effect[]): void {
    const { state } = this;
    if (effects.length > 0) state.write(() => effects.forEach((effect) => state.apply(effect)));
  }

  /** The run's card, if the run no longer holds it. */
  private lostCard(run: Run, { runs }: WriteContext): Card | undefined {
    const card = this.board.cards.get(run.card);
    return card && holds(run, card) && runs.openOn(run.card)?.id === run.id ? undefined : card;
  }

  /**
   * A card that is missing, broken or put back by git often returns as it was, as after a cut and
   * paste or a look at another branch. Its run stays open meanwhile, and can still expire.
   */
  private endIfLost(run: Run, context: WriteContext, isMerged: boolean, isByGit: boolean): void {
    const { board } = this;
    const end = (): void => {
      const after = this.lostCard(run, context);
      const hasError = board
        .problems()
        .some((p) => p.cardId === run.card && p.severity === 'error');
      if (!after || hasError || !this.state.runs.isOpen(run.id)) return;
      const stopped = after.status === 'review' ? 'review_requested' : 'reclaimed';
      const own = after.status === 'done' ? 'completed' : after.paused ? 'blocked' : stopped;
      // What another clone did is no outcome of a run here.
      const ended = endOfRun(
        run,
        { before: after, after, kind: isMerged ? 'reclaimed' : own },
        context.now,
      );
      this.apply([{ board: context.board, type: 'run', run: ended }]);
    };
    const card = this.lostCard(run, context);
    if (!card || board.isCheckoutBusy()) return;
    const { text } = board.backing;
    if (!isOpen(card) || !text) return end();
    if (isByGit) return;
    const { path } = board.backing.locate(card);
    const question = questionAbout(path, text.contentOf(basename(path)) ?? []);
    if (question) board.gitChecks.ask(question, (isGits) => (isGits ? undefined : end()));
    else end();
  }
}
