// Reads a repository's branches, decides whether one contains the work of another, and builds the
// commit that a new worktree starts from.
import { type Git, fieldsOf } from '../../git/git.js';
import {
  BRANCH_PREFIX,
  WorkspaceRefused,
  type WorkspaceRequest,
  branchOfCard,
  quoted,
} from './locations.js';

const LOCAL = 'refs/heads/';
const REMOTE = 'refs/remotes/';
const ANY_REMOTE = /^refs\/remotes\/[^/]+\//;
const USUAL_DEFAULTS = ['main', 'master', 'trunk'];

/** The author of our merge commits, which must work where git has no user configured. */
export const IDENTITY: Readonly<Record<string, string>> = {
  GIT_AUTHOR_NAME: 'supercode',
  GIT_AUTHOR_EMAIL: 'supercode@localhost',
  GIT_COMMITTER_NAME: 'supercode',
  GIT_COMMITTER_EMAIL: 'supercode@localhost',
};

export interface Tip {
  /** Such as `main` or `origin/main`. */
  readonly name: string;
  readonly commit: string;
}

interface Branch extends Tip {
  /** The ref that a symbolic ref points to. This and the next two are empty if there is none. */
  readonly target: string;
  readonly upstream: string;
  readonly checkedOutAt: string;
  readonly isCurrent: boolean;
}

/** One branch or more. */
type SomeBranches = [Tip, ...Tip[]];

export interface DefaultBranch {
  readonly name: string;
  /** The local branch and its upstream, since work may have landed on either. */
  readonly tips: SomeBranches;
}

/** A repository's branches at one moment. */
export class Branches {
  private constructor(
    private readonly git: Git,
    private readonly byRef: ReadonlyMap<string, Branch>,
  ) {}

