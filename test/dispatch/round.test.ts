// The round by itself, with the time passed in.
import t from 'tap';
import { obstacleTo } from '../../board/dispatch/candidates.js';
import { type Attempt, FRESH_CARD, HEALTHY } from '../../board/dispatch/records.js';
import { planRound } from '../../board/dispatch/round.js';
import { DEFAULT_SETTINGS, readSettings } from '../../board/dispatch/settings.js';
import { assignBlame } from '../../board/dispatch/verdict.js';
import type { AttemptView, BoardView, DispatchView } from '../../board/dispatch/view.js';
import { policyOf } from '../../board/dispatch/worker-state.js';
import { CardSet } from '../../board/model/card-set.js';
import { BLANK_CARD, type Card, type Family } from '../../board/model/card.js';
import { newRun } from '../../board/model/run.js';
import { workflowOf } from '../../board/workflow/workflow.js';
import { matches } from '../support/matches.js';

const NOW = Date.UTC(2027, 0, 5);
const HOUR = 3_600_000;
const WORKERS = 'workers: {a: {command: [a]}, b: {command: [b], max_parallel: 1}}';

function boardOf(cards: Partial<Card>[], more: Partial<BoardView> = {}): BoardView {
  const families = cards.map((card): Family => [{ ...BLANK_CARD, assignee: 'a', ...card }]);
  const set = new CardSet(() => families);
  set.replace([], families);
  const nothing = { troubles: new Map(), records: new Map(), editedAt: new Map() };
  const repositoryOf = ({ workspace }: Card) => workspace;
  return {
    slug: 'one',
    isOn: true,
    hold: null,
    workflow: workflowOf(policyOf(DEFAULT_SETTINGS), []),
    cards: set,
    wasUnfinished: true,
    filledAt: [],
    runsOf: () => [],
    repositoryOf,
    hasWorkspace: ({ id }) => id !== 'elsewhere',
    offers: new Map(),
    ...nothing,
    ...more,
  };
}

function viewOf(yaml: string, boards: BoardView[], more: Partial<DispatchView> = {}): DispatchView {
  const reading = readSettings(`${WORKERS}\n${yaml}`);
  if ('problem' in reading) throw new Error(reading.problem);
  return {
    ...reading,
    machine: 'box',
    isDraining: false,
    boards: boards.map((board) => ({
      ...board,
      workflow: workflowOf(policyOf(reading.settings), []),
    })),
    attempts: [],
    workers: new Map(),
    agents: [],
    ...more,
  };
}

function attemptOn(
  card: string,
  more: Partial<AttemptView> = {},
  own: Partial<Attempt> = {},
): AttemptView {
  const about = { key: card, board: 'one', card, run: 1, role: 'implement', worker: 'a' } as const;
  const rest = {
    assignee: 'a',
    repository: null,
    startedAt: NOW,
    isWaiting: false,
    hasReported: false,
  };
  const run = newRun(1, card, 'a', NOW / 1000);
  return { attempt: { ...about, ...rest, ...own }, run, endedForMs: 0, process: 'live', ...more };
}

const starts = (view: DispatchView, now = NOW) =>
  planRound(view, now).flatMap((order) => (order.kind === 'start' ? [order.card.id] : []));
const kinds = (view: DispatchView, now = NOW) => planRound(view, now).map(({ kind }) => kind);

t.test('reviews go first, then the order of work, which can put blockers first', async (t) => {
  const board = boardOf([
    { id: 'idle', priority: 9, fields: { Queue: 'idle' } },
    { id: 'first' },
    { id: 'second' },
    { id: 'direct' },
    { id: 'chain' },
    { id: 'x', blockedBy: ['direct'] },
    { id: 'y', blockedBy: ['chain'] },
    { id: 'z', blockedBy: ['y'] },
    { id: 'high', priority: 1 },
    { id: 'urgent', fields: { queue: 'Urgent' } },
    { id: 'review', status: 'review', priority: -1 },
  ]);
  const order = ['review', 'urgent', 'high', 'first', 'second', 'direct', 'chain', 'idle'];
  t.strictSame(starts(viewOf('max_parallel: 99\nreviewer: a\nblockers_first: true', [board])), [
    'review',
    'urgent',
    'high',
    'chain',
    'direct',
    'first',
    'second',
    'idle',
  ]);
  t.strictSame(starts(viewOf('max_parallel: 99\nreviewer: a', [board])), order);
  t.strictSame(starts(viewOf('reviewer: a', [board])), order.slice(0, 3), 'from one budget');
});

