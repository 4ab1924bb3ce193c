// Finds the waits that can become findings, in a board's cards and on its disk.
import { existsSync, statSync, statfsSync } from 'node:fs';
import type { HeldBoard } from '../held/held-board.js';
import { blockedSince, inReviewSince, readySince } from '../held/waiting-since.js';
import type { Card, Instant } from '../model/card.js';
import { isLanding } from '../model/offer.js';
import { describeProblem } from '../model/problems.js';
import { hasOpenPull } from '../model/pull-state.js';
import { lateFrom, pendingStartBy } from '../model/schedule.js';
import { excerpt } from '../model/text.js';
import type { Wait, WaitKind } from '../model/waits.js';
import { LANDER } from '../workflow/finish.js';
import { hopelessWaitOf } from '../workflow/oddities.js';
import { statusOf } from '../workflow/readiness.js';
import type { BoardState } from '../workflow/workflow.js';

/** Past this many of one kind, one more finding stands for the rest, so `notify` is not flooded. */
const MOST_OF_A_KIND = 100;

export interface CardWaits {
  readonly waits: readonly Wait[];
  /** When the passing of time may next change them. */
  readonly until: Instant;
}

function about({ id, title }: Card, rest: string, since: Instant | null): Omit<Wait, 'kind'> {
  return { subject: id, title, message: `${id} (${excerpt(title, 40)}) ${rest}`, since };
}

function whyBlocked({ id, paused, waitingOn }: Card): string {
  if (!paused)
    return `waits for a reply to ${waitingOn.join(', ')}; run \`answer ${id} TEXT\` or \`unblock ${id}\``;
  const reason = paused.reason === null ? '' : ` (${excerpt(paused.reason, 120)})`;
  return `is paused${reason}; run \`unblock ${id}\` or \`cancel ${id}\``;
}

export function cardWaitsOf(
  board: HeldBoard,
  now: Instant,
  isDispatchable: (card: Card, board: BoardState) => boolean,
): CardWaits {
  const { cards } = board;
  const state = board.stateAt(now);
  const waits: Wait[] = [];
  const counts = new Map<WaitKind, number>();
  /** `describe` may be costly, and is not called for a wait that is only counted. */
  const add = (kind: WaitKind, describe: () => Omit<Wait, 'kind'>): void => {
    const count = (counts.get(kind) ?? 0) + 1;
    counts.set(kind, count);
    if (count <= MOST_OF_A_KIND) waits.push({ kind, ...describe() });
  };
  const broken = new Set<string | undefined>();
  for (const problem of board.problems()) {
    if (problem.severity !== 'error') continue;
    broken.add(problem.cardId);
    add(problem.code === 'stale_save' ? 'stale_save' : 'board_problem', () => ({
      subject: problem.cardId ?? problem.path,
      title: cards.get(problem.cardId ?? '')?.title,
      message: describeProblem(problem),
    }));
  }
  const runs = board.runs.open().filter(({ actor }) => actor === LANDER);
  const landing = new Map(runs.map(({ card, startedAt }) => [card, startedAt]));
  let until = cards.nextNotBefore(now);
  for (const card of cards.all()) {
    const status = card.subtaskOf === null ? statusOf(card, cards, now) : 'archived';
    const { id } = card;
    if (isLanding(card) || landing.has(id)) {
      const rest = `is approved and has not landed; \`why ${id}\` has the reason`;
      add('landing_waiting', () => about(card, rest, landing.get(id) ?? null));
      continue;
    }
    if (status === 'archived' || status === 'done') continue;
    if (status === 'blocked') {
      add('blocked_long', () => about(card, whyBlocked(card), blockedSince(board, card)));
    } else if (status === 'review') {
      const fix = `run \`complete ${id}\` or \`request-changes ${id} TEXT\``;
      const rest = hasOpenPull(card)
        ? `waits on its pull request; \`why ${id}\` has the reason`
        : `waits for a review; ${fix}`;
      add('review_waiting', () => about(card, rest, inReviewSince(board, card)));
    } else if (status === 'ready' && !broken.has(id) && isDispatchable(card, state)) {
      const rest = `is ready and has not been started; \`why ${id}\` has the reason`;
      add('ready_waiting', () => about(card, rest, readySince(board, card)));
    }
    const hopeless = status === 'ready' ? null : hopelessWaitOf(card, cards);
    if (hopeless !== null)
      add('blocker_cancelled', () => ({ subject: id, title: card.title, message: hopeless }));
    const startBy = pendingStartBy(card, () => board.runs.of(id));
    if (!startBy) continue;
    const late = lateFrom(startBy);
    const rest = `was to start by ${startBy.time}; see \`why ${id}\``;
    if (late > now) until = Math.min(until, late);
    else add('start_late', () => about(card, rest, late));
  }
  const message = `board ${board.slug} has over ${MOST_OF_A_KIND} of these, and only the first are followed`;
  for (const [kind, count] of counts) {
    if (count > MOST_OF_A_KIND) waits.push({ kind, subject: board.slug, message });
  }
  return { waits, until };
}

export function budgetWaits(board: HeldBoard, now: Instant): Wait[] {
  return board.budget
    .spent(now)
    .slice(0, MOST_OF_A_KIND)
    .map(({ card, reason, fix }): Wait => {
      const rest = `${reason}; ${fix.replace(/^./, (first) => first.toLowerCase()).slice(0, -1)}`;
      const wait = card
        ? about(card, `gets no new run, since ${rest}`, null)
        : { subject: board.slug, message: rest };
      return { kind: 'budget_spent', ...wait };
    });
}

const GIB = 1024 ** 3;
/** A disk that hovers at the threshold raises one finding, not one for each dip. */
const ROOM_TO_CLEAR = 1.25;

export function isFilling(free: number, size: number, wasFilling: boolean): boolean {
  return free < Math.min(size / 20, GIB) * (wasFilling ? ROOM_TO_CLEAR : 1);
}

/** One wait for each of the disks under these paths that is nearly full. */
export function diskWaits(paths: readonly string[], wasFilling: (path: string) => boolean): Wait[] {
  const existing = paths.filter(existsSync);
  const disks = new Map(existing.toReversed().map((path) => [statSync(path).dev, path]));
  return [...disks.values()].flatMap((path): Wait[] => {
    const { bavail, blocks, bsize } = statfsSync(path);
    if (!isFilling(bavail * bsize, blocks * bsize, wasFilling(path))) return [];
    const message = `the disk of ${path} is nearly full; free some space, as with \`gc\``;
    return [{ kind: 'disk_filling', subject: path, message }];
  });
}
