import { readFileSync, writeFileSync } from 'node:fs';
import { BenchBoard } from './boards.js';
import { BARE_NODE, compare } from './measure.js';

export function calls(): void {
  using board = new BenchBoard(10_000);
  const editByHand = (round: number) => {
    const text = readFileSync(board.document, 'utf8');
    writeFileSync(board.document, text.replace(`${board.idFor(round)} — `, '$&Edited '));
  };
  const show = (round: number) => board.call('show', board.idFor(round));
  compare(
    'markdown, 10,000 cards',
    [
      BARE_NODE,
      { name: 'show', run: show, target: 1.5 },
      {
        name: 'comment',
        run: (round) => board.call('comment', board.idFor(round), 'A note'),
        target: 3,
      },
      { name: 'create', run: () => board.call('create', 'One more') },
      { name: 'list', run: () => board.call('list') },
      { name: 'show after a hand edit', before: editByHand, run: show },
    ],
    31,
  );
  const cold = {
    name: 'show with no owner up',
    before: () => board.call('stop'),
    run: show,
    target: 15,
  };
  compare('markdown, 10,000 cards', [BARE_NODE, cold], 15);
}
