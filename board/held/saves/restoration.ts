// Works out how to reverse what a save, a merge or git did to a board.
import type { EditableText } from '../../backings/backing.js';
import type { FileSet } from '../../backings/merge/versions.js';
import type { CardSet } from '../../model/card-set.js';
import type { Card } from '../../model/card.js';
import type { CardChange } from '../../model/change.js';
import { type Content, joined } from '../../model/content.js';
import { kindOfChange } from '../../model/events.js';
import type { Loss } from '../../model/facts.js';
import { nextSubtaskKey } from '../../model/ids.js';
import { mergeCard } from '../../model/merge-card.js';
import { revisionOf } from '../../model/revision.js';
import { counted } from '../../model/text.js';
import { atOnce } from '../../model/work.js';
import type { LocalState } from '../../state/local-state.js';
import type { Reversal } from '../../state/overwrites.js';
import type { Draft } from '../draft.js';
import type { KeptVersions } from './kept-versions.js';

/** The card once a loss is put back into it; undefined for one that should not be there. */
function restored({ base, wrote }: Loss, current: Card | undefined): Card | undefined {
  if (current && wrote) return mergeCard(base ?? undefined, current, wrote);
  if (!base) return wrote ?? current;
  // One side removed it. An edit made since beats the removal.
  return current && revisionOf(current) !== revisionOf(base) ? current : undefined;
}

/** Later losses win, since each was written on top of the ones before. */
export function planRestoration(cards: CardSet, losses: readonly Loss[]): CardChange[] {
  const wanted = new Map<string, Card | undefined>();
  const cardOf = (id: string): Card | undefined =>
    wanted.has(id) ? wanted.get(id) : cards.get(id);
  for (const loss of losses) wanted.set(loss.id, restored(loss, cardOf(loss.id)));
  const placed = (card: Card): Card => {
    if (card.subtaskOf === null || cards.get(card.id)) return card;
    const head = cardOf(card.subtaskOf);
    // The subtask's card is gone, so the subtask comes back as a card of its own.
    if (!head) return { ...card, subtaskOf: null, key: null };
    const there = cards.get(head.id);
    const siblings = there ? cards.subtasksOf(there) : [];
    const taken = [...siblings, ...[...wanted.values()].flatMap((each) => each ?? [])];
    const isFree = siblings.every(({ key }) => key !== card.key);
    const moved = {
      ...card,
      archived: head.archived,
      key: isFree ? card.key : nextSubtaskKey(taken),
    };
    wanted.set(card.id, moved);
    return moved;
  };
  return [...wanted]
    .filter(([id, after]) => after !== cards.get(id))
    .map(([id, card]) => {
      const [before, after] = [cards.get(id), card && placed(card)];
      return { kind: kindOfChange(before, after) ?? 'edited', before, after };
    })
    .toSorted((a, b) => Number(Boolean(a.after?.subtaskOf)) - Number(Boolean(b.after?.subtaskOf)));
}

/** Puts back what the stale saves overwrote that release 0.1.0 left waiting for `restore`. */
export function restoreHeld(draft: Draft, state: LocalState): void {
  const { board } = draft.context;
  const held = state.overwrites.of(board, 'held');
  const changes = planRestoration(
    draft.cards,
    held.flatMap(({ losses }) => losses),
  );
  draft.isUndoable = false;
  draft.summary = `Restore ${counted(changes.length, 'card')}`;
  draft.revert(changes);
  for (const { id } of held) draft.add({ board, type: 'overwrite_settled', id });
}

/**
 * The file with a step reversed and all later changes kept. It is empty if that changes nothing, and
 * null if the step's versions are no longer kept.
 */
export function planReversal(
  reversal: Reversal,
  board: { text: EditableText; versions: KeptVersions },
): FileSet | null {
  const { file } = reversal;
  const [texts, current] = [board.versions.textsOf(reversal), board.text.contentOf(file)];
  if (!texts || !current || board.text.isBroken(file)) return null;
  const only = (content: Content): FileSet => new Map([[file, joined(content)]]);
  const sides = { base: only(texts.from), ours: only(texts.to), theirs: only(current) };
  const reversed = atOnce(board.text.merging(sides)).get(file);
  return new Map(reversed && !reversed.equals(joined(current)) ? [[file, reversed]] : []);
}
