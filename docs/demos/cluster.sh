#!/usr/bin/env bash
# `npm run demo:cluster`: a Temporal dev server, two runners and a small graph, all on this machine.
set -euo pipefail
if ! hash temporal 2>/dev/null; then
  printf '%s\n' >&2 \
    "This demo needs Temporal's command line, 1.7 or later, on PATH. Any of these gets it:" \
    '  brew install temporal' \
    '  micromamba install -c conda-forge temporalio-cli' \
    '  a download from https://github.com/temporalio/cli/releases'
  exit 1
fi
binary="$(cd "$(dirname "$0")/../.." && pwd)/dist/supercode.cjs"
scratch="$(mktemp -d "${TMPDIR:-/tmp}/supercode-demo-XXXXXX")"
export SUPERCODE_HOME="$scratch/home"
unset SUPERCODE_BOARD SUPERCODE_RUN

workflow() { node "$binary" workflow "$@"; }
show() { printf '\n$ supercode workflow %s\n' "$*" && workflow "$@"; }

pids=()
clean_up() {
  trap '' INT TERM HUP PIPE
  set +eu
  # TERM would have a runner wait for its workers. Those that are left end within seconds.
  { kill -KILL "${pids[@]}" && wait; } 2>/dev/null
  workflow stop >/dev/null
  rm -rf "$scratch"
}
trap clean_up EXIT
cd "$scratch"

# wait_for WHAT COMMAND…: gives up after a minute, or when the server or a runner has ended.
wait_for() {
  local deadline=$((SECONDS + 60)) pid
  until "${@:2}"; do
    for pid in "${pids[@]}"; do kill -0 "$pid" 2>/dev/null || deadline=0; done
    if ((SECONDS >= deadline)); then
      { echo "Gave up waiting for $1." && tail ./*.log; } >&2
      exit 1
    fi
    sleep 0.2
  done
}

port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => {
  process.stdout.write(`${s.address().port}`); s.close(); })')
TEMPORAL_VERSION_CHECK_DISABLED=1 temporal server start-dev --headless --ip 127.0.0.1 --port "$port" \
  --disable-config-file --disable-config-env \
  --dynamic-config-value frontend.enableServerVersionCheck=false >temporal.log 2>&1 &
pids+=($!)

cat >BOARD.md <<'BOARD'
## JOB-1 — Pick a number
status: todo
assignee: pick

## JOB-2 — Add up to it
status: todo
assignee: sum
Blocked by: JOB-1

## JOB-3 — Square it
status: todo
assignee: square
Blocked by: JOB-1

## JOB-4 — Report
status: todo
assignee: report
Blocked by: JOB-2, JOB-3
BOARD
workflow init
workflow runner --new-key key
engine="engine: { temporal: '127.0.0.1:$port', key_file: '$scratch/key' }"

# The owner's file says where a worker runs, and what its exit means.
cat >"$SUPERCODE_HOME/kanban/dispatch.yaml" <<SETTINGS
$engine
notify: [sh, -c, 'cat >> notices']
workers:
  pick: { pool: demo, on_success: complete }
  sum: { pool: demo, on_success: complete }
  square: { pool: demo, on_success: complete }
  report: { pool: demo, on_success: complete }
SETTINGS

wait_for Temporal grep -q Server: temporal.log
for name in ann bob; do
  # A runner's file says what runs. The workers share no files: a brief has the blockers' results.
  printf '%s\n' "$engine" "name: $name" >"$name.yaml"
  cat >>"$name.yaml" <<'SETTINGS'
pool: demo
max_parallel: 1
workers:
  pick:
    command: [echo, '1000']
  sum:
    command: [awk, '/^- JOB-1/ { system("sleep 1"); print $NF * ($NF + 1) / 2 }']
  square:
    command: [awk, '/^- JOB-1/ { system("sleep 1"); print $NF * $NF }']
  report:
    command: [grep, '^- JOB-']
SETTINGS
  node "$binary" workflow runner --config "$name.yaml" --root "$scratch/$name" >"$name.log" 2>&1 &
  pids+=($!)
done

both_joined() { (($(workflow runners | grep -cE 'ann|bob') == 2)); }
wait_for 'the runners' both_joined
show runners
show dispatching on
wait_for 'the cards' test -s "$SUPERCODE_HOME/notices"
for number in 1 2 3 4; do show runs "JOB-$number"; done
show log JOB-4
echo
cat BOARD.md
grep -q board_complete "$SUPERCODE_HOME/notices"
