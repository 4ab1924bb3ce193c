// The part of `gc` that removes the branches which this home has pushed, once they have landed.
import { existsSync } from 'node:fs';
import type { SweepJson } from '../../contract/dispatch-verbs.js';
import { SharedWork } from '../../dispatch/shared-work.js';
import { NO_REMOTE } from '../../dispatch/workspaces/work-remote.js';
import type { HeldBoard } from '../../held/held-board.js';
import { isOpen } from '../../model/card.js';
import { messageOf } from '../../model/errors.js';
import { isLanding } from '../../model/offer.js';
import type { Services } from '../context.js';

export async function sweepBranches(
  { dispatcher, pushes }: Services,
  board: HeldBoard,
): Promise<SweepJson['branches']> {
  const { records, host } = dispatcher;
  const work = new SharedWork(host, board.slug);
  const swept: SweepJson['branches'] = { removed: [], kept: [] };
  // A landing may have rebased the work, and only the rebased commits show that it has landed.
  await pushes.settled();
  /** By repository, why its remote could not be asked. One wait for it is enough. */
  const outages = new Map<string, string>();
  const isInUse = (id: string): boolean => {
    const card = board.cards.get(id);
    return (card && (isOpen(card) || isLanding(card))) || records.hasAttemptOn(board.slug, id);
  };
  for (const [key, record] of work.pushed.all()) {
    const { cardId, repository, name } = record;
    await board.saveSettled();
    const card = board.cards.get(cardId);
    if (isInUse(cardId)) continue;
    const about = { task_id: cardId, branch: name };
    const remove = async (): Promise<string | null> => {
      if (!card && (!board.isUpToDate || board.isGitBusy())) return 'its card cannot be read now';
      if (!existsSync(repository)) return null;
      const remote = await work.remoteOf(repository);
      if (!remote) return NO_REMOTE;
      const view = await remote.look([record]).catch((error: unknown) => {
        outages.set(repository, messageOf(error));
        throw error;
      });
      const branch = work.branchOf(remote, view, repository, record);
      if (!branch.isRemovable) return null;
      const reason = await branch.remove();
      if (reason === null) swept.removed.push(about);
      return reason;
    };
    const reason = outages.get(repository) ?? (await remove().catch(messageOf));
    if (reason === null) records.save(work.pushed.put(key, null));
    else swept.kept.push({ ...about, reason });
  }
  const remoteRuns = [...records.remoteWork.all()].filter(([, { board: slug, card }]) => {
    const isKnown = board.cards.get(card) || (board.isUpToDate && !board.isGitBusy());
    return slug === board.slug && isKnown && !isInUse(card);
  });
  if (remoteRuns.length > 0) {
    const { sweepAttemptRefs } = await import('../../cluster/owner/work-sweep.js');
    await sweepAttemptRefs(host, board.slug, remoteRuns, swept);
  }
  return swept;
}
