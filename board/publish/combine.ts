// Makes the commit that holds both this clone's work and the remote's. No ref or file changes.
import {
  type Changes,
  type Difference,
  differenceBetween,
  isSameEntry,
  sideOf,
} from './entries.js';
import type { Footing } from './footing.js';
import { commitsToReplay } from './history.js';
import type { Reason } from './job-runner.js';
import { Merger } from './merger.js';
import { oneLine, userOf } from './message.js';
import { type NewCommit, writeCommits } from './plumbing.js';
import { type Destination, pullCommand } from './push-plan.js';

export interface Incoming {
  readonly source: Destination;
  readonly commit: string;
}

/** From one difference to another, where both start from the same commit. */
function stepBetween(first: Difference, second: Difference): Changes {
  const step = new Map([...sideOf(first, 'before'), ...sideOf(second, 'after')]);
  for (const [name, { after }] of first) if (isSameEntry(after, step.get(name))) step.delete(name);
  return step;
}

/** Replays our commits on top of the remote's if they are ours alone, and merges if not. */
export async function combine(footing: Footing, incoming: Incoming): Promise<string | Reason> {
  const { repository, tip, branch } = footing;
  const { source, commit: theirs } = incoming;
  if (tip === null) return theirs;
  const base = await repository.mergeBase(tip, theirs);
  if (base === tip) return theirs;
  if (base === theirs) return tip;

  const merger = new Merger(footing, base, await differenceBetween(repository, base, theirs));
  const whole = await merger.merge(tip);
  const upstream = `${source.remote}/${source.branch}`;
  if (whole.kind === 'clash') {
    const cause =
      base === null
        ? `${branch} and ${upstream} have unrelated histories`
        : `${oneLine(whole.name)} was changed both on ${branch} and on ${upstream}`;
    return { cause, hint: `Run \`${pullCommand(source)}\` with ${branch} checked out.` };
  }
  const committer = userOf(await repository.config(), process.env);
  const merge = (): Promise<string> => {
    const message = `Merge ${upstream} into ${branch}\n`;
    const changes = sideOf(whole.difference, 'after');
    const commit = { author: committer, committer, message, changes, mergedInto: tip };
    return writeCommits(footing, theirs, [commit]);
  };
  const originals = await commitsToReplay(repository.git, branch, tip, theirs);
  if (originals === null) return merge();

  const commits: NewCommit[] = [];
  let previous: Difference = new Map();
  for (const { id, author, date, message } of originals) {
    // Each is merged from the same base, so a value that a later commit replaced leaves no conflict.
    const merged = id === tip ? whole : await merger.merge(id);
    if (merged.kind === 'clash') return merge();
    const changes = stepBetween(previous, merged.difference);
    if (changes.size > 0) commits.push({ author, date, message, committer, changes });
    previous = merged.difference;
  }
  return writeCommits(footing, theirs, commits);
}
