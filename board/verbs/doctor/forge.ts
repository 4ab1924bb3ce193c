// Checks the token, the repository and the rights on the forge, over a connection of its own.
import type { Forge, ForgeFailure } from '../../forge/forge.js';
import type { ForgeSettings } from '../../model/forge-settings.js';
import { type Check, NETWORK_MS, RESTART, type Setup, UNCHECKED } from './checks.js';
import { failure, notSetUp, ok, warning } from './checks.js';

const FIXES: Readonly<Record<ForgeFailure['kind'], string>> = {
  bad_token: `Make the \`token\` command in dispatch.yaml print a valid token. ${RESTART}`,
  down: 'Check the network, and `url` under `forge` in dispatch.yaml.',
  limited: 'Wait until then.',
  gone: 'Correct `repo` or `url` under `forge` in dispatch.yaml, or give the token access to the repository.',
  moved: 'Correct `repo` or `url` under `forge` in dispatch.yaml.',
  refused: 'Give the token the rights to write to the repository and its issues.',
};

async function* checksOn(forge: Forge, settings: ForgeSettings): AsyncGenerator<Check> {
  const { repo, url, issues } = settings;
  const { mayWrite, isArchived, hasIssues } = await forge.rights();
  yield ok('token', 'the token is accepted');
  yield ok('repository', `${repo} answers at ${url}`);
  const grant = "Give the token's account write access to it.";
  if (isArchived) yield failure('rights', `${repo} is archived`, 'Unarchive it on the forge.');
  else if (mayWrite) yield ok('rights', `the token's account may write to ${repo}`);
  else if (mayWrite === false)
    yield failure('rights', `the token's account may only read ${repo}`, grant);
  else
    yield warning(
      'rights',
      `the forge does not say whether the token may write to ${repo}`,
      'Run `forge sync` to try it.',
    );
  if (!issues) return;
  if (!hasIssues) {
    yield failure(
      'issues',
      `${repo} has its issues turned off`,
      'Turn them on, or remove `issues` from dispatch.yaml.',
    );
    return;
  }
  // A token's scopes show only in what it is refused. This list is empty, or nearly.
  await forge.issues({ state: 'open', since: Date.now() });
  yield ok('issues', 'the token may read issues');
}

export async function checkForge({ home, settings: all }: Setup): Promise<Check[]> {
  if (!all) return [UNCHECKED];
  const settings = all.forge;
  if (!settings) return [notSetUp('repository', 'dispatch.yaml names no forge')];
  const { connect } = await import('../../forge/api/connect.js');
  const { ForgeError } = await import('../../forge/forge.js');
  const forge = connect(settings, { cwd: home.path, timeoutMs: NETWORK_MS });
  // Each request has that limit, and this one is for all of them together.
  const deadline = setTimeout(() => forge.close(), NETWORK_MS + 1000);
  const checks: Check[] = [];
  try {
    for await (const check of checksOn(forge, settings)) checks.push(check);
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    const { kind } = error.failure;
    const name = kind === 'bad_token' ? 'token' : checks.length > 0 ? 'issues' : 'repository';
    checks.push((kind === 'limited' ? warning : failure)(name, error.message, FIXES[kind]));
  } finally {
    clearTimeout(deadline);
    forge.close();
  }
  return checks;
}
