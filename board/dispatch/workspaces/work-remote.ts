// The remote that cards' work is pushed to, and the branch that each card has there.
import { type Git, fieldsOf } from '../../git/git.js';
import { Branches, type DefaultBranch, type Tip } from './branches.js';
import { branchOfCard, isBranchName } from './locations.js';
import { RemoteRefs, commitsIn } from './remote-refs.js';

const HEADS = 'refs/heads/';
const SETTINGS = String.raw`^(remote\.(.+\.url|pushdefault)|branch\..+\.remote|core\.sshcommand)$`;

export interface CardBranch {
  readonly cardId: string;
  /** The card's `Branch`, which is untrusted. */
  readonly branch: string | null;
}

/** What the remote had at one moment. */
export interface RemoteView {
  /** The default branch as this clone has it, and as the remote does. */
  readonly base: DefaultBranch;
  /** The remote's commit of the default branch. */
  readonly baseCommit: string | null;
  /** A card's branch, and its commit if the remote has it. */
  branchOf(card: CardBranch): { readonly name: string; readonly commit: string | null };
}

export class WorkRemote extends RemoteRefs {
  private constructor(
    git: Git,
    name: string,
    hasSshSetting: boolean,
    private readonly base: DefaultBranch,
    private readonly reserved: readonly string[],
  ) {
    super(git, name, hasSshSetting);
  }

  /** Null if there is no remote, or no telling which. `reserved` are the branches of boards. */
  static async of(git: Git, reserved: readonly string[]): Promise<WorkRemote | null> {
    const [listed, branches] = await Promise.all([
      git.run(['config', '-z', '--get-regexp', SETTINGS], { mayFindNothing: true }),
      Branches.read(git),
    ]);
    const config = new Map(fieldsOf(listed).map((each) => each.split('\n') as [string, string]));
    const base = await branches.defaultBranch();
    const remotes = [...config.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
    const name = [
      config.get('remote.pushdefault'),
      config.get(`branch.${base.name}.remote`),
      remotes.length === 1 ? remotes[0] : 'origin',
    ].find((each) => each !== undefined && remotes.includes(each));
    if (name === undefined) return null;
    return new WorkRemote(git, name, config.has('core.sshcommand'), base, reserved);
  }

  async look(cards: readonly CardBranch[]): Promise<RemoteView> {
    const named = cards.flatMap(({ cardId, branch }) =>
      [branchOfCard(cardId), branch ?? []].flat(),
    );
    const refs = [this.base.name, ...named.filter(isBranchName)].map((name) => HEADS + name);
    const output = await this.list(['HEAD', ...refs]);
    const commits = commitsIn(output);
    const remoteDefault = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(output)?.[1] ?? [];
    // On macOS, `Main` is the same file as `main`.
    const barred = [this.base.name, remoteDefault, this.reserved]
      .flat()
      .map((name) => name.toLowerCase());
    const baseCommit = commits.get(HEADS + this.base.name) ?? null;
    const isNew = baseCommit && this.base.tips.every(({ commit }) => commit !== baseCommit);
    const newest: Tip[] = isNew ? [this.tipOf(this.base.name, baseCommit)] : [];
    return {
      base: { name: this.base.name, tips: [...this.base.tips, ...newest] },
      baseCommit,
      branchOf({ cardId, branch }) {
        const name = [branch, branchOfCard(cardId)].find(
          (each) => each !== null && isBranchName(each) && !barred.includes(each.toLowerCase()),
        );
        if (!name) throw new Error(`${branchOfCard(cardId)} is a board's or the default branch`);
        return { name, commit: commits.get(HEADS + name) ?? null };
      },
    };
  }

  tipOf(branch: string, commit: string): Tip {
    return { name: `${this.name}/${branch}`, commit };
  }

  /** Brings this clone's copy of the remote's default branch up to date, as `git fetch` would. */
  async fetchBase({ base, baseCommit }: RemoteView): Promise<void> {
    const ref = `refs/remotes/${this.name}/${base.name}`;
    const read = ['rev-parse', '--quiet', '--verify', ref];
    if (baseCommit === null || baseCommit === (await this.git.run(read, { mayFindNothing: true })))
      return;
    await this.fetch([baseCommit]);
    // Cards that one merge has released all do this at once.
    await this.git.run(['update-ref', ref, baseCommit], {
      config: ['core.filesRefLockTimeout=5000'],
    });
  }

  /** Sets a branch, provided that it is still at `from`. Null stands for no branch, in both. */
  async move(branch: string, from: string | null, to: string | null): Promise<void> {
    const lease = `--force-with-lease=${HEADS}${branch}:${from ?? ''}`;
    await this.push(lease, [`${to ?? ''}:${HEADS}${branch}`]);
  }
}

export const NO_REMOTE = 'the repository has no remote, or several and none named origin';
