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
