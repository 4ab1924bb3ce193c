import type { Boards } from '../held/boards.js';
import type { Deadlines } from '../held/deadlines.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Resources } from '../held/resources.js';
import type { Home } from '../home/paths.js';
import type { Card } from '../model/card.js';
import type { Respond } from '../socket/listener.js';
import type { PoolEngine } from './engine.js';
import type { Launcher } from './launcher.js';
import type { WorkerState } from './worker-state.js';

/** What the dispatcher needs of the owner. */
export interface DispatchHost extends Resources {
  readonly home: Home;
  readonly workers: WorkerState;
  readonly boards: Boards;
  readonly deadlines: Deadlines;
  /** Starts processes on this machine, and reads the logs of every engine's runs. */
  readonly launcher: Launcher;
  /** The script behind `supercode`. */
  readonly commandScript: string;
  /** The process of this run is gone, and its end is recorded. */
  onEnded(run: number): void;
  /** The variables that would give a worker the forge's token. */
  tokenVariables(): Promise<readonly string[]>;
  /** Answers a request as if it had come on the owner's socket. */
  readonly respond: Respond;
  /** Loads the engine for pools of runners. */
  poolEngine(requestRound: () => void): Promise<PoolEngine>;
  briefFor(board: HeldBoard, card: Card): string;
  /** Resolves once the board has been pulled and pushed. */
  publish(board: HeldBoard): Promise<unknown>;
}
