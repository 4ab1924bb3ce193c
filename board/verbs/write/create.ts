import { hash } from 'node:crypto';
import { type SplitBody, splitBody } from '../../backings/split-body.js';
import type { CardJson } from '../../contract/results.js';
import type { Parsed } from '../../contract/verbs.js';
import { highestKeys } from '../../held/history.js';
import { answersTo } from '../../model/card-set.js';
import { BLANK_CARD, type Card } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import { FIELDS, FIELD_NAMES } from '../../model/fields.js';
import { waitingPath } from '../../model/graph.js';
import { GROUP_KEY } from '../../model/groups.js';
import { isSubtaskKey, nextSubtaskKey, randomId } from '../../model/ids.js';
import { readLabelFlags } from '../../model/notation.js';
import { withOwnField } from '../../model/own-fields.js';
import type { Stage } from '../../model/status.js';
import { excerpt } from '../../model/text.js';
import { requireOpen } from '../../workflow/card-states.js';
import { admission } from '../../workflow/transition.js';
import type { Edit } from '../context.js';
import { findBlocker, findCard, findUnique, readPlace } from '../find.js';
import { presentCard } from '../present.js';
import { type GivenValues, withGivenValues } from './field-rules.js';
import { presentNow } from './targets.js';

function newId({ cards }: Edit, others: readonly Card[]): string {
  return randomId((id) => cards.withName(id).length > 0 || others.some((card) => card.id === id));
}

/** The next of the board's own series. One that a deleted card had would bring its history along. */
function idInSeries({ board, cards }: Edit): string | undefined {
  for (const id of board.backing.freeIds?.() ?? []) {
    if (cards.withName(id).length + board.runs.eventsOf(id, 1).length === 0) return id;
  }
  return undefined;
}

/** Includes the keys of deleted subtasks, or a reference to one would come to mean a new subtask. */
export function usedKeys({ cards, state, board }: Edit, head: Card): { key: string | null }[] {
  const subtasks = cards.subtasksOf(head);
  const inFamily = [head, ...subtasks].flatMap(({ blockedBy }) => blockedBy.filter(isSubtaskKey));
  const fromOthers = [...cards.referringTo(head)]
    .flatMap(({ blockedBy }) => blockedBy.filter((reference) => answersTo(head, reference)))
    .flatMap((reference) => /:(c\d{1,9})\W*$/i.exec(reference)?.[1] ?? []);
  const highest = highestKeys(state, board.slug).get(head.id) ?? [];
  return [...subtasks, ...[inFamily, fromOthers, highest].flat().map((key) => ({ key }))];
}

function newSubtasks(edit: Edit, head: Card, existing: readonly Card[], written: Card[]): Card[] {
  const all = [...existing];
  const used = written.length > 0 ? usedKeys(edit, head) : [];
  const firstFree = Number(nextSubtaskKey(used).slice(1));
  const byWrittenKey = new Map(existing.map((subtask) => [subtask.key, subtask.id]));
  for (const subtask of written) {
    const same = existing.find(({ title }) => title === subtask.title);
    const id = same?.id ?? newId(edit, [head, ...all]);
    const isNew = Number(subtask.key?.slice(1)) >= firstFree;
    const isKeyFree = isNew && all.every(({ key }) => key !== subtask.key);
    const key = isKeyFree ? subtask.key : nextSubtaskKey([...used, ...all, ...written]);
    if (!same) all.push({ ...subtask, id, key, subtaskOf: head.id, archived: head.archived });
    byWrittenKey.set(subtask.key ?? key, id);
  }
  const idOf = (reference: string): string =>
    (isSubtaskKey(reference) ? byWrittenKey.get(reference.toLowerCase()) : undefined) ??
    findCard(edit, reference).id;
  return all
    .slice(existing.length)
    .map((subtask) => ({ ...subtask, blockedBy: subtask.blockedBy.map(idOf) }));
}

/** The card with this body, and the subtasks that the body's Tasks list adds to `existing`. */
export function withBody(
  edit: Edit,
  card: Card,
  existing: readonly Card[],
  { body, acceptance, subtasks, problems }: SplitBody,
): { card: Card; additions: Card[] } {
  const [problem] = problems;
  if (problem !== undefined) {
    throw new WorkflowError('usage', `in the body's Tasks list: ${problem}`, 'Correct the body.');
  }
  if (card.subtaskOf !== null && subtasks.length > 0) {
    const hint = 'Use an Acceptance list in its body instead.';
    throw new WorkflowError('usage', 'a subtask cannot have subtasks of its own', hint);
  }
  return {
    card: { ...card, body, acceptance: acceptance ?? card.acceptance },
    additions: newSubtasks(edit, card, existing, subtasks),
  };
}

