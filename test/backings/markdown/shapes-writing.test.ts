import t, { type Test } from 'tap';
import { mergingMarkdown } from '../../../board/backings/markdown/merge/merge-markdown.js';
import { atOnce } from '../../../board/model/work.js';
import type { LayoutOptions } from '../../../board/backings/markdown/settings.js';
import type { Card } from '../../../board/model/card.js';
import { type OpenBoard, boardOf, newCard } from './open-board.js';

const ID = '^t-00000001';
const NEW = newCard('t_00000009', 'New');
const ADDED = 'New ^t-00000009';

const summaryOf = ({ cards }: OpenBoard) =>
  cards.map(({ id, status, title }) => `${id} ${status} ${title}`);

/** The text after a write, which a clone with only the file must read as the writer does. */
function written(
  t: Test,
  text: string,
  write: (board: OpenBoard) => void,
  options: LayoutOptions = {},
): string {
  const board = boardOf(t, text, options);
  write(board);
  t.strictSame(board.view(), board.freshView());
  const named = (each: OpenBoard) => each.cards.map(({ status, title }) => `${status} ${title}`);
  t.strictSame(named(boardOf(t, board.text(), {})), named(board), 'a clone reads the same');
  return board.text();
}

const TABLE = '| ID | Task | Status |\n|---|---|---|\n';

/** Each case is a rule, the text, a change to the card `Oil`, and the text after it. */
const CHANGES: [rule: string, before: string, patch: Partial<Card>, after: string][] = [
  [
    'a status in a form is rewritten where it stands',
    `## Step 1: Swab\n\n**Goal**: clean\n**Status**: Complete\n\n## Oil ${ID}\n\n**Goal**: shine\n**Status**: Not started\n`,
    { status: 'done' },
    `## Step 1: Swab\n\n**Goal**: clean\n**Status**: Complete\n\n## Oil ${ID}\n\n**Goal**: shine\n**Status**: Complete\n`,
  ],
  [
    "a new lane is named in the file's language",
    `## À faire\n\n- [ ] Oil ${ID}\n\n## Terminé\n`,
    { status: 'running' },
    `## À faire\n\n## En cours\n\n- [ ] Oil ${ID}\n\n## Terminé\n`,
  ],
  [
    "a tick is the file's own",
    `* [X] Swab\n* [ ] Oil ${ID}\n`,
    { status: 'done' },
    `* [X] Swab\n* [X] Oil ${ID}\n`,
  ],
  [
    'so is the sign for work under way',
    `- [~] Swab\n- [ ] Oil ${ID}\n`,
    { status: 'running' },
    `- [~] Swab\n- [~] Oil ${ID}\n`,
  ],
  [
    'a plain list strikes what is done',
    `# TODO\n\n- ~~Swab~~\n- Oil ${ID}\n`,
    { status: 'done' },
    `# TODO\n\n- ~~Swab~~\n- ~~Oil~~ ${ID}\n`,
  ],
  [
    'a stroke goes when the card is reopened',
    `# TODO\n\n- Swab\n- ~~Oil~~ ${ID}\n`,
    { status: 'todo' },
    `# TODO\n\n- Swab\n- Oil ${ID}\n`,
  ],
  [
    'a list of emoji gets an emoji',
    `# TODO\n\n- ✅ Swab\n- ⬜ Oil ${ID}\n`,
    { status: 'done' },
    `# TODO\n\n- ✅ Swab\n- ✅ Oil ${ID}\n`,
  ],
  [
    "a mark is copied without another card's date",
    `# TODO\n\n- Swab (done) 2027-01-05\n- Oil ${ID}\n`,
    { status: 'done' },
    `# TODO\n\n- Swab (done) 2027-01-05\n- Oil (done) ${ID}\n`,
  ],
  [
    'a status line has the indent and the word of the others',
    `- [ ] Swab\n\t- status: WIP\n- [ ] Oil ${ID}\n`,
    { status: 'running' },
    `- [ ] Swab\n\t- status: WIP\n- [ ] Oil ${ID}\n\t- status: WIP\n`,
  ],
  [
    'a cell is spelled as in the other rows',
    `${TABLE}| B-1 | Swab | ✅ Shipped |\n| B-2 | Oil | Todo |\n`,
    { status: 'done' },
    `${TABLE}| B-1 | Swab | ✅ Shipped |\n| B-2 | Oil | ✅ Shipped |\n`,
  ],
  [
    'a card stays in its callout',
    `> [!todo] Monday\n> - [ ] Oil ${ID}\n> - [ ] Swab\n`,
    { status: 'running' },
    `> [!todo] Monday\n> - [ ] Oil ${ID}\n>   - status: running\n> - [ ] Swab\n`,
  ],
  [
    'and under its bullet',
    `- Deck\n  - [ ] Oil ${ID}\n  - [ ] Swab\n`,
    { status: 'done' },
    `- Deck\n  - [x] Oil ${ID}\n  - [ ] Swab\n`,
  ],
  [
    'no lane is planted among topics',
    `## Hull\n\n- [ ] Oil ${ID}\n\n## Testing notes\n\n- [x] Swab\n\n## Rig\n\n- [ ] Tar\n`,
    { status: 'review' },
    `## Hull\n\n- [ ] Oil ${ID}\n  - status: review\n\n## Testing notes\n\n- [x] Swab\n\n## Rig\n\n- [ ] Tar\n`,
  ],
  [
    'a lane in another language is used, not doubled',
    `## À faire\n\n- Oil ${ID}\n\n## Fait\n\n- Swab\n`,
    { status: 'done' },
    `## À faire\n\n## Fait\n\n- Swab\n- Oil ${ID}\n`,
  ],
];

