// `npm run build`: bundles the entry points beside this file into dist/.
import { readdirSync, rmSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { deferPackages } from './deferred-packages.js';

/** Most calls use none of these, and together they take longer to run than all the rest. */
const SELDOM_NEEDED = ['cliui', 'remark', 'remark-gfm', 'simple-git', 'string-width', 'yaml'];

const common: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  external: ['@photostructure/sqlite'],
  // Its main file loads its parts in a way that no bundler can follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  define: { BUILT_AT: String(Date.now()) },
  logLevel: 'warning',
  metafile: true,
};

const commonJs: BuildOptions = { format: 'cjs', outExtension: { '.js': '.cjs' } };

const results = await Promise.all([
  build({
    ...common,
    entryPoints: ['bin/supercode.ts', 'bin/owner.ts', 'bin/supervisor.ts'],
    ...commonJs,
  }),
  build({ ...common, entryPoints: ['bin/client.ts'], format: 'esm' }),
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

// Old files go last, so that a call made during a build still finds a binary.
const made = new Set(results.flatMap(({ metafile }) => Object.keys(metafile?.outputs ?? {})));
for (const folder of ['dist', 'dist/bundles']) {
  for (const path of readdirSync(folder).map((name) => `${folder}/${name}`)) {
    if (path !== 'dist/bundles' && !made.has(path)) rmSync(path, { recursive: true, force: true });
  }
}
