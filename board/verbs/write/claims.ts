import type { Deadlines } from '../../held/deadlines.js';
import type { Draft } from '../../held/draft.js';
import type { HeldBoard } from '../../held/held-board.js';
import { dueAt } from '../../held/waiting-since.js';
import type { Card, Instant } from '../../model/card.js';
import { WorkflowError, attempt } from '../../model/errors.js';
import { isSameName } from '../../model/notation.js';
import { NOT_ENDED, type Run, newRun } from '../../model/run.js';
import type { LocalState } from '../../state/local-state.js';
import type { Target } from '../../workflow/workflow.js';
import type { Edit, Handlers } from '../context.js';
import { findTarget, requireRevision } from '../find.js';
import { nextToClaim } from '../read/next-card.js';
import { whereFilter } from '../where.js';
import { onCard, presentNow } from './targets.js';

const DEFAULT_TTL_S = 900;
const EXPIRED = 'the claim expired';

function expiryAfter(ttl: number | null): number | null {
  return ttl === null ? null : Date.now() / 1000 + ttl;
}

/** The run that a card had, for when a change that ended it is taken back. */
export function reopenedRun({ board, workers }: Edit, card: Card): Run | undefined {
  const run = board.runs.of(card.id).at(-1);
  // A worker's run stays ended: its process is gone or going.
  if (!run || run.endedAt === null || workers.wasDispatched(board.slug, run)) return undefined;
  return { ...run, ...NOT_ENDED, expiresAt: expiryAfter(run.ttl) };
}

function nextReady(edit: Edit, where: string | undefined, start: (card: Card) => Target): Card {
  const matches = whereFilter(edit, where, 'refuse');
  const next = nextToClaim(edit, edit.draft.actorOn(undefined), start, matches);
  if (next && 'refusal' in next) throw WorkflowError.fromJSON(next.refusal);
  if (next) return requireRevision(edit, next);
  const which = where === undefined ? 'ready card' : 'ready card that matches';
  const message = `no ${which} is unassigned or assigned to ${edit.actor}`;
  throw new WorkflowError('nothing_ready', message, 'Run `list` to see what the cards wait for.');
}

function namedCard(edit: Edit, id: string, where: string | undefined): Card {
  const matches = whereFilter(edit, where, 'refuse', 'all');
  const card = findTarget(edit, id);
  if (matches(card)) return card;
  const hint = 'Leave out the id to take a card that does.';
  throw new WorkflowError('not_ready', `${card.id} does not match the query`, hint);
}

function expireClaims(draft: Draft, by: number): void {
  const { board, runs, now } = draft.context;
  for (const run of runs.open()) {
    if (run.expiresAt === null || run.expiresAt > by) continue;
    const card = draft.cards.get(run.card);
    const isHeld = card && runs.holding(card)?.id === run.id;
    const returned = isHeld && attempt(() => draft.move(card, { to: 'released', reason: EXPIRED }));
    if (returned && 'done' in returned) continue;
    // The card is away or cannot be written. The run ends all the same, and says why.
    const summary = returned ? `${EXPIRED}, but ${returned.error.message}` : EXPIRED;
    draft.add({ board, type: 'run', run: { ...run, outcome: 'reclaimed', summary, endedAt: now } });
  }
}

/** Returns the cards whose claims have run out. A card with no run here is someone else's. */
export async function returnExpiredClaims(
  { state, deadlines }: { state: LocalState; deadlines: Deadlines },
  board: HeldBoard,
): Promise<void> {
  const now = deadlines.now() / 1000;
  if ((state.runs.nextExpiry(board.slug) ?? Infinity) > now) return;
  await board.write({ actor: 'supercode', run: (draft) => expireClaims(draft, now) });
}

/** Writes the claims' expiries to a board that stores them too, as a database does for Hermes. */
export function storeExpiries(draft: Draft): void {
  const { board, runs } = draft.context;
  for (const run of runs.open()) {
    const card = draft.cards.get(run.card);
    const isHeld = card && runs.holding(card)?.id === run.id;
    if (isHeld && run.expiresAt !== null) draft.add({ board, type: 'run', run });
  }
}

export const CLAIMING = {
  claim(edit, input) {
    const { draft, actor, board } = edit;
    const { id, where, force: passesLimit } = input;
    const ttl = input.ttl ?? (edit.isAtTerminal ? null : DEFAULT_TTL_S);
    const runId = board.runs.nextId();
    const start = (card: Card, due: Instant | null = null): Target => {
      const lease = { dueAt: due, ttl, expiresAt: expiryAfter(ttl) };
      const run: Run = { ...newRun(runId, card.id, actor, edit.now), ...lease };
      return { to: 'running', run, passesLimit };
    };
    const card = id === undefined ? nextReady(edit, where, start) : namedCard(edit, id, where);
    draft.move(card, start(card, dueAt(board, card, false)));
    return presentNow(edit, card.id);
  },
  heartbeat: (edit, { id, note }) =>
    onCard(edit, id, (card) => {
      const run = edit.runOn(card);
      if (!run) {
        const hint = `Run \`claim ${card.id}\` to take it.`;
        throw new WorkflowError('no_claim', `${card.id} has no claim in this home`, hint);
      }
      if (!isSameName(run.actor, edit.actor)) {
        const message = `${card.id} is claimed by ${run.actor}, not ${edit.actor}`;
        throw new WorkflowError('no_claim', message, 'Pass the same --as as `claim` got.');
      }
      const extended = { ...run, expiresAt: expiryAfter(run.ttl), heartbeatAt: edit.now };
      const payload = note ? { note } : undefined;
      edit.draft.add({ board: edit.board.slug, type: 'run', run: extended });
      edit.draft.note({ kind: 'heartbeat', before: card, after: card, payload });
    }),
} satisfies Handlers;
