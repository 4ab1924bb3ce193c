import { BenchBoard } from './boards.js';
import { BARE_NODE, compare } from './measure.js';

export function backings(): void {
  for (const backing of ['files', 'sqlite']) {
    using board = new BenchBoard(10_000, backing);
    const show = (round: number) => board.call('show', board.idFor(round));
    const comment = (round: number) => board.call('comment', board.idFor(round), 'A note');
    compare(
      `${backing}, 10,000 cards`,
      [
        BARE_NODE,
        { name: 'show', run: show, target: 1.5 },
        { name: 'comment', run: comment, target: 1.7 },
        { name: 'create', run: () => board.call('create', 'One more') },
        { name: 'list', run: () => board.call('list') },
      ],
      31,
    );
    const cold = { name: 'show with no owner up', before: () => board.call('stop'), run: show };
    compare(`${backing}, 10,000 cards`, [BARE_NODE, cold], 7);
  }
}
