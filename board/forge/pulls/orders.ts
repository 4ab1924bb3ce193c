// Carries out the orders for a card. Every call to the forge can be repeated, and what follows from
// one is stored in one write with the card.
import { backoffMs } from '../../model/backoff.js';
import { type Card, isWaiting } from '../../model/card.js';
import { change } from '../../model/change.js';
import { messageOf } from '../../model/errors.js';
import { offerOf } from '../../model/offer.js';
import {
  type PullState,
  explainPull,
  livePullOf,
  pullStateOf,
  withPullState,
} from '../../model/pull-state.js';
import { transition } from '../../workflow/transition.js';
import { type MergeMethod, type Pull, failedAs } from '../forge.js';
import { FORGE_ACTOR } from '../part.js';
import { CLOSED_KEY, type Order, type SendBack, keysOf, withHead, withKeys } from './decide.js';
import type { Follower } from './follower.js';
import { submit } from './submit.js';
import { feedbackOn } from './wording.js';

const SHORTEST_MERGE_RETRY_MS = 5000;
const FIRST_MERGE_RETRY_MS = 60_000;
const LONGEST_MERGE_RETRY_MS = 3_600_000;
const WAS_CLOSED = 'its pull request was closed unmerged';

function note(follower: Follower, card: Card, state: PullState): Promise<void> {
  return follower.write(card, (draft) => {
    follower.edit(draft, (each) => withPullState(each, state));
    const { reason, fix, needsPerson } = explainPull(card, state);
    // Checks often take a moment to start.
    const isNews = state.name !== pullStateOf(card)?.name && state.name !== 'no checks';
    if (needsPerson && isNews && !isWaiting(card))
      follower.session.host.work.askForPerson(draft, card, `${reason}. ${fix}`);
  });
}

async function submitOrSayWhy(follower: Follower, card: Card): Promise<void> {
  try {
    return await submit(follower, card);
  } catch (error) {
    // A failure of the whole forge is reported once, and not on each card.
    const isOwn =
      !failedAs(error, 'down', 'limited', 'bad_token') && !follower.session.ended.aborted;
    if (isOwn) await note(follower, card, { name: 'not submitted', detail: messageOf(error) });
    throw error;
  }
}

function followHead(follower: Follower, card: Card, { head }: Pull): Promise<void> {
  return follower.write(card, (draft, record) => {
    follower.edit(draft, (each) => withPullState({ ...each, prHead: head }, { name: 'open' }));
    follower.comment(draft, `Someone has pushed ${head.slice(0, 12)} to its pull request.`);
    follower.session.host.work.offer(draft, follower.cardIn(draft), head, true);
    const offer = offerOf(follower.cardIn(draft))?.token ?? null;
    follower.save(draft, { ...record, offer, heads: withHead(record, head) });
  });
}

async function sendBack(
  follower: Follower,
  card: Card,
  { pull, faults, state }: SendBack,
): Promise<void> {
  const { host, ended } = follower.session;
  const files = faults.hasConflict
    ? await host.work.conflicts(follower.slug, card, pull, ended)
    : [];
  return follower.write(card, (draft, record) => {
    follower.edit(draft, (each) => withPullState(each, state));
    const { reason } = explainPull(card, state);
    host.work.sendBack(
      draft,
      follower.cardIn(draft),
      reason,
      feedbackOn(pull, faults, files ?? []),
    );
    follower.save(draft, withKeys(record, keysOf(pull, faults)));
  });
}

/** The board may not have heard of it yet. */
async function isIssueClosed(follower: Follower, card: Card): Promise<boolean> {
  const issue = follower.issueOf(card);
  try {
    return issue !== null && (await follower.session.forge.issue(issue.number)).state === 'closed';
  } catch (error) {
    if (failedAs(error, 'gone', 'moved')) return false;
    throw error;
  }
}

function refused(follower: Follower, card: Card, head: string, message: string): Promise<void> {
  const { poll } = follower.session.settings;
  const firstMs = Math.max(poll ?? FIRST_MERGE_RETRY_MS, SHORTEST_MERGE_RETRY_MS);
  return follower.write(card, (draft, record) => {
    const count = record.refusal?.head === head ? record.refusal.count + 1 : 0;
    const retryAt = follower.session.now() + backoffMs(firstMs, count, LONGEST_MERGE_RETRY_MS);
    follower.save(draft, { ...record, refusal: { head, message, count, retryAt } });
  });
}

