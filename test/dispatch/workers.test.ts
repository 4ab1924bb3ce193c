// Real workers, run by a real owner.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import t from 'tap';
import { BACKINGS } from '../support/backings.js';
import { Site, isLocal, script } from '../support/dispatch.js';
import { temporaryFolder } from '../support/folders.js';
import { matches } from '../support/matches.js';
import { CHECKOUT, isAlive } from '../support/project.js';
import { until } from '../support/until.js';

const one = (text: string, more = {}) => ({
  default_worker: 'coder',
  workers: { coder: { command: script(text), ...more } },
});

for (const [name, { ...flags }] of Object.entries(BACKINGS)) {
  // A runner never sees the backing, so one is enough there.
  if (!isLocal() && name !== 'markdown') continue;
  t.test(
    `on ${name}, a worker gets its brief, a reviewer sends it back, and the next card starts`,
    async (t) => {
      const init = ['init', ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)];
      const coder = `cat > "$OUT/brief-$SUPERCODE_RUN"; touch made; echo working; note coded
      w complete $SUPERCODE_CARD --result "Made in $HERMES_KANBAN_WORKSPACE"`;
      const reviewer = `test -e made || exit 1; note reviewed
      if [ -e seen ]; then w complete $HERMES_KANBAN_TASK --result Fine
      else touch seen; w request-changes $SUPERCODE_CARD "Once more"; fi`;
      const workers = { coder: { command: script(coder) }, critic: { command: script(reviewer) } };
      const site = await Site.open(t, { reviewer: 'critic', workers }, { init: init.join(' ') });
      const first = await site.add('First', { assignee: 'Coder' });
      const second = await site.add('Second', { assignee: 'coder', parent: [first] });
      t.strictSame(site.lines(), [], 'dispatching is off until it is turned on');
      await site.call('dispatching', { state: 'on' });
      await site.becomes(second, 'done');
      const steps = ['coded', 'reviewed', 'coded', 'reviewed'];
      t.strictSame(
        site.lines(),
        [first, second].flatMap((id) => steps.map((step) => `${id} ${step}`)),
      );
      t.strictSame(await site.outcomes(first), [
        'review_requested',
        'changes_requested',
        'review_requested',
        'completed',
      ]);
      const runs = await site.call('runs', { id: second });
      t.match(
        site.lines(`brief-${runs[2]!.id}`).join('\n'),
        /Second[^]*First: Made in \/[^]*Once more/,
      );
      t.match((await site.run(['log', second, '--run', String(runs[0]!.id)])).stdout, /^working\n/);
      await until('it is told', () => site.notices().length > 0);
      matches(t, site.notices(), [{ kind: 'board_complete', board: 'default' }]);
      await site.idle();
      matches(t, await site.call('gc', { older_than: '1ms' }), {
        logs: 8,
        removed: { length: 2 },
        kept: [],
      });
    },
  );
}

t.test(
  'a card written by hand starts once it has settled, and a question can be answered',
  async (t) => {
    const text = `if grep -q "Use blue"; then echo "It is blue"; else w block $SUPERCODE_CARD "Which colour?"; fi`;
    const site = await Site.open(t, { ...one(text, { on_success: 'complete' }), settle: '1h' });
    await site.call('dispatching', { state: 'on' });
    site.write('BOARD.md', `${site.read()}\n## APP-1 — Paint it\nstatus: todo\n`);
    matches(t, await site.call('why', { id: 'APP-1' }), {
      reasons: [{ reason: /edited by hand/ }],
    });
    site.configure(one(text, { on_success: 'complete' }));
    await until('it has asked', () => site.notices().length > 0);
    matches(t, site.notices(), [
      { kind: 'needs_human', task_id: 'APP-1', message: 'Which colour?' },
    ]);
    matches(t, await site.call('show', { id: 'APP-1' }), {
      comments: [{ author: 'coder', body: 'Which colour?' }],
    });
    await site.call('unblock', { ids: ['APP-1'], reason: 'Use blue' });
    t.equal((await site.becomes('APP-1', 'done')).result, 'It is blue');
  },
);

