#!/usr/bin/env bash
# Installs the working tree as a user would, outside the checkout, and uses each main feature.
#   run.sh pack   `npm pack`, then a global install, with a C compiler and without one, and a
#                 linked clone; this needs the checkout's node_modules
#   run.sh git    `npm install git+file://…` in a project
#   run.sh        both at once
set -Eeuo pipefail
if (($# == 0)); then
  bash "$0" git &
  bash "$0" pack || status=$?
  wait $!
  exit "${status:-0}"
fi

way=$1
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(cd "$(mktemp -d)" && pwd -P)
source=$scratch/source consumer=$scratch/consumer prefix=$scratch/prefix
unset "${!SUPERCODE_@}" $(git rev-parse --local-env-vars)
export SUPERCODE_HOME=$scratch/home npm_config_prefer_offline=true
export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false
export GIT_CONFIG_GLOBAL=$scratch/gitconfig GIT_CONFIG_NOSYSTEM=1
git config --global user.name Tester
git config --global user.email tester@example.com

best_caller=Node
if hash "${CC:-cc}" 2>/dev/null; then best_caller=native; fi

clean_up() {
  [[ -z ${server-} ]] || kill "$server" || true
  [[ ! -d $SUPERCODE_HOME ]] || supercode workflow stop >/dev/null
  rm -rf "$scratch"
}
trap clean_up EXIT
trap 'echo "not ok - $way: line $LINENO: $BASH_COMMAND" >&2' ERR

# expect PATTERN COMMAND…: the command succeeds, prints a match, and says nothing on stderr.
expect() {
  if "${@:2}" >"$scratch/out" 2>"$scratch/err" && [[ ! -s $scratch/err ]] &&
    grep -Eq -- "$1" "$scratch/out"; then return; fi
  echo "not ok - $way: expected /$1/ and no warning from: ${*:2}" >&2
  cat "$scratch/out" "$scratch/err" >&2
  exit 1
}

eventually() {
  local deadline=$((SECONDS + 120))
  until "${@:2}" 2>&1 | grep -E -- "$1" >/dev/null || ((SECONDS > deadline)); do sleep 0.2; done
  expect "$@"
}

# Commits the working tree, uncommitted changes included, to a new repository to install from.
snapshot() {
  git init --quiet --initial-branch main --template= "$source"
  git config --global core.excludesFile "$scratch/ignored"
  echo /node_modules >"$scratch/ignored"
  git -C "$checkout" --git-dir "$source/.git" --work-tree . add --all
  git -C "$source" commit --quiet --message Snapshot
  git -C "$source" reset --quiet --hard
  mkdir -p "$consumer/node_modules"
  echo '{ "type": "module" }' >"$consumer/package.json"
}

# expect_caller native|Node: `supercode` is that caller, with no other program in between.
expect_caller() {
  local program=dist/supercode.cjs
  [[ $1 == Node ]] || program=native/supercode
  expect "^\.\..*/$program$" readlink "$(command -v supercode)"
  expect "^Caller: $1" supercode workflow status
}

check_linked_clone() {
  npm install --global --prefix "$scratch/linked" .
  PATH=$scratch/linked/bin:$PATH expect_caller "$best_caller"
  # Nothing that was built for this machine is packed, even with scripts off.
  mkdir "$scratch/unpacked"
  npm pack --silent --ignore-scripts --pack-destination "$scratch/unpacked"
  tar -xzf "$scratch/unpacked"/*.tgz -C "$scratch/unpacked"
  expect '^dist/caller.c$' eval "cd '$scratch/unpacked/package' && ls dist/*.c; cd - >/dev/null"
  if LC_ALL=C grep -rlF -e "$scratch" -e $'\x7fELF' "$scratch/unpacked/package"; then false; fi
}

install_pack() {
  cd "$source"
  if npm run prepare >"$scratch/refusal" 2>&1; then echo 'built with no tools' >&2 && exit 1; fi
  expect 'npm pack git\+URL' cat "$scratch/refusal"
  ln -s "$checkout/node_modules" .
  npm pack --loglevel warn --pack-destination "$scratch"
  check_linked_clone
  npm install --global --prefix "$prefix" "$scratch"/*.tgz
  ln -s "$prefix/lib/node_modules/supercode-workflow" "$consumer/node_modules"
  PATH=$prefix/bin:$PATH tsc=$checkout/node_modules/.bin/tsc
}

install_git() {
  cd "$consumer"
  local locked
  locked=$(node -p 'require(process.argv[1]).packages["node_modules/typescript"].version' \
    "$source/package-lock.json")
  npm install "git+file://$source" "typescript@$locked"
  PATH=$consumer/node_modules/.bin:$PATH tsc=tsc
}

check_contents() {
  local package=$consumer/node_modules/supercode-workflow
  expect "^$scratch/" command -v supercode
  expect '^README.md dist docs overview.md package.json $' eval "LC_ALL=C ls '$package' | grep -Ev 'native|node_modules' | tr '\n' ' '"
  for name in yargs preact ajv; do
    expect "^==== $name$" cat "$package/dist/THIRD-PARTY-NOTICES.txt"
  done
}

# Each install replaces the one before, as an upgrade does.
check_without_compiler() {
  cd "$scratch/project"
  CC=no-such-compiler npm install --global --prefix "$prefix" "$scratch"/*.tgz
  expect_caller Node
  expect Created supercode workflow create 'With no compiler'
  if CC=false supercode workflow build-caller 2>"$scratch/refusal"; then false; fi
  expect 'needs a C compiler' cat "$scratch/refusal"
  expect 'With no compiler' supercode workflow list
  [[ $best_caller == native ]] || return 0
  npm install --global --ignore-scripts --prefix "$prefix" "$scratch"/*.tgz
  expect_caller Node
  expect Built supercode workflow build-caller
  expect_caller native
  supercode workflow stop >/dev/null
  mv "$prefix" "$scratch/moved"
  PATH=$scratch/moved/bin:$PATH
  expect 'With no compiler' supercode workflow list
  SUPERCODE_NODE=false expect 'With no compiler' supercode workflow list
}

check_board() {
  git init --quiet --initial-branch main "$scratch/project"
  cd "$scratch/project"
  expect BOARD.md supercode workflow init --commit
  expect Created supercode workflow create 'Export invoices'
  printf '\n## JOB-1 — Typed by hand\nstatus: todo\nassignee: robot\n' >>BOARD.md
  expect 'JOB-1 .*Typed by hand' supercode workflow list
  expect 'Export invoices' supercode workflow search invoices
  eventually 'Export invoices' git show HEAD:BOARD.md
}

check_worker() {
  cat >"$SUPERCODE_HOME/kanban/dispatch.yaml" <<'SETTINGS'
workers:
  robot:
    command: [sh, -c, 'supercode workflow complete "$SUPERCODE_CARD" --result "$(supercode workflow status)"']
SETTINGS
  expect . supercode workflow dispatching on
  eventually "Caller: $best_caller" supercode workflow show JOB-1
}

# request URL PATH [BODY]
request() {
  node --input-type=module - "$@" <<'SCRIPT'
const [address, path, body] = process.argv.slice(2);
const headers = { authorization: `Bearer ${/token=([\w-]+)/.exec(address)[1]}` };
const answer = await fetch(new URL(path, address), { headers, body, method: body ? 'POST' : 'GET' });
console.log(await answer.text());
process.exitCode = answer.ok ? 0 : 1;
SCRIPT
}

check_web() {
  supercode workflow ui --no-open >"$scratch/address" &
  server=$!
  eventually '^http://127.0.0.1' cat "$scratch/address"
  local address
  address=$(head -n 1 "$scratch/address")
  expect 'main\.js' request "$address" /
  # The page's calls are in a chunk that main.js imports.
  local chunk
  for chunk in $(request "$address" /main.js | grep -o '/chunk-[A-Z0-9]*\.js' | sort -u); do
    request "$address" "$chunk"
  done >"$scratch/chunks"
  expect 'api/' cat "$scratch/chunks"
  expect 'Typed by hand' request "$address" /api/show '{"id": "JOB-1"}'
}

# The MCP server exits soon after its input ends, so the input stays open until it has answered.
call_tool() {
  : >"$scratch/answers"
  {
    echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}'
    echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
    echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list","arguments":{}}}'
    for _ in {1..600}; do grep -q '"id":2' "$scratch/answers" && break || sleep 0.2; done
  } | supercode workflow mcp >"$scratch/answers"
  cat "$scratch/answers"
}

check_typed_client() {
  cd "$consumer"
  cat >main.ts <<'SCRIPT'
import { type Card, type VerbInput, WorkflowError, connect } from 'supercode-workflow';
import type { BriefCard, ErrorJson, Results } from 'supercode-workflow';

// @ts-expect-error Types that failed to resolve would let this through.
export const wrong: VerbInput<'create'> = { title: 1 };
export type Named = [BriefCard['id'], Results['show']['task'], ErrorJson['hint']];

const board = await connect({ actor: 'consumer' });
const card: Card = await board.call('create', { title: 'From a program' });
const refusal = await board.call('show', { id: 'NONE-1' }).catch((error: unknown) => error);
await board.close();
console.log(card.title, refusal instanceof WorkflowError && refusal.code);
SCRIPT
  "$tsc" --strict --module nodenext --target es2022 --skipDefaultLibCheck main.ts
  expect '^From a program not_found$' node main.js
}

snapshot
"install_$way"
rm -rf "$source"
check_contents
check_board
expect_caller "$best_caller"
check_worker
check_web
expect 'Export invoices' call_tool
check_typed_client
[[ $way == git ]] || check_without_compiler
echo "ok - installed from $way on Node $(node --version) with npm $(npm --version), in $SECONDS s"
