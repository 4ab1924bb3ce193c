// Runs CommonJS modules from the bytecode that an earlier test process left, since parsing tap, zod
// and the sources anew is most of what a test file costs to start.
const Module = require('node:module');
const paths = require('node:path');
const { Script } = require('node:vm');
const { cacheEntry } = require('./cache.cjs');

/** A `Script` cannot have `import()`, a first line of `#!`, or the syntax of an ES module. */
const NEEDS_NODE = /\bimport\(|^#!|^(?:import|export)\b/m;

exports.cacheBytecode = () => {
  const { _compile: compileInNode } = Module.prototype;
  const unsaved = [];
  // By then, V8 has also compiled the functions that were called.
  process.on('exit', () => {
    for (const { entry, script } of unsaved.splice(0)) entry.write(script.createCachedData());
  });
  Module.prototype._compile = function (code, filename, format) {
    if (format === 'module' || NEEDS_NODE.test(code)) {
      return compileInNode.call(this, code, filename, format);
    }
    const entry = cacheEntry(process.version + filename + code);
    const cachedData = entry.read();
    const script = new Script(Module.wrap(code), { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) unsaved.push({ entry, script });
    const scope = [
      this.exports,
      Module.createRequire(filename),
      this,
      filename,
      paths.dirname(filename),
    ];
    return script.runInThisContext().apply(this.exports, scope);
  };
};
