// The verb that lists the runners, and what `why` says of a card's pool.
import type { Roster } from '../../cluster/owner/roster.js';
import { workerNamed } from '../../dispatch/settings.js';
import type { Obstacle, Order } from '../../dispatch/view.js';
import type { HeldBoard } from '../../held/held-board.js';
import type { Card } from '../../model/card.js';
import type { Handler, Services } from '../context.js';

export const runners: Handler<'runners'> = async (services, { warn }) => {
  const roster = await services.roster();
  if (!roster) {
    warn(`${services.home.dispatchSettings} names no engine, so workers run on this machine only`);
    return [];
  }
  await roster.catchUp();
  const doubt = roster.doubt();
  if (doubt) warn(doubt);
  return roster.runners();
};

/** Adds the state of its pool to the obstacle of a card that is next for a worker with one. */
export function withPool(
  { dispatcher }: Services,
  roster: Roster | null,
  { board, card, order }: { board: HeldBoard; card: Card; order: Order | undefined },
  obstacle: Obstacle,
): Obstacle {
  const { records, settings, processes } = dispatcher;
  const attempt = records.attemptOf(board.runs.openOn(card.id)?.id);
  if (!roster || (attempt ? attempt.role === 'land' || records.hasBegun(attempt) : !order))
    return obstacle;
  const usual = card.status === 'review' ? settings.reviewer : card.assignee;
  const name = attempt?.worker ?? (order?.kind === 'start' ? order.worker.name : usual);
  const pool = workerNamed(settings, name ?? settings.default_worker)?.pool;
  const hold = pool && roster.obstacleTo(pool);
  if (attempt?.pool !== undefined) {
    const reason = `it waits for a runner of pool ${attempt.pool}`;
    return processes.waitOf(attempt) ?? (hold || { reason, fix: '`runners` lists them.' });
  }
  if (!hold || attempt) return obstacle;
  return { reason: `${obstacle.reason}; ${hold.reason}`, fix: `${obstacle.fix} ${hold.fix}` };
}
