// Compiles the tests in one process. Otherwise each would start an esbuild of its own on a first run.
const { readdirSync } = require('node:fs');
const paths = require('node:path');
const { compileAhead } = require('./sources.cjs');

const TESTS = paths.join(__dirname, '..', '..');

compileAhead(
  readdirSync(TESTS, { recursive: true })
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => paths.join(TESTS, name)),
);
