// What `init` says of how a board is read: its cards, its lanes and groups, and what is left out.
import type { Backing } from '../../backings/backing.js';
import { withStore } from '../../backings/copy.js';
import type { BoardConfig } from '../../backings/descriptor.js';
import { BACKINGS, workflowFileOf } from '../../backings/index.js';
import { lanesDefinedAt } from '../../backings/workflow-file/look.js';
import type { InitJson, PlaceJson } from '../../contract/home-verbs.js';
import type { Card } from '../../model/card.js';
import { grouped } from '../../model/grouped.js';
import type { Problem } from '../../model/problems.js';
import { statusOf } from '../../workflow/readiness.js';
import { presentProblems } from '../read/check.js';
import { countByStatus, topLevel } from '../read/stats.js';

const EXAMPLES = 3;
/** A board with no more cards than this is shown whole. */
const FEW_CARDS = 20;
const UNREAD_CODES: ReadonlySet<string> = new Set([
  'unread_task',
  'loose_checkbox',
  'plain_heading',
  'unknown_status',
]);

type Reading = Pick<
  InitJson,
  'cards' | 'by_status' | 'unplaced' | 'unread' | 'prose' | 'lanes' | 'groups'
>;

const NOTHING_READ: Reading = {
  cards: 0,
  by_status: {},
  unplaced: [],
  unread: [],
  prose: [],
  lanes: [],
  groups: [],
};

export function readingOf(backing: Backing, problems: readonly Problem[]): Reading {
  const cards = topLevel(backing.cards);
  const now = Date.now() / 1000;
  const placeOf = (name: string, status: string | null, own: readonly Card[] = []): PlaceJson => {
    const examples = own.slice(0, cards.length > FEW_CARDS ? EXAMPLES : FEW_CARDS).map((card) => ({
      id: card.id,
      title: card.title,
      status: statusOf(card, backing.cards, now),
      workflow_status: card.status,
    }));
    return { name, status, cards: own.length, examples };
  };
  const byLane = grouped(cards, (card) => backing.lanes?.laneOf(card));
  const lanes = new Map(backing.lanes?.all().map(({ name, stage }) => [name, stage]));
  const pathOf = (card: Card): string =>
    backing.groups?.groupsOf(card).toReversed().join(' › ') ?? '';
  const byGroup = grouped(
    cards.filter((card) => pathOf(card) !== '' || !backing.lanes?.laneOf(card)),
    pathOf,
  );
  return {
    cards: cards.length,
    by_status: countByStatus(cards, backing.cards, now),
    unplaced: presentProblems(problems.filter(({ code }) => code === 'unknown_lane')),
    unread: presentProblems(problems.filter(({ code }) => UNREAD_CODES.has(code))),
    prose: presentProblems(backing.proseLists?.() ?? []),
    lanes: [...lanes].map(([name, stage]) => placeOf(name, stage, byLane.get(name))),
    groups: [...byGroup].map(([name, own]) => placeOf(name, null, own)),
  };
}

/** Reads a store that no board may hold yet, and changes nothing. */
export function previewOf(config: BoardConfig): Reading {
  if (!BACKINGS[config.backing].readsWithoutWriting) return NOTHING_READ;
  const defined = lanesDefinedAt(workflowFileOf(config));
  return withStore({ ...config, defined }, 'preview', (backing) =>
    readingOf(backing, backing.problems()),
  );
}
