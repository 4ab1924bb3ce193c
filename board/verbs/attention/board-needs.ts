// The needs that no single card shows: a spent budget, and this home's findings.
import type { FindingJson } from '../../contract/dispatch-verbs.js';
import type { WaitKind } from '../../model/waits.js';
import type { View } from '../context.js';
import type { Need } from './need.js';

export function budgetNeeds({ board, now }: View, findings: readonly FindingJson[]): Need[] {
  return board.budget.spent(now).map(({ card, reason, fix }) => {
    const subject = card?.id ?? board.slug;
    const finding = findings.find((f) => f.kind === 'budget_spent' && f.subject === subject);
    return {
      kind: 'budget',
      about: card ?? board.slug,
      reason: `${reason}. ${fix}`,
      since: finding?.since ?? null,
      next: card ? ['workflow', 'runs', card.id] : ['workflow', 'report', '--since', '1d'],
    };
  });
}

const VERB_FOR: Partial<Record<WaitKind, string>> = {
  publish_late: 'sync',
  board_problem: 'check',
  stale_save: 'check',
  disk_filling: 'gc',
  engine_down: 'runners',
  no_runner: 'runners',
};

function nextFor({ kind, subject }: FindingJson, { cards, state }: View): string[] {
  const verb = VERB_FOR[kind];
  if (verb) return ['workflow', verb];
  if (kind === 'forge_failing') return ['workflow', 'forge', 'status'];
  if (cards.get(subject)) return ['workflow', 'why', subject];
  return state.messages.opening(subject) ? ['message', 'show', subject] : ['workflow', 'status'];
}

/** Leaves out the findings that say again what another kind of need does. */
export function findingNeeds(view: View, findings: readonly FindingJson[]): Need[] {
  const { cards, board } = view;
  const awaited = new Set(
    [...cards.waitingOnMail].flatMap(({ waitingOn }) => waitingOn.map((id) => id.toLowerCase())),
  );
  const isRepeated = ({ kind, subject }: FindingJson): boolean =>
    ['budget_spent', 'start_late'].includes(kind) ||
    awaited.has(subject) ||
    (['review_waiting', 'blocked_long'].includes(kind) && subject === board.slug);
  return findings
    .filter((finding) => !isRepeated(finding))
    .map((finding) => ({
      kind: 'finding',
      about: cards.get(finding.subject) ?? finding.subject,
      reason: finding.message,
      since: finding.since,
      next: nextFor(finding, view),
    }));
}