t.test("a board's, worker's or repository's cap skips only its own cards", async (t) => {
  const one = boardOf([
    { id: 'b1', assignee: 'b' },
    { id: 'b2', assignee: 'b' },
    { id: 'r1', workspace: 'r' },
    { id: 'r2', workspace: 'r' },
    { id: 'waits', workspace: 's', status: 'review' },
    { id: 's1', workspace: 's' },
    { id: 'free' },
  ]);
  const two = boardOf([{ id: 't1' }, { id: 't2' }], { slug: 'two' });
  const caps =
    'max_parallel: 9\nboards: {two: {max_parallel: 1}}\nrepos: {max_running: 1, max_in_review: 1}';
  t.strictSame(starts(viewOf(caps, [one, two])), ['b1', 'r1', 'free', 't1']);
});

t.test('the cap on reviews counts the runs that will end in one', async (t) => {
  const jobs = ['j1', 'j2', 'j3'].map((id) => ({ id, workspace: 'r' }));
  const cap = 'max_parallel: 9\nrepos: {max_in_review: 2}';
  t.strictSame(starts(viewOf(cap, [boardOf(jobs)])), ['j1', 'j2'], 'those of this round');
  const running = { id: 'old', workspace: 'r', status: 'running' } as const;
  const busy = [boardOf([running, ...jobs])];
  for (const process of ['live', 'gone'] as const) {
    const attempts = [attemptOn('old', { process })];
    t.strictSame(starts(viewOf(cap, busy, { attempts })), ['j1'], `one that is ${process}`);
  }
  const theirs = boardOf([{ ...running, fields: { 'Claimed by': 'ab/1' } }, ...jobs]);
  t.strictSame(starts(viewOf(cap, [theirs])), ['j1'], "another home's");
  const reported = boardOf([{ ...running, status: 'review' }, ...jobs]);
  const exiting = [attemptOn('old', { run: undefined }, { hasReported: true })];
  t.strictSame(starts(viewOf(cap, [reported], { attempts: exiting })), ['j1'], 'none twice');
  const plain = viewOf(cap, [boardOf(jobs)]);
  plain.settings.workers.a!.on_success = 'complete';
  t.strictSame(starts(plain), ['j1', 'j2', 'j3'], 'and no run that needs no review');
});

t.test('each card that is passed over has its reason', async (t) => {
  const cards = [
    { id: 'theirs', assignee: 'ada' },
    { id: 'nobodys', assignee: null },
    { id: 'routed', machine: 'other' },
    { id: 'broken' },
    { id: 'typed' },
    { id: 'queued', fields: { Queue: 'nope' } },
    { id: 'named', status: 'review', assignee: 'bob', implementer: 'a' },
    { id: 'here', machine: 'BOX' },
  ] as const;
  const board = boardOf([...cards], {
    troubles: new Map([['broken', 'bad date']]),
    editedAt: new Map([['typed', NOW - 1000]]),
  });
  const reasons = [
    /not a worker/,
    /unassigned/,
    /routed to other/,
    /bad date/,
    /by hand/,
    /no queue/,
    /by bob/,
  ];
  matches(t, planRound(viewOf('reviewer: a', [board]), NOW, true), [
    ...reasons.map((reason) => ({ kind: 'skip', reason })),
    { kind: 'start', card: { id: 'here' } },
    { kind: 'wake', at: NOW + 2000 },
  ]);
});

t.test('where homes share a board, a review is for the home that has the work', async (t) => {
  const board = boardOf(['elsewhere', 'here'].map((id) => ({ id, status: 'review' })));
  t.strictSame(starts(viewOf('reviewer: a\nclaim_through_git: true', [board])), ['here']);
});

t.test('nothing starts, stops or is concluded on a board that is held', async (t) => {
  const attempts = [attemptOn('missing'), attemptOn('ended', { process: 'gone' })];
  const view = (hold: string | null) =>
    viewOf('', [boardOf([{ id: 'ready' }], { hold })], { attempts });
  t.strictSame(kinds(view(null)), ['stop', 'conclude', 'start']);
  t.strictSame(new Set(kinds(view('half saved'))), new Set(['wake']));
});

t.test('a worker that has reported gets 30 s to exit', async (t) => {
  const after = (endedForMs: number) =>
    viewOf('', [boardOf([{ id: 'c', status: 'review' }])], {
      attempts: [attemptOn('c', { run: undefined, endedForMs }, { hasReported: true })],
    });
  matches(t, planRound(after(29_000), NOW), [{ kind: 'wake', at: NOW + 1000 }]);
  t.strictSame(kinds(after(30_000)), ['stop']);
});

t.test(
  'W3: a jump of the clock or a new host name fails no run and starts none again',
  async (t) => {
    const waiting = { ...FRESH_CARD, failures: 1, wait: { from: NOW, count: 1, chance: 0 } };
    const board = boardOf([{ id: 'c', status: 'running', machine: 'box' }, { id: 'retry' }], {
      records: new Map([['retry', waiting]]),
    });
    const view = viewOf('', [board], { attempts: [attemptOn('c')], machine: 'renamed' });
    t.strictSame(kinds(view), ['wake']);
    for (const jump of [11 * HOUR, -HOUR]) {
      t.strictSame(kinds(view, NOW + jump), ['start']);
      t.strictSame(starts(view, NOW + jump), ['retry'], 'and no wait is stretched');
    }
  },
);

