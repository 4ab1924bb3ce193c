import { rmSync } from 'node:fs';
import fc from 'fast-check';
import t, { type Test } from 'tap';
import type { Client } from '../../board/client/typed-client.js';
import type { EventFrame, Frame } from '../../board/contract/history-verbs.js';
import { atOnce } from '../../board/model/work.js';
import { LocalState } from '../../board/state/local-state.js';
import { BACKINGS, removeOutside, retitleOutside } from '../support/backings.js';
import { temporaryFolder } from '../support/folders.js';
import { matches } from '../support/matches.js';
import { type Project, boardOf, idOf, isAlive, newProject } from '../support/project.js';
import { shortened } from '../support/scale.js';
import { until } from '../support/until.js';

/** Only whole lines count: a follower can be killed in the middle of one. */
const framesIn = (text: string): Frame[] =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const eventsIn = (frames: Frame[]) => frames.filter((f): f is EventFrame => f.type === 'event');
const cursorOf = (frames: Frame[]) => frames.filter((frame) => 'cursor' in frame).at(-1)!.cursor;
const lines = (frames: Frame[]) => eventsIn(frames).map(({ id, kind }) => `${id} ${kind}`);

function follow(t: Test, project: Project, words: string[], env?: NodeJS.ProcessEnv) {
  const { child, ran, ended } = project.start(['workflow', ...words], { env });
  const kill = () => (child.kill('SIGKILL'), ended);
  t.teardown(kill);
  return { ran, kill };
}

/** What a program would keep from the frames. */
class Mirror {
  readonly cards = new Map<string, object>();
  readonly sequences: number[] = [];
  cursor: string | undefined;

  take(frames: Frame[]): this {
    for (const frame of frames) {
      if (frame.type === 'snapshot_begin') this.cards.clear();
      if (frame.type === 'event') this.sequences.push(frame.sequence);
      if ('cursor' in frame) this.cursor = frame.cursor;
      if (!('data' in frame)) continue;
      const { board, card } = frame.data;
      // A card's line moves when those above it grow, which is no change to the card.
      if ('removed' in card) this.cards.delete(`${board} ${card.id}`);
      else this.cards.set(`${board} ${card.id}`, { ...card, source: card.source.path });
    }
    return this;
  }
}

t.test('a follower that is killed and resumed at random rebuilds exactly the boards', async (t) => {
  const project = await newProject(t);
  const client = await project.connect();
  const names = Object.keys(BACKINGS);
  for (const [board, settings] of Object.entries(BACKINGS))
    await client.call('init', settings, { board });
  const mirror = new Mirror();
  const resume = () =>
    follow(t, project, ['events', '--json', ...(mirror.cursor ? ['--after', mirror.cursor] : [])]);
  let follower = resume();
  await until('the snapshot is whole', () => follower.ran.stdout.includes('snapshot_end'));
  const steps = fc.sample(fc.tuple(fc.nat(11), fc.nat(99), fc.nat(99)), {
    seed: 3,
    numRuns: shortened(160, 110),
    unbiased: true,
  });
  for (const [at, [action, first, second]] of steps.entries()) {
    const call: Client['call'] = (verb, input) =>
      client.call(verb, input, { board: names[second % 4] });
    const cards = await call('list', { top_level: true });
    const card = cards[first % cards.length];
    const title = `text ${at})`;
    if (!card || action < 3) await call('create', { title, parent: card && [card.id] });
    else if (action === 3)
      await call('create', { title: `Subtask`, subtask_of: card.id }).catch(String);
    else if (action < 6) await call('complete', { ids: [card.id], force: true });
    else if (action === 6) await call('claim').catch(String);
    else if (action === 7) await call('archive', { ids: [card.id] });
    else if (action === 8) retitleOutside(t, card, title);
    else if (action === 9 && card.progress.total === 0 && first % 2) removeOutside(t, card);
    else if (action >= 10) {
      const frames = framesIn((await follower.kill()).stdout);
      // It may also die before it has dealt with what it has read.
      const whole = frames.findIndex(({ type }) => type === 'snapshot_end') + 1;
      mirror.take(frames.slice(0, Math.max(whole, frames.length - (first % 3))));
      if (action === 11) {
        if (first % 2) process.kill(await project.ownerPid(), 'SIGKILL');
        else await client.call('stop');
        retitleOutside(t, card, title);
      }
      follower = resume();
    }
  }
  const board = new Mirror().take(await client.call('events', { once: true }));
  await until(
    'it has caught up',
    () => follower.ran.stdout.includes(`"${board.cursor}"}\n`) || mirror.cursor === board.cursor,
  );
  mirror.take(framesIn((await follower.kill()).stdout));
  t.ok(board.cards.size > 30);
  t.strictSame(Object.fromEntries(mirror.cards), Object.fromEntries(board.cards));
  t.strictSame(
    mirror.sequences,
    mirror.sequences.map((_, at) => at + 2),
    'no gap and no repeat',
  );
});

