// The environment variables that people set or read, for the manual. No bundle holds this file.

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
