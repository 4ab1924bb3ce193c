import { placeNameOf } from '../../backings/backing.js';
import type { ReversalJson } from '../../contract/history-verbs.js';
import type { Parsed, Results } from '../../contract/verbs.js';
import { isSameValue, labelOf, partsOf, textOf, withParts } from '../../model/card-parts.js';
import type { Card } from '../../model/card.js';
import type { CardChange } from '../../model/change.js';
import { WorkflowError } from '../../model/errors.js';
import {
  type Fact,
  type FormerNotes,
  type FormerPlace,
  LANE,
  NOTES,
  PINNED,
  PLACES,
  WHOLE_CARD,
  isAboutCard,
} from '../../model/facts.js';
import { waitingPath } from '../../model/graph.js';
import { grouped } from '../../model/grouped.js';
import { LANE_KEY, laneField } from '../../model/lanes.js';
import { isSameName } from '../../model/notation.js';
import { revisionOf } from '../../model/revision.js';
import { excerpt } from '../../model/text.js';
import { lettersOf } from '../../model/vocabulary.js';
import { type Work, STRIDE, map } from '../../model/work.js';
import { atItsLimit, workflowRefusal } from '../../workflow/enforcement.js';
import type { Edit } from '../context.js';
import { findCard } from '../find.js';
import { acceptanceNotesOf } from './edit.js';
import { destinationOf, putBack } from './put-back.js';
import { changeTo, describing } from './reversal.js';
import { revertExactly } from './revert-exactly.js';

/** What has happened since a write that undoing it would destroy, if anything. */
function* changedSince(
  edit: Edit,
  facts: readonly Fact[],
  places: readonly FormerPlace[],
): Work<string | null> {
  const written = new Set(facts.map(({ card }) => card));
  const isLost = (id: string): boolean => !edit.cards.get(id) || edit.cards.withName(id).length > 1;
  const lost = [...written, ...places.map(({ id }) => id)].find(isLost);
  if (lost !== undefined) return `${lost} is gone or there twice`;
  for (const [at, { card: id, part, before, after }] of facts.entries()) {
    if (at % STRIDE === STRIDE - 1) yield { doing: 'Checking' };
    const card = edit.cards.get(id);
    if (!card) continue;
    if (part === WHOLE_CARD) {
      if (after === null || revisionOf(card) !== revisionOf(after as Card))
        return `${id} has changed`;
      const tied = [...edit.cards.dependentsOf(card), ...edit.cards.subtasksOf(card)];
      const other = tied.find((each) => !written.has(each.id));
      if (other) return `${other.id} has been tied to ${id}`;
    } else if (part !== LANE && part !== PINNED && !isSameValue(partsOf(card).get(part), after)) {
      return `the ${labelOf(part)} of ${id} has changed`;
    } else if (part === 'blockedBy') {
      const returning = (before as string[]).filter((each) => !card.blockedBy.includes(each));
      const blockers = returning.flatMap((reference) => edit.cards.resolve(reference) ?? []);
      const looping = blockers.find((blocker) => waitingPath(blocker, card, edit.cards));
      if (looping) return `${looping.id} has come to wait for ${id}`;
    }
  }
  return null;
}

function planUndo(
  edit: Edit,
  facts: readonly Fact[],
  places: readonly FormerPlace[],
): Work<CardChange[]> {
  const byCard = grouped(facts, ({ card }) => card);
  const placeOf = new Map(places.map((place) => [place.id, place]));
  return map(new Set([...byCard.keys(), ...placeOf.keys()]), (id) => {
    const [card, own = [], place] = [edit.cards.get(id), byCard.get(id), placeOf.get(id)];
    const values = new Map(own.map(({ part, before }) => [part, before]));
    const after = card && !values.has(WHOLE_CARD) ? withParts(card, values) : undefined;
    return {
      ...changeTo(edit, card, after),
      ...destinationOf(edit, card, values.get(LANE), place),
    };
  });
}

function warnOfOtherLanes({ board, cards, warn }: Edit, facts: readonly Fact[]): void {
  for (const { card: id, part, before } of facts) {
    const card = part === LANE ? cards.get(id) : undefined;
    if (!card || lettersOf(placeNameOf(board.backing, card) ?? '') === lettersOf(textOf(before)))
      continue;
    warn(`${id} could not go back to the lane "${excerpt(textOf(before))}"`);
  }
}

