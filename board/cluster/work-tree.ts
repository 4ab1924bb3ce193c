// Brings a worktree to a commit that was made on another machine.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { IDENTITY } from '../dispatch/workspaces/branches.js';
import type { Git } from '../git/git.js';

/** By the file that shows it to be under way, each operation that a worker can leave unfinished. */
const OPERATIONS = {
  'rebase-apply/applying': 'am',
  'rebase-apply': 'rebase',
  'rebase-merge': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

/** Uncommitted files stay, unless they are in the way. Then they go to the stash. */
export async function moveWorktree(git: Git, commit: string): Promise<void> {
  const folder = await git.run(['rev-parse', '--absolute-git-dir']);
  for (const [file, operation] of Object.entries(OPERATIONS)) {
    if (existsSync(join(folder, file))) await git.run([operation, '--abort'], { env: IDENTITY });
  }
  const reset = (): Promise<string> => git.run(['reset', '--quiet', '--keep', commit, '--']);
  await reset().catch(async () => {
    const stash = ['stash', 'push', '--include-untracked', '--message', `before ${commit}`];
    await git.run(stash, { env: IDENTITY });
    await reset();
  });
}
