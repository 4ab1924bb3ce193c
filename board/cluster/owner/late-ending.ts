// The ending of a run that was given up as unknown. A person may have acted on the pause since, so
// the card is not moved. It gets a comment, which tells them what they need in order to decide.
import type { DispatchHost } from '../../dispatch/host.js';
import { DISPATCHER } from '../../model/dispatcher-name.js';
import { appendToLog } from '../../dispatch/process/output.js';
import { verdictOn } from '../../dispatch/verdict.js';
import type { Draft } from '../../held/draft.js';
import { isOpen, withComment } from '../../model/card.js';
import { change } from '../../model/change.js';
import type { End } from '../messages.js';
import { attemptRef } from '../work-order.js';
import type { Grant } from './grants.js';

/** Where the commits are that the card's branch lacks, if there are any. */
function whereWorkIs({ workers }: DispatchHost, { key, work }: End): string {
  if (!work) return '';
  if ('failure' in work) return `, but ${work.failure}`;
  if (work.commit === workers.records.remoteWork.get(key)?.commit) return '';
  return `, and its last commits are at ${attemptRef(key)} on the remote`;
}

export async function noteLateEnding(
  host: DispatchHost,
  grant: Grant,
  ending: End,
  logs: string,
): Promise<void> {
  const verdict = verdictOn(ending.end, 'the worker', undefined);
  const how = 'reason' in verdict ? verdict.reason : 'the worker exited 0';
  const news = `${grant.runner} is back, and says: ${how}${whereWorkIs(host, ending)}`;
  appendToLog(logs, `\n[runner ${news}]\n`);
  const run = (draft: Draft): void => {
    const card = draft.cards.get(grant.card);
    // Until its attempt is gone, the card has yet to be paused.
    const isHeld = card?.paused ?? host.workers.records.attempts.get(ending.key);
    if (!card || !isOpen(card) || !isHeld) return;
    const after = withComment(card, DISPATCHER, `Runner ${news}.`, draft.context.now);
    draft.isUndoable = false;
    draft.edit(change('commented', card, after));
  };
  try {
    await host.boards.board(grant.board).write({ actor: DISPATCHER, run });
  } catch (error) {
    host.log.failure(`noting the late ending of ${grant.card}`, error);
  }
}
