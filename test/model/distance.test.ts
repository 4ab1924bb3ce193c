import t from 'tap';
import { deltaBetween } from '../../board/model/delta/delta.js';
import { Distance } from '../../board/model/delta/distance.js';

const cardFile = (body) => [Buffer.from(`${JSON.stringify({ title: 'Desk', body }, null, 2)}\n`)];
const measure = (version, save) =>
  new Distance(deltaBetween(cardFile(version), cardFile(save))).measure();

const TYPED = { start: (word) => `${word} notes`, end: (word) => `notes ${word}` };

for (const [where, typed] of Object.entries(TYPED)) {
  t.test(`typing at the ${where} of a JSON string keeps the word beside it`, async (t) => {
    const fromBase = measure('notes', typed('new'));
    const fromRival = measure(typed('old'), typed('new'));
    t.strictSame([fromBase.wordsTyped, fromBase.wordsDeleted], [1, 0]);
    t.ok(fromBase.total < fromRival.total, 'the base is nearer than a text with another word');
  });
}
