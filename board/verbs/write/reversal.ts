// What `undo` and `restore` share: both return cards to an earlier state, and show what that changed.
import type { ReversalJson } from '../../contract/history-verbs.js';
import { labelOf, textOf } from '../../model/card-parts.js';
import type { Card } from '../../model/card.js';
import type { CardChange } from '../../model/change.js';
import { kindOfChange } from '../../model/events.js';
import { type Fact, WHOLE_CARD, factsOf } from '../../model/facts.js';
import { type Work, flatMap } from '../../model/work.js';
import type { Edit } from '../context.js';
import { presentCard } from '../present.js';
import { reopenedRun } from './claims.js';

export function changeTo(edit: Edit, before?: Card, after?: Card): CardChange {
  const opens = after?.status === 'running' && before?.status !== 'running';
  const kind = kindOfChange(before, after) ?? 'edited';
  return { kind, before, after, opens: opens ? reopenedRun(edit, after) : undefined };
}

/** What differs between two versions of a card, in words. */
export function describeParts(before?: Card, after?: Card): ReversalJson['changes'] {
  const { title = '' } = after ?? before ?? {};
  const shown = (fact: Fact, value: unknown): string | null =>
    value === null ? null : fact.part === WHOLE_CARD ? title : textOf(value);
  return factsOf(before, after).map((fact) => ({
    field: labelOf(fact.part),
    from: shown(fact, fact.before),
    to: shown(fact, fact.after),
  }));
}

export function describing(edit: Edit, changes: readonly CardChange[]): Work<ReversalJson[]> {
  return flatMap(changes, ({ before, after }) => {
    const { id, title } = after ?? before ?? {};
    if (id === undefined || title === undefined) return [];
    const current = edit.cards.get(id);
    const card = current ? presentCard(edit, current) : null;
    return [{ id, title, card, changes: describeParts(before, after) }];
  });
}
