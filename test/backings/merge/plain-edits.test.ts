// A side's edits to many cards are settled before the merge, which must not change its result.
import t from 'tap';
import { cuttingFile } from '../../../board/backings/markdown/merge/cut-versions.js';
import { mergingMarkdown } from '../../../board/backings/markdown/merge/merge-markdown.js';
import { withPlainEdits } from '../../../board/backings/markdown/merge/plain-edits.js';
import { readFiles } from '../../../board/backings/markdown/merge/read-markdown.js';
import { each } from '../../../board/backings/merge/versions.js';
import { atOnce } from '../../../board/model/work.js';
import { documentOf } from '../../bench/boards.js';
import { idOf } from '../../support/project.js';
import { Chance, SEED } from './chance.js';
import { editedAtRandom } from './random-edits.js';
import { DOCUMENT, Store, merged } from './stores.js';

const base = Store.of('sections', documentOf(120));
const raised = (store: Store) => store.edited(/Priority: [13]/g, 'Priority: 4');
const within = (number: number, text: string) => new RegExp(`(?<=## ${idOf(number)}[^#]*)${text}`);
const linked = (store: Store, from: number, to: number) =>
  store.edited(within(from, 'Labels'), `Blocked by: ${idOf(to)}\nLabels`);
const without = (store: Store, number: number) =>
  store.edited(new RegExp(`## ${idOf(number)}[^#]*`), '');

t.test('cards that one side edited are not read, whichever side it was', async (t) => {
  const relabelled = (store: Store) => store.edited(/(?<=Priority: 2\n)Labels: /g, 'Labels: q3, ');
  const sides = { base, ours: relabelled(base), theirs: raised(base) };
  t.equal(merged(base, sides.ours, sides.theirs).read(), raised(sides.ours).read());
  const bytes = each(sides, ({ files }) => files.get(DOCUMENT));
  const options = { layout: 'sections' } as const;
  const cut = atOnce(cuttingFile({ path: DOCUMENT, isArchive: false }, bytes, options.layout));
  const file = atOnce(withPlainEdits(cut, options));
  t.equal(atOnce(readFiles([file], options, true)).cards.length, 3, 'those at the two ends');
});

t.test('a card that both sides edited is still merged', async (t) => {
  const ours = base
    .edited(within(42, 'assignee: \\w+'), 'assignee: bo')
    .edited(within(82, 'Priority: 1'), 'Priority: 0');
  const cards = merged(base, ours, raised(base)).cards();
  t.match(cards.get(idOf(42)), { assignee: 'bo', priority: 4 });
  t.match(cards.get(idOf(82)), { priority: 4, comments: [{ body: /^Conflict/ }] });
});

t.test('an edit and a new link still beat a deletion', async (t) => {
  const ours = without(without(without(base, 42), 43), 83);
  const cards = merged(base, ours, linked(raised(base), 22, 83)).cards();
  const isKept = (number: number) => cards.get(idOf(number)) !== undefined;
  t.strictSame([42, 43, 83].map(isKept), [true, false, true]);
});

t.test('links of the two sides still close no cycle', async (t) => {
  const result = merged(base, linked(base, 83, 22), linked(raised(base), 22, 83));
  t.strictSame(result.problems(), []);
  t.strictSame(result.cards().get(idOf(22))?.blockedBy, [idOf(83)]);
});

t.test('a card that one side moved has the edit of the other', async (t) => {
  const [card] = new RegExp(`## ${idOf(42)}[^#]*`).exec(base.read())!;
  const ours = without(base, 42).edited(`## ${idOf(90)}`, `${card}## ${idOf(90)}`);
  t.equal(merged(base, ours, raised(base)).read(), raised(ours).read());
});

const ROUNDS = Number(process.env.ROUNDS ?? 25);
const FIELD_EDITS: readonly [RegExp, (word: string) => string][] = [
  [/^assignee: \w+/gm, (word) => `assignee: ${word}`],
  [/^Labels: /gm, (word) => `Labels: ${word}, `],
  [/^status: \w+/gm, () => 'status: done'],
  [/^Labels: .*\n\n/gm, (word) => `Labels: né\n\nDéjà vu — ${word}\n\n`],
];

/** A few changes of any kind, and one kind of edit to about every fifth card. */
function sideOf(start: Store, chance: Chance): Store {
  const store = editedAtRandom(start, chance, chance.below(3));
  const [pattern, edit] = chance.of(FIELD_EDITS);
  const edited = (found: string) => (chance.below(5) === 0 ? edit(chance.word()) : found);
  return store.write(store.read().replaceAll(pattern, edited));
}

t.test('random merges give the same bytes with and without plain edits', async (t) => {
  const start = Store.of('sections', documentOf(70));
  const options = { path: DOCUMENT, layout: 'sections' } as const;
  let settled = 0;
  for (let round = 0; round < ROUNDS; round += 1) {
    const chance = new Chance(`plain edits ${SEED} ${round}`);
    const sides = { base: start, ours: sideOf(start, chance), theirs: sideOf(start, chance) };
    const eol = chance.of(['\n', '\n', '\r\n']);
    const versions = each(
      sides,
      (side) => side.copy().write(side.read().replaceAll('\n', eol)).files,
    );
    const textWith = (settlesPlainEdits: boolean) =>
      new Store(
        'sections',
        new Map(atOnce(mergingMarkdown({ ...options, settlesPlainEdits }, versions))),
      ).text();
    t.equal(textWith(true), textWith(false), `seed ${SEED}, round ${round}`);
    const bytes = each(versions, (files) => files.get(DOCUMENT));
    const cut = atOnce(cuttingFile({ path: DOCUMENT, isArchive: false }, bytes, options.layout));
    const { base } = atOnce(withPlainEdits(cut, options)).blocks;
    if (base.some((block, at) => block !== cut.blocks.base[at])) settled += 1;
  }
  t.ok(settled > ROUNDS / 2, `${settled} merges had plain edits`);
});
