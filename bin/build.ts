// `npm run build`: bundles the entry points beside this file into dist/.
import { rmSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';

const common: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  external: ['@photostructure/sqlite'],
  define: { BUILT_AT: String(Date.now()) },
  logLevel: 'warning',
};

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  build({
    ...common,
    entryPoints: ['bin/supercode.ts'],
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