t.test('each change is an event of its kind, with the card as it then was', async (t) => {
  const project = await newProject(t, `${boardOf('One', 'Two')}Blocked by: ${idOf(1)}\n`);
  const client = await project.connect();
  const snapshot = await client.call('events');
  t.strictSame(
    snapshot.map(({ type }) => type),
    ['snapshot_begin', 'snapshot_item', 'snapshot_item', 'snapshot_end'],
  );
  await client.call('claim', { id: idOf(1) });
  await client.call('stop');
  await client.call('complete', { ids: [idOf(1)] });
  const frames = await client.call('events', { after: cursorOf(snapshot), once: true });
  t.strictSame(lines(frames), [
    `${idOf(1)} claimed`,
    `${idOf(1)} completed`,
    `${idOf(2)} promoted`,
  ]);
  const time = /^\d{4}-\d\d-\d\dT[\d:]{8}Z$/;
  matches(t, frames[0], { actor: 'ada', data: { card: { status: 'running', started_at: time } } });

  const soon = new Date(Date.now() + 2000).toISOString();
  await client.call('set', { id: idOf(2), field: 'not_before', value: soon });
  const scheduled = await client.call('events', { after: cursorOf(frames) });
  matches(t, scheduled[0], { data: { card: { status: 'scheduled' } } });
  const due = await client.call('events', { after: cursorOf(scheduled) });
  t.strictSame(lines(due), [`${idOf(2)} promoted`]);

  await client.call('boards', { action: 'create', slug: 'other' });
  await client.call('boards', { action: 'rm', slug: 'default' });
  const removed = await client.call('events', { after: cursorOf(due), once: true });
  matches(
    t,
    eventsIn(removed),
    [1, 2].map((n) => ({ data: { card: { id: idOf(n), removed: true } } })),
  );
});

t.test('a cursor that the history does not reach gets a new snapshot', async (t) => {
  const project = await newProject(t, boardOf('One'));
  const once = async (...more: string[]) =>
    framesIn((await project.run(['events', '--json', '--once', ...more])).stdout);
  const cursor = cursorOf(await once());
  await project.stop();
  rmSync(project.path('.supercode/local-state.db'));
  t.strictSame(
    (await once('--after', cursor)).map(({ type }) => type),
    ['resync_required', 'snapshot_begin', 'snapshot_item', 'snapshot_end'],
  );
  matches(t, await project.run('events --after nonsense'), { code: 2, stderr: /not a cursor/ });
});

t.test('the history is bounded by count and by size', async (t) => {
  const state = new LocalState(`${temporaryFolder(t)}/state.db`, () => {});
  t.teardown(() => state.close());
  const keptAfter = (count: number, content: string) => {
    state.write(() => Array.from({ length: count }, () => state.feed.add('default', content)));
    atOnce(state.pruning(0));
    return state.feed.after(0, -1).length;
  };
  t.equal(keptAfter(20_500, '{}'), 20_000);
  t.equal(keptAfter(70, 'x'.repeat(2 ** 20)), 64);
});

t.test('`watch` prints lines, keeps its owner up and outlasts one that is killed', async (t) => {
  const project = await newProject(t, boardOf('One'));
  await project.json('boards create other');
  const after = cursorOf(framesIn((await project.run('watch --json --once')).stdout));
  await project.stop();
  const { ran, kill } = follow(t, project, ['watch', '--after', after], {
    SUPERCODE_OWNER_IDLE: '0',
  });
  const pid = await until('it has started an owner', () => project.ownerPid());
  await project.json('create Elsewhere --board other');
  project.edit('One', 'One \x1b[2J');
  await until('the edit is printed', () => ran.stdout.includes('edited'));
  t.ok(isAlive(pid));
  process.kill(pid, 'SIGKILL');
  await project.json(['complete', idOf(1), '--as', 'bob']);
  await until('the verb is printed', () => ran.stdout.includes('completed'));
  t.equal(
    (await kill()).stdout.replaceAll(/^\[[\d-]{10} [\d:]{8}\] /gm, ''),
    `${idOf(1)} edited (ready): One \\u001b[2J\n${idOf(1)} completed by bob (done): One \\u001b[2J\n`,
  );
});
