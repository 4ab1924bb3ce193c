// `npm run build`: bundles the entry points beside this file into dist/.
import { readdirSync, rmSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';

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

const results = await Promise.all([
  build({
    ...common,
    entryPoints: ['bin/supercode.ts', 'bin/supervisor.ts'],
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
  }),
  build({ ...common, entryPoints: ['bin/client.ts'], format: 'esm' }),
  build({
    ...common,
    entryPoints: ['bin/owner.ts', 'bin/ownerless.ts'],
    format: 'esm',
    splitting: true,
    // Some dependencies are CommonJS and call `require` for Node's own modules.
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  }),
]);

// Old files go last, so that a call made during a build still finds a binary.
const made = new Set(results.flatMap(({ metafile }) => Object.keys(metafile?.outputs ?? {})));
for (const name of readdirSync('dist')) {
  if (!made.has(`dist/${name}`)) rmSync(`dist/${name}`, { recursive: true, force: true });
}
