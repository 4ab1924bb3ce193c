#!/usr/bin/env bash
# Runs the command-line tests and a long fuzz on a native caller that has ASan and UBSan.
# It needs a built checkout, and leaves the ordinary native caller there.
set -euo pipefail
cd "$(dirname "$0")/../.."

build() { node dist/supercode.cjs workflow build-caller; }
trap build EXIT
CFLAGS='-g -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all' build

TEST_CALLER=native FUZZ_ROUNDS=${FUZZ_ROUNDS:-600} npx tap test/native/*.test.ts \
  test/cli/command-line.test.ts test/cli/views.test.ts test/client/sandbox.test.ts
