// `reorder` against `comment`, in each way to store a board.
import { idOf } from '../support/project.js';
import { BenchBoard } from './boards.js';
import { chosen, type Case, compare } from './measure.js';

const ROUNDS = 25;
const TARGET_SIZE = 10_000;

export function order(sizes = [TARGET_SIZE]): void {
  const stores = chosen('BACKING', ['markdown', 'lanes', 'files', 'sqlite']);
  for (const store of stores) {
    for (const size of sizes) {
      using board = new BenchBoard(size, store === 'lanes' ? 'files' : store);
      if (store === 'lanes') board.call('convert', '--to', 'markdown', '--layout', 'lanes');
      const target = size === TARGET_SIZE ? 1.1 : undefined;
      // Cards that are still to do, spread over the board.
      const cardOf = (round: number, step = 0) =>
        idOf((((round * 4 + step) * 7919) % Math.floor(size / 3)) * 3 + 1);
      const cases: Case[] = [
        { name: 'comment', run: (round) => board.call('comment', cardOf(round), 'Noted.') },
        {
          name: 'reorder --top',
          run: (round) => board.call('reorder', cardOf(round, 1), '--top'),
          target,
        },
        {
          name: 'reorder --after',
          run: (round) => board.call('reorder', cardOf(round, 2), '--after', cardOf(round, 3)),
          target,
        },
        { name: 'undo of that', run: () => board.call('undo') },
      ];
      compare(`reorder on ${size} cards, ${store}`, cases, ROUNDS);
    }
  }
}
