// The `update` verb: the same changes to many cards, all of them or none.
import type { UpdateJson } from '../../contract/update-verbs.js';
import type { Parsed } from '../../contract/verbs.js';
import type { PlannedBoard } from '../../held/planned-board.js';
import type { Card } from '../../model/card.js';
import { change } from '../../model/change.js';
import { EXIT_CODES, type ErrorJson, WorkflowError, attempt } from '../../model/errors.js';
import { kindOfChange } from '../../model/events.js';
import { labelKey, readLabelFlags } from '../../model/notation.js';
import { foldKey } from '../../model/own-fields.js';
import { counted } from '../../model/text.js';
import { type Work, filter, flatMap, forEach } from '../../model/work.js';
import { prerequisitesFirst } from '../../workflow/prerequisites.js';
import type { Edit } from '../context.js';
import { findTarget, findUnique, readPlace, requireRevision } from '../find.js';
import { whereFilter } from '../where.js';
import { planRewording } from './edit.js';
import { withGivenValues } from './field-rules.js';
import { mergedSettings } from './merge-edit.js';
import { describeParts } from './reversal.js';
import { writeField } from './set-field.js';

type Input = Parsed<'update'>;
/** One of the changes that each card gets. It throws to refuse the card. */
type Step = (edit: Edit, card: Card) => void;

interface Refusal {
  readonly id: string;
  readonly error: ErrorJson;
}

const MOST_REASONS = 10;

function labelEditor(input: Input): (labels: readonly string[]) => string[] {
  const added = new Map(readLabelFlags(input.add_label).map((each) => [labelKey(each), each]));
  const removed = new Set(readLabelFlags(input.remove_label).map(labelKey));
  // Removing and adding one label respells it.
  return (labels) => {
    const kept = labels.filter((label) => !removed.has(labelKey(label)));
    const keys = new Set(kept.map(labelKey));
    return [...kept, ...[...added].flatMap(([key, label]) => (keys.has(key) ? [] : label))];
  };
}

/** The flags for fields make one change, and so one event. */
function fieldsStep(input: Input): Step | null {
  const { assignee, priority, due } = input;
  const sets = (['assignee', 'priority', 'due'] as const).filter((key) => input[key] !== undefined);
  if (sets.length === 0 && !input.add_label?.length && !input.remove_label?.length) return null;
  const relabelled = labelEditor(input);
  return (edit, card) => {
    const labels = relabelled(card.labels);
    const after = withGivenValues(edit, { ...card, labels }, { assignee, priority, due });
    const kind = kindOfChange(card, after) ?? 'edited';
    const payload = kind === 'assigned' ? { assignee } : undefined;
    edit.draft.edit(change(kind, card, after, { sets, payload }));
  };
}

/** A body that was edited from a `was` has all that the card is to say, so what it lacks goes. */
function settingsStep(input: Input): Step | null {
  if (!input.set?.length) return null;
  const isWhole = input.was?.some(({ key }) => foldKey(key) === 'body');
  return (edit, { id }) => {
    const stored = edit.board.backing.cards.get(id) ?? findUnique(edit, id);
    for (const { key, value } of mergedSettings(edit, stored, input)) {
      const card = findUnique(edit, id);
      if (isWhole && foldKey(key) === 'body')
        edit.draft.edit(planRewording(edit, card, { body: value, isWhole }));
      else writeField(edit, card, key, value);
    }
  };
}

/** A subtask that a query finds goes into the archive only with its card. */
function archiveStep({ ids = [] }: Input): Step {
  return ({ draft }, card) => {
    const isLeft = card.archived || (card.subtaskOf !== null && ids.length === 0);
    if (!isLeft) draft.move(card, { to: 'archived' });
  };
}

/** Fields come first, so that a move is judged by the card's new values. */
function stepsOf(edit: Edit, input: Input): Step[] {
  const { status, force } = input;
  const target = status === undefined ? null : { ...readPlace(edit, status), force };
  const steps: (Step | null)[] = [
    fieldsStep(input),
    settingsStep(input),
    target && (({ draft }, card): void => draft.move(card, target)),
    input.archive ? archiveStep(input) : null,
  ];
  const given = steps.filter((step) => step !== null);
  if (given.length > 0) return given;
  const flags =
    '--assignee, --priority, --status, --due, --add-label, --remove-label, --set or --archive';
  throw new WorkflowError('usage', 'nothing to change', `Give ${flags}.`);
}

