// For `node --require`: runs a TypeScript file with no thread for loader hooks. This also passes over
// tap's own `--import`, which starts such a thread to list the files that a test has loaded.
const { realpathSync } = require('node:fs');
const Module = require('node:module');

const { runMain } = Module;

Module.runMain = (path = process.argv[1]) =>
  path.endsWith('.ts') ? require('./sources.cjs').run(realpathSync(path)) : runMain(path);
