import { mkdirSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { saveFile } from '../../backings/durable.js';
import { ensureStore } from '../../backings/open.js';
import type { InitJson } from '../../contract/home-results.js';
import type { Parsed } from '../../contract/verbs.js';
import { checkoutAround } from '../../home/repository.js';
import { joinOwnBranch } from '../../publish/join.js';
import type { Caller, Services } from '../context.js';
import { presentProblems } from '../read/check.js';
import { countByStatus, topLevel } from '../read/stats.js';
import { isInHome, ownBranchOf, planInit, settingsText } from './init-plan.js';

export async function init(
  { home, boards, state }: Services,
  caller: Caller,
  input: Parsed<'init'>,
): Promise<InitJson> {
  const slug = boards.slugFor(caller.board);
  const site = { ...caller, home, slug };
  let plan = await planInit(site, input);
  const ownBranch = ownBranchOf(plan.config);
  if (ownBranch) {
    const { written, warning } = await joinOwnBranch(ownBranch);
    if (warning !== null) caller.warn(warning);
    // The layout is that of the document which has just arrived.
    if (written.length > 0) plan = await planInit(site, input);
  }
  const { config, settingsPath, before, after, isNew } = plan;
  const isFirst = isNew && boards.all().length === 0;
  mkdirSync(home.folderOf(slug), { recursive: true, mode: 0o700 });
  const started = ensureStore(config);
  const changed = Object.keys(after).filter(
    (key) => settingsPath !== null && !isDeepStrictEqual(after[key], before[key]),
  );
  if (settingsPath !== null && changed.length > 0) saveFile(settingsPath, settingsText(after));
  if (isInHome(config.path, home) && !caller.namedHome) {
    caller.warn(
      `${config.path} is inside the home, which git ignores and \`git clean -x\` deletes`,
    );
  } else if (isFirst && !caller.namedHome && checkoutAround(home.path)) {
    caller.warn(
      `\`git clean -x\` deletes ${home.path}, with dispatch.yaml, the mail and the history of runs. ` +
        'To keep them elsewhere, set SUPERCODE_HOME and run `init` again',
    );
  }
  const board = boards.board(slug);
  if (started) state.write(() => state.apply(board.staleSaves.forgetting()));
  await board.readyToRead();
  const cards = topLevel(board.cards);
  return {
    slug,
    home: home.path,
    backing: config.backing,
    path: config.path,
    layout: config.layout ?? null,
    commit: config.commit,
    branch: config.commit ? (config.branch ?? config.checkout) : null,
    created: isNew,
    started,
    changed: isNew ? [] : changed,
    cards: cards.length,
    by_status: countByStatus(cards, board.cards, Date.now() / 1000),
    unplaced: presentProblems(board.problems().filter(({ code }) => code === 'unknown_lane')),
  };
}
