// A build step that puts off running a package until one of its exports is used. The package stays
// inside the bundle, so an owner needs no file that an upgrade may have replaced.
import type { Plugin } from 'esbuild';

const SKIP = Symbol('resolve as usual');

/** Named exports become getters. A default export must be a function, and is wrapped in one. */
export function deferPackages(names: readonly string[]): Plugin {
  return {
    name: 'defer-packages',
    setup(build): void {
      const filter = new RegExp(`^(${names.join('|')})$`);
      build.onResolve({ filter }, async ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData === SKIP || kind !== 'import-statement') return undefined;
        const found = await build.resolve(path, { kind, resolveDir, pluginData: SKIP });
        if (found.errors.length > 0) return { errors: found.errors };
        return { path: found.path, namespace: 'deferred' };
      });
      build.onResolve({ filter: /^getters$/, namespace: 'deferred' }, ({ importer }) => ({
        // By a name that ends in .mjs, esbuild would take the getters for an ES module.
        path: `${importer}.cjs`,
        pluginData: importer,
        namespace: 'getters',
      }));
      build.onLoad({ filter: /./, namespace: 'deferred' }, ({ path }) => ({
        resolveDir: '/',
        contents: `export * from 'getters';
          let loaded;
          export default function (...args) {
            return (loaded ??= require(${JSON.stringify(path)})).default.apply(this, args);
          }`,
      }));
      build.onLoad({ filter: /./, namespace: 'getters' }, async ({ pluginData }) => {
        const path = pluginData as string;
        const getters = Object.keys((await import(path)) as object).map(
          (name) => `get ${JSON.stringify(name)}() { return load()[${JSON.stringify(name)}]; }`,
        );
        return {
          resolveDir: '/',
          contents: `let loaded;
            const load = () => (loaded ??= require(${JSON.stringify(path)}));
            module.exports = { ${getters.join(',\n')} };`,
        };
      });
    },
  };
}
