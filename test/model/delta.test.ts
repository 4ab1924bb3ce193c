import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import t from 'tap';
import { joined } from '../../board/model/content.js';
import { unsharedSpans } from '../../board/model/delta/changed-spans.js';
import { MAX_DELTA_BYTES, applied, deltaBetween, inverted } from '../../board/model/delta/delta.js';

const line = fc.constantFrom('', ' ', '- [ ] One', '- [x] Two', 'é 日本', 'x'.repeat(700));
const lineEnd = fc.constantFrom('\n', '\n', '\r\n', '\r', '');
const text = fc.array(fc.tuple(line, lineEnd), { maxLength: 12 }).map((all) => all.flat().join(''));
/** Long enough to be shared as memory, and to be skipped by the search for equal bytes. */
const FILLERS = [0, 1, 2].map((part) =>
  Buffer.from(Array.from({ length: 1500 }, (_, at) => `line ${part} ${at}\n`).join('')),
);
const content = fc
  .array(
    fc.oneof(
      text.map((each) => Buffer.from(each)),
      fc.constantFrom(...FILLERS),
    ),
    { maxLength: 6 },
  )
  .map((slices) => slices as Buffer[]);

t.test('a delta leads from one text to the other and back, also once it is stored', async (t) => {
  const leadsBothWays = fc.property(content, content, (before, after) => {
    const delta = JSON.parse(JSON.stringify(deltaBetween(before, after)));
    return (
      joined(applied(before, delta)).equals(joined(after)) &&
      joined(applied(after, inverted(delta))).equals(joined(before))
    );
  });
  t.doesNotThrow(() => fc.assert(leadsBothWays, { seed: 1, numRuns: 300 }));
});

t.test('a delta holds only the lines that changed, and fits no other text', async (t) => {
  const [before, after] = ['One\nTwo\nThree\n', 'One\n2\nThree\n'].map((s) => [Buffer.from(s)]);
  const delta = deltaBetween(before, after)!;
  t.strictSame(delta, [{ at: 4, removed: 'Two\n', added: '2\n', above: 'One', below: 'Three' }]);
  t.throws(() => applied(after, delta), { message: /does not fit the text at byte 4/ });
  t.equal(deltaBetween(before, [Buffer.alloc(MAX_DELTA_BYTES + 1, 'x')]), null);
});

t.test('a delta is the same when the places of the changes are given', async (t) => {
  const old = Buffer.concat(FILLERS);
  const starts = [...old.toString().matchAll(/^/gm)].map(({ index }) => index);
  const edit = fc.record({ removed: fc.nat(2), added: fc.nat(2) });
  const isTheSame = fc.property(fc.array(edit, { maxLength: 40 }), (edits) => {
    const slices: Buffer[] = [];
    let kept = 0;
    for (const [at, { removed, added }] of edits.entries()) {
      slices.push(old.subarray(kept, starts[at * 100]), Buffer.from(`new ${at}\n`.repeat(added)));
      kept = starts[at * 100 + removed];
    }
    slices.push(old.subarray(kept));
    const copy = [Buffer.concat(slices)];
    const places = unsharedSpans([old], slices, 0);
    const searched = places.reduce((bytes, { from, to }) => bytes + to - from, 0);
    return (
      searched <= edits.length * 24 &&
      isDeepStrictEqual(deltaBetween([old], copy, places), deltaBetween([old], copy))
    );
  });
  t.doesNotThrow(() => fc.assert(isTheSame, { seed: 1, numRuns: 50 }));
});

t.test('a delta of many hunks leads both ways too, and fits no other text', async (t) => {
  const textWith = (word: string) => [
    Buffer.from(Array.from({ length: 300 }, (_, at) => `Card ${at}\n${word}\n`).join('')),
  ];
  const [before, after] = [textWith('é'), textWith('a longer line')];
  const delta = deltaBetween(before, after)!;
  t.equal(delta.length, 300);
  t.equal(joined(applied(before, delta)).toString(), after.toString());
  t.equal(joined(applied(after, inverted(delta))).toString(), before.toString());
  t.throws(() => applied(after, delta), { message: /does not fit/ });
});
