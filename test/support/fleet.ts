// A server that dispatches and a laptop that does not, on clones of one bare remote.
import type { Test } from 'tap';
import { Site, script } from './dispatch.js';
import { addRemote, cloneOf, newRepo } from './git.js';
import { IS_FULL } from './scale.js';
import { until } from './until.js';

const INIT = 'init --branch board';
const GIT_USER = '-c user.name=Coder -c user.email=coder@example.com';

/** In a worker's script, commits one more line to a file. */
export const commitTo = (file: string) =>
  `echo "$SUPERCODE_RUN" >> ${file}; git add ${file}; git ${GIT_USER} commit -qm Work`;

export const LAND = `git fetch -q origin && { git ${GIT_USER} rebase -q origin/main || { git rebase --abort; exit 1; }; } && git push -q origin HEAD:main && note landed`;

export async function fleetOf(t: Test, settings: Record<string, unknown> = {}) {
  const seed = newRepo(t);
  seed.commit('code.txt', 'one\n');
  const remote = addRemote(t, seed);
  const coder = {
    command: script(`note started; ${commitTo('"$SUPERCODE_CARD.txt"')}`),
    workspace: 'worktree',
    on_success: 'review',
  };
  const all = {
    machine: 'server',
    default_worker: 'coder',
    land: script(LAND),
    workers: { coder },
    ...settings,
  };
  const server = await Site.open(t, all, { root: cloneOf(t, remote).root, init: INIT });
  await server.call('dispatching', { state: 'on' });
  await server.call('sync');
  const place = { root: cloneOf(t, remote).root, init: INIT, out: server.out };
  const own = { machine: 'laptop', share_history: settings.share_history };
  const laptop = await Site.open(t, own, place);

  /** Saves the wait for the next fetch. */
  async function meet(): Promise<void> {
    for (const site of [laptop, server, laptop]) await site.call('sync');
  }

  /** Resolves once the worker has gone and the laptop knows of that. */
  async function inReview(id: string): Promise<void> {
    await meet();
    await server.becomes(id, 'review');
    await server.idle();
    await meet();
  }

  async function settles(id: string, status: string) {
    await meet();
    await until(
      `${id} is ${status}`,
      async () => {
        const card = await server.card(id);
        return card.status === status && !card.landing;
      },
      60_000,
    );
    await meet();
    return laptop.card(id);
  }

  const landings = () => server.lines().filter((line) => line.endsWith(' landed'));
  return { seed, remote, server, laptop, meet, inReview, settles, landings };
}

/** For tests that read no shared history, whose exchange is a third of a sync's git commands. */
export function quickFleetOf(t: Test, settings: object = {}) {
  return fleetOf(t, { share_history: IS_FULL, ...settings });
}
