import type { RunJson, ShowJson } from '../contract/results.js';
import type { Parsed } from '../contract/verbs.js';
import { isOpen } from '../model/card.js';
import { blockersOf } from '../model/graph.js';
import { statusOf } from '../model/readiness.js';
import type { View } from './context.js';
import { findCard } from './find.js';
import { presentCard, presentCards, presentRun } from './present.js';

const MOST_EVENTS = 200;

export function runs(view: View, { id }: Parsed<'runs'>): RunJson[] {
  return view.board.runs.of(findCard(view, id).id).map(presentRun);
}

export function show(view: View, { id }: Parsed<'show'>): ShowJson {
  const { board, cards, now } = view;
  const card = findCard(view, id);
  const task = presentCard(view, card);
  const children = cards.dependentsOf(card);
  const parents = blockersOf(card, cards);
  const members = cards
    .membersOf(card)
    .all.toSorted((a, b) => Number(isOpen(b)) - Number(isOpen(a)));
  return {
    task,
    parents: task.parents,
    children: children.map((child) => child.id),
    subtasks: presentCards(view, cards.subtasksOf(card)),
    comments: card.comments.map(({ author, body, createdAt }) => ({
      author,
      body,
      created_at: createdAt,
    })),
    events: board.runs.eventsOf(card.id, MOST_EVENTS).map((event) => ({
      kind: event.kind,
      actor: event.actor,
      payload: JSON.parse(event.payload ?? 'null') as Record<string, unknown> | null,
      run_id: event.run,
      created_at: event.at,
    })),
    runs: board.runs.of(card.id).map(presentRun),
    members: members.map((member) => member.id),
    linked: [...new Set([...parents, ...children, ...members])].map((other) => ({
      id: other.id,
      title: other.title,
      status: statusOf(other, cards, now),
      workflow_status: other.status,
    })),
  };
}
