// What became of the latest saves, and what that leaves for `restore` and for the next caller.
import type { Backing, Difference, Reload } from '../../backings/backing.js';
import { changedCards } from '../../backings/identity.js';
import type { CardChange } from '../../model/change.js';
import { factsOf } from '../../model/facts.js';
import type { Effect } from '../../state/local-state.js';
import type { Reversal } from '../../state/overwrites.js';
import type { Writes } from '../../state/writes.js';
import type { SaveNotice } from './notice.js';
import { overwrittenBy } from './overwritten.js';
import type { Editing } from './verdict.js';

export interface Outcome {
  isByGit: boolean;
  /** For each save, the step from the board with its edit back to the board without. */
  readonly edits: { readonly editing: Editing; readonly reversal: Reversal }[];
  /** The step from the last merged text back to its save. */
  merged: Reversal | null;
  /** What the merges changed in the files as they were saved. */
  readonly putBack: Reload[];
}

export function noOutcome(): Outcome {
  return { isByGit: false, edits: [], merged: null, putBack: [] };
}

/** Reversing the text is exact, in prose and order too, but it would take away what was typed. */
function reversalOf({ edits: [only, another] }: Outcome, hasLosses: boolean): Reversal | null {
  if (!only || another || only.editing === 'typing') return null;
  return only.editing === 'taking back' || hasLosses ? only.reversal : null;
}

/** A merge that puts back a card's written id has not swapped it for another card. */
function withIdsPaired(changes: Difference['cards']): Difference['cards'] {
  const gone = new Map(
    changes.flatMap(({ before, after }) => (before && !after ? [[before.title, before]] : [])),
  );
  const come = new Set(
    changes.flatMap(({ before, after }) => (after && !before ? after.title : [])),
  );
  return changes.flatMap((change) => {
    const { before, after } = change;
    if (!after) return before && come.has(before.title) ? [] : change;
    const twin = before ? undefined : gone.get(after.title);
    return twin ? { before: { ...twin, id: after.id }, after } : change;
  });
}

/** `changes` lead from the board before the saves to the board now, and are null if no owner saw that. */
export function effectsOfOutcome(
  outcome: Outcome,
  changes: readonly CardChange[] | null,
  { slug: board, backing, saveNotice }: { slug: string; backing: Backing; saveNotice: SaveNotice },
  writes: Writes,
): Effect[] {
  const { isByGit, merged } = outcome;
  const putBack = outcome.putBack.flatMap(({ removed, added }) =>
    changedCards(removed.flat(), added.flat()),
  );
  const beforeMerge = new Map(
    putBack.map(({ before, after }) => [(before ?? after)?.id ?? '', before]),
  );
  const { overruled, lost, losses } = overwrittenBy(
    { changes, beforeMerge, hasTyping: outcome.edits.some(({ editing }) => editing === 'typing') },
    board,
    backing,
    writes,
  );
  const reversal = reversalOf(outcome, losses.length > 0);
  const effects: Effect[] = [];
  if (overruled.length > 0) effects.push({ board, type: 'overruled', parts: overruled });
  if (reversal || losses.length > 0) {
    effects.push({ board, type: 'overwrite', kind: 'stood', losses, reversal });
  }
  if (merged)
    effects.push({ board, type: 'overwrite', kind: 'merged', losses: [], reversal: merged });
  const facts = withIdsPaired(putBack).flatMap(({ before, after }) => factsOf(before, after));
  const merge = merged && { file: merged.file, putBack: facts };
  // People know what they took back of their own, unless they were working on an older text.
  const news = isByGit ? [] : lost.filter(({ author }) => author !== null || merge);
  return effects.concat(saveNotice.effectsOf(news, merge));
}
