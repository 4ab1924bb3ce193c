// Findings with dispatching off, through real owners on a clock that the test sets.
import { rmSync } from 'node:fs';
import t from 'tap';
import { QUIET_MS } from '../../board/backings/backing.js';
import { isFilling } from '../../board/findings/waits.js';
import { Clock, DAY, HOUR } from '../support/clock.js';
import { Site } from '../support/dispatch.js';
import { matches } from '../support/matches.js';
import { boardOf, idOf, newProject } from '../support/project.js';
import { until } from '../support/until.js';

const workers = { job: { command: ['true'] } };
// The disk of the machine that runs the tests may really be full.
const findings = { disk_filling: 'off' };

async function standing(site: Site): Promise<string[]> {
  return (await site.call('findings')).map(({ kind, subject }) => `${kind} ${subject}`).toSorted();
}

t.test(
  "a finding's clock runs through a restart; it is sent once, and clears by itself",
  async (t) => {
    const clock = new Clock(t);
    const site = await Site.open(t, { workers, findings });
    const [paused, ready] = [
      await site.add('paused'),
      await site.add('ready', { assignee: 'job' }),
    ];
    const reviewed = await site.add('reviewed');
    await site.add("a person's");
    await site.add('filler', { assignee: 'job', queue: 'idle' });
    await site.call('request-review', { id: reviewed });
    const start = clock.now;
    await site.call('pause', { id: paused, reason: 'Waiting for legal' });
    await site.killOwner();
    clock.advance(HOUR - 60);
    t.strictSame(await standing(site), []);
    await site.call('comment', { id: paused, text: 'Any news?' });
    await site.call('stop');

    clock.advance(HOUR);
    t.strictSame(await standing(site), [`ready_waiting ${ready}`]);
    clock.advance(120);
    await until('the timer raises it unasked', () => site.notices().length === 2);
    matches(t, site.notices()[1], {
      kind: 'blocked_long',
      task_id: paused,
      message: /Waiting for legal/,
    });
    const [, raised] = (await site.call('findings')).toSorted((a, b) => a.raised_at - b.raised_at);
    t.ok(Math.abs(raised!.since - start) < 30, 'it counts from the pause');

    await site.call('stop');
    matches(t, await site.json('status'), { owner: null, findings: { length: 2 } });
    clock.advance(DAY);
    t.match((await site.run('findings')).stdout, /review_waiting .* waits for a review/);
    await site.call('unblock', { ids: [paused] });
    await site.call('cancel', { ids: [ready, reviewed] });
    t.strictSame(await standing(site), []);
    const all = await site.call('findings', { all: true });
    t.equal(all.filter(({ cleared_at: at }) => at !== null && at >= start + DAY).length, 3);
    await until('the third is sent', () => site.notices().length >= 3);
    t.strictSame(
      site.notices().map(({ kind }) => kind),
      ['ready_waiting', 'blocked_long', 'review_waiting'],
    );

    await site.call('pause', { id: paused });
    t.strictSame(await standing(site), [], 'a new wait has a new clock');
    site.configure({ workers, findings: { ...findings, blocked_long: 0 } });
    t.strictSame(await standing(site), [`blocked_long ${paused}`]);
    site.configure({ workers, findings: { ...findings, blocked_long: 'off' } });
    t.strictSame(await standing(site), []);
  },
);

t.test('what is broken is a finding at once, and a flood is cut short', async (t) => {
  const site = await Site.open(t, { findings });
  const kinds = async () => (await site.call('findings')).map(({ kind }) => kind).toSorted();
  site.write('BOARD.md', boardOf('a', 'b', 'c'));
  await site.call('link', { parent: idOf(1), child: idOf(2) });
  const older = site.read();
  await site.call('cancel', { ids: [idOf(1)] });
  t.strictSame(await standing(site), [`blocker_cancelled ${idOf(2)}`]);
  site.write('BOARD.md', older.replace('— c', '— c, edited'));
  t.strictSame(await standing(site), [`blocker_cancelled ${idOf(2)}`], 'an old buffer is none');
  await site.call('restore', { dismiss: true });
  site.edit('status: todo', 'status: tood');
  await until(
    'a hand edit is noticed unasked',
    () => site.notices().at(-1)?.kind === 'board_problem',
  );
  const text = site.read();
  rmSync(site.path('BOARD.md'));
  t.strictSame(
    await kinds(),
    ['board_problem', 'board_problem'],
    'what cannot be looked at stands',
  );
  site.write('BOARD.md', text.replace('tood', 'todo'));
  const emptiedAt = performance.now();
  site.write('.supercode/kanban/dispatch.yaml', '');
  await until('empty settings are found', async () => (await kinds()).includes('config_invalid'));
  t.ok(performance.now() - emptiedAt >= QUIET_MS, 'but not while they may be half saved');
  site.configure({ findings: { blocked_lnog: '1h' } });
  matches(t, await site.call('findings'), [
    { kind: 'config_invalid', message: /did you mean blocked_long/ },
  ]);

  site.configure({ findings: { ...findings, blocked_long: 0 }, notify: null });
  const titles = Array.from({ length: 300 }, (_, at) => `card ${at}`);
  site.write('BOARD.md', boardOf(...titles).replaceAll('todo', 'blocked'));
  const flood = (await site.call('findings')).filter(({ kind }) => kind === 'blocked_long');
  t.equal(flood.length, 101);
  matches(
    t,
    flood.find(({ subject }) => subject === 'default'),
    { message: /over 100/ },
  );
});

t.test(
  'a disk is filling under a twentieth and under 1 GiB, until there is room again',
  async (t) => {
    const [MIB, GIB] = [1024 ** 2, 1024 ** 3];
    t.strictSame(
      [isFilling(2 * GIB, 1000 * GIB, false), isFilling(900 * MIB, 1000 * GIB, false)],
      [false, true],
    );
    t.strictSame([isFilling(60 * MIB, GIB, false), isFilling(60 * MIB, GIB, true)], [false, true]);
  },
);

t.test(
  'an owner that has notices ahead stays, and dates no wait from before it began',
  async (t) => {
    const clock = new Clock(t);
    const site = await Site.open(t, { findings });
    const [old, nightly] = [await site.add('old'), await site.add('nightly', { every: '1d' })];
    await site.call('stop');
    clock.advance(3 * DAY);
    site.edit('status: todo', 'status: review');
    t.strictSame(await standing(site), [], 'a review that began with no owner up');
    await site.call('complete', { ids: [old] });
    await site.add('late', { start_by: '1h' });
    await site.call('stop');
    const control = await newProject(t);
    await control.stop();
    const env = { SUPERCODE_OWNER_IDLE: '50ms' };
    for (const project of [site, control]) await project.json('findings', { env });
    await until('a later owner with nothing ahead has left', () => !control.liveOwners().length);
    t.equal(site.liveOwners().length, 1);
    clock.advance(2 * HOUR);
    await until('it is sent', () => site.notices().at(0)?.kind === 'start_late');
    const child = await site.add('child', { parent: [nightly] });
    t.ok((await standing(site)).includes(`blocker_cancelled ${child}`));
  },
);
