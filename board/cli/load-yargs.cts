// A call without flags is parsed without yargs, so an owner should not load it at its start.
// esbuild bundles a `require`d module too, but runs it only when the call is reached.
export = (): typeof import('yargs') => {
  // Node gives the function itself, and a bundle the module's exports.
  const loaded = require('yargs');
  return loaded.default ?? loaded;
};
