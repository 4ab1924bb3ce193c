// Checks each branch that is shared: whether its remote answers and takes a push, and how it stands.
import { opensPulls } from '../../dispatch/settings.js';
import { WorkflowError, messageOf } from '../../model/errors.js';
import { counted, shellWord } from '../../model/text.js';
import { boardToJoin } from '../../publish/join.js';
import { Remote, destinationOf } from '../../publish/remote.js';
import { Repository } from '../../publish/repository.js';
import { verbOn } from './boards.js';
import {
  type Check,
  NETWORK_MS,
  RESTART,
  type RunningOwner,
  type Setup,
  UNCHECKED,
} from './checks.js';
import { about, failure, notSetUp, ok, warning } from './checks.js';
import { GIT_LIMITS } from './git.js';

interface SharedBranch {
  readonly repository: Repository;
  readonly branch: string;
  /** `sync`, as it is typed for the board on this branch. */
  readonly sync: string;
}

/** Empty where there is no repository or branch, which the checks of git report. */
async function branchAt(path: string, named: string | null, sync: string): Promise<SharedBranch[]> {
  try {
    const repository = await Repository.holding(path, GIT_LIMITS);
    const branch = named ?? (await repository.checkedOutBranch());
    return branch === null ? [] : [{ repository, branch, sync }];
  } catch (error) {
    if (error instanceof WorkflowError) return [];
    throw error;
  }
}

async function checkDistance(
  { repository, branch, sync }: SharedBranch,
  name: string,
  [ours, theirs]: readonly [string | null, string | null],
): Promise<Check> {
  const fix = `Run ${sync}.`;
  if (ours === theirs) return ok('distance', `${branch} is level with ${name}`);
  if (theirs === null) return warning('distance', `${branch} has not been pushed yet`, fix);
  if (ours === null || (await repository.commitAt(theirs)) === null)
    return warning('distance', `${name} has commits that have not been fetched`, fix);
  const counts = await repository.git.run([
    'rev-list',
    '--left-right',
    '--count',
    `${ours}...${theirs}`,
  ]);
  const [ahead = 0, behind = 0] = counts.split('\t').map(Number);
  const message = `${branch} is ${counted(ahead, 'commit')} ahead of ${name}, and ${behind} behind`;
  return warning('distance', message, fix);
}

async function checkBranch(shared: SharedBranch): Promise<Check[]> {
  const { repository, branch } = shared;
  const config = await repository.config();
  const plan = destinationOf(config, branch);
  if (plan.kind === 'none')
    return [
      notSetUp(
        'reachable',
        `${repository.root} has no remote; \`git remote add origin URL\` adds one`,
      ),
    ];
  if (plan.kind === 'unclear') return [failure('reachable', plan.cause, plan.hint)];
  const remote = new Remote(repository, plan, config, NETWORK_MS);
  // A branch's remote can be given as a URL, which may hold a password.
  const label = plan.remote.replace(/(?<=:\/\/)[^/]+@/, '');
  const name = `${label}/${plan.branch}`;
  const tip = (): Promise<string | null> => repository.commitAt(`refs/heads/${branch}`);
  const pushed = await tip();
  const [listing, push] = await Promise.allSettled([
    remote.actualTips(),
    pushed && remote.rehearsePush(pushed),
  ]);
  if (listing.status === 'rejected') {
    const fix = `Make \`git ls-remote ${shellWord(label)}\` work without a prompt. ${RESTART}`;
    return about(name, [
      failure('reachable', `${label} cannot be read: ${messageOf(listing.reason)}`, fix),
    ]);
  }
  const checks = [ok('reachable', `${label} answers`)];
  if (push.status === 'rejected') {
    const fix = `Get write access, so that \`git push --dry-run ${shellWord(label)}\` works without a prompt. ${RESTART}`;
    checks.push(failure('push', `${label} takes no push: ${messageOf(push.reason)}`, fix));
  } else if (pushed) checks.push(ok('push', `${label} allows a dry run of a push`));
  const theirs = listing.value.get(plan.branch) ?? null;
  return about(name, [...checks, await checkDistance(shared, name, [await tip(), theirs])]);
}

/** What last kept each board from being published, such as a hook that a dry run does not reach. */
function checkPublishing(owner: RunningOwner): Check[] {
  const { services } = owner;
  return services.boards.all().flatMap(({ slug, board }) => {
    const delay = board && services.publishingOf(board)?.worstDelay();
    if (!delay) return [];
    const check =
      delay.kind === 'failing'
        ? failure(
            'publishing',
            `publishing board ${slug} last failed: ${delay.cause}`,
            `${delay.hint} ${verbOn(slug, 'sync', owner)} tries again now.`,
          )
        : warning('publishing', `publishing board ${slug} waits: ${delay.cause}`, delay.hint);
    return about(slug, [check]);
  });
}

export async function checkRemotes({
  home,
  cwd,
  boards,
  settings,
  owner,
}: Setup): Promise<Check[]> {
  const finding = boards
    .filter(({ config }) => config.commit)
    .map(({ slug, config: { path, branch, checkout } }) =>
      branchAt(path, branch ?? checkout, owner ? verbOn(slug, 'sync', owner) : '`sync`'),
    );
  if (finding.length === 0 && settings && (settings.push_work || opensPulls(settings)))
    finding.push(branchAt(boards[0]?.config.path ?? home.path, null, '`git pull` or `git push`'));
  if (finding.length === 0) {
    if (!settings && boards.length === 0) return [UNCHECKED];
    const shared = await boardToJoin(cwd);
    if (shared)
      return [
        warning('reachable', `${shared.cause}, which this clone has not joined`, shared.hint),
      ];
    return [notSetUp('reachable', 'no board is shared; `init --commit` shares one through git')];
  }
  const found = (await Promise.all(finding)).flat();
  if (found.length === 0)
    return [
      warning(
        'reachable',
        'not checked, since git gives no branch',
        'Correct what is said of git first.',
      ),
    ];
  const distinct = new Map(found.map((each) => [`${each.repository.root}\0${each.branch}`, each]));
  const checks = await Promise.all([...distinct.values()].map(checkBranch));
  return [...checks.flat(), ...(owner ? checkPublishing(owner) : [])];
}