t.test(
  '`dispatch`, `why` and `drain` agree, and a bad edit leaves the last good settings',
  async (t) => {
    const site = await Site.open(t, {
      ...one('echo one; await go; echo two; w complete $SUPERCODE_CARD'),
      max_parallel: 1,
    });
    const [low, high] = [await site.add('Low'), await site.add('High', { priority: 1 })];
    const behind = await site.add('Behind', { parent: [low] });
    t.match(
      (await site.run(['why', behind])).stdout,
      new RegExp(`blocked by ${low}\n  ${low} .*limit of 1\n.*max_parallel`),
    );
    const expected = {
      spawned: [{ task_id: high, assignee: 'coder' }],
      skipped: [{ task_id: low }],
    };
    matches(t, await site.json('dispatch --dry-run'), expected);
    t.equal((await site.card(high)).status, 'ready');
    site.edit('max_parallel: 1', 'max_paralel: 5', '.supercode/kanban/dispatch.yaml');
    await site.call('stop');
    matches(t, await site.run('check'), {
      code: 1,
      stdout: /dispatch.yaml:\d+: max_paralel: .*did you mean max_parallel/,
    });
    const round = await site.json('dispatch');
    matches(t, round, expected);
    // `dispatch` does not wait for a runner to make the workspace.
    if (!site.isRemote) t.ok(existsSync(round.spawned[0].workspace));
    const follower = site.start(['workflow', 'log', high, '--follow']);
    await until('it has printed', () => follower.ran.stdout !== '');
    await site.json('drain');
    await site.call('stop');
    const drained = site.json('drain --wait');
    site.open('go');
    matches(t, await drained, { draining: true, running: { length: 0 } });
    t.match((await follower.ended).stdout, /^one\ntwo\nCompleted .*\nwarning: .*\n$/);
    matches(t, await site.json('dispatch'), {
      spawned: { length: 0 },
      skipped: [{ reason: /draining/ }],
    });
    await site.json('dispatching on');
    await site.becomes(behind, 'done');
  },
);

t.test(
  'W1: no successor starts until all of a run is gone, and its late writes are refused',
  async (t) => {
    const site = await Site.open(
      t,
      one(`if [ -e pids ]; then for p in $(cat pids); do
        [ -e /proc/$p ] && ! grep -q ') Z ' /proc/$p/stat && note overlap; done
        note second; exec supercode workflow complete $SUPERCODE_CARD; fi
      trap '' TERM; await never & echo $! $$ > pids; note first
      await late; w comment $SUPERCODE_CARD late --json > "$OUT/refusal"; await never`),
    );
    const id = await site.add('Stubborn');
    await site.call('dispatching', { state: 'on' });
    await site.noted(`${id} first`);
    await site.call('reclaim', { id });
    matches(t, await site.call('why', { id }), { reasons: [{ reason: /still there/ }] });
    await site.becomes(id, 'done');
    t.strictSame(site.lines(), [`${id} first`, `${id} second`]);
  },
);

t.test(
  'W1: a worker that reports and keeps running is fenced off, and holds up its reviewer',
  async (t) => {
    const coder = `w complete $SUPERCODE_CARD; w comment $SUPERCODE_CARD late --json > "$OUT/refusal"
    note reported; await leave; note left`;
    const workers = {
      coder: { command: script(coder) },
      critic: { command: script('note reviewed'), on_success: 'complete' },
    };
    const site = await Site.open(t, { reviewer: 'critic', approve: 'person', workers });
    const id = await site.add('Card', { assignee: 'coder' });
    await site.call('dispatching', { state: 'on' });
    await site.noted(`${id} reported`);
    matches(t, JSON.parse(site.lines('refusal')[0]!), { error: { code: 'stale_run' } });
    t.strictSame((await site.call('dispatch')).spawned, []);
    site.open('leave');
    await until('a person is asked', () => site.notices().length > 0);
    t.strictSame(
      site.lines().map((line) => line.split(' ')[1]),
      ['reported', 'left', 'reviewed'],
    );
    matches(t, await site.call('why', { id }), {
      status: 'review',
      reasons: [{ reason: /a person decides/ }],
    });
    const part = await site.add('Part', { subtask_of: id });
    matches(t, await site.call('why', { id }), { reasons: [{ fix: /subtask.*finish those/ }] });
    await site.call('complete', { ids: [part] });
    matches(t, await site.call('complete', { ids: [id] }), [{ card: { status: 'done' } }]);
  },
);

t.test('a card that is paused, reassigned or deleted under its worker stops it', async (t) => {
  const site = await Site.open(
    t,
    one('echo $$ > "$OUT/$SUPERCODE_CARD"; note started; await never'),
  );
  const ids = [await site.add('Paused'), await site.add('Reassigned'), await site.add('Deleted')];
  await site.call('dispatching', { state: 'on' });
  await until('all have started', () => site.lines().length === 3);
  await site.call('pause', { id: ids[0]!, reason: 'Not now' });
  await site.call('assign', { id: ids[1]!, name: 'ada' });
  site.edit(new RegExp(`## ${ids[2]}[^]*`), '');
  await site.idle();
  t.strictSame(
    ids.map((id) => isAlive(Number(site.lines(id)[0]))),
    [false, false, false],
  );
  matches(t, await site.call('list'), [
    { status: 'blocked' },
    { status: 'ready', assignee: 'ada' },
  ]);
  t.strictSame(site.notices(), []);
});

