#!/usr/bin/env bash
# `npm run demo`: a board in a scratch repository, changed by verbs and by hand, landing in git.
set -euo pipefail
binary="$(cd "$(dirname "$0")/../.." && pwd)/dist/supercode.cjs"
scratch="$(mktemp -d)"
unset SUPERCODE_HOME SUPERCODE_BOARD

supercode() { node "$binary" "$@"; }
step() {
  printf '\n$ %s\n' "$1"
  eval "$1"
}
trap 'supercode workflow stop --root "$scratch/.supercode" >/dev/null; rm -rf "$scratch"' EXIT

cd "$scratch"
git init --quiet
step 'supercode workflow init --commit'
step 'supercode workflow create "Export invoices" --readable-id export --priority high'
step 'printf "\n## Announce the export\nstatus: todo\nBlocked by: export\n" >> BOARD.md'
step 'supercode workflow list'
step 'supercode workflow claim --as coder'
step 'supercode workflow complete export --as coder --result "Writes one CSV a month"'
step 'supercode workflow list'
step 'supercode workflow sync'
step 'git --no-pager log --reverse --format="%an: %s"'
