import t from 'tap';
import { DEFAULT_SETTINGS } from '../../board/dispatch/settings.js';
import { policyOf } from '../../board/dispatch/worker-state.js';
import { CardSet } from '../../board/model/card-set.js';
import { BLANK_CARD, type Card, type Family } from '../../board/model/card.js';
import { instantOf, readDate, readDuration } from '../../board/model/dates.js';
import { misspelledKey } from '../../board/model/field-keys.js';
import { describeCycle, findCycles } from '../../board/model/graph.js';
import { canonicalId, derivedId, nextSubtaskKey, randomId } from '../../board/model/ids.js';
import { mergeLines } from '../../board/model/merge-lines.js';
import { revisionOf } from '../../board/model/revision.js';
import { linked } from '../../board/workflow/links.js';
import { inWorkOrder } from '../../board/workflow/order.js';
import { statusOf } from '../../board/workflow/readiness.js';
import { workflowOf } from '../../board/workflow/workflow.js';
import { matches } from '../support/matches.js';

const card = (id: string, rest: Partial<Card> = {}): Card => ({ ...BLANK_CARD, id, ...rest });

function setOf(families: Family[]): CardSet {
  const cards = new CardSet(() => families);
  cards.replace([], families);
  return cards;
}

t.test('the status of a card is the first row of the table that matches', async (t) => {
  const cards = setOf([
    [card('open')],
    [card('done', { status: 'done', archived: true })],
    [card('dropped', { status: 'cancelled' })],
  ]);
  const paused = { by: null, reason: null };
  const rows: [Partial<Card>, string][] = [
    [{ status: 'done', archived: true }, 'archived'],
    [{ status: 'cancelled', paused }, 'archived'],
    [{ status: 'done', paused }, 'done'],
    [{ status: 'running', paused }, 'blocked'],
    [{ status: 'review', waitingOn: ['m-1'] }, 'blocked'],
    [{ status: 'running', blockedBy: ['open'] }, 'running'],
    [{ status: 'triage', notBefore: '2028-01-01' }, 'triage'],
    [{ notBefore: '2028-01-01', blockedBy: ['open'] }, 'scheduled'],
    [{ blockedBy: ['done', 'open'] }, 'todo'],
    [{ blockedBy: ['dropped'] }, 'todo'],
    [{ blockedBy: ['unknown'] }, 'todo'],
    [{ subtaskOf: 'open' }, 'todo'],
    [{ blockedBy: ['done'], notBefore: '2027-01-01' }, 'ready'],
  ];
  for (const [rest, status] of rows) {
    t.equal(
      statusOf(card('x', rest), cards, instantOf('2027-01-01')),
      status,
      JSON.stringify(rest),
    );
  }
});

t.test('work is ordered by priority, then by place', async (t) => {
  const cards = [card('a'), card('b', { priority: -1 }), card('c', { priority: 2 }), card('d')];
  t.strictSame(
    inWorkOrder(
      { workflow: workflowOf(policyOf(DEFAULT_SETTINGS), []), cards: setOf([]) },
      cards,
    ).map(({ id }) => id),
    ['c', 'a', 'd', 'b'],
  );
});

t.test('a link that would close a cycle is refused with its path', async (t) => {
  const [a, b, c] = [card('a'), card('b', { blockedBy: ['a'] }), card('c', { blockedBy: ['b'] })];
  const subtask = card('s', { subtaskOf: 'a', key: 'c1' });
  const cards = setOf([[a, subtask], [b], [c]]);
  t.throws(() => linked(a, c, cards), { code: 'cycle', message: /a → c → b → a/ });
  t.throws(() => linked(a, a, cards), { code: 'cycle' });
  t.throws(() => linked(subtask, b, cards), { message: /s → b → a → s/ });
  t.strictSame(linked(c, a, cards).blockedBy, ['b', 'a']);
  t.equal(linked(b, a, cards), b);
  t.strictSame(findCycles(cards), []);
});

t.test('a cycle as long as a board is found and told briefly', async (t) => {
  const size = 30_000;
  const ring = Array.from({ length: size }, (_, at): Family => [
    card(`n${at}`, { blockedBy: [`n${(at + 1) % size}`] }),
  ]);
  const cycles = findCycles(setOf(ring));
  t.strictSame(
    cycles.map((cycle) => cycle.length),
    [size],
  );
  t.match(describeCycle(cycles[0]!), /^n0 → n1 .{20,120} n29999 → n0$/);
});

