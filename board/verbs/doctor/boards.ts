// Checks each board and its workflow file, by what `status` and `check` know.
import { constants, existsSync } from 'node:fs';
import { isReadOnly } from '../../backings/replacement.js';
import type { BoardStatusJson } from '../../contract/home-verbs.js';
import type { ProblemJson } from '../../contract/reading-verbs.js';
import { DEFAULT_BOARD } from '../../home/paths.js';
import { describeProblem } from '../../model/problems.js';
import { counted, shellWord } from '../../model/text.js';
import { status } from '../home/status.js';
import { check } from '../read/check.js';
import { type Check, type RunningOwner, about, failure, notSetUp, ok, warning } from './checks.js';
import { mayAccess } from './home.js';

/** A verb as it is typed for this board. */
export function verbOn(slug: string, verb: string, { services }: RunningOwner): string {
  const isImplied = slug === DEFAULT_BOARD && services.home.slugs().length === 1;
  return isImplied ? `\`${verb}\`` : `\`${verb} --board ${slug}\``;
}

/** The worst problem stands for all of them. */
function summaryOf(
  name: string,
  fine: string,
  problems: readonly ProblemJson[],
  fix: string,
): Check {
  const error = problems.find(({ severity }) => severity === 'error');
  const worst = error ?? problems[0];
  if (!worst) return ok(name, fine);
  const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : '';
  return (error ? failure : warning)(name, describeProblem(worst) + more, fix);
}

async function checkBoard(owner: RunningOwner, described: BoardStatusJson): Promise<Check[]> {
  const { services, caller } = owner;
  const { slug, backing, cards, error, sources, save_risk: risk } = described;
  const { board } = services.boards.lastSeen(slug);
  const fix = `Correct that; ${verbOn(slug, 'check', owner)} lists every problem.`;
  if (!board || error !== null) return [failure('board', `board ${slug}: ${error}`, fix)];
  const all = await check(services, { ...caller, board: slug });
  const [store, workflow] = [board.identity.config.path, board.workflowFile.path];
  const own = all.filter(
    ({ path }) => path !== workflow && path !== services.home.dispatchSettings,
  );
  const ofWorkflow = all.filter(({ path }) => path === workflow);
  const fine = `board ${slug} (${backing}) has ${counted(cards ?? 0, 'card')} and no problems`;
  const checks = [summaryOf('board', fine, own, fix)];
  if (ofWorkflow.length > 0 || existsSync(workflow))
    checks.push(summaryOf('workflow', `${workflow} is valid`, ofWorkflow, fix));
  if (existsSync(store) && (!mayAccess(store, constants.W_OK) || isReadOnly(store))) {
    const chmod = `Run \`chmod u+w ${shellWord(store)}\`, or mount its disk for writing.`;
    checks.push(failure('writable', `${store} cannot be written`, chmod));
  }
  const unwatched = sources.find(({ trust }) => trust === 'unwatched');
  if (unwatched) {
    const message = `${unwatched.path} is not watched, which slows calls: ${unwatched.reason}`;
    checks.push(warning('watch', message, 'If that lasts, remove its cause and run `stop`.'));
  }
  if (risk) checks.push(warning('saves', risk, 'Keep the board on a local disk.'));
  return checks;
}

export async function checkBoards(owner: RunningOwner): Promise<Check[]> {
  const { boards } = await status(owner.services, owner.caller);
  if (boards.length === 0) return [notSetUp('board', 'there is no board; `init` makes one')];
  const checked = boards.map(async (each) => about(each.slug, await checkBoard(owner, each)));
  return (await Promise.all(checked)).flat();
}
