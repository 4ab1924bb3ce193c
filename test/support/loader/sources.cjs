// Loads TypeScript with `require`. As ES modules, each of thousands of imports would make a trip to
// the thread of the loader's hooks, which more than doubles what a test file costs to start.
const { existsSync, readFileSync } = require('node:fs');
const Module = require('node:module');
const paths = require('node:path');
const { pathToFileURL } = require('node:url');
const { setFlagsFromString } = require('node:v8');
const { cacheBytecode } = require('./bytecode.cjs');
const { compile } = require('./compile.cjs');
const { mapStacks } = require('./stacks.cjs');

const LEADING_IMPORTS = /^(?:\s|\/\/.*|import\s[^;]*;)*/;
const COMPILED_IMPORT = /\b(?:require|importSource)\("(\.[^"]+\.c?js)"\)/g;
/** Node's own modules have bytecode too, which V8 refuses once a flag has changed. */
const BUILT_IN = ['assert', 'child_process', 'fs/promises', 'net', 'os', 'stream', 'tty'];
/** In a short test, only the hottest code repays the optimizing compiler. Later V8s lack the budget. */
const V8_FLAGS = process.version.startsWith('v20.')
  ? '--no-turbo-inlining --interrupt-budget=1500000'
  : '--no-opt';

const sourceMaps = new Map();
let mainFile;

/** CommonJS has no top-level `await`, so all that follows the imports goes in a function. */
function awaitable(source) {
  return `${source.replace(LEADING_IMPORTS, '$&module.exports = (async () => {')}\n})();`;
}

function compileFile(filename, isMain) {
  const source = readFileSync(filename, 'utf8');
  return compile(isMain ? awaitable(source) : source, filename);
}

function sourceOf(specifier, importer) {
  return paths.join(paths.dirname(importer), specifier.replace(/\.(c?)js$/, '.$1ts'));
}

function load(module, filename) {
  const folder = paths.dirname(filename);
  module.requireSource = (specifier) => {
    if (specifier === 'tap') return { __esModule: true, default: require('tap').t };
    if (!specifier.startsWith('.')) return module.require(specifier);
    const source = sourceOf(specifier, filename);
    const loaded = require.cache[source];
    return loaded ? loaded.exports : module.require(existsSync(source) ? source : specifier);
  };
  module.importSource = async (specifier) => module.requireSource(specifier);
  module.importMeta = { filename, dirname: folder, url: pathToFileURL(filename).href };
  const { code, sourceMap } = compileFile(filename, filename === mainFile);
  sourceMaps.set(filename, sourceMap);
  module._compile(code, filename, 'commonjs');
}

/** Fills the cache for these files and all that they import. */
exports.compileAhead = (mainFiles) => {
  const files = new Set(mainFiles);
  for (const file of files) {
    const { code } = compileFile(file, mainFiles.includes(file));
    for (const [, specifier] of code.matchAll(COMPILED_IMPORT)) {
      const source = sourceOf(specifier, file);
      if (existsSync(source)) files.add(source);
    }
  }
};

/** Runs a file, which alone among the sources may use top-level `await`. */
exports.run = (path) => {
  mainFile = path;
  for (const name of BUILT_IN) process.getBuiltinModule(name);
  setFlagsFromString(V8_FLAGS);
  cacheBytecode();
  mapStacks((file) => sourceMaps.get(file)?.());
  Object.assign(Module._extensions, { '.ts': load, '.cts': load });
  return require(path);
};
