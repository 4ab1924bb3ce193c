// Builds the folders that most homes never use as files of their own, which an owner reads only
// when it first reaches one by `import()`. An add-on has its own packages, but takes the rest of
// board/ from the bundle that loads it, so that each class and each cache exists once.
import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import {
  type BuildOptions,
  type BuildResult,
  type OnResolveArgs,
  type Plugin,
  build,
} from 'esbuild';

/** Folders of board/. */
const ADD_ONS = ['cluster', 'forge'];
const RELATIVE = /^\.\.?\//;

interface AddOns {
  readonly results: readonly BuildResult[];
  /** For the bundles that load them. */
  readonly plugin: Plugin;
}

/** The source file that an import names, from the project's root. */
function sourceOf({ resolveDir, path }: OnResolveArgs): string {
  return relative('.', join(resolveDir, path)).replace(/\.(c?)js$/, '.$1ts');
}

function addOnOf(source: string): string | undefined {
  return ADD_ONS.find((name) => source.startsWith(`board/${name}/`));
}

/** The text of a `Modules` table. */
function tableOf(sources: Iterable<string>): string {
  const rows = [...sources].toSorted().map((path) => `'${path}': () => require('./${path}')`);
  return `{ ${rows.join(', ')} }`;
}

function buildAddOn(
  name: string,
  options: BuildOptions,
  shared: Set<string>,
): Promise<BuildResult> {
  const sources = readdirSync(`board/${name}`, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => `board/${name}/${file}`);
  const takeFromHost: Plugin = {
    name: 'take-from-host',
    setup(bundler): void {
      bundler.onResolve({ filter: RELATIVE }, (request) => {
        const path = sourceOf(request);
        if (!path.startsWith('board/') || addOnOf(path) === name) return null;
        shared.add(path);
        return { path, namespace: 'host' };
      });
      bundler.onLoad({ filter: /./, namespace: 'host' }, ({ path }) => ({
        contents: `module.exports = hostModules['${path}']();`,
      }));
    },
  };
  const contents = `exports.built = BUILT_AT;
    exports.open = (host) => { hostModules = host; return ${tableOf(sources)}; };`;
  return build({
    ...options,
    stdin: { contents, resolveDir: '.' },
    outdir: undefined,
    outfile: `dist/add-ons/${name}.cjs`,
    banner: { js: `${options.banner?.['js']} let hostModules;` },
    plugins: [takeFromHost],
  });
}

function loadOnDemand(shared: ReadonlySet<string>): Plugin {
  return {
    name: 'load-add-ons',
    setup(bundler): void {
      bundler.onResolve({ filter: RELATIVE }, (request) => {
        const path = sourceOf(request);
        if (!addOnOf(path)) return null;
        if (request.kind === 'dynamic-import') return { path, namespace: 'add-on' };
        return { errors: [{ text: `${path} is in an add-on: use import() or import type` }] };
      });
      bundler.onResolve({ filter: /^shared-modules$/ }, ({ path }) => ({ path, namespace: path }));
      bundler.onLoad({ filter: /./, namespace: 'shared-modules' }, () => ({
        contents: `module.exports = ${tableOf(shared)};`,
        resolveDir: '.',
      }));
      bundler.onLoad({ filter: /./, namespace: 'add-on' }, ({ path }) => ({
        contents: `module.exports = require('./bin/load-add-on.ts')
          .loadAddOn('${addOnOf(path)}', require('shared-modules'))['${path}']();`,
        resolveDir: '.',
      }));
    },
  };
}

export async function buildAddOns(options: BuildOptions): Promise<AddOns> {
  const shared = new Set<string>();
  const results = await Promise.all(ADD_ONS.map((name) => buildAddOn(name, options, shared)));
  return { results, plugin: loadOnDemand(shared) };
}
