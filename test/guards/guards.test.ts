// Keeps the table of guards true between runs of `npm run guards`, which takes minutes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { GUARDS } from './guards.js';

const read = (path: string) => readFileSync(join(import.meta.dirname, '..', '..', path), 'utf8');

t.test('each guard and its test exist, and share a row of overview.md', async (t) => {
  const rows = read('overview.md').split('\n');
  for (const { name, file, on, test } of GUARDS) {
    const row = rows.find((line) => line.startsWith(`| ${name} `)) ?? '';
    t.strictSame(
      {
        guards: read(`board/${file}`).split(on).length - 1,
        notInTest: test.slice(1).filter((title) => !read(`test/${test[0]}`).includes(title)),
        notInRow: [file, test[0], test.at(-1)!].filter((text) => !row.includes(text)),
      },
      { guards: 1, notInTest: [], notInRow: [] },
      name,
    );
  }
});

t.test('each of the thirteen promises has a guard', async (t) => {
  t.strictSame(
    [...new Set(GUARDS.map(({ name }) => Number.parseInt(name)))],
    Array.from({ length: 13 }, (_, at) => at + 1),
  );
});
