// Compiles a TypeScript file to CommonJS. Its source map is read only for a stack trace.
const { readFileSync } = require('node:fs');
const { SourceMap } = require('node:module');
const { cacheEntry } = require('./cache.cjs');

const COMPILER = require('esbuild/package.json').version + readFileSync(__filename);

const OPTIONS = {
  loader: 'ts',
  format: 'cjs',
  target: 'node20',
  sourcemap: 'external',
  sourcesContent: false,
  define: { 'import.meta': 'importMeta' },
  banner: `'use strict'; const { importMeta, importSource } = module; require = module.requireSource;`,
};

exports.compile = (source, sourcefile) => {
  const inputs = COMPILER + sourcefile + source;
  const [codeEntry, mapEntry] = [cacheEntry(inputs), () => cacheEntry(`map ${inputs}`)];
  let code = codeEntry.read()?.toString();
  if (code === undefined) {
    const result = require('esbuild').transformSync(source, { ...OPTIONS, sourcefile });
    code = result.code.replaceAll(/\bimport(?=\("\.)/g, 'importSource');
    mapEntry().write(result.map);
    codeEntry.write(code);
  }
  let map;
  return { code, sourceMap: () => (map ??= new SourceMap(JSON.parse(mapEntry().read()))) };
};
