// `npm run build`: bundles the entry points beside this file into dist/, with every package but
// the SQLite driver. Bundled packages belong in `devDependencies`; see docs/reference/install.md.
import { copyFileSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type BuildOptions, type Plugin, build } from 'esbuild';
import { workflowSchema } from '../board/backings/workflow-file/schema.js';
import { jsonSchemaText } from '../board/backings/yaml/values.js';
import { compileNativeCaller } from '../board/client/native.js';
import { PROTOCOL } from '../board/contract/protocol.js';
import { VERB_SUMMARY } from '../board/contract/verb-summary.js';
import { settingsSchema } from '../board/dispatch/settings.js';
import { attempt } from '../board/model/errors.js';
import { buildAddOns } from './build/add-ons.js';
import { asciiOnly } from './build/ascii.js';
import { noticesFor } from './build/notices.js';

/** Callers get the summary's value, and so do not load the verb table that it comes from. */
const inlineVerbSummary: Plugin = {
  name: 'inline-verb-summary',
  setup(bundler): void {
    const contents = `export const VERB_SUMMARY = ${JSON.stringify(VERB_SUMMARY)};`;
    bundler.onLoad({ filter: /verb-summary\.ts$/ }, () => ({ contents }));
  },
};

const built = Date.now();

const common: BuildOptions = {
  plugins: [inlineVerbSummary],
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  alias: {
    // Its main file is a UMD module, whose `require` calls esbuild cannot follow.
    'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
    'string-width': './bin/lazy-string-width.cts',
  },
  define: { BUILT_AT: String(built) },
  logLevel: 'warning',
  metafile: true,
};

const commonJs: BuildOptions = { format: 'cjs', outExtension: { '.js': '.cjs' } };

const script: BuildOptions = {
  ...common,
  ...commonJs,
  // Every start reads the whole file. Names are kept, so that logged stack traces are readable.
  minifyWhitespace: true,
  lineLimit: 120,
  // `loadBundle` runs these as `vm.Script`s, which cannot use `import()` or `import.meta`.
  supported: { 'dynamic-import': false },
  define: { ...common.define, 'import.meta.url': 'importMetaUrl' },
  banner: {
    js: `'use strict'; const importMetaUrl = require('node:url').pathToFileURL(__filename).href;`,
  },
};

const page: BuildOptions = {
  bundle: true,
  minify: true,
  outdir: 'dist/page',
  entryNames: '[name]',
  loader: { '.html': 'copy', '.svg': 'copy' },
  logLevel: 'warning',
  metafile: true,
};

/** The web board's files. Without the `worker` condition, remark's packages would use the DOM. */
const PAGE_BUILDS: BuildOptions[] = [
  {
    ...page,
    entryPoints: ['main.tsx', 'styles/style.css', 'index.html', 'icon.svg'].map(
      (name) => `board/web/page/${name}`,
    ),
    format: 'esm',
    // What the page reaches by `import()` becomes a file of its own.
    splitting: true,
    chunkNames: '[name]-[hash]',
  },
  {
    ...page,
    entryPoints: ['board/web/page/markdown/worker.ts'],
    entryNames: 'markdown-worker',
    conditions: ['worker'],
  },
  { ...page, entryPoints: ['board/web/page/review/worker.ts'], entryNames: 'highlight-worker' },
];

const addOns = await buildAddOns(script);
const results = await Promise.all([
  build({
    ...common,
    entryPoints: ['bin/supercode.ts', 'bin/owner.ts', 'bin/supervisor.ts'],
    ...commonJs,
    // Node compiles the thin client on every call, so its size counts.
    minify: true,
    lineLimit: 120,
    // An unsupported Node must be able to run as far as the version check.
    target: 'node12',
  }),
  build({ ...common, entryPoints: ['bin/client.ts'], format: 'esm' }),
  ...PAGE_BUILDS.map((options) => build(options)),
  // Each file of bin/bundles/ becomes one script for `loadBundle`. Modules that it loads with
  // `import()` are bundled too, unless they are in an add-on, and run on first use.
  build({
    ...script,
    entryPoints: ['bin/bundles/*.ts'],
    outdir: 'dist/bundles',
    plugins: [inlineVerbSummary, addOns.plugin, asciiOnly],
  }),
]);

const outputs = Object.fromEntries(
  [...results, ...addOns.results].flatMap(({ metafile }) =>
    Object.entries(metafile?.outputs ?? {}),
  ),
);
const NOTICES = 'dist/THIRD-PARTY-NOTICES.txt';
writeFileSync(NOTICES, noticesFor(outputs));

mkdirSync('dist/schemas', { recursive: true });
writeFileSync('dist/schemas/workflow.schema.json', jsonSchemaText(workflowSchema()));
writeFileSync('dist/schemas/dispatch.schema.json', jsonSchemaText(settingsSchema));

// A native caller that was compiled for another build than this file names hands every call to Node.
const NATIVE_FILES = ['dist/built', 'dist/caller.c'] as const;
writeFileSync(NATIVE_FILES[0], `${built}\n`);
copyFileSync('bin/caller.c', NATIVE_FILES[1]);

// Stale files are deleted last, so that a call made during a build still finds a binary.
const made = new Set([
  ...Object.keys(outputs),
  ...NATIVE_FILES,
  NOTICES,
  'dist/schemas',
  'dist/types',
]);
const FOLDERS = ['dist', 'dist/add-ons', 'dist/bundles', 'dist/page'];
for (const folder of FOLDERS) {
  for (const path of readdirSync(folder).map((name) => `${folder}/${name}`)) {
    if (!FOLDERS.includes(path) && !made.has(path)) rmSync(path, { recursive: true, force: true });
  }
}

const { version: release } = JSON.parse(readFileSync('package.json', 'utf8')) as {
  version: string;
};
const version = { release, built, protocol: PROTOCOL };
const native = attempt(() => compileNativeCaller({ dist: resolve('dist'), version }));
if ('error' in native) console.error(`Note: ${native.error.message}`);
