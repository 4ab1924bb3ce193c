// Refusing input must cost little, however far past its limit the input is.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CROWDS, MIB, crowdedDocument } from '../faults/crowds.js';
import { BINARY } from '../support/project.js';
import { BARE_NODE, type Case, compare, exec } from './measure.js';

export function limits(): void {
  const folder = mkdtempSync(join(tmpdir(), 'supercode-bench-'));
  const document = join(folder, 'BOARD.md');
  const call = (...words: string[]) => exec(folder, process.execPath, BINARY, 'workflow', ...words);
  /** `script` is for the shell, in which `w` is the command. */
  const refused = (script: string, limit: string) => () => {
    const words = ['-c', `w() { "$0" "$BINARY" workflow "$@"; }; ${script}`, process.execPath];
    const env = { ...process.env, BINARY };
    const { stderr } = spawnSync('sh', words, { cwd: folder, env, encoding: 'utf8' });
    if (!stderr.includes(limit)) throw new Error(`${script} was not refused: ${stderr}`);
  };
  try {
    call('init');
    const inputs: Case[] = [
      {
        name: 'a title of 100,000 characters',
        run: refused(`w create ${'x'.repeat(100_000)}`, '1,000 characters'),
        target: 3,
      },
      { name: 'input without end', run: refused('yes | w create x --body -', '1 MiB'), target: 8 },
      {
        name: 'a document of 1 GiB',
        before: () => truncateSync(document, 1024 * MIB),
        run: refused('w list', '128 MiB'),
        target: 3,
      },
    ];
    compare('Refusing, whole process', [BARE_NODE, ...inputs], 9);

    for (const kind of Object.keys(CROWDS) as (keyof typeof CROWDS)[]) {
      const holding = (cards: number) => () => {
        call('stop');
        writeFileSync(document, crowdedDocument(kind, cards * CROWDS[kind][1].length));
      };
      holding(1)();
      call('init', '--layout', ['lanes', 'checklist'].includes(kind) ? 'lanes' : 'sections');
      const run = refused('w list', '200,000 cards');
      const cases = [
        { name: '300,000 tiny cards', before: holding(300_000), run },
        { name: '6,000,000 of them', before: holding(6_000_000), run, target: 2 },
      ];
      compare(`Refusing with no owner up: ${kind}`, cases, 3);
    }
  } finally {
    call('stop');
    rmSync(folder, { recursive: true, force: true });
  }
}
