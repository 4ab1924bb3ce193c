// `attention`: what needs a person on one board, most urgent first, and each card once.
import { ATTENTION_KINDS, type AttentionJson } from '../../contract/attention-verbs.js';
import { type Card, isOpen } from '../../model/card.js';
import { hasRequest } from '../../model/move-requests.js';
import { isSameName } from '../../model/notation.js';
import { isLanding } from '../../model/offer.js';
import { livePullOf } from '../../model/pull-state.js';
import { shellWord } from '../../model/text.js';
import type { Handler } from '../context.js';
import { viewToRead } from '../open-board.js';
import { budgetNeeds, findingNeeds } from './board-needs.js';
import { CardNeeds } from './card-needs.js';
import { Dispatchers } from './dispatchers.js';
import { fullLaneNeeds } from './full-lanes.js';
import type { Need } from './need.js';
import { requestNeeds } from './request-needs.js';

function priorityOf({ about }: Need): number {
  return typeof about === 'string' ? 0 : about.priority;
}

function byUrgency(a: Need, b: Need): number {
  return (
    ATTENTION_KINDS.indexOf(a.kind) - ATTENTION_KINDS.indexOf(b.kind) ||
    priorityOf(b) - priorityOf(a) ||
    (a.since ?? Number.MAX_VALUE) - (b.since ?? Number.MAX_VALUE)
  );
}

function onceEach(needs: readonly Need[]): Need[] {
  const seen = new Set<Card>();
  return needs.filter(
    ({ about }) => typeof about === 'string' || (!seen.has(about) && seen.add(about)),
  );
}

function present(need: Need, board: string | null): AttentionJson {
  const { about, kind, reason, since, next, action = null } = need;
  const words = board !== null && next[0] === 'workflow' ? [...next, '--board', board] : next;
  return {
    id: typeof about === 'string' ? null : about.id,
    title: typeof about === 'string' ? about : about.title,
    kind,
    reason,
    since,
    next: `supercode ${words.map(shellWord).join(' ')}`,
    action,
  };
}

export const attention: Handler<'attention'> = async (services, caller, { mine = false }) => {
  const first = await viewToRead(services, caller, { mine });
  // Which requests are listed depends on who asks, and finding that out can take a call to git.
  const needsName = !mine && first.cards.all().some(hasRequest);
  const view = needsName ? await viewToRead(services, caller, { mine: true }) : first;
  const { cards, board, actor } = view;
  const dispatchers = new Dispatchers(view);
  const cardNeeds = new CardNeeds(view, dispatchers);
  const own = requestNeeds(view);
  for (const card of cards.all())
    if (isOpen(card) && (!isLanding(card) || livePullOf(card))) cardNeeds.collect(card, own);
  const findings = services.findings
    .list(false)
    .filter((finding) => finding.board === null || finding.board === board.slug);
  // This comes before `--mine`, or a card that is another's would come back as a finding.
  const listed = new Set(own.map(({ about }) => about));
  const others = [
    ...budgetNeeds(view, findings),
    ...findingNeeds(view, findings),
    ...dispatchers.quiet(),
    ...fullLaneNeeds(view, dispatchers),
  ].filter(({ about }) => !listed.has(about));
  const wanted = [...own, ...others].filter(
    ({ person }) => !mine || !person || isSameName(person, actor),
  );
  const slug = services.boards.all().length > 1 ? board.slug : null;
  return onceEach(wanted.toSorted(byUrgency)).map((need) => present(need, slug));
};
