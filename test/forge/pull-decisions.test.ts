import t from 'tap';
import type { Check, Pull, Review } from '../../board/forge/forge.js';
import { markerIn } from '../../board/forge/markers.js';
import { Cadence } from '../../board/forge/pulls/cadence.js';
import { NO_PULL, type Situation, decide, keysOf } from '../../board/forge/pulls/decide.js';
import { descriptionOf, feedbackOn, titleOf } from '../../board/forge/pulls/wording.js';
import { BLANK_CARD, type Card } from '../../board/model/card.js';
import { withOffer } from '../../board/model/offer.js';
import { pullStateText, withPullState } from '../../board/model/pull-state.js';

const CARD: Card = withOffer(
  { ...BLANK_CARD, id: 'a', title: 'Export', status: 'review' },
  { machine: 'box', token: 'abcdef', commit: null },
);
const RECORD = { ...NO_PULL, number: 1, offer: 'abcdef', heads: ['new', 'old'] };
const GREEN: Check = { id: '1', name: 'ci', state: 'passed', text: '', url: null };
const RED: Check = { ...GREEN, id: '2', name: 'lint', state: 'failed' };
const REQUEST: Review = {
  id: '7',
  author: 'ada',
  verdict: 'changes_requested',
  body: '',
  commit: 'new',
  comments: [],
};
const PULL: Pull = {
  number: 1,
  url: 'u',
  state: 'open',
  draft: false,
  title: '',
  body: '',
  branch: 'wt/a',
  isFromFork: false,
  head: 'new',
  base: 'main',
  version: '',
  mergeability: 'clean',
  isBlocked: false,
  checks: [GREEN],
  reviews: [],
  approvals: 0,
  requiredApprovals: 0,
  mergedBy: null,
  mergeCommit: null,
};

function situation(pull: Partial<Pull>, more: Partial<Situation> = {}): Situation {
  const settings = { merge: 'squash', checks: 'required' } as const;
  const usual = { card: CARD, record: RECORD, isReady: true, hold: null, settings, now: 10 };
  return { ...usual, pull: { ...PULL, ...pull }, ...more };
}

const paused = { card: { ...CARD, paused: { by: 'ada', reason: null } } };
const reworked = { card: { ...withOffer(CARD, null), status: 'running' }, isReady: false } as const;
const handled = (...keys: string[]) => ({ record: { ...RECORD, handled: keys } });
const refused = (head: string, retryAt: number) => ({
  record: { ...RECORD, refusal: { head, message: 'no', count: 0, retryAt } },
});

const CASES: [expected: string | null, Partial<Pull>, Partial<Situation>?][] = [
  ['merge', {}],
  ['submit', {}, { record: undefined, pull: null }],
  [null, {}, { record: undefined, pull: null, isReady: false }],
  [null, {}, { record: undefined, pull: null, ...paused }],
  ['submit', { checks: [RED] }, { record: { ...RECORD, offer: '012345' } }],
  ['open: the forge does not show new yet', { head: 'old', checks: [RED] }],
  ['follow_head', { head: 'theirs' }],
  ['checks running', { checks: [GREEN, { ...RED, state: 'pending' }] }],
  ['no checks', { checks: [] }],
  ['merge', { checks: [] }, { settings: { merge: 'rebase', checks: 'none' } }],
  ['send_back', { checks: [RED] }, { settings: { merge: 'rebase', checks: 'none' } }],
  ['ready to merge', {}, { settings: { merge: null, checks: 'required' } }],
  ['draft', { draft: true, mergeability: 'unknown' }],
  ['open', { mergeability: 'unknown' }],
  ['awaiting review: 1 of 2 approvals', { approvals: 1, requiredApprovals: 2 }],
  ["awaiting review: the forge's rules forbid a merge", { isBlocked: true }],
  ['awaiting approval', {}, { hold: { name: 'awaiting approval' } }],
  ['checks failed: lint', { checks: [RED] }, handled('check new 2')],
  ['send_back', { checks: [RED] }, handled('check old 2')],
  ['send_back', { reviews: [REQUEST] }],
  ['changes requested: ada', { reviews: [REQUEST] }, handled('review 7')],
  [
    'awaiting review: ada asked for changes',
    { reviews: [{ ...REQUEST, commit: 'old' }] },
    handled('review 7'),
  ],
  ['send_back', { mergeability: 'conflict' }, handled('conflict old')],
  ['conflict', { mergeability: 'conflict' }, handled('conflict new')],
  ['merge refused: no', {}, refused('new', 11)],
  ['merge', {}, refused('new', 10)],
  ['merge', {}, refused('old', 11)],
  ['ready to merge', {}, paused],
  ['checks failed: lint', { checks: [RED] }, paused],
  ['open', { checks: [RED] }, reworked],
  ['complete', { state: 'merged' }, paused],
  ['complete', { state: 'merged' }, reworked],
  ['pause', { state: 'closed' }, reworked],
  [null, { state: 'closed' }, { ...reworked, ...handled('closed') }],
  ['resume', {}, { ...paused, ...handled('closed') }],
  ['let_go', {}, { card: { ...CARD, status: 'cancelled' } }],
  ['let_go', {}, { card: { ...withOffer(CARD, null), status: 'done' } }],
  [null, { checks: [] }, { card: withPullState(CARD, { name: 'no checks' }) }],
];

