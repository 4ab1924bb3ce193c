// Runs one story against both forges.
import tap, { type Test } from 'tap';
import type { ForgeKind } from '../../board/forge/forge.js';
import type { ForgeRig, RigOptions } from './forge-rig.js';
import { giteaSkip } from './gitea-server.js';
import { GiteaRig } from './gitea.js';
import { GitHubRig } from './github.js';

export function openRig(t: Test, kind: ForgeKind, options?: RigOptions): Promise<ForgeRig> {
  return kind === 'gitea' ? GiteaRig.open(t, options) : GitHubRig.open(t, options);
}

/** A test for each kind, each with a repository of its own. A file's tests share one Gitea. */
export function forgeTest(
  title: string,
  body: (t: Test, rig: ForgeRig) => Promise<void>,
  kinds: ForgeKind[] = ['github', 'gitea'],
): void {
  for (const kind of kinds) {
    const skip = kind === 'gitea' && giteaSkip();
    void tap.test(`${kind}: ${title}`, { skip }, async (t) => body(t, await openRig(t, kind)));
  }
}
