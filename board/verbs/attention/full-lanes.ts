// Lanes whose limits keep every dispatcher idle. It goes by the cards and the shared history, so
// every clone agrees.
import type { Card } from '../../model/card.js';
import type { Lane } from '../../model/lanes.js';
import { isLanding } from '../../model/offer.js';
import { counted } from '../../model/text.js';
import { atItsLimit, isFull } from '../../workflow/enforcement.js';
import { laneOf } from '../../workflow/lanes.js';
import { usualLane } from '../../workflow/position.js';
import { stepAfter, stepOf } from '../../workflow/steps.js';
import type { View } from '../context.js';
import type { Dispatchers } from './dispatchers.js';
import type { Need } from './need.js';

/** The lanes that the card's next run would start and end in. */
function lanesAhead(view: View, card: Card): (Lane | undefined)[] {
  const { workflow } = view;
  const step = stepOf(view, card);
  const start = step && step.stage !== 'todo' ? step : usualLane(workflow, 'running');
  const end = stepAfter(workflow, step) ?? usualLane(workflow, 'review');
  const ahead = card.status === 'review' ? [step] : [start, end, usualLane(workflow, 'done')];
  return ahead.filter((lane) => lane !== laneOf(view, card));
}

export function fullLaneNeeds(view: View, dispatchers: Dispatchers): Need[] {
  const { workflow, cards, board } = view;
  const full = new Set<Lane | undefined>(workflow.lanes.filter((lane) => isFull(view, lane)));
  if (full.size === 0) return [];
  const waiting = cards
    .all()
    .filter((card) => card.subtaskOf === null && !isLanding(card) && dispatchers.awaitedBy(card));
  // A run that is under way may make room.
  if (waiting.some(({ id }) => board.history.runsOf(id).at(-1)?.endedAt === null)) return [];
  const counts = new Map<Lane, number>();
  for (const card of waiting) {
    const lane = lanesAhead(view, card).find((each) => full.has(each));
    if (lane) counts.set(lane, (counts.get(lane) ?? 0) + 1);
  }
  return [...counts].map(([lane, count]) => ({
    kind: 'dispatcher',
    about: lane.name,
    reason: `${atItsLimit(lane)}, so no worker starts on ${counted(count, 'card')}; move a card out of it, or raise its limit`,
    since: null,
    next: ['workflow', 'board', '--lane', lane.name],
  }));
}
