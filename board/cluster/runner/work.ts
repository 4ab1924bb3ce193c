// A runner's workspaces. Each card has its own, which a later run on this runner finds as it was left.
import { existsSync, mkdirSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { realPathOf } from '../../backings/durable.js';
import { fullStamp, statOf } from '../../backings/tracked-file.js';
import { sleep } from '../../client/reach.js';
import { WorkspaceRefused, folderNameOf, quoted } from '../../dispatch/workspaces/locations.js';
import { workIn } from '../../dispatch/workspaces/work-state.js';
import { WorkspaceFolder } from '../../dispatch/workspaces/workspace-folder.js';
import { GIT_LIMITS, registrationOf, serialized } from '../../dispatch/workspaces/workspaces.js';
import { Git } from '../../git/git.js';
import { messageOf } from '../../model/errors.js';
import {
  type HandedWork,
  type WorkOrder,
  type WorktreeOrder,
  workOrderSchema,
} from '../work-order.js';
import { WorkRepository } from './work-repository.js';
import { markIdle, markInUse, sweepWorkspaces } from './work-sweep.js';

const PUSH_RETRIES_MS = [1000, 2000, 4000];
/** A remote that takes this long to fail is not tried again. */
const LONGEST_RETRYING_MS = 20_000;
const LOOK_EVERY_MS = 1000;

export class RunnerWorkspaces {
  private readonly root: string;
  private readonly repositories = new Map<string, WorkRepository>();
  /** By workspace, the attempt that pushed last and its commit. */
  private readonly pushed = new Map<string, string>();

  /** `repos` has each repository's address by its short name. A path must be absolute. */
  constructor(
    root: string,
    private readonly repos: Readonly<Record<string, string>>,
  ) {
    mkdirSync(root, { recursive: true, mode: 0o700 });
    this.root = realPathOf(root);
  }

  /** Throws `WorkspaceRefused` for a repository that the runner's file does not name. */
  async prepare(order: WorkOrder): Promise<{ path: string; doneMark: string }> {
    // These go into git's arguments.
    const { key, worktree } = workOrderSchema.parse(order);
    const folder = this.folderOf(order);
    const { path, doneMark } = folder;
    const repository = worktree && this.repositoryOf(order, worktree);
    await mkdir(dirname(doneMark), { recursive: true, mode: 0o700 });
    await serialized(path, async () => {
      await markInUse(folder);
      if (repository) return repository.prepare(folder, key, worktree);
      if (existsSync(path)) return;
      await folder.clearMark();
      await mkdir(path, { recursive: true });
    });
    return { path, doneMark };
  }

  /** Pushes the worktree's commits to the attempt's ref. Null for scratch. Never rejects. */
  async handBack(order: WorkOrder): Promise<HandedWork | null> {
    const { key, worktree } = order;
    if (!worktree) return null;
    const { path } = this.folderOf(order);
    try {
      return await serialized(path, async () => {
        const commit = await workIn(new Git(path, GIT_LIMITS));
        const last = this.pushed.get(path);
        const isThere = last?.startsWith(key) ? last.endsWith(commit) : commit === worktree.start;
        if (!isThere) await this.repositoryOf(order, worktree).push(key, commit);
        this.pushed.set(path, `${key} ${commit}`);
        return { commit };
      });
    } catch (error) {
      return { failure: `its runner could not push the commits in ${path}: ${messageOf(error)}` };
    }
  }

  /** As `handBack`, for a run that has ended in any way. It rides out a short outage. */
  async handBackAtEnd(order: WorkOrder): Promise<HandedWork | null> {
    const deadline = performance.now() + LONGEST_RETRYING_MS;
    let handed = await this.handBack(order);
    for (const waitMs of PUSH_RETRIES_MS) {
      if (!handed || 'commit' in handed || performance.now() > deadline) break;
      await sleep(waitMs);
      handed = await this.handBack(order);
    }
    this.pushed.delete(this.folderOf(order).path);
    return handed;
  }

  /**
   * Pushes each new commit as the worker makes it, so that `diff` shows it and it outlives this
   * machine. Returns the function that stops that. A push that fails waits for the next.
   */
  follow(order: WorkOrder, onFailure: (cause: string) => void): () => void {
    const registration = order.worktree && registrationOf(this.folderOf(order).path);
    if (!registration) return () => {};
    let [seen, isPushing] = ['', false];
    const timer = setInterval(() => {
      const stamp = fullStamp(statOf(join(registration, 'logs', 'HEAD')));
      if (isPushing || stamp === seen) return;
      [seen, isPushing] = [stamp, true];
      void this.handBack(order).then((handed) => {
        isPushing = false;
        if (handed && 'failure' in handed) onFailure(handed.failure);
      });
    }, LOOK_EVERY_MS).unref();
    return () => clearInterval(timer);
  }

  /** Call once a run has ended. Its workspace may then be swept, unless `handed` is a failure. */
  release(order: WorkOrder, handed: HandedWork | null): void {
    const folder = this.folderOf(order);
    const { worktree } = order;
    if (!existsSync(folder.path)) return;
    if (!worktree) return markIdle(folder, null);
    if (!handed || 'failure' in handed) return;
    const repository = this.repositoryOf(order, worktree).path;
    markIdle(folder, { repository, branch: worktree.branch, commit: handed.commit });
  }

  sweep(onFailure: (error: unknown) => void, now: number = Date.now()): Promise<void> {
    return sweepWorkspaces(join(this.root, 'workspaces'), now, onFailure);
  }

  private folderOf({ home, board, card, worktree }: WorkOrder): WorkspaceFolder {
    const root = join(this.root, 'workspaces');
    const path = join(root, ...[home, board, card].map(folderNameOf));
    return new WorkspaceFolder(
      root,
      worktree ? `${path}@${folderNameOf(worktree.repository)}` : path,
    );
  }

  /** Each owner gets a copy of its own, since their branches may have the same names. */
  private repositoryOf({ home }: WorkOrder, { repository: name }: WorktreeOrder): WorkRepository {
    const address = Object.hasOwn(this.repos, name) ? this.repos[name] : undefined;
    if (address === undefined) {
      throw new WorkspaceRefused(
        `the runner has no repository ${quoted(name)}. Add it to repos in the runner's file, or give it another name under repos.names in dispatch.yaml.`,
      );
    }
    const path = join(this.root, 'repos', folderNameOf(home), `${folderNameOf(name)}.git`);
    const repository = this.repositories.get(path) ?? new WorkRepository(path, address);
    this.repositories.set(path, repository);
    return repository;
  }
}