t.test('a change is written in the manner of the file', (t) => {
  const saves = [
    (text: string) => text,
    (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  ];
  for (const [rule, before, patch, after] of CHANGES) {
    for (const saved of saves) {
      const text = written(t, saved(before), (board) => board.set('Oil', patch));
      t.equal(text, saved(after), rule);
    }
  }
  t.end();
});

t.test('a new card takes the shape of the others, where work is still open', (t) => {
  const cases: [rule: string, before: string, after: string, group?: string][] = [
    [
      'not in a finished phase',
      '## Phase 1\n\n+ [x] Swab\n\n## Phase 2\n\n+ [ ] Oil\n\n## Phase 3\n\n+ [x] Tar\n',
      `## Phase 1\n\n+ [x] Swab\n\n## Phase 2\n\n+ [ ] Oil\n+ [ ] ${ADDED}\n\n## Phase 3\n\n+ [x] Tar\n`,
    ],
    [
      'unless it is asked for, by the start of its name',
      '## Phase 1: Hull\n\n- [x] Swab\n\n## Phase 2: Rig\n\n- [ ] Oil\n',
      `## Phase 1: Hull\n\n- [x] Swab\n- [ ] ${ADDED}\n\n## Phase 2: Rig\n\n- [ ] Oil\n`,
      'phase 1',
    ],
    [
      'a new group is a heading like the others',
      '# Boat\n\n### Hull\n\n- [ ] Swab\n',
      `# Boat\n\n### Hull\n\n- [ ] Swab\n\n### Rig\n\n- [ ] ${ADDED}\n`,
      'Rig',
    ],
    ['a plain item', '# TODO\n\n* Swab\n* Oil\n', `# TODO\n\n* Swab\n* Oil\n* ${ADDED}\n`],
    ['the next number', '# TODO\n\n1. Swab\n2. Oil\n', `# TODO\n\n1. Swab\n2. Oil\n3. ${ADDED}\n`],
    ['under a bullet', '- Deck\n\t- [ ] Oil\n', `- Deck\n\t- [ ] Oil\n\t- [ ] ${ADDED}\n`],
  ];
  for (const [rule, before, after, group] of cases) {
    const text = written(t, before, (board) => board.write({ before: null, after: [NEW], group }));
    t.equal(text, after, rule);
  }
  const row = newCard('B-2', 'New');
  t.equal(
    written(t, `${TABLE}| B-1 | Swab | To do |\n`, (board) => board.add(row)),
    `${TABLE}| B-1 | Swab | To do |\n| B-2 | New | To do |\n`,
    'a row',
  );

  const finished = boardOf(t, '## Phase 1\n\n- [x] Swab\n\n## Phase 2\n\n- [x] Oil\n', {});
  finished.add(NEW);
  t.strictSame(finished.backing.groups.groupsOf(finished.card('New')), [], 'every phase is over');
  t.end();
});

t.test('a write that would change how the rest is read pins the reading', (t) => {
  const remove = (title: string) => (board: OpenBoard) =>
    board.write({ before: board.family(title), after: null });
  const cases: [rule: string, text: string, write: (board: OpenBoard) => void, pin: RegExp][] = [
    [
      'the last checkbox goes, and the notes stay prose',
      '# Boat\n\n## Hull\n\n- [ ] Oil\n\n## Timber\n\n- Larch is light\n- Oak is strong\n',
      remove('Oil'),
      /"reads":\[\]/,
    ],
    [
      'the last topic is emptied, and a status word stays a topic',
      '# Boat\n\n## Hull\n\n- [ ] Oil\n\n## Backlog\n\n- [ ] Swab\n',
      remove('Oil'),
      /"groups":\["Backlog"\]/,
    ],
  ];
  for (const [rule, text, write, pin] of cases) {
    const others = summaryOf(boardOf(t, text, {})).filter((line) => !line.endsWith('Oil'));
    const after = written(t, text, write);
    t.match(/<!-- supercode: .* -->/.exec(after)?.[0], pin, rule);
    const withoutIds = (lines: string[]) => lines.map((line) => line.replace(/^\S+/, ''));
    t.strictSame(withoutIds(summaryOf(boardOf(t, after, {}))), withoutIds(others));
  }

  const mixed = `- [ ] Oil ${ID}\n\n## Timber\n\n- Larch\n`;
  const tick = (board: OpenBoard) => board.set('Oil', { status: 'done' });
  t.match(
    written(t, mixed, tick, { layout: 'lanes', cards: 'items' }),
    /<!-- supercode: {"cards":"items"} -->/,
    'a setting that only this clone has',
  );
  t.notMatch(written(t, mixed, tick), 'supercode', 'no other write adds one');
  t.end();
});

t.test("a new id follows the file's series, above every one that is mentioned", (t) => {
  const next = (board: OpenBoard) => board.backing.freeIds()[Symbol.iterator]().next().value;
  const cases: [rule: string, text: string, id: string | undefined][] = [
    ['headings', '## APP-9 — a\nstatus: todo\n\n## APP-12a — b\nstatus: todo\n', 'APP-13'],
    ['zeros', '- [ ] T001 a\n- [ ] T009 b\n', 'T010'],
    ['rows', `${TABLE}| B-07 | Swab | todo |\n`, 'B-08'],
    ['a link to a card that is gone', '## APP-1 — a\nstatus: todo\nBlocked by: app-40\n', 'APP-41'],
    [
      'a longer prefix is another series',
      '## APP-1 — a\nstatus: todo\n\nSee WEBAPP-70.\n',
      'APP-2',
    ],
    ["another tracker's numbers", '- [ ] #190 a\n- [ ] #191 b\n', undefined],
    ['one id among many titles', '- [ ] APP-1: a\n- [ ] b\n- [ ] c\n- [ ] d\n', undefined],
  ];
  for (const [rule, text, id] of cases) t.equal(next(boardOf(t, text, {})), id, rule);

  const board = boardOf(t, '## APP-1 — a\nstatus: todo\n\n## APP-2 — b\nstatus: done\n');
  board.set('APP-2', { archived: true });
  t.notMatch(board.text(), 'APP-2');
  t.equal(next(board), 'APP-3', 'an archived card');
  t.end();
});

t.test('two clones that take the same number keep both cards', (t) => {
  const shapes: Record<string, (id: string, title: string, blocker?: string) => string> = {
    headings: (id, title, blocker) =>
      `## ${id} — ${title}\nstatus: todo\n${blocker ? `\nBlocked by: ${blocker}\n` : ''}\n`,
    items: (id, title, blocker) =>
      `- [ ] ${id}: ${title}\n${blocker ? `  - Blocked by: ${blocker}\n` : ''}`,
  };
  for (const [shape, card] of Object.entries(shapes)) {
    const merged = (ours: string, theirs: string): string[] => {
      const base = card('APP-1', 'Loft') + card('APP-2', 'Plank');
      const files = (more: string) => new Map([['BOARD.md', Buffer.from(base + more)]]);
      const versions = { base: files(''), ours: files(ours), theirs: files(theirs) };
      const text = atOnce(mergingMarkdown({ path: 'BOARD.md' }, versions)).get('BOARD.md')!;
      return boardOf(t, text, {})
        .cards.slice(2)
        .map(({ id, title, blockedBy }) => [id, title, ...blockedBy].join(' '))
        .toSorted();
    };
    t.strictSame(
      merged(
        card('APP-3', 'Ours') + card('APP-4', 'After ours', 'APP-3'),
        card('APP-3', 'Theirs', 'APP-1'),
      ),
      ['APP-3 Theirs APP-1', 'APP-4 After ours APP-5', 'APP-5 Ours'],
      `${shape}: the published card keeps the number, and our links follow ours`,
    );
    t.strictSame(
      merged(
        card('APP-3', 'Ours') + card('APP-4', 'Edit app-3.md', 'app-3'),
        card('APP-3', 'Theirs'),
      ),
      ['APP-3 Theirs', 'APP-4 Edit app-3.md APP-5', 'APP-5 Ours'],
      `${shape}: so does a link in another letter case, but not a file's name`,
    );
    t.strictSame(
      merged(card('APP-3', 'Same'), card('APP-3', 'Same') + card('APP-4', 'More')),
      ['APP-3 Same', 'APP-4 More'],
      `${shape}: one card that both have is not doubled`,
    );
  }
  t.end();
});

t.test('a write to one card of a series leaves the others cards', (t) => {
  const comments = [{ author: 'ada', body: 'Hello.', createdAt: 0 }];
  const stages = '## Stage 1: Oil\n\n### Plan\n\n- a\n\n## Stage 2: Swab\n\n### Plan\n\n- b\n';
  const numbers = '## May\n\n1. Loft\n2. Oil\n\n## June\n\n3. Swab\n\nBring:\n\n- tea\n';
  for (const [text, patch, titles] of [
    [stages, { comments }, ['Stage 1: Oil', 'Stage 2: Swab']],
    [stages, { archived: true, status: 'done' }, ['Stage 2: Swab']],
    [numbers, { archived: true, status: 'done' }, ['Loft', 'Swab']],
  ] as const) {
    const board = boardOf(t, text, {});
    board.set(board.cards.find(({ title }) => title.endsWith('Oil'))!.id, patch);
    t.strictSame(
      boardOf(t, board.text(), {}).cards.map(({ title }) => title),
      titles,
    );
  }
  t.end();
});

t.test('a row and a heading with an id take subtasks', (t) => {
  for (const text of [
    `${TABLE}| APP-1 | Oil | todo |\n| APP-2 | Swab | todo |\n`,
    '## Todo\n\n### APP-1: Oil\n\n### APP-2: Swab\n\n## Done\n',
  ]) {
    const board = boardOf(t, text, {});
    const before = board.family('APP-1');
    board.write({ before, after: [...before, { ...NEW, subtaskOf: 'APP-1', key: 'c1' }] });
    t.strictSame(summaryOf(boardOf(t, board.text(), {})), [
      'APP-1 todo Oil',
      `${NEW.id} todo New`,
      'APP-2 todo Swab',
    ]);
  }
  t.end();
});
