/** The variables that people set or read, for the manual. Bundles leave this out. */
export const VARIABLES: Readonly<Record<string, string>> = {
  SUPERCODE_HOME:
    'The [home](owner.md#the-home) to use when there is no `--root`. A worker gets it set.',
  SUPERCODE_BOARD: 'The board to use when there is no `--board`. A worker gets it set.',
  SUPERCODE_ACTOR: 'Who is acting when there is no `--as`. A worker gets its own name.',
  SUPERCODE_CARD: 'Set for a worker: the id of its card.',
  SUPERCODE_RUN:
    'Set for a worker: the id of its run. A write that carries the id of an ended run is refused.',
  HERMES_KANBAN_TASK: 'Set for a worker: the id of its card, under the name that Hermes uses.',
  HERMES_KANBAN_WORKSPACE: 'Set for a worker: the path of its workspace.',
  SUPERCODE_OWNER_IDLE:
    'How long an idle [owner](owner.md#the-owner) stays, in seconds or like `15m`, which is the default. `0` suits CI.',
  SUPERCODE_TIMEOUT:
    'How many seconds a call waits for an owner that is silent or dying. The default is 30.',
  SUPERCODE_NODE:
    'The Node that the [native caller](native-caller.md) runs. The default is the `node` on your PATH.',
  CC: 'The compiler that `build-caller` uses. The default is `cc`.',
  CFLAGS: 'More flags for that compiler.',
  XDG_CONFIG_HOME:
    'Where no other home is found, the home is `supercode/` in this folder. The default is `~/.config`.',
  XDG_STATE_HOME:
    'Workspaces are under `supercode/` in this folder, if the home is inside a checkout. The default is `~/.local/state`.',
  TZ: 'The time zone in which dates are read and shown.',
  NO_COLOR: 'Turns colour off, as `TERM=dumb` does.',
  COLUMNS: 'The width to lay output out in.',
};

/**
 * The list from `git rev-parse --local-env-vars`. Git sets these for a hook, which may call a verb.
 * Settings are left out: CI and containers give credentials and `safe.directory` that way.
 */
const GIT_LOCAL =
  'ALTERNATE_OBJECT_DIRECTORIES|CONFIG|OBJECT_DIRECTORY|DIR|WORK_TREE|IMPLICIT_WORK_TREE|GRAFT_FILE|INDEX_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|PREFIX|INTERNAL_SUPER_PREFIX|SHALLOW_FILE|COMMON_DIR';

const CALLER_SPECIFIC = new RegExp(
  `^(?:GIT_(?:${GIT_LOCAL}|(?:AUTHOR|COMMITTER)_.*)|SUPERCODE_(?:HOME|BOARD|ACTOR|CARD|RUN)|HERMES_KANBAN_.*|PWD|OLDPWD)$`,
);

/** An owner serves every caller, so it must not inherit these from the caller that started it. */
export function ownerEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept = Object.fromEntries(
    Object.entries(env).filter(([name]) => !CALLER_SPECIFIC.test(name)),
  );
  // In a hook or an alias, this holds the `-c` flags of that one git command.
  if (env['GIT_EXEC_PATH'] !== undefined) delete kept['GIT_CONFIG_PARAMETERS'];
  return kept;
}
