import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import t from 'tap';

const BOARD = join(import.meta.dirname, '..', 'board');

/** Imports point down this list only; folders in one row do not import each other. */
const ROWS = [
  ['cli', 'web', 'mcp'],
  ['owner'],
  ['feed'],
  ['verbs'],
  ['dispatch', 'publish', 'mail', 'findings'],
  ['held'],
  ['backings', 'state'],
  ['client'],
  ['contract', 'home', 'database', 'git'],
  ['model'],
];

const rowOf = (folder: string) => ROWS.findIndex((row) => row.includes(folder));
const files = readdirSync(BOARD, { recursive: true, encoding: 'utf8' }).filter((name) =>
  /\.tsx?$/.test(name),
);
const imports = files.flatMap((file) =>
  [...readFileSync(join(BOARD, file), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)].map(
    ([, to = '']) => ({
      file,
      to: to.startsWith('.') ? relative(BOARD, join(BOARD, dirname(file), to)) : to,
      isOurs: to.startsWith('.'),
    }),
  ),
);

t.test('imports point down the layers', async (t) => {
  t.same(
    files.filter((file) => rowOf(file.split('/')[0]!) < 0),
    [],
    'every folder has a row',
  );
  const upward = imports.filter(({ file, to, isOurs }) => {
    const [from, target] = [file.split('/')[0]!, to.split('/')[0]!];
    return isOurs && from !== target && rowOf(target) <= rowOf(from);
  });
  t.same(upward, []);
});

t.test('the model does no I/O, and one module imports the SQLite driver', async (t) => {
  t.same(
    imports.filter(({ file, to }) => file.startsWith('model/') && /^node:(?!crypto)/.test(to)),
    [],
  );
  t.same(
    imports.filter(({ to }) => to.includes('photostructure')).map(({ file }) => file),
    ['database/connection.ts'],
  );
});

t.test('the thin client loads only net, fs and path', async (t) => {
  const bundle = readFileSync(join(BOARD, '..', 'dist', 'supercode.cjs'), 'utf8');
  const required = new Set([...bundle.matchAll(/require\("(.+?)"\)/g)].map(([, name]) => name!));
  t.same([...required].toSorted(), ['fs', 'net', 'path']);
});