async function merge(
  follower: Follower,
  card: Card,
  { number, head }: Pull,
  method: MergeMethod,
): Promise<void> {
  const { forge } = follower.session;
  try {
    if (await isIssueClosed(follower, card))
      return await refused(follower, card, head, 'its issue is closed');
    if (!(await follower.isStill(card))) return;
    follower.pull = null;
    await forge.merge(number, head, method);
  } catch (error) {
    if (!failedAs(error, 'refused', 'gone')) throw error;
    return refused(follower, card, head, messageOf(error));
  }
  // A forge may show the merge a moment late, or only queue it.
  const after = await forge.pull(number);
  follower.pull = after;
  if (after.state === 'open') await refused(follower, card, head, 'the forge has yet to do it');
}

async function complete(
  follower: Follower,
  card: Card,
  { number, url, head, mergedBy }: Pull,
): Promise<void> {
  await follower.write(card, (draft) => {
    const merged = withPullState({ ...card, pr: url, prHead: head }, { name: 'merged' });
    draft.edit(change('edited', card, merged));
    const by = mergedBy ? ` by ${mergedBy}` : '';
    const isReworked = card.status === 'todo' || card.status === 'running';
    const rest = isReworked ? ` Work after ${head.slice(0, 12)} is not in it.` : '';
    follower.comment(draft, `Pull request #${number} was merged${by}.${rest}`);
    follower.save(draft, null);
    if (card.archived) return;
    // A closing word in a commit can close the issue, and so the card, before the merge is seen.
    if (card.status === 'cancelled') draft.move(follower.cardIn(draft), { to: 'todo' });
    // It has happened, so no rule can stop it.
    const actor = { name: FORGE_ACTOR, judgedAs: null, role: 'land' } as const;
    draft.apply([
      transition(draft.board, follower.cardIn(draft), { to: 'done', force: true }, actor),
    ]);
  });
  if (!follower.record) follower.pull = null;
}

function pause(follower: Follower, card: Card, { url }: Pull): Promise<void> {
  return follower.write(card, (draft, record) => {
    if (card.status === 'done') draft.move(card, { to: 'review' });
    follower.edit(draft, (each) => withPullState(each, { name: 'closed' }));
    follower.session.host.work.setAside(draft, follower.cardIn(draft), `${WAS_CLOSED}: ${url}`);
    follower.save(draft, withKeys(record, [CLOSED_KEY]));
  });
}

function resume(follower: Follower, card: Card, { number }: Pull): Promise<void> {
  return follower.write(card, (draft, record) => {
    follower.edit(draft, (each) => withPullState(each, { name: 'open' }));
    follower.comment(draft, `Pull request #${number} was reopened.`);
    if (card.paused?.reason?.startsWith(WAS_CLOSED))
      draft.move(follower.cardIn(draft), { to: 'review' });
    follower.save(draft, {
      ...record,
      handled: record.handled.filter((key) => key !== CLOSED_KEY),
    });
  });
}

function letGo(follower: Follower, card: Card): Promise<void> {
  const name = follower.pull?.state === 'closed' ? 'closed' : 'left open';
  const state = follower.pull ? ({ name } as const) : null;
  return follower.write(card, (draft) => {
    if (livePullOf(card)) follower.edit(draft, (each) => withPullState(each, state));
    follower.save(draft, null);
  });
}

export async function carryOut(follower: Follower, order: Order, card: Card): Promise<void> {
  switch (order.kind) {
    case 'note':
      return note(follower, card, order.state);
    case 'submit':
      return submitOrSayWhy(follower, card);
    case 'send_back':
      return sendBack(follower, card, order);
    case 'merge':
      return merge(follower, card, order.pull, order.method);
    case 'follow_head':
      return followHead(follower, card, order.pull);
    case 'complete':
      return complete(follower, card, order.pull);
    case 'pause':
      return pause(follower, card, order.pull);
    case 'resume':
      return resume(follower, card, order.pull);
    case 'let_go':
      return letGo(follower, card);
  }
}
