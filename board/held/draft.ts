import type { Backing, FamilyChange } from '../backings/backing.js';
import type { CardSet } from '../model/card-set.js';
import { type Card, advanceTimes, revisionOf } from '../model/card.js';
import { WorkflowError } from '../model/errors.js';
import { MAX_CARDS } from '../model/limits.js';
import type { Effect, LocalState } from '../state/local-state.js';
import { type Happening, type Occasion, effectsOf } from './history.js';

export interface CardChange extends Happening {
  readonly after: Card;
  /** The lane to put it in, where its status alone does not decide that. */
  readonly lane?: string;
  /** The fields that were set, so that one whose line cannot be read is written over. */
  readonly sets?: readonly (keyof Card)[];
}

/** Puts changed cards into their families. A new subtask may follow its new card in the list. */
function familyChanges(changes: readonly CardChange[], cards: CardSet): FamilyChange[] {
  const families = new Map<string, FamilyChange & { after: [Card, ...Card[]] }>();
  for (const { before, after, lane, sets } of changes) {
    const headId = after.subtaskOf ?? after.id;
    const member = before ?? (after.subtaskOf === null ? undefined : cards.get(headId));
    const stored = member ? cards.familyOf(member) : null;
    const family = families.get(headId) ?? {
      before: stored,
      after: stored ? [...stored] : [after],
    };
    const rewrite = sets ? { cardId: after.id, fields: sets } : family.rewrite;
    families.set(headId, { ...family, lane: lane ?? family.lane, rewrite });
    if (before && stored) family.after[stored.indexOf(before)] = after;
    else if (after.subtaskOf !== null) family.after.push(after);
  }
  return [...families.values()];
}

/** One verb's write. What it puts shows at once in `cards`, and is on disk when the verb returns. */
export class Draft {
  readonly effects: Effect[] = [];
  readonly cards: CardSet;

  constructor(
    private readonly backing: Backing,
    private readonly state: LocalState,
    readonly occasion: Occasion,
  ) {
    this.cards = backing.cards;
  }

  /** Makes all of these changes, or throws and makes none. Those that change nothing are skipped. */
  put(wanted: readonly CardChange[]): void {
    const changes = wanted
      .filter((change) => this.makesADifference(change))
      .map((change) => this.withTimes(change));
    if (changes.length === 0) return;
    const added = changes.filter(({ before }) => !before).length;
    if (added > 0 && this.cards.size + added > MAX_CARDS) {
      const message = 'the board is at its limit of 200,000 cards';
      throw new WorkflowError('too_large', message, 'Delete old archives, or start another board.');
    }
    this.backing.stage(familyChanges(changes, this.cards));
    for (const change of changes) this.note(change);
  }

  /** Records a happening; by itself, one that changes no card. */
  note(happening: Happening): void {
    for (const effect of effectsOf(happening, this.occasion, this.state)) this.add(effect);
  }

  add(effect: Effect): void {
    this.effects.push(effect);
    this.state.apply(effect);
  }

  private makesADifference({ before, after, lane, sets }: CardChange): boolean {
    const { backing } = this;
    if (!before || revisionOf(before) !== revisionOf(after)) return true;
    if (lane !== undefined && lane !== backing.laneOf?.(before)) return true;
    return sets !== undefined && backing.problems().some(({ cardId }) => cardId === before.id);
  }

  private withTimes(change: CardChange): CardChange {
    if (!this.backing.keepsTimes) return change;
    const times = advanceTimes(change.after.times, { ...change, ...this.occasion });
    return { ...change, after: { ...change.after, times } };
  }
}