t.test(
  'a card is found by any spelling of its id, a prefix, a name, a key or its title',
  async (t) => {
    const head = card('t_1a2b3c4d', { alias: 'VO-42', name: 'export', title: 'Export' });
    const subtask = card('t_1a2b9999', { subtaskOf: head.id, key: 'c2' });
    const cards = setOf([[head, subtask]]);
    for (const name of [
      'T-1A2B3C4D',
      't\\_1a2b3c4d',
      't_1a2b3',
      '1a2b3',
      'vo-42',
      'export',
      '"export"',
    ]) {
      t.strictSame(cards.matching(name), [head], name);
    }
    t.strictSame(cards.matching('t_1a2b3:c2'), [subtask]);
    t.strictSame(cards.matching('t_1a2b'), [head, subtask]);
    t.equal(cards.resolve('t_1a2b3'), undefined, 'a prefix is no blocker');
    cards.replace([cards.familyOf(head)], []);
    t.strictSame([cards.size, cards.matching('"export"'), cards.matching('vo-42')], [0, [], []]);
  },
);

t.test('new ids skip taken ones, and derived ids never change', async (t) => {
  const taken: string[] = [];
  t.equal(
    randomId((id) => taken.push(id) < 3),
    taken[2],
  );
  t.match(taken[2], /^t_[0-9a-f]{8}$/);
  t.equal(derivedId(null, 'Café time', 0), 't_a67e239bc208');
  t.equal(derivedId(null, 'Cafe\u0301  time', 0), derivedId(null, 'Café time', 0));
  t.not(derivedId(null, 'Café time', 1), derivedId(null, 'Café time', 0));
  t.equal(canonicalId('T-12'), 'T-12');
  t.equal(nextSubtaskKey([{ key: 'c7' }, { key: null }, { key: 'c2' }]), 'c8');
});

t.test('a revision follows what a card says, not its times or the order of its keys', async (t) => {
  const revision = revisionOf(card('a', { fields: { x: '1', y: '2' } }));
  const times = { ...BLANK_CARD.times, createdAt: 1 };
  t.equal(revisionOf(card('a', { fields: { y: '2', x: '1' }, times })), revision);
  t.not(revisionOf(card('a', { fields: { x: '1' } })), revision);
});

t.test('a date is ISO or spells its month', async (t) => {
  for (const text of ['2027-03-04', '2027/3/4', '4 March 2027', 'Mar 4th, 2027', '04-MAR-2027']) {
    t.strictSame(readDate(text), { value: '2027-03-04' }, text);
  }
  t.strictSame(readDate('4 March 2027 at 9:30 +0100'), { value: '2027-03-04T09:30+01:00' });
  t.strictSame(readDate('2028-02-29T09:00:00Z'), { value: '2028-02-29T09:00:00Z' });
  matches(t, readDate('03/04/2027'), { problem: /ambiguous/ });
  for (const text of [
    '2027-02-29',
    '2027-02-30T09:00:00Z',
    '2027-13-01',
    '4 Smarch 2027',
    '2027-03-04 25:00',
  ]) {
    matches(t, readDate(text), { problem: /not in the calendar/ }, text);
  }
  t.strictSame(['90', '1h30m', '500ms', 'soon'].map(readDuration), [90, 5400, 0.5, null]);
});

t.test('a near miss of a key is a typo, and other words are not', async (t) => {
  t.strictSame(['Blokced by', 'asignee', 'Stauts'].map(misspelledKey), [
    'Blocked by',
    'assignee',
    'status',
  ]);
  for (const key of ['blocked_by', 'Owner', 'Date', 'Note', 'Size'])
    t.equal(misspelledKey(key), undefined, key);
});

t.test('edits to different lines merge, and on the same line the kept side stands', async (t) => {
  const rows = [
    ['abc', 'Xbc', 'abY', 'XbY', true],
    ['abc', 'Xbc', 'aYc', 'XYc', true],
    ['abc', 'aXc', 'aXc', 'aXc', true],
    ['abc', 'abcX', 'abcY', 'abcXY', true],
    ['abc', 'bc', 'abcY', 'bcY', true],
    ['', 'X', 'Y', 'XY', true],
    ['abcd', 'aXcd', 'aYcdZ', 'aXcdZ', false],
    ['abcd', 'ad', 'abYcd', 'ad', false],
  ] as const;
  for (const [base, kept, other, lines, clean] of rows) {
    const merged = mergeLines(base.split(''), kept.split(''), other.split(''));
    t.strictSame(merged, { lines: lines.split(''), clean }, `${base} ${kept} ${other}`);
  }
});
