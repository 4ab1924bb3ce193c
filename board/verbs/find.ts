// Finds the card, message or lane that a verb's words name.
import { type Card, isOpen } from '../model/card.js';
import { WorkflowError } from '../model/errors.js';
import { isSubtaskKey } from '../model/ids.js';
import { laneIn } from '../model/lanes.js';
import type { Message } from '../model/mail.js';
import { describeLocation, inFileOrder } from '../model/problems.js';
import { revisionOf } from '../model/revision.js';
import type { Stage } from '../model/status.js';
import { excerpt, fold } from '../model/text.js';
import { likelyMeant, nearestStatusWord, stageOf } from '../model/vocabulary.js';
import type { Edit, Services, View } from './context.js';

const MOST_NAMED = 5;
const MOST_SUGGESTED = 3;

/** Part of a title names no card, since a write must not go to a guess. It only gets suggestions. */
function titleHint(cards: readonly Card[], reference: string): string | undefined {
  const words = reference.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.join('').length < 3) return undefined;
  const like = cards.filter(({ title }) => {
    const lower = title.toLowerCase();
    return words.every((word) => lower.includes(word));
  });
  if (like.length === 0) return undefined;
  const shown = [...like.filter(isOpen), ...like.filter((card) => !isOpen(card))]
    .slice(0, MOST_SUGGESTED)
    .map(({ id, title }) => `${id} (${excerpt(title, 40)})`);
  const more = like.length - shown.length;
  return `Did you mean ${shown.join(' or ')}${more > 0 ? `, or one of ${more} more` : ''}?`;
}

export function findCard({ board, cards }: View, reference: string): Card {
  const found = cards.matching(reference);
  const [card] = found;
  if (card && found.length === 1) return card;
  const name = excerpt(reference);
  if (!card) {
    const message = `there is no card ${name} on board ${board.slug}`;
    const hint = titleHint(cards.all(), reference) ?? 'Run `list --archived` to see the ids.';
    throw new WorkflowError('not_found', message, hint);
  }
  const { locate } = board.backing;
  const places = inFileOrder(found.slice(0, MOST_NAMED), locate)
    .map((each) => `${each.id} at ${describeLocation(locate(each))}`)
    .join(', ');
  const hint =
    cards.named(reference).length > 1 ? 'Change one of them in the file.' : 'Give more of the id.';
  const more = found.length > MOST_NAMED ? ', …' : '';
  throw new WorkflowError(
    'ambiguous_id',
    `${name} names ${found.length} cards: ${places}${more}`,
    hint,
  );
}

export function requireRevision({ revision }: Edit, card: Card): Card {
  if (revision === undefined || revision === revisionOf(card)) return card;
  const message = `${card.id} has changed: its revision is ${revisionOf(card)}, not ${excerpt(revision)}`;
  throw new WorkflowError('revision_mismatch', message, 'Read it again, then repeat the change.');
}

/** Refuses a card that shares its id, even if found by name, since changes and links go by id. */
export function findUnique(view: View, reference: string): Card {
  return findCard(view, findCard(view, reference).id);
}

/** As in a file, a bare key such as `c2` names a subtask in the family of the card that waits. */
export function findBlocker(
  view: View,
  reference: string,
  waiter: Pick<Card, 'id' | 'subtaskOf'>,
): Card {
  const inFamily = `${waiter.subtaskOf ?? waiter.id}:${reference}`;
  const isKey = isSubtaskKey(reference) && view.cards.resolve(inFamily) !== undefined;
  return findUnique(view, isKey ? inFamily : reference);
}

/** The card that a write is aimed at. */
export function findTarget(edit: Edit, reference: string): Card {
  return requireRevision(edit, findUnique(edit, reference));
}

export function findMessage({ state }: Pick<Services, 'state'>, id: string): Message {
  const message = state.messages.get(id);
  if (message) return message;
  const hint = 'Use an id that `supercode message send` or `supercode message inbox` printed.';
  throw new WorkflowError('not_found', `there is no message ${excerpt(id)} in this home`, hint);
}

function readStage({ workflow }: Edit, word: string): Stage {
  const stage = stageOf(word);
  if (stage) return stage;
  const lanes = workflow.storesLanes ? workflow.lanes.map(({ name }) => name) : [];
  const hint =
    fold(word) === 'scheduled'
      ? 'A card is scheduled by `set ID not_before TIME`.'
      : `Did you mean "${likelyMeant(word, lanes) ?? nearestStatusWord(word)}"?`;
  const what = lanes.length > 0 ? 'a status or a lane' : 'a status';
  throw new WorkflowError('usage', `"${excerpt(word)}" is not ${what}`, hint);
}

/** Where a word such as `doing`, or the name of a lane or a topic, puts a card. */
export function readPlace(
  edit: Edit,
  word: string,
): { to: Stage; lane: string | undefined; isNamed: true } {
  const { lanes, storesLanes } = edit.workflow;
  const lane = laneIn(lanes, word);
  const topic =
    lane || stageOf(word) ? undefined : laneIn(edit.board.backing.lanes?.topics() ?? [], word);
  if (topic) return { to: topic.stage, lane: topic.name, isNamed: true };
  return {
    to: lane?.stage ?? readStage(edit, word),
    lane: storesLanes ? lane?.name : undefined,
    isNamed: true,
  };
}
