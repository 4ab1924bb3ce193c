// Decides where a branch is pushed and whether it may be, and talks to that remote.
import { FETCH_FLAGS, type GitCall, fieldsOf } from '../git/git.js';
import { messageOf } from '../model/errors.js';
import { counted } from '../model/text.js';
import type { GitConfig } from './git-config.js';
import type { UnpushedCommit } from './history.js';
import type { Reason } from './job-runner.js';
import { oneLine } from './prepare-commits.js';
import type { Repository } from './repository.js';
import { REFLOG_MARK } from './strategy.js';

export interface Destination {
  readonly remote: string;
  readonly branch: string;
}

type DestinationPlan =
  | { readonly kind: 'none' }
  | ({ readonly kind: 'found' } & Destination)
  | ({ readonly kind: 'unclear' } & Reason);

/** Where the user's own `git push` would send this branch. */
export function destinationOf(config: GitConfig, branch: string): DestinationPlan {
  const remotes = [...config.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  const tracked = config.get(`branch.${branch}.remote`);
  const remote =
    config.get(`branch.${branch}.pushremote`) ??
    config.get('remote.pushdefault') ??
    (tracked === '.' ? undefined : tracked) ??
    (remotes.length === 1 ? remotes[0] : remotes.find((name) => name === 'origin'));
  if (remote === undefined) {
    if (remotes.length === 0) return { kind: 'none' };
    const cause = `${branch} has no upstream, and there are several remotes`;
    return { kind: 'unclear', cause, hint: `Run \`git push -u REMOTE ${branch}\` once.` };
  }
  const merged = remote === tracked ? config.get(`branch.${branch}.merge`) : undefined;
  const upstream = merged?.replace(/^refs\/heads\//, '') ?? branch;
  const mode = config.get('push.default');
  if (upstream === branch || mode === 'current') return { kind: 'found', remote, branch };
  if (mode === 'upstream' || mode === 'tracking')
    return { kind: 'found', remote, branch: upstream };
  // A branch made from origin/main tracks it, but that is no permission to push to main.
  const cause = `${branch} tracks ${remote}/${upstream}, which has another name`;
  const hint = `Run \`git push -u ${remote} ${branch}\` once, or set push.default to upstream.`;
  return { kind: 'unclear', cause, hint };
}

export function pullCommand({ remote, branch }: Destination): string {
  return `git pull --rebase ${remote} ${branch}`;
}

/** Why these commits may not be pushed, or null. `changed` is what the push would change in all. */
export function reasonNotToPush(
  { remote, branch }: Destination,
  commits: readonly UnpushedCommit[],
  changed: readonly string[],
  isBoardFile: (name: string) => boolean,
): Reason | null {
  // A clean merge, as `git pull` makes, may be pushed. Any other empty commit is the user's.
  const others = commits.filter(
    ({ files, isMerge }) => !files.every(isBoardFile) || (files.length === 0 && !isMerge),
  );
  if (others.length === 0 && changed.every(isBoardFile)) return null;
  const count = counted(Math.max(1, others.length), 'unpushed commit');
  const file = [...others.flatMap(({ files }) => files), ...changed].find((it) => !isBoardFile(it));
  const example = file === undefined ? '' : `, with a change to ${oneLine(file)}`;
  return {
    cause: `pushing the board would also push ${count} of yours${example}`,
    hint: `Run \`git push ${remote} ${branch}\` when your work is ready.`,
  };
}

/** A remote's commits, by branch. */
export type BranchTips = ReadonlyMap<string, string>;

function tipsIn(output: string, prefix: string): BranchTips {
  const pairs = fieldsOf(output, '\n').map((line) => line.split('\t'));
  return new Map(pairs.map(([commit = '', ref = '']) => [ref.slice(prefix.length), commit]));
}

/** One branch on a remote. */
export class Remote {
  readonly trackingRef: string;
  readonly overNetwork: GitCall;

  constructor(
    private readonly repository: Repository,
    readonly destination: Destination,
    private readonly config: GitConfig,
    timeoutMs: number,
  ) {
    const { GIT_SSH_COMMAND, GIT_SSH } = process.env;
    const hasOwnSsh = GIT_SSH_COMMAND || GIT_SSH || config.has('core.sshcommand');
    const env: GitCall['env'] = hasOwnSsh ? {} : { GIT_SSH_COMMAND: 'ssh -o BatchMode=yes' };
    this.overNetwork = { env, timeoutMs, isRemote: true };
    this.trackingRef = `refs/remotes/${destination.remote}/${destination.branch}`;
  }

  /** The remote's branches as of the user's last fetch or push. */
  async trackedTips(): Promise<BranchTips> {
    const prefix = `refs/remotes/${this.destination.remote}/`;
    const ids = this.repository.folder.refFiles?.list([prefix]);
    if (ids) return new Map([...ids].map(([ref, id]) => [ref.slice(prefix.length), id]));
    const args = ['for-each-ref', '--format=%(objectname)%09%(refname)', prefix];
    return tipsIn(await this.repository.git.run(args), prefix);
  }

  async actualTips(): Promise<BranchTips> {
    const args = ['--heads', '--', this.destination.remote];
    const output = await this.repository.git.use((git) => git.listRemote(args), this.overNetwork);
    return tipsIn(output, 'refs/heads/');
  }

  /**
   * Fetches into a private ref, and returns whether the remote has the branch. Moving the tracking
   * ref would let the user's `push --force-with-lease` overwrite commits that they never saw.
   */
  async fetch(into: string): Promise<boolean> {
    const { remote, branch } = this.destination;
    try {
      const args = [...FETCH_FLAGS, '--', remote, `+refs/heads/${branch}:${into}`];
      await this.repository.git.use((git) => git.fetch(args), this.overNetwork);
      return true;
    } catch (error) {
      if (messageOf(error).includes("couldn't find remote ref")) return false;
      throw error;
    }
  }

  /** Fetches these refs with no history and, if the remote allows, no files. `env` says where to. */
  async fetchLastTrees(refs: readonly string[], env: GitCall['env']): Promise<void> {
    const flags = [...FETCH_FLAGS, '--quiet', '--depth=1', '--filter=blob:none'];
    const args = [...flags, '--', this.destination.remote, ...refs.map((ref) => `${ref}:${ref}`)];
    const call = { ...this.overNetwork, env: { ...this.overNetwork.env, ...env } };
    await this.repository.git.run(['fetch', ...args], call);
  }

  /** How many of these commits below `tip` the remote's branch once had, by the tracking ref's log. */
  async oncePublished(commits: readonly string[], tip: string): Promise<number> {
    const { repository, trackingRef } = this;
    if ((await repository.commitAt(trackingRef)) === null) return 0;
    const args = ['merge-base', '--fork-point', trackingRef, tip];
    const fork = await repository.git.run(args, { mayFindNothing: true });
    if (fork === '') return 0;
    const later = new Set(fieldsOf(await repository.git.run(['rev-list', tip, `^${fork}`]), '\n'));
    return commits.filter((commit) => !later.has(commit)).length;
  }

  /** Moves the tracking ref up to a commit that the local branch contains, as a pull would have. */
  async updateTrackingRef(commit: string): Promise<void> {
    const { repository, trackingRef: ref } = this;
    const { remote } = this.destination;
    const from = await repository.commitAt(ref);
    const isMapped = this.config.get(`remote.${remote}.fetch`)?.endsWith(`/${remote}/*`) ?? false;
    const isBehind = from === null ? isMapped : await repository.contains(commit, from);
    if (from === commit || !isBehind) return;
    const args = ['update-ref', '-m', `${REFLOG_MARK}fetch`, ref, commit, from ?? ''];
    await repository.git.run(args).catch(async (error: unknown) => {
      // Another board on this branch, or the user, may have moved it first.
      if ((await repository.commitAt(ref)) === from) throw error;
    });
  }

  /**
   * Rejects if the remote lets this user push nothing. A dry run sends nothing, so it meets no hook or
   * branch rule. It names a ref that nobody has, which cannot be behind.
   */
  async rehearsePush(commit: string): Promise<void> {
    await this.send(`${commit}:refs/supercode/dry-run`, '--dry-run');
  }

  /** Pushes exactly this commit, even if the branch has moved on, with no tags or submodules. */
  async push(commit: string): Promise<void> {
    await this.send(`${commit}:refs/heads/${this.destination.branch}`);
  }

  private async send(refspec: string, ...more: string[]): Promise<void> {
    const flags = ['--no-follow-tags', '--recurse-submodules=no', '--signed=no', ...more];
    const { pathspec } = await import('simple-git');
    // `pathspec` keeps these behind `--`, after the flags that simple-git appends.
    const args = [...flags, pathspec(this.destination.remote, refspec)];
    await this.repository.git.use((git) => git.push(args), this.overNetwork);
  }
}
