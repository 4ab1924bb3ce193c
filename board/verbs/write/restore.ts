// Puts back what a save or git took away, or takes back the merge of a save.
import type { ReversalJson } from '../../contract/history-verbs.js';
import type { Parsed, Results } from '../../contract/verbs.js';
import { joined } from '../../model/content.js';
import { planRestoration, planReversal } from '../../held/saves/restoration.js';
import { BLANK_CARD, type Card } from '../../model/card.js';
import type { CardChange } from '../../model/change.js';
import { counted } from '../../model/text.js';
import { atOnce } from '../../model/work.js';
import type { StoredOverwrite } from '../../state/overwrites.js';
import type { Edit } from '../context.js';
import { changeTo, describeParts, describing } from './reversal.js';

/** The changes that reverse an overwrite, made unless `isDryRun`; null if there is nothing to do. */
function reverse(
  edit: Edit,
  { reversal, losses }: StoredOverwrite,
  { isDryRun, readsText }: { isDryRun: boolean; readsText: boolean },
): CardChange[] | null {
  const { board, draft, cards } = edit;
  const { text } = board.backing;
  const kept = text && { text, versions: board.versions };
  const files = reversal && kept && (!isDryRun || readsText) ? planReversal(reversal, kept) : null;
  if (files?.size === 0) return null;
  if (files && text && isDryRun) {
    return [...files]
      .flatMap(
        ([name, bytes]) => text.compare(name, joined(text.contentOf(name) ?? []), bytes).cards,
      )
      .map(({ before, after }) => changeTo(edit, before, after));
  }
  if (files) return draft.revertText(files, (before, after) => changeTo(edit, before, after));
  const changes = planRestoration(cards, losses).map(({ before, after }) =>
    changeTo(edit, before, after),
  );
  if (!isDryRun) draft.revert(changes);
  return changes.length > 0 ? changes : null;
}

/** Lists all that a card holds below its title, if the card would be removed. */
function withContents(shown: ReversalJson, removed: Card | undefined): ReversalJson {
  if (!removed) return shown;
  const { id, title, subtaskOf, key } = removed;
  const isListedAsAdded = shown.changes[0]?.from === null;
  const contents = describeParts({ ...BLANK_CARD, id, title, subtaskOf, key }, removed).map(
    ({ field, to }) =>
      isListedAsAdded ? { field, from: null, to } : { field, from: to, to: null },
  );
  return { ...shown, changes: [...shown.changes, ...contents] };
}

/** Records these changes as a save that overwrote something, and gives its number. */
function keepReversible(
  { state, board, draft }: Edit,
  { reversal: step }: StoredOverwrite,
  changes: readonly CardChange[],
): number | undefined {
  const losses = changes.map(({ before, after }) => ({
    id: (before ?? after)?.id ?? '',
    base: after ?? null,
    wrote: before ?? null,
  }));
  const reversal = step && { file: step.file, from: step.to, to: step.from };
  draft.add({ board: board.slug, type: 'overwrite', kind: 'stood', losses, reversal });
  return state.overwrites.of(board.slug, 'stood').at(-1)?.id;
}

/** A save that took nothing away is passed over, which its author may not expect. */
function warnIfEarlier({ board, warn }: Edit, { kind, reversal }: StoredOverwrite): void {
  if (kind !== 'stood' || !reversal) return;
  for (const version of board.versions.of(reversal.file).newestFirst()) {
    if (version.id <= reversal.from) return;
    if (version.kind !== 'save' && version.kind !== 'buffer') continue;
    return warn('this goes back to an earlier save, since the later ones left nothing to restore');
  }
}

export function restore(edit: Edit, input: Parsed<'restore'>): Results['restore'] {
  const { state, board, draft } = edit;
  const { dismiss = false, dry_run: isDryRun = false, save } = input;
  const newestFirst = state.overwrites.of(board.slug, 'held', 'stood', 'merged').toReversed();
  for (const overwrite of newestFirst.filter(
    ({ id, kind }) => id === (save ?? id) && (dismiss || kind !== 'merged'),
  )) {
    const { id, kind, reversal } = overwrite;
    // To dismiss a save that stood is only to forget what it took.
    const forgets = dismiss && kind !== 'merged';
    const changes = reverse(edit, overwrite, {
      isDryRun: isDryRun || forgets,
      readsText: !forgets,
    });
    if (!changes) continue;
    if (!dismiss && save === undefined) warnIfEarlier(edit, overwrite);
    // The answer has always listed what was dropped as it would be restored.
    const shown =
      kind === 'merged'
        ? changes.map((each) => ({ ...each, before: each.after, after: each.before }))
        : changes;
    const answer = {
      dismissed: dismiss,
      cards: atOnce(describing(edit, shown)),
      file: reversal?.file ?? null,
    };
    if (isDryRun) {
      const removed = new Map(
        changes.map(({ before, after }) => [before?.id, after ? undefined : before]),
      );
      const cards = answer.cards.map((each) => withContents(each, removed.get(each.id)));
      return { ...answer, cards, save: { id, merged: kind === 'merged' } };
    }
    const count = counted(changes.length, 'card');
    draft.isUndoable = changes.every(({ after }) => after);
    draft.summary = dismiss ? `Take back a merge in ${count}` : `Restore ${count}`;
    const back =
      input.reversible && !forgets ? keepReversible(edit, overwrite, changes) : undefined;
    draft.add({ board: board.slug, type: 'overwrite_settled', id });
    return back === undefined ? answer : { ...answer, reversal: back };
  }
  return { dismissed: dismiss, cards: [], file: null };
}
