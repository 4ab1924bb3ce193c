// A home whose cards go to pull requests on a rig, and a colleague with a clone of their own.
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { Test } from 'tap';
import { Site, script } from '../support/dispatch.js';
import { commitTo } from '../support/fleet.js';
import type { ForgeRig } from '../support/forge-rig.js';
import { Repo, cloneOf } from '../support/git.js';
import { until } from '../support/until.js';

/** Keeps its brief, and commits a line to the card's file, unless the test has left it a script. */
const CODER = `cat > "$OUT/brief-$SUPERCODE_CARD"; note coded
if [ -e "$OUT/next" ]; then mv "$OUT/next" "$OUT/now"; . "$OUT/now"
else ${commitTo('"$SUPERCODE_CARD.txt"')}; fi
echo Did the work`;

interface SetUp {
  forge?: object;
  settings?: object;
  workers?: object;
  init?: string;
}

export async function teamOf(t: Test, rig: ForgeRig, setUp: SetUp = {}) {
  const repo = rig.checkout();
  const coder = { command: script(CODER), workspace: 'worktree', on_success: 'complete' };
  const settings = {
    machine: 'server',
    default_worker: 'coder',
    workers: { coder, ...setUp.workers },
    forge: { ...rig.settings, poll: '1h', pull_requests: { merge: 'squash' }, ...setUp.forge },
    ...setUp.settings,
  };
  const site = await Site.open(t, settings, { root: repo.root, init: setUp.init });
  await site.call('dispatching', { state: 'on' });
  const sync = () => site.json('forge sync');

  /** Asks the forge until the card is as wanted. */
  function reaches(id: string, what: string, isIt: (card: any) => unknown) {
    let syncAt = 0;
    return until(`${id} ${what}`, async () => {
      const card = await site.card(id);
      if (isIt(card)) return card;
      if (performance.now() >= syncAt && (card.workflow_status === 'review' || card.paused)) {
        await sync();
        syncAt = performance.now() + 1000;
      } else await setTimeout(50);
      return false;
    });
  }
  const shows = (id: string, state: string) =>
    reaches(id, `shows "${state}"`, (card) => card.pr_state?.startsWith(state));
  /** The pull request, once it is at a head other than `earlier`. */
  async function opened(id: string, earlier?: { head: string }) {
    const card = await reaches(
      id,
      'has a new head',
      (each) => each.pr_state?.startsWith('no checks') && each.pr_head !== earlier?.head,
    );
    return { number: Number(card.pr.split('/').at(-1)), head: card.pr_head as string };
  }

  const newClone = () => cloneOf(t, new Repo(rig.remote));

  /** Commits to a branch on the forge as someone else. */
  function push(branch: string, name: string, text: string): string {
    const clone = newClone();
    const from = clone.git('branch', '-r', '--list', `origin/${branch}`) ? branch : 'main';
    clone.git('checkout', '--quiet', '--detach', `origin/${from}`);
    const commit = clone.commit(name, text);
    clone.git('push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
    return commit;
  }

  return {
    repo,
    site,
    sync,
    reaches,
    shows,
    opened,
    push,
    newClone,
    next: (text: string) => writeFileSync(`${site.out}/next`, text),
    brief: (id: string) => readFileSync(`${site.out}/brief-${id}`, 'utf8'),
    runs: (id: string) => site.lines().filter((line) => line === `${id} coded`).length,
  };
}
