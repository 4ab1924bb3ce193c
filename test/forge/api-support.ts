import type { Test } from 'tap';
import { type ConnectOptions, connect } from '../../board/forge/api/connect.js';
import { type ForgeAddress, ForgeError } from '../../board/forge/forge.js';
import type { Repo } from '../support/git.js';

/** With a `poll` of 0 nothing is remembered, and writes do not wait. */
export function forgeOf(
  t: Test,
  { settings }: { settings: ForgeAddress },
  more: Partial<ForgeAddress> & ConnectOptions = {},
) {
  const forge = connect({ ...settings, poll: 0, ...more }, more);
  t.teardown(() => forge.close());
  return forge;
}

export async function errorOf(call: Promise<unknown>): Promise<ForgeError> {
  const outcome = await call.catch((error: unknown) => error);
  if (outcome instanceof ForgeError) return outcome;
  throw new Error('the call gave no ForgeError', { cause: outcome });
}

export const failureOf = async (call: Promise<unknown>) => (await errorOf(call)).failure;

/** Gives the head of a new branch that changes `code.txt`. */
export function pushBranch(repo: Repo, branch: string): string {
  repo.git('checkout', '-b', branch);
  const head = repo.commit('code.txt', `${branch}\n`);
  repo.git('push', 'origin', branch);
  repo.git('checkout', 'main');
  return head;
}
