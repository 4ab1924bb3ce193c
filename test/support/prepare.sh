#!/bin/sh
# What `npm test` does before the first test. Rebuilding tap takes the longest, so it has a core of its own.
(node test/support/loader/is-tap-rebuilt.js || tap build) &
rebuilding=$!

npm run --silent build &&
  node test/support/loader/compile-tests.cjs &&
  node --require=./test/support/loader/preload.cjs test/support/warm-up.ts
status=$?

wait "$rebuilding" && exit "$status"
