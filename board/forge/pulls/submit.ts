// Pushes a card's work, and finds or opens its one pull request.
import { hash } from 'node:crypto';
import type { Card } from '../../model/card.js';
import { offerOf } from '../../model/offer.js';
import { livePullOf, withPullState } from '../../model/pull-state.js';
import type { PullSummary } from '../forge.js';
import { LATER_MARKER, hasLaterMarker } from '../markers.js';
import { NO_PULL, showsFault, withHead } from './decide.js';
import type { Follower } from './follower.js';
import { descriptionOf, titleOf } from './wording.js';

export async function submit(follower: Follower, card: Card): Promise<void> {
  const { host, forge, ended } = follower.session;
  const { work } = host;
  const open = follower.pull?.state === 'open' ? follower.pull : null;
  const proposal = await work.propose(follower.slug, card, ended);
  if (typeof proposal === 'string') return setAside(follower, card, proposal);
  if (!proposal)
    return open ? submitted(follower, card, open, open.head) : finishAsItIs(follower, card);
  const { branch, base, head, hasLanded } = proposal;
  const found = open?.branch === branch ? open : await forge.findPull(branch);
  const isOurs = found && (found === open || follower.isMarked(found, card));
  const mayBeOurs = found && !found.isFromFork && (found.state === 'open' || found.head === head);
  if (!isOurs && mayBeOurs && hasLaterMarker(found.body))
    return setAside(
      follower,
      card,
      `its branch has the pull request ${found.url}, but ${LATER_MARKER}`,
    );
  // It was opened and ended while no owner was there to record it.
  if (isOurs && found.state !== 'open' && found.head === head && found.url !== card.pr)
    return submitted(follower, card, found, head);
  const existing = found?.state === 'open' ? found : null;
  const mayAdopt = branch === work.ownBranch(card) && found?.base === base && !found.isFromFork;
  if (existing && !isOurs && !mayAdopt)
    return setAside(follower, card, `its branch has someone else's pull request, ${existing.url}`);
  if (hasLanded)
    return existing
      ? submitted(follower, card, existing, existing.head)
      : finishAsItIs(follower, card);
  if (!(await follower.isStill(card))) return;
  await proposal.push();
  const body = descriptionOf(follower.slug, card, follower.issueOf(card));
  const description = hash('sha1', body);
  if (existing && follower.isMarked(existing, card) && description !== follower.record?.description)
    await forge.editPull(existing.number, { body });
  const pull = existing ?? (await forge.openPull({ branch, base, title: titleOf(card), body }));
  return submitted(follower, card, pull, head, description);
}

function submitted(
  follower: Follower,
  card: Card,
  pull: PullSummary,
  head: string,
  description?: string,
): Promise<void> {
  const earlier = follower.record?.number === pull.number ? follower.record : NO_PULL;
  const isUnchanged = earlier.heads[0] === head && showsFault(card);
  follower.pull = null;
  return follower.write(card, (draft) => {
    follower.edit(draft, (each) =>
      withPullState({ ...each, pr: pull.url, prHead: head }, { name: 'open' }),
    );
    if (isUnchanged) follower.comment(draft, 'It came back to review with no new commit.');
    follower.session.host.work.offer(draft, follower.cardIn(draft), head);
    // The head that the forge showed before the push may be shown once more.
    const seen =
      earlier === NO_PULL ? earlier : { ...earlier, heads: withHead(earlier, pull.head) };
    follower.save(draft, {
      ...earlier,
      number: pull.number,
      offer: offerOf(follower.cardIn(draft))?.token ?? null,
      heads: withHead(seen, head),
      description: description ?? earlier.description,
    });
  });
}

function finishAsItIs(follower: Follower, card: Card): Promise<void> {
  follower.pull = null;
  return follower.write(card, (draft) => {
    if (livePullOf(card)) follower.edit(draft, (each) => withPullState(each, null));
    follower.session.host.work.finishWithoutPull(draft, follower.cardIn(draft));
    follower.save(draft, { ...NO_PULL, offer: offerOf(follower.cardIn(draft))?.token ?? null });
  });
}

function setAside(follower: Follower, card: Card, reason: string): Promise<void> {
  return follower.write(card, (draft) => follower.session.host.work.setAside(draft, card, reason));
}

/** After local state is lost. The card's lines only make it look: the branch and the marker decide. */
export async function recover(follower: Follower, card: Card): Promise<void> {
  const found = await follower.session.forge.findPull(follower.session.host.work.ownBranch(card));
  if (!found || found.url !== card.pr) return;
  // Following a pull request posts nothing, so one that a later version has marked will do.
  const isLater = !found.isFromFork && hasLaterMarker(found.body);
  if (!isLater && !follower.isMarked(found, card)) return;
  const record = { ...NO_PULL, number: found.number, offer: 'lost', heads: [found.head] };
  await follower.write(card, (draft) => follower.save(draft, record));
}