t.test('W2: a worker outlives its owner, and the next one records how it ended', async (t) => {
  const site = await Site.open(
    t,
    one(
      'echo $PPID > "$OUT/$SUPERCODE_CARD"; note started; await $SUPERCODE_CARD.go; echo Finished',
      { on_success: 'complete' },
    ),
  );
  const [unseen, adopted, lost] = [
    await site.add('Unseen'),
    await site.add('Adopted'),
    await site.add('Lost'),
  ];
  await site.call('dispatching', { state: 'on' });
  await until('all have started', () => site.lines().length === 3);
  const supervisorOf = (id: string) => Number(site.lines(id)[0]);
  await site.killOwner();
  site.open(`${unseen}.go`);
  process.kill(supervisorOf(lost), 'SIGKILL');
  await until('it has finished with no owner up', () => !isAlive(supervisorOf(unseen)));
  t.equal((await site.becomes(unseen, 'done')).result, 'Finished');
  matches(t, (await site.becomes(lost, 'blocked')).paused, { reason: /unknown/ });
  t.strictSame(await site.outcomes(lost), ['unknown']);
  t.equal((await site.card(adopted)).status, 'running');
  site.open(`${adopted}.go`);
  await site.becomes(adopted, 'done');
  t.equal(site.lines().length, 3, 'none was started twice');
});

const FAILURES = {
  crashed: [
    { command: script('echo "fatal: No such key" >&2; echo "Try again" >&2; exit 3') },
    /exited 3: fatal: No such key/,
  ],
  protocol_violation: [{ command: ['true'] }, /exited 0 without reporting.*on_success/],
  spawn_failed: [{ command: ['no-such-agent'] }, /could not be started: .*no-such-agent/],
  timed_out: [{ command: script('await never'), stall: '200ms' }, /stalled/],
} as const;

t.test(
  'W4: a failing worker stops at the limit, across restarts, and the card says why',
  async (t) => {
    const workers = Object.fromEntries(
      Object.entries(FAILURES).map(([name, [worker]]) => [name, worker]),
    );
    const site = await Site.open(t, { workers, retry_after: 0, max_parallel: 4 });
    const ids = await Promise.all(
      Object.keys(workers).map((assignee) => site.add('Card', { assignee })),
    );
    for (let round = 0; round < 3; round += 1) {
      t.equal((await site.call('dispatch')).spawned.length, round < 2 ? 4 : 0);
      await site.idle();
      await until('all is told', () => site.notices().length === (round < 1 ? 0 : 4));
      await site.call('stop');
    }
    for (const [at, [outcome, [, reason]]] of Object.entries(FAILURES).entries()) {
      t.strictSame(await site.outcomes(ids[at]!), [outcome, outcome]);
      matches(t, await site.call('show', { id: ids[at]! }), {
        task: { status: 'blocked', paused: { reason } },
        comments: [{ body: reason }],
      });
    }
    t.strictSame(
      site.notices().map(({ kind }) => kind),
      Array(4).fill('gave_up'),
    );
    t.match((await site.run(['log', ids[2]!])).stderr, FAILURES.spawn_failed[1], 'so does its log');
  },
);

const LIMITS = {
  'exit 75': ['exit 75', []],
  'a pattern': ['echo "429 Too Many Requests"; exit 1', []],
  'an expired login': ['exit 1', ['worker_failing']],
} as const;
for (const [name, [refusal, notices]] of Object.entries(LIMITS)) {
  t.test(`W5: ${name} backs the worker off on all cards, and charges none`, async (t) => {
    const text = `if [ ! -e "$OUT/lifted" ]; then note refused; ${refusal}; fi`;
    const worker = { on_success: 'complete', rate_limit_pattern: 'too many requests' };
    const site = await Site.open(t, { ...one(text, worker), retry_after: '1h' });
    const ids = await Promise.all(Array.from({ length: 10 }, (_, at) => site.add(`Card ${at}`)));
    await site.call('dispatch');
    await site.idle();
    matches(t, await site.call('dispatch'), { spawned: { length: 0 }, skipped: { length: 10 } });
    matches(t, await site.call('why', { id: ids[9]! }), { reasons: [{ reason: /backing off/ }] });
    t.equal(site.lines().length, 3);
    site.configure({ ...one(text, worker), retry_after: '20ms' });
    await site.call('dispatching', { state: 'on' });
    await until('it has tried again and again', () => site.lines().length >= 7);
    await until('a failing worker is told of', () => site.notices().length >= notices.length);
    site.open('lifted');
    for (const id of ids) await site.becomes(id, 'done');
    await until('it is told', () => site.notices().length > notices.length);
    t.strictSame(
      site.notices().map(({ kind }) => kind),
      [...notices, 'board_complete'],
    );
  });
}

