// Finds the variables of the owner's environment that would give a worker the token.
import { Token } from './api/token.js';
import { failedAs } from './forge.js';
import type { Session } from './part.js';

/** What `gh`, `tea` and CI jobs use. */
const USUAL = /^(?:GH|GITHUB|GITEA|FORGEJO)_(?:\w+_)?(?:TOKEN|PAT)$/i;
/** The command may also name `$HOME`, which workers need. */
const SECRET = /TOKEN|SECRET|PASSW|(?:^|_)(?:PAT|KEY|PASS|SESSION)(?:_|$)/i;
const TIMEOUT_MS = 5000;
/** A shorter one would be found in any long value. */
const SHORTEST_PART = 8;

/** Null if the command fails, which the service reports when it needs the token itself. */
async function tokenOf({ settings, host, ended }: Session): Promise<string | null> {
  const command = { words: settings.token, cwd: host.home.path, timeoutMs: TIMEOUT_MS };
  try {
    return await new Token({ ...command, signal: ended }).get();
  } catch (error) {
    if (failedAs(error, 'bad_token')) return null;
    throw error;
  }
}

export async function tokenVariables(session: Session, env: NodeJS.ProcessEnv): Promise<string[]> {
  const token = await tokenOf(session);
  const named = new Set(session.settings.token.join(' ').match(/\w+/g));
  const holdsToken = (value: string = ''): boolean =>
    token !== null &&
    (token.length < SHORTEST_PART ? value.trim() === token : value.includes(token));
  const names = Object.keys(env).filter(
    (name) => USUAL.test(name) || (named.has(name) && SECRET.test(name)) || holdsToken(env[name]),
  );
  // Git refuses to run if one of the settings that this counts is missing.
  return names.some((name) => name.startsWith('GIT_CONFIG_'))
    ? [...names, 'GIT_CONFIG_COUNT']
    : names;
}
