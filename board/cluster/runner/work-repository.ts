// A runner's copy of one repository: a bare one, which its cards' worktrees share.
import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Branches, isAncestor } from '../../dispatch/workspaces/branches.js';
import { RemoteRefs } from '../../dispatch/workspaces/remote-refs.js';
import { workIn } from '../../dispatch/workspaces/work-state.js';
import { type WorkspaceFolder, removeTree } from '../../dispatch/workspaces/workspace-folder.js';
import {
  GIT_LIMITS,
  registrationOf,
  serialized,
  unregister,
} from '../../dispatch/workspaces/workspaces.js';
import { Git } from '../../git/git.js';
import { type WorktreeOrder, attemptRef, startingRefs } from '../work-order.js';
import { moveWorktree } from '../work-tree.js';

/** Workers run git here side by side, so nothing packs refs under them, and each waits for a lock. */
const SETTINGS = {
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'core.filesRefLockTimeout': '5000',
  'core.packedRefsTimeout': '5000',
  'core.logAllRefUpdates': 'true',
};

export class WorkRepository {
  private readonly git: Git;
  private remote: RemoteRefs | undefined;

  constructor(
    readonly path: string,
    private readonly address: string,
  ) {
    this.git = new Git(path, GIT_LIMITS);
  }

  /** Makes the card's worktree, or brings the one that is here to the order's commit. */
  prepare(folder: WorkspaceFolder, key: string, order: WorktreeOrder): Promise<void> {
    return serialized(this.path, async () => {
      if (!existsSync(this.path)) await this.create();
      await (await this.origin()).fetch([...startingRefs(key, order).keys()]);
      await this.setDefaultBranch(order);
      if (registrationOf(folder.path) === null) await this.add(folder, order);
      else await this.reuse(this.git.in(folder.path), key, order);
    });
  }

  async push(key: string, commit: string): Promise<void> {
    await (await this.origin()).setRefs(new Map([[attemptRef(key), commit]]));
  }

  private async origin(): Promise<RemoteRefs> {
    if (this.remote) return this.remote;
    // The runner's file may have changed since the copy was made.
    await this.git.run(['config', '--', 'remote.origin.url', this.address]);
    const ssh = await this.git.run(['config', 'core.sshCommand'], { mayFindNothing: true });
    return (this.remote = new RemoteRefs(this.git, 'origin', ssh !== ''));
  }

  private async create(): Promise<void> {
    const staged = `${this.path}.new`;
    await removeTree(staged);
    await mkdir(staged, { recursive: true, mode: 0o700 });
    const git = this.git.in(staged);
    await git.run(['init', '--quiet', '--bare']);
    await git.run(['remote', 'add', '--', 'origin', this.address]);
    // simple-git warns of a key that is written but is not among the call's own settings.
    const config = Object.entries(SETTINGS).map((setting) => setting.join('='));
    for (const setting of Object.entries(SETTINGS))
      await git.run(['config', ...setting], { config });
    await rename(staged, this.path);
  }

  /** A worker finds `main` and `origin/main` where the owner has them, to compare and rebase. */
  private async setDefaultBranch({ defaultBranch: name, bases }: WorktreeOrder): Promise<void> {
    const isInUse = (await Branches.read(this.git)).local(name)?.checkedOutAt;
    const updates = [
      `update refs/remotes/origin/${name} ${bases.at(-1)}\n`,
      isInUse ? '' : `update refs/heads/${name} ${bases[0]}\n`,
    ];
    await this.git.run(['update-ref', '--stdin'], { input: Buffer.from(updates.join('')) });
  }

  private async add(folder: WorkspaceFolder, { branch, start }: WorktreeOrder): Promise<void> {
    await unregister(this.path, folder);
    await folder.clearStaged();
    await folder.clearMark();
    // Files that git has lost track of may be work.
    if (existsSync(folder.path)) await rename(folder.path, `${folder.path}.${Date.now()}`);
    const staged = await folder.newStagedPath();
    await this.git.run(['worktree', 'add', '--quiet', '--detach', staged, start]);
    // The worktree of a card that is long closed may still be on a branch of this name.
    const checkout = ['checkout', '--quiet', '--ignore-other-worktrees', '-B', branch, start, '--'];
    await this.git.in(staged).run(checkout);
    await mkdir(dirname(folder.path), { recursive: true, mode: 0o700 });
    await this.git.run(['worktree', 'move', staged, folder.path]);
  }

  private async reuse(git: Git, key: string, order: WorktreeOrder): Promise<void> {
    const head = await workIn(git);
    if (head === order.start) return;
    const neverArrived = !order.known.includes(head) && !(await isAncestor(git, head, order.start));
    if (neverArrived) {
      if (!order.isReview && (await isAncestor(git, order.start, head))) return;
      await git.run(['update-ref', `refs/heads/kept/${key}`, head]);
    }
    await moveWorktree(git, order.start);
  }
}
