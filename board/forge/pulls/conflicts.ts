// Gitea says "not mergeable" both of a conflict and while it looks for one, so git here decides.
import type { Pull } from '../forge.js';
import { conflictKey } from './decide.js';
import type { Follower } from './follower.js';

/** After this long the forge is believed: its git may see a conflict that ours does not. */
const LONGEST_DOUBT_MS = 600_000;

export async function withConflictChecked(follower: Follower, pull: Pull): Promise<Pull> {
  const { card, record, session, slug } = follower;
  const since = pull.unmergeableSince;
  if (since === undefined || Date.now() - since >= LONGEST_DOUBT_MS) return pull;
  if (card?.status !== 'review' || record?.handled.includes(conflictKey(pull))) return pull;
  const files = await session.host.work.conflicts(slug, card, pull, session.ended);
  if (files === null) return pull;
  // With no version, the next poll reads it in full.
  return { ...pull, mergeability: files.length > 0 ? 'conflict' : 'unknown', version: '' };
}
