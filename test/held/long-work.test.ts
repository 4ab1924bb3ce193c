// Long work, in this process and on a clock that makes it pause wherever it can. Each test acts in a
// pause that the work's progress names, so none depends on timing.
import { readFileSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t, { type Test } from 'tap';
import { parseInput } from '../../board/contract/inputs.js';
import { VERBS, type VerbName } from '../../board/contract/verbs.js';
import { settleIntents } from '../../board/held/intents.js';
import { firstSlice } from '../../board/held/long-work.js';
import { Intake } from '../../board/held/take-in.js';
import { Database } from '../../board/backings/sqlite/database.js';
import { sqlite } from '../../board/backings/sqlite/descriptor.js';
import { Connection } from '../../board/database/connection.js';
import { WorkflowError } from '../../board/model/errors.js';
import { type Work, atOnce } from '../../board/model/work.js';
import { Home } from '../../board/home/paths.js';
import { createHome } from '../../board/home/trust.js';
import { LifeCycle, assemble } from '../../board/owner/parts.js';
import type { LocalState } from '../../board/state/local-state.js';
import { answerRows } from '../../board/state/requests.js';
import { type Caller, OwnerLeaving, type Services } from '../../board/verbs/context.js';
import { jsonPieces } from '../../board/verbs/large-answer.js';
import { runVerb } from '../../board/verbs/run-verb.js';
import { temporaryFolder } from '../support/folders.js';
import { Hermes } from '../support/hermes.js';
import { BINARY, idOf } from '../support/project.js';

const SIZE = 300;
const UPDATE = { where: 'status:done', assignee: 'bo' };

const realNow = performance.now.bind(performance);
let ahead = 0;
performance.now = () => realNow() + (ahead += 4);
firstSlice.ms = 4;

function ownerOf(t: Test, root: string) {
  const failures: unknown[] = [];
  const log = {
    line() {},
    step: <T>(_: string, work: () => T) => work(),
    failure: (_: string, error: unknown) => void failures.push(error),
  };
  const lifeCycle = new LifeCycle(log.failure);
  const parts = assemble(
    new Home(join(root, '.supercode')),
    log,
    dirname(BINARY),
    lifeCycle,
    null!,
  );
  settleIntents(parts.state);
  const services = { ...parts, leaving: new AbortController().signal } as unknown as Services;
  t.teardown(() => lifeCycle.close().then(() => parts.state.close()));
  const actor = async () => 'ada';
  const call = async (
    verb: VerbName,
    input: object = {},
    more: Partial<Caller> = {},
  ): Promise<any> => {
    const caller = {
      requestId: crypto.randomUUID(),
      cwd: root,
      namedHome: false,
      board: undefined,
      isAtTerminal: false,
      zone: undefined,
      run: undefined,
      isNamed: true,
      hungUp: services.leaving,
      actor,
      usualActor: actor,
      warn() {},
      progress() {},
      ...more,
    };
    return runVerb(
      services,
      caller,
      verb,
      parseInput<object>(VERBS[verb].input, input, String, ''),
    );
  };
  const count = async (where: string) => (await call('list', { where, brief: true })).length;
  return { ...parts, call, count, failures };
}

async function newRig(t: Test, backing = 'markdown') {
  const root = temporaryFolder(t);
  const document = join(root, 'BOARD.md');
  const card = (_: unknown, at: number) => `## ${idOf(at + 1)} — Card ${at + 1}\nstatus: done\n`;
  writeFileSync(document, Array.from({ length: SIZE }, card).join('\n'));
  writeFileSync(
    join(root, 'tasks.csv'),
    `Title\n${Array.from({ length: SIZE }, (_, at) => `Task ${at}\n`).join('')}`,
  );
  createHome(new Home(join(root, '.supercode')));
  const owner = ownerOf(t, root);
  await owner.call('init');
  if (backing !== 'markdown') await owner.call('convert', { to: backing });
  await owner.call('init', {}, { board: 'other' });
  const retitle = () =>
    writeFileSync(document, readFileSync(document, 'utf8').replace('Card 7\n', 'Saved\n'));
  return { ...owner, root, document, retitle };
}

/** Options for a call that run `act` in its first pause in this step. */
function during<T>(step: RegExp, act: () => T) {
  const pause = {
    isReached: false,
    result: undefined as T,
    progress: (line: string): void => {
      if (pause.isReached || !step.test(line)) return;
      pause.isReached = true;
      pause.result = act();
    },
  };
  return pause;
}

t.test('another board is written while each kind of long work is under way', async (t) => {
  const { call, failures } = await newRig(t);
  const works: [VerbName, object][] = [
    ['update', UPDATE],
    ['undo', {}],
    ['archive', { done: true }],
    ['undo', {}],
    ['import', { path: 'tasks.csv' }],
    ['convert', { to: 'sqlite' }],
  ];
  for (const [verb, input] of works) {
    let isAnswered = false;
    const pause = during(/^(?!Reading)/, async () => {
      await call('create', { title: verb }, { board: 'other' });
      isAnswered = true;
    });
    await call(verb, input, pause);
    t.ok(isAnswered, verb);
  }
  t.equal((await call('list', {}, { board: 'other' })).length, works.length);
  t.strictSame(failures, []);
});

for (const backing of ['markdown', 'files', 'sqlite']) {
  t.test(`${backing}: in every step, a read sees none or all, and a write waits`, async (t) => {
    const { call, count, failures } = await newRig(t, backing);
    const reads: Promise<number>[] = [];
    const writes: Promise<unknown>[] = [];
    const progress = (text: string) => {
      reads.push(count('assignee:bo'));
      writes.push(
        call('comment', { id: idOf(1), text }),
        call('create', { title: text }, { board: 'other' }),
      );
    };
    const answer = await call('update', UPDATE, { progress, requestId: 'once' });
    await Promise.all(writes);
    t.strictSame([...new Set(await Promise.all(reads))], [0, SIZE]);
    const { events } = await call('show', { id: idOf(1) });
    t.strictSame(events.map(({ kind }: { kind: string }) => kind).slice(-reads.length - 1), [
      'assigned',
      ...reads.map(() => 'commented'),
    ]);
    t.equal((await call('list', {}, { board: 'other' })).length, reads.length);
    t.strictSame(await call('update', UPDATE, { requestId: 'once' }), answer, 'sent again');
    await call('undo', { card: idOf(SIZE) });
    t.equal(await count('assignee:bo'), 0, 'undone');
    t.strictSame(failures, []);
  });
}

t.test('a save that is made meanwhile is kept', async (t) => {
  for (const step of [/^Checking/, /^Writing/, /^Recording/]) {
    const { call, count, retitle } = await newRig(t);
    await call(
      'update',
      UPDATE,
      during(step, () => (retitle(), count('is:open'))),
    );
    t.strictSame([await count('assignee:bo'), await count('title:Saved')], [SIZE, 1], `${step}`);
  }
});

t.test('an import that a save overtakes reads its source again', async (t) => {
  const { call, count, retitle } = await newRig(t);
  const answer = await call('import', { path: 'tasks.csv' }, during(/^Writing/, retitle));
  t.equal(answer.cards.length, SIZE);
  t.strictSame([await count('title:Task'), await count('title:Saved')], [SIZE, 1]);
});

t.test('so it does with standard input, and a source that has changed or gone', async (t) => {
  const { call, count, document, root } = await newRig(t);
  const source = join(root, 'tasks.csv');
  const text = readFileSync(source, 'utf8');
  const overtaken = (input: object, act = () => {}) =>
    call(
      'import',
      input,
      during(/^Writing/, () => {
        writeFileSync(document, readFileSync(document, 'utf8').replace('— Card', '— Saved'));
        act();
      }),
    );
  await overtaken({ text: text.replaceAll('Task', 'Piped') });
  await overtaken({ path: source }, () => writeFileSync(source, text.replaceAll('Task', 'Newer')));
  writeFileSync(source, text);
  await t.rejects(
    overtaken({ path: source }, () => rmSync(source)),
    { code: 'not_found' },
  );
  const counts = ['Piped', 'Newer', 'Task', 'Saved'].map((word) => count(`title:${word}`));
  t.strictSame(await Promise.all(counts), [SIZE, SIZE, 0, 3]);
});

t.test(
  'an import leaves out the cards that the backing refuses, and adds the rest once',
  async (t) => {
    const { call, count, boards } = await newRig(t);
    const { backing } = boards.board('default');
    const staging = backing.staging.bind(backing);
    backing.staging = (changes) => {
      const odd = changes.find(({ after }) => after?.[0].title.startsWith('Odd'))?.after?.[0];
      if (odd) throw new WorkflowError('unwritable', `${odd.id} would not read back`, '');
      return staging(changes);
    };
    const text = 'Title\nTask 1\nOdd 2\nTask 3\nOdd 4\nTask 5\n';
    await t.rejects(call('import', { text }), { message: /2 .*records/ });
    t.equal(await count('title:Task'), 0);
    const { cards, bad } = await call('import', { text, skip_bad: true });
    t.match(bad, [{ line: 3 }, { line: 5 }]);
    t.strictSame([cards.length, await count('title:Task'), await count('title:Odd')], [3, 3, 0]);
  },
);

t.test('the next owner finds the one card of a large write that a save took back', async (t) => {
  const rig = await newRig(t);
  await rig.call('update', UPDATE);
  const standing = () => rig.state.writes.currentFacts('default').map(({ card }) => card);
  const text = readFileSync(rig.document, 'utf8');
  writeFileSync(rig.document, text.replace(/(Card 299\n.*\n)assignee: bo/, '$1assignee: cy'));
  t.equal(await ownerOf(t, rig.root).count('assignee:bo'), SIZE - 1);
  t.strictSame([standing().length, standing().includes(idOf(299))], [SIZE - 1, false]);
});

t.test('a write of over 20 s survives a save, and gives up if each try meets one', async (t) => {
  const { call, count, document } = await newRig(t);
  const savingIn = (tries: number) => {
    let last = '';
    const progress = (line: string) => {
      const isNewTry = line.startsWith('Writing') && !last.startsWith('Writing');
      last = line;
      if (!isNewTry || (tries -= 1) < 0) return;
      ahead += 30_000;
      writeFileSync(document, readFileSync(document, 'utf8').replace('— Card', '— Saved'));
    };
    return { progress };
  };
  await t.rejects(call('update', UPDATE, savingIn(Infinity)), { message: /during each try/ });
  t.strictSame([await count('assignee:bo'), await count('title:Saved')], [0, 2]);
  await call('update', UPDATE, savingIn(1));
  t.strictSame([await count('assignee:bo'), await count('title:Saved')], [SIZE, 3]);
});

t.test('a write that finds a large hand edit reads it in slices', async (t) => {
  const { call, count, document, boards, failures } = await newRig(t);
  await count('is:open');
  writeFileSync(document, readFileSync(document, 'utf8').replaceAll('Card', 'Edited'));
  const written = call('comment', { id: idOf(1), text: 'After' });
  const board = boards.board('default');
  const isPaused = () => board.isMidChange;
  for (const { version } = board; board.version === version && !isPaused();)
    await new Promise(setImmediate);
  t.ok(isPaused());
  await written;
  t.equal(await count('title:Edited'), SIZE);
  t.match(readFileSync(document, 'utf8'), /After/);
  t.strictSame(failures, []);
});

/** Runs `act` so many turns of the event loop into the work. Gives how many turns that took. */
async function actingAt(turn: number, work: Promise<unknown>, act: () => unknown): Promise<number> {
  let isOver = false;
  let acted: unknown;
  let turns = 0;
  const ended = work.finally(() => (isOver = true));
  for (const goesOn = () => !isOver || turns <= turn; goesOn(); turns += 1) {
    if (turns === turn) acted = act();
    await new Promise(setImmediate);
  }
  await Promise.all([ended, acted]);
  return turns;
}

for (const kind of ['a pull', 'an old buffer']) {
  t.test(`the merge of ${kind} shows none or all, and loses no save or write`, async (t) => {
    const { call, count, document, boards, failures } = await newRig(t);
    const board = boards.board('default');
    const read = () => readFileSync(document, 'utf8');
    const ROUNDS = 8;
    const assigned = (text: string, to: string) =>
      text.replaceAll(/(?<=[02468]\nstatus: done\n)(assignee: .*\n)?/g, `assignee: ${to}\n`);
    const filesOf = (text: string) => new Map([[realpathSync(document), Buffer.from(text)]]);
    let pauses = 0;
    for (let round = 0; round < ROUNDS; round += 1) {
      const base = read();
      const theirs = assigned(base, `dev${round}`);
      await call('comment', { id: idOf(101), text: `Before ${round}.` });
      if (kind === 'an old buffer') writeFileSync(document, theirs);
      const merging =
        kind === 'a pull'
          ? new Intake(board).takeIn(filesOf(base), filesOf(theirs))
          : count('is:open');
      const meanwhile = async () => {
        writeFileSync(document, read().replace(`Card ${201 + round}\n`, `Saved ${201 + round}\n`));
        const [saved, seen] = await Promise.all([
          count('title:Saved'),
          count(`assignee:dev${round}`),
          call('comment', { id: idOf(103), text: `Meanwhile ${round}.` }),
        ]);
        t.equal(saved, round + 1, 'a read sees the save');
        t.ok(seen === SIZE / 2 || (seen === 0 && kind === 'a pull'), `${seen} cards are merged`);
      };
      // The first round counts the pauses, and the others act in pauses that are spread over them.
      if (round > 0) await actingAt(Math.floor((pauses * round) / ROUNDS), merging, meanwhile);
      else {
        pauses = await actingAt(0, merging, () => {});
        await meanwhile();
      }
      t.equal(await count(`assignee:dev${round}`), SIZE / 2);
      const kept = read().match(/(Before|Meanwhile) \d\.|Saved/g);
      t.equal(kept?.length, 3 * (round + 1));
    }
    t.ok(pauses > 50, `${pauses} pauses`);
    t.strictSame(failures, []);
  });
}

t.test('a database that is filled by many commits equals one that is filled by one', async (t) => {
  const { familiesPerCommit: usual } = sqlite;
  t.teardown(() => void Object.assign(sqlite, { familiesPerCommit: usual }));
  // Links point both ways, across commits. Every tenth card is a milestone.
  const card = (_: unknown, at: number) =>
    [
      `## ${idOf(at + 1)} — Card ${at + 1}`,
      `status: ${['todo', 'done', 'todo', 'todo', 'cancelled', 'todo', 'done'][at % 7]}\n`,
      at % 3 === 0 ? `Blocked by: ${idOf(((at * 7 + 13) % 60) + 1)}` : '',
      at % 11 === 2 ? `Blocked by: "Card ${60 - at}"` : '',
      at % 4 === 1 && at % 10 !== 9 ? `Milestone: ${idOf((((at * 3) % 6) + 1) * 10)}` : '',
    ].join('\n');
  const rowsWith = async (familiesPerCommit: number) => {
    Object.assign(sqlite, { familiesPerCommit });
    const { call, document } = await newRig(t);
    writeFileSync(document, Array.from({ length: 60 }, card).join('\n\n'));
    await call('claim', { id: idOf(8) });
    const { path } = await call('convert', { to: 'sqlite' });
    const database = new Connection(path, { busyTimeoutMs: 1000 });
    t.teardown(() => database.close());
    return [
      `SELECT id, status, wrote_status, claim_lock, current_run_id, details ->> 'blockers'
        FROM tasks JOIN supercode_cards ON task_id = id ORDER BY tasks.rowid`,
      'SELECT * FROM task_links ORDER BY child_id, parent_id',
      'SELECT task_id, status FROM task_runs',
      'SELECT task_id, kind FROM task_events ORDER BY task_id',
    ].map((sql) => database.all(sql));
  };
  const whole = await rowsWith(Infinity);
  t.match(whole, [{ length: 60 }, [{}], { length: 1 }]);
  for (const size of [1, 7]) t.strictSame(await rowsWith(size), whole, `${size} at a time`);
});

t.test('a conversion that a save or a hang-up ends leaves no trace', async (t) => {
  const { call, count, retitle, root } = await newRig(t);
  const before = readdirSync(root, { recursive: true });
  const converted = call('convert', { to: 'sqlite' }, during(/^Writing/, retitle));
  await t.rejects(converted, { code: 'cannot_convert', message: /was changed meanwhile/ });
  const hangUp = new AbortController();
  const options = { ...during(/^Writing/, () => hangUp.abort()), hungUp: hangUp.signal };
  t.type(await call('convert', { to: 'files' }, options).catch((error) => error), OwnerLeaving);
  t.strictSame(
    readdirSync(root, { recursive: true }).filter((name) => !before.includes(name)),
    [],
  );
  t.equal(await count('title:Saved'), 1);
});

t.test('a hang-up ends a write only until it has changed the board', async (t) => {
  const { call, count } = await newRig(t);
  const hungUpIn = (step: RegExp) => {
    const hangUp = new AbortController();
    return call('update', UPDATE, { ...during(step, () => hangUp.abort()), hungUp: hangUp.signal });
  };
  t.type(await hungUpIn(/^Checking/).catch((error) => error), OwnerLeaving);
  t.equal(await count('assignee:bo'), 0);
  await hungUpIn(/^Writing/);
  t.equal(await count('assignee:bo'), SIZE);
});

t.test('the next owner finds none or all of a write, with its history and answer', async (t) => {
  for (const [step, changed] of [
    [/^Writing/, 0],
    [/^Recording/, SIZE],
  ] as const) {
    const rig = await newRig(t);
    // A new owner displaces the old one, which from then on writes as little as a dead one.
    const pause = during(step, () => ownerOf(t, rig.root));
    await Promise.allSettled([rig.call('update', UPDATE, { ...pause, requestId: 'once' })]);
    const { call, count, state } = pause.result;
    const assignments = () =>
      state.events.after('default', 0, -1).filter(({ kind }) => kind === 'assigned');
    t.strictSame([await count('assignee:bo'), assignments().length], [changed, changed], `${step}`);
    t.equal((await call('update', UPDATE, { requestId: 'once' })).length, SIZE);
    t.equal(assignments().length, SIZE, 'sent again, it has taken effect once');
    await call('undo');
    t.equal(await count('assignee:bo'), 0);
  }
});

t.test(
  'a large hand edit is read in slices, and the feed gets each of its events once',
  async (t) => {
    const { call, count, document, boards, follow, failures } = await newRig(t);
    const request = {
      once: true,
      leaving: new AbortController().signal,
      board: undefined,
      warn: (line: string) => t.fail(line),
    };
    const { cursor } = (await follow({ ...request, after: undefined })).at(-1) as {
      cursor: string;
    };
    writeFileSync(document, readFileSync(document, 'utf8').replaceAll('Card', 'Edited'));
    const counted = count('title:Edited');
    await call('create', { title: 'Meanwhile' }, { board: 'other' });
    t.ok(boards.board('default').isMidChange, 'another board was written first');
    t.equal(await counted, SIZE);
    const frames = await follow({ ...request, after: cursor, board: 'default' });
    t.strictSame(
      frames.flatMap((frame) => (frame.type === 'event' ? frame.id : [])),
      Array.from({ length: SIZE }, (_, at) => idOf(at + 1)),
    );
    t.strictSame(failures, []);
  },
);

t.test(
  'on a board that has changed since, `undo` puts many cards back in their places',
  async (t) => {
    const { call, document } = await newRig(t);
    const before = readFileSync(document, 'utf8');
    const isChosen = (at: number) => at < 3 || (at > 20 && at < 270) || at % 13 === 0;
    const ids = Array.from({ length: SIZE }, (_, at) => idOf(at + 1)).filter((_, at) =>
      isChosen(at),
    );
    await call('update', { ids, archive: true });
    writeFileSync(document, readFileSync(document, 'utf8').replace('Card 7\n', 'Saved\n'));
    await call('undo');
    t.equal(
      readFileSync(document, 'utf8').trimEnd(),
      before.replace('Card 7\n', 'Saved\n').trimEnd(),
    );
  },
);

t.test('a read sees a whole board although another finds a second save as it wakes', async (t) => {
  const { call, boards, document, retitle } = await newRig(t);
  const text = readFileSync(document, 'utf8').replace('status: done', 'blocked_by: t_ffffffff');
  writeFileSync(document, text);
  const reads = [call('check'), call('check'), call('check')];
  while (!boards.board('default').isMidChange) await new Promise(setImmediate);
  retitle();
  for (const answer of await Promise.all(reads)) t.match(JSON.stringify(answer), 't_ffffffff');
});

t.test('a snapshot has a board whose write began while it waited for another', async (t) => {
  const { call, boards, follow, document } = await newRig(t);
  const other = boards.board('other');
  const steadyToRead = other.steadyToRead.bind(other);
  let updated: Promise<unknown> | undefined;
  other.steadyToRead = async () => {
    updated ??= call('update', UPDATE);
    while (!readFileSync(document, 'utf8').includes('bo') && !boards.board('default').isMidChange)
      await new Promise(setImmediate);
    return steadyToRead();
  };
  const leaving = new AbortController().signal;
  const request = { once: true, leaving, board: undefined, after: undefined, warn() {} };
  const frames = await follow(request);
  await updated;
  t.equal(frames.filter(({ type }) => type === 'snapshot_item').length, SIZE);
});

t.test('an owner that is about to leave reads a last save to its end', async (t) => {
  const { boards, retitle } = await newRig(t);
  retitle();
  boards.patrolAtOnce();
  const board = boards.board('default');
  t.strictSame([board.isMidChange, board.cards.get(idOf(7))?.title], [false, 'Saved']);
});

t.test('a check for findings that is the first to read a converted board pauses', async (t) => {
  const { call, count, boards, findings, failures } = await newRig(t);
  await call('convert', { to: 'sqlite' });
  findings.list(false);
  t.ok(boards.board('default').isMidChange);
  t.equal(await count('status:done'), SIZE);
  t.strictSame(failures, []);
});

t.test('background work that asks for a board leaves its load in slices', async (t) => {
  const { count, boards, document, failures } = await newRig(t);
  writeFileSync(document, readFileSync(document, 'utf8').replaceAll('Card', 'Edited'));
  const board = boards.board('default');
  for (const asker of ['the first', 'a later one']) {
    board.beginRefresh();
    t.ok(board.isMidChange, asker);
  }
  t.equal(await count('title:Edited'), SIZE);
  t.strictSame(failures, []);
});

t.test(
  "a board is read in slices after git's answer, and those who wait see the end",
  async (t) => {
    const { boards, document } = await newRig(t);
    const board = boards.board('default');
    writeFileSync(document, readFileSync(document, 'utf8').replaceAll('Card', 'Edited'));
    board.gitChecks.ask(
      async () => false,
      () => {},
    );
    const answered = board.gitChecks.answered();
    await new Promise(setImmediate);
    t.ok(board.isMidChange);
    await answered;
    t.strictSame(
      [board.isMidChange, board.cards.get(idOf(SIZE))?.title],
      [false, `Edited ${SIZE}`],
    );
  },
);

t.test('an answer that has lost a page of its pieces counts as pruned', async (t) => {
  const { state } = await newRig(t);
  const list = Array.from({ length: 80 }, (_, at) => at);
  for (const { request, answer } of answerRows('large', JSON.stringify(list).split(/(?=,)/)))
    state.write(() => state.requests.saveAnswer(request, answer, 0));
  t.strictSame(state.requests.answerTo('large'), { value: list });
  for (const _ of state.pruning(1000)) t.equal(state.requests.answerTo('large'), undefined);
});

function addWrite(state: LocalState, undoer: string, length: number): void {
  const facts = Array.from({ length }, (_, at) => {
    return { card: idOf(at), family: idOf(at), part: 'title', before: 'a', after: 'b' };
  });
  const write = { undoer, author: undoer, summary: 'Retitle', at: 0, facts };
  state.write(() => state.writes.add('default', write as never));
}

t.test('pruning goes by pages, and a write that has lost a page cannot be undone', async (t) => {
  const { state } = await newRig(t);
  addWrite(state, 'ada', 3000);
  addWrite(state, 'bo', 3000);
  addWrite(state, 'cy', 3000);
  const counts = new Set<number>();
  for (const _ of state.pruning(0)) {
    const count = state.writes.currentFacts('default').length;
    counts.add(count);
    if (count < 9000) t.notOk(atOnce(state.writes.findingLastBy('default', 'ada')));
  }
  t.strictSame([...counts], [9000, 9000 - 2048, 6000]);
  t.equal(atOnce(state.writes.findingLastBy('default', 'bo'))?.facts.length, 3000);
});

t.test('a write that is pruned while `undo` reads it is not found in part', async (t) => {
  const { state } = await newRig(t);
  addWrite(state, 'ada', 600);
  addWrite(state, 'bo', 5000);
  const finding = state.writes.findingLastBy('default', 'ada');
  finding.next();
  atOnce(state.pruning(0));
  t.equal(atOnce(finding)?.facts.length, undefined);
});

t.test('a lock on SQLite that was taken early lasts through a paused write', async (t) => {
  const path = join(temporaryFolder(t), 'kanban.db');
  const hermes = new Hermes(t, path).installEarly();
  const database = new Database(path);
  t.teardown(() => database.close());
  const load = () => atOnce(database.refreshing(function* (): Work {}));
  const insert = (id: string) =>
    `INSERT INTO tasks (id, title, status, created_at) VALUES ('${id}', '', 'todo', 0)`;
  const write = () =>
    database.writing(function* ({ connection }): Work {
      connection.run(insert('first'));
      yield;
      connection.run(insert('second'));
    });
  for (const id of ['a', 'b', 'c']) {
    load();
    hermes.run(insert(id));
    t.throws(() => atOnce(write()), /written by another program/);
  }
  load();
  const paused = write();
  paused.next();
  await new Promise(setImmediate);
  atOnce(paused);
  t.equal(hermes.value('SELECT count(*) FROM tasks'), 5);
});

t.test('the pieces of an answer are its JSON', async (t) => {
  const list = Array.from({ length: 600 }, (_, at) => ({ at, text: '"\n' }));
  for (const value of [[], list, { none: undefined, list, inner: { empty: [], no: null } }])
    t.equal([...jsonPieces(value)].join(''), JSON.stringify(value));
});
