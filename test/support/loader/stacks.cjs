// Gives stack traces their places in the TypeScript. Node's own support would parse the source map
// of every module, tap's too, as it loads.
const Module = require('node:module');

/** `sourceMapOf` takes a file's path, and gives undefined for a file that was not compiled. */
exports.mapStacks = (sourceMapOf) => {
  const inSource = (place, path, line, column) => {
    const found = sourceMapOf(path)?.findEntry(line - 1, column - 1);
    if (found?.originalLine === undefined) return place;
    return `${path}:${found.originalLine + 1}:${found.originalColumn + 1}`;
  };
  const lineOf = (site) => `\n    at ${site}`.replace(/(\/[^(]*\.c?ts):(\d+):(\d+)/, inSource);
  process.setSourceMapsEnabled(false);
  Error.prepareStackTrace = (error, sites) =>
    Error.prototype.toString.call(error) + sites.map(lineOf).join('');
  // tap finds the place of a failed assertion by this.
  Module.findSourceMap = sourceMapOf;
};