/** To take back one's own move breaks no rule, but a worker cannot use the name of another for it. */
function requireOwnOrAllowed(edit: Edit, changes: readonly CardChange[]): void {
  const mover = edit.draft.actorOn(undefined);
  if (isSameName(mover.judgedAs, mover.name)) return;
  for (const change of changes) {
    const lane = change.lane ?? (change.after && laneField(change.after));
    const refused = workflowRefusal(edit, { ...change, lane }, mover, { passesLimit: true });
    if (refused) throw WorkflowError.fromJSON(refused.refusal);
  }
}

/** Others may have taken the room that the write left. A refusal drops what was staged. */
function* revertWithinLimits(edit: Edit, force: boolean, revert: Work): Work {
  const limited = force ? [] : edit.workflow.lanes.filter(({ limit }) => typeof limit === 'number');
  const before = limited.map((lane) => edit.countIn(lane));
  yield* revert;
  const full = limited.find(
    (lane, at) => edit.countIn(lane) > Math.max(before[at] ?? 0, lane.limit ?? 0),
  );
  if (!full) return;
  const [cause, hint] = [atItsLimit(full), `Move a card out of ${full.name}, or pass --force.`];
  throw new WorkflowError('lane_full', `that cannot be undone: ${cause}`, hint, {
    say: `${cause}.`,
  });
}

/** Prose that has changed again since stays as it is. */
function putNotesBack(edit: Edit, facts: readonly Fact[]): void {
  for (const fact of facts.filter(({ part }) => part === NOTES)) {
    const { id, before, after } = fact.before as FormerNotes;
    const card = edit.cards.get(id);
    if (!card || acceptanceNotesOf(edit, id) !== after) continue;
    const acceptanceNotes = { before: after, after: before };
    edit.draft.revert([{ kind: 'edited', before: card, after: { ...card }, acceptanceNotes }]);
  }
}

/** A move between two headings of one status changes no field, so the lane is shown as one. */
function withLaneShown(reversal: ReversalJson, moved: Fact | undefined): ReversalJson {
  if (!moved || reversal.changes.length > 0) return reversal;
  const lanes = { field: LANE_KEY, from: textOf(moved.after), to: textOf(moved.before) };
  return { ...reversal, changes: [lanes] };
}

export function* undo(edit: Edit, input: Parsed<'undo'>): Work<Results['undo']> {
  const { state, board, actor, draft } = edit;
  const { force = false } = input;
  const card = input.card === undefined ? undefined : findCard(edit, input.card).id;
  const write = yield* state.writes.findingLastBy(board.slug, actor, { write: input.write, card });
  if (!write) {
    const which = (input.write ?? card) === undefined ? 'recent' : 'such';
    const message = `${actor} has no ${which} write on board ${board.slug} to undo`;
    throw new WorkflowError('nothing_to_undo', message, 'To undo a write of another, give --as.');
  }
  const facts = write.facts.filter(isAboutCard);
  const places = (write.facts.find(({ part }) => part === PLACES)?.before ?? []) as FormerPlace[];
  const since = yield* changedSince(edit, facts, places);
  if (since !== null) {
    const message = `"${write.summary}" cannot be undone: ${since} since`;
    throw new WorkflowError('changed_since', message, 'Change it with a verb, or by hand.');
  }
  const changes = yield* planUndo(edit, facts, places);
  const { id, summary, at } = write;
  if (input.dry_run) return { summary, at, cards: yield* describing(edit, changes), write: id };
  draft.isUndoable = false;
  requireOwnOrAllowed(edit, changes);
  const { facts: all } = write;
  function* revert(): Work {
    if (yield* revertExactly(edit, all, changes, places)) return;
    yield* draft.reverting(changes);
    warnOfOtherLanes(edit, facts);
    yield* putBack(edit, places);
    putNotesBack(edit, all);
  }
  yield* revertWithinLimits(edit, force, revert());
  draft.add({ board: board.slug, type: 'undone', write: id });
  const shown = edit.workflow.definesLanes ? facts.filter(({ part }) => part === LANE) : [];
  const moves = new Map(shown.map((fact) => [fact.card, fact]));
  const reversals = yield* describing(edit, changes);
  const cards = reversals.map((each) => withLaneShown(each, moves.get(each.id)));
  return { summary, at, cards };
}
