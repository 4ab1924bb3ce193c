// What verbs and people do to a board, at random. Each text that they write is a new word.
import { BLANK_CARD, type Card, type Family } from '../../../board/model/card.js';
import { waitingPath } from '../../../board/model/graph.js';
import { nextSubtaskKey } from '../../../board/model/ids.js';
import type { Chance } from './chance.js';
import { DOCUMENT, type Kind, Store } from './stores.js';

type Edit = (store: Store, chance: Chance) => void;

function onFamily(edit: (family: Family, chance: Chance, store: Store) => Family | null): Edit {
  return (store, chance) => {
    const head = chance.of(
      store
        .cards()
        .all()
        .filter(({ subtaskOf }) => subtaskOf === null),
    );
    if (head) store.change(head.id, (family) => edit(family, chance, store));
  };
}

function onCard(edit: (card: Card, chance: Chance, store: Store) => Partial<Card>): Edit {
  return onFamily((family, chance, store) => {
    const at = chance.below(3) === 0 ? chance.below(family.length) : 0;
    return family.with(at, { ...family[at]!, ...edit(family[at]!, chance, store) }) as never;
  });
}

function withLine(text: string, chance: Chance): string {
  const lines = text === '' ? [] : text.split('\n');
  const added = chance.below(4) === 0 ? [] : [`line ${chance.word()}`];
  return lines.toSpliced(chance.below(lines.length + 1), chance.below(2), ...added).join('\n');
}

const create: Edit = (store, chance) => {
  const card = { ...BLANK_CARD, id: `t_${chance.hex()}`, title: `Card ${chance.word()}` };
  const body = chance.of([
    '',
    ['one', 'two', 'three'].map((n) => `${n} ${chance.word()}`).join('\n'),
  ]);
  store.change(card.id, () => [{ ...card, body }]);
};

const VERBS: readonly Edit[] = [
  create,
  create,
  onCard((_, chance) => ({ title: `Title ${chance.word()}` })),
  onCard(({ body }, chance) => ({ body: withLine(body, chance) })),
  onCard(({ body }, chance) => ({ body: withLine(body, chance) })),
  onCard((_, chance) => ({
    status: chance.of(['todo', 'running', 'review', 'done', 'cancelled']),
    paused: null,
  })),
  onCard((_, chance) => ({ status: 'todo', paused: { by: 'ada', reason: chance.word() } })),
  onCard((_, chance) => ({ assignee: chance.of([null, chance.word()]) })),
  onCard((_, chance) => ({ priority: chance.below(3) })),
  onCard((_, chance) => ({ result: `Result ${chance.word()}` })),
  onCard(({ labels }, chance) => ({ labels: [...labels.slice(chance.below(2)), chance.word()] })),
  onCard(({ fields }, chance) => ({
    fields: { ...fields, [chance.of(['Size', 'Area'])]: chance.word() },
  })),
  onCard(({ acceptance }, chance) => ({
    acceptance: [
      ...acceptance.map((item) => ({ ...item, done: chance.below(2) === 0 })),
      { text: `it is ${chance.word()}`, done: false },
    ],
  })),
  onCard(({ comments }, chance) => ({
    comments: [...comments, { author: 'ada', createdAt: 1_800_000_000, body: chance.word() }],
  })),
  onCard((card, chance, store) => {
    const cards = store.cards();
    const blocker = chance.of(cards.all());
    if (waitingPath(blocker, cards.get(card.id)!, cards)) return {};
    return { blockedBy: [...new Set([...card.blockedBy, blocker.id])] };
  }),
  onFamily(([head, ...subtasks], chance) => {
    const place = { subtaskOf: head.id, key: nextSubtaskKey(subtasks), archived: head.archived };
    const card = { ...BLANK_CARD, ...place, id: `t_${chance.hex()}`, title: chance.word() };
    return [head, ...subtasks, card];
  }),
  onFamily(([head, ...subtasks]) => {
    const archived = !head.archived;
    const moved = subtasks.map((card) => ({ ...card, archived }));
    return [{ ...head, archived, status: 'done', paused: null }, ...moved];
  }),
  onFamily((family, chance, store) => {
    const cards = store.cards();
    const isFree = family.every(({ id }) => cards.dependentsOf(cards.get(id)!).length === 0);
    if (!isFree) return family;
    return chance.below(2) === 0 ? null : [family[0], ...family.slice(2)];
  }),
];