/** Given both ids and a query, the named cards that match. */
function* select(edit: Edit, { ids = [], where }: Input, refusals: Refusal[]): Work<Card[]> {
  if (ids.length === 0 && where === undefined) {
    throw new WorkflowError(
      'usage',
      '`update` needs ids or a query',
      'Give ids, or --where QUERY.',
    );
  }
  const matches = whereFilter(edit, where, 'refuse', ids.length > 0 ? 'all' : 'asked');
  const found = (id: string, find: () => Card): Card[] => {
    const outcome = attempt(find);
    if ('error' in outcome) refusals.push({ id, error: outcome.error });
    return 'done' in outcome ? [outcome.done] : [];
  };
  if (ids.length > 0) {
    const named = yield* flatMap(ids, (id) => found(id, () => findTarget(edit, id)));
    return yield* filter(new Set(named), matches);
  }
  const matching = yield* filter(edit.cards.all(), matches);
  return yield* flatMap(new Set(matching.map(({ id }) => id)), (id) =>
    found(id, () => requireRevision(edit, findUnique(edit, id))),
  );
}

/** It has the code and the hint of the first refusal, and names every card. */
function refusalOf(
  refusals: readonly Refusal[],
  { code, hint, say, conflicts }: ErrorJson,
): WorkflowError {
  const reasons = refusals
    .slice(0, MOST_REASONS)
    .map(({ id, error: { message } }) => (message.includes(id) ? message : `${id}: ${message}`));
  const others = refusals.slice(MOST_REASONS).map(({ id }) => id);
  if (others.length > 0) reasons.push(`also refused: ${others.join(', ')}`);
  // A rule's `say` has a full stop of its own.
  const list = reasons.reduce((text, reason) => `${text.replace(/\.$/, '')}; ${reason}`);
  const lead = `${counted(refusals.length, 'card')} cannot be changed, so none was`;
  return new WorkflowError(code, `${lead}: ${list}`, hint, { say, conflicts });
}

function changesIn(planned: PlannedBoard): Work<UpdateJson[]> {
  return flatMap(planned.familyChanges(), ({ before, after }) => {
    const stored = new Map(before?.map((card) => [card.id, card]));
    return (after ?? []).flatMap((card) => {
      const changes = describeParts(stored.get(card.id), card);
      return changes.length > 0 ? { id: card.id, title: card.title, changes } : [];
    });
  });
}

export function* update(edit: Edit, input: Input): Work<UpdateJson[]> {
  const { draft } = edit;
  const refusals: Refusal[] = [];
  const selected = yield* select(edit, input, refusals);
  const steps = stepsOf(edit, input);
  const finishes = input.status !== undefined && readPlace(edit, input.status).to === 'done';
  const planned = yield* draft.planningAhead((board) => {
    const ahead = { ...edit, ...board };
    const plan = ({ id }: Card): void => {
      const outcome = attempt(() => {
        for (const step of steps) step(ahead, findUnique(ahead, id));
      });
      if (!('error' in outcome)) return;
      // A bad value is the fault of the call, and of no one card.
      if (EXIT_CODES[outcome.error.code] === EXIT_CODES.usage)
        throw WorkflowError.fromJSON(outcome.error);
      refusals.push({ id, error: outcome.error });
    };
    return forEach(
      finishes ? prerequisitesFirst(selected, edit.cards) : selected,
      plan,
      'Checking',
    );
  });
  if (refusals[0]) throw refusalOf(refusals, refusals[0].error);
  if (selected.length === 0) edit.warn('no card matches the query');
  const answer = yield* changesIn(planned);
  if (answer.length > 1) draft.summary = `Update ${counted(answer.length, 'card')}`;
  draft.showsEffects = !planned.areChangesIndependent();
  if (!input.dry_run) yield* draft.stagingPlanned(planned);
  return answer;
}
