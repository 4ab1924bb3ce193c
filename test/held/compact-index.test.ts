import MiniSearch from 'minisearch';
import t from 'tap';
import { CompactIndex } from '../../board/held/compact-index.js';

t.test('it finds and scores as MiniSearch does, while documents come and go', async (t) => {
  const words = ['plan', 'plane', 'planet', 'annual', 'ship'];
  const options = { fields: ['text'] };
  const [compact, plain] = [new CompactIndex(options), new MiniSearch(options)];
  const held: { id: number; text: string }[] = [];
  let seed = 1;
  const below = (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
  for (let id = 1; id <= 1200; id += 1) {
    // The index grows, and then shrinks until its lists are packed again.
    if (held.length > 0 && below(10) < (id < 600 ? 3 : 7)) {
      const [gone] = held.splice(below(held.length), 1);
      for (const index of [compact, plain]) index.remove(gone);
    } else {
      const text = Array.from({ length: 4 }, () => words[below(words.length)]).join(' ');
      held.push({ id, text });
      for (const index of [compact, plain]) index.add({ id, text });
    }
    if (id % 100 > 0) continue;
    const found = (index: MiniSearch) =>
      JSON.stringify(words.map((word) => index.search(word, { prefix: true })));
    t.equal(found(compact), found(plain));
  }
});
