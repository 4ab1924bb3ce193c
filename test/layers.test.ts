import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import t from 'tap';
import { BINARY, CHECKOUT, boardOf, idOf, newProject } from './support/project.js';

const BOARD = join(CHECKOUT, 'board');
const IMPORT = /(?:from |^import |import\(\s*)'([^']+)'/gm;

/** Imports point down this list only; folders in one row do not import each other. */
const ROWS = [
  ['cli', 'web', 'mcp'],
  ['owner'],
  ['feed'],
  ['verbs'],
  ['cluster'],
  ['dispatch', 'forge', 'publish', 'mail', 'findings', 'history'],
  ['held', 'interchange', 'socket'],
  ['backings', 'state'],
  ['client'],
  ['contract', 'home', 'database', 'git'],
  ['workflow'],
  ['model'],
];

const rowOf = (folder: string) => ROWS.findIndex((row) => row.includes(folder));
const files = readdirSync(BOARD, { recursive: true, encoding: 'utf8' }).filter((name) =>
  /\.c?tsx?$/.test(name),
);
const imports = files.flatMap((file) =>
  [...readFileSync(join(BOARD, file), 'utf8').matchAll(IMPORT)].map(([, to = '']) => ({
    file,
    to: to.startsWith('.') ? relative(BOARD, join(BOARD, dirname(file), to)) : to,
    isOurs: to.startsWith('.'),
  })),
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

/** For each source file of board/ and bin/, the files that it imports. Paths have no extension. */
function importGraph(): Map<string, string[]> {
  const withoutExtension = (path: string) => path.replace(/\.[jt]sx?$/, '');
  const sources = ['board', 'bin'].flatMap((folder) =>
    readdirSync(join(CHECKOUT, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.c?tsx?$/.test(name))
      .map((name) => join(folder, name)),
  );
  return new Map(
    sources.map((file) => [
      withoutExtension(file),
      [...readFileSync(join(CHECKOUT, file), 'utf8').matchAll(IMPORT)]
        .filter(([, to]) => to!.startsWith('.'))
        .map(([, to]) => withoutExtension(join(dirname(file), to!))),
    ]),
  );
}

// oxlint's `import/no-cycle` does not follow `import()`.
t.test('no file imports itself through others, even for types or by `import()`', async (t) => {
  const graph = importGraph();
  const cycles: string[] = [];
  const visited = new Set<string>();
  const visit = (file: string, trail: string[]): void => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' → '));
    if (visited.has(file)) return;
    visited.add(file);
    for (const target of graph.get(file) ?? []) visit(target, [...trail, file]);
  };
  for (const file of graph.keys()) visit(file, []);
  t.strictSame(cycles, []);
});

t.test('the model and the rules do no I/O, and one module imports the SQLite driver', async (t) => {
  t.same(
    imports.filter(
      ({ file, to }) => /^(?:model|workflow)\//.test(file) && /^node:(?!crypto)/.test(to),
    ),
    [],
  );
  t.same(
    imports.filter(({ to }) => to.includes('photostructure')).map(({ file }) => file),
    ['database/connection.ts'],
  );
});

/** Preloaded into a process, this prints the built-in modules and the files that it has loaded. */
const REPORT_LOADED = `process.on('exit', () => {
  const files = Object.keys(require.cache).filter((file) => file !== __filename);
  require('fs').writeSync(2, JSON.stringify({ builtIn: process.moduleLoadList, files }));
});`;

t.test('a call to a running owner loads only what net, fs and path load', async (t) => {
  const project = await newProject(t, boardOf('One'));
  project.write('report.cjs', REPORT_LOADED);
  project.write('baseline.cjs', `for (const name of ['net', 'fs', 'path']) require(name);`);
  const loadedBy = async (binary: string): Promise<{ builtIn: string[]; files: string[] }> => {
    const env = { NODE_OPTIONS: `--require ${project.path('report.cjs')}` };
    const { code, stderr } = await project.run(['show', idOf(1)], { binary, env });
    t.equal(code, 0);
    return JSON.parse(stderr);
  };
  const baseline = await loadedBy(project.path('baseline.cjs'));
  const { builtIn, files } = await loadedBy(BINARY);
  t.strictSame(files, [BINARY]);
  t.strictSame(
    builtIn.filter((name) => !baseline.builtIn.includes(name)),
    [],
  );
});
