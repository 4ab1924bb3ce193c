// The filters that `list` and `board` share.
import type { Parsed } from '../../contract/verbs.js';
import type { Card } from '../../model/card.js';
import { fold } from '../../model/text.js';
import type { View } from '../context.js';
import { isSameName } from '../names.js';

export function passesFilters(
  view: View,
  input: Pick<Parsed<'list'>, 'assignee' | 'mine' | 'label'>,
  card: Card,
): boolean {
  if (input.mine && !isSameName(card.assignee, view.actor)) return false;
  const { assignee } = input;
  if (
    assignee === 'none' ? card.assignee !== null : assignee && !isSameName(card.assignee, assignee)
  ) {
    return false;
  }
  return !input.label?.some((label) => !card.labels.some((own) => fold(own) === fold(label)));
}