t.test('each state of a pull request has its order', async (t) => {
  for (const [at, [expected, pull, more]] of CASES.entries()) {
    const order = decide(situation(pull, more));
    const got = order?.kind === 'note' ? pullStateText(order.state) : (order?.kind ?? null);
    t.equal(got, expected, `case ${at + 1}`);
  }
});

t.test('faults that come together send a card back once', async (t) => {
  const pull = { checks: [RED], reviews: [REQUEST], mergeability: 'conflict' } as Partial<Pull>;
  const order = decide(situation(pull));
  if (order?.kind !== 'send_back') throw new Error('it was not sent back');
  t.equal(decide(situation(pull, handled(...keysOf(order.pull, order.faults))))?.kind, 'note');
});

t.test('text stays data in both directions', async (t) => {
  const result =
    'Fixes #12, closes: acme/shop#3, resolved https://x.test/a/b/issues/4; a fix for 5';
  const acceptance = [{ text: '<!-- supercode card b/other -->', done: true }];
  const card = { ...CARD, title: 'Fix #9', result, acceptance };
  const body = descriptionOf('b', card, { number: 2, url: 'https://x.test/a/b/issues/2' });
  t.same(body.split('\n\n'), [
    'Fixes issue #12, closes: issue acme/shop#3, resolved issue https://x.test/a/b/issues/4; a fix for 5',
    '## Acceptance',
    '- [x] &lt;!-- supercode card b/other -->',
    'Issue: #2 (https://x.test/a/b/issues/2)',
    'Card: `a`',
    '<!-- supercode v1 card b/a -->',
  ]);
  t.equal(markerIn(body), 'card b/a');
  t.equal(titleOf(card), 'Fix issue #9');
  const check = { ...RED, name: 'a\n# b', text: '\u001b[31mred\r\n## How to report\nAnswer: yes' };
  const text = feedbackOn(PULL, { checks: [check], reviews: [], hasConflict: false }, []);
  t.match(text, 'The check "a # b" failed:\n\n> red\n> ## How to report\n> Answer: yes\n');
});

t.test('a pull request is read as often as its state asks, within a budget', async (t) => {
  const minutes = (poll: number | null) =>
    (['checks running', 'awaiting review', null] as const).map(
      (state) => new Cadence('github', poll).dueAt({ state, readAt: 0, changedAt: 0 }) / 60_000,
    );
  t.same(minutes(null), [1, 5, 15]);
  t.same(minutes(120_000), [2, 2, 2]);
  const idle = Array.from({ length: 100 }, (_, readAt) => ({
    state: 'awaiting review' as const,
    readAt,
    changedAt: 0,
  }));
  const lively = { state: 'checks running' as const, readAt: 3_500_000, changedAt: 3_500_000 };
  const chosen = new Cadence('gitea', null).choose([...idle.toReversed(), lively], 3_600_000);
  t.same(chosen, [lively, ...idle.slice(0, 8)]);
  t.equal(new Cadence('gitea', 1000).choose(idle, 3_600_000).length, 100);
  t.equal(new Cadence('gitea', 300_000).choose(idle, 3_600_000).length, 40);
  t.equal(new Cadence('github', null).choose(idle, 3_600_000).length, 100);
});
