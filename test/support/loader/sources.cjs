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

function load(module, filename) {
  const folder = paths.dirname(filename);
  module.requireSource = (specifier) => {
    if (specifier === 'tap') return { __esModule: true, default: require('tap').t };
    if (!specifier.startsWith('.')) return module.require(specifier);
    const source = paths.join(folder, specifier.replace(/\.(c?)js$/, '.$1ts'));
    const loaded = require.cache[source];
    return loaded ? loaded.exports : module.require(existsSync(source) ? source : specifier);
  };
  module.importSource = async (specifier) => module.requireSource(specifier);
  module.importMeta = { filename, dirname: folder, url: pathToFileURL(filename).href };
  const source = readFileSync(filename, 'utf8');
  const { code, sourceMap } = compile(filename === mainFile ? awaitable(source) : source, filename);
  sourceMaps.set(filename, sourceMap);
  module._compile(code, filename, 'commonjs');
}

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
