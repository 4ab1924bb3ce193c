import type { BoardChange, HeldBoard } from './held-board.js';

/**
 * A part of the owner that works in the background. Services start in the order in which they are
 * listed, and close in reverse. Each has only the steps that it needs.
 */
export interface Service {
  /** What the log calls it. */
  readonly name: string;
  /** Whether it is in the middle of work, for which the owner has to stay. */
  readonly hasWork?: boolean;
  /** Whether it will have something to report or to time, for which an owner that may idle stays. */
  expectsWork?(): boolean;
  /** Whether a lease can run out. Only an owner that is up can tell sleep from its holder's silence. */
  hasLeases?(): boolean;
  start?(): void;
  /** A generation of a board has been opened, and has not been read yet. */
  attach?(board: HeldBoard): void;
  onChange?(board: HeldBoard, change: BoardChange): void;
  /** The generation is retired. Its files stay open until this resolves. */
  detach?(board: HeldBoard): Promise<void>;
  /** Called every two seconds, to find what raises no event. */
  patrol?(): void;
  close?(): void | Promise<void>;
}