t.test('a card that waits for a retry gives the cause of its failure', async (t) => {
  const waiting = { ...FRESH_CARD, failures: 1, wait: { from: NOW, count: 1, chance: 0 } };
  const run = {
    ...newRun(1, 'c', 'a', NOW / 1000),
    outcome: 'spawn_failed',
    summary: 'no such command\nat all',
  };
  const board = boardOf([{ id: 'c' }], { records: new Map([['c', waiting]]), runsOf: () => [run] });
  const obstacle = obstacleTo(viewOf('', [board]), board, board.cards.get('c')!, NOW);
  t.equal(obstacle?.reason, 'its last run failed: no such command');
  t.match(obstacle?.fix, /; `doctor` checks/, 'and no log, since it never started');
});

t.test('the wait after a failure doubles up to five minutes', async (t) => {
  const { settings } = viewOf('failure_limit: 99', []);
  const failure = { event: 'crashed', reason: '', isQuick: false } as const;
  let card = FRESH_CARD;
  const waits = Array.from({ length: 7 }, () => {
    ({ card } = assignBlame(
      failure,
      { attempt: attemptOn('c').attempt, card, worker: HEALTHY },
      { settings, now: NOW, chance: 0 },
    ));
    const [wake] = planRound(
      viewOf('', [boardOf([{ id: 'c' }], { records: new Map([['c', card]]) })]),
      NOW,
    );
    return wake?.kind === 'wake' && (wake.at - NOW) / 1000;
  });
  t.strictSame(waits, [10, 20, 40, 80, 160, 300, 300]);
});

const BAD: Record<string, [line: number, problem: RegExp]> = {
  'max_parallel: many': [1, /^max_parallel: expected a whole number/],
  '\nworkers:\n  a:\n    comand: [x]': [4, /^workers.a.comand: .*did you mean command/],
  'workers:\n  a:\n    command: make test': [3, /no shell splits it/],
  'workers:\n  a:\n    command: [x]\n    timeout: soon': [4, /a time like/],
  'workers: {a: {command: [x], rate_limit_pattern: "("}}': [1, /regular expression/],
  '# Who reviews\nreviewer: nobody': [2, /no worker "nobody"/],
  'settle: 1s\nsettle: 2s': [2, /not valid YAML/],
  'workers:\n\ta: {}': [2, /not valid YAML/],
};

t.test('a bad setting is named with its line, and a command is text as written', async (t) => {
  for (const [yaml, [line, problem]] of Object.entries(BAD))
    matches(t, readSettings(yaml), { line, problem }, yaml);
  matches(
    t,
    readSettings('workers: {a: {command: [true, 1e3, 010], env: {N: 1.50}, timeout: 1h30m}}'),
    {
      settings: {
        workers: {
          a: { command: ['true', '1e3', '010'], env: { N: '1.50' }, timeout: 1.5 * HOUR },
        },
      },
    },
  );
  matches(t, readSettings('max_parallel: "2"\napprove: Person'), {
    settings: { max_parallel: 2, approve: 'person' },
  });
  matches(t, readSettings(''), { settings: { max_parallel: 3, failure_limit: 2, settle: 3000 } });
});

t.test('filler goes last, and never into the last free slot of several', async (t) => {
  const idle = ['i1', 'i2', 'i3'].map((id) => ({ id, priority: 9, fields: { Queue: 'idle' } }));
  t.strictSame(starts(viewOf('', [boardOf(idle)])), ['i1', 'i2']);
  t.strictSame(starts(viewOf('max_parallel: 1', [boardOf(idle)])), ['i1']);
  t.strictSame(starts(viewOf('boards: {one: {max_parallel: 2}}', [boardOf(idle)])), ['i1']);
  t.strictSame(starts(viewOf('queues: [idle, normal]', [boardOf([...idle, { id: 'n' }])])), [
    'n',
    'i1',
  ]);
});

t.test('a firm card is woken for, and once late is never started', async (t) => {
  const firm = { id: 'firm', fields: { 'Start by': '2027-01-05T01:00Z firm' } };
  const full = viewOf('max_parallel: 0', [boardOf([firm])]);
  t.strictSame(planRound(full, NOW), [{ kind: 'wake', at: NOW + HOUR + 1000 }]);
  t.strictSame(kinds(viewOf('', [boardOf([firm])]), NOW + 2 * HOUR), ['late']);
  t.strictSame(kinds(viewOf('', [boardOf([{ ...firm, machine: 'other' }])]), NOW + 2 * HOUR), []);
  const editedAt = new Map([['firm', NOW + 2 * HOUR]]);
  const typed = viewOf('', [boardOf([firm], { editedAt })]);
  t.strictSame(kinds(typed, NOW + 2 * HOUR), ['wake', 'wake'], 'a date may be half typed');
});
