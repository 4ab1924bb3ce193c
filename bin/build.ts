// `npm run build`: bundles the entry points beside this file into dist/.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { deferPackages } from './deferred-packages.js';
import { noticesFor } from './notices.js';

/** Most calls use none of these, and together they take longer to run than all the rest. */
const SELDOM_NEEDED = ['cliui', 'remark', 'remark-gfm', 'simple-git', 'string-width', 'yaml'];

const common: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  // Its main file loads its parts in a way that no bundler can follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  define: { BUILT_AT: String(Date.now()) },
  logLevel: 'warning',
  metafile: true,
};

const commonJs: BuildOptions = { format: 'cjs', outExtension: { '.js': '.cjs' } };

const page: BuildOptions = {
  bundle: true,
  minify: true,
  outdir: 'dist/page',
  entryNames: '[name]',
  loader: { '.html': 'copy', '.svg': 'copy' },
  logLevel: 'warning',
  metafile: true,
};

/** The web board's files. Some of remark's packages use the DOM unless told of the worker. */
const PAGE_BUILDS: BuildOptions[] = [
  {
    ...page,
    entryPoints: ['main.tsx', 'styles/style.css', 'index.html', 'icon.svg'].map(
      (name) => `board/web/page/${name}`,
    ),
    format: 'esm',
  },
  {
    ...page,
    entryPoints: ['board/web/page/markdown/worker.ts'],
    entryNames: 'markdown-worker',
    conditions: ['worker'],
  },
];

const results = await Promise.all([
  build({
    ...common,
    entryPoints: ['bin/supercode.ts', 'bin/owner.ts', 'bin/supervisor.ts'],
    ...commonJs,
    // Every call compiles the thin client.
    minify: true,
    lineLimit: 120,
    // A Node that is too old must still get far enough to say so.
    target: 'node12',
  }),
  build({ ...common, entryPoints: ['bin/client.ts'], format: 'esm' }),
  ...PAGE_BUILDS.map((options) => build(options)),
  // Each file of bin/bundles/ is built whole, for `loadBundle`. What it reaches only by `import()`
  // is inside it too, and runs on demand.
  build({
    ...common,
    entryPoints: ['bin/bundles/*.ts'],
    outdir: 'dist/bundles',
    ...commonJs,
    // Every start reads the whole text. Names stay, for the stacks in the log.
    minifyWhitespace: true,
    lineLimit: 120,
    plugins: [deferPackages(SELDOM_NEEDED)],
    // A script that is run from cached code cannot use `import()` or `import.meta`.
    supported: { 'dynamic-import': false },
    define: { ...common.define, 'import.meta.url': 'importMetaUrl' },
    banner: {
      js: `'use strict'; const importMetaUrl = require('node:url').pathToFileURL(__filename).href;`,
    },
  }),
]);

const outputs = Object.fromEntries(
  results.flatMap(({ metafile }) => Object.entries(metafile?.outputs ?? {})),
);
const NOTICES = 'dist/THIRD-PARTY-NOTICES.txt';
writeFileSync(NOTICES, noticesFor(outputs));

// Old files go last, so that a call made during a build still finds a binary.
const made = new Set([...Object.keys(outputs), NOTICES, 'dist/types']);
const FOLDERS = ['dist', 'dist/bundles', 'dist/page'];
for (const folder of FOLDERS) {
  for (const path of readdirSync(folder).map((name) => `${folder}/${name}`)) {
    if (!FOLDERS.includes(path) && !made.has(path)) rmSync(path, { recursive: true, force: true });
  }
}
