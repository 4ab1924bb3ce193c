// The benchmark's board in beads, which keeps its issues in a Dolt server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { freePort, requireProgram } from '../support/servers.js';
import { until } from '../support/until.js';
import { BODY, COMMENT, type Scratch, cardsOf } from './boards.js';
import { execWithin } from './measure.js';
import { type Rival, TIMEOUT_MS } from './rival.js';

const SET_UP_MS = 300_000;
const AT = '2026-01-05T09:00:00Z';

const idOf = (number: number) => `bench-${number}`;

function exportOf(size: number): string {
  const issues = cardsOf(size).map((card) => {
    const id = idOf(card.number);
    return {
      id,
      title: card.title,
      description: BODY,
      issue_type: 'task',
      ...(card.status === 'done' ? { status: 'closed', closed_at: AT } : { status: 'open' }),
      priority: 3 - card.priority,
      assignee: card.assignee,
      labels: [card.label],
      created_at: AT,
      updated_at: AT,
      dependencies: card.blocker
        ? [{ issue_id: id, depends_on_id: idOf(card.blocker), type: 'blocks', created_at: AT }]
        : [],
      comments: card.hasComment
        ? [{ issue_id: id, author: 'dev1', text: COMMENT, created_at: AT }]
        : [],
    };
  });
  return issues.map((issue) => `${JSON.stringify(issue)}\n`).join('');
}

/**
 * Starts its own server on a free port. Left to itself, `bd` would use any that is on port 3307, or
 * end it to start another.
 */
export async function beads(scratch: Scratch): Promise<Rival> {
  const [bd, dolt] = [requireProgram('bd'), requireProgram('dolt')];
  const folders = ['home', 'data', 'project'].map((name) => join(scratch.root, name));
  const [home, data, project] = folders as [string, string, string];
  for (const folder of folders) mkdirSync(folder);
  const port = String(await freePort());
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    BEADS_ACTOR: 'bench',
    BEADS_DOLT_AUTO_START: '0',
    BEADS_DOLT_SERVER_PORT: port,
    BD_DISABLE_METRICS: '1',
    DOLT_DISABLE_EVENT_FLUSH: '1',
  };
  const setUp = (file: string, ...words: string[]) =>
    execWithin(SET_UP_MS, project, file, words, env);
  for (const [key, value] of Object.entries({
    'metrics.disabled': 'true',
    'versioncheck.disabled': 'true',
    'user.name': 'bench',
    'user.email': 'bench@example.com',
  }))
    setUp(dolt, 'config', '--global', '--add', key, value);

  const server = spawn(dolt, ['sql-server', '--host', '127.0.0.1', '--port', port], {
    cwd: data,
    env,
    stdio: 'ignore',
  });
  const exited = once(server, 'exit');
  const stop = async () => {
    server.kill();
    await exited;
  };
  try {
    await until('Dolt listens', () => isListening(Number(port)));
    setUp('git', 'init', '--quiet');
    const plain = ['--quiet', '--skip-hooks', '--skip-agents'];
    setUp(bd, 'init', '--prefix', 'bench', '--server-port', port, ...plain);
    writeFileSync(join(scratch.root, 'issues.jsonl'), exportOf(scratch.size));
    setUp(bd, 'import', join(scratch.root, 'issues.jsonl'));
    const call = (...words: string[]) => execWithin(TIMEOUT_MS, project, bd, words, env);
    const idFor = (round: number) => idOf(scratch.numberFor(round));
    const calls = {
      show: (round: number) => call('show', idFor(round)),
      list: () => call('list', '--limit', '0'),
      create: () => call('create', 'One more'),
      comment: (round: number) => call('comments', 'add', idFor(round), 'A note'),
    };
    calls.show(0);
    return { name: `beads ${/[\d.]{3,}/.exec(call('--version'))?.[0]}`, calls, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function isListening(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(socket.destroy().destroyed));
    socket.on('error', () => resolve(false));
  });
}
