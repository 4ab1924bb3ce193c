// A run's time counts from when a runner begins it. Until then its card was waiting.
import type { Job } from '../../dispatch/engine.js';
import type { DispatchHost } from '../../dispatch/host.js';
import { DISPATCHER } from '../../model/dispatcher-name.js';
import type { Draft } from '../../held/draft.js';

export function noteStart({ boards, log }: DispatchHost, job: Job): void {
  const board = boards.board(job.board);
  const startedAt = Math.floor(Date.now() / 1000);
  const run = (draft: Draft): void => {
    const open = board.runs.openOn(job.card);
    if (open?.id !== job.run || open.startedAt >= startedAt) return;
    const moved = { ...open, startedAt, dueAt: open.dueAt ?? open.startedAt };
    draft.isUndoable = false;
    draft.add({ board: job.board, type: 'run', run: moved });
  };
  board
    .write({ actor: DISPATCHER, run })
    .catch((error: unknown) => log.failure(`noting the start of ${job.card}`, error));
}
