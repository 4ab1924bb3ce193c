// A job may wait long for a runner, so what a round checked is checked again before it begins.
import type { DispatchHost } from '../../dispatch/host.js';
import type { Attempt } from '../../dispatch/records.js';
import { workerNamed } from '../../dispatch/settings.js';

/** Whether a job that has not begun must give its card back, for a later round to decide on. */
export function isOutdated({ workers, boards }: DispatchHost, attempt: Attempt): boolean {
  const { records, file } = workers;
  if (records.isDraining) return true;
  if (workerNamed(file.settings, attempt.worker)?.pool !== attempt.pool) return true;
  const backoff = records.workers.get(attempt.worker)?.backoff;
  if (backoff && attempt.startedAt <= backoff.from) return true;
  const { board } = boards.slot(attempt.board);
  const card = board?.cards.get(attempt.card);
  return Boolean(card && board?.budget.obstacleTo(card, Date.now() / 1000));
}

/** Whether one more worker stays within the caps. Jobs that wait are not among `running`. */
export function hasRoom(
  { workers }: DispatchHost,
  { board, repository }: Attempt,
  running: readonly Attempt[],
): boolean {
  const { max_parallel: cap, boards, repos } = workers.file.settings;
  const isBelow = (limit: number | null | undefined, counts: (each: Attempt) => boolean): boolean =>
    running.filter(counts).length < (limit ?? Infinity);
  const boardCap = new Map(Object.entries(boards)).get(board)?.max_parallel;
  return (
    running.length < cap &&
    isBelow(boardCap, (each) => each.board === board) &&
    (repository === null || isBelow(repos.max_running, (each) => each.repository === repository))
  );
}