t.test("W6: a board's text chooses neither a command nor a folder", async (t) => {
  const site = await Site.open(
    t,
    one('cat > "$OUT/brief"; ls > "$OUT/files"', { on_success: 'complete' }),
  );
  const title = await site.add('$(touch x) `touch y`');
  const outside = await site.add('Outside', { workspace: 'dir:../..' });
  const flag = await site.add('Flag', { workspace: 'worktree', branch: '--help' });
  matches(t, await site.call('dispatch'), {
    spawned: [{ task_id: title }],
    skipped: { length: 2 },
  });
  await site.idle();
  t.match(readFileSync(`${site.out}/brief`, 'utf8'), '$(touch x) `touch y`');
  t.strictSame(site.lines('files'), []);
  for (const id of [outside, flag]) t.equal((await site.card(id)).status, 'blocked');
  matches(t, (await site.card(outside)).paused, {
    reason: site.isRemote ? /a folder on the owner's machine/ : /workspace_roots/,
  });
});

t.test('W7: the log of a worker that floods it is bounded', async (t) => {
  const flood = 'echo first; head -c 200000000 /dev/zero | tr "\\0" x; printf "\\n\\033[2Jlast\\n"';
  const site = await Site.open(t, one(flood, { on_success: 'review' }));
  const id = await site.add('Loud');
  await site.call('dispatch');
  await site.becomes(id, 'review');
  const { stdout } = await site.run(['log', id]);
  t.ok(stdout.length < 10 * 2 ** 20);
  t.ok(stdout.startsWith('first\n') && stdout.endsWith('last\n') && !stdout.includes('[2J'));
  t.ok(stdout.includes('bytes left out'));
});

t.test('a worker that only hands its card back is not started for ever', async (t) => {
  const site = await Site.open(t, one('w goto $SUPERCODE_CARD todo'));
  const id = await site.add('Hot potato');
  await site.call('dispatching', { state: 'on' });
  await site.becomes(id, 'blocked');
  t.equal((await site.outcomes(id)).length, 2);
  matches(t, await site.call('why', { id }), {
    reasons: [{ reason: /left the card as it found it$/ }],
  });
});

t.test(
  'settings that are half saved skip no landing, and a hand edit that does is told of',
  async (t) => {
    const site = await Site.open(t, {
      ...one('await go', { on_success: 'review' }),
      land: ['true'],
      land_from_clones: false,
    });
    const id = await site.add('Card');
    await site.call('dispatch');
    site.write('.supercode/kanban/dispatch.yaml', '');
    matches(t, await site.call('check'), [{ message: /empty/ }]);
    site.open('go');
    await site.becomes(id, 'review');
    await site.call('dispatching', { state: 'on' });
    site.edit('status: review', 'status: done');
    const told = () => site.notices().filter(({ kind }) => kind !== 'config_invalid');
    await until('it is told', () => told().length === 3);
    matches(
      t,
      told().filter(({ task_id: card }) => card),
      [{ message: /waits for a review/ }, { message: /without landing/ }],
    );
  },
);

t.test('the review loop stops at its limit', async (t) => {
  const workers = {
    coder: { command: ['true'], on_success: 'complete' },
    critic: { command: script('w request-changes $SUPERCODE_CARD No') },
  };
  const site = await Site.open(t, {
    reviewer: 'critic',
    review_limit: 2,
    default_worker: 'coder',
    workers,
  });
  const id = await site.add('Never good enough');
  await site.call('dispatching', { state: 'on' });
  matches(t, (await site.becomes(id, 'blocked')).paused, { reason: /changes 2 times/ });
  t.equal((await site.outcomes(id)).length, 4);
});

// It has its own settings, which name no runner.
if (isLocal())
  t.test('the example in the manual runs to its end', async (t) => {
    const env = { ...process.env, XDG_STATE_HOME: temporaryFolder(t) };
    const { stdout } = await promisify(execFile)('bash', [`${CHECKOUT}/docs/demos/jobs.sh`], {
      env,
    });
    t.match(stdout, /JOB-4 — Report\nstatus: done[^]*Add them up: 500500/);
  });

t.test("a worker does not inherit the owner's own setting for malloc", async (t) => {
  const worker = { command: ['env'], on_success: 'complete' };
  const site = await Site.open(t, { default_worker: 'worker', workers: { worker } });
  const id = await site.add('Card');
  await site.call('dispatch');
  await site.becomes(id, 'done');
  const { log } = await site.call('log', { id });
  t.match(log, `SUPERCODE_CARD=${id}`);
  t.notMatch(log, /MALLOC_(MMAP|TRIM)_THRESHOLD_/);
});
