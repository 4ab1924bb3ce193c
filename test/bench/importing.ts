// `import` into an empty board, and `export` of the result, as whole processes.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BINARY } from '../support/project.js';
import { BARE_NODE, type Case, exec, medians, report } from './measure.js';

const BOARDS = {
  markdown: [],
  lanes: ['--layout', 'lanes'],
  files: ['--backing', 'files'],
  sqlite: ['--backing', 'sqlite'],
};
const TARGET_SIZE = 10_000;

/** A third are done, a fifth have a blocker and a tenth a comment. */
export function tableOf(size: number): string {
  const rows = Array.from({ length: size }, (_, at) => {
    const isDone = at % 3 === 0;
    return [
      `APP-${at}`,
      `Handle case ${at} of the invoice export`,
      isDone ? 'Done' : 'To Do',
      ['High', 'Medium', 'Low'][at % 3],
      `dev${at % 7}`,
      `"area-${at % 11}, team-${at % 4}"`,
      at % 5 === 4 ? `APP-${at - 3}` : '',
      `2026-01-${10 + (at % 18)} 09:${10 + (at % 50)}`,
      isDone ? '2026-03-04 17:00' : '',
      at % 8,
      `"The totals of case ${at} are off by a cent, since each line is rounded.\n\nRound the sum."`,
      at % 10 === 0 ? 'Seen again today.' : '',
    ].join();
  });
  const header =
    'ID,Title,Status,Priority,Assignee,Labels,Blocked by,Created,Completed,Estimate,Description,Comment';
  return `${[header, ...rows].join('\n')}\n`;
}

/** The times of `node -e 0`, `import`, the same import again, and `export`. */
function measure(flags: string[], size: number): number[] {
  const folder = mkdtempSync(join(tmpdir(), 'supercode-bench-'));
  const call = (...words: string[]) => exec(folder, process.execPath, BINARY, 'workflow', ...words);
  let board = '';
  const importing = (added: number) => () => {
    const said = call('import', 'tasks.csv', '--board', board);
    if (!said.startsWith(`Imported ${added.toLocaleString('en-US')} cards`)) throw new Error(said);
  };
  const newBoard = (round: number) => {
    // An owner that held the last round's board too would have more garbage to collect.
    if (round > 0) call('stop');
    call('init', '--board', (board = `round${round}`), ...flags);
  };
  try {
    writeFileSync(join(folder, 'tasks.csv'), tableOf(size));
    const cases: Case[] = [
      BARE_NODE,
      { name: 'import', before: newBoard, run: importing(size) },
      { name: 'again', run: importing(0) },
      { name: 'export', run: () => call('export', '--board', board) },
    ];
    return medians(cases, 3);
  } finally {
    call('stop');
    rmSync(folder, { recursive: true, force: true });
  }
}

export function importing(sizes = [TARGET_SIZE, 10 * TARGET_SIZE]): void {
  for (const [name, flags] of Object.entries(BOARDS)) {
    console.log(`\nImporting CSV: ${name} (median of 3, or of fewer past 8 s)`);
    const imports = new Map<number, number>();
    for (const size of sizes) {
      const [node = 0, first = 0, again = 0, exported = 0] = measure(flags, size);
      const line = (what: string, ms: number, target?: number) =>
        report(
          `${what}, ${size.toLocaleString('en-US')}`,
          `${ms.toFixed(0)} ms`,
          ms / node,
          target,
        );
      line('import', first, size === TARGET_SIZE ? 150 : undefined);
      line('import again', again);
      line('export', exported);
      imports.set(size, first);
      const smaller = imports.get(size / 10);
      if (smaller) report('import, to a tenth of the size', '', first / smaller, 12);
    }
  }
}
