// The same board in other tools, where those are on the PATH.
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { messageOf } from '../../board/model/errors.js';
import { requireProgram } from '../support/servers.js';
import { beads } from './beads.js';
import { BODY, COMMENT, Scratch, type WarmCall, cardsOf } from './boards.js';
import { chosen, exec, execWithin } from './measure.js';
import { type Rival, TIMEOUT_MS } from './rival.js';

function backlog(scratch: Scratch): Rival {
  // Backlog.md's launcher is a Node script, which would add a start of Node to each call.
  const { platform, arch } = process;
  const binary = createRequire(realpathSync(requireProgram('backlog'))).resolve(
    `backlog.md-${platform}-${arch}/backlog`,
  );
  const { size } = scratch;
  const call = (...words: string[]) => execWithin(TIMEOUT_MS, scratch.root, binary, words);
  exec(scratch.root, 'git', 'init', '--quiet');
  const offline = ['--check-branches', 'false', '--include-remote', 'false'];
  call('init', 'bench', '--defaults', '--integration-mode', 'none', ...offline);
  for (const { number, title, status, assignee, priority, label, blocker, hasComment } of cardsOf(
    size,
  )) {
    const text = `---
id: TASK-${number}
title: ${title}
status: ${status === 'done' ? 'Done' : 'To Do'}
assignee: [${assignee}]
created_date: '2026-01-05 09:00'
labels: [${label}]
dependencies: [${blocker ? `TASK-${blocker}` : ''}]
priority: ${['low', 'low', 'medium', 'high'][priority]}
---

## Description

${BODY}
${hasComment ? `\n## Implementation Notes\n\n${COMMENT}\n` : ''}`;
    writeFileSync(join(scratch.root, 'backlog', 'tasks', `task-${number} - Task.md`), text);
  }
  const idFor = (round: number) => String(scratch.numberFor(round));
  return {
    name: `Backlog.md ${call('--version').trim()}`,
    calls: {
      show: (round) => call('task', 'view', idFor(round), '--plain'),
      create: () => call('task', 'create', 'One more', '--plain'),
      comment: (round) => call('task', 'edit', idFor(round), '--comment', 'A note', '--plain'),
      list: () => call('task', 'list', '--plain'),
    },
  };
}

/**
 * Taskwarrior's tasks get no blockers, which would make each of its calls several times slower.
 * `launcher` is a program that runs each call.
 */
export function taskwarrior(scratch: Scratch, launcher?: string): Rival<WarmCall> {
  const { size } = scratch;
  const binary = requireProgram('task');
  const version = exec('/', binary, '--version').trim();
  if (!version.startsWith('2.')) throw new Error(`\`task\` is version ${version}, and not 2`);
  const settings = join(scratch.root, 'taskrc');
  const data = join(scratch.root, 'data');
  mkdirSync(data);
  writeFileSync(settings, `data.location=${data}\nconfirmation=off\nverbose=nothing\nhooks=off\n`);
  const call = (...words: string[]) =>
    execWithin(TIMEOUT_MS, scratch.root, launcher ?? binary, [
      ...(launcher ? [binary] : []),
      `rc:${settings}`,
      ...words,
    ]);
  const uuidOf = (number: number) =>
    `${number.toString(16).padStart(8, 'a')}-0000-4000-8000-${String(number).padStart(12, '0')}`;
  // Writes version 2's data files directly, since `task import` takes quadratic time.
  const lines = cardsOf(size).map(
    ({ number, title, status, assignee, priority, label, hasComment }) => {
      const record = {
        annotation_1767600000: BODY,
        ...(hasComment && { annotation_1767600001: COMMENT }),
        description: title,
        ...(status === 'done' && { end: '1767600002' }),
        entry: '1767600000',
        priority: 'LLMH'[priority],
        project: assignee,
        status: status === 'done' ? 'completed' : 'pending',
        tags: label,
        uuid: uuidOf(number),
      };
      return `[${Object.entries(record)
        .map(([key, value]) => `${key}:"${value}"`)
        .join(' ')}]\n`;
    },
  );
  const isDone = (line: string) => line.includes('status:"completed"');
  writeFileSync(join(data, 'pending.data'), lines.filter((line) => !isDone(line)).join(''));
  writeFileSync(join(data, 'completed.data'), lines.filter(isDone).join(''));
  const pending = lines.filter((line) => !isDone(line)).length;
  const idFor = (round: number) => String((scratch.numberFor(round) % pending) + 1);
  return {
    name: `Taskwarrior ${version}`,
    calls: {
      show: (round) => call(idFor(round), 'info'),
      create: () => call('add', 'One more'),
      comment: (round) => call(idFor(round), 'annotate', 'A note'),
      list: () => call('list'),
      'show --json': (round) => call(idFor(round), 'export'),
      'list --json': () => call('status:pending', 'export'),
    },
  };
}

const RIVALS = { taskwarrior, backlog, beads };

/** The rivals that `PEERS` chooses. One that cannot be set up is reported, and left out. */
export class Rivals implements AsyncDisposable {
  readonly all: Rival[] = [];
  private readonly scratches: Scratch[] = [];

  static async with(size: number): Promise<Rivals> {
    const rivals = new Rivals();
    for (const key of chosen('PEERS', Object.keys(RIVALS) as (keyof typeof RIVALS)[])) {
      const scratch = new Scratch(size);
      rivals.scratches.push(scratch);
      try {
        rivals.all.push(await RIVALS[key](scratch));
      } catch (error) {
        console.log(`  (${key} cannot run: ${messageOf(error).trim()})`);
      }
    }
    return rivals;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const rival of this.all) await rival.stop?.();
    for (const scratch of this.scratches) scratch[Symbol.dispose]();
  }
}
