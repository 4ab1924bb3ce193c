import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BINARY, idOf } from '../support/project.js';
import { exec } from './measure.js';

const BODY =
  'Customers on the annual plan have asked for this twice. Keep the old behaviour behind the setting, and note the change in the help pages before it ships to everyone.';

/** About 330 bytes a card: a third are done, a fifth are blocked, a tenth have a comment. */
export function documentOf(size: number): string {
  const cards = Array.from({ length: size }, (_, at) =>
    [
      `## ${idOf(at + 1)} — Task number ${at + 1} of the benchmark board`,
      `status: ${at % 3 === 2 ? 'done' : 'todo'}\nassignee: dev${at % 7}\n`,
      `Priority: ${at % 4}\nLabels: area-${at % 11}${at % 5 === 4 ? `\nBlocked by: ${idOf(at)}` : ''}\n`,
      `${BODY}\n`,
      ...(at % 10 === 0
        ? ['### Comments\n\n- 2026-01-05T09:00:00Z dev1: Looks right to me.\n']
        : []),
    ].join('\n'),
  );
  return ['# Benchmark\n', ...cards].join('\n');
}

export class BenchBoard implements Disposable {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'supercode-bench-')));
  readonly document = join(this.root, 'BOARD.md');

  constructor(
    readonly size: number,
    backing = 'markdown',
  ) {
    writeFileSync(this.document, documentOf(size));
    this.call('init');
    if (backing !== 'markdown') this.call('convert', '--to', backing);
  }

  /** A different card each round, spread over the board. */
  idFor(round: number): string {
    return idOf(((round * 7919) % this.size) + 1);
  }

  call(...words: string[]): string {
    return exec(this.root, process.execPath, BINARY, 'workflow', ...words);
  }

  [Symbol.dispose](): void {
    this.call('stop');
    rmSync(this.root, { recursive: true, force: true });
  }
}
