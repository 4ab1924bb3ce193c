import assert from 'node:assert/strict';
import fc from 'fast-check';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { blocksOfText } from '../../../board/backings/markdown/cut.js';
import t, { type Test } from 'tap';
import {
  readHeading,
  readPlainHeading,
  type Block,
  firstLineIn,
  wholeLines,
} from '../../../board/backings/markdown/blocks.js';
import { contextFor } from '../../../board/backings/markdown/context.js';
import { ARCHIVE_FILE } from '../../../board/backings/markdown/lanes.js';
import { readPlainItem, readPlainSection } from '../../../board/backings/markdown/plain-card.js';
import { readCard } from '../../../board/backings/markdown/read-card.js';
import { headingLevel, scanLines } from '../../../board/backings/markdown/scan.js';
import { indentOf, readItemLine } from '../../../board/backings/markdown/syntax.js';
import { hostileLine, runs } from './hostile-text.js';

const { context } = contextFor([], {});

const github = remark().use(remarkGfm).freeze();

function scanned(lines: string[]): string[] {
  return scanLines(lines).flatMap((mark, at) =>
    mark === 'heading' ? `line ${at + 1} level ${headingLevel(lines, at)}` : [],
  );
}

function remarkHeadings(lines: string[]) {
  return github.parse(lines.join('\n')).children.filter((node) => node.type === 'heading');
}

/** Leaves out an underline below several lines, which is a rule after a paragraph to most people. */
function rendered(lines: string[]): string[] {
  return remarkHeadings(lines)
    .filter(({ position }) => position!.end.line - position!.start.line <= 1)
    .map(({ position, depth }) => `line ${position!.start.line} level ${depth}`);
}

/** Whether a bullet is indented two columns under an item whose text starts further right. */
function nestsLoosely(lines: string[]): boolean {
  let parent = '';
  return scanLines(lines).some((mark, at) => {
    if (mark === 'item') parent = lines[at]!;
    if (mark !== 'nested' || !readItemLine(lines[at]!)) return false;
    return indentOf(lines[at]!) < readItemLine(parent)!.contentColumn;
  });
}

const LINES = [
  ['# one', '## two', '###### six', '####### seven', '#', '#tag', '## closed ##', '\\## escaped'],
  ['', '', '', '', 'words', 'words', 'more words', '===', '---', '***', '- - -', '--'],
  ['- item', '* [ ] box', '1. one', '-   wide', '- # heading', '- ```', '> quote', '> # heading'],
  ['```', '```', '```js', '````', '~~~', '``` a ` b', '<!--', '-->', '<!-- c -->'],
].flat();

const line = fc
  .tuple(
    fc.constantFrom('', '', '', '', '', ' ', '  ', '   ', '    ', '\t'),
    fc.constantFrom(...LINES),
  )
  .map((pieces) => pieces.join(''));

t.test('the line scan finds the headings that remark finds', (t) => {
  fc.assert(
    fc.property(fc.array(line, { maxLength: 10, size: 'max' }), (lines) => {
      fc.pre(!scanLines(lines).includes('unclosed') && !nestsLoosely(lines));
      assert.deepEqual(scanned(lines), rendered(lines));
    }),
    runs(3000),
  );
  t.end();
});

t.test('where CommonMark would surprise an author, the scan differs from it', (t) => {
  const cases: [why: string, text: string, ours: number, remarks: number][] = [
    ['an unclosed fence hides nothing', '```\n# a', 1, 0],
    ['nor does an unclosed comment', '<!--\n# a', 1, 0],
    ['nor does other HTML', '<details>\n# a', 1, 0],
    ['%% hides what it encloses', '%%\n# a\n%%', 0, 1],
    ['a field above a rule is a field', 'status: todo\n---', 0, 1],
    ['two lines above a rule are a paragraph', 'one\ntwo\n---', 0, 1],
    ['two spaces nest a bullet under a number', '1. a\n  - b\n   # c', 0, 1],
    ['a no-break space is a space', '#\u00a0a', 1, 0],
  ];
  for (const [why, text, ours, remarks] of cases) {
    const lines = text.split('\n');
    t.same([scanned(lines).length, remarkHeadings(lines).length], [ours, remarks], why);
  }
  t.end();
});

