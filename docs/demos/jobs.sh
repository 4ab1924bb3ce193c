#!/usr/bin/env bash
# `npm run demo:jobs`: a graph of shell jobs, written by hand and run by the dispatcher.
set -euo pipefail
binary="$(cd "$(dirname "$0")/../.." && pwd)/dist/supercode.cjs"
scratch="$(mktemp -d)"
export SUPERCODE_HOME="$scratch/home" DATA="$scratch"
unset SUPERCODE_BOARD SUPERCODE_RUN

workflow() { node "$binary" workflow "$@"; }
trap 'workflow stop >/dev/null; rm -rf "$scratch"' EXIT
cd "$scratch"

cat > BOARD.md <<'BOARD'
## JOB-1 — Make the numbers
status: todo
assignee: make

## JOB-2 — Add them up
status: todo
assignee: sum
Blocked by: JOB-1

## JOB-3 — Compress them
status: todo
assignee: pack
Blocked by: JOB-1

## JOB-4 — Report
status: todo
assignee: report
Blocked by: JOB-2, JOB-3
BOARD
workflow init

# A card chooses a worker by name; the commands come from this file alone.
cat > "$SUPERCODE_HOME/kanban/dispatch.yaml" <<'SETTINGS'
notify: [sh, -c, 'cat >> "$DATA/notices"']
workers:
  make:
    command: [sh, -c, 'seq 1000 > "$DATA/numbers" && echo 1000 numbers']
    on_success: complete
  sum:
    command: [sh, -c, 'awk "{ sum += \$1 } END { print sum }" "$DATA/numbers"']
    on_success: complete
  pack:
    command: [sh, -c, 'echo $(gzip -c "$DATA/numbers" | wc -c) bytes']
    on_success: complete
  report:
    command: [grep, '^- JOB-'] # the brief holds the results of the card's blockers
    on_success: complete
SETTINGS

workflow why JOB-4
workflow dispatching on
until [ -s notices ]; do sleep 0.1; done
cat notices BOARD.md
grep -q board_complete notices
