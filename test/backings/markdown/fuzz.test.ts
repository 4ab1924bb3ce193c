import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import type { Block } from '../../../board/backings/markdown/blocks.js';
import { cutBlocks, recuttingBlocks } from '../../../board/backings/markdown/cut.js';
import { atOnce } from '../../../board/model/work.js';
import { starterText } from '../../../board/backings/markdown/layout.js';
import type { Card, Family } from '../../../board/model/card.js';
import { WorkflowError } from '../../../board/model/errors.js';
import { WORKFLOW_STATUSES } from '../../../board/model/status.js';
import { LANE_SNIPPETS, SNIPPETS, hostileLine, manyLines, oneLine, runs } from './hostile-text.js';
import { MemoryDocument } from './memory-document.js';
import { newCard } from './open-board.js';

const layout = fc.constantFrom('sections', 'lanes');
const status = fc.constantFrom(...WORKFLOW_STATUSES);
const snippet = fc.constantFrom(...SNIPPETS, ...LANE_SNIPPETS, ...LANE_SNIPPETS);
const piece = fc.oneof({ arbitrary: snippet, weight: 2 }, hostileLine);

/** Unindented, since a heading or a moved item may have to go to the margin to stay what it is. */
function wordLines(bytes: Buffer): string[] {
  const lines = bytes.toString('latin1').split(/[\r\n]/);
  return lines.map((line) => line.replace(/^ +/, '')).filter((line) => !/^[\s\xc2]*$/.test(line));
}

function isSubsequence(part: string[], whole: string[]): boolean {
  let at = 0;
  return part.every((line) => (at = whole.indexOf(line, at) + 1) > 0);
}

t.test('any bytes are read, and a write to one card loses nothing else', (t) => {
  const stray = fc.uint8Array({ min: 1, maxLength: 4 }).map((bytes) => Buffer.from(bytes));
  const line = fc.tuple(piece, fc.constantFrom('\n', '\n', '\r\n', '\n\n')).map((p) => p.join(''));
  const content = fc
    .array(fc.oneof({ arbitrary: line.map((text) => Buffer.from(text)), weight: 20 }, stray))
    .map((pieces) => Buffer.concat([Buffer.from('# Board\n'), ...pieces]));
  fc.assert(
    fc.property(layout, content, fc.nat(), status, (layout, bytes, pick, status) => {
      const document = new MemoryDocument(bytes, { layout });
      assert.deepEqual(document.bytes(), bytes);
      const cards = document.families();
      const card = cards[pick % cards.length];
      if (!card) return;
      const text = document.text();
      const rest = Buffer.concat([text.subarray(0, card.start), text.subarray(card.end)]);
      const [head, ...subtasks] = card.family;
      const comments = [...head.comments, { author: 'ada', body: 'Hello.', createdAt: 0 }];
      const after: Family = [{ ...head, comments, ...(!head.archived && { status }) }, ...subtasks];
      const isBroken = document.problems().some(({ severity }) => severity === 'error');
      try {
        document.apply([{ before: card.family, after }]);
      } catch (error) {
        if (!(isBroken && error instanceof WorkflowError)) throw error;
        return assert.deepEqual(document.bytes(), bytes);
      }
      assert.ok(isSubsequence(wordLines(rest), wordLines(document.bytes())));
      const said = (families: Family[]) => families.map((each) => JSON.stringify(each)).toSorted();
      const fresh = new MemoryDocument(document.bytes(), { layout }).families();
      assert.deepEqual(
        said(fresh.map(({ family }) => family)),
        said(cards.map((each) => (each === card ? after : each.family))),
      );
    }),
    runs(300),
  );
  t.end();
});