/** The document cut before each card and each heading of a lane. */
function inPieces(text: string, kind: Kind, edit: (pieces: string[], cards: number[]) => void) {
  const end = text.lastIndexOf('```\n') + 4;
  const pieces = text.slice(end).split(kind === 'lanes' ? /^(?=- |## )/m : /^(?=##? )/m);
  const lead = kind === 'lanes' ? '- ' : '## ';
  edit(
    pieces,
    pieces.flatMap((piece, at) => (piece.startsWith(lead) ? at : [])),
  );
  return text.slice(0, end) + pieces.join('');
}

export type HandEdit = (text: string, kind: Kind, chance: Chance) => string;

export const DOCUMENT_EDITS: readonly HandEdit[] = [
  (text, kind, chance) =>
    kind === 'lanes'
      ? text.replace(/^## Todo.*\n\n?/m, `$&- [ ] By hand ${chance.word()}\n`)
      : `${text}\n## By hand ${chance.word()}\nstatus: todo\n`,
  (text, _, chance) => {
    const word = chance.of(text.match(/(?<=By hand |line |Note )w\d+x/g) ?? []);
    return word ? text.replace(word, chance.word()) : text;
  },
  (text, _, chance) =>
    text.replace('# Board\n\n', `$&Note ${chance.word()}\n${chance.of(['', '\n'])}`),
  (text, kind, chance) =>
    kind === 'lanes'
      ? text.replace(/^## Done\n/m, `$&\nNote ${chance.word()}\n\n`)
      : `${text}\n# Aside\n\nNote ${chance.word()}\n`,
  (text, kind, chance) =>
    inPieces(text, kind, (pieces, cards) => {
      if (cards.length < 2) return;
      const [one, other] = [chance.of(cards), chance.of(cards)];
      const plain = (at: number): boolean => !/^ +status:|Paused/m.test(pieces[at]!);
      if (plain(one) && plain(other)) [pieces[one], pieces[other]] = [pieces[other]!, pieces[one]!];
    }),
];

/** Text in a card that no field holds. */
const strayLine: HandEdit = (text, kind, chance) =>
  kind === 'lanes' ? text : text.replace(/^### Comments\n\n/m, `$&Note ${chance.word()}\n\n`);

export const FILE_EDITS: readonly HandEdit[] = [
  (text, _, chance) => {
    const value = JSON.parse(text);
    const extra = { ...value['x.extra'], [chance.of(['a', 'b'])]: chance.word() };
    return `${JSON.stringify({ ...value, 'x.extra': extra }, null, 2)}\n`;
  },
  (text, _, chance) => text.replace(/"title": ".*"/, `"title": "By hand ${chance.word()}"`),
];

const byHand: Edit = (store, chance) => {
  const isFolder = store.kind === 'files';
  const path = isFolder ? chance.of([...store.files.keys()]) : DOCUMENT;
  const edit = chance.of(isFolder ? FILE_EDITS : [...DOCUMENT_EDITS, strayLine]);
  if (path) store.write(edit(store.read(path), store.kind, chance), path);
};

export function editedAtRandom(start: Store, chance: Chance, count: number): Store {
  const store = start.copy();
  for (let step = 0; step < count; step += 1) {
    (chance.below(4) === 0 ? byHand : chance.of(VERBS))(store, chance);
  }
  return store;
}

export function randomBoard(kind: Kind, chance: Chance, cards: number): Store {
  const store = Store.empty(kind);
  for (let made = 0; made < cards; made += 1) create(store, chance);
  return editedAtRandom(store, chance, 10);
}
