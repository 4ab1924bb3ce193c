// Changes to cards, as the changes to families that a backing stages.
import type { FamilyChange } from '../backings/backing.js';
import type { CardSet } from '../model/card-set.js';
import type { Card, Family } from '../model/card.js';
import type { CardChange } from '../model/change.js';
import { type Placement, moveBeside } from '../model/placement.js';

/** A family's change while its cards' changes are gathered. A removed card leaves a hole. */
interface Gathered {
  readonly before: Family | null;
  readonly members: (Card | undefined)[];
  lane?: FamilyChange['lane'];
  group?: FamilyChange['group'];
  rewrite?: FamilyChange['rewrite'];
  acceptanceNotes?: FamilyChange['acceptanceNotes'];
}

/** Puts changed cards into their families. A new subtask may follow its new card in the list. */
export function familyChanges(changes: readonly CardChange[], cards: CardSet): FamilyChange[] {
  const families = new Map<string, Gathered>();
  for (const { before, after, lane, group, sets, acceptanceNotes } of changes) {
    const { id = '', subtaskOf = null } = after ?? before ?? {};
    const member = before ?? (subtaskOf === null ? undefined : cards.get(subtaskOf));
    const stored = member ? cards.familyOf(member) : null;
    const family = families.get(subtaskOf ?? id) ?? {
      before: stored,
      members: [...(stored ?? [])],
    };
    families.set(subtaskOf ?? id, family);
    family.lane = lane ?? family.lane;
    family.group = group ?? family.group;
    family.rewrite = sets ? { cardId: id, fields: sets } : family.rewrite;
    family.acceptanceNotes = acceptanceNotes?.after ?? family.acceptanceNotes;
    if (before && stored) family.members[stored.indexOf(before)] = after;
    else family.members.push(after);
  }
  return [...families.values()].map(
    ({ before, members, lane, group, rewrite, acceptanceNotes }) => {
      const head = members[0];
      const subtasks = members.slice(1).filter((subtask) => subtask !== undefined);
      return {
        before,
        // A list that is built by a spread has room for 16 more.
        after: !head ? null : subtasks.length > 0 ? [head, ...subtasks] : [head],
        lane,
        group,
        rewrite,
        acceptanceNotes,
      };
    },
  );
}

/** A subtask's place is part of its family, and a top-level card's is the backing's to keep. */
export function placedFamily({ card, side, anchor }: Placement, cards: CardSet): FamilyChange {
  const before = cards.familyOf(card);
  const [head, ...subtasks] = before;
  if (card === head) return { before, after: [head, ...subtasks], beside: { side, anchor } };
  moveBeside(subtasks, card, side, anchor);
  return { before, after: [head, ...subtasks] };
}

export function keepsStage({ before, after }: Pick<CardChange, 'before' | 'after'>): boolean {
  if (!before || !after) return true;
  const { status, archived, paused } = before;
  return status === after.status && archived === after.archived && paused === after.paused;
}
