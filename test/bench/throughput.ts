// One owner under many calls through the typed client, on 10,000 cards.
import type { Client } from '../../board/client/typed-client.js';
import { Project } from '../support/project.js';
import { BareServer } from './bare-server.js';
import { BenchBoard } from './boards.js';
import { median, report } from './measure.js';

const SIZE = 10_000;
const WRITERS = 16;
const ROUNDS = 15;
const MIXED_CALLS = 100_000;
const MOST_MEGABYTES = 200;
const FLAT = 1.1;

/** What the owner of a markdown board looks at before each answer, by `strace`. */
const LOOKED_AT = [
  'BOARD.md',
  'BOARD.md.archive.md',
  ...['local-state.db', 'local-state.db-wal', 'owner.lock', 'kanban.db'].map(
    (name) => `.supercode/${name}`,
  ),
  ...['current', 'ztrack.json', 'files.json', 'board', 'kanban.db', 'dispatch.yaml'].map(
    (name) => `.supercode/kanban/${name}`,
  ),
];

/** Milliseconds for each of `count` calls, made one after the other. */
async function each(count: number, call: (at: number) => Promise<unknown>): Promise<number> {
  const start = performance.now();
  for (let at = 0; at < count; at += 1) await call(at);
  return (performance.now() - start) / count;
}

async function repeatedShow(board: BenchBoard, client: Client): Promise<void> {
  const input = { id: board.idFor(1) };
  const show = () => client.call('show', input);
  const request = { verb: 'show', input };
  const answer = await show();
  using echo = await BareServer.echoing(board.root, request);
  using json = await BareServer.answering(board.root, request, answer, []);
  using floor = await BareServer.answering(board.root, request, answer, LOOKED_AT);
  const cases = [
    { name: 'a bare socket echo', call: echo.call },
    { name: '… with the JSON of a show', call: json.call },
    { name: '… and its looks at files', call: floor.call },
    { name: 'a repeated show', call: show, target: board.backing === 'markdown' ? 5 : undefined },
  ].map((one) => ({ ...one, times: [] as number[] }));
  for (let round = 0; round < 3 * ROUNDS; round += 1) {
    for (const { call, times } of cases) times.push(await each(500, call));
  }
  for (const { name, times, target } of cases) {
    const ms = median(times);
    report(name, `${(ms * 1000).toFixed(0)} µs`, ms / median(cases[0]!.times), target);
  }
}

async function writers(board: BenchBoard, clients: Client[]): Promise<void> {
  let made = 0;
  const write = (client: Client) =>
    each(20, () => client.call('comment', { id: board.idFor((made += 1)), text: 'A note' }));
  const rate = async (some: Client[]) => {
    const start = performance.now();
    await Promise.all(some.map(write));
    return (20 * some.length * 1000) / (performance.now() - start);
  };
  const [alone, together]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round += 1) {
    alone.push(await rate(clients.slice(0, 1)));
    together.push(await rate(clients));
  }
  report('one writer', `${median(alone).toFixed(0)}/s`, 1);
  const floor = board.backing === 'markdown' ? { atLeast: 5 } : undefined;
  report(
    `${WRITERS} writers`,
    `${median(together).toFixed(0)}/s`,
    median(together) / median(alone),
    floor,
  );
}

/**
 * Each 1,000 have a whole list and a create. Each 100 have about 78 shows, 8 edits, 2 comments,
 * 5 short lists, 2 boards, 2 claims with their reclaims, 3 inboxes.
 */
function mixedCall(board: BenchBoard, client: Client, at: number): Promise<unknown> {
  const [id, turn] = [board.idFor(at), at % 100];
  if (at % 1000 === 999) return client.call('list', { brief: true });
  if (at % 1000 === 500) return client.call('create', { title: 'One more' });
  if (turn < 2) return client.call('comment', { id, text: 'A note' });
  if (turn < 10) return client.call('edit', { id, title: `Task ${at}` });
  if (turn < 15) return client.call('list', { status: 'ready', limit: 20 });
  if (turn < 17) return client.call('board', { limit: 10 });
  if (turn < 19)
    return client
      .call('claim', {}, { actor: 'dev1' })
      .then((card) => client.call('reclaim', { id: card.id }));
  return turn < 22 ? client.call('message inbox') : client.call('show', { id });
}

async function memory(board: BenchBoard, clients: Client[]): Promise<void> {
  board.call('stop');
  const samples: number[] = [];
  let next = 0;
  for (let end = MIXED_CALLS / 20; end <= MIXED_CALLS; end += MIXED_CALLS / 20) {
    await Promise.all(
      clients.map(async (client) => {
        while (next < end) await mixedCall(board, client, (next += 1));
      }),
    );
    samples.push(board.memory().now);
  }
  const [early, late] = [median(samples.slice(5, 10)), median(samples.slice(15))];
  const { peak } = board.memory();
  report(`peak, to ${MOST_MEGABYTES} MB`, `${peak.toFixed(0)} MB`, peak / MOST_MEGABYTES, 1);
  report('last quarter, to the second', `${late.toFixed(0)} MB`, late / early, FLAT);
}

export async function throughput(): Promise<void> {
  for (const backing of ['markdown', 'files', 'sqlite']) {
    using board = new BenchBoard(SIZE, backing);
    const project = new Project({ teardown() {} }, board.root);
    const clients = await Promise.all(Array.from({ length: WRITERS }, () => project.connect()));
    console.log(`\n${backing}, 10,000 cards, through the typed client`);
    await repeatedShow(board, clients[0]!);
    await writers(board, clients);
    if (process.platform === 'linux' && backing === 'markdown') await memory(board, clients);
    await project.stop();
  }
}
