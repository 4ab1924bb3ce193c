// Cards and runs as callers see them.
import type { LinkedJson, RunJson, ShowJson } from '../contract/reading-verbs.js';
import type { BriefCardJson, CardJson } from '../contract/results.js';
import { Records } from '../dispatch/records.js';
import type { FleetRun } from '../held/board-history.js';
import type { CardSet } from '../model/card-set.js';
import type { Card } from '../model/card.js';
import { instantOf } from '../model/dates.js';
import { dueStateOf } from '../model/due.js';
import { BLANK_FIELDS_JSON, type FieldsJson, assignFieldsJson } from '../model/fields.js';
import { isMilestone } from '../model/milestones.js';
import { isLanding } from '../model/offer.js';
import { revisionOf } from '../model/revision.js';
import { LANDER } from '../workflow/finish.js';
import { laneHeadingOf } from '../workflow/lanes.js';
import { blockerIds, statusOf } from '../workflow/readiness.js';
import { openRequestOn } from '../workflow/requests.js';
import type { View } from './context.js';

function parsed(json: string | null): unknown {
  return json === null ? null : JSON.parse(json);
}

const NO_SUBTASKS = { done: 0, total: 0 };

export function progressOf(card: Card, cards: CardSet): CardJson['progress'] {
  const all = cards.subtasksOf(card);
  if (all.length === 0) return NO_SUBTASKS;
  const count = (wanted: string): number => all.filter(({ status }) => status === wanted).length;
  return { done: count('done'), total: all.length - count('cancelled') };
}

export function presentBriefly(view: View, card: Card): BriefCardJson {
  const { cards, now } = view;
  const { all, open } = cards.membersOf(card);
  return {
    id: card.id,
    title: card.title,
    status: statusOf(card, cards, now),
    workflow_status: card.status,
    assignee: card.assignee,
    priority: card.priority,
    labels: card.labels,
    parents: blockerIds(card, cards),
    subtask_of: card.subtaskOf,
    key: card.key,
    progress: progressOf(card, cards),
    readable_id: card.name ?? card.alias,
    not_before: card.notBefore === null ? null : instantOf(card.notBefore),
    due: card.due === null ? null : instantOf(card.due),
    due_state: dueStateOf(card, view),
    members: isMilestone(card, cards)
      ? { closed: all.length - open.length, total: all.length }
      : null,
  };
}

let blankJson: FieldsJson | undefined;

/**
 * An object with these keys and then the fields' blank values. Copying an object that has all its
 * keys is ten times as quick as adding them, provided that V8 made it in one go, as from JSON.
 */
function blankJsonWith(keys: readonly string[]): FieldsJson {
  const own = Object.fromEntries(keys.map((key) => [key, null]));
  return JSON.parse(JSON.stringify({ ...own, ...BLANK_FIELDS_JSON })) as FieldsJson;
}

export function presentCard(view: View, card: Card): CardJson {
  const { board, cards } = view;
  const times = view.timesOf(card);
  const run = board.runs.holding(card);
  const brief = presentBriefly(view, card);
  const request = openRequestOn(view, card);
  const own = {
    id: card.id,
    title: card.title,
    body: card.body,
    status: brief.status,
    workflow_status: card.status,
    parents: brief.parents,
    waiting_on: card.waitingOn[0] ?? null,
    waiting_on_all: card.waitingOn,
    subtask_of: card.subtaskOf,
    key: card.key,
    progress: brief.progress,
    readable_id: brief.readable_id,
    acceptance: card.acceptance,
    archived: card.archived,
    result: card.result,
    milestone: cards.milestoneOf(card)?.id ?? null,
    members: brief.members,
    due_state: brief.due_state,
    created_by: times.createdBy,
    created_at: times.createdAt,
    started_at: times.startedAt,
    // A card can be reopened by hand while no owner is there to see it.
    completed_at: card.status === 'done' ? times.completedAt : null,
    run: run ? { id: run.id, status: 'running', started_at: run.startedAt } : null,
    landing: isLanding(card) || run?.actor === LANDER,
    request: request && { state: request.state, by: request.by, reason: request.reason },
    revision: revisionOf(card),
    lane: laneHeadingOf(view, card),
    group: view.groupsOf(card)[0] ?? null,
    fields: card.fields,
    source: board.backing.locate(card),
  };
  blankJson ??= blankJsonWith(Object.keys(own));
  const json = Object.assign({ ...blankJson }, own);
  assignFieldsJson(json, card);
  return json;
}

export function presentCards(view: View, cards: readonly Card[]): CardJson[] {
  return cards.map((card) => presentCard(view, card));
}

export function presentLink({ cards, now }: View, card: Card): LinkedJson {
  const { id, title, status } = card;
  return { id, title, status: statusOf(card, cards, now), workflow_status: status };
}

/** The workspace that the dispatcher has made for a card in this home, until `gc` removes it. */
export function workspaceOf({ state, board }: View, card: Card): ShowJson['workspace'] {
  const record = new Records(state).workspaces(board.slug).get(card.id);
  return record ? { path: record.path, branch: record.branch } : null;
}

export function presentRun(run: FleetRun): RunJson {
  return {
    id: run.id,
    task_id: run.card,
    profile: run.actor,
    status: run.outcome === 'completed' ? 'done' : (run.outcome ?? 'running'),
    outcome: run.outcome,
    summary: run.summary,
    metadata: parsed(run.metadata),
    due_at: run.dueAt ?? null,
    started_at: run.startedAt,
    ended_at: run.endedAt,
    claim_expires: run.endedAt === null && run.expiresAt !== null ? Math.ceil(run.expiresAt) : null,
    last_heartbeat_at: run.heartbeatAt,
    machine: run.machine,
    runner: run.runner,
    pool: run.pool,
    cost: run.cost,
    tokens: run.tokens,
    last_lines: run.lastLines,
  };
}