t.test('cutting only around moved and typed lines gives the blocks of a full scan', (t) => {
  const shape = (blocks: Block[]) => blocks.map((b) => [b.length, b.kind, b.level, b.flaws]);
  const numbered = fc.nat(999).map((n) => `${n % 3 ? '- [ ]' : '###'} card ${n}`);
  const pieces = fc.array(fc.oneof({ arbitrary: numbered, weight: 6 }, piece), { minLength: 20 });
  const edit = fc.tuple(fc.nat(60), fc.nat(60), fc.option(piece, { freq: 2 }));
  fc.assert(
    fc.property(layout, pieces, fc.array(edit, { maxLength: 3 }), (layout, pieces, edits) => {
      const lines = pieces.join('\n').split('\n');
      const old = Buffer.from(`${lines.join('\n')}\n`);
      for (const [from, to, typed] of edits) {
        lines.splice(to, 0, ...(typed === null ? lines.splice(from, 1) : [typed]));
      }
      const next = Buffer.from(`${lines.join('\n')}\n`);
      const cut = (bytes: Buffer) => cutBlocks(bytes, { start: 0, end: bytes.length }, layout);
      const blocks = atOnce(recuttingBlocks(cut(old), old, next, layout));
      assert.deepEqual(shape(blocks), shape(cut(next)));
      assert.equal(new Set(blocks).size, blocks.length);
    }),
    runs(500),
  );
  t.end();
});

t.test('an edit to every other card keeps the blocks of the rest, and can pause', (t) => {
  const textWith = (word: string) =>
    Buffer.from(
      Array.from({ length: 4201 }, (_, at) => `## Card ${at}\n${at % 2 ? 'same' : word}\n`).join(
        '',
      ),
    );
  const [old, next] = [textWith('old'), textWith('new')];
  const before = cutBlocks(old, { start: 0, end: old.length }, 'sections');
  t.notOk(recuttingBlocks(before, old, next, 'sections').next().done);
  t.strictSame(
    atOnce(recuttingBlocks(before, old, next, 'sections')).map((block, at) => block === before[at]),
    before.map((_, at) => at % 2 === 1),
  );
  t.end();
});

t.test("another backing's cards fill a new document and read back the same", (t) => {
  const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { freq: 2 });
  // Without a time before it, only a short name is taken for an author.
  const comment = fc.oneof(
    fc.record({ author: maybe(oneLine), body: manyLines, createdAt: fc.nat() }),
    fc.record({
      author: maybe(fc.constant('Ada L')),
      body: manyLines,
      createdAt: fc.constant(null),
    }),
  );
  const content = fc.record(
    {
      title: oneLine,
      status,
      body: manyLines,
      paused: maybe(fc.record({ by: maybe(oneLine), reason: maybe(oneLine) })),
      comments: fc.array(comment, { maxLength: 2 }),
      fields: fc.dictionary(fc.constantFrom('Size', 'Result', 'Comments'), oneLine),
    },
    { requiredKeys: [] },
  );
  const idShape = fc.constantFrom('t_0000000N', 'APP-1N', '5ggylN', '#19N', 't00N', 'P11-1N', 'N');
  const card = fc.tuple(idShape, content, fc.boolean(), maybe(content));
  fc.assert(
    fc.property(layout, fc.array(card, { maxLength: 5 }), (layout, cards) => {
      const families = cards.map(([shape, own, archived, sub], at): Family => {
        const id = shape.replace('N', String(at));
        const alias = id.startsWith('t_') ? `VO-${at}` : null;
        const link = { subtaskOf: id, key: 'c1', archived };
        const subtaskId = ['t019.N', 'SUB-N', 't_5000000N'][at % 3]!.replace('N', String(at));
        const subtasks: Card[] = sub ? [newCard(subtaskId, 'Sub', { ...sub, ...link })] : [];
        return [newCard(id, 'Card', { ...own, alias, archived }), ...subtasks];
      });
      for (const isArchive of [false, true]) {
        const options = { layout, isArchive };
        const start = Buffer.from(isArchive ? '' : starterText(layout));
        const document = new MemoryDocument(start, options);
        document.apply(families.map((after) => ({ before: null, after })));
        const read = new MemoryDocument(document.bytes(), options).families();
        const said = (all: Family[]) => all.map((each) => JSON.stringify(each)).toSorted();
        assert.deepEqual(
          said(read.map(({ family }) => family)),
          said(families.filter(([head]) => head.archived === isArchive)),
        );
      }
    }),
    runs(100),
  );
  t.end();
});
