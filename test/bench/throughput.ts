// One owner under many calls through the typed client, on 10,000 cards.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import type { Client } from '../../board/client/typed-client.js';
import { Project } from '../support/project.js';
import { BenchBoard } from './boards.js';
import { median, report } from './measure.js';

const SIZE = 10_000;
const WRITERS = 16;
const ROUNDS = 15;
const MIXED_CALLS = 100_000;
const QUICK_SAVES = 300;
const MAX_MEGABYTES = 200;
const MAX_KEPT = 20;
const MAX_LATE_GROWTH = 1.1;

/** The mean time of `count` calls, made one after the other. */
async function meanMs(count: number, call: (at: number) => Promise<unknown>): Promise<number> {
  const start = performance.now();
  for (let at = 0; at < count; at += 1) await call(at);
  return (performance.now() - start) / count;
}

/** The baseline for a call: a round trip of `request` to a Node process that only echoes it. */
async function startEchoServer(folder: string, request: object) {
  const path = join(folder, 'echo');
  const script = `require('net').createServer((socket) => socket.pipe(socket))
    .listen(process.argv[1], () => console.log())`;
  const server = spawn(process.execPath, ['-e', script, path]);
  await once(server.stdout, 'data');
  const socket = connect(path);
  const line = `${JSON.stringify(request)}\n`;
  return {
    call: () => new Promise((resolve) => socket.once('data', resolve).write(line)),
    [Symbol.dispose]() {
      socket.destroy();
      server.kill();
    },
  };
}

async function repeatedShow(board: BenchBoard, client: Client): Promise<void> {
  const input = { id: board.idFor(1) };
  const show = () => client.call('show', input);
  using echo = await startEchoServer(board.root, { verb: 'show', input });
  const [echoes, shows]: [number[], number[]] = [[], []];
  for (let round = 0; round < 3 * ROUNDS; round += 1) {
    echoes.push(await meanMs(500, echo.call));
    shows.push(await meanMs(500, show));
  }
  const [echoMs, showMs] = [median(echoes), median(shows)];
  report('a bare socket echo', `${(echoMs * 1000).toFixed(0)} µs`, 1);
  report('a repeated show', `${(showMs * 1000).toFixed(0)} µs`, showMs / echoMs);
}

async function writers(board: BenchBoard, clients: Client[]): Promise<void> {
  let made = 0;
  const write = (client: Client) =>
    meanMs(20, () => client.call('comment', { id: board.idFor((made += 1)), text: 'A note' }));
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
  const target = board.backing === 'markdown' ? { atLeast: 5 } : undefined;
  report(
    `${WRITERS} writers`,
    `${median(together).toFixed(0)}/s`,
    median(together) / median(alone),
    target,
  );
}

/**
 * Of every 100 calls, about 78 are shows, 8 edits, 2 comments, 5 short lists, 2 boards, 2 claims
 * with their reclaims and 3 inboxes. Every 1,000 also include one whole list and one create.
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
  report(`peak, to ${MAX_MEGABYTES} MB`, `${peak.toFixed(0)} MB`, peak / MAX_MEGABYTES, 1);
  report('last quarter, to the second', `${late.toFixed(0)} MB`, late / early, MAX_LATE_GROWTH);
  const kept = board.keptMegabytes();
  report(`kept versions, to ${MAX_KEPT} MB`, `${kept.toFixed(1)} MB`, kept / MAX_KEPT, 1);
}

/** Each save is read at once, so the owner gets a new copy of the document as fast as it can. */
async function memoryWithSaves(board: BenchBoard, client: Client): Promise<void> {
  board.call('stop');
  for (let round = 0; round < QUICK_SAVES; round += 1) {
    if (round % 10 === 9) board.saveOldBuffer(round);
    else board.editByHand(round);
    await client.call('show', { id: board.idFor(round) });
  }
  const { peak } = board.memory();
  report(
    `peak with hand edits, to ${MAX_MEGABYTES} MB`,
    `${peak.toFixed(0)} MB`,
    peak / MAX_MEGABYTES,
    1,
  );
}

export async function throughput(): Promise<void> {
  for (const backing of ['markdown', 'files', 'sqlite']) {
    using board = new BenchBoard(SIZE, backing);
    const project = new Project({ teardown() {} }, board.root);
    const clients = await Promise.all(Array.from({ length: WRITERS }, () => project.connect()));
    console.log(`\n${backing}, 10,000 cards, through the typed client`);
    await repeatedShow(board, clients[0]!);
    await writers(board, clients);
    if (process.platform === 'linux' && backing === 'markdown') {
      await memoryWithSaves(board, clients[0]!);
      await memory(board, clients);
    }
    await project.stop();
  }
}