const PLAIN_LINES = `## t_1a2b3c4d — Export invoices
status: running
assignee: @coder

Blocked by: t_9f8e7d6c, m-12
Priority: 2
Estimate: 5 days
Answers: two

Finance wants a file.


Every month.

### Acceptance

- [x] it opens
- [ ] totals match

### Result

Shipped.

### Comments

- 2026-12-25T09:00:00Z ada: Keep the tax column.
- 2026-02-28T09:00:00Z Bo Li: Note: done
`.split('\n');

const PLAIN_ITEM_LINES = `- [ ] Export invoices @coder #billing ^t-1a2b3c4d
  - Blocked by: t_9f8e7d6c, m-12
  - Labels: a
  - Estimate: 5 days
  - Results: two

  Finance wants a file.

  Every month.
  - Result: Shipped.
  - Comments
    - 2026-12-25T09:00:00Z ada: Keep the tax column.

`.split('\n');

type Reader = (text: string) => unknown;

function checkShortCut(t: Test, plain: string[], shortCut: Reader, full: Reader): void {
  const typed = fc.oneof(hostileLine, fc.constantFrom(...plain, '30', ' ', '#', ':'));
  const edit = fc.tuple(fc.nat(plain.length - 2), fc.nat(40), fc.nat(2), typed);
  let taken = 0;
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 3 }), (edits) => {
      const lines = [...plain];
      for (const [at, column, kind, text] of edits) {
        const old = lines[at]!;
        lines[at] = ['', text, old.slice(0, column) + text + old.slice(column + text.length)][
          kind
        ]!;
      }
      const quick = shortCut(lines.join('\n'));
      if (!quick) return;
      taken += 1;
      assert.deepEqual(quick, full(lines.join('\n')));
    }),
    runs(5000, 2500),
  );
  t.ok(taken > 1000, 'the short cut is taken often enough to be tested');
  t.end();
}

t.test('the short cut for plain cards reads what the full reader does', (t) => {
  const full: Reader = (text) =>
    readCard(wholeLines(text), null, false, contextFor([], { layout: 'sections' }).context);
  checkShortCut(t, PLAIN_LINES, (text) => readPlainSection(blocksOfText(text, 'sections')), full);
});

t.test('so does the short cut for plain list items', (t) => {
  const lane = { ...ARCHIVE_FILE, stage: 'paused' } as const;
  checkShortCut(
    t,
    PLAIN_ITEM_LINES,
    (text) => readPlainItem(text, lane, context),
    (text) => readCard(wholeLines(text), lane, true, context),
  );
});

t.test('a block that is cut as a plain card has a heading with one of our ids', (t) => {
  const blockOf = (text: string) => blocksOfText(`${text}\n`, 'sections')[0]!;
  const hasOurId = (block: Block) => readHeading(block, firstLineIn(block)).lead?.shape === null;
  checkShortCut(
    t,
    ['## t_1a2b3c4d — Export the invoices', 'status: todo', ''],
    (text) => blockOf(text).isPlainCard,
    (text) => hasOurId(blockOf(text)),
  );
});

t.test('the short cut for plain headings reads what the full reader does', (t) => {
  const firstLine = (text: string) => text.split(/[\r\n]/)[0]!;
  checkShortCut(
    t,
    ['## t_1a2b3c4d — Export the invoices', 'status: todo', ''],
    (text) => readPlainHeading(firstLine(text)),
    (text) => readHeading(blocksOfText(`${text}\n`, 'sections')[0]!, firstLine(text)),
  );
});
