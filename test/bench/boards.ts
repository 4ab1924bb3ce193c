import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Connection } from '../../board/database/connection.js';
import { BINARY, NATIVE, idOf } from '../support/project.js';
import { exec } from './measure.js';

export const BODY =
  'Customers on the annual plan have asked for this twice. Keep the old behaviour behind the setting, and note the change in the help pages before it ships to everyone.';
export const COMMENT = 'Looks right to me.';

/** The calls that are timed on an owner that is up, as words for a card's id. */
export const WORDS = {
  show: (id) => ['show', id],
  'show --json': (id) => ['show', id, '--json'],
  list: (_id) => ['list'],
  'list --json': (_id) => ['list', '--json'],
  create: (_id) => ['create', 'One more'],
  comment: (id) => ['comment', id, 'A note'],
} satisfies Record<string, (id: string) => string[]>;
export type WarmCall = keyof typeof WORDS;

/** A third are done, a fifth are blocked by the one before, a tenth have a comment. */
export function cardsOf(size: number) {
  return Array.from({ length: size }, (_, at) => ({
    number: at + 1,
    title: `Task number ${at + 1} of the benchmark board`,
    status: at % 3 === 2 ? 'done' : 'todo',
    assignee: `dev${at % 7}`,
    priority: at % 4,
    label: `area-${at % 11}`,
    blocker: at % 5 === 4 ? at : null,
    hasComment: at % 10 === 0,
  }));
}

/** About 330 bytes a card. */
export function documentOf(size: number): string {
  const cards = cardsOf(size).map((card) =>
    [
      `## ${idOf(card.number)} — ${card.title}`,
      `status: ${card.status}\nassignee: ${card.assignee}\n`,
      `Priority: ${card.priority}\nLabels: ${card.label}${card.blocker ? `\nBlocked by: ${idOf(card.blocker)}` : ''}\n`,
      `${BODY}\n`,
      ...(card.hasComment ? [`### Comments\n\n- 2026-01-05T09:00:00Z dev1: ${COMMENT}\n`] : []),
    ].join('\n'),
  );
  return ['# Benchmark\n', ...cards].join('\n');
}

/** `convert` would fsync each file, which takes minutes for the largest board. */
function writeFolder(folder: string, size: number): void {
  mkdirSync(folder);
  writeFileSync(join(folder, '_board.json'), '{ "format": 1 }\n');
  for (const { number, title, status, assignee, priority, label, blocker, hasComment } of cardsOf(
    size,
  )) {
    const record = {
      id: idOf(number),
      title,
      workflow_status: status,
      assignee,
      priority,
      labels: [label],
      parents: blocker ? [idOf(blocker)] : undefined,
      body: BODY,
      comments: hasComment
        ? [{ author: 'dev1', created_at: '2026-01-05T09:00:00Z', body: COMMENT }]
        : undefined,
      order: number,
    };
    writeFileSync(join(folder, `${record.id}.json`), `${JSON.stringify(record, null, 2)}\n`);
  }
}

export class Scratch implements Disposable {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'supercode-bench-')));

  constructor(readonly size: number) {}

  /** A different card each round, spread over the board. */
  numberFor(round: number): number {
    return ((round * 7919) % this.size) + 1;
  }

  [Symbol.dispose](): void {
    rmSync(this.root, { recursive: true, force: true });
  }
}

export class BenchBoard extends Scratch {
  readonly document = join(this.root, 'BOARD.md');

  constructor(
    size: number,
    readonly backing = 'markdown',
  ) {
    super(size);
    if (backing === 'files') writeFolder(join(this.root, 'cards'), size);
    else writeFileSync(this.document, documentOf(size));
    this.call('init', ...(backing === 'files' ? ['--folder', 'cards'] : []));
    if (backing === 'sqlite') this.call('convert', '--to', backing);
  }

  idFor(round: number): string {
    return idOf(this.numberFor(round));
  }

  call(...words: string[]): string {
    return exec(this.root, process.execPath, BINARY, 'workflow', ...words);
  }

  callNatively(...words: string[]): string {
    return exec(this.root, NATIVE, 'workflow', ...words);
  }

  /** Changes a title as an editor or, in a database, another program would. */
  editByHand(round: number): void {
    const id = this.idFor(round);
    if (this.backing === 'sqlite') {
      const database = new Connection(join(this.root, '.supercode', 'kanban.db'), {
        busyTimeoutMs: 5000,
      });
      database.run("UPDATE tasks SET title = 'Edited ' || title WHERE id = ?", id);
      return database.close();
    }
    const path = this.fileOf(id);
    const title = `Task number ${this.numberFor(round)} of`;
    writeFileSync(path, readFileSync(path, 'utf8').replace(title, `Edited ${title}`));
  }

  /** Saves a retitled card from a buffer that lacks an agent's comment. */
  saveOldBuffer(round: number): void {
    const id = this.idFor(round);
    const buffer = readFileSync(this.fileOf(id), 'utf8');
    this.call('comment', id, `Late note ${round}.`, '--as', 'coder');
    // In a document, the two changes are far apart.
    const title = `Task number ${this.numberFor(this.backing === 'files' ? round : round + 1)} of`;
    writeFileSync(this.fileOf(id), buffer.replace(title, `Saved ${title}`));
  }

  /** How many megabytes of local state are kept versions. */
  keptMegabytes(): number {
    const state = new Connection(join(this.root, '.supercode', 'local-state.db'), {
      busyTimeoutMs: 5000,
    });
    const sql = `SELECT sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name)
      WHERE tbl_name IN ('versions', 'copies')`;
    const bytes = state.value<number>(sql) ?? 0;
    state.close();
    return bytes / 1e6;
  }

  /** The owner's peak and current resident memory, in MB. */
  memory(): { peak: number; now: number } {
    const { pid } = JSON.parse(this.call('status', '--json')).owner;
    const status = readFileSync(`/proc/${pid}/status`, 'latin1');
    const megabytes = (key: string) =>
      Number(new RegExp(`${key}:\\s*(\\d+)`).exec(status)![1]) / 1000;
    return { peak: megabytes('VmHWM'), now: megabytes('VmRSS') };
  }

  private fileOf(id: string): string {
    return this.backing === 'files' ? join(this.root, 'cards', `${id}.json`) : this.document;
  }

  override [Symbol.dispose](): void {
    this.call('stop');
    super[Symbol.dispose]();
  }
}