function findHead(edit: Edit, reference: string, blockers: readonly Card[]): Card {
  const head = findUnique(edit, reference);
  if (head.subtaskOf !== null) {
    const message = `${head.id} is a subtask, and cannot have subtasks of its own`;
    throw new WorkflowError('wrong_status', message, `Use --subtask-of ${head.subtaskOf}.`);
  }
  requireOpen(head);
  const waiting = blockers.find((blocker) => waitingPath(blocker, head, edit.cards));
  if (!waiting) return head;
  const message = `that would make a cycle: ${head.id} → its new subtask → ${waiting.id}`;
  throw new WorkflowError('cycle', message, 'Leave that --parent out.');
}

/** The first release hashed names with their marks, so its hashes may differ for the same request. */
const HASH_VERSION = '2:';

function hashOf(input: Parsed<'create'>): string {
  const given = Object.entries(input).filter(([, value]) => value !== undefined && value !== false);
  const sorted = given.toSorted(([a], [b]) => (a < b ? -1 : 1));
  return HASH_VERSION + hash('sha256', JSON.stringify(sorted));
}

/**
 * The card that an earlier request with this key made, if it is still on the board. Where there is no
 * hash to go by, as in another clone, the title has to do.
 */
function cardWithKey(edit: Edit, key: string, title: string, request: string): Card | undefined {
  const card = edit.cards.withIdempotencyKey(key);
  if (!card) return undefined;
  const first = edit.state.requests.withKey(edit.board.slug, key);
  const stored = first?.card === card.id ? first.hash : undefined;
  if (stored !== undefined && request.endsWith(stored)) return card;
  if (!stored?.startsWith(HASH_VERSION) && card.title === title) return card;
  const message = `the key "${excerpt(key)}" made ${card.id} from a different request`;
  throw new WorkflowError('key_mismatch', message, 'Use a new key for a new card.');
}

function placeFor(
  edit: Edit,
  { status, triage }: Parsed<'create'>,
): { to: Exclude<Stage, 'archived'>; lane?: string } {
  if (status === undefined) return { to: triage ? 'triage' : 'todo' };
  const { to, lane } = readPlace(edit, status);
  if (to !== 'archived' && !triage) return { to, lane };
  const message = triage
    ? '--status and --triage cannot both be given'
    : 'a new card cannot be archived';
  throw new WorkflowError('usage', message, 'Give one open status or lane.');
}

function givenValues(input: Parsed<'create'>): GivenValues {
  const { start_by: startBy, firm = false } = input;
  if (firm && !startBy) throw new WorkflowError('usage', '--firm needs a --start-by', 'Give one.');
  const flagged = FIELD_NAMES.flatMap((name) => {
    const { flag } = FIELDS[name];
    return flag ? [[name, input[flag.key]]] : [];
  });
  return {
    ...(Object.fromEntries(flagged) as GivenValues),
    name: input.readable_id,
    priority: input.priority,
    labels: readLabelFlags(input.label),
    idempotencyKey: input.idempotency_key,
    isMilestone: input.is_milestone || undefined,
    startBy: startBy && { ...startBy, isFirm: firm || startBy.isFirm },
  };
}

export function create(edit: Edit, input: Parsed<'create'>): CardJson {
  const { draft } = edit;
  const key = input.idempotency_key ?? null;
  const first = key === null ? undefined : cardWithKey(edit, key, input.title, hashOf(input));
  if (first) return presentCard(edit, first);

  const blockers = (input.parent ?? []).map((reference) =>
    findBlocker(edit, reference, { id: input.subtask_of ?? '', subtaskOf: null }),
  );
  const head = input.subtask_of === undefined ? null : findHead(edit, input.subtask_of, blockers);
  const { to, lane } = placeFor(edit, input);
  const blank: Card = {
    ...BLANK_CARD,
    id: (head ? undefined : idInSeries(edit)) ?? newId(edit, []),
    title: input.title,
    subtaskOf: head?.id ?? null,
    key: head && nextSubtaskKey(usedKeys(edit, head)),
    paused:
      input.no_start || to === 'paused' ? { by: edit.actor, reason: 'not started yet' } : null,
    blockedBy: [...new Set(blockers.map(({ id }) => id))],
  };
  if (head && input.group !== undefined) {
    throw new WorkflowError('usage', 'a subtask is in the group of its card', 'Leave --group out.');
  }
  const group =
    input.group !== undefined && edit.board.backing.groups?.takes(input.group)
      ? input.group
      : undefined;
  const grouped = withOwnField(
    blank,
    GROUP_KEY,
    group === undefined ? (input.group ?? null) : null,
  );
  const filled = withGivenValues(edit, grouped, givenValues(input));
  const { card, additions } = withBody(edit, filled, [], splitBody(input.body ?? ''));
  const status = to === 'paused' ? 'todo' : to;
  const place = { status, lane, group, force: input.force };
  draft.apply([admission(edit, [card, ...additions], place, draft.actorOn(undefined))]);
  if (key !== null) {
    const keyed = { key, card: card.id, hash: hashOf(input) };
    draft.add({ board: edit.board.slug, type: 'keyed', request: keyed });
  }
  return presentNow(edit, card.id);
}
