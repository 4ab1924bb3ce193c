import t from 'tap';
import { deltaBetween } from '../../board/model/delta/delta.js';
import { Distance } from '../../board/model/delta/distance.js';

const cardFile = (body) => [Buffer.from(`${JSON.stringify({ title: 'Desk', body }, null, 2)}\n`)];
const measure = (version, save) =>
  new Distance(deltaBetween(cardFile(version), cardFile(save))).measure();

for (const [where, typed] of [
  ['start', (word) => `${word} notes`],
  ['end', (word) => `notes ${word}`],
]) {
  t.test(
    `a word typed at the ${where} of a JSON string leaves its neighbour as it was`,
    async (t) => {
      const [fromBase, fromRival] = ['notes', typed('old')].map((each) =>
        measure(each, typed('new')),
      );
      t.strictSame([fromBase.wordsTyped, fromBase.wordsDeleted], [1, 0]);
      t.ok(
        fromBase.total < fromRival.total,
        'the base is nearer than a text with another word there',
      );
    },
  );
}
