/** What `git rev-parse --local-env-vars` prints: a hook that calls a verb has these set. */
const GIT_LOCAL =
  'ALTERNATE_OBJECT_DIRECTORIES|CONFIG|CONFIG_PARAMETERS|CONFIG_COUNT|OBJECT_DIRECTORY|DIR|WORK_TREE|IMPLICIT_WORK_TREE|GRAFT_FILE|INDEX_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|PREFIX|INTERNAL_SUPER_PREFIX|SHALLOW_FILE|COMMON_DIR';

const PARTICULAR = new RegExp(
  `^(?:GIT_(?:${GIT_LOCAL}|(?:AUTHOR|COMMITTER)_.*)|SUPERCODE_(?:HOME|BOARD|ACTOR|CARD|RUN)|HERMES_KANBAN_.*|PWD|OLDPWD)$`,
);

/** An owner serves every caller, so it drops what is particular to the one that started it. */
export function ownerEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !PARTICULAR.test(name)));
}