  static async read(git: Git): Promise<Branches> {
    const fields = ['refname', 'objectname', 'symref', 'upstream', 'HEAD', 'worktreepath'];
    const format = `--format=${fields.map((field) => `%(${field})`).join('%00')}`;
    const lines = fieldsOf(await git.run(['for-each-ref', format, LOCAL, REMOTE]), '\n');
    const entries = lines.map((line): [string, Branch] => {
      const [ref = '', commit = '', target = '', upstream = '', head, checkedOutAt = ''] =
        line.split('\0');
      const name = ref.replace(/^refs\/\w+\//, '');
      return [ref, { name, commit, target, upstream, checkedOutAt, isCurrent: head === '*' }];
    });
    return new Branches(git, new Map(entries));
  }

  local(name: string): Branch | undefined {
    return this.byRef.get(LOCAL + name);
  }

  /** The local branch of this name, or else a remote one. */
  find(name: string): Branch | undefined {
    return this.local(name) ?? this.remote(name);
  }

  /** A branch that rules out `name`: `a` and `a/b` cannot coexist, and `origin/a` is ambiguous. */
  private clashWith(name: string): Branch | undefined {
    const nested = this.locals().find(
      (other) => other.name.startsWith(`${name}/`) || name.startsWith(`${other.name}/`),
    );
    return nested ?? this.byRef.get(REMOTE + name);
  }

  /** With `isRemoteOnly`, commits that only the local branch has, such as a board's, are left out. */
  async defaultBranch(isRemoteOnly: boolean = false): Promise<DefaultBranch> {
    const name = this.remote('HEAD')?.target.replace(ANY_REMOTE, '');
    const chosen = name || (await this.guessDefault());
    const first = chosen === undefined ? undefined : this.find(chosen);
    if (chosen === undefined || !first) {
      throw new WorkspaceRefused(
        'the repository has no default branch to start from. Make a first commit on main, or run `git remote set-head origin --auto`.',
      );
    }
    const upstream = this.byRef.get(first.upstream) ?? this.remote(chosen);
    if (isRemoteOnly && upstream) return { name: chosen, tips: [upstream] };
    const differs = upstream !== undefined && upstream.commit !== first.commit;
    return { name: chosen, tips: differs ? [first, upstream] : [first] };
  }

  hasLanded(base: DefaultBranch, tip: string): Promise<boolean> {
    return hasLanded(this.git, base, tip);
  }

  /** The branch to check out, then those to merge into it. `held` is what blockers' worktrees hold. */
  async planStart(
    base: DefaultBranch,
    branch: string,
    { cardId, blockers, pushed }: WorkspaceRequest,
    held: ReadonlyMap<string, Tip>,
  ): Promise<SomeBranches> {
    const own = this.local(branch) ?? pushed?.get(cardId) ?? this.find(branch);
    // Ignore an old `wt/` branch whose work has landed, or the card would start on outdated code.
    const startsFresh =
      !own || (branch.startsWith(BRANCH_PREFIX) && (await this.hasLanded(base, own.commit)));
    const plan: SomeBranches = startsFresh ? [...base.tips] : [own];
    for (const blocker of blockers) {
      const named = blocker.branch === null ? undefined : this.find(blocker.branch);
      const here = held.get(blocker.cardId) ?? named ?? this.find(branchOfCard(blocker.cardId));
      const there = pushed?.get(blocker.cardId);
      const isCurrent = !there || (here && (await isAncestor(this.git, there.commit, here.commit)));
      const found = isCurrent ? here : there;
      if (found && !(startsFresh && (await this.hasLanded(base, found.commit)))) plan.push(found);
    }
    return plan;
  }

  requireAvailable(branch: string): void {
    const own = this.local(branch);
    if (own?.checkedOutAt) {
      throw new WorkspaceRefused(
        `${quoted(branch)} is checked out in ${quoted(own.checkedOutAt)}. Switch that to another branch, or change the card's Branch.`,
      );
    }
    const clash = own ? undefined : this.clashWith(branch);
    if (clash) {
      const message = `${quoted(branch)} cannot be a branch beside ${quoted(clash.name)}.`;
      throw new WorkspaceRefused(`${message} Change the card's Branch.`);
    }
  }

  private async guessDefault(): Promise<string | undefined> {
    const current = this.locals().find(({ isCurrent }) => isCurrent)?.name;
    if (current !== undefined && USUAL_DEFAULTS.includes(current)) return current;
    const configured = await this.git.use((it) => it.getConfig('init.defaultBranch'), {
      mayFindNothing: true,
    });
    const candidates = [...USUAL_DEFAULTS, configured.value ?? '', current ?? ''];
    return candidates.find((name) => !name.startsWith(BRANCH_PREFIX) && this.find(name));
  }

  private locals(): Branch[] {
    return [...this.byRef].filter(([ref]) => ref.startsWith(LOCAL)).map(([, branch]) => branch);
  }

  private remote(name: string): Branch | undefined {
    const onAny = [...this.byRef].find(([ref]) => ref.replace(ANY_REMOTE, '') === name);
    return this.byRef.get(`${REMOTE}origin/${name}`) ?? onAny?.[1];
  }
}

export function refuseDefault(branch: string, { name }: DefaultBranch, fix: string): void {
  // On macOS, `Main` is the same file as `main`.
  if (branch.toLowerCase() !== name.toLowerCase()) return;
  throw new WorkspaceRefused(`a worktree cannot be on the default branch ${quoted(name)}. ${fix}`);
}

export async function isAncestor(git: Git, older: string, newer: string): Promise<boolean> {
  return (await git.run(['merge-base', older, newer], { mayFindNothing: true })) === older;
}

export async function hasLanded(git: Git, { tips }: DefaultBranch, tip: string): Promise<boolean> {
  for (const { commit } of tips) if (await containsWorkOf(git, commit, tip)) return true;
  return false;
}

/** Whether `base` has all the work of `tip`: merged, rebased or squashed. Both are commit ids. */
export async function containsWorkOf(git: Git, base: string, tip: string): Promise<boolean> {
  if (base === tip) return true;
  const fork = await git.run(['merge-base', base, tip], { mayFindNothing: true });
  if (fork === tip) return true;
  if (fork === '' || fork === base) return false;
  const isCherryPicked = async (commit: string): Promise<boolean> =>
    !/^\+/m.test(await git.run(['cherry', base, commit]));
  // `cherry` skips merge commits, which can have changes of their own.
  const inMerges = ['log', '--merges', '--cc', '--format=', `${base}..${tip}`, '--'];
  if ((await isCherryPicked(tip)) && (await git.run(inMerges)).trim() === '') return true;
  const squash = ['commit-tree', '--no-gpg-sign', '-p', fork, '-m', 'Squash', `${tip}^{tree}`];
  return isCherryPicked(await git.run(squash, { env: IDENTITY }));
}

const MOST_FILES_LISTED = 10;
const MERGE = ['--quiet', '--ff', '--no-edit', '--no-gpg-sign', '--no-verify-signatures'];
const CONFLICTED = ['--name-only', '--diff-filter=U', '-z'];
const MERGE_CONFIG = ['rerere.enabled=false', 'gc.auto=0', 'maintenance.auto=false'];

function conflict(merged: readonly Tip[], next: Tip, what: string, branch: string): Error {
  const others = merged.map(({ name }) => quoted(name)).join(' and ');
  return new WorkspaceRefused(
    `${quoted(next.name)} cannot be merged with ${others}: ${what}. Merge them by hand, into the default branch or into ${quoted(branch)}.`,
  );
}

/** Merges the rest of a plan into HEAD. After a conflict, the caller aborts or discards the merge. */
export async function mergeStart(git: Git, plan: SomeBranches, branch: string): Promise<void> {
  const merged = plan.slice(0, 1);
  for (const next of plan.slice(1)) {
    const head = await git.use((it) => it.revparse('HEAD'));
    if (await containsWorkOf(git, head, next.commit)) continue;
    try {
      const args = [...MERGE, '-m', `Merge ${next.name} into ${branch}`, next.commit];
      await git.use((it) => it.merge(args), { env: IDENTITY, config: MERGE_CONFIG });
    } catch (error) {
      if ((await git.run(['merge-base', head, next.commit], { mayFindNothing: true })) === '') {
        throw conflict(merged, next, 'they share no history', branch);
      }
      const files = fieldsOf(await git.use((it) => it.diff(CONFLICTED)));
      if (files.length === 0) throw error;
      const more =
        files.length > MOST_FILES_LISTED ? ` and ${files.length - MOST_FILES_LISTED} more` : '';
      const named = files.slice(0, MOST_FILES_LISTED).map(quoted).join(', ');
      throw conflict(merged, next, `they conflict in ${named}${more}`, branch);
    }
    merged.push(next);
  }
}
