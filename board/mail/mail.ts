import type { Boards } from '../held/boards.js';
import type { Deadlines } from '../held/deadlines.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Surroundings } from '../held/surroundings.js';
import type { Wait } from '../model/waits.js';

export interface MailHost extends Pick<Surroundings, 'state' | 'log'> {
  readonly boards: Boards;
  readonly deadlines: Deadlines;
  /** Whether the process of this dispatched run may still be there. */
  isAtWork(run: number): boolean;
  /** What `waits` gives may have changed. */
  onChange(): void;
}

export class Mail {
  constructor(readonly host: MailHost) {}

  start(): void {}

  attach(_board: HeldBoard): void {}

  workerEnded(_run: number): void {}

  waits(): Wait[] {
    return [];
  }

  close(): void {}
}
