// Finds a card's work for `diff`: in this home's worktree, or else on the remote.
import { workspaceConfigOf, workspaceNamed } from '../../dispatch/placement.js';
import type { SharedWork } from '../../dispatch/shared-work.js';
import { Branches, type DefaultBranch } from '../../dispatch/workspaces/branches.js';
import { forkOf } from '../../dispatch/workspaces/changes.js';
import { allowedPath, branchOfCard } from '../../dispatch/workspaces/locations.js';
import { NO_REMOTE, type WorkRemote } from '../../dispatch/workspaces/work-remote.js';
import { workOf } from '../../dispatch/workspaces/work-state.js';
import type { Git } from '../../git/git.js';
import type { HeldBoard } from '../../held/held-board.js';
import { type Card, isOpen } from '../../model/card.js';
import { WorkflowError, messageOf } from '../../model/errors.js';
import { offerOf } from '../../model/offer.js';
import type { Services } from '../context.js';

const DEEPEN_BY = 1000;

export interface Search {
  readonly services: Services;
  readonly board: HeldBoard;
  readonly card: Card;
  readonly work: SharedWork;
  readonly warn: (line: string) => void;
}

export interface FoundWork {
  readonly git: Git;
  readonly source: 'worktree' | 'remote';
  readonly branch: string;
  readonly head: string;
  readonly base: DefaultBranch;
  readonly fork: string;
}

/** The machine that has the card's worktree, as far as this clone can tell. */
export function holderOf({ board, card }: Search): string | null {
  const runs = board.history.runsOf(card.id);
  const run = runs.findLast(({ outcome }) => outcome === 'review_requested') ?? runs.at(-1);
  return offerOf(card)?.machine ?? run?.machine ?? card.machine;
}

function notPushed(search: Search, label: string): WorkflowError {
  const { card } = search;
  const holder = holderOf(search);
  if (!isOpen(card) && !offerOf(card)) {
    const message = `${card.id} is closed, and there is no ${label} with its work`;
    return new WorkflowError('not_pushed', message, '`gc` removes a branch once it has landed.');
  }
  const where = holder === null ? 'no run of it is known here' : `it is on ${holder}`;
  return new WorkflowError(
    'not_pushed',
    `the work of ${card.id} has not been pushed to ${label} yet; ${where}`,
    `With \`push_work: true\` on ${holder ?? 'the machine that runs it'}, a worktree is pushed when its card goes to review or its run ends; \`findings\` there shows a push that fails.`,
  );
}

async function withFork(
  found: Omit<FoundWork, 'fork'>,
  remote: WorkRemote | null,
): Promise<FoundWork> {
  const { git, head, base, branch } = found;
  let fork = await forkOf(git, head, base.tips);
  const isShallow = !fork && (await git.run(['rev-parse', '--is-shallow-repository'])) === 'true';
  if (isShallow && remote) {
    await remote.fetch([head, base.tips.at(-1)?.commit ?? null], DEEPEN_BY);
    fork = await forkOf(git, head, base.tips);
  }
  if (fork) return { ...found, fork };
  const hint = isShallow ? 'Run `git fetch --unshallow`.' : `See \`git log ${head}\`.`;
  throw new WorkflowError('git_failed', `${branch} shares no history with ${base.name}`, hint);
}

interface Worktree {
  readonly path: string;
  readonly head: string;
}

async function inWorktree(
  { work, card }: Search,
  repository: string,
  { head }: Worktree,
): Promise<FoundWork> {
  const git = work.gitIn(repository);
  const base = await (await Branches.read(git)).defaultBranch();
  const branch = card.branch ?? branchOfCard(card.id);
  return withFork({ git, source: 'worktree', branch, head, base }, null);
}

/** `local` is this home's worktree, which stands unless others have pushed more. */
async function newestWork(
  search: Search,
  repository: string,
  local: Worktree | null,
): Promise<FoundWork> {
  const { work, card } = search;
  const remote = await work.remoteOf(repository);
  if (!remote && local) return inWorktree(search, repository, local);
  if (!remote) {
    const message = `no worktree here has the work of ${card.id}, and ${NO_REMOTE}`;
    throw new WorkflowError('not_pushed', message, 'Run `diff` on the machine that has it.');
  }
  const wanted = { cardId: card.id, branch: card.branch };
  const view = await remote.look([wanted]);
  const pushed = work.branchOf(remote, view, repository, wanted);
  if (local && pushed.news === null) return inWorktree(search, repository, local);
  if (pushed.commit === null) throw notPushed(search, pushed.label);
  await remote.fetch([pushed.commit, view.baseCommit]);
  if (local && !(await pushed.isAheadOf(local.path, local.head)))
    return inWorktree(search, repository, local);
  const found = { branch: pushed.name, head: pushed.commit, base: view.base };
  return withFork({ ...found, git: remote.git, source: 'remote' }, remote);
}

/** The card may name a repository, under the same rules as for a worker. */
function repositoryOf({ services, board, card }: Search): string {
  const config = workspaceConfigOf(services.home, board, services.dispatcher.settings);
  const named = workspaceNamed(card.workspace ?? 'worktree');
  if (named.kind === 'worktree' && (named.path ?? config.repository) !== null)
    return allowedPath(named, config);
  const cause =
    named.kind === 'worktree'
      ? 'the board is in no git repository'
      : `its workspace is ${card.workspace}`;
  throw noWorktree(card, cause);
}

function noWorktree({ id }: Card, cause: string): WorkflowError {
  const message = `${id} has no work to show: ${cause}`;
  return new WorkflowError('not_found', message, '`diff` shows the commits made in a worktree.');
}

/** What a worker on a runner has pushed so far, if the card has one. */
async function pushedByRunner(
  { services, board, card, work, warn }: Search,
  repository: string,
): Promise<string | undefined> {
  const { records } = services.dispatcher;
  const attempt = records.attemptOf(board.runs.openOn(card.id)?.id);
  const [ref] = (attempt && records.remoteWork.get(attempt.key)?.refs) ?? [];
  if (ref === undefined) return undefined;
  try {
    const remote = await work.remoteOf(repository);
    const commit = (await remote?.refs([ref]))?.get(ref);
    await remote?.fetch([commit ?? null]);
    return commit;
  } catch (error) {
    warn(`its runner may have newer commits: ${messageOf(error)}`);
    return undefined;
  }
}

export async function findWork(search: Search): Promise<FoundWork> {
  const { services, board, card, warn } = search;
  const { records, settings, host } = services.dispatcher;
  const workspace = records.workspaces(board.slug).get(card.id);
  if (workspace && workspace.kind !== 'worktree')
    throw noWorktree(card, `its workspace is ${workspace.given}`);
  const repository = workspace?.repository ?? repositoryOf(search);
  const head = await workOf(workspace);
  if (!workspace || head === null) return newestWork(search, repository, null);
  const local = { path: workspace.path, head: (await pushedByRunner(search, repository)) ?? head };
  const isElsewhere = offerOf(card) !== null && !host.workers.holdsOffer(board.slug, card);
  if ((settings.push_work || isElsewhere) && !records.hasAttemptOn(board.slug, card.id)) {
    try {
      return await newestWork(search, repository, local);
    } catch (error) {
      warn(`this is the worktree here, and others may have pushed more: ${messageOf(error)}`);
    }
  }
  return inWorktree(search, repository, local);
}
